// verify.c: checks the invariants of a function's body.
//
// One walk checks links, scoping and types. Values are tracked in a table of its own, so the
// indices that analyses rely on are left alone.
#include "ir/verify.h"

#include "ir/narrow.h"
#include "ir/print.h"
#include "ir/product.h"
#include "support/numbers.h"
#include "support/pointer_map.h"

typedef struct {
    int unseen_uses; // On its list, but not yet met as an operand.
    bool is_visible;
} Definition;

typedef struct {
    Module *module;
    const Function *function;
    const char *pass;
    const Op *op;            // The one to blame.
    PointerMap *definitions; // From a value.
} Verifier;

_Noreturn static void reject(const Verifier *verifier, const char *rule) {
    const Op *op = verifier->op;
    fail(verifier->module->context, op ? op->location : verifier->function->location,
         "internal error: malformed IR after %s: %s: %s%s", verifier->pass,
         op ? op_info[op->code].name : verifier->function->name, rule,
         ir_print_marked(verifier->module, verifier->function, op));
}

static void require(const Verifier *verifier, bool condition, const char *rule) {
    if (!condition)
        reject(verifier, rule);
}

// ---- Kinds of type ----

typedef bool TypeTest(const Type *type);

static bool is_bool(const Type *type) { return type->kind == TYPE_BOOL; }
static bool is_int(const Type *type) { return type->kind == TYPE_INT; }
static bool is_unsigned(const Type *type) { return type->kind == TYPE_UNSIGNED; }
static bool is_long(const Type *type) { return type->kind == TYPE_LONG; }
static bool is_long_long(const Type *type) { return type->kind == TYPE_LONG_LONG; }
static bool is_long_double(const Type *type) { return type->kind == TYPE_LONG_DOUBLE; }
static bool is_wide(const Type *type) {
    return type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE;
}
static bool is_tape(const Type *type) { return type->kind == TYPE_TAPE; }
static bool is_promoted(const Type *type) { return is_integer(type) && type->kind >= TYPE_INT; }
static bool is_bitwise(const Type *type) { return is_promoted(type) || is_bool(type); }
static bool is_arithmetic(const Type *type) { return is_promoted(type) || is_float(type); }

static bool is_mask(const Type *type) {
    return is_unsigned(type) || type->kind == TYPE_UNSIGNED_LONG_LONG;
}

static bool is_shuffled(const Type *type) {
    return is_wide(type) || (is_promoted(type) && type->kind < TYPE_INT128);
}

static bool is_scalar(const Type *type) {
    return is_integer(type) || is_float(type) || is_pointer(type) || is_tape(type);
}

static bool points_to(const Type *type, TypeKind kind) {
    return is_pointer(type) && type->element->kind == kind;
}

static bool is_void_pointer(const Type *type) { return points_to(type, TYPE_VOID); }
static bool is_char_pointer(const Type *type) { return points_to(type, TYPE_CHAR); }
static bool is_record_pointer(const Type *type) { return points_to(type, TYPE_RECORD); }

static bool is_typed_pointer(const Type *type) {
    return is_data_pointer(type) && !is_void_pointer(type);
}

// ---- The types of operands and results ----

enum { MOST_OPERANDS = 6 };

// An operand without a test has the type of the first. `result` is for one that is GIVEN.
typedef struct {
    TypeTest *operands[MOST_OPERANDS];
    TypeTest *result;
} OperandTypes;

// An op that has no row takes floats.
static const OperandTypes shapes[OP_COUNT] = {
    [OP_ADD] = {{is_arithmetic}, NULL},
    [OP_SUB] = {{is_arithmetic}, NULL},
    [OP_MUL] = {{is_arithmetic}, NULL},
    [OP_DIV] = {{is_arithmetic}, NULL},
    [OP_REM] = {{is_promoted}, NULL},
    [OP_NEG] = {{is_arithmetic}, NULL},
    [OP_AND] = {{is_bitwise}, NULL},
    [OP_OR] = {{is_bitwise}, NULL},
    [OP_XOR] = {{is_bitwise}, NULL},
    [OP_NOT] = {{is_bitwise}, NULL},
    [OP_SHL] = {{is_promoted, is_integer}, NULL},
    [OP_SHR] = {{is_promoted, is_integer}, NULL},
    [OP_EQ] = {{is_scalar}, NULL},
    [OP_NE] = {{is_scalar}, NULL},
    [OP_LT] = {{is_scalar}, NULL},
    [OP_LE] = {{is_scalar}, NULL},
    [OP_GT] = {{is_scalar}, NULL},
    [OP_GE] = {{is_scalar}, NULL},
    [OP_SELECT] = {{is_bool, is_scalar, is_scalar}, is_scalar},
    [OP_CONVERT] = {{is_scalar}, is_scalar},
    [OP_BITCAST] = {{is_scalar}, is_scalar},
    [OP_INDEX] = {{is_typed_pointer, is_integer}, NULL},
    [OP_FIELD] = {{is_record_pointer}, is_data_pointer},
    [OP_DIFFERENCE] = {{is_typed_pointer}, NULL},
    [OP_POLYGAMMA] = {{is_float, is_int}, NULL},
    [OP_NARROW] = {{is_wide, is_int}, NULL},
    [OP_NARROW_INEXACT] = {{is_wide, NULL, is_int}, NULL},
    [OP_ENCODE] = {{is_wide, is_int}, is_promoted},
    [OP_ENCODE_PAIR] = {{is_wide, NULL, is_int}, is_promoted},
    [OP_ENCODE_SCALED] = {{is_wide, NULL, NULL, is_int}, is_promoted},
    [OP_DECODE] = {{is_promoted, is_int}, is_wide},
    [OP_DECODE_SCALED] = {{is_promoted, is_wide, is_int}, is_wide},
    [OP_TO_SLOT] = {{is_wide, is_int}, NULL},
    [OP_FROM_SLOT] = {{is_wide, is_int}, NULL},
    [OP_GRAFT] = {{is_scalar}, NULL},
    [OP_APART] = {{is_data_pointer, is_offset_type, is_offset_type, is_data_pointer, is_offset_type,
                   is_offset_type},
                  NULL},
    [OP_IS_OLDER] = {{is_data_pointer}, NULL},
    [OP_IF_VECTORS] = {{is_integer}, NULL},
    [OP_MOST_THREADS] = {{is_int}, NULL},
    [OP_CALLERS_TEAM] = {{is_int}, NULL},
    [OP_TEAM_SIZE] = {{is_int, is_int}, NULL},
    [OP_CHUNKS] = {{is_integer, is_integer}, NULL},
    [OP_THREAD_INDEX] = {{is_int}, is_unsigned},
    [OP_BLOCK_INDEX] = {{is_int}, is_unsigned},
    [OP_BLOCK_SIZE] = {{is_int}, is_unsigned},
    [OP_GRID_SIZE] = {{is_int}, is_unsigned},
    [OP_SHARED_COUNT] = {{is_integer}, NULL},
    [OP_JN] = {{is_float, is_int}, NULL},
    [OP_YN] = {{is_float, is_int}, NULL},
    [OP_LDEXP] = {{is_float, is_int}, NULL},
    [OP_SCALBN] = {{is_float, is_int}, NULL},
    [OP_SCALBLN] = {{is_float, is_long}, NULL},
    [OP_NEXTTOWARD] = {{is_float, is_long_double}, NULL},
    [OP_LLRINT] = {{is_float}, is_long_long},
    [OP_LLROUND] = {{is_float}, is_long_long},
    [OP_VARIABLE] = {{NULL}, is_typed_pointer},
    [OP_STACK_ARRAY] = {{is_integer}, is_typed_pointer},
    [OP_SHARED] = {{is_integer}, is_typed_pointer},
    [OP_FORGET] = {{is_typed_pointer}, NULL},
    [OP_LOAD] = {{is_typed_pointer}, is_scalar},
    [OP_STORE] = {{is_typed_pointer, is_scalar}, NULL},
    [OP_ACCUMULATE] = {{is_typed_pointer, is_float}, NULL},
    [OP_FETCH_ADD] = {{is_typed_pointer, is_arithmetic}, is_arithmetic},
    [OP_LOAD_BITS] = {{is_record_pointer}, is_integer},
    [OP_STORE_BITS] = {{is_record_pointer, is_integer}, NULL},
    [OP_COPY] = {{is_data_pointer, is_data_pointer, is_integer}, NULL},
    [OP_FILL] = {{is_data_pointer, is_int, is_integer}, NULL},
    [OP_MALLOC] = {{is_integer}, is_void_pointer},
    [OP_CALLOC] = {{is_integer, is_integer}, is_void_pointer},
    [OP_ALIGNED_ALLOC] = {{is_integer, is_integer}, is_void_pointer},
    [OP_REALLOC] = {{is_void_pointer, is_integer}, is_void_pointer},
    [OP_FREE] = {{is_void_pointer}, NULL},
    [OP_TAPE_CREATE] = {{NULL}, is_tape},
    [OP_TAPE_TAKE] = {{is_tape, is_integer}, is_typed_pointer},
    [OP_TAPE_FREE] = {{is_tape, is_void_pointer}, NULL},
    [OP_TAPE_CALL] = {{is_tape, is_pointer, is_void_pointer}, NULL},
    [OP_TAPE_CLEAR] = {{is_tape}, NULL},
    [OP_TAPE_DESTROY] = {{is_tape}, NULL},
    [OP_TAPE_ADOPT] = {{is_tape, is_tape}, NULL},
    [OP_TAPE_KEEP] = {{is_tape}, NULL},
    [OP_TAPE_RELEASE] = {{is_tape}, NULL},
    [OP_SHUFFLE] = {{is_shuffled, is_int, is_int, is_mask}, NULL},
    [OP_SHUFFLE_UP] = {{is_shuffled, is_int, is_int, is_mask}, NULL},
    [OP_SHUFFLE_DOWN] = {{is_shuffled, is_int, is_int, is_mask}, NULL},
    [OP_SHUFFLE_XOR] = {{is_shuffled, is_int, is_int, is_mask}, NULL},
    [OP_BALLOT] = {{is_bool, is_mask}, is_mask},
    [OP_WARP_BARRIER] = {{is_mask}, NULL},
    [OP_IF] = {{is_bool}, NULL},
    [OP_FAIL] = {{is_char_pointer}, NULL},
};

// The rules above are those of one lane.
static const Type *operand_type(const Op *op, int position) {
    return lane_type(op_operand(op, position)->type);
}

static void check_operand_types(const Verifier *verifier, const Op *op) {
    require(verifier, op->operands.count == op_info[op->code].operand_count,
            "wrong number of operands");
    for (int i = 0; i < op->operands.count; i++) {
        TypeTest *test = shapes[op->code].operands[i];
        if (test || i == 0)
            require(verifier, (test ? test : is_float)(operand_type(op, i)),
                    "an operand has the wrong type");
        else
            require(verifier, operand_type(op, i) == operand_type(op, 0),
                    "the operands' types differ");
    }
}

static bool fits_result(const Op *op, const Type *type) {
    switch (op_info[op->code].result) {
    case RESULT_BOOL:
        return is_bool(type);
    case RESULT_INT:
        return is_int(type);
    case RESULT_LONG:
        return is_long(type);
    case RESULT_OFFSET:
        return is_offset_type(type);
    case RESULT_GIVEN:
        return shapes[op->code].result(type);
    default:
        return type == operand_type(op, 0);
    }
}

static void check_result_types(const Verifier *verifier, const Op *op) {
    ResultRule rule = op_info[op->code].result;
    int count = rule == RESULT_PAIR ? 2 : rule != RESULT_NONE;
    require(verifier, op->results.count == count, "wrong number of results");
    FOR_EACH (Value *const, result, op->results)
        require(verifier, fits_result(op, lane_type((*result)->type)),
                "a result has the wrong type");
}

static void check_field(const Verifier *verifier, const Op *op, const Type *accessed) {
    require(verifier, op->field && op->field->record == operand_type(op, 0)->element->record,
            "the field is not one of the record's");
    require(verifier, op->field->is_bit_field == (op->code != OP_FIELD),
            "bit-fields, and they alone, are reached by load_bits and store_bits");
    require(verifier, op->field->declared->plain == accessed, "the field has another type");
}

static void check_rounding(const Verifier *verifier, const Op *op) {
    const Type *wide = type_basic(verifier->module->types, op_narrowing(op).real);
    require(verifier, LAST(op->operands)->value->kind == VALUE_INTEGER,
            "the rounding is not a constant");
    require(verifier, is_narrower(op_rounding(op).format, format_of(wide)),
            "the format is not narrower");
}

static void check_conversion(const Verifier *verifier, const Type *from, const Type *to) {
    require(verifier, !(is_float(from) && is_pointer(to)) && !(is_pointer(from) && is_float(to)),
            "C has no cast between a float and a pointer");
}

// What a OperandTypes cannot say.
static void check_related_types(const Verifier *verifier, const Op *op) {
    const Type *result = op->results.count ? lane_type(op_result(op)->type) : NULL;
    switch (op->code) {
    case OP_SELECT:
        require(verifier, operand_type(op, 1) == result && operand_type(op, 2) == result,
                "the choices' types differ from the result's");
        break;
    case OP_CONVERT:
        check_conversion(verifier, operand_type(op, 0), lane_type(op_result(op)->type));
        break;
    case OP_BITCAST:
        require(verifier, type_size(operand_type(op, 0)) == type_size(result), "the sizes differ");
        break;
    case OP_LOAD:
    case OP_STORE:
    case OP_ACCUMULATE:
    case OP_FETCH_ADD:
        require(verifier,
                operand_type(op, 0)->element == (result ? op_result(op) : op_operand(op, 1))->type,
                "the pointer is to another type");
        break;
    case OP_FIELD:
        check_field(verifier, op, op_result(op)->type->element);
        break;
    case OP_LOAD_BITS:
    case OP_STORE_BITS:
        check_field(verifier, op, result ? result : operand_type(op, 1));
        break;
    default:
        if (op_is_narrowing(op))
            check_rounding(verifier, op);
        break;
    }
}

// ---- Lanes ----

static void check_lane_counts(const Verifier *verifier, const Op *op) {
    if (op_is_scalar_access(op)) {
        require(verifier, !is_bool(lane_type(operand_type(op, 0)->element)),
                "lanes of _Bool are in memory");
        return;
    }
    require(verifier, op_class(op) <= CLASS_COMPLEX, "it does not take lanes");
    int count = lane_count(op_result(op)->type);
    for (int i = 0; i < op->operands.count; i++) {
        int own = lane_count(op_operand(op, i)->type);
        require(verifier, own == count || (op->code == OP_SELECT && i == 0 && own == 1),
                "the counts of lanes differ");
    }
}

static void check_lane(const Verifier *verifier, const Op *op) {
    require(verifier, op->operands.count == 2 && op->results.count == 1, "it is incomplete");
    const Type *type = op_operand(op, 0)->type;
    const Value *index = op_operand(op, 1);
    require(verifier, is_lanes(type) && op_result(op)->type == type->element,
            "the result is not a lane of the operand");
    require(verifier,
            index->kind == VALUE_INTEGER && index->integer >= 0 && index->integer < type->length,
            "there is no such lane");
}

static void check_reduction(const Verifier *verifier, const Op *op) {
    require(verifier, op->operands.count == 1 && op->results.count == 1, "it is incomplete");
    const Type *type = op_operand(op, 0)->type, *result = op_result(op)->type;
    require(verifier,
            is_lanes(type) && result == type->element && (is_bool(result) || is_float(result)),
            "it does not take lanes of _Bool or floats to one");
}

static void check_pack(const Verifier *verifier, const Op *op) {
    require(verifier, op->results.count == 1 && is_lanes(op_result(op)->type),
            "the result is not lanes");
    const Type *type = op_result(op)->type;
    require(verifier, op->operands.count == (op->code == OP_PACK ? type->length : 1),
            "wrong number of operands");
    for (int i = 0; i < op->operands.count; i++)
        require(verifier, op_operand(op, i)->type == type->element,
                "an operand has the wrong type");
}

// ---- Control ----

static TypeList types_of(const Verifier *verifier, ValueList values) {
    TypeList types = {0};
    FOR_EACH (Value *, value, values)
        PUSH(verifier->module->context, types, (*value)->type);
    return types;
}

static TypeList operand_types(const Verifier *verifier, const Op *op, int first) {
    return types_of(verifier, op_operand_values(verifier->module->context, op, first));
}

static bool starts_with(TypeList types, TypeList prefix) {
    for (int i = 0; i < prefix.count; i++)
        if (i == types.count || types.items[i] != prefix.items[i])
            return false;
    return true;
}

static void require_same(const Verifier *verifier, TypeList first, TypeList second,
                         const char *rule) {
    require(verifier, first.count == second.count && starts_with(first, second), rule);
}

static void check_against_signature(const Verifier *verifier, const Type *signature,
                                    TypeList arguments, TypeList results) {
    TypeList expected = signature_argument_types(verifier->module, signature);
    require(verifier,
            starts_with(arguments, expected) &&
                (signature->is_variadic || arguments.count == expected.count),
            "the arguments do not match the signature");
    const Type *result = signature->element->plain;
    require_same(verifier, results, (TypeList){.items = &result, .count = is_scalar(result)},
                 "the results do not match the signature");
}

static void check_call(const Verifier *verifier, const Op *call) {
    require(verifier, call->operands.count > 0 && points_to(operand_type(call, 0), TYPE_FUNCTION),
            "the callee is not a function");
    TypeList arguments = operand_types(verifier, call, 1);
    TypeList results = types_of(verifier, call->results);
    const Function *callee = op_callee(call);
    if (!callee || callee->signature) {
        check_against_signature(verifier, operand_type(call, 0)->element, arguments, results);
    } else if (callee->body) {
        require_same(verifier, arguments, types_of(verifier, callee->body->arguments),
                     "the arguments do not match the callee's");
        require_same(verifier, results, callee->results, "the results do not match the callee's");
    }
}

static void check_branch(const Verifier *verifier, const Op *branch) {
    check_operand_types(verifier, branch);
    require(verifier, !is_lanes(op_operand(branch, 0)->type), "the condition has lanes");
    for (int i = 0; i < branch->region_count; i++) {
        const Region *arm = branch->regions[i];
        require(verifier, arm->arguments.count == 0, "an arm has arguments");
        require_same(verifier, operand_types(verifier, arm->last, 0),
                     types_of(verifier, branch->results), "a yield does not match the results");
    }
}

static void check_counter(const Verifier *verifier, const Op *loop) {
    require(verifier, loop->operands.count >= 2 && loop->regions[0]->arguments.count >= 1,
            "a bound or the counter is missing");
    const Type *type = loop_counter(loop)->type;
    require(verifier,
            is_integer(type) && operand_type(loop, 0) == type && operand_type(loop, 1) == type,
            "the bounds and the counter do not share an integer type");
}

static void check_loop(const Verifier *verifier, const Op *loop) {
    const Region *body = loop->regions[0];
    TypeList carried = types_of(verifier, loop->results);
    TypeList arguments = types_of(verifier, body->arguments);
    TypeList yielded = operand_types(verifier, body->last, 0);
    if (loop->code == OP_FOR) {
        check_counter(verifier, loop);
        arguments = (TypeList){.items = arguments.items + 1, .count = arguments.count - 1};
    } else {
        require(verifier, yielded.count > 0 && is_bool(POP(yielded)),
                "the yield does not end in a condition");
    }
    require_same(verifier, operand_types(verifier, loop, loop_first_initial(loop)), carried,
                 "the initial values do not match the results");
    require_same(verifier, arguments, carried, "the arguments do not match the results");
    require_same(verifier, yielded, carried, "the yield does not match the results");
}

static void check_product(const Verifier *verifier, const Op *op) {
    require(verifier, op->operands.count == PRODUCT_OPERANDS && !op->results.count,
            "it is incomplete");
    const Type *pointer = operand_type(op, MATRIX_OUT);
    require(verifier, points_to(pointer, TYPE_FLOAT) || points_to(pointer, TYPE_DOUBLE),
            "the output is not of floats");
    for (int i = 0; i < PRODUCT_MODE; i++)
        require(verifier,
                i < MATRIX_COUNT ? operand_type(op, i) == pointer
                                 : is_offset_type(operand_type(op, i)),
                "an operand has the wrong type");
    require(verifier, op_operand(op, PRODUCT_MODE)->kind == VALUE_INTEGER,
            "the mode is not a constant");
}

static void check_types(const Verifier *verifier, const Op *op) {
    switch (op->code) {
    case OP_CALL:
        check_call(verifier, op);
        break;
    case OP_IF:
        check_branch(verifier, op);
        break;
    case OP_FOR:
    case OP_LOOP:
        check_loop(verifier, op);
        break;
    case OP_YIELD:
        require(verifier, !op->next && !op->results.count, "it must end its region");
        break;
    case OP_ADD_PRODUCT:
        check_product(verifier, op);
        break;
    case OP_LANE:
        check_lane(verifier, op);
        break;
    case OP_REDUCE:
        check_reduction(verifier, op);
        break;
    case OP_SPLAT:
    case OP_PACK:
        check_pack(verifier, op);
        break;
    case OP_ANCHOR:
        reject(verifier, "it outlived its transform");
    default:
        check_operand_types(verifier, op);
        check_result_types(verifier, op);
        check_related_types(verifier, op);
        if (op_has_lanes(op))
            check_lane_counts(verifier, op);
    }
}

// ---- Links and scopes ----

static void check_value_type(const Verifier *verifier, const Type *type) {
    if (!type || type->plain != type || !is_scalar(lane_type(type)))
        reject(verifier, "a value's type is not a plain scalar");
    if (!is_lanes(type))
        return;
    int count = lane_count(type);
    require(verifier, is_integer(type->element) || is_float(type->element),
            "lanes are not of numbers");
    require(verifier, count >= 2 && count <= MOST_LANES && is_power_of_two(count),
            "the count of lanes is not one that is allowed");
}

static int count_uses(const Verifier *verifier, const Value *value) {
    int count = 0;
    const Use *previous = NULL;
    for (const Use *use = value->uses; use; previous = use, use = use->next, count++)
        require(verifier,
                use->value == value && use->previous == previous &&
                    use->position < use->user->operands.count &&
                    use->user->operands.items[use->position] == use,
                "a use list is broken");
    return count;
}

// `op` gives the values, or else they are the arguments of `region`.
static void define(Verifier *verifier, ValueList values, const Op *op, const Region *region) {
    Context *context = verifier->module->context;
    for (int i = 0; i < values.count; i++) {
        const Value *value = values.items[i];
        bool is_linked = op ? value->kind == VALUE_RESULT && value->op == op
                            : value->kind == VALUE_ARGUMENT && value->region == region;
        require(verifier, is_linked && value->position == i,
                "a value does not link back to its definition");
        check_value_type(verifier, value->type);
        Definition *definition = NEW(context, Definition);
        definition->unseen_uses = count_uses(verifier, value);
        definition->is_visible = true;
        pointer_map_set(context, &verifier->definitions, value, definition);
    }
}

// Every use lies within the scope, so all of them have been met by its end.
static void hide(Verifier *verifier, ValueList values, const Op *blamed) {
    verifier->op = blamed;
    FOR_EACH (Value *, value, values) {
        Definition *definition = pointer_map_find(verifier->definitions, *value);
        definition->is_visible = false;
        require(verifier, definition->unseen_uses >= 0, "a use is missing from its value's list");
        require(verifier, definition->unseen_uses == 0,
                "its value is used outside its scope, or by an op that is gone");
    }
}

static void check_operand(const Verifier *verifier, const Op *op, int position) {
    const Use *use = op->operands.items[position];
    require(verifier, use->value && use->user == op && use->position == position,
            "an operand is null or does not link back");
    const Value *value = use->value;
    if (ir_is_constant(value)) {
        check_value_type(verifier, value->type);
        require(verifier,
                value->kind != VALUE_FUNCTION || value->function->signature ||
                    (op->code == OP_CALL && position == 0),
                "a function without a signature is used as a value");
        return;
    }
    Definition *definition = pointer_map_find(verifier->definitions, value);
    if (!definition || !definition->is_visible)
        reject(verifier, "an operand is not visible here");
    definition->unseen_uses--;
}

static void check_annotations(const Verifier *verifier, const Op *op) {
    require(verifier, op->code == OP_CALL || !(op->flags & (OP_POSSIBLE | OP_FOR_VALUE)),
            "it has a flag that is for calls");
    require(verifier, op_is_loop(op) || !(op->flags & (SHARING_FLAGS | OP_THREADED | OP_DOWNWARD)),
            "it has a flag that is for loops");
    require(verifier, !op->provenance || op->results.count == 1,
            "its provenance is of no one result");
    require(verifier, op_scratch(op).count <= op_is_allocation(op) || op->region_count,
            "it cannot have these labels of scratch memory");
}

static void check_region(Verifier *verifier, const Region *region, const Op *owner);

static void check_op(Verifier *verifier, const Op *op) {
    for (int i = 0; i < op->operands.count; i++)
        check_operand(verifier, op, i);
    require(verifier, op->region_count == (op->code == OP_IF ? 2 : op_is_loop(op)),
            "wrong number of regions");
    for (int i = 0; i < op->region_count; i++)
        check_region(verifier, op->regions[i], op);
    verifier->op = op;
    define(verifier, op->results, op, NULL);
    check_types(verifier, op);
    check_annotations(verifier, op);
}

static void check_region(Verifier *verifier, const Region *region, const Op *owner) {
    verifier->op = owner;
    require(verifier, region->owner == owner, "a region does not link back to its owner");
    require(verifier, region->last && region->last->code == OP_YIELD,
            "a region does not end in a yield");
    define(verifier, region->arguments, NULL, region);
    const Op *previous = NULL;
    for (const Op *op = region->first; op; previous = op, op = op->next) {
        verifier->op = op;
        require(verifier, op->parent == region && op->previous == previous,
                "it does not link back to its region or its neighbour");
        check_op(verifier, op);
    }
    require(verifier, region->last == previous, "a region's last op is not in its list");
    for (const Op *op = region->first; op; op = op->next)
        hide(verifier, op->results, op);
    hide(verifier, region->arguments, owner);
}

void ir_verify(Module *module, const Function *function, const char *pass) {
    const Region *body = function->body;
    if (!body)
        return;
    Verifier verifier = {.module = module, .function = function, .pass = pass};
    require(&verifier, function->origin != ORIGIN_WORKING_COPY || function->source,
            "a working copy has no source");
    require(&verifier, (function->derivation == DERIVE_BY_RULE) == (function->rules != NULL),
            "its rules do not match its derivation");
    check_region(&verifier, body, NULL);
    require_same(&verifier, operand_types(&verifier, body->last, 0), function->results,
                 "the yield does not match the function's results");
    if (function->signature)
        check_against_signature(&verifier, function->signature,
                                types_of(&verifier, body->arguments), function->results);
}

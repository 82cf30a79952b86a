// calls.c: lowers a call to an intrinsic to what its row means, or else to a call that output
// repeats.
#include "frontend/intrinsics/intrinsics.h"

#include "frontend/clang/clang.h"

#include <assert.h>
#include <string.h>

// ---- Lanes ----

static Lvalue vector_in_struct(Lowering *lowering, Value *address, int position) {
    Lvalue array = member_lvalue(lowering, (Lvalue){.address = address},
                                 address->type->element->record->fields.items[0]);
    return element_lvalue(lowering, array, ir_int(&lowering->b, position));
}

static const Type *array_in_struct(const Type *type) {
    return type->record->fields.items[0]->declared->plain;
}

ValueList lanes_of_operand(Lowering *lowering, Operand operand) {
    ValueList lanes = {0};
    if (operand.lanes)
        return (ValueList){.items = operand.lanes, .count = (int)operand.type->length};
    if (operand.type->kind != TYPE_RECORD) {
        PUSH(lowering->context, lanes, operand.value);
        return lanes;
    }
    for (int i = 0; i < array_in_struct(operand.type)->length; i++) {
        Operand vector = load_lvalue(lowering, vector_in_struct(lowering, operand.value, i));
        for (int lane = 0; lane < vector.type->length; lane++)
            PUSH(lowering->context, lanes, vector.lanes[lane]);
    }
    return lanes;
}

ValueList one_lane(const Intrinsic *in, Value *value) {
    return lanes_of_operand(in->lowering, scalar_operand(value));
}

static const Type *vector_type(const Intrinsic *in, const Type *element, int64_t length) {
    return type_sequence(in->lowering->module->types, TYPE_VECTOR, element, length);
}

ValueList lanes_as(const Intrinsic *in, ValueList lanes, const Type *element) {
    Operand vector = {vector_type(in, lanes.items[0]->type, lanes.count), .lanes = lanes.items};
    const Type *type = vector_type(in, element, type_size(vector.type) / type_size(element));
    return lanes_of_operand(in->lowering, convert_operand(in->lowering, vector, type));
}

// A vector is cut short, or filled up with zeros.
static Operand operand_of_lanes(const Intrinsic *in, ValueList lanes, const Type *type) {
    Lowering *lowering = in->lowering;
    if (type->kind == TYPE_VOID)
        return void_operand(lowering);
    assert(lanes.items);
    if (!is_aggregate(type))
        return convert_operand(lowering, scalar_operand(lanes.items[0]), type);
    if (type->kind == TYPE_RECORD) {
        Value *variable = new_variable(lowering, type, NULL);
        const Type *array = array_in_struct(type);
        for (int i = 0; i < array->length; i++)
            store_lvalue(
                lowering, vector_in_struct(lowering, variable, i),
                (Operand){array->element, .lanes = lanes.items + i * array->element->length});
        return load_operand(lowering, variable);
    }
    const Type *element = lanes.items[0]->type;
    Operand vector =
        lane_operand(lowering, vector_type(in, element, type_size(type) / type_size(element)));
    for (int i = 0; i < vector.type->length; i++)
        vector.lanes[i] = i < lanes.count ? lanes.items[i] : ir_zero(lowering->module, element);
    return convert_operand(lowering, vector, type);
}

// ---- Meanings ----

static bool has_stem(const IntrinsicRow *row, const char *stem) {
    for (const char *word = row->stems; *word; word += strspn(word, "* ")) {
        size_t length = strcspn(word, "* ");
        if (strncmp(word, stem, length) == 0 && (word[length] == '*' || !stem[length]))
            return true;
        word += length;
    }
    return false;
}

const IntrinsicRow *find_intrinsic_row(const IntrinsicRow *rows, int count, const char *stem,
                                       const Type *element, int arity) {
    for (const IntrinsicRow *row = rows; row < rows + count; row++) {
        bool is_word = type_size(element) >= (int64_t)sizeof(float);
        bool fits = (row->traits & ON_BITS) ||
                    (is_word && (is_float(element) || (row->traits & ON_INTEGERS)));
        if (fits && (row->arity == ANY || row->arity == arity) && has_stem(row, stem))
            return row;
    }
    return NULL;
}

Value *lane_takes_part(const Intrinsic *in, int lane) {
    if (!in->mask)
        return NULL;
    Value *bit = ir_binary(in->b, OP_AND, in->mask, ir_constant(in->b, in->mask, 1 << lane));
    return ir_compare_with_zero(in->b, OP_NE, bit);
}

static Value *computed_lane(const Intrinsic *in, int lane) {
    Value *x[MOST_INTRINSIC_ARGUMENTS] = {0};
    for (int i = 0; i < in->argument_count; i++)
        x[i] = in->arguments[i].items[in->arguments[i].count > lane ? lane : 0];
    return in->row->lane(in, x, lane);
}

static Value *moved_lane(const Intrinsic *in, int lane) {
    int position = in->row->move(in, lane);
    for (int i = 0; position >= 0 && i < in->argument_count; position -= in->arguments[i++].count)
        if (position < in->arguments[i].count)
            return convert_scalar(in->lowering, in->arguments[i].items[position], in->element);
    return ir_zero(in->lowering->module, in->element);
}

ValueList compute_lanes(const Intrinsic *in) {
    ValueList whole = in->row->whole ? in->row->whole(in) : (ValueList){0}, lanes = {0};
    FOR_EACH_LANE (i, in->lowering, in->row->whole ? whole.count : in->length) {
        Value *lane =
            whole.items ? whole.items[i] : (in->row->lane ? computed_lane : moved_lane)(in, i);
        if (in->mask && !(in->row->traits & APPLIES_MASK)) {
            Value *other = in->fallback.count ? in->fallback.items[i]
                                              : ir_zero(in->lowering->module, lane->type);
            lane = ir_select(in->b, lane_takes_part(in, i), lane, other);
        }
        PUSH(in->lowering->context, lanes, lane);
    }
    return lanes;
}

// ---- Calls that stay ----

// A macro has no prototype, so it takes what this call gives it.
static const Type *signature_of_call(Lowering *lowering, const Symbol *callee, const Call *call) {
    if (symbol_is_defined(callee))
        return read_signature(&lowering->program->types, callee->definition);
    TypeList parameters = {0};
    FOR_EACH (const Operand, argument, call->arguments)
        PUSH(lowering->context, parameters, argument->type);
    return type_function(lowering->module->types, call->result, parameters, false);
}

static Operand call_intrinsic(Lowering *lowering, const Symbol *callee, const Call *call) {
    static const Header x86 = {"<x86intrin.h>", .is_system = true},
                        neon = {"<arm_neon.h>", .is_system = true};
    Function *function = module_add_function(lowering->module, call->name, LINKAGE_EXTERNAL,
                                             signature_of_call(lowering, callee, call));
    function->location = lowering->b.location;
    function->linking.header = call->name[0] == 'v' ? &neon : &x86;
    function->origin = ORIGIN_LIBRARY;
    function->flags = FUNCTION_INTRINSIC;
    function->cpu_features = lowering->cpu_features;
    return emit_plain_call(lowering, ir_function_address(lowering->module, function), call);
}

static Operand with_derivative_of(const Intrinsic *in, Operand value, Operand model) {
    ValueList values = lanes_of_operand(in->lowering, value),
              models = lanes_of_operand(in->lowering, model);
    assert(values.items && models.items);
    FOR_EACH_LANE (i, in->lowering, values.count)
        values.items[i] = ir_binary(in->b, OP_GRAFT, values.items[i], models.items[i]);
    return operand_of_lanes(in, values, value.type);
}

// Rows look at their immediates, and output has to repeat them as constants.
static void evaluate_immediates(Lowering *lowering, Call *call, CursorList operands) {
    for (int i = 0; i < call->arguments.count; i++) {
        Operand *argument = &call->arguments.items[i];
        CXCursor expression = operands.items[i + 1];
        int64_t integer = 0;
        if (is_integer(argument->type) && cursor_integer(expression, &integer))
            argument->value = ir_integer(lowering->module, argument->type, integer);
    }
}

bool lower_intrinsic(Lowering *lowering, const Symbol *callee, const Call *written,
                     CursorList operands, Operand *result) {
    Call call = *written;
    call.name = intrinsic_name(lowering->context, callee->name, callee->definition);
    if (!call.name || callee->is_overridden)
        return false;
    evaluate_immediates(lowering, &call, operands);
    Intrinsic in = {lowering, .b = &lowering->b};
    ValueList lanes = {0};
    bool is_estimate = false;
    bool has_row = call.arguments.count <= MOST_INTRINSIC_ARGUMENTS &&
                   (call.name[0] == 'v' ? lower_neon_intrinsic
                                        : lower_x86_intrinsic)(&in, &call, &lanes, &is_estimate);
    *result = has_row ? operand_of_lanes(&in, lanes, call.result)
                      : call_intrinsic(lowering, callee, &call);
    if (has_row && is_estimate)
        *result = with_derivative_of(&in, call_intrinsic(lowering, callee, &call), *result);
    return true;
}

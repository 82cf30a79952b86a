// helpers.c: lowers the uses of the helpers in adc's own output to the ops that they stand for.
//
// The C that implements them has other derivatives, or hides where memory comes from.
#include "frontend/clang/own_output.h"
#include "frontend/lower/lowering.h"
#include "runtime/runtime.h"

#include <string.h>

// ---- Tapes ----

Value *create_tape(Lowering *lowering, const char *name) {
    Value *tape = ir_typed(&lowering->b, OP_TAPE_CREATE, basic_type(lowering, TYPE_TAPE), 0, NULL);
    tape->name = name;
    return tape;
}

// The size is written as `sizeof *pointer`, or as 1 for bytes.
static const Type *taken_type(Lowering *lowering, CXCursor size) {
    CursorList operands = cursor_operands(lowering->context, size);
    int64_t bytes = 0;
    if (size.kind == CXCursor_UnaryExpr && operands.count == 1)
        return object_type(lowering, operands.items[0]);
    if (!cursor_integer(size, &bytes) || bytes != 1)
        refuse(lowering, "write the size as 'sizeof *pointer'",
               "the type of what is taken from the tape is not known");
    return basic_type(lowering, TYPE_CHAR);
}

static Operand lower_take(Lowering *lowering, const Call *call, CXCursor size, unsigned flags) {
    Value *operands[] = {call_argument(call, 0), call_argument(call, 1)};
    const Type *type = pointer_type(lowering, taken_type(lowering, size));
    Value *buffer = ir_typed(&lowering->b, OP_TAPE_TAKE, type, 2, operands);
    buffer->op->flags = flags;
    return scalar_operand(buffer);
}

// ---- Functions ----

// The name without the suffix of the call's precision.
static const char *generic_name(Context *context, const Call *call) {
    const Type *first = call->arguments.count ? call->arguments.items[0].type : NULL;
    size_t suffix = first && is_float(first) ? strlen(type_libm_suffix(first)) : 0;
    return format(context, "%.*s", (int)(strlen(call->name) - suffix), call->name);
}

static ValueList argument_values(Context *context, const Call *call) {
    ValueList values = {0};
    FOR_EACH (const Operand, argument, call->arguments)
        PUSH(context, values, argument->value);
    return values;
}

static Operand lower_as_op(Lowering *lowering, const Call *call, Opcode code) {
    ValueList operands = argument_values(lowering->context, call);
    Op *op = ir_op(&lowering->b, code, operands.count, operands.items);
    op->flags |= op_counts_threads(op) ? OP_VOLATILE : 0;
    return op->results.count ? scalar_operand(op_result(op)) : void_operand(lowering);
}

static Operand lower_pin(const Call *call) {
    const Value *value = call_argument(call, 0);
    if (value->kind == VALUE_RESULT && op_class(value->op) <= CLASS_COMPLEX)
        value->op->flags |= OP_PINNED;
    return call->arguments.items[0];
}

// Output calls it only under ADC_IF_VECTORS, which is 0 for adc.
static Operand lower_unreached_product(Lowering *lowering) {
    ir_fail(&lowering->b, "adc_add_product has no derivative",
            "differentiate adc's output as it was generated");
    return void_operand(lowering);
}

Operand lower_helper_call(Lowering *lowering, const Call *call, CursorList operands) {
    Narrowing narrowing;
    if (parse_narrowing_name(lowering->context, call->name, &narrowing))
        return scalar_operand(
            ir_narrowing(&lowering->b, narrowing, argument_values(lowering->context, call).items));
    const char *name = generic_name(lowering->context, call);
    if (strcmp(name, "adc_take") == 0)
        return lower_take(lowering, call, LAST(operands), 0);
    if (strcmp(name, "adc_take_zeroed") == 0)
        return lower_take(lowering, call, LAST(operands), OP_ZEROED);
    if (strcmp(name, "adc_align") == 0) // The op gives what is aligned for its type.
        return call->arguments.items[0];
    if (strcmp(name, "adc_pin") == 0)
        return lower_pin(call);
    if (has_prefix(name, op_info[OP_ADD_PRODUCT].spelling))
        return lower_unreached_product(lowering);
    if (strcmp(name, "adc_complex") == 0)
        return complex_operand(lowering, call_argument(call, 0), call_argument(call, 1));
    Opcode code = opcode_spelled(name, CLASS_HELPER);
    if (code == OP_COUNT)
        code = opcode_spelled(name, CLASS_TAPE);
    if (code == OP_COUNT)
        refuse(lowering, NULL, "calls to adc's helper '%s' cannot be differentiated", call->name);
    return lower_as_op(lowering, call, code);
}

// ---- Macros ----

// An operand of what is within any parentheses.
static CXCursor operand_at(Lowering *lowering, CXCursor expression, int position) {
    return cursor_operands(lowering->context, strip_expression(lowering, expression))
        .items[position];
}

static CXCursor cast_operand(Lowering *lowering, CXCursor cast) {
    CursorList operands = cursor_operands(lowering->context, strip_expression(lowering, cast));
    return LAST(operands);
}

// (fprintf(stderr, "...", message), abort())
static Operand lower_failure(Lowering *lowering, CXCursor expansion) {
    CXCursor print = operand_at(lowering, expansion, 0);
    Value *message =
        convert_scalar(lowering, lower_scalar(lowering, operand_at(lowering, print, 3)),
                       pointer_type(lowering, basic_type(lowering, TYPE_CHAR)));
    ir_op(&lowering->b, OP_FAIL, 1, &message);
    return void_operand(lowering);
}

// (T)(((M)x & mask) | ((M)y & ~mask))
static Operand lower_selection(Lowering *lowering, CXCursor expansion) {
    CXCursor either = cast_operand(lowering, expansion);
    CXCursor where_set = operand_at(lowering, either, 0);
    CXCursor where_clear = operand_at(lowering, either, 1);
    Operand mask = lower_operand(lowering, operand_at(lowering, where_set, 1));
    Operand x = lower_operand(lowering, cast_operand(lowering, operand_at(lowering, where_set, 0)));
    Operand y =
        lower_operand(lowering, cast_operand(lowering, operand_at(lowering, where_clear, 0)));
    if (!mask.lanes || x.type != y.type || x.type->length != mask.type->length)
        refuse(lowering, NULL, "ADC_SELECT takes a mask and two vectors of its length");
    Operand result = lane_operand(lowering, x.type);
    for (int i = 0; i < x.type->length; i++)
        result.lanes[i] = ir_select(&lowering->b, truth_of(lowering, scalar_operand(mask.lanes[i])),
                                    x.lanes[i], y.lanes[i]);
    return result;
}

// ({ __auto_type adc_x = (x); ... })
static Operand lower_lanewise(Lowering *lowering, CXCursor expansion, Opcode code) {
    Context *context = lowering->context;
    CXCursor block = cursor_children(context, strip_expression(lowering, expansion)).items[0];
    CursorList statements = cursor_children(context, block);
    Operand result = lane_operand(lowering, value_type(lowering, expansion));
    int count = op_info[code].operand_count;
    Operand *vectors = NEW_ARRAY(context, Operand, count);
    for (int i = 0; i < count; i++) {
        CXCursor variable = cursor_children(context, statements.items[i]).items[0];
        vectors[i] = convert_operand(
            lowering, lower_operand(lowering, clang_Cursor_getVarDeclInitializer(variable)),
            result.type);
    }
    for (int lane = 0; lane < result.type->length; lane++) {
        Value *operands[] = {vectors[0].lanes[lane], vectors[count - 1].lanes[lane]};
        result.lanes[lane] = op_result(ir_op(&lowering->b, code, count, operands));
    }
    return result;
}

// The other macros mean what their C does.
static const struct {
    const char *name;
    Opcode code;
} macros[] = {
    {"ADC_FAIL", OP_FAIL},
    {"ADC_SELECT", OP_SELECT},
    {"ADC_STRONG_MUL", OP_STRONG_MUL},
    {"ADC_ZERO_MUL", OP_ZERO_MUL},
    {"ADC_STRONG_DIV", OP_STRONG_DIV},
    {"ADC_FABS", OP_FABS},
    {"ADC_COPYSIGN", OP_COPYSIGN},
};

static Operand lower_expansion(Lowering *lowering, CXCursor expansion, Opcode code) {
    if (code == OP_FAIL)
        return lower_failure(lowering, expansion);
    return code == OP_SELECT ? lower_selection(lowering, expansion)
                             : lower_lanewise(lowering, expansion, code);
}

bool lower_helper_macro(Lowering *lowering, CXCursor expression, Operand *result) {
    enum CXTypeKind kind = cursor_type(expression).kind;
    const char *name = kind == CXType_Void || kind == CXType_Vector
                           ? helper_expanded_as(lowering->context, expression)
                           : NULL;
    for (int i = 0; name && i < COUNT_OF(macros); i++) {
        if (strcmp(macros[i].name, name) != 0)
            continue;
        Location outer = locate(lowering, expression);
        *result = lower_expansion(lowering, expression, macros[i].code);
        lowering->b.location = outer;
        return true;
    }
    return false;
}

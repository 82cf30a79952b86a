// truncation.c: has one operation compute in a narrow format.
//
// The operands are rounded, the operation runs in a *carrier*, float or double, and its result is
// rounded. For + - * / and sqrt those two roundings equal one if the carrier has over twice the
// format's digits (Figueroa). Where double has not, the second is told which way the first went.
#include "transform/truncate/truncation.h"

#include <math.h>

bool is_narrowed(const Truncation *truncation, const Type *type) {
    return is_float(type) && (truncation->from == TYPE_VOID || truncation->from == type->kind) &&
           is_narrower(truncation->rounding.format, format_of(type));
}

bool is_encoded(const Truncation *truncation, const Type *type) {
    return truncation->mode == TRUNCATE_MEMORY && is_narrowed(truncation, type) &&
           (type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE);
}

// ---- Carriers ----

static bool has_format(const Truncation *truncation, const char *name) {
    return is_same_format(truncation->rounding.format, format_named(name));
}

bool is_native(const Truncation *truncation) {
    return (has_format(truncation, "f32") || has_format(truncation, "f64")) &&
           truncation->rounding.mode == ROUND_NEAREST && !truncation->is_emulated;
}

// The carrier must also not underflow or overflow first. With the format's own range that takes
// the digits of a whole product below the least subnormal, and no saturation.
static bool rounds_once(Rounding rounding, Format carrier) {
    int digits = rounding.format.mantissa_bits + 1, carrier_digits = carrier.mantissa_bits + 1;
    if (rounding.format.exponent_bits + 2 <= carrier.exponent_bits)
        return 2 * digits + 2 <= carrier_digits;
    return rounding.format.exponent_bits <= carrier.exponent_bits && 3 * digits <= carrier_digits &&
           rounding.mode == ROUND_NEAREST;
}

static const Type *carrier_of(const Builder *b, const Truncation *truncation, const Type *type) {
    if (is_native(truncation))
        return ir_type(b, has_format(truncation, "f32") ? TYPE_FLOAT : TYPE_DOUBLE);
    bool prefers_float = type->kind <= TYPE_FLOAT || truncation->goes_through_f32;
    bool float_will_do = rounds_once(truncation->rounding, format_named("f32"));
    return ir_type(b, prefers_float && float_will_do ? TYPE_FLOAT : TYPE_DOUBLE);
}

// ---- Values ----

static Value *narrow_inexact(Builder *b, Value *x, Value *excess, Rounding rounding) {
    return ir_narrowing(b, (Narrowing){OP_NARROW_INEXACT, rounding, TYPE_DOUBLE},
                        (Value *[]){x, excess});
}

// Gives a float or a double, whatever the type of x.
static Value *round_directly(Builder *b, Value *x, Rounding rounding) {
    if (is_short_float(x->type))
        x = ir_convert(b, x, ir_type(b, TYPE_FLOAT));
    if (!is_long_float(x->type))
        return ir_narrow(b, x, rounding);
    Value *near = ir_convert(b, x, ir_type(b, TYPE_DOUBLE));
    Value *back = ir_convert(b, near, x->type);
    Value *below = ir_select(b, ir_binary(b, OP_LT, x, back), ir_constant(b, near, -1),
                             ir_constant(b, near, 0));
    Value *excess = ir_select(b, ir_binary(b, OP_GT, x, back), ir_constant(b, near, 1), below);
    return narrow_inexact(b, near, excess, rounding);
}

static Value *round_value(Builder *b, const Truncation *truncation, Value *x) {
    Rounding rounding = truncation->rounding;
    if (is_native(truncation))
        return ir_convert(b, x, carrier_of(b, truncation, x->type));
    if (truncation->goes_through_f32 && x->type->kind > TYPE_FLOAT &&
        !has_format(truncation, "f32")) {
        if (rounding.mode != ROUND_NEAREST || truncation->is_emulated)
            x = round_directly(b, x, (Rounding){format_named("f32"), rounding.mode});
        x = ir_convert(b, x, ir_type(b, TYPE_FLOAT));
    }
    return round_directly(b, x, rounding);
}

static Value *convert_slot(Builder *b, const Truncation *truncation, Opcode code, Value *value) {
    return ir_narrowing(b, (Narrowing){code, truncation->rounding, value->type->kind}, &value);
}

// The value is rounded first, so that encoding it is exact. Folding merges the two steps, unless
// the value has to be rounded twice.
Value *encode_value(Builder *b, const Truncation *truncation, Value *value) {
    if (!is_encoded(truncation, value->type))
        return value;
    if (truncation->goes_through_f32 || truncation->is_emulated)
        value = ir_convert(b, round_value(b, truncation, value), value->type);
    return convert_slot(b, truncation, OP_TO_SLOT, value);
}

Value *expand_value(Builder *b, const Truncation *truncation, Value *value) {
    return is_encoded(truncation, value->type) ? convert_slot(b, truncation, OP_FROM_SLOT, value)
                                               : value;
}

// A literal is an ordinary value in either mode.
static Value *rounded_operand(Builder *b, const Truncation *truncation, Value *operand) {
    if (!ir_is_constant(operand))
        operand = expand_value(b, truncation, operand);
    return round_value(b, truncation, operand);
}

// ---- Operations ----

// Has the sign of the exact result less the carrier's. Null if that is not known.
static Value *excess_of(Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *y = op_operand(op, op->operands.count > 1);
    Value *result = op_result(op);
    switch (op->code) {
    case OP_ADD:
        return ir_binary(b, OP_SUM_EXCESS, x, y);
    case OP_SUB:
        return ir_binary(b, OP_SUM_EXCESS, x, ir_neg(b, y));
    case OP_MUL:
    case OP_STRONG_MUL:
    case OP_ZERO_MUL:
        return op_result(ir_op(b, OP_PRODUCT_EXCESS, 3, (Value *[]){x, y, result}));
    case OP_DIV:
    case OP_STRONG_DIV: {
        Value *over = op_result(ir_op(b, OP_PRODUCT_EXCESS, 3, (Value *[]){result, y, x}));
        Value *under = ir_neg(b, over);
        return ir_select(b, ir_unary(b, OP_SIGNBIT, y), over, under);
    }
    case OP_SQRT:
        return ir_neg(b, op_result(ir_op(b, OP_PRODUCT_EXCESS, 3, (Value *[]){result, result, x})));
    default:
        return NULL;
    }
}

// Twice the digits do not suffice for an fma. They do make its product exact, which leaves a sum.
static Value *fused_excess(Builder *b, const Truncation *truncation, const Op *fma) {
    if (truncation->goes_through_f32 || op_result(fma)->type->kind != TYPE_DOUBLE)
        return NULL;
    Value *product = ir_mul(b, op_operand(fma, 0), op_operand(fma, 1));
    return ir_binary(b, OP_SUM_EXCESS, product, op_operand(fma, 2));
}

// `result` is that of an op in the carrier.
static Value *rounded_result(Builder *b, const Truncation *truncation, Value *result) {
    const Op *op = result->op;
    Value *excess = NULL;
    if (is_native(truncation))
        return round_value(b, truncation, result);
    if (!rounds_once(truncation->rounding, format_of(result->type)))
        excess = result->type->kind == TYPE_DOUBLE ? excess_of(b, op) : NULL;
    else if (op->code == OP_FMA)
        excess = fused_excess(b, truncation, op);
    return excess ? narrow_inexact(b, result, excess, truncation->rounding)
                  : round_value(b, truncation, result);
}

static void replace_result(Builder *b, const Truncation *truncation, Value *result, Value *value) {
    ir_replace_uses(result, encode_value(b, truncation, ir_convert(b, value, result->type)));
}

static void narrow_conversion(Builder *b, const Truncation *truncation, const Op *op) {
    Value *x = op_operand(op, 0), *result = op_result(op);
    if (is_narrowed(truncation, x->type))
        x = rounded_operand(b, truncation, x);
    else
        x = round_value(b, truncation, is_native(truncation) ? x : ir_convert(b, x, result->type));
    replace_result(b, truncation, result, x);
}

// What is normal in the carrier may be subnormal in the format.
static Value *is_normal_in(Builder *b, Format format, Value *x, Value *is_normal_in_carrier) {
    Value *least = ir_constant(b, x, ldexpl(1, 1 - format_bias(format)));
    Value *is_large = ir_binary(b, OP_GE, ir_unary(b, OP_FABS, x), least);
    return ir_binary(b, OP_AND, is_normal_in_carrier, is_large);
}

// Sums of derivatives become ordinary ones, as their order now matters.
static Op *run_in_carrier(Builder *b, const Truncation *truncation, const Op *op) {
    Op *copy = op_new(b->module, op->code == OP_SUM ? OP_ADD : op->code, op->location);
    copy->flags = op->flags & OP_VOLATILE;
    const Type *carrier = NULL;
    for (int i = 0; i < op->operands.count; i++) {
        Value *operand = op_operand(op, i);
        if (is_narrowed(truncation, operand->type)) {
            carrier =
                op_is_narrowing(op) ? operand->type : carrier_of(b, truncation, operand->type);
            operand = ir_convert(b, rounded_operand(b, truncation, operand), carrier);
        }
        op_add_operand(b->module, copy, operand);
    }
    FOR_EACH (Value *const, result, op->results)
        op_add_result(b->module, copy,
                      carrier && is_float((*result)->type) ? carrier : (*result)->type, NULL);
    op_move(copy, b->region, b->next);
    return copy;
}

static void narrow_computation(Builder *b, const Truncation *truncation, const Op *op) {
    const Op *copy = run_in_carrier(b, truncation, op);
    FOR_EACH (Value *const, result, op->results) {
        Value *value = copy->results.items[(*result)->position];
        if (is_narrowed(truncation, (*result)->type))
            value = rounded_result(b, truncation, value);
        else if (op->code == OP_ISNORMAL && !is_native(truncation))
            value = is_normal_in(b, truncation->rounding.format, op_operand(copy, 0), value);
        replace_result(b, truncation, *result, value);
    }
}

// An atomic sum can only have what it adds rounded.
static void narrow_accumulation(Builder *b, const Truncation *truncation, Op *op) {
    Value *pointer = op_operand(op, 0), *term = op_operand(op, 1);
    if (op->code == OP_FETCH_ADD || (op->flags & OP_ATOMIC)) {
        op_set_operand(op, 1, ir_convert(b, rounded_operand(b, truncation, term), term->type));
        return;
    }
    Value *sum = ir_add(b, ir_load(b, pointer), term);
    ir_store(b, pointer, sum);
    narrow_operation(b->module, truncation, sum->op);
    op_erase(op);
}

static bool is_accumulation(const Op *op) {
    return op->code == OP_ACCUMULATE || op->code == OP_FETCH_ADD;
}

bool computes_in_format(const Truncation *truncation, const Op *op) {
    bool computes = op_class(op) == CLASS_PURE
                        ? op->code == OP_CONVERT
                        : op_class(op) <= CLASS_COMPLEX || is_accumulation(op);
    for (int i = 0; computes && i < op->operands.count; i++)
        if (is_narrowed(truncation, op_operand(op, i)->type))
            return true;
    return computes && op->results.count && is_narrowed(truncation, op_result(op)->type);
}

void narrow_operation(Module *module, const Truncation *truncation, Op *op) {
    Builder b = builder_before(module, op);
    if (is_accumulation(op)) {
        narrow_accumulation(&b, truncation, op);
        return;
    }
    (op->code == OP_CONVERT ? narrow_conversion : narrow_computation)(&b, truncation, op);
    op_erase(op);
}

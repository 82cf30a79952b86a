// sizes.c: gives the analysis of bounds its symbols: the values that a host knows before a launch.
#include "gpu/lower/sizes.h"

#include "opt/fold.h"

// ---- What is known exactly ----

static bool is_repeatable(const Op *op) {
    if (op->code == OP_BLOCK_SIZE || op->code == OP_GRID_SIZE || op->code == OP_SHARED_COUNT)
        return true;
    if (op_class(op) != CLASS_OPERATOR && op_class(op) != CLASS_LIBM && op->code != OP_CONVERT)
        return false;
    return is_float(op_result(op)->type) || !is_float(op_operand(op, 0)->type);
}

static Value *known_choice(Sizer *sizer, const Value *choice) {
    Value *condition = known_value(sizer, op_operand(choice->op, 0));
    Value *x = condition ? known_value(sizer, chosen_way(choice, true)) : NULL;
    Value *y = x ? known_value(sizer, chosen_way(choice, false)) : NULL;
    return y ? folded_select(&sizer->b, condition, x, y) : NULL;
}

// The op leaves the branch that kept its divisor from being zero.
static Value *known_result(Sizer *sizer, const Op *op) {
    Builder *b = &sizer->b;
    for (int i = 0; i < op->operands.count; i++)
        if (!known_value(sizer, op_operand(op, i)))
            return NULL;
    Op *copy = clone_op(b, op, &sizer->known);
    if (op_may_trap(copy) && (op->code == OP_DIV || op->code == OP_REM)) {
        Builder before = builder_before(b->module, copy);
        Value *divisor = op_operand(copy, 1);
        Value *is_zero = ir_compare_with_zero(&before, OP_EQ, divisor);
        op_set_operand(copy, 1, ir_select(&before, is_zero, ir_constant(b, divisor, 1), divisor));
    }
    op_result(copy)->name = NULL;
    return op_result(copy);
}

Value *known_value(Sizer *sizer, const Value *value) {
    if (ir_is_constant(value))
        return is_pointer(value->type) ? NULL : (Value *)value;
    Value *known = value_map_find(&sizer->known, value);
    if (known || value->kind != VALUE_RESULT || pointer_set_has(sizer->unknown, value))
        return known;
    if (is_chosen(value))
        known = known_choice(sizer, value);
    else if (is_repeatable(value->op))
        known = known_result(sizer, value->op);
    if (known)
        value_map_set(&sizer->known, value, known);
    else
        pointer_set_add(sizer->known.context, &sizer->unknown, value);
    return known;
}

// ---- Symbols ----

static Sizer *sizer_of(Estimator *estimator) { return (Sizer *)estimator; }

static Value *as_long(Builder *b, Value *value) {
    return value ? folded_convert(b, value, ir_type(b, TYPE_LONG)) : NULL;
}

static Value *exact(Estimator *estimator, const Value *value) {
    return as_long(&sizer_of(estimator)->b, known_value(sizer_of(estimator), value));
}

static Value *combine(Estimator *estimator, Opcode code, Value *x, Value *y) {
    Builder *b = &sizer_of(estimator)->b;
    Value *result = folded_binary(b, code, x, y);
    return comparison_orders(code) ? folded_select(b, result, x, y) : result;
}

// The greatest integer that a known float may be converted to.
static Value *rounded_up(Sizer *sizer, Value *real) {
    Builder *b = &sizer->b;
    real = ir_mul(b, real, ir_constant(b, real, 1 + sizer->slack / 65536.0L));
    real = ir_binary(b, OP_FMAX, real, ir_constant(b, real, 0));
    real = ir_binary(b, OP_FMIN, real, ir_constant(b, real, 1 << 30));
    return folded_offset(b, as_long(b, real), sizer->slack);
}

// Bounds a thread's or a block's index, and an integer that is made from a known float.
static Value *other(Estimator *estimator, const Value *value, End end) {
    Sizer *sizer = sizer_of(estimator);
    Builder *b = &sizer->b;
    bool is_thread = ir_defined_by(value, OP_THREAD_INDEX);
    bool is_rounded = ir_defined_by(value, OP_CONVERT) && is_float(op_operand(value->op, 0)->type);
    Value *real = is_rounded ? known_value(sizer, op_operand(value->op, 0)) : NULL;
    if (!real && !is_thread && !ir_defined_by(value, OP_BLOCK_INDEX))
        return NULL;
    if (end == LEAST)
        return ir_zero(b->module, ir_type(b, TYPE_LONG));
    if (real)
        return rounded_up(sizer, real);
    Value *size = ir_launch_value(b, is_thread ? OP_BLOCK_SIZE : OP_GRID_SIZE,
                                  (int)op_operand(value->op, 0)->integer);
    return folded_offset(b, as_long(b, size), -1);
}

static Value *float_steps(Estimator *estimator, const Progress *way) {
    Sizer *sizer = sizer_of(estimator);
    Builder *b = &sizer->b;
    Value *start = known_value(sizer, way->carried.initial);
    Value *limit = known_value(sizer, way->limit);
    Value *stride = known_value(sizer, way->stride);
    if (!start || !limit || !stride)
        return NULL;
    Value *length = ir_sub(b, ir_convert(b, limit, start->type), start);
    return rounded_up(sizer, ir_div(b, length, ir_convert(b, stride, start->type)));
}

Sizer new_sizer(Builder b, int slack, int assumed_bound) {
    static const Symbols symbols = {exact, other, float_steps, combine};
    return (Sizer){{b.module, &symbols, .assumed_bound = assumed_bound},
                   b,
                   {.context = b.module->context},
                   .slack = slack};
}

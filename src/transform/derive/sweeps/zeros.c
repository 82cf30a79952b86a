// zeros.c: builds the guards of `analysis/numbers/zero_guards.h` for adjoints, which keep zero
// times infinity from being NaN.
#include "transform/derive/sweeps/sweep.h"

bool keeps_zero(const Sweep *sweep, const Value *source) {
    return sweep->key.strong_zero || may_run_idle(sweep->usage, source);
}

static Value *compare_with_zero(const Sweep *sweep, Builder *b, Opcode code, Value *source) {
    return ir_binary(b, code, primal_of(sweep, source), ir_constant(b, source, 0));
}

static Value *either(Builder *b, Value *first, Value *second) {
    return first ? ir_binary(b, OP_OR, first, second) : second;
}

// Null if there is none.
static Value *condition_of(const Sweep *sweep, Builder *b, ZeroGuard guard, const Op *op,
                           int operand) {
    const Use *coefficient = guard.if_coefficient_is_zero;
    Value *condition = NULL;
    if (coefficient) {
        // It may have been loaded after `op`, so it is tested where memory is as its product saw
        // it.
        Builder earlier = builder_after(sweep->module, step_of(sweep, coefficient->user)->anchor);
        condition = compare_with_zero(sweep, &earlier, OP_EQ, coefficient->value);
    }
    if (guard.if_operand_is_not_zero)
        condition =
            either(b, condition, compare_with_zero(sweep, b, OP_NE, op_operand(op, operand)));
    if (guard.if_result_is_nan) {
        Value *result = primal_of(sweep, op_result(op));
        condition = either(b, condition, ir_binary(b, OP_NE, result, result));
    }
    return condition;
}

Value *adjoint_share(const Sweep *sweep, Builder *b, const Value *result, int operand,
                     Partial partial, Value *seed) {
    ZeroGuard guard = guard_of_operand(sweep->key.subject->guards, result->op, operand);
    bool always_keeps = partial.keeps_zero_seed ||
                        (guard.may_hide_slope ? sweep->key.strong_zero : keeps_zero(sweep, result));
    Value *condition = always_keeps ? NULL : condition_of(sweep, b, guard, result->op, operand);
    Value *share = apply_partial(b, partial, seed, always_keeps);
    return condition ? ir_select(b, condition, apply_partial(b, partial, seed, true), share)
                     : share;
}

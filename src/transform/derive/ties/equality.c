// equality.c: recognises the tests that hold only on a set with no volume.
#include "transform/derive/ties/shortcuts.h"

#include "analysis/numbers/numbers.h"
#include "ir/comparison.h"

#include <math.h>
#include <string.h>

// Whether `value` is chosen from values of which `other` is one, as `fmax(x, 0)` is from 0.
static bool may_be_chosen(const Value *value, const Value *other, int depth) {
    if (ir_is_spelled_alike(value, other))
        return true;
    bool is_extreme = ir_defined_by(value, OP_FMAX) || ir_defined_by(value, OP_FMIN);
    for (int i = 0; depth > 0 && (is_extreme || is_chosen(value)) && i < 2; i++)
        if (may_be_chosen(is_extreme ? op_operand(value->op, i) : chosen_way(value, i), other,
                          depth - 1))
            return true;
    return false;
}

static bool is_equal_by_chance(const Activity *activity, const Value *x, const Value *y) {
    enum { DEEPEST = 3 };
    if (!is_float(x->type) || (y->kind == VALUE_FLOAT && !isfinite(y->real)))
        return false;
    return is_varied(activity->graph, x) && !(ir_is_constant(y) && may_be_chosen(x, y, DEEPEST)) &&
           !ir_is_spelled_alike(x, y);
}

static bool compares_varied_blocks(const Activity *activity, const Op *op) {
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    return callee && !callee->body && strcmp(callee->name, "memcmp") == 0 && op->results.count &&
           op->operands.count == 4 &&
           has_varied_floats(activity->graph, pointees(activity->points_to, op_operand(op, 1)));
}

// `fabs(x) > 0` and `x * x > 0` ask what `x != 0` does.
static unsigned orders_tested(const Op *op) {
    unsigned orders = comparison_orders(op->code);
    if (!orders || !ir_is_real(op_operand(op, 1), 0) || may_have_sign(op, 0, SIGN_NEGATIVE) ||
        !may_be_zero(op, 0))
        return orders;
    return orders & ORDER_GREATER ? orders | ORDER_LESS : orders & ~(unsigned)ORDER_LESS;
}

Value *usual_result(const Activity *activity, const Op *op) {
    Module *module = activity->program->module;
    if (compares_varied_blocks(activity, op))
        return ir_integer(module, op_result(op)->type, 1);
    unsigned orders = orders_tested(op) & ~(unsigned)ORDER_UNORDERED;
    if (orders != ORDER_EQUAL && orders != (ORDER_LESS | ORDER_GREATER))
        return NULL;
    const Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    bool is_rare = is_equal_by_chance(activity, x, y) || is_equal_by_chance(activity, y, x);
    return is_rare ? ir_bool(module, orders != ORDER_EQUAL) : NULL;
}

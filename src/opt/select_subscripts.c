// select_subscripts.c: turns `i == 0 ? n - 1 : i - 1` from a branch into a SELECT.
//
// The reverse sweep can compute a SELECT again, where it would have to tape the result of a branch.
// It then sees the same subscripts as the forward sweep, and so do the passes that schedule it.
#include "opt/passes.h"

#include "analysis/loops/range.h"
#include "opt/fold.h"
#include "opt/motion.h"

#include <math.h>

static bool is_integer_arithmetic(const Op *op) {
    if (!op_is_pure(op) || op_class(op) > CLASS_PURE || op->code == OP_GRAFT)
        return false;
    return is_integer(op_result(op)->type) && is_integer(op_operand(op, 0)->type);
}

// Within a FOR, its upper bound lies above its lower one.
static Range range_at(const Value *value, const Op *op) {
    Range range = value_range(value);
    for (const Op *loop = op_enclosing(op); loop; loop = op_enclosing(loop))
        if (loop->code == OP_FOR && op_operand(loop, 1) == value)
            range.low = fmaxl(range.low, value_range(op_operand(loop, 0)).low + 1);
    return range;
}

// Whether it is the sum in `if (i < 0) i += n`, which could overflow for another `i`.
static bool wraps_negative(const Op *op) {
    const Op *branch = op_enclosing(op), *test = ir_defined_by(op_operand(branch, 0), OP_LT);
    return op->code == OP_ADD && test && op->parent == branch->regions[0] &&
           op_operand(test, 0) == op_operand(op, 0) && ir_is_integer(op_operand(test, 1), 0) &&
           is_signed(op_result(op)->type) && range_at(op_operand(op, 1), op).low >= 0;
}

static bool may_run_early(const Op *op) {
    if (!is_integer_arithmetic(op))
        return false;
    if (is_always_defined(op) || wraps_negative(op))
        return true;
    return (op->code == OP_ADD || op->code == OP_SUB) &&
           range_fits(binary_range(op->code, range_at(op_operand(op, 0), op),
                                   range_at(op_operand(op, 1), op)),
                      op_result(op)->type);
}

static bool chooses_by_counter(const Op *branch) {
    enum { MOST_OPS = 8, DEEPEST = 6 };
    const Op *loop = op_innermost_loop(branch);
    if (!loop || loop->code != OP_FOR || !branch->results.count || !op_is_plain(branch))
        return false;
    bool has_ops = branch->regions[0]->first->next || branch->regions[1]->first->next;
    Recomputation rules = {loop, is_integer_arithmetic, loop_counter(loop)};
    return has_ops && could_select_integers(branch, may_run_early, MOST_OPS) &&
           can_recompute(&rules, op_operand(branch, 0), DEEPEST);
}

static void dissolve(Module *module, Op *branch) {
    FOR_EACH_OP (op, branch->regions[0]) {
        if (!wraps_negative(op) || is_always_defined(op))
            continue;
        Builder b = builder_replacing(module, op);
        Value *negative = op_operand(op, 0), *other = ir_constant(&b, negative, -1);
        op_set_operand(op, 0, ir_select(&b, op_operand(branch, 0), negative, other));
    }
    for (int arm = 0; arm < 2; arm++)
        region_move_ops(branch->regions[arm], branch->parent, branch);
    fold_branch(module, branch);
}

static bool select_in_region(Module *module, const Region *region) {
    bool changed = false;
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            changed |= select_in_region(module, op->regions[i]);
        if (op->code != OP_IF || !chooses_by_counter(op))
            continue;
        dissolve(module, op);
        changed = true;
    }
    return changed;
}

bool select_subscripts(Module *module, Function *function) {
    return select_in_region(module, function->body);
}

// exits.c: keeps the threads that return early for the barriers that follow.
//
// A barrier does not wait for threads that have returned, but a derivative has work for them after
// it. So the rest of the kernel is cut at its barriers, and only the pieces are guarded:
//
//   if (i < n) { a; barrier; b; }     =>     if (i < n) a; barrier; if (i < n) b;
#include "gpu/derive/kernel.h"

#include "analysis/loops/range.h"

// What all threads compute stays the same for all, as the bounds of a loop around a barrier must.
static bool needs_no_guard(const Op *op) {
    FOR_EACH_OP_FROM (inner, op) {
        if (inner->region_count || inner->code == OP_YIELD)
            continue;
        if (!op_is_pure(inner) || is_float(op_result(inner)->type))
            return false;
        if (op_may_trap(inner) && !((inner->code == OP_DIV || inner->code == OP_REM) &&
                                    is_launch_size(op_operand(inner, 1))))
            return false;
    }
    return op->code != OP_LOOP; // It might not end.
}

// Moves the op to the end of the arm, which then yields what is used beyond it.
static void move_under(Module *module, Op *op, Op *guard) {
    Region *arm = guard->regions[0];
    op_move(op, arm, arm->last);
    FOR_EACH_OP_FROM (inner, op) {
        for (int i = 0; i < inner->operands.count; i++) {
            const Value *operand = op_operand(inner, i);
            if (ir_defined_by(operand, OP_IF) == guard)
                op_set_operand(inner, i, op_yielded(guard, 0, operand->position));
        }
    }
    FOR_EACH (Value *const, result, op->results)
        ir_yield_from_arm(module, arm, *result, ir_undefined(module, (*result)->type));
}

static bool uses_results(const Op *op, const Op *guard) {
    FOR_EACH_OP_FROM (inner, op)
        for (int i = 0; i < inner->operands.count; i++)
            if (ir_defined_by(op_operand(inner, i), OP_IF) == guard)
                return true;
    return false;
}

static void guard_between_barriers(Module *module, Region *region, Value *is_running) {
    Op *guard = NULL;
    FOR_EACH_OP (op, region) {
        if (op == region->last)
            break;
        if (waits_for_block(op)) {
            for (int i = 0; i < op->region_count; i++)
                guard_between_barriers(module, op->regions[i], is_running);
            guard = NULL;
        } else if (op->code == OP_VARIABLE ||
                   (needs_no_guard(op) && !(guard && uses_results(op, guard)))) {
            if (guard)
                op_move(op, region, guard);
        } else {
            Builder b = builder_before(module, op);
            guard = guard ? guard : ir_if(&b, is_running);
            move_under(module, op, guard);
        }
    }
}

// The other arm stays where it is: those threads are done before the first barrier lets any pass.
static void dissolve(Module *module, Op *branch, int arm) {
    Builder b = builder_before(module, branch);
    Value *condition = op_operand(branch, 0);
    guard_between_barriers(module, branch->regions[arm],
                           arm == 0 ? condition : ir_unary(&b, OP_NOT, condition));
    region_move_ops(branch->regions[arm], branch->parent, branch->next);
}

static Op *final_branch(const Region *region) {
    Op *op = region->last->previous;
    while (op && (op_is_pure(op) || op->code == OP_FORGET))
        op = op->previous;
    return op && op->code == OP_IF && !op->results.count ? op : NULL;
}

// Lists the inner ones first.
static void find_exits(Context *context, const Variation *variation, const Region *region,
                       OpList *exits) {
    Op *branch = final_branch(region);
    if (!branch)
        return;
    int waiting = 0;
    for (int i = 0; i < 2; i++) {
        find_exits(context, variation, branch->regions[i], exits);
        waiting += region_find_op(branch->regions[i], op_is_block_barrier) != NULL;
    }
    if (waiting == 1 && (own_control_variation(variation, branch) & AXES_OF_BLOCK))
        PUSH(context, *exits, branch);
}

void keep_threads_for_barriers(Module *module, Function *kernel) {
    const Op *last = final_branch(kernel->body);
    if (!last || !waits_for_block(last))
        return;
    OpList exits = {0};
    find_exits(module->context, analyze_variation(module, kernel), kernel->body, &exits);
    FOR_EACH (Op *const, branch, exits)
        dissolve(module, *branch, !region_find_op((*branch)->regions[0], op_is_block_barrier));
}

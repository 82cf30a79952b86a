// step_buffers.c: brings the buffers that a loop's steps allocate into the function with the loop.
//
// sweeps/step_blocks.c gives all the steps one block, but only where it sees both the loop and the
// allocation. So the calls that lead from such a loop to a short-lived buffer are inlined.
#include "transform/derive/subject/workspace.h"

#include "opt/passes.h"
#include "opt/pipeline.h"
#include "transform/derive/sweeps/sweep.h"

enum { INLINING_BUDGET = 4000 }; // In ops, for the whole subject.

typedef struct {
    const Activity *activity;
    Module *module;
    BitSet short_lived;   // Objects that do not outlast a step, or the call that allocates them.
    PointerSet *loops;    // Those that go in steps.
    PointerSet *stepped;  // The functions that a step calls, at any depth.
    PointerSet *managing; // Those that allocate or free a short-lived object, at any depth.
    int budget;
} StepSearch;

// Whether an iteration hands derivatives to the next, so that the loop cannot be fused.
static bool goes_in_steps(const Activity *activity, const Op *loop, const BitSet *visible) {
    const Effects *effects = effects_of(activity->effects, loop);
    FOR_EACH_BIT (object, &effects->writes)
        if (bitset_has(&activity->active, object) && bitset_has(&effects->reads, object) &&
            bitset_has(visible, object))
            return true;
    return carried_recurrence(activity, loop) != NULL;
}

static bool is_call_with_body(const Op *op) { return defined_callee(op) != NULL; }

static void examine_loop(StepSearch *search, const Op *loop) {
    const Activity *activity = search->activity;
    if (!has_adjoint(activity, loop) || (loop->flags & OP_WORKSHARED) ||
        !region_find_op(loop->regions[0], is_call_with_body))
        return;
    BitSet visible = objects_outlasting_iteration(activity->effects, loop);
    if (!goes_in_steps(activity, loop, &visible))
        return;
    pointer_set_add(context_of(activity), &search->loops, loop);
    FOR_EACH_BIT (object, &effects_of(activity->effects, loop)->allocates)
        if (!bitset_has(&visible, object))
            bitset_add(context_of(activity), &search->short_lived, object);
}

static bool is_in_step(const StepSearch *search, const Function *owner, const Op *op) {
    for (op = op_enclosing(op); op; op = op_enclosing(op))
        if (pointer_set_has(search->loops, op))
            return true;
    return pointer_set_has(search->stepped, owner);
}

// Callees come first in the program.
static void find_stepped_functions(StepSearch *search) {
    const Activity *activity = search->activity;
    const Program *program = activity->program;
    for (int i = program->functions.count - 1; i >= 0; i--) {
        const Function *function = program->functions.items[i];
        const BitSet *visible = objects_visible_to_callers(activity->effects, function);
        FOR_EACH_NESTED_OP (op, function->body) {
            if (defined_callee(op) && is_differentiated_call(activity, op) &&
                is_in_step(search, function, op))
                pointer_set_add(context_of(activity), &search->stepped, op_callee(op));
            if (!op_is_allocation(op) || !pointer_set_has(search->stepped, function))
                continue;
            int object = bitset_next(pointees(activity->points_to, op_result(op)), 0);
            if (!bitset_has(visible, object))
                bitset_add(context_of(activity), &search->short_lived, object);
        }
    }
}

static bool manages_buffer(const StepSearch *search, const Op *op) {
    if (defined_callee(op))
        return pointer_set_has(search->managing, op_callee(op));
    const Value *block = is_worth_reusing(op) ? op_result(op) : op_freed_block(op);
    return block &&
           bitset_intersects(pointees(search->activity->points_to, block), &search->short_lived);
}

static bool inline_managing_calls(StepSearch *search, Function *function) {
    OpList calls = region_ops_with(search->module->context, function->body, OP_CALL);
    int budget = search->budget;
    FOR_EACH (Op *const, call, calls) {
        if (!manages_buffer(search, *call) || !is_in_step(search, function, *call))
            continue;
        int size = region_size(op_callee(*call)->body);
        if (size > search->budget || !can_force_inlining(search->module, *call))
            continue;
        search->budget -= size;
        inline_call(search->module, *call);
    }
    return search->budget < budget;
}

bool gather_step_buffers(const Activity *activity) {
    const Program *program = activity->program;
    StepSearch search = {activity, program->module, .budget = INLINING_BUDGET};
    FOR_EACH (Op *const, op, program->ops)
        if (op_is_loop(*op))
            examine_loop(&search, *op);
    if (!search.loops)
        return false;
    find_stepped_functions(&search);
    FOR_EACH (Function *const, function, program->functions)
        FOR_EACH_NESTED_OP (op, (*function)->body)
            if (manages_buffer(&search, op))
                pointer_set_add(context_of(activity), &search.managing, *function);
    FOR_EACH (Function *const, function, program->functions)
        if (inline_managing_calls(&search, *function))
            prepare_function(program->module, *function, OPTIMIZE_PLAIN);
    return search.budget < INLINING_BUDGET;
}

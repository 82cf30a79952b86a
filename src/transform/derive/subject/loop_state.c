// loop_state.c: brings a long or checkpointed loop into one function with the memory that it works
// on.
//
// A snapshot needs each array's address and length. Only the function that allocates an array knows
// those, and for the caller's arrays only the entry does. So where the loop or an allocation lies
// in a callee, such as a constructor, the calls that lead to it are inlined into the entry.
#include "transform/derive/subject/workspace.h"

#include "opt/passes.h"
#include "opt/pipeline.h"
#include "transform/derive/sweeps/segments/segments.h"

#include <limits.h>

enum { MOST_INLINED_CALLS = 200, MOST_OPS_UNASKED = 20000 };

static bool is_checkpointed(const Module *module, const Op *op) {
    return op_is_loop(op) && snapshots_at(module, op->location);
}

static void want_state_of(const Activity *activity, const Op *loop, PointerSet **wanted) {
    Context *context = context_of(activity);
    Function *const *owners = activity->program->owners;
    const Effects *effects = effects_of(activity->effects, loop);
    const Effects *all = entry_effects(activity);
    BitSet used = {0};
    FOR_EACH_BIT (i, &effects->reads)
        if (object_at(activity->points_to, i)->allocation || bitset_has(&all->clobbers, i))
            bitset_add(context, &used, i);
    bitset_unite(context, &used, &effects->writes);
    FOR_EACH_BIT (i, &used) {
        const Object *object = object_at(activity->points_to, i);
        const Function *home =
            object->allocation ? owners[object->allocation->index] : activity->program->entry;
        if (home == owners[loop->index] || bitset_has(&effects->allocates, i) ||
            i == FOREIGN_OBJECT || object->kind == OBJECT_GLOBAL)
            continue;
        pointer_set_add(context, wanted, home);
        pointer_set_add(context, wanted, owners[loop->index]);
    }
}

// The functions to inline, and those that call them. Callees come first in the program.
static PointerSet *wanted_functions(const Logic *logic, const Activity *activity) {
    const Program *program = activity->program;
    PointerSet *wanted = NULL;
    bool may_cut = has_segments(logic) && !is_kernel(program->entry);
    FOR_EACH (Op *const, op, program->ops) {
        Function *owner = program->owners[(*op)->index];
        if (is_checkpointed(program->module, *op) && has_adjoint(activity, *op)) {
            want_state_of(activity, *op, &wanted);
        } else if (may_cut && owner != program->entry && seems_time_loop(activity, *op)) {
            want_state_of(activity, *op, &wanted);
            pointer_set_add(context_of(activity), &wanted, owner);
        }
    }
    FOR_EACH (Op *const, op, program->ops)
        if (defined_callee(*op) && pointer_set_has(wanted, op_callee(*op)))
            pointer_set_add(context_of(activity), &wanted, program->owners[(*op)->index]);
    return wanted;
}

static Op *next_call(Module *module, const Function *entry, PointerSet *wanted) {
    FOR_EACH_NESTED_OP (op, entry->body)
        if (defined_callee(op) && pointer_set_has(wanted, op_callee(op)) &&
            can_force_inlining(module, op))
            return op;
    return NULL;
}

bool gather_loop_state(const Logic *logic, const Activity *activity) {
    Module *module = activity->program->module;
    Function *entry = activity->program->entry;
    if (activity->question->direction != DIRECTION_REVERSE)
        return false;
    PointerSet *wanted = wanted_functions(logic, activity);
    int count = 0, ops_left = module->checkpoints.count ? INT_MAX : MOST_OPS_UNASKED;
    while (wanted && count < MOST_INLINED_CALLS) {
        Op *call = next_call(module, entry, wanted);
        ops_left -= call ? region_size(op_callee(call)->body) : 0;
        if (!call || ops_left < 0)
            break;
        inline_call(module, call);
        count++;
    }
    if (count)
        prepare_function(module, entry, OPTIMIZE_PLAIN);
    return count > 0;
}

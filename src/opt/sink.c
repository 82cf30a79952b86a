// sink.c: moves a pure op or a load into the one arm of a later IF that uses it.
//
// Regions are walked last to first, so an op follows the users that have just moved.
#include "opt/passes.h"

#include "analysis/memory/alias.h"

enum { FARTHEST_LOAD = 200 }; // Ops that a load may move across.

// The arm of an IF beside `op` that holds `user`, or null.
static Region *arm_holding(const Op *op, const Op *user) {
    while (op_enclosing(user) && op_enclosing(user)->parent != op->parent)
        user = op_enclosing(user);
    return op_enclosing(user) && op_enclosing(user)->code == OP_IF ? user->parent : NULL;
}

static Region *only_user_arm(const Op *op) {
    Region *arm = NULL;
    FOR_EACH (Value *, result, op->results) {
        FOR_EACH_USE (use, *result) {
            Region *holder = arm_holding(op, use->user);
            if (!holder || (arm && arm != holder))
                return NULL;
            arm = holder;
        }
    }
    return arm;
}

static bool is_unchanged_until(Aliases *aliases, const Op *load, const Op *branch) {
    Place place = place_at(op_operand(load, 0));
    int distance = 0;
    for (const Op *op = load->next; op != branch; op = op_next_nested(op, load->parent)) {
        if (++distance > FARTHEST_LOAD)
            return false;
        if (!touches_memory(op))
            continue;
        MemoryEffect effect = memory_effect(op);
        if (effect_may_overwrite(aliases, &effect, &place))
            return false;
    }
    return true;
}

static bool sink_in_region(Aliases *aliases, Region *region) {
    bool changed = false, has_branch = false;
    FOR_EACH_OP_BACKWARD (op, region) {
        has_branch |= op->code == OP_IF;
        bool is_load = op->code == OP_LOAD && !(op->flags & OP_VOLATILE);
        // One lane of a vector costs nothing, as long as it stays with the others.
        bool may_move = has_branch && !op->location.lane && (is_load || op_is_pure(op));
        Region *arm = may_move ? only_user_arm(op) : NULL;
        if (arm && (!is_load || is_unchanged_until(aliases, op, arm->owner))) {
            op_move(op, arm, arm->first);
            changed = true;
        }
    }
    FOR_EACH_OP (op, region)
        for (int i = 0; i < op->region_count; i++)
            changed |= sink_in_region(aliases, op->regions[i]);
    return changed;
}

bool sink_into_branches(Module *module, Function *function) {
    Aliases aliases = {.context = module->context};
    return sink_in_region(&aliases, function->body);
}

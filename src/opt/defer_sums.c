// defer_sums.c: clears the way from a store to the next accumulation to its place.
//
// The reverse of an update in place zeroes an adjoint and soon adds to it again. Accumulations to
// places that may be the same lie between the two. They commute with the second, so once they are
// moved behind it, `forward_memory` can make one store of the pair.
#include "opt/passes.h"

#include "analysis/memory/alias.h"
#include "opt/pipeline.h"

enum { MOST_DEFERRED = 8, FARTHEST = 48 };

typedef struct {
    Op *ops[MOST_DEFERRED];
    Place places[MOST_DEFERRED];
    int count;
} Deferred;

static bool touches_any(Aliases *aliases, const MemoryEffect *effect, const Deferred *deferred) {
    for (int i = 0; i < deferred->count; i++)
        if (effect_may_touch(aliases, effect, &deferred->places[i]))
            return true;
    return false;
}

// Returns the accumulation that the store can join, or null.
static Op *find_partner(Aliases *aliases, const Op *store, Deferred *deferred) {
    Place place = place_at(op_operand(store, 0));
    Op *op = store->next;
    for (int step = 0; op && !op->region_count && step < FARTHEST; step++, op = op->next) {
        if (!touches_memory(op))
            continue;
        MemoryEffect effect = memory_effect(op);
        if (op->code != OP_ACCUMULATE || !op_is_plain(op) || effect.written.type != place.type) {
            if (effect_may_touch(aliases, &effect, &place) ||
                touches_any(aliases, &effect, deferred))
                return NULL;
        } else if (is_same_place(&effect.written, &place)) {
            return op;
        } else if (may_alias(aliases, &effect.written, &place)) {
            if (deferred->count == MOST_DEFERRED)
                return NULL;
            deferred->ops[deferred->count] = op;
            deferred->places[deferred->count++] = effect.written;
        }
    }
    return NULL;
}

bool defer_sums(Module *module, Function *function) {
    if (is_huge(function))
        return false;
    Aliases aliases = {.context = module->context};
    bool changed = false;
    FOR_EACH_NESTED_OP (op, function->body) {
        if (op->code != OP_STORE || !op_is_plain(op) || !ir_is_real(op_operand(op, 1), 0))
            continue;
        Deferred deferred = {0};
        const Op *partner = find_partner(&aliases, op, &deferred);
        for (int i = deferred.count - 1; partner && i >= 0; i--)
            op_move(deferred.ops[i], op->parent, partner->next);
        changed |= partner && deferred.count;
    }
    return changed;
}

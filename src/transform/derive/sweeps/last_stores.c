// last_stores.c: treats a store that nothing in its scope follows up as it would a yielded value.
//
//   for i: sum += f(x[i])              seed = *d_loss; *d_loss = 0
//   *loss = sum                  =>    for i: sum += f(x[i]); d_x[i] += seed * f'(x[i])
//                                      *loss = sum
//
// Its seed is taken before any reverse sweep runs, and the store is made after them all. So it
// clobbers nothing that they read, even if `loss` points into `x`, and its loop may be fused.
#include "analysis/memory/alias.h"
#include "transform/derive/sweeps/sweep.h"

enum { MOST_STORES = 16, MOST_OPS_AFTER = 256 };

// The first op that may have its reverse sweep on the way forward, or null.
static const Op *first_fusable(const Sweep *sweep, const Region *source) {
    FOR_EACH_OP (op, source)
        if ((op->region_count || op->code == OP_CALL) && has_adjoint(sweep->activity, op))
            return op;
    return NULL;
}

static bool is_callers_cell(const Sweep *sweep, const Value *address) {
    const Activity *activity = sweep->activity;
    FOR_EACH_BIT (number, objects_of(sweep, address)) {
        const Object *object = object_at(activity->points_to, number);
        if ((!object->argument && !object->global) || is_discarded(activity->question, object) ||
            activity->views->objects[number].is_reinterpreted ||
            bitset_has(&activity->mixed, number) || bitset_has(&sweep->scope->dead_after, number) ||
            bitset_has(&sweep->scope->restored, number))
            return false;
    }
    return has_shadow(activity, address) && shadow_is_certain(activity, address);
}

static bool can_pass(const Sweep *sweep, const Op *store, const Op *later) {
    const Effects *effects = effects_in(sweep, later);
    const BitSet *changed = &effects_in(sweep, store)->clobbers;
    if (effects->is_observable || bitset_intersects(&effects->frees, changed))
        return false;
    if (!bitset_intersects(&effects->reads, changed) &&
        !bitset_intersects(&effects->writes, changed))
        return true;
    if (!op_is_scalar_access(later))
        return false;
    Place stored = place_at(op_operand(store, 0)), other = place_at(op_operand(later, 0));
    return !may_alias(&(Aliases){.context = sweep->context}, &stored, &other);
}

static bool is_last_store(const Sweep *sweep, const Op *op) {
    if (op->code != OP_STORE || op->flags || !is_active(sweep->activity, op_operand(op, 1)) ||
        !is_float(op_operand(op, 1)->type) || !is_callers_cell(sweep, op_operand(op, 0)) ||
        !is_known_in_advance(sweep, sweep->scope->seeds_taken_at, op_operand(op, 0)))
        return false;
    for (const Op *later = op->next; later->next; later = later->next)
        if (!can_pass(sweep, op, later))
            return false;
    return true;
}

void find_last_stores(const Sweep *sweep) {
    Scope *scope = sweep->scope;
    const Op *owner = scope->source->owner;
    if (sweep->logic->level == OPTIMIZE_PLAIN || sweep->is_split || scope->is_only_run ||
        (owner && op_is_loop(owner)) || is_kernel(sweep->activity->program->entry))
        return;
    scope->seeds_taken_at = first_fusable(sweep, scope->source);
    int left = MOST_OPS_AFTER;
    for (Op *op = scope->source->last->previous;
         scope->seeds_taken_at && op != scope->seeds_taken_at && left-- > 0 &&
         scope->last_stores.count < MOST_STORES;
         op = op->previous)
        if (is_last_store(sweep, op)) {
            step_of(sweep, op)->is_last_store = true;
            PUSH(sweep->context, scope->last_stores, op);
        }
}

static void compute_early(Sweep *sweep, Builder *b, const Value *value) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op || op->parent != sweep->scope->source ||
        op->index < sweep->scope->seeds_taken_at->index)
        return;
    for (int i = 0; i < op->operands.count; i++)
        compute_early(sweep, b, op_operand(op, i));
    Builder located = builder_for(b, op);
    forward_op(sweep, &located, op);
}

// The last one comes first, as it has the seed where two store to one cell.
void take_last_seeds(Sweep *sweep, Builder *b) {
    FOR_EACH (Op *const, store, sweep->scope->last_stores) {
        Value *address = op_operand(*store, 0);
        compute_early(sweep, b, address);
        Builder located = builder_for(b, *store);
        Value *seed = take_adjoint(&located, shadow_of(sweep, address), sweep->key.width);
        step_of(sweep, *store)->seed = ir_named(seed, "seed");
    }
}

void make_last_stores(Sweep *sweep, Builder *b) {
    while (sweep->scope->last_stores.count) {
        const Op *store = POP(sweep->scope->last_stores);
        Builder located = *b;
        located.location = store->location;
        ir_store(&located, primal_of(sweep, op_operand(store, 0)),
                 primal_of(sweep, op_operand(store, 1)));
        step_of(sweep, store)->is_last_store = false;
    }
}

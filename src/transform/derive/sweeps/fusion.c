// fusion.c: runs an op's reverse sweep straight after its forward sweep, so that little is kept.
//
// A loop, branch or call at the root of a scope is fused if its adjoints are known in advance and
// moving its shadow updates earlier changes nothing. A loop must also have iterations that share
// only sums and scratch; if those sums' adjoints are not known, it may be redone on the way down.
#include "analysis/loops/scratch.h"
#include "transform/derive/sweeps/sweep.h"

// One walk back over the region answers for all of its ops that own regions or make calls.
static const Effects *rest_of_region(const Sweep *sweep, const Op *op) {
    if (step_of(sweep, op)->rest)
        return step_of(sweep, op)->rest;
    Effects rest = {0};
    for (const Op *each = op->parent->last->previous; each; each = each->previous) {
        if (each->region_count || each->code == OP_CALL || each == op) {
            Step *step = step_of(sweep, each);
            step->rest = NEW(sweep->context, Effects);
            effects_add(sweep->context, step->rest, &rest);
        }
        effects_add(sweep->context, &rest, effects_in(sweep, each));
    }
    return step_of(sweep, op)->rest;
}

Effects effects_after(const Sweep *sweep, const Op *op) {
    Effects later = {0};
    for (;; op = op_enclosing(op)) {
        effects_add(sweep->context, &later, rest_of_region(sweep, op));
        if (op->parent == sweep->scope->source)
            return later;
        if (op_is_loop(op_enclosing(op)))
            effects_add(sweep->context, &later, effects_in(sweep, op_enclosing(op)));
    }
}

// An obstacle is a reason not to fuse, in words; null if there is none.
static const char *obstacle_in(const Sweep *sweep, int object, const char *trouble) {
    return format(sweep->context, "%s %s", describe_object(sweep->activity->points_to, object),
                  trouble);
}

static const char *describe_value(const Sweep *sweep, const Value *value) {
    return value->name ? format(sweep->context, "'%s'", value->name) : "a value";
}

BitSet confined_objects(const Sweep *sweep, const Op *op) {
    BitSet objects = {0};
    const BitSet *allocated = &effects_in(sweep, op)->allocates;
    if (!op->region_count || bitset_is_empty(allocated))
        return objects;
    BitSet visible = objects_visible_around(sweep->activity->effects, op);
    FOR_EACH_BIT (object, allocated)
        if (!bitset_has(&visible, object))
            bitset_add(sweep->context, &objects, object);
    return objects;
}

// A fused loop or call has a tape of its own, which ends with each iteration or with the call.
static const char *lifetime_obstacle(const Sweep *sweep, const Op *op, const BitSet *confined) {
    const Effects *effects = effects_in(sweep, op);
    FOR_EACH_BIT (object, &effects->allocates) {
        bool is_stack = object_at(sweep->activity->points_to, object)->kind == OBJECT_STACK;
        if ((is_stack || bitset_has(&sweep->activity->shadowed, object)) &&
            !bitset_has(confined, object))
            return obstacle_in(sweep, object, "is allocated in it and outlives it");
    }
    FOR_EACH_BIT (object, &effects->frees)
        if (!bitset_has(confined, object))
            return obstacle_in(sweep, object, "is freed in it");
    return NULL;
}

static const char *ordering_obstacle(const Sweep *sweep, const Op *op, const Effects *later,
                                     const BitSet *confined) {
    const Effects *effects = effects_in(sweep, op);
    if (exchanges_derivatives(&sweep->activity->exchanges, op))
        return "it exchanges derivatives with other ranks";
    if (effects->has_barrier)
        return "it has a barrier";
    BitSet used = {0};
    bitset_unite_common(sweep->context, &used, &effects->reads, &sweep->activity->shadowed);
    bitset_unite_common(sweep->context, &used, &effects->clobbers, &sweep->activity->shadowed);
    FOR_EACH_BIT (object, &used) {
        bool is_written = bitset_has(&effects->clobbers, object);
        if (bitset_has(confined, object))
            continue;
        if (bitset_has(&sweep->activity->mixed, object) && bitset_has(&effects->reads, object))
            return obstacle_in(sweep, object, "has pointers among its values and is copied");
        if (is_written && bitset_has(&later->reads, object))
            return obstacle_in(sweep, object, "is written in it and read afterwards");
        if (bitset_has(&later->clobbers, object))
            return obstacle_in(sweep, object, "is written afterwards");
    }
    return NULL;
}

BitSet dead_after(const Sweep *sweep, const Op *op, const Effects *later, const BitSet *confined) {
    BitSet dead = {0};
    bitset_unite(sweep->context, &dead, confined);
    FOR_EACH_BIT (object, &effects_in(sweep, op)->writes)
        if (bitset_has(&sweep->scope->dead_after, object) && !bitset_has(&later->reads, object) &&
            (!op_is_loop(op) || is_scratch(sweep->activity, op, object)))
            bitset_add(sweep->context, &dead, object);
    return dead;
}

const Value *carried_recurrence(const Activity *activity, const Op *loop) {
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        if ((is_active(activity, carried.argument) || is_active(activity, carried.result)) &&
            !is_sum(activity, loop, i))
            return carried.argument;
    }
    return NULL;
}

static const char *iteration_obstacle(const Sweep *sweep, const Op *loop, const BitSet *dead) {
    const Activity *activity = sweep->activity;
    const Value *recurrence = carried_recurrence(activity, loop);
    if (recurrence)
        return format(sweep->context, "%s is carried between iterations and is not a sum",
                      describe_value(sweep, recurrence));
    FOR_EACH_BIT (object, &effects_in(sweep, loop)->clobbers)
        if (bitset_has(&activity->shadowed, object) && !bitset_has(dead, object) &&
            !is_partitioned(activity, loop, object, NULL))
            return obstacle_in(sweep, object, "may pass values between iterations");
    return NULL;
}

bool passes_state(const Sweep *sweep, const Op *loop) {
    const Effects *effects = effects_in(sweep, loop);
    Effects later = effects_after(sweep, loop);
    BitSet confined = confined_objects(sweep, loop);
    BitSet idle = dead_after(sweep, loop, &later, &confined);
    FOR_EACH_BIT (object, &effects->clobbers)
        if (!bitset_has(&effects->reads, object) || !bitset_has(&effects->writes, object))
            bitset_add(sweep->context, &idle, object);
    return iteration_obstacle(sweep, loop, &idle);
}

static const char *adjoint_obstacle(const Sweep *sweep, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (is_active(sweep->activity, *result) && !has_early_adjoint(sweep, *result))
            return format(sweep->context, "the adjoint of %s is not known in advance",
                          describe_value(sweep, *result));
    return NULL;
}

// Whether each iteration makes something that could not be had again from unchanged memory.
static bool tapes_every_iteration(const Sweep *sweep, const Op *loop) {
    for (int i = 0; i < loop->results.count; i++)
        if (!is_sum(sweep->activity, loop, i))
            return true;
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op->code == OP_STORE || op->code == OP_CALL || op_class(op) == CLASS_LIBM)
            return true;
    return false;
}

// Running an iteration again costs less than a tape only if that would grow with an inner loop.
static bool would_tape_much(const Sweep *sweep, const Op *loop) {
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op_is_loop(op) && has_adjoint(sweep->activity, op) && tapes_every_iteration(sweep, op))
            return true;
    return false;
}

static bool can_be_redone(const Sweep *sweep, const Op *loop, const Effects *later,
                          const BitSet *dead, const BitSet *confined) {
    const Effects *effects = effects_in(sweep, loop);
    FOR_EACH (Value *const, result, loop->results)
        if (is_pointer((*result)->type))
            return false;
    return !effects->is_observable && bitset_is_subset(&effects->clobbers, dead) &&
           bitset_is_subset(&effects->allocates, confined) &&
           !bitset_intersects(&effects->reads, &later->clobbers) && would_tape_much(sweep, loop);
}

static void explain_treatment(const Sweep *sweep, const Op *op, Treatment treatment,
                              const char *obstacle) {
    if (op->code == OP_IF || op_is_fallback(op))
        return;
    const char *what = op_is_loop(op) ? "loop" : "call";
    if (treatment == TREAT_FUSED)
        explain(sweep->logic, op->location, "%s fused with its reverse", what);
    else if (treatment == TREAT_REDONE)
        explain(sweep->logic, op->location, "loop redone and fused in the reverse sweep");
    else
        explain(sweep->logic, op->location, "%s not fused: %s", what, obstacle);
}

Treatment choose_treatment(const Sweep *sweep, const Op *op) {
    if (!sweep->scope || sweep->scope->is_only_run)
        return TREAT_IN_TURN;
    if (snapshot_count(sweep, op))
        return TREAT_CHECKPOINTED;
    if (sweep->logic->level == OPTIMIZE_PLAIN || sweep->is_split ||
        op->parent != sweep->scope->source || !has_adjoint(sweep->activity, op) ||
        (!op->region_count && !defined_callee(op)))
        return TREAT_IN_TURN;
    Effects later = effects_after(sweep, op);
    BitSet confined = confined_objects(sweep, op);
    BitSet dead = dead_after(sweep, op, &later, &confined);
    const char *obstacle = ordering_obstacle(sweep, op, &later, &confined);
    if (!obstacle && op->code != OP_IF)
        obstacle = lifetime_obstacle(sweep, op, &confined);
    if (!obstacle && op_is_loop(op))
        obstacle = iteration_obstacle(sweep, op, &dead);

    Treatment treatment = TREAT_IN_TURN;
    if (!obstacle) {
        obstacle = adjoint_obstacle(sweep, op);
        if (!obstacle)
            treatment = TREAT_FUSED;
        else if (op_is_loop(op) && can_be_redone(sweep, op, &later, &dead, &confined))
            treatment = TREAT_REDONE;
    }
    explain_treatment(sweep, op, treatment, obstacle);
    return treatment;
}

static ConstOpList allocations_of(const Sweep *sweep, const BitSet *objects) {
    ConstOpList allocations = {0};
    FOR_EACH_BIT (object, objects)
        if (object_at(sweep->activity->points_to, object)->allocation)
            PUSH(sweep->context, allocations,
                 object_at(sweep->activity->points_to, object)->allocation);
    return allocations;
}

Scope *iteration_scope(const Sweep *sweep, const Op *op, int region, Value *tape) {
    Effects later = effects_after(sweep, op);
    Scope *scope = NEW(sweep->context, Scope);
    *scope =
        (Scope){.source = op->regions[region], .tape = tape, .owned = confined_objects(sweep, op)};
    scope->dead_after = dead_after(sweep, op, &later, &scope->owned);
    return scope;
}

static void fuse_regions(Sweep *sweep, Builder *b, const Op *op, ValueList seeds) {
    Value *tape = op_is_loop(op) ? new_tape(sweep) : sweep->scope->tape;
    Op *copy = open_control(sweep, b, op);
    for (int i = 0; i < op->region_count; i++) {
        Scope *scope = iteration_scope(sweep, op, i, tape);
        scope->seeds = seeds;
        if (op_is_loop(op))
            op_set_scratch(sweep->module, copy, allocations_of(sweep, &scope->dead_after));
        if (op_is_loop(op) && step_of(sweep, op)->treatment == TREAT_REDONE)
            step_of(sweep, op)->forward->scratch = copy->scratch;
        Builder inner = builder_within(b, copy->regions[i]);
        differentiate_scope(sweep, &inner, scope);
        close_region(sweep, op, copy, i);
        if (op_is_loop(op))
            ir_op(&inner, OP_TAPE_CLEAR, 1, &tape);
    }
    for (int i = 0; op_is_loop(op) && i < seeds.count; i++)
        if (seeds.items[i])
            add_adjoint(sweep, b, loop_carried(op, i).initial, seeds.items[i]);
}

void fuse_forward(Sweep *sweep, Builder *b, const Op *op) {
    ValueList seeds = {0};
    EarlyAdjoint early = {0};
    FOR_EACH (Value *const, result, op->results) {
        early = is_active(sweep->activity, *result) ? early_adjoint(sweep, b, *result)
                                                    : (EarlyAdjoint){0};
        PUSH(sweep->context, seeds, early.adjoint);
    }
    if (early.is_used)
        fuse_call_if(sweep, b, op, seeds, early.is_used);
    else if (op->code == OP_CALL)
        fuse_call(sweep, b, op, seeds);
    else
        fuse_regions(sweep, b, op, seeds);
}

// The scope's own results stay those of the plain run.
void redo_in_reverse(Sweep *sweep, Builder *b, const Op *loop) {
    ValueList seeds = {0};
    FOR_EACH (Value *const, result, loop->results)
        PUSH(sweep->context, seeds, adjoint_or_null(sweep, b, *result));
    fuse_regions(sweep, b, loop, seeds);
    const Op *plain = step_of(sweep, loop)->forward;
    for (int i = 0; i < loop->results.count; i++)
        value_map_set(&sweep->primals, loop->results.items[i], plain->results.items[i]);
}

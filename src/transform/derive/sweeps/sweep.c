// sweep.c: the tables of a sweep, and the order in which a scope is built.
#include "transform/derive/sweeps/sweep.h"

#include "transform/derive/sweeps/plan.h"
#include "transform/derive/sweeps/searches.h"
#include "transform/derive/sweeps/segments/segments.h"
#include "transform/mpi/messages.h"

static size_t step_count(const Region *source) {
    return (size_t)(source->last->index - source->first->index) + 1;
}

Sweep *sweep_new(Logic *logic, DerivativeKey key, Region *body) {
    Context *context = logic->module->context;
    const Region *source = key.function->body;
    Sweep *sweep = NEW(context, Sweep);
    *sweep = (Sweep){
        .logic = logic,
        .module = logic->module,
        .context = context,
        .key = key,
        .activity = key.subject->activity,
        .usage = key.subject->usage,
        .is_forward_mode = key.subject->activity->question->direction == DIRECTION_FORWARD,
        .steps = NEW_ARRAY(context, Step, step_count(source)),
        .body = body,
    };
    sweep->primals = sweep->shadows = sweep->adjoints = sweep->flags = sweep->tangents =
        (ValueMap){context, NULL};
    return sweep;
}

void sweep_discard(Sweep *sweep) {
    ValueMap *maps[] = {&sweep->primals, &sweep->shadows, &sweep->adjoints, &sweep->flags,
                        &sweep->tangents};
    for (int i = 0; i < COUNT_OF(maps); i++)
        pointer_map_discard(&maps[i]->entries);
    discard(sweep->steps, step_count(sweep->key.function->body), sizeof(Step));
}

Step *step_of(const Sweep *sweep, const Op *source) {
    return &sweep->steps[source->index - sweep->key.function->body->first->index];
}

const BitSet *objects_of(const Sweep *sweep, const Value *source) {
    return pointees(sweep->activity->points_to, source);
}

const Effects *effects_in(const Sweep *sweep, const Op *source) {
    static const Effects none;
    bool is_put_off = source->code == OP_STORE &&
                      op_function_body(source) == sweep->key.function->body &&
                      step_of(sweep, source)->is_last_store;
    return is_put_off ? &none : effects_of(sweep->activity->effects, source);
}

const char *derived_name(Context *context, const char *prefix, const char *name) {
    return name ? format(context, "%s_%s", prefix, name) : NULL;
}

Value *primal_of(const Sweep *sweep, Value *source) {
    return value_map_get(&sweep->primals, source);
}

Value *shadow_of(const Sweep *sweep, Value *source) {
    if (!has_shadow(sweep->activity, source))
        return primal_of(sweep, source);
    if (source->kind == VALUE_GLOBAL) {
        int object = bitset_next(objects_of(sweep, source), 0);
        Global *shadow = logic_shadow_global(sweep->logic, sweep->key.subject, object,
                                             sweep->key.width, sweep->key.is_replayed);
        Builder top = {.module = sweep->module, .region = sweep->body, .next = sweep->body->first};
        top.origin = sweep->key.function->body->last;
        return ir_convert(&top, ir_global_address(sweep->module, shadow), source->type);
    }
    Value *shadow = value_map_find(&sweep->shadows, source);
    return shadow ? shadow : primal_of(sweep, source);
}

Value *zero_derivative(const Sweep *sweep, const Type *type) {
    return ir_zero(sweep->module, derivative_type(sweep->module, type, sweep->key.width));
}

void set_shadow(Sweep *sweep, const Value *source, Value *shadow) {
    if (!ir_is_constant(shadow) && !shadow->name)
        shadow->name = derived_name(sweep->context, "d", source->name);
    value_map_set(&sweep->shadows, source, shadow);
}

Value *new_tape(Sweep *sweep) {
    Builder b = {.module = sweep->module, .region = sweep->body, .next = sweep->body->first};
    Value *tape = ir_new_tape(&b, sweep->tapes.count ? "step_tape" : "tape");
    PUSH(sweep->context, sweep->tapes, tape);
    return tape;
}

Builder builder_for(const Builder *b, const Op *source) {
    Builder located = *b;
    located.location = source->location;
    located.origin = source;
    return located;
}

static Op *add_anchor(const Sweep *sweep, const Builder *b, const Op *source) {
    Builder located = builder_for(b, source);
    Op *anchor = ir_op(&located, OP_ANCHOR, 0, NULL);
    PUSH(sweep->context, sweep->scope->anchors, anchor);
    return anchor;
}

SweptRegion *add_swept_region(Sweep *sweep, const Region *source, Region *forward,
                              Builder *reverse) {
    Scope *scope = sweep->scope;
    SweptRegion *swept = NEW(sweep->context, SweptRegion);
    *swept = (SweptRegion){.scope = scope, .forward = forward, .reverse = reverse->region};
    if (source != scope->source) {
        swept->parent = step_of(sweep, source->owner->parent->last)->swept;
        swept->search = search_through(sweep, source->owner);
    }
    if (swept->search && op_is_loop(source->owner))
        swept->search->home = swept;
    swept->preamble = add_anchor(sweep, reverse, source->last);
    step_of(sweep, source->last)->swept = swept;
    PUSH(sweep->context, scope->regions, swept);
    return swept;
}

Builder open_swept_region(Sweep *sweep, const Builder *b, const Op *op, const Op *again,
                          int region) {
    Builder inner = builder_within(b, again->regions[region]);
    add_swept_region(sweep, op->regions[region], step_of(sweep, op)->forward->regions[region],
                     &inner);
    return inner;
}

Op *repeat_loop(Sweep *sweep, Builder *b, const Op *loop) {
    Op *forward = step_of(sweep, loop)->forward;
    unsigned turn = sweep->is_forward_mode ? 0 : OP_DOWNWARD;
    if (loop->code == OP_FOR) {
        Op *again =
            ir_for(b, op_operand(forward, 0), op_operand(forward, 1), loop_counter(loop)->name);
        again->flags = swept_flags(sweep, loop) ^ turn;
        return again;
    }
    Value *zero = ir_zero(sweep->module, ir_type(b, TYPE_INT64));
    Carried rounds = loop_add_carried(sweep->module, forward, zero, "rounds");
    Builder body = builder_within(b, forward->regions[0]);
    op_set_operand(forward->regions[0]->last, rounds.result->position,
                   ir_add(&body, rounds.argument, ir_constant(b, zero, 1)));
    Op *again = ir_for(b, zero, rounds.result, "pass");
    again->flags = turn;
    return again;
}

Builder after_anchor(const Sweep *sweep, const Builder *b, const Op *source) {
    step_of(sweep, source)->anchor = add_anchor(sweep, b, source);
    Builder located = builder_for(b, source);
    located.origin = NULL;
    return located;
}

Value *seed_flag(const Sweep *sweep, int position) {
    const Scope *scope = sweep->scope;
    bool is_needed = scope->seed_flags.count &&
                     needs_use_flag(sweep->usage, op_operand(scope->source->last, position));
    return is_needed ? scope->seed_flags.items[position] : NULL;
}

static void second_sweep(Sweep *sweep, Builder *b, const Scope *scope) {
    if (sweep->is_forward_mode) {
        sweep_tangents(sweep, b, scope->source);
        return;
    }
    const Op *yield = scope->source->last;
    Builder seeding = builder_for(b, yield);
    seeding.origin = NULL;
    for (int i = 0; i < scope->seeds.count; i++) {
        if (!scope->seeds.items[i])
            continue;
        Builder guarded = builder_if(&seeding, seed_flag(sweep, i));
        add_adjoint(sweep, &guarded, op_operand(yield, i), scope->seeds.items[i]);
    }
    FOR_EACH (Op *const, store, scope->last_stores)
        add_adjoint(sweep, &seeding, op_operand(*store, 1), step_of(sweep, *store)->seed);
    sweep_backward(sweep, b, scope->source);
}

void differentiate_scope(Sweep *sweep, Builder *b, Scope *scope) {
    Scope *outer = sweep->scope;
    const Op *yield = scope->source->last;
    sweep->scope = scope;
    SweptRegion *root = add_swept_region(sweep, scope->source, b->region, b);
    open_mailbox(sweep, b);
    find_last_stores(sweep);
    sweep_forward(sweep, b, scope->source);
    end_forward_messages(sweep, b);

    scope->turn = add_anchor(sweep, b, yield);
    if (scope->record)
        root->preamble = add_anchor(sweep, b, yield);
    second_sweep(sweep, b, scope);
    end_reverse_messages(sweep, b);

    Builder ending = builder_for(b, yield);
    ending.origin = NULL;
    prepare_long_loops(sweep, b->region);
    Plan plan = plan_scope(sweep);
    build_tape(sweep, &ending, plan);
    Op *end = add_anchor(sweep, b, yield);
    make_last_stores(sweep, &ending);
    FOR_EACH (Value *const, block, scope->frees)
        ir_op(&ending, OP_FREE, 1, block);
    cut_long_loops(sweep, &ending, end, plan.undone);
    FOR_EACH (Op *const, anchor, scope->anchors)
        if (*anchor != scope->turn)
            op_erase(*anchor);
    if (!scope->record)
        op_erase(scope->turn);
    sweep->scope = outer;
}

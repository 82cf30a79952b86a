// forward.c: the forward sweep: the source's ops, with shadow pointers computed beside their own.
#include "analysis/calls/model.h"
#include "transform/derive/no_free.h"
#include "transform/derive/sweeps/segments/segments.h"

static Op *copy_op(Sweep *sweep, Builder *b, const Op *op) {
    Op *copy = clone_op(b, op, &sweep->primals);
    copy->origin = op;
    step_of(sweep, op)->forward = copy;
    return copy;
}

void copy_plainly(Sweep *sweep, Builder *b, const Op *op) {
    Op *copy = copy_op(sweep, b, op);
    for (int i = 0; i < copy->region_count; i++)
        FOR_EACH_NESTED_OP (inner, copy->regions[i]) {
            call_original(sweep->module, inner);
            inner->origin = NULL;
        }
    pin_like(sweep, op, copy);
}

static bool passes_shadow(const Sweep *sweep, const Op *op, int position) {
    return has_shadow(sweep->activity, op->results.items[position]) ||
           (op_is_loop(op) && has_shadow(sweep->activity, loop_carried(op, position).argument));
}

static Op *open_branch(Sweep *sweep, Builder *b, const Op *op) {
    Op *copy = ir_if(b, primal_of(sweep, op_operand(op, 0)));
    FOR_EACH (Value *const, result, op->results)
        value_map_set(&sweep->primals, *result,
                      op_add_result(sweep->module, copy, (*result)->type, (*result)->name));
    FOR_EACH (Value *const, result, op->results)
        if (passes_shadow(sweep, op, (*result)->position))
            set_shadow(sweep, *result, op_add_result(sweep->module, copy, (*result)->type, NULL));
    return copy;
}

static Op *open_loop(Sweep *sweep, Builder *b, const Op *op) {
    Op *copy = op->code == OP_LOOP
                   ? ir_loop(b)
                   : ir_for(b, primal_of(sweep, op_operand(op, 0)),
                            primal_of(sweep, op_operand(op, 1)), loop_counter(op)->name);
    copy->flags = swept_flags(sweep, op);
    if (op->code == OP_FOR)
        value_map_set(&sweep->primals, loop_counter(op), loop_counter(copy));
    for (int i = 0; i < op->results.count; i++) {
        Carried source = loop_carried(op, i);
        Carried carried = loop_add_carried(sweep->module, copy, primal_of(sweep, source.initial),
                                           source.argument->name);
        carried.result->name = source.result->name;
        value_map_set(&sweep->primals, source.argument, carried.argument);
        value_map_set(&sweep->primals, source.result, carried.result);
    }
    for (int i = 0; i < op->results.count; i++) {
        Carried source = loop_carried(op, i);
        if (!passes_shadow(sweep, op, i))
            continue;
        Carried carried =
            loop_add_carried(sweep->module, copy, shadow_of(sweep, source.initial), NULL);
        set_shadow(sweep, source.argument, carried.argument);
        set_shadow(sweep, source.result, carried.result);
    }
    return copy;
}

Op *open_control(Sweep *sweep, Builder *b, const Op *op) {
    Op *copy = op->code == OP_IF ? open_branch(sweep, b, op) : open_loop(sweep, b, op);
    for (int i = 0; i < op->region_count; i++)
        copy->regions[i]->last->origin = op->regions[i]->last;
    return copy;
}

static void set_yielded(Module *module, Op *yield, int position, Value *value) {
    if (position < yield->operands.count)
        op_set_operand(yield, position, value);
    else
        op_add_operand(module, yield, value);
}

void close_region(Sweep *sweep, const Op *op, Op *copy, int region) {
    const Op *source = op->regions[region]->last;
    Op *yield = copy->regions[region]->last;
    int position = 0;
    for (int i = 0; i < op->results.count; i++)
        set_yielded(sweep->module, yield, position++, primal_of(sweep, op_operand(source, i)));
    for (int i = 0; i < op->results.count; i++)
        if (passes_shadow(sweep, op, i))
            set_yielded(sweep->module, yield, position++, shadow_of(sweep, op_operand(source, i)));
    if (op->code == OP_LOOP)
        loop_set_condition(copy, primal_of(sweep, loop_condition(op)));
}

// Whether a region op has nothing to do with shadows, nor frees what the reverse sweep may read.
static bool is_plain(const Sweep *sweep, const Op *op) {
    const Activity *activity = sweep->activity;
    const Effects *effects = effects_in(sweep, op);
    for (int i = 0; i < op->results.count; i++)
        if (is_pointer(op->results.items[i]->type))
            return false;
    if (has_adjoint(activity, op) || bitset_intersects(&effects->writes, &activity->shadowed) ||
        bitset_intersects(&effects->allocates, &activity->shadowed))
        return false;
    if (bitset_is_empty(&effects->frees) && bitset_is_empty(&effects->allocates))
        return true;
    BitSet visible = objects_visible_around(activity->effects, op);
    return !bitset_intersects(&effects->frees, &visible) &&
           !bitset_intersects(&effects->allocates, &visible);
}

void forward_control(Sweep *sweep, Builder *b, const Op *op) {
    Op *copy = open_control(sweep, b, op);
    step_of(sweep, op)->forward = copy;
    for (int i = 0; i < op->region_count; i++) {
        Builder inner = builder_within(b, copy->regions[i]);
        (sweep->scope ? sweep_forward : sweep_jointly)(sweep, &inner, op->regions[i]);
        close_region(sweep, op, copy, i);
    }
}

// A pointer that stands for its own shadow has to move as its primal does.
static Value *widely_moved(const Sweep *sweep, Builder *b, const Op *op) {
    Value *source = op_operand(op, 0);
    Value *shadow = shadow_of(sweep, source);
    int width = sweep->key.width;
    Op *branch = shadow_is_certain(sweep->activity, source)
                     ? NULL
                     : ir_if(b, ir_binary(b, OP_NE, shadow, primal_of(sweep, source)));
    Builder own = branch ? builder_within(b, branch->regions[0]) : *b;
    Value *moved = op->code == OP_FIELD
                       ? shadow_field(&own, shadow, op->field, width)
                       : shadow_index(&own, shadow, primal_of(sweep, op_operand(op, 1)), width);
    return branch ? ir_if_result(b->module, branch, moved, primal_of(sweep, op_result(op))) : moved;
}

// The same op on shadows: an address computation, a select, or a load of a pointer.
static void repeat_on_shadows(Sweep *sweep, Builder *b, const Op *op) {
    if (sweep->key.width > 1 && (op->code == OP_INDEX || op->code == OP_FIELD)) {
        set_shadow(sweep, op_result(op), widely_moved(sweep, b, op));
        return;
    }
    ValueMap operands = {.context = sweep->context};
    for (int i = 0; i < op->operands.count; i++)
        value_map_set(&operands, op_operand(op, i), shadow_of(sweep, op_operand(op, i)));
    Op *shadow = clone_op(b, op, &operands);
    shadow->origin = op;
    Value *pointer = op_result(shadow);
    pointer->name = NULL;
    if (op->code == OP_LOAD && bitset_intersects(objects_of(sweep, op_operand(op, 0)),
                                                 &sweep->activity->with_null_shadows))
        pointer = ir_select(b, ir_compare_with_zero(b, OP_NE, pointer), pointer,
                            primal_of(sweep, op_result(op)));
    set_shadow(sweep, op_result(op), pointer);
}

// A store is left out if the caller discards its memory, and nothing may read that meanwhile.
static bool is_discarded_store(const Sweep *sweep, const Op *op) {
    if (op->code != OP_STORE || op->flags || !is_float(op_operand(op, 1)->type))
        return false;
    const Activity *activity = sweep->activity;
    FOR_EACH_BIT (object, objects_of(sweep, op_operand(op, 0)))
        if (!is_discarded(activity->question, object_at(activity->points_to, object)))
            return false;
    const Effects *all = entry_effects(activity);
    return !bitset_intersects(&effects_in(sweep, op)->clobbers, &all->reads);
}

static void forward_simple(Sweep *sweep, Builder *b, const Op *op) {
    if (!is_discarded_store(sweep, op))
        copy_plainly(sweep, b, op);
    if (op->results.count == 1 && has_shadow(sweep->activity, op_result(op)))
        repeat_on_shadows(sweep, b, op);
    else if (accesses_shadow(op))
        forward_access(sweep, b, op);
}

static void close_later(const Sweep *sweep, Builder *b, const Op *op) {
    Value *handle = primal_of(sweep, LAST(op->operands)->value);
    ir_op(b, OP_TAPE_CALL, 3, (Value *[]){sweep->scope->tape, handle_closer(op), handle});
}

void forward_op(Sweep *sweep, Builder *b, const Op *op) {
    Treatment treatment = step_of(sweep, op)->treatment = choose_treatment(sweep, op);
    if (treatment == TREAT_REDONE || treatment == TREAT_CHECKPOINTED)
        pin_decisions(sweep, op);
    if (treatment == TREAT_FUSED)
        fuse_forward(sweep, b, op);
    else if (treatment == TREAT_CHECKPOINTED)
        forward_checkpointed(sweep, b, op);
    else if (treatment == TREAT_REDONE || (op->region_count && is_plain(sweep, op)))
        copy_plainly(sweep, b, op);
    else if (may_be_long(sweep, op))
        forward_long_loop(sweep, b, op);
    else if (op->region_count)
        forward_control(sweep, b, op);
    else if (sweep->scope && handle_closer(op))
        close_later(sweep, b, op);
    else if (op->code == OP_CALL)
        forward_call(sweep, b, op);
    else if (op_is_allocation(op))
        forward_allocation(sweep, b, op);
    else if (op_freed_block(op))
        forward_free(sweep, b, op);
    else if (op->code != OP_FORGET || !sweep->scope) // A second sweep may read what is done with.
        forward_simple(sweep, b, op);
}

void sweep_forward(Sweep *sweep, Builder *b, const Region *source) {
    for (const Op *op = source->first; op != source->last; op = op->next) {
        if (op == sweep->scope->seeds_taken_at)
            take_last_seeds(sweep, b);
        Builder located = builder_for(b, op);
        if (!step_of(sweep, op)->is_last_store)
            forward_op(sweep, &located, op);
    }
}

// patch_copies.c: builds the loops that count a patch's cells, and that copy them to and fro.
#include "transform/derive/sweeps/segments/patches.h"

typedef struct {
    const Sweep *sweep;
    const Patch *patch;
    StepRange steps;
    ValueMap values;
    Builder b; // Within the enclosures that have been entered.
} PatchWalk;

static Value *repeat(PatchWalk *walk, Value *value) {
    if (!ir_is_defined_within(value, walk->patch->loop)) {
        value_map_set(&walk->values, value, primal_of(walk->sweep, value));
    } else if (!value_map_find(&walk->values, value)) {
        for (int i = 0; i < value->op->operands.count; i++)
            repeat(walk, op_operand(value->op, i));
        clone_op(&walk->b, value->op, &walk->values)->origin = NULL;
    }
    return value_map_get(&walk->values, value);
}

static StepRange range_of(PatchWalk *walk, const Op *loop) {
    if (loop == walk->patch->loop)
        return walk->steps;
    Value *lower = repeat(walk, op_operand(loop, 0));
    return (StepRange){lower, repeat(walk, op_operand(loop, 1))};
}

static void enter(PatchWalk *walk, Enclosure enclosure) {
    const Op *owner = enclosure.region->owner;
    Builder *b = &walk->b;
    if (owner->code == OP_IF) {
        const Op *branch = ir_if(b, repeat(walk, op_operand(owner, 0)));
        *b = builder_within(b, branch->regions[enclosure.region != owner->regions[0]]);
        return;
    }
    StepRange range = range_of(walk, owner);
    Value *counter = range.lower;
    if (enclosure.visit == VISIT_ALL) {
        const Op *loop = ir_for(b, range.lower, range.upper, loop_counter(owner)->name);
        *b = builder_within(b, loop->regions[0]);
        counter = loop_counter(loop);
    } else {
        *b = builder_if(b, ir_binary(b, OP_LT, range.lower, range.upper));
        if (enclosure.visit == VISIT_LAST)
            counter = ir_sub(b, range.upper, ir_constant(b, range.upper, 1));
    }
    value_map_set(&walk->values, loop_counter(owner), counter);
}

// Null if that goes without saying.
static Value *reaches_buffer(const Sweep *sweep, Builder *b, const Patch *patch) {
    if (!patch->first_step)
        return NULL;
    Value *steps = ir_trip_count(b, primal_of(sweep, op_operand(patch->loop, 0)),
                                 primal_of(sweep, op_operand(patch->loop, 1)));
    return ir_binary(b, OP_GT, steps, ir_constant(b, steps, patch->first_step));
}

// Enters all but the innermost `skipped` enclosures.
static PatchWalk walk_patch(const Sweep *sweep, const Builder *b, const Patch *patch,
                            StepRange steps, int skipped) {
    PatchWalk walk = {sweep, patch, steps, {.context = sweep->context}, *b};
    walk.b = builder_if(&walk.b, patch->is_entered);
    walk.b = builder_if(&walk.b, reaches_buffer(sweep, &walk.b, patch));
    for (int i = patch->enclosures.count - 1; i >= skipped; i--)
        enter(&walk, patch->enclosures.items[i]);
    return walk;
}

static Value *elements_accessed(PatchWalk *walk) {
    const Patch *patch = walk->patch;
    return patch->bytes ? count_for(&walk->b, repeat(walk, patch->bytes), patch->element)
                        : ir_size(walk->b.module, 1);
}

static Value *new_count(Builder *b) {
    return ir_variable_with(b, ir_type(b, TYPE_SIZE), ir_size(b->module, 0), "cells");
}

static void add_to_count(Builder *b, Value *count, Value *more) {
    Value *old = ir_load(b, count);
    ir_store(b, count, ir_add(b, old, ir_convert(b, more, old->type)));
}

Value *count_patch(const Sweep *sweep, Builder *b, const Patch *patch, StepRange steps) {
    const Enclosure *inner = patch->enclosures.count ? patch->enclosures.items : NULL;
    bool is_row =
        inner && inner->region->owner->code == OP_FOR && inner->visit == VISIT_ALL && !patch->bytes;
    Value *count = new_count(b);
    PatchWalk walk = walk_patch(sweep, b, patch, steps, is_row);
    StepRange row = is_row ? range_of(&walk, inner->region->owner) : (StepRange){0};
    add_to_count(&walk.b, count,
                 is_row ? ir_trip_count(&walk.b, row.lower, row.upper) : elements_accessed(&walk));
    return ir_load(b, count);
}

void move_patch(const Sweep *sweep, Builder *b, const Patch *patch, StepRange steps, Value *copy,
                bool is_saving) {
    Value *count = new_count(b);
    PatchWalk walk = walk_patch(sweep, b, patch, steps, 0);
    Builder *inner = &walk.b;
    if (patch->swapped)
        value_map_set(&walk.values, patch->swapped, repeat(&walk, patch->buffer));
    Value *cell = ir_convert(inner, repeat(&walk, patch->address), copy->type);
    Value *ends[] = {cell, ir_index(inner, copy, ir_load(inner, count))};
    add_to_count(inner, count, elements_accessed(&walk));
    if (!patch->bytes) {
        ir_store(inner, ends[is_saving], ir_load(inner, ends[!is_saving]));
        return;
    }
    Value *bytes = repeat(&walk, patch->bytes);
    Builder then = builder_if_nonzero(inner, bytes);
    ir_op(&then, OP_COPY, 3, (Value *[]){ends[is_saving], ends[!is_saving], bytes});
}

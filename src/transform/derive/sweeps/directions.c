// directions.c: builds the loop over directions, with its gathers and scatters.
#include "transform/derive/sweeps/directions.h"

#include "transform/derive/shadow.h"

Directions open_directions(Builder *b, int width) {
    Directions directions = {width, *b, *b, .direction = ir_size(b->module, 0)};
    if (width == 1)
        return directions;
    Op *loop = ir_for(b, directions.direction, ir_size(b->module, width), "direction");
    directions.before.next = loop;
    directions.each = builder_within(b, loop->regions[0]);
    directions.direction = loop_counter(loop);
    return directions;
}

Value *derivative_variable(Directions *directions, const Type *type, Value *derivative) {
    Value *variable = shadow_variable(&directions->before, type, "slope", directions->width);
    store_derivative(&directions->before, variable, derivative, directions->width);
    return variable;
}

Value *cell_for_direction(Directions *directions, Value *variable) {
    return directions->width == 1 ? variable
                                  : ir_index(&directions->each, variable, directions->direction);
}

static Value *shadow_cell(const Directions *directions, Builder *b, ArrayRuns shadow,
                          Value *index) {
    Value *cell = shadow_index(b, shadow.start, index, directions->width);
    cell = ir_cast_pointer(b, cell, cell->type->element->plain);
    return direction_cell(b, cell, directions->direction);
}

// What is only added to starts at zero, so that two such arrays may share their cells.
void gather_direction(Directions *directions, GatheredShadow shadow) {
    ElementLoop loop = loop_over_elements(&directions->each, shadow.shadow, shadow.buffer);
    Value *cell = ir_index(&loop.b, shadow.buffer.start, loop.second);
    ir_store(&loop.b, cell,
             shadow.use == SHADOW_IS_ADDED_TO
                 ? ir_zero(loop.b.module, cell->type->element)
                 : ir_load(&loop.b, shadow_cell(directions, &loop.b, shadow.shadow, loop.first)));
    if (shadow.use != SHADOW_IS_READ)
        PUSH(loop.b.module->context, directions->gathered, shadow);
}

static void scatter_direction(Directions *directions, const GatheredShadow *shadow) {
    ElementLoop loop = loop_over_elements(&directions->each, shadow->shadow, shadow->buffer);
    Value *derivative = ir_load(&loop.b, ir_index(&loop.b, shadow->buffer.start, loop.second));
    Value *cell = shadow_cell(directions, &loop.b, shadow->shadow, loop.first);
    (shadow->use == SHADOW_IS_ADDED_TO ? ir_accumulate : ir_store)(&loop.b, cell, derivative);
}

// The sums come last, so that no store undoes them where an input shares cells with an output.
void close_directions(Directions *directions) {
    FOR_EACH (const GatheredShadow, shadow, directions->gathered)
        if (shadow->use == SHADOW_IS_UPDATED)
            scatter_direction(directions, shadow);
    FOR_EACH (const GatheredShadow, shadow, directions->gathered)
        if (shadow->use == SHADOW_IS_ADDED_TO)
            scatter_direction(directions, shadow);
}

ArrayRuns shadow_for_direction(Directions *directions, Builder *b, ArrayRuns shadow, ShadowUse use,
                               Value *exists) {
    Builder *before = &directions->before;
    ArrayRuns taken = shadow;
    if (directions->width > 1) {
        shadow.count = ir_zero_unless(before, exists, shadow.count);
        taken = allocate_packed(before, shadow);
        ir_named(taken.start, "one_direction");
        gather_direction(directions, (GatheredShadow){shadow, taken, use});
        ir_free(b, taken.start);
    }
    taken.start = ir_zero_unless(before, exists, taken.start);
    return taken;
}

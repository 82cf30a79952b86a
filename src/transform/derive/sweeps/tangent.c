// tangent.c: forward mode: the tangent of each op, first to last.
//
// Tangents either follow each op at once, in a *joint* sweep that needs no tape, or make up a
// second sweep. Across the edges of a region they pass through variables, which promotion removes.
#include "transform/derive/sweeps/sweep.h"

Value *tangent_or_null(const Sweep *sweep, const Value *source) {
    return value_map_find(&sweep->tangents, source);
}

Value *tangent_of(const Sweep *sweep, const Value *source) {
    Value *tangent = tangent_or_null(sweep, source);
    return tangent ? tangent : zero_derivative(sweep, source->type);
}

void set_tangent(Sweep *sweep, const Value *source, Value *tangent) {
    if (!tangent || !is_active(sweep->activity, source))
        return;
    if (!ir_is_constant(tangent) && !tangent->name)
        tangent->name = derived_name(sweep->context, "d", source->name);
    value_map_set(&sweep->tangents, source, tangent);
}

// ---- Arithmetic ----

static Value *tangent_of_result(Sweep *sweep, Builder *b, const Op *op, const Value *result) {
    const Type *type = zero_derivative(sweep, result->type)->type;
    Value *total = NULL, *tangents[MOST_ARITHMETIC_OPERANDS] = {0};
    for (int i = 0; i < op->operands.count && i < COUNT_OF(tangents); i++) {
        tangents[i] = tangent_or_null(sweep, op_operand(op, i));
        if (!tangents[i] || !has_partial(op, i))
            continue;
        Partial partial = forward_partial(sweep, op, i, result->position);
        Value *share = tangent_share(b, partial, tangents[i], sweep->key.strong_zero);
        total = add_tangents(b, total, ir_convert(b, share, type));
    }
    return guarded_tangent(sweep->key.subject, b, op, step_of(sweep, op)->forward, tangents, total);
}

static void tangent_of_select(Sweep *sweep, Builder *b, const Op *op) {
    set_tangent(sweep, op_result(op),
                ir_select(b, primal_of(sweep, op_operand(op, 0)),
                          tangent_of(sweep, op_operand(op, 1)),
                          tangent_of(sweep, op_operand(op, 2))));
}

static void tangent_of_simple(Sweep *sweep, Builder *b, const Op *op) {
    if (op->code == OP_CALL)
        tangent_call(sweep, b, op);
    else if (op_is_collective(op))
        tangent_collective(sweep, b, op);
    else if (accesses_shadow(op))
        tangent_access(sweep, b, op);
    else if (op->code == OP_SELECT)
        tangent_of_select(sweep, b, op);
    else if (works_on_bits(op))
        tangent_bits(sweep, b, op);
    else
        FOR_EACH (Value *const, result, op->results)
            set_tangent(sweep, *result, tangent_of_result(sweep, b, op, *result));
}

// ---- Regions ----

// A variable for each result of an IF or a loop that has a tangent, or else null.
static ValueList open_cells(const Sweep *sweep, Builder *b, const Op *op) {
    ValueList cells = {0};
    FOR_EACH (Value *const, result, op->results) {
        Carried carried = op_is_loop(op) ? loop_carried(op, (*result)->position) : (Carried){0};
        const Value *named = carried.argument ? carried.argument : *result;
        Value *cell = NULL;
        if (is_active(sweep->activity, *result) || is_active(sweep->activity, named))
            cell = ir_variable(b, zero_derivative(sweep, named->type)->type,
                               derived_name(sweep->context, "d", named->name));
        if (cell && carried.initial)
            ir_store(b, cell, tangent_of(sweep, carried.initial));
        PUSH(sweep->context, cells, cell);
    }
    return cells;
}

static void enter_region(Sweep *sweep, Builder *b, const Op *op, ValueList cells) {
    for (int i = 0; op_is_loop(op) && i < cells.count; i++)
        if (cells.items[i])
            set_tangent(sweep, loop_carried(op, i).argument, ir_load(b, cells.items[i]));
}

static void leave_region(const Sweep *sweep, Builder *b, const Region *source, ValueList cells) {
    for (int i = 0; i < cells.count; i++)
        if (cells.items[i])
            ir_store(b, cells.items[i], tangent_of(sweep, op_operand(source->last, i)));
}

static void close_cells(Sweep *sweep, Builder *b, const Op *op, ValueList cells) {
    for (int i = 0; i < cells.count; i++)
        if (cells.items[i])
            set_tangent(sweep, op->results.items[i], ir_load(b, cells.items[i]));
}

static void joint_control(Sweep *sweep, Builder *b, const Op *op) {
    ValueList cells = open_cells(sweep, b, op);
    Op *copy = open_control(sweep, b, op);
    copy->scratch = op->scratch; // The tangent of scratch is scratch.
    for (int i = 0; i < op->region_count; i++) {
        Builder inner = builder_within(b, copy->regions[i]);
        enter_region(sweep, &inner, op, cells);
        sweep_jointly(sweep, &inner, op->regions[i]);
        leave_region(sweep, &inner, op->regions[i], cells);
        close_region(sweep, op, copy, i);
    }
    close_cells(sweep, b, op, cells);
}

void sweep_jointly(Sweep *sweep, Builder *b, const Region *source) {
    for (const Op *op = source->first; op != source->last; op = op->next) {
        Builder located = builder_for(b, op);
        bool has_tangent = has_adjoint(sweep->activity, op);
        if (op->region_count && has_tangent) {
            joint_control(sweep, &located, op);
        } else if (is_differentiated_call(sweep->activity, op) ||
                   (op->code == OP_CALL && has_tangent)) {
            joint_call(sweep, &located, op);
        } else {
            forward_op(sweep, &located, op);
            located.origin = NULL;
            // A block's shadow is resized with it, and one barrier serves tangents too.
            if (has_tangent && op->code != OP_REALLOC && !op_is_barrier(op))
                tangent_of_simple(sweep, &located, op);
        }
    }
}

static void tangent_of_control(Sweep *sweep, Builder *b, const Op *op) {
    ValueList cells = open_cells(sweep, b, op);
    const Op *again = op->code == OP_IF ? ir_if(b, primal_of(sweep, op_operand(op, 0)))
                                        : repeat_loop(sweep, b, op);
    for (int i = 0; i < op->region_count; i++) {
        Builder inner = open_swept_region(sweep, b, op, again, i);
        enter_region(sweep, &inner, op, cells);
        sweep_tangents(sweep, &inner, op->regions[i]);
        leave_region(sweep, &inner, op->regions[i], cells);
    }
    close_cells(sweep, b, op, cells);
}

void sweep_tangents(Sweep *sweep, Builder *b, const Region *source) {
    FOR_EACH_OP (op, source) {
        if (!has_adjoint(sweep->activity, op))
            continue;
        Builder located = after_anchor(sweep, b, op);
        if (op->region_count)
            tangent_of_control(sweep, &located, op);
        else
            tangent_of_simple(sweep, &located, op);
    }
}

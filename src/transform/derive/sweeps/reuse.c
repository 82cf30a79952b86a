// reuse.c: finds the loops that a load's address does not depend on, and gives the rest an array.
//
// The array has an axis for each loop that counts, as long as that loop ever gets. If the nest is a
// box, a small nest of its own fills the array beforehand. Otherwise only the program knows which
// cells it reads, and each load stores its value, however often that is.
#include "transform/derive/sweeps/reuse.h"

#include "analysis/cost.h"
#include "analysis/loops/footprint.h"
#include "opt/evaluate.h"
#include "opt/fold.h"
#include "opt/motion.h"

#include <math.h>

enum { DEEPEST_BOUND = 6 }; // In ops.

// ---- Finding ----

static Polynomial bound_of(const Op *loop, int position) {
    return exact_polynomial_of(op_operand(loop, position));
}

// A loop counts if the address moves with it, or if the whole range of one that counts does.
static bool counts(const Reuse *reuse, Polynomial offset, const Op *loop) {
    FOR_EACH (const ReuseAxis, axis, reuse->axes)
        if (has_counter_of(bound_of(axis->loop, 0), loop) &&
            has_counter_of(bound_of(axis->loop, 1), loop))
            return true;
    return has_counter_of(offset, loop);
}

static bool is_axis(const Reuse *reuse, const Op *loop) {
    FOR_EACH (const ReuseAxis, axis, reuse->axes)
        if (axis->loop == loop)
            return true;
    return false;
}

static bool measure_axis(const Reuse *reuse, ReuseAxis *axis) {
    Polynomial lower = bound_of(axis->loop, 0);
    axis->starts_at_lower = is_of_counters(lower, reuse->nest);
    FOR_EACH_FACTOR (factor, lower)
        if (ir_is_defined_within(*factor, reuse->nest) &&
            !is_axis(reuse, (*factor)->region ? (*factor)->region->owner : NULL))
            axis->starts_at_lower = false;
    axis->origin =
        axis->starts_at_lower ? lower : sure_extreme_within(lower, axis->loop, reuse->nest, false);
    axis->length = sure_extreme_within(polynomial_subtract(bound_of(axis->loop, 1), axis->origin),
                                       axis->loop, reuse->nest, true);
    return !axis->length.is_unknown;
}

static void add_outer_axis(Context *context, Reuse *reuse, const Op *loop) {
    PUSH(context, reuse->axes, (ReuseAxis){0});
    for (int i = reuse->axes.count - 1; i > 0; i--)
        reuse->axes.items[i] = reuse->axes.items[i - 1];
    reuse->axes.items[0] = (ReuseAxis){.loop = loop};
}

// A copy of the draft whose axes are measured, or null.
static const Reuse *measured(Context *context, const Reuse *draft) {
    Reuse *reuse = NEW(context, Reuse);
    *reuse = (Reuse){draft->nest, .times = draft->times};
    FOR_EACH (const ReuseAxis, axis, draft->axes) {
        PUSH(context, reuse->axes, *axis);
        if (!measure_axis(draft, &LAST(reuse->axes)))
            return NULL;
    }
    return reuse;
}

// As `n - 1` does at an unsigned 0. The program then never reaches the loop that it bounds.
static bool may_have_wrapped(const Value *value, int depth) {
    const Op *op = value->op;
    if (!op || !op_is_pure(op) || op->code == OP_SELECT || !is_integer(value->type))
        return false;
    bool subtracts = op->code == OP_SUB || split_offset((Value *)value).offset < 0;
    if (depth == 0 || (subtracts && !is_signed(value->type)))
        return true;
    FOR_EACH (Use *const, use, op->operands)
        if (may_have_wrapped((*use)->value, depth - 1))
            return true;
    return false;
}

static bool is_decided_before(const Op *op, const Op *nest) {
    int count = op->code == OP_FOR ? 2 : op->code == OP_IF;
    for (int i = 0; i < count; i++)
        if (ir_is_defined_within(op_operand(op, i), nest))
            return false;
    return true;
}

// A length that may have wrapped counts only where its loop is reached, so that must be known.
static bool has_sure_lengths(const Reuse *reuse) {
    FOR_EACH (ReuseAxis, axis, reuse->axes)
        FOR_EACH_FACTOR (factor, axis->length)
            for (const Op *op = axis->loop; op != reuse->nest; op = op_enclosing(op))
                if (!is_decided_before(op_enclosing(op), reuse->nest) &&
                    may_have_wrapped(*factor, DEEPEST_BOUND))
                    return false;
    return true;
}

const Reuse *find_reuse(const Sweep *sweep, Changes *changes, const Value *value) {
    const Op *load = ir_defined_by(value, OP_LOAD) ? value->op->origin : NULL;
    if (!load || load->code != OP_LOAD || !op_is_plain(load) || is_pointer(value->type) ||
        step_of(sweep, load)->forward != value->op || sweep->module->target.dialect != DIALECT_C)
        return NULL;
    Address address = address_of(op_operand(load, 0));
    Reuse draft = {.times = 1};
    const Reuse *best = NULL;
    for (const Op *op = load; op->parent != sweep->scope->source; op = draft.nest) {
        draft.nest = op_enclosing(op);
        if ((draft.nest->flags & OP_WORKSHARED) || ir_is_defined_within(address.base, draft.nest) ||
            !is_of_counters(address.offset, draft.nest))
            break;
        if (counts(&draft, address.offset, draft.nest))
            add_outer_axis(sweep->context, &draft, draft.nest);
        else if (op_is_loop(draft.nest))
            draft.times *= fmax(1, fmin(expected_runs(draft.nest), USUAL_TRIPS));
        if (draft.times <= (best ? best->times : 1))
            continue;
        const Reuse *wider = measured(sweep->context, &draft);
        if (!wider || !has_sure_lengths(wider) || !is_steady_in(changes, load, draft.nest))
            break;
        best = wider;
    }
    return best;
}

// ---- Building ----

// A nest can run more often than a size_t of 32 bits counts. Its tape is then too large.
Value *count_records(Builder *b, Value *records, Value *trips) {
    const Type *wide = ir_type(b, TYPE_UINT64);
    if (type_size(records->type) == type_size(wide))
        return folded_binary(b, OP_MUL, records, trips);
    Value *factor = folded_convert(b, records, wide);
    Value *product = folded_binary(b, OP_MUL, factor, folded_convert(b, trips, wide));
    Value *most = ir_constant(b, product, UINT32_MAX);
    product = folded_select(b, folded_binary(b, OP_LT, product, most), product, most);
    return folded_convert(b, product, records->type);
}

typedef struct {
    const Sweep *sweep;
    const Reuse *reuse;
    Op *nest; // In the forward sweep, as are the rest.
    Value *array;
    ValueList origins, lengths; // By axis. An origin is null if the axis starts at its lower bound.
} ReuseTape;

static Op *forward_loop(const ReuseTape *tape, int axis) {
    return step_of(tape->sweep, tape->reuse->axes.items[axis].loop)->forward;
}

// False only if the nest never gets to the source's op.
static Value *may_reach(const ReuseTape *tape, Builder *b, const Op *op) {
    Value *reaches = ir_bool(b->module, true);
    for (; op != tape->reuse->nest; op = op_enclosing(op)) {
        const Op *outer = op_enclosing(op);
        if (outer->code == OP_LOOP || !is_decided_before(outer, tape->reuse->nest))
            continue;
        Value *enters = primal_of(tape->sweep, op_operand(outer, 0));
        if (outer->code == OP_FOR)
            enters = folded_binary(b, OP_LT, enters, primal_of(tape->sweep, op_operand(outer, 1)));
        else if (op->parent != outer->regions[0])
            enters = folded_unary(b, OP_NOT, enters);
        reaches = folded_binary(b, OP_AND, enters, reaches);
    }
    return reaches;
}

static Value *evaluate_forward(const ReuseTape *tape, Builder *b, const ReuseAxis *axis,
                               Polynomial polynomial) {
    FOR_EACH_FACTOR (factor, polynomial) {
        Value *value = primal_of(tape->sweep, (Value *)*factor);
        if (may_have_wrapped(*factor, DEEPEST_BOUND))
            value =
                folded_select(b, may_reach(tape, b, axis->loop), value, ir_constant(b, value, 0));
        *factor = value;
    }
    return evaluate_polynomial(b, polynomial, ir_type(b, TYPE_OFFSET));
}

// The bound of a loop that is not reached may be anything, so it must not cost memory.
static void take_cells(ReuseTape *tape, Builder *b, const Value *loaded) {
    const Sweep *sweep = tape->sweep;
    Value *count = ir_size(b->module, 1);
    FOR_EACH (const ReuseAxis, axis, tape->reuse->axes) {
        Value *origin =
            axis->starts_at_lower ? NULL : evaluate_forward(tape, b, axis, axis->origin);
        Value *length = evaluate_forward(tape, b, axis, axis->length);
        PUSH(sweep->context, tape->origins, origin);
        PUSH(sweep->context, tape->lengths, length);
        length = folded_maximum(b, length, ir_constant(b, length, 0));
        count = count_records(b, count, folded_convert(b, length, count->type));
    }
    if (!ir_is_constant(count))
        count =
            folded_select(b, may_reach(tape, b, loaded->op->origin), count, ir_size(b->module, 0));
    tape->array = ir_take(b, sweep->scope->tape, loaded->type, count);
    tape->array->op->provenance = PROVENANCE_KEPT_VALUES;
}

// `counters` maps the forward sweep's values to those that stand for them at `b`.
static Value *cell_at(const ReuseTape *tape, Builder *b, ValueMap *counters) {
    const Type *wide = ir_type(b, TYPE_OFFSET);
    Value *index = ir_zero(b->module, wide);
    for (int i = 0; i < tape->lengths.count; i++) {
        const Op *loop = forward_loop(tape, i);
        Value *origin = tape->origins.items[i] ? tape->origins.items[i] : op_operand(loop, 0);
        origin = folded_convert(b, origin, wide);
        Value *position = folded_binary(
            b, OP_SUB, folded_convert(b, value_map_get(counters, loop_counter(loop)), wide),
            origin);
        index = folded_binary(b, OP_ADD, folded_binary(b, OP_MUL, index, tape->lengths.items[i]),
                              position);
    }
    return ir_index(b, tape->array, index);
}

// Whether the load runs in every iteration of loops whose bounds are known before the nest.
static bool is_box(const ReuseTape *tape, const Op *load) {
    for (const Op *op = op_enclosing(load); op != op_enclosing(tape->nest); op = op_enclosing(op))
        if (!has_bounds_outside(op, tape->nest))
            return false;
    return true;
}

// Loads the same cell outside the nest. A counter that `counters` leaves out does not matter.
static Value *load_outside(const ReuseTape *tape, Builder *b, ValueMap *counters, const Op *load) {
    for (const Op *op = op_enclosing(load); op != op_enclosing(tape->nest); op = op_enclosing(op))
        if (!value_map_find(counters, loop_counter(op)))
            value_map_set(counters, loop_counter(op), op_operand(op, 0));
    return ir_load(b, recompute_outside(b, op_operand(load, 0), tape->nest, counters));
}

// Where every loop between the nest and the load runs.
static Builder where_loaded(const ReuseTape *tape, Builder *b, const Op *load) {
    Value *runs = ir_bool(b->module, true);
    for (const Op *op = op_enclosing(load); op != op_enclosing(tape->nest); op = op_enclosing(op))
        runs = folded_binary(b, OP_AND,
                             folded_binary(b, OP_LT, op_operand(op, 0), op_operand(op, 1)), runs);
    Builder then = builder_if(b, runs);
    then.origin = NULL;
    return then;
}

// A box that reads just one cell needs no array.
static Value *load_ahead(const ReuseTape *tape, Builder *b, Value *value) {
    Builder then = where_loaded(tape, b, value->op);
    ValueMap counters = {.context = tape->sweep->context};
    Value *loaded = load_outside(tape, &then, &counters, value->op);
    Value *ahead =
        ir_if_result(b->module, then.region->owner, loaded, ir_zero(b->module, value->type));
    ir_replace_uses(value, ahead);
    return ahead;
}

static void fill_ahead(const ReuseTape *tape, Builder b, const Op *load) {
    b = where_loaded(tape, &b, load);
    ValueMap counters = {.context = tape->sweep->context};
    for (int i = 0; i < tape->lengths.count; i++)
        b = builder_over_range(&b, forward_loop(tape, i), &counters);
    Value *value = load_outside(tape, &b, &counters, load);
    ir_store(&b, cell_at(tape, &b, &counters), value);
}

Value *tape_reused(const Sweep *sweep, const Reuse *reuse, Value *value, const char *name,
                   ValueList *wanted) {
    ReuseTape tape = {sweep, reuse, .nest = step_of(sweep, reuse->nest)->forward};
    Builder before = builder_replacing(sweep->module, tape.nest);
    if (!reuse->axes.count && is_box(&tape, value->op)) {
        Value *ahead = ir_named(load_ahead(&tape, &before, value), name);
        PUSH(sweep->context, *wanted, ahead);
        return NULL;
    }
    take_cells(&tape, &before, value);
    tape.array->name = derived_name(sweep->context, "saved", name);
    PUSH(sweep->context, *wanted, tape.array);
    for (int i = 0; i < tape.lengths.count; i++) {
        if (i > 0)
            PUSH(sweep->context, *wanted, tape.lengths.items[i]);
        if (tape.origins.items[i])
            PUSH(sweep->context, *wanted, tape.origins.items[i]);
    }
    Builder after = builder_after(sweep->module, value->op);
    after.origin = value->op->origin;
    Value *cell = cell_at(&tape, &after, &(ValueMap){.context = sweep->context});
    if (is_box(&tape, value->op))
        fill_ahead(&tape, before, value->op);
    else
        ir_store(&after, cell, value);
    return cell;
}

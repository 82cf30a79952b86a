// count.c: works out, at run time, into how many pieces a loop may be cut.
#include "schedule/threads/division.h"

#include "analysis/cost.h"
#include "opt/evaluate.h"
#include "opt/fold.h"

#include <math.h>

enum {
    LEAST_CYCLES_IN_CHUNK = 6000, // Fewer do not pay for waking a thread.
    MOST_BYTES_IN_COPIES = 1 << 30,
};

Value *count_iterations_of(Builder *b, const Op *loop) {
    const Type *type = ir_type(b, TYPE_OFFSET);
    Value *first = op_operand(loop, 0), *end = op_operand(loop, 1);
    if (!range_fits(value_range(first), type)) // It may have wrapped, and lie past the end.
        end = folded_maximum(b, first, end);
    Value *upper = folded_convert(b, end, type);
    return folded_binary(b, OP_SUB, upper, folded_convert(b, first, type));
}

bool is_irregular(const Op *loop) {
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op_is_loop(op) && !has_bounds_outside(op, loop))
            return true;
    return false;
}

// The cycles that one run of `op` takes, roughly, as a double.
static Value *estimate_work(Builder *b, const Op *op, const Op *outer) {
    const Type *type = ir_type(b, TYPE_DOUBLE);
    Value *nested = NULL;
    double cycles = 0;
    for (int i = 0; i < op->region_count; i++) {
        FOR_EACH_OP (inner, op->regions[i]) {
            cycles += op_cycles(inner);
            if (!inner->region_count)
                continue;
            Value *more = estimate_work(b, inner, outer);
            nested = nested ? folded_binary(b, OP_ADD, nested, more) : more;
        }
    }
    Value *work = ir_real(b->module, type, ceil(cycles));
    work = nested ? folded_binary(b, OP_ADD, nested, work) : work;
    if (!op_is_loop(op))
        return work;
    Value *trips = has_bounds_outside(op, outer)
                       ? folded_convert(b, count_iterations_of(b, op), type)
                       : ir_real(b->module, type, USUAL_TRIPS);
    return folded_binary(b, OP_MUL, trips, work);
}

static Value *least(Builder *b, Value *x, Value *y) {
    return ir_named(folded_minimum(b, x, ir_named(y, "limit")), "most");
}

Value *chunks_worth_making(Builder *b, const Op *loop) {
    Value *work = estimate_work(b, loop, loop);
    Value *chunks = folded_binary(b, OP_DIV, work, ir_constant(b, work, LEAST_CYCLES_IN_CHUNK));
    chunks = folded_maximum(b, least(b, chunks, ir_constant(b, work, INT32_MAX)),
                            ir_constant(b, work, 0));
    return folded_convert(b, chunks, ir_type(b, TYPE_OFFSET));
}

// ---- What the plan for memory allows ----

Value *copied_bytes(Division *division, Builder *b, Area *area) {
    measure_area(b, &division->footprint, area);
    Value *extent = ir_named(folded_binary(b, OP_SUB, area->end, area->start), "extent");
    return ir_named(folded_maximum(b, extent, ir_constant(b, extent, 0)), "bytes");
}

static Value *limit_for_area(Division *division, Builder *b, Area *area, Value *count) {
    unsigned kinds = conflicting_kinds(division);
    switch (*sharing_of(division, area)) {
    case SHARED_IN_ROWS: {
        Value *reach = measure_reach(b, &division->footprint, area, kinds);
        Value *one = ir_constant(b, reach, 1);
        return folded_select(b, folded_binary(b, OP_LE, reach, one), count, one);
    }
    case SHARED_IN_PHASES:
        return folded_binary(b, OP_DIV, count, measure_reach(b, &division->footprint, area, kinds));
    case SHARED_BY_COPIES:
        return folded_binary(b, OP_DIV, ir_constant(b, count, MOST_BYTES_IN_COPIES),
                             folded_offset(b, copied_bytes(division, b, area), 1));
    default:
        return count;
    }
}

// Whether to limit the chunks by an estimate of the work. That replaces a pragma's `if` clause, but
// not where calls or uncounted loops hide the work.
static bool needs_enough_work(const Division *division) {
    if (!division->is_asked_for)
        return true;
    FOR_EACH_NESTED_OP (op, division->loop->regions[0])
        if (op->code == OP_LOOP || (op->code == OP_CALL && !op_is_exit(op)))
            return false;
    return (division->loop->flags & OP_IF_LONG) != 0;
}

Value *most_pieces(Division *division, Builder *b, Value *count) {
    Value *most = count, *condition = division->facts.condition;
    FOR_EACH (Area, area, division->footprint.areas) {
        Value *limit = limit_for_area(division, b, area, count);
        most = limit == count ? most : least(b, most, limit);
    }
    if (needs_enough_work(division))
        most = least(b, most, chunks_worth_making(b, division->loop));
    Value *is_safe = condition ? condition : ir_bool(b->module, true);
    FOR_EACH (const AreaPair, pair, division->apart)
        is_safe = folded_binary(b, OP_AND, is_safe,
                                test_apart(b, &division->footprint, pair->first, pair->second));
    is_safe = folded_binary(b, OP_AND, is_safe, test_strides(b, &division->footprint));
    return folded_select(b, is_safe, most, ir_constant(b, most, 1));
}

// cost.c: estimates, in cycles of a common processor, what a loop costs with and without lanes.
#include "schedule/lanes/draft.h"

#include "analysis/cost.h"
#include "analysis/loops/polynomial.h"
#include "transform/batch/widen.h"

#include <math.h>
#include <stdlib.h>

static const double gather_cost = 0.7, masking_cost = 0.5;
static const double reduction_cost = 2, misprediction_cost = 3, stall_cost = 12, set_up_cost = 6;
static const double latency = 3.5;       // Of a float that a loop carries.
static const double compiler_gain = 2.5; // On a loop that the C compiler vectorises.
static const double most_cost_ratio = 0.85;

enum { SMALL_BODY = 24, LARGE_BODY = 150 }; // In ops.

static bool carries_float(const Op *loop) {
    FOR_EACH (Value *const, result, loop->results)
        if (is_float((*result)->type))
            return true;
    return false;
}

static bool is_innermost(const Op *loop) {
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op_is_loop(op))
            return false;
    return true;
}

typedef struct {
    int largest;         // In ops.
    bool has_recurrence; // One of them waits for a float that it carries.
} InnermostLoops;

static InnermostLoops innermost_loops_in(const Op *loop) {
    InnermostLoops found = {0};
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        if (!op_is_loop(op) || !is_innermost(op))
            continue;
        int size = region_size(op->regions[0]);
        found.largest = size > found.largest ? size : found.largest;
        found.has_recurrence |= carries_float(op);
    }
    return found;
}

// Two vectors at a time hide the latency of what inner loops carry, and make branches easier to
// predict. Otherwise a large body needs the registers. Four hide more and leave more iterations
// over, so they are for an outermost loop, which is likely to be long.
static int vectors_at_a_time(const Op *loop) {
    InnermostLoops inner = innermost_loops_in(loop);

    if (inner.has_recurrence && inner.largest <= SMALL_BODY &&
        !op_innermost_loop(op_enclosing(loop)) && !ir_is_constant(op_operand(loop, 1)))
        return 4;
    int size = region_size(loop->regions[0]);
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if ((op_is_loop(op) && carries_float(op)) || (op->code == OP_IF && size <= LARGE_BODY))
            return 2;
    return size <= SMALL_BODY ? 2 : 1;
}

int choose_width(const Op *loop) {
    int widest = 4;
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op->results.count && is_float(op_result(op)->type) &&
            type_size(op_result(op)->type) > 4)
            widest = 8;
    return VECTOR_BYTES / widest * vectors_at_a_time(loop);
}

bool spans_sparse_row(const Op *loop) {
    const Value *first = ir_operand_of(ir_before_casts(op_operand(loop, 0)), OP_LOAD);
    const Value *last = ir_operand_of(ir_before_casts(op_operand(loop, 1)), OP_LOAD);
    if (!first || !last || address_of(first).base != address_of(last).base)
        return false;
    const Op *outer = op_innermost_loop(op_enclosing(loop));
    return outer && has_counter_of(address_of(first).offset, outer);
}

// ---- What compilers do by themselves ----

static bool has_unit_stride(const Op *access, const Op *loop) {
    Address address = address_of(op_operand(access, 0));
    Polynomial rest, stride = polynomial_split(address.offset, loop_counter(loop), &rest);
    int64_t size = type_size(op_operand(access, 0)->type->element);
    return !ir_is_defined_within(address.base, loop) && polynomial_is_invariant(rest, loop) &&
           (polynomial_equal(stride, polynomial_constant(size)) ||
            (access->code == OP_LOAD && polynomial_equal(stride, polynomial_constant(0))));
}

bool is_stream(const Op *loop) {
    FOR_EACH_OP (op, loop->regions[0]) {
        bool is_simple = op_is_scalar_access(op) ? has_unit_stride(op, loop)
                                                 : op->code == OP_YIELD || (is_cheap_in_lanes(op) &&
                                                                            !op_is_vector_math(op));
        if (!is_simple || (op->flags & OP_PINNED))
            return false;
    }
    return true;
}

static bool is_simple_stream(const Op *loop) { return !loop->results.count && is_stream(loop); }

// Accesses through one base at a constant distance are one stream.
static bool is_same_stream(const Op *first, const Op *second) {
    Address x = address_of(op_operand(first, 0)), y = address_of(op_operand(second, 0));
    return x.base == y.base && differ_by_constant(x.offset, y.offset, &(int64_t){0});
}

// A compiler tests each stream that is written against the others, and GCC makes only so many
// tests.
static bool has_few_streams(const Op *loop) {
    enum { MOST_TESTS = 10 };
    const Op *streams[MOST_TESTS + 1];
    bool is_written[MOST_TESTS + 1] = {0};
    int count = 0, written = 0;
    FOR_EACH_OP (op, loop->regions[0]) {
        if (!op_is_scalar_access(op))
            continue;
        int i = 0;
        while (i < count && !is_same_stream(streams[i], op))
            i++;
        if (i == COUNT_OF(streams))
            return false;
        if (i == count)
            streams[count++] = op;
        written += op->code != OP_LOAD && !is_written[i];
        is_written[i] |= op->code != OP_LOAD;
    }
    return written * (count - written) + written * (written - 1) / 2 <= MOST_TESTS;
}

// Clang tests for overlap once for the whole of the loop around, and fails any pointer that moves
// down in it.
static bool lies_in_downward_loop(const Op *loop) {
    const Op *outer = op_innermost_loop(op_enclosing(loop));
    return outer && (outer->flags & OP_DOWNWARD);
}

// They do not know that sums of derivatives commute, so two into one array hold them back. So
// does running downward, unless the loop is about to be turned round.
bool compilers_vectorize(const Op *loop) {
    int sums = 0;
    FOR_EACH_OP (op, loop->regions[0])
        sums += op->code == OP_ACCUMULATE;
    return loop->code == OP_FOR && (!(loop->flags & OP_DOWNWARD) || runs_better_upward(loop)) &&
           sums < 2 && !lies_in_downward_loop(loop) && is_simple_stream(loop) &&
           has_few_streams(loop);
}

// Compilers prefer a stream that runs upward, but a tape is fetched best in one direction
// throughout.
bool runs_better_upward(const Op *loop) {
    FOR_EACH_OP (op, loop->regions[0]) {
        const Value *base = op->code == OP_LOAD ? address_of(op_operand(op, 0)).base : NULL;
        if (base && (ir_defined_by(base, OP_LOAD) ||
                     (ir_defined_by(base, OP_TAPE_TAKE) && !(base->op->flags & OP_ZEROED))))
            return false;
    }
    return is_simple_stream(loop);
}

// ---- Estimates ----

typedef struct {
    const LoopDraft *draft;
    const Shape *shape;
    int vector_bytes; // 0 for one iteration after another.
} LaneCosts;

static double region_cost(const LaneCosts *estimator, const Region *region);

// How many vectors, or failing that scalars, hold the lanes.
static double pieces(const LaneCosts *estimator, const Type *type) {
    int width = estimator->shape->width;
    if (!is_vector_element(type) && !is_pointer(type))
        return 2 * width;
    return fmax(1, (double)(width * type_size(type)) / estimator->vector_bytes);
}

// A vector that overlaps part of one that was just stored has to wait for it. Sums that run
// once in each group are gathered later, and do not.
static bool straddles_store(const LaneCosts *estimator, const Op *access) {
    if (access->code == OP_ACCUMULATE && op_enclosing(access) == estimator->draft->spread.groups)
        return false;
    Address address = address_of(op_operand(access, 0));
    FOR_EACH_OP (op, access->parent) {
        if (!op_is_scalar_access(op) || op->code == OP_LOAD)
            continue;
        Address other = address_of(op_operand(op, 0));
        Polynomial gap = polynomial_add(other.offset, -1, address.offset);
        if (other.base == address.base && !gap.is_unknown && gap.term_count == 1 &&
            gap.terms[0].degree == 0 && llabs(gap.terms[0].coefficient) < VECTOR_BYTES)
            return true;
    }
    return false;
}

// Cells that are a whole matrix apart lie on different pages, and often in one set of the cache.
static bool lanes_are_far_apart(const LaneCosts *estimator, const Value *pointer) {
    Polynomial stride = polynomial_split(
        address_of(pointer).offset, loop_counter(estimator->draft->spread.lanes), &(Polynomial){0});
    for (int i = 0; i < stride.term_count; i++)
        if (stride.terms[i].degree > 1)
            return true;
    return false;
}

static double access_cost(const LaneCosts *estimator, const Op *op) {
    const Shape *shape = estimator->shape;
    const Value *pointer = op_operand(op, 0);
    double vectors = pieces(estimator, pointer->type->element);
    double masking = is_masked(shape, op) ? masking_cost : 0;
    if (!is_varying(shape, pointer)) {
        if (holds_lanes(shape, pointer))
            return vectors * (op_cycles(op) + masking);
        return op_cycles(op) + (op->code == OP_ACCUMULATE ? reduction_cost : 0);
    }
    if (!is_masked(shape, op) &&
        is_contiguous(shape, loop_counter(estimator->draft->spread.lanes), pointer))
        return vectors * (op_cycles(op) + (straddles_store(estimator, op) ? stall_cost : 0));
    double each = op->code == OP_LOAD ? gather_cost : 1.2 * STORE_CYCLES;
    return shape->width * (masking + (lanes_are_far_apart(estimator, pointer) ? 2 * each : each));
}

static double plain_op_cost(const LaneCosts *estimator, const Op *op) {
    const Shape *shape = estimator->shape;
    if (!estimator->vector_bytes)
        return op_cycles(op);
    if (op_is_scalar_access(op))
        return access_cost(estimator, op);
    if (op->results.count && !is_varying(shape, op_result(op)))
        return op_cycles(op);
    if (!is_cheap_in_lanes(op))
        return shape->width * 1.1 * op_cycles(op);
    if (op_has_inline_math(op) && !op_is_approximate(op)) // Some lanes still call libm.
        return shape->width * 0.8 * op_cycles(op);
    bool divides = op->code == OP_DIV || op->code == OP_REM;
    if (op_cycles(op) <= INTEGER_CYCLES || (divides && is_integer(op_result(op)->type)))
        return shape->width * op_cycles(op);
    return pieces(estimator, op_result(op)->type) * op_cycles(op);
}

static double iteration_cost(const LaneCosts *estimator, const Op *loop) {
    double body = region_cost(estimator, loop->regions[0]);
    if (carries_float(loop))
        body = fmax(body, latency);
    if (estimator->vector_bytes)
        return body * (diverges(estimator->shape, loop) ? 2 : 1);
    bool has_conflict = loop == estimator->draft->spread.loop && estimator->draft->scatters;
    return body / (!has_conflict && compilers_vectorize(loop) ? compiler_gain : 1);
}

static double loop_cost(const LaneCosts *estimator, const Op *loop) {
    return expected_runs(loop) * iteration_cost(estimator, loop);
}

static bool is_predictable(const Op *branch) {
    const Op *loop = op_innermost_loop(op_enclosing(branch));
    const Value *condition = op_operand(branch, 0);
    return !ir_is_defined_within(condition, loop) ||
           (condition->kind == VALUE_RESULT && op_class(condition->op) == CLASS_OPERATOR &&
            op_operand(condition->op, 0)->type->kind >= TYPE_INT &&
            is_integer(op_operand(condition->op, 0)->type));
}

// Of taking from their lanes the floats that one turn uses.
static double unpacking_cost(const LaneCosts *estimator, const Op *turn) {
    double cost = 0;
    FOR_EACH_NESTED_OP (op, turn->regions[0])
        FOR_EACH (Use *const, use, op->operands)
            if (is_float((*use)->value->type) && !ir_is_defined_within((*use)->value, turn) &&
                is_varying(estimator->shape, (*use)->value))
                cost += gather_cost + masking_cost;
    return cost;
}

static double branch_cost(const LaneCosts *estimator, const Op *branch) {
    LaneCosts scalar = {estimator->draft, estimator->shape, 0};
    if (branch == estimator->draft->scatters && estimator->vector_bytes)
        return estimator->shape->width *
               (region_cost(&scalar, branch->regions[0]) + unpacking_cost(estimator, branch));
    if (runs_in_turn(branch))
        return region_cost(&scalar, branch->regions[0]) *
               (estimator->vector_bytes ? estimator->shape->width : 1);
    double arms =
        region_cost(estimator, branch->regions[0]) + region_cost(estimator, branch->regions[1]);
    if (estimator->vector_bytes && diverges(estimator->shape, branch))
        return misprediction_cost + arms;
    return (is_predictable(branch) ? 0 : misprediction_cost) + expected_runs(branch) * arms;
}

static double region_cost(const LaneCosts *estimator, const Region *region) {
    double cost = 0;
    FOR_EACH_OP (op, region) {
        if (op_is_loop(op))
            cost += loop_cost(estimator, op);
        else
            cost += (op->code == OP_IF ? branch_cost : plain_op_cost)(estimator, op);
    }
    return cost;
}

static double cost_per_lane(const LoopDraft *draft, const Shape *shape, int vector_bytes) {
    LaneCosts estimator = {draft, shape, vector_bytes};
    return iteration_cost(&estimator, draft->spread.groups) / shape->width;
}

void weigh_narrow_vectors(const LoopDraft *draft, const Shape *shape) {
    double scalar = iteration_cost(&(LaneCosts){draft, shape, 0}, draft->spread.loop);
    if (cost_per_lane(draft, shape, NARROW_VECTOR_BYTES) >= most_cost_ratio * scalar)
        draft->spread.if_vectors->flags |= OP_NOT_NARROW;
}

double relative_cost(const LoopDraft *draft, const Shape *shape) {
    return cost_per_lane(draft, shape, VECTOR_BYTES) /
           iteration_cost(&(LaneCosts){draft, shape, 0}, draft->spread.groups);
}

// An inner loop may be short, and pays on each run for its set-up and its remainder.
double cycles_saved(const LoopDraft *draft, const Shape *shape) {
    const Op *loop = draft->spread.loop;
    double scalar = iteration_cost(&(LaneCosts){draft, shape, 0}, loop);
    double lanes = cost_per_lane(draft, shape, VECTOR_BYTES);
    if (draft->sums.count > draft->spread.groups->results.count) // Some are added in turn.
        lanes = fmax(lanes, latency);
    double trips = expected_runs(loop), saving = trips * (scalar - lanes);
    for (const Op *outer = op_enclosing(loop); outer; outer = op_enclosing(outer))
        if (op_is_loop(outer))
            saving = (trips - shape->width / 4.0) * (scalar - lanes) - set_up_cost;
    return lanes < most_cost_ratio * scalar ? fmax(saving, 0) : 0;
}

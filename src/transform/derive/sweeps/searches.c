// searches.c: finds the searches, and reverses each as one loop over its hits.
//
// An iteration is *idle* if it writes no active memory and hands on each carried derivative as it
// came. Its reverse does nothing. If every iteration of a nest that misses one arm is idle, the
// reverse sweep need not retrace the nest:
//
//   for cell: for j in cell: d = x[j] - c; if (d * d < r) s += f(d)
//   =>  for each hit, last first: d_x[hit.j] += f'(hit.d) * d_s
//
// The reverse is built as that of a nest whose outermost loop runs once for each hit, whose other
// loops run once, and whose branches lead to the hit. hits.c then lays out the records.
#include "transform/derive/sweeps/searches.h"

#include "analysis/slice.h"
#include "ir/comparison.h"

// A counted loop has arrays for a tape, and may run in lanes. Only a hit with this many ops to
// reverse makes up for losing that.
enum { LEAST_WORK_OF_HIT = 12, IDLENESS_BUDGET = 200 };

// ---- Rare arms ----

static bool ends_loop(const Region *arm) {
    const Op *branch = arm->owner, *loop = op_innermost_loop(branch);
    if (!loop || loop->code != OP_LOOP)
        return false;
    const Value *goes_on = loop_condition(loop), *test = op_operand(branch, 0);
    while (ir_defined_by(goes_on, OP_IF) && op_contains(goes_on->op, branch)) {
        const Region *taken =
            goes_on->op->regions[!op_ancestor_in(arm->last, goes_on->op->regions[0])];
        goes_on = op_operand(taken->last, goes_on->position);
    }
    bool is_first = arm == branch->regions[0];
    return ir_is_integer(goes_on, 0) || (goes_on == test && !is_first) ||
           (ir_operand_of(goes_on, OP_NOT) == test && is_first);
}

typedef enum {
    RESTS_ON_COUNTERS, // And on whatever else is known before the loop.
    RESTS_ON_DATA,     // Memory that stays as it is.
    RESTS_ON_STATE,    // What the program computes or changes, so that the outcome has to be taped.
} Grounds;

static Grounds grounds_of_value(const Sweep *sweep, const Value *value) {
    const Activity *activity = sweep->activity;
    const Op *op = ir_defining_op(value);
    if (!op || value->kind == VALUE_ARGUMENT)
        return op && op->code == OP_LOOP && is_pointer(value->type) ? RESTS_ON_STATE
                                                                    : RESTS_ON_COUNTERS;
    if (op_is_comparison(op) && is_float(op_operand(op, 0)->type))
        return is_varied(activity->graph, op_operand(op, 0)) ||
                       is_varied(activity->graph, op_operand(op, 1))
                   ? RESTS_ON_STATE
                   : RESTS_ON_DATA;
    if (!op_is_load(op) && op->code != OP_CALL)
        return RESTS_ON_COUNTERS;
    const Effects *all = entry_effects(activity);
    return op->code == OP_CALL || bitset_intersects(&effects_in(sweep, op)->reads, &all->clobbers)
               ? RESTS_ON_STATE
               : RESTS_ON_DATA;
}

// An arm that runs on every iteration but the last is not rare, whatever its test reads.
static Grounds grounds_of(const Sweep *sweep, const Region *arm) {
    const Op *branch = arm->owner, *loop = op_innermost_loop(branch);
    if (ends_loop(branch->regions[arm == branch->regions[0]]))
        return RESTS_ON_COUNTERS;
    Grounds grounds = RESTS_ON_COUNTERS;
    ValueList slice = slice_of(sweep->context, op_operand(branch, 0), SLICE_CONTROL);
    FOR_EACH (Value *const, value, slice)
        if ((!loop || ir_is_defined_within(*value, loop)) &&
            grounds_of_value(sweep, *value) > grounds)
            grounds = grounds_of_value(sweep, *value);
    return grounds;
}

static bool may_leave_gaps(const Sweep *sweep) {
    return sweep->logic->level != OPTIMIZE_PLAIN && sweep->module->target.dialect == DIALECT_C &&
           !sweep->module->is_freestanding;
}

bool may_be_rare(const Sweep *sweep, const Region *arm) {
    return may_leave_gaps(sweep) && grounds_of(sweep, arm) != RESTS_ON_COUNTERS;
}

// ---- Idle iterations ----

// The reverse of such an op needs no value of the forward sweep.
static bool is_plain_sum(const Op *op) {
    return (op->code == OP_ADD || op->code == OP_SUB || op->code == OP_NEG ||
            op->code == OP_CONVERT) &&
           is_float(op_result(op)->type) && is_float(op_operand(op, 0)->type);
}

typedef struct {
    const Activity *activity;
    const Region *hit;
    int budget;
} Miss;

// Whether, on a miss, the value has the derivative of `like`, or none if that is null.
static bool has_derivative_of(Miss *miss, const Value *value, const Value *like) {
    if (value == like || !is_active(miss->activity, value))
        return value == like || !like;
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op || miss->budget-- <= 0)
        return false;
    if (op->code == OP_IF) {
        for (int i = 0; i < op->region_count; i++)
            if (op->regions[i] != miss->hit &&
                !has_derivative_of(miss, op_yielded(op, i, value->position), like))
                return false;
        return true;
    }
    if (!is_plain_sum(op))
        return false;
    if (op->operands.count == 1)
        return !like && has_derivative_of(miss, op_operand(op, 0), NULL);
    for (int i = 0; i < (op->code == OP_ADD ? 2 : 1); i++)
        if (has_derivative_of(miss, op_operand(op, 1 - i), NULL) &&
            has_derivative_of(miss, op_operand(op, i), like))
            return true;
    return false;
}

static bool misses_carry_nothing(const Activity *activity, const Op *loop, const Region *hit) {
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        Miss miss = {activity, hit, IDLENESS_BUDGET};
        if ((is_active(activity, carried.argument) || is_active(activity, carried.result)) &&
            !has_derivative_of(&miss, carried.next, carried.argument))
            return false;
    }
    return true;
}

// Whether an op of the region, other than `except`, has work even if its results' adjoints are 0.
static bool has_side_work(const Sweep *sweep, const Region *region, const Op *except) {
    FOR_EACH_OP (op, region)
        if (op != except && op != region->last && has_adjoint(sweep->activity, op) &&
            (writes_active_memory(sweep->activity, op) || effects_in(sweep, op)->is_observable ||
             !bitset_is_empty(&effects_in(sweep, op)->allocates)))
            return true;
    return false;
}

// The last op of the region whose reverse is more than a sum, or null.
static const Op *last_work_in(const Sweep *sweep, const Region *region) {
    for (const Op *op = region->last->previous; op; op = op->previous)
        if (has_adjoint(sweep->activity, op) && !is_plain_sum(op))
            return op;
    return NULL;
}

// The arm directly within the region that an iteration of the loop is idle without, or null.
static const Region *needed_arm(const Sweep *sweep, const Op *loop, const Region *region) {
    const Op *branch = last_work_in(sweep, region);
    if (!branch || branch->code != OP_IF || has_side_work(sweep, region, branch))
        return NULL;
    for (int i = 0; i < branch->region_count; i++)
        if (!has_side_work(sweep, branch->regions[1 - i], NULL) &&
            misses_carry_nothing(sweep->activity, loop, branch->regions[i]))
            return branch->regions[i];
    return NULL;
}

// ---- Finding searches ----

static bool is_much_work(const Sweep *sweep, const Region *hit) {
    int work = 0;
    FOR_EACH_NESTED_OP (op, hit)
        if (has_adjoint(sweep->activity, op))
            work += op->code == OP_CALL || op_is_loop(op) ? LEAST_WORK_OF_HIT : 1;
    return work >= LEAST_WORK_OF_HIT;
}

// The hit of a search whose innermost loop this is, or null.
static const Region *hit_in_loop(const Sweep *sweep, const Op *loop) {
    const Region *hit = NULL;
    bool gains = false;
    for (const Region *arm = loop->regions[0]; (arm = needed_arm(sweep, loop, arm)); hit = arm) {
        Grounds grounds = grounds_of(sweep, arm);
        gains |= loop->code == OP_LOOP ? grounds != RESTS_ON_COUNTERS
                                       : grounds == RESTS_ON_STATE && is_much_work(sweep, arm);
    }
    return gains ? hit : NULL;
}

// The one op within the region that has an adjoint, leaving out branches around it; or null.
static const Op *sole_work_in(const Sweep *sweep, const Region *region) {
    const Op *sole = NULL;
    for (const Op *op = region->first; op != region->last; op = op->next) {
        if (sole && has_adjoint(sweep->activity, op))
            return NULL;
        sole = has_adjoint(sweep->activity, op) ? op : sole;
    }
    if (!sole || sole->code != OP_IF)
        return sole;
    for (int i = 0; i < sole->region_count; i++) {
        bool is_other_idle = true;
        for (const Op *op = sole->regions[1 - i]->first; op->code != OP_YIELD; op = op->next)
            is_other_idle &= !has_adjoint(sweep->activity, op);
        if (is_other_idle)
            return sole_work_in(sweep, sole->regions[i]);
    }
    return NULL;
}

// The loops around the innermost one may only pass sums to it and take them back.
static const Region *hit_in_nest(const Sweep *sweep, const Op *loop) {
    if (step_of(sweep, loop)->treatment != TREAT_IN_TURN || (loop->flags & OP_WORKSHARED))
        return NULL;
    const Op *inner = sole_work_in(sweep, loop->regions[0]);
    const Region *hit = NULL;
    if (inner && op_is_loop(inner) && !carried_recurrence(sweep->activity, loop) &&
        !carried_recurrence(sweep->activity, inner))
        hit = hit_in_nest(sweep, inner);
    return hit ? hit : hit_in_loop(sweep, loop);
}

SearchNest *search_through(const Sweep *sweep, const Op *op) {
    SearchNest *search = step_of(sweep, op)->search;
    return search && search->scope == sweep->scope ? search : NULL;
}

void find_search(const Sweep *sweep, const Op *loop) {
    if (!may_leave_gaps(sweep) || search_through(sweep, loop))
        return;
    const Region *hit = hit_in_nest(sweep, loop);
    if (!hit)
        return;
    SearchNest *search = NEW(sweep->context, SearchNest);
    *search = (SearchNest){sweep->scope, loop, .hit = hit};
    for (const Op *op = hit->owner; op != op_enclosing(loop); op = op_enclosing(op))
        step_of(sweep, op)->search = search;
    if (!op_is_fallback(loop))
        explain(sweep->logic, loop->location,
                "loop reversed only where it passed the test of line %d",
                hit->owner->location.line);
}

// ---- The reverse ----

Builder builder_at_hit(const Sweep *sweep, const SearchNest *search) {
    const Op *branch = search->hit->owner;
    Region *arm = step_of(sweep, branch)->forward->regions[search->hit != branch->regions[0]];
    Builder b = builder_before(sweep->module, arm->first);
    return builder_for(&b, branch);
}

Op *repeat_for_hits(const Sweep *sweep, Builder *b, const Op *loop) {
    const SearchNest *search = search_through(sweep, loop);
    if (loop != search->outermost)
        return ir_if(b, ir_bool(sweep->module, true));
    Value *zero = ir_zero(sweep->module, ir_type(b, TYPE_INT64));
    Builder around = builder_replacing(sweep->module, step_of(sweep, loop)->forward);
    around.origin = loop;
    Value *hits = ir_zeroed_variable(&around, zero->type, "hits");
    Builder hit = builder_at_hit(sweep, search);
    ir_store(&hit, hits, ir_add(&hit, ir_load(&hit, hits), ir_constant(b, zero, 1)));
    around.next = around.next->next;
    Op *again = ir_for(b, zero, ir_named(ir_load(&around, hits), "hits"), "pass");
    again->flags = OP_DOWNWARD;
    return again;
}

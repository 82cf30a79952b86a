// extremes.c: follows what is not finite forward from its sources, and back from where it may end.
//
// Nearly any division might give an infinity, and nearly any array might have a cell that is never
// read. So only the likely sources are followed far, and only where guards cost little.
#include "analysis/numbers/extremes.h"

#include "analysis/activity/usage.h"
#include "analysis/numbers/functions.h"
#include "analysis/numbers/numbers.h"
#include "ir/comparison.h"

#include <math.h>

// ---- What each op does ----

static bool is_quotient(const Op *op) { return op->code == OP_DIV || op->code == OP_STRONG_DIV; }

static int pole_position(const Op *op) { return is_quotient(op); }

bool is_pole(const Op *op, int operand) {
    bool has_pole = is_quotient(op) || has_any_trait(op, MATH_POLE_AT_ZERO) ||
                    (op->code == OP_POW && may_have_sign(op, 1, SIGN_NEGATIVE));
    return has_pole && operand == pole_position(op) && may_be_zero(op, operand);
}

static bool is_small_power(const Value *exponent) {
    return exponent->kind == VALUE_FLOAT && exponent->real >= 0 && exponent->real <= 3;
}

static bool may_overflow(const Op *op) {
    if (op->code == OP_POW)
        return !is_small_power(op_operand(op, 1));
    if (has_any_trait(op, MATH_EXPONENTIAL))
        return may_have_sign(op, 0, SIGN_POSITIVE);
    return has_any_trait(op, MATH_OVERFLOWS);
}

bool may_give_infinity(const Op *op) {
    if (op->code == OP_LOG1P)
        return may_have_sign(op, 0, SIGN_NEGATIVE);
    return may_overflow(op) || is_pole(op, pole_position(op)) ||
           has_any_trait(op, MATH_POLE_AT_ONE);
}

static bool may_leave_domain(const Op *op) {
    if (op->code == OP_SQRT)
        return may_have_sign(op, 0, SIGN_NEGATIVE);
    if (op->code == OP_POW)
        return op_operand(op, 1)->kind != VALUE_FLOAT ||
               op_operand(op, 1)->real != truncl(op_operand(op, 1)->real);
    return has_any_trait(op, MATH_STEEP_AT_ONE);
}

static bool levels_off(const Op *op, int operand) {
    return has_any_trait(op, MATH_LEVELS_OFF) || (is_quotient(op) && operand == 1);
}

static bool absorbs(const Op *op, int operand) {
    if (op->code == OP_POW)
        return operand == 1 || may_have_sign(op, 1, SIGN_NEGATIVE);
    return has_any_trait(op, MATH_EXPONENTIAL) ? may_have_sign(op, 0, SIGN_NEGATIVE)
                                               : levels_off(op, operand);
}

static bool damps(const Op *op, int operand) {
    return absorbs(op, operand) || has_any_trait(op, MATH_FLATTENS);
}

static bool passes_infinity(const FlowGraph *graph, const Op *op, int operand) {
    (void)graph;
    if (has_any_trait(op, MATH_EXPONENTIAL))
        return may_have_sign(op, 0, SIGN_POSITIVE);
    return !levels_off(op, operand) && op->code != OP_SIN && op->code != OP_COS;
}

// ---- Sources ----

typedef bool NumberTest(long double number);

static bool is_infinite(long double number) { return isinf(number); }
static bool is_not_a_number(long double number) { return isnan(number); }

// `state` points to a pointer to a NumberTest.
static bool passes_test(void *state, Value *value) {
    NumberTest *const *test = (NumberTest **)state;
    return value->kind == VALUE_FLOAT && (*test)(value->real);
}

static bool has_constant(const Op *op, NumberTest *test) {
    FOR_EACH (Use *const, use, op->operands)
        if (passes_test((void *)&test, (*use)->value))
            return true;
    return false;
}

static void reach_from_cells(const FlowGraph *graph, Traversal traversal, const Value *address,
                             BitSet *reached) {
    const Activity *activity = graph->activity;
    FOR_EACH_BIT (object, pointees(activity->points_to, address))
        reach_from_node(graph, traversal, floats_node(activity->graph, object), reached);
}

// From the tables and the arithmetic in which the program spells out such a number.
static void reach_from_literals(const FlowGraph *graph, Traversal traversal, NumberTest *test,
                                BitSet *reached) {
    const Activity *activity = graph->activity;
    for (int i = 0; i < object_count(activity->points_to); i++) {
        const Global *global = object_at(activity->points_to, i)->global;
        if (global && visit_initializer(global->initializer, passes_test, (void *)&test))
            reach_from_node(graph, traversal, floats_node(activity->graph, i), reached);
    }
    FOR_EACH (Op *const, op, activity->program->ops) {
        if (!has_constant(*op, test))
            continue;
        if ((*op)->code == OP_STORE)
            reach_from_cells(graph, traversal, op_operand(*op, 0), reached);
        else if (is_real_arithmetic(*op) || (*op)->code == OP_CALL)
            reach_from_results(graph, traversal, *op, reached);
    }
}

static bool varies_in_loop(const Op *op, const Value *value) {
    const Op *loop = op_innermost_loop(op_enclosing(op));
    return !loop || ir_is_defined_within(value, loop);
}

// Whether the operand may be zero without passing through it: it is data, a square or a length.
static bool may_rest_at_zero(const FlowGraph *graph, const Op *op, int operand, int budget) {
    const Value *value = op_operand(op, operand);
    if (!budget || !may_be_zero(op, operand))
        return false;
    if (!is_active(graph->activity, value) || !may_have_sign(op, operand, SIGN_NEGATIVE) ||
        value->kind == VALUE_ARGUMENT || !is_real_arithmetic(value->op))
        return true;
    bool is_sum = value->op->code == OP_ADD || value->op->code == OP_SUB;
    for (int i = 0; !is_sum && i < value->op->operands.count; i++)
        if (may_rest_at_zero(graph, value->op, i, budget - 1))
            return true;
    return false;
}

// An infinity that enters the state of a simulation soon meets another, and becomes NaN.
static bool is_in_state(const FlowGraph *graph, const Op *op) {
    return value_set_has(&graph->state, op_result(op));
}

static bool adds_states(const FlowGraph *graph, const Op *op) {
    return (op->code == OP_ADD || op->code == OP_SUB) && is_in_state(graph, op) &&
           value_set_has(&graph->state, op_operand(op, 0)) &&
           value_set_has(&graph->state, op_operand(op, 1));
}

// A quotient is followed far only if its divisor is data, which may be zero here and there.
static BitSet find_infinite(const FlowGraph *graph) {
    BitSet near = {0}, far = {0};
    Traversal nearby = {
        .passes = passes_infinity, .stays_in_expression = true, .is_barred = adds_states};
    Traversal afar = {
        .passes = passes_infinity, .spares_inner_loops = true, .is_barred = scales_state};
    reach_from_literals(graph, (Traversal){.passes = passes_infinity}, is_infinite, &far);
    FOR_EACH (Op *const, op, graph->arithmetic) {
        if (!may_give_infinity(*op) || (is_quotient(*op) && !may_rest_at_zero(graph, *op, 1, 4)))
            continue;
        reach_from_results(graph, nearby, *op, &near);
        afar.depth = depth_of(graph, *op);
        if (!is_quotient(*op) || (!is_active(graph->activity, op_operand(*op, 1)) &&
                                  varies_in_loop(*op, op_operand(*op, 1))))
            reach_from_results(graph, afar, *op, &far);
    }
    bitset_unite(graph->context, &far, &near);
    return far;
}

// Data is missing where the program holds a NaN, or looks for one.
static BitSet find_missing(const FlowGraph *graph) {
    BitSet missing = {0};
    reach_from_literals(graph, (Traversal){0}, is_not_a_number, &missing);
    FOR_EACH (Op *const, op, graph->activity->program->ops) {
        const Op *load = tests_for_nan(*op) ? ir_defined_by(op_operand(*op, 0), OP_LOAD) : NULL;
        if (load && !is_active(graph->activity, op_result(load)))
            reach_from_cells(graph, (Traversal){0}, op_operand(load, 0), &missing);
    }
    return missing;
}

// Whether the op may fail for some cells of an array, and not for all.
static bool may_spoil_cells(const BitSet *damped, const Op *op) {
    if (is_quotient(op))
        return is_pole(op, 1) && varies_in_loop(op, op_operand(op, 1));
    if (may_overflow(op) && op->code != OP_POW)
        return !value_set_has(damped, op_result(op));
    return may_give_infinity(op) || may_leave_domain(op);
}

static BitSet find_spoilt(const FlowGraph *graph, const BitSet *damped) {
    BitSet spoilt = find_missing(graph);
    Traversal traversal = {.spares_inner_loops = true, .is_barred = scales_state};
    FOR_EACH (Op *const, op, graph->arithmetic) {
        traversal.depth = depth_of(graph, *op);
        if (!is_in_state(graph, *op) && may_spoil_cells(damped, *op))
            reach_from_results(graph, traversal, *op, &spoilt);
    }
    return spoilt;
}

static BitSet find_behind_poles(const FlowGraph *graph) {
    BitSet behind = {0};
    FOR_EACH (Op *const, op, graph->arithmetic) {
        if (!is_active(graph->activity, op_operand(*op, pole_position(*op))))
            continue;
        if (may_overflow(*op) ? is_pole(*op, 0) : may_give_infinity(*op))
            reach_from_results(graph, (Traversal){.passes = passes_infinity}, *op, &behind);
    }
    return behind;
}

// ---- Ends ----

static BitSet find_before(const FlowGraph *graph, bool (*is_end)(const Op *op, int operand),
                          const BitSet *within) {
    BitSet before = {0};
    Traversal traversal = {.is_backward = true, .passes = passes_infinity, .within = within};
    FOR_EACH (Op *const, op, graph->arithmetic) {
        if (!is_active(graph->activity, op_result(*op)))
            continue;
        for (int i = 0; i < (*op)->operands.count; i++)
            if (is_end(*op, i))
                reach_from_value(graph, traversal, op_operand(*op, i), &before);
    }
    return before;
}

static bool adds_to_cell(const PointsTo *points_to, const Op *store) {
    const Value *stored = op_operand(store, 1), *term = stored;
    while (ir_defined_by(term, OP_ADD) || ir_defined_by(term, OP_SUB))
        term = op_operand(term->op, 0);
    return term != stored && ir_defined_by(term, OP_LOAD) &&
           may_point_alike(points_to, op_operand(term->op, 0), op_operand(store, 0));
}

static BitSet find_stored(const FlowGraph *graph, const BitSet *within) {
    BitSet stored = {0};
    FOR_EACH (Op *const, op, graph->activity->program->ops)
        if ((*op)->code == OP_STORE && !adds_to_cell(graph->activity->points_to, *op))
            reach_from_value(graph, (Traversal){.is_backward = true, .within = within},
                             op_operand(*op, 1), &stored);
    return stored;
}

Extremes find_extremes(const FlowGraph *graph) {
    Extremes extremes = {.absorbable = find_before(graph, absorbs, NULL),
                         .behind_pole = find_behind_poles(graph)};
    BitSet damped = find_before(graph, damps, NULL);
    BitSet infinite = find_infinite(graph), spoilt = find_spoilt(graph, &damped);
    extremes.absorbed = find_before(graph, absorbs, &infinite);
    extremes.discarded = find_stored(graph, &spoilt);
    return extremes;
}

// extremes.c: follows what is not finite forward from its sources, and back from where it may end.
//
// Nearly any division might give an infinity, and nearly any array might have a cell that is never
// read. So only the likely sources are followed far, and only where guards cost little.
#include "analysis/numbers/extremes.h"

#include "analysis/activity/usage.h"
#include "analysis/numbers/signs.h"

#include <math.h>

// ---- What each op does ----

static bool is_logarithm(const Op *op) {
    return op->code == OP_LOG || op->code == OP_LOG2 || op->code == OP_LOG10;
}

static bool is_exponential(const Op *op) {
    return op->code == OP_EXP || op->code == OP_EXP2 || op->code == OP_EXP10 ||
           op->code == OP_EXPM1;
}

static bool is_quotient(const Op *op) { return op->code == OP_DIV || op->code == OP_STRONG_DIV; }

static int pole_position(const Op *op) { return is_quotient(op); }

bool is_pole(const Op *op, int operand) {
    bool has_pole = is_quotient(op) || is_logarithm(op) ||
                    (op->code == OP_POW && may_have_sign(op, 1, SIGN_NEGATIVE));
    return has_pole && operand == pole_position(op) && may_be_zero(op, operand);
}

static bool is_small_power(const Value *exponent) {
    return exponent->kind == VALUE_FLOAT && exponent->real >= 0 && exponent->real <= 3;
}

static bool may_overflow(const Op *op) {
    if (op->code == OP_POW)
        return !is_small_power(op_operand(op, 1));
    if (is_exponential(op))
        return may_have_sign(op, 0, SIGN_POSITIVE);
    return op->code == OP_SINH || op->code == OP_COSH || op->code == OP_TGAMMA;
}

static bool has_constant(const Op *op, bool (*test)(long double number)) {
    FOR_EACH (Use *const, use, op->operands)
        if ((*use)->value->kind == VALUE_FLOAT && test((*use)->value->real))
            return true;
    return false;
}

static bool is_infinite(long double number) { return isinf(number); }
static bool is_not_a_number(long double number) { return isnan(number); }

bool may_give_infinity(const Op *op) {
    if (op->code == OP_LOG1P)
        return may_have_sign(op, 0, SIGN_NEGATIVE);
    return may_overflow(op) || is_pole(op, pole_position(op)) || op->code == OP_ATANH;
}

static bool may_leave_domain(const Op *op) {
    if (op->code == OP_SQRT)
        return may_have_sign(op, 0, SIGN_NEGATIVE);
    if (op->code == OP_POW)
        return op_operand(op, 1)->kind != VALUE_FLOAT ||
               op_operand(op, 1)->real != truncl(op_operand(op, 1)->real);
    return op->code == OP_ASIN || op->code == OP_ACOS || op->code == OP_ACOSH;
}

static bool levels_off(const Op *op, int operand) {
    switch (op->code) {
    case OP_TANH:
    case OP_ATAN:
    case OP_ATAN2:
    case OP_ERF:
    case OP_ERFC:
        return true;
    default:
        return is_quotient(op) && operand == 1;
    }
}

static bool absorbs(const Op *op, int operand) {
    if (op->code == OP_POW)
        return operand == 1 || may_have_sign(op, 1, SIGN_NEGATIVE);
    return is_exponential(op) ? may_have_sign(op, 0, SIGN_NEGATIVE) : levels_off(op, operand);
}

bool flattens_out(const Op *op) {
    return is_logarithm(op) || op->code == OP_LOG1P || op->code == OP_SQRT || op->code == OP_CBRT;
}

static bool damps(const Op *op, int operand) { return absorbs(op, operand) || flattens_out(op); }

static bool passes_infinity(const Terrain *terrain, const Op *op, int operand) {
    (void)terrain;
    if (is_exponential(op))
        return may_have_sign(op, 0, SIGN_POSITIVE);
    return !levels_off(op, operand) && op->code != OP_SIN && op->code != OP_COS;
}

// ---- Sources ----

static bool holds_number(const Initializer *initializer, bool (*test)(long double number)) {
    if (!initializer)
        return false;
    FOR_EACH (Initializer *const, part, initializer->parts)
        if (holds_number(*part, test))
            return true;
    const Value *value = initializer->value;
    return value && value->kind == VALUE_FLOAT && test(value->real);
}

static void reach_from_cells(const Terrain *terrain, Route route, const Value *address,
                             BitSet *reached) {
    const Activity *activity = terrain->activity;
    FOR_EACH_BIT (object, pointees(activity->points_to, address))
        reach_from_node(terrain, route, floats_node(activity->dependence, object), reached);
}

// From the tables and the arithmetic in which the program spells out such a number.
static void reach_from_literals(const Terrain *terrain, Route route,
                                bool (*test)(long double number), BitSet *reached) {
    const Activity *activity = terrain->activity;
    for (int i = 0; i < object_count(activity->points_to); i++) {
        const Global *global = object_at(activity->points_to, i)->global;
        if (global && holds_number(global->initializer, test))
            reach_from_node(terrain, route, floats_node(activity->dependence, i), reached);
    }
    FOR_EACH (Op *const, op, activity->program->ops) {
        if (!has_constant(*op, test))
            continue;
        if ((*op)->code == OP_STORE)
            reach_from_cells(terrain, route, op_operand(*op, 0), reached);
        else if (is_real_arithmetic(*op) || (*op)->code == OP_CALL)
            reach_from_results(terrain, route, *op, reached);
    }
}

static bool varies_in_loop(const Op *op, const Value *value) {
    const Op *loop = op_innermost_loop(op_enclosing(op));
    return !loop || ir_is_defined_within(value, loop);
}

// Whether the operand may be zero without passing through it: it is data, a square or a length.
static bool may_rest_at_zero(const Terrain *terrain, const Op *op, int operand, int budget) {
    const Value *value = op_operand(op, operand);
    if (!budget || !may_be_zero(op, operand))
        return false;
    if (!is_active(terrain->activity, value) || !may_have_sign(op, operand, SIGN_NEGATIVE) ||
        value->kind == VALUE_ARGUMENT || !is_real_arithmetic(value->op))
        return true;
    bool is_sum = value->op->code == OP_ADD || value->op->code == OP_SUB;
    for (int i = 0; !is_sum && i < value->op->operands.count; i++)
        if (may_rest_at_zero(terrain, value->op, i, budget - 1))
            return true;
    return false;
}

// What enters a state does not stay infinite: it soon meets another infinity, and is NaN.
static bool is_in_state(const Terrain *terrain, const Op *op) {
    return is_reached(&terrain->state, op_result(op));
}

static bool adds_states(const Terrain *terrain, const Op *op) {
    return (op->code == OP_ADD || op->code == OP_SUB) && is_in_state(terrain, op) &&
           is_reached(&terrain->state, op_operand(op, 0)) &&
           is_reached(&terrain->state, op_operand(op, 1));
}

// A quotient is followed far only if its divisor is data, which may be zero here and there.
static BitSet find_infinite(const Terrain *terrain) {
    BitSet near = {0}, far = {0};
    Route nearby = {
        .passes = passes_infinity, .stays_in_expression = true, .is_barred = adds_states};
    Route afar = {.passes = passes_infinity, .spares_inner_loops = true, .is_barred = scales_state};
    reach_from_literals(terrain, (Route){.passes = passes_infinity}, is_infinite, &far);
    FOR_EACH (Op *const, op, terrain->arithmetic) {
        if (!may_give_infinity(*op) || (is_quotient(*op) && !may_rest_at_zero(terrain, *op, 1, 4)))
            continue;
        reach_from_results(terrain, nearby, *op, &near);
        afar.depth = depth_of(terrain, *op);
        if (!is_quotient(*op) || (!is_active(terrain->activity, op_operand(*op, 1)) &&
                                  varies_in_loop(*op, op_operand(*op, 1))))
            reach_from_results(terrain, afar, *op, &far);
    }
    bitset_unite(terrain->context, &far, &near);
    return far;
}

// Data is missing where the program holds a NaN, or looks for one.
static BitSet find_missing(const Terrain *terrain) {
    BitSet missing = {0};
    reach_from_literals(terrain, (Route){0}, is_not_a_number, &missing);
    FOR_EACH (Op *const, op, terrain->activity->program->ops) {
        const Op *load = tests_for_nan(*op) ? ir_defined_by(op_operand(*op, 0), OP_LOAD) : NULL;
        if (load && !is_active(terrain->activity, op_result(load)))
            reach_from_cells(terrain, (Route){0}, op_operand(load, 0), &missing);
    }
    return missing;
}

// Whether the op may fail for some cells of an array, and not for all.
static bool may_spoil_cells(const BitSet *damped, const Op *op) {
    if (is_quotient(op))
        return is_pole(op, 1) && varies_in_loop(op, op_operand(op, 1));
    if (may_overflow(op) && op->code != OP_POW)
        return !is_reached(damped, op_result(op));
    return may_give_infinity(op) || may_leave_domain(op);
}

static BitSet find_spoilt(const Terrain *terrain, const BitSet *damped) {
    BitSet spoilt = find_missing(terrain);
    Route route = {.spares_inner_loops = true, .is_barred = scales_state};
    FOR_EACH (Op *const, op, terrain->arithmetic) {
        route.depth = depth_of(terrain, *op);
        if (!is_in_state(terrain, *op) && may_spoil_cells(damped, *op))
            reach_from_results(terrain, route, *op, &spoilt);
    }
    return spoilt;
}

static BitSet find_behind_poles(const Terrain *terrain) {
    BitSet behind = {0};
    FOR_EACH (Op *const, op, terrain->arithmetic) {
        if (!is_active(terrain->activity, op_operand(*op, pole_position(*op))))
            continue;
        if (may_overflow(*op) ? is_pole(*op, 0) : may_give_infinity(*op))
            reach_from_results(terrain, (Route){.passes = passes_infinity}, *op, &behind);
    }
    return behind;
}

// ---- Ends ----

static BitSet find_before(const Terrain *terrain, bool (*is_end)(const Op *op, int operand),
                          const BitSet *within) {
    BitSet before = {0};
    Route route = {.is_backward = true, .passes = passes_infinity, .within = within};
    FOR_EACH (Op *const, op, terrain->arithmetic) {
        if (!is_active(terrain->activity, op_result(*op)))
            continue;
        for (int i = 0; i < (*op)->operands.count; i++)
            if (is_end(*op, i))
                reach_from_value(terrain, route, op_operand(*op, i), &before);
    }
    return before;
}

static bool adds_to_cell(const PointsTo *points_to, const Op *store) {
    const Value *stored = op_operand(store, 1), *term = stored;
    while (ir_defined_by(term, OP_ADD) || ir_defined_by(term, OP_SUB))
        term = op_operand(term->op, 0);
    return term != stored && ir_defined_by(term, OP_LOAD) &&
           bitset_intersects(pointees(points_to, op_operand(term->op, 0)),
                             pointees(points_to, op_operand(store, 0)));
}

static BitSet find_stored(const Terrain *terrain, const BitSet *within) {
    BitSet stored = {0};
    FOR_EACH (Op *const, op, terrain->activity->program->ops)
        if ((*op)->code == OP_STORE && !adds_to_cell(terrain->activity->points_to, *op))
            reach_from_value(terrain, (Route){.is_backward = true, .within = within},
                             op_operand(*op, 1), &stored);
    return stored;
}

Extremes find_extremes(const Terrain *terrain) {
    Extremes extremes = {.absorbable = find_before(terrain, absorbs, NULL),
                         .behind_pole = find_behind_poles(terrain)};
    BitSet damped = find_before(terrain, damps, NULL);
    BitSet infinite = find_infinite(terrain), spoilt = find_spoilt(terrain, &damped);
    extremes.absorbed = find_before(terrain, absorbs, &infinite);
    extremes.discarded = find_stored(terrain, &spoilt);
    return extremes;
}

// singularities.c: finds the roots, and follows their infinite partials both ways.
//
// Going back from a root, a value either *vanishes* at the singular point or *cancels* with
// another. The first kind soon leads to a zero factor, as in a sum of squares, and the search ends
// there. The second may lead anywhere, so it is not followed into inner loops, nor through a
// state.
#include "analysis/numbers/singularities.h"

#include "analysis/numbers/powers.h"
#include "analysis/numbers/signs.h"

static bool is_at_least(const Value *value, long double bound) {
    return value->kind == VALUE_FLOAT && value->real >= bound;
}

// ---- Roots ----

static bool is_nonlinear(const Value *value) {
    return value->kind == VALUE_RESULT && !has_constant_partials(value->op);
}

// Whether the value is a multiple of a difference whose series may start late, as in x - sin(x).
static bool may_lose_first_terms(const Activity *activity, const Value *value) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op || (op->code != OP_SUB && op->code != OP_MUL && op->code != OP_DIV))
        return false;
    const Value *left = op_operand(op, 0), *right = op_operand(op, 1);
    if (is_active(activity, left) && is_active(activity, right))
        return op->code == OP_SUB && (is_nonlinear(left) || is_nonlinear(right));
    return op->code != OP_SUB &&
           may_lose_first_terms(activity, is_active(activity, left) ? left : right);
}

// The cube root of a cube has a slope at zero, though the cube does not move there.
static bool undoes_cube(const Activity *activity, const Op *op) {
    bool is_root =
        op->code == OP_CBRT || (op->code == OP_POW && ir_is_constant(op_operand(op, 1)) &&
                                !is_at_least(op_operand(op, 1), 0.5));
    return is_root && (order_of_zero(activity, op_operand(op, 0)) == 3 ||
                       may_lose_first_terms(activity, op_operand(op, 0)));
}

bool may_be_singular(const Op *op, int operand) {
    switch (op->code) {
    case OP_SQRT:
    case OP_CBRT:
        return may_be_zero(op, 0);
    case OP_POW:
        return operand == 0 && !is_at_least(op_operand(op, 1), 1) && may_be_zero(op, 0);
    case OP_ATAN2:
        return may_be_zero(op, 0) && may_be_zero(op, 1);
    case OP_CPOW:
        return operand < 2;
    case OP_ASIN:
    case OP_ACOS:
    case OP_ACOSH:
    case OP_CSQRT:
    case OP_CASIN:
    case OP_CACOS:
    case OP_CASINH:
    case OP_CACOSH:
        return true;
    default:
        return false;
    }
}

bool is_singular_at(const Op *op, const Value *point) {
    if (op->code == OP_ASIN || op->code == OP_ACOS || op->code == OP_ACOSH)
        return ir_is_real(point, 1) || ir_is_real(point, -1);
    return op->code == OP_SQRT && ir_is_real(point, 0);
}

static bool may_vanish_unseen(const Extremes *extremes, const Value *value) {
    return is_reached(&extremes->absorbed, value) || is_reached(&extremes->discarded, value);
}

// Whether a result is not finite anyway if the value is zero, as when a vector is normalised.
static bool surely_divides(const Usage *usage, const Extremes *extremes, const Value *value,
                           int products) {
    FOR_EACH_USE (use, value) {
        const Op *user = use->user;
        if (user->parent != value->op->parent || !is_real_arithmetic(user))
            continue;
        const Value *result = op_result(user);
        if (user->code == OP_MUL && products &&
            surely_divides(usage, extremes, result, products - 1))
            return true;
        if (user->code == OP_DIV && use->position == 1 && is_surely_used(usage, result) &&
            !may_vanish_unseen(extremes, result))
            return true;
    }
    return false;
}

static bool is_root(const Terrain *terrain, const Usage *usage, const Extremes *extremes,
                    const Op *op) {
    if (!has_adjoint(terrain->activity, op) || undoes_cube(terrain->activity, op))
        return false;
    if (op->code == OP_SQRT && terrain->activity->question->follows_enzyme)
        return false;
    for (int i = 0; i < op->operands.count; i++)
        if (is_active(terrain->activity, op_operand(op, i)) && may_be_singular(op, i))
            return op->code != OP_SQRT || !surely_divides(usage, extremes, op_result(op), 2);
    return false;
}

// ---- Towards the inputs ----

bool hides_curvature(const Activity *activity, const Op *op) {
    if (!activity->question->is_differentiated_again)
        return false;
    if (op->code == OP_POW && !ir_is_constant(op_operand(op, 1)))
        return true;
    bool is_power = op->code == OP_MUL || op->code == OP_POW;
    return is_power ? order_of_zero(activity, op_result(op)) > 2 : op->code == OP_FABS;
}

typedef enum {
    FATE_HARMLESS, // Its partial is zero, so its adjoint is too.
    FATE_VANISHES,
    FATE_CANCELS,
} Fate;

// Of an operand, given that the op's result is zero.
static Fate fate_of(const Terrain *terrain, const Op *op, int operand) {
    if (hides_curvature(terrain->activity, op))
        return FATE_VANISHES;
    switch (op->code) {
    case OP_MUL:
        if (op_operand(op, 0) == op_operand(op, 1))
            return FATE_HARMLESS;
        return may_be_zero(op, operand) ? FATE_VANISHES : FATE_HARMLESS;
    case OP_DIV:
        return operand == 0 ? FATE_VANISHES : FATE_HARMLESS;
    case OP_POW:
        return operand == 0 && !is_at_least(op_operand(op, 1), 2) ? FATE_VANISHES : FATE_HARMLESS;
    case OP_ADD:
        return may_be_zero(op, 0) && may_be_zero(op, 1) ? FATE_VANISHES : FATE_CANCELS;
    case OP_FABS:
    case OP_HYPOT:
    case OP_EXP:
        return FATE_HARMLESS;
    case OP_SUM:
    case OP_FMA:
    case OP_NEG:
    case OP_CONVERT:
    case OP_SELECT:
    case OP_FMAX:
    case OP_FMIN:
    case OP_SQRT:
    case OP_SIN:
    case OP_TANH:
        return FATE_VANISHES;
    default:
        return FATE_CANCELS;
    }
}

static bool vanishes(const Terrain *terrain, const Op *op, int operand) {
    return fate_of(terrain, op, operand) == FATE_VANISHES;
}

static bool is_singular_at_zero(const Op *op) {
    return op->code != OP_ASIN && op->code != OP_ACOS && op->code != OP_ACOSH;
}

typedef struct {
    const Terrain *terrain;
    const Extremes *extremes;
    const BitSet *roots;
    BitSet vanishing, cancelling, before_pole;
} Descent;

static Route cancelling_route(int depth) {
    return (Route){
        .is_backward = true, .spares_inner_loops = true, .depth = depth, .is_barred = scales_state};
}

static void descend_from(Descent *descent, const Op *op, int operand) {
    const Terrain *terrain = descent->terrain;
    const Value *value = op_operand(op, operand), *result = op_result(op);
    Route to_zeros = {.is_backward = true, .passes = vanishes};
    bool is_root = is_reached(descent->roots, result) && may_be_singular(op, operand);
    bool hides_pole = may_vanish_unseen(descent->extremes, result) &&
                      is_reached(&descent->extremes->absorbable, result) && is_pole(op, operand);
    if (is_root && !is_singular_at_zero(op)) {
        reach_from_value(terrain, cancelling_route(depth_of(terrain, op)), value,
                         &descent->cancelling);
    } else if (is_root || (hides_pole && flattens_out(op))) {
        reach_from_value(terrain, to_zeros, value, &descent->vanishing);
    } else if (hides_pole) {
        to_zeros.stays_in_expression = true;
        reach_from_value(terrain, to_zeros, value, &descent->before_pole);
    }
}

static void descend_at_depth(Descent *descent, int depth) {
    const Terrain *terrain = descent->terrain;
    FOR_EACH (Op *const, op, terrain->arithmetic)
        for (int i = 0; depth_of(terrain, *op) == depth && i < (*op)->operands.count; i++)
            descend_from(descent, *op, i);
    FOR_EACH (Op *const, op, terrain->arithmetic)
        for (int i = 0; i < (*op)->operands.count; i++)
            if (is_reached(&descent->vanishing, op_result(*op)) &&
                fate_of(terrain, *op, i) == FATE_CANCELS)
                reach_from_value(terrain, cancelling_route(depth), op_operand(*op, i),
                                 &descent->cancelling);
}

static BitSet find_before_roots(const Terrain *terrain, const Extremes *extremes,
                                const BitSet *roots) {
    Descent descent = {.terrain = terrain, .extremes = extremes, .roots = roots};
    for (int depth = DEEPEST_LOOP; depth >= 0; depth--)
        descend_at_depth(&descent, depth);
    bitset_unite(terrain->context, &descent.vanishing, &descent.cancelling);
    bitset_unite(terrain->context, &descent.vanishing, &descent.before_pole);
    return descent.vanishing;
}

// ---- Towards the outputs ----

Value *coefficient_of(const Singularities *singularities, const Op *op, int operand) {
    Value *cofactor = cofactor_of(op, operand);
    return cofactor && !is_reached(&singularities->after_root, cofactor) ? cofactor : NULL;
}

static bool is_linear_in(const Singularities *found, const Op *op, int operand) {
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
    case OP_SUM:
    case OP_NEG:
    case OP_CONVERT:
        return true;
    case OP_DIV:
        return operand == 0;
    default:
        return is_choice(op) || coefficient_of(found, op, operand);
    }
}

static BitSet find_curved(const Terrain *terrain, const Singularities *found) {
    const Activity *activity = terrain->activity;
    BitSet curved = {0};
    Route route = {.is_backward = true, .within = &found->after_root};
    FOR_EACH (Op *const, op, activity->program->ops) {
        if (is_opaque_call(*op))
            reach_from_node(terrain, route, call_node(activity->dependence, *op), &curved);
        if (!is_real_arithmetic(*op) || !has_adjoint(activity, *op))
            continue;
        for (int i = 0; i < (*op)->operands.count; i++)
            if (!is_linear_in(found, *op, i))
                reach_from_value(terrain, route, op_operand(*op, i), &curved);
    }
    return curved;
}

static bool flattens_zero(const Singularities *found, const Op *op, int operand) {
    if (!may_be_zero(op, operand))
        return false;
    if (op->code == OP_MUL)
        return !coefficient_of(found, op, operand);
    return op->code == OP_COS || op->code == OP_COSH || (op->code == OP_POW && operand == 0);
}

static BitSet find_squared(const Terrain *terrain, const Singularities *found) {
    BitSet squared = {0};
    Route route = {.is_backward = true, .passes = vanishes, .within = &found->curved};
    FOR_EACH (Op *const, op, terrain->arithmetic)
        for (int i = 0; i < (*op)->operands.count; i++)
            if (flattens_zero(found, *op, i))
                reach_from_value(terrain, route, op_operand(*op, i), &squared);
    return squared;
}

Singularities find_singularities(const Terrain *terrain, const Usage *usage,
                                 const Extremes *extremes) {
    Singularities found = {0};
    FOR_EACH (Op *const, op, terrain->arithmetic) {
        if (!is_root(terrain, usage, extremes, *op))
            continue;
        FOR_EACH (Value *const, result, (*op)->results)
            bitset_add(terrain->context, &found.roots, (*result)->index);
        Route nearby = {.spares_inner_loops = true, .depth = depth_of(terrain, *op)};
        reach_from_results(terrain, nearby, *op, &found.near_root);
        reach_from_results(terrain, (Route){0}, *op, &found.after_root);
    }
    if (terrain->activity->question->direction == DIRECTION_REVERSE) {
        found.before_root = find_before_roots(terrain, extremes, &found.roots);
        found.curved = find_curved(terrain, &found);
        found.squared = find_squared(terrain, &found);
    }
    return found;
}

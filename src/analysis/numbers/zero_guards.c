// zero_guards.c: draws the consequences of extremes.h and singularities.h for each partial.
#include "analysis/numbers/zero_guards.h"

#include "analysis/numbers/functions.h"
#include "analysis/numbers/numbers.h"
#include "analysis/numbers/singularities.h"

#include <math.h>

struct ZeroGuards {
    const Activity *activity;
    const Usage *usage;
    Extremes extremes;
    Singularities singularities;
};

const ZeroGuards *place_zero_guards(const Activity *activity, const Usage *usage) {
    FlowGraph graph = build_flow_graph(activity);
    ZeroGuards *guards = NEW(graph.context, ZeroGuards);
    guards->activity = activity;
    guards->usage = usage;
    guards->extremes = find_extremes(&graph);
    guards->singularities = find_singularities(&graph, usage, &guards->extremes);
    return guards;
}

// Whether the partial may not be finite, given that the op's result and others of `extreme` are
// not.
static bool has_extreme_partial(const BitSet *extreme, const Op *op, int operand) {
    if (!value_set_has(extreme, op_result(op)))
        return false;
    const Value *cofactor = cofactor_of(op, operand);
    if (cofactor)
        return cofactor->kind == VALUE_FLOAT ? !isfinite(cofactor->real)
                                             : value_set_has(extreme, cofactor);
    if (op->code == OP_DIV && operand == 0)
        return may_be_zero(op, 1) || value_set_has(extreme, op_operand(op, 1));
    return !has_constant_partials(op);
}

static bool overflows_with_partial(const ZeroGuards *guards, const Op *op, int operand) {
    return has_extreme_partial(&guards->extremes.absorbed, op, operand) &&
           !has_any_trait(op, MATH_FLATTENS);
}

// ---- Forward ----

static ZeroGuard tangent_guard(const ZeroGuards *guards, const Op *op, int operand) {
    const Singularities *singularities = &guards->singularities;
    bool is_root = value_set_has(&singularities->roots, op_result(op));
    bool is_absorbed = value_set_has(&guards->extremes.absorbed, op_result(op));
    return (ZeroGuard){
        .keeps_zero_seed =
            (is_root && may_be_singular(op, operand)) ||
            (is_absorbed && has_any_trait(op, MATH_FLATTENS) && may_give_infinity(op)),
        .keeps_zero_factor = value_set_has(&singularities->near_root, op_result(op)) &&
                             value_set_has(&singularities->near_root, op_operand(op, operand)) &&
                             coefficient_of(singularities, op, operand) &&
                             may_be_zero(op, 1 - operand)};
}

bool drops_infinite_tangent(const ZeroGuards *guards, const Op *op) {
    if (op->code == OP_CONVERT && value_set_has(&guards->extremes.absorbed, op_result(op)))
        return type_size(op_result(op)->type) < type_size(op_operand(op, 0)->type);
    for (int i = 0; is_real_arithmetic(op) && i < op->operands.count; i++)
        if (is_active(guards->activity, op_operand(op, i)) && overflows_with_partial(guards, op, i))
            return true;
    return false;
}

bool is_behind_pole(const ZeroGuards *guards, const Value *value) {
    return value_set_has(&guards->extremes.behind_pole, value);
}

// ---- Reverse ----

static const Use *only_coefficient(const ZeroGuards *guards, const Value *value) {
    const Use *only = NULL;
    FOR_EACH_USE (use, value) {
        if (!is_active_use(guards->activity, use))
            continue;
        if (only || use->user->parent != value->op->parent)
            return NULL;
        only = use;
    }
    if (!only || !coefficient_of(&guards->singularities, only->user, only->position) ||
        !may_be_zero(only->user, 1 - only->position))
        return NULL;
    return only->user->operands.items[1 - only->position];
}

static bool is_curved(const ZeroGuards *guards, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (value_set_has(&guards->singularities.curved, *result))
            return true;
    return false;
}

static ZeroGuard seed_guard(const ZeroGuards *guards, const Op *op, int operand) {
    const Extremes *extremes = &guards->extremes;
    const Value *result = op_result(op);
    bool is_discarded = has_extreme_partial(&extremes->discarded, op, operand);
    bool is_extreme = is_discarded || overflows_with_partial(guards, op, operand);
    bool hides_pole = is_pole(op, operand) && value_set_has(&extremes->absorbable, result);
    if (!value_set_has(&guards->singularities.roots, result) || !may_be_singular(op, operand))
        return (ZeroGuard){.keeps_zero_seed = is_extreme && !hides_pole,
                           .if_operand_is_not_zero = is_extreme && hides_pole};
    if (!is_curved(guards, op))
        return (ZeroGuard){.keeps_zero_seed = true};
    bool may_hide_slope = may_run_idle(guards->usage, result) &&
                          value_set_has(&guards->singularities.squared, result);
    is_discarded |= may_hide_slope;
    is_extreme |= may_hide_slope;
    return (ZeroGuard){.may_hide_slope = may_hide_slope,
                       .if_operand_is_not_zero = is_extreme && op->code == OP_POW,
                       .if_result_is_nan = is_discarded && op->code != OP_POW,
                       .if_coefficient_is_zero =
                           op->results.count == 1 ? only_coefficient(guards, result) : NULL};
}

static bool may_have_zero_factor(const Op *op, int operand) {
    if (cofactor_of(op, operand))
        return may_be_zero(op, 1 - operand);
    return op->code != OP_DIV || may_be_zero(op, 0);
}

static ZeroGuard adjoint_guard(const ZeroGuards *guards, const Op *op, int operand) {
    ZeroGuard guard = seed_guard(guards, op, operand);
    FOR_EACH (Value *const, result, op->results)
        if (value_set_has(&guards->singularities.before_root, *result))
            guard.keeps_zero_factor =
                may_have_zero_factor(op, operand) && !hides_curvature(guards->activity, op);
    return guard;
}

// The argument is on the bound when it cancels for every input, as a*a + b*b - 2*a*b does on the
// diagonal of a kernel matrix. Otherwise there is a kink, whose slope on one side is 0.
bool holds_root_at_tie(const ZeroGuards *guards, const Op *op) {
    if ((op->code != OP_FMAX && op->code != OP_FMIN) ||
        guards->activity->question->is_differentiated_again)
        return false;
    const Value *bound = op_operand(op, !ir_is_constant(op_operand(op, 0)));
    FOR_EACH_USE (use, op_result(op)) {
        const Op *user = use->user;
        if (is_active_use(guards->activity, use) &&
            (use->position != 0 || !is_singular_at(user, bound) ||
             !value_set_has(&guards->singularities.roots, op_result(user))))
            return false;
    }
    return true;
}

ZeroGuard guard_of_operand(const ZeroGuards *guards, const Op *op, int operand) {
    return guards->activity->question->direction == DIRECTION_FORWARD
               ? tangent_guard(guards, op, operand)
               : adjoint_guard(guards, op, operand);
}

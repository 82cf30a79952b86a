// singularities.c: finds the roots, and follows their infinite partials both ways.
//
// The argument of a root is zero either because its operands *vanish* too, as in a sum of squares,
// or because they *cancel*, as in a difference. A search back through vanishing values soon ends at
// a zero factor. One through cancelling values may lead anywhere, so it enters neither inner loops
// nor the state of a simulation.
#include "analysis/numbers/singularities.h"

#include "analysis/numbers/functions.h"
#include "analysis/numbers/numbers.h"

static bool is_at_least(const Value *value, long double bound) {
    return value->kind == VALUE_FLOAT && value->real >= bound;
}

// ---- Roots ----

static bool is_nonlinear(const Value *value) {
    return value->kind == VALUE_RESULT && !has_constant_partials(value->op);
}

// Whether the value is a multiple of a difference whose series may start late, as in x - sin(x).
static bool may_lose_first_terms(const Activity *activity, const Value *value) {
    const Op *op = value->op;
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
    case OP_POW:
        return operand == 0 && !is_at_least(op_operand(op, 1), 1) && may_be_zero(op, 0);
    case OP_ATAN2:
        return may_be_zero(op, 0) && may_be_zero(op, 1);
    case OP_CPOW:
        return operand < 2;
    default:
        return has_any_trait(op, MATH_STEEP_AT_ZERO)
                   ? may_be_zero(op, 0)
                   : has_any_trait(op, MATH_STEEP_AT_ONE | MATH_BRANCH_POINT);
    }
}

bool is_singular_at(const Op *op, const Value *point) {
    if (has_any_trait(op, MATH_STEEP_AT_ONE))
        return ir_is_real(point, 1) || ir_is_real(point, -1);
    return op->code == OP_SQRT && ir_is_real(point, 0);
}

static bool may_vanish_unseen(const Extremes *extremes, const Value *value) {
    return value_set_has(&extremes->absorbed, value) || value_set_has(&extremes->discarded, value);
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

static bool is_root(const FlowGraph *graph, const Usage *usage, const Extremes *extremes,
                    const Op *op) {
    if (!has_adjoint(graph->activity, op) || undoes_cube(graph->activity, op))
        return false;
    if (op->code == OP_SQRT && graph->activity->question->follows_enzyme)
        return false;
    for (int i = 0; i < op->operands.count; i++)
        if (is_active(graph->activity, op_operand(op, i)) && may_be_singular(op, i))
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
    AT_ZERO_HARMLESS, // Its partial is zero, so its adjoint is too.
    AT_ZERO_VANISHES,
    AT_ZERO_CANCELS,
} AtZero;

// What an operand does where the op's result is zero.
static AtZero operand_at_zero(const FlowGraph *graph, const Op *op, int operand) {
    if (hides_curvature(graph->activity, op))
        return AT_ZERO_VANISHES;
    switch (op->code) {
    case OP_MUL:
        if (op_operand(op, 0) == op_operand(op, 1))
            return AT_ZERO_HARMLESS;
        return may_be_zero(op, operand) ? AT_ZERO_VANISHES : AT_ZERO_HARMLESS;
    case OP_DIV:
        return operand == 0 ? AT_ZERO_VANISHES : AT_ZERO_HARMLESS;
    case OP_POW:
        return operand == 0 && !is_at_least(op_operand(op, 1), 2) ? AT_ZERO_VANISHES
                                                                  : AT_ZERO_HARMLESS;
    case OP_ADD:
        return may_be_zero(op, 0) && may_be_zero(op, 1) ? AT_ZERO_VANISHES : AT_ZERO_CANCELS;
    case OP_FABS:
    case OP_HYPOT:
    case OP_EXP:
        return AT_ZERO_HARMLESS;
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
        return AT_ZERO_VANISHES;
    default:
        return AT_ZERO_CANCELS;
    }
}

static bool vanishes(const FlowGraph *graph, const Op *op, int operand) {
    return operand_at_zero(graph, op, operand) == AT_ZERO_VANISHES;
}

typedef struct {
    const FlowGraph *graph;
    const Extremes *extremes;
    const BitSet *roots;
    BitSet vanishing, cancelling, before_pole;
} RootSearch;

static Traversal through_cancellations(int depth) {
    return (Traversal){
        .is_backward = true, .spares_inner_loops = true, .depth = depth, .is_barred = scales_state};
}

static void search_from(RootSearch *search, const Op *op, int operand) {
    const FlowGraph *graph = search->graph;
    const Value *value = op_operand(op, operand), *result = op_result(op);
    Traversal to_zeros = {.is_backward = true, .passes = vanishes};
    bool is_root = value_set_has(search->roots, result) && may_be_singular(op, operand);
    bool hides_pole = may_vanish_unseen(search->extremes, result) &&
                      value_set_has(&search->extremes->absorbable, result) && is_pole(op, operand);
    if (is_root && has_any_trait(op, MATH_STEEP_AT_ONE)) {
        reach_from_value(graph, through_cancellations(depth_of(graph, op)), value,
                         &search->cancelling);
    } else if (is_root || (hides_pole && has_any_trait(op, MATH_FLATTENS))) {
        reach_from_value(graph, to_zeros, value, &search->vanishing);
    } else if (hides_pole) {
        to_zeros.stays_in_expression = true;
        reach_from_value(graph, to_zeros, value, &search->before_pole);
    }
}

static void search_at_depth(RootSearch *search, int depth) {
    const FlowGraph *graph = search->graph;
    FOR_EACH (Op *const, op, graph->arithmetic)
        for (int i = 0; depth_of(graph, *op) == depth && i < (*op)->operands.count; i++)
            search_from(search, *op, i);
    FOR_EACH (Op *const, op, graph->arithmetic)
        for (int i = 0; i < (*op)->operands.count; i++)
            if (value_set_has(&search->vanishing, op_result(*op)) &&
                operand_at_zero(graph, *op, i) == AT_ZERO_CANCELS)
                reach_from_value(graph, through_cancellations(depth), op_operand(*op, i),
                                 &search->cancelling);
}

static BitSet find_before_roots(const FlowGraph *graph, const Extremes *extremes,
                                const BitSet *roots) {
    RootSearch search = {.graph = graph, .extremes = extremes, .roots = roots};
    for (int depth = DEEPEST_LOOP; depth >= 0; depth--)
        search_at_depth(&search, depth);
    bitset_unite(graph->context, &search.vanishing, &search.cancelling);
    bitset_unite(graph->context, &search.vanishing, &search.before_pole);
    return search.vanishing;
}

// ---- Towards the outputs ----

Value *coefficient_of(const Singularities *singularities, const Op *op, int operand) {
    Value *cofactor = cofactor_of(op, operand);
    return cofactor && !value_set_has(&singularities->after_root, cofactor) ? cofactor : NULL;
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

static BitSet find_curved(const FlowGraph *graph, const Singularities *found) {
    const Activity *activity = graph->activity;
    BitSet curved = {0};
    Traversal traversal = {.is_backward = true, .within = &found->after_root};
    FOR_EACH (Op *const, op, activity->program->ops) {
        if (is_opaque_call(*op))
            reach_from_node(graph, traversal, call_node(activity->graph, *op), &curved);
        if (!is_real_arithmetic(*op) || !has_adjoint(activity, *op))
            continue;
        for (int i = 0; i < (*op)->operands.count; i++)
            if (!is_linear_in(found, *op, i))
                reach_from_value(graph, traversal, op_operand(*op, i), &curved);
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

static BitSet find_squared(const FlowGraph *graph, const Singularities *found) {
    BitSet squared = {0};
    Traversal traversal = {.is_backward = true, .passes = vanishes, .within = &found->curved};
    FOR_EACH (Op *const, op, graph->arithmetic)
        for (int i = 0; i < (*op)->operands.count; i++)
            if (flattens_zero(found, *op, i))
                reach_from_value(graph, traversal, op_operand(*op, i), &squared);
    return squared;
}

Singularities find_singularities(const FlowGraph *graph, const Usage *usage,
                                 const Extremes *extremes) {
    Singularities found = {0};
    FOR_EACH (Op *const, op, graph->arithmetic) {
        if (!is_root(graph, usage, extremes, *op))
            continue;
        FOR_EACH (Value *const, result, (*op)->results)
            bitset_add(graph->context, &found.roots, (*result)->index);
        Traversal nearby = {.spares_inner_loops = true, .depth = depth_of(graph, *op)};
        reach_from_results(graph, nearby, *op, &found.near_root);
        reach_from_results(graph, (Traversal){0}, *op, &found.after_root);
    }
    if (graph->activity->question->direction == DIRECTION_REVERSE) {
        found.before_root = find_before_roots(graph, extremes, &found.roots);
        found.curved = find_curved(graph, &found);
        found.squared = find_squared(graph, &found);
    }
    return found;
}

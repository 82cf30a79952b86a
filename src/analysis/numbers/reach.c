// reach.c: a search of the graph of dependence that keeps to a route.
#include "analysis/numbers/reach.h"

Value *cofactor_of(const Op *op, int operand) {
    bool is_product = op->code == OP_MUL || op->code == OP_FMA || op->code == OP_STRONG_MUL ||
                      op->code == OP_ZERO_MUL;
    return is_product && operand < 2 ? op_operand(op, 1 - operand) : NULL;
}

bool is_product_or_quotient(const Op *op) { return cofactor_of(op, 0) || op->code == OP_DIV; }

bool scales_state(const Terrain *terrain, const Op *op) {
    return is_product_or_quotient(op) && is_reached(&terrain->state, op_result(op));
}

static bool may_enter(const Terrain *terrain, const Route *route, int node) {
    const Value *value = value_of_node(terrain, node);
    if (route->within && !bitset_has(route->within, node))
        return false;
    if (!value || value->kind == VALUE_ARGUMENT)
        return !route->stays_in_expression || (value && !value->region->owner);
    if (route->is_barred && route->is_barred(terrain, value->op))
        return false;
    return !route->spares_inner_loops || !is_product_or_quotient(value->op) ||
           depth_of(terrain, value->op) <= route->depth;
}

static bool passes_between(const Terrain *terrain, const Route *route, const Value *operand,
                           const Value *result) {
    if (!route->passes || !result || result->kind != VALUE_RESULT ||
        !is_real_arithmetic(result->op))
        return true;
    for (int i = 0; i < result->op->operands.count; i++)
        if (op_operand(result->op, i) == operand && route->passes(terrain, result->op, i))
            return true;
    return false;
}

void reach_from_node(const Terrain *terrain, Route route, int node, BitSet *reached) {
    IntList pending = {0};
    if (may_enter(terrain, &route, node) && bitset_add(terrain->context, reached, node))
        PUSH(terrain->context, pending, node);
    while (pending.count) {
        node = POP(pending);
        IntList neighbours = neighbours_of(terrain->activity->dependence, node, !route.is_backward);
        FOR_EACH (const int, next, neighbours) {
            const Value *from = value_of_node(terrain, route.is_backward ? *next : node);
            const Value *to = value_of_node(terrain, route.is_backward ? node : *next);
            if (!bitset_has(reached, *next) && may_enter(terrain, &route, *next) &&
                passes_between(terrain, &route, from, to) &&
                bitset_add(terrain->context, reached, *next))
                PUSH(terrain->context, pending, *next);
        }
    }
}

void reach_from_value(const Terrain *terrain, Route route, const Value *value, BitSet *reached) {
    if (!ir_is_constant(value))
        reach_from_node(terrain, route, value->index, reached);
}

void reach_from_results(const Terrain *terrain, Route route, const Op *op, BitSet *reached) {
    FOR_EACH (Value *const, result, op->results)
        reach_from_value(terrain, route, *result, reached);
}

// reach.c: a search of the activity graph within the limits of a Traversal.
#include "analysis/numbers/flow.h"

Value *cofactor_of(const Op *op, int operand) {
    bool is_product = op->code == OP_MUL || op->code == OP_FMA || op->code == OP_STRONG_MUL ||
                      op->code == OP_ZERO_MUL;
    return is_product && operand < 2 ? op_operand(op, 1 - operand) : NULL;
}

static bool is_product_or_quotient(const Op *op) {
    return cofactor_of(op, 0) || op->code == OP_DIV;
}

bool scales_state(const FlowGraph *graph, const Op *op) {
    return is_product_or_quotient(op) && value_set_has(&graph->state, op_result(op));
}

static bool may_enter(const FlowGraph *graph, const Traversal *traversal, int node) {
    const Value *value = value_of_node(graph, node);
    if (traversal->within && !bitset_has(traversal->within, node))
        return false;
    if (!value || value->kind == VALUE_ARGUMENT)
        return !traversal->stays_in_expression || (value && !value->region->owner);
    if (traversal->is_barred && traversal->is_barred(graph, value->op))
        return false;
    return !traversal->spares_inner_loops || !is_product_or_quotient(value->op) ||
           depth_of(graph, value->op) <= traversal->depth;
}

static bool passes_between(const FlowGraph *graph, const Traversal *traversal, const Value *operand,
                           const Value *result) {
    if (!traversal->passes || !result || result->kind != VALUE_RESULT ||
        !is_real_arithmetic(result->op))
        return true;
    for (int i = 0; i < result->op->operands.count; i++)
        if (op_operand(result->op, i) == operand && traversal->passes(graph, result->op, i))
            return true;
    return false;
}

void reach_from_node(const FlowGraph *graph, Traversal traversal, int node, BitSet *reached) {
    IntList pending = {0};
    if (may_enter(graph, &traversal, node) && bitset_add(graph->context, reached, node))
        PUSH(graph->context, pending, node);
    while (pending.count) {
        node = POP(pending);
        IntList neighbours = neighbours_of(graph->activity->graph, node, !traversal.is_backward);
        FOR_EACH (const int, next, neighbours) {
            const Value *from = value_of_node(graph, traversal.is_backward ? *next : node);
            const Value *to = value_of_node(graph, traversal.is_backward ? node : *next);
            if (!bitset_has(reached, *next) && may_enter(graph, &traversal, *next) &&
                passes_between(graph, &traversal, from, to) &&
                bitset_add(graph->context, reached, *next))
                PUSH(graph->context, pending, *next);
        }
    }
}

void reach_from_value(const FlowGraph *graph, Traversal traversal, const Value *value,
                      BitSet *reached) {
    if (!ir_is_constant(value))
        reach_from_node(graph, traversal, value->index, reached);
}

void reach_from_results(const FlowGraph *graph, Traversal traversal, const Op *op,
                        BitSet *reached) {
    FOR_EACH (Value *const, result, op->results)
        reach_from_value(graph, traversal, *result, reached);
}

// worth.c: finds the functions for which blocks would be slower than colouring.
//
// A term costs a block one product where colouring spends one for each colour. But terms that pass
// through cells are multiplied one by one, for each row that the cell reaches. That is cheap from
// one loop to the next, and ruinous along a recurrence, where a cell soon reaches every row.
#include "transform/blocks/flows.h"

#include "analysis/loops/chain.h"
#include "analysis/loops/scratch.h"
#include "analysis/slice.h"

static bool compares_varied_floats(const Activity *activity, Value *condition) {
    ValueList slice = slice_of(context_of(activity), condition, SLICE_CONTROL);
    FOR_EACH (Value *const, value, slice)
        if ((*value)->op && (*value)->op->operands.count &&
            is_float(op_operand((*value)->op, 0)->type) &&
            has_varied_operand(activity->graph, (*value)->op))
            return true;
    return false;
}

bool is_decided_by_inputs(const Activity *activity, const Op *op) {
    for (op = op_enclosing(op); op && op->code == OP_IF; op = op_enclosing(op))
        if (compares_varied_floats(activity, op_operand(op, 0)))
            return true;
    return false;
}

static bool depends_on_carried(const BlockFlows *flows, const Value *value, const Op *loop,
                               BitSet *visited) {
    if (!value_set_has(&flows->needed, value) || !ir_is_defined_within(value, loop) ||
        !bitset_add(context_of(flows->activity), visited, value->index))
        return false;
    const Op *op = ir_defining_op(value);
    Value *choices[2];
    if (op == loop)
        return true;
    if (ir_choices(value, choices))
        return depends_on_carried(flows, choices[0], loop, visited) ||
               depends_on_carried(flows, choices[1], loop, visited);
    FOR_EACH (Use *const, use, op->operands)
        if (depends_on_carried(flows, (*use)->value, loop, visited))
            return true;
    return false;
}

// A short inner loop may carry a product or two, as over the reactants of a reaction.
static bool carries_recurrence(const BlockFlows *flows, const Op *loop) {
    int allowed = loop->code == OP_FOR && op_innermost_loop(op_enclosing(loop)) ? 2 : 0;
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        allowed -= value_set_has(&flows->cut, carried.argument) &&
                   depends_on_carried(flows, carried.next, loop, &(BitSet){0}) &&
                   !find_chain(&(Chain){0}, context_of(flows->activity), loop, i);
    }
    return allowed < 0;
}

static bool gives_terms(const BlockFlows *flows, const Op *loop, const BlockSide *side) {
    for (int i = loop->index; i <= loop->last_index; i++)
        if (flows->writes[i] && flows->writes[i]->side == side &&
            flows->writes[i]->has_contributions)
            return true;
    return false;
}

static bool reuses_memory(const BlockFlows *flows, const Op *loop) {
    PointerSet *seen = NULL;
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        if (op->code != OP_LOAD || !value_set_has(&flows->cut, op_result(op)))
            continue;
        const BlockSide *side = side_at(flows, op_operand(op, 0));
        if (pointer_set_add(context_of(flows->activity), &seen, side) &&
            gives_terms(flows, loop, side) &&
            !(loop->code == OP_FOR && is_partitioned(flows->activity, loop, side->object, NULL)))
            return true;
    }
    return false;
}

// As in the product of a matrix and a vector. Two such loops in a row would take cubic memory.
static bool rereads_whole_array(const Op *load) {
    const Op *inner = op_innermost_loop(load);
    const Op *outer = inner ? op_innermost_loop(op_enclosing(inner)) : NULL;
    if (!outer)
        return false;
    Polynomial offset = address_of(op_operand(load, 0)).offset;
    FOR_EACH_FACTOR (factor, offset)
        if (ir_is_defined_within(*factor, outer) && loop_of_counter(*factor) != inner)
            return false;
    return has_counter_of(offset, inner) && has_bounds_outside(inner, outer);
}

// The blocks would then change from call to call, and each change has all the slots looked up
// again.
static bool runs_as_inputs_decide(const BlockFlows *flows, const Op *loop) {
    bool has_terms = false;
    for (int i = loop->index + 1; i <= loop->last_index; i++)
        has_terms |= flows->contributions[i] != NULL;
    return has_terms && loop->code == OP_LOOP &&
           compares_varied_floats(flows->activity, loop_condition(loop));
}

void weigh_blocks(BlockFlows *flows) {
    FOR_EACH_NESTED_OP (op, flows->activity->program->entry->body) {
        bool is_read = op->code == OP_LOAD && value_set_has(&flows->cut, op_result(op));
        if (is_read && rereads_whole_array(op))
            give_up(flows, "each iteration reads all of an array that an earlier loop wrote");
        if (is_read && flows->problem->is_hessian && !side_at(flows, op_operand(op, 0))->space)
            give_up(flows, "the gradient reads its own sums");
        if (!op_is_loop(op))
            continue;
        if (carries_recurrence(flows, op))
            give_up(flows, "a loop carries a recurrence");
        if (!op_innermost_loop(op_enclosing(op)) && reuses_memory(flows, op))
            give_up(flows, "a loop reads derivatives that it has written to an array");
        if (runs_as_inputs_decide(flows, op))
            give_up(flows, "the inputs decide how often a loop runs");
    }
}

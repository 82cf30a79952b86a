// chain.c: follows a carried value round its loop, to see whether it is a sum.
#include "analysis/loops/chain.h"

bool is_in_chain(const Chain *chain, const Value *value) {
    return value_map_find(&chain->members, value) != NULL;
}

bool is_addition(const Op *op) {
    return op->code == OP_ADD || op->code == OP_SUB || op->code == OP_SUM ||
           (op->code == OP_OR && op_result(op)->type->kind == TYPE_BOOL);
}

static void add_member(Chain *chain, Value *value) {
    if (is_in_chain(chain, value))
        return;
    value_map_set(&chain->members, value, value);
    PUSH(chain->context, chain->list, value);
}

// Fails if the use does anything but pass the sum on.
static bool follow_use(Chain *chain, const Use *use) {
    const Op *op = use->user, *owner = op->code == OP_YIELD ? op_enclosing(op) : op;
    if (owner == chain->loop)
        return use->position == chain->position;
    if (is_addition(op) || op->code == OP_SELECT) {
        add_member(chain, op_result(op));
        return op->code != OP_SUB || use->position == 0;
    }
    Destinations destinations = use_destinations(use);
    FOR_EACH (Value *, member, destinations)
        add_member(chain, *member);
    return destinations.count > 0;
}

// A flag that is set has had true added to it.
static bool holds_sum(const Chain *chain, const Value *value) {
    return is_in_chain(chain, value) || (value->type->kind == TYPE_BOOL && ir_is_integer(value, 1));
}

// Whether the member holds the old sum exactly once, on every path.
static bool continues_sum(const Chain *chain, const Value *value) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op)
        return true;
    if (is_addition(op))
        return is_in_chain(chain, op_operand(op, 0)) != is_in_chain(chain, op_operand(op, 1));
    if (op->code == OP_SELECT)
        return !is_in_chain(chain, op_operand(op, 0)) && holds_sum(chain, op_operand(op, 1)) &&
               holds_sum(chain, op_operand(op, 2));
    for (int i = 0; i < op->region_count; i++)
        if (!holds_sum(chain, op_yielded(op, i, value->position)))
            return false;
    return op->code == OP_IF || is_in_chain(chain, loop_carried(op, value->position).initial);
}

bool find_chain(Chain *chain, Context *context, const Op *loop, int position) {
    *chain = (Chain){context, loop, position, .members = {.context = context}};
    Carried carried = loop_carried(loop, position);
    add_member(chain, carried.argument);
    for (int i = 0; i < chain->list.count; i++)
        FOR_EACH_USE (use, chain->list.items[i])
            if (!follow_use(chain, use))
                return false;
    FOR_EACH (Value *, member, chain->list)
        if (!continues_sum(chain, *member))
            return false;
    return is_in_chain(chain, carried.next) && is_real_type(lane_type(carried.argument->type));
}

bool may_be_reordered(const Chain *chain) {
    FOR_EACH (Value *const, member, chain->list) {
        const Op *op = (*member)->kind == VALUE_RESULT ? (*member)->op : NULL;
        if (op && is_addition(op) && op->code != OP_SUM && !(op->flags & OP_RELAXED))
            return false;
    }
    return is_float(lane_type(chain->list.items[0]->type));
}

Value *neutral_term(Module *module, const Type *type) {
    return is_float(lane_type(type)) ? ir_real(module, type, -0.0L) : ir_zero(module, type);
}

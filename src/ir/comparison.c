// comparison.c: the table of the six comparisons.
#include "ir/comparison.h"

static const struct {
    Opcode code;
    unsigned orders;
} comparisons[] = {
    {OP_EQ, ORDER_EQUAL},   {OP_NE, ORDER_LESS | ORDER_GREATER | ORDER_UNORDERED},
    {OP_LT, ORDER_LESS},    {OP_LE, ORDER_LESS | ORDER_EQUAL},
    {OP_GT, ORDER_GREATER}, {OP_GE, ORDER_GREATER | ORDER_EQUAL},
};

unsigned comparison_orders(Opcode code) {
    for (int i = 0; i < COUNT_OF(comparisons); i++)
        if (comparisons[i].code == code)
            return comparisons[i].orders;
    return 0;
}

unsigned swapped_orders(unsigned orders) {
    return (orders & (ORDER_EQUAL | ORDER_UNORDERED)) | (orders & ORDER_LESS ? ORDER_GREATER : 0) |
           (orders & ORDER_GREATER ? ORDER_LESS : 0);
}

unsigned possible_orders(const Type *type) {
    return ORDER_LESS | ORDER_EQUAL | ORDER_GREATER | (is_float(type) ? ORDER_UNORDERED : 0);
}

Order order_of_numbers(long double x, long double y) {
    if (x < y)
        return ORDER_LESS;
    if (x > y)
        return ORDER_GREATER;
    return x == y ? ORDER_EQUAL : ORDER_UNORDERED;
}

bool comparison_holds(Opcode code, long double x, long double y) {
    return (comparison_orders(code) & order_of_numbers(x, y)) != 0;
}

Opcode opposite_comparison(Opcode code, unsigned possible) {
    for (int i = 0; i < COUNT_OF(comparisons); i++)
        if ((comparisons[i].orders & possible) == (~comparison_orders(code) & possible))
            return comparisons[i].code;
    return OP_COUNT;
}

bool op_is_ordering(const Op *op) {
    return op_is_comparison(op) && op->code != OP_EQ && op->code != OP_NE;
}

int lesser_operand(const Op *ordering, bool truth) {
    return (ordering->code == OP_LT || ordering->code == OP_LE) != truth;
}

bool tests_for_nan(const Op *op) {
    if (op->code == OP_EQ || op->code == OP_NE)
        return op_operand(op, 0) == op_operand(op, 1);
    return op->code == OP_ISNAN || op->code == OP_ISFINITE;
}

bool is_chosen(const Value *value) {
    return ir_defined_by(value, OP_IF) || ir_defined_by(value, OP_SELECT);
}

Value *chosen_way(const Value *choice, bool truth) {
    const Op *op = choice->op;
    return op->code == OP_SELECT ? op_operand(op, truth ? 1 : 2)
                                 : op_operand(op->regions[!truth]->last, choice->position);
}

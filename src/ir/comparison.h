// comparison.h: what each comparison means, as the set of outcomes for which it holds.
#ifndef ADC_IR_COMPARISON_H
#define ADC_IR_COMPARISON_H

#include "ir/ir.h"

// The outcomes of comparing two values, as a set.
typedef enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4, ORDER_UNORDERED = 8 } Order;

Order order_of_numbers(long double x, long double y);
unsigned swapped_orders(unsigned orders);
unsigned possible_orders(const Type *type);

unsigned comparison_orders(Opcode code); // Those for which it holds; none if it is no comparison.
bool comparison_holds(Opcode code, long double x, long double y);
// The comparison that holds for the others of the `possible` orders, or OP_COUNT if none does.
Opcode opposite_comparison(Opcode code, unsigned possible);

static inline bool op_is_comparison(const Op *op) { return comparison_orders(op->code) != 0; }
bool op_is_ordering(const Op *op);                  // A comparison other than == and !=.
int lesser_operand(const Op *ordering, bool truth); // Its position, given the outcome.
bool tests_for_nan(const Op *op);                   // Of its first operand.

bool is_chosen(const Value *value);                 // It comes from an IF or a SELECT.
Value *chosen_way(const Value *choice, bool truth); // What it is, given its condition.

#endif

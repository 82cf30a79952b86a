// fold.h: the local rewrites of which `fold_operations` is made.
#ifndef ADC_OPT_FOLD_H
#define ADC_OPT_FOLD_H

#include "ir/clone.h"
#include "ir/comparison.h"

// Each of these looks at one pure op, with `b` placed before it. It gives a simpler value to use in
// place of the op's result, or null, and adds ops only if it gives one.
Value *fold_integer_op(Builder *b, const Op *op);
Value *fold_logic_op(Builder *b, const Op *op);
Value *fold_comparison(Builder *b, const Op *op);
Value *fold_select(Builder *b, const Op *op);
Value *fold_float_op(Builder *b, const Op *op);
Value *fold_conversion(Builder *b, const Op *op);
Value *fold_narrowing(Builder *b, const Op *op);
Value *fold_address(Builder *b, const Op *op);
Value *fold_lanes_op(Builder *b, const Op *op);
Value *fold_load(Builder *b, const Op *load);

// Each of these may replace the op or change it in place, and returns whether it did.
bool fold_branch(Module *module, Op *branch);
bool fold_loop(Module *module, Op *loop);
// Merges into `branch` a later IF whose outcome it decides.
bool thread_branch(Module *module, Op *branch);

// Builders that give the folded value. They may leave dead ops behind.
Value *folded_unary(Builder *b, Opcode code, Value *x);
Value *folded_binary(Builder *b, Opcode code, Value *x, Value *y);
Value *folded_clone(Builder *b, const Op *op, ValueMap *map); // Of a pure op with one result.
Value *folded_offset(Builder *b, Value *x, int64_t offset);   // x + offset
Value *folded_compare(Builder *b, Opcode comparison, Value *x, int number);
Value *folded_select(Builder *b, Value *condition, Value *if_true, Value *if_false);
Value *folded_convert(Builder *b, Value *value, const Type *type);
Value *folded_lane(Builder *b, Value *lanes, int index);
Value *folded_maximum(Builder *b, Value *x, Value *y);
Value *folded_minimum(Builder *b, Value *x, Value *y);
Value *folded_trip_count(Builder *b, Value *lower, Value *upper);
Value *folded_divide_up(Builder *b, Value *x, int64_t divisor); // Rounds up, if x is not negative.
// Takes an array from a tape. The count may have any integer type.
Value *folded_take(Builder *b, Value *tape, const Type *element, Value *count, const char *name);

// Puts the ops of one of `owner`'s regions in its place, and what they yield in place of its
// results.
void replace_with_region(Op *owner, Region *region);

// An integer as `base + offset`. The base of a constant is null.
typedef struct {
    Value *base;
    int64_t offset;
} Offset;

Offset split_offset(Value *value);
// Whether it is a constant so small that the sum or the product of two cannot overflow.
bool is_modest(const Value *value);

#endif

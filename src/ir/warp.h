// warp.h: builds and reads the ops of a warp, which ops.def describes.
#ifndef ADC_IR_WARP_H
#define ADC_IR_WARP_H

#include "ir/builder.h"

enum { NARROW_WARP = 32, WIDE_WARP = 64 };
enum { SHUFFLE_VALUE, SHUFFLE_AMOUNT, SHUFFLE_WIDTH }; // The positions of the operands.

// The threads of the target's warps. It is 0 for OpenCL, which has none, and for HIP if the chipset
// is not known. Ops on warps of 32 serve all of CUDA and HIP: each takes half of a wide warp.
int target_warp_size(const Target *target);

static inline Value *mask_of(const Op *op) { return op_operand(op, op->operands.count - 1); }
int warp_size_of(const Value *mask);
Value *ir_full_mask(Builder *b, int warp_size);

// Which thread a shuffle reads from.
typedef struct {
    Opcode code;
    Value *amount, *width, *mask; // A null width stands for the whole warp.
} Shuffle;

Shuffle shuffle_of(const Op *op);
Value *ir_shuffle(Builder *b, Shuffle shuffle, Value *value); // It takes lanes too.
Value *ir_ballot(Builder *b, Value *condition, Value *mask);
Value *ir_mask_has(Builder *b, Value *mask, Value *rank);

#endif

// partial.c: the arithmetic that scales a seed by a partial derivative.
#include "transform/derive/rules.h"

#include "transform/derive/shadow.h"

static Value *divide_seed(Builder *b, Value *seed, Value *divisor, bool is_strong) {
    return ir_binary(b, is_strong ? OP_STRONG_DIV : OP_DIV, seed, spread_like(b, divisor, seed));
}

static Value *scale_seed(Builder *b, Value *seed, Value *scalar, bool is_strong,
                         bool keeps_zero_factor) {
    Value *factor = spread_like(b, scalar, seed);
    if (!keeps_zero_factor)
        return ir_binary(b, is_strong ? OP_STRONG_MUL : OP_MUL, seed, factor);
    return ir_binary(b, is_strong ? OP_ZERO_MUL : OP_STRONG_MUL, factor, seed);
}

Value *apply_partial(Builder *b, Partial partial, Value *seed, bool strong_zero) {
    Builder relaxed = *b;
    relaxed.flags |= OP_RELAXED;
    bool is_strong = strong_zero || partial.keeps_zero_seed;
    if (partial.divisor && !partial.divides_last)
        seed = divide_seed(&relaxed, seed, partial.divisor, is_strong);
    if (partial.factor)
        seed = scale_seed(&relaxed, seed, partial.factor, is_strong, partial.keeps_zero_factor);
    if (partial.second_factor)
        seed =
            scale_seed(&relaxed, seed, partial.second_factor, is_strong, partial.keeps_zero_factor);
    if (partial.divisor && partial.divides_last)
        seed = divide_seed(&relaxed, seed, partial.divisor, is_strong || partial.keeps_zero_factor);
    return partial.is_negative ? ir_neg(&relaxed, seed) : seed;
}

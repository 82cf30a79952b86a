// partial.c: the arithmetic that scales a seed by a partial derivative.
#include "transform/partial.h"

#include "transform/shadow.h"

static Value *divide_seed(Builder *b, Value *seed, Value *divisor, bool is_strong) {
    return ir_binary(b, is_strong ? OP_STRONG_DIV : OP_DIV, seed, spread_like(b, divisor, seed));
}

static Value *scale_seed(Builder *b, Value *seed, Partial partial, bool is_strong) {
    Value *factor = spread_like(b, partial.factor, seed);
    if (!partial.keeps_zero_factor)
        return ir_binary(b, is_strong ? OP_STRONG_MUL : OP_MUL, seed, factor);
    if (!is_strong)
        return ir_binary(b, OP_STRONG_MUL, factor, seed);
    Value *is_zero = ir_binary(b, OP_EQ, partial.factor, ir_constant(b, partial.factor, 0));
    // Either arm is a product, since a factor that is zero may still have a derivative.
    Value *product = ir_binary(b, OP_STRONG_MUL, seed, factor);
    return ir_select(b, is_zero, ir_binary(b, OP_STRONG_MUL, factor, seed), product);
}

Value *apply_partial(Builder *b, Partial partial, Value *seed, bool strong_zero) {
    Builder relaxed = *b;
    relaxed.flags |= OP_RELAXED;
    bool is_strong = strong_zero || partial.keeps_zero_seed;
    if (partial.divisor && !partial.divides_last)
        seed = divide_seed(&relaxed, seed, partial.divisor, is_strong);
    if (partial.factor)
        seed = scale_seed(&relaxed, seed, partial, is_strong);
    if (partial.second_factor)
        seed = scale_seed(&relaxed, seed, (Partial){.factor = partial.second_factor}, is_strong);
    if (partial.divisor && partial.divides_last)
        seed = divide_seed(&relaxed, seed, partial.divisor, is_strong || partial.keeps_zero_factor);
    return partial.is_negative ? ir_neg(&relaxed, seed) : seed;
}

// x86_arithmetic.c: the meanings of x86's own conversions, roundings and sums across lanes.
#include "frontend/intrinsics/intrinsics.h"

#include <math.h>

// ---- Conversions ----

// What does not fit, and a NaN, become the least integer.
static Value *to_integer(const Intrinsic *in, Value *x) {
    Builder *b = in->b;
    Value *limit = ir_constant(b, x, ldexpl(1, type_digits(in->element)));
    Value *fits = ir_binary(b, OP_LT, ir_unary(b, OP_FABS, x), limit);
    return ir_convert(b, ir_select(b, fits, x, ir_negated_real(b->module, limit)), in->element);
}

// The detail is the op that rounds a float to an integer. Lanes that have no source are zero.
ValueList convert_lanes(const Intrinsic *in) {
    ValueList sources = in->arguments[0], lanes = {0};
    FOR_EACH_LANE (i, in->lowering, in->length < sources.count ? in->length : sources.count) {
        Value *x = sources.items[i];
        x = is_float(x->type) && is_integer(in->element)
                ? to_integer(in, ir_unary(in->b, (Opcode)in->row->detail, x))
                : convert_scalar(in->lowering, x, in->element);
        PUSH(in->lowering->context, lanes, x);
    }
    return lanes;
}

// The immediate has the direction, whether to follow the rounding mode instead, and above those
// how many binary places to keep.
Value *round_as_told(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    static const Opcode directions[] = {OP_NEARBYINT, OP_FLOOR, OP_CEIL, OP_TRUNC};
    enum { BY_MODE = 4 };
    Builder *b = in->b;
    Opcode code = immediate(in) & BY_MODE ? OP_NEARBYINT : directions[immediate(in) % 4];
    int places = in->row->detail ? immediate(in) >> 4 : 0;
    if (!places)
        return ir_unary(b, code, x[0]);
    Value *scale = ir_constant(b, x[0], ldexpl(1, places)), *scaled = ir_mul(b, x[0], scale);
    Value *rounded = ir_div(b, ir_unary(b, code, scaled), scale);
    return ir_select(b, ir_unary(b, OP_ISINF, scaled), x[0], rounded);
}

// ---- Exponents. These are estimates, so they need to be right only where they have a slope. ----

Value *scale_by_power(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    return ir_mul(in->b, x[0], ir_unary(in->b, OP_EXP2, ir_unary(in->b, OP_FLOOR, x[1])));
}

// The first immediate says the interval, and the second whether to drop the sign.
Value *mantissa_in_interval(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    enum { ONE_TO_TWO, HALF_TO_TWO, HALF_TO_ONE, AROUND_ONE };
    Builder *b = in->b;
    Value *mantissa = ir_unary(b, OP_MANTISSA, x[0]), *size = ir_unary(b, OP_FABS, mantissa);
    Value *parity = ir_binary(b, OP_AND, ir_unary(b, OP_EXPONENT, x[0]), ir_int(b, 1));
    int interval = (int)x[1]->integer % 4;
    Value *doubles = ir_bool(b->module, interval == ONE_TO_TWO);
    if (interval == HALF_TO_TWO)
        doubles = ir_compare_with_zero(b, OP_NE, parity);
    else if (interval == AROUND_ONE)
        doubles = ir_binary(b, OP_LT, size, ir_constant(b, size, 0.75));
    Value *factor = ir_select(b, doubles, ir_constant(b, size, 2), ir_constant(b, size, 1));
    return ir_mul(b, immediate(in) % 2 ? size : mantissa, factor);
}

// ---- Across lanes ----

// The products that the immediate's upper half names are added in pairs, within each block.
static Value *sum_of_products(const Intrinsic *in, int first, int count) {
    if (count > 1) {
        Value *low = sum_of_products(in, first, count / 2);
        return ir_add(in->b, low, sum_of_products(in, first + count / 2, count / 2));
    }
    if (!(immediate(in) >> (4 + first % lanes_in_block(in)) & 1))
        return ir_zero(in->b->module, in->element);
    return combine_lanes(in, OP_MUL, in->arguments[0].items[first], in->arguments[1].items[first]);
}

ValueList dot_product(const Intrinsic *in) {
    ValueList lanes = {0};
    for (int first = 0; first < in->length; first += lanes_in_block(in)) {
        Value *sum = sum_of_products(in, first, lanes_in_block(in));
        for (int i = 0; i < lanes_in_block(in); i++)
            PUSH(in->lowering->context, lanes,
                 immediate(in) >> i & 1 ? sum : ir_zero(in->b->module, in->element));
    }
    return lanes;
}

static Value *neutral_lane(const Intrinsic *in, Opcode code) {
    static const float neutrals[] = {
        [OP_ADD] = 0, [OP_MUL] = 1, [OP_LT] = INFINITY, [OP_GT] = -INFINITY};
    return ir_real(in->b->module, in->element, neutrals[code]);
}

// No instruction does this. Both compilers combine the upper half with the lower, over and over.
ValueList reduce_by_halves(const Intrinsic *in) {
    Opcode code = (Opcode)in->row->detail;
    ValueList lanes = {0};
    for (int i = 0; i < in->arguments[0].count; i++) {
        Value *lane = in->arguments[0].items[i];
        if (in->mask)
            lane = ir_select(in->b, lane_takes_part(in, i), lane, neutral_lane(in, code));
        PUSH(in->lowering->context, lanes, lane);
    }
    while (lanes.count > 1) {
        lanes.count /= 2;
        for (int i = 0; i < lanes.count; i++)
            lanes.items[i] = combine_lanes(in, code, lanes.items[lanes.count + i], lanes.items[i]);
    }
    return lanes;
}

// Whether no lane has its sign set in both arguments; or with detail 1, in the second alone.
ValueList test_signs(const Intrinsic *in) {
    Value *any = ir_bool(in->b->module, false);
    for (int i = 0; i < in->arguments[0].count; i++) {
        Value *first = is_top_bit_set(in, in->arguments[0].items[i]);
        first = in->row->detail ? ir_unary(in->b, OP_NOT, first) : first;
        Value *both =
            ir_binary(in->b, OP_AND, first, is_top_bit_set(in, in->arguments[1].items[i]));
        any = ir_binary(in->b, OP_OR, any, both);
    }
    return one_lane(in, ir_unary(in->b, OP_NOT, any));
}

// against_mpfr.c: compares truncated arithmetic with MPFR's: for all operands in formats of up to 8
// bits, and otherwise for random ones. The runner gives the formats as CASES.
#include "operations.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <mpfr.h>

typedef struct {
    const char *name;
    Operate *operate;
    int exponent_bits, mantissa_bits, bias;
    double largest, overflow; // What a positive number that is too large becomes.
    bool has_negative_zero, saturates;
} Case;

#define CASE(name, ...) Operate operate_##name;
#ifndef CASES
#define CASES CASE(f16, 5, 10, 15, 65504, INFINITY, true, false)
#endif
CASES
#undef CASE
#define CASE(name, ...) {#name, operate_##name, __VA_ARGS__},
static const Case cases[] = {CASES};

typedef struct {
    const Case *format;
    mpfr_t operands[3], result;
    uint64_t random;
    long *traps; // By operation: how often a result that is rounded to double first goes wrong.
} Oracle;

// ---- The oracle ----

// MPFR has no limit above here, since the formats differ in what they do there.
static long double finish(Oracle *oracle, int direction) {
    const Case *format = oracle->format;
    mpfr_exp_t least = mpfr_get_emin();
    mpfr_set_emin(2 - format->bias - format->mantissa_bits);
    mpfr_subnormalize(oracle->result, mpfr_check_range(oracle->result, direction, MPFR_RNDN),
                      MPFR_RNDN);
    mpfr_set_emin(least);
    bool is_negative = mpfr_signbit(oracle->result);
    double value = mpfr_get_d(oracle->result, MPFR_RNDN);
    if (fabs(value) > format->largest)
        value = copysign(format->saturates && !mpfr_inf_p(oracle->result) ? format->largest
                                                                          : format->overflow,
                         is_negative ? -1 : 1);
    return value == 0 && !format->has_negative_zero ? 0 : value;
}

static long double rounded(Oracle *oracle, long double x) {
    return finish(oracle, mpfr_set_ld(oracle->result, x, MPFR_RNDN));
}

static long double expected(Oracle *oracle, Operation operation) {
    mpfr_ptr result = oracle->result;
    mpfr_srcptr x = oracle->operands[0], y = oracle->operands[1], z = oracle->operands[2];
    switch (operation) {
    case ADD:
        return finish(oracle, mpfr_add(result, x, y, MPFR_RNDN));
    case SUBTRACT:
        return finish(oracle, mpfr_sub(result, x, y, MPFR_RNDN));
    case MULTIPLY:
        return finish(oracle, mpfr_mul(result, x, y, MPFR_RNDN));
    case DIVIDE:
        return finish(oracle, mpfr_div(result, x, y, MPFR_RNDN));
    case ROOT:
        return finish(oracle, mpfr_sqrt(result, x, MPFR_RNDN));
    default:
        return finish(oracle, mpfr_fma(result, x, y, z, MPFR_RNDN));
    }
}

// ---- Comparing ----

static bool is_same(long double x, long double y) {
    return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
}

static void require(const Case *format, Operation operation, const char *type,
                    const Number *operands, long double got, long double want) {
    bool has_no_nan = isfinite(format->overflow);
    if (isnan(want) && has_no_nan ? got == 0 : is_same(got, want))
        return;
    printf("%s, operation %d in %s of %La, %La, %La: %La, not %La\n", format->name, operation, type,
           operands[0].extended, operands[1].extended, operands[2].extended, got, want);
    exit(EXIT_FAILURE);
}

static void count_traps(Oracle *oracle, Operation operation, double x, double y, long double want) {
    const double naive[] = {x + y, x - y, x * y, x / y, sqrt(fabs(x))};
    if (operation != FUSE && !isnan(want))
        oracle->traps[operation] += !is_same(rounded(oracle, naive[operation]), want);
}

// An fma is rounded once only where double holds the product; a float's is not, as on a GPU.
static void compare(Oracle *oracle, double x, double y, double z) {
    const Case *format = oracle->format;
    const Number operands[] = {{(float)x, x, x}, {(float)y, y, y}, {(float)z, z, z}};
    bool fits_float = format->exponent_bits <= 8 && format->mantissa_bits <= 23 &&
                      format->exponent_bits + format->mantissa_bits < 31;
    bool fuses = format->exponent_bits <= 9 && format->mantissa_bits <= 24;
    for (int i = 0; i < 3; i++)
        mpfr_set_d(oracle->operands[i], operands[i].twice, MPFR_RNDN);
    for (Operation operation = 0; operation < (fuses ? OPERATION_COUNT : FUSE); operation++) {
        Number got;
        format->operate(operation, operands, &got);
        long double want = expected(oracle, operation);
        require(format, operation, "double", operands, got.twice, want);
        require(format, operation, "long double", operands, got.extended, want);
        if (fits_float && operation != FUSE)
            require(format, operation, "float", operands, got.single, want);
        if (format->mantissa_bits > 24)
            count_traps(oracle, operation, x, y, want);
    }
}

// ---- Operands ----

static uint64_t draw(Oracle *oracle) {
    oracle->random = oracle->random * 6364136223846793005U + 1442695040888963407U;
    return oracle->random >> 11 ^ oracle->random >> 40;
}

// Codes beyond the largest give whatever the format has there.
static double number(Oracle *oracle, bool is_negative, uint64_t exponent, uint64_t mantissa) {
    const Case *format = oracle->format;
    uint64_t digits = mantissa | (uint64_t)(exponent > 0) << format->mantissa_bits;
    double size =
        ldexp((double)digits, (int)(exponent + !exponent) - format->bias - format->mantissa_bits);
    if (size > format->largest)
        size = mantissa && isinf(format->overflow) ? NAN : format->overflow;
    return (double)rounded(oracle, is_negative ? -size : size);
}

static double coded(Oracle *oracle, uint64_t code) {
    int bits = oracle->format->mantissa_bits, exponent_bits = oracle->format->exponent_bits;
    return number(oracle, code >> (bits + exponent_bits) & 1,
                  (code >> bits) % (1U << exponent_bits), code % (UINT64_C(1) << bits));
}

static void compare_all(Oracle *oracle, int count) {
    double values[256] = {0};
    for (int code = 0; code < count; code++)
        values[code] = coded(oracle, (uint64_t)code);
    for (int i = 0; i < count * count; i++)
        compare(oracle, values[i / count], values[i % count], values[draw(oracle) % count]);
}

// Mantissas with long runs of one digit come close to ties.
static double draw_number(Oracle *oracle, int64_t exponent) {
    const Case *format = oracle->format;
    uint64_t mantissa = draw(oracle), run = (UINT64_C(1) << draw(oracle) % 53) - 1;
    uint64_t choices[] = {mantissa, mantissa, mantissa & ~run, (mantissa & 3) | ~run,
                          mantissa & run};
    int64_t top = (1 << format->exponent_bits) - 1;
    exponent = exponent < 0 ? 0 : exponent;
    return number(oracle, draw(oracle) & 1, (uint64_t)(exponent > top ? top : exponent),
                  choices[draw(oracle) % 5] % (UINT64_C(1) << format->mantissa_bits));
}

// The second operand is of a like size, or takes the product or the quotient near to underflow.
static void compare_some(Oracle *oracle, int count) {
    const Case *format = oracle->format;
    for (int i = 0; i < count; i++) {
        int64_t first = (int64_t)(draw(oracle) % (1U << format->exponent_bits));
        int64_t shift = (int64_t)(draw(oracle) % (uint64_t)(format->mantissa_bits + 4));
        const int64_t seconds[] = {first - shift, format->bias - first - shift,
                                   first + format->bias + shift, first};
        double x = draw_number(oracle, first), y = draw_number(oracle, seconds[i % 4]);
        compare(oracle, x, y, draw_number(oracle, i % 8 < 4 ? first : shift));
    }
}

// Wide operands are rounded once. These lie just beside a tie, where a second rounding would tell.
static void compare_wide_operands(Oracle *oracle, int count) {
    const Case *format = oracle->format;
    for (int i = 0; i < count; i++) {
        double near = fabs(coded(oracle, draw(oracle) << 20 ^ draw(oracle)));
        int exponent =
            isnormal(near) && ilogb(near) > -format->bias ? ilogb(near) : 1 - format->bias;
        long double tie = near + ldexpl(1, exponent - format->mantissa_bits - 1);
        long double x = nextafterl(tie, i % 2 ? INFINITY : 0);
        double twice = nextafter((double)tie, i % 2 ? INFINITY : 0);
        Number operands[] = {{1, twice, x}, {1, 1, 1}, {1, 1, 1}}, got;
        format->operate(MULTIPLY, operands, &got);
        require(format, MULTIPLY, "double", operands, got.twice, rounded(oracle, twice));
        require(format, MULTIPLY, "long double", operands, got.extended, rounded(oracle, x));
    }
}

int main(void) {
    long traps[OPERATION_COUNT] = {0};
    for (const Case *format = cases; format < cases + sizeof cases / sizeof *cases; format++) {
        Oracle oracle = {format, .random = 1, .traps = traps};
        mpfr_inits2(53, oracle.operands[0], oracle.operands[1], oracle.operands[2], NULL);
        mpfr_init2(oracle.result, format->mantissa_bits + 1);
        int bits = 1 + format->exponent_bits + format->mantissa_bits;
        if (bits <= 8)
            compare_all(&oracle, 1 << bits);
        else
            compare_some(&oracle, 20000);
        compare_wide_operands(&oracle, 2000);
        mpfr_clears(oracle.operands[0], oracle.operands[1], oracle.operands[2], oracle.result,
                    NULL);
    }
    for (Operation operation = 0; operation < FUSE; operation++)
        printf("%ld\n", traps[operation]);
    return EXIT_SUCCESS;
}

// time_narrow.c: times narrow.c when truncated, and with a call to MPFR for each operation, and
// prints the best nanoseconds for an operation. Fails unless all give the same numbers.
//
// The runner gives the format as DIGITS and LEAST_EXPONENT. No value here overflows.
#include "timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <mpfr.h>

#ifndef DIGITS
#define DIGITS 8
#define LEAST_EXPONENT (-133)
#endif

enum { COUNT = 20000, OPERATIONS = 8, WAYS = 3 };

typedef int Operation(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);

static mpfr_t left, right, result;
static bool keeps_numbers; // Enzyme's wrappers make and clear theirs in each call.

static double with_mpfr(Operation *operation, double x, double y) {
    if (!keeps_numbers)
        mpfr_inits2(DIGITS, left, right, result, NULL);
    mpfr_subnormalize(left, mpfr_set_d(left, x, MPFR_RNDN), MPFR_RNDN);
    mpfr_subnormalize(right, mpfr_set_d(right, y, MPFR_RNDN), MPFR_RNDN);
    mpfr_subnormalize(result, operation(result, left, right, MPFR_RNDN), MPFR_RNDN);
    double value = mpfr_get_d(result, MPFR_RNDN);
    if (!keeps_numbers)
        mpfr_clears(left, right, result, NULL);
    return value;
}

#define ADD(x, y) with_mpfr(mpfr_add, x, y)
#define MULTIPLY(x, y) with_mpfr(mpfr_mul, x, y)
#define DIVIDE(x, y) with_mpfr(mpfr_div, x, y)
#include "narrow.c" // NOLINT(bugprone-suspicious-include)

double response_truncate(int n, const double *x, const double *weights, double *y);

static double run(int way, const double *x, const double *weights, double *y) {
    keeps_numbers = way == 2;
    if (keeps_numbers)
        mpfr_inits2(DIGITS, left, right, result, NULL);
    double sum = (way == 0 ? response_truncate : response)(COUNT, x, weights, y);
    if (keeps_numbers)
        mpfr_clears(left, right, result, NULL);
    return sum;
}

int main(void) {
    static double x[COUNT], weights[COUNT], y[WAYS][COUNT];
    mpfr_set_emin(LEAST_EXPONENT + 1);
    for (int i = 0; i < COUNT; i++) {
        x[i] = 2 * sin((double)i * i);
        weights[i] = cos(3.0 * i * i);
    }
    double best[WAYS] = {INFINITY, INFINITY, INFINITY}, sums[WAYS] = {0}, began = cpu_seconds();
    for (int runs = 0; wants_another_run(runs, began); runs++) {
        for (int way = 0; way < WAYS; way++) {
            double start = cpu_seconds();
            sums[way] = run(way, x, weights, y[way]);
            best[way] = fmin(best[way], cpu_seconds() - start);
        }
    }
    for (int way = 0; way < WAYS; way++) {
        for (int i = 0; i < COUNT; i++)
            if (y[way][i] != y[0][i] || sums[way] != sums[0])
                return EXIT_FAILURE;
        printf("%g\n", 1e9 * best[way] / (COUNT * OPERATIONS));
    }
    return EXIT_SUCCESS;
}

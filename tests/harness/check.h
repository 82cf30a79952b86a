// check.h: assertions for the programs under tests/programs. A failure ends the program.
#ifndef ADC_TESTS_CHECK_H
#define ADC_TESTS_CHECK_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check_within(const char *file, int line, const char *text, long double got,
                                long double want, long double tolerance) {
    if (got == want || (isfinite(want) && fabsl(got - want) <= tolerance * fabsl(want)))
        return;
    fprintf(stderr, "%s:%d: %s is %.17Lg, not %.17Lg\n", file, line, text, got, want);
    exit(EXIT_FAILURE);
}

// The tolerance is relative.
#define CHECK_WITHIN(got, want, tolerance)                                                         \
    check_within(__FILE__, __LINE__, #got, got, want, tolerance)
#define CHECK_CLOSE(got, want) CHECK_WITHIN(got, want, 1e-12)
#define CHECK_EQUAL(got, want) CHECK_WITHIN(got, want, 0)
#define CHECK(condition) check_within(__FILE__, __LINE__, #condition, !!(condition), 1, 0)

#endif

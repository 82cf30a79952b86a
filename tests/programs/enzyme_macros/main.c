// Calls to Enzyme's entries that macros and headers hold.
// adc: expand main.c -o main_ad.c
// adc: expand other.c -o other_ad.c
#include "check.h"
#include "lib/all.h"
#include "lib/slopes.h"

#include <assert.h>
#include <string.h>

double other_slope(double x);

static double square(double x) { return x * x; }
static double cube(double x) { return x * x * x + frozen(x); }
static float halve(float x) { return x / 2; }

#define derive __enzyme_autodiff
#define SLOPE(f, ...) derive((void *)f, ##__VA_ARGS__)
#define TYPED(type, f, x) __enzyme_autodiff_##type(f, x)
#define FIXED(x) enzyme_const, x
#define PAIR(x) enzyme_dup, x, d##x
#define BOTH(x, y) (SLOPE(product, x, FIXED(y)) + 100 * SLOPE(product, FIXED(x), y))
#define WITH(entry, x) (entry(square, x) + entry(cube, x))
#define AT_NEGATIVE(f, x) derive(f, -x)
#define NAMED(f, x, ...)                                                                           \
    (name = #f "(" #x ")", line = __LINE__, derive(f, x __VA_OPT__(, ) __VA_ARGS__))
#define __enzyme_fwddiff(f, ...) __enzyme_fwddiff((void *)f, __VA_ARGS__)

#define FUNCTIONS(X) X(square) X(cube)
#define DEFINE_SLOPE(f)                                                                            \
    static double f##_slope(double x) { return derive(f, x); }
FUNCTIONS(DEFINE_SLOPE)

int main(void) {
    double x = 3, dx = 2;
    CHECK(by_x(3, 2) == 12 && by_y(3, 2) == 9 && other_slope(4) == 8);
    CHECK(SLOPE(square, x) == 6 && SLOPE(cube, derive(square, 1.0)) == 12);
    CHECK_EQUAL(TYPED(float, halve, 1), 0.5);
    CHECK_EQUAL(__enzyme_fwddiff(square, PAIR(x)), 12);
    CHECK_EQUAL(BOTH(3.0, 2.0), 912);
    CHECK_EQUAL(WITH(__enzyme_autodiff, 2.0), 16);
    CHECK_EQUAL(-AT_NEGATIVE(square, -1.0), -2);
    CHECK(square_slope(2) == 4 && cube_slope(2) == 12);
    assert((__enzyme_autodiff)(product,
                               enzyme_const, // A comment.
                               3.0, 2.0) == 9);

    const char *name;
    int line;
    CHECK(NAMED(square, strlen("a\\b") * 1.0) == 6 && line == __LINE__);
    CHECK(strcmp(name, "square(strlen(\"a\\\\b\") * 1.0)") == 0);
    CHECK(LINE_IN_HEADER == 15 && __LINE__ == 52 && strcmp(__FILE__, "main.c") == 0);
}

// slopes.h: calls and a registration in a header.
#pragma once
#include "entries.h"

static inline double product(double x, double y) { return x * x * y; }
static inline double by_x(double x, double y) {
    return __enzyme_autodiff(product, x, enzyme_const, y);
}
static inline double by_y(double x, double y) {
    return __enzyme_autodiff(product, enzyme_const, x, y);
}

static double frozen(double x) { return x; }
void *__enzyme_inactivefn = frozen;
enum { LINE_IN_HEADER = __LINE__ };

/* Generic selection and type-generic math choose functions by type. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
#include <tgmath.h>

static double soften_real(double v) { return v / sqrt(1.0 + v * v); }
static long double soften_wide(long double v) { return atan(v); }
static double soften_count(int n) { return 1.0 / n; }

#define soften(v)                                                                                  \
    _Generic((v), int: soften_count, long double: soften_wide, default: soften_real)(v)

double f(const double *x) {
    long double wide = x[0] * x[1];
    double narrow = x[2];
    int bytes = sizeof(narrow * x[1]);
    return soften(wide) * soften(narrow) + soften(bytes) * pow(x[0], x[2]) + exp(-wide);
}

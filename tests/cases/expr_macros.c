/* Macros that repeat arguments, paste tokens and expand to statements. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
#include <math.h>

#define SQR(a) ((a) * (a))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LERP(a, b, t) ((a) + (t) * ((b) - (a)))
#define COUNT(a) (sizeof(a) / sizeof *(a))
#define EACH(i, a) for (unsigned i = 0; i < COUNT(a); i++)
#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        double held = a;                                                                           \
        a = b;                                                                                     \
        b = held;                                                                                  \
    } while (0)
#define POWER(name, p)                                                                             \
    static double name##_law(double r) { return pow(r, -(p)); }

POWER(near, 3)
POWER(far, 1.5)

double f(const double *x) {
    double r[] = {1.0 + SQR(x[0]), 1.0 + SQR(x[1] - x[2])}, e = 0.0;
    if (r[0] > r[1])
        SWAP(r[0], r[1]);
    EACH(k, r) { e += (k + 1) * LERP(near_law(r[k]), far_law(r[k]), x[2]); }
    return MAX(SQR(e), e * x[0]);
}

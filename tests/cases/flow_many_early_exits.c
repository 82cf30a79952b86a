/* Long runs of `continue`, `break` and `return`, whose derivatives jump instead of nesting. */
// at: 0.3 0.7
// at: 0.9 1.4
// at: 1.7 0.2
// at: -0.8 2.3
#include <math.h>

#define STEP(k, leave)                                                                             \
    y = y * 1.05 + sin(x[(k) % 2] * y) / 8;                                                        \
    if (y > 2.5 - (k) / 16.0)                                                                      \
    leave
#define STEPS(leave)                                                                               \
    STEP(0, leave);                                                                                \
    STEP(1, leave);                                                                                \
    STEP(2, leave);                                                                                \
    STEP(3, leave);                                                                                \
    STEP(4, leave);                                                                                \
    STEP(5, leave);                                                                                \
    STEP(6, leave);                                                                                \
    STEP(7, leave);                                                                                \
    STEP(8, leave);                                                                                \
    STEP(9, leave);                                                                                \
    STEP(10, leave);

static double by_returns(const double *x, double y) {
    STEPS(return y * x[0]);
    return y / 2;
}

double f(const double *x) {
    double sum = 0;
    for (int i = 0; i < 4; i++) {
        double y = x[0] + i / 2.0;
        STEPS(continue);
        sum += y * x[1];
    }
    double y = x[1];
    for (int i = 0; i < 3; i++) {
        STEPS(break);
        sum += y;
    }
    return sum + y * by_returns(x, x[1]);
}

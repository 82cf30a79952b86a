/* Several shortcuts before one long formula, which is not copied for each. */
// at: 0 0.7 1.3
// at: 0.4 0 1.3
// at: 0 0 1.3
// at: 0.4 0.7 1
// at: 0 0.7 1
// at: 0 0 1
// at: 0.4 0.7 1.3
#include <math.h>
#include <stdio.h>

typedef struct {
    double value, error;
    int terms;
} Result;

static double series(double t) {
    double term = 1, sum = 1;
    for (int k = 1; fabs(term) > 1e-18; k++) {
        term *= t / k;
        sum += term;
    }
    return sum;
}

static double bumps(double t) {
    return sin(t) / (2 + cos(t)) + series(t) / (3 + t * t) + atan(t / 2) * log(2 + t * t);
}

int evaluate(double a, double b, double c, Result *result, double *spare) {
    if (a == 0) {
        result->value = result->error = 0;
        return 1;
    }
    if (b == 0) {
        result->value = 0;
        return 2;
    }
    if (c == 1) {
        result->value = 0;
        return 3;
    }
    puts("the long way");
    result->terms = 4;
    result->value = a * sin(b) * log(c) * (bumps(a) + bumps(b + c) * bumps(a * c) + bumps(b - a));
    result->error = 1e-16 * result->value;
    *spare = result->terms * a;
    return 0;
}

double f(const double *x) {
    Result result = {0, 0, -1};
    double spare = 0;
    int status = evaluate(x[0], x[1], x[2], &result, x[0] * x[1] == 0 ? NULL : &spare);
    printf("%d %d %g\n", status, result.terms, spare);
    return result.value + x[0] * x[2];
}

/* Backward Euler. Each step starts from the last, and overwrites the inputs and the root of the one
   before. The solver has a work array, and gives a status. */
// at: 0.7 1.3 0.4 0.9
// tolerance: 1e-5
// unlike: jvp-of-grad vjp-of-grad plain-vjp-of-grad jvp-of-split vjp-of-split
#include <adc/annotate.h>
#include <math.h>
#include <string.h>

enum { N = 3 };

static double rate(double k, const double *u, int i) {
    return -k * u[i] * u[(i + 1) % N] + 0.3 * sin(u[(i + 2) % N]);
}

ADC_RESIDUAL_OF(advance(u[n]))
static void defect(int n, double k, const double *old, double *u, double *work, double *r) {
    (void)work;
    for (int i = 0; i < n; i++)
        r[i] = u[i] - old[i] - 0.1 * rate(k, u, i);
}

static int advance(int n, double k, const double *old, double *u, double *work) {
    for (int round = 0; round < 60; round++) {
        for (int i = 0; i < n; i++)
            work[i] = old[i] + 0.1 * rate(k, u, i);
        memcpy(u, work, n * sizeof *u);
    }
    return 0;
}

double f(const double *x) {
    double u[N] = {x[0], x[1], x[2]}, old[N], work[N], sum = 0;
    for (int step = 0; step < 3; step++) {
        for (int i = 0; i < N; i++)
            old[i] = u[i];
        sum += old[1] * old[2];
        if (advance(N, x[3] + step, old, u, work))
            return -1;
    }
    return sum + u[0] * u[1] * u[2];
}

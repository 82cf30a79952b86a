/* Stencils whose arrays are apart on one call and overlap on the next, over lengths that leave
 * every remainder. */
// at: 0.5 1.25 -0.75
#include <math.h>

enum { CELLS = 96 };

static void smooth(int depth, int n, double rate, const double *u, double *next) {
    if (depth > 0) {
        smooth(depth - 1, n, rate, u, next);
        return;
    }
    for (int i = 2; i + 3 < n; i++)
        next[i] = u[i] + rate * (u[i - 2] * u[i + 1] - 2 * u[i - 1] + u[i + 3]);
}

double f(const double *x) {
    double a[CELLS], b[CELLS], *u = a, *next = b, sum = 0;
    for (int i = 0; i < CELLS; i++)
        a[i] = b[i] = x[i % 3] * sin(i);
    for (int n = 3; n < 40; n++) {
        for (int i = 1; i + 1 < n + 30; i++)
            next[i] = u[i] + 0.005 * x[0] * (u[i - 1] - u[i] * u[i] + u[i + 1]);
        double *spent = u;
        u = next;
        next = n % 5 ? spent : u + 1;
        smooth(1, n, 0.002 * x[1], a, n % 2 ? b : a + n % 7);
    }
    for (int i = 1; i + 1 < CELLS; i++)
        sum += (a[i - 1] - a[i + 1]) * b[i] * (i % 4);
    return sum;
}

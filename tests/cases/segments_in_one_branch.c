/* Two long loops in one branch, whose rounds then hold the first loop too. */
// at: 0.5 1.25 0.75 0.3 0.9 0.2 1.5 0.4
// at: 0.6 -0.25 0.15 0.7 0.1 0.8 0.5 1.4
// flags: --tape-budget 100
#include <math.h>

int size = 8, rounds = 11;

double f(double *x) {
    int n = size, steps = rounds;
    if (n > 2) {
        for (int step = 0; step < steps; step++)
            for (int i = 1; i < n; i++)
                x[i] = sin(x[i] * x[i - 1]) + 0.5;
        for (int step = 0; step < steps; step++)
            for (int i = 0; i < n - 1; i++)
                x[i] = 0.5 * x[i] + cos(x[i] * x[i + 1]);
    }
    return x[0] * x[1];
}

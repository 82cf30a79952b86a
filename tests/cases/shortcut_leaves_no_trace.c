/* The general side is skipped for a reason: it would print, count, follow a null pointer, run off a
 * table, meet NaN or never end. The derivative must do none of that. */
// at: 0 3 0 2
// expect: 7 5 0 0
// at: 0 1 0 2
// expect: 7 3 0 0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int calls;
const double *prior;
static const double table[4] = {0, 1, 4, 9};
double unset[2] = {NAN, INFINITY};

static double interpolate(double t) {
    int i = (int)t;
    double fraction = t - i;
    if (fraction == 0)
        return table[i] + (i == 3 ? 5 * (t - 3) : 0);
    return table[i] + fraction * (table[i + 1] - table[i]);
}

static double normalised(double x) {
    if (x == 0)
        return 0;
    while (fabs(x) < 1)
        x *= 2;
    return x - 1;
}

double f(const double *x) {
    double sum = 0;
    if (x[0] != 0) {
        double *terms = malloc(2 * sizeof *terms);
        printf("adding %g\n", x[0]);
        calls++;
        for (int i = 0; i < 2 + calls / 100; i++)
            terms[i] = x[0] * (3 + i);
        sum += terms[0] + terms[1];
        free(terms);
    }
    if (x[2] != 0)
        for (int i = 0; i < 100; i++)
            sum += x[2] * prior[i];
    if (x[2] != 0)
        sum += x[2] * unset[0] + x[2] * unset[1];
    return sum + interpolate(x[1]) + normalised(x[2]) + calls * x[3];
}

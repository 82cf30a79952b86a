/* Updates through a table that do not commute, from the last element to the first. */
// at: 0.5 1.25 -0.75
#include <math.h>

enum { ELEMENTS = 61, NODES = 3 };

double f(const double *x) {
    double load[ELEMENTS], y[NODES] = {0};
    int node[ELEMENTS];
    for (int e = 0; e < ELEMENTS; e++)
        node[e] = e * e % NODES, load[e] = x[e % 3] * sin(e);
    for (int e = ELEMENTS - 1; e >= 0; e--)
        y[node[e]] = 0.9 * y[node[e]] + sqrt(2 + load[e]) / sqrt(3 - load[e]) / (3 + load[e]);
    return y[0] * y[1] + y[2];
}

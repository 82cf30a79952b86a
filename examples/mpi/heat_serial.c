// The misfit of heat.c for a rod in one piece, to compare with.
#include <stdlib.h>

double serial_misfit(const double *conductivity, const double *initial, const double *observed,
                     int n, int steps) {
    double *u = calloc((size_t)n + 2, sizeof *u), sum = 0;
    for (int i = 0; i < n; i++)
        u[i + 1] = initial[i];
    for (int step = 0; step < steps; step++) {
        double before = 0;
        for (int i = 1; i <= n; i++) {
            double here = u[i];
            u[i] += conductivity[i - 1] * (before - 2 * here + u[i + 1]);
            before = here;
        }
    }
    for (int i = 0; i < n; i++)
        sum += (u[i + 1] - observed[i]) * (u[i + 1] - observed[i]);
    free(u);
    return sum;
}

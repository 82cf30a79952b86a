// time_batch.c: times a loop over branchy.c and its batch in turn, and prints the best seconds of
// each. Fails if their results differ by more than contraction can explain.
#include "timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

double stress(double strain, double temperature);
void stress_batch(size_t count, const double *strain, const double *temperature, double *result);

enum { COUNT = 50000 };

int main(void) {
    static double strain[COUNT], temperature[COUNT], looped[COUNT], batched[COUNT];
    for (int i = 0; i < COUNT; i++) {
        strain[i] = sin((double)i * i);
        temperature[i] = fabs(cos(3.0 * i * i));
    }
    double best_loop = INFINITY, best_batch = INFINITY, began = cpu_seconds();
    for (int run = 0; wants_another_run(run, began); run++) {
        double start = cpu_seconds();
        for (int i = 0; i < COUNT; i++)
            looped[i] = stress(strain[i], temperature[i]);
        double middle = cpu_seconds();
        stress_batch(COUNT, strain, temperature, batched);
        best_batch = fmin(best_batch, cpu_seconds() - middle);
        best_loop = fmin(best_loop, middle - start);
    }
    for (int i = 0; i < COUNT; i++)
        if (!(fabs(batched[i] - looped[i]) < 1e-10))
            return EXIT_FAILURE;
    printf("%g %g\n", best_loop, best_batch);
    return EXIT_SUCCESS;
}

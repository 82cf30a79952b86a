#include "model.h"

#include <stdlib.h>

int calls;
double last;

double decay(Decay law, double gain, const double *x, double *work) {
    double *history = calloc((size_t)law.steps + 1, sizeof *history);
    calls++;
    work[0] = x[0] * x[1];
    for (int i = 0; i < law.steps; i++) {
        history[i + 1] += history[i] + work[0];
        work[0] *= law.rate;
    }
    last = history[law.steps];
    free(history);
    return gain * last;
}

/* Long loops in memory that the function allocates, taped a few steps at a time. */
// at: 0.5 1.25 0.75
// at: 0.9 0.2 1.5
// flags: --tape-budget 600
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Three levels that rotate, and a second loop that goes on from the first.
static double wave(int n, int steps, const double *x) {
    double *old = malloc(n * sizeof *old), *now = malloc(n * sizeof *now);
    double *next = malloc(n * sizeof *next), energy = 0;
    for (int i = 0; i < n; i++)
        old[i] = now[i] = next[i] = sin(x[0] * i);
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
            next[i] = 0.6 * now[i] + 0.3 * old[i] + 0.1 * x[1] * (now[i - 1] - now[i] * now[i + 1]);
        double *spent = old;
        old = now, now = next, next = spent;
    }
    for (int t = steps; t > 0; t--) {
        for (int i = 1; i < n; i++)
            now[i] = cos(now[i] + 0.01 * t * now[i - 1]);
        energy += now[n - 1] * old[2];
        if (t % 9 == 0)
            printf("%d %.6f\n", t, energy);
    }
    free(old), free(now), free(next);
    return energy * energy;
}

// The length is not known ahead, the steps make decisions, and each has a buffer of its own.
static double settle(int n, const double *x) {
    double *level = malloc(n * sizeof *level), time = 0;
    for (int i = 0; i < n; i++)
        level[i] = x[2] + 0.1 * i;
    while (time < 3) {
        double *flow = malloc(n * sizeof *flow);
        for (int i = 0; i < n; i++)
            flow[i] = level[i] > level[(i + 1) % n] ? level[i] * x[0] : sin(level[i]);
        for (int i = 0; i < n; i++)
            level[i] += 0.05 * (flow[(i + n - 1) % n] - flow[i]);
        free(flow);
        time += 0.07;
    }
    double result = level[0] * level[1];
    free(level);
    return result;
}

// The work array is scratch to the loop, but what it held before is wanted on the way down.
static double reuse(int n, int steps, const double *x) {
    double *work = malloc(n * sizeof *work), y = 1;
    for (int i = 0; i < n; i++)
        work[i] = x[i % 3];
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            y += 0.1 * work[i] * work[(i + k) % n];
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++)
            work[i] = sin(y + i);
        for (int k = 0; k < n; k++)
            for (int i = 0; i < n; i++)
                y += 0.01 * work[i] * work[(i + k) % n];
    }
    free(work);
    return y;
}

int cells = 5, steps = 23;

double f(const double *x) {
    int n = cells, count = steps;
    double first = wave(n, count, x);
    if (x[0] > 0.7)
        first *= settle(n, x);
    return first * reuse(n, count, x);
}

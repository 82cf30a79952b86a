/* Checkpointed loops rotate three buffers, update one in place, and swap overlapping ones. */
// at: 0.5 1.25 -0.75 0.3
// flags: --checkpoint checkpoint_rotating_buffers.c:21=3
// flags: --checkpoint checkpoint_rotating_buffers.c:29=2
// flags: --checkpoint checkpoint_rotating_buffers.c:37=4
// unlike: split-vjp
#include <math.h>

enum { CELLS = 70, STEPS = 23 };

static void swap(double **first, double **second) {
    double *held = *first;
    *first = *second;
    *second = held;
}

double f(const double *x) {
    double a[CELLS], b[CELLS], c[CELLS], *old = a, *now = b, *next = c, sum = 0;
    for (int i = 0; i < CELLS; i++)
        a[i] = b[i] = c[i] = x[i % 3] * cos(i);
    for (int t = 0; t < STEPS; t++) {
        for (int i = 1; i + 1 < CELLS; i++)
            next[i] = 2 * now[i] - old[i] + 0.1 * x[3] * (now[i - 1] * now[i + 1] - sin(now[i]));
        swap(&old, &now);
        swap(&now, &next);
    }

    double *p = a, *q = b;
    for (int t = 0; t < STEPS; t++) {
        for (int i = 1; i < CELLS; i++)
            q[i] = sin(q[i] * p[i - 1] + x[0]);
        swap(&p, &q);
    }

    p = c;
    q = c + 3;
    for (int t = 0; t < STEPS; t++) {
        for (int i = 0; i + 3 < CELLS; i++)
            q[i] = 0.9 * cos(p[i] * x[1]);
        swap(&p, &q);
    }
    for (int i = 0; i < CELLS; i++)
        sum += a[i] * b[i] + c[i] * now[i];
    return sum;
}

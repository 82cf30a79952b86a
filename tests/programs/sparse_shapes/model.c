#include "model.h"

#include <math.h>

int calls;
double gain = 1.5;

// It adds to what y holds, which a second run must not do again.
void arrow(int n, const double *x, double *y) {
    for (int i = 1; i < n; i++) {
        y[i] += x[0] * sin(x[i]);
        y[0] += x[i] * x[i];
    }
}

void counted(int n, const double *x, double *y) {
    calls++;
    arrow(n, x, y);
}

double rod(Rod *r) {
    double energy = 0;
    for (int i = 0; i + 1 < r->n; i++)
        r->flux[i] = r->kappa * r->u[i] * (r->u[i + 1] - r->u[i]);
    for (int i = 0; i + 2 < r->n; i++) {
        r->g[i] = r->flux[i + 1] - r->flux[i];
        energy += r->g[i] * r->u[i];
    }
    return energy;
}

double mixed(int n, float k, const Point *points, double *state, float *y) {
    for (int i = 0; i < n; i++) {
        y[i] = k * points[i].x * (float)points[i].tag;
        if (i % 2)
            state[i] = gain * state[i] * points[i - 1].y;
    }
    return state[1] * k;
}

float roots(int n, const float *x, float *y, float *z) {
    float sum = 0;
    for (int i = 0; i + 1 < n; i++) {
        y[i] = sqrtf(x[i]) + x[i] * x[i + 1];
        sum += x[i] * x[i];
    }
    *z = x[0] * x[n - 1];
    return sum;
}

double kinked(double x, double y) { return cos(sqrt(x)) + y; }

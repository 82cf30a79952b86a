// The steady flow of groundwater through a square of n by n cells, under even rain. The water table
// is at height zero all around.
#include <adc/annotate.h>
#include <stdlib.h>

// What flows from cell c to a neighbour, which is -1 beyond the edge.
static double outflow(const double *conductivity, const double *head, int c, int other) {
    if (other < 0)
        return 2 * conductivity[c] * head[c];
    return 0.5 * (conductivity[c] + conductivity[other]) * (head[c] - head[other]);
}

static void drain(int n, const double *conductivity, const double *head, double *out) {
    for (int i = 0; i < n; i++)
        for (int j = 0, c = i * n; j < n; j++, c++)
            out[c] = outflow(conductivity, head, c, i > 0 ? c - n : -1) +
                     outflow(conductivity, head, c, i + 1 < n ? c + n : -1) +
                     outflow(conductivity, head, c, j > 0 ? c - 1 : -1) +
                     outflow(conductivity, head, c, j + 1 < n ? c + 1 : -1);
}

// The equations: each cell drains what rains on it. This is all that adc differentiates.
ADC_RESIDUAL_OF(settle(head[n * n]))
void imbalance(int n, const double *conductivity, const double *head, double *excess) {
    drain(n, conductivity, head, excess);
    for (int c = 0; c < n * n; c++)
        excess[c] -= 1.0 / (n * n);
}

static double dot(int count, const double *x, const double *y) {
    double sum = 0;
    for (int c = 0; c < count; c++)
        sum += x[c] * y[c];
    return sum;
}

// Conjugate gradients, from whatever `head` holds.
void settle(int n, const double *conductivity, double *head) {
    int count = n * n;
    double *excess = calloc(count, 3 * sizeof *excess);
    double *way = excess + count, *drained = way + count;
    imbalance(n, conductivity, head, excess);
    for (int c = 0; c < count; c++)
        way[c] = excess[c];
    for (double square = dot(count, excess, excess); square * count > 1e-20;) {
        drain(n, conductivity, way, drained);
        double length = square / dot(count, way, drained), before = square;
        for (int c = 0; c < count; c++) {
            head[c] -= length * way[c];
            excess[c] -= length * drained[c];
        }
        square = dot(count, excess, excess);
        for (int c = 0; c < count; c++)
            way[c] = excess[c] + square / before * way[c];
    }
    free(excess);
}

// How far the water table is from the one that was measured.
double misfit(int n, const double *conductivity, const double *measured, double *head) {
    settle(n, conductivity, head);
    double sum = 0;
    for (int c = 0; c < n * n; c++)
        sum += (head[c] - measured[c]) * (head[c] - measured[c]);
    return sum;
}

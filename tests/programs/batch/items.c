// Functions whose items go different ways.
#include "items.h"

#include <math.h>
#include <stdlib.h>

int calls;
double history[64];

double collatz(int n, double x) {
    while (n > 1) {
        if (n % 2 == 0)
            n /= 2, x = sqrt(fabs(x));
        else
            n = 3 * n + 1, x = fmax(x, 0.5) * sin(x);
    }
    return x;
}

// Each op would be undefined in a lane that skips it.
int divided(int a, int b, double huge) {
    int result = b ? a / b : -1;
    if (fabs(huge) < 100)
        result += (int)huge;
    if (a < 1000)
        result += a * a;
    return b >= 0 && b < 8 ? result + (1 << b) : result;
}

double looked_up(const double *table, int index, bool is_valid) {
    return is_valid ? table[index] : 0;
}

double window(const double *x, int from, int to) {
    double sum = 0;
    for (int i = from; i < to; i++)
        sum = 0.5 * sum + x[i];
    for (int i = to - 1; i >= from; i--)
        sum = 0.7 * sum + x[i];
    for (int i = from; i < 6; i++)
        sum -= x[i];
    return sum;
}

Point turned(Point p, float angle) {
    double x = p.x;
    p.x = x * cosf(angle) - p.y * sinf(angle);
    p.y = x * sinf(angle) + p.y * cosf(angle);
    return p;
}

double walked(const Node *node) {
    double total = 0;
    for (; node; node = node->next)
        total = 2 * total + node->weight;
    return total;
}

double fibonacci(int n, double x) {
    return n < 2 ? x : fibonacci(n - 1, x) + fibonacci(n - 2, -x / 3);
}

double logged(double x) {
    double y = x * x / (1 + x);
    history[calls++ % 64] = y;
    if (y > 1)
        history[calls++ % 64] = -y;
    return y * calls + 1 / x;
}

void filled(int n, double a, double *y) {
    double *work = malloc(sizeof *work * 4);
    for (int i = 0; i < 4; i++)
        work[i] = a * i;
    for (int i = 0; i < n; i++)
        if (a > i)
            y[i] = y[i] * 0.5 + work[(i + n) % 4];
    free(work);
}

double applied(double (*function)(double), double x) { return 2 * function(x / 3); }

long double precise(long double x, unsigned char steps) {
    for (unsigned char i = 0; i < steps; i++)
        x = x > 1 ? x / 3 : x * 1.7L;
    return x;
}

void tallied(double x, double *sums, int *counts) {
    sums[x > 0] += x * x;
    counts[x > 0] += 1;
}

void summed(int n, const double *x, double *total) {
    for (int i = 0; i < n; i++)
        if (x[i] > 0)
            total[i] -= x[i];
}

double misfit(int n, const double *w, const double *row, double target) {
    double y = 0;
    for (int i = 0; i < n; i++)
        y = y * w[i] + row[i];
    return y > target ? (y - target) * (y - target) : exp(y - target);
}

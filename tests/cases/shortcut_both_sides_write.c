/* The special side has a loop or a copy of its own, which gives what the general one would. */
// at: 1 2 1 0 2 3
// at: 1.5 2.5 0.5 0 2 3
#include <math.h>
#include <string.h>

typedef struct {
    double re, im;
} Complex;

__attribute__((noinline)) static void axpy(int n, double a, const double *x, double *y) {
    if (a == 1)
        for (int i = 0; i < n; i++)
            y[i] += x[i];
    else
        for (int i = 0; i < n; i++)
            y[i] += a * x[i];
}

__attribute__((noinline)) static double raise_all(int n, double p, double *y) {
    double sum = 0;
    if (p == 2)
        for (int i = 0; i < n; i++)
            sum += y[i] = y[i] * y[i];
    else
        for (int i = 0; i < n; i++)
            sum += y[i] = pow(y[i], p);
    return sum;
}

__attribute__((noinline)) static void scale(int n, double a, const double *x, double *y) {
    if (a == 1) {
        memcpy(y, x, n * sizeof *y);
        return;
    }
    for (int i = n - 1; i >= 0; i--)
        y[i] = a * x[i];
}

__attribute__((noinline)) static void turn(double angle, Complex *z) {
    if (angle == 0)
        return;
    Complex old = *z;
    *z = (Complex){old.re * cos(angle) - old.im * sin(angle),
                   old.re * sin(angle) + old.im * cos(angle)};
}

double f(const double *x) {
    double u[3] = {x[4], 0, x[5]}, y[3] = {1, x[4], 2}, z[3];
    axpy(3, x[0], u, y);
    double sum = raise_all(3, x[1], y);
    scale(3, x[2], y, z);
    Complex w = {z[0], z[1]};
    turn(x[3], &w);
    return sum + w.re * z[2] + w.im;
}

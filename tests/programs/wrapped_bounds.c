// An unsigned bound may wrap where its loop is never reached. No tape may then be sized by it.
// adc: grad wrapped_bounds.c -f rows -f strided -f guarded -f mixed -o grad.c
#include "check.h"

#include <stddef.h>

static void scale(size_t n, double *x, double s) {
    for (size_t i = 0; i < n; i++)
        x[i] *= s;
}

void rows(size_t n, size_t m, double *x) {
    double s = 1;
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < (m - 1) / 2; j++)
            s = s * x[j] + 1;
    scale(n, x, s);
}

void strided(size_t n, size_t m, double *x) {
    double s = 1;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < m; j += 2)
            s = s * x[j] + 1;
    scale(n, x, s);
}

void guarded(size_t n, size_t m, double *x) {
    double s = 1;
    for (size_t i = 0; i < n; i++)
        if (i < m)
            for (size_t j = 0; j < (m - 1) / 2; j++)
                s = s * x[j] + 1;
    scale(n, x, s);
}

// The test that its rows are apart mixes the unsigned count of a stride with signed sizes.
static void sweep(long m, const double *a, double *y) {
    for (long i = 0; i < m; i += 3)
        for (long j = 0; j < i; j++)
            y[i] = a[i] * a[j];
}

void mixed(int n, int m, int ld, double *y) {
    for (long i = 0; i < n; i++)
        sweep(m, y + i * ld, y);
}

void mixed_grad(int n, int m, int ld, double *y, double *d_y);

typedef void Gradient(size_t n, size_t m, double *x, double *d_x);
Gradient rows_grad, strided_grad, guarded_grad;

static double slope(Gradient *gradient, size_t m) {
    double x[3] = {2, 0, 0}, d_x[3] = {1, 0, 0};
    gradient(1, m, x, d_x);
    return d_x[0];
}

int main(void) {
    CHECK(slope(rows_grad, 0) == 1 && slope(strided_grad, 0) == 1 && slope(guarded_grad, 0) == 1);
    CHECK(slope(rows_grad, 3) == 49);   // Of x^4 + x^3 + x^2 + x.
    CHECK(slope(strided_grad, 2) == 5); // Of x^2 + x.
    CHECK(slope(guarded_grad, 3) == 5);

    double y[4] = {2, 3, 5, 7}, d_y[4] = {[3] = 1}; // y3 becomes the product of all four.
    mixed_grad(1, 4, 4, y, d_y);
    CHECK(d_y[0] == 105 && d_y[3] == 30);
    return 0;
}

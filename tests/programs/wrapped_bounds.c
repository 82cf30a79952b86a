// An unsigned bound may wrap where its loop is never reached. No tape may then be sized by it.
// adc: grad wrapped_bounds.c -f rows -f strided -f guarded -o grad.c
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
    return 0;
}

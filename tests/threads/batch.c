// Batches on threads give what a loop over the items does.
#include "../harness/check.h"

#include <stddef.h>

enum { N = 5, COUNT = 203 };

double loss(int n, const double *w, double x);
double loss_grad(int n, const double *w, double *d_w, double x);
void values(size_t count, int n, const double *w, const double *x, double *result);
void each(size_t count, int n, const double *w, double *d_w, ptrdiff_t d_w_stride, const double *x,
          double *result);
void summed(size_t count, int n, const double *w, double *d_w, const double *x, double *result);

int main(void) {
    const double w[N] = {1, -2, 0.5, 3, 0.25};
    double x[COUNT], results[4][COUNT], rows[COUNT][N] = {{0}}, sums[3][N] = {{0}};
    for (int i = 0; i < COUNT; i++)
        x[i] = 0.01 * i;
    values(COUNT, N, w, x, results[0]);
    each(COUNT, N, w, rows[0], N, x, results[1]);
    each(COUNT, N, w, sums[0], 0, x, results[2]);
    summed(COUNT, N, w, sums[1], x, results[3]);
    for (int i = 0; i < COUNT; i++) {
        double d_w[N] = {0};
        loss_grad(N, w, d_w, x[i]);
        for (int k = 0; k < 4; k++)
            CHECK_EQUAL(results[k][i], loss(N, w, x[i]));
        for (int k = 0; k < N; k++) {
            CHECK_CLOSE(rows[i][k], d_w[k]);
            sums[2][k] += d_w[k];
        }
    }
    for (int k = 0; k < 2 * N; k++)
        CHECK_CLOSE(sums[k / N][k % N], sums[2][k % N]);
    return 0;
}

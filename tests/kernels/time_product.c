// time_product.c: times the gradient of examples/routines/product.c, and three calls of dgemm that
// compute the same. Prints the best seconds of each, and fails if their results differ.
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void routine_grad(int n, int m, const double *a, double *d_a, const double *b, double *d_b,
                  double *c, double *d_c);

enum { N = 320, M = 232, RUNS = 200 };

typedef struct {
    double a[N * M], d_a[N * M], b[M * M], d_b[M * M], c[N * M], d_c[N * M];
} Arrays;

static void by_gradient(Arrays *x) { routine_grad(N, M, x->a, x->d_a, x->b, x->d_b, x->c, x->d_c); }

static void by_dgemm(Arrays *x) {
    const enum CBLAS_TRANSPOSE as_is = CblasNoTrans, turned = CblasTrans;
    cblas_dgemm(CblasRowMajor, as_is, as_is, N, M, M, 1, x->a, M, x->b, M, 1, x->c, M);
    cblas_dgemm(CblasRowMajor, as_is, turned, N, M, M, 1, x->d_c, M, x->b, M, 1, x->d_a, M);
    cblas_dgemm(CblasRowMajor, turned, as_is, M, M, N, 1, x->a, M, x->d_c, M, 1, x->d_b, M);
}

static double seconds_of(void (*compute)(Arrays *), Arrays *arrays) {
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    compute(arrays);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

int main(void) {
    enum { CELLS = sizeof(Arrays) / sizeof(double) };
    static union {
        Arrays arrays;
        double cells[CELLS];
    } ours, theirs;
    for (int i = 0; i < CELLS; i++)
        ours.cells[i] = theirs.cells[i] = sin(i);
    double gradient = INFINITY, dgemm = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        gradient = fmin(gradient, seconds_of(by_gradient, &ours.arrays));
        dgemm = fmin(dgemm, seconds_of(by_dgemm, &theirs.arrays));
    }
    for (int i = 0; i < CELLS; i++)
        if (!(fabs(ours.cells[i] - theirs.cells[i]) < 1e-6))
            return EXIT_FAILURE;
    printf("%e %e\n", gradient, dgemm);
    return 0;
}

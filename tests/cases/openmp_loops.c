/* Without -fopenmp the pragmas are ignored, and the loops are plain C. */
// at: 0.5 1.25 -0.75 2
#include <math.h>
#ifdef _OPENMP
#include <omp.h>
#endif

double f(double *x) {
    double sum = 0, product = 1, t, last = 0, bins[2] = {0}, squares = 0, scale = x[0];
    int i, j;
#pragma omp parallel for private(t) firstprivate(scale) lastprivate(last) reduction(+ : sum)
    for (i = 0; i < 4; i++) {
        t = sin(x[i]) * scale;
        last = t * t;
        sum += t;
    }
#pragma omp parallel for collapse(2) schedule(dynamic, 2) num_threads(3)
    for (i = 0; i < 2; i++)
        for (j = 0; j < 2; j++) {
#pragma omp atomic
            bins[j] += x[2 * i + j] * x[i];
#pragma omp critical(squares)
            squares += x[2 * i + j] * x[2 * i + j];
        }
#pragma omp simd reduction(* : product)
    for (i = 0; i < 4; i++)
        product *= x[i];
    return sum * last + bins[0] * bins[1] + squares * product;
}

// Linear equations whose solvers adc never sees.
#include "model.h"

#include <adc/annotate.h>
#include <stdlib.h>

ADC_RESIDUAL_OF(solve(u[a->n]))
void defect(const Matrix *a, const double *b, const double *u, double *r) {
    for (int i = 0; i < a->n; i++)
        r[i] = -b[i];
    for (int k = 0; k < a->count; k++)
        r[a->row[k]] += a->value[k] * u[a->column[k]];
}

void defect_floats(const Matrix *a, const float *b, const float *u, float *r) {
    for (int i = 0; i < a->n; i++)
        r[i] = -b[i];
    for (int k = 0; k < a->count; k++)
        r[a->row[k]] += (float)a->value[k] * u[a->column[k]];
}

// A linear solver of the user's, for a matrix that lists its diagonal in order.
typedef struct {
    int n;
    double pivots[];
} Factors;

ADC_LINEAR_SOLVER_OF(solve_diagonal)
Factors *diagonal_setup(const Matrix *a, const double *b, double *u) {
    (void)b, (void)u;
    Factors *factors = malloc(sizeof *factors + a->n * sizeof(double));
    factors->n = a->n;
    for (int i = 0; i < a->n; i++)
        factors->pivots[i] = a->value[i];
    return factors;
}

int diagonal_solves;

int diagonal_solve(Factors *factors, int is_transposed, double *x) {
    (void)is_transposed;
    diagonal_solves++;
    for (int i = 0; i < factors->n; i++)
        x[i] /= factors->pivots[i];
    return 0;
}

void diagonal_free(Factors *factors) { free(factors); }

void in_doubles(const Matrix *a, const double *b, double *u) { solve(a, b, u); }
void in_floats(const Matrix *a, const float *b, float *u) { solve_floats(a, b, u); }
void by_own_solver(const Matrix *a, const double *b, double *u) { solve_diagonal(a, b, u); }

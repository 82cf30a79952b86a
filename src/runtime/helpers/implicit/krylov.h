// krylov.h: solves a system from products with its matrix alone.
//
// Each method takes a residual `r`, which it may change, and adds to `x` what reduces that to the
// target. None is trusted: `adc_iterate` works out the true residual afterwards.
#include "band.h"

// HELPER adc_iterate needs adc_system
enum adc_method { ADC_CONJUGATE_GRADIENTS, ADC_BICGSTAB, ADC_GMRES };

struct adc_krylov {
    const struct adc_system *system;
    const struct adc_operator *matrix;
    size_t steps;  /* The most that conjugate gradients or BiCGStab may take. */
    double target; /* For the norm of the residual. */
};

static void adc_weigh(size_t n, const struct adc_operator *matrix, double *x) {
    const double *weights = matrix->weights;
    if (weights)
        for (size_t i = 0; i < n; i++)
            x[i] *= weights[i];
}

static void adc_apply(const struct adc_krylov *krylov, const double *x, double *y) {
    adc_multiply(krylov->system, krylov->matrix, x, y);
    adc_weigh(krylov->system->n, krylov->matrix, y);
}

/* Whether a method whose residual has gone from one norm to the other should take another step. */
static bool adc_goes_on(const struct adc_krylov *krylov, double first, double norm) {
    return norm > krylov->target && norm < 1e8 * first;
}

static void adc_turn(size_t n, const double *restrict r, double factor, double *restrict p) {
    for (size_t i = 0; i < n; i++)
        p[i] = r[i] + factor * p[i];
}

static void adc_conjugate_gradients(const struct adc_krylov *krylov, double *r, double *x,
                                    double *work) {
    size_t n = krylov->system->n;
    double *p = work, *q = work + n, square = adc_dot(n, r, r), first = sqrt(square);
    memcpy(p, r, n * sizeof *p);
    for (size_t step = 0; step < krylov->steps && adc_goes_on(krylov, first, sqrt(square));
         step++) {
        adc_apply(krylov, p, q);
        double length = square / adc_dot(n, p, q), before = square;
        adc_add_multiple(n, length, p, x);
        adc_add_multiple(n, -length, q, r);
        square = adc_dot(n, r, r);
        adc_turn(n, r, square / before, p);
    }
}

static void adc_bicgstab(const struct adc_krylov *krylov, double *r, double *x, double *work) {
    size_t n = krylov->system->n;
    double *p = work, *v = work + n, *t = work + 2 * n, *probe = work + 3 * n;
    adc_scramble(n, probe, 2); /* The usual choice, `r`, breaks down on sparse seeds. */
    memcpy(p, r, n * sizeof *p);
    double first = adc_norm(n, r), rho = adc_dot(n, probe, r);
    for (size_t step = 0; step < krylov->steps; step++) {
        adc_apply(krylov, p, v);
        double alpha = rho / adc_dot(n, probe, v), before = rho;
        adc_add_multiple(n, alpha, p, x);
        adc_add_multiple(n, -alpha, v, r);
        if (!adc_goes_on(krylov, first, adc_norm(n, r)))
            return;
        adc_apply(krylov, r, t);
        double omega = adc_dot(n, t, r) / adc_dot(n, t, t);
        adc_add_multiple(n, omega, r, x);
        adc_add_multiple(n, -omega, t, r);
        if (!adc_goes_on(krylov, first, adc_norm(n, r)))
            return;
        rho = adc_dot(n, probe, r);
        adc_add_multiple(n, -omega, v, p);
        adc_turn(n, r, rho / before * (alpha / omega), p);
    }
}

/* How many vectors GMRES keeps before it starts again: at most 64 MB of them, within limits. */
static size_t adc_basis_size(size_t n) {
    size_t size = ((size_t)8 << 20) / n;
    size = size < 20 ? 20 : size > 500 ? 500 : size;
    return size < n ? size : n;
}

static void adc_rotate(const double *rotation, double *pair) {
    double first = rotation[0] * pair[0] + rotation[1] * pair[1];
    pair[1] = rotation[0] * pair[1] - rotation[1] * pair[0];
    pair[0] = first;
}

/* One cycle of GMRES. Plane rotations keep the projected matrix triangular. */
static void adc_gmres(const struct adc_krylov *krylov, const double *r, double *x, double *work) {
    size_t n = krylov->system->n, most = adc_basis_size(n), count = 0;
    double *basis = work, *columns = basis + (most + 1) * n;
    double *rotations = columns + (most + 1) * most, *side = rotations + 2 * most;
    double length = side[0] = adc_norm(n, r);
    memcpy(basis, r, n * sizeof *basis);
    for (; count < most && fabs(side[count]) > krylov->target; count++) {
        double *next = basis + (count + 1) * n, *column = columns + count * (most + 1);
        adc_divide(n, next - n, length);
        adc_apply(krylov, next - n, next);
        for (size_t i = 0; i <= count; i++) {
            column[i] = adc_dot(n, basis + i * n, next);
            adc_add_multiple(n, -column[i], basis + i * n, next);
        }
        length = adc_norm(n, next);
        for (size_t i = 0; i < count; i++)
            adc_rotate(rotations + 2 * i, column + i);
        double diagonal = hypot(column[count], length);
        rotations[2 * count] = column[count] / diagonal;
        rotations[2 * count + 1] = length / diagonal;
        column[count] = diagonal;
        side[count + 1] = 0;
        adc_rotate(rotations + 2 * count, side + count);
    }
    for (size_t k = count; k-- > 0;) {
        const double *column = columns + k * (most + 1);
        side[k] /= column[k];
        adc_add_multiple(k, -side[k], column, side);
        adc_add_multiple(n, side[k], basis + k * n, x);
    }
}

static size_t adc_work_size(enum adc_method method, size_t n) {
    size_t most = adc_basis_size(n);
    if (method == ADC_GMRES)
        return (most + 1) * (n + most + 3);
    return (method == ADC_BICGSTAB ? 4 : 2) * n;
}

/* Runs a method from zero, and again for as long as that halves the true residual. Overwrites b
 * with the solution if the residual ends near the tolerance, or as near as rounding lets it. */
static enum adc_outcome adc_iterate(struct adc_krylov *krylov, enum adc_method method,
                                    double tolerance, double *b) {
    size_t n = krylov->system->n;
    double *x = calloc(2 * n + adc_work_size(method, n), sizeof *x);
    if (!x)
        return ADC_NO_MEMORY;
    double *r = x + n, *work = r + n;
    memcpy(r, b, n * sizeof *r);
    double first = adc_norm(n, b), norm = first, before = HUGE_VAL;
    krylov->target = tolerance * first;
    while (norm > 10 * krylov->target && norm < before / 2) {
        if (method == ADC_CONJUGATE_GRADIENTS)
            adc_conjugate_gradients(krylov, r, x, work);
        else if (method == ADC_BICGSTAB)
            adc_bicgstab(krylov, r, x, work);
        else
            adc_gmres(krylov, r, x, work);
        adc_apply(krylov, x, r);
        adc_turn(n, b, -1, r);
        before = norm;
        norm = adc_norm(n, r);
    }
    bool has_converged =
        norm <= fmax(10 * tolerance, krylov->system->is_float ? 1e-3 : 1e-8) * first;
    if (has_converged)
        memcpy(b, x, n * sizeof *b);
    free(x);
    return has_converged ? ADC_SOLVED : ADC_NO_CONVERGENCE;
}

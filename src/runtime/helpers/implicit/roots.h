// roots.h: judges whether a solver's result is a root.
//
// The size of a residual depends on its units, so the measure is the step that Newton's method
// would take from the result, beside the result itself.
#include "system.h"

// HELPER adc_is_short_step needs <math.h> <stdbool.h>
/* The relative error that a root may have. At 1, any passes. */
static double adc_root_tolerance(bool is_float) {
#ifdef ADC_ROOT_TOLERANCE
    (void)is_float;
    return ADC_ROOT_TOLERANCE;
#else
    return is_float ? 1e-3 : 1e-4;
#endif
}

#ifndef ADC_ROOT_FLOOR
#define ADC_ROOT_FLOOR 0 /* The absolute error that a root may have besides. */
#endif

/* Whether a Newton step from a result of that size is short. A root at zero has no size to compare
 * with, so a tiny step also passes if it lands on zero, or starts there and is mere rounding. */
static bool adc_is_short_step(bool is_float, double step, double size, double landing) {
    double tolerance = adc_root_tolerance(is_float);
    return tolerance >= 1 || step <= tolerance * size + ADC_ROOT_FLOOR ||
           (step <= (is_float ? 1e-5 : 1e-8) && landing <= 0.01 * step) ||
           (size == 0 && step <= 1e-14);
}

// HELPER adc_judge_scalar needs adc_outcome adc_is_short_step
/* Whether a scalar is a root, given the residual and its slope there. */
static int adc_judge_scalar(int is_float, double root, double residual, double slope) {
    if (!isfinite(root) || !isfinite(residual))
        return ADC_NO_ROOT;
    if (slope == 0 || !isfinite(slope))
        return ADC_SINGULAR;
    double step = residual / slope;
    return adc_is_short_step(is_float, fabs(step), fabs(root), fabs(root - step)) ? ADC_SOLVED
                                                                                  : ADC_NO_ROOT;
}

// HELPER adc_is_root needs adc_system adc_is_short_step
/* Whether the unknown is wrong by its own measure. A step that is lost beside the largest unknown
 * does not count; where the units are mixed, that is only one within rounding. */
static bool adc_is_astray(const struct adc_system *system, double root, double step, double size) {
    double lost = adc_epsilon(system), rest = fabs(root - step);
    if (!system->has_mixed_units)
        lost = system->is_float ? 1e-5 : 1e-8;
    return fabs(step) > lost * size && rest > 1e-4 * fabs(step) &&
           !adc_is_short_step(system->is_float, fabs(step), fabs(root), rest);
}

/* Judges a Newton step from a vector. Unknowns that are few, or have units of their own, are also
 * judged one by one, unless each equation holds well beside its own terms. Others are one field. */
static bool adc_is_root(const struct adc_system *system, const double *root, const double *step) {
    size_t n = system->n;
    bool is_one_by_one = (n <= 8 || system->has_mixed_units) && !system->is_balanced;
    double size = adc_largest(n, root), landing = 0;
    for (size_t i = 0; i < n; i++) {
        if (is_one_by_one && adc_is_astray(system, root[i], step[i], size))
            return false;
        landing = fmax(landing, fabs(root[i] - step[i]));
    }
    return adc_is_short_step(system->is_float, adc_largest(n, step), size, landing);
}

/* Judges a root by a transposed solve, without another. The solution's product with the residuals
 * is that of the right-hand side with the Newton step. */
static bool adc_is_root_along(const struct adc_system *system, const double *root,
                              const double *residuals, const double *side, const double *solution) {
    size_t n = system->n;
    double weight = 0, step = adc_dot(n, solution, residuals);
    for (size_t i = 0; i < n; i++)
        weight += fabs(side[i]);
    return adc_is_short_step(system->is_float, fabs(step) / weight, adc_largest(n, root),
                             fabs(adc_dot(n, side, root) - step) / weight);
}

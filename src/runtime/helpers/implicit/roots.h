// roots.h: judges whether a solver's result is a root.
//
// The size of a residual depends on its units, so the measure is the step that Newton's method
// would take from the result, beside the result itself.
#include "system.h"

// HELPER adc_is_short_step needs <math.h> <stdbool.h>
#ifndef ADC_ROOT_TOLERANCE
#define ADC_ROOT_TOLERANCE 0.01 /* The relative error that a root may have. At 1, any passes. */
#endif

/* Whether a Newton step from a result of that size is short. A root at zero has no size to compare
 * with, so a tiny step also passes if it lands on zero, or starts there and is mere rounding. */
static bool adc_is_short_step(double step, double size, double landing) {
    return ADC_ROOT_TOLERANCE >= 1 || step <= ADC_ROOT_TOLERANCE * size ||
           (step <= 1e-5 && landing <= 0.01 * step) || (size == 0 && step <= 1e-14);
}

// HELPER adc_judge_scalar needs adc_outcome adc_is_short_step
/* Whether a scalar is a root, given the residual and its slope there. */
static int adc_judge_scalar(double root, double residual, double slope) {
    if (!isfinite(root) || !isfinite(residual))
        return ADC_NO_ROOT;
    if (slope == 0 || !isfinite(slope))
        return ADC_SINGULAR;
    double step = residual / slope;
    return adc_is_short_step(fabs(step), fabs(root), fabs(root - step)) ? ADC_SOLVED : ADC_NO_ROOT;
}

// HELPER adc_is_root needs adc_system adc_is_short_step
/* Judges a Newton step from a vector. A few unknowns may each have units of their own, so they are
 * judged one by one, unless their steps are lost beside the largest. Many count as one field. */
static bool adc_is_root(size_t n, const double *root, const double *step) {
    double size = adc_largest(n, root), longest = adc_largest(n, step), landing = 0;
    for (size_t i = 0; i < n; i++) {
        double own = fabs(step[i]), rest = fabs(root[i] - step[i]);
        bool is_lost = own <= 1e-8 * size || own <= 1e-4 * fmin(size, 1) || rest <= 0.01 * own;
        if (n <= 8 && !is_lost && !adc_is_short_step(own, fabs(root[i]), rest))
            return false;
        landing = fmax(landing, rest);
    }
    return adc_is_short_step(longest, size, landing);
}

/* Judges a root by a transposed solve, without another. The solution's product with the residuals
 * is that of the right-hand side with the Newton step. */
static bool adc_is_root_along(size_t n, const double *root, const double *residuals,
                              const double *side, const double *solution) {
    double weight = 0, step = adc_dot(n, solution, residuals);
    for (size_t i = 0; i < n; i++)
        weight += fabs(side[i]);
    return adc_is_short_step(fabs(step) / weight, adc_largest(n, root),
                             fabs(adc_dot(n, side, root) - step) / weight);
}

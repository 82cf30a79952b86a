// surroundings.c: samples the gradient around a point, to tell a kink from a fault.
//
// Random points meet no ties, so their gradients can be trusted once the ordinary points have
// passed. Where the function is smooth they tend to one limit, which must be the gradient at the
// point. At a kink each piece has its own. Differences along one input cannot show that: the median
// of three equal numbers moves with none of them alone, yet has slope 1 in one of them on each
// piece.
#include "checker.h"

#include <math.h>
#include <stdlib.h>

// The first point is ahead in all inputs and the second behind, which random signs would seldom be.
static void draw_rates(Check *check, double *rates, int sample) {
    for (size_t i = 0; i < check->findings.inputs; i++) {
        bool is_ahead = sample < 2 ? sample == 0 : adc_draw_signed(&check->random) > 0;
        rates[i] =
            (is_ahead ? 1 : -1) * check->scales[i] * adc_draw(&check->random, (Range){0.2, 1});
    }
}

static bool are_finite(const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return false;
    return true;
}

// The original goes first, as a gradient that never ends would fill the memory with its tape.
static bool add_sample(const Check *check, Surroundings *around, Direction direction, double step) {
    const Findings *findings = &check->findings;
    const Outcome *outcome = check->caller.outcome;
    Job job = {findings->problem->original, &direction, step, .timeout = check->point.timeout};
    if (!adc_call(&check->caller, job) || !are_finite(outcome->outputs, findings->outputs))
        return false;
    job.function = findings->problem->vjp;
    job.weights = check->weights[WEIGHTING_COUNT - 1];
    job.timeout += 100 * outcome->seconds;
    if (!adc_call(&check->caller, job) || !are_finite(outcome->derivatives, findings->inputs))
        return false;
    for (size_t i = 0; i < findings->inputs; i++) {
        double slope = outcome->derivatives[i] * check->scales[i];
        around->low[i] = fmin(around->low[i], slope);
        around->high[i] = fmax(around->high[i], slope);
        around->steepest = fmax(around->steepest, fabs(slope));
    }
    return true;
}

static void measure_spreads(Surroundings *around, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double spread = around->high[i] - around->low[i];
        around->second_spread = fmax(around->second_spread, fmin(spread, around->spread));
        around->widest = spread > around->spread ? i : around->widest;
        around->spread = fmax(around->spread, spread);
    }
}

static Surroundings survey_within(Check *check, Survey survey, double radius) {
    size_t count = check->findings.inputs;
    double *rates = adc_allocate(count, sizeof *rates);
    Surroundings around = {.is_defined = true,
                           .low = adc_allocate(count, sizeof(double)),
                           .high = adc_allocate(count, sizeof(double))};
    for (size_t i = 0; i < count; i++) {
        around.low[i] = INFINITY;
        around.high[i] = -INFINITY;
    }
    for (int sample = 0; sample < (int)survey && around.is_defined; sample++) {
        draw_rates(check, rates, sample);
        around.is_defined = add_sample(check, &around, (Direction){0, count, rates}, radius);
    }
    measure_spreads(&around, count);
    free(rates);
    return around;
}

// Far enough out for a formula such as (1 - cos(x)) / (x * x) to keep some digits of its slope.
static double usual_radius(const Check *check) { return pow(check->point.epsilon, 0.25); }

Surroundings adc_survey(Check *check, Survey survey) {
    const double beyond_thresholds = 0.03;
    return survey_within(check, survey,
                         check->point.meets_flat ? beyond_thresholds : usual_radius(check));
}

void adc_free_surroundings(Surroundings around) {
    free(around.low);
    free(around.high);
}

static double rounding_in(const Check *check, const Surroundings *around) {
    return adc_tolerance(check->point.epsilon) * around->steepest +
           100 * check->point.epsilon * check->usual.steepest;
}

// The samples may have missed the piece on which this input has the slope that others had on
// theirs.
double adc_excess(const Check *check, const Surroundings *around, size_t input) {
    double slope = check->gradients[WEIGHTING_COUNT - 1][input] * check->scales[input];
    double gap = fmax(around->low[input] - slope, slope - around->high[input]);
    double others = input == around->widest ? around->second_spread : around->spread;
    return gap - 2 * others - rounding_in(check, around);
}

bool adc_is_smooth(Check *check) {
    Surroundings far = survey_within(check, SURVEY_THOROUGH, usual_radius(check));
    Surroundings near = survey_within(check, SURVEY_THOROUGH, usual_radius(check) / 8);
    bool is_smooth = far.is_defined && near.is_defined &&
                     near.spread <= far.spread / 2 + rounding_in(check, &far);
    adc_free_surroundings(far);
    adc_free_surroundings(near);
    return is_smooth;
}

// points.c: checks one function at its random points, and then at the special ones.
#include "checker.h"

#include <float.h>
#include <math.h>
#include <string.h>

static double *new_numbers(size_t count) { return adc_allocate(count, sizeof(double)); }

// ---- One point ----

static void measure_cost(Check *check) {
    const Problem *problem = check->findings.problem;
    Job job = {problem->original, .weights = check->weights[0], .is_timed = true,
               .timeout = adc_plan.timeout + 1000 * check->seconds};
    if (!adc_call(&check->caller, job))
        return;
    check->findings.function_seconds = check->caller.outcome->seconds;
    job.function = problem->grad;
    if (adc_call(&check->caller, job))
        check->findings.gradient_seconds = check->caller.outcome->seconds;
}

static void check_point(Check *check) {
    Findings *findings = &check->findings;
    if (findings->problem->study) {
        findings->precision = adc_measure_precision(&check->caller, check->outputs, check->seconds);
        findings->points++;
        return;
    }
    check->point.timeout = fmin(adc_plan.timeout, 1) + 100 * check->seconds;
    adc_enter_point(check);
    if (adc_take_gradients(check))
        adc_check_inputs(check);
    adc_check_forms(check);
    if (findings->points++ == 0 && findings->status == STATUS_OK)
        measure_cost(check);
    if (!adc_has_passed(check))
        adc_blame(check, check->mismatch);
}

// ---- One function ----

static const double *draw_point(Check *check, Range range) {
    Elements drawn = check->caller.arguments.drawn;
    double *values = new_numbers(drawn.count);
    for (size_t i = 0; i < drawn.count; i++) {
        values[i] = adc_draw(&check->random, range);
        adc_store(drawn.items[i], drawn.items[i]->primal, values[i]);
    }
    return values;
}

// Positive numbers suit most functions, and signed ones reach more branches. A point outside the
// function's domain is passed over, unless they all are.
static void check_points(Check *check) {
    static const Range ranges[] = {{0.1, 0.9}, {-1, 1}, {1.1, 3}};
    Findings *findings = &check->findings;
    size_t range_count = check->caller.arguments.drawn.count ? sizeof ranges / sizeof *ranges : 1;
    Findings first_failure = {0};
    Ordinary first = {0};
    for (size_t i = 0; i < range_count && findings->status == STATUS_OK; i++) {
        if (findings->points && (i == 2 || findings->precision))
            break;
        const double *values = draw_point(check, ranges[i]);
        if (adc_call_original(check, findings->points ? check->point.timeout : adc_plan.timeout)) {
            check_point(check);
            if (!first.values)
                first = (Ordinary){values, adc_largest_output(check), check->steepest};
        } else if (findings->points || findings->status == STATUS_NAN) {
            first_failure = i == 0 ? *findings : first_failure;
            adc_set_status(check, STATUS_OK, NULL, NULL);
        }
    }
    if (findings->points == 0 && first_failure.status != STATUS_OK)
        *findings = first_failure;
    if (first.values && findings->status == STATUS_OK && !findings->precision)
        adc_check_special_points(check, first);
}

static double epsilon_of(int size) {
    if (size < (int)sizeof(float))
        return 0x1p-10;
    return size == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
}

static void reserve(Check *check) {
    size_t inputs = check->findings.inputs, outputs = check->findings.outputs;
    check->point.outputs = check->outputs = new_numbers(outputs);
    check->observed = new_numbers(check->caller.arguments.observed.count);
    for (int w = 0; w < WEIGHTING_COUNT; w++) {
        check->point.weights[w] = check->weights[w] = new_numbers(outputs);
        check->gradients[w] = new_numbers(inputs);
    }
    check->scales = new_numbers(inputs);
    check->rates = new_numbers(inputs);
    check->claims = new_numbers(outputs + WEIGHTING_COUNT);
    check->judgements = adc_allocate(outputs + WEIGHTING_COUNT, sizeof(Judgement));
}

Findings adc_check(const Problem *problem, int log, bool is_own_build) {
    Check check = {.caller = adc_make_caller(problem, log), .random = adc_plan.seed};
    const Arguments *arguments = &check.caller.arguments;
    check.point = (Point){.caller = &check.caller, .epsilon = epsilon_of(problem->precision)};
    check.findings =
        (Findings){.problem = problem,
                   .is_own_build = is_own_build,
                   .sketches = check.caller.outcome->sketches,
                   .inputs = arguments->inputs.count,
                   .outputs = arguments->outputs.count,
                   .blames = adc_allocate((size_t)problem->suspect_count, sizeof(Blame))};
    reserve(&check);
    if (arguments->error)
        adc_set_status(&check, STATUS_BAD_ARGUMENTS, NULL, arguments->error);
    else if ((!arguments->inputs.count && !problem->study) || !arguments->outputs.count)
        adc_set_status(&check, STATUS_BAD_ARGUMENTS, NULL,
                       "these arguments leave no input or no output; is a size zero?");
    else
        check_points(&check);
    if (check.findings.status == STATUS_OK && check.findings.unsure && !check.findings.confirmed)
        adc_set_status(
            &check, STATUS_INCONCLUSIVE, NULL,
            "finite differences confirm nothing, as the function jumps, ends or is lost in "
            "rounding here; choose another point with --set or --seed");
    if (check.findings.status == STATUS_OK) // A kink that was excused has left its blames.
        memset(check.findings.blames, 0, (size_t)problem->suspect_count * sizeof(Blame));
    return check.findings;
}

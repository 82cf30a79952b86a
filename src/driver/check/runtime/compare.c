// compare.c: picks points and directions, and compares the modes there.
//
// Reverse mode gives a weighted sum of the Jacobian's rows. Forward mode and finite differences
// give the Jacobian times a direction. So the weighted sum along a direction is known three ways.
#include "differences.h"
#include "findings.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_COMPONENTS = 100, SAMPLED_COMPONENTS = 8, FEWEST_COMPONENTS = 2 };

typedef struct {
    Findings findings;
    Caller caller;
    Point point;
    uint64_t random;
    double *outputs, *observed; // The original's.
    double *weights[WEIGHTING_COUNT], *gradients[WEIGHTING_COUNT];
    double *scales, *rates; // By input.
    double steepest;        // The largest derivative, times its input's scale.
    double *claims;         // By channel, as are the judgements.
    Judgement *judgements;
    double seconds;     // Of one call to the original.
    Direction mismatch; // The last that was wrong; empty if none was.
} Check;

static double *new_numbers(size_t count) { return adc_allocate(count, sizeof(double)); }

static bool fail(Check *check, Status status, const char *faulty, const char *message) {
    check->findings.status = status;
    check->findings.faulty = faulty;
    check->findings.message = message;
    return false;
}

static void record(Worst *worst, Worst found) {
    bool is_worse = found.is_wrong != worst->is_wrong ? found.is_wrong : found.error > worst->error;
    if (found.is_wrong && worst->is_wrong && found.is_direction != worst->is_direction)
        is_worse = worst->is_direction;
    if (is_worse || !worst->is_made)
        *worst = found;
    worst->is_made = true;
}

static double relative_error(double value, double reference, double floor) {
    if (value == reference || (isnan(value) && isnan(reference)))
        return 0;
    double error = fabs(value - reference) / fmax(fmax(fabs(value), fabs(reference)), floor);
    return isnan(error) ? 1 : error;
}

// ---- Calls at the point ----

static bool call(Check *check, Job job, const char *mode) {
    static const Status statuses[] = {
        [END_CRASH] = STATUS_CRASH, [END_HANG] = STATUS_HANG, [END_EXIT] = STATUS_EXIT};
    if (adc_call(&check->caller, job))
        return true;
    const char *ending = adc_describe_ending(&check->caller, job.timeout);
    return fail(check, statuses[check->caller.outcome->ending], mode ? mode : "function",
                mode ? adc_format("the function returns, but its %s derivative %s", mode, ending)
                     : adc_format("the function itself %s", ending));
}

// A compiler may round calls to libm in another way, or sum in another order.
static Worst compare_observed(const Check *check) {
    Places places = check->caller.arguments.observed;
    const double *values = check->caller.outcome->observed;
    double largest = 0;
    for (size_t i = 0; i < check->findings.outputs; i++)
        largest = fmax(largest, fabs(check->outputs[i]));
    Worst worst = {0};
    for (size_t i = 0; i < places.count; i++) {
        bool is_float = places.items[i]->shape->kind == SHAPE_FLOAT;
        double error = relative_error(values[i], check->observed[i], is_float ? largest / 100 : 0);
        double allowed = is_float ? fmin(4096 * check->point.epsilon, 0.01) : 0;
        record(&worst, (Worst){true, error > allowed, error, values[i], check->observed[i],
                               .output = places.items[i]});
    }
    return worst;
}

static const char *number_name(double number) { return isnan(number) ? "NaN" : "infinity"; }

static bool call_original(Check *check, double timeout) {
    const Arguments *arguments = &check->caller.arguments;
    const Outcome *outcome = check->caller.outcome;
    Job job = {arguments->problem->original, .timeout = timeout};
    if (!call(check, job, NULL))
        return false;
    check->seconds = outcome->seconds;
    memcpy(check->outputs, outcome->outputs, arguments->outputs.count * sizeof(double));
    memcpy(check->observed, outcome->observed, arguments->observed.count * sizeof(double));
    for (size_t i = 0; i < arguments->outputs.count; i++)
        if (!isfinite(check->outputs[i]))
            return fail(check, STATUS_NAN, "function",
                        adc_format("the function itself gives %s in '%s'; use --set to choose "
                                   "arguments in its domain",
                                   number_name(check->outputs[i]),
                                   adc_name(arguments->outputs.items[i])));
    if (!call(check, job, NULL))
        return false;
    Worst change = compare_observed(check);
    return !change.is_wrong ||
           fail(check, STATUS_UNREPEATABLE, "function",
                adc_format("the function itself gives %.17g and then %.17g in '%s', for the same "
                           "arguments",
                           change.reference, change.value, adc_name(change.output)));
}

// `places` are those of the derivatives that it gives, whose names follow `relation`.
static bool call_derivative(Check *check, Job job, const char *mode, Places places,
                            const char *relation) {
    job.timeout = adc_plan.timeout + 100 * check->seconds;
    if (!call(check, job, mode))
        return false;
    Worst primal = compare_observed(check);
    if (primal.is_made)
        record(&check->findings.worst[COMPARE_PRIMAL], primal);
    const double *derivatives = check->caller.outcome->derivatives;
    for (size_t i = 0; i < places.count; i++)
        if (!isfinite(derivatives[i]))
            return fail(check, STATUS_NAN, mode,
                        adc_format("the function is finite, but its %s derivative %s '%s' is %s%s",
                                   mode, relation, adc_name(places.items[i]),
                                   number_name(derivatives[i]),
                                   isnan(derivatives[i])
                                       ? "; if that is zero times infinity, use --strong-zero"
                                       : ""));
    return true;
}

// Exact in every floating type, and never 1.
static double draw_factor(Check *check) {
    return round(adc_draw_signed(&check->random) * 500) / 512;
}

// The first weighting is for `grad`. It gives the plain gradient, if there is such a thing.
static void draw_weights(Check *check) {
    Places outputs = check->caller.arguments.outputs;
    bool has_result = outputs.items[0]->root == 0;
    for (int w = 0; w < WEIGHTING_COUNT; w++)
        for (size_t i = 0; i < outputs.count; i++)
            check->weights[w][i] = w == 0 && (has_result || outputs.count == 1)
                                       ? outputs.items[i]->root == outputs.items[0]->root
                                       : draw_factor(check);
}

static bool take_gradients(Check *check) {
    const Arguments *arguments = &check->caller.arguments;
    check->steepest = 0;
    draw_weights(check);
    for (int w = 0; w < WEIGHTING_COUNT; w++) {
        Job job = {w ? arguments->problem->vjp : arguments->problem->grad,
                   .weights = check->weights[w]};
        if (!call_derivative(check, job, "reverse", arguments->inputs, "with respect to"))
            return false;
        for (size_t i = 0; i < arguments->inputs.count; i++) {
            check->gradients[w][i] = check->caller.outcome->derivatives[i];
            check->steepest =
                fmax(check->steepest, fabs(check->gradients[w][i]) * check->scales[i]);
        }
    }
    return true;
}

// ---- One direction ----

typedef struct {
    Worst worst[COMPARISON_COUNT];
    Verdict verdict; // The worst.
    bool has_confirmed;
} Probe;

// The table shows derivatives per unit of an input, and not per unit of its scale.
static Worst finding_along(const Check *check, Direction direction, double value,
                           double reference) {
    bool is_direction = direction.end - direction.first > 1;
    double rate = is_direction ? 1 : direction.rates[direction.first];
    return (Worst){.is_made = true,
                   .value = value / rate,
                   .reference = reference / rate,
                   .input = check->caller.arguments.inputs.items[direction.first],
                   .is_direction = is_direction};
}

static void compare_modes(const Check *check, Direction direction, int weighting, Probe *probe) {
    size_t channel = check->findings.outputs + (size_t)weighting;
    double forward = 0, reverse = check->claims[channel], terms = 0;
    for (size_t i = 0; i < check->findings.outputs; i++) {
        forward += check->weights[weighting][i] * check->claims[i];
        terms = hypot(terms, check->claims[i]);
    }
    for (size_t i = direction.first; i < direction.end; i++)
        terms = hypot(terms, check->gradients[weighting][i] * direction.rates[i]);
    double tolerance = 3 * sqrt(check->point.epsilon);
    double noise =
        100 * (check->judgements[channel].noise + check->point.epsilon * check->steepest);
    Worst found = finding_along(check, direction, reverse, forward);
    found.error = relative_error(reverse, forward, terms);
    found.is_wrong = found.error > tolerance && fabs(reverse - forward) > noise;
    if (!found.is_wrong)
        found.error = relative_error(reverse, forward, terms + noise / tolerance);
    if (weighting == 0 || found.is_wrong > probe->worst[COMPARE_MODES].is_wrong)
        record(&probe->worst[COMPARE_MODES], found);
}

static void compare_channel(const Check *check, Direction direction, size_t channel, Probe *probe) {
    Judgement judgement = check->judgements[channel];
    bool is_output = channel < check->findings.outputs;
    Worst *worst = &probe->worst[is_output ? COMPARE_FORWARD : COMPARE_REVERSE];
    // Among many outputs, some always move too little to tell; it is their sum that counts.
    if (judgement.verdict > probe->verdict && !(is_output && judgement.verdict == VERDICT_UNSURE))
        probe->verdict = judgement.verdict;
    probe->has_confirmed |=
        judgement.verdict == VERDICT_CONFIRMED || judgement.verdict == VERDICT_KINK;
    Worst found = finding_along(check, direction, check->claims[channel],
                                judgement.verdict == VERDICT_ZERO ? 0 : judgement.slope);
    found.is_wrong = judgement.verdict == VERDICT_WRONG;
    found.error = judgement.error;
    found.output = is_output ? check->caller.arguments.outputs.items[channel] : NULL;
    // The last weighting is shown only if it must be, as its numbers are not the gradient's.
    bool is_shown = channel <= check->findings.outputs || found.is_wrong > worst->is_wrong;
    if (is_shown && judgement.verdict != VERDICT_UNSURE && !isnan(check->claims[channel]))
        record(worst, found);
}

static bool take_claims(Check *check, Direction direction) {
    Call *jvp = check->findings.problem->jvp;
    Places outputs = check->caller.arguments.outputs;
    if (jvp && !call_derivative(check, (Job){jvp, &direction, .seeds_inputs = true}, "forward",
                                outputs, "of"))
        return false;
    for (size_t i = 0; i < outputs.count; i++)
        check->claims[i] = jvp ? check->caller.outcome->derivatives[i] : NAN;
    for (size_t w = 0; w < WEIGHTING_COUNT; w++) {
        double sum = 0;
        for (size_t i = direction.first; i < direction.end; i++)
            sum += check->gradients[w][i] * direction.rates[i];
        check->claims[outputs.count + w] = sum;
    }
    return true;
}

static Probe probe_along(Check *check, Direction direction) {
    Probe probe = {0};
    if (check->findings.status != STATUS_OK || !take_claims(check, direction))
        return probe;
    double largest = 0;
    for (size_t i = direction.first; i < direction.end; i++)
        largest = fmax(largest, check->scales[i]);
    adc_judge(&check->point, &direction, 1 / largest, check->claims, check->judgements);
    for (size_t i = 0; i < check->findings.outputs + WEIGHTING_COUNT; i++)
        compare_channel(check, direction, i, &probe);
    for (int w = 0; check->findings.problem->jvp && w < WEIGHTING_COUNT; w++)
        compare_modes(check, direction, w, &probe);
    return probe;
}

static bool is_wrong(const Probe *probe) {
    return probe->verdict == VERDICT_WRONG || probe->worst[COMPARE_MODES].is_wrong;
}

static void keep(Check *check, Direction direction, const Probe *probe) {
    Findings *findings = &check->findings;
    for (int i = 0; i < COMPARISON_COUNT; i++)
        if (probe->worst[i].is_made)
            record(&findings->worst[i], probe->worst[i]);
    findings->confirmed += probe->has_confirmed;
    findings->kinks += probe->verdict == VERDICT_KINK;
    findings->unsure += probe->verdict == VERDICT_UNSURE;
    if (is_wrong(probe))
        check->mismatch = direction;
}

static void check_component(Check *check, size_t input) {
    Direction direction = {input, input + 1, check->scales};
    Probe probe = probe_along(check, direction);
    keep(check, direction, &probe);
    check->findings.components++;
}

// A direction that is wrong is halved until one component is left. If none is, the differences were
// misled, as they are by several kinks at once.
static Verdict check_direction(Check *check, Direction whole) {
    Probe probe = probe_along(check, whole), part = probe;
    Direction direction = whole;
    while (is_wrong(&part) && direction.end - direction.first > 1) {
        size_t middle = (direction.first + direction.end) / 2;
        Direction lower = {direction.first, middle, direction.rates};
        part = probe_along(check, lower);
        direction = is_wrong(&part) ? lower : (Direction){middle, direction.end, direction.rates};
        if (!is_wrong(&part))
            part = probe_along(check, direction);
    }
    if (is_wrong(&part)) {
        check_component(check, direction.first);
    } else if (probe.verdict == VERDICT_WRONG) {
        probe.verdict = VERDICT_UNSURE;
        probe.worst[COMPARE_FORWARD] = probe.worst[COMPARE_REVERSE] = (Worst){0};
    }
    keep(check, whole, &probe);
    check->findings.directions++;
    return probe.verdict;
}

// With all of its components uphill, a direction moves the outputs far enough to outweigh noise.
static void turn_uphill(Check *check, Direction direction) {
    for (size_t i = direction.first; i < direction.end; i++)
        check->rates[i] = copysign(check->rates[i], check->gradients[0][i]);
}

// ---- One point ----

// A random direction, its two ends, and its share of a random sample.
static void sample_root(Check *check, Direction root, size_t sample_size) {
    size_t count = root.end - root.first;
    size_t share = 2 + sample_size * count / check->findings.inputs;
    if (count <= 2 * share) {
        for (size_t i = root.first; i < root.end; i++)
            check_component(check, i);
        return;
    }
    if (check_direction(check, root) == VERDICT_UNSURE) {
        turn_uphill(check, root);
        check_direction(check, root);
    }
    check_component(check, root.first);
    check_component(check, root.end - 1);
    for (size_t i = 2; i < share; i++)
        check_component(check, root.first + 1 +
                                   (size_t)adc_draw(&check->random, (Range){0, (double)count - 2}));
}

// A component takes ten calls or more.
static size_t choose_sample_size(const Check *check) {
    const double quick_seconds = 0.001, slow_seconds = 0.005;
    if (check->findings.inputs <= MOST_COMPONENTS && check->seconds < quick_seconds)
        return MOST_COMPONENTS;
    return check->seconds < slow_seconds ? SAMPLED_COMPONENTS : FEWEST_COMPONENTS;
}

static void check_inputs(Check *check) {
    Places inputs = check->caller.arguments.inputs;
    size_t sample_size = choose_sample_size(check);
    for (size_t first = 0, end = 0; first < inputs.count; first = end) {
        while (end < inputs.count && inputs.items[end]->root == inputs.items[first]->root)
            end++;
        sample_root(check, (Direction){first, end, check->rates}, sample_size);
    }
}

// An input moves in proportion to its value. Scales and rates are exact in every floating type.
static void choose_scales(Check *check) {
    Places inputs = check->caller.arguments.inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        double value = adc_load(inputs.items[i], inputs.items[i]->primal);
        check->scales[i] = isnormal(value) ? ldexp(1, ilogb(value)) : 1;
        check->rates[i] = check->scales[i] * draw_factor(check);
    }
}

// An equality that holds at the point, but not a step away, is a shortcut that was taken.
static void blame_suspects(Check *check) {
    const Problem *problem = check->findings.problem;
    const unsigned long *reaches = check->caller.outcome->reaches;
    size_t count = (size_t)problem->suspect_count;
    Job job = {problem->trace, &check->mismatch, .timeout = check->point.timeout};
    if (!problem->trace || !adc_call(&check->caller, job))
        return;
    const unsigned long *at_point =
        memcpy(adc_allocate(count, sizeof *reaches), reaches, count * sizeof *reaches);
    job.step = sqrt(check->point.epsilon);
    adc_call(&check->caller, job);
    for (size_t i = 0; i < count; i++)
        if (at_point[i])
            check->findings.blames[i] = problem->suspects[i].is_equality && reaches[i] < at_point[i]
                                            ? BLAME_ONLY_AT_POINT
                                            : BLAME_REACHED;
}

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
    choose_scales(check);
    if (take_gradients(check))
        check_inputs(check);
    if (findings->points++ == 0 && findings->status == STATUS_OK)
        measure_cost(check);
    for (int i = 0; i < COMPARISON_COUNT && findings->status == STATUS_OK; i++)
        if (findings->worst[i].is_wrong)
            fail(check, STATUS_MISMATCH, NULL, NULL);
    if (findings->status != STATUS_OK)
        blame_suspects(check);
}

// ---- One function ----

static void draw_point(Check *check, Range range) {
    Places drawn = check->caller.arguments.drawn;
    for (size_t i = 0; i < drawn.count; i++)
        adc_store(drawn.items[i], drawn.items[i]->primal, adc_draw(&check->random, range));
}

// Positive numbers suit most functions, and signed ones reach more branches. A point outside the
// function's domain is passed over, unless they all are.
static void check_points(Check *check) {
    static const Range ranges[] = {{0.1, 0.9}, {-1, 1}, {1.1, 3}};
    Findings *findings = &check->findings;
    size_t range_count = check->caller.arguments.drawn.count ? sizeof ranges / sizeof *ranges : 1;
    Findings first_failure = {0};
    for (size_t i = 0; i < range_count && findings->status == STATUS_OK; i++) {
        if (findings->points && (i == 2 || findings->precision))
            break;
        draw_point(check, ranges[i]);
        if (call_original(check, findings->points ? check->point.timeout : adc_plan.timeout)) {
            check_point(check);
        } else if (findings->points || findings->status == STATUS_NAN) {
            first_failure = i == 0 ? *findings : first_failure;
            fail(check, STATUS_OK, NULL, NULL);
        }
    }
    if (findings->points == 0 && first_failure.status != STATUS_OK)
        *findings = first_failure;
}

static double epsilon_of(int size) {
    if (size < (int)sizeof(float))
        return 0x1p-10;
    return size == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
}

static void make_room(Check *check) {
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

Findings adc_check(const Problem *problem, int log) {
    Check check = {.caller = adc_make_caller(problem, log), .random = adc_plan.seed};
    const Arguments *arguments = &check.caller.arguments;
    check.point = (Point){.caller = &check.caller, .epsilon = epsilon_of(problem->precision)};
    check.findings =
        (Findings){.problem = problem,
                   .inputs = arguments->inputs.count,
                   .outputs = arguments->outputs.count,
                   .blames = adc_allocate((size_t)problem->suspect_count, sizeof(Blame))};
    make_room(&check);
    if (arguments->error)
        fail(&check, STATUS_BAD_ARGUMENTS, NULL, arguments->error);
    else if ((!arguments->inputs.count && !problem->study) || !arguments->outputs.count)
        fail(&check, STATUS_BAD_ARGUMENTS, NULL,
             "these arguments leave no input or no output; is a size zero?");
    else
        check_points(&check);
    if (check.findings.status == STATUS_OK && check.findings.unsure && !check.findings.confirmed)
        fail(&check, STATUS_INCONCLUSIVE, NULL,
             "finite differences confirm nothing, as the function jumps, ends or is lost in "
             "rounding here; choose another point with --set or --seed");
    return check.findings;
}

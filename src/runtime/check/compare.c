// compare.c: picks directions at one point, and compares the modes along them.
//
// Reverse mode gives a weighted sum of the Jacobian's rows. Forward mode and finite differences
// give the Jacobian times a direction. So the weighted sum along a direction is known three ways.
#include "checker.h"

#include <math.h>
#include <string.h>

enum { MOST_COMPONENTS = 100, SAMPLED_COMPONENTS = 8, FEWEST_COMPONENTS = 2 };

bool adc_set_status(Check *check, Status status, const char *faulty, const char *message) {
    check->findings.status = status;
    check->findings.faulty = faulty;
    check->findings.message = message;
    return false;
}

void adc_record(Worst *worst, Worst found) {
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
    return adc_set_status(
        check, statuses[check->caller.outcome->ending], mode ? mode : "function",
        mode ? adc_format("the function returns, but its %s derivative %s", mode, ending)
             : adc_format("the function itself %s", ending));
}

double adc_largest_output(const Check *check) {
    double largest = check->usual.largest_output;
    for (size_t i = 0; i < check->findings.outputs; i++)
        largest = fmax(largest, fabs(check->outputs[i]));
    return largest;
}

// A compiler may round calls to libm in another way, or sum in another order. The user's own flags
// may let it round each copy of any formula differently.
static double primal_tolerance(const Check *check) {
    double plain = fmin(4096 * check->point.epsilon, 0.01);
    return check->findings.is_own_build ? fmax(plain, adc_tolerance(check->point.epsilon)) : plain;
}

static Worst compare_observed(const Check *check) {
    Elements places = check->caller.arguments.observed;
    const double *values = check->caller.outcome->observed;
    double largest = adc_largest_output(check);
    Worst worst = {0};
    for (size_t i = 0; i < places.count; i++) {
        bool is_float = places.items[i]->shape->kind == SHAPE_FLOAT;
        double error = relative_error(values[i], check->observed[i], is_float ? largest / 100 : 0);
        double allowed = is_float ? primal_tolerance(check) : 0;
        adc_record(&worst, (Worst){true, error > allowed, error, values[i], check->observed[i],
                                   .output = places.items[i]});
    }
    return worst;
}

static const char *number_name(double number) { return isnan(number) ? "NaN" : "infinity"; }

bool adc_call_original(Check *check, double timeout) {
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
            return adc_set_status(
                check, STATUS_NAN, "function",
                adc_format("the function itself gives %s in '%s'; use --set to choose "
                           "arguments in its domain",
                           number_name(check->outputs[i]), adc_name(arguments->outputs.items[i])));
    if (!call(check, job, NULL))
        return false;
    Worst change = compare_observed(check);
    return !change.is_wrong ||
           adc_set_status(
               check, STATUS_UNREPEATABLE, "function",
               adc_format("the function itself gives %.17g and then %.17g in '%s', for the same "
                          "arguments",
                          change.reference, change.value, adc_name(change.output)));
}

bool adc_call_derivative(Check *check, Job job, const char *mode, Elements places,
                         const char *relation) {
    job.timeout = adc_plan.timeout + 100 * check->seconds;
    if (!call(check, job, mode))
        return false;
    Worst primal = compare_observed(check);
    if (primal.is_made)
        adc_record(&check->findings.worst[COMPARE_PRIMAL], primal);
    const double *derivatives = check->caller.outcome->derivatives;
    for (size_t i = 0; i < places.count; i++)
        if (!isfinite(derivatives[i]))
            return adc_set_status(
                check, STATUS_NAN, mode,
                adc_format("the function is finite, but its %s derivative %s '%s' is %s%s", mode,
                           relation, adc_name(places.items[i]), number_name(derivatives[i]),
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
    Elements outputs = check->caller.arguments.outputs;
    bool has_result = outputs.items[0]->root == 0;
    for (int w = 0; w < WEIGHTING_COUNT; w++)
        for (size_t i = 0; i < outputs.count; i++)
            check->weights[w][i] = w == 0 && (has_result || outputs.count == 1)
                                       ? outputs.items[i]->root == outputs.items[0]->root
                                       : draw_factor(check);
}

bool adc_take_gradients(Check *check) {
    const Arguments *arguments = &check->caller.arguments;
    check->steepest = check->usual.steepest;
    for (int w = 0; w < WEIGHTING_COUNT; w++) {
        Job job = {w ? arguments->problem->vjp : arguments->problem->grad,
                   .weights = check->weights[w]};
        if (!adc_call_derivative(check, job, "reverse", arguments->inputs, "with respect to"))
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

Worst adc_judged(const Check *check, Direction direction, double claim, Judgement judgement) {
    Worst found = finding_along(check, direction, claim,
                                judgement.verdict == VERDICT_ZERO ? 0 : judgement.slope);
    found.is_wrong = judgement.verdict == VERDICT_WRONG;
    found.error = judgement.error;
    return found;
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
        adc_record(&probe->worst[COMPARE_MODES], found);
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
    Worst found = adc_judged(check, direction, check->claims[channel], judgement);
    found.output = is_output ? check->caller.arguments.outputs.items[channel] : NULL;
    // The last weighting is shown only if it must be, as its numbers are not the gradient's.
    bool is_shown = channel <= check->findings.outputs || found.is_wrong > worst->is_wrong;
    if (is_shown && judgement.verdict != VERDICT_UNSURE && !isnan(check->claims[channel]))
        adc_record(worst, found);
}

static bool take_claims(Check *check, Direction direction) {
    Call *jvp = check->findings.problem->jvp;
    Elements outputs = check->caller.arguments.outputs;
    if (jvp && !adc_call_derivative(check, (Job){jvp, &direction, .seeds_inputs = true}, "forward",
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

// Where kinks in several inputs meet, the gradient of one piece need not lie between the slopes
// along each input.
static bool is_slope_of_a_piece(Check *check, Direction direction) {
    if (direction.end - direction.first > 1 || adc_blame(check, direction) != 1U << SUSPECT_KINK)
        return false;
    Surroundings around = adc_survey(check, SURVEY_THOROUGH);
    bool is_among_them = around.is_defined && adc_excess(check, &around, direction.first) <= 0;
    adc_free_surroundings(around);
    return is_among_them && !adc_is_smooth(check);
}

static void excuse_kinks(Check *check, Direction direction) {
    size_t count = check->findings.outputs + WEIGHTING_COUNT, first = 0;
    while (first < count && check->judgements[first].verdict != VERDICT_WRONG)
        first++;
    if (first == count || !is_slope_of_a_piece(check, direction))
        return;
    for (size_t i = first; i < count; i++)
        if (check->judgements[i].verdict == VERDICT_WRONG)
            check->judgements[i] =
                (Judgement){VERDICT_KINK, check->claims[i], .noise = check->judgements[i].noise};
}

double adc_stretch(const Check *check, Direction direction) {
    double largest = 0;
    for (size_t i = direction.first; i < direction.end; i++)
        largest = fmax(largest, check->scales[i]);
    return 1 / largest;
}

static Probe probe_along(Check *check, Direction direction) {
    Probe probe = {0};
    if (check->findings.status != STATUS_OK || !take_claims(check, direction))
        return probe;
    adc_judge(&check->point, &direction, adc_stretch(check, direction), check->claims,
              check->judgements);
    excuse_kinks(check, direction);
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
            adc_record(&findings->worst[i], probe->worst[i]);
    findings->confirmed += probe->has_confirmed;
    findings->kinks += probe->verdict == VERDICT_KINK;
    findings->unsure += probe->verdict == VERDICT_UNSURE;
    if (is_wrong(probe))
        check->mismatch = direction;
}

void adc_check_component(Check *check, size_t input) {
    Direction direction = {input, input + 1, check->scales};
    Probe probe = probe_along(check, direction);
    keep(check, direction, &probe);
    check->findings.components++;
}

bool adc_narrow(Direction *direction, bool (*is_wrong_along)(void *state, Direction part),
                void *state) {
    while (direction->end - direction->first > 1) {
        size_t middle = (direction->first + direction->end) / 2;
        if (is_wrong_along(state, (Direction){direction->first, middle, direction->rates}))
            direction->end = middle;
        else if (is_wrong_along(state, (Direction){middle, direction->end, direction->rates}))
            direction->first = middle;
        else
            return false;
    }
    return true;
}

static bool is_wrong_along(void *check, Direction direction) {
    Probe probe = probe_along(check, direction);
    return is_wrong(&probe);
}

// If a direction is wrong and no component is, the differences were misled, as they are by several
// kinks at once.
static Verdict check_direction(Check *check, Direction whole) {
    Probe probe = probe_along(check, whole);
    Direction direction = whole;
    if (is_wrong(&probe) && adc_narrow(&direction, is_wrong_along, check)) {
        adc_check_component(check, direction.first);
    } else if (probe.verdict == VERDICT_WRONG) {
        probe.verdict = VERDICT_UNSURE;
        probe.worst[COMPARE_FORWARD] = probe.worst[COMPARE_REVERSE] = (Worst){0};
    }
    keep(check, whole, &probe);
    check->findings.directions++;
    return probe.verdict;
}

static bool do_modes_agree(Check *check, Direction direction) {
    Findings before = check->findings;
    Probe probe = {0};
    bool has_claims = take_claims(check, direction);
    check->findings = before;
    memset(check->judgements, 0, (before.outputs + WEIGHTING_COUNT) * sizeof(Judgement));
    if (has_claims)
        compare_modes(check, direction, WEIGHTING_COUNT - 1, &probe);
    return has_claims && !is_wrong(&probe);
}

size_t adc_find_forward_fault(Check *check) {
    Direction direction = {0, check->findings.inputs, check->rates};
    if (!check->findings.problem->jvp || do_modes_agree(check, direction))
        return direction.end;
    while (direction.end - direction.first > 1) {
        size_t middle = (direction.first + direction.end) / 2;
        if (do_modes_agree(check, (Direction){direction.first, middle, direction.rates}))
            direction.first = middle;
        else
            direction.end = middle;
    }
    return direction.first;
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
            adc_check_component(check, i);
        return;
    }
    if (check_direction(check, root) == VERDICT_UNSURE) {
        turn_uphill(check, root);
        check_direction(check, root);
    }
    adc_check_component(check, root.first);
    adc_check_component(check, root.end - 1);
    for (size_t i = 2; i < share; i++)
        adc_check_component(check,
                            root.first + 1 +
                                (size_t)adc_draw(&check->random, (Range){0, (double)count - 2}));
}

// A component takes ten calls or more.
static size_t choose_sample_size(const Check *check) {
    const double quick_seconds = 0.001, slow_seconds = 0.005;
    if (check->findings.inputs <= MOST_COMPONENTS && check->seconds < quick_seconds)
        return MOST_COMPONENTS;
    return check->seconds < slow_seconds ? SAMPLED_COMPONENTS : FEWEST_COMPONENTS;
}

void adc_check_inputs(Check *check) {
    Elements inputs = check->caller.arguments.inputs;
    size_t sample_size = choose_sample_size(check);
    for (size_t first = 0, end = 0; first < inputs.count; first = end) {
        while (end < inputs.count && inputs.items[end]->root == inputs.items[first]->root)
            end++;
        sample_root(check, (Direction){first, end, check->rates}, sample_size);
    }
}

// An input moves in proportion to its value. Scales and rates are exact in every floating type.
static void choose_scales(Check *check) {
    Elements inputs = check->caller.arguments.inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        double value = adc_load(inputs.items[i], inputs.items[i]->primal);
        check->scales[i] = isnormal(value) ? ldexp(1, ilogb(value)) : 1;
        check->rates[i] = check->scales[i] * draw_factor(check);
    }
}

void adc_enter_point(Check *check) {
    choose_scales(check);
    draw_weights(check);
    check->point.meets_flat = adc_meets_flat(check);
    check->mismatch = (Direction){0};
}

bool adc_has_passed(Check *check) {
    for (int i = 0; i < COMPARISON_COUNT && check->findings.status == STATUS_OK; i++)
        if (check->findings.worst[i].is_wrong)
            adc_set_status(check, STATUS_MISMATCH, NULL, NULL);
    return check->findings.status == STATUS_OK;
}

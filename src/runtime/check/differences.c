// differences.c: descends a ladder of ever shorter steps, until each claim is settled.
//
// No one step suits every function: a long one crosses kinks and curves, and a short one is lost in
// rounding. Each rung gives a central difference, extrapolated with the rung above (Richardson).
// Its uncertainty is its distance from its neighbours, so it measures both errors as they really
// are. A claim is wrong if a rung is sure that it is, and no rung that is sharp enough to tell
// agrees with it.
#include "differences.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SECANT_COUNT = 3 };

// How many times its estimated error a rung may be off.
static const double safety = 4;

typedef struct {
    double step, ratio; // The ratio is no power of two, with which a function may be periodic.
    int rung_count;
} Ladder;

// What the function does over one step to either side.
typedef struct {
    double central, bend; // The mean of the two slopes, and half their difference.
    double slope, kink;   // The same, extrapolated to a step of zero.
    double rounding;      // Of a slope.
    bool is_flat;
} Rung;

typedef struct {
    double slope, uncertainty, kink;
    double step, steepness; // Of its rung.
} Estimate;

typedef struct {
    Rung above, middle; // The last two.
    double steepness;   // Of the first rung.
    double least_move;  // Of those that are not zero.
    double last_noise;  // In the value, as the last estimate saw it.
    bool has_moved, is_settled;
    Estimate agreeing, disagreeing;  // The least uncertain of each.
    double size;                     // Of the channel's value.
    double noise;                    // In that value.
    double secants[2][SECANT_COUNT]; // Ahead and behind, over the last steps; the shortest last.
} Channel;

typedef struct {
    const Point *point;
    const double *claims;
    Channel *channels;
    size_t output_count, count;
    double *rises[2]; // By channel: from the point to a step ahead, and to a step behind.
} Descent;

double adc_tolerance(double epsilon) { return fmax(1e-6, 3 * sqrt(epsilon)); }

// ---- Measuring ----

static bool measure_rises(const Descent *descent, const Direction *direction, double step,
                          double *rises) {
    const Point *point = descent->point;
    const Caller *caller = point->caller;
    const Problem *problem = caller->arguments.problem;
    Job job = {point->seeds ? problem->vjp : problem->original, direction, step,
               .weights = point->seeds, .timeout = point->timeout};
    const double *moved = point->seeds ? caller->outcome->derivatives : caller->outcome->outputs;
    bool has_returned = adc_call(caller, job);
    for (size_t i = 0; i < descent->output_count; i++)
        rises[i] = has_returned ? moved[i] - point->outputs[i] : NAN;
    for (size_t w = 0; w < WEIGHTING_COUNT; w++) {
        double sum = 0;
        for (size_t i = 0; i < descent->output_count; i++)
            sum += point->weights[w][i] * rises[i];
        rises[descent->output_count + w] = sum;
    }
    return caller->outcome->ending != END_HANG;
}

// A value that does not move may be the difference of larger ones, which are taken to be about 1.
// If it moved on a longer step, it may move by no less than it did then.
static Rung make_rung(const Descent *descent, size_t index, Ladder ladder) {
    const Channel *channel = &descent->channels[index];
    double ahead = descent->rises[0][index], behind = descent->rises[1][index];
    double ratio = ladder.ratio, square = ratio * ratio;
    Rung rung = {.central = (ahead - behind) / (2 * ladder.step),
                 .bend = (ahead + behind) / (2 * ladder.step),
                 .is_flat = ahead == 0 && behind == 0};
    rung.slope = (square * rung.central - channel->middle.central) / (square - 1);
    rung.kink = (ratio * rung.bend - channel->middle.bend) / (ratio - 1);
    double size = rung.is_flat ? fmax(channel->size, 1) : channel->size + fabs(ahead);
    rung.rounding = descent->point->epsilon * size / ladder.step;
    if (rung.is_flat && channel->has_moved && descent->claims[index] != 0)
        rung.rounding = fmax(rung.rounding, channel->least_move / ladder.step);
    return rung;
}

// ---- Judging ----

// The larger of the two slopes.
static double steepness_of(const Rung *rung) { return fabs(rung->central) + fabs(rung->bend); }

// At a kink the two slopes stay as far apart on every rung. Around a value that is out of line with
// its neighbours they diverge, which excuses nothing.
static double steady_kink(const Rung *upper, const Rung *lower) {
    bool is_steady = fabs(upper->kink - lower->kink) < fabs(upper->kink + lower->kink) / 8;
    return is_steady ? fabs(upper->kink) + fabs(upper->kink - lower->kink) : 0;
}

static Estimate estimate_middle(const Channel *channel, const Rung *below, double step) {
    const Rung *middle = &channel->middle;
    double upward = fabs(middle->slope - channel->above.slope);
    double downward = fabs(middle->slope - below->slope);
    double error = (upward > downward || isnan(upward) ? upward : downward) + middle->rounding;
    return (Estimate){middle->slope, safety * error, steady_kink(middle, below), step,
                      steepness_of(middle)};
}

// A slope of about zero is measured against those on its two sides.
static double scale_of(double claim, Estimate estimate) {
    return fmax(fmax(fabs(claim), fabs(estimate.slope)), estimate.steepness);
}

// Noisy rungs may line up by chance. So one that disagrees is taken to have the noise that was seen
// just above it, and all that is seen below.
static void weigh(Channel *channel, double claim, Estimate estimate, double tolerance) {
    Estimate *disagreeing = &channel->disagreeing;
    double noise = estimate.uncertainty * estimate.step, noise_above = channel->last_noise;
    channel->noise = fmin(channel->noise, noise);
    channel->last_noise = noise;
    if (estimate.step < disagreeing->step)
        disagreeing->uncertainty = fmax(disagreeing->uncertainty, noise / disagreeing->step);

    double gap = fabs(claim - estimate.slope);
    double allowed = estimate.uncertainty + tolerance * fmax(fabs(claim), fabs(estimate.slope));
    bool agrees = gap <= allowed + estimate.kink;
    if (gap <= allowed)
        estimate.kink = 0;
    if (!agrees)
        estimate.uncertainty = fmax(noise, noise_above / safety) / estimate.step;
    Estimate *best = agrees ? &channel->agreeing : disagreeing;
    if (estimate.uncertainty + estimate.kink < best->uncertainty + best->kink)
        *best = estimate;
    channel->is_settled = gap <= allowed && estimate.uncertainty <= tolerance * fabs(claim);
}

// Returns whether the channel has no use for shorter steps.
static bool add_rung(const Descent *descent, size_t index, Ladder ladder, int depth) {
    Channel *channel = &descent->channels[index];
    double claim = descent->claims[index];
    if (channel->is_settled || isnan(claim))
        return true;
    Rung rung = make_rung(descent, index, ladder);
    Estimate estimate = estimate_middle(channel, &rung, ladder.step * ladder.ratio);
    if (isnan(channel->steepness) && isfinite(rung.central))
        channel->steepness = steepness_of(&rung);
    channel->has_moved |= !rung.is_flat;
    if (!rung.is_flat)
        channel->least_move = fmin(channel->least_move, steepness_of(&rung) * ladder.step);
    if (isfinite(estimate.uncertainty))
        weigh(channel, claim, estimate, adc_tolerance(descent->point->epsilon));
    channel->above = channel->middle;
    channel->middle = rung;
    return channel->is_settled || (claim == 0 && !channel->has_moved && depth > 0);
}

static void descend(const Descent *descent, const Direction *direction, double stretch) {
    enum { MOST_HANGS = 2 };
    bool is_narrow = descent->point->epsilon > 1e-10;
    Ladder ladder = is_narrow ? (Ladder){0.07, 2.1, 16} : (Ladder){0.004, 3.7, 18};
    ladder.step *= stretch;
    for (size_t i = 0; i < descent->count; i++)
        descent->channels[i].above = descent->channels[i].middle =
            (Rung){NAN, NAN, NAN, .kink = NAN};
    bool is_done = false;
    for (int depth = 0, hangs = 0; depth < ladder.rung_count && !is_done && hangs <= MOST_HANGS;
         depth++) {
        hangs += !measure_rises(descent, direction, ladder.step, descent->rises[0]);
        hangs += !measure_rises(descent, direction, -ladder.step, descent->rises[1]);
        is_done = true;
        for (size_t i = 0; i < descent->count; i++)
            is_done &= add_rung(descent, i, ladder, depth);
        ladder.step /= ladder.ratio;
    }
}

static Verdict verdict_of(const Channel *channel, double claim, double epsilon) {
    Estimate agreeing = channel->agreeing, disagreeing = channel->disagreeing;
    double gap = fabs(claim - disagreeing.slope);
    if (isnan(claim) || (claim == 0 && !channel->has_moved))
        return VERDICT_ZERO;
    if (!channel->is_settled && gap > 2 * disagreeing.uncertainty + disagreeing.kink &&
        gap < 2 * agreeing.uncertainty)
        return VERDICT_WRONG;
    if (agreeing.uncertainty <= sqrt(adc_tolerance(epsilon)) * scale_of(claim, agreeing))
        return agreeing.kink > 0 ? VERDICT_KINK : VERDICT_CONFIRMED;
    bool is_rounding =
        fmax(fabs(claim), channel->steepness / 1000) <= 16 * epsilon * fmax(channel->size, 1);
    return is_rounding && isfinite(agreeing.uncertainty) ? VERDICT_ZERO : VERDICT_UNSURE;
}

static Judgement conclude(const Channel *channel, double claim, double epsilon) {
    Verdict verdict = verdict_of(channel, claim, epsilon);
    Estimate estimate = verdict == VERDICT_WRONG ? channel->disagreeing : channel->agreeing;
    double scale = verdict == VERDICT_WRONG ? fmax(fabs(claim), fabs(estimate.slope))
                                            : scale_of(claim, estimate);
    double gap = fmax(fabs(claim - estimate.slope) - estimate.kink, 0);
    double noise = isfinite(channel->noise) ? channel->noise : 0;
    return (Judgement){verdict, estimate.slope, estimate.uncertainty,
                       verdict == VERDICT_ZERO || gap == 0 ? 0 : gap / scale,
                       noise + epsilon * channel->size};
}

static double channel_size(const Descent *descent, size_t index) {
    const Point *point = descent->point;
    if (index < descent->output_count)
        return fabs(point->outputs[index]);
    double size = 0;
    for (size_t i = 0; i < descent->output_count; i++)
        size = hypot(size, point->weights[index - descent->output_count][i] * point->outputs[i]);
    return size;
}

static void start_channels(const Descent *descent) {
    const Estimate none = {.slope = NAN, .uncertainty = INFINITY, .step = 1};
    for (size_t i = 0; i < descent->count; i++)
        descent->channels[i] = (Channel){.steepness = NAN,
                                         .least_move = INFINITY,
                                         .agreeing = none,
                                         .disagreeing = none,
                                         .size = channel_size(descent, i),
                                         .noise = INFINITY};
}

static Descent new_descent(const Point *point, const double *claims) {
    const Arguments *arguments = &point->caller->arguments;
    size_t output_count = point->seeds ? arguments->inputs.count : arguments->outputs.count;
    size_t count = output_count + WEIGHTING_COUNT;
    double *rises = adc_allocate(2 * count, sizeof *rises);
    Channel *channels = adc_allocate(count, sizeof *channels);
    Descent descent = {point, claims, channels, output_count, count, {rises, rises + count}};
    start_channels(&descent);
    return descent;
}

static void free_descent(const Descent *descent) {
    free(descent->channels);
    free(descent->rises[0]);
}

// ---- Secants ----

static bool add_secants(const Descent *descent, const Direction *direction, double step) {
    if (!measure_rises(descent, direction, step, descent->rises[0]) ||
        !measure_rises(descent, direction, -step, descent->rises[1]))
        return false;
    for (size_t i = 0; i < descent->count; i++) {
        for (int side = 0; side < 2; side++) {
            double *secants = descent->channels[i].secants[side];
            memmove(secants, secants + 1, (SECANT_COUNT - 1) * sizeof *secants);
            secants[SECANT_COUNT - 1] = descent->rises[side][i] / (side ? -step : step);
        }
    }
    return true;
}

static double secant_rounding(const Descent *descent, const Channel *channel, double step) {
    double rise = fabs(channel->secants[0][SECANT_COUNT - 1]) * step;
    return 16 * descent->point->epsilon * fmax(channel->size + rise, 1) / step;
}

// As the steps shrink, secants close in on a slope. Those over a jump or a vertical tangent do not.
bool adc_has_slopes(const Point *point, const Direction *direction) {
    Descent descent = new_descent(point, NULL);
    const Channel *channel = &descent.channels[descent.count - 1];
    double step = point->meets_flat ? 0.5 : 8 * pow(point->epsilon, 1.0 / 6);
    bool has_slopes = true;
    for (int i = 0; i < SECANT_COUNT && has_slopes; i++)
        has_slopes = add_secants(&descent, direction, step /= 4);
    for (int side = 0; side < 2; side++) {
        const double *secants = channel->secants[side];
        has_slopes &= isfinite(secants[0]) &&
                      fabs(secants[2] - secants[1]) <= 0.6 * fabs(secants[1] - secants[0]) +
                                                           secant_rounding(&descent, channel, step);
    }
    free_descent(&descent);
    return has_slopes;
}

// Whatever its curves and kinks, a right slope is no further from the secants than they are apart.
static void judge_by_secants(const Descent *descent, size_t index, double step,
                             Judgement *judgement) {
    const Channel *channel = &descent->channels[index];
    double claim = descent->claims[index], low = INFINITY, high = -INFINITY;
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < SECANT_COUNT; i++) {
            if (!isnormal(channel->secants[side][i]))
                return;
            low = fmin(low, channel->secants[side][i]);
            high = fmax(high, channel->secants[side][i]);
        }
    }
    double slope = (low + high) / 2, scale = fmax(fabs(claim), fabs(slope));
    double allowed = 1.5 * (high - low) + adc_tolerance(descent->point->epsilon) * scale +
                     secant_rounding(descent, channel, step);
    bool is_sharper = judgement->verdict != VERDICT_WRONG || high - low < judgement->uncertainty;
    if (fabs(claim - slope) > allowed && is_sharper)
        *judgement = (Judgement){VERDICT_WRONG, slope, high - low, fabs(claim - slope) / scale,
                                 judgement->noise};
}

// The shortest steps agree with flat code, so they must not overrule the steps that cross it.
static void look_across_flats(const Descent *descent, const Direction *direction,
                              Judgement *judgements) {
    Ladder ladder = {1.1, 2.1, 16};
    for (int depth = 0; depth < ladder.rung_count && add_secants(descent, direction, ladder.step);
         depth++) {
        for (size_t i = 0; i < descent->count; i++)
            judge_by_secants(descent, i, ladder.step, &judgements[i]);
        ladder.step /= ladder.ratio;
    }
}

// ---- The judgement ----

void adc_judge(const Point *point, const Direction *direction, double stretch, const double *claims,
               Judgement *judgements) {
    Descent descent = new_descent(point, claims);
    const Channel *channels = descent.channels;
    size_t count = descent.count;
    descend(&descent, direction, 1);
    bool needs_longer = false;
    for (size_t i = 0; i < count; i++)
        needs_longer |= !channels[i].is_settled && !isnan(claims[i]);
    if (needs_longer && stretch > 16)
        descend(&descent, direction, stretch);
    for (size_t i = 0; i < count; i++)
        judgements[i] = conclude(&channels[i], claims[i], point->epsilon);
    if (point->meets_flat)
        look_across_flats(&descent, direction, judgements);
    free_descent(&descent);
}

// precision.c: runs a function in each narrow format, and ranks its lines by their rounding.
#include "findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// ---- One format ----

static void find_worst_output(const Caller *caller, const double *outputs, Trial *trial) {
    Elements places = caller->arguments.outputs;
    const double *values = caller->outcome->outputs;
    double worst = -1;
    for (size_t i = 0; i < places.count && !isnan(worst); i++) {
        double distance = fabs(values[i] - outputs[i]);
        if (distance <= worst)
            continue;
        worst = distance;
        trial->output = i;
    }
    trial->place = places.items[trial->output];
    trial->value = values[trial->output];
    trial->reference = outputs[trial->output];
}

static void weigh_lines(const Caller *caller, const Study *study, Job job, double scale,
                        Trial *trial) {
    size_t count = (size_t)study->line_count;
    double *weights = adc_allocate(caller->arguments.outputs.count, sizeof *weights);
    weights[trial->output] = 1;
    job.weights = weights;
    if (!job.function || !adc_call(caller, job))
        return;
    const Outcome *outcome = caller->outcome;
    trial->events = memcpy(adc_allocate(count, sizeof(int)), outcome->events, count * sizeof(int));
    trial->shares = adc_allocate(count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        trial->shares[i] = isfinite(trial->value) ? outcome->shares[i] / scale : NAN;
}

// ---- All of them ----

// Each format that can weigh the lines has one vote, which it shares out among them.
static void score_lines(const Study *study, const Trial *trial, Rank *ranks) {
    double total = 0;
    for (int i = 0; trial->shares && i < study->line_count; i++)
        total += isfinite(trial->shares[i]) ? fabs(trial->shares[i]) : 0;
    for (int i = 0; trial->shares && i < study->line_count; i++) {
        if (total > 0 && isfinite(trial->shares[i]))
            ranks[i].score += fabs(trial->shares[i]) / total;
        ranks[i].leaves_range |= !isfinite(trial->shares[i]) && trial->events[i];
    }
}

static int compare_ranks(const void *first, const void *second) {
    const Rank *one = first, *other = second;
    if (one->score != other->score)
        return one->score > other->score ? -1 : 1;
    return one->line - other->line;
}

static void rank_lines(const Study *study, Precision *precision) {
    Rank *ranks = precision->ranks = adc_allocate((size_t)study->line_count, sizeof *ranks);
    for (int i = 0; i < study->format_count; i++)
        score_lines(study, &precision->trials[i], ranks);
    for (int i = 0; i < study->line_count; i++) {
        ranks[i].line = i;
        if (ranks[i].score > 0 || ranks[i].leaves_range)
            ranks[precision->rank_count++] = ranks[i];
    }
    qsort(ranks, (size_t)precision->rank_count, sizeof *ranks, compare_ranks);
}

const Precision *adc_measure_precision(const Caller *caller, const double *outputs,
                                       double seconds) {
    const Study *study = caller->arguments.problem->study;
    Precision *precision = adc_allocate(1, sizeof *precision);
    precision->trials = adc_allocate((size_t)study->format_count, sizeof(Trial));
    double scale = 0;
    for (size_t i = 0; i < caller->arguments.outputs.count; i++)
        scale = fmax(scale, fabs(outputs[i]));
    scale = scale > 0 ? scale : 1;
    for (int i = 0; i < study->format_count; i++) {
        Trial *trial = &precision->trials[i];
        Job job = {study->formats[i].function, .timeout = adc_plan.timeout / 10 + 100 * seconds};
        if (!adc_call(caller, job)) {
            trial->ending = adc_describe_ending(caller, job.timeout);
            continue;
        }
        find_worst_output(caller, outputs, trial);
        trial->error = fabs(trial->value - trial->reference) / scale;
        job = (Job){study->formats[i].weighing, .timeout = adc_plan.timeout + 1000 * seconds};
        weigh_lines(caller, study, job, scale, trial);
    }
    rank_lines(study, precision);
    return precision;
}

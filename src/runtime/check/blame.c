// blame.c: picks the suspects that explain a fault, by their hits at the point and beside it.
#include "checker.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    unsigned long at, ahead, behind;
} Hits;

// By suspect. The caller frees them.
static Reach *trace(const Check *check, Direction direction, double step) {
    const Problem *problem = check->findings.problem;
    size_t count = (size_t)problem->suspect_count;
    Reach *reaches = adc_allocate(count, sizeof *reaches);
    Job job = {problem->trace, &direction, step, .timeout = check->point.timeout};
    if (problem->trace && adc_call(&check->caller, job))
        memcpy(reaches, check->caller.outcome->reaches, count * sizeof *reaches);
    return reaches;
}

static bool is_flat(SuspectKind kind) { return kind == SUSPECT_FLAT || kind == SUSPECT_SOLVER; }

bool adc_meets_flat(const Check *check) {
    const Problem *problem = check->findings.problem;
    Reach *reaches = NULL;
    bool is_met = false;
    for (int i = 0; i < problem->suspect_count; i++) {
        if (!is_flat(problem->suspects[i].kind))
            continue;
        reaches = reaches ? reaches : trace(check, (Direction){0}, 0);
        is_met |= reaches[i].hits > 0;
    }
    free(reaches);
    return is_met;
}

// A search that has converged is on a tie of its own, which is no news.
static Blame blame_of(const Check *check, SuspectKind kind, Hits hits) {
    bool is_finite = check->findings.status != STATUS_NAN;
    bool is_only_here = hits.ahead < hits.at || hits.behind < hits.at;
    bool turns_on_both_sides = (hits.ahead < hits.at && hits.behind < hits.at) ||
                               (hits.ahead > hits.at && hits.behind > hits.at);
    if (kind == SUSPECT_BRANCH)
        return turns_on_both_sides ? BLAME_POSSIBLE : BLAME_NONE;
    if (!hits.at)
        return BLAME_NONE;
    switch (kind) {
    case SUSPECT_CLAIM:
        return BLAME_LIKELY;
    case SUSPECT_EQUALITY:
        return is_only_here && is_finite ? BLAME_LIKELY : BLAME_POSSIBLE;
    case SUSPECT_KINK:
        return is_only_here && is_finite && !check->point.meets_flat ? BLAME_LIKELY : BLAME_NONE;
    case SUSPECT_SINGULARITY:
    case SUSPECT_OVERFLOW:
        return is_finite ? BLAME_POSSIBLE : BLAME_LIKELY;
    default:
        return is_finite ? BLAME_LIKELY : BLAME_NONE;
    }
}

// Only the strongest blames are kept.
unsigned adc_blame(Check *check, Direction direction) {
    const double step = 0x1p-10;
    const Problem *problem = check->findings.problem;
    Blame *blames = check->findings.blames, strongest = BLAME_NONE;
    Reach *at = trace(check, direction, 0), *ahead = trace(check, direction, step);
    Reach *behind = trace(check, direction, -step);
    for (int i = 0; i < problem->suspect_count; i++) {
        Hits hits = {at[i].hits, ahead[i].hits, behind[i].hits};
        blames[i] = blame_of(check, problem->suspects[i].kind, hits);
        strongest = blames[i] > strongest ? blames[i] : strongest;
    }
    unsigned kinds = 0;
    for (int i = 0; i < problem->suspect_count; i++) {
        blames[i] = blames[i] == strongest ? strongest : BLAME_NONE;
        kinds |= blames[i] ? 1U << problem->suspects[i].kind : 0;
    }
    free(at);
    free(ahead);
    free(behind);
    return kinds;
}

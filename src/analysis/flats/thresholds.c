// thresholds.c: finds the special cases near a point that lack a slope which the formula has there.
//
// Both sides of the test are sampled on a line through the point. They must meet there, which rules
// out guards against poles and jumps. Their difference must be smooth, which rules out kinks.
#include "analysis/flats/rehearsal.h"

#include <math.h>

enum { REACH = 200 };

// From least to most serious. A guard overrules the rest.
typedef enum { LOSS_NONE, LOSS_CURVATURE, LOSS_SLOPE, LOSS_BY_GUARD } Loss;

// Whether a part grows by this factor over two steps, and is more than the rounding of `scale`.
static bool grows_by(long double factor, long double part, long double far, long double scale) {
    return fabsl(part) > 1e-5L * scale + 1e-13L && fabsl(far / part - factor) < 0.02L * factor;
}

// As after `if (fabs(x) < tiny) x = tiny`.
static bool is_clamp(const RealTerm *near, const RealTerm *far) {
    return far->samples.at[SAMPLE_CENTRE] == 0 &&
           is_tolerance_size(near->samples.at[SAMPLE_CENTRE]);
}

static Loss loss_between(const RealTerm *near, const RealTerm *far) {
    if (has_pole(far->samples) || has_pole(near->samples) || is_clamp(near, far))
        return LOSS_BY_GUARD;
    Parts lost = parts_of(difference_of(far, near)), kept = parts_of(near->samples);
    if (fabsl(kept.odd) > 1000 * fabsl(parts_of(far->samples).odd) + 0.1L)
        return LOSS_BY_GUARD;
    bool do_meet = fabsl(lost.even) < 0.1L * fabsl(lost.odd) || vanishes(difference_of(far, near));
    if (do_meet && grows_by(2, lost.odd, lost.far_odd, fabsl(kept.odd)))
        return LOSS_SLOPE;
    bool is_curved = grows_by(4, lost.even, lost.far_even, 0);
    return is_curved && fabsl(lost.odd) < 0.1L * fabsl(lost.even) ? LOSS_CURVATURE : LOSS_NONE;
}

// Whether one of them goes another way behind the point than ahead of it.
static bool has_kink(InequalityList decisions, int first, int end) {
    for (int i = first; i < end; i++) {
        Inequality decision = decisions.items[i];
        Samples gap = difference_of(decision.greater, decision.lesser);
        if (!nearness_of(decision).distance &&
            (gap.at[SAMPLE_AHEAD] > 0) != (gap.at[SAMPLE_BEHIND] > 0))
            return true;
    }
    return false;
}

static bool is_active_outlet(const Activity *activity, Outlet outlet) {
    return outlet.value ? is_active(activity, outlet.value)
                        : points_to_active(activity, outlet.pointer);
}

static bool is_level(const RealTerm *term) {
    const long double *at = term->samples.at;
    return at[SAMPLE_AHEAD] == at[SAMPLE_CENTRE] && at[SAMPLE_BEHIND] == at[SAMPLE_CENTRE];
}

// A trial that cut a loop short can only tell a slope from no slope.
// A one-sided test may be a clamp or a cutoff, and an equality gets the slope of a formula that is
// finite there. So these count only if the formula is 0 / 0.
static Loss worst_loss(Rehearsal *rehearsal, const Trial *near, const Trial *far,
                       bool is_two_sided) {
    Loss worst = LOSS_NONE;
    FOR_EACH (const Outlet, outlet, far->outlets) {
        if (!is_active_outlet(rehearsal->activity, *outlet))
            continue;
        const RealTerm *formula = term_at(rehearsal, far, *outlet);
        const RealTerm *special = term_at(rehearsal, near, *outlet);
        Loss loss = loss_between(special, formula);
        bool is_clear = !(near->is_rough || far->is_rough) || is_level(special);
        bool counts = loss == LOSS_BY_GUARD ||
                      (is_clear && (is_two_sided || isnan(formula->samples.at[SAMPLE_CENTRE])));
        worst = counts && loss > worst ? loss : worst;
    }
    return worst;
}

Flat find_threshold(Rehearsal *rehearsal, Route route) {
    run_prefix(rehearsal, route, route.count - 1, REACH);
    Inequality test = inequality_of(rehearsal, LAST(route));
    Nearness nearness = nearness_of(test);
    if (!nearness.distance)
        return (Flat){0};
    const Trial *near = try_rest(rehearsal, true), *far = try_rest(rehearsal, false);
    int earlier = rehearsal->prefix.decisions.count;
    if (near->has_ended != far->has_ended ||
        has_kink(far->decisions, earlier, far->decisions.count) ||
        has_kink(near->decisions, earlier, near->decisions.count))
        return (Flat){0};
    bool is_two_sided = is_inequality(test.op) &&
                        roots_of(rehearsal->context, test, near->decisions).is_two_sided &&
                        !has_kink(far->decisions, 0, earlier);
    Loss loss = worst_loss(rehearsal, near, far, is_two_sided);
    if (loss != LOSS_SLOPE && loss != LOSS_CURVATURE)
        return (Flat){0};
    FlatKind kind = far->has_iterated && !near->has_iterated ? FLAT_SOLVER : FLAT_THRESHOLD;
    return (Flat){loss == LOSS_SLOPE ? kind : FLAT_CURVATURE, (Op *)test.op, nearness.near_outcome};
}

// bisection.c: finds the searches that narrow a bracket by comparisons alone.
//
// Such a search computes its result from the ends of the bracket alone, and only its test depends
// on the equation. Each decision also moves the result by a fraction of what the one before did, as
// the digits of a number do.
#include "analysis/flats/rehearsal.h"

#include <math.h>

enum { REACH = 40, DECISIONS = 3 };

typedef struct {
    Rehearsal *rehearsal;
    const Trial *trials[2]; // Between them, the test both holds and fails.
} Bisection;

static bool is_changed(const Bisection *search, const RealTerm *state) {
    return changes_state(search->rehearsal, search->trials[0], state) ||
           changes_state(search->rehearsal, search->trials[1], state);
}

static SearchStep look_beyond_bracket(const RealTerm *term, const void *wanted) {
    const Bisection *search = wanted;
    if (term->kind == TERM_STATE)
        return term->is_known || is_changed(search, term) ? SEARCH_ELSEWHERE : SEARCH_FOUND;
    if (term->is_known)
        return SEARCH_ELSEWHERE;
    bool is_outside = term->kind == TERM_UNKNOWN || term->serial < search->rehearsal->first_term;
    return is_outside ? SEARCH_FOUND : SEARCH_DEEPER;
}

static bool sees_equation(const Bisection *search, RealTerm *term) {
    return term_search(search->rehearsal->terms, term, look_beyond_bracket, search);
}

// The last test counts, as the first may compare values that were worked out before the loop.
static bool only_test_sees_equation(const Bisection *search) {
    for (int i = 0; i < COUNT_OF(search->trials); i++)
        FOR_EACH (RealTerm *const, term, search->trials[i]->useful)
            if (sees_equation(search, *term))
                return false;
    Inequality test = LAST(search->trials[0]->tests), other = LAST(search->trials[1]->tests);
    bool has_feedback = test.lesser != other.lesser || test.greater != other.greater;
    return has_feedback &&
           (sees_equation(search, test.lesser) || sees_equation(search, test.greater));
}

static bool is_useful_outlet(const Activity *activity, Outlet outlet) {
    if (outlet.value)
        return is_useful(activity->graph, outlet.value);
    return has_useful_floats(activity->graph, pointees(activity->points_to, outlet.pointer));
}

// `trials` has one in which the test always holds, and then one for each round in which it fails.
static bool is_settled_by_digits(const Bisection *search, const Trial *const *trials,
                                 Outlet outlet) {
    long double moves[DECISIONS];
    RealTerm *plain = term_at(search->rehearsal, trials[0], outlet);
    for (int i = 0; i < DECISIONS; i++) {
        RealTerm *turned = term_at(search->rehearsal, trials[i + 1], outlet);
        if (turned->kind != TERM_STATE && sees_equation(search, turned))
            return false;
        moves[i] = fabsl(difference_of(turned, plain).at[SAMPLE_CENTRE]);
    }
    return moves[0] > 1.3L * moves[1] && moves[1] > 1.3L * moves[2] && moves[2] > 1e-6L * moves[0];
}

// Of the form x - g(x) / slope, where x is made of the bracket alone.
static bool is_newton_step(const Bisection *search, const RealTerm *term) {
    if (!term_is(term, OP_SUB) && !term_is(term, OP_ADD))
        return false;
    RealTerm *guess = term->operands[0], *step = term->operands[1];
    return guess->kind != TERM_CONSTANT && !sees_equation(search, guess) && term_is(step, OP_DIV) &&
           sees_equation(search, step) && term_contains(search->rehearsal->terms, step, guess);
}

static bool is_polished_later(const Bisection *search) {
    try_rounds(search->rehearsal, ~2U, false);
    TermList later = run_sequel(search->rehearsal);
    FOR_EACH (RealTerm *const, term, later)
        if (is_newton_step(search, *term))
            return true;
    return false;
}

Flat find_bisection(Rehearsal *rehearsal, Route route, int loop) {
    run_prefix(rehearsal, route, loop, REACH);
    const Trial *trials[DECISIONS + 1];
    Bisection search = {rehearsal, {NULL}};
    for (int i = 0; i <= DECISIONS; i++) {
        trials[i] = try_rounds(rehearsal, ~(1U << i >> 1), false);
        if (trials[i]->tests.count < DECISIONS)
            return (Flat){0};
        if (i < COUNT_OF(search.trials))
            search.trials[i] = trials[i];
        if (i == 1 && !only_test_sees_equation(&search))
            return (Flat){0};
    }
    FOR_EACH (const Outlet, outlet, trials[1]->outlets)
        if (is_useful_outlet(rehearsal->activity, *outlet) &&
            is_settled_by_digits(&search, trials, *outlet))
            return (Flat){FLAT_BISECTION,
                          .op = is_polished_later(&search) ? NULL : (Op *)LAST(route)};
    return (Flat){0};
}

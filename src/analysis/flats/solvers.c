// solvers.c: finds the iterations that may stop before their first step.
//
// One that starts at its solution then gives the derivative of its first guess. Two trials tell: in
// one the test is near at once, and in the other after one round.
#include "analysis/flats/rehearsal.h"

#include <math.h>

enum { REACH = 200 };

typedef struct {
    Rehearsal *rehearsal;
    const Trial *stopped, *stepped;
    TermList roots;    // Of the first test.
    BitSet read_later; // Objects.
} Solver;

static BitSet objects_read_after(const Rehearsal *rehearsal) {
    BitSet read = {0};
    bool repeats = false;
    for (int i = 0; i <= rehearsal->start; i++) {
        const Op *holder = rehearsal->route.items[i];
        for (const Op *op = repeats ? holder->parent->first : holder; op; op = op->next)
            if (op != holder)
                bitset_unite(rehearsal->context, &read,
                             &effects_of(rehearsal->activity->effects, op)->reads);
        repeats |= op_is_loop(holder);
    }
    bitset_unite(rehearsal->context, &read, &rehearsal->activity->surviving);
    return read;
}

static bool is_output(const Solver *solver, Outlet outlet) {
    const Activity *activity = solver->rehearsal->activity;
    if (outlet.value)
        return is_active(activity, outlet.value);
    return points_to_active(activity, outlet.pointer) &&
           may_point_into(activity->points_to, outlet.pointer, &solver->read_later);
}

static SearchStep look_for_same_array(const RealTerm *term, const void *wanted) {
    const Origin *origin = wanted;
    if (term->kind != TERM_STATE)
        return SEARCH_DEEPER;
    bool is_same = term->origin.owner == origin->owner && term->origin.member == origin->member;
    return is_same ? SEARCH_FOUND : SEARCH_ELSEWHERE;
}

// Whether the trial works the outlet out from what it, or its array, held before.
static bool is_stepped(const Solver *solver, const Trial *trial, Outlet outlet) {
    RealTerm *term = term_at(solver->rehearsal, trial, outlet);
    Origin origin = {outlet.address.block, 0, outlet.address.field};
    return term->kind == TERM_OPERATION &&
           term_search(solver->rehearsal->terms, term, look_for_same_array, &origin);
}

static bool has_addend(RealTerm *sum, RealTerm *addend) {
    enum { DEEPEST = 3 };
    for (int depth = 0; depth < DEEPEST; depth++, sum = sum->operands[0]) {
        sum = term_held(sum);
        if (!term_is(sum, OP_ADD) && !term_is(sum, OP_SUB))
            break;
        if (sum->operands[1] == term_held(addend))
            return true;
    }
    return sum == term_held(addend);
}

// Whether the loop sums a series and tests the last term that it added. Its first test is then of a
// term from before the loop, and skips no step.
static bool tests_term_added(const Solver *solver, RealTerm *without, RealTerm *with) {
    FOR_EACH (RealTerm *const, root, solver->roots)
        if (has_addend(without, *root))
            return true;
    RealTerm *next = nearness_of(solver->stepped->tests.items[1]).distance;
    while (term_is(next, OP_FABS) || (term_is(next, OP_DIV) && !has_addend(with, next)))
        next = next->operands[0];
    return has_addend(with, next) && !term_contains(solver->rehearsal->terms, next, without);
}

// As in `fabs(x - previous)`, where `previous` starts at a value that forces a step.
static bool compares_with_previous(const Solver *solver) {
    const RealTerm *root = solver->roots.items[0];
    if (!term_is(root, OP_SUB) || root->operands[0]->kind != TERM_STATE ||
        root->operands[1]->kind != TERM_STATE)
        return false;
    FOR_EACH (const Outlet, outlet, solver->stepped->outlets) {
        const RealTerm *before = term_at(solver->rehearsal, &solver->rehearsal->prefix, *outlet);
        const RealTerm *after = term_at(solver->rehearsal, solver->stepped, *outlet);
        for (int i = 0; i < 2; i++)
            if (before == root->operands[i] && after == root->operands[1 - i])
                return true;
    }
    return false;
}

static SearchStep look_for_changed_state(const RealTerm *term, const void *wanted) {
    const Solver *solver = wanted;
    if (term->kind != TERM_STATE)
        return SEARCH_DEEPER;
    return changes_state(solver->rehearsal, solver->stepped, term) ? SEARCH_FOUND
                                                                   : SEARCH_ELSEWHERE;
}

// Whether a step changes what the next test sees. A loop that only scans items has no such
// feedback.
static bool step_changes_test(const Solver *solver) {
    RealTerm *first = nearness_of(solver->stepped->tests.items[0]).distance;
    RealTerm *second = nearness_of(solver->stepped->tests.items[1]).distance;
    return first != second &&
           term_search(solver->rehearsal->terms, second, look_for_changed_state, solver);
}

// A test of a pivot or a slope guards a division, and the step there is huge instead of small.
static bool is_guard(const Solver *solver) {
    FOR_EACH (const Outlet, outlet, solver->stepped->outlets)
        if (is_output(solver, *outlet) &&
            has_pole(term_at(solver->rehearsal, solver->stepped, *outlet)->samples))
            return true;
    return false;
}

// Whether the test is of a value computed from the guess. Series and guards also test for equality,
// but never of such a value.
static bool tests_residual_of(const Solver *solver, RealTerm *guess) {
    RealTerm *root = solver->roots.items[0];
    return root != guess && term_contains(solver->rehearsal->terms, root, guess);
}

static bool loses_step(const Solver *solver, Outlet outlet) {
    RealTerm *without = term_at(solver->rehearsal, solver->stopped, outlet);
    RealTerm *with = term_at(solver->rehearsal, solver->stepped, outlet);
    if (is_float_equality(LAST(solver->rehearsal->route)) && !tests_residual_of(solver, without))
        return false;
    bool is_tame =
        isfinite(with->samples.at[SAMPLE_CENTRE]) || vanishes(difference_of(with, without));
    return without->kind == TERM_STATE && with != without && is_tame &&
           is_stepped(solver, solver->stepped, outlet) && !tests_term_added(solver, without, with);
}

static bool is_residual(const Solver *solver, Outlet outlet) {
    return vanishes(term_at(solver->rehearsal, solver->stopped, outlet)->samples);
}

// Whether one of the terms has the value and the slope that a step would give the outlet.
static bool makes_up_step(const Solver *solver, Outlet outlet, TermList later) {
    const RealTerm *without = term_at(solver->rehearsal, solver->stopped, outlet);
    const RealTerm *with = term_at(solver->rehearsal, solver->stepped, outlet);
    long double step = fabsl(difference_of(with, without).at[SAMPLE_AHEAD]);
    FOR_EACH (RealTerm *const, term, later) {
        Samples gap = difference_of(*term, with);
        if (fabsl(gap.at[SAMPLE_AHEAD]) + fabsl(gap.at[SAMPLE_BEHIND]) < 0.01L * step)
            return true;
    }
    return false;
}

static bool skips_every_step(const Solver *solver) {
    FOR_EACH (const Outlet, outlet, solver->stopped->outlets)
        if (is_output(solver, *outlet) && is_stepped(solver, solver->stopped, *outlet) &&
            !is_residual(solver, *outlet))
            return false;
    try_rounds(solver->rehearsal, ~0U, true);
    TermList later = run_sequel(solver->rehearsal);
    FOR_EACH (const Outlet, outlet, solver->stepped->outlets)
        if (is_output(solver, *outlet) && loses_step(solver, *outlet) &&
            !makes_up_step(solver, *outlet, later))
            return true;
    return false;
}

Flat find_early_stop(Rehearsal *rehearsal, Route route, int loop) {
    run_prefix(rehearsal, route, loop, REACH);
    Solver solver = {rehearsal, .stopped = try_rounds(rehearsal, ~0U, true)};
    if (solver.stopped->tests.count != 1 || !solver.stopped->has_ended ||
        solver.stopped->swaps_pointers)
        return (Flat){0};
    Inequality test = solver.stopped->tests.items[0];
    Roots roots = roots_of(rehearsal->context, test, solver.stopped->decisions);
    if (!roots.is_two_sided || !roots.terms.count)
        return (Flat){0};
    solver.roots = roots.terms;
    solver.stepped = try_rounds(rehearsal, ~1U, true);
    if (solver.stepped->tests.count < 2 || !step_changes_test(&solver) ||
        compares_with_previous(&solver))
        return (Flat){0};
    solver.read_later = objects_read_after(rehearsal);
    bool near_outcome = nearness_of(test).near_outcome;
    pin_to_zero(rehearsal->terms, solver.roots);
    if (is_guard(&solver) || !skips_every_step(&solver))
        return (Flat){0};
    return (Flat){FLAT_SOLVER, (Op *)test.op, near_outcome};
}

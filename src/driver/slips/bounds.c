// bounds.c: bounds all the bytes that a call may touch behind one pointer.
//
// An offset is a polynomial. Each variable in it that changes as the function runs is replaced by
// its two extremes, until only foreseen values are left. The offset is linear in the variable, so
// it has its own extremes there:
//
//   for i < n: for j < m: w[i * m + j]      end = 8 * ((n - 1) * m + (m - 1)) + 8
//
// A hull takes only the end that a guess at the stride's sign points to, here on the condition that
// `m` is not negative. Conditions also let it follow quotients, squares and unsigned arithmetic.
#include "driver/slips/slips.h"

#include "analysis/loops/facts.h"
#include "analysis/loops/range.h"
#include "opt/fold.h"
#include "support/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BOUNDS = 64, MOST_SUBSTITUTIONS = 32, HULL_BUDGET = 20000 };
enum { WIDEST_RANGE = 4096 }; // Of a value that is known by nothing but its range.

// A bound on its way to holding only foreseen values.
typedef struct Search {
    ByteBound bound;
    int depth;
    int first_fact; // The steps of the path before this depth speak of another iteration.
    // The last time that a loop's carried value was replaced by what the iteration before left.
    const struct Search *earlier;
    const Value *carried;
} Search;

typedef struct {
    const Forecast *forecast;
    const BitSet *objects;
    ArrayBounds bounds;
    bool is_hull;
    int budget;
} Bounder;

// ---- Variables ----

static bool is_invariant(const Forecast *forecast, const OpPath *path, const Value *value) {
    for (const OpPath *step = path; step; step = step->outer)
        if (op_is_loop(step->op) && !is_foreseen(forecast, path, value, step->op))
            return false;
    return is_foreseen(forecast, path, value, NULL);
}

static bool is_step_invariant(const Forecast *forecast, const OpPath *step) {
    for (const OpPath *outer = step->outer; outer; outer = outer->outer)
        if (op_is_loop(outer->op) && !is_step_foreseen(forecast, step, outer->op))
            return false;
    return is_step_foreseen(forecast, step, NULL);
}

// The longest prefix of the path that every iteration takes or none does.
static const OpPath *guards_of(const Forecast *forecast, const OpPath *path) {
    const OpPath *outer = path ? guards_of(forecast, path->outer) : NULL;
    return path && outer == path->outer && is_step_invariant(forecast, path) ? path : outer;
}

static bool is_carried(const Value *value) {
    const Op *op = ir_defining_op(value);
    return op && op_is_loop(op) && !loop_of_counter(value);
}

// An inner loop's bounds may hold an outer one's counter, and any other value may hold either. A
// carried value comes last, as it brings in the counters of another iteration.
static int rank_of_variable(const OpPath *path, const Value *variable) {
    for (const OpPath *step = path; step; step = step->outer)
        if (step->op == loop_of_counter(variable))
            return step->depth;
    return is_carried(variable) ? 0 : INT32_MAX;
}

// The one to replace first, or null.
static const Value *changing_variable(const Forecast *forecast, const OpPath *path,
                                      Polynomial offset) {
    const Value *chosen = NULL;
    FOR_EACH_FACTOR (factor, offset)
        if (!is_invariant(forecast, path, *factor) &&
            (!chosen || rank_of_variable(path, *factor) > rank_of_variable(path, chosen)))
            chosen = *factor;
    return chosen;
}

// With the callers' values in place of the parameters of callees.
static Polynomial along(const OpPath *path, Polynomial polynomial, bool is_exact) {
    FOR_EACH_FACTOR (factor, polynomial) {
        const Value *passed = passed_value(path, *factor);
        if (passed == *factor)
            continue;
        Polynomial value = (is_exact ? exact_polynomial_of : polynomial_of)(passed);
        return along(path, polynomial_substitute(polynomial, *factor, value), is_exact);
    }
    return polynomial;
}

static Polynomial exactly(const OpPath *path, const Value *value) {
    return along(path, exact_polynomial_of(value), true);
}

// ---- Keeping ----

// The least that a variable can be, given that the loops on the path run.
static long double least_on(const OpPath *path, const Value *variable) {
    long double least = value_range(variable).low;
    for (const OpPath *step = path; step; step = step->outer) {
        Polynomial upper = step->op->code == OP_FOR ? exactly(path, op_operand(step->op, 1))
                                                    : polynomial_constant(0);
        int64_t lead = 0;
        if (polynomial_as_constant(polynomial_subtract(polynomial_variable(variable), upper),
                                   &lead))
            least = fmaxl(least, value_range(op_operand(step->op, 0)).low + 1 + lead);
    }
    return least;
}

static bool is_first_mention(Polynomial *polynomial, const Value *const *mention) {
    FOR_EACH_FACTOR (factor, *polynomial)
        if (*factor == *mention)
            return factor == mention;
    return false;
}

// It is so if no coefficient is negative once each variable is counted from its least value.
static bool is_natural_on(const OpPath *path, Polynomial polynomial) {
    Polynomial shifted = polynomial;
    FOR_EACH_FACTOR (factor, polynomial) {
        long double least = fminl(least_on(path, *factor), WIDEST_RANGE);
        if (least < 0)
            return false;
        if (is_first_mention(&polynomial, factor))
            shifted = polynomial_substitute(
                shifted, *factor, polynomial_offset(polynomial_variable(*factor), (int64_t)least));
    }
    for (int i = 0; i < shifted.term_count; i++)
        if (shifted.terms[i].coefficient < 0)
            return false;
    return !shifted.is_unknown;
}

static bool covers(const ByteBound *wider, const ByteBound *other) {
    Polynomial lead = polynomial_subtract(wider->offset, other->offset);
    lead = wider->is_end ? lead : polynomial_negate(lead);
    return wider->is_end == other->is_end && !wider->base == !other->base &&
           (polynomial_is_natural(lead) || (other->base && is_natural_on(other->guards, lead)));
}

// A callee's values mean the same in two bounds only if one call leads to both.
bool counts_wherever(const ByteBound *wider, const ByteBound *other) {
    const OpPath *call = wider->path;
    while (call && call->op->code != OP_CALL)
        call = call->outer;
    return is_prefix_of(wider->guards, other->guards) && is_prefix_of(call, other->path);
}

static bool can_be_built(const Forecast *forecast, ByteBound bound) {
    FOR_EACH_FACTOR (factor, bound.offset)
        if (!is_harmless_under(forecast, bound.guards, bound.path, *factor))
            return false;
    return !bound.base || is_harmless_under(forecast, bound.guards, bound.path, bound.base);
}

static void keep(Bounder *bounder, ByteBound bound) {
    ArrayBounds *bounds = &bounder->bounds;
    if (!bound.is_end && (is_never_negative(bound.offset) ||
                          (bounder->is_hull && is_natural_on(bound.path, bound.offset))))
        return;
    if (bounder->is_hull) {
        bound.guards = guards_of(bounder->forecast, bound.path);
        bool is_false = !bound.base && polynomial_is_natural(polynomial_negate(bound.offset));
        bounds->is_known &= !is_false && can_be_built(bounder->forecast, bound);
    }
    FOR_EACH (const ByteBound, other, bounds->all)
        if ((bounder->is_hull ? counts_wherever(other, &bound)
                              : other->path == bound.path && other->is_sure >= bound.is_sure) &&
            covers(other, &bound))
            return;
    for (int i = bounds->all.count; bounder->is_hull && i-- > 0;)
        if (counts_wherever(&bound, &bounds->all.items[i]) && covers(&bound, &bounds->all.items[i]))
            bounds->all.items[i] = POP(bounds->all);
    bounds->is_known &= bounds->all.count < MOST_BOUNDS;
    PUSH(bounder->forecast->context, bounds->all, bound);
}

static void search_on(Bounder *bounder, Search search);

static void replace(Bounder *bounder, Search search, const Value *variable, Polynomial value) {
    search.bound.offset = polynomial_substitute(search.bound.offset, variable, value);
    search_on(bounder, search);
}

// Makes it a condition that the polynomial is never negative at the access.
static void assume(Bounder *bounder, Search search, Polynomial natural) {
    int64_t divisor = 0;
    for (int i = 0; i < natural.term_count; i++)
        divisor = common_divisor(llabs(natural.terms[i].coefficient), divisor);
    for (int i = 0; i < natural.term_count; i++)
        natural.terms[i].coefficient /= divisor;
    search.bound = (ByteBound){search.bound.path, .offset = natural};
    if (!is_never_negative(natural))
        search_on(bounder, search);
}

// ---- Variables with two ends ----

static Polynomial slope_in(Polynomial offset, const Value *variable) {
    Polynomial next = polynomial_offset(polynomial_variable(variable), 1);
    return polynomial_subtract(polynomial_substitute(offset, variable, next), offset);
}

// Sizes are taken to be large, and counters to be small beside them.
static bool seems_to_rise(const Bounder *bounder, const OpPath *path, Polynomial slope) {
    double sum = 0;
    for (const Term *term = slope.terms; term < slope.terms + slope.term_count; term++) {
        double product = (double)term->coefficient;
        for (int i = 0; i < term->degree; i++)
            product *= is_invariant(bounder->forecast, path, term->factors[i]) ? 1000 : 10;
        sum += product;
    }
    return sum >= 0;
}

// Whether the offset is furthest at the variable's greatest value. A guess becomes a condition.
static bool wants_greatest(Bounder *bounder, Search search, const Value *variable) {
    Polynomial slope = slope_in(search.bound.offset, variable);
    bool rises = seems_to_rise(bounder, search.bound.path, slope);
    if (polynomial_has(slope, variable)) // It must hold all the way to the end.
        search.first_fact = depth_of(search.bound.path);
    assume(bounder, search, rises ? slope : polynomial_negate(slope));
    return rises == search.bound.is_end;
}

// A limit that brought in another changing variable would most likely be a loose one.
static bool suits(const Bounder *bounder, const ByteBound *bound, const Value *variable,
                  Polynomial limit) {
    FOR_EACH_FACTOR (factor, limit)
        if (!is_invariant(bounder->forecast, bound->path, *factor) &&
            !(is_carried(variable) && loop_of_counter(*factor)) &&
            (!polynomial_has(bound->offset, *factor) ||
             rank_of_variable(bound->path, *factor) > rank_of_variable(bound->path, variable)))
            return false;
    return !limit.is_unknown;
}

// An end that the fact excludes, as `i != 0` does, moves inward.
static Polynomial past_exclusion(const OpPath *path, Fact fact, const Value *variable,
                                 bool is_greatest, Polynomial end) {
    Polynomial difference;
    bool is_excluded =
        read_equation((Fact){fact.condition, .truth = !fact.truth}, &difference) &&
        polynomial_is_zero(polynomial_substitute(along(path, difference, true), variable, end));
    return polynomial_offset(end, !is_excluded ? 0 : is_greatest ? -1 : 1);
}

// Moves the offset as far as the fact lets the variable go. Fails unless it sets such a limit.
static bool go_to_limit(const Bounder *bounder, ByteBound *bound, Fact fact, const Value *variable,
                        bool is_greatest) {
    Polynomial lesser, greater, limit, rest, left;
    if (!read_inequality(fact, &lesser, &greater))
        return false;
    Polynomial slack =
        along(bound->path, polynomial_offset(polynomial_subtract(greater, lesser), -1), true);
    int64_t scale = 0;
    if (!polynomial_as_constant(polynomial_split(slack, variable, &limit), &scale) || !scale ||
        (scale < 0) != is_greatest || !suits(bounder, bound, variable, limit))
        return false;
    Polynomial stride = polynomial_split(bound->offset, variable, &rest);
    Polynomial share = polynomial_divide(stride, polynomial_constant(-scale), &left);
    if (!polynomial_is_zero(left))
        return false;
    bound->offset = polynomial_add(rest, 1, polynomial_multiply(share, limit));
    return true;
}

// Those of the branches on the path that may limit the variable.
static FactList facts_about(const Bounder *bounder, const Search *search, const Value *variable) {
    FactList facts = {0};
    if (polynomial_has(slope_in(search->bound.offset, variable), variable))
        return facts;
    for (const OpPath *step = search->bound.path; depth_of(step) > search->first_fact;
         step = step->outer)
        if (step->op->code == OP_IF || step->op->code == OP_SELECT)
            add_fact(bounder->forecast->context, &facts, op_operand(step->op, 0), step->truth);
    return facts;
}

// Takes the variable to that end of its range, which may be unknown, or to where the branches on
// the path stop it, as in `if (i + 1 < n) x[i + 1]`.
static void go_to_end(const Bounder *bounder, Search *search, const Value *variable,
                      bool is_greatest, Polynomial end) {
    ByteBound *bound = &search->bound;
    FactList facts = facts_about(bounder, search, variable);
    FOR_EACH (const Fact, fact, facts) {
        if (go_to_limit(bounder, bound, *fact, variable, is_greatest))
            return;
        end = past_exclusion(bound->path, *fact, variable, is_greatest, end);
    }
    bound->offset = polynomial_substitute(bound->offset, variable, end);
}

// Without conditions, an offset that is linear in the variable has its extreme at either end.
static void try_both_ends(Bounder *bounder, Search search, const Value *variable,
                          const Polynomial ends[2]) {
    Polynomial stride = polynomial_split(search.bound.offset, variable, &(Polynomial){0});
    int64_t step = 0;
    bool has_sign = loop_of_counter(variable) && polynomial_as_constant(stride, &step);
    bounder->bounds.is_known &= !stride.is_unknown;
    for (int i = 0; i < 2; i++)
        if (has_sign ? i == ((step > 0) == search.bound.is_end)
                     : !i || !polynomial_equal(ends[0], ends[1]))
            replace(bounder, search, variable, ends[i]);
}

static void replace_by_end(Bounder *bounder, Search search, const Value *variable,
                           const Polynomial ends[2]) {
    if (!bounder->is_hull) {
        try_both_ends(bounder, search, variable, ends);
        return;
    }
    bool is_greatest = wants_greatest(bounder, search, variable);
    go_to_end(bounder, &search, variable, is_greatest, ends[is_greatest]);
    search_on(bounder, search);
}

static void replace_counter(Bounder *bounder, Search search, const Value *counter) {
    Polynomial ends[2];
    for (int i = 0; i < 2; i++) {
        const Value *end = op_operand(loop_of_counter(counter), i);
        ends[i] = polynomial_offset(
            bounder->is_hull ? exactly(search.bound.path, end) : polynomial_of(end), -i);
    }
    replace_by_end(bounder, search, counter, ends);
}

static void replace_remainder(Bounder *bounder, Search search, const Value *remainder) {
    const OpPath *path = search.bound.path;
    const Value *divisor = op_operand(remainder->op, 1);
    Polynomial most =
        polynomial_offset(bounder->is_hull ? exactly(path, divisor) : polynomial_of(divisor), -1);
    if (bounder->is_hull && value_range(remainder).low < 0) {
        assume(bounder, search, exactly(path, op_operand(remainder->op, 0)));
        assume(bounder, search, most);
    }
    search.bound.is_sure = false;
    Polynomial ends[] = {bounder->is_hull ? polynomial_constant(0) : polynomial_negate(most), most};
    replace_by_end(bounder, search, remainder, ends);
}

// A quotient lies between 0 and the fraction, which the bytes of an element can mostly express.
static void replace_quotient(Bounder *bounder, Search search, const Value *quotient,
                             int64_t divisor) {
    Polynomial dividend = exactly(search.bound.path, op_operand(quotient->op, 0)), rest, left;
    Polynomial stride = polynomial_split(search.bound.offset, quotient, &rest);
    Polynomial share = polynomial_divide(stride, polynomial_constant(divisor), &left);
    if (is_signed(quotient->type))
        assume(bounder, search, dividend);
    bool is_greatest = wants_greatest(bounder, search, quotient);
    search.bound.offset = polynomial_add(rest, is_greatest, polynomial_multiply(share, dividend));
    bounder->bounds.is_known &= !is_greatest || polynomial_is_zero(left);
    bounder->bounds.is_known &= !stride.is_unknown;
    search_on(bounder, search);
}

// ---- Variables that are other values ----

// Arithmetic that may wrap, or a cast that may narrow, on the condition that it does not.
static void replace_wrapping(Bounder *bounder, Search search, const Value *variable) {
    const Op *op = variable->op;
    Polynomial whole = exactly(search.bound.path, op_operand(op, 0));
    if (op->code != OP_CONVERT) {
        Polynomial right = exactly(search.bound.path, op_operand(op, 1));
        whole = op->code == OP_MUL ? polynomial_multiply(whole, right)
                                   : polynomial_add(whole, op->code == OP_ADD ? 1 : -1, right);
    }
    assume(bounder, search, whole);
    if (type_size(variable->type) < (int64_t)sizeof(int64_t))
        assume(bounder, search, polynomial_subtract(polynomial_constant(INT32_MAX), whole));
    replace(bounder, search, variable, whole);
}

static bool may_wrap(const Value *variable) {
    const Op *op = variable->op;
    return op && variable->type->kind >= TYPE_INT &&
           (op->code == OP_ADD || op->code == OP_SUB || op->code == OP_MUL ||
            (op->code == OP_CONVERT && is_integer(op_operand(op, 0)->type)));
}

static bool is_on_path(const OpPath *path, const Op *op) {
    return path && (path->op == op || is_on_path(path->outer, op));
}

// Goes on with one of the two values that a chosen or a carried one may be.
static void take_choice(Bounder *bounder, Search search, const Value *chosen, int way) {
    Value *choices[2];
    ir_choices(chosen, choices);
    const Op *op = ir_defining_op(chosen);
    ByteBound *bound = &search.bound;
    bound->is_sure = false;
    if (bounder->is_hull && (!op_is_loop(op) || (way && !is_on_path(bound->path, op))))
        bound->path = extend_path(bounder->forecast, bound->path, op, way == 0);
    if (!is_pointer(chosen->type)) {
        replace(bounder, search, chosen, polynomial_of(choices[way]));
        return;
    }
    Address address = address_along(bound->path, choices[way]);
    bound->base = address.base;
    bound->offset = polynomial_add(bound->offset, 1, address.offset);
    search_on(bounder, search);
}

// A carried value is its first one, or what some earlier iteration left. If that leads back to the
// value itself, it must get no further that way.
static void replace_carried(Bounder *bounder, Search search, const Value *carried) {
    FOR_EACH_FACTOR (factor, search.bound.offset)
        bounder->bounds.is_known &=
            *factor == carried || is_invariant(bounder->forecast, search.bound.path, *factor);
    for (const Search *earlier = search.earlier; earlier; earlier = earlier->earlier)
        if (earlier->carried == carried && earlier->bound.base == search.bound.base &&
            earlier->bound.is_end == search.bound.is_end) {
            bounder->bounds.is_known &= covers(&earlier->bound, &search.bound);
            return;
        }
    search.carried = carried;
    Search next = search;
    next.earlier = &search;
    next.first_fact = depth_of(search.bound.path);
    for (int way = 0; way < 2; way++)
        take_choice(bounder, next, carried, way);
}

static void replace_choice(Bounder *bounder, Search search, const Value *chosen) {
    if (is_carried(chosen))
        replace_carried(bounder, search, chosen);
    else
        for (int way = 0; way < 2; way++)
            take_choice(bounder, search, chosen, way);
}

// Twice the sum of `constant + slope * i` over the counters below `end`.
static Polynomial twice_sum_below(Polynomial end, Polynomial constant, Polynomial slope) {
    Polynomial rate =
        polynomial_add(polynomial_multiply(slope, polynomial_offset(end, -1)), 2, constant);
    return polynomial_multiply(end, rate);
}

// How far a FOR has moved a carried value, times `stride`, if each step is linear in the counter.
// That is how a packed triangle is walked.
static Polynomial distance_stepped(const OpPath *path, const Op *loop, Polynomial step,
                                   Polynomial stride) {
    Polynomial constant, left, slope = polynomial_split(step, loop_counter(loop), &constant);
    if (!polynomial_is_invariant(slope, loop) || !polynomial_is_invariant(constant, loop))
        return (Polynomial){.is_unknown = true};
    bool is_downward = loop->flags & OP_DOWNWARD;
    Polynomial now = polynomial_offset(polynomial_variable(loop_counter(loop)), is_downward);
    Polynomial twice = polynomial_subtract(
        twice_sum_below(now, constant, slope),
        twice_sum_below(exactly(path, op_operand(loop, is_downward)), constant, slope));
    Polynomial distance = polynomial_divide(polynomial_multiply(twice, stride),
                                            polynomial_constant(is_downward ? -2 : 2), &left);
    distance.is_unknown |= !polynomial_is_zero(left);
    return distance;
}

// Puts the closed form of a value that a FOR carries in its place, if it has one.
static bool close_carried(ByteBound *bound, const Value *value) {
    const Op *loop =
        value->kind == VALUE_ARGUMENT && is_carried(value) ? value->region->owner : NULL;
    if (!loop || loop->code != OP_FOR)
        return false;
    Carried carried = loop_carried(loop, value->position - loop_first_argument(loop));
    ByteBound closed = *bound;
    Polynomial step, stride = polynomial_constant(1);
    if (value == bound->base) {
        Address next = address_of(carried.next),
                first = address_along(bound->path, carried.initial);
        step = next.offset;
        step.is_unknown |= next.base != value;
        closed.base = first.base;
        closed.offset = polynomial_add(bound->offset, 1, first.offset);
    } else {
        step = polynomial_subtract(exact_polynomial_of(carried.next), polynomial_variable(value));
        stride = polynomial_split(bound->offset, value, &(Polynomial){0});
        closed.offset =
            polynomial_substitute(bound->offset, value, exactly(bound->path, carried.initial));
    }
    closed.offset =
        polynomial_add(closed.offset, 1, distance_stepped(bound->path, loop, step, stride));
    *bound = closed.offset.is_unknown ? *bound : closed;
    return !closed.offset.is_unknown;
}

// The counter of a loop that may break is carried, and the loop's test limits it.
static bool limit_carried(Bounder *bounder, Search *search, const Value *value) {
    FactList facts = is_carried(value) ? facts_about(bounder, search, value) : (FactList){0};
    Search before = *search;
    bool is_greatest =
        facts.count && seems_to_rise(bounder, before.bound.path,
                                     slope_in(before.bound.offset, value)) == before.bound.is_end;
    FOR_EACH (const Fact, fact, facts)
        if (go_to_limit(bounder, &search->bound, *fact, value, is_greatest)) {
            wants_greatest(bounder, before, value);
            return true;
        }
    return false;
}

// These ways keep a carried value's ties to the counters, so they come before those are replaced.
static bool resolve_carried(Bounder *bounder, Search *search) {
    Polynomial offset = search->bound.offset;
    FOR_EACH_FACTOR (factor, offset)
        if (close_carried(&search->bound, *factor) || limit_carried(bounder, search, *factor))
            return true;
    return search->bound.base && close_carried(&search->bound, search->bound.base);
}

// Of anything else, only its range and the branches around the access are known.
static void replace_other(Bounder *bounder, Search search, const Value *variable) {
    Range range = value_range(variable);
    Polynomial ends[2];
    for (End end = LEAST; end <= GREATEST; end++)
        ends[end] = fabsl(range_end(range, end)) <= WIDEST_RANGE
                        ? polynomial_constant((int64_t)range_end(range, end))
                        : (Polynomial){.is_unknown = true};
    replace_by_end(bounder, search, variable, ends);
}

static int64_t constant_divisor(const Value *variable) {
    const Op *op = variable->op;
    if (!op || (op->code != OP_DIV && op->code != OP_SHR) || !is_modest(op_operand(op, 1)))
        return 0;
    int64_t amount = op_operand(op, 1)->integer;
    return amount <= 0 ? 0 : op->code == OP_DIV ? amount : amount < 31 ? 1 << amount : 0;
}

static void replace_variable(Bounder *bounder, Search search, const Value *variable) {
    if (loop_of_counter(variable))
        replace_counter(bounder, search, variable);
    else if (ir_defined_by(variable, OP_REM))
        replace_remainder(bounder, search, variable);
    else if (is_chosen(variable) || (bounder->is_hull && is_carried(variable)))
        replace_choice(bounder, search, variable);
    else if (!bounder->is_hull)
        bounder->bounds.is_known = false;
    else if (constant_divisor(variable))
        replace_quotient(bounder, search, variable, constant_divisor(variable));
    else if (may_wrap(variable))
        replace_wrapping(bounder, search, variable);
    else
        replace_other(bounder, search, variable);
}

// ---- Bounds ----

// Whether the pointer is an argument, a global or a member of either, and so always the same one.
static bool is_array_pointer(const Forecast *forecast, const OpPath *path, const Value *pointer) {
    const Value *root = passed_value(path, pointer);
    while (ir_defined_by(root, OP_LOAD) || ir_defined_by(root, OP_FIELD) ||
           ir_defined_by(root, OP_GRAFT) || ir_defined_by(root, OP_CONVERT))
        root = passed_value(path, op_operand(root->op, 0));
    return (root->kind == VALUE_GLOBAL || slot_of(forecast, root)) &&
           is_invariant(forecast, path, pointer);
}

// Whether the pointer is loaded from a table that the function makes, such as one of rows.
static bool is_from_own_table(const Forecast *forecast, const Value *pointer) {
    const PointsTo *points_to = forecast->activity->points_to;
    const Value *address = ir_operand_of(pointer, OP_LOAD);
    if (!address)
        return false;
    FOR_EACH_BIT (table, pointees(points_to, address))
        if (!object_at(points_to, table)->allocation)
            return false;
    return true;
}

// The steps of `tail` after those of `path`, so that both are taken. Fails on a call, whose
// parameters could then stand for two things.
static bool append_path(const Forecast *forecast, const OpPath **path, const OpPath *tail) {
    if (!tail)
        return true;
    if (tail->op->code == OP_CALL || !append_path(forecast, path, tail->outer))
        return false;
    *path = extend_path(forecast, *path, tail->op, tail->truth);
    return true;
}

// It is one of the pointers that are stored there.
static void look_up_base(Bounder *bounder, Search search) {
    const Forecast *forecast = bounder->forecast;
    const BitSet *tables =
        pointees(forecast->activity->points_to, op_operand(search.bound.base->op, 0));
    search.first_fact = depth_of(search.bound.path);
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        if (!bitset_intersects(&effects_of(forecast->activity->effects, visit->op)->writes, tables))
            continue;
        bounder->bounds.is_known &= visit->op->code == OP_STORE;
        if (!bounder->bounds.is_known ||
            !may_point_into(forecast->activity->points_to, op_operand(visit->op, 1),
                            bounder->objects))
            continue;
        Search next = search;
        bounder->bounds.is_known &= is_pointer(op_operand(visit->op, 1)->type) &&
                                    append_path(forecast, &next.bound.path, visit->path);
        if (!bounder->bounds.is_known)
            return;
        Address stored = address_of(op_operand(visit->op, 1));
        next.bound.base = stored.base;
        next.bound.offset = polynomial_add(search.bound.offset, 1, stored.offset);
        search_on(bounder, next);
    }
}

static void settle_base(Bounder *bounder, Search search) {
    const ByteBound *bound = &search.bound;
    const PointsTo *points_to = bounder->forecast->activity->points_to;
    if (is_chosen(bound->base) || is_carried(bound->base))
        replace_choice(bounder, search, bound->base);
    else if (is_from_own_table(bounder->forecast, bound->base))
        look_up_base(bounder, search);
    else if (is_array_pointer(bounder->forecast, bound->path, bound->base) &&
             bitset_is_subset(pointees(points_to, bound->base), bounder->objects))
        keep(bounder, *bound);
    else
        bounder->bounds.is_known = false;
}

static void search_on(Bounder *bounder, Search search) {
    ByteBound *bound = &search.bound;
    const PointsTo *points_to = bounder->forecast->activity->points_to;
    if (bound->base && !may_point_into(points_to, bound->base, bounder->objects))
        return;
    bound->offset = along(bound->path, bound->offset, !bound->base && bounder->is_hull);
    bounder->bounds.is_known &= polynomial_is_modest(bound->offset) &&
                                search.depth++ < MOST_SUBSTITUTIONS && bounder->budget-- > 0;
    if (!bounder->bounds.is_known)
        return;
    const Value *variable = changing_variable(bounder->forecast, bound->path, bound->offset);
    if (bounder->is_hull && resolve_carried(bounder, &search))
        search_on(bounder, search);
    else if (variable)
        replace_variable(bounder, search, variable);
    else if (bound->base)
        settle_base(bounder, search);
    else
        keep(bounder, *bound);
}

static bool is_surely_taken(const Forecast *forecast, const OpPath *path) {
    for (; path; path = path->outer)
        if (path->op->code == OP_IF && !is_step_invariant(forecast, path))
            return false;
    return true;
}

static void add_access(Bounder *bounder, FloatAccess access) {
    const Forecast *forecast = bounder->forecast;
    const PointsTo *points_to = forecast->activity->points_to;
    const OpPath *path = access.visit.path;
    Address address = address_along(path, access.pointer);
    if (!may_point_into(points_to, address.base, bounder->objects))
        return;
    bool is_only = bitset_is_subset(pointees(points_to, address.base), bounder->objects);
    bool is_placed = points_to_start(points_to, address.base) && access.bytes.unit;
    access.is_placed = is_placed && is_only;
    PUSH(forecast->context, bounder->bounds.accesses, access);
    bounder->bounds.is_known &= is_placed || bounder->is_hull;
    ByteBound bound = {path, address.offset, .is_sure = is_only && is_surely_taken(forecast, path),
                       .base = bounder->is_hull ? address.base : NULL};
    search_on(bounder, (Search){.bound = bound});
    bound.offset = polynomial_add(bound.offset, 1, polynomial_of_bytes(access.bytes));
    bound.is_end = true;
    search_on(bounder, (Search){.bound = bound});
}

static ArrayBounds bound_accesses(const Forecast *forecast, const BitSet *objects, bool is_hull) {
    Bounder bounder = {
        forecast, objects, {.is_known = true}, is_hull, is_hull ? HULL_BUDGET : INT32_MAX};
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        const Effects *effects = effects_of(forecast->activity->effects, visit->op);
        if (!bitset_intersects(&effects->reads, objects) &&
            !bitset_intersects(&effects->writes, objects))
            continue;
        OpAccesses accesses = op_accesses(visit->op);
        bounder.bounds.is_known &= accesses.count > 0;
        for (const OpAccess *access = accesses.items; access < accesses.items + accesses.count;
             access++)
            add_access(&bounder, (FloatAccess){*visit, access->pointer, .bytes = access->bytes});
    }
    return bounder.bounds;
}

ArrayBounds hull_of_array(const Forecast *forecast, int object) {
    BitSet *objects = NEW(forecast->context, BitSet);
    bitset_add(forecast->context, objects, object);
    return bound_accesses(forecast, objects, true);
}

ByteBound start_of_array(const Forecast *forecast, int object) {
    BitSet alone = {0};
    bitset_add(forecast->context, &alone, object);
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        if (visit->op->code != OP_LOAD)
            continue;
        const BitSet *objects = pointees(forecast->activity->points_to, op_result(visit->op));
        ByteBound start = {visit->path, .base = op_result(visit->op)};
        if (!bitset_has(objects, object) || !bitset_is_subset(objects, &alone) ||
            !is_array_pointer(forecast, start.path, start.base))
            continue;
        start.guards = guards_of(forecast, start.path);
        if (can_be_built(forecast, start))
            return start;
    }
    return (ByteBound){0};
}

// Where the polynomial counts whole elements and then part of one, it gets all of that.
static Polynomial rounded_up(Polynomial bytes, int64_t size) {
    for (int i = 0; i < bytes.term_count; i++)
        if (!bytes.terms[i].degree) {
            int64_t missing = (size - bytes.terms[i].coefficient % size) % size;
            return polynomial_offset(bytes, missing);
        }
    return bytes;
}

static bool ends_surely(const ArrayBounds *bounds, const ByteBound *end, int64_t size) {
    FOR_EACH (const ByteBound, sure, bounds->all)
        if (sure->is_end && sure->is_sure &&
            polynomial_is_at_least(rounded_up(sure->offset, size), end->offset))
            return true;
    return false;
}

ArrayBounds bounds_of_array(const Forecast *forecast, const BitSet *objects, int64_t element_size) {
    ArrayBounds bounds = bound_accesses(forecast, objects, false);
    bounds.is_known &= element_size > 0;
    bounds.is_exact = bounds.is_known;
    FOR_EACH (const ByteBound, bound, bounds.all) {
        bounds.is_exact =
            bounds.is_exact && (!bound->is_end || ends_surely(&bounds, bound, element_size));
        bounds.may_start_early |= !bound->is_end;
    }
    return bounds;
}

// ---- Code ----

// Unlike `where_taken`, it leaves out the steps that only some iterations take.
static Builder where_ever_taken(const Forecast *forecast, Builder *b, const OpPath *path) {
    if (!path)
        return *b;
    Builder outer = where_ever_taken(forecast, b, path->outer);
    return is_step_invariant(forecast, path) ? where_step_taken(forecast, &outer, path) : outer;
}

Value *foresee_elements(const Forecast *forecast, Builder *b, const ArrayBounds *bounds,
                        bool is_end, int64_t element_size) {
    const Type *type = ir_type(b, TYPE_OFFSET);
    Value *most = ir_variable_with(b, type, ir_zero(b->module, type), "length");
    FOR_EACH (const ByteBound, bound, bounds->all) {
        if (bound->is_end != is_end)
            continue;
        Builder there = where_ever_taken(forecast, b, bound->path);
        Polynomial bytes =
            rounded_up(is_end ? bound->offset : polynomial_negate(bound->offset), element_size);
        Polynomial rest, count = polynomial_divide(bytes, polynomial_constant(element_size), &rest);
        bool is_whole = polynomial_is_zero(rest) && !count.is_unknown;
        Value *value = foresee_offset(forecast, &there, bound->path, is_whole ? count : bytes);
        value = is_whole ? value : folded_divide_up(&there, value, element_size);
        ir_store(&there, most, folded_maximum(&there, ir_load(&there, most), value));
    }
    return ir_convert(b, ir_load(b, most), ir_type(b, TYPE_SIZE));
}

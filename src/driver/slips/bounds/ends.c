// ends.c: replaces a variable by the end of its range at which the offset is furthest.
#include "driver/slips/bounds/search.h"

#include "opt/fold.h"

#include <math.h>
// What a narrow integer surely holds. It leaves room for the constants of a modest polynomial.
enum { NARROW_LIMIT = INT32_MAX - (1 << 16) };

void replace_with(Bounder *bounder, Search search, const Value *variable, Polynomial value) {
    search.bound.offset = polynomial_substitute(search.bound.offset, variable, value);
    search_on(bounder, search);
}

// Makes it a condition that the polynomial is never negative at the access.
static void assume_natural(Bounder *bounder, Search search, Polynomial natural) {
    int64_t divisor = polynomial_common_divisor(natural, 0);
    for (int i = 0; i < natural.term_count; i++)
        natural.terms[i].coefficient /= divisor;
    search.bound = (ByteBound){search.bound.path, .offset = natural};
    if (!is_never_negative(natural))
        search_on(bounder, search);
}

// ---- Variables with two ends ----

Polynomial slope_in(Polynomial offset, const Value *variable) {
    Polynomial next = polynomial_offset(polynomial_variable(variable), 1);
    return polynomial_subtract(polynomial_substitute(offset, variable, next), offset);
}

// Sizes are taken to be large, and counters to be small beside them.
bool seems_to_rise(const Bounder *bounder, const OpPath *path, Polynomial slope) {
    double sum = 0;
    for (const Term *term = slope.terms; term < slope.terms + slope.term_count; term++) {
        double product = (double)term->coefficient;
        for (int i = 0; i < term->degree; i++)
            product *= is_invariant_on(bounder->forecast, path, term->factors[i]) ? 1000 : 10;
        sum += product;
    }
    return sum >= 0;
}

// Whether the offset is furthest at the variable's greatest value. A guess becomes a condition.
bool wants_greatest(Bounder *bounder, Search search, const Value *variable) {
    Polynomial slope = slope_in(search.bound.offset, variable);
    bool rises = seems_to_rise(bounder, search.bound.path, slope);
    if (polynomial_has(slope, variable)) // It must hold all the way to the end.
        search.first_fact = depth_of(search.bound.path);
    assume_natural(bounder, search, rises ? slope : polynomial_negate(slope));
    return rises == search.bound.is_end;
}

// A limit that brought in another changing variable would most likely be a loose one.
static bool suits(const Bounder *bounder, const ByteBound *bound, const Value *variable,
                  Polynomial limit) {
    FOR_EACH_FACTOR (factor, limit)
        if (!is_invariant_on(bounder->forecast, bound->path, *factor) &&
            !(is_carried(variable) && loop_of_counter(*factor)) &&
            (!polynomial_has(bound->offset, *factor) ||
             rank_of_variable(bound->path, *factor) > rank_of_variable(bound->path, variable)))
            return false;
    return !limit.is_unknown;
}

// A cast of the variable has its value too, at a constant end that fits.
static Polynomial at_end(Polynomial polynomial, const Value *variable, Polynomial end) {
    Polynomial result = polynomial_substitute(polynomial, variable, end);
    int64_t constant = 0;
    FOR_EACH_FACTOR (factor, polynomial)
        if (ir_operand_of(*factor, OP_CONVERT) == variable &&
            polynomial_as_constant(end, &constant) &&
            range_fits((Range){constant, constant}, (*factor)->type))
            result = polynomial_substitute(result, *factor, end);
    return result;
}

// An end that the fact excludes, as `i != 0` does, moves inward.
static Polynomial past_exclusion(const OpPath *path, Fact fact, const Value *variable,
                                 bool is_greatest, Polynomial end) {
    Polynomial difference;
    bool is_excluded =
        read_equation((Fact){fact.condition, .truth = !fact.truth}, &difference) &&
        polynomial_is_zero(at_end(polynomial_along(path, difference, true), variable, end));
    return is_excluded ? polynomial_offset(end, is_greatest ? -1 : 1) : end;
}

// Moves the offset as far as the fact lets the variable go. Fails unless it sets such a limit.
bool go_to_limit(const Bounder *bounder, ByteBound *bound, Fact fact, const Value *variable,
                 bool is_greatest) {
    Polynomial lesser, greater, limit, rest, left;
    if (!read_inequality(fact, &lesser, &greater))
        return false;
    Polynomial slack = polynomial_along(
        bound->path, polynomial_offset(polynomial_subtract(greater, lesser), -1), true);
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
FactList facts_about(const Bounder *bounder, const Search *search, const Value *variable) {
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
            replace_with(bounder, search, variable, ends[i]);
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
            bounder->is_hull ? exactly_along(search.bound.path, end) : polynomial_of(end), -i);
    }
    replace_by_end(bounder, search, counter, ends);
}

static void replace_remainder(Bounder *bounder, Search search, const Value *remainder) {
    const OpPath *path = search.bound.path;
    const Value *divisor = op_operand(remainder->op, 1);
    Polynomial most = polynomial_offset(
        bounder->is_hull ? exactly_along(path, divisor) : polynomial_of(divisor), -1);
    if (bounder->is_hull && value_range(remainder).low < 0) {
        assume_natural(bounder, search, exactly_along(path, op_operand(remainder->op, 0)));
        assume_natural(bounder, search, most);
    }
    search.bound.is_sure = false;
    Polynomial ends[] = {bounder->is_hull ? polynomial_constant(0) : polynomial_negate(most), most};
    replace_by_end(bounder, search, remainder, ends);
}

// A quotient lies between 0 and the fraction, which the bytes of an element can mostly express.
static void replace_quotient(Bounder *bounder, Search search, const Value *quotient,
                             int64_t divisor) {
    Polynomial dividend = exactly_along(search.bound.path, op_operand(quotient->op, 0)), rest, left;
    Polynomial stride = polynomial_split(search.bound.offset, quotient, &rest);
    Polynomial share = polynomial_divide(stride, polynomial_constant(divisor), &left);
    if (is_signed(quotient->type))
        assume_natural(bounder, search, dividend);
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
    Polynomial whole = exactly_along(search.bound.path, op_operand(op, 0));
    if (op->code != OP_CONVERT) {
        Polynomial right = exactly_along(search.bound.path, op_operand(op, 1));
        whole = op->code == OP_MUL ? polynomial_multiply(whole, right)
                                   : polynomial_add(whole, op->code == OP_ADD ? 1 : -1, right);
    }
    assume_natural(bounder, search, whole);
    if (type_size(variable->type) < (int64_t)sizeof(int64_t))
        assume_natural(bounder, search,
                       polynomial_subtract(polynomial_constant(NARROW_LIMIT), whole));
    replace_with(bounder, search, variable, whole);
}

static bool may_wrap(const Value *variable) {
    const Op *op = variable->op;
    return op && variable->type->kind >= TYPE_INT &&
           (op->code == OP_ADD || op->code == OP_SUB || op->code == OP_MUL ||
            (op->code == OP_CONVERT && is_integer(op_operand(op, 0)->type)));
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
    if (op->code == OP_DIV)
        return amount > 0 ? amount : 0;
    return amount > 0 && amount < 31 ? 1 << amount : 0;
}

void replace_variable(Bounder *bounder, Search search, const Value *variable) {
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

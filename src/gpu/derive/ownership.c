// ownership.c: proves that no other thread adds to the cell that an accumulation adds to.
//
// Either the thread also stores to that cell, so that others would race with it; or the address
// tells which thread it is. An offset q * n + r with 0 <= r < n tells both q and r, and so on down
// to the indices. Subscripts are taken not to wrap around.
#include "gpu/derive/kernel.h"

#include "analysis/loops/bounds.h"
#include "analysis/memory/alias.h"
#include "gpu/derive/guards.h"

#include <assert.h>

enum { MOST_RIVALS = 16 };

typedef ARRAY(Polynomial) PolynomialList;

// Accumulations that may run at one time and add to one array.
typedef struct {
    Context *context;
    const Variation *variation;
    Axes audience;
    OpList sums;
} Rivals;

// ---- Polynomials ----

static Polynomial of_term(Term term) { return (Polynomial){.terms = {term}, .term_count = 1}; }

static const Value *base_of(const Op *sum) { return address_of(op_operand(sum, 0)).base; }

static Polynomial offset_of(const Op *sum) {
    Polynomial offset = {0};
    const Value *base = base_of(sum);
    for (const Value *at = op_operand(sum, 0); at != base; at = op_operand(at->op, 0)) {
        if (at->op->code == OP_INDEX)
            offset = polynomial_add(offset, type_size(at->type->element),
                                    index_polynomial(op_operand(at->op, 1)));
        else if (at->op->code == OP_FIELD)
            offset = polynomial_add(offset, at->op->field->offset, polynomial_constant(1));
    }
    return offset;
}

static bool is_at_most(Polynomial x, Polynomial y) {
    return is_never_negative(polynomial_add(y, -1, x));
}

// Fails unless the term is a multiple of the divisor.
static bool divide_term(Term *term, const Term *divisor) {
    Term quotient = {.coefficient = term->coefficient / divisor->coefficient};
    int matched = 0;
    for (int i = 0; i < term->degree; i++)
        if (matched < divisor->degree && term->factors[i] == divisor->factors[matched])
            matched++;
        else
            quotient.factors[quotient.degree++] = term->factors[i];
    if (matched < divisor->degree || term->coefficient % divisor->coefficient != 0)
        return false;
    *term = quotient;
    return true;
}

static Polynomial divide(Polynomial dividend, const Term *divisor, Polynomial *remainder) {
    Polynomial quotient = {.is_unknown = dividend.is_unknown};
    *remainder = quotient;
    for (int i = 0; i < dividend.term_count; i++) {
        Term term = dividend.terms[i];
        Polynomial *part = divide_term(&term, divisor) ? &quotient : remainder;
        *part = polynomial_add(*part, 1, of_term(term));
    }
    return quotient;
}

// ---- Bounds ----

// A question: is `digit` less than `radix`?
typedef struct {
    Polynomial digit, radix;
} Bound;

static bool follows_from(const Bound *bound, Polynomial lesser, Polynomial greater) {
    return is_at_most(bound->digit, lesser) && is_at_most(greater, bound->radix);
}

static bool follows_from_control(const Bound *bound, const Op *op, Context *context) {
    GuardList guards = guards_of(context, op);
    FOR_EACH (const Guard, guard, guards) {
        Polynomial lesser, greater;
        if (read_inequality(*guard, &lesser, &greater) && follows_from(bound, lesser, greater))
            return true;
    }
    return false;
}

// In `tile[y][x]`, x is within its row.
static bool follows_from_type(const Bound *bound, const Op *sum) {
    const Op *index = ir_defined_by(op_operand(sum, 0), OP_INDEX);
    const Op *decay = index ? ir_defined_by(op_operand(index, 0), OP_CONVERT) : NULL;
    const Op *row = decay ? ir_defined_by(op_operand(decay, 0), OP_INDEX) : NULL;
    const Type *array = row ? op_result(row)->type->element : NULL;
    return row && !ir_is_constant(op_operand(row, 1)) && array->kind == TYPE_ARRAY &&
           array->element == op_result(index)->type->element &&
           follows_from(bound, index_polynomial(op_operand(index, 1)),
                        polynomial_constant(array->length));
}

// The size that goes with an index, if the radix names it.
static const Value *size_in(const Polynomial *radix, const Value *index) {
    Opcode code = index->op->code == OP_THREAD_INDEX ? OP_BLOCK_SIZE : OP_GRID_SIZE;
    for (int i = 0; i < radix->terms[0].degree; i++) {
        const Op *size = ir_defined_by(radix->terms[0].factors[i], code);
        if (size && op_operand(size, 0) == op_operand(index->op, 0))
            return op_result(size);
    }
    return NULL;
}

static Polynomial greatest_of(const Bound *bound, const Value *factor) {
    const Value *size = axis_of(factor) ? size_in(&bound->radix, factor) : NULL;
    if (size)
        return polynomial_add(polynomial_variable(size), -1, polynomial_constant(1));
    long double high = value_range(factor).high;
    return high <= INT16_MAX ? polynomial_constant((int64_t)high) : polynomial_variable(factor);
}

// The digit grows with each of its variables, so it is greatest where the indices are.
static bool follows_from_launch(const Bound *bound) {
    Polynomial greatest = polynomial_constant(1);
    for (int i = 0; i < bound->digit.term_count; i++) {
        const Term *term = &bound->digit.terms[i];
        Polynomial product = polynomial_constant(term->coefficient);
        for (int k = 0; k < term->degree; k++)
            product = polynomial_multiply(product, greatest_of(bound, term->factors[k]));
        greatest = polynomial_add(greatest, 1, product);
    }
    return is_at_most(greatest, bound->radix);
}

static bool is_digit(const Bound *bound, const Op *sum, Context *context) {
    return is_never_negative(bound->digit) &&
           (follows_from_launch(bound) || follows_from_control(bound, sum, context) ||
            follows_from_type(bound, sum));
}

// ---- What an offset tells ----

// Whether all the rivals see one value of it.
static bool is_fixed(const Rivals *rivals, const Value *value) {
    if (value_variation(rivals->variation, value) & rivals->audience)
        return false;
    const Op *loop = ir_is_constant(value) ? NULL : op_innermost_loop(ir_region_of(value)->owner);
    return !loop || (rivals->audience == AXES_OF_BLOCK && rivals->sums.count == 1 &&
                     passes_barrier_within(rivals->sums.items[0], loop));
}

static Term fixed_factors(const Rivals *rivals, const Term *term) {
    Term fixed = {.coefficient = term->coefficient < 0 ? -term->coefficient : term->coefficient};
    for (int i = 0; i < term->degree; i++)
        if (is_fixed(rivals, term->factors[i]))
            fixed.factors[fixed.degree++] = term->factors[i];
    return fixed;
}

static int64_t constant_term(Polynomial polynomial) {
    for (int i = 0; i < polynomial.term_count; i++)
        if (polynomial.terms[i].degree == 0)
            return polynomial.terms[i].coefficient;
    return 0;
}

// Takes from each what is the same in all threads.
static void remove_fixed_part(const Rivals *rivals, PolynomialList offsets) {
    Polynomial first = offsets.items[0];
    int64_t least = constant_term(first);
    FOR_EACH (const Polynomial, offset, offsets)
        least = constant_term(*offset) < least ? constant_term(*offset) : least;
    Polynomial fixed = polynomial_constant(least);
    for (const Term *term = first.terms; term < first.terms + first.term_count; term++)
        if (term->degree > 0 && fixed_factors(rivals, term).degree == term->degree)
            fixed = polynomial_add(fixed, 1, of_term(*term));
    FOR_EACH (Polynomial, offset, offsets)
        *offset = polynomial_add(*offset, -1, fixed);
}

static Axes lone_index(PolynomialList offsets) {
    const Polynomial *first = &offsets.items[0];
    FOR_EACH (const Polynomial, offset, offsets)
        if (!polynomial_equal(*offset, *first))
            return AXES_NONE;
    return first->term_count == 1 && first->terms[0].degree == 1
               ? axis_of(first->terms[0].factors[0])
               : AXES_NONE;
}

static Axes axes_told(const Rivals *rivals, PolynomialList offsets);

static Axes axes_told_in_radix(const Rivals *rivals, PolynomialList offsets, Term radix) {
    PolynomialList quotients = {0}, digits = {0};
    for (int i = 0; i < offsets.count; i++) {
        Bound bound = {.radix = of_term(radix)};
        PUSH(rivals->context, quotients, divide(offsets.items[i], &radix, &bound.digit));
        PUSH(rivals->context, digits, bound.digit);
        if (!is_digit(&bound, rivals->sums.items[i], rivals->context))
            return AXES_NONE;
    }
    return axes_told(rivals, quotients) | axes_told(rivals, digits);
}

// The indices that two threads share if they come to equal offsets. There is one for each rival.
static Axes axes_told(const Rivals *rivals, PolynomialList offsets) {
    assert(offsets.count > 0 && offsets.items);
    remove_fixed_part(rivals, offsets);
    Axes axes = lone_index(offsets);
    const Polynomial first = offsets.items[0];
    for (int i = 0; i < first.term_count && !axes; i++) {
        Term radix = fixed_factors(rivals, &first.terms[i]);
        if (first.terms[i].degree > 0 && radix.coefficient > 1)
            axes = axes_told_in_radix(rivals, offsets, (Term){.coefficient = radix.coefficient});
        if (!axes && radix.degree > 0)
            axes = axes_told_in_radix(rivals, offsets, radix);
    }
    return axes;
}

// As under `if (threadIdx.x == 0)`. The threads that pass agree on the difference of the two sides.
static Axes axes_told_by_control(const Rivals *rivals) {
    if (rivals->sums.count > 1)
        return AXES_NONE;
    Axes axes = AXES_NONE;
    GuardList guards = guards_of(rivals->context, rivals->sums.items[0]);
    FOR_EACH (const Guard, guard, guards) {
        Polynomial difference;
        if (read_equation(*guard, &difference))
            axes |= axes_told(rivals, (PolynomialList){&difference, 1, 1});
    }
    return axes;
}

static bool addresses_tell_threads(const Rivals *rivals, Axes spanned) {
    assert(rivals->sums.items); // A sum is its own rival, in the other threads.
    const Op *first = rivals->sums.items[0];
    Axes wanted = spanned & rivals->audience & ~axes_told_by_control(rivals);
    if (!wanted)
        return true;
    PolynomialList offsets = {0};
    FOR_EACH (Op *const, sum, rivals->sums) {
        if (base_of(*sum) != base_of(first) ||
            op_operand(*sum, 1)->type != op_operand(first, 1)->type)
            return false;
        PUSH(rivals->context, offsets, offset_of(*sum));
    }
    return is_fixed(rivals, base_of(first)) && !(wanted & ~axes_told(rivals, offsets));
}

// ---- Rivals ----

// Looks out from the sum, in one direction and within its phase.
static bool meets_own_store(const Op *sum, bool is_forward) {
    Place place = place_at(op_operand(sum, 0));
    for (const Op *op = sum; op && !op_has_barrier(op);) {
        if (op->code == OP_STORE) {
            Place stored = place_at(op_operand(op, 0));
            if (is_same_place(&place, &stored))
                return true;
        }
        const Op *neighbour = is_forward ? op->next : op->previous;
        op = neighbour ? neighbour : op_enclosing(op);
    }
    return false;
}

static bool may_share_array(Aliases *aliases, const Op *x, const Op *y) {
    Place first = whole_place(op_operand(x, 0)), second = whole_place(op_operand(y, 0));
    return may_alias(aliases, &first, &second);
}

OpList find_contended_sums(Module *module, Function *kernel, Axes spanned) {
    Context *context = module->context;
    const Variation *variation = analyze_variation(module, kernel);
    Aliases aliases = {.context = context};
    OpList open = {0}, contended = {0};
    FOR_EACH_NESTED_OP (op, kernel->body)
        if ((op->code == OP_ACCUMULATE || op->code == OP_FETCH_ADD) &&
            audience_of(variation, op_operand(op, 0)) && !meets_own_store(op, true) &&
            !meets_own_store(op, false))
            PUSH(context, open, op);
    FOR_EACH (Op *const, sum, open) {
        if ((*sum)->code != OP_ACCUMULATE || !op_is_plain(*sum))
            continue;
        Rivals rivals = {context, variation, audience_of(variation, op_operand(*sum, 0)), {0}};
        for (int i = 0; i < open.count && rivals.sums.count <= MOST_RIVALS; i++)
            if (may_share_array(&aliases, *sum, open.items[i]) &&
                (rivals.audience != AXES_OF_BLOCK || !barrier_separates(*sum, open.items[i])))
                PUSH(context, rivals.sums, open.items[i]);
        if (rivals.sums.count > MOST_RIVALS || !addresses_tell_threads(&rivals, spanned))
            PUSH(context, contended, *sum);
    }
    return contended;
}

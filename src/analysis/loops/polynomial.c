// polynomial.c: sums of products of values, with small fixed limits.
#include "analysis/loops/polynomial.h"

#include "analysis/loops/range.h"
#include "analysis/loops/variation.h"
#include "support/numbers.h"

#include <stdlib.h>

enum { MAX_DEPTH = 12 };

static const Polynomial unknown = {.is_unknown = true};

// ---- Arithmetic ----

bool terms_are_alike(const Term *first, const Term *second) {
    for (int i = 0; i < first->degree && i < second->degree; i++)
        if (first->factors[i] != second->factors[i])
            return false;
    return first->degree == second->degree;
}

static void add_term(Polynomial *sum, Term term) {
    int i = 0;
    while (i < sum->term_count && !terms_are_alike(&sum->terms[i], &term))
        i++;
    if (i == MAX_TERMS) {
        sum->is_unknown = true;
        return;
    }
    if (i == sum->term_count)
        sum->terms[sum->term_count++] = term;
    else
        sum->is_unknown |= __builtin_add_overflow(sum->terms[i].coefficient, term.coefficient,
                                                  &sum->terms[i].coefficient);
    if (sum->terms[i].coefficient == 0)
        sum->terms[i] = sum->terms[--sum->term_count];
}

static void add_product(Polynomial *sum, Term term, const Term *other) {
    if (term.degree + other->degree > MAX_DEGREE ||
        __builtin_mul_overflow(term.coefficient, other->coefficient, &term.coefficient)) {
        sum->is_unknown = true;
        return;
    }
    for (int i = 0; i < other->degree; i++) {
        int at = term.degree++;
        for (; at > 0 && term.factors[at - 1]->index > other->factors[i]->index; at--)
            term.factors[at] = term.factors[at - 1];
        term.factors[at] = other->factors[i];
    }
    add_term(sum, term);
}

Polynomial polynomial_constant(int64_t constant) {
    Polynomial polynomial = {0};
    add_term(&polynomial, (Term){.coefficient = constant});
    return polynomial;
}

Polynomial polynomial_add(Polynomial first, int64_t scale, Polynomial second) {
    first.is_unknown |= second.is_unknown;
    for (int i = 0; i < second.term_count; i++)
        add_product(&first, (Term){.coefficient = scale}, &second.terms[i]);
    return first;
}

Polynomial polynomial_subtract(Polynomial first, Polynomial second) {
    return polynomial_add(first, -1, second);
}

Polynomial polynomial_offset(Polynomial polynomial, int64_t constant) {
    add_term(&polynomial, (Term){.coefficient = constant});
    return polynomial;
}

Polynomial polynomial_negate(Polynomial polynomial) {
    return polynomial_subtract((Polynomial){0}, polynomial);
}

Polynomial polynomial_multiply(Polynomial first, Polynomial second) {
    Polynomial product = {.is_unknown = first.is_unknown || second.is_unknown};
    for (int i = 0; i < first.term_count; i++)
        for (int k = 0; k < second.term_count; k++)
            add_product(&product, first.terms[i], &second.terms[k]);
    return product;
}

static const Term *leading_term(const Polynomial *polynomial) {
    const Term *leader = polynomial->terms;
    for (int i = 1; i < polynomial->term_count; i++)
        if (polynomial->terms[i].degree > leader->degree)
            leader = &polynomial->terms[i];
    return leader;
}

static void add_if_multiple(Polynomial *quotient, const Term *term, const Term *divisor) {
    Term rest = {.coefficient = term->coefficient / divisor->coefficient};
    int matched = 0;
    for (int i = 0; i < term->degree; i++)
        if (matched < divisor->degree && term->factors[i] == divisor->factors[matched])
            matched++;
        else
            rest.factors[rest.degree++] = term->factors[i];
    if (matched == divisor->degree && term->coefficient % divisor->coefficient == 0)
        add_term(quotient, rest);
}

Polynomial polynomial_divide(Polynomial dividend, Polynomial divisor, Polynomial *remainder) {
    Polynomial quotient = {0};
    for (int i = 0; i < dividend.term_count; i++)
        add_if_multiple(&quotient, &dividend.terms[i], leading_term(&divisor));
    *remainder = polynomial_subtract(dividend, polynomial_multiply(quotient, divisor));
    return quotient;
}

Polynomial polynomial_split(Polynomial polynomial, const Value *variable, Polynomial *rest) {
    Polynomial slope = {.is_unknown = polynomial.is_unknown};
    *rest = slope;
    for (int i = 0; i < polynomial.term_count; i++) {
        const Term *term = &polynomial.terms[i];
        Term others = {.coefficient = term->coefficient};
        for (int k = 0; k < term->degree; k++)
            if (term->factors[k] != variable)
                others.factors[others.degree++] = term->factors[k];
        slope.is_unknown |= others.degree < term->degree - 1;
        add_term(others.degree == term->degree ? rest : &slope, others);
    }
    return slope;
}

Polynomial polynomial_substitute(Polynomial polynomial, const Value *variable, Polynomial value) {
    Polynomial sum = {.is_unknown = polynomial.is_unknown};
    for (int i = 0; i < polynomial.term_count; i++) {
        const Term *term = &polynomial.terms[i];
        Term others = {.coefficient = term->coefficient};
        Polynomial power = polynomial_constant(1);
        for (int k = 0; k < term->degree; k++)
            if (term->factors[k] == variable)
                power = polynomial_multiply(power, value);
            else
                others.factors[others.degree++] = term->factors[k];
        sum.is_unknown |= power.is_unknown;
        for (int k = 0; k < power.term_count; k++)
            add_product(&sum, others, &power.terms[k]);
    }
    return sum;
}

// ---- Questions ----

bool polynomial_has(Polynomial polynomial, const Value *variable) {
    FOR_EACH_FACTOR (factor, polynomial)
        if (*factor == variable)
            return true;
    return false;
}

bool seems_positive(Polynomial polynomial) {
    return polynomial.term_count > 0 && leading_term(&polynomial)->coefficient > 0;
}

Polynomial polynomial_magnitude(Polynomial polynomial) {
    return seems_positive(polynomial) ? polynomial : polynomial_negate(polynomial);
}

bool has_natural_factors(const Term *term) {
    for (int i = 0; i < term->degree; i++)
        if (value_range(term->factors[i]).low < 0)
            return false;
    return true;
}

bool is_never_negative(Polynomial polynomial) {
    for (int i = 0; i < polynomial.term_count; i++)
        if (polynomial.terms[i].coefficient < 0 || !has_natural_factors(&polynomial.terms[i]))
            return false;
    return !polynomial.is_unknown;
}

bool polynomial_is_zero(Polynomial polynomial) {
    return !polynomial.is_unknown && polynomial.term_count == 0;
}

bool polynomial_equal(Polynomial first, Polynomial second) {
    return polynomial_is_zero(polynomial_subtract(first, second));
}

int64_t polynomial_constant_term(Polynomial polynomial) {
    for (int i = 0; i < polynomial.term_count; i++)
        if (polynomial.terms[i].degree == 0)
            return polynomial.terms[i].coefficient;
    return 0;
}

Polynomial without_constant_term(Polynomial polynomial) {
    return polynomial_offset(polynomial, -polynomial_constant_term(polynomial));
}

int64_t polynomial_common_divisor(Polynomial polynomial, int64_t multiple) {
    for (int i = 0; i < polynomial.term_count; i++)
        multiple = common_divisor(llabs(polynomial.terms[i].coefficient), multiple);
    return multiple;
}

bool polynomial_as_constant(Polynomial polynomial, int64_t *constant) {
    *constant = polynomial.term_count ? polynomial.terms[0].coefficient : 0;
    return !polynomial.is_unknown &&
           (!polynomial.term_count || (polynomial.term_count == 1 && !polynomial.terms[0].degree));
}

bool differ_by_constant(Polynomial x, Polynomial y, int64_t *difference) {
    return polynomial_as_constant(polynomial_subtract(x, y), difference);
}

bool polynomial_is_natural(Polynomial polynomial) {
    int64_t constant = 0;
    return polynomial_as_constant(polynomial, &constant) && constant >= 0;
}

bool polynomial_is_modest(Polynomial polynomial) {
    for (int i = 0; i < polynomial.term_count; i++)
        if (polynomial.terms[i].coefficient > INT32_MAX ||
            polynomial.terms[i].coefficient < -INT32_MAX)
            return false;
    return !polynomial.is_unknown;
}

bool polynomial_is_at_least(Polynomial x, Polynomial y) {
    return polynomial_is_natural(polynomial_subtract(x, y));
}

bool polynomial_is_multiple(Polynomial polynomial, int64_t divisor) {
    for (int i = 0; i < polynomial.term_count; i++)
        if (polynomial.terms[i].coefficient % divisor != 0)
            return false;
    return !polynomial.is_unknown;
}

bool polynomial_is_invariant(Polynomial polynomial, const Op *loop) {
    for (int i = 0; i < polynomial.term_count; i++)
        for (int k = 0; k < polynomial.terms[i].degree; k++)
            if (ir_is_defined_within(polynomial.terms[i].factors[k], loop))
                return false;
    return !polynomial.is_unknown;
}

bool is_known_before(Polynomial polynomial, const Op *loop) {
    return polynomial_is_modest(polynomial) && polynomial_is_invariant(polynomial, loop);
}

// ---- Reading the IR ----

Polynomial polynomial_variable(const Value *integer) {
    if (integer->kind == VALUE_INTEGER)
        return polynomial_constant(integer->integer);
    return ir_is_constant(integer) ? unknown
                                   : (Polynomial){.terms = {{1, {integer}, 1}}, .term_count = 1};
}

// Kernels mix signed and unsigned freely in the indices and sizes of their launch, which are taken
// to fit an int.
static bool is_of_launch(const Polynomial *polynomial) {
    for (int i = 0; i < polynomial->term_count; i++)
        for (int k = 0; k < polynomial->terms[i].degree; k++)
            if (axis_of(polynomial->terms[i].factors[k]) ||
                is_launch_size(polynomial->terms[i].factors[k]))
                return true;
    return false;
}

// Whether the op may give another number than arithmetic on whole numbers would.
static bool may_wrap(const Op *op, Polynomial whole) {
    const Type *type = op_result(op)->type;
    if (op->code == OP_CONVERT)
        return !range_fits(value_range(op_operand(op, 0)), type);
    return !is_signed(type) && !(type_size(type) == 8 && is_never_negative(whole));
}

static Polynomial expand(const Value *value, int depth, bool is_exact) {
    const Op *op = value->kind == VALUE_RESULT && depth < MAX_DEPTH ? value->op : NULL;
    bool is_cast = op && op->code == OP_CONVERT && is_integer(op_operand(op, 0)->type);
    if (!is_cast && (!op || (op->code != OP_ADD && op->code != OP_SUB && op->code != OP_MUL)))
        return polynomial_variable(value);
    Polynomial whole = expand(op_operand(op, 0), depth + 1, is_exact);
    if (!is_cast) {
        Polynomial right = expand(op_operand(op, 1), depth + 1, is_exact);
        whole = op->code == OP_MUL ? polynomial_multiply(whole, right)
                                   : polynomial_add(whole, op->code == OP_ADD ? 1 : -1, right);
    } else if (value->type->kind == TYPE_BOOL ||
               (type_size(value->type) < type_size(op_operand(op, 0)->type) &&
                !(value->type->kind >= TYPE_INT && is_of_launch(&whole)))) {
        return polynomial_variable(value);
    }
    return is_exact && may_wrap(op, whole) ? polynomial_variable(value) : whole;
}

Polynomial polynomial_of(const Value *integer) { return expand(integer, 0, false); }

Polynomial exact_polynomial_of(const Value *integer) {
    Polynomial whole = polynomial_of(integer);
    if (!is_signed(integer->type) && integer->kind == VALUE_INTEGER && integer->integer < 0)
        return unknown;
    if (is_of_launch(&whole) && (is_signed(integer->type) || is_never_negative(whole)))
        return whole;
    return expand(integer, 0, true);
}

bool may_stand_for_negative(const Value *variable) {
    return !is_signed(variable->type) && variable->type->kind >= TYPE_INT &&
           !loop_of_counter(variable) && !axis_of(variable) && !is_launch_size(variable) &&
           value_range(variable).high > type_range(variable->type).high / 2;
}

Polynomial polynomial_of_bytes(ByteCount bytes) {
    Polynomial product = bytes.unit ? polynomial_constant(bytes.unit) : unknown;
    for (int i = 0; i < COUNT_OF(bytes.factors) && bytes.factors[i]; i++)
        product = polynomial_multiply(product, polynomial_of(bytes.factors[i]));
    return product;
}

Address address_of(const Value *pointer) {
    Polynomial offset = {0};
    for (; pointer->kind == VALUE_RESULT; pointer = op_operand(pointer->op, 0)) {
        const Op *op = pointer->op;
        if (op->code == OP_INDEX)
            offset = polynomial_add(offset, type_size(pointer->type->element),
                                    polynomial_of(op_operand(op, 1)));
        else if (op->code == OP_FIELD)
            offset = polynomial_add(offset, op->field->offset, polynomial_constant(1));
        else if (op->code != OP_CONVERT || !is_pointer(op_operand(op, 0)->type))
            break;
    }
    return (Address){pointer, offset};
}

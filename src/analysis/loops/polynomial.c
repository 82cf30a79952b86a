// polynomial.c: sums of products of values, with small fixed limits.
#include "analysis/loops/polynomial.h"

enum { MAX_DEPTH = 8 };

static const Polynomial unknown = {.is_unknown = true};

static bool are_alike(const Term *first, const Term *second) {
    for (int i = 0; i < first->degree && i < second->degree; i++)
        if (first->factors[i] != second->factors[i])
            return false;
    return first->degree == second->degree;
}

static void add_term(Polynomial *sum, Term term) {
    int i = 0;
    while (i < sum->term_count && !are_alike(&sum->terms[i], &term))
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

Polynomial polynomial_multiply(Polynomial first, Polynomial second) {
    Polynomial product = {.is_unknown = first.is_unknown || second.is_unknown};
    for (int i = 0; i < first.term_count; i++)
        for (int k = 0; k < second.term_count; k++)
            add_product(&product, first.terms[i], &second.terms[k]);
    return product;
}

static bool is_widening(const Op *cast) {
    const Type *from = op_operand(cast, 0)->type;
    return is_integer(from) && type_size(from) <= type_size(op_result(cast)->type);
}

Polynomial polynomial_variable(const Value *integer) {
    if (integer->kind == VALUE_INTEGER)
        return polynomial_constant(integer->integer);
    return ir_is_constant(integer) ? unknown
                                   : (Polynomial){.terms = {{1, {integer}, 1}}, .term_count = 1};
}

static Polynomial expand(const Value *value, int depth) {
    const Op *op = value->kind == VALUE_RESULT && depth < MAX_DEPTH ? value->op : NULL;
    if (op && op->code == OP_CONVERT && is_widening(op))
        return expand(op_operand(op, 0), depth + 1);
    if (!op || (op->code != OP_ADD && op->code != OP_SUB && op->code != OP_MUL))
        return polynomial_variable(value);
    Polynomial left = expand(op_operand(op, 0), depth + 1);
    Polynomial right = expand(op_operand(op, 1), depth + 1);
    return op->code == OP_MUL ? polynomial_multiply(left, right)
                              : polynomial_add(left, op->code == OP_ADD ? 1 : -1, right);
}

Polynomial polynomial_of(const Value *integer) { return expand(integer, 0); }

bool polynomial_equal(Polynomial first, Polynomial second) {
    Polynomial difference = polynomial_add(first, -1, second);
    return !difference.is_unknown && difference.term_count == 0;
}

bool polynomial_is_natural(Polynomial polynomial) {
    if (polynomial.is_unknown || polynomial.term_count > 1)
        return false;
    return polynomial.term_count == 0 ||
           (polynomial.terms[0].degree == 0 && polynomial.terms[0].coefficient > 0);
}

bool polynomial_is_multiple(Polynomial polynomial, int64_t divisor) {
    for (int i = 0; i < polynomial.term_count; i++)
        if (polynomial.terms[i].coefficient % divisor != 0)
            return false;
    return !polynomial.is_unknown;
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

bool polynomial_is_invariant(Polynomial polynomial, const Op *loop) {
    for (int i = 0; i < polynomial.term_count; i++)
        for (int k = 0; k < polynomial.terms[i].degree; k++)
            if (ir_is_defined_within(polynomial.terms[i].factors[k], loop))
                return false;
    return !polynomial.is_unknown;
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

// evaluate.c: builds the ops of a polynomial.
#include "opt/evaluate.h"

#include "opt/fold.h"

#include <stdlib.h>

// A large coefficient is more likely an unsigned one that wraps than a distance.
bool is_known_before(Polynomial polynomial, const Op *loop) {
    for (int i = 0; i < polynomial.term_count; i++)
        if (llabs(polynomial.terms[i].coefficient) > INT32_MAX)
            return false;
    return polynomial_is_invariant(polynomial, loop);
}

Value *evaluate_polynomial_in(Builder *b, Polynomial polynomial, const Type *type) {
    Value *sum = ir_zero(b->module, type);
    int first = 0; // One that is added, if there is any, reads best in front.
    while (first < polynomial.term_count && polynomial.terms[first].coefficient < 0)
        first++;
    for (int i = 0; i < polynomial.term_count; i++) {
        const Term *term = &polynomial.terms[(first + i) % polynomial.term_count];
        Value *product = ir_integer(b->module, type, llabs(term->coefficient));
        for (int k = 0; k < term->degree; k++)
            product = folded_binary(
                b, OP_MUL, folded_convert(b, (Value *)term->factors[k], sum->type), product);
        sum = folded_binary(b, term->coefficient < 0 ? OP_SUB : OP_ADD, sum, product);
    }
    return sum;
}

Value *evaluate_polynomial(Builder *b, Polynomial polynomial) {
    return evaluate_polynomial_in(b, polynomial, ir_type(b, TYPE_SIZE));
}

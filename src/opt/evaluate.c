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

Value *evaluate_polynomial(Builder *b, Polynomial polynomial) {
    Value *sum = ir_size(b->module, 0);
    for (int i = 0; i < polynomial.term_count; i++) {
        const Term *term = &polynomial.terms[i];
        Value *product = ir_size(b->module, llabs(term->coefficient));
        for (int k = 0; k < term->degree; k++)
            product = folded_binary(
                b, OP_MUL, folded_convert(b, (Value *)term->factors[k], sum->type), product);
        sum = folded_binary(b, term->coefficient < 0 ? OP_SUB : OP_ADD, sum, product);
    }
    return sum;
}

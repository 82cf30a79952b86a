// polynomial.h: integer expressions in a normal form, so that extents can be compared.
//
// The arithmetic is that of whole numbers. It matches C's for sizes and subscripts, which cannot
// wrap in a program whose accesses are in bounds.
#ifndef ADC_ANALYSIS_LOOPS_POLYNOMIAL_H
#define ADC_ANALYSIS_LOOPS_POLYNOMIAL_H

#include "ir/ir.h"

enum { MAX_DEGREE = 5, MAX_TERMS = 20 };

typedef struct {
    int64_t coefficient;
    const Value *factors[MAX_DEGREE]; // Sorted by index.
    int degree;
} Term;

// A zeroed Polynomial is 0. One that outgrew its limits is unknown, and equal to nothing.
typedef struct {
    Term terms[MAX_TERMS];
    int term_count;
    bool is_unknown;
} Polynomial;

typedef ARRAY(Polynomial) PolynomialList;

// Points `factor` at each variable of each term. A `break` only leaves the current term.
#define FOR_EACH_FACTOR(factor, polynomial)                                                        \
    for (Term *term = (polynomial).terms; term < (polynomial).terms + (polynomial).term_count;     \
         term++)                                                                                   \
        for (const Value **factor = term->factors; factor < term->factors + term->degree; factor++)

Polynomial polynomial_constant(int64_t constant);
Polynomial polynomial_variable(const Value *integer); // Unexpanded, unless it is a constant.
// Needs numbered values. Whatever is not a sum or product becomes a variable.
Polynomial polynomial_of(const Value *integer);
// The same for an integer that need not be a size or a subscript: what may wrap is a variable too.
Polynomial exact_polynomial_of(const Value *integer);
// Whether it is unsigned, and may be so large that in a subscript it wraps to a negative number.
bool may_stand_for_negative(const Value *variable);
Polynomial polynomial_of_bytes(ByteCount bytes);

// first + scale * second
Polynomial polynomial_add(Polynomial first, int64_t scale, Polynomial second);
Polynomial polynomial_subtract(Polynomial first, Polynomial second);
Polynomial polynomial_offset(Polynomial polynomial, int64_t constant);
Polynomial polynomial_negate(Polynomial polynomial);
Polynomial polynomial_multiply(Polynomial first, Polynomial second);
// The quotient has the terms that are multiples of the divisor's leading one, which is not zero.
Polynomial polynomial_divide(Polynomial dividend, Polynomial divisor, Polynomial *remainder);
// Splits it as `*rest + variable * result`. The result is unknown unless it is linear in that.
Polynomial polynomial_split(Polynomial polynomial, const Value *variable, Polynomial *rest);
Polynomial polynomial_substitute(Polynomial polynomial, const Value *variable, Polynomial value);
bool polynomial_has(Polynomial polynomial, const Value *variable);

bool seems_positive(Polynomial polynomial);             // Its leading coefficient is.
Polynomial polynomial_magnitude(Polynomial polynomial); // It or its negative, whichever seems so.

bool terms_are_alike(const Term *first, const Term *second); // They have the same factors.
bool has_natural_factors(const Term *term);                  // None can be negative.
bool is_never_negative(Polynomial polynomial);

int64_t polynomial_constant_term(Polynomial polynomial);
Polynomial without_constant_term(Polynomial polynomial);
// The greatest number that divides each coefficient, and `multiple` too, which may be 0.
int64_t polynomial_common_divisor(Polynomial polynomial, int64_t multiple);

bool polynomial_equal(Polynomial first, Polynomial second);
bool polynomial_is_zero(Polynomial polynomial);
bool polynomial_as_constant(Polynomial polynomial, int64_t *constant);    // Fails unless it is one.
bool differ_by_constant(Polynomial x, Polynomial y, int64_t *difference); // It is x - y.
bool polynomial_is_natural(Polynomial polynomial);       // It is a constant that is not negative.
bool polynomial_is_at_least(Polynomial x, Polynomial y); // They differ by such a constant.
bool polynomial_is_multiple(Polynomial polynomial, int64_t divisor); // Whatever its variables are.
// Its coefficients fit an int. A larger one is more likely an unsigned that wraps than a distance.
bool polynomial_is_modest(Polynomial polynomial);
bool polynomial_is_invariant(Polynomial polynomial, const Op *loop);
bool is_known_before(Polynomial polynomial, const Op *loop); // It is modest and invariant.

// A pointer as a base and a distance from it in bytes.
typedef struct {
    const Value *base;
    Polynomial offset;
} Address;

Address address_of(const Value *pointer);

#endif

/* The true derivatives of a function of one or two inputs, to second order. */
#ifndef ORACLE_H
#define ORACLE_H

#include <complex.h>
#include <mpfr.h>
#include <stdbool.h>

typedef struct {
    long double value;
    long double size; /* Errors are relative to this: its magnitude, or its complex number's. */
    long double play; /* An error that is allowed besides. */
} Derivative;

typedef struct {
    long double size; /* Of the function's value. */
    Derivative first[2], second[2][2];
} Truth;

// ---- Real functions, by differences in as many digits as they need ----

#define NEAR MPFR_RNDN

typedef void RealFunction(mpfr_ptr r, mpfr_srcptr x, mpfr_srcptr y, int n);

typedef struct {
    long double inputs[2];
    int count, n;
} Point;

/* False if the value is NaN or beyond `largest`. Errors far below `least` are of no concern. */
bool find_real_truth(RealFunction *f, Point point, long double largest, long double least,
                     Truth *truth);

/* Allows for a change of a few times `epsilon` in each input. */
void add_play(RealFunction *f, Point point, long double epsilon, long double least, Truth *truth);

// ---- Complex functions, by formulas in long double ----

typedef long double _Complex Wide;
typedef void ComplexDerivatives(Wide u, Wide v, Wide derivatives[2]);

/* For the real part of the result, or the imaginary one, by both parts of the input. */
Truth complex_truth(long double size, const Wide derivatives[2], bool is_imaginary);

Wide turned(Wide u); /* i u, with the signs of its zeros. */
Wide cube(Wide u);
Wide over_square(Wide u);
Wide cosine(Wide sine); /* Of casin(sine). */

#endif

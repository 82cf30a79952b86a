/* The functions of functions.def, for adc to differentiate. A complex one gives the part that n
 * chooses. They come after the hvp of helpers.c, which defines adc's helpers. */
#include "precision.h"

#include <complex.h>
#include <math.h>

#define REAL(name, inputs, value, ...)                                                             \
    Real test_##name(const Real *at, int n) {                                                      \
        Real x = at[0], y = inputs > 1 ? at[1] : 0;                                                \
        return value;                                                                              \
    }
#define COMPLEX(name, value, ...)                                                                  \
    Real test_##name(const Real *at, int n) {                                                      \
        Complex u = __builtin_complex(at[0], at[1]), v = __builtin_complex(at[2], at[3]);          \
        Complex w = value;                                                                         \
        return n ? F(cimag)(w) : F(creal)(w);                                                      \
    }
#include "functions.def"

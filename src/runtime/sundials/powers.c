// powers.c: the adapter for the integer power of <sundials_math.h>.
#include <sundials/sundials_math.h>

// Its name differs between versions.
#define real __typeof__(SUNRpowerI(1, 1))

static real like_powerI(real base, int exponent) {
    real product = 1;
    for (int i = exponent < 0 ? -exponent : exponent; i > 0; i--)
        product *= base;
    return exponent < 0 ? 1 / product : product;
}

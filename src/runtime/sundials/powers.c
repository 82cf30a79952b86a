// powers.c: the adapters for the powers of <sundials_math.h>.
#include <math.h>
#include <sundials/sundials_math.h>

// Its name differs between versions.
#define real __typeof__(SUNRpowerI(1, 1))

static real like_powerI(real base, int exponent) {
    real product = 1;
    for (int i = exponent < 0 ? -exponent : exponent; i > 0; i--)
        product *= base;
    return exponent < 0 ? 1 / product : product;
}

// Up to version 6, it is 0 for a base that is not positive.
static real like_powerR(real base, real exponent) {
    if (SUNDIALS_VERSION_MAJOR > 6 && (base < 0 || (base <= 0 && exponent <= 0)))
        adc_fail("adc has no rule for SUNRpowerR of a base that is not positive; call pow");
    if (base <= 0)
        return 0;
    return _Generic(base, float: powf, double: pow, long double: powl)(base, exponent);
}

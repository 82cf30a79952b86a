// quad_math.h: declares the functions of __float128, under the names that ADC_QUAD(name) gives.
#define ADC_QUAD_1(name) ADC_QUAD(name)(__float128)
#define ADC_QUAD_2(name) ADC_QUAD(name)(__float128, __float128)
__float128 ADC_QUAD_1(acos), ADC_QUAD_1(acosh), ADC_QUAD_1(asin), ADC_QUAD_1(asinh),
    ADC_QUAD_1(atan), ADC_QUAD_1(atanh), ADC_QUAD_1(cbrt), ADC_QUAD_1(ceil), ADC_QUAD_1(cos),
    ADC_QUAD_1(cosh), ADC_QUAD_1(erf), ADC_QUAD_1(erfc), ADC_QUAD_1(exp), ADC_QUAD_1(exp2),
    ADC_QUAD_1(expm1), ADC_QUAD_1(fabs), ADC_QUAD_1(floor), ADC_QUAD_1(j0), ADC_QUAD_1(j1),
    ADC_QUAD_1(lgamma), ADC_QUAD_1(log), ADC_QUAD_1(log10), ADC_QUAD_1(log1p), ADC_QUAD_1(log2),
    ADC_QUAD_1(logb), ADC_QUAD_1(nearbyint), ADC_QUAD_1(rint), ADC_QUAD_1(round), ADC_QUAD_1(sin),
    ADC_QUAD_1(sinh), ADC_QUAD_1(sqrt), ADC_QUAD_1(tan), ADC_QUAD_1(tanh), ADC_QUAD_1(tgamma),
    ADC_QUAD_1(trunc), ADC_QUAD_1(y0), ADC_QUAD_1(y1);
__float128 ADC_QUAD_2(atan2), ADC_QUAD_2(copysign), ADC_QUAD_2(fdim), ADC_QUAD_2(fmax),
    ADC_QUAD_2(fmin), ADC_QUAD_2(fmod), ADC_QUAD_2(hypot), ADC_QUAD_2(nextafter), ADC_QUAD_2(pow),
    ADC_QUAD_2(remainder);
__float128 ADC_QUAD(fma)(__float128, __float128, __float128), ADC_QUAD(nan)(const char *);
__float128 ADC_QUAD(frexp)(__float128, int *), ADC_QUAD(modf)(__float128, __float128 *);
__float128 ADC_QUAD(ldexp)(__float128, int), ADC_QUAD(scalbn)(__float128, int);
__float128 ADC_QUAD(scalbln)(__float128, long), ADC_QUAD(remquo)(__float128, __float128, int *);
__float128 ADC_QUAD(jn)(int, __float128), ADC_QUAD(yn)(int, __float128);
void ADC_QUAD(sincos)(__float128, __float128 *, __float128 *);
int ADC_QUAD(ilogb)(__float128);
long ADC_QUAD(lrint)(__float128), ADC_QUAD(lround)(__float128);
long long ADC_QUAD(llrint)(__float128), ADC_QUAD(llround)(__float128);
#undef ADC_QUAD

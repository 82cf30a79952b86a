// math.c: the math functions that output may carry.
#include "marks.h"

// HELPER ADC_NOINLINE
/* For the parts of a very long function, and for the version that overlapping arrays take. */
#if defined __GNUC__ || defined __clang__
#define ADC_NOINLINE __attribute__((noinline))
#else
#define ADC_NOINLINE
#endif

// HELPER adc_quad_math
/* Only GCC's headers declare these. */
Scalar TYPED(acos)(Scalar), TYPED(acosh)(Scalar), TYPED(asin)(Scalar), TYPED(asinh)(Scalar),
    TYPED(atan)(Scalar), TYPED(atanh)(Scalar), TYPED(cbrt)(Scalar), TYPED(ceil)(Scalar),
    TYPED(cos)(Scalar), TYPED(cosh)(Scalar), TYPED(erf)(Scalar), TYPED(erfc)(Scalar),
    TYPED(exp)(Scalar), TYPED(exp2)(Scalar), TYPED(exp10)(Scalar), TYPED(expm1)(Scalar),
    TYPED(fabs)(Scalar), TYPED(floor)(Scalar), TYPED(j0)(Scalar), TYPED(j1)(Scalar),
    TYPED(lgamma)(Scalar), TYPED(log)(Scalar), TYPED(log10)(Scalar), TYPED(log1p)(Scalar),
    TYPED(log2)(Scalar), TYPED(logb)(Scalar), TYPED(nearbyint)(Scalar), TYPED(rint)(Scalar),
    TYPED(round)(Scalar), TYPED(sin)(Scalar), TYPED(sinh)(Scalar), TYPED(sqrt)(Scalar),
    TYPED(tan)(Scalar), TYPED(tanh)(Scalar), TYPED(tgamma)(Scalar), TYPED(trunc)(Scalar),
    TYPED(y0)(Scalar), TYPED(y1)(Scalar), TYPED(atan2)(Scalar, Scalar),
    TYPED(copysign)(Scalar, Scalar), TYPED(fdim)(Scalar, Scalar), TYPED(fmax)(Scalar, Scalar),
    TYPED(fmin)(Scalar, Scalar), TYPED(fmod)(Scalar, Scalar), TYPED(hypot)(Scalar, Scalar),
    TYPED(nextafter)(Scalar, Scalar), TYPED(pow)(Scalar, Scalar), TYPED(remainder)(Scalar, Scalar),
    TYPED(fma)(Scalar, Scalar, Scalar), TYPED(frexp)(Scalar, int *), TYPED(modf)(Scalar, Scalar *),
    TYPED(ldexp)(Scalar, int), TYPED(scalbn)(Scalar, int), TYPED(scalbln)(Scalar, long),
    TYPED(remquo)(Scalar, Scalar, int *), TYPED(jn)(int, Scalar), TYPED(yn)(int, Scalar);
int TYPED(ilogb)(Scalar);
long TYPED(lrint)(Scalar), TYPED(lround)(Scalar);
long long TYPED(llrint)(Scalar), TYPED(llround)(Scalar);

// HELPER adc_strong_mul
/* A zero derivative stays zero, even against an infinity or a NaN. */
static inline Scalar TYPED(adc_strong_mul)(Scalar seed, Scalar factor) {
    return seed == 0 ? 0 : seed * factor;
}

// HELPER adc_zero_mul
/* Zero if either factor is, even if the other is an infinity or a NaN. */
static inline Scalar TYPED(adc_zero_mul)(Scalar x, Scalar y) {
    return x == 0 || y == 0 ? 0 : x * y;
}

// HELPER adc_strong_div
/* A zero derivative stays zero, even over a zero or a NaN. */
static inline Scalar TYPED(adc_strong_div)(Scalar seed, Scalar divisor) {
    return seed == 0 ? 0 : seed / divisor;
}

// HELPER adc_pin
/* Keeps the compiler from fusing or regrouping the arithmetic on its two sides, so that code
   which runs again makes the same decisions. */
static inline Scalar TYPED(adc_pin)(Scalar x) {
#if defined __GNUC__ && defined __aarch64__
    __asm__ volatile("" : "+w"(x));
    return x;
#else
#if defined __GNUC__ && defined __SSE2_MATH__
    if (sizeof x <= sizeof(double)) {
        __asm__ volatile("" : "+x"(x));
        return x;
    }
#endif
    volatile Scalar held = x;
    return held;
#endif
}

// HELPER adc_tanh_slope needs <math.h>
/* 1 - tanh(x)^2, which comes from x where that would cancel. The limit keeps errno as it is. */
static inline Scalar TYPED(adc_tanh_slope)(Scalar x, Scalar tanh_x) {
    if (!(TYPED(fabs)(x) > 2))
        return 1 - tanh_x * tanh_x;
    const Scalar limit = sizeof x < 8 ? 80 : sizeof x == 8 ? 700 : 11000;
    Scalar tail = TYPED(fabs)(x) < limit ? TYPED(exp)(-TYPED(fabs)(x)) : 0;
    Scalar sech = tail * (1 + TYPED(fabs)(tanh_x));
    return sech * sech;
}

// HELPER adc_hypot_slope needs <math.h>
/* x / hypot(x, y), or 0 at the origin. A length that is not normal has lost digits. */
static inline Scalar TYPED(adc_hypot_slope)(Scalar x, Scalar y, Scalar length) {
    if (x == 0 || isnormal(length))
        return x == 0 ? 0 : x / length;
    Scalar scale = length < 1 ? TYPED(0x1p64) : TYPED(0.5);
    return scale * x / TYPED(hypot)(scale * x, scale * y);
}

// HELPER adc_digamma_wide needs <math.h>
/* The derivative of lgamma. Near its negative zeros the error is absolute, not relative. */
static long double adc_digamma_wide(long double x) {
    static const long double series[] = {
        1.0L / 12,  -1.0L / 120,     1.0L / 252, -1.0L / 240,
        1.0L / 132, -691.0L / 32760, 1.0L / 12,  -3617.0L / 8160,
    };
    const long double pi = 3.14159265358979323846264338327950288L;
    const long double root = 0x1.762d86356be3fp0L; /* The positive zero is root + rest. */
    const long double rest = 9.549995429965697715184199075967050885e-17L;
    if (x <= 0) {
        long double part = x - roundl(x);
        if (part == 0)
            return x == 0 ? -1 / x : NAN;
        return adc_digamma_wide(1 - x) - (fabsl(part) == 0.5L ? 0 : pi / tanl(pi * part));
    }
    if (!(x < 1e20L))
        return logl(x);

    /* Each term of digamma(x) - digamma(root) has the factor x - root, so nothing cancels. */
    enum { SHIFT = 16 };
    long double offset = (x - root) - rest, a = 1 / (x + SHIFT), b = 1 / (root + SHIFT);
    long double sum = 0, powers = a + b, b_power = b * b;
    for (int i = 0; i < 8; i++) {
        sum += series[i] * powers; /* powers = (b^n - a^n) / (b - a), for n = 2 i + 2 */
        powers = powers * a * a + b_power * (a + b);
        b_power *= b * b;
    }
    sum = (sum + 0.5L) * (offset * a * b);
    for (int i = SHIFT - 1; i >= 0; i--)
        sum += offset / ((x + i) * (root + i + rest));
    return sum + log1pl(offset / (root + SHIFT + rest));
}

// HELPER adc_digamma_near_zero
/* For x in [1, 2], as (x - root) (1 / (x root) + a Chebyshev fit), so that nothing cancels. */
static inline double adc_digamma_near_zero(double x) {
    static const double fit[] = {
        8.311867318756254e-08,   -2.079781874228981e-07, 4.322711859671521e-07,
        -1.0827412493931671e-06, 2.7527931293084116e-06, -6.90800477118019e-06,
        1.7353890553459503e-05,  -4.371805900002637e-05, 0.00011050324231502676,
        -0.00028067906143039293, 0.0007181572168033155,  -0.0018581181888597741,
        0.004892701830759198,    -0.013260889120694239,  0.037826433340914394,
        -0.11955334493165166,    0.4949447615071198,
    };
    const double root = 0x1.762d86356be3fp0, rest = 9.549995429965697e-17;
    double t = x - 1.5, even = fit[0], odd = 0;
    for (int i = 1; i < 17; i += 2) {
        odd = odd * (t * t) + fit[i];
        even = even * (t * t) + fit[i + 1];
    }
    return ((x - root) - rest) * (1 / (x * root) + (even + t * odd));
}

// HELPER adc_digamma needs adc_digamma_wide adc_digamma_near_zero
static inline Scalar TYPED(adc_digamma)(Scalar x) {
    if (sizeof x > sizeof(double) || !(x > 0))
        return adc_digamma_wide(x);
    if (x < 1)
        return adc_digamma_near_zero(x + 1.0) - 1.0 / x;
    if (x < 3)
        return x <= 2 ? adc_digamma_near_zero(x) : adc_digamma_near_zero(x - 1) + 1.0 / (x - 1);
    double y = x, above = 0, below = 1; /* The sum of 1 / y over the shift, as one fraction. */
    while (y < 10) {
        above = above * y + below;
        below *= y;
        y += 1;
    }
    double r = 1 / y, s = r * r;
    double tail = 1.0 / 240 - s * (1.0 / 132 - s * (691.0 / 32760 - s / 12));
    tail = 1.0 / 12 - s * (1.0 / 120 - s * (1.0 / 252 - s * tail));
    return log(y) - (above / below + r * (0.5 + r * tail));
}

// HELPER adc_polygamma_wide needs <math.h>
/* The nth derivative of digamma: a Hurwitz zeta function, summed by Euler and Maclaurin. */
static long double adc_polygamma_wide(long double x, int n) {
    static const long double series[] = {
        1.0L / 6,  -1.0L / 30,     1.0L / 42, -1.0L / 30,
        5.0L / 66, -691.0L / 2730, 7.0L / 6,  -3617.0L / 510,
    };
    if (x < 0) { /* The sum over all the integers has period 1. */
        long double above = adc_polygamma_wide(x - floorl(x), n);
        long double below = adc_polygamma_wide(ceill(x) - x, n);
        long double tail = adc_polygamma_wide(1 - x, n);
        return n % 2 ? above + below - tail : above - below + tail;
    }
    long double sum = 0;
    for (; x < 24 + n; x++)
        sum += powl(x, -n - 1);
    long double term = powl(x, -n - 1);
    sum += powl(x, -n) / n + term / 2;
    term *= (n + 1) / (2 * x);
    for (int k = 1; k <= 8; k++) {
        sum += series[k - 1] * term;
        term *= (n + 2 * k) * (n + 2 * k + 1) / ((2 * k + 1) * (2 * k + 2) * x * x);
    }
    return (n % 2 ? sum : -sum) * tgammal(n + 1);
}

// HELPER adc_polygamma needs adc_polygamma_wide
static inline Scalar TYPED(adc_polygamma)(Scalar x, int n) {
    if (sizeof x > sizeof(double) || n != 1 || !(x > 1e-30 && x < 1e30))
        return adc_polygamma_wide(x, n);
    int shift = x < 14 ? 14 - (int)x : 0;
    double y = x, r = 1 / (y + shift), s = r * r;
    double sum = 1.0 / 30 - s * (5.0 / 66 - s * (691.0 / 2730 - s * (7.0 / 6)));
    sum = r + s * (0.5 + r * (1.0 / 6 - s * (1.0 / 30 - s * (1.0 / 42 - s * sum))));
    for (int i = shift - 1; i >= 0; i--)
        sum += 1 / ((y + i) * (y + i));
    return sum;
}

// HELPER adc_exponent needs <math.h>
static inline int TYPED(adc_exponent)(Scalar x) {
    int exponent = 0;
    (void)TYPED(frexp)(x, &exponent);
    return exponent;
}

// HELPER adc_mantissa needs <math.h>
static inline Scalar TYPED(adc_mantissa)(Scalar x) {
    int exponent;
    return TYPED(frexp)(x, &exponent);
}

// HELPER adc_quotient needs <math.h>
static inline int TYPED(adc_quotient)(Scalar x, Scalar y) {
    int quotient = 0;
    (void)TYPED(remquo)(x, y, &quotient);
    return quotient;
}

// HELPER adc_fraction needs <math.h>
static inline Scalar TYPED(adc_fraction)(Scalar x) {
    Scalar whole;
    return TYPED(modf)(x, &whole);
}

// HELPER adc_sum_excess needs <math.h>
/* What rounding takes from x + y. */
static inline Scalar TYPED(adc_sum_excess)(Scalar x, Scalar y) {
    Scalar large = TYPED(fabs)(x) < TYPED(fabs)(y) ? y : x,
           small = TYPED(fabs)(x) < TYPED(fabs)(y) ? x : y;
    return small - ((large + small) - large);
}

// HELPER adc_product_excess needs <math.h>
/* Has the sign of x * y - z, where z is near the product. The scaling prevents underflow. */
static inline Scalar TYPED(adc_product_excess)(Scalar x, Scalar y, Scalar z) {
    if (isinf(x) || isinf(y))
        return x * y - z;
    int x_exponent = 0, y_exponent = 0;
    x = TYPED(frexp)(x, &x_exponent);
    y = TYPED(frexp)(y, &y_exponent);
    return TYPED(fma)(x, y, -TYPED(ldexp)(z, -x_exponent - y_exponent));
}

// HELPER adc_complex
/* Unlike real + imaginary * I, this keeps infinities and signed zeros. */
static inline Scalar _Complex TYPED(adc_complex)(Scalar real, Scalar imaginary) {
    union {
        Scalar parts[2];
        Scalar _Complex whole;
    } number = {{real, imaginary}};
    return number.whole;
}

// HELPER adc_apart needs <stddef.h> <stdint.h>
/* Whether the bytes [p_start, p_end) from p and [q_start, q_end) from q are all different. */
static inline _Bool adc_apart(const volatile void *p, ptrdiff_t p_start, ptrdiff_t p_end,
                              const volatile void *q, ptrdiff_t q_start, ptrdiff_t q_end) {
    uintptr_t from = (uintptr_t)p + p_start, to = (uintptr_t)q + q_start;
    return p_end <= p_start || q_end <= q_start ||
           (to - from >= (uintptr_t)p_end - p_start && from - to >= (uintptr_t)q_end - q_start);
}

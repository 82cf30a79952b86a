// gpu_math.c: the math functions that the device libraries lack.
#include "marks.h"

// HELPER adc_lrint for CUDA HIP OpenCL
static inline long TYPED(adc_lrint)(Scalar x) { return (long)DEVICE(rint)(x); }

// HELPER adc_lround for CUDA HIP OpenCL
static inline long TYPED(adc_lround)(Scalar x) { return (long)DEVICE(round)(x); }

// HELPER adc_llrint for CUDA HIP OpenCL
static inline long TYPED(adc_llrint)(Scalar x) { return (long)DEVICE(rint)(x); }

// HELPER adc_llround for CUDA HIP OpenCL
static inline long TYPED(adc_llround)(Scalar x) { return (long)DEVICE(round)(x); }

// HELPER adc_scalbln for CUDA HIP OpenCL
static inline Scalar TYPED(adc_scalbln)(Scalar x, long n) {
    return DEVICE(ldexp)(x, n < -9999 ? -9999 : n > 9999 ? 9999 : (int)n);
}

// HELPER adc_isnormal for CUDA
static inline int TYPED(adc_isnormal)(Scalar x) {
    return DEVICE(isfinite)(x) && DEVICE(ilogb)(x) >= (sizeof x == 4 ? -126 : -1022);
}

// HELPER adc_exponent for CUDA HIP OpenCL
static inline int TYPED(adc_exponent)(Scalar x) {
    return x != 0 && DEVICE(isfinite)(x) ? DEVICE(ilogb)(x) + 1 : 0;
}

// HELPER adc_mantissa for CUDA HIP OpenCL needs adc_exponent
static inline Scalar TYPED(adc_mantissa)(Scalar x) {
    return DEVICE(ldexp)(x, -TYPED(adc_exponent)(x));
}

// HELPER adc_quotient for CUDA HIP OpenCL
/* The sign and the last three bits of the quotient that goes with remainder(x, y). */
static inline int TYPED(adc_quotient)(Scalar x, Scalar y) {
    Scalar divisor = DEVICE(fabs)(y), rest = DEVICE(fmod)(DEVICE(fabs)(x), 8 * divisor);
    Scalar quotient = DEVICE(rint)(rest / divisor - DEVICE(remainder)(rest, divisor) / divisor);
    int bits = quotient > 0 ? (int)quotient : 0;
    return (x < 0) != (y < 0) ? -bits : bits;
}

// HELPER adc_fraction for CUDA HIP OpenCL
static inline Scalar TYPED(adc_fraction)(Scalar x) {
    return DEVICE(copysign)(DEVICE(isinf)(x) ? 0 : x - DEVICE(trunc)(x), x);
}

// HELPER adc_tanh_slope for CUDA HIP OpenCL
/* 1 - tanh(x)^2, which as a difference would cancel. */
static inline Scalar TYPED(adc_tanh_slope)(Scalar x, Scalar tanh_x) {
    Scalar sech = DEVICE(exp)(-DEVICE(fabs)(x)) * (1 + DEVICE(fabs)(tanh_x));
    return sech * sech;
}

// HELPER adc_hypot_slope for CUDA HIP OpenCL
/* x / hypot(x, y), or 0 at the origin. A length that is not normal has lost digits. */
static inline Scalar TYPED(adc_hypot_slope)(Scalar x, Scalar y, Scalar length) {
    if (x == 0 || DEVICE(isnormal)(length))
        return x == 0 ? 0 : x / length;
    Scalar scale = length < 1 ? TYPED(0x1p64) : TYPED(0.5);
    return scale * x / DEVICE(hypot)(scale * x, scale * y);
}

// HELPER adc_digamma for CUDA HIP OpenCL needs <math.h>
/* The derivative of lgamma. Near its zeros the error is absolute, not relative. */
static Scalar TYPED(adc_digamma)(Scalar x) {
    const Scalar pi = TYPED(3.14159265358979323846);
    Scalar sum = 0, part = x - DEVICE(round)(x);
    if (x <= 0 && part == 0)
        return x == 0 ? -1 / x : NAN;
    if (x < 0) {
        sum = DEVICE(fabs)(part) == TYPED(0.5) ? 0 : -pi / DEVICE(tan)(pi * part);
        x = 1 - x;
    }
    for (; x < 16; x++)
        sum -= 1 / x;
    Scalar r = 1 / (x * x),
           tail = TYPED(1.0) / 240 - r * (TYPED(1.0) / 132 - r * (TYPED(691.0) / 32760));
    Scalar series =
        r * (TYPED(1.0) / 12 - r * (TYPED(1.0) / 120 - r * (TYPED(1.0) / 252 - r * tail)));
    return sum + (DEVICE(log)(x) - TYPED(0.5) / x - series);
}

// HELPER adc_polygamma for CUDA HIP OpenCL
/* Hurwitz's zeta function of s and x >= 0, as a sum that ends with Euler and Maclaurin's. */
static Scalar TYPED(adc_zeta)(int s, Scalar x) {
    const Scalar ratios[] = {TYPED(1.0) / 12,  -TYPED(1.0) / 60,  -TYPED(1.0) / 42,
                             -TYPED(1.0) / 40, -TYPED(5.0) / 198, -TYPED(691.0) / 27300};
    Scalar sum = 0;
    for (; x < 24 + s; x++)
        sum += DEVICE(pow)(x, (Scalar)-s);
    Scalar power = DEVICE(pow)(x, (Scalar)(1 - s)), term = power / (s - 1);
    sum += term + power / (2 * x);
    for (int k = 0; k < 6; k++) {
        term *= ratios[k] * (s + 2 * k - 1) * (s + 2 * k) / (x * x);
        sum += term;
    }
    return sum;
}

/* The nth derivative of digamma. Summed over all the integers, the series has period 1. */
static Scalar TYPED(adc_polygamma)(Scalar x, int n) {
    Scalar sign = n % 2 ? 1 : -1, sum = TYPED(adc_zeta)(n + 1, x < 0 ? x - DEVICE(floor)(x) : x);
    if (x < 0)
        sum += sign * (TYPED(adc_zeta)(n + 1, DEVICE(ceil)(x) - x) - TYPED(adc_zeta)(n + 1, 1 - x));
    return sign * sum * DEVICE(tgamma)((Scalar)(n + 1));
}

// HELPER adc_bessel for OpenCL
/* J or Y of order 0 or 1, by Hankel's expansion for a large x. */
static Scalar TYPED(adc_bessel_far)(int order, bool is_y, Scalar x) {
    Scalar p = 0, q = 0, term = 1;
    for (int k = 1; k < 24; k += 2) {
        p += term;
        term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
        q += term;
        term *= ((2 * k + 1) * (2 * k + 1) - 4 * order) / (8 * (k + 1) * x);
    }
    Scalar c = cos(x) + sin(x), s = sin(x) - cos(x);
    Scalar first = p * c - q * s, second = p * s + q * c;
    Scalar wave = order == is_y ? (is_y ? -first : first) : second;
    return isinf(x) ? 0 : TYPED(0.56418958354775628695) * wave / sqrt(x);
}

/* The same for any x >= 0, by Miller's recurrence on J(k) / J(k - 1) and Neumann's series. */
static Scalar TYPED(adc_bessel)(int order, bool is_y, Scalar x) {
    if (!(x < 25))
        return TYPED(adc_bessel_far)(order, is_y, x);
    Scalar ratio = 0, evens = 0, series = 0;
    for (int k = 24 + 2 * (int)x; k > 0; k--) {
        int m = k / 2;
        Scalar gap = 2 * k - x * ratio, weight = 0;
        if (m > 0 && k % 2 == order)
            weight = (m % 2 ? -1 : 1) * (order ? (Scalar)k / (m * (m + 1)) : (Scalar)2 / m);
        ratio = x / (gap != 0 ? gap : TYPED(1e-18));
        evens = ratio * (evens + (k % 2 ? 0 : 2));
        series = ratio * (series + weight);
    }
    Scalar j0 = 1 / (1 + evens), j = order ? j0 * ratio : j0;
    if (!is_y || x == 0)
        return is_y ? -INFINITY : j;
    Scalar y = (log(x) - TYPED(0.11593151565841244881) - order) * j - series * j0;
    return TYPED(0.63661977236758134308) * (order ? y - j0 / x : y);
}

// HELPER adc_j0 for OpenCL needs adc_bessel
static inline Scalar TYPED(adc_j0)(Scalar x) { return TYPED(adc_bessel)(0, false, fabs(x)); }

// HELPER adc_j1 for OpenCL needs adc_bessel
static inline Scalar TYPED(adc_j1)(Scalar x) {
    return (x < 0 ? -1 : 1) * TYPED(adc_bessel)(1, false, fabs(x));
}

// HELPER adc_y0 for OpenCL needs adc_bessel
static inline Scalar TYPED(adc_y0)(Scalar x) { return x < 0 ? NAN : TYPED(adc_bessel)(0, true, x); }

// HELPER adc_y1 for OpenCL needs adc_bessel
static inline Scalar TYPED(adc_y1)(Scalar x) { return x < 0 ? NAN : TYPED(adc_bessel)(1, true, x); }

// HELPER adc_jn for CUDA HIP OpenCL
/* The recurrence is stable upward as far as x. Past that, it gives ratios on its way down. */
static Scalar TYPED(adc_jn)(int order, Scalar at) {
    int n = order < 0 ? -order : order, k = 0;
    Scalar x = DEVICE(fabs)(at), j = DEVICE(j0)(x), next = DEVICE(j1)(x), ratio = 0;
    for (; k < n && k + 1 < x; k++) {
        Scalar after = 2 * (k + 1) / x * next - j;
        j = next;
        next = after;
    }
    for (int i = n + 16 + (int)DEVICE(sqrt)((Scalar)40 * n); k < n && i > k; i--) {
        ratio = x / (2 * i - x * ratio);
        j *= i <= n ? ratio : 1;
    }
    return n % 2 && (order < 0) != (at < 0) ? -j : j;
}

// HELPER adc_yn for CUDA HIP OpenCL
static Scalar TYPED(adc_yn)(int order, Scalar x) {
    int n = order < 0 ? -order : order;
    Scalar y = DEVICE(y0)(x), next = DEVICE(y1)(x);
    for (int k = 1; k <= n && !DEVICE(isinf)(y); k++) {
        Scalar after = 2 * k / x * next - y;
        y = next;
        next = after;
    }
    return n % 2 && order < 0 ? -y : y;
}

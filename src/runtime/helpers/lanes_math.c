// lanes_math.c: exp and log of whole vectors, computed inline.
//
// Each is within 2 units in the last place, and leaves NaNs and the ends of the range to libm. That
// serves for partial derivatives, and with --fast-math.
//
// The primal needs libm's own bits, and exp can give those too. Since 2.28, glibc's exp is within
// 0.511 units in the last place, and its expf within 0.502. So each gives the nearest float, unless
// the true value lies almost halfway between two. The *exact* steps work out about 6 bits more than
// a float holds, which shows whether it does. Those lanes, about 1 in 25, are left to libm. This is
// the rounding test of Ziv's strategy. glibc's log is too quick to gain from it.
//
// The steps of a function go within ADC_CHECKED_MATH, and use its variables.

// HELPER ADC_FUSED needs <math.h>
/* a * b + c in each lane, rounded once. Where it is not at hand, exp and log are left to libm. */
#if __GLIBC__ * 100 + __GLIBC_MINOR__ >= 228 && !defined ADC_PLAIN_LIBM && !defined __ADC__
#if defined __x86_64__ && defined __AVX2__ && defined __FMA__
#define ADC_FUSED_PD "vfmadd231pd {%2, %1, %0|%0, %1, %2}" : "+v"(adc_c) : "v"(adc_a), "v"(adc_b)
#define ADC_FUSED_PS "vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+v"(adc_c) : "v"(adc_a), "v"(adc_b)
#elif defined __aarch64__
#define ADC_FUSED_PD "fmla %0.2d, %1.2d, %2.2d" : "+w"(adc_c) : "w"(adc_a), "w"(adc_b)
#define ADC_FUSED_PS "fmla %0.4s, %1.4s, %2.4s" : "+w"(adc_c) : "w"(adc_a), "w"(adc_b)
#endif
#endif
#define ADC_FUSED(a, b, c) (__extension__({ \
    adc_reals adc_a = (a), adc_b = (b) - (adc_reals){0}, adc_c = (c) - (adc_reals){0}; \
    if (sizeof adc_a[0] == 8) __asm__(ADC_FUSED_PD); else __asm__(ADC_FUSED_PS); \
    adc_c; }))

// HELPER ADC_CHECKED_MATH needs ADC_FUSED ADC_EACH_LANE
/* A libm function of each lane, computed inline. Its steps set adc_y, and mark in adc_unsure the
   lanes to leave to libm. If is_exact, those include all in which libm might give other bits. */
#define ADC_CHECKED_MATH(any, name, count, is_exact, x) (__extension__({ \
    __auto_type adc_x = (x); \
    typedef __typeof__(adc_x) adc_reals; \
    typedef __typeof__(adc_x != 0) adc_ints; \
    adc_reals adc_y; \
    adc_ints adc_unsure; \
    ADC_STEPS_##name(is_exact) \
    if (__builtin_expect(any(adc_unsure), 0)) { \
        adc_reals adc_from = adc_x, adc_to = adc_y; \
        unsigned adc_left = 0; \
        for (int adc_lane = 0; adc_lane < (count); adc_lane++) \
            adc_left |= (unsigned)adc_unsure[adc_lane] & 1U << adc_lane; \
        for (; adc_left; adc_left &= adc_left - 1) \
            adc_to[__builtin_ctz(adc_left)] = name(adc_from[__builtin_ctz(adc_left)]); \
        adc_y = adc_to; \
    } \
    adc_y; }))
#define ADC_BITS(number) ((adc_ints)((number) - (adc_reals){0}))

// HELPER ADC_INLINE_MATH needs ADC_CHECKED_MATH ADC_ANY
#if defined ADC_FUSED_PD && defined __AVX2__
#define ADC_INLINE_MATH(name, count, is_exact, x) ADC_CHECKED_MATH(ADC_ANY, name, count, is_exact, x)
#else
#define ADC_INLINE_MATH(name, count, is_exact, x) ADC_EACH_LANE(name, count, x)
#endif

// HELPER ADC_INLINE_MATH_16 needs ADC_CHECKED_MATH ADC_ANY_16
#ifdef ADC_FUSED_PD
#define ADC_INLINE_MATH_16(name, count, is_exact, x) \
    ADC_CHECKED_MATH(ADC_ANY_16, name, count, is_exact, x)
#else
#define ADC_INLINE_MATH_16(name, count, is_exact, x) ADC_EACH_LANE(name, count, x)
#endif

// HELPER ADC_INLINE_MATH_64 needs ADC_CHECKED_MATH ADC_ANY_64
#if defined ADC_FUSED_PD && defined __AVX512F__
#define ADC_INLINE_MATH_64(name, count, is_exact, x) \
    ADC_CHECKED_MATH(ADC_ANY_64, name, count, is_exact, x)
#else
#define ADC_INLINE_MATH_64(name, count, is_exact, x) ADC_EACH_LANE(name, count, x)
#endif

// HELPER ADC_EXP_STEPS
/* exp(x) = 2^n (1 + r + r^2 / 2 + tail), where x = n log(2) + r. It is normal for |x| < limit, and
   0 below floor. The result is sure if it survives `margin` times its rounding error, which allows
   for libm's error, together with the most that the tail can be off. */
#define ADC_EXP_STEPS(is_exact, Real, Word, digits, unit, limit, floor, ln2_rest, margin, series) \
    typedef Word adc_words __attribute__((vector_size(sizeof adc_x))); \
    const Real adc_ln2 = (Real)0.693147180559945309, adc_shift = (Real)0.75 / unit; \
    adc_ints adc_size = (adc_ints)adc_x & ~ADC_BITS((Real)-0.0); \
    adc_ints adc_inside = adc_size < ADC_BITS(limit); \
    adc_ints adc_vanishes = \
        ((adc_ints)adc_x > ADC_BITS(floor)) & ((adc_ints)adc_x <= ADC_BITS((Real)-INFINITY)); \
    adc_unsure = ~(adc_inside | adc_vanishes); \
    adc_reals adc_z = (adc_reals)((adc_ints)adc_x & adc_inside & (adc_size > ADC_BITS(unit / 4))); \
    adc_reals adc_shifted = ADC_FUSED(adc_z, 1 / adc_ln2, adc_shift), adc_n = adc_shifted - adc_shift; \
    adc_reals adc_r = ADC_FUSED(adc_n, -adc_ln2, adc_z); \
    if (!(is_exact)) \
        adc_r -= adc_n * ln2_rest; \
    adc_reals adc_r2 = adc_r * adc_r, adc_r4 = adc_r2 * adc_r2, adc_half = adc_r / 2; \
    adc_reals adc_tail = adc_r2 * adc_r * ((Real)(1.0 / 6) + adc_r * (series)); \
    adc_reals adc_rise = ADC_FUSED(adc_half, adc_r, adc_r); \
    adc_y = 1 + (adc_rise + adc_tail); \
    if (is_exact) { \
        adc_reals adc_high = 1 + adc_rise, adc_error = 6 * unit * adc_tail; \
        adc_reals adc_low = ADC_FUSED(adc_half, adc_r, adc_r - adc_rise) + (1 - adc_high + adc_rise); \
        adc_low = adc_tail + (adc_low - adc_n * ln2_rest * (adc_high + adc_tail)); \
        adc_y = adc_high + adc_low; \
        adc_reals adc_lost = (adc_high - adc_y + adc_low) * margin; \
        adc_unsure |= (adc_y + (adc_lost + adc_error) != adc_y) | \
                      (adc_y + (adc_lost - adc_error) != adc_y); \
    } \
    adc_y = (adc_reals)(((adc_words)adc_y + ((adc_words)adc_shifted << (digits - 1))) & \
                        (adc_words)adc_inside);

// HELPER ADC_STEPS_exp needs ADC_EXP_STEPS
#define ADC_STEPS_exp(is_exact) \
    ADC_EXP_STEPS(is_exact, double, unsigned long long, 53, 0x1p-53, 708.0, -746.0, \
        0x1.abc9e3b39803fp-56, 1.03, \
        1.0 / 24 + adc_r * (1.0 / 120) + adc_r2 * (1.0 / 720 + adc_r * (1.0 / 5040)) + adc_r4 * ( \
            1.0 / 40320 + adc_r * (1.0 / 362880) + \
            adc_r2 * (1.0 / 3628800 + adc_r * (1.0 / 39916800)) + adc_r4 * ( \
                1.0 / 479001600 + adc_r * (1.0 / 6227020800) + adc_r2 * (1.0 / 87178291200))))

// HELPER ADC_STEPS_expf needs ADC_EXP_STEPS
#define ADC_STEPS_expf(is_exact) \
    ADC_EXP_STEPS(is_exact, float, unsigned, 24, 0x1p-24F, 87.0F, -105.0F, -0x1.05c61p-29F, 1.008F, \
        1.0F / 24 + adc_r * (1.0F / 120) + adc_r2 * (1.0F / 720 + adc_r * (1.0F / 5040)) + \
            adc_r4 * (1.0F / 40320 + adc_r * (1.0F / 362880)))

// HELPER ADC_LOG_STEPS needs ADC_SELECT
/* log(x) = n log(2) + f - s (f - 2 q series), where x = 2^n (1 + f) with 1 + f within a factor
   sqrt(2) of 1, s = f / (2 + f), and q = s^2. */
#define ADC_LOG_STEPS(Real, Word, digits, least_normal, series) \
    typedef Word adc_words __attribute__((vector_size(sizeof adc_x))); \
    adc_unsure = ((adc_ints)adc_x < ADC_BITS(least_normal)) | \
                 ((adc_ints)adc_x >= ADC_BITS((Real)INFINITY)); \
    adc_ints adc_one = ADC_BITS((Real)1), adc_least = ADC_BITS((Real)0.70710678118654752); \
    adc_ints adc_bits_of_x = ADC_SELECT(adc_unsure, adc_one, (adc_ints)adc_x); \
    adc_words adc_field = (adc_words)(adc_bits_of_x + (adc_one - adc_least)) >> (digits - 1); \
    adc_words adc_whole = (adc_words)ADC_BITS((Real)(1LL << (digits - 1))); \
    adc_reals adc_n = (adc_reals)(adc_whole | adc_field) - \
                      (adc_reals)(adc_whole | (adc_words)adc_one >> (digits - 1)); \
    adc_reals adc_f = (adc_reals)(adc_bits_of_x - (adc_ints)(adc_field << (digits - 1)) + adc_one) - 1; \
    adc_reals adc_s = adc_f / (2 + adc_f), adc_q = adc_s * adc_s, adc_q2 = adc_q * adc_q; \
    adc_y = ADC_FUSED(adc_n, (Real)0.693147180559945309, adc_f - adc_s * (adc_f - 2 * adc_q * (series)));

// HELPER ADC_STEPS_log needs ADC_LOG_STEPS
#define ADC_STEPS_log(is_exact) \
    ADC_LOG_STEPS(double, unsigned long long, 53, 0x1p-1022, \
        1.0 / 3 + adc_q * (1.0 / 5) + adc_q2 * (1.0 / 7 + adc_q * (1.0 / 9)) + adc_q2 * adc_q2 * ( \
            1.0 / 11 + adc_q * (1.0 / 13) + \
            adc_q2 * (1.0 / 15 + adc_q * (1.0 / 17) + adc_q2 * (1.0 / 19))))

// HELPER ADC_STEPS_logf needs ADC_LOG_STEPS
#define ADC_STEPS_logf(is_exact) \
    ADC_LOG_STEPS(float, unsigned, 24, 0x1p-126F, \
        1.0F / 3 + adc_q * (1.0F / 5) + adc_q2 * (1.0F / 7 + adc_q * (1.0F / 9)))

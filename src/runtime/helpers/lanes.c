// lanes.c: what vector code needs.
//
// These are macros because a function that passes a vector depends on the compiler's flags.

// HELPER ADC_VECTOR_BYTES
/* Picks the code for the widest vectors that the compiler has. Any of the three runs anywhere. */
#ifndef ADC_VECTOR_BYTES
#if defined __AVX512F__ && defined __AVX512DQ__ && !defined __ADC__
#define ADC_VECTOR_BYTES 64
#elif defined __AVX__ || defined __ADC__ || defined ADC_ALWAYS_VECTORS
#define ADC_VECTOR_BYTES 32
#elif defined __SSE2__ || defined __aarch64__
#define ADC_VECTOR_BYTES 16
#else
#define ADC_VECTOR_BYTES 32
#endif
#endif

// HELPER ADC_IF_VECTORS
/* Without AVX, GCC keeps these vectors in memory, and the scalar loops are faster. */
#if (defined __AVX__ || defined __clang__ || defined ADC_ALWAYS_VECTORS) && !defined __ADC__
#define ADC_IF_VECTORS(groups) (groups)
#else
#define ADC_IF_VECTORS(groups) (0 * (groups))
#endif

// HELPER ADC_SPLAT
/* A vector with x in every lane. */
#define ADC_SPLAT(type, x) ((x) - (type){0})

// HELPER ADC_CONVERT
/* Each lane of x, converted as by a cast. */
#define ADC_CONVERT(type, x) __builtin_convertvector(x, type)

// HELPER ADC_SELECT
/* In each lane, x where the mask is set and y where it is clear. */
#define ADC_SELECT(mask, x, y) \
    ((__typeof__(x))(((__typeof__(mask))(x) & (mask)) | ((__typeof__(mask))(y) & ~(mask))))

// HELPER ADC_STRONG_MUL needs ADC_SELECT
/* In each lane, a zero derivative stays zero, even against an infinity or a NaN. */
#define ADC_STRONG_MUL(x, y) (__extension__({ \
    __auto_type adc_x = (x); \
    __auto_type adc_y = (y); \
    adc_x * ADC_SELECT(adc_x != 0, adc_y, (__typeof__(adc_x)){0}); \
}))

// HELPER ADC_ZERO_MUL needs ADC_SELECT
/* In each lane, zero if either factor is, even if the other is an infinity or a NaN. */
#define ADC_ZERO_MUL(x, y) (__extension__({ \
    __auto_type adc_x = (x); \
    __auto_type adc_y = (y); \
    ADC_SELECT(adc_y != 0, adc_x, (__typeof__(adc_x)){0}) * \
        ADC_SELECT(adc_x != 0, adc_y, (__typeof__(adc_x)){0}); \
}))

// HELPER ADC_STRONG_DIV needs ADC_SELECT
/* In each lane, a zero derivative stays zero, even over a zero or a NaN. */
#define ADC_STRONG_DIV(x, y) (__extension__({ \
    __auto_type adc_x = (x); \
    __auto_type adc_y = (y); \
    adc_x / ADC_SELECT(adc_x != 0, adc_y, (__typeof__(adc_x)){0} + 1); \
}))

// HELPER ADC_PIN
/* Keeps the compiler from fusing or regrouping the vector arithmetic on its two sides. */
#ifdef __ADC__
#define ADC_PIN(x) (x)
#elif defined __AVX__
#define ADC_PIN(x) (__extension__({ \
    __auto_type adc_x = (x); __asm__ volatile("" : "+x"(adc_x)); adc_x; }))
#else
#define ADC_PIN(x) (__extension__({ \
    __auto_type adc_x = (x); __asm__ volatile("" : "+m"(adc_x)); adc_x; }))
#endif

// HELPER ADC_PIN_16 needs ADC_PIN
#if defined __SSE2__ && !defined __ADC__
#define ADC_PIN_16(x) (__extension__({ \
    __auto_type adc_x = (x); __asm__ volatile("" : "+x"(adc_x)); adc_x; }))
#elif defined __aarch64__ && !defined __ADC__
#define ADC_PIN_16(x) (__extension__({ \
    __auto_type adc_x = (x); __asm__ volatile("" : "+w"(adc_x)); adc_x; }))
#else
#define ADC_PIN_16(x) ADC_PIN(x)
#endif

// HELPER ADC_PIN_64
#if defined __AVX512F__ && !defined __ADC__
#define ADC_PIN_64(x) (__extension__({ \
    __auto_type adc_x = (x); __asm__ volatile("" : "+v"(adc_x)); adc_x; }))
#elif defined __ADC__
#define ADC_PIN_64(x) (x)
#else
#define ADC_PIN_64(x) (__extension__({ \
    __auto_type adc_x = (x); __asm__ volatile("" : "+m"(adc_x)); adc_x; }))
#endif

// HELPER ADC_FABS
/* Each lane of x, without the one bit in which it differs from its negation. */
#define ADC_FABS(x) (__extension__({ \
    __auto_type adc_x = (x); \
    (__typeof__(adc_x))((__typeof__(adc_x != 0))adc_x & (__typeof__(adc_x != 0))-adc_x); \
}))

// HELPER ADC_COPYSIGN needs ADC_SELECT
/* Each lane of x, with the sign of that of y. */
#define ADC_COPYSIGN(x, y) (__extension__({ \
    __auto_type adc_x = (x); \
    __auto_type adc_y = (y); \
    ADC_SELECT((__typeof__(adc_x != 0))adc_x ^ (__typeof__(adc_x != 0))-adc_x, adc_y, adc_x); \
}))

// HELPER ADC_ANY
/* Whether any lane of a mask is set. */
typedef long long adc_bits __attribute__((vector_size(32)));
#if defined __AVX__ && !defined __ADC__
#define ADC_ANY(mask) (!__builtin_ia32_ptestz256((adc_bits)(mask), (adc_bits)(mask)))
#else
#define ADC_ANY(mask) \
    ((((adc_bits)(mask))[0] | ((adc_bits)(mask))[1] | ((adc_bits)(mask))[2] | \
      ((adc_bits)(mask))[3]) != 0)
#endif

// HELPER ADC_EITHER
/* Whether either lane of a mask is set. */
#define ADC_EITHER(mask) (((mask)[0] | (mask)[1]) != 0)

// HELPER ADC_ANY_16 needs ADC_EITHER
typedef long long adc_bits_16 __attribute__((vector_size(16)));
#define ADC_ANY_16(mask) ADC_EITHER((adc_bits_16)(mask))

// HELPER ADC_ANY_64
typedef long long adc_bits_64 __attribute__((vector_size(64)));
#if defined __AVX512F__ && !defined __ADC__
#define ADC_ANY_64(mask) \
    (__builtin_ia32_cmpq512_mask((adc_bits_64)(mask), (adc_bits_64){0}, 4, 255) != 0)
#else
#define ADC_ANY_64(mask) (__extension__({ \
    adc_bits_64 adc_x = (adc_bits_64)(mask); \
    (adc_x[0] | adc_x[1] | adc_x[2] | adc_x[3] | adc_x[4] | adc_x[5] | adc_x[6] | adc_x[7]) != 0; }))
#endif

// HELPER ADC_EACH_LANE needs <math.h>
/* A libm function of one lane after another. */
#define ADC_EACH_LANE(name, count, x) (__extension__({ \
    __auto_type adc_lanes = (x); \
    for (int adc_lane = 0; adc_lane < (count); adc_lane++) \
        adc_lanes[adc_lane] = name(adc_lanes[adc_lane]); \
    adc_lanes; }))

// HELPER ADC_INSTRUCTION
/* The result of an instruction whose operand is in its own register. */
#define ADC_INSTRUCTION(text, constraint, x) (__extension__({ \
    __auto_type adc_x = (x); __asm__ volatile(text : constraint(adc_x)); adc_x; }))

// HELPER ADC_SQRT needs <math.h>
#ifdef __AVX__
#define ADC_SQRT(x) __builtin_ia32_sqrtpd256(x)
#else
#define ADC_SQRT(x) ((__typeof__(x)){sqrt((x)[0]), sqrt((x)[1]), sqrt((x)[2]), sqrt((x)[3])})
#endif

// HELPER ADC_SQRTF needs <math.h>
#ifdef __AVX__
#define ADC_SQRTF(x) __builtin_ia32_sqrtps256(x)
#else
#define ADC_SQRTF(x) \
    ((__typeof__(x)){sqrtf((x)[0]), sqrtf((x)[1]), sqrtf((x)[2]), sqrtf((x)[3]), \
                     sqrtf((x)[4]), sqrtf((x)[5]), sqrtf((x)[6]), sqrtf((x)[7])})
#endif

// HELPER ADC_SQRT_16 needs ADC_EACH_LANE ADC_INSTRUCTION
#if defined __SSE2__ && !defined __ADC__
#define ADC_SQRT_16(x) __builtin_ia32_sqrtpd(x)
#elif defined __aarch64__ && !defined __ADC__
#define ADC_SQRT_16(x) ADC_INSTRUCTION("fsqrt %0.2d, %0.2d", "+w", x)
#else
#define ADC_SQRT_16(x) ADC_EACH_LANE(sqrt, 2, x)
#endif

// HELPER ADC_SQRT_64 needs ADC_EACH_LANE ADC_INSTRUCTION
#if defined __AVX512F__ && !defined __ADC__
#define ADC_SQRT_64(x) ADC_INSTRUCTION("vsqrtpd %0, %0", "+v", x)
#else
#define ADC_SQRT_64(x) ADC_EACH_LANE(sqrt, 8, x)
#endif

// HELPER ADC_SQRTF_16 needs ADC_EACH_LANE ADC_INSTRUCTION
#if defined __SSE2__ && !defined __ADC__
#define ADC_SQRTF_16(x) __builtin_ia32_sqrtps(x)
#elif defined __aarch64__ && !defined __ADC__
#define ADC_SQRTF_16(x) ADC_INSTRUCTION("fsqrt %0.4s, %0.4s", "+w", x)
#else
#define ADC_SQRTF_16(x) ADC_EACH_LANE(sqrtf, 4, x)
#endif

// HELPER ADC_SQRTF_64 needs ADC_EACH_LANE ADC_INSTRUCTION
#if defined __AVX512F__ && !defined __ADC__
#define ADC_SQRTF_64(x) ADC_INSTRUCTION("vsqrtps %0, %0", "+v", x)
#else
#define ADC_SQRTF_64(x) ADC_EACH_LANE(sqrtf, 16, x)
#endif

// HELPER ADC_FMA_BY_LANE needs <math.h>
/* x * y + z in each lane, rounded once. `letter` is s for floats and d for doubles. */
#define ADC_FMA_BY_LANE(name, letter, count, x, y, z) (__extension__({ \
    __auto_type adc_p = (x); __auto_type adc_q = (y); __auto_type adc_r = (z); \
    for (int adc_lane = 0; adc_lane < (count); adc_lane++) \
        adc_r[adc_lane] = name(adc_p[adc_lane], adc_q[adc_lane], adc_r[adc_lane]); \
    adc_r; }))
#define ADC_FMA_ON_X86(name, letter, count, x, y, z) (__extension__({ \
    __auto_type adc_p = (x); __auto_type adc_q = (y); __auto_type adc_r = (z); \
    __asm__("vfmadd231p" #letter " {%2, %1, %0|%0, %1, %2}" : "+v"(adc_r) : "v"(adc_p), "v"(adc_q)); adc_r; }))

// HELPER ADC_FMA needs ADC_FMA_BY_LANE
#if defined __FMA__ && !defined __ADC__
#define ADC_FMA ADC_FMA_ON_X86
#else
#define ADC_FMA ADC_FMA_BY_LANE
#endif

// HELPER ADC_FMA_16 needs ADC_FMA
#if defined __aarch64__ && !defined __ADC__
#define ADC_FMA_16(name, letter, count, x, y, z) (__extension__({ \
    __auto_type adc_p = (x); __auto_type adc_q = (y); __auto_type adc_r = (z); \
    __asm__("fmla %0." #count #letter ", %1." #count #letter ", %2." #count #letter \
            : "+w"(adc_r) : "w"(adc_p), "w"(adc_q)); \
    adc_r; }))
#else
#define ADC_FMA_16 ADC_FMA
#endif

// HELPER ADC_FMA_64 needs ADC_FMA_BY_LANE
#if defined __AVX512F__ && !defined __ADC__
#define ADC_FMA_64 ADC_FMA_ON_X86
#else
#define ADC_FMA_64 ADC_FMA_BY_LANE
#endif

// HELPER ADC_ROUND needs ADC_EACH_LANE ADC_INSTRUCTION
/* Each lane, rounded to a whole number. `x86` and `arm` say how, in the words of each. */
#if defined __AVX__ && !defined __ADC__
#define ADC_ROUND(name, letter, count, x86, arm, x) \
    ADC_INSTRUCTION("vroundp" #letter " $" #x86 ", %0, %0", "+x", x)
#else
#define ADC_ROUND(name, letter, count, x86, arm, x) ADC_EACH_LANE(name, count, x)
#endif

// HELPER ADC_ROUND_16 needs ADC_ROUND
#if defined __aarch64__ && !defined __ADC__
#define ADC_ROUND_16(name, letter, count, x86, arm, x) \
    ADC_INSTRUCTION("frint" #arm " %0." #count #letter ", %0." #count #letter, "+w", x)
#else
#define ADC_ROUND_16 ADC_ROUND
#endif

// HELPER ADC_ROUND_64 needs ADC_EACH_LANE ADC_INSTRUCTION
#if defined __AVX512F__ && !defined __ADC__
#define ADC_ROUND_64(name, letter, count, x86, arm, x) \
    ADC_INSTRUCTION("vrndscalep" #letter " $" #x86 ", %0, %0", "+v", x)
#else
#define ADC_ROUND_64(name, letter, count, x86, arm, x) ADC_EACH_LANE(name, count, x)
#endif

// HELPER ADC_LIBMVEC needs ADC_EACH_LANE
/* glibc's vector functions are within 4 units in the last place. */
#define ADC_LIBMVEC(name, x) (__extension__({ \
    __auto_type adc_lanes = (x); \
    extern __typeof__(adc_lanes) name(__typeof__(adc_lanes)); \
    name(adc_lanes); }))

// HELPER ADC_VECTOR_MATH needs ADC_LIBMVEC
#if defined __AVX2__ && defined __x86_64__ && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
#define ADC_VECTOR_MATH(name, count, x) ADC_LIBMVEC(_ZGVdN##count##v_##name, x)
#else
#define ADC_VECTOR_MATH ADC_EACH_LANE
#endif

// HELPER ADC_VECTOR_MATH_16 needs ADC_LIBMVEC
#if defined __SSE4_1__ && defined __x86_64__ && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
#define ADC_VECTOR_MATH_16(name, count, x) ADC_LIBMVEC(_ZGVbN##count##v_##name, x)
#else
#define ADC_VECTOR_MATH_16 ADC_EACH_LANE
#endif

// HELPER ADC_VECTOR_MATH_64 needs ADC_LIBMVEC
#if defined __AVX512F__ && defined __x86_64__ && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
#define ADC_VECTOR_MATH_64(name, count, x) ADC_LIBMVEC(_ZGVeN##count##v_##name, x)
#else
#define ADC_VECTOR_MATH_64 ADC_EACH_LANE
#endif

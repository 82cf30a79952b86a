/* A number is shifted into both the exponent and the fraction, to estimate a power of two. */
// refuse: 10
// message: bits as a number
// absent: aarch64 arm32 apple
#include <emmintrin.h>

double f(const double *x) {
    __m128i fixed = _mm_cvtps_epi32(_mm_set1_ps((float)x[0] * 4096));
    fixed = _mm_add_epi32(fixed, _mm_set1_epi32(127 * 4096));
    return _mm_cvtss_f32(_mm_castsi128_ps(_mm_slli_epi32(fixed, 11)));
}

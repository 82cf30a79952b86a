/* SSE2 rounds by adding a signed constant, and makes masks by shifts and short comparisons. */
// needs: ieee
// at: 0.3 -1.2
// at: -0.7 2.35
// absent: aarch64 arm32 apple
#include <emmintrin.h>

double f(const double *x) {
    __m128d v = _mm_loadu_pd(x);
    __m128d large = _mm_or_pd(_mm_and_pd(v, _mm_set1_pd(-0.0)), _mm_set1_pd(0x1p52));
    __m128d rest = _mm_sub_pd(v, _mm_sub_pd(_mm_add_pd(v, large), large));
    __m128i whole = _mm_shuffle_epi32(_mm_shufflelo_epi16(_mm_cvttpd_epi32(v), 0xA0), 0x50);
    __m128d small = _mm_and_pd(v, _mm_castsi128_pd(_mm_cmpeq_epi16(whole, _mm_setzero_si128())));
    typedef long long Words __attribute__((vector_size(16)));
    __m128d positive = _mm_andnot_pd((__m128d)((Words)v >> 63), v);
    __m128d sum = rest * v + small * v + positive * rest;
    return sum[0] + 2 * sum[1];
}

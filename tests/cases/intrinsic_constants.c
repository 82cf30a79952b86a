/* Intrinsics work on a table that no input reaches. Some have no rule, and one is a macro. */
// at: 0.3 0.8
// flags: --embed
// absent: aarch64 arm32 apple
#include <emmintrin.h>

double squares[2] = {4, 9};
short weights[8] = {1, 2, 3, 4, 5, 6, 7, 8};

double f(const double *x) {
    __m128i shorts = _mm_loadu_si128((const __m128i *)weights);
    __m128i sums = _mm_madd_epi16(shorts, _mm_shufflelo_epi16(shorts, 0x1B));
    double w[2];
    _mm_storeu_pd(w, _mm_mul_pd(_mm_sqrt_pd(_mm_loadu_pd(squares)), _mm_cvtepi32_pd(sums)));
    return w[0] * x[0] * x[1] + w[1];
}

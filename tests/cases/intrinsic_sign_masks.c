/* A root, a maximum, a shuffle and sign masks, one of which comes from memory through a call. */
// at: 0.3 -0.8 0.5 1.1
// at: -0.7 0.2 1.5 -2.1
// absent: aarch64 arm32 apple
#include <emmintrin.h>

double signs[2] = {-0.0, 0.0};

static __m128d flipped(__m128d v, __m128d sign) { return _mm_xor_pd(v, sign); }

double f(const double *x) {
    __m128d a = _mm_loadu_pd(x), b = _mm_loadu_pd(x + 2), sign = _mm_set1_pd(-0.0);
    __m128d size = _mm_andnot_pd(sign, _mm_mul_pd(a, b));
    __m128d s = _mm_max_pd(_mm_sqrt_pd(_mm_add_pd(size, _mm_set1_pd(1))), b);
    s = flipped(_mm_shuffle_pd(s, s, 1), _mm_and_pd(a, sign));
    s = _mm_mul_pd(flipped(s, _mm_loadu_pd(signs)), a);
    return _mm_cvtsd_f64(_mm_add_sd(s, _mm_unpackhi_pd(s, s)));
}

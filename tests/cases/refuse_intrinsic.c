/* The bits of doubles pass through an intrinsic that has no rule. */
// refuse: 9
// message: cannot differentiate the intrinsic '_mm_shufflelo_epi16'
// absent: aarch64 arm32 apple
#include <emmintrin.h>

double f(const double *x) {
    __m128i bits = _mm_castpd_si128(_mm_loadu_pd(x));
    return _mm_cvtsd_f64(_mm_castsi128_pd(_mm_shufflelo_epi16(bits, 0xE4)));
}

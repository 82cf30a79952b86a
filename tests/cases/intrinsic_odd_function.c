/* An odd function is computed from the size of its argument, and gets the sign back through a mask
 * that only a run can tell. Its slope at zero is that of either side. */
// at: 0 0.5
// at: -0.3 0
// absent: aarch64 arm32 apple
#include <emmintrin.h>

static const int size_bits[4] __attribute__((aligned(16))) = {-1, 0x7fffffff, -1, 0x7fffffff};
long long turns[2] = {0, 1};

double f(const double *x) {
    __m128d v = _mm_loadu_pd(x), size = _mm_and_pd(v, *(const __m128d *)size_bits);
    __m128d turn = _mm_castsi128_pd(_mm_slli_epi64(_mm_loadu_si128((const __m128i *)turns), 63));
    __m128d sign = _mm_xor_pd(_mm_and_pd(v, _mm_set1_pd(-0.0)), turn);
    __m128d odd = _mm_xor_pd(size * (2 + size * size), sign);
    return odd[0] + 3 * odd[1];
}

/* Each iteration loads and stores vectors that overlap those of the last, and adds a scalar's
 * adjoint from all lanes. */
// at: 0.3 -0.8 0.5 1.1 0.2 0.9 -0.4 0.7 0.6 -0.1 0.35 0.45
// absent: aarch64 arm32 apple
#include <emmintrin.h>

double f(const double *x) {
    double t[12];
    for (int i = 0; i < 12; i++)
        t[i] = x[i] / 2;
    __m128d sum = _mm_setzero_pd();
    for (int i = 0; i < (x[0] < 100 ? 9 : 8); i++) {
        __m128d v = _mm_mul_pd(_mm_loadu_pd(t + i), _mm_set1_pd(x[3]));
        _mm_storeu_pd(t + i + 2, _mm_max_pd(_mm_sub_pd(v, _mm_load1_pd(x + i)), _mm_mul_pd(v, v)));
        sum = _mm_add_pd(sum, _mm_loadu_pd(t + i + 1));
    }
    return sum[0] * sum[1];
}

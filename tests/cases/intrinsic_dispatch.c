/* AVX code runs only if the processor has it, and no flag asks for it. It ends in the usual
 * horizontal sum, and takes the rest of the array under a mask. */
// at: 1 2 3 4 5 6
// absent: aarch64 arm32 apple
#include <immintrin.h>

__attribute__((target("avx2,fma"))) static double wide(int n, const double *x) {
    __m256d sum = _mm256_setzero_pd();
    for (int i = 0; i < n; i += 4) {
        __m256i left = _mm256_cvtepu8_epi64(_mm_set1_epi8((char)(n - i)));
        __m256d v =
            _mm256_maskload_pd(x + i, _mm256_cmpgt_epi64(left, _mm256_set_epi64x(3, 2, 1, 0)));
        sum = _mm256_fmadd_pd(v, v, sum);
    }
    __m128d half = _mm_add_pd(_mm256_castpd256_pd128(sum), _mm256_extractf128_pd(sum, 1));
    return _mm_cvtsd_f64(_mm_add_sd(half, _mm_unpackhi_pd(half, half)));
}

double f(const double *x) {
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return wide(6, x);
    double sum = 0;
    for (int i = 0; i < 6; i++)
        sum += x[i] * x[i];
    return sum;
}

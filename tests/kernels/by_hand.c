// by_hand.c: kernels that are vectorised by hand, with the intrinsics of AVX2 and FMA.
#include <immintrin.h>

static inline double sum_of_doubles(__m256d v) {
    __m128d half = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1));
    return _mm_cvtsd_f64(_mm_add_sd(half, _mm_unpackhi_pd(half, half)));
}

static inline float sum_of_floats(__m256 v) {
    __m128 s = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    s = _mm_hadd_ps(s, s);
    return _mm_cvtss_f32(_mm_hadd_ps(s, s));
}

double dot(int n, const double *x, const double *y) {
    __m256d s0 = _mm256_setzero_pd(), s1 = s0;
    int i = 0;
    for (; i + 8 <= n; i += 8) {
        s0 = _mm256_fmadd_pd(_mm256_loadu_pd(x + i), _mm256_loadu_pd(y + i), s0);
        s1 = _mm256_fmadd_pd(_mm256_loadu_pd(x + i + 4), _mm256_loadu_pd(y + i + 4), s1);
    }
    double s = sum_of_doubles(_mm256_add_pd(s0, s1));
    for (; i < n; i++)
        s += x[i] * y[i];
    return s;
}

void axpy(int n, float a, const float *x, float *y) {
    __m256 va = _mm256_set1_ps(a);
    int i = 0;
    for (; i + 8 <= n; i += 8)
        _mm256_storeu_ps(y + i,
                         _mm256_fmadd_ps(va, _mm256_loadu_ps(x + i), _mm256_loadu_ps(y + i)));
    for (; i < n; i++)
        y[i] += a * x[i];
}

// For this and the rest, n is a multiple of 8.
void product(int n, const double *a, const double *b, double *c) {
    for (int i = 0; i < n; i += 4)
        for (int j = 0; j < n; j += 8) {
            __m256d s[4][2];
            for (int r = 0; r < 4; r++)
                s[r][0] = s[r][1] = _mm256_setzero_pd();
            for (int k = 0; k < n; k++) {
                __m256d b0 = _mm256_loadu_pd(b + k * n + j),
                        b1 = _mm256_loadu_pd(b + k * n + j + 4);
                for (int r = 0; r < 4; r++) {
                    __m256d v = _mm256_broadcast_sd(a + (i + r) * n + k);
                    s[r][0] = _mm256_fmadd_pd(v, b0, s[r][0]);
                    s[r][1] = _mm256_fmadd_pd(v, b1, s[r][1]);
                }
            }
            for (int r = 0; r < 4; r++) {
                _mm256_storeu_pd(c + (i + r) * n + j, s[r][0]);
                _mm256_storeu_pd(c + (i + r) * n + j + 4, s[r][1]);
            }
        }
}

float potential(int n, const float *x, const float *y, const float *z, const float *m) {
    float e = 0;
    for (int i = 0; i < n; i++) {
        __m256 xi = _mm256_set1_ps(x[i]), yi = _mm256_set1_ps(y[i]), zi = _mm256_set1_ps(z[i]),
               s = _mm256_setzero_ps();
        for (int j = 0; j < n; j += 8) {
            __m256 dx = _mm256_sub_ps(_mm256_loadu_ps(x + j), xi),
                   dy = _mm256_sub_ps(_mm256_loadu_ps(y + j), yi),
                   dz = _mm256_sub_ps(_mm256_loadu_ps(z + j), zi);
            __m256 r2 = _mm256_fmadd_ps(
                dx, dx, _mm256_fmadd_ps(dy, dy, _mm256_fmadd_ps(dz, dz, _mm256_set1_ps(0.01f))));
            s = _mm256_add_ps(s, _mm256_div_ps(_mm256_loadu_ps(m + j), _mm256_sqrt_ps(r2)));
        }
        e -= m[i] * sum_of_floats(s);
    }
    return e;
}

static inline __m256 exponentials(__m256 x) {
    x = _mm256_max_ps(_mm256_min_ps(x, _mm256_set1_ps(88)), _mm256_set1_ps(-87));
    __m256 k = _mm256_round_ps(_mm256_mul_ps(x, _mm256_set1_ps(1.44269504f)),
                               _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    __m256 r = _mm256_fnmadd_ps(k, _mm256_set1_ps(0.693147181f), x);
    __m256 p = _mm256_set1_ps(1.0f / 120);
    p = _mm256_fmadd_ps(p, r, _mm256_set1_ps(1.0f / 24));
    p = _mm256_fmadd_ps(p, r, _mm256_set1_ps(1.0f / 6));
    p = _mm256_fmadd_ps(p, r, _mm256_set1_ps(0.5f));
    p = _mm256_fmadd_ps(p, r, _mm256_set1_ps(1));
    p = _mm256_fmadd_ps(p, r, _mm256_set1_ps(1));
    __m256i e =
        _mm256_slli_epi32(_mm256_add_epi32(_mm256_cvtps_epi32(k), _mm256_set1_epi32(127)), 23);
    return _mm256_mul_ps(p, _mm256_castsi256_ps(e));
}

void softmax(int n, const float *x, float *y) {
    __m256 top = _mm256_loadu_ps(x);
    for (int i = 8; i < n; i += 8)
        top = _mm256_max_ps(top, _mm256_loadu_ps(x + i));
    top = _mm256_max_ps(top, _mm256_permute2f128_ps(top, top, 1));
    top = _mm256_max_ps(top, _mm256_permute_ps(top, 0x4E));
    top = _mm256_max_ps(top, _mm256_permute_ps(top, 0xB1));
    __m256 s = _mm256_setzero_ps();
    for (int i = 0; i < n; i += 8) {
        __m256 e = exponentials(_mm256_sub_ps(_mm256_loadu_ps(x + i), top));
        _mm256_storeu_ps(y + i, e);
        s = _mm256_add_ps(s, e);
    }
    __m256 scale = _mm256_set1_ps(1 / sum_of_floats(s));
    for (int i = 0; i < n; i += 8)
        _mm256_storeu_ps(y + i, _mm256_mul_ps(_mm256_loadu_ps(y + i), scale));
}

/* Like models.c, for calls whose derivatives come from rules. */
#include <adc/annotate.h>
#include <cblas.h>
#include <math.h>

#define MODEL(name) void name(int n, const double *x, double *y, const int *next, double *work)
#define TIGHT MODEL
#define COVERED MODEL

double blend(double a, double b) { return exp(a + 2 * b); }

ADC_JVP_OF(blend) double blend_jvp(double a, double d_a, double b, double d_b, double *d_return) {
    *d_return = exp(a + 2 * b) * (d_a + 2 * d_b);
    return exp(a + 2 * b);
}

TIGHT(scalar_rule) {
    for (int i = 0; i < n; i++)
        y[i] = x[i] > 0 ? blend(x[i], x[next[i]]) : x[0];
}

#define SQUARES(name, sizes)                                                                       \
    sizes void name(int m, const double *u, double *v) {                                           \
        for (int i = 0; i < m; i++)                                                                \
            v[i] = u[i] * u[m - 1 - i];                                                            \
    }                                                                                              \
    ADC_JVP_OF(name)                                                                               \
    void name##_jvp(int m, const double *u, const double *d_u, double *v, double *d_v) {           \
        for (int i = 0; i < m; i++) {                                                              \
            v[i] = u[i] * u[m - 1 - i];                                                            \
            d_v[i] = d_u[i] * u[m - 1 - i] + u[i] * d_u[m - 1 - i];                                \
        }                                                                                          \
    }                                                                                              \
    ADC_VJP_OF(name)                                                                               \
    void name##_vjp(int m, const double *u, double *d_u, double *v, double *d_v) {                 \
        for (int i = 0; i < m; i++) {                                                              \
            v[i] = u[i] * u[m - 1 - i];                                                            \
            d_u[i] += d_v[i] * u[m - 1 - i];                                                       \
            d_u[m - 1 - i] += d_v[i] * u[i];                                                       \
            d_v[i] = 0;                                                                            \
        }                                                                                          \
    }

SQUARES(sized, ADC_SIZE(u, m) ADC_SIZE(v, m))
SQUARES(unsized, )

COVERED(rule_with_sizes) {
    for (int i = 0; i + 1 < n; i += 2) {
        sized(2, x + i, y + i);
    }
}

COVERED(rule_without_sizes) {
    for (int i = 0; i + 1 < n; i += 2) {
        double u[2] = {x[i], x[i + 1]}, v[2];
        unsized(2, u, v);
        y[i] = v[1];
    }
}

double cubic_root(double a) {
    double root = 0;
    for (int k = 0; k < 30; k++)
        root -= (root * root * root + root - a) / (3 * root * root + 1);
    return root;
}

ADC_RESIDUAL_OF(cubic_root) double cubic(double a, double root) {
    return root * root * root + root - a;
}

TIGHT(implicit_rule) {
    for (int i = 0; i + 1 < n; i++)
        y[i] = cubic_root(x[i]) + x[i + 1];
}

TIGHT(vector_routines) {
    cblas_dcopy(n - 1, x, 1, work, 1);
    cblas_dscal(3, x[9], work, 2);
    cblas_daxpy(n - 1, 2, work, -1, y, 1);
    cblas_dswap(2, y, 1, y + 8, 1);
}

TIGHT(matrix_routines) {
    static const double a[4] = {1, 2, 3, 4};
    for (int i = 0; i + 1 < n; i += 2) {
        cblas_dgemv(CblasRowMajor, CblasNoTrans, 2, 2, 1, a, 2, x + i, 1, 0, work, 1);
        y[i] = i ? work[0] : work[0] * work[1];
    }
}

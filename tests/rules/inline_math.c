// inline_math.c: compares the exp and log that run in lanes with libm's, over the whole range.
//
// tests/cli/lanes.py has adc batch the functions below. The argument is the count of rounds.
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

double exact(double x) { return exp(x); }
float exactf(float x) { return expf(x); }
double near(double x, int is_log) { return is_log ? log(x) : exp(x); }
float nearf(float x, int is_log) { return is_log ? logf(x) : expf(x); }

double errors(int n, const double *x) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += erf(x[i]) * x[i];
    return sum;
}

void exact_batch(size_t count, const double *x, double *result);
void exactf_batch(size_t count, const float *x, float *result);
void near_batch(size_t count, const double *x, const int *is_log, double *result);
void nearf_batch(size_t count, const float *x, const int *is_log, float *result);
double errors_grad(int n, const double *x, double *d_x);

enum { N = 512, TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static void require(int condition, const char *what, double x) {
    if (condition)
        return;
    fprintf(stderr, "%s is wrong at %a\n", what, x);
    exit(EXIT_FAILURE);
}

// `gap` is the most that they may differ by, over their size.
static int agree(double got, double want, double gap) {
    if (isnan(want) || isinf(want) || want == 0)
        return isnan(want) ? isnan(got) : got == want && !signbit(got) == !signbit(want);
    return fabs(got - want) <= gap * fabs(want);
}

static void check_exact(const double *x, const float *single) {
    double y[N];
    float z[N];
    exact_batch(N, x, y);
    exactf_batch(N, single, z);
    for (int i = 0; i < N; i++) {
        require(agree(y[i], exp(x[i]), 0), "exp", x[i]);
        require(agree(z[i], expf(single[i]), 0), "expf", single[i]);
    }
}

static void check_near(const double *x, const float *single, int is_log) {
    double y[N];
    float z[N];
    int choices[N];
    for (int i = 0; i < N; i++)
        choices[i] = is_log;
    feclearexcept(TRAPS);
    near_batch(N, x, choices, y);
    nearf_batch(N, single, choices, z);
    int raised = fetestexcept(TRAPS);
    feclearexcept(TRAPS);
    for (int i = 0; i < N; i++) {
        require(agree(y[i], near(x[i], is_log), 2 * DBL_EPSILON), "near", x[i]);
        require(agree(z[i], nearf(single[i], is_log), 2 * FLT_EPSILON), "nearf", single[i]);
    }
    require(!(raised & ~fetestexcept(TRAPS)), "an exception", x[0]);
}

static void check_all(const double *x) {
    float single[N];
    for (int i = 0; i < N; i++)
        single[i] = (float)x[i];
    check_exact(x, single);
    check_near(x, single, 0);
    check_near(x, single, 1);
}

// Each edge comes with its neighbours, and with ordinary numbers in the lanes between.
static void check_edges(void) {
    static const double edges[] = {
        0,   DBL_TRUE_MIN, DBL_MIN, FLT_TRUE_MIN, FLT_MIN, 0x1p-55, 0x1p-53, 0x1p-26,  0x1p-24,
        1,   M_SQRT1_2,    M_SQRT2, M_LN2 / 2,    87,      87.34,   88.72,   103.97,   105,
        708, 708.4,        709.78,  745.13,       746,     FLT_MAX, DBL_MAX, INFINITY, NAN};
    for (size_t k = 0; k < 2 * sizeof edges / sizeof *edges; k++) {
        double edge = k % 2 ? -edges[k / 2] : edges[k / 2], x[N];
        for (int i = 0; i < N; i++)
            x[i] = i % 3 ? edge * (1 + (i - N / 2.0) * (i % 2 ? 0x1p-52 : 0x1p-20)) : 1.5;
        check_all(x);
    }
}

// Uniform in [-1, 1), from Knuth's 64-bit linear congruential generator.
static double uniform(uint64_t *random) {
    *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return ldexp((double)(*random >> 11), -52) - 1;
}

static void check_gradient(uint64_t *random) {
    double x[N], d_x[N] = {0};
    for (int i = 0; i < N; i++)
        x[i] = 6 * uniform(random);
    require(agree(errors_grad(N, x, d_x), errors(N, x), 1e-14), "the value", x[0]);
    for (int i = 0; i < N; i++)
        require(agree(d_x[i], erf(x[i]) + M_2_SQRTPI * x[i] * exp(-x[i] * x[i]), 1e-14),
                "the slope", x[i]);
}

int main(int argc, char **argv) {
    static const double scales[] = {750, 100, 10, 2, 1e-3, 0};
    uint64_t random = 1;
    check_edges();
    check_gradient(&random);
    for (int round = 0; argc > 1 && round < atoi(argv[1]); round++) {
        double x[N], scale = scales[round % 6];
        for (int i = 0; i < N; i++)
            x[i] = scale ? scale * uniform(&random) : exp(709 * uniform(&random));
        check_all(x);
    }
    return 0;
}

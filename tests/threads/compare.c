// Compares derivatives that run on threads with serial ones, whose names start with `serial_`.
// ENTRIES lists the functions as X(name), and the arguments are the tolerance of their values and
// then the sizes to try.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ENTRIES
#define ENTRIES
#endif

typedef double Gradient(int, const double *, double *, double *, double *);
typedef double Tangent(int, const double *, const double *, double *, double *, double *);
typedef double Product(int, const double *, double *, const double *, double *, double *, double *,
                       double *, double *);

typedef struct {
    Gradient *grad;
    Tangent *jvp;
    Product *hvp;
} Derivatives;

typedef enum { MODE_GRAD, MODE_JVP, MODE_HVP, MODE_COUNT } Mode;

// The last holds the result and its tangent.
enum { X_VALUES, Y_VALUES, D_X, D_Y, V_X, V_Y, HV_X, HV_Y, RESULTS, ARRAY_COUNT };

static void run(const Derivatives *f, Mode mode, int n, double *const a[ARRAY_COUNT]) {
    for (int k = 0; k < ARRAY_COUNT; k++)
        for (int i = 0; i < 2 * n + 2; i++)
            a[k][i] = 0.55 + 0.45 * sin(1.7 * i + k);
    double *result = a[RESULTS];
    if (mode == MODE_GRAD)
        *result = f->grad(n, a[X_VALUES], a[D_X], a[Y_VALUES], a[D_Y]);
    else if (mode == MODE_JVP)
        *result = f->jvp(n, a[X_VALUES], a[D_X], a[Y_VALUES], a[D_Y], result + 1);
    else
        *result =
            f->hvp(n, a[X_VALUES], a[D_X], a[V_X], a[HV_X], a[Y_VALUES], a[D_Y], a[V_Y], a[HV_Y]);
}

static int compare(const char *name, const Derivatives pair[2], int n, double value_tolerance) {
    double *arrays[2][ARRAY_COUNT];
    int failures = 0;
    for (int k = 0; k < 2 * ARRAY_COUNT; k++)
        arrays[k % 2][k / 2] = malloc((2 * (size_t)n + 2) * sizeof(double));
    for (Mode mode = MODE_GRAD; mode < MODE_COUNT; mode++) {
        run(&pair[0], mode, n, arrays[0]);
        run(&pair[1], mode, n, arrays[1]);
        for (int k = 0; k < ARRAY_COUNT; k++) {
            for (int i = 0; i < 2 * n + 2; i++) {
                double got = arrays[0][k][i], want = arrays[1][k][i];
                double tolerance = k == Y_VALUES || (k == RESULTS && !i) ? value_tolerance : 1e-9;
                if (!(fabs(got - want) <= tolerance * (1 + fabs(want))) && !failures++)
                    printf("%s, n = %d, mode %d: item %d of array %d is %.17g, not %.17g\n", name,
                           n, mode, i, k, got, want);
            }
        }
    }
    for (int k = 0; k < 2 * ARRAY_COUNT; k++)
        free(arrays[k % 2][k / 2]);
    return failures;
}

#define X(name)                                                                                    \
    Gradient name##_grad, serial_##name##_grad;                                                    \
    Tangent name##_jvp, serial_##name##_jvp;                                                       \
    Product name##_hvp, serial_##name##_hvp;
ENTRIES
#undef X

int main(int argc, char **argv) {
    int failures = 0;
    for (int i = 2; i < argc; i++) {
#define X(name)                                                                                    \
    failures +=                                                                                    \
        compare(#name,                                                                             \
                (Derivatives[]){{name##_grad, name##_jvp, name##_hvp},                             \
                                {serial_##name##_grad, serial_##name##_jvp, serial_##name##_hvp}}, \
                (int)strtol(argv[i], NULL, 10), strtod(argv[1], NULL));
        ENTRIES
#undef X
    }
    (void)compare, (void)argv;
    return failures != 0;
}

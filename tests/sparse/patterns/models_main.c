/* Compares the patterns of models.c with finite differences at many points. */
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"
#include "hessian.h"
#include "jacobian.h"

enum { N = 10, POINTS = 300 };
typedef enum { TIGHT, COVERED, FOLLOWED } Expectation;
typedef void Model(int n, const double *x, double *y, const int *next, double *work);
typedef struct {
    char jacobian[N][N], hessian[N][N];
} Entries;

static const int next[N] = {3, 4, 0, 9, 9, 1, 2, 8, 6, 5};
static const double step = 1e-4;
static double y[N], work[N];

static jmp_buf refusal;

void refuse(const char *message) {
    (void)message;
    longjmp(refusal, 1);
}

static void evaluate(Model *model, const double *x, int i, int j, double *result) {
    double moved[N + 1] = {0};
    memcpy(moved, x, N * sizeof *x);
    moved[i] += step;
    moved[j] += step;
    memset(result, 0, N * sizeof *result);
    model(N, moved, result, next, work);
}

/* These points keep clear of the models' kinks and jumps, most of which lie at multiples of 1/60.
 */
static void choose_point(double *x) {
    for (int i = 0; i < N; i++)
        x[i] = (rand() % 116 - 58) / 60.0 + 0.002 + 0.0004 * i;
}

static void observe(Model *model, const double *x, Entries *seen) {
    double base[N], single[N][N], both[N];
    evaluate(model, x, N, N, base);
    for (int j = 0; j < N; j++)
        evaluate(model, x, j, N, single[j]);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            seen->jacobian[i][j] |= fabs(single[j][i] - base[i]) > 1e-9;
            evaluate(model, x, i, j, both);
            for (int k = 0; j <= i && k < N; k++)
                seen->hessian[i][j] |=
                    fabs(both[k] - single[i][k] - single[j][k] + base[k]) > 1e-12;
        }
}

static int compare(const char *name, char found[N][N], char seen[N][N], Expectation expected) {
    int faults = 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            if (found[i][j] != seen[i][j] && (seen[i][j] || expected == TIGHT))
                faults += printf("%s %s (%d, %d)\n", name, seen[i][j] ? "lacks" : "has", i, j);
    return faults;
}

#define MARK(matrix, pattern)                                                                      \
    for (int k = 0; k < (pattern)->nonzeros; k++)                                                  \
    (matrix)[(pattern)->row[k]][(pattern)->column[k]] = 1

/* A point counts unless the values are refused there, which only a followed model may do. */
#define CHECK(expected, name)                                                                      \
    Model name;                                                                                    \
    static int check_##name(void) {                                                                \
        static Entries found, seen;                                                                \
        static double x[N], values[N * N];                                                         \
        static int refusals, point;                                                                \
        y[0] = work[0] = 7;                                                                        \
        struct name##_jacobian_pattern *first = name##_jacobian_pattern(N, x, y, next, work);      \
        struct name##_hessian_pattern *second = name##_hessian_pattern(N, x, y, next, work);       \
        static int faults;                                                                         \
        faults = y[0] != 7 || work[0] != 7 || (expected == COVERED && first->nonzeros > 50);       \
        MARK(found.jacobian, first);                                                               \
        MARK(found.hessian, second);                                                               \
        for (point = 0; point < POINTS; point++) {                                                 \
            choose_point(x);                                                                       \
            for (int i = 0; expected == FOLLOWED && point % 2 && i < N; i++)                       \
                x[i] = -fabs(x[i]);                                                                \
            memset(y, 0, sizeof y);                                                                \
            if (setjmp(refusal)) {                                                                 \
                refusals++;                                                                        \
                continue;                                                                          \
            }                                                                                      \
            name##_jacobian_sparse(N, x, y, next, work, first, values);                            \
            name##_hessian_sparse(N, x, y, next, work, x, second, values);                         \
            observe(name, x, &seen);                                                               \
        }                                                                                          \
        name##_jacobian_pattern_free(first);                                                       \
        name##_hessian_pattern_free(second);                                                       \
        faults += expected == FOLLOWED ? refusals > POINTS / 2 : refusals > 0;                     \
        if (faults)                                                                                \
            printf("%s has %d refusals, changes its arguments or is dense\n", #name, refusals);    \
        return faults + compare(#name "_jacobian", found.jacobian, seen.jacobian, expected) +      \
               compare(#name "_hessian", found.hessian, seen.hessian, expected);                   \
    }
#include "models.def"
#undef CHECK

int main(void) {
    int faults = 0;
#define CHECK(expected, name) faults += check_##name();
#include "models.def"
    return faults != 0;
}

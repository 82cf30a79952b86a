// A Lagrangian's Hessian, and an upwind scheme's Jacobian in both layouts. Each pattern is made at
// zero, and holds at other points. tests/cli/sparse.py builds this.
#include "by_columns.h"
#include "by_rows.h"
#include "check.h"
#include "lagrangian.h"

static void check_lagrangian(void) {
    enum { N = 50 };
    double x[N] = {0}, g[N], weights[N], values[2 * N];
    struct lagrangian_pattern *p = lagrangian_pattern(N, x, g);
    CHECK_EQUAL(p->nonzeros, N + N - 2);
    for (int i = 0; i < N; i++)
        x[i] = i + 1, weights[i] = 100 + i;
    CHECK_EQUAL(lagrangian_sparse(N, x, g, 0.5, weights, p, values), 1275 * 1275);
    for (int k = 0; k < p->nonzeros; k++) {
        int i = p->row[k], j = p->column[k];
        CHECK(i == j || i == j + 2);
        CHECK_EQUAL(values[k], i == j ? 3 * x[i] : 100 + j);
    }
    CHECK_EQUAL(g[1], 2 * 4 + 3);
    CHECK_EQUAL(weights[0], 100);
    lagrangian_pattern_free(p);
    lagrangian_pattern_free(NULL);
}

static double partial(int n, const double *u, int i, int j) {
    double left = i > 0 ? u[i - 1] : 0, right = i + 1 < n ? u[i + 1] : 0;
    if (j == i)
        return u[i] > 0 ? 2 * u[i] - left : right - 2 * u[i];
    if (u[i] > 0)
        return j == i - 1 ? -u[i] : 0;
    return j == i + 1 ? u[i] : 0;
}

#define CHECK_UPWIND(name, major)                                                                  \
    do {                                                                                           \
        enum { N = 200000 };                                                                       \
        static double u[N], r[N], values[3 * N];                                                   \
        struct name##_pattern *p = name##_pattern(N, u, r);                                        \
        CHECK(p->rows == N && p->columns == N && p->nonzeros == 3 * N - 2);                        \
        CHECK(p->start[0] == 0 && p->start[N] == p->nonzeros);                                     \
        for (int point = 1; point <= 2; point++) {                                                 \
            for (int i = 0; i < N; i++)                                                            \
                u[i] = (i % 13 * i * point + 3) % 17 - 8;                                          \
            name##_sparse(N, u, r, p, values);                                                     \
            for (int line = 0; line < N; line++)                                                   \
                for (int k = p->start[line]; k < p->start[line + 1]; k++) {                        \
                    CHECK_EQUAL(p->major[k], line);                                                \
                    CHECK_EQUAL(values[k], partial(N, u, p->row[k], p->column[k]));                \
                }                                                                                  \
        }                                                                                          \
        name##_pattern_free(p);                                                                    \
    } while (0)

int main(void) {
    check_lagrangian();
    CHECK_UPWIND(by_rows, row);
    CHECK_UPWIND(by_columns, column);
    return 0;
}

// Sparse matrices against dense ones: both modes at once, members, mixed types, a state that is
// changed in place, and infinite entries.
// adc: jacobian model.c -f arrow -f counted --wrt x --out y --size x[n] --size y[n] --sparse csc --vector-bytes 16 --width 2 -o arrow.c --header arrow.h
// adc: jacobian model.c -f rod --wrt r->u,r->kappa --out r->g --size r->u[r->n] --size r->g[r->n-2] --size r->flux[r->n] --sparse csr --vector-bytes 16 --width 2 -o rod_j.c --header rod_j.h
// adc: jacobian model.c -f rod --wrt r->u,r->kappa --out r->g --size r->u[r->n] --size r->g[r->n-2] --size r->flux[r->n] --direction forward --portable --width 1 -o rod_jd.c --header rod_jd.h
// adc: hessian model.c -f rod --wrt r->u,r->kappa --out r->g --size r->u[r->n] --size r->g[r->n-2] --size r->flux[r->n] --sparse csc --vector-bytes 16 --width 3 -o rod_h.c --header rod_h.h
// adc: hessian model.c -f rod --wrt r->u,r->kappa --out r->g --size r->u[r->n] --size r->g[r->n-2] --size r->flux[r->n] --portable --width 1 -o rod_hd.c --header rod_hd.h
// adc: jacobian model.c -f mixed --wrt state,gain,points,k --out y,state --size state[n] --size points[n] --size y[n] --sparse csr --index-type int64_t --vector-bytes 16 --width 2 -o mixed.c --header mixed.h
// adc: jacobian model.c -f mixed --wrt state,gain,points,k --out y,state --size state[n] --size points[n] --size y[n] --direction forward --portable --width 1 -o mixed_d.c --header mixed_d.h
// adc: jacobian model.c -f roots --out y --size x[n] --size y[n-1] --wrt x --direction forward --sparse csr --vector-bytes 16 -o roots_j.c --header roots_j.h
// adc: hessian model.c -f roots --out z,y --size x[n] --size y[n-1] --size z[1] --sparse csr --width 8 --strong-zero --vector-bytes 16 -o roots_h.c --header roots_h.h
// adc: jacobian model.c -f kinked --sparse csr --direction reverse --portable --width 1 -o kinked.c --header kinked.h
#include "check.h"
#include "model.h"

#include <string.h>

enum { N = 40, MOST = 4 * N };

static double values[MOST * MOST], dense[MOST * MOST];

// The values are those of the dense matrix, which has no others.
#define CHECK_AGAINST_DENSE(p, is_lower)                                                           \
    do {                                                                                           \
        for (int k = 0; k < (p)->nonzeros; k++) {                                                  \
            double *entry = &dense[(p)->row[k] * (p)->columns + (p)->column[k]];                   \
            CHECK(fabs(values[k] - *entry) < 1e-6 * (1 + fabs(*entry)));                           \
            *entry = 0;                                                                            \
        }                                                                                          \
        for (int i = 0; i < (p)->rows; i++)                                                        \
            for (int c = 0; c < ((is_lower) ? i + 1 : (p)->columns); c++)                          \
                CHECK_EQUAL(dense[i * (p)->columns + c], 0);                                       \
    } while (0)

static void fill(double *x, int count, double phase) {
    for (int i = 0; i < count; i++)
        x[i] = 2 + sin(i + phase);
}

#define CHECK_ARROW(name)                                                                          \
    do {                                                                                           \
        double x[N] = {0}, y[N] = {0}, want[N] = {0};                                              \
        struct name##_pattern *p = name##_pattern(N, x, y);                                        \
        CHECK_EQUAL(p->nonzeros, 3 * (N - 1));                                                     \
        for (int point = 0; point < 2; point++) {                                                  \
            fill(x, N, point);                                                                     \
            name##_sparse(N, x, y, p, values);                                                     \
            arrow(N, x, want);                                                                     \
            for (int i = 0; i < N; i++)                                                            \
                CHECK_CLOSE(y[i], want[i]);                                                        \
            for (int k = 0; k < p->nonzeros; k++) {                                                \
                int i = p->row[k], j = p->column[k];                                               \
                CHECK_CLOSE(values[k], !i ? 2 * x[j] : !j ? sin(x[i]) : x[0] * cos(x[i]));         \
            }                                                                                      \
        }                                                                                          \
        name##_pattern_free(p);                                                                    \
    } while (0)

static void check_rod(void) {
    double u[N] = {0}, flux[N], g[N], weights[N], gradient[N + 1], jacobian_sum = 0;
    Rod r = {N, 0, u, flux, g};
    struct rod_jacobian_pattern *j = rod_jacobian_pattern(&r);
    struct rod_hessian_pattern *h = rod_hessian_pattern(&r);
    CHECK(j->rows == N - 1 && j->columns == N + 1 && h->rows == N + 1);
    CHECK_EQUAL(j->nonzeros, N + 1 + 4 * (N - 2));
    r.kappa = 0.7;
    fill(u, N, 0);
    fill(weights, N, 5);
    CHECK_CLOSE(rod_jacobian_sparse(&r, j, values), rod_jacobian(&r, dense));
    for (int i = 0; i < N - 1; i++)
        jacobian_sum += (i ? weights[i - 1] : 0.25) * dense[i * (N + 1) + 7];
    CHECK_AGAINST_DENSE(j, 0);

    CHECK_CLOSE(rod_hessian_sparse(&r, 0.25, weights, h, values), rod(&r));
    rod_hessian(&r, 0.25, weights, gradient, dense);
    CHECK_WITHIN(gradient[7], jacobian_sum, 1e-10);
    CHECK_CLOSE(dense[N * (N + 1) + 7], gradient[7] / r.kappa); // All is linear in kappa.
    CHECK_AGAINST_DENSE(h, 1);
    rod_jacobian_pattern_free(j);
    rod_hessian_pattern_free(h);
}

static void check_mixed(void) {
    Point points[N];
    double state[N], copy[N];
    float y[N];
    for (int i = 0; i < N; i++)
        points[i] = (Point){(float)i / 8, i + 1, cos(i)};
    fill(state, N, 1);
    memcpy(copy, state, sizeof state);
    struct mixed_jacobian_pattern *p = mixed_jacobian_pattern(N, 2, points, state, y);
    CHECK(memcmp(copy, state, sizeof state) == 0);
    CHECK(p->rows == 2 * N + 1 && p->columns == 3 * N + 2);
    for (int point = 0; point < 2; point++) {
        CHECK_CLOSE(mixed_jacobian_sparse(N, 2, points, state, y, p, values),
                    mixed_jacobian(N, 2, points, copy, y, dense));
        CHECK_CLOSE(state[3], copy[3]);
        CHECK_AGAINST_DENSE(p, 0);
    }
    mixed_jacobian_pattern_free(p);
}

// The root's slope at 0 is infinite, and that stays in its own entry. A Hessian needs an option.
static void check_roots(void) {
    float x[N], y[N], z, weights[N], entries[MOST];
    for (int i = 0; i < N; i++)
        x[i] = i == 5 ? 0 : 4, weights[i] = (float)i + 1;
    struct roots_jacobian_pattern *j = roots_jacobian_pattern(N, x, y, &z);
    roots_jacobian_sparse(N, x, y, &z, j, entries);
    for (int k = j->start[1]; k < j->nonzeros; k++) {
        int i = j->row[k] - 1;
        CHECK_EQUAL(entries[k], j->column[k] > i ? x[i] : i == 5 ? INFINITY : 0.25 + x[i + 1]);
    }
    struct roots_hessian_pattern *h = roots_hessian_pattern(N, x, y, &z);
    CHECK_EQUAL(h->nonzeros, 2 * (N - 1) + 1);
    roots_hessian_sparse(N, x, y, &z, 3, &(float){7}, weights, h, entries);
    for (int k = 0; k < h->nonzeros; k++) {
        int i = h->row[k], column = h->column[k];
        if (i == 5 && column == 5)
            CHECK(!isfinite(entries[k]));
        else
            CHECK_EQUAL(entries[k], i == column       ? 6 - weights[i] / 32
                                    : i == column + 1 ? weights[column]
                                                      : 7);
    }
    roots_jacobian_pattern_free(j);
    roots_hessian_pattern_free(h);
}

// The slope by x is -1/2, the limit of zero times infinity. It may be NaN, but not 0.
static void check_limit(void) {
    struct kinked_jacobian_pattern *p = kinked_jacobian_pattern(1, 1);
    kinked_jacobian_sparse(0, 1, p, values);
    CHECK(p->nonzeros == 2 && (isnan(values[0]) || values[0] == -0.5) && values[1] == 1);
    kinked_jacobian_pattern_free(p);
}

int main(void) {
    CHECK_ARROW(arrow_jacobian);
    CHECK_ARROW(counted_jacobian);
    CHECK_EQUAL(calls, 2);
    check_rod();
    check_mixed();
    check_roots();
    check_limit();
    return 0;
}

// Every batch equals the loop over its items, at every count up to a few groups.
// adc: batch items.c -f collatz -f divided -f turned -f walked -f fibonacci -f logged --width 8 -o a.c --header a.h
// adc: batch items.c -f filled -f applied -f precise --width 4 -o b.c --header b.h
// adc: batch items.c -f looked_up -f window --uniform table,x --width 16 -o c.c --header c.h
// adc: batch items.c -f tallied -f summed --uniform n,sums,counts,total --width 8 -o d.c --header d.h
// adc: batch items.c -f misfit --grad --wrt w --uniform n,w --width 8 -o e.c --header e.h
// adc: batch items.c -f misfit --grad --wrt w --uniform n,w,d_w --name total_grad -o f.c --header f.h
// adc: batch items.c -f collatz --portable --name portable_batch -o g.c --header g.h
// adc: grad items.c -f misfit --wrt w -o h.c --header h.h
#include "check.h"
#include "items.h"

#include <limits.h>
#include <stddef.h>
#include <string.h>

void collatz_batch(size_t count, const int *n, const double *x, double *result);
void portable_batch(size_t count, const int *n, const double *x, double *result);
void divided_batch(size_t count, const int *a, const int *b, const double *huge, int *result);
void looked_up_batch(size_t count, const double *table, const int *index, const bool *is_valid,
                     double *result);
void window_batch(size_t count, const double *x, const int *from, const int *to, double *result);
void turned_batch(size_t count, const Point *p, const float *angle, Point *result);
void walked_batch(size_t count, const Node *node, ptrdiff_t node_stride, double *result);
void fibonacci_batch(size_t count, const int *n, const double *x, double *result);
void logged_batch(size_t count, const double *x, double *result);
void filled_batch(size_t count, const int *n, const double *a, double *y, ptrdiff_t y_stride);
void applied_batch(size_t count, double (*const *function)(double), const double *x,
                   double *result);
void precise_batch(size_t count, const long double *x, const unsigned char *steps,
                   long double *result);
void tallied_batch(size_t count, const double *x, double *sums, int *counts);
void summed_batch(size_t count, int n, const double *x, ptrdiff_t x_stride, double *total);
double misfit_grad(int n, const double *w, double *d_w, const double *row, double target);
void misfit_grad_batch(size_t count, int n, const double *w, double *d_w, ptrdiff_t d_w_stride,
                       const double *row, ptrdiff_t row_stride, const double *target,
                       double *result);
void total_grad(size_t count, int n, const double *w, double *d_w, const double *row,
                ptrdiff_t row_stride, const double *target, double *result);

enum { MOST = 35, ROW = 5 };

static int small[MOST], other[MOST];
static double x[MOST], rows[MOST][ROW], result[MOST + 1];

static void check_branches(size_t count) {
    double portable[MOST];
    result[count] = 99;
    collatz_batch(count, small, x, result);
    portable_batch(count, small, x, portable);
    for (size_t i = 0; i < count; i++)
        CHECK(result[i] == collatz(small[i], x[i]) && portable[i] == result[i]);
    CHECK_EQUAL(result[count], 99);

    window_batch(count, x, other, small, result);
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(result[i], window(x, other[i], small[i]));
    fibonacci_batch(count, small, x, result);
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(result[i], fibonacci(small[i], x[i]));
}

static void check_idle_lanes(size_t count) {
    int a[MOST], b[MOST], index[MOST], quotient[MOST];
    double huge[MOST];
    bool is_valid[MOST];
    for (int i = 0; i < MOST; i++) {
        a[i] = i % 3 ? i : INT_MAX / 2, b[i] = i % 4 * 7 - 7, huge[i] = i % 2 ? 1e300 : x[i];
        is_valid[i] = i % 5 > 1, index[i] = is_valid[i] ? i : INT_MIN;
    }
    divided_batch(count, a, b, huge, quotient);
    looked_up_batch(count, x, index, is_valid, result);
    for (size_t i = 0; i < count; i++)
        CHECK(quotient[i] == divided(a[i], b[i], huge[i]) && result[i] == (is_valid[i] ? x[i] : 0));
}

static void check_types(size_t count) {
    Point points[MOST], moved[MOST];
    Node nodes[MOST];
    float angles[MOST];
    long double wide[MOST], wide_result[MOST];
    unsigned char steps[MOST];
    double (*functions[MOST])(double);
    for (int i = 0; i < MOST; i++) {
        points[i] = (Point){x[i], i}, angles[i] = (float)x[i], wide[i] = x[i] / 7.0L;
        nodes[i] = (Node){i % 6 ? &nodes[i - 1] : NULL, x[i]};
        steps[i] = (unsigned char)small[i], functions[i] = i % 2 ? sin : exp;
    }
    turned_batch(count, points, angles, moved);
    precise_batch(count, wide, steps, wide_result);
    walked_batch(count, nodes + MOST - 1, -1, result);
    for (size_t i = 0; i < count; i++) {
        Point want = turned(points[i], angles[i]);
        CHECK(moved[i].x == want.x && moved[i].y == want.y && points[i].x == x[i]);
        CHECK_EQUAL(wide_result[i], precise(wide[i], steps[i]));
        CHECK_EQUAL(result[i], walked(nodes + MOST - 1 - i));
    }
    applied_batch(count, functions, x, result);
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(result[i], applied(functions[i], x[i]));
}

static void check_effects(size_t count) {
    double seen[64], got[MOST][ROW], want[MOST][ROW];
    calls = 0;
    logged_batch(count, x, result);
    memcpy(seen, history, sizeof seen);
    calls = 0;
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(result[i], logged(x[i]));
    for (int i = 0; i < 64; i++)
        CHECK_EQUAL(seen[i], history[i]);

    for (ptrdiff_t stride = 0; stride <= ROW; stride += ROW) {
        memcpy(got, rows, sizeof rows);
        memcpy(want, rows, sizeof rows);
        filled_batch(count, other, x, (double *)got, stride);
        for (size_t i = 0; i < count; i++)
            filled(other[i], x[i], want[stride ? i : 0]);
        for (int i = 0; i < MOST * ROW; i++)
            CHECK_EQUAL(got[i / ROW][i % ROW], want[i / ROW][i % ROW]);
    }
}

static void check_sums(size_t count) {
    double sums[2][2] = {0}, totals[2][ROW] = {0};
    int counts[2][2] = {0};
    tallied_batch(count, x, sums[0], counts[0]);
    summed_batch(count, ROW, (double *)rows, ROW, totals[0]);
    for (size_t i = 0; i < count; i++) {
        tallied(x[i], sums[1], counts[1]);
        summed(ROW, rows[i], totals[1]);
    }
    for (int i = 0; i < ROW; i++) {
        CHECK_CLOSE(sums[0][i % 2], sums[1][i % 2]);
        CHECK_EQUAL(counts[0][i % 2], counts[1][i % 2]);
        CHECK_CLOSE(totals[0][i], totals[1][i]);
    }
}

static void check_gradients(size_t count) {
    static const double w[ROW] = {0.3, -0.6, 0.9, 0.2, -0.4};
    double each[MOST][ROW] = {0}, sum[ROW] = {0}, wanted_sum[ROW] = {0}, again[MOST];
    misfit_grad_batch(count, ROW, w, (double *)each, ROW, (double *)rows, ROW, x, result);
    total_grad(count, ROW, w, sum, (double *)rows, ROW, x, again);
    for (size_t i = 0; i < count; i++) {
        double d_w[ROW] = {0};
        CHECK_EQUAL(result[i], misfit_grad(ROW, w, d_w, rows[i], x[i]));
        CHECK_EQUAL(again[i], result[i]);
        for (int j = 0; j < ROW; j++) {
            CHECK_CLOSE(each[i][j], d_w[j]);
            wanted_sum[j] += d_w[j];
        }
    }
    for (int j = 0; j < ROW; j++)
        CHECK_CLOSE(sum[j], wanted_sum[j]);
}

int main(void) {
    for (int i = 0; i < MOST; i++) {
        small[i] = i * 7 % 12, other[i] = i * 5 % 6, x[i] = 3 * sin(i * i + 1);
        for (int j = 0; j < ROW; j++)
            rows[i][j] = cos(i * ROW + j * j);
    }
    for (size_t count = 0; count <= MOST; count++) {
        check_branches(count);
        check_idle_lanes(count);
        check_types(count);
        check_effects(count);
        check_sums(count);
        check_gradients(count);
    }
    return 0;
}

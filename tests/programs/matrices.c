// Jacobians of every shape, in each way that they are filled, and Hessians.
// adc: jacobian matrices.c -f chain --size x[n] --size y[m] -o any.c --header any.h
// adc: jacobian matrices.c -f chain --wrt x,k --out y --size x[3] --size y[2] --name fixed -o fixed.c
// adc: jacobian matrices.c -f chain --size x[n] --size y[m] --column-major --direction reverse --width 3 --name by_columns -o by_columns.c --header by_columns.h
// adc: jacobian matrices.c -f advance --wrt state,drag --out state --size state[2] -o advance.c
// adc: hessian matrices.c -f bowl --size x[n] -o bowl.c --header bowl.h
// adc: hessian matrices.c -f swing --strong-zero -o swing.c
// adc: hessian matrices.c -f binned --size x[n] --width 1 -o binned.c
#include "check.h"

#include <stddef.h>

int calls;
float drag = 0.5F;

double chain(double k, int n, const double *x, int m, double *y) {
    calls++;
    for (int i = 0; i < m; i++)
        y[i] = k * x[i % n] * x[(i + 1) % n];
    return k * k;
}

void advance(float *state) {
    state[0] += state[1];
    state[1] *= drag;
}

double bowl(int n, const double *x) {
    double sum = 0;
    calls++;
    for (int i = 0; i + 1 < n; i++)
        sum += x[i] * x[i] * x[i + 1];
    return sum;
}

// At 0 and 1, each first derivative is exactly zero.
double swing(double angle, float fitted) { return sin(angle) * sin(angle) + pow(fitted - 1.0, 2); }

// Nothing overwrites the bins, so their adjoints are not zero when a pass ends.
double binned(int n, const double *x) {
    double *bins = calloc(n, sizeof *bins), sum = 0;
    for (int i = 0; i < n; i++)
        bins[i / 2] += x[i];
    for (int i = 0; i < n; i++)
        sum += bins[i] * bins[i];
    free(bins);
    return sum;
}

double binned_hessian(int n, const double *x, double *gradient, double *hessian);
double chain_jacobian(double k, int n, const double *x, int m, double *y, double *jacobian);
double fixed(double k, int n, const double *x, int m, double *y, double *jacobian);
double by_columns(double k, int n, const double *x, int m, double *y, double *jacobian,
                  size_t leading_dimension);
void advance_jacobian(float *state, float *jacobian);
double bowl_hessian(int n, const double *x, double *gradient, double *hessian);
double swing_hessian(double angle, float fitted, double *gradient, double *hessian);

enum { MOST = 11 };
static const double x[MOST] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31};

static double chain_entry(int n, int row, int column) {
    int first = (row - 1) % n, second = row % n;
    if (row == 0 || column == 0)
        return row ? x[first] * x[second] : 8 * !column;
    return 4 * ((column - 1 == first) * x[second] + (column - 1 == second) * x[first]);
}

static void check_shape(int n, int m) {
    double y[MOST], by_row[(MOST + 1) * (MOST + 1)], by_column[(MOST + 2) * (MOST + 1)];
    calls = 0;
    CHECK_EQUAL(chain_jacobian(4, n, x, m, y, by_row), 16);
    CHECK_EQUAL(by_columns(4, n, x, m, y, by_column, MOST + 2), 16);
    CHECK(calls == 2 && (m == 0 || y[0] == 4 * x[0] * x[1 % n]));
    for (int row = 0; row <= m; row++)
        for (int column = 0; column <= n; column++) {
            CHECK_EQUAL(by_row[row * (n + 1) + column], chain_entry(n, row, column));
            CHECK_EQUAL(by_column[row + column * (MOST + 2)], chain_entry(n, row, column));
        }
}

static void check_hessians(void) {
    double gradient[MOST], hessian[MOST * MOST];
    calls = 0;
    double value = bowl_hessian(MOST, x, gradient, hessian);
    CHECK(calls == 1 && value == bowl(MOST, x) && gradient[1] == 4 + 30);
    for (int i = 0; i < MOST; i++)
        for (int k = 0; k < MOST; k++) {
            double beside = abs(i - k) == 1 ? 2 * x[i < k ? i : k] : 0;
            CHECK_EQUAL(hessian[i * MOST + k], i == k && i + 1 < MOST ? 2 * x[i + 1] : beside);
        }
    CHECK_EQUAL(swing_hessian(0, 1, gradient, hessian), 0);
    CHECK(gradient[0] == 0 && gradient[1] == 0);
    CHECK(hessian[0] == 2 && hessian[1] == 0 && hessian[2] == 0 && hessian[3] == 2);
}

int main(void) {
    check_shape(2, MOST);
    check_shape(MOST, 2);
    check_shape(7, 7);
    check_shape(1, 0);

    double y[2], small[3 * 4];
    CHECK_EQUAL(fixed(4, 3, x, 2, y, small), 16);
    for (int i = 0; i < 3 * 4; i++)
        CHECK_EQUAL(small[i], chain_entry(3, i / 4, (i + 1) % 4));

    float state[] = {1, 6}, step[2 * 3];
    advance_jacobian(state, step);
    CHECK(state[0] == 7 && state[1] == 3 && step[0] == 1 && step[1] == 1 && step[2] == 0);
    CHECK(step[3] == 0 && step[4] == 0.5 && step[5] == 6);
    check_hessians();

    double gradient[4], curvature[4 * 4];
    binned_hessian(4, x, gradient, curvature);
    for (int i = 0; i < 4 * 4; i++)
        CHECK_EQUAL(curvature[i], i / 8 == i % 4 / 2 ? 2 : 0);
    return 0;
}

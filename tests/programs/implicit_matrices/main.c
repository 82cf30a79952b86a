// Each way of solving an implicit rule's linear system. The solvers are handed their solution, and
// each derivative is checked by multiplying it with the matrix.
// adc: vjp model.c -f in_doubles -f in_floats -f by_own_solver --wrt b --out u --rule implicit:solve_floats(u[a->n])=defect_floats --rule implicit:solve_diagonal(u[a->n])=defect -o vjp.c
// adc: jvp model.c -f in_doubles --wrt b --out u --rule implicit:solve_diagonal(u[a->n])=defect -o jvp.c
#include "model.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST = 400 };

void in_doubles_vjp(const Matrix *a, const double *b, double *d_b, double *u, double *d_u);
void in_doubles_jvp(const Matrix *a, const double *b, const double *d_b, double *u, double *d_u);
void in_floats_vjp(const Matrix *a, const float *b, float *d_b, float *u, float *d_u);
void by_own_solver_vjp(const Matrix *a, const double *b, double *d_b, double *u, double *d_u);
extern int diagonal_solves;

void solve(const Matrix *a, const double *b, double *u) { (void)a, (void)b, (void)u; }
void solve_floats(const Matrix *a, const float *b, float *u) { (void)a, (void)b, (void)u; }
void solve_diagonal(const Matrix *a, const double *b, double *u) { (void)a, (void)b, (void)u; }

static int rows[6 * MOST], columns[6 * MOST], failures;
static double values[6 * MOST];

static void add(Matrix *a, int i, int j, double value) {
    if (j < 0 || j >= a->n || value == 0)
        return;
    rows[a->count] = i;
    columns[a->count] = j;
    values[a->count++] = value;
}

// Five diagonals, of which the outer two lie `reach` from the middle one.
static Matrix stencil(int n, int reach, double middle, double before, double after) {
    Matrix a = {n, 0, rows, columns, values};
    for (int i = 0; i < n; i++) {
        add(&a, i, i, middle);
        add(&a, i, i - 1, before);
        add(&a, i, i - reach, before);
        add(&a, i, i + 1, after);
        add(&a, i, i + reach, after);
    }
    return a;
}

static void multiply(const Matrix *a, int is_transposed, const double *x, double *y) {
    memset(y, 0, a->n * sizeof *y);
    for (int k = 0; k < a->count; k++)
        y[is_transposed ? columns[k] : rows[k]] +=
            values[k] * x[is_transposed ? rows[k] : columns[k]];
}

static void expect_near(const char *name, int n, const double *found, const double *wanted,
                        double tolerance) {
    for (int i = 0; i < n; i++)
        if (!(fabs(found[i] - wanted[i]) <= tolerance)) {
            printf("%s: element %d is %.12g, not %.12g\n", name, i, found[i], wanted[i]);
            failures++;
            return;
        }
}

static void make_up(int n, double *x, double frequency) {
    for (int i = 0; i < n; i++)
        x[i] = 1 + sin(frequency * i * i);
}

static void check(const char *name, Matrix a, double tolerance) {
    double u[MOST], b[MOST], wanted[MOST], seed[MOST], found[MOST] = {0};
    make_up(a.n, u, 1);
    make_up(a.n, wanted, 2);
    multiply(&a, 0, u, b);
    multiply(&a, 1, wanted, seed);
    in_doubles_vjp(&a, b, found, u, seed);
    expect_near(name, a.n, found, wanted, tolerance);
    multiply(&a, 0, wanted, seed);
    make_up(a.n, found, 3); // The tangent of the guess counts for nothing.
    in_doubles_jvp(&a, b, seed, u, found);
    expect_near(name, a.n, found, wanted, tolerance);
}

static void check_floats(const char *name, Matrix a) {
    double wanted[MOST], product[MOST], transposed[MOST];
    float u[MOST], b[MOST], seed[MOST], found[MOST] = {0};
    make_up(a.n, wanted, 2);
    multiply(&a, 0, wanted, product);
    multiply(&a, 1, wanted, transposed);
    for (int i = 0; i < a.n; i++)
        u[i] = (float)wanted[i], b[i] = (float)product[i], seed[i] = (float)transposed[i];
    in_floats_vjp(&a, b, found, u, seed);
    for (int i = 0; i < a.n; i++)
        product[i] = found[i];
    expect_near(name, a.n, product, wanted, 1e-3);
}

static void check_own_solver(void) {
    Matrix a = stencil(2, 1, 4, 0, 0);
    double u[] = {1, 2}, b[] = {4, 8}, seed[] = {2, 1}, found[2] = {0};
    by_own_solver_vjp(&a, b, found, u, seed);
    expect_near("the user's solver", 2, found, (double[]){0.5, 0.25}, 0);
    failures += diagonal_solves != 1;
}

static Matrix with_far_entry(Matrix a) {
    add(&a, 7, a.n - 9, 0.5);
    return a;
}

// Its rows and its columns have units that differ by as much as `ratio`.
static Matrix in_mixed_units(Matrix a, double ratio) {
    for (int k = 0; k < a.count; k++)
        values[k] *= rows[k] % 3 ? 1 : ratio;
    return a;
}

// Its eigenvalues surround zero, so that no short recurrence converges.
static Matrix cycle(int n, int step) {
    Matrix a = {n, 0, rows, columns, values};
    for (int i = 0; i < n; i++)
        add(&a, i, (i + step) % n, 2);
    return a;
}

int main(void) {
    check("empty", stencil(0, 1, 2, 0, 0), 0);
    check("one unknown", stencil(1, 1, 2, 0, 0), 1e-15);
    check("dense, with no diagonal", stencil(12, 3, 0, -1, 2), 1e-10);
    check("dense, in mixed units", in_mixed_units(stencil(12, 3, 5, -1, 2), 1e6), 1e-8);
    check("narrow band", stencil(MOST, 2, 0.3, -1, 1), 1e-10);
    check("narrow band but for one entry", with_far_entry(stencil(MOST, 2, 5, -1, -1)), 1e-7);
    check("positive definite", stencil(MOST, 20, 4, -1, -1), 1e-7);
    check("symmetric and indefinite", stencil(MOST, 20, 3, -1, -1), 1e-5);
    check("unsymmetric", stencil(MOST, 20, 4, -1.5, -0.5), 1e-7);
    check("nearly skew", stencil(MOST, 20, 0.05, -1, 1), 1e-6);
    check("in mixed units", in_mixed_units(stencil(MOST, 20, 5, -1, -1), 1e5), 1e-4);
    check("a periodic band", cycle(MOST - 1, 2), 1e-14);
    check("a cycle", cycle(120, 49), 1e-7);
    check_floats("dense floats", stencil(12, 3, 5, -1, 2));
    check_floats("symmetric floats", stencil(MOST, 20, 4, -1, -1));
    check_floats("unsymmetric floats", stencil(MOST, 20, 4, -1.5, -0.5));
    check_own_solver();
    return failures;
}

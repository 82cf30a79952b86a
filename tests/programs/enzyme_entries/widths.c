// Several directions at once, each with shadows of its own.
#include "check.h"
#include "enzyme.h"

static int calls;

static double f(double x, double y) { return x * x * y; }

// It may run only once: it counts, and changes its input.
static double step(double *x, int n, double rate) {
    calls++;
    double *old = malloc(n * sizeof *old), sum = 0;
    for (int i = 0; i < n; i++)
        old[i] = x[i];
    for (int i = 0; i < n; i++)
        sum += x[i] = rate * old[i] * old[(i + 1) % n];
    free(old);
    return sum;
}

struct model {
    double *weights, bias;
};

static double predict(const struct model *m) { return m->weights[0] * m->weights[1] * m->bias; }

void check_widths(void) {
    CHECK_EQUAL(fourth_slope(2), 32);
    Two tangents = __enzyme_fwddiff2(f, enzyme_width, 2, 3.0, 1.0, 0.0, 2.0, 0.0, 1.0);
    CHECK(tangents.a == 12 && tangents.b == 9);
    struct four adjoints = __enzyme_autodiff4(f, enzyme_width, 2, 3.0, 2.0);
    CHECK(adjoints.v[0] == 12 && adjoints.v[1] == 12 && adjoints.v[2] == 9 && adjoints.v[3] == 9);
    CHECK_EQUAL(__enzyme_fwddiff3(f, enzyme_width, 3, 3.0, 1.0, 2.0, 3.0, enzyme_const, 2.0).c, 36);

    double x[] = {1, 2, 3}, u[] = {1, 0, 0}, v[] = {0, 1, 0};
    tangents = __enzyme_fwddiff2(step, enzyme_width, 2, x, u, v, 3, 2.0, 0.0, 1.0);
    CHECK(calls == 1 && x[1] == 12 && tangents.a == 10 && tangents.b == 19);
    CHECK(u[0] == 4 && u[1] == 0 && u[2] == 6 && v[0] == 4 && v[1] == 12 && v[2] == 3);

    double y[] = {1, 2, 3}, seeds[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    struct three rates = __enzyme_autodiff3(step, enzyme_width, 3, enzyme_const_return, enzyme_dupv,
                                            sizeof *seeds, y, seeds, 3, 2.0);
    CHECK(calls == 2 && y[1] == 12 && rates.a == 2 && rates.b == 6 && rates.c == 3);
    CHECK(seeds[0][0] == 4 && seeds[0][1] == 2 && seeds[1][2] == 4 && seeds[2][0] == 6);

    double z[] = {1, 2, 3}, directions[2][3] = {{1, 0, 0}, {0, 1, 0}};
    tangents = __enzyme_fwddiff2(step, enzyme_width, 2, enzyme_dupnoneedv, sizeof *directions, z,
                                 directions, 3, enzyme_const, 2.0);
    CHECK(tangents.a == 10 && tangents.b == 8);

    struct model m = {(double[]){2, 3}, 5}, first = {(double[]){0, 0}, 0};
    struct model second = {(double[]){1, 1}, 1};
    __enzyme_autodiff(predict, enzyme_width, 2, &m, &first, &second);
    CHECK(first.weights[0] == 15 && first.bias == 6 && second.weights[1] == 11);
}

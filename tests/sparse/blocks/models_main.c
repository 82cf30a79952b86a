/* Compares each model's sparse matrices with its dense ones, at several points and with two tables.
   `models.def` lists the models. */
#include "dense_hessian.h"
#include "dense_jacobian.h"
#include "hessian.h"
#include "jacobian.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 11, SIZE = 4 * N };

#define MODEL(name) double name(int, const int *, const double *, double *);
#include "models.def"
#undef MODEL

static int table[SIZE], failures;
static double x[SIZE], g[SIZE], wanted_g[SIZE], weights[SIZE], gradient[SIZE];
static double dense[(SIZE + 1) * SIZE], values[(SIZE + 1) * SIZE];

static void move_to(int point) {
    for (int i = 0; i < SIZE; i++) {
        x[i] = sin(1.3 * i * (point + 1) + 0.4);
        weights[i] = cos(i + point);
        g[i] = wanted_g[i] = i;
    }
}

static void compare(const char *name, int is_lower, int count, const int *row, const int *column) {
    for (int k = 0; k < count; k++)
        dense[row[k] * SIZE + column[k]] -= values[k];
    for (int i = 0; i < SIZE + !is_lower; i++)
        for (int j = 0; j < (is_lower ? i + 1 : SIZE); j++)
            if (!(fabs(dense[i * SIZE + j]) < 1e-10) && failures++ < 10)
                printf("%s: entry %d, %d is off by %g\n", name, i, j, dense[i * SIZE + j]);
    if (memcmp(g, wanted_g, sizeof g) != 0 && failures++ < 10)
        printf("%s: the outputs are not the function's\n", name);
}

#define TEST(name, matrix, is_lower, dense_arguments, ...)                                         \
    {                                                                                              \
        struct name##_##matrix##_pattern *p = name##_##matrix##_pattern(N, table, x, g);           \
        for (int point = 0; point < 3; point++) {                                                  \
            move_to(point);                                                                        \
            name##_##matrix dense_arguments;                                                       \
            move_to(point);                                                                        \
            failures += name(N, table, x, wanted_g) !=                                             \
                        name##_##matrix##_sparse(N, table, x, __VA_ARGS__, p, values);             \
            compare(#name " " #matrix, is_lower, p->nonzeros, p->row, p->column);                  \
        }                                                                                          \
        name##_##matrix##_pattern_free(p);                                                         \
    }

int main(void) {
    for (int stride = 1; stride < 3; stride++) {
        for (int i = 0; i < SIZE; i++)
            table[i] = (i / stride * (i / stride) * 7 + i / 3 + 1) % N;
#define MODEL(name)                                                                                \
    TEST(name, jacobian, 0, (N, table, x, g, dense), g)                                            \
    TEST(name, hessian, 1, (N, table, x, g, 0.7, weights, gradient, dense), g, 0.7, weights)
#include "models.def"
    }
    return failures != 0;
}

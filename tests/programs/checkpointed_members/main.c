// A checkpointed loop swaps arrays behind two structs, which are the caller's or the function's
// own.
// adc: grad rod.c -f owned -f repeated -o owned.c --header owned.h
// adc: grad rod.c -f owned -O0 --name plain -o plain.c --header plain.h
// adc: vjp rod.c -f owned --split --keep-arguments -o split.c --header split.h
// adc: grad rod.c -f callers --size 'rod->grid->u[rod->grid->n]' --size 'rod->grid->u_new[rod->grid->n]' --size 'rod->probe[1]' -o callers.c --header callers.h
// adc: grad rod.c -f by_value --size grid.u[grid.n] --size grid.u_new[grid.n] -o by_value.c --header by_value.h
#include "by_value.h"
#include "callers.h"
#include "check.h"
#include "owned.h"
#include "plain.h"
#include "split.h"

enum { N = 4 };

static const double start[N] = {0.9, 0.4, 0.7, 0.2}, kappa[N] = {0.3, 0.2, 0.4, 0.1};

// The inputs are the start and then kappa.
static double value(const double *x, int steps, int has_probe) {
    double u[N], u_new[N], probe = 0.5;
    for (int i = 0; i < N; i++)
        u[i] = x[i];
    return callers(&(Rod){&(Grid){N, u, u_new}, x + N, 0.5, has_probe ? &probe : NULL}, steps);
}

static void compare(const double *gradient, int steps, int has_probe) {
    for (int i = 0; i < 2 * N; i++) {
        double x[2 * N];
        for (int j = 0; j < 2 * N; j++)
            x[j] = j < N ? start[j] : kappa[j - N];
        x[i] += 1e-6;
        double above = value(x, steps, has_probe);
        x[i] -= 2e-6;
        CHECK(fabs((above - value(x, steps, has_probe)) / 2e-6 - gradient[i]) < 1e-7);
    }
}

static void own_struct(int steps) {
    double d[4][2 * N] = {{0}};
    owned_grad(N, start, d[0], kappa, d[0] + N, steps);
    plain(N, start, d[1], kappa, d[1] + N, steps);
    repeated_grad(N, start, d[3], kappa, d[3] + N, steps);
    struct owned_vjp_tape *tape;
    owned_vjp_forward(N, start, d[2], kappa, d[2] + N, steps, &tape);
    owned_vjp_reverse(tape, 1);
    owned_vjp_free(tape);
    for (int i = 0; i < 4; i++)
        compare(d[i], steps, 0);
}

static void callers_struct(int steps, int has_probe) {
    double u[N], u_new[N] = {0}, d[2 * N] = {0}, d_new[N] = {0}, probe = 0.5, d_probe = 0;
    for (int i = 0; i < N; i++)
        u[i] = start[i];
    Grid grid = {N, u, u_new}, d_grid = {0, d, d_new};
    Rod rod = {&grid, kappa, 0.5, has_probe ? &probe : NULL};
    Rod d_rod = {&d_grid, d + N, 0, has_probe ? &d_probe : NULL};
    double result = callers_grad(&rod, &d_rod, steps);
    compare(d, steps, has_probe);
    CHECK(grid.u == (steps % 2 ? u_new : u));
    CHECK(result == grid.u[N - 1] * rod.time + (has_probe ? probe : 0));
}

static void struct_by_value(void) {
    double u = 3, u_new = 0, d_u = 0, d_new = 0, d_rate = 0;
    by_value_grad((Grid){1, &u, &u_new}, &(Grid){0, &d_u, &d_new}, 2, &d_rate);
    CHECK_EQUAL(d_u, 32);
    CHECK_EQUAL(d_rate, 5 * 16 * 3);
}

int main(void) {
    struct_by_value();
    for (int steps = 0; steps < 12; steps++) {
        own_struct(steps);
        callers_struct(steps, steps % 3 == 0);
    }
    return 0;
}

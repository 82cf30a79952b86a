// Wide and split derivatives of shared.c agree with the gradient, and its own jvp with the hvp.
#include "../harness/check.h"

enum { N = 19, SIZE = 2 * N + 2, WIDTH = 4 };

typedef struct {
    double x[SIZE], y[SIZE], d_x[SIZE * WIDTH], d_y[SIZE * WIDTH];
    double v_x[SIZE], v_y[SIZE], hv_x[SIZE], hv_y[SIZE];
} Arrays;

static Arrays arrays(void) {
    Arrays a = {0};
    for (int i = 0; i < SIZE; i++) {
        a.x[i] = a.v_y[i] = 0.55 + 0.45 * sin(1.7 * i);
        a.y[i] = a.v_x[i] = cos(i);
    }
    return a;
}

#define CHECK_MODES(f)                                                                             \
    do {                                                                                           \
        struct f##_vjp_tape *tape;                                                                 \
        double f##_grad(int, const double *, double *, double *, double *);                        \
        double f##_vjp(int, const double *, double *, double *, double *, const double *);         \
        double f##_vjp_forward(int, const double *, double *, double *, double *,                  \
                               struct f##_vjp_tape **);                                            \
        void f##_vjp_reverse(struct f##_vjp_tape *, double), f##_vjp_free(struct f##_vjp_tape *);  \
        double f##_hvp(int, const double *, double *, const double *, double *, double *,          \
                       double *, double *, double *);                                              \
        double f##_grad_jvp(int, const double *, const double *, double *, double *, double *,     \
                            double *, double *, double *, double *);                               \
        Arrays plain = arrays(), wide = plain, split = plain, once = plain, twice = plain;         \
        double value = f##_grad(N, plain.x, plain.d_x, plain.y, plain.d_y), slope = 0;             \
        CHECK_CLOSE(f##_vjp(N, wide.x, wide.d_x, wide.y, wide.d_y, (double[]){1, 2, 3, 4}),        \
                    value);                                                                        \
        CHECK_CLOSE(f##_vjp_forward(N, split.x, split.d_x, split.y, split.d_y, &tape), value);     \
        f##_vjp_reverse(tape, 1);                                                                  \
        f##_vjp_free(tape);                                                                        \
        f##_hvp(N, once.x, once.d_x, once.v_x, once.hv_x, once.y, once.d_y, once.v_y, once.hv_y);  \
        f##_grad_jvp(N, twice.x, twice.v_x, twice.d_x, twice.hv_x, twice.y, twice.v_y, twice.d_y,  \
                     twice.hv_y, &slope);                                                          \
        check_arrays(&plain, &wide, &split, &once, &twice);                                        \
    } while (0)

static void check_arrays(const Arrays *plain, const Arrays *wide, const Arrays *split,
                         const Arrays *once, const Arrays *twice) {
    CHECK(plain->d_x[2] != 0);
    for (int i = 0; i < SIZE; i++) {
        CHECK_WITHIN(wide->d_x[i * WIDTH + 2], 3 * plain->d_x[i], 1e-9);
        CHECK_WITHIN(split->d_x[i], plain->d_x[i], 1e-9);
        CHECK_WITHIN(twice->hv_x[i], once->hv_x[i], 1e-9);
    }
}

int main(void) {
    CHECK_MODES(pairs);
    CHECK_MODES(own_tapes);
    CHECK_MODES(recursion);
    return 0;
}

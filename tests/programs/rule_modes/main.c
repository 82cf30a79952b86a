// Rules of each kind, a likeness and a constant, in every mode.
// adc: grad model.c -f scalars -f clipped -o grad.c --header grad.h
// adc: jvp model.c -f scalars -o jvp.c --header jvp.h
// adc: jvp model.c -f scalars --width 2 --split --name ahead -o ahead.c --header ahead.h
// adc: vjp model.c -f scalars --width 2 --split --name back -o back.c --header back.h
// adc: hvp model.c -f scalars -o hvp.c --header hvp.h
// adc: jacobian model.c -f scalars --size x[2] -o jacobian.c --header jacobian.h
// adc: hessian model.c -f scalars --size x[2] --width 2 -o hessian.c --header hessian.h
// adc: grad model.c -f arrays --rule split:squares=squares,jvp:squares=squares_jvp -o arrays_grad.c --header arrays_grad.h
// adc: jvp model.c -f arrays --rule split:squares=squares,jvp:squares=squares_jvp -o arrays_jvp.c --header arrays_jvp.h
// adc: hvp model.c -f arrays --rule split:squares=squares,jvp:squares=squares_jvp -o arrays_hvp.c --header arrays_hvp.h
// adc: vjp model.c -f arrays --rule split:squares=squares --split -o arrays_vjp.c --header arrays_vjp.h
// adc: vjp model.c -f squares_exactly --split --name exact -o exact.c --header exact.h
// adc: grad model.c exact.c -f arrays --rule split:squares=exact --name by_exact -o by_exact.c --header by_exact.h
#include "check.h"

struct ahead_tape;
struct back_tape;
struct arrays_vjp_tape;
double scalars_grad(const double *x, double *d_x);
double scalars_jvp(const double *x, const double *d_x, double *d_return);
double scalars_hvp(const double *x, double *d_x, const double *v_x, double *hv_x);
double scalars_jacobian(const double *x, double *jacobian);
double scalars_hessian(const double *x, double *gradient, double *hessian);
double ahead_forward(const double *x, const double *d_x, struct ahead_tape **tape);
void ahead_tangent(struct ahead_tape *tape, double *d_return);
void ahead_free(struct ahead_tape *tape);
double back_forward(const double *x, double *d_x, struct back_tape **tape);
void back_reverse(struct back_tape *tape, const double *d_return);
void back_free(struct back_tape *tape);
double arrays_grad(double a, double *d_a, double *x, double *d_x);
double by_exact(double a, double *d_a, double *x, double *d_x);
double arrays_jvp(double a, double d_a, double *x, double *d_x, double *d_return);
double arrays_hvp(double a, double *d_a, double v_a, double *hv_a, double *x, double *d_x,
                  double *v_x, double *hv_x);
double arrays_vjp_forward(double a, double *x, double *d_x, struct arrays_vjp_tape **tape);
void arrays_vjp_reverse(struct arrays_vjp_tape *tape, double *d_a, double d_return);
void arrays_vjp_free(struct arrays_vjp_tape *tape);
double clipped_grad(const double *x, double *d_x);

#define CHECK_PAIR(got, first, second) (CHECK_EQUAL((got)[0], first), CHECK_EQUAL((got)[1], second))

// At (2, 3), 7 x^2 y + 2 x y has the gradient (90, 32) and the Hessian (42, 30; 30, 0).
static const double point[] = {2, 3};

static void check_first_order(void) {
    double d_x[2] = {0}, slope = 0, slopes[2] = {0}, lanes[4] = {0};
    CHECK_EQUAL(scalars_grad(point, d_x), 96);
    CHECK_PAIR(d_x, 90, 32);
    CHECK_EQUAL(scalars_jvp(point, (double[]){1, 2}, &slope), 96);
    CHECK_EQUAL(slope, 154);
    CHECK_EQUAL(scalars_jacobian(point, slopes), 96);
    CHECK_PAIR(slopes, 90, 32);

    struct ahead_tape *ahead = NULL;
    const double directions[] = {0, 1, 1, 0};
    CHECK_EQUAL(ahead_forward(point, directions, &ahead), 96);
    ahead_tangent(ahead, slopes);
    ahead_free(ahead);
    CHECK_PAIR(slopes, 32, 90);

    struct back_tape *back = NULL;
    CHECK_EQUAL(back_forward(point, lanes, &back), 96);
    back_reverse(back, (double[]){1, 2});
    back_free(back);
    CHECK_PAIR(lanes, 90, 180);
    CHECK_PAIR(lanes + 2, 32, 64);
}

static void check_second_order(void) {
    double d_x[2] = {0}, product[2] = {0}, hessian[4];
    scalars_hvp(point, d_x, (double[]){1, 2}, product);
    CHECK_PAIR(product, 102, 30);
    scalars_hessian(point, d_x, hessian);
    CHECK_PAIR(d_x, 90, 32);
    CHECK_PAIR(hessian, 42, 30);
    CHECK_PAIR(hessian + 2, 30, 0);
}

static void check_array_gradient(double (*gradient)(double, double *, double *, double *)) {
    double d_a = 0, x[] = {1, 3}, d_x[2] = {0};
    CHECK_EQUAL(gradient(2, &d_a, x, d_x), 656);
    CHECK_EQUAL(d_a, 984);
    CHECK_PAIR(x, 8, 648);
    CHECK_PAIR(d_x, 32, 864);
}

static void check_arrays(void) {
    double slope = 0, d_a = 0, hv_a = 0, hv_x[2] = {0};
    CHECK_EQUAL(arrays_jvp(2, 1, (double[]){1, 3}, (double[]){1, 0}, &slope), 656);
    CHECK_EQUAL(slope, 984 + 32);
    arrays_hvp(2, &d_a, 1, &hv_a, (double[]){1, 3}, (double[2]){0}, (double[]){1, 0}, hv_x);
    CHECK_EQUAL(hv_a, 984 + 48);
    CHECK_PAIR(hv_x, 48 + 96, 1296);

    struct arrays_vjp_tape *tape = NULL;
    double d_x[2] = {0};
    CHECK_EQUAL(arrays_vjp_forward(2, (double[]){1, 3}, d_x, &tape), 656);
    for (int seed = 1; seed <= 2; seed++) {
        d_a = d_x[0] = d_x[1] = 0;
        arrays_vjp_reverse(tape, &d_a, seed);
        CHECK_EQUAL(d_a, 984 * seed);
        CHECK_PAIR(d_x, 32 * seed, 864 * seed);
    }
    arrays_vjp_free(tape);
}

int main(void) {
    check_first_order();
    check_second_order();
    check_array_gradient(arrays_grad);
    check_array_gradient(by_exact);
    check_arrays();
    for (int x = 2; x <= 4; x += 2) {
        double d_x[2] = {0};
        clipped_grad((double[]){x, 1}, d_x);
        CHECK_PAIR(d_x, x == 2 ? 4 : 0, 0);
    }
    return 0;
}

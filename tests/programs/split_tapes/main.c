// Tapes are values: two are alive at once, each is used twice, and the arguments change meanwhile.
// adc: vjp model.c --split --scratch work --size work[1] -o vjp.c --header vjp.h
// adc: jvp model.c --split --scratch work --size work[1] -o jvp.c --header jvp.h
// adc: vjp model.c --split --keep-arguments --wrt x --out work --name kept -o kept.c --header kept.h
#include "check.h"
#include "model.h"

struct decay_vjp_tape;
struct decay_jvp_tape;
struct kept_tape;

double decay_vjp_forward(Decay law, Decay *d_law, double gain, const double *x, double *d_x,
                         double *work, struct decay_vjp_tape **tape);
void decay_vjp_reverse(struct decay_vjp_tape *tape, double *d_gain, double d_return);
void decay_vjp_free(struct decay_vjp_tape *tape);
double decay_jvp_forward(Decay law, const Decay *d_law, double gain, const double *x,
                         const double *d_x, double *work, struct decay_jvp_tape **tape);
void decay_jvp_tangent(struct decay_jvp_tape *tape, double d_gain, double *d_return);
void decay_jvp_free(struct decay_jvp_tape *tape);
double kept_forward(Decay law, double gain, const double *x, double *d_x, double *work,
                    double *d_work, struct kept_tape **tape);
void kept_reverse(struct kept_tape *tape, double d_return);
void kept_free(struct kept_tape *tape);

// decay is gain * x[0] * x[1] * (1 + rate) for two steps.
static void check_reverse(void) {
    double x[] = {2, 3}, d_x[2] = {0}, work[1];
    Decay d_law = {0, 0};
    struct decay_vjp_tape *first, *second;
    CHECK_EQUAL(decay_vjp_forward((Decay){4, 2}, &d_law, 10, x, d_x, work, &first), 300);
    x[0] = 5;
    CHECK_EQUAL(decay_vjp_forward((Decay){1, 2}, &d_law, 1, x, d_x, work, &second), 30);
    x[0] = x[1] = work[0] = NAN;
    for (int seed = 1; seed <= 2; seed++) {
        double d_gain = d_x[0] = d_x[1] = d_law.rate = 0;
        decay_vjp_reverse(first, &d_gain, seed);
        CHECK(d_x[0] == 150 * seed && d_x[1] == 100 * seed);
        CHECK(d_law.rate == 60 * seed && d_gain == 30 * seed);
        d_x[1] = 0;
        decay_vjp_reverse(second, &d_gain, seed);
        CHECK(d_x[1] == 10 * seed);
    }
    decay_vjp_free(first);
    decay_vjp_free(second);
    decay_vjp_free(NULL);
}

static void check_forward(void) {
    double x[] = {2, 3}, d_x[2] = {1, 0}, work[1], tangent;
    Decay d_law = {0, 0};
    struct decay_jvp_tape *tape;
    CHECK_EQUAL(decay_jvp_forward((Decay){4, 2}, &d_law, 10, x, d_x, work, &tape), 300);
    x[0] = x[1] = work[0] = NAN;
    decay_jvp_tangent(tape, 0, &tangent);
    CHECK_EQUAL(tangent, 150);
    d_x[0] = 0;
    d_law.rate = 1;
    decay_jvp_tangent(tape, 2, &tangent);
    CHECK_EQUAL(tangent, 60 + 60);
    decay_jvp_free(tape);
}

int main(void) {
    check_reverse();
    check_forward();
    double x[] = {2, 3}, d_x[2] = {0}, work[1], d_work[1] = {1};
    struct kept_tape *tape;
    CHECK_EQUAL(kept_forward((Decay){4, 2}, 10, x, d_x, work, d_work, &tape), 300);
    kept_reverse(tape, 1);
    kept_free(tape);
    CHECK(d_x[0] == 150 + 48 && d_x[1] == 100 + 32 && work[0] == 96 && calls == 4);
    return 0;
}

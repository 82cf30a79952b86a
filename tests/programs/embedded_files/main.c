// Files with clashing names, types, macros and headers become one, which also holds `main`.
// adc: grad spring.c damper.c main.c --embed -f energy -f apply -o all.c --header all.h
#if __has_include("all.h")
#include "all.h"
#endif
#include "check.h"
#include "state.h"

double energy_grad(const State *state, State *d_state);
double apply_grad(double (*g)(double), double v, double *d_v);

static double scale(double v) { return 5 * v * v; }

double apply(double (*g)(double), double v) { return g(v); }

int main(void) {
    State state = {2, 3}, d_state = {0, 0};
    CHECK_EQUAL(energy_grad(&state, &d_state), 2 * 2 * 2 + 7 * 3 * 3 + 4 * 2);
    CHECK_EQUAL(d_state.position, 2 * 2 * 2 + 4);
    CHECK_EQUAL(d_state.speed, 2 * 7 * 3);
    CHECK_EQUAL(energy(&state), 79);
    CHECK_EQUAL(spring_calls(), 2);
    CHECK_EQUAL(damper_calls(), 20);

    double d_v = 0;
    CHECK_EQUAL(apply_grad(scale, 3, &d_v), 45);
    CHECK_EQUAL(d_v, 30);
    CHECK_EQUAL(__LINE__, 28);
    return 0;
}

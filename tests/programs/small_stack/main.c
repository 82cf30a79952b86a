// Derivatives run in a stack that has no room for shadows, inlined arrays or deep recursion.
// adc: grad model.c -o grad.c --header grad.h
// adc: jvp model.c -o jvp.c --header jvp.h
// adc: hvp model.c --width 2 -o hvp.c --header hvp.h
#include "check.h"

#include <sys/resource.h>

#define DECLARE(f)                                                                                 \
    double f##_grad(int n, double x, double *d_x);                                                 \
    double f##_jvp(int n, double x, double d_x, double *d_return);                                 \
    double f##_hvp(int n, double x, double *d_x, const double *v_x, double *hv_x)

DECLARE(grid);
DECLARE(fixed);
DECLARE(sized);
DECLARE(after);
DECLARE(tail);
DECLARE(either);
DECLARE(chain);
DECLARE(mutual);

// At 1, the function is x to that power.
#define CHECK_POWER(f, n, power)                                                                   \
    do {                                                                                           \
        double d_x = 0, slope = 0, hv_x[2] = {0};                                                  \
        CHECK_CLOSE(f##_grad(n, 1, &d_x), 1);                                                      \
        CHECK_WITHIN(d_x, power, 1e-9);                                                            \
        CHECK_CLOSE(f##_jvp(n, 1, 1, &slope), 1);                                                  \
        CHECK_WITHIN(slope, power, 1e-9);                                                          \
        f##_hvp(n, 1, &d_x, (double[]){1, 2}, hv_x);                                               \
        CHECK_WITHIN(hv_x[1], 2.0 * (power) * ((power) - 1), 1e-9);                                \
    } while (0)

int main(void) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
    limit.rlim_cur = 2 << 20;
    CHECK(setrlimit(RLIMIT_STACK, &limit) == 0);
    CHECK_POWER(grid, 400, 2);
    CHECK_POWER(fixed, 1, 16);
    for (int n = 5; n <= 50000; n *= 100) {
        CHECK_POWER(sized, n, 16);
        CHECK_POWER(after, n, n + 1);
        CHECK_POWER(tail, n, n + 1);
        CHECK_POWER(either, n, n + 1);
        CHECK_POWER(chain, n, n + 1);
        CHECK_POWER(mutual, n, n + 1);
    }
    return 0;
}

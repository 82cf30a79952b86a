// Files that disagree about a function's pointer types, as old libraries do, are embedded together.
// adc: grad sum.c user.c --embed -f twice -o all.c
#include "check.h"

double twice_grad(double x, double *d_x);

int main(void) {
    double d_x = 0;
    CHECK_EQUAL(twice_grad(2, &d_x), 2 * (3 * 2 + 5));
    CHECK_EQUAL(d_x, 2 * 3);
    return 0;
}

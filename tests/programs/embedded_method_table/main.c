// A solver's method comes from an exported pointer that may change, and it logs to a global stream.
// adc: grad method.c solver.c --embed -f iterate -o all.c
#include "check.h"

double iterate_grad(double start, double *d_start, int count);

int main(void) {
    double d_start = 0;
    CHECK_EQUAL(iterate_grad(2, &d_start, 3), 256);
    CHECK_EQUAL(d_start, 8 * 128);
    return 0;
}

// Each file has its own `shape` and `number`; they share a header and a global.
// adc: grad outer.c inner.c -f outer -f inner -o parts_grad.c --header parts_grad.h
#include "check.h"
#include "include/parts.h"

double inner_grad(double x, double *d_x);
double outer_grad(double x, double *d_x);

int main(void) {
    offset = 4;
    double d_inner = 0, d_outer = 0;
    CHECK_EQUAL(inner_grad(2, &d_inner), 10);
    CHECK_EQUAL(outer_grad(2, &d_outer), 500);
    CHECK_CLOSE(d_inner, 6);
    CHECK_CLOSE(d_outer, 150 * 6);
    return 0;
}

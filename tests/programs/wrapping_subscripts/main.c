// Unsigned arithmetic that wraps gives the same derivatives when loops are fused and threaded.
// adc: vjp loops.c --parallel -o loops_vjp.c
#include "check.h"

#include <stddef.h>

void backward_rows_vjp(int n, int m, unsigned ld, const double *x, double *d_x, double *y,
                       double *d_y);
void shifted_vjp(unsigned n, unsigned shift, const double *x, double *d_x, double *y, double *d_y);
void late_start_vjp(size_t n, size_t m, const double *x, double *d_x, double *y, double *d_y);

enum { LENGTH = 9000 };
static double x[LENGTH], d_x[LENGTH], y[LENGTH], d_y[LENGTH];

static void reset(void) {
    for (int i = 0; i < LENGTH; i++) {
        x[i] = 3;
        y[i] = d_y[i] = 1;
        d_x[i] = 0;
    }
}

int main(void) {
    reset();
    backward_rows_vjp(8, 4, -1U, x, d_x, y, d_y);
    CHECK(d_x[0] == 0 && d_x[3] == 6); // Of the first row, only the last cell is not overwritten.
    reset();
    shifted_vjp(20, -1U, x, d_x, y, d_y);
    CHECK(d_x[0] == 4); // The last iteration reads what the first wrote.
    reset();
    late_start_vjp(1, 4000, x, d_x, y, d_y);
    CHECK(y[3999] == 1 && d_x[3999] == 0);
    return 0;
}

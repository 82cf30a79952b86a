/* Only the last step's norm is used, so the infinite slope of the first one's does not count. */
// at: 0.5 1.25
// flags: --checkpoint checkpoint_unused_value.c:9=2
// unlike: split-vjp
#include <math.h>

double f(const double *x) {
    double u = x[0], norm = 0;
    for (int step = 0; step < 20.5 * x[0]; step++) {
        norm = sqrt((u - x[0]) * (u - x[0]));
        u += 0.1 * sin(u * x[1]);
    }
    return norm;
}

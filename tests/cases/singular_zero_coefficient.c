/* Roots of zero that are multiplied by zero: a contact force, and a weight that comes from a cell
 * which is written in between. */
// at: 0 0 4
// expect: 0 0 0.5
#include <math.h>

double f(const double *x) {
    double weights[2] = {1, 1}, sum = 0;
    for (int i = 0; i < (int)x[2] / 2; i++) {
        double root = sqrt(x[1 + i]);
        weights[i] = i;
        sum += root * weights[(int)x[1 + i] / 4];
    }
    return x[0] * sqrt(x[0]) + sum * sum / 2;
}

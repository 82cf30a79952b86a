/* Functions whose slopes hide behind a pole or a root. Each has its own input, and none is flat. */
// or: nan
// at: 0 0 0 0 0 0 0 0 1
// expect: 1 -1 1 1 1 0.5 1 1 0
#include <math.h>

static double in_parallel(double first, double other, int n) {
    double conductances[4], sum = 0;
    for (int i = 0; i < n; i++)
        conductances[i] = 1 / (i ? other : first);
    for (int i = 0; i < n; i++)
        sum += conductances[i];
    return 1 / sum;
}

double f(const double *x) {
    double one = x[8], root = sqrt(x[5]), side = x[6];
    return 1 / (1 / x[0] + 1 / one) + atan(one / x[1]) + exp(one * log(x[2])) +
           1 / (1 + exp(-one * log(x[3]))) + 1 / (1 + pow(x[4], -one)) + exp(root) - root +
           cbrt(side * side * side) + in_parallel(x[7], 2, 3 * (int)one);
}

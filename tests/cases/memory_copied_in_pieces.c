/* A double is copied in two halves, neither of which is a value. */
// at: 0.7 1.3 -0.4
#include <string.h>

double f(const double *x) {
    double from[2] = {x[0] * x[1], x[2]}, to[2] = {0};
    memcpy(to, from, 12);
    memcpy((char *)to + 12, (char *)from + 12, 4);
    return to[0] * to[1] * to[1];
}

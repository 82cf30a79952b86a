/* Jumps enter and leave nested cycles at several places. */
// at: 0.5 0.3 0.7
// at: 1.5 -0.4 0.2
// at: 2.5 0.9 -0.6
// at: 3.5 0.1 0.4
#include <math.h>

double f(const double *x) {
    int fuel = 11, state = (int)x[0];
    double a = x[1], b = x[2];
    if (state == 1)
        goto second;
    if (state == 2)
        goto inner;
    if (state == 3)
        goto third;
first:
    a = sin(a + b);
    if (--fuel < 0)
        goto out;
    if (fuel % 3 == 0)
        goto third;
second:
    for (state = 0; state < 3; state++) {
        b += 0.1 * a;
        if (fuel % 5 == state)
            goto first;
    inner:
        a *= cos(b);
        if (--fuel < 0)
            return a - b;
    }
third:
    b = b * a + 0.3;
    if (--fuel % 2)
        goto second;
    goto first;
out:
    return a * b;
}

/* A small interpreter dispatches through a table of label addresses. */
// at: 0.5 1.25
// at: -0.7 0.3
#include <math.h>

double f(const double *x) {
    static void *const steps[] = {&&add, &&scale, &&bend, &&stop};
    static const unsigned char program[] = {0, 1, 2, 1, 0, 2, 3};
    const unsigned char *next = program;
    double v = x[0];
    goto *steps[*next++];
add:
    v += x[1];
    goto *steps[*next++];
scale:
    v *= x[0];
    goto *steps[*next++];
bend:
    v = sin(v);
    goto *steps[*next++];
stop:
    return v;
}

/* A signal handler changes the result. */
// refuse: 14
// message: the signal handler 'damp' changes floating values
#include <signal.h>

double total;

static void scale(double *value, double factor) { *value *= factor; }

void damp(int number) { scale(&total, 1.0 / number); }

double f(const double *x) {
    total = x[0];
    signal(SIGINT, damp);
    raise(SIGINT);
    return total;
}

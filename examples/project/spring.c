#include "spring.h"

double energy(const double x[LINKS]) {
    double sum = 0;
    for (int i = 0; i < LINKS; i++) {
        double stretch = x[i] - (i > 0 ? x[i - 1] : 0);
        sum += STIFFNESS / 2 * stretch * stretch;
    }
    return sum;
}

/* A string function overwrites active floats. */
// refuse: 9
// message: passes through 'strncpy'
#include <string.h>

double f(const double *x) {
    double terms[2] = {x[0] * x[1], x[1]};
    double square = terms[0] * terms[0];
    strncpy((char *)terms, "", sizeof terms);
    return square + terms[0] + terms[1];
}

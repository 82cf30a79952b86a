/* One entry of a table cannot be differentiated, and is not reached. */
// unlike: hvp
// at: 0.7 1.3
// warning: passes through 'atof'; the derivative fails if it gets here
#include <stdio.h>
#include <stdlib.h>

static double square(double a) { return a * a; }

static double through_text(double a) {
    char text[32];
    snprintf(text, sizeof text, "%g", a);
    return atof(text);
}

double f(const double *x) {
    double (*const steps[])(double) = {square, through_text};
    return steps[x[0] < 0](x[1]) * x[0];
}

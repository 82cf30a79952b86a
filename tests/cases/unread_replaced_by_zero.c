/* The terms of missing observations are found and set to 0 in a loop of their own. */
// needs: ieee
// at: 2 0.6 4
#include <math.h>
#include <stdlib.h>

double f(const double *x) {
    int n = (int)(x[2] + 0.5);
    double terms[4], sum = 0;
    for (int i = 0; i < n; i++)
        terms[i] = sin(strtod(i == 2 ? "nan" : "1.5", NULL) * x[0]) * x[1];
    for (int i = 0; i < n; i++)
        if (isnan(terms[i]))
            terms[i] = 0;
    for (int i = 0; i < n; i++)
        sum += terms[i] * terms[i];
    return sum;
}

/* Exponentials overflow in one loop, and are absorbed in another. */
// at: -800 2 4
#include <math.h>

static void odds_against(double logit, double *odds, int n) {
    for (int i = 0; i < n; i++)
        odds[i] = exp(-logit * i);
}

double f(const double *x) {
    int n = (int)(x[2] + 0.5);
    double odds[4], sum = 0;
    odds_against(x[0], odds, n);
    for (int i = 0; i < n; i++)
        odds[i] *= x[1];
    for (int i = 0; i < n; i++)
        sum += 1 / (1 + odds[i]);
    return sum;
}

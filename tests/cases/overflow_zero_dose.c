/* Dose-response curves, spelled so that a dose of 0 or of infinity gives an infinity on the way. */
// at: 2 0.7 4
#include <math.h>

static const double doses[] = {0, 1, 2, 5}, limits[] = {-INFINITY, 0, 1, INFINITY};

double f(const double *x) {
    double half = x[0], steepness = x[1], sum = 0;
    for (int i = 0; i < (int)(x[2] + 0.5); i++) {
        double dose = doses[i];
        sum += 1 / (1 + pow(half / dose, steepness)) + 1 / (1 + pow(dose / half, -steepness));
        sum += 1 / (1 + exp(steepness * (log(half) - log(dose))));
        sum += 1 / (1 + exp(steepness * log(dose / half))) + 1 / (1 + half / (steepness * dose));
        sum += erfc(half / sqrt(steepness * dose)) + erf((limits[i] - half) / steepness);
    }
    return sum;
}

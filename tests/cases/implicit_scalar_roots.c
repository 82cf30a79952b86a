/* Newton's method starts at its solution, and a bisection has no slope of its own. */
// at: 1.0 0.0 2.0
// at: 0.8 0.3 5.0
// flags: --rule implicit:eccentric=kepler --rule implicit:side_of=excess_area
// tolerance: 1e-5
// unlike: jvp-of-grad vjp-of-grad plain-vjp-of-grad jvp-of-split vjp-of-split
#include <math.h>

double kepler(double mean, double e, double angle) { return angle - e * sin(angle) - mean; }

double eccentric(double mean, double e) {
    double angle = mean;
    while (fabs(kepler(mean, e, angle)) > 1e-15)
        angle -= kepler(mean, e, angle) / (1 - e * cos(angle));
    return angle;
}

double excess_area(double area, double side) { return side * side - area; }

double side_of(double area) {
    double low = 0, high = area + 1;
    for (int i = 0; i < 70; i++) {
        double middle = (low + high) / 2;
        *(excess_area(area, middle) < 0 ? &low : &high) = middle;
    }
    return low;
}

double f(const double *x) { return sin(eccentric(x[0], x[1])) * side_of(x[2]); }

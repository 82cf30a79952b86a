/* A branch that has much to tape takes its record only when it runs, in a loop and in a callee. */
// at: 0.3 0.8
// at: 0.75 0.35
#include <math.h>

__attribute__((noinline)) static void bounce(double *s, double k) {
    if (s[0] < 0.4)
        return;
    double a = sin(s[0] * k), b = exp(a * s[1]), c = cos(b + s[0]), d = atan(c * a), e = log(b + 2);
    s[0] = 0.3 * a * b * c * d * e, s[1] -= 0.1 * d * e;
}

double f(const double *x) {
    double s[2] = {x[0], x[1]}, y = x[0];
    for (int t = 0; t < 30; t++) {
        y += 0.11 * cos(y * x[1]);
        if (y > 0.9) {
            double a = sin(y * x[0]), b = exp(a * y), c = cos(b + y), d = atan(c * a);
            for (int i = 0; i < t % 3; i++)
                d = sin(d * b);
            y = c * d > 0 ? 0.1 * exp(sin(a * b) * cos(c * d)) * log(b + 1) : 0.2 * a * b * c * d;
        }
        s[0] += 0.15 + 0.05 * y;
        bounce(s, y);
    }
    return y + s[0] * s[1];
}

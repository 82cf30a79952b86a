/* General sides that take many steps, cancel large terms, search a table or follow a maximum. */
// at: 0 0.001 1 0
#include <math.h>

static double grown(double rate, double amount) {
    if (rate == 0)
        return amount;
    for (double t = 0; t < 1; t += 1e-4)
        amount += 1e-4 * rate * amount;
    return amount;
}

static double rotated(double angle, double y) {
    if (angle == 0)
        return y;
    return (y - 100) * cos(angle) + sin(angle) + 100;
}

static double interpolated(double x) {
    static const double knots[4] = {0, 1, 2, 3}, values[4] = {1, 3, 5, 7};
    int low = 0, high = 3;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (knots[middle] == x)
            return values[middle];
        if (knots[middle] < x)
            low = middle;
        else
            high = middle;
    }
    return values[low] + (values[high] - values[low]) * (x - knots[low]);
}

static double soft_maximum(double a, double b) {
    double most = fmax(a, b);
    return most + log((a == most ? 1 : exp(a - most)) + (b == most ? 1 : exp(b - most)));
}

double f(const double *x) {
    double sum =
        grown(x[0], x[2]) + rotated(x[0], x[1]) + interpolated(x[2]) + soft_maximum(x[0], x[3]);
    if (x[0] * x[0] + x[3] * x[3] > 0)
        sum += (x[0] + 3 * x[3]) * x[2];
    return sum;
}

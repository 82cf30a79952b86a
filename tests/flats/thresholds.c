// Special cases near a point. A line that says `flat: KIND` must get that warning, and no other
// line any. Only second derivatives warn of the kind `curvature`.
#include <math.h>
#include <string.h>

typedef struct {
    double x, y, z;
} Vector;

static double length(const double *v) {
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += v[i] * v[i];
    return sqrt(sum);
}

double axis_angle(const double *w) {
    double t = sqrt(w[0] * w[0] + w[1] * w[1] + w[2] * w[2]);
    if (t < 1e-12) // flat: threshold
        return 1.0;
    return cos(t) + sin(t) / t * w[2];
}

void rotation(const double *w, double *matrix) {
    static const double identity[4] = {1, 0, 0, 1};
    double angle = length(w), s = sin(angle) / angle;
    if (angle < 1e-10) { // flat: threshold
        memcpy(matrix, identity, sizeof identity);
        return;
    }
    matrix[0] = matrix[3] = cos(angle);
    matrix[1] = -s * w[2];
    matrix[2] = s * w[2];
}

static Vector rotated(Vector p, Vector w) {
    double square = w.x * w.x + w.y * w.y + w.z * w.z;
    if (square <= 1e-20) // flat: threshold
        return p;
    double angle = sqrt(square), c = cos(angle), s = sin(angle) / angle;
    return (Vector){c * p.x + s * (w.y * p.z - w.z * p.y), c * p.y + s * (w.z * p.x - w.x * p.z),
                    c * p.z + s * (w.x * p.y - w.y * p.x)};
}

double turns_points(int n, const Vector *points, Vector w) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += rotated(points[i], w).x;
    return sum;
}

float relative_growth(float x) { return fabsf(x) < 1e-4f ? 1 : expm1f(x) / x; } // flat: threshold

double annuity(double rate, double years) {
    if (rate < 1e-9) // flat: threshold
        return years;
    return (1 - exp(-rate * years)) / rate;
}

double utility(double c, double gamma, double eps) {
    if (fabs(gamma - 1) > eps) // flat: threshold
        return (pow(c, 1 - gamma) - 1) / (1 - gamma);
    return log(c);
}

double arc(double v, double turn) {
    if (turn > -1e-6 && turn < 1e-6) // flat: threshold
        return 0;
    return v * (1 - cos(turn)) / turn;
}

double by_components(double x, double y) {
    if (fabs(x) < 1e-9 && fabs(y) < 1e-9) // flat: threshold
        return 0;
    return x * tanh(hypot(x, y)) / hypot(x, y);
}

double sinc(double x) { return fabs(x) < 1e-8 ? 1 : sin(x) / x; } // flat: curvature

// ---- These have the slope, or there is none to have ----

double with_series(double x) { return fabs(x) < 1e-5 ? 1 + x / 2 + x * x / 6 : expm1(x) / x; }

double with_long_series(double x) {
    static const double terms[12] = {1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4,
                                     1e-3, 0.01, 0.1,  0.2,  0.5,  1};
    if (fabs(x) < 1e-9)
        return x;
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum = sum * x * x + terms[i];
    return x * sum;
}

double in_logarithms(double x, double y) {
    if (fabs(y) > 1e-150)
        return y * exp(x);
    return (y < 0 ? -1 : 1) * exp(x + log(fabs(y)));
}

double quotient(double a, double b) { return fabs(b) > 1e-12 ? a / b : 0; }

void normalize(double *v) {
    double size = length(v);
    if (size > 1e-12)
        for (int i = 0; i < 3; i++)
            v[i] /= size;
}

double floored(const double *v) {
    double size = length(v);
    if (size < 1e-12)
        size = 1e-12;
    return v[0] / size + size;
}

double safe_length(double x, double y) { return x * x + y * y > 1e-24 ? sqrt(x * x + y * y) : 0; }

double screened(const double *d) { return length(d) < 1e-9 ? 0 : exp(-length(d)) / length(d); }

double drag(const double *v) {
    double speed = length(v);
    return speed > 1e-9 ? speed * speed * (v[0] / speed) : 0;
}

double entropy(int n, const double *p) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        if (p[i] > 1e-15)
            sum -= p[i] * log(p[i]);
    return sum;
}

double clamped(double x) { return x < 1e-6 ? 1e-6 : x; }

double rectified(double x) { return x > 1e-6 ? x : 0; }

double cut_off(double x, double y) { return exp(-x * x) < 1e-8 ? 0 : y * exp(-x * x); }

double huber(double r) { return fabs(r) < 1e-3 ? r * r / 2 : 1e-3 * (fabs(r) - 5e-4); }

double dead_zone(double x, double width) { return fabs(x) < width ? 0 : x; }

double continued_fraction(double x) {
    double c = 1, product = 1;
    for (int k = 1; k < 30; k++) {
        c = x + k / c;
        if (fabs(c) < 1e-30)
            c = 1e-30;
        product *= c;
    }
    return product;
}

double yearly_payment(double rate) {
    if (rate == 0) // flat: threshold
        return 10;
    return (1 - pow(1 + rate, -10)) / rate;
}

double cardinal_sine(double x) { return x == 0 ? 1 : sin(x) / x; } // flat: curvature

double entropy_term(double p) { return p == 0 ? 0 : p * log(p); }

double unit_x(double x, double y) {
    double norm = sqrt(x * x + y * y);
    return norm == 0 ? 0 : x / norm;
}

// Iterations. A line that says `flat: KIND` must get that warning, and no other line any.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ABS(x) ((x) < 0 ? -(x) : (x))
enum { N = 12 };

// ---- These may stop before their first step ----

double kepler(const double *x) {
    double mean = x[0], e = x[1], angle = mean;
    while (fabs(angle - e * sin(angle) - mean) > 1e-14) // flat: solver
        angle -= (angle - e * sin(angle) - mean) / (1 - e * cos(angle));
    return angle;
}

double stops_when_exact(double a) {
    double x = 1;
    for (int i = 0; i < 50; i++) {
        double r = x * x - a;
        if (r == 0) // flat: solver
            break;
        x -= r / (2 * x);
    }
    return x;
}

double breaks(double a) {
    double x = 1;
    for (int i = 0; i < 50; i++) {
        double r = x * x - a;
        if (fabs(r) < 1e-12) // flat: solver
            break;
        x -= r / (2 * x);
    }
    return x;
}

double returns(double a) {
    double x = a;
    for (int i = 0; i < 50; i++) {
        double step = (x - cos(a * x)) / (1 + a * sin(a * x));
        if (fabs(step) <= 1e-10 * (1 + fabs(x))) // flat: solver
            return x;
        x -= step;
    }
    return NAN;
}

double heron(double a, double tolerance, int most) {
    double x = 1;
    while (most-- > 0 && fabs(x * x - a) > tolerance) // flat: solver
        x = 0.5 * (x + a / x);
    return x;
}

float flagged(float a) {
    float x = 0;
    int is_done = 0;
    while (!is_done) {
        float r = x * expf(x) - a;
        if (ABS(r) < 1e-5f) // flat: solver
            is_done = 1;
        else
            x -= r / (expf(x) * (1 + x));
    }
    return x;
}

double bounded_twice(double a) {
    double x = 0, r = sinh(x) - a;
    while (r > 1e-9 || r < -1e-9) { // flat: solver
        x -= r / cosh(x);
        r = sinh(x) - a;
    }
    return x;
}

double fixed_point(double a) {
    double x = 0;
    for (;;) {
        double next = a + 0.3 * sin(x);
        if ((next - x) * (next - x) < 1e-24) // flat: solver
            break;
        x = next;
    }
    return x;
}

double mean(double a, double b) {
    while (fabs(a - b) > 1e-14) { // flat: solver
        double next = 0.5 * (a + b);
        b = sqrt(a * b);
        a = next;
    }
    return a;
}

double skips_steps(double a) {
    double x = 1;
    for (int i = 0; i < 40; i++)
        if (fabs(x * x * x - a) > 1e-13) // flat: threshold
            x -= (x * x * x - a) / (3 * x * x);
    return x;
}

double tests_before_loop(double a) {
    double x = 1, step;
    if (fabs(x * x - a) < 1e-12) // flat: solver
        return x;
    do {
        step = (x * x - a) / (2 * x);
        x -= step;
    } while (fabs(step) > 1e-12);
    return x;
}

typedef struct {
    double x, residual, target, tolerance;
    int steps;
} State;

static int has_converged(State *s) {
    s->residual = exp(s->x) - s->target;
    return fabs(s->residual) < s->tolerance; // flat: solver
}

static void advance(State *s) {
    s->x -= s->residual / exp(s->x);
    s->steps++;
}

double in_a_struct(double a) {
    State s = {.target = a, .tolerance = 1e-12};
    while (!has_converged(&s))
        advance(&s);
    return s.x;
}

static double dot(int n, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

static void multiply(int n, const double *a, const double *x, double *y) {
    for (int i = 0; i < n; i++)
        y[i] = dot(n, a + i * n, x);
}

void conjugate_gradients(int n, const double *a, const double *b, double *x) {
    double *r = malloc(3 * n * sizeof *r), *p = r + n, *q = p + n;
    memset(x, 0, n * sizeof *x);
    memcpy(r, b, n * sizeof *r);
    memcpy(p, b, n * sizeof *p);
    for (double rr = dot(n, r, r); sqrt(rr) > 1e-10;) { // flat: solver
        multiply(n, a, p, q);
        double alpha = rr / dot(n, p, q), old = rr;
        for (int i = 0; i < n; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
        rr = dot(n, r, r);
        for (int i = 0; i < n; i++)
            p[i] = r[i] + rr / old * p[i];
    }
    free(r);
}

double richardson(const double *a, const double *b) {
    double x[N] = {0}, r[N];
    for (int k = 0; k < 1000; k++) {
        double worst = 0;
        multiply(N, a, x, r);
        for (int i = 0; i < N; i++) {
            r[i] = b[i] - r[i];
            if (fabs(r[i]) > worst)
                worst = fabs(r[i]);
        }
        if (worst < 1e-9) // flat: solver
            break;
        for (int i = 0; i < N; i++)
            x[i] += 0.1 * r[i];
    }
    return dot(N, x, x);
}

double implicit_euler(double y, double k, int n) {
    for (int i = 0; i < n; i++) {
        double z = y;
        while (fabs(z - y + 0.1 * k * z * z) > 1e-12) // flat: solver
            z -= (z - y + 0.1 * k * z * z) / (1 + 0.2 * k * z);
        y = z;
    }
    return y;
}

// ---- These always take one ----

double tests_last(double a) {
    double x = 1, step;
    do {
        step = (x * x - a) / (2 * x);
        x -= step;
    } while (fabs(step) > 1e-12);
    return x;
}

double steps_once_more(double a) {
    double x = 1;
    while (fabs(x * x - a) > 1e-12)
        x -= (x * x - a) / (2 * x);
    return 0.5 * (x + a / x);
}

double until_unchanged(double a) {
    double x = a, previous = 0;
    while (x != previous) {
        previous = x;
        x = 0.5 * (x + a / x);
    }
    return x;
}

double starts_far(double a, double tolerance) {
    double x = 1, error = 1, other = 2 * tolerance;
    while (error > 1e-12 || other > tolerance) {
        double step = (x * x - a) / (2 * x);
        x -= step;
        error = other = fabs(step);
    }
    return x;
}

double spares_first(double a) {
    double x = 1;
    for (int i = 0; i < 50; i++) {
        double r = x * x - a;
        if (i > 0 && fabs(r) < 1e-12)
            break;
        x -= r / (2 * x);
    }
    return x;
}

double remembers(double a) {
    double x = a, previous = 0;
    while (fabs(x - previous) > 1e-12) {
        previous = x;
        x = 0.5 * (x + a / x);
    }
    return x;
}

double returns_next(double a) {
    double x = 1;
    for (int i = 0; i < 50; i++) {
        double next = 0.5 * (x + a / x);
        if (fabs(next - x) < 1e-12)
            return next;
        x = next;
    }
    return x;
}

double guards_slope(double a) {
    double x = a;
    for (int i = 0; i < 50; i++) {
        double slope = 3 * x * x - a;
        if (fabs(slope) < 1e-14)
            break;
        double step = (x * x * x - a * x - 1) / slope;
        x -= step;
        if (fabs(step) < 1e-12)
            break;
    }
    return x;
}

static double relax(const double *b, const double *from, double *to) {
    double change = 0;
    for (int i = 1; i < N - 1; i++) {
        to[i] = 0.5 * (from[i - 1] + from[i + 1] + b[i]);
        change = fmax(change, fabs(to[i] - from[i]));
    }
    return change;
}

double swaps(const double *b) {
    double one[N] = {0}, other[N] = {0}, *u = one, *v = other;
    for (;;) {
        double change = relax(b, u, v), *kept = u;
        u = v;
        v = kept;
        if (change < 1e-9)
            return u[1];
    }
}

void copies_back(const double *b, double *u) {
    double old[N] = {0};
    while (relax(b, old, u) > 1e-9)
        memcpy(old, u, sizeof old);
}

// ---- These are no solvers ----

double exponential(double x) {
    double sum = 0, term = 1;
    for (int k = 1; fabs(term) > 1e-17; k++) {
        sum += term;
        term *= x / k;
    }
    return sum;
}

double sine(double x) {
    double sum = x, term = x;
    for (int k = 2; fabs(term) > 1e-17; k += 2) {
        term *= -x * x / (k * (k + 1));
        sum += term;
    }
    return sum;
}

double adds_first_term_last(double x) {
    double power = x, term = x / 2, first = term, sum = 0;
    for (int k = 3; fabs(term) > 1e-17; k++) {
        power *= x;
        term = power / k;
        sum += term;
    }
    return sum + first;
}

double until_no_term(double x) {
    double sum = 1, term = 1;
    for (int k = 1; sum + term != sum; k++) {
        term *= x / k;
        sum += term;
    }
    return sum;
}

double continued_fraction(double x) {
    double p = 1, q = 1, last_p = 0, last_q = 1, ratio = 1;
    for (int k = 1; k < 300; k++) {
        double next_p = p + last_p * x / k, next_q = q + last_q * x / k, last = ratio;
        last_p = p;
        last_q = q;
        p = next_p;
        q = next_q;
        if (q != 0)
            ratio = p / q;
        if (fabs(ratio - last) < 1e-15)
            break;
    }
    return ratio;
}

double binomial(double x, double power) {
    double sum = 1, term = 1;
    for (int k = 1; k < 100 && power != 0; k++) {
        term *= power-- * x / k;
        sum += term;
    }
    return sum;
}

double until_the_end(double y, double end) {
    for (double t = 0; end - t > 1e-12;) {
        double h = fmin(0.01, end - t);
        y -= h * y * y;
        t += h;
    }
    return y;
}

double reduces(double angle) {
    while (fabs(angle) > 3.2)
        angle -= copysign(6.283185307179586, angle);
    return angle * angle;
}

double until_a_zero(int n, const double *x) {
    double sum = 0;
    for (int i = 0; i < n && fabs(x[i]) > 1e-12; i++)
        sum += cos(x[i]);
    return sum;
}

int eliminates(int n, double *a) {
    for (int k = 0; k < n; k++) {
        if (fabs(a[k * n + k]) < 1e-12)
            return 1;
        for (int i = k + 1; i < n; i++)
            for (int j = n - 1; j >= k; j--)
                a[i * n + j] -= a[i * n + k] / a[k * n + k] * a[k * n + j];
    }
    return 0;
}

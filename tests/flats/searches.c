// Brackets. A line that says `flat: KIND` must get that warning, and no other line any.
#include <math.h>

static double excess(double x, double a) { return x * exp(x) - a; }

double square_root(const double *x) {
    double low = 0, high = x[0] + 1;
    while (high - low > 1e-14) {
        double middle = 0.5 * (low + high);
        if (middle * middle < x[0]) // flat: bisection
            low = middle;
        else
            high = middle;
    }
    return low;
}

double compares_signs(double a) {
    double low = 0, high = 10, at_low = -a;
    for (int i = 0; i < 60; i++) {
        double middle = (low + high) / 2, at_middle = excess(middle, a);
        if ((at_middle < 0) == (at_low < 0)) { // flat: bisection
            low = middle;
            at_low = at_middle;
        } else {
            high = middle;
        }
    }
    return a + low;
}

double by_sign_bits(double a) {
    double low = 0, high = 10;
    for (int i = 0; i < 60; i++) {
        double middle = (low + high) / 2;
        *(signbit(excess(middle, a)) ? &low : &high) = middle; // flat: bisection
    }
    return a + low;
}

double counted(double a) {
    double low = 0, high = 10;
    for (int i = 0; i < 60; i++) {
        double middle = low + (high - low) / 2;
        if (excess(middle, a) < 0) // flat: bisection
            low = middle;
        else
            high = middle;
    }
    return a + low;
}

double by_signs(double low, double high, double a) {
    double at_low = excess(low, a);
    if (at_low * excess(high, a) > 0)
        return NAN;
    while (fabs(high - low) > 1e-12) {
        double middle = 0.5 * (low + high), at_middle = excess(middle, a);
        if (fabs(at_middle) < 1e-15)
            return middle;
        if (at_low * at_middle <= 0) { // flat: bisection
            high = middle;
        } else {
            low = middle;
            at_low = at_middle;
        }
    }
    return 0.5 * (low + high);
}

float by_digits(float a) {
    float x = 0;
    for (float step = 4; step > 1e-6f; step *= 0.5f)
        x += (x + step) * (x + step) <= a ? step : 0; // flat: bisection
    return a * x;
}

double geometric(double a) {
    double low = 1e-3, high = 1e3;
    for (int i = 0; i < 80; i++) {
        double middle = sqrt(low * high);
        *(middle + log(middle) > a ? &high : &low) = middle; // flat: bisection
    }
    return a + low;
}

double golden_section(double a) {
    const double ratio = (sqrt(5) - 1) / 2;
    double low = -3, high = 3;
    while (high - low > 1e-9) {
        double left = high - ratio * (high - low), right = low + ratio * (high - low);
        if (cosh(left - a) < cosh(right - a)) // flat: bisection
            high = right;
        else
            low = left;
    }
    return a + low;
}

typedef struct {
    double ends[2];
} Bracket;

static void halve(Bracket *bracket, double (*g)(double, double), double a) {
    double middle = (bracket->ends[0] + bracket->ends[1]) / 2;
    bracket->ends[g(middle, a) > 0] = middle; // flat: bisection
}

double in_memory(double a) {
    Bracket bracket = {{0, a + 1}};
    for (int i = 0; i < 50; i++)
        halve(&bracket, excess, a);
    return bracket.ends[0];
}

static double descend(double low, double high, double a) {
    double middle = (low + high) / 2;
    if (high - low < 1e-12)
        return middle;
    return middle * middle < a ? descend(middle, high, a) // flat: bisection
                               : descend(low, middle, a);
}

double recursive(double a) { return descend(0, a + 1, a); }

// ---- These keep their slopes, or mean none ----

double polished(double a) {
    double low = 0, high = 10;
    while (high - low > 1e-12) {
        double middle = (low + high) / 2;
        *(excess(middle, a) < 0 ? &low : &high) = middle;
    }
    double x = (low + high) / 2;
    return x - excess(x, a) / (exp(x) * (1 + x));
}

double safeguarded(double a) {
    double low = 0, high = 10, x = 5;
    for (int i = 0; i < 60; i++) {
        double r = excess(x, a), next = x - r / (exp(x) * (1 + x));
        if (r < 0)
            low = x;
        else
            high = x;
        x = next >= low && next <= high ? next : (low + high) / 2;
    }
    return x;
}

double backtracks(double x) {
    double step = 1;
    while (cosh(x - step * sinh(x)) > cosh(x))
        step *= 0.5;
    return x - step * sinh(x);
}

double adapts(double y, double k) {
    double h = 0.1, t = 0;
    for (int i = 0; i < 100; i++) {
        if (h * fabs(k * y) < 0.01) {
            y -= h * k * y;
            t += h;
            h *= 1.5;
        } else {
            h *= 0.5;
        }
    }
    return y + t;
}

double thermostat(double wanted, int n) {
    double temperature = 15;
    for (int i = 0; i < n; i++)
        temperature += (temperature < wanted ? 2 : 0) - 0.1 * temperature;
    return temperature - wanted;
}

double tent_map(double x) {
    for (int i = 0; i < 20; i++)
        x = x < 0.5 ? 1.9 * x : 1.9 * (1 - x);
    return x;
}

double largest(int n, const double *x) {
    double best = x[0];
    for (int i = 1; i < n; i++)
        if (x[i] > best)
            best = x[i];
    return best;
}

double between_knots(int n, const double *knots, const double *y, double x) {
    int low = 0, high = n - 1;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(knots[middle] > x ? &high : &low) = middle;
    }
    return y[low] + (y[high] - y[low]) * (x - knots[low]) / (knots[high] - knots[low]);
}

// Whole numbers made from floats. A line that says `flat: KIND` must get that warning, and no other
// line any.
#include <math.h>
#include <stdint.h>

enum { SIZE = 256 };
double table[SIZE], other[SIZE], knots[SIZE];

static int clamp(int i) { return i < 0 ? 0 : i >= SIZE ? SIZE - 1 : i; }
static int cell_of(double x) { return clamp((int)floor(x * 16)); }

// ---- Tables ----

double nearest(double x) { return x + table[lround(x * 40) & (SIZE - 1)]; } // flat: table

static double activation(double z) {
    int i = (int)((z + 4) * (SIZE / 8));
    return table[i < 0 ? 0 : i >= SIZE ? SIZE - 1 : i]; // flat: table
}

double filled_first(const double *x) {
    for (int i = 0; i < SIZE; i++)
        table[i] = tanh(i * 8.0 / SIZE - 4);
    return activation(x[0] * x[1]) + x[0] * x[0] + x[1] * x[1];
}

double of_integers(double x) {
    static const short wave[4] = {0, 100, 190, 250};
    return x + wave[(int)(x * 4) & 3] / 256.0; // flat: table
}

double through_calls(const double *x) {
    return table[cell_of(x[0])] - x[1] + other[clamp(3)]; // flat: table
}

double given(const double *values, double step, double x) {
    return x * values[(unsigned)(fmin(x, 5) / step + 0.5)]; // flat: table
}

double on_a_grid(double x, double y) {
    static const float heights[2][2] = {{1, 2}, {3, 5}};
    return x + heights[(int)(x * 1.9)][(int)(y * 1.9)]; // flat: table
}

double indexed_first(const double *x) {
    int at[20];
    double sum = x[0];
    for (int i = 0; i < 20; i++)
        at[i] = cell_of(x[i]);
    for (int i = 0; i < 20; i++)
        sum += table[at[i]]; // flat: table
    return sum;
}

double interpolated(double x) {
    int i = cell_of(x);
    double t = x * 16 - i;
    return (1 - t) * table[i] + t * table[i + 1];
}

double rounds_twice(double x) {
    double u = x * 16, t = u - floor(u);
    return table[(int)u] + t * other[(int)u];
}

double by_modf(double x) {
    double whole, t = modf(x * 16, &whole);
    return table[(int)whole] + t * other[(int)whole];
}

double from_knots(const double *x) {
    int i = cell_of(x[0]);
    return table[i] + other[i] * (x[0] - knots[i]);
}

double in_pieces(double x) { return table[cell_of(x)] + other[cell_of(x)] * x; }

double reduced(double x) {
    long k = lrint(x * 92.33);
    double r = x - k * 0.01083;
    return table[k & 63] * (1 + r + r * r / 2);
}

double labelled(const double *scores, double label) { return -log(scores[(int)label]); }

double by_group(const double *effects, double fraction) {
    return effects[(int)(3 * fraction)] + effects[0] * effects[1] * effects[2];
}

double histogram(int n, const double *x, const double *weights) {
    double bins[SIZE] = {0}, sum = 0;
    for (int i = 0; i < n; i++)
        bins[cell_of(x[i])] += weights[i];
    for (int i = 0; i < n; i++)
        sum += log(bins[cell_of(x[i])]);
    return sum;
}

double cell_list(const double *x) {
    int head[SIZE] = {0}, next[20];
    double sum = 0;
    for (int i = 1; i < 20; i++) {
        int cell = cell_of(x[i]);
        for (int j = head[cell]; j; j = next[j])
            sum += (x[i] - x[j]) * (x[i] - x[j]);
        next[i] = head[cell];
        head[cell] = i;
    }
    return sum;
}

// ---- Fixed point ----

typedef struct {
    int64_t total;
    int count;
} Sum;

static void add(Sum *sum, double x) {
    sum->total += (int64_t)ldexp(x, 16); // flat: fixed point
    sum->count++;
}

double mean(int n, const double *x) {
    Sum sum = {0, 0};
    for (int i = 0; i < n; i++)
        add(&sum, x[i]);
    return x[0] + ldexp((double)sum.total, -16) / sum.count;
}

double sum_of_squares(const double *x) {
    long long sum = 0;
    for (int i = 0; i < 6; i++)
        sum += llrint(x[i] * x[i] * 0x1p50); // flat: fixed point
    return sum * 0x1p-50 + x[0];
}

double unrolled(const double *x) {
    long sum = 0;
    for (int i = 0; i < 3; i++)
        sum += (long)(x[i] * 1000 + 0.5); // flat: fixed point
    return x[0] + sum * 1e-3;
}

double scaled(int n, const double *x, int digits) {
    double scale = pow(10, digits);
    long sum = 0;
    for (int i = 0; i < n; i++)
        sum += lround(x[i] * scale); // flat: fixed point
    return x[0] + sum / scale;
}

double on_a_fine_grid(int n, const double *x) {
    double sum = x[0];
    for (int i = 0; i < n; i++)
        sum += rint(x[i] * 0x1p30) * 0x1p-30; // flat: fixed point
    return sum;
}

double cents(double price) { return price + round(price * 100) / 100; }

double splits(double x) {
    double high = trunc(x * 0x1p26) * 0x1p-26, low = x - high;
    return high * high + low * (high + x);
}

double counts_steps(double end, double y) {
    int n = (int)ceil(end / 1e-4);
    for (int i = 0; i < n; i++)
        y -= end / n * y;
    return y;
}

// driver.c: compares each row's derivatives with the row itself. See tests/harness/intrinsics.py.
#include "rows.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum { INPUTS = 48, OUTPUTS = 32, ROUNDS = 6 };

// A row uses only one of each pair.
typedef struct {
    _Alignas(64) float single[INPUTS];
    _Alignas(64) double real[INPUTS];
} Numbers;

#define BOTH(numbers) (numbers).single, (numbers).real
#define PAIRED(x, d_x) (x).single, (d_x).single, (x).real, (d_x).real

static unsigned next_random(unsigned *state) {
    *state = *state * 1664525 + 1013904223;
    return *state >> 16;
}

static void set(Numbers *numbers, int i, double value) {
    numbers->real[i] = value;
    numbers->single[i] = (float)value;
}

static double get(const Numbers *numbers, int i) { return numbers->single[i] + numbers->real[i]; }

// All differ, and lie away from whole numbers, halves and quarters. The last third is positive.
static Numbers smooth_point(unsigned *state) {
    Numbers x;
    unsigned start = next_random(state);
    for (int i = 0; i < INPUTS; i++) {
        unsigned rank = (start + 29U * (unsigned)i) % INPUTS;
        double size = 0.5 + rank / 16.0 + 0.02 + 1e-5 * (next_random(state) % 999);
        set(&x, i, i < 2 * INPUTS / 3 && next_random(state) % 2 ? -size : size);
    }
    return x;
}

static Numbers awkward_point(unsigned *state) {
    static const double values[] = {0, -0.0, 1, 1, -1, 2.5, -3.5, 0x1p31, 1e30, INFINITY, NAN};
    Numbers x;
    for (int i = 0; i < INPUTS; i++)
        set(&x, i, values[next_random(state) % (sizeof values / sizeof *values)]);
    return x;
}

// Sixteen indices, and then sixteen masks that come in pairs.
static void fill_integers(int *integers, unsigned *state) {
    for (int i = 0; i < 16; i++) {
        integers[i] = (int)(next_random(state) % 24);
        integers[16 + i] = i % 2 ? integers[15 + i] : -(int)(next_random(state) % 2);
    }
}

static bool is_same(double x, double y) {
    return (isnan(x) && isnan(y)) || (x == y && !signbit(x) == !signbit(y));
}

static bool has_values(const Row *row, const Numbers *found, const Numbers *expected) {
    for (int i = 0; i < OUTPUTS; i++)
        if (!is_same(found->real[i], expected->real[i]) ||
            !is_same(found->single[i], expected->single[i])) {
            printf("%s: lane %d is %a, not %a\n", row->text, i, get(found, i), get(expected, i));
            return false;
        }
    return true;
}

static bool is_near(const Row *row, const char *what, double found, double expected) {
    bool holds = fabs(found - expected) <= 4e-3 * (1 + fabs(expected));
    if (!holds)
        printf("%s: %s is %g, not %g\n", row->text, what, found, expected);
    return holds;
}

static bool check_point(const Row *row, Numbers x, bool is_smooth, unsigned *state) {
    const double step = 0x1p-8;
    _Alignas(64) int integers[32];
    fill_integers(integers, state);
    int k = (int)next_random(state);
    Numbers expected = {0}, forward = {0}, reverse = {0}, d_x, d_y = {0}, seed = {0}, adjoint = {0};
    Numbers above = x, below = x, high = {0}, low = {0};
    for (int i = 0; i < INPUTS; i++) {
        set(&d_x, i, next_random(state) % 17 / 8.0 - 1);
        set(&seed, i, next_random(state) % 17 / 8.0 - 1);
        set(&above, i, x.real[i] + step * d_x.real[i]);
        set(&below, i, x.real[i] - step * d_x.real[i]);
    }
    row->original(BOTH(x), BOTH(expected), integers, k);
    row->jvp(PAIRED(x, d_x), PAIRED(forward, d_y), integers, k);
    double by_outputs = 0, by_inputs = 0;
    for (int i = 0; i < OUTPUTS; i++)
        by_outputs += seed.real[i] * get(&d_y, i);
    row->vjp(PAIRED(x, adjoint), PAIRED(reverse, seed), integers, k);
    if (!has_values(row, &forward, &expected) || !has_values(row, &reverse, &expected))
        return false;
    if (!is_smooth)
        return true;
    row->smooth(BOTH(above), BOTH(high), integers, k);
    row->smooth(BOTH(below), BOTH(low), integers, k);
    for (int i = 0; i < OUTPUTS; i++)
        if (isfinite(get(&expected, i)) &&
            !is_near(row, "a tangent", get(&d_y, i), (get(&high, i) - get(&low, i)) / (2 * step)))
            return false;
    for (int i = 0; i < INPUTS; i++)
        by_inputs += d_x.real[i] * get(&adjoint, i);
    return is_near(row, "the adjoints' sum", by_inputs, by_outputs);
}

static bool check_row(const Row *row) {
    unsigned state = 1;
    for (int round = 0; round < ROUNDS; round++)
        if (!check_point(row, smooth_point(&state), true, &state) ||
            !check_point(row, awkward_point(&state), false, &state))
            return false;
    return true;
}

int main(void) {
    int failures = 0;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        failures += !check_row(&rows[i]);
    return failures > 0;
}

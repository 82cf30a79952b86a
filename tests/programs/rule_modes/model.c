// Each body is a wrong guide to its derivative, so that a rule that goes unused shows.
#include <adc/annotate.h>
#include <math.h>
#include <stdlib.h>

static double hidden(double x) { return ldexp(round(ldexp(x, 20)), -20); }

// ---- x * x * y, with each kind of rule ----

static double by_jvp(double x, double y) { return hidden(x * x * y); }
static double by_vjp(double x, double y) { return hidden(x * x * y); }
static double by_split(double x, double y) { return hidden(x * x * y); }

ADC_JVP_OF(by_jvp) static double tangent(double x, double d_x, double y, double d_y, double *d) {
    *d = 2 * x * y * d_x + x * x * d_y;
    return by_jvp(x, y);
}

ADC_VJP_OF(by_vjp) static double adjoint(double x, double *d_x, double y, double *d_y, double d) {
    *d_x += 2 * x * y * d;
    *d_y += x * x * d;
    return by_vjp(x, y);
}

ADC_SPLIT_OF(by_split) static double pair_forward(double x, double y, double **tape) {
    *tape = malloc(2 * sizeof **tape);
    (*tape)[0] = x;
    (*tape)[1] = y;
    return by_split(x, y);
}

ADC_SPLIT_OF(by_split) static void pair_reverse(double *tape, double *d_x, double *d_y, double d) {
    *d_x += 2 * tape[0] * tape[1] * d;
    *d_y += tape[0] * tape[0] * d;
}

ADC_SPLIT_OF(by_split) static void pair_free(double *tape) { free(tape); }

static double by_model(double x, double y) { return hidden(x * x * y); }
ADC_MODEL_OF(by_model) static double model(double x, double y) { return x * x * y; }

ADC_CONST static double frozen(double x) { return x; }

double scalars(const double *x) {
    double total = 0;
    for (int i = 0; i < 2; i++)
        total += by_jvp(x[0], x[1]) + by_vjp(x[0], x[1]) + by_split(x[0], x[1]);
    return total + by_model(x[0], x[1]) + frozen(x[0]) * x[0] * x[1];
}

// ---- Arrays, in memory that adc cannot copy ----

// Multiplies each square by `scale`, and gives their sum.
double squares(int n, double *v, double scale) {
    double total = 0;
    for (int i = 0; i < n; i++)
        total += v[i] = hidden(scale * v[i] * v[i]);
    return total;
}

// For adc to make a split rule from.
double squares_exactly(int n, double *v, double scale) {
    double total = 0;
    for (int i = 0; i < n; i++)
        total += v[i] *= scale * v[i];
    return total;
}

double squares_jvp(int n, double *v, double *d_v, double scale, double d_scale, double *d_return) {
    double total = *d_return = 0;
    for (int i = 0; i < n; i++) {
        *d_return += d_v[i] = (2 * scale * d_v[i] + d_scale * v[i]) * v[i];
        total += v[i] *= scale * v[i];
    }
    return total;
}

struct squares_tape {
    int n;
    double scale, *d_v, before[2];
};

double squares_forward(int n, double *v, double *d_v, double scale, struct squares_tape **tape) {
    *tape = malloc(sizeof **tape);
    **tape = (struct squares_tape){n, scale, d_v, {v[0], v[1]}};
    return squares(n, v, scale);
}

void squares_reverse(struct squares_tape *tape, double *d_scale, double d_return) {
    for (int i = 0; i < tape->n; i++) {
        double seed = (tape->d_v[i] + d_return) * tape->before[i];
        *d_scale += seed * tape->before[i];
        tape->d_v[i] = 2 * tape->scale * seed;
    }
}

void squares_free(struct squares_tape *tape) { free(tape); }

// The sum of a^3 x^4.
double arrays(double a, double *x) {
    double total = 0;
    for (int round = 0; round < 2; round++) {
        double sum = squares(2, x, a);
        total = round ? sum : total;
    }
    return total;
}

static double norm(const double *x) { return hidden(x[0] * x[0]); }

ADC_SPLIT_OF(norm) static double norm_forward(const double *x, double *d_x, void **tape) {
    *tape = malloc(sizeof(struct squares_tape));
    *(struct squares_tape *)*tape = (struct squares_tape){.d_v = d_x, .before = {x[0]}};
    return norm(x);
}

ADC_SPLIT_OF(norm) static void norm_reverse(void *tape, double d_return) {
    const struct squares_tape *saved = tape;
    saved->d_v[0] += 2 * saved->before[0] * d_return;
}

ADC_SPLIT_OF(norm) static void norm_free(void *tape) { free(tape); }

// The rule's tape is freed even where the result goes unused.
double clipped(const double *x) { return fmin(x[1] > 0 ? norm(x) : 0, 9); }

// case_driver.c: evaluates one case at one point, and reports rows of numbers for cases.py.
//
// Usage: driver ROLE CALLS REPORT X...
// One of the MODE_ macros picks the generated function. Each is called at least twice, so state
// that is left behind shows. The arrays have just the point's length, so that the address sanitizer
// sees a stray access.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef WIDTH
#define WIDTH 1
#endif

double f(double *x);
double f_lower(double *x);
double f_grad(double *x, double *d_x);
double f_jvp(double *x, double *d_x, double *d_return);
double f_hvp(double *x, double *d_x, double *v_x, double *hv_x);
double f_grad_jvp(double *x, double *v_x, double *d_x, double *hv_x, double *d_return);
double f_grad_vjp(double *x, double *hv_x, double *d_x, double *v_x, double d_return);
double f_hessian(double *x, double *gradient, double *hessian);
struct tape;
double f_split_forward(double *x, double *d_x, struct tape **tape);
void f_split_tangent(struct tape *tape, double *d_return);
void f_split_reverse(struct tape *tape, const double *d_return);
void f_split_free(struct tape *tape);

typedef struct {
    FILE *report;
    int count;
    bool is_const; // f cannot write x, so its shadow is no seed.
    double *point, *x, *gradient, *product;
    double *shadow; // Of all the directions.
} Trial;

static double *new_array(int count) {
    double *array = calloc((size_t)count, sizeof *array);
    if (!array)
        abort();
    return array;
}

static double *zeroed(double *array, int count) {
    return memset(array, 0, (size_t)count * sizeof *array);
}

static double *fresh_input(const Trial *trial) {
    return memcpy(trial->x, trial->point, (size_t)trial->count * sizeof *trial->x);
}

static void report_row(const Trial *trial, const char *name, const double *values, int count) {
    fputs(name, trial->report);
    for (int i = 0; i < count; i++)
        fprintf(trial->report, " %a", values[i]);
    fputs("\n", trial->report);
}

static void report_call(const Trial *trial, double value) {
    report_row(trial, "value", &value, 1);
    report_row(trial, "memory", trial->x, trial->count);
}

// That of second derivatives, in one of the lanes. Lanes differ by powers of two, which is exact.
__attribute__((unused)) static double direction(int i, int lane) {
    return (i % 2 ? -1.0 : 1.0) / (1 + i % 5) * (1 << lane);
}

__attribute__((unused)) static void report_lanes(const Trial *trial, const char *name,
                                                 double *row) {
    for (int lane = 0; lane < WIDTH; lane++) {
        for (int i = 0; i < trial->count; i++)
            row[i] = trial->shadow[i * WIDTH + lane] / (1 << lane);
        report_row(trial, name, row, trial->count);
    }
}

// Points each lane along one of the coordinates from `first` on.
__attribute__((unused)) static double *unit_directions(const Trial *trial, int first) {
    zeroed(trial->shadow, trial->count * WIDTH);
    for (int lane = 0; lane < WIDTH && first + lane < trial->count; lane++)
        trial->shadow[(first + lane) * WIDTH + lane] = 1;
    return trial->shadow;
}

__attribute__((unused)) static void take_tangents(const Trial *trial, int first,
                                                  const double *tangents) {
    for (int lane = 0; lane < WIDTH && first + lane < trial->count; lane++)
        trial->gradient[first + lane] = tangents[lane];
}

// ---- The modes ----

#if defined(MODE_LOWER)
static void derive(const Trial *trial) { report_call(trial, f_lower(fresh_input(trial))); }

#elif defined(MODE_GRAD)
// The gradient must be added to what is there.
static void derive(const Trial *trial) {
    for (int i = 0; i < trial->count; i++)
        trial->shadow[i] = trial->is_const ? trial->gradient[i] : 0;
    report_call(trial, f_grad(fresh_input(trial), trial->shadow));
    for (int i = 0; i < trial->count; i++)
        trial->gradient[i] = trial->shadow[i] / (trial->is_const && trial->gradient[i] ? 2 : 1);
    report_row(trial, "gradient", trial->gradient, trial->count);
}

#elif defined(MODE_JVP)
static void derive(const Trial *trial) {
    for (int first = 0; first < trial->count; first += WIDTH) {
        double tangents[WIDTH];
        report_call(trial, f_jvp(fresh_input(trial), unit_directions(trial, first), tangents));
        take_tangents(trial, first, tangents);
    }
    report_row(trial, "gradient", trial->gradient, trial->count);
}

#elif defined(MODE_HVP) || defined(MODE_JVP_AGAIN) || defined(MODE_VJP_AGAIN)
#ifdef MODE_JVP_AGAIN
#define f_hvp(x, d_x, v_x, hv_x) f_grad_jvp(x, v_x, d_x, hv_x, (double[WIDTH]){0})
#elif defined(MODE_VJP_AGAIN)
#define f_hvp(x, d_x, v_x, hv_x) f_grad_vjp(x, hv_x, d_x, v_x, 0)
#endif

static void derive(const Trial *trial) {
    double *directions = new_array(trial->count * WIDTH);
    for (int i = 0; i < trial->count * WIDTH; i++)
        directions[i] = direction(i / WIDTH, i % WIDTH);
    report_call(trial, f_hvp(fresh_input(trial), zeroed(trial->gradient, trial->count), directions,
                             zeroed(trial->shadow, trial->count * WIDTH)));
    report_row(trial, "gradient", trial->gradient, trial->count);
    report_lanes(trial, "product", trial->product);
    free(directions);
}

#elif defined(MODE_HESSIAN)
static void derive(const Trial *trial) {
    double *hessian = new_array(trial->count * trial->count);
    report_call(trial, f_hessian(fresh_input(trial), trial->gradient, hessian));
    report_row(trial, "gradient", trial->gradient, trial->count);
    zeroed(trial->product, trial->count);
    for (int i = 0; i < trial->count * trial->count; i++)
        trial->product[i / trial->count] += hessian[i] * direction(i % trial->count, 0);
    report_row(trial, "product", trial->product, trial->count);
    free(hessian);
}

#else
// The second pass runs more than once, after the input has been spoilt.
static void second_passes(const Trial *trial, struct tape *tape) {
    double lanes[WIDTH];
#ifdef MODE_SPLIT_JVP
    for (int first = 0; first < trial->count; first += WIDTH) {
        unit_directions(trial, first);
        f_split_tangent(tape, lanes);
        take_tangents(trial, first, lanes);
    }
    report_row(trial, "gradient", trial->gradient, trial->count);
#else
    for (int lane = 0; lane < WIDTH; lane++)
        lanes[lane] = 1 << lane;
    zeroed(trial->shadow, trial->count * WIDTH);
    f_split_reverse(tape, lanes);
    report_lanes(trial, "gradient", trial->gradient);
#endif
}

static void derive(const Trial *trial) {
    struct tape *tape = NULL;
    report_call(trial, f_split_forward(fresh_input(trial), trial->shadow, &tape));
    memset(trial->x, -1, (size_t)trial->count * sizeof *trial->x);
    second_passes(trial, tape);
    second_passes(trial, tape);
    f_split_free(tape);
}
#endif

// ---- The oracles ----

static double value_difference(const Trial *trial, int i, double step) {
    fresh_input(trial)[i] += step;
    double ahead = f(trial->x);
    fresh_input(trial)[i] -= step;
    return (ahead - f(trial->x)) / (2 * step);
}

#ifdef MODE_GRAD
static double moved_gradient(const Trial *trial, int i, double step) {
    for (int k = 0; k < trial->count; k++)
        trial->x[k] = trial->point[k] + step * direction(k, 0);
    f_grad(trial->x, zeroed(trial->shadow, trial->count));
    return trial->shadow[i];
}

static double gradient_difference(const Trial *trial, int i, double step) {
    double ahead = moved_gradient(trial, i, step);
    return (ahead - moved_gradient(trial, i, -step)) / (2 * step);
}
#endif

// Richardson's extrapolation, at several steps: a long one may cross a kink.
static void report_differences(const Trial *trial, const char *name,
                               double (*difference)(const Trial *trial, int i, double step)) {
    static const double steps[] = {1e-3, 5e-5, 2.5e-6};
    for (size_t s = 0; s < sizeof steps / sizeof *steps; s++) {
        for (int i = 0; i < trial->count; i++) {
            double narrow = difference(trial, i, steps[s] / 2);
            trial->gradient[i] = (4 * narrow - difference(trial, i, steps[s])) / 3;
        }
        report_row(trial, name, trial->gradient, trial->count);
    }
}

static void run_oracles(const Trial *trial) {
    for (int call = 0; call < 2; call++)
        f(fresh_input(trial));
    report_differences(trial, "gradient", value_difference);
#ifdef MODE_GRAD
    report_differences(trial, "product", gradient_difference);
#endif
}

int main(int argc, char **argv) {
    enum { FIRST_COORDINATE = 4 };
    int count = argc - FIRST_COORDINATE;
    FILE *report = count > 0 ? fopen(argv[3], "w") : NULL;
    if (!report)
        return EXIT_FAILURE;
    const char *role = argv[1];
    Trial trial = {report,
                   count,
                   strcmp(role, "const") == 0,
                   new_array(count),
                   new_array(count),
                   new_array(count),
                   new_array(count),
                   new_array(count * WIDTH)};
    for (int i = 0; i < count; i++)
        trial.point[i] = strtod(argv[FIRST_COORDINATE + i], NULL);

    for (long calls = strtol(argv[2], NULL, 10); calls > 0; calls--) {
        if (strcmp(role, "original") == 0)
            report_call(&trial, f(fresh_input(&trial)));
        else if (strcmp(role, "oracles") == 0)
            run_oracles(&trial);
        else
            derive(&trial);
    }

    free(trial.point);
    free(trial.x);
    free(trial.gradient);
    free(trial.product);
    free(trial.shadow);
    return fclose(report) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

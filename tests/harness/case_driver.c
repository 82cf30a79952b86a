// case_driver.c: evaluates one case at one point, and reports rows of numbers for cases.py.
//
// Usage: driver ROLE REPORT X...
// Every role calls its function twice, so state that is left behind shows. The arrays have just
// the point's length, so that the address sanitizer sees a stray access.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double f(double *x);
double f_lower(double *x);
double f_grad(double *x, double *d_x);

enum { CALLS = 2 };

typedef struct {
    FILE *report;
    int count;
    double *point, *x, *gradient;
} Trial;

static double *new_array(int count) {
    double *array = calloc((size_t)count, sizeof *array);
    if (!array)
        abort();
    return array;
}

static double *fresh_input(const Trial *trial) {
    return memcpy(trial->x, trial->point, (size_t)trial->count * sizeof *trial->x);
}

static void report_row(const Trial *trial, const char *name, const double *values, int count,
                       double scale) {
    fputs(name, trial->report);
    for (int i = 0; i < count; i++)
        fprintf(trial->report, " %a", values[i] * scale);
    fputs("\n", trial->report);
}

static void report_call(const Trial *trial, double value) {
    report_row(trial, "value", &value, 1, 1);
    report_row(trial, "memory", trial->x, trial->count, 1);
}

static void run_original(const Trial *trial) {
    for (int call = 0; call < CALLS; call++)
        report_call(trial, f(fresh_input(trial)));
}

// Where f cannot write x, its shadow is no seed, and a second call must add to the first.
static void run_generated(const Trial *trial, bool accumulates) {
    for (int call = 1; call <= CALLS; call++) {
#ifdef LOWER
        report_call(trial, f_lower(fresh_input(trial)));
#else
        report_call(trial, f_grad(fresh_input(trial), trial->gradient));
#endif
        report_row(trial, "gradient", trial->gradient, trial->count, accumulates ? 1.0 / call : 1);
        if (!accumulates)
            memset(trial->gradient, 0, (size_t)trial->count * sizeof *trial->gradient);
    }
}

static double central_difference(const Trial *trial, int i, double step) {
    fresh_input(trial)[i] += step;
    double ahead = f(trial->x);
    fresh_input(trial)[i] -= step;
    return (ahead - f(trial->x)) / (2 * step);
}

// Richardson's extrapolation, at several steps: a long one may cross a kink.
static void run_differences(const Trial *trial) {
    static const double steps[] = {1e-3, 5e-5, 2.5e-6};
    if (!freopen("/dev/null", "w", stdout) || !freopen("/dev/null", "w", stderr))
        abort();
    for (size_t s = 0; s < sizeof steps / sizeof *steps; s++) {
        for (int i = 0; i < trial->count; i++) {
            double narrow = central_difference(trial, i, steps[s] / 2);
            trial->gradient[i] = (4 * narrow - central_difference(trial, i, steps[s])) / 3;
        }
        report_row(trial, "difference", trial->gradient, trial->count, 1);
    }
}

int main(int argc, char **argv) {
    enum { FIRST_COORDINATE = 3 };
    int count = argc - FIRST_COORDINATE;
    FILE *report = count > 0 ? fopen(argv[2], "w") : NULL;
    if (!report)
        return EXIT_FAILURE;
    Trial trial = {report, count, new_array(count), new_array(count), new_array(count)};
    for (int i = 0; i < count; i++)
        trial.point[i] = strtod(argv[FIRST_COORDINATE + i], NULL);

    const char *role = argv[1];
    if (strcmp(role, "generated") == 0 || strcmp(role, "accumulate") == 0)
        run_generated(&trial, strcmp(role, "accumulate") == 0);
    else
        run_original(&trial);
    if (strcmp(role, "differences") == 0)
        run_differences(&trial);

    free(trial.point);
    free(trial.x);
    free(trial.gradient);
    return fclose(report) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Tables of static methods, with private state, are published through pointers. */
// at: 0.7 1.3
#include <stdlib.h>

typedef struct {
    const char *name;
    void *(*create)(double);
    double (*apply)(void *, double);
} Filter;

static void *create_gain(double gain) {
    double *state = malloc(sizeof *state);
    *state = gain;
    return state;
}

static double apply_gain(void *state, double v) { return *(double *)state * v; }
static double apply_sum(void *state, double v) { return *(double *)state += v * v; }

static const Filter filters[] = {{"gain", create_gain, apply_gain},
                                 {"sum", create_gain, apply_sum}};
const Filter *filter_gain = &filters[0];
const Filter *const filter_sum = &filters[1];
const Filter *const *filter_default = &filter_sum;

static double run(const Filter *filter, double start, double v) {
    void *state = filter->create(start);
    v = filter->apply(state, filter->apply(state, v));
    free(state);
    return v;
}

double f(const double *x) {
    return run(filter_gain, x[0], x[1]) * run(*filter_default, x[1], x[0]);
}

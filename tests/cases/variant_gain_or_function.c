/* The steps of a filter hold a factor or a function in one union, and are passed by value. */
// at: 0.4 1.3
#include <math.h>

typedef struct {
    int is_function;
    union {
        double factor;
        double (*function)(double);
    } u;
} Step;

static double squash(double v) { return v / (1 + v * v); }
static const Step steps[] = {{0, {1.5}}, {1, {.function = sin}}, {1, {.function = squash}}};
static double run(Step step, double v) {
    return step.is_function ? step.u.function(v) : step.u.factor * v;
}

double f(const double *x) {
    Step own[4] = {{0, {x[0] * x[1]}}};
    for (int i = 0; i < 3; i++)
        own[i + 1] = steps[i];
    double v = x[0];
    for (int i = 0; i < 8; i++)
        v = run(own[i % 4], v) + x[1];
    return v;
}

/* Objects dispatch through function pointers in an embedded base struct. */
// at: 0.5 1.25 0.75
// at: 2.0 0.1 0.3
#include <math.h>

struct curve {
    double (*eval)(const struct curve *self, double t);
    double gain;
};

struct decay {
    struct curve base;
    double rate;
};

static double line_eval(const struct curve *self, double t) { return self->gain * t; }

static double decay_eval(const struct curve *self, double t) {
    return self->gain * exp(-((const struct decay *)self)->rate * t);
}

double f(const double *x) {
    struct curve line = {line_eval, x[1]};
    struct decay fast = {{decay_eval, x[0]}, x[2]};
    const struct curve *chain[3] = {&line, &fast.base, &line};
    if (x[0] > 1.0)
        fast.base.eval = line_eval;
    double t = x[2];
    for (int i = 0; i < 3; i++)
        t += chain[i]->eval(chain[i], t);
    return t;
}

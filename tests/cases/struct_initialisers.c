/* Designated initialisers and compound literals carry active values. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
#include <math.h>

struct spring {
    double rest, stiffness, preload;
    double anchor[2];
};

static double stored(const struct spring *s, const double *end) {
    double stretch = hypot(end[0] - s->anchor[0], end[1] - s->anchor[1]) - s->rest;
    return (0.5 * s->stiffness * stretch + s->preload) * stretch;
}

double f(const double *x) {
    struct spring a = {.stiffness = x[0], .anchor[1] = x[2], .rest = 0.5};
    double load[5] = {[3] = x[1], x[2], [0] = x[0] * x[1]};
    double energy = stored(&a, (double[]){x[1], 1.0});
    for (int i = 0; i < 4; i++) {
        double *end = (double[2]){load[i]};
        end[1] += 2.0 + load[i + 1];
        energy += stored(&(struct spring){.preload = energy * 0.1}, end);
    }
    return energy;
}

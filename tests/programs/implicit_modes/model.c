// Solvers whose roots have closed forms.
#include <adc/annotate.h>
#include <math.h>

ADC_RESIDUAL_OF(cube_root)
float cube_excess(float volume, float side) { return side * side * side - volume; }

float cube_root(float volume) {
    float side = 0;
    for (float step = 4; step > 1e-7f; step /= 2)
        side += cube_excess(volume, side + step) < 0 ? step : 0;
    return side;
}

float surface(float volume) { return 6 * cube_root(volume) * cube_root(volume); }

// The root is u = (sqrt(p[0]), p[1] / sqrt(p[0])).
ADC_RESIDUAL_OF(factor(u[2]))
void factor_defect(const double *p, const double *u, double *r) {
    r[0] = u[0] * u[1] - p[1];
    r[1] = u[0] * u[0] - p[0];
}

void factor(const double *p, double *u) {
    while (fabs(u[0] * u[0] - p[0]) > 1e-14)
        u[0] = (u[0] + p[0] / u[0]) / 2;
    u[1] = p[1] / u[0];
}

double cofactor(const double *p) {
    double u[2] = {2, 0};
    factor(p, u);
    return u[1];
}

/* Pressure misfit of a gas in m cells after n MUSCL steps (van Albada limiter, Rusanov flux). */
// size: n=220 m=800 k=0 x=3*m data=m
// small: n=11 m=45
#include <math.h>
#include <stdlib.h>

#define GAMMA 1.4
#define NG 2

typedef struct {
    double rho, mom, ener;
} State;

static double pressure(State q) { return (GAMMA - 1.0) * (q.ener - 0.5 * q.mom * q.mom / q.rho); }

static double van_albada(double a, double b) {
    const double eps = 1e-4;
    return (a * (b * b + eps) + b * (a * a + eps)) / (a * a + b * b + 2.0 * eps);
}

static State axpy(double a, State p, State q) {
    return (State){a * p.rho + q.rho, a * p.mom + q.mom, a * p.ener + q.ener};
}

static State rusanov(State l, State r) {
    double ul = l.mom / l.rho, ur = r.mom / r.rho;
    double pl = pressure(l), pr = pressure(r);
    double s = fmax(fabs(ul) + sqrt(GAMMA * pl / l.rho), fabs(ur) + sqrt(GAMMA * pr / r.rho));
    State f;
    f.rho = 0.5 * (l.mom + r.mom - s * (r.rho - l.rho));
    f.mom = 0.5 * (l.mom * ul + pl + r.mom * ur + pr - s * (r.mom - l.mom));
    f.ener = 0.5 * ((l.ener + pl) * ul + (r.ener + pr) * ur - s * (r.ener - l.ener));
    return f;
}

double objective(int n, int m, int k, const double *x, const double *data) {
    (void)k;
    const double dt_dx = 0.1;
    const int total = m + 2 * NG;
    State *q = malloc(total * sizeof(State));
    State *slope = malloc(total * sizeof(State));
    State *flux = malloc(total * sizeof(State));

    for (int i = 0; i < m; i++) {
        double rho = (i < m / 2 ? 1.0 : 0.5) + 0.1 * x[3 * i];
        double u = 0.5 + 0.1 * x[3 * i + 1];
        double p = (i < m / 2 ? 1.0 : 0.4) + 0.1 * x[3 * i + 2];
        q[NG + i] = (State){rho, rho * u, p / (GAMMA - 1.0) + 0.5 * rho * u * u};
    }
    for (int step = 0; step < n; step++) {
        for (int g = 0; g < NG; g++) {
            q[g] = q[NG];
            q[total - 1 - g] = q[total - 1 - NG];
        }
        for (int i = 1; i < total - 1; i++) {
            State back = axpy(-1.0, q[i - 1], q[i]), ahead = axpy(-1.0, q[i], q[i + 1]);
            slope[i].rho = van_albada(back.rho, ahead.rho);
            slope[i].mom = van_albada(back.mom, ahead.mom);
            slope[i].ener = van_albada(back.ener, ahead.ener);
        }
        for (int i = NG - 1; i < NG + m; i++)
            flux[i] = rusanov(axpy(0.5, slope[i], q[i]), axpy(-0.5, slope[i + 1], q[i + 1]));
        for (int i = NG; i < NG + m; i++)
            q[i] = axpy(-dt_dx, axpy(-1.0, flux[i - 1], flux[i]), q[i]);
    }

    double misfit = 0.0;
    for (int i = 0; i < m; i++) {
        double e = pressure(q[NG + i]) - (0.7 + 0.1 * data[i]);
        misfit += e * e;
    }
    free(flux);
    free(slope);
    free(q);
    return misfit;
}

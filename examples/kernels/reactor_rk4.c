/* Yield misfit of a batch reactor with m Arrhenius reactions in series, after n RK4 steps. */
// size: n=1500 m=8 k=0 x=3*m data=n
// small: n=75 m=5
#include <math.h>
#include <stdlib.h>

typedef void (*ode_fn)(double t, const double *y, double *dydt, void *user);

typedef struct {
    double prefactor, activation, order;
} Reaction;

typedef struct {
    int count;
    Reaction *reactions;
    double wall_temp;
} Reactor;

/* y holds count + 1 concentrations and then the temperature. */
static void reactor_rhs(double t, const double *y, double *dydt, void *user) {
    const Reactor *r = user;
    const int last = r->count + 1;
    const double temp = y[last];
    for (int i = 0; i < last; i++)
        dydt[i] = 0.05 * (0.5 - y[i]);
    dydt[last] = 0.5 * (r->wall_temp + 0.02 * t - temp);
    for (int i = 0; i < r->count; i++) {
        const Reaction *re = &r->reactions[i];
        double rate = re->prefactor * exp(-re->activation / temp) * pow(y[i], re->order);
        dydt[i] -= rate;
        dydt[i + 1] += rate;
        dydt[last] += 0.05 * rate;
    }
}

static void rk4_step(ode_fn f, void *user, int dim, double t, double h, double *y, double *work) {
    double *k1 = work, *k2 = k1 + dim, *k3 = k2 + dim, *k4 = k3 + dim, *tmp = k4 + dim;
    f(t, y, k1, user);
    for (int i = 0; i < dim; i++)
        tmp[i] = y[i] + 0.5 * h * k1[i];
    f(t + 0.5 * h, tmp, k2, user);
    for (int i = 0; i < dim; i++)
        tmp[i] = y[i] + 0.5 * h * k2[i];
    f(t + 0.5 * h, tmp, k3, user);
    for (int i = 0; i < dim; i++)
        tmp[i] = y[i] + h * k3[i];
    f(t + h, tmp, k4, user);
    for (int i = 0; i < dim; i++)
        y[i] += h / 6.0 * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]);
}

double objective(int n, int m, int k, const double *x, const double *data) {
    (void)k;
    const int dim = m + 2;
    const double h = 5.0 / n;
    Reactor reactor = {m, malloc(m * sizeof(Reaction)), 1.0};
    double *y = malloc(dim * sizeof(double)), *work = malloc(5 * dim * sizeof(double));
    for (int i = 0; i < m; i++) {
        reactor.reactions[i].prefactor = 5.0 * exp(0.5 * x[3 * i]);
        reactor.reactions[i].activation = 2.0 + 0.5 * x[3 * i + 1];
        reactor.reactions[i].order = 1.5 + 0.4 * x[3 * i + 2];
    }
    for (int i = 0; i < dim; i++)
        y[i] = i == 0 || i == dim - 1 ? 1.0 : 0.2;

    double misfit = 0.0;
    for (int step = 0; step < n; step++) {
        rk4_step(reactor_rhs, &reactor, dim, step * h, h, y, work);
        double e = y[m] - (0.3 + 0.05 * data[step]);
        misfit += e * e;
    }
    free(work);
    free(y);
    free(reactor.reactions);
    return misfit;
}

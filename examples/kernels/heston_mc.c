/* Monte Carlo price of k smoothed calls under Heston's model, from n paths of m steps. */
// size: n=1000 m=50 k=5 x=7 data=k
// small: n=75 m=11
#include <math.h>
#include <stdint.h>

typedef struct {
    uint64_t s;
} rng_t;

typedef struct {
    double spot, rate, v0, kappa, theta, xi, rho;
} heston_t;

static double uniform(rng_t *g) {
    g->s ^= g->s << 13;
    g->s ^= g->s >> 7;
    g->s ^= g->s << 17;
    return ((g->s >> 11) + 0.5) / 9007199254740992.0;
}

static void normal_pair(rng_t *g, double *z1, double *z2) {
    double radius = sqrt(-2.0 * log(uniform(g)));
    double angle = 6.283185307179586 * uniform(g);
    *z1 = radius * cos(angle);
    *z2 = radius * sin(angle);
}

static double terminal_spot(const heston_t *h, double expiry, int steps, rng_t *g) {
    double dt = expiry / steps, log_s = log(h->spot), v = h->v0;
    for (int i = 0; i < steps; i++) {
        double z1, z2;
        normal_pair(g, &z1, &z2);
        double zv = h->rho * z1 + sqrt(1.0 - h->rho * h->rho) * z2;
        double v_plus = fmax(v, 1e-8), vol = sqrt(v_plus * dt);
        log_s += (h->rate - 0.5 * v_plus) * dt + vol * z1;
        v += h->kappa * (h->theta - v_plus) * dt + h->xi * vol * zv;
    }
    return exp(log_s);
}

double objective(int n, int m, int k, const double *x, const double *data) {
    const double expiry = 1.0;
    heston_t h = {.spot = 100.0 + 5.0 * x[0],
                  .rate = 0.03 + 0.01 * x[1],
                  .v0 = 0.06 + 0.01 * x[2],
                  .kappa = 2.5 + 0.5 * x[3],
                  .theta = 0.06 + 0.01 * x[4],
                  .xi = 0.15 + 0.03 * x[5],
                  .rho = -0.5 + 0.2 * x[6]};
    rng_t g = {0x2545f4914f6cdd1dULL};
    double sum = 0.0;
    for (int path = 0; path < n; path++) {
        double s = terminal_spot(&h, expiry, m, &g);
        for (int i = 0; i < k; i++) {
            double gain = s - (100.0 + 20.0 * data[i]);
            sum += 0.5 * (gain + sqrt(gain * gain + 0.25));
        }
    }
    return exp(-h.rate * expiry) * sum / n;
}

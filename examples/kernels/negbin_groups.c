/* Log posterior of n zero-inflated negative binomial counts with m covariates, from k sites. */
// size: n=20000 m=6 k=200 x=m+k+3 data=n*(m+2)
// small: n=203 k=11
#include <math.h>

typedef struct {
    const double *beta, *site_raw;
    double site_sd, dispersion, zero_logit;
} params_t;

static params_t unpack(const double *theta, int covariates, int sites) {
    params_t p;
    p.beta = theta;
    p.site_raw = theta + covariates;
    p.site_sd = 0.5 * exp(0.5 * theta[covariates + sites]);
    p.dispersion = 3.0 * exp(theta[covariates + sites + 1]);
    p.zero_logit = theta[covariates + sites + 2] - 1.0;
    return p;
}

static double log_inv_logit(double u) { return u > 0 ? -log1p(exp(-u)) : u - log1p(exp(u)); }

static double negbin_lpmf(int y, double log_mean, double phi) {
    double log_total = log(exp(log_mean) + phi);
    return lgamma(y + phi) - lgamma(phi) - lgamma(y + 1.0) + phi * (log(phi) - log_total) +
           y * (log_mean - log_total);
}

double objective(int n, int m, int k, const double *x, const double *data) {
    const params_t p = unpack(x, m, k);
    const double log_zero = log_inv_logit(p.zero_logit), log_keep = log_inv_logit(-p.zero_logit);
    double lp = -0.5 * p.site_sd * p.site_sd;
    for (int j = 0; j < m; j++)
        lp -= 0.125 * p.beta[j] * p.beta[j];
    for (int s = 0; s < k; s++)
        lp -= 0.5 * p.site_raw[s] * p.site_raw[s];

    for (int i = 0; i < n; i++) {
        const double *record = data + i * (m + 2);
        int site = (int)(0.5 * (record[0] + 1.0) * k);
        int count = (int)(20.0 * record[1] * record[1]);
        double eta = 1.5 + p.site_sd * p.site_raw[site];
        for (int j = 0; j < m; j++)
            eta += 0.3 * p.beta[j] * record[2 + j];
        double term = log_keep + negbin_lpmf(count, eta, p.dispersion);
        if (count == 0)
            term = log_zero + log1p(exp(term - log_zero));
        lp += term;
    }
    return lp;
}

/* Soft dynamic time warping distance from a template x of n frames to m frames of k features. */
// size: n=200 m=240 k=6 x=n*k data=m*k
// small: n=21 m=37
#include <math.h>
#include <stdlib.h>

#define BIG 1e30
#define MIN(a, b) ((a) < (b) ? (a) : (b))

static double softmin3(double a, double b, double c, double gamma) {
    double low = MIN(a, MIN(b, c));
    double sum = exp((low - a) / gamma) + exp((low - b) / gamma) + exp((low - c) / gamma);
    return low - gamma * log(sum);
}

static double sq_distance(const double *p, const double *q, int dim) {
    double d = 0;
    for (int i = 0; i < dim; i++)
        d += (p[i] - q[i]) * (p[i] - q[i]);
    return d;
}

double objective(int n, int m, int k, const double *x, const double *data) {
    const double gamma = 1.0;
    double *prev = malloc((m + 1) * sizeof(double));
    double *curr = malloc((m + 1) * sizeof(double));

    prev[0] = 0;
    for (int j = 1; j <= m; j++)
        prev[j] = BIG;
    for (int i = 1; i <= n; i++) {
        curr[0] = BIG;
        for (int j = 1; j <= m; j++) {
            double cost = sq_distance(x + (i - 1) * k, data + (j - 1) * k, k);
            curr[j] = cost + softmin3(prev[j - 1], prev[j], curr[j - 1], gamma);
        }
        double *tmp = prev;
        prev = curr;
        curr = tmp;
    }
    double distance = prev[m];
    free(prev);
    free(curr);
    return distance;
}

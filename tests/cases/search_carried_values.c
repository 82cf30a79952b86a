/* Only a hit changes what these searches carry, apart from one whose misses have work too. */
// at: 0.3 0.8 0.55
// at: 0.85 0.2 0.4
#include <math.h>

static const int order[] = {4, 9, 2, 7, 0, 5, 8, 1, 6, 3, -1};

double f(const double *x) {
    double v[10], best = 9, product = x[0], decayed = x[1], found = 0;
    for (int i = 0; i < 10; i++)
        v[i] = sin(x[i % 3] * (i + 1.5));
    for (int t = 0; t < 3; t++) {
        for (const int *k = order; *k >= 0; k++) {
            double distance = 0;
            for (int d = 0; d <= t; d++)
                distance += exp(v[(*k + d) % 10] * x[d]);
            if (distance < best * (t + 1)) {
                best = distance / (t + 1.5);
                product *= cos(distance) + *k;
                for (int d = 0; d < *k; d++)
                    v[d] += 0.01 * sin(v[d + 1] * distance);
            }
        }
        for (const int *k = order; *k >= 0; k++) {
            decayed *= 0.9;
            if (v[*k] > 0.25)
                decayed += v[*k] * decayed;
        }
        for (int i = 0; i < 10; i++)
            if (v[i] * decayed < -0.1) {
                found += v[i] * v[9 - i] * i;
                v[i] *= -found;
                break;
            }
        for (const int *k = order; *k >= 0; k++)
            if (v[*k] > 50)
                found *= v[*k];
    }
    return best + 1e-3 * product + decayed * found;
}

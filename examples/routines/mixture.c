/* Stores in *c the negative log likelihood of the n points in a under a mixture of axis-aligned
 * Gaussians. For each of them b holds m centres, m inverse widths and a log height. */
// size: n=4000 m=40 a=n*m b=24*(2*m+1) c=1
// small: n=37 m=9
#include <math.h>

typedef double real;

enum { PARTS = 24 };

void routine(int n, int m, const real *a, const real *b, real *c) {
    real loss = 0;
    for (int point = 0; point < n; point++) {
        real score[PARTS], top = -INFINITY, mass = 0;
        for (int part = 0; part < PARTS; part++) {
            const real *centre = b + part * (2 * m + 1), *sharpness = centre + m;
            real distance = 0;
            for (int axis = 0; axis < m; axis++) {
                real z = (a[point * m + axis] - centre[axis]) * sharpness[axis];
                distance += z * z;
            }
            score[part] = centre[2 * m] - 0.5 * distance;
            if (score[part] > top)
                top = score[part];
        }
        for (int part = 0; part < PARTS; part++)
            mass += exp(score[part] - top);
        loss -= top + log(mass);
    }
    *c = loss;
}

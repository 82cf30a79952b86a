/* In-place elimination with row exchanges chosen by the data. */
// at: 0.5 1.25 -0.75 2.0
// at: 3.0 0.1 0.3 -0.4
#include <math.h>

double f(const double *x) {
    double a[3][4] = {
        {x[0], 1.0, x[1], 1.0}, {x[3], x[2], 2.0, 0.0}, {1.0, x[1] * 3.0, x[0], x[2]}};
    for (int k = 0; k < 3; k++) {
        int best = k;
        for (int i = k + 1; i < 3; i++)
            if (fabs(a[i][k]) > fabs(a[best][k]))
                best = i;
        for (int j = 0; j < 4; j++) {
            double held = a[k][j];
            a[k][j] = a[best][j];
            a[best][j] = held;
        }
        for (int i = k + 1; i < 3; i++) {
            a[i][k] /= a[k][k];
            for (int j = k + 1; j < 4; j++)
                a[i][j] -= a[i][k] * a[k][j];
        }
    }
    for (int i = 2; i >= 0; i--) {
        for (int j = i + 1; j < 3; j++)
            a[i][3] -= a[i][j] * a[j][3];
        a[i][3] /= a[i][i];
    }
    return a[0][3] + 2.0 * a[1][3] - a[2][3];
}

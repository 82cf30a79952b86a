/* A row is folded into a triangle by rotations, which are skipped for its zeros. */
// at: 1 0.5 2 0.7 0
// at: 1 0.5 2 0 0.4
// at: 1 0.5 2 0 0
#include <math.h>

static void rotate(double c, double s, double *kept, double *folded) {
    double first = c * *kept + s * *folded;
    *folded = c * *folded - s * *kept;
    *kept = first;
}

double f(const double *x) {
    double r[2][2] = {{x[0], x[1]}, {0, x[2]}}, right[2] = {1, 2}, row[2];
    for (int j = 0; j < 2; j++) {
        if (x[3 + j] == 0)
            continue;
        double extra = 3;
        row[1] = 0;
        row[j] = x[3 + j];
        for (int k = j; k < 2; k++) {
            if (row[k] == 0)
                continue;
            double tangent = row[k] / r[k][k], c = 1 / sqrt(1 + tangent * tangent);
            rotate(c, c * tangent, &right[k], &extra);
            for (int i = k; i < 2; i++)
                rotate(c, c * tangent, &r[k][i], &row[i]);
        }
    }
    return right[0] / r[0][0] + r[0][1] * right[1] / r[1][1];
}

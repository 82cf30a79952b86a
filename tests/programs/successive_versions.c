// Both nests get a test for overlap, and the second's is of the pointers that the first leaves.
// adc: grad successive_versions.c -f relax -o grad.c
#include "check.h"

void relax(int n, int m, int steps, double *x, double *y, double *z) {
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < m; i++) {
            double sum = 0;
            for (int j = 0; j < n; j++)
                sum += x[i * m + j + m] * y[j];
            x[i] = sum;
        }
        double *old = z;
        z = y;
        y = old;
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                y[i] += z[j] * z[k];
}

void relax_grad(int n, int m, int steps, double *x, double *d_x, double *y, double *d_y, double *z,
                double *d_z);

int main(void) {
    // x1 becomes x4 y, and z becomes z + y^2.
    double x[5] = {[4] = 7}, d_x[5] = {[1] = 1}, y = 3, d_y = 0, z = 2, d_z = 1;
    relax_grad(1, 2, 1, x, d_x, &y, &d_y, &z, &d_z);
    CHECK(x[1] == 21 && z == 11);
    CHECK(d_x[1] == 0 && d_x[4] == 3 && d_y == 13 && d_z == 1);
    return 0;
}

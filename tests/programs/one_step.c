// After one step the buffers have not changed roles, so the output needs no cell for the boundary.
// adc: grad one_step.c -f smooth -o grad.c
#include "check.h"

void smooth(int n, int steps, double *y, double *z) {
    double *now = y, *next = z;
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++)
            next[i] = now[i] * now[i + 1] * now[i + 2] * now[i + 3];
        double *old = now;
        now = next;
        next = old;
    }
    for (int i = 0; i < n; i++)
        y[i] *= z[i];
}

void smooth_grad(int n, int steps, double *y, double *d_y, double *z, double *d_z);

int main(void) {
    double y[4] = {2, 3, 5, 1}, d_y[4] = {0}, z[1] = {0}, d_z[1] = {1};
    smooth_grad(1, 1, y, d_y, z, d_z);
    CHECK(z[0] == 30 && y[0] == 60);
    CHECK(d_y[0] == 15 && d_y[1] == 10 && d_y[2] == 6);
    return 0;
}

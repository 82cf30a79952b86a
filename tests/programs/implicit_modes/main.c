// Implicit rules in the commands that the cases do not reach, with a solver as the entry too.
// adc: jacobian model.c -f factor --wrt p --out u --size p[2] --size u[2] --direction forward --name by_columns -o columns.c
// adc: hessian model.c -f cofactor --size p[2] -o hessian.c
// adc: batch model.c -f surface -f cofactor --grad -o batches.c --header batches.h
#include <math.h>
#include <stddef.h>
#include <stdio.h>

void by_columns(const double *p, double *u, double *jacobian);
double cofactor_hessian(const double *p, double *gradient, double *hessian);
void surface_grad_batch(size_t count, const float *volume, float *d_volume,
                        ptrdiff_t d_volume_stride, float *result);
void cofactor_grad_batch(size_t count, const double *p, ptrdiff_t p_stride, double *d_p,
                         ptrdiff_t d_p_stride, double *result);

enum { ITEMS = 11 };

static int failures;

static void expect(const char *what, double found, double wanted, double tolerance) {
    if (fabs(found - wanted) <= tolerance)
        return;
    printf("%s has %.12g, not %.12g\n", what, found, wanted);
    failures++;
}

static void check_matrices(void) {
    const double p[] = {4, 3}, jacobian[] = {0.25, 0, -3.0 / 16, 0.5};
    const double hessian[] = {9.0 / 128, -1.0 / 16, -1.0 / 16, 0};
    double u[] = {2, 0}, columns[4], gradient[2], second[4];
    by_columns(p, u, columns);
    cofactor_hessian(p, gradient, second);
    for (int i = 0; i < 4; i++) {
        expect("the forward Jacobian", columns[i], jacobian[i], 1e-15);
        expect("the Hessian", second[i], hessian[i], 1e-15);
    }
}

static void check_batches(void) {
    float volumes[ITEMS], d_volumes[ITEMS] = {0}, surfaces[ITEMS];
    double p[ITEMS][2], d_p[ITEMS][2] = {{0}}, cofactors[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        p[i][0] = p[i][1] = volumes[i] = (float)(1 + i);
    surface_grad_batch(ITEMS, volumes, d_volumes, 1, surfaces);
    cofactor_grad_batch(ITEMS, *p, 2, *d_p, 2, cofactors);
    for (int i = 0; i < ITEMS; i++) {
        expect("a batch of scalar roots", d_volumes[i], 4 / cbrt(1 + i), 1e-5);
        expect("a batch of array roots", d_p[i][0], -0.5 / sqrt(1 + i), 1e-13);
    }
}

int main(void) {
    check_matrices();
    check_batches();
    return failures;
}

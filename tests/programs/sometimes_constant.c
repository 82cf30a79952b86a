// A pointer leads to the input or to a constant parameter, in a second derivative.
// adc: hvp sometimes_constant.c -f cubes --wrt x -o cubes_hvp.c
#include <stdlib.h>

double cubes_hvp(int is_fixed, int n, const double *c, const double *x, double *d_x,
                 const double *v_x, double *hv_x);

double cubes(int is_fixed, int n, const double *c, const double *x) {
    const double *factors = is_fixed ? c : x;
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += factors[i] * x[i] * x[i];
    return sum;
}

int main(void) {
    static const double c[2] = {5, 7}, x[2] = {2, 3}, v_x[2] = {1, 10};
    static const double expected[2][2] = {{12, 180}, {10, 140}};
    for (int is_fixed = 0; is_fixed < 2; is_fixed++) {
        double d_x[2] = {0}, hv_x[2] = {0};
        cubes_hvp(is_fixed, 2, c, x, d_x, v_x, hv_x);
        if (hv_x[0] != expected[is_fixed][0] || hv_x[1] != expected[is_fixed][1])
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

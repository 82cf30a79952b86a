// Parameters declared as arrays of fixed and of variable size.
// adc: grad matrix_parameters.c -o grad.c
#include "check.h"

double determinant(double m[2][2]) { return m[0][0] * m[1][1] - m[0][1] * m[1][0]; }

double diagonal_product(int n, double m[n][n]) {
    double product = 1;
    for (int i = 0; i < n; i++)
        product *= m[i][i];
    return product;
}

double determinant_grad(double (*m)[2], double (*d_m)[2]);
double diagonal_product_grad(int n, double m[n][n], double d_m[n][n]);

int main(void) {
    double m[2][2] = {{1, 2}, {3, 4}}, d_m[2][2] = {{0}}, d_diagonal[2][2] = {{0}};
    CHECK_EQUAL(determinant_grad(m, d_m), -2);
    CHECK(d_m[0][0] == 4 && d_m[0][1] == -3 && d_m[1][0] == -2 && d_m[1][1] == 1);
    CHECK_EQUAL(diagonal_product_grad(2, m, d_diagonal), 4);
    CHECK(d_diagonal[0][0] == 4 && d_diagonal[0][1] == 0 && d_diagonal[1][1] == 1);
    return 0;
}

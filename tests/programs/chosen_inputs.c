// Two gradients of one static function, each with its own inputs and name, link together.
// adc: grad chosen_inputs.c -f product --wrt a --name product_by_a -o by_a.c --header by_a.h
// adc: grad chosen_inputs.c -f product --wrt b --wrt scale --name product_by_b -o by_b.c --header by_b.h
#include "check.h"

static double product(int n, const double *a, const double *b, double scale) {
    double total = 1;
    for (int i = 0; i < n; i++)
        total *= a[i] + b[i];
    return scale * total;
}

double product_by_a(int n, const double *a, double *d_a, const double *b, double scale);
double product_by_b(int n, const double *a, const double *b, double *d_b, double scale,
                    double *d_scale);

int main(void) {
    const double a[] = {1, 2}, b[] = {3, 5};
    double d_a[2] = {0}, d_b[2] = {0}, d_scale = 0;
    CHECK_EQUAL(product_by_a(2, a, d_a, b, 2), product(2, a, b, 2));
    CHECK_EQUAL(product_by_b(2, a, b, d_b, 2, &d_scale), 56);
    CHECK(d_a[0] == 14 && d_a[1] == 8);
    CHECK(d_b[0] == 14 && d_b[1] == 8);
    CHECK_EQUAL(d_scale, 28);
    CHECK_EQUAL(product_by_a(0, NULL, NULL, NULL, 2), 2);
    return 0;
}

/* An array grows by one element at a time. */
// absent: windows
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
#include <stdlib.h>

double f(const double *x) {
    double *products = NULL;
    for (size_t i = 0; i < 6; i++) {
        products = reallocarray(products, i + 1, sizeof *products);
        products[i] = i ? products[i - 1] * x[i] : x[0];
    }
    double result = products[5] * products[2];
    free(products);
    return result;
}

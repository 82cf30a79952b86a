/* Sums, a table and a tape in __float128. The small term would be lost in a long double. */
// at: 0.25 0.75
// absent: aarch64 arm32 apple
static const __float128 weights[] = {0.1Q, 1 / 3.0Q, 2.75};

double f(const double *x) {
    __float128 q = (__float128)x[0] * x[1];
    for (int i = 0; i < 40; i++)
        q = q / (2 + q * q) + weights[i % 3] * x[0];
    __float128 small = (1 + 1e-25Q * x[1] * x[1]) - 1;
    return (double)(q + small * 1e25Q);
}

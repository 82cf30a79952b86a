/* A loop divides several derivatives by one number, whose reciprocal overflows. */
// at: 3 1 40
// expect: 6 0 0
double f(const double *x) {
    double divisor = (int)x[1] * 0x1p-1030, a = x[0], b = x[0], c = x[0];
    for (int i = 0; i < (int)x[2]; i++) {
        double next = 0x1p-40 * (a * 0x1p-990 / divisor);
        a = 0x1p-40 * (b * 0x1p-990 / divisor);
        b = 0x1p-40 * (c * 0x1p-990 / divisor);
        c = next;
    }
    return a + 2 * b + 3 * c;
}

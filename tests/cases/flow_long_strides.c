/* Rounding up to whole strides would overflow an int, and so a long of 32 bits. */
// at: 0.5 2.0
double f(const double *x) {
    int start = x[1] < 0, end = x[1] > 1 ? 2000000000 : 0;
    double y = 0;
    for (int t = start; t < end; t += 500000000)
        y = y * x[0] + x[1];
    return y;
}

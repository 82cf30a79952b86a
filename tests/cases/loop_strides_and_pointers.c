/* Strided counters, walking pointers, and second variables that move with a counter. */
// at: 0.5 1.25 -0.75 0.3 0.8 -0.2 6.5 2.5
// at: 0.5 1.25 -0.75 0.3 0.8 -0.2 0.5 0.5

double f(const double *x) {
    const int n = (int)x[6], stride = (int)x[7];
    double y = x[0];
    int i, next = 0;
    for (i = 0; i < n; i += 4)
        y = 0.5 * y * x[i] + 1;
    y += i * x[1];
    for (i = 1; i < n; i += stride)
        y = 0.5 * y * x[i] + 1;
    for (i = n - 1; i >= 0; i -= 3)
        y = 0.5 * y * x[i] + 1;
    const double *p = x, *end = x + n;
    while (p != end)
        y = 0.5 * y * *p++ + 1;
    while (p > x)
        y = 0.5 * y * *--p + 1;
    for (; p < end; p += 2)
        y = 0.5 * y * p[0] + p[1];
    y += (double)(p - x) * x[2];
    for (int column = 0; column < n / 2; column++)
        for (int row = column; row < n / 2; row++)
            y = 0.5 * y * x[next++] + x[row];
    return y + next * x[3];
}

/* Loops that count upward, in every spelling, with the counter read afterwards. */
// at: 0.5 1.25 -0.75 0.3 0.8 -0.2 6.5
// at: 0.5 1.25 -0.75 0.3 0.8 -0.2 0.5
#include <stddef.h>

double f(const double *x) {
    const int n = (int)x[6];
    double y = x[0];
    int i = 0;
    while (i < n)
        y = 0.5 * y * x[i++] + 1;
    y += i * x[1];
    for (i = 1; i <= n; ++i)
        y = 0.5 * y * x[i - 1] + 1;
    y += i * x[2];
    for (size_t j = 0; j != (size_t)n; j++)
        y = 0.5 * y * x[j] + 1;
    for (i = 0; n > i + 1; i++)
        y = 0.5 * y * x[i + 1] + x[i];
    i = 0;
    do
        y = 0.5 * y * x[i] + 1;
    while (++i < n);
    y += i * x[3];
    for (i = 0;; i++) {
        y += x[0] * y * 0.1;
        if (i >= n)
            break;
        y *= x[i];
    }
    for (short j = 0; j < n; j++)
        y = 0.5 * y * x[j] + 1;
    for (i = 0; (size_t)i < (size_t)n; i++)
        y = 0.5 * y * x[i] + 1;
    return y;
}

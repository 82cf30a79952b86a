/* Loops that count downward, in every spelling, with the counter read afterwards. */
// at: 0.5 1.25 -0.75 0.3 0.8 -0.2 6.5
// at: 0.5 1.25 -0.75 0.3 0.8 -0.2 0.5
#include <stddef.h>

double f(const double *x) {
    const int n = (int)x[6];
    double y = x[0];
    int i;
    for (i = n - 1; i >= 0; i--)
        y = 0.5 * y * x[i] + 1;
    y += i * x[1];
    for (i = n; i > 0; --i)
        y = 0.5 * y * x[i - 1] + 1;
    for (i = n; i >= 1; i--)
        y = 0.5 * y * x[i - 1] + 1;
    for (size_t j = (size_t)n; j-- > 0;)
        y = 0.5 * y * x[j] + 1;
    for (size_t j = (size_t)n - 1; j != (size_t)-1; j--)
        y = 0.5 * y * x[j] + 1;
    i = n;
    while (i--)
        y = 0.5 * y * x[i] + 1;
    y += i * x[2];
    unsigned left = (unsigned)n + 1;
    do
        y = 0.5 * y * x[left % 6] + 1;
    while (--left);
    return y;
}

/* Counters at the ends of their types, where a careless trip count overflows. */
// at: 0.5 1.25 -0.75 0.3 0.5
#include <limits.h>

double f(const double *x) {
    const int zero = (int)x[4], top = INT_MAX - zero, bottom = INT_MIN + zero;
    double y = x[0];
    for (int i = top; i >= top - 3; i--)
        y = 0.5 * y * x[i & 3] + 1;
    for (int i = top - 3; i < top; i++)
        y = 0.5 * y * x[i & 3] + 1;
    for (int i = bottom; i < top - (1 << 30); i += 1 << 30)
        y = 0.5 * y * x[i >> 30 & 3] + 1;
    for (int i = top; i < bottom; i += 3)
        y = 0;
    for (unsigned i = UINT_MAX - 1 + (unsigned)zero; i != 2; i++)
        y = 0.5 * y * x[i & 3] + 1;
    for (unsigned char c = (unsigned char)(250 + zero); c > 3; c += 4)
        y = 0.5 * y * x[c & 3] + 1;
    int wide = bottom;
    for (int i = 0; i < 3 + zero; i++, wide += 1 << 30)
        y = 0.5 * y * x[wide >> 30 & 3] + 1;
    return y;
}

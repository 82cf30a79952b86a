/* Cells that are not finite, and that are overwritten, left out of a triangle or past the end. */
// needs: ieee
// at: 0.1 0.9 2 3.5 4
#include <math.h>

double f(const double *x) {
    int n = (int)(x[4] + 0.5);
    double pulls[16], gaps[16], squares[16], roots[4], sum = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            pulls[i * n + j] = x[i] / fabs(x[i] - x[j]);
            gaps[i * n + j] = 1 / (x[i] - x[j]);
        }
    for (int i = 0; i < n; i++) {
        pulls[i * n + i] = 0;
        roots[i] = x[0] * sqrt(3 - x[i]);
    }
    for (int i = 0; i < n * n; i++) {
        sum += pulls[i] * pulls[i];
        squares[i] = gaps[i] * gaps[i];
    }
    for (int i = 1; i < n; i++) {
        sum += roots[i - 1] * roots[i - 1];
        for (int j = 0; j < i; j++)
            sum += squares[i * n + j];
    }
    return log(sum);
}

/* A matrix is copied and read as one run of elements, past the end of its first row. */
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
#include <string.h>

static double sum_of_squares(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] * values[i];
    return sum;
}

double f(const double *x) {
    double matrix[3][2];
    int count = 5 + (x[0] > 0);
    memcpy(matrix, x, (size_t)count * sizeof *x);
    return sum_of_squares((double *)matrix, count) * matrix[count - 4][1];
}

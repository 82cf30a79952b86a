/* Pointers to variable-length arrays, typedefs of them, and their sizes. */
// at: 2.5 1.25 -0.75
// at: 3.3 0.1 0.3
#include <stdlib.h>

static double trace(int n, double a[restrict n][n][2]) {
    __typeof__(a) row = a;
    double sum = 0;
    for (int i = 0; i < n; i++, row++)
        sum += (*row)[i][0] * (*row)[i][1];
    return sum * (row - a) + sizeof *a;
}

double f(const double *x) {
    int n = (int)x[0], m = n;
    typedef double Row[m++];
    double(*cube)[n][2] = malloc(sizeof(double[n][n][2]));
    Row rows[2], *last = &rows[1];
    for (int i = 0; i < n; i++) {
        rows[0][i] = x[1] + i;
        (*last)[i] = x[2] * m;
        for (int j = 0; j < n; j++) {
            cube[i][j][0] = rows[0][i] * (j + 1);
            cube[i][j][1] = rows[1][i] - j;
        }
    }
    double sum = trace(n, cube) + ((double(*)[2 * n]) cube)[1][1];
    free(cube);
    return sum * (sizeof(Row) + sizeof rows + sizeof(Row[m]) + sizeof(char *[m])) * 0.01;
}

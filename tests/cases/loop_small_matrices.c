/* A filter on the heap, whose matrices are unrolled and whose rows go in vectors. Some
 * steps skip their update, and the number of steps depends on the data. */
// at: 0.3 -0.7 0.5 1.1 0.2 -0.4
#include <stdlib.h>

enum { N = 4 };

typedef struct {
    double cover[N][N], move[N][N];
} Filter;

static void product(double to[N][N], double a[N][N], double b[N][N]) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            to[i][j] = 0.1 * (i == j);
            for (int k = 0; k < N; k++)
                to[i][j] += a[i][k] * b[k][j];
        }
}

double f(const double *x) {
    Filter *filter = calloc(1, sizeof *filter);
    if (!filter)
        return 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            filter->move[i][j] = 0.4 * x[i + j % 3] + 0.05 * j;
    double sum = 0, half[N][N];
    for (int step = 0; step < 20 && sum < 0.75; step++) {
        product(half, filter->move, filter->cover);
        if (step % 3 != 1)
            product(filter->cover, half, filter->move);
        sum += filter->cover[1][1] + half[0][2];
    }
    free(filter);
    return sum;
}

/* Makes the m rows of a, each n long, orthonormal by modified Gram-Schmidt. The lower triangle of
 * b receives the coefficients that rebuild them. */
// size: n=500 m=128 a=m*n b=m*128 c=0
// small: n=37 m=11
#include <math.h>

typedef double real;

void routine(int n, int m, real a[m][n], real b[][128], real *c) {
    (void)c;
    for (int v = 0; v < m; v++) {
        for (int done = 0; done < v; done++) {
            real along = 0;
            for (int i = 0; i < n; i++)
                along += a[done][i] * a[v][i];
            for (int i = 0; i < n; i++)
                a[v][i] -= along * a[done][i];
            b[v][done] = along;
        }
        real squares = 0;
        for (int i = 0; i < n; i++)
            squares += a[v][i] * a[v][i];
        b[v][v] = sqrt(squares);
        for (int i = 0; i < n; i++)
            a[v][i] /= b[v][v];
    }
}

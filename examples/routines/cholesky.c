/* Replaces the lower triangle of a by its Cholesky factor, row by row. */
// size: n=340 m=1 a=n*n:dominant b=0 c=0
// small: n=37
#include <math.h>

typedef double real;

void routine(int n, int m, real a[n][n], real *b, real *c) {
    (void)m, (void)b, (void)c;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) {
            real rest = a[i][j];
            for (int k = 0; k < j; k++)
                rest -= a[i][k] * a[j][k];
            a[i][j] = j < i ? rest / a[j][j] : sqrt(rest);
        }
}

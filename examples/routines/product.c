/* Adds the product of a (n by m) and b (m by m) to c, a row of b at a time. */
// size: n=320 m=232 a=n*m b=m*m c=n*m
// small: n=19 m=21
typedef double real;

void routine(int n, int m, const real *a, const real *b, real *c) {
    for (int row = 0; row < n; row++)
        for (int k = 0; k < m; k++)
            for (int col = 0; col < m; col++)
                c[row * m + col] += a[row * m + k] * b[k * m + col];
}

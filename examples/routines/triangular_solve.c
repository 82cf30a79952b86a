/* Forward substitution with the lower triangle of a. Solves for b's m columns in place. */
// size: n=360 m=264 a=n*n:dominant b=n*m c=0
// small: n=19 m=21
typedef double real;

void routine(int n, int m, const real *a, real *b, real *c) {
    (void)c;
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < i; k++) {
            real factor = a[i * n + k];
            for (int side = 0; side < m; side++)
                b[i * m + side] -= factor * b[k * m + side];
        }
        for (int side = 0; side < m; side++)
            b[i * m + side] /= a[i * n + i];
    }
}

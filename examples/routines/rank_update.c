/* Blends a times its transpose into the lower triangle of c; b holds the two blending factors. */
// size: n=240 m=200 a=n*m b=2 c=n*n
// small: n=19 m=21
typedef float real;

void routine(int n, int m, const real a[n][m], const real *b, real c[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) {
            real dot = 0;
            for (int k = 0; k < m; k++)
                dot += a[i][k] * a[j][k];
            c[i][j] = b[0] * c[i][j] + b[1] * dot;
        }
}

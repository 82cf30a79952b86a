/* Contracts the last index of the tensor a (n by m by m) with the matrix b, in place. Each fibre is
 * built in the work array c and then copied back. */
// size: n=40 m=52 a=n*m*m b=m*m c=m
// small: n=3 m=19
typedef double real;

void routine(int n, int m, real *a, const real *b, real *c) {
    for (int slab = 0; slab < n; slab++)
        for (int line = 0; line < m; line++) {
            real *fibre = a + (slab * m + line) * m;
            for (int to = 0; to < m; to++) {
                c[to] = 0;
                for (int from = 0; from < m; from++)
                    c[to] += b[to * m + from] * fibre[from];
            }
            for (int to = 0; to < m; to++)
                fibre[to] = c[to];
        }
}

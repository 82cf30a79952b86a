/* Gaussian elimination without pivoting. The multipliers take the place of what they eliminate. */
// size: n=360 m=1 a=n*n:dominant b=0 c=0
// small: n=37
typedef double real;

void routine(int n, int m, real *a, real *b, real *c) {
    (void)m, (void)b, (void)c;
    for (int pivot = 0; pivot < n; pivot++)
        for (int row = pivot + 1; row < n; row++) {
            real multiplier = a[row * n + pivot] / a[pivot * n + pivot];
            a[row * n + pivot] = multiplier;
            for (int col = pivot + 1; col < n; col++)
                a[row * n + col] -= multiplier * a[pivot * n + col];
        }
}

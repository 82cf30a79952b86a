/* Head misfit of an m by m aquifer after n SOR sweeps; x is the log transmissivity of each cell. */
// size: n=50 m=64 k=0 x=m*m data=2*m*m
// small: n=7 m=21
#include <math.h>
#include <stdlib.h>

static double **matrix(int rows, int cols) {
    double **a = malloc(sizeof(double *) * rows);
    a[0] = calloc((size_t)rows * cols, sizeof(double));
    for (int i = 1; i < rows; i++)
        a[i] = a[i - 1] + cols;
    return a;
}

static void release(double **a) {
    free(a[0]);
    free(a);
}

static double harmonic(double a, double b) { return 2 * a * b / (a + b); }

static void sweep(int m, double omega, double **east, double **north, const double *recharge,
                  double **head) {
    for (int i = 1; i < m - 1; i++) {
        for (int j = 1; j < m - 1; j++) {
            double ce = east[i][j], cw = east[i][j - 1];
            double cn = north[i][j], cs = north[i - 1][j];
            double sum = ce * head[i][j + 1] + cw * head[i][j - 1] + cn * head[i + 1][j] +
                         cs * head[i - 1][j] + 0.01 * recharge[i * m + j];
            head[i][j] += omega * (sum / (ce + cw + cn + cs) - head[i][j]);
        }
    }
}

double objective(int n, int m, int k, const double *x, const double *data) {
    (void)k;
    const double *recharge = data, *wells = data + m * m;
    double **trans = matrix(m, m), **east = matrix(m, m), **north = matrix(m, m);
    double **head = matrix(m, m);

    for (int i = 0; i < m; i++) {
        for (int j = 0; j < m; j++)
            trans[i][j] = exp(x[i * m + j]);
        head[i][0] = 1.0;
    }
    for (int i = 0; i < m - 1; i++) {
        for (int j = 0; j < m - 1; j++) {
            east[i][j] = harmonic(trans[i][j], trans[i][j + 1]);
            north[i][j] = harmonic(trans[i][j], trans[i + 1][j]);
        }
    }
    for (int iter = 0; iter < n; iter++)
        sweep(m, 1.7, east, north, recharge, head);

    double misfit = 0;
    for (int i = 1; i < m - 1; i++) {
        for (int j = 1; j < m - 1; j++) {
            double r = head[i][j] - 0.5 * (1 + wells[i * m + j]);
            misfit += r * r;
        }
    }
    release(trans);
    release(east);
    release(north);
    release(head);
    return misfit;
}

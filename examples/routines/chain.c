/* Multiplies a (n by m) by the three square matrices in b. c receives each partial product. */
// size: n=120 m=116 a=n*m b=3*m*m c=3*n*m
// small: n=19 m=21
typedef double real;

struct job {
    int n, m;
    real *a, *b, *c;
    real result;
};

static void multiply(int n, int m, const real *left, const real *right, real *out) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) {
            real sum = 0;
            for (int k = 0; k < m; k++)
                sum += left[i * m + k] * right[k * m + j];
            out[i * m + j] = sum;
        }
}

void routine(struct job *job) {
    int n = job->n, m = job->m;
    real *first = job->c, *second = first + n * m, *third = second + n * m;
    multiply(n, m, job->a, job->b, first);
    multiply(n, m, first, job->b + m * m, second);
    multiply(n, m, second, job->b + 2 * m * m, third);
}

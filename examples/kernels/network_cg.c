/* Power lost in a resistor network of n nodes with m links each, by at most k CG steps on CSR. */
// size: n=4000 m=3 k=40 x=n*m data=n*(m+1)
// small: n=203 k=11
#include <math.h>
#include <stdlib.h>

typedef struct {
    int n;
    int *row_ptr, *col;
    double *val;
} csr_t;

static void spmv(const csr_t *A, const double *v, double *out) {
    for (int i = 0; i < A->n; i++) {
        double sum = 0.0;
        for (int p = A->row_ptr[i]; p < A->row_ptr[i + 1]; p++)
            sum += A->val[p] * v[A->col[p]];
        out[i] = sum;
    }
}

static double dot(int n, const double *a, const double *b) {
    double sum = 0.0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

static void cg(const csr_t *A, const double *b, double *u, int max_iter, double tol) {
    int n = A->n, iter = 0;
    double *r = malloc(3 * n * sizeof(double)), *p = r + n, *Ap = p + n;
    for (int i = 0; i < n; i++)
        u[i] = 0.0, r[i] = p[i] = b[i];
    double rr = dot(n, r, r);
    while (iter++ < max_iter && sqrt(rr) > tol) {
        spmv(A, p, Ap);
        double alpha = rr / dot(n, p, Ap);
        for (int i = 0; i < n; i++) {
            u[i] += alpha * p[i];
            r[i] -= alpha * Ap[i];
        }
        double rr_new = dot(n, r, r), beta = rr_new / rr;
        for (int i = 0; i < n; i++)
            p[i] = r[i] + beta * p[i];
        rr = rr_new;
    }
    free(r);
}

static int far_end(int n, int i, double pick) { return (i + 1 + (int)(50 * (pick + 1))) % n; }

double objective(int n, int m, int k, const double *x, const double *data) {
    const int links = n * m, nnz = n + 2 * links;
    const double *current = data + links;
    csr_t A = {n, calloc(n + 1, sizeof(int)), malloc(nnz * sizeof(int)),
               malloc(nnz * sizeof(double))};
    int *fill = malloc(n * sizeof(int));
    for (int e = 0; e < links; e++)
        A.row_ptr[far_end(n, e / m, data[e]) + 1]++;
    for (int i = 0; i < n; i++) {
        A.row_ptr[i + 1] += A.row_ptr[i] + m + 1;
        A.col[A.row_ptr[i]] = i;
        A.val[A.row_ptr[i]] = 0.05; /* leak to ground */
        fill[i] = A.row_ptr[i] + 1;
    }
    for (int e = 0; e < links; e++) {
        int i = e / m, j = far_end(n, i, data[e]);
        double g = 1.0 + 0.5 * x[e];
        A.col[fill[i]] = j, A.val[fill[i]++] = -g;
        A.col[fill[j]] = i, A.val[fill[j]++] = -g;
        A.val[A.row_ptr[i]] += g;
        A.val[A.row_ptr[j]] += g;
    }
    double *volts = malloc(n * sizeof(double));
    cg(&A, current, volts, k, 1e-12);
    double power = dot(n, current, volts);
    free(volts);
    free(fill);
    free(A.row_ptr);
    free(A.col);
    free(A.val);
    return power;
}

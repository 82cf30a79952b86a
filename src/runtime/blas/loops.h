// loops.h: plain loops in place of BLAS, for a program that links LAPACK alone.

// c += alpha a b, without BLAS. If `a` is a triangle, it stands for a symmetric matrix.
static void multiply_by_loops(real alpha, View a, View b, View c) {
    for (integer j = 0; j < c.columns; j++)
        for (integer k = 0; k < a.columns; k++)
            for (integer i = 0; i < c.rows; i++) {
                bool is_stored = i >= first_row(a, k) && i < end_row(a, k);
                *cell(c, i, j) +=
                    alpha * *cell(b, k, j) * *cell(a, is_stored ? i : k, is_stored ? k : i);
            }
}

// b = a b, or b = a^-1 b, without BLAS.
static void substitute_by_loops(bool solves, View a, View b) {
    for (integer j = 0; j < b.columns; j++)
        for (integer step = 0; step < a.rows; step++) {
            integer k = (a.part == LOWER) == solves ? step : a.rows - 1 - step;
            real diagonal = a.lacks_diagonal ? 1 : *cell(a, k, k);
            real x = solves ? *cell(b, k, j) / diagonal : *cell(b, k, j);
            *cell(b, k, j) = solves ? x : diagonal * x;
            View rest = part_of(a, a.part, true);
            for (integer i = first_row(rest, k); i < end_row(rest, k); i++)
                *cell(b, i, j) += (solves ? -x : x) * *cell(a, i, k);
        }
}

static void axpy_by_loops(integer n, real alpha, const real *x, integer incx, real *y,
                          integer incy) {
    for (integer i = 0; i < n; i++)
        y[(ptrdiff_t)i * incy] += alpha * x[(ptrdiff_t)i * incx];
}

static void symm_by_loops(int layout, int side, int uplo, integer m, integer n, real alpha,
                          const real *a, integer lda, const real *b, integer ldb, real *c,
                          integer ldc) {
    View B = beside(layout, side, m, n), A = triangle(layout, uplo, B.rows);
    multiply_by_loops(alpha, located(A, a, lda), located(B, b, ldb), located(B, c, ldc));
}

// Or trsm, if it `solves`.
static void trmm_by_loops(bool solves, int layout, int side, int uplo, int trans, int diag,
                          integer m, integer n, const real *a, integer lda, real *b, integer ldb) {
    View B = beside(layout, side, m, n), A = left_factor(layout, side, uplo, trans, diag, B);
    substitute_by_loops(solves, located(A, a, lda), located(B, b, ldb));
}

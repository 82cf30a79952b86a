// algebra.h: the sums, products and solves on views from which the rules are made.
//
// Each touches only the cells that belong to its views. They call cores, so the rules that use
// them can be differentiated in turn.

// ---- Element by element ----

SHARED void add_matrix(int part, bool lacks_diagonal, integer m, integer n, real alpha,
                       const real *a, integer a_down, integer a_along, real *b, integer ldb) {
    View B = located(part_of(matrix(COLUMN_MAJOR, m, n), part, lacks_diagonal), b, ldb);
    for (integer j = 0; j < n; j++) {
        integer i = first_row(B, j);
        const real *column = a + (ptrdiff_t)j * a_along + (ptrdiff_t)i * a_down;
        axpy(end_row(B, j) - i, alpha, column, a_down, cell(B, i, j), 1);
    }
}

// b += alpha a, for views of one column. BLAS does not read `a` if alpha is 0.
static void add_column(real alpha, View a, View b) {
    axpy(b.rows, alpha, a.data, down(a), b.data, down(b));
}

// b += alpha a
static void add(real alpha, View a, View b) {
    View A = transposed_if(b.is_by_rows, a), B = stored(b);
    if (b.is_vector)
        add_column(alpha, a, b);
    else
        add_matrix(B.part, B.lacks_diagonal, B.rows, B.columns, alpha, A.data, down(A), along(A),
                   B.data, B.stride);
}

// The caller frees its `data`.
static View copy_of(View a) {
    View b = zeros_like(a);
    add(1, a, b);
    return b;
}

SHARED real inner_product(int part, integer m, integer n, bool skips_nan, const real *a,
                          integer lda, const real *b, integer ldb) {
    View shape = part_of(matrix(COLUMN_MAJOR, m, n), part, false);
    View A = located(shape, a, lda), B = located(shape, b, ldb);
    real sum = 0;
    for (integer j = 0; j < n; j++)
        for (integer i = first_row(A, j); i < end_row(A, j); i++)
            if (!skips_nan || !isnan(*cell(A, i, j)))
                sum += *cell(A, i, j) * *cell(B, i, j);
    return sum;
}

// The adjoint of `factor` in `factor * a`. If it is 0, BLAS lets `a` hold NaN.
static real factor_adjoint(real factor, View a, View d_product) {
    View A = stored(a);
    return inner_product(A.part, A.rows, A.columns, fabs(factor) <= 0, cell(a, 0, 0), a.stride,
                         cell(d_product, 0, 0), d_product.stride);
}

// a *= beta, but 0 also clears NaN. It is a core, so that its test does not hide the slope by beta.
static void rescale(int part, integer m, integer n, real beta, real *a, integer lda) {
    adc_array(a, n, m, lda);
    for (integer j = 0; beta != 1 && j < n; j++) {
        real *column = a + (ptrdiff_t)j * lda;
        integer first = part == LOWER ? j : 0, end = part == UPPER ? j + 1 : m;
        if (beta == 0)
            for (integer i = first; i < end; i++)
                column[i] = 0;
        else
            for (integer i = first; i < end; i++)
                column[i] *= beta;
    }
}

static void scale(real beta, View a) {
    View A = stored(a);
    rescale(A.part, A.rows, A.columns, beta, a.data, runs_backward(a) ? -a.stride : a.stride);
}

static void rescale_tangent(int part, integer m, integer n, real beta, const real *d_beta,
                            const real *a, integer a_stride, real *d_a, integer d_a_stride) {
    View A = part_of(matrix(COLUMN_MAJOR, m, n), part, false);
    rescale(part, m, n, beta, d_a, d_a_stride);
    if (d_beta)
        add(*d_beta, IN(A, a), IN(A, d_a));
}

static void rescale_reverse(int part, integer m, integer n, real beta, real *d_beta, const real *a,
                            integer a_stride, real *d_a, integer d_a_stride) {
    View A = part_of(matrix(COLUMN_MAJOR, m, n), part, false);
    if (d_beta)
        *d_beta += factor_adjoint(beta, IN(A, a), IN(A, d_a));
    rescale(part, m, n, beta, d_a, d_a_stride);
}

static void scale_diagonal(real factor, View a) {
    for (integer i = 0; i < a.rows; i++)
        *cell(a, i, i) *= factor;
}

// ---- Products ----

static flag trans_flag(bool is_transposed) { return is_transposed ? TRANSPOSE : NO_TRANSPOSE; }
static flag diag_flag(View a) { return a.lacks_diagonal ? UNIT : NON_UNIT; }
static flag uplo_flag(View a) {
    return (a.part == UPPER) != a.is_by_rows ? UPPER_TRIANGLE : LOWER_TRIANGLE;
}

// c += alpha a b. None of them is a vector.
static void multiply(real alpha, View a, View b, View c) {
    View A = c.is_by_rows ? transposed(b) : a, B = c.is_by_rows ? transposed(a) : b;
    gemm(COLUMN_MAJOR, trans_flag(A.is_by_rows), trans_flag(B.is_by_rows), A.rows, B.columns,
         A.columns, alpha, A.data, A.stride, B.data, B.stride, 1, c.data, c.stride);
}

// c += alpha a b, where the triangle `a` stands for a symmetric matrix, and b is laid out like c.
static void multiply_symmetric(real alpha, View a, View b, View c) {
    if (c.is_vector)
        symv(COLUMN_MAJOR, uplo_flag(a), a.rows, alpha, a.data, a.stride, b.data, b.stride, 1,
             c.data, c.stride);
    else
        symm(COLUMN_MAJOR, c.is_by_rows ? RIGHT : LEFT, uplo_flag(a), stored(c).rows,
             stored(c).columns, alpha, a.data, a.stride, b.data, b.stride, 1, c.data, c.stride);
}

// ger, in one triangle.
SHARED void ger_triangle(int part, bool lacks_diagonal, integer n, real alpha, const real *x,
                         integer incx, const real *y, integer incy, real *c, integer ldc) {
    View X = located(vector(n), x, incx), Y = located(vector(n), y, incy);
    View C = located(part_of(matrix(COLUMN_MAJOR, n, n), part, lacks_diagonal), c, ldc);
    for (integer j = 0; j < n; j++) {
        integer i = first_row(C, j), count = end_row(C, j) - i;
        if (count > 0)
            add_column(alpha * *cell(Y, j, 0), block(X, i, 0, count, 1), block(C, i, j, count, 1));
    }
}

// gemm with a transposed B, in one triangle. It goes through panels of C's columns, and only the
// square on the diagonal of each is computed in full.
SHARED void gemm_triangle(int part, bool lacks_diagonal, integer n, integer k, real alpha,
                          bool a_is_by_rows, const real *a, integer lda, bool b_is_by_rows,
                          const real *b, integer ldb, real *c, integer ldc) {
    enum { PANEL = 64 };
    View A = located((View){.rows = n, .columns = k, .is_by_rows = a_is_by_rows}, a, lda);
    View B = located((View){.rows = n, .columns = k, .is_by_rows = b_is_by_rows}, b, ldb);
    View C = located(part_of(matrix(COLUMN_MAJOR, n, n), part, lacks_diagonal), c, ldc);
    if (k == 1)
        ger_triangle(part, lacks_diagonal, n, alpha, a, down(A), b, down(B), c, ldc);
    for (integer j = 0; k > 1 && j < n; j += PANEL) {
        integer size = n - j < PANEL ? n - j : PANEL;
        integer i = part == LOWER ? j + size : 0, count = part == LOWER ? n - i : j;
        View right = transposed(block(B, j, 0, size, k));
        View square = zeros_like(block(C, j, j, size, size));
        multiply(alpha, block(A, j, 0, size, k), right, square);
        add(1, square, diagonal_block(C, j, size));
        free(square.data);
        if (count > 0)
            multiply(alpha, block(A, i, 0, count, k), right, block(C, i, j, count, size));
    }
}

// c += alpha a b', in the triangle that belongs to c.
static void multiply_into_triangle(real alpha, View a, View b, View c) {
    View A = c.is_by_rows ? b : a, B = c.is_by_rows ? a : b, C = stored(c);
    if (a.is_vector)
        ger_triangle(C.part, C.lacks_diagonal, C.rows, alpha, A.data, A.stride, B.data, B.stride,
                     C.data, C.stride);
    else
        gemm_triangle(C.part, C.lacks_diagonal, C.rows, a.columns, alpha, A.is_by_rows, A.data,
                      A.stride, B.is_by_rows, B.data, B.stride, C.data, C.stride);
}

// ---- Triangular matrices ----

// Calls the routine for a vector, which is the faster for one column, or else that for a matrix.
#define TRIANGULAR(for_vector, for_matrix, a, b) \
    if (b.is_vector || (b.columns == 1 && HAS(for_vector))) \
        for_vector(COLUMN_MAJOR, uplo_flag(a), trans_flag(a.is_by_rows), diag_flag(a), a.rows, a.data, a.stride, b.data, down(b)); \
    else \
        for_matrix(COLUMN_MAJOR, b.is_by_rows ? RIGHT : LEFT, uplo_flag(a), trans_flag(a.is_by_rows != b.is_by_rows), diag_flag(a), stored(b).rows, stored(b).columns, 1, a.data, a.stride, b.data, b.stride)

// b = a b
static void apply(View a, View b) { TRIANGULAR(trmv, trmm, a, b); }

// b = a^-1 b
static void solve(View a, View b) { TRIANGULAR(trsv, trsm, a, b); }

// c += alpha d_a b, for the shadow of a triangle. One that lacks its diagonal is a smaller
// triangle that has one, which starts one row down or one column along.
static void multiply_triangular(real alpha, View d_a, View b, View c) {
    integer i = d_a.lacks_diagonal && d_a.part == LOWER;
    integer j = d_a.lacks_diagonal && d_a.part == UPPER;
    integer n = d_a.rows - i - j;
    if (n <= 0)
        return;
    View product = copy_of(block(b, j, 0, n, b.columns));
    apply(part_of(block(d_a, i, j, n, n), d_a.part, false), product);
    add(alpha, product, block(c, i, 0, n, c.columns));
    free(product.data);
}

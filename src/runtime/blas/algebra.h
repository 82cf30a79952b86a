// algebra.h: the sums, products and solves on views from which the rules are made.
//
// Each touches only the cells that belong to its views. They call cores, so the rules that use
// them can be differentiated in turn.

// ---- Element by element ----

// y += alpha x, for views of one column. BLAS does not read x if alpha is 0.
static void add_column(real alpha, View x, View y) {
    if (HAS(axpy))
        axpy(y.rows, alpha, lowest(x), increment(x), lowest(y), increment(y));
    else
        for (integer i = 0; i < y.rows; i++)
            *cell(y, i, 0) += alpha * *cell(x, i, 0);
}

// b += alpha a
static void add(real alpha, View a, View b) {
    bool goes_by_rows = b.is_by_rows && b.columns > 1;
    a = transposed_if(goes_by_rows, a), b = transposed_if(goes_by_rows, b);
    for (integer j = 0; j < b.columns; j++) {
        integer i = first_row(b, j), count = end_row(b, j) - i;
        add_column(alpha, block(a, i, j, count, 1), block(b, i, j, count, 1));
    }
}

// The caller frees its `data`.
static View copy_of(View a) {
    View b = zeros_like(a);
    add(1, a, b);
    return b;
}

// The adjoint of `factor` in `factor * a`. If it is 0, BLAS lets `a` hold NaN.
static real factor_adjoint(real factor, View a, View d_product) {
    bool goes_by_rows = a.is_by_rows;
    a = transposed_if(goes_by_rows, a), d_product = transposed_if(goes_by_rows, d_product);
    real sum = 0;
    for (integer j = 0; j < a.columns; j++)
        for (integer i = first_row(a, j); i < end_row(a, j); i++)
            if (!isnan(*cell(a, i, j)) || fabs(factor) > 0)
                sum += *cell(a, i, j) * *cell(d_product, i, j);
    return sum;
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
    View stored = transposed_if(a.is_by_rows, a);
    rescale(stored.part, stored.rows, stored.columns, beta, lowest(a),
            a.stride < 0 ? -a.stride : a.stride);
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

// c += alpha a b. None of them is a vector.
static void multiply(real alpha, View a, View b, View c) {
    View left = c.is_by_rows ? transposed(b) : a, right = c.is_by_rows ? transposed(a) : b;
    if (HAS(gemm))
        gemm(COLUMN_MAJOR, trans_flag(left.is_by_rows), trans_flag(right.is_by_rows), left.rows,
             right.columns, left.columns, alpha, left.data, left.stride, right.data, right.stride,
             1, c.data, c.stride);
    else
        multiply_by_loops(alpha, a, b, c);
}

// c += alpha a b, where the triangle `a` stands for a symmetric matrix, and b is laid out like c.
static void multiply_symmetric(real alpha, View a, View b, View c) {
    View stored = transposed_if(c.is_by_rows, c);
    if (c.columns == 1 && HAS(symv))
        symv(COLUMN_MAJOR, uplo_flag(a), a.rows, alpha, a.data, a.stride, lowest(b), increment(b),
             1, lowest(c), increment(c));
    else if (HAS(symm))
        symm(COLUMN_MAJOR, c.is_by_rows ? RIGHT : LEFT, uplo_flag(a), stored.rows, stored.columns,
             alpha, a.data, a.stride, b.data, b.stride, 1, c.data, c.stride);
    else
        multiply_by_loops(alpha, a, b, c);
}

// c += alpha x y', for views of one column, in the triangle that belongs to c.
static void add_outer_product(real alpha, View x, View y, View c) {
    View column = c.is_by_rows ? y : x, row = c.is_by_rows ? x : y;
    c = transposed_if(c.is_by_rows, c);
    for (integer j = 0; j < c.columns; j++) {
        integer i = first_row(c, j), count = end_row(c, j) - i;
        add_column(alpha * *cell(row, j, 0), block(column, i, 0, count, 1),
                   block(c, i, j, count, 1));
    }
}

// c += alpha a b', in the triangle that belongs to c. It goes through panels of c's columns, and
// only the square on the diagonal of each is computed in full.
static void multiply_into_triangle(real alpha, View a, View b, View c) {
    enum { PANEL = 64 };
    if (a.columns == 1) {
        add_outer_product(alpha, a, b, c);
        return;
    }
    for (integer j = 0; j < c.columns; j += PANEL) {
        integer size = c.columns - j < PANEL ? c.columns - j : PANEL;
        integer i = c.part == LOWER ? j + size : 0, count = c.part == LOWER ? c.rows - i : j;
        View right = transposed(block(b, j, 0, size, b.columns));
        View square = zeros_like(block(c, j, j, size, size));
        multiply(alpha, block(a, j, 0, size, a.columns), right, square);
        add(1, square, diagonal_block(c, j, size));
        free(square.data);
        if (count > 0)
            multiply(alpha, block(a, i, 0, count, a.columns), right, block(c, i, j, count, size));
    }
}

// ---- Triangular matrices ----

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

// b = a b
static void apply(View a, View b) {
    View stored = transposed_if(b.is_by_rows, b);
    if (b.columns == 1 && HAS(trmv))
        trmv(COLUMN_MAJOR, uplo_flag(a), trans_flag(a.is_by_rows), diag_flag(a), a.rows, a.data,
             a.stride, lowest(b), increment(b));
    else if (HAS(trmm))
        trmm(COLUMN_MAJOR, b.is_by_rows ? RIGHT : LEFT, uplo_flag(a),
             trans_flag(a.is_by_rows != b.is_by_rows), diag_flag(a), stored.rows, stored.columns, 1,
             a.data, a.stride, b.data, b.stride);
    else
        substitute_by_loops(false, a, b);
}

// b = a^-1 b
static void solve(View a, View b) {
    View stored = transposed_if(b.is_by_rows, b);
    if (b.columns == 1 && HAS(trsv))
        trsv(COLUMN_MAJOR, uplo_flag(a), trans_flag(a.is_by_rows), diag_flag(a), a.rows, a.data,
             a.stride, lowest(b), increment(b));
    else if (HAS(trsm))
        trsm(COLUMN_MAJOR, b.is_by_rows ? RIGHT : LEFT, uplo_flag(a),
             trans_flag(a.is_by_rows != b.is_by_rows), diag_flag(a), stored.rows, stored.columns, 1,
             a.data, a.stride, b.data, b.stride);
    else
        substitute_by_loops(true, a, b);
}

// c += alpha d_a b, for the shadow of a triangle. One that lacks its diagonal is a smaller
// triangle that has one, which starts one row down or one column along.
static void multiply_triangular(real alpha, View d_a, View b, View c) {
    integer down = d_a.lacks_diagonal && d_a.part == LOWER;
    integer along = d_a.lacks_diagonal && d_a.part == UPPER;
    integer n = d_a.rows - down - along;
    if (n <= 0)
        return;
    View product = copy_of(block(b, along, 0, n, b.columns));
    apply(part_of(block(d_a, down, along, n, n), d_a.part, false), product);
    add(alpha, product, block(c, down, 0, n, c.columns));
    free(product.data);
}

// products.h: the rules for the routines that set C = alpha A B + beta C.
//
//   tangent   dC = alpha (dA B + A dB) + dalpha A B + beta dC + dbeta C
//   reverse   dA += alpha dC B'    dalpha += <A B, dC>
//             dB += alpha A' dC    dbeta += <C, dC>       and last dC *= beta
//
// adc copies an overwritten array only if the rule still uses it once the null shadows are known.
// So each rule tests its shadows itself, and names an array only under the test that needs it.

// The terms of beta.
#define SCALE_TANGENT(C, c)                                                                        \
    do {                                                                                           \
        scale(beta, IN(C, d_##c));                                                                 \
        if (d_beta)                                                                                \
            add(*d_beta, IN(C, c), IN(C, d_##c));                                                  \
    } while (0)

#define SCALE_REVERSE(C, c)                                                                        \
    do {                                                                                           \
        if (d_beta)                                                                                \
            *d_beta += factor_adjoint(beta, IN(C, c), IN(C, d_##c));                               \
        scale(beta, IN(C, d_##c));                                                                 \
    } while (0)

// The term of alpha in reverse. `multiplication` adds a product to a view, as `multiply` does.
#define ALPHA_REVERSE(multiplication, a, b, d_c)                                                   \
    do {                                                                                           \
        View product = zeros_like(d_c);                                                            \
        multiplication(1, a, b, product);                                                          \
        *d_alpha += factor_adjoint(alpha, product, d_c);                                           \
        free(product.data);                                                                        \
    } while (0)

// The parameters by which a rule gets an array and its shadow.
#define ARRAY(a) const real *a, integer a##_stride, real *d_##a, integer d_##a##_stride

// ---- gemv and ger ----

// y += alpha a x
static void multiply_vector(real alpha, View a, View x, View y) {
    gemv(COLUMN_MAJOR, trans_flag(a.is_by_rows), stored(a).rows, stored(a).columns, alpha, a.data,
         a.stride, x.data, x.stride, 1, y.data, y.stride);
}

// a += alpha x y'
static void multiply_outer(real alpha, View x, View y, View a) {
    View column = a.is_by_rows ? y : x, row = a.is_by_rows ? x : y;
    ger(COLUMN_MAJOR, column.rows, row.rows, alpha, column.data, column.stride, row.data,
        row.stride, a.data, a.stride);
}

// With an empty matrix, gemv does not even scale y.
static void gemv_tangent(int layout, flag trans, integer m, integer n, real alpha, real *d_alpha,
                         ARRAY(a), ARRAY(x), real beta, real *d_beta, ARRAY(y)) {
    View A = transposed_if(is_transposed(trans), matrix(layout, m, n));
    View X = vector(A.columns), Y = vector(A.rows);
    if (m <= 0 || n <= 0)
        return;
    SCALE_TANGENT(Y, y);
    if (d_a)
        multiply_vector(alpha, IN(A, d_a), IN(X, x), IN(Y, d_y));
    if (d_x)
        multiply_vector(alpha, IN(A, a), IN(X, d_x), IN(Y, d_y));
    if (d_alpha)
        multiply_vector(*d_alpha, IN(A, a), IN(X, x), IN(Y, d_y));
}

static void gemv_reverse(int layout, flag trans, integer m, integer n, real alpha, real *d_alpha,
                         ARRAY(a), ARRAY(x), real beta, real *d_beta, ARRAY(y)) {
    View A = transposed_if(is_transposed(trans), matrix(layout, m, n));
    View X = vector(A.columns), Y = vector(A.rows);
    if (m <= 0 || n <= 0)
        return;
    if (d_a)
        multiply_outer(alpha, IN(Y, d_y), IN(X, x), IN(A, d_a));
    if (d_x)
        multiply_vector(alpha, transposed(IN(A, a)), IN(Y, d_y), IN(X, d_x));
    if (d_alpha)
        ALPHA_REVERSE(multiply_vector, IN(A, a), IN(X, x), IN(Y, d_y));
    SCALE_REVERSE(Y, y);
}

static void ger_tangent(int layout, integer m, integer n, real alpha, real *d_alpha, ARRAY(x),
                        ARRAY(y), real *d_a, integer d_a_stride) {
    View A = matrix(layout, m, n), X = vector(m), Y = vector(n);
    if (d_x)
        multiply_outer(alpha, IN(X, d_x), IN(Y, y), IN(A, d_a));
    if (d_y)
        multiply_outer(alpha, IN(X, x), IN(Y, d_y), IN(A, d_a));
    if (d_alpha)
        multiply_outer(*d_alpha, IN(X, x), IN(Y, y), IN(A, d_a));
}

static void ger_reverse(int layout, integer m, integer n, real alpha, real *d_alpha, ARRAY(x),
                        ARRAY(y), real *d_a, integer d_a_stride) {
    View A = matrix(layout, m, n), X = vector(m), Y = vector(n);
    if (d_x)
        multiply_vector(alpha, IN(A, d_a), IN(Y, y), IN(X, d_x));
    if (d_y)
        multiply_vector(alpha, transposed(IN(A, d_a)), IN(X, x), IN(Y, d_y));
    if (d_alpha) // <x y', dA> is <dA y, x>, which takes less memory.
        ALPHA_REVERSE(multiply_vector, IN(A, d_a), IN(Y, y), IN(X, x));
}

// ---- gemm ----

static void gemm_tangent(int layout, flag transa, flag transb, integer m, integer n, integer k,
                         real alpha, real *d_alpha, ARRAY(a), ARRAY(b), real beta, real *d_beta,
                         ARRAY(c)) {
    View A = operand(layout, transa, m, k), B = operand(layout, transb, k, n);
    View C = matrix(layout, m, n);
    SCALE_TANGENT(C, c);
    if (d_a)
        multiply(alpha, IN(A, d_a), IN(B, b), IN(C, d_c));
    if (d_b)
        multiply(alpha, IN(A, a), IN(B, d_b), IN(C, d_c));
    if (d_alpha)
        multiply(*d_alpha, IN(A, a), IN(B, b), IN(C, d_c));
}

static void gemm_reverse(int layout, flag transa, flag transb, integer m, integer n, integer k,
                         real alpha, real *d_alpha, ARRAY(a), ARRAY(b), real beta, real *d_beta,
                         ARRAY(c)) {
    View A = operand(layout, transa, m, k), B = operand(layout, transb, k, n);
    View C = matrix(layout, m, n);
    if (d_a)
        multiply(alpha, IN(C, d_c), transposed(IN(B, b)), IN(A, d_a));
    if (d_b)
        multiply(alpha, transposed(IN(A, a)), IN(C, d_c), IN(B, d_b));
    if (d_alpha)
        ALPHA_REVERSE(multiply, IN(A, a), IN(B, b), IN(C, d_c));
    SCALE_REVERSE(C, c);
}

// ---- symv and symm: A is symmetric ----

// A cell off the diagonal of the stored triangle stands for two of the matrix.
static void symmetric_adjoint(real alpha, View d_c, View b, View d_a) {
    multiply_into_triangle(alpha, d_c, b, d_a);
    multiply_into_triangle(alpha, b, d_c, part_of(d_a, d_a.part, true));
}

static void symv_tangent(int layout, flag uplo, integer n, real alpha, real *d_alpha, ARRAY(a),
                         ARRAY(x), real beta, real *d_beta, ARRAY(y)) {
    View A = triangle(layout, uplo, n), X = vector(n);
    SCALE_TANGENT(X, y);
    if (d_a)
        multiply_symmetric(alpha, IN(A, d_a), IN(X, x), IN(X, d_y));
    if (d_x)
        multiply_symmetric(alpha, IN(A, a), IN(X, d_x), IN(X, d_y));
    if (d_alpha)
        multiply_symmetric(*d_alpha, IN(A, a), IN(X, x), IN(X, d_y));
}

static void symv_reverse(int layout, flag uplo, integer n, real alpha, real *d_alpha, ARRAY(a),
                         ARRAY(x), real beta, real *d_beta, ARRAY(y)) {
    View A = triangle(layout, uplo, n), X = vector(n);
    if (d_a)
        symmetric_adjoint(alpha, IN(X, d_y), IN(X, x), IN(A, d_a));
    if (d_x)
        multiply_symmetric(alpha, IN(A, a), IN(X, d_y), IN(X, d_x));
    if (d_alpha)
        ALPHA_REVERSE(multiply_symmetric, IN(A, a), IN(X, x), IN(X, d_y));
    SCALE_REVERSE(X, y);
}

static void symm_tangent(int layout, flag side, flag uplo, integer m, integer n, real alpha,
                         real *d_alpha, ARRAY(a), ARRAY(b), real beta, real *d_beta, ARRAY(c)) {
    View B = beside(layout, side, m, n), A = triangle(layout, uplo, B.rows);
    SCALE_TANGENT(B, c);
    if (d_a)
        multiply_symmetric(alpha, IN(A, d_a), IN(B, b), IN(B, d_c));
    if (d_b)
        multiply_symmetric(alpha, IN(A, a), IN(B, d_b), IN(B, d_c));
    if (d_alpha)
        multiply_symmetric(*d_alpha, IN(A, a), IN(B, b), IN(B, d_c));
}

static void symm_reverse(int layout, flag side, flag uplo, integer m, integer n, real alpha,
                         real *d_alpha, ARRAY(a), ARRAY(b), real beta, real *d_beta, ARRAY(c)) {
    View B = beside(layout, side, m, n), A = triangle(layout, uplo, B.rows);
    if (d_a)
        symmetric_adjoint(alpha, IN(B, d_c), IN(B, b), IN(A, d_a));
    if (d_b)
        multiply_symmetric(alpha, IN(A, a), IN(B, d_c), IN(B, d_b));
    if (d_alpha)
        ALPHA_REVERSE(multiply_symmetric, IN(A, a), IN(B, b), IN(B, d_c));
    SCALE_REVERSE(B, c);
}

// ---- syrk: B is A', and C is a triangle ----

static void square_tangent(real alpha, View a, View d_a, View d_c) {
    multiply_into_triangle(alpha, d_a, a, d_c);
    multiply_into_triangle(alpha, a, d_a, d_c);
}

// dA += alpha (dC + dC') A. That sum is the symmetric matrix of dC, with its diagonal doubled.
static void square_adjoint(real alpha, View a, View d_a, View d_c) {
    scale_diagonal(2, d_c);
    multiply_symmetric(alpha, d_c, a, d_a);
    scale_diagonal(0.5F, d_c);
}

static void syrk_tangent(int layout, flag uplo, flag trans, integer n, integer k, real alpha,
                         real *d_alpha, ARRAY(a), real beta, real *d_beta, ARRAY(c)) {
    View A = operand(layout, trans, n, k), C = triangle(layout, uplo, n);
    SCALE_TANGENT(C, c);
    if (d_a)
        square_tangent(alpha, IN(A, a), IN(A, d_a), IN(C, d_c));
    if (d_alpha)
        multiply_into_triangle(*d_alpha, IN(A, a), IN(A, a), IN(C, d_c));
}

static void syrk_reverse(int layout, flag uplo, flag trans, integer n, integer k, real alpha,
                         real *d_alpha, ARRAY(a), real beta, real *d_beta, ARRAY(c)) {
    View A = operand(layout, trans, n, k), C = triangle(layout, uplo, n);
    if (d_a)
        square_adjoint(alpha, IN(A, a), IN(A, d_a), IN(C, d_c));
    if (d_alpha)
        ALPHA_REVERSE(multiply_into_triangle, IN(A, a), IN(A, a), IN(C, d_c));
    SCALE_REVERSE(C, c);
}

// triangles.h: the rules for the routines that multiply or divide B by a triangular A, in place.

#define NEW_ARRAY(a) const real *new_##a, integer new_##a##_stride
#define SHADOW(a) real *d_##a, integer d_##a##_stride

// ---- trmv and trmm: B = alpha A B ----

static void trmv_tangent(int layout, flag uplo, flag trans, flag diag, integer n, ARRAY(a),
                         ARRAY(x)) {
    View A = triangular_operand(layout, uplo, trans, diag, n), X = vector(n);
    apply(IN(A, a), IN(X, d_x));
    if (d_a)
        multiply_triangular(1, IN(A, d_a), IN(X, x), IN(X, d_x));
}

static void trmv_reverse(int layout, flag uplo, flag trans, flag diag, integer n, ARRAY(a),
                         ARRAY(x)) {
    View A = triangular_operand(layout, uplo, trans, diag, n), X = vector(n);
    if (d_a)
        multiply_into_triangle(1, IN(X, d_x), IN(X, x), IN(A, d_a));
    apply(transposed(IN(A, a)), IN(X, d_x));
}

// With an alpha of 0, BLAS reads neither A nor B. The library's own routine makes that test, as
// one here would hide the slope by alpha from a second derivative.
#define WITH_ALPHA(routine, trans, array)                                                          \
    routine(layout, side, uplo, trans, diag, m, n, alpha, a, a_stride, array, array##_stride)

static void trmm_tangent(int layout, flag side, flag uplo, flag trans, flag diag, integer m,
                         integer n, real alpha, real *d_alpha, ARRAY(a), ARRAY(b)) {
    View B = beside(layout, side, m, n), A = left_factor(layout, side, uplo, trans, diag, B);
    WITH_ALPHA(trmm, trans, d_b);
    if (d_a)
        multiply_triangular(alpha, IN(A, d_a), IN(B, b), IN(B, d_b));
    if (d_alpha) {
        View product = copy_of(IN(B, b));
        apply(IN(A, a), product);
        add(*d_alpha, product, IN(B, d_b));
        free(product.data);
    }
}

static void trmm_reverse(int layout, flag side, flag uplo, flag trans, flag diag, integer m,
                         integer n, real alpha, real *d_alpha, ARRAY(a), ARRAY(b)) {
    View B = beside(layout, side, m, n), A = left_factor(layout, side, uplo, trans, diag, B);
    if (d_a)
        multiply_into_triangle(alpha, IN(B, d_b), IN(B, b), IN(A, d_a));
    if (d_alpha) {
        apply(transposed(IN(A, a)), IN(B, d_b));
        *d_alpha += factor_adjoint(alpha, IN(B, b), IN(B, d_b));
        scale(alpha, IN(B, d_b));
    } else {
        WITH_ALPHA(trmm, trans_flag(!is_transposed(trans)), d_b);
    }
}

// ---- trsv and trsm: X = alpha A^-1 B ----

// dX = A^-1 (dB - dA X), where d_x holds dB at first.
static void solve_tangent(View a, View d_a, View x, View d_x) {
    multiply_triangular(-1, d_a, x, d_x);
    solve(a, d_x);
}

// dB = A'^-1 dX and dA -= dB X', where d_x holds dB in the end.
static void solve_adjoint(View a, View d_a, View x, View d_x) {
    solve(transposed(a), d_x);
    multiply_into_triangle(-1, d_x, x, d_a);
}

static void trsv_tangent(int layout, flag uplo, flag trans, flag diag, integer n, ARRAY(a),
                         NEW_ARRAY(x), SHADOW(x)) {
    View A = triangular_operand(layout, uplo, trans, diag, n), X = vector(n);
    if (d_a)
        multiply_triangular(-1, IN(A, d_a), IN(X, new_x), IN(X, d_x));
    solve(IN(A, a), IN(X, d_x));
}

static void trsv_reverse(int layout, flag uplo, flag trans, flag diag, integer n, ARRAY(a),
                         NEW_ARRAY(x), SHADOW(x)) {
    View A = triangular_operand(layout, uplo, trans, diag, n), X = vector(n);
    solve(transposed(IN(A, a)), IN(X, d_x));
    if (d_a)
        multiply_into_triangle(-1, IN(X, d_x), IN(X, new_x), IN(A, d_a));
}

static void trsm_tangent(int layout, flag side, flag uplo, flag trans, flag diag, integer m,
                         integer n, real alpha, real *d_alpha, ARRAY(a), ARRAY(b), NEW_ARRAY(b)) {
    View B = beside(layout, side, m, n), A = left_factor(layout, side, uplo, trans, diag, B);
    if (!d_a && !d_alpha) {
        WITH_ALPHA(trsm, trans, d_b);
        return;
    }
    scale(alpha, IN(B, d_b));
    if (d_alpha)
        add(*d_alpha, IN(B, b), IN(B, d_b));
    if (d_a)
        multiply_triangular(-1, IN(A, d_a), IN(B, new_b), IN(B, d_b));
    solve(IN(A, a), IN(B, d_b));
}

static void trsm_reverse(int layout, flag side, flag uplo, flag trans, flag diag, integer m,
                         integer n, real alpha, real *d_alpha, ARRAY(a), ARRAY(b), NEW_ARRAY(b)) {
    View B = beside(layout, side, m, n), A = left_factor(layout, side, uplo, trans, diag, B);
    if (!d_a && !d_alpha) {
        WITH_ALPHA(trsm, trans_flag(!is_transposed(trans)), d_b);
        return;
    }
    solve(transposed(IN(A, a)), IN(B, d_b));
    if (d_a)
        multiply_into_triangle(-1, IN(B, d_b), IN(B, new_b), IN(A, d_a));
    if (d_alpha)
        *d_alpha += factor_adjoint(alpha, IN(B, b), IN(B, d_b));
    scale(alpha, IN(B, d_b));
}

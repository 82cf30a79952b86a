// factors.h: the rules for the Cholesky and LU factorisations, and for the solves that use them.
//
// A factorisation has the same derivative however the library computes it. The rules follow the
// recursive algorithm, which does nearly all its work in large products:
//
//   | A11 A12 |    factor A11 = L11 U11;  L21 = A21 U11^-1;  U12 = L11^-1 A12;
//   | A21 A22 |    factor A22 - L21 U12
//
// Each step reads only final values of the factors, so the rules need no copy of A, and work in
// place on its shadow. The adjoint takes twice the operations of the factorisation.
//
// If the blocks are cut at powers of two, the recursion is a loop: diagonal element j - 1 finishes
// an A11 whose size is the lowest set bit of j, and the split at j comes next.
//
// `result` is LAPACK's `info`. If it is negative, an argument was refused and nothing has changed.

#define PASS(array) array, array##_stride

// Up to this order, the calls to BLAS cost more than their work, so the adjoints are plain loops.
// Those undo the elimination of one column at a time.
enum { SMALL_ORDER = 24 };

typedef struct {
    integer start, size; // Of A11.
    integer next, rest;  // Where A22 starts, and its size.
} Split;

static Split split_at(integer j, integer n) {
    integer size = j & -j;
    return (Split){j - size, size, j, n - j < size ? n - j : size};
}

static View first(View a, Split s) { return diagonal_block(a, s.start, s.size); }
static View second(View a, Split s) { return diagonal_block(a, s.next, s.rest); }
static View below(View a, Split s) { return block(a, s.next, s.start, s.rest, s.size); }
static View right(View a, Split s) { return block(a, s.start, s.next, s.size, s.rest); }

// What a failed routine leaves has no derivative. So any that passes through becomes NaN, while a
// program that sees the failure and discards the values is not affected.
static void spoil(View d_a) {
    bool is_used = false;
    for (integer j = 0; j < d_a.columns; j++)
        for (integer i = first_row(d_a, j); i < end_row(d_a, j); i++)
            is_used |= !(fabs(*cell(d_a, i, j)) <= 0);
    scale(is_used ? NAN : 1, d_a);
}

// ---- potrf: A = L L' ----

static View lower_factor(int layout, char uplo, integer n) {
    return transposed_if(is_upper(uplo), triangle(layout, uplo, n));
}

static void potrf_tangent(int layout, char uplo, integer n, NEW_ARRAY(a), SHADOW(a),
                          integer result) {
    View shape = lower_factor(layout, uplo, n), L = IN(shape, new_a), dL = IN(shape, d_a);
    if (result > 0)
        spoil(dL);
    for (integer j = 0; result == 0 && j < n; j++) {
        if (j > 0) {
            Split s = split_at(j, n);
            solve_tangent(first(L, s), first(dL, s), transposed(below(L, s)),
                          transposed(below(dL, s)));
            square_tangent(-1, below(L, s), below(dL, s), second(dL, s));
        }
        *cell(dL, j, j) /= 2 * *cell(L, j, j);
    }
}

SHARED void small_cholesky_adjoint(int layout, integer n, ARRAY(a)) {
    View l = IN(matrix(layout, n, n), a), d_l = IN(matrix(layout, n, n), d_a);
    for (integer k = l.rows - 1; k >= 0; k--) {
        for (integer j = k + 1; j < l.rows; j++) {
            real sum = 0;
            for (integer i = j; i < l.rows; i++) {
                sum += *cell(d_l, i, j) * *cell(l, i, k);
                *cell(d_l, i, k) -= *cell(d_l, i, j) * *cell(l, j, k);
            }
            *cell(d_l, j, k) = (*cell(d_l, j, k) - sum) / *cell(l, k, k);
            *cell(d_l, k, k) -= *cell(d_l, j, k) * *cell(l, j, k);
        }
        *cell(d_l, k, k) /= 2 * *cell(l, k, k);
    }
}

static void potrf_reverse(int layout, char uplo, integer n, NEW_ARRAY(a), SHADOW(a),
                          integer result) {
    View shape = lower_factor(layout, uplo, n), L = IN(shape, new_a), dL = IN(shape, d_a);
    if (result > 0)
        spoil(dL);
    if (result == 0 && n <= SMALL_ORDER)
        small_cholesky_adjoint(L.is_by_rows ? ROW_MAJOR : COLUMN_MAJOR, n, PASS(new_a), PASS(d_a));
    for (integer j = n - 1; result == 0 && n > SMALL_ORDER && j >= 0; j--) {
        *cell(dL, j, j) /= 2 * *cell(L, j, j);
        if (j > 0) {
            Split s = split_at(j, n);
            square_adjoint(-1, below(L, s), below(dL, s), second(dL, s));
            solve_adjoint(first(L, s), first(dL, s), transposed(below(L, s)),
                          transposed(below(dL, s)));
        }
    }
}

// ---- getrf: P A = L U ----

static View unit_lower(View a) { return part_of(a, LOWER, true); }
static View upper(View a) { return part_of(a, UPPER, false); }

SHARED void swap_rows(bool is_inverse, integer count, const integer *ipiv, integer n, real *a,
                      integer a_down, integer a_along) {
    for (integer j = 0; j < n; j++)
        for (integer step = 0; step < count; step++) {
            integer i = is_inverse ? count - 1 - step : step;
            real *column = a + (ptrdiff_t)j * a_along;
            real *p = column + (ptrdiff_t)i * a_down,
                 *q = column + (ptrdiff_t)(ipiv[i] - 1) * a_down;
            real kept = *p;
            *p = *q;
            *q = kept;
        }
}

// a = P a, or a = P' a, where P is the first `count` swaps.
static void permute(bool is_inverse, integer count, const integer *ipiv, View a) {
    if (count > 0)
        swap_rows(is_inverse, count, ipiv, a.columns, a.data, down(a), along(a));
}

// The last split of a matrix that is not square, which has a block below it or one on its right.
static Split outer_split(integer m, integer n) {
    return m < n ? (Split){0, m, m, n - m} : (Split){0, n, n, m - n};
}

// Nothing is divided by the last pivot, unless there are rows below it.
static bool divides_by_zero(integer m, integer n, integer info) {
    return info > 0 && !(info == m && m <= n);
}

// Takes the step that gives L21 or U12, by `solve_tangent` or `solve_adjoint`.
#define STEP_BELOW(step, s)                                                                        \
    step(transposed(upper(first(F, s))), transposed(upper(first(dF, s))), transposed(below(F, s)), \
         transposed(below(dF, s)))
#define STEP_RIGHT(step, s)                                                                        \
    step(unit_lower(first(F, s)), unit_lower(first(dF, s)), right(F, s), right(dF, s))

static void getrf_tangent(int layout, integer m, integer n, NEW_ARRAY(a), SHADOW(a),
                          const integer *new_ipiv, integer result) {
    View F = IN(matrix(layout, m, n), new_a), dF = IN(matrix(layout, m, n), d_a);
    Split outer = outer_split(m, n);
    if (divides_by_zero(m, n, result))
        spoil(dF);
    if (result < 0 || divides_by_zero(m, n, result) || outer.size == 0)
        return;
    permute(false, outer.size, new_ipiv, dF);
    for (integer j = 1; j < outer.size; j++) {
        Split s = split_at(j, outer.size);
        STEP_BELOW(solve_tangent, s);
        STEP_RIGHT(solve_tangent, s);
        multiply(-1, below(dF, s), right(F, s), second(dF, s));
        multiply(-1, below(F, s), right(dF, s), second(dF, s));
    }
    if (m > n)
        STEP_BELOW(solve_tangent, outer);
    else if (m < n)
        STEP_RIGHT(solve_tangent, outer);
}

SHARED void small_lu_adjoint(int layout, integer order, ARRAY(a)) {
    View f = IN(matrix(layout, order, order), a), d_f = IN(matrix(layout, order, order), d_a);
    for (integer k = order - 2; k >= 0; k--)
        for (integer i = k + 1; i < order; i++) {
            real sum = 0;
            for (integer j = k + 1; j < order; j++) {
                sum += *cell(d_f, i, j) * *cell(f, k, j);
                *cell(d_f, k, j) -= *cell(d_f, i, j) * *cell(f, i, k);
            }
            *cell(d_f, i, k) = (*cell(d_f, i, k) - sum) / *cell(f, k, k);
            *cell(d_f, k, k) -= *cell(d_f, i, k) * *cell(f, i, k);
        }
}

static void getrf_reverse(int layout, integer m, integer n, NEW_ARRAY(a), SHADOW(a),
                          const integer *new_ipiv, integer result) {
    View F = IN(matrix(layout, m, n), new_a), dF = IN(matrix(layout, m, n), d_a);
    Split outer = outer_split(m, n);
    if (divides_by_zero(m, n, result))
        spoil(dF);
    if (result < 0 || divides_by_zero(m, n, result) || outer.size == 0)
        return;
    if (m > n)
        STEP_BELOW(solve_adjoint, outer);
    else if (m < n)
        STEP_RIGHT(solve_adjoint, outer);
    if (outer.size <= SMALL_ORDER)
        small_lu_adjoint(layout, outer.size, PASS(new_a), PASS(d_a));
    for (integer j = outer.size - 1; outer.size > SMALL_ORDER && j > 0; j--) {
        Split s = split_at(j, outer.size);
        multiply(-1, second(dF, s), transposed(right(F, s)), below(dF, s));
        multiply(-1, transposed(below(F, s)), second(dF, s), right(dF, s));
        STEP_BELOW(solve_adjoint, s);
        STEP_RIGHT(solve_adjoint, s);
    }
    permute(true, outer.size, new_ipiv, dF);
}

// ---- potrs and getrs: X = U^-1 L^-1 B ----
//
// The library does not keep Y = L^-1 B, so the rules get it back as U X.

static void two_solves_tangent(View l, View d_l, View u, View d_u, View x, View d_x) {
    View y = copy_of(x);
    apply(u, y);
    solve_tangent(l, d_l, y, d_x);
    solve_tangent(u, d_u, x, d_x);
    free(y.data);
}

static void two_solves_adjoint(View l, View d_l, View u, View d_u, View x, View d_x) {
    View y = copy_of(x);
    apply(u, y);
    solve_adjoint(u, d_u, x, d_x);
    solve_adjoint(l, d_l, y, d_x);
    free(y.data);
}

static void two_solves(View l, View u, View b) {
    solve(l, b);
    solve(u, b);
}

static void potrs_tangent(int layout, char uplo, integer n, integer nrhs, ARRAY(a), NEW_ARRAY(b),
                          SHADOW(b), integer result) {
    View L = lower_factor(layout, uplo, n), U = transposed(L), B = matrix(layout, n, nrhs);
    if (result < 0 || n == 0 || nrhs == 0)
        return;
    if (d_a)
        two_solves_tangent(IN(L, a), IN(L, d_a), IN(U, a), IN(U, d_a), IN(B, new_b), IN(B, d_b));
    else
        two_solves(IN(L, a), IN(U, a), IN(B, d_b));
}

static void potrs_reverse(int layout, char uplo, integer n, integer nrhs, ARRAY(a), NEW_ARRAY(b),
                          SHADOW(b), integer result) {
    View L = lower_factor(layout, uplo, n), U = transposed(L), B = matrix(layout, n, nrhs);
    if (result < 0 || n == 0 || nrhs == 0)
        return;
    if (d_a)
        two_solves_adjoint(IN(L, a), IN(L, d_a), IN(U, a), IN(U, d_a), IN(B, new_b), IN(B, d_b));
    else
        two_solves(IN(L, a), IN(U, a), IN(B, d_b));
}

// A' is U' L' P, so its lower factor is U', its upper one is L', and P' comes after the solves.
static View lu_factor(int layout, char trans, integer n, int part) {
    return part_of(operand(layout, trans, n, n), part, (part == LOWER) != is_transposed(trans));
}

static void getrs_tangent(int layout, char trans, integer n, integer nrhs, ARRAY(a),
                          const integer *ipiv, NEW_ARRAY(b), SHADOW(b), integer result) {
    View L = lu_factor(layout, trans, n, LOWER), U = lu_factor(layout, trans, n, UPPER);
    View B = matrix(layout, n, nrhs);
    integer swaps_after = is_transposed(trans) ? n : 0;
    if (result < 0 || n == 0 || nrhs == 0)
        return;
    permute(false, n - swaps_after, ipiv, IN(B, d_b));
    if (d_a) {
        View x = copy_of(IN(B, new_b));
        permute(false, swaps_after, ipiv, x);
        two_solves_tangent(IN(L, a), IN(L, d_a), IN(U, a), IN(U, d_a), x, IN(B, d_b));
        free(x.data);
    } else {
        two_solves(IN(L, a), IN(U, a), IN(B, d_b));
    }
    permute(true, swaps_after, ipiv, IN(B, d_b));
}

static void getrs_reverse(int layout, char trans, integer n, integer nrhs, ARRAY(a),
                          const integer *ipiv, NEW_ARRAY(b), SHADOW(b), integer result) {
    View L = lu_factor(layout, trans, n, LOWER), U = lu_factor(layout, trans, n, UPPER);
    View B = matrix(layout, n, nrhs);
    integer swaps_after = is_transposed(trans) ? n : 0;
    if (result < 0 || n == 0 || nrhs == 0)
        return;
    permute(false, swaps_after, ipiv, IN(B, d_b));
    if (d_a) {
        View x = copy_of(IN(B, new_b));
        permute(false, swaps_after, ipiv, x);
        two_solves_adjoint(IN(L, a), IN(L, d_a), IN(U, a), IN(U, d_a), x, IN(B, d_b));
        free(x.data);
    } else {
        two_solves(transposed(IN(U, a)), transposed(IN(L, a)), IN(B, d_b));
    }
    permute(true, n - swaps_after, ipiv, IN(B, d_b));
}

// ---- posv and gesv: a factorisation, and then a solve ----

#define DRIVER_RULES(mode) \
    static void posv_##mode(int layout, char uplo, integer n, NEW_ARRAY(a), SHADOW(a), integer result) { \
        potrf_##mode(layout, uplo, n, PASS(new_a), PASS(d_a), result); \
    } \
    static void posv_solution_##mode(int layout, char uplo, integer n, integer nrhs, ARRAY(a), NEW_ARRAY(b), SHADOW(b)) { \
        potrs_##mode(layout, uplo, n, nrhs, PASS(a), PASS(d_a), PASS(new_b), PASS(d_b), 0); \
    } \
    static void gesv_##mode(int layout, integer n, NEW_ARRAY(a), SHADOW(a), const integer *new_ipiv, integer result) { \
        getrf_##mode(layout, n, n, PASS(new_a), PASS(d_a), new_ipiv, result); \
    } \
    static void gesv_solution_##mode(int layout, integer n, integer nrhs, ARRAY(a), const integer *ipiv, NEW_ARRAY(b), SHADOW(b)) { \
        getrs_##mode(layout, 'N', n, nrhs, PASS(a), PASS(d_a), ipiv, PASS(new_b), PASS(d_b), 0); \
    }

DRIVER_RULES(tangent)
DRIVER_RULES(reverse)

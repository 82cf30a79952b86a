// eigenvalues.h: the rules for syev, which finds A = V diag(w) V' for a symmetric A.
//
//   tangent   M = V' dA V;   dw = diag(M);   dV = V (F * M)     F(i, j) = 1 / (w(j) - w(i))
//   reverse   dA = V (diag(dw) + F * (V' dV)) V'                F(i, i) = 0, and * is by element
//
// Eigenvalues that only rounding tells apart form a cluster. Its eigenvectors have no derivative.
// Its eigenvalues have one-sided ones, but a function that treats them alike is smooth.

#define EPSILON (sizeof(real) == sizeof(float) ? FLT_EPSILON : (real)DBL_EPSILON)

static bool wants_vectors(char jobz) { return IS_LETTER(jobz, 'V'); }

// Where the cluster that starts at eigenvalue i ends. They are in ascending order.
static integer cluster_end(View w, integer i) {
    real largest = (real)fmax(fabs(*cell(w, 0, 0)), fabs(*cell(w, w.rows - 1, 0)));
    real gap = (real)(16 + w.rows) * EPSILON * largest;
    integer end = i + 1;
    while (end < w.rows && *cell(w, end, 0) - *cell(w, end - 1, 0) <= gap)
        end++;
    return end;
}

// Decomposes the lower triangle of `a`, which is in columns, with a workspace of its own.
static void decompose(char jobz, View a, real *w) {
    enum { WORK_PER_ROW = 66 }; // Enough for the library's blocked algorithm.
    View work = zeros_like(vector(WORK_PER_ROW * a.rows));
    if (syev(COLUMN_MAJOR, jobz, 'L', a.rows, a.data, a.stride, w, work.data, work.rows) != 0) {
        scale(NAN, a);
        rescale(WHOLE, 1, a.rows, NAN, w, 1);
    }
    free(work.data);
}

// The eigenvectors that the program did not ask for. The caller frees their `data`.
static View find_vectors(View a) {
    View v = zeros_like(matrix(COLUMN_MAJOR, a.rows, a.rows)), w = zeros_like(vector(a.rows));
    add(1, transposed_if(a.part == UPPER, a), part_of(v, LOWER, false));
    decompose('V', v, w.data);
    free(w.data);
    return v;
}

// m = F * m, outside the clusters. Within each, the cells become `filling`.
static void divide_by_gaps(View w, real filling, View m) {
    for (integer start = 0, end; start < w.rows; start = end) {
        end = cluster_end(w, start);
        for (integer j = start; j < end; j++)
            for (integer i = 0; i < w.rows; i++)
                if (i < start || i >= end)
                    *cell(m, i, j) /= *cell(w, j, 0) - *cell(w, i, 0);
                else
                    *cell(m, i, j) = i == j ? 0 : filling;
    }
}

// A cluster splits as the eigenvalues of its block of M say.
static void find_eigenvalue_tangents(View w, View m, real *d_w) {
    for (integer start = 0, end; start < w.rows; start = end) {
        end = cluster_end(w, start);
        if (end - start > 1)
            decompose('N', diagonal_block(m, start, end - start), d_w + start);
        else
            d_w[start] = *cell(m, start, start);
    }
}

// Without eigenvectors, the routine leaves only garbage in its triangle.
static void eigen_tangent(bool has_vectors, View v, View w, View d_a, real *d_w) {
    View d_v = part_of(d_a, WHOLE, false);
    View product = zeros_like(v), m = zeros_like(matrix(COLUMN_MAJOR, v.rows, v.rows));
    multiply_symmetric(1, d_a, v, product);
    multiply(1, transposed(v), product, m);
    find_eigenvalue_tangents(w, m, d_w);
    scale(0, has_vectors ? d_v : d_a);
    if (has_vectors) {
        divide_by_gaps(w, NAN, m);
        multiply(1, v, m, d_v);
    }
    free(product.data), free(m.data);
}

static void check_clusters(bool has_vectors, View w, View d_v, const real *d_w) {
    real largest = 0;
    for (integer i = 0; i < w.rows; i++)
        largest = (real)fmax(largest, fabs(d_w[i]));
    for (integer start = 0, end; start < w.rows; start = end) {
        end = cluster_end(w, start);
        for (integer j = start; end - start > 1 && j < end; j++) {
            if (fabs(d_w[j] - d_w[start]) > sqrt(EPSILON) * largest)
                adc_fail("syev found a repeated eigenvalue, and the function tells its copies "
                         "apart, so it has no derivative here");
            for (integer i = 0; has_vectors && i < w.rows; i++)
                if (fabs(*cell(d_v, i, j)) > 0)
                    adc_fail("syev found a repeated eigenvalue, whose eigenvectors have no "
                             "derivative");
        }
    }
}

static void eigen_adjoint(bool has_vectors, View v, View w, View d_a, real *d_w) {
    View d_v = part_of(d_a, WHOLE, false), product = zeros_like(v);
    check_clusters(has_vectors, w, d_v, d_w);
    if (has_vectors) {
        View m = zeros_like(v);
        multiply(1, transposed(v), d_v, m);
        divide_by_gaps(w, 0, m);
        multiply(1, v, m, product);
        free(m.data);
    }
    for (integer j = 0; j < v.rows; j++) {
        add_column(d_w[j], block(v, 0, j, v.rows, 1), block(product, 0, j, v.rows, 1));
        d_w[j] = 0;
    }
    scale(0, has_vectors ? d_v : d_a);
    symmetric_adjoint(1, product, v, d_a);
    free(product.data);
}

// Both rules, as `step` is `eigen_tangent` or `eigen_adjoint`.
#define SYEV_RULE(name, step)                                                                      \
    static void name(int layout, char jobz, char uplo, integer n, ARRAY(a), NEW_ARRAY(a),          \
                     NEW_ARRAY(w), real *d_w, integer lwork, integer result) {                     \
        View A = triangle(layout, uplo, n), V = matrix(layout, n, n), W = vector(n);               \
        if (result < 0 || lwork == -1 || n == 0)                                                   \
            return;                                                                                \
        if (result > 0)                                                                            \
            adc_fail("syev did not converge, so its results have no derivative");                  \
        View v = wants_vectors(jobz) ? copy_of(IN(V, new_a)) : find_vectors(IN(A, a));             \
        step(wants_vectors(jobz), v, IN(W, new_w), IN(A, d_a), d_w);                               \
        free(v.data);                                                                              \
    }

SYEV_RULE(syev_tangent, eigen_tangent)
SYEV_RULE(syev_reverse, eigen_adjoint)

// lapack_calls.h: the cores that call the program's LAPACK, and the adapters for its spelling.
//
// As in blas_calls.h, one text serves both spellings. A core always returns `info`, which LAPACKE
// returns too, and which Fortran stores through one more argument.

#undef FLAG
#undef INTEGER
#undef GIVE
#undef TAKE
#undef WITH_LAYOUT
#undef TAKEN_LAYOUT
#undef LENGTHS

#ifdef LAPACKE
#define ROUTINE(name) PASTE(LAPACKE_, LETTER, name, ADC_SUFFIX)
#define STATUS integer
#define FLAG char
#define INTEGER integer
#define GIVE(scalar) scalar
#define TAKE(scalar) scalar
#define WITH_LAYOUT(layout, ...) layout, __VA_ARGS__
#define TAKEN_LAYOUT layout
#define INFO(info)
#define LENGTHS(...)
#define RETURN_INFO_OF(call) return call
#define REPORT(status) return status
#else
#define ROUTINE(name) PASTE(, LETTER, name, ADC_SUFFIX)
#define STATUS void
#define FLAG const char *
#define INTEGER const integer *
#define GIVE(scalar) &scalar
#define TAKE(scalar) *scalar
#define WITH_LAYOUT(layout, ...) __VA_ARGS__
#define TAKEN_LAYOUT COLUMN_MAJOR
#define INFO(info) , info
#define LENGTHS(...) , __VA_ARGS__
#define RETURN_INFO_OF(call)                                                                       \
    integer info = 0;                                                                              \
    call;                                                                                          \
    return info
#define REPORT(status) *info = status
#endif

// Of all the spellings, only LAPACKE's plain one finds its own workspace.
#if defined LAPACKE && !defined LAPACKE_WORK
#define WORKSPACE(...)
#define TAKEN_WORKSPACE NULL, 0
#else
#define WORKSPACE(...) , __VA_ARGS__
#define TAKEN_WORKSPACE work, TAKE(lwork)
#endif

// ---- Cholesky ----

STATUS ROUTINE(potrf)(WITH_LAYOUT(int layout, FLAG uplo, INTEGER n, real *a, INTEGER lda)
                          INFO(integer *info) LENGTHS(size_t));
static integer potrf(int layout, char uplo, integer n, real *a, integer lda) {
    adc_array(a, n, n, lda);
    RETURN_INFO_OF(ROUTINE(potrf)(WITH_LAYOUT(layout, GIVE(uplo), GIVE(n), a, GIVE(lda)) INFO(&info)
                                      LENGTHS(1)));
}
static STATUS like_potrf(WITH_LAYOUT(int layout, FLAG uplo, INTEGER n, real *a, INTEGER lda)
                             INFO(integer *info)) {
    REPORT(potrf(TAKEN_LAYOUT, TAKE(uplo), TAKE(n), a, TAKE(lda)));
}

STATUS ROUTINE(potrs)(WITH_LAYOUT(int layout, FLAG uplo, INTEGER n, INTEGER nrhs, const real *a,
                                  INTEGER lda, real *b, INTEGER ldb) INFO(integer *info)
                          LENGTHS(size_t));
static integer potrs(int layout, char uplo, integer n, integer nrhs, const real *a, integer lda,
                     real *b, integer ldb) {
    adc_array(a, n, n, lda);
    COVERS(b, layout, n, nrhs, ldb);
    RETURN_INFO_OF(ROUTINE(potrs)(WITH_LAYOUT(layout, GIVE(uplo), GIVE(n), GIVE(nrhs), a, GIVE(lda),
                                              b, GIVE(ldb)) INFO(&info) LENGTHS(1)));
}
static STATUS like_potrs(WITH_LAYOUT(int layout, FLAG uplo, INTEGER n, INTEGER nrhs, const real *a,
                                     INTEGER lda, real *b, INTEGER ldb) INFO(integer *info)) {
    REPORT(potrs(TAKEN_LAYOUT, TAKE(uplo), TAKE(n), TAKE(nrhs), a, TAKE(lda), b, TAKE(ldb)));
}

// posv and gesv are two cores each, so that the matrix may be constant while B is not. The first
// makes the program's call, and has the rules of the factorisation, which leave B's shadow alone.
// The second finds its work done, and has the rules of the solve, which need only the solution.
STATUS ROUTINE(posv)(WITH_LAYOUT(int layout, FLAG uplo, INTEGER n, INTEGER nrhs, real *a,
                                 INTEGER lda, real *b, INTEGER ldb) INFO(integer *info)
                         LENGTHS(size_t));
static integer posv(int layout, char uplo, integer n, integer nrhs, real *a, integer lda, real *b,
                    integer ldb) {
    adc_array(a, n, n, lda);
    COVERS(b, layout, n, nrhs, ldb);
    RETURN_INFO_OF(ROUTINE(posv)(WITH_LAYOUT(layout, GIVE(uplo), GIVE(n), GIVE(nrhs), a, GIVE(lda),
                                             b, GIVE(ldb)) INFO(&info) LENGTHS(1)));
}
static void posv_solution(int layout, char uplo, integer n, integer nrhs, const real *a,
                          integer lda, real *b, integer ldb) {
    adc_array(a, n, n, lda);
    COVERS(b, layout, n, nrhs, ldb);
}
static STATUS like_posv(WITH_LAYOUT(int layout, FLAG uplo, INTEGER n, INTEGER nrhs, real *a,
                                    INTEGER lda, real *b, INTEGER ldb) INFO(integer *info)) {
    integer status =
        posv(TAKEN_LAYOUT, TAKE(uplo), TAKE(n), TAKE(nrhs), a, TAKE(lda), b, TAKE(ldb));
    if (status == 0)
        posv_solution(TAKEN_LAYOUT, TAKE(uplo), TAKE(n), TAKE(nrhs), a, TAKE(lda), b, TAKE(ldb));
    REPORT(status);
}

// ---- LU ----

STATUS ROUTINE(getrf)(WITH_LAYOUT(int layout, INTEGER m, INTEGER n, real *a, INTEGER lda,
                                  integer *ipiv) INFO(integer *info));
static integer getrf(int layout, integer m, integer n, real *a, integer lda, integer *ipiv) {
    COVERS(a, layout, m, n, lda);
    adc_array(ipiv, 1, m < n ? m : n, m < n ? m : n);
    RETURN_INFO_OF(
        ROUTINE(getrf)(WITH_LAYOUT(layout, GIVE(m), GIVE(n), a, GIVE(lda), ipiv) INFO(&info)));
}
static STATUS like_getrf(WITH_LAYOUT(int layout, INTEGER m, INTEGER n, real *a, INTEGER lda,
                                     integer *ipiv) INFO(integer *info)) {
    REPORT(getrf(TAKEN_LAYOUT, TAKE(m), TAKE(n), a, TAKE(lda), ipiv));
}

STATUS ROUTINE(getrs)(WITH_LAYOUT(int layout, FLAG trans, INTEGER n, INTEGER nrhs, const real *a,
                                  INTEGER lda, const integer *ipiv, real *b, INTEGER ldb)
                          INFO(integer *info) LENGTHS(size_t));
static integer getrs(int layout, char trans, integer n, integer nrhs, const real *a, integer lda,
                     const integer *ipiv, real *b, integer ldb) {
    adc_array(a, n, n, lda);
    adc_array(ipiv, 1, n, n);
    COVERS(b, layout, n, nrhs, ldb);
    RETURN_INFO_OF(ROUTINE(getrs)(
        WITH_LAYOUT(layout, GIVE(trans), GIVE(n), GIVE(nrhs), a, GIVE(lda), ipiv, b, GIVE(ldb))
            INFO(&info) LENGTHS(1)));
}
static STATUS like_getrs(WITH_LAYOUT(int layout, FLAG trans, INTEGER n, INTEGER nrhs, const real *a,
                                     INTEGER lda, const integer *ipiv, real *b, INTEGER ldb)
                             INFO(integer *info)) {
    REPORT(getrs(TAKEN_LAYOUT, TAKE(trans), TAKE(n), TAKE(nrhs), a, TAKE(lda), ipiv, b, TAKE(ldb)));
}

STATUS ROUTINE(gesv)(WITH_LAYOUT(int layout, INTEGER n, INTEGER nrhs, real *a, INTEGER lda,
                                 integer *ipiv, real *b, INTEGER ldb) INFO(integer *info));
static integer gesv(int layout, integer n, integer nrhs, real *a, integer lda, integer *ipiv,
                    real *b, integer ldb) {
    adc_array(a, n, n, lda);
    adc_array(ipiv, 1, n, n);
    COVERS(b, layout, n, nrhs, ldb);
    if (nrhs == 0) // Some libraries would not factor the matrix, and the rules could not tell.
        return getrf(layout, n, n, a, lda, ipiv);
    RETURN_INFO_OF(ROUTINE(gesv)(
        WITH_LAYOUT(layout, GIVE(n), GIVE(nrhs), a, GIVE(lda), ipiv, b, GIVE(ldb)) INFO(&info)));
}
static void gesv_solution(int layout, integer n, integer nrhs, const real *a, integer lda,
                          const integer *ipiv, real *b, integer ldb) {
    adc_array(a, n, n, lda);
    adc_array(ipiv, 1, n, n);
    COVERS(b, layout, n, nrhs, ldb);
}
static STATUS like_gesv(WITH_LAYOUT(int layout, INTEGER n, INTEGER nrhs, real *a, INTEGER lda,
                                    integer *ipiv, real *b, INTEGER ldb) INFO(integer *info)) {
    integer status = gesv(TAKEN_LAYOUT, TAKE(n), TAKE(nrhs), a, TAKE(lda), ipiv, b, TAKE(ldb));
    if (status == 0)
        gesv_solution(TAKEN_LAYOUT, TAKE(n), TAKE(nrhs), a, TAKE(lda), ipiv, b, TAKE(ldb));
    REPORT(status);
}

// ---- Eigenvalues ----

// With an `lwork` of -1, it only says how much workspace it wants.
STATUS ROUTINE(syev)(WITH_LAYOUT(int layout, FLAG jobz, FLAG uplo, INTEGER n, real *a, INTEGER lda,
                                 real *w) WORKSPACE(real *work, INTEGER lwork) INFO(integer *info)
                         LENGTHS(size_t, size_t));
static integer syev(int layout, char jobz, char uplo, integer n, real *a, integer lda, real *w,
                    real *work, integer lwork) {
    adc_array(a, lwork == -1 ? 0 : n, n, lda);
    adc_array(w, lwork == -1 ? 0 : n, 1, 1);
    RETURN_INFO_OF(
        ROUTINE(syev)(WITH_LAYOUT(layout, GIVE(jobz), GIVE(uplo), GIVE(n), a, GIVE(lda), w)
                          WORKSPACE(work, GIVE(lwork)) INFO(&info) LENGTHS(1, 1)));
}
static STATUS like_syev(WITH_LAYOUT(int layout, FLAG jobz, FLAG uplo, INTEGER n, real *a,
                                    INTEGER lda, real *w) WORKSPACE(real *work, INTEGER lwork)
                            INFO(integer *info)) {
    REPORT(syev(TAKEN_LAYOUT, TAKE(jobz), TAKE(uplo), TAKE(n), a, TAKE(lda), w, TAKEN_WORKSPACE));
}

// blas_calls.h: the cores that call the program's BLAS, and the adapters for its spelling.
//
// Each routine has its prototype, its core and its adapter. The macros turn that one text into
// CBLAS's spelling, or into Fortran's. The latter has no layout, takes every scalar by address,
// and ends with the length of each flag.

#ifdef CBLAS
#define BLAS(name) PASTE(cblas_, LETTER, name, BLAS_SUFFIX)
#define AMAX PASTE(cblas_i, LETTER, amax, BLAS_SUFFIX)
#define FLAG int
#define INTEGER integer
#define SCALAR real
#define GIVE(scalar) scalar
#define TAKE(scalar) scalar
#define WITH_LAYOUT(layout, ...) layout, __VA_ARGS__
#define TAKEN_LAYOUT layout
#define LENGTHS(...)
typedef int flag;
#else
#define BLAS(name) PASTE(, LETTER, name, BLAS_SUFFIX)
#define AMAX PASTE(i, LETTER, amax, BLAS_SUFFIX)
#define FLAG const char *
#define INTEGER const integer *
#define SCALAR const real *
#define GIVE(scalar) &scalar
#define TAKE(scalar) *scalar
#define WITH_LAYOUT(layout, ...) __VA_ARGS__
#define TAKEN_LAYOUT COLUMN_MAJOR
#define LENGTHS(...) , __VA_ARGS__
typedef char flag;
#endif

// A program that only names LAPACK to the linker still loads the BLAS beneath it, which a weak
// reference finds. Where that fails, the cores that LAPACK's rules need fall back on plain loops.
// Those rules pass only positive increments, a beta of 1, and to trmm and trsm an alpha of 1.
#if defined WEAK_BLAS && defined __ELF__
#define EXTERN __attribute__((weak))
#define HAS(name) (WEAK_BLAS && BLAS(name) != NULL)
#elif defined WEAK_BLAS
#define EXTERN
#define HAS(name) false
#else
#define EXTERN
#define HAS(name) true
#endif

#ifdef WEAK_BLAS
#define UNLESS_MISSING(name, loops) if (!HAS(name)) loops; else
#else
#define UNLESS_MISSING(name, loops)
#endif

// ---- Vectors ----

EXTERN real BLAS(dot)(INTEGER n, const real *x, INTEGER incx, const real *y, INTEGER incy);
static real dot(integer n, const real *x, integer incx, const real *y, integer incy) {
    adc_array(x, n, 1, incx);
    adc_array(y, n, 1, incy);
    return BLAS(dot)(GIVE(n), x, GIVE(incx), y, GIVE(incy));
}
static real like_dot(INTEGER n, const real *x, INTEGER incx, const real *y, INTEGER incy) {
    return dot(TAKE(n), x, TAKE(incx), y, TAKE(incy));
}

EXTERN real BLAS(nrm2)(INTEGER n, const real *x, INTEGER incx);
static real nrm2(integer n, const real *x, integer incx) {
    adc_array(x, n, 1, incx);
    return BLAS(nrm2)(GIVE(n), x, GIVE(incx));
}
static real like_nrm2(INTEGER n, const real *x, INTEGER incx) {
    return nrm2(TAKE(n), x, TAKE(incx));
}

EXTERN real BLAS(asum)(INTEGER n, const real *x, INTEGER incx);
static real asum(integer n, const real *x, integer incx) {
    adc_array(x, n, 1, incx);
    return BLAS(asum)(GIVE(n), x, GIVE(incx));
}
static real like_asum(INTEGER n, const real *x, INTEGER incx) {
    return asum(TAKE(n), x, TAKE(incx));
}

integer AMAX(INTEGER n, const real *x, INTEGER incx);
static integer amax(integer n, const real *x, integer incx) {
    adc_array(x, n, 1, incx);
    return AMAX(GIVE(n), x, GIVE(incx));
}
static integer like_amax(INTEGER n, const real *x, INTEGER incx) {
    return amax(TAKE(n), x, TAKE(incx));
}

EXTERN void BLAS(axpy)(INTEGER n, SCALAR alpha, const real *x, INTEGER incx, real *y, INTEGER incy);
static void axpy(integer n, real alpha, const real *x, integer incx, real *y, integer incy) {
    adc_array(x, n, 1, incx);
    adc_array(y, n, 1, incy);
    UNLESS_MISSING(axpy, axpy_by_loops(n, alpha, x, incx, y, incy))
    BLAS(axpy)(GIVE(n), GIVE(alpha), x, GIVE(incx), y, GIVE(incy));
}
// adc takes it that a core changes no array that it only reads, so x += alpha x has its own.
static void axpy_itself(integer n, real alpha, real *x, integer incx) {
    adc_array(x, n, 1, incx);
    BLAS(axpy)(GIVE(n), GIVE(alpha), x, GIVE(incx), x, GIVE(incx));
}
static void like_axpy(INTEGER n, SCALAR alpha, const real *x, INTEGER incx, real *y, INTEGER incy) {
    if (x == y && TAKE(incx) == TAKE(incy))
        axpy_itself(TAKE(n), TAKE(alpha), y, TAKE(incy));
    else
        axpy(TAKE(n), TAKE(alpha), x, TAKE(incx), y, TAKE(incy));
}

EXTERN void BLAS(scal)(INTEGER n, SCALAR alpha, real *x, INTEGER incx);
static void scal(integer n, real alpha, real *x, integer incx) {
    adc_array(x, n, 1, incx);
    BLAS(scal)(GIVE(n), GIVE(alpha), x, GIVE(incx));
}
static void like_scal(INTEGER n, SCALAR alpha, real *x, INTEGER incx) {
    scal(TAKE(n), TAKE(alpha), x, TAKE(incx));
}

EXTERN void BLAS(copy)(INTEGER n, const real *x, INTEGER incx, real *y, INTEGER incy);
static void copy(integer n, const real *x, integer incx, real *y, integer incy) {
    adc_array(x, n, 1, incx);
    adc_array(y, n, 1, incy);
    BLAS(copy)(GIVE(n), x, GIVE(incx), y, GIVE(incy));
}
static void like_copy(INTEGER n, const real *x, INTEGER incx, real *y, INTEGER incy) {
    if (x != y || TAKE(incx) != TAKE(incy))
        copy(TAKE(n), x, TAKE(incx), y, TAKE(incy));
}

EXTERN void BLAS(swap)(INTEGER n, real *x, INTEGER incx, real *y, INTEGER incy);
static void swap(integer n, real *x, integer incx, real *y, integer incy) {
    adc_array(x, n, 1, incx);
    adc_array(y, n, 1, incy);
    BLAS(swap)(GIVE(n), x, GIVE(incx), y, GIVE(incy));
}
static void like_swap(INTEGER n, real *x, INTEGER incx, real *y, INTEGER incy) {
    swap(TAKE(n), x, TAKE(incx), y, TAKE(incy));
}

// ---- A matrix and vectors ----

EXTERN void BLAS(gemv)(WITH_LAYOUT(int layout, FLAG trans, INTEGER m, INTEGER n, SCALAR alpha,
                                   const real *a, INTEGER lda, const real *x, INTEGER incx,
                                   SCALAR beta, real *y, INTEGER incy) LENGTHS(size_t));
static void gemv(int layout, flag trans, integer m, integer n, real alpha, const real *a,
                 integer lda, const real *x, integer incx, real beta, real *y, integer incy) {
    COVERS(a, layout, m, n, lda);
    adc_array(x, is_transposed(trans) ? m : n, 1, incx);
    adc_array(y, is_transposed(trans) ? n : m, 1, incy);
    BLAS(gemv)(WITH_LAYOUT(layout, GIVE(trans), GIVE(m), GIVE(n), GIVE(alpha), a, GIVE(lda), x,
                           GIVE(incx), GIVE(beta), y, GIVE(incy)) LENGTHS(1));
}
static void like_gemv(WITH_LAYOUT(int layout, FLAG trans, INTEGER m, INTEGER n, SCALAR alpha,
                                  const real *a, INTEGER lda, const real *x, INTEGER incx,
                                  SCALAR beta, real *y, INTEGER incy)) {
    gemv(TAKEN_LAYOUT, TAKE(trans), TAKE(m), TAKE(n), TAKE(alpha), a, TAKE(lda), x, TAKE(incx),
         TAKE(beta), y, TAKE(incy));
}

EXTERN void BLAS(symv)(WITH_LAYOUT(int layout, FLAG uplo, INTEGER n, SCALAR alpha, const real *a,
                                   INTEGER lda, const real *x, INTEGER incx, SCALAR beta, real *y,
                                   INTEGER incy) LENGTHS(size_t));
static void symv(int layout, flag uplo, integer n, real alpha, const real *a, integer lda,
                 const real *x, integer incx, real beta, real *y, integer incy) {
    adc_array(a, n, n, lda);
    adc_array(x, n, 1, incx);
    adc_array(y, n, 1, incy);
    BLAS(symv)(WITH_LAYOUT(layout, GIVE(uplo), GIVE(n), GIVE(alpha), a, GIVE(lda), x, GIVE(incx),
                           GIVE(beta), y, GIVE(incy)) LENGTHS(1));
}
static void like_symv(WITH_LAYOUT(int layout, FLAG uplo, INTEGER n, SCALAR alpha, const real *a,
                                  INTEGER lda, const real *x, INTEGER incx, SCALAR beta, real *y,
                                  INTEGER incy)) {
    symv(TAKEN_LAYOUT, TAKE(uplo), TAKE(n), TAKE(alpha), a, TAKE(lda), x, TAKE(incx), TAKE(beta), y,
         TAKE(incy));
}

EXTERN void BLAS(ger)(WITH_LAYOUT(int layout, INTEGER m, INTEGER n, SCALAR alpha, const real *x,
                                  INTEGER incx, const real *y, INTEGER incy, real *a, INTEGER lda));
static void ger(int layout, integer m, integer n, real alpha, const real *x, integer incx,
                const real *y, integer incy, real *a, integer lda) {
    adc_array(x, m, 1, incx);
    adc_array(y, n, 1, incy);
    COVERS(a, layout, m, n, lda);
    BLAS(ger)(WITH_LAYOUT(layout, GIVE(m), GIVE(n), GIVE(alpha), x, GIVE(incx), y, GIVE(incy), a,
                          GIVE(lda)));
}
static void like_ger(WITH_LAYOUT(int layout, INTEGER m, INTEGER n, SCALAR alpha, const real *x,
                                 INTEGER incx, const real *y, INTEGER incy, real *a, INTEGER lda)) {
    ger(TAKEN_LAYOUT, TAKE(m), TAKE(n), TAKE(alpha), x, TAKE(incx), y, TAKE(incy), a, TAKE(lda));
}

EXTERN void BLAS(trmv)(WITH_LAYOUT(int layout, FLAG uplo, FLAG trans, FLAG diag, INTEGER n,
                                   const real *a, INTEGER lda, real *x, INTEGER incx)
                           LENGTHS(size_t, size_t, size_t));
static void trmv(int layout, flag uplo, flag trans, flag diag, integer n, const real *a,
                 integer lda, real *x, integer incx) {
    adc_array(a, n, n, lda);
    adc_array(x, n, 1, incx);
    BLAS(trmv)(WITH_LAYOUT(layout, GIVE(uplo), GIVE(trans), GIVE(diag), GIVE(n), a, GIVE(lda), x,
                           GIVE(incx)) LENGTHS(1, 1, 1));
}
static void like_trmv(WITH_LAYOUT(int layout, FLAG uplo, FLAG trans, FLAG diag, INTEGER n,
                                  const real *a, INTEGER lda, real *x, INTEGER incx)) {
    trmv(TAKEN_LAYOUT, TAKE(uplo), TAKE(trans), TAKE(diag), TAKE(n), a, TAKE(lda), x, TAKE(incx));
}

EXTERN void BLAS(trsv)(WITH_LAYOUT(int layout, FLAG uplo, FLAG trans, FLAG diag, INTEGER n,
                                   const real *a, INTEGER lda, real *x, INTEGER incx)
                           LENGTHS(size_t, size_t, size_t));
static void trsv(int layout, flag uplo, flag trans, flag diag, integer n, const real *a,
                 integer lda, real *x, integer incx) {
    adc_array(a, n, n, lda);
    adc_array(x, n, 1, incx);
    BLAS(trsv)(WITH_LAYOUT(layout, GIVE(uplo), GIVE(trans), GIVE(diag), GIVE(n), a, GIVE(lda), x,
                           GIVE(incx)) LENGTHS(1, 1, 1));
}
static void like_trsv(WITH_LAYOUT(int layout, FLAG uplo, FLAG trans, FLAG diag, INTEGER n,
                                  const real *a, INTEGER lda, real *x, INTEGER incx)) {
    trsv(TAKEN_LAYOUT, TAKE(uplo), TAKE(trans), TAKE(diag), TAKE(n), a, TAKE(lda), x, TAKE(incx));
}

// ---- Matrices ----

EXTERN void BLAS(gemm)(WITH_LAYOUT(int layout, FLAG transa, FLAG transb, INTEGER m, INTEGER n,
                                   INTEGER k, SCALAR alpha, const real *a, INTEGER lda,
                                   const real *b, INTEGER ldb, SCALAR beta, real *c, INTEGER ldc)
                           LENGTHS(size_t, size_t));
static void gemm(int layout, flag transa, flag transb, integer m, integer n, integer k, real alpha,
                 const real *a, integer lda, const real *b, integer ldb, real beta, real *c,
                 integer ldc) {
    COVERS_OPERAND(a, layout, transa, m, k, lda);
    COVERS_OPERAND(b, layout, transb, k, n, ldb);
    COVERS(c, layout, m, n, ldc);
    UNLESS_MISSING(gemm, multiply_by_loops(alpha, located(operand(layout, transa, m, k), a, lda),
                                           located(operand(layout, transb, k, n), b, ldb),
                                           located(matrix(layout, m, n), c, ldc)))
    BLAS(gemm)(WITH_LAYOUT(layout, GIVE(transa), GIVE(transb), GIVE(m), GIVE(n), GIVE(k),
                           GIVE(alpha), a, GIVE(lda), b, GIVE(ldb), GIVE(beta), c, GIVE(ldc))
                   LENGTHS(1, 1));
}
static void like_gemm(WITH_LAYOUT(int layout, FLAG transa, FLAG transb, INTEGER m, INTEGER n,
                                  INTEGER k, SCALAR alpha, const real *a, INTEGER lda,
                                  const real *b, INTEGER ldb, SCALAR beta, real *c, INTEGER ldc)) {
    gemm(TAKEN_LAYOUT, TAKE(transa), TAKE(transb), TAKE(m), TAKE(n), TAKE(k), TAKE(alpha), a,
         TAKE(lda), b, TAKE(ldb), TAKE(beta), c, TAKE(ldc));
}

EXTERN void BLAS(symm)(WITH_LAYOUT(int layout, FLAG side, FLAG uplo, INTEGER m, INTEGER n,
                                   SCALAR alpha, const real *a, INTEGER lda, const real *b,
                                   INTEGER ldb, SCALAR beta, real *c, INTEGER ldc)
                           LENGTHS(size_t, size_t));
static void symm(int layout, flag side, flag uplo, integer m, integer n, real alpha, const real *a,
                 integer lda, const real *b, integer ldb, real beta, real *c, integer ldc) {
    adc_array(a, is_left(side) ? m : n, is_left(side) ? m : n, lda);
    COVERS(b, layout, m, n, ldb);
    COVERS(c, layout, m, n, ldc);
    UNLESS_MISSING(symm, symm_by_loops(layout, side, uplo, m, n, alpha, a, lda, b, ldb, c, ldc))
    BLAS(symm)(WITH_LAYOUT(layout, GIVE(side), GIVE(uplo), GIVE(m), GIVE(n), GIVE(alpha), a,
                           GIVE(lda), b, GIVE(ldb), GIVE(beta), c, GIVE(ldc)) LENGTHS(1, 1));
}
static void like_symm(WITH_LAYOUT(int layout, FLAG side, FLAG uplo, INTEGER m, INTEGER n,
                                  SCALAR alpha, const real *a, INTEGER lda, const real *b,
                                  INTEGER ldb, SCALAR beta, real *c, INTEGER ldc)) {
    symm(TAKEN_LAYOUT, TAKE(side), TAKE(uplo), TAKE(m), TAKE(n), TAKE(alpha), a, TAKE(lda), b,
         TAKE(ldb), TAKE(beta), c, TAKE(ldc));
}

EXTERN void BLAS(syrk)(WITH_LAYOUT(int layout, FLAG uplo, FLAG trans, INTEGER n, INTEGER k,
                                   SCALAR alpha, const real *a, INTEGER lda, SCALAR beta, real *c,
                                   INTEGER ldc) LENGTHS(size_t, size_t));
static void syrk(int layout, flag uplo, flag trans, integer n, integer k, real alpha, const real *a,
                 integer lda, real beta, real *c, integer ldc) {
    COVERS_OPERAND(a, layout, trans, n, k, lda);
    adc_array(c, n, n, ldc);
    BLAS(syrk)(WITH_LAYOUT(layout, GIVE(uplo), GIVE(trans), GIVE(n), GIVE(k), GIVE(alpha), a,
                           GIVE(lda), GIVE(beta), c, GIVE(ldc)) LENGTHS(1, 1));
}
static void like_syrk(WITH_LAYOUT(int layout, FLAG uplo, FLAG trans, INTEGER n, INTEGER k,
                                  SCALAR alpha, const real *a, INTEGER lda, SCALAR beta, real *c,
                                  INTEGER ldc)) {
    syrk(TAKEN_LAYOUT, TAKE(uplo), TAKE(trans), TAKE(n), TAKE(k), TAKE(alpha), a, TAKE(lda),
         TAKE(beta), c, TAKE(ldc));
}

EXTERN void BLAS(trmm)(WITH_LAYOUT(int layout, FLAG side, FLAG uplo, FLAG trans, FLAG diag,
                                   INTEGER m, INTEGER n, SCALAR alpha, const real *a, INTEGER lda,
                                   real *b, INTEGER ldb) LENGTHS(size_t, size_t, size_t, size_t));
static void trmm(int layout, flag side, flag uplo, flag trans, flag diag, integer m, integer n,
                 real alpha, const real *a, integer lda, real *b, integer ldb) {
    adc_array(a, is_left(side) ? m : n, is_left(side) ? m : n, lda);
    COVERS(b, layout, m, n, ldb);
    UNLESS_MISSING(trmm,
                   trmm_by_loops(false, layout, side, uplo, trans, diag, m, n, a, lda, b, ldb))
    BLAS(trmm)(WITH_LAYOUT(layout, GIVE(side), GIVE(uplo), GIVE(trans), GIVE(diag), GIVE(m),
                           GIVE(n), GIVE(alpha), a, GIVE(lda), b, GIVE(ldb)) LENGTHS(1, 1, 1, 1));
}
static void like_trmm(WITH_LAYOUT(int layout, FLAG side, FLAG uplo, FLAG trans, FLAG diag,
                                  INTEGER m, INTEGER n, SCALAR alpha, const real *a, INTEGER lda,
                                  real *b, INTEGER ldb)) {
    trmm(TAKEN_LAYOUT, TAKE(side), TAKE(uplo), TAKE(trans), TAKE(diag), TAKE(m), TAKE(n),
         TAKE(alpha), a, TAKE(lda), b, TAKE(ldb));
}

EXTERN void BLAS(trsm)(WITH_LAYOUT(int layout, FLAG side, FLAG uplo, FLAG trans, FLAG diag,
                                   INTEGER m, INTEGER n, SCALAR alpha, const real *a, INTEGER lda,
                                   real *b, INTEGER ldb) LENGTHS(size_t, size_t, size_t, size_t));
static void trsm(int layout, flag side, flag uplo, flag trans, flag diag, integer m, integer n,
                 real alpha, const real *a, integer lda, real *b, integer ldb) {
    adc_array(a, is_left(side) ? m : n, is_left(side) ? m : n, lda);
    COVERS(b, layout, m, n, ldb);
    UNLESS_MISSING(trsm, trmm_by_loops(true, layout, side, uplo, trans, diag, m, n, a, lda, b, ldb))
    BLAS(trsm)(WITH_LAYOUT(layout, GIVE(side), GIVE(uplo), GIVE(trans), GIVE(diag), GIVE(m),
                           GIVE(n), GIVE(alpha), a, GIVE(lda), b, GIVE(ldb)) LENGTHS(1, 1, 1, 1));
}
static void like_trsm(WITH_LAYOUT(int layout, FLAG side, FLAG uplo, FLAG trans, FLAG diag,
                                  INTEGER m, INTEGER n, SCALAR alpha, const real *a, INTEGER lda,
                                  real *b, INTEGER ldb)) {
    trsm(TAKEN_LAYOUT, TAKE(side), TAKE(uplo), TAKE(trans), TAKE(diag), TAKE(m), TAKE(n),
         TAKE(alpha), a, TAKE(lda), b, TAKE(ldb));
}

// calls.c: every routine that has a rule. FORTRAN or WORK chooses another spelling, and SINGLE
// another precision. ONLY_LAPACK and ONLY_BLAS leave out the other library.
#include "calls.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef SINGLE
#define NAME(prefix, stem, suffix) prefix##s##stem##suffix
#else
#define NAME(prefix, stem, suffix) prefix##d##stem##suffix
#endif

#ifdef FORTRAN
#include <f77blas.h> // It has no const, and no lengths of strings.
#define BLAS(stem, ...) NAME(, stem, _)(__VA_ARGS__)
#define MATRIX_BLAS BLAS
#define LAPACK(stem, ...) NAME(, stem, _)(__VA_ARGS__, &info)
#define BY(scalar) &scalar
#define FLAG(letter, first, if_first, otherwise) (letter)
typedef char Flag;
void NAME(, posv, _)(), NAME(, syev, _)();
#else
#include <cblas.h>
#include <lapacke.h>
#define BLAS(stem, ...) NAME(cblas_, stem, )(__VA_ARGS__)
#define MATRIX_BLAS(stem, ...) BLAS(stem, layout, __VA_ARGS__)
#ifdef WORK
#define LAPACK(stem, ...) info = NAME(LAPACKE_, stem, _work)(layout, __VA_ARGS__)
#else
#define LAPACK(stem, ...) info = NAME(LAPACKE_, stem, )(layout, __VA_ARGS__)
#endif
#define BY(scalar) scalar
#define FLAG(letter, first, if_first, otherwise)                                                   \
    (((letter) & ~32) == (first) ? if_first : otherwise)
typedef int Flag;
#endif

#define UNPACK                                                                                     \
    Real *a = (call->a.is_constant ? (Real *)constants : pool) + call->a.offset;                   \
    Real *b = (call->b.is_constant ? (Real *)constants : pool) + call->b.offset;                   \
    Real *c = pool + call->c.offset;                                                               \
    int lda = call->a.stride, ldb = call->b.stride, ldc = call->c.stride;                          \
    int m = call->m, n = call->n, k = call->k;                                                     \
    __attribute__((unused)) int layout = call->is_by_rows ? 101 : 102

#ifndef ONLY_LAPACK
static void call_blas(const Call *call, const Real *constants, Real *pool) {
    UNPACK;
    Real alpha = pool[ALPHA], beta = pool[BETA], *other = pool + call->a.offset;
    Flag side = FLAG(call->side, 'L', CblasLeft, CblasRight);
    Flag uplo = FLAG(call->uplo, 'U', CblasUpper, CblasLower);
    Flag diag = FLAG(call->diag, 'U', CblasUnit, CblasNonUnit);
    Flag ta = FLAG(call->transa, 'N', CblasNoTrans, CblasTrans);
    Flag tb = FLAG(call->transb, 'N', CblasNoTrans, CblasConjTrans);
    // clang-format off
    switch (call->routine) {
    case DOT: pool[RESULT] = BLAS(dot, BY(n), a, BY(lda), b, BY(ldb)); break;
    case NRM2: pool[RESULT] = BLAS(nrm2, BY(n), a, BY(lda)); break;
    case ASUM: pool[RESULT] = BLAS(asum, BY(n), a, BY(lda)); break;
    case AXPY: BLAS(axpy, BY(n), BY(alpha), a, BY(lda), c, BY(ldc)); break;
    case SCAL: BLAS(scal, BY(n), BY(alpha), c, BY(ldc)); break;
    case COPY: BLAS(copy, BY(n), a, BY(lda), c, BY(ldc)); break;
    case SWAP: BLAS(swap, BY(n), other, BY(lda), c, BY(ldc)); break;
    case GEMV: MATRIX_BLAS(gemv, BY(ta), BY(m), BY(n), BY(alpha), a, BY(lda), b, BY(ldb), BY(beta), c, BY(ldc)); break;
    case SYMV: MATRIX_BLAS(symv, BY(uplo), BY(n), BY(alpha), a, BY(lda), b, BY(ldb), BY(beta), c, BY(ldc)); break;
    case GER: MATRIX_BLAS(ger, BY(m), BY(n), BY(alpha), a, BY(lda), b, BY(ldb), c, BY(ldc)); break; // NOLINT: its matrix is c.
    case TRMV: MATRIX_BLAS(trmv, BY(uplo), BY(ta), BY(diag), BY(n), a, BY(lda), c, BY(ldc)); break;
    case TRSV: MATRIX_BLAS(trsv, BY(uplo), BY(ta), BY(diag), BY(n), a, BY(lda), c, BY(ldc)); break;
    case GEMM: MATRIX_BLAS(gemm, BY(ta), BY(tb), BY(m), BY(n), BY(k), BY(alpha), a, BY(lda), b, BY(ldb), BY(beta), c, BY(ldc)); break;
    case SYMM: MATRIX_BLAS(symm, BY(side), BY(uplo), BY(m), BY(n), BY(alpha), a, BY(lda), b, BY(ldb), BY(beta), c, BY(ldc)); break;
    case SYRK: MATRIX_BLAS(syrk, BY(uplo), BY(ta), BY(n), BY(k), BY(alpha), a, BY(lda), BY(beta), c, BY(ldc)); break;
    case TRMM: MATRIX_BLAS(trmm, BY(side), BY(uplo), BY(ta), BY(diag), BY(m), BY(n), BY(alpha), a, BY(lda), c, BY(ldc)); break;
    case TRSM: MATRIX_BLAS(trsm, BY(side), BY(uplo), BY(ta), BY(diag), BY(m), BY(n), BY(alpha), a, BY(lda), c, BY(ldc)); break;
    default: break;
    }
    // clang-format on
}
#endif

#ifndef ONLY_BLAS
// Chooses each eigenvector's sign, or clears the garbage that is left in place of eigenvectors.
static void settle_eigenvectors(const Call *call, Real *v) {
    int down = call->is_by_rows ? call->a.stride : 1, along = call->is_by_rows ? 1 : call->a.stride;
    for (int j = 0; j < call->n; j++) {
        Real sign = v[j * down + j * along] < 0 ? -1 : 1;
        for (int i = 0; i < call->n; i++)
            if (call->jobz == 'V')
                v[i * down + j * along] *= sign;
            else if ((call->uplo & ~32) == 'U' ? i <= j : i >= j)
                v[i * down + j * along] = 0;
    }
}

static int call_lapack(const Call *call, const Real *constants, Real *pool) {
    UNPACK;
    Real *factored = pool + call->a.offset;
    char uplo = call->uplo, trans = call->transa, jobz = call->jobz;
    int info = 0, pivots[LARGEST_SIZE];
    for (int i = 0; i < n; i++)
        pivots[i] = i + 1 + (i + 1) % (n - i);
    (void)b, (void)ldb;
    // clang-format off
    switch (call->routine) {
    case POTRF: LAPACK(potrf, BY(uplo), BY(n), factored, BY(lda)); break;
    case POTRS: LAPACK(potrs, BY(uplo), BY(n), BY(k), a, BY(lda), c, BY(ldc)); break;
    case POSV: LAPACK(posv, BY(uplo), BY(n), BY(k), factored, BY(lda), c, BY(ldc)); break;
    case GETRF: LAPACK(getrf, BY(m), BY(n), factored, BY(lda), pivots); break;
    case GETRS: LAPACK(getrs, BY(trans), BY(n), BY(k), a, BY(lda), pivots, c, BY(ldc)); break;
    case GESV: LAPACK(gesv, BY(n), BY(k), factored, BY(lda), pivots, c, BY(ldc)); break;
    default: break;
    }
    // clang-format on
    if (call->routine != SYEV)
        return info;
#if defined FORTRAN || defined WORK
    Real wanted = 1;
    int length = -1;
    LAPACK(syev, BY(jobz), BY(uplo), BY(n), factored, BY(lda), c, &wanted, BY(length));
    length = (int)wanted;
    Real *work = malloc(length * sizeof *work);
    LAPACK(syev, BY(jobz), BY(uplo), BY(n), factored, BY(lda), c, work, BY(length));
    free(work);
#else
    LAPACK(syev, jobz, uplo, n, factored, lda, c);
#endif
    settle_eigenvectors(call, factored);
    return info;
}
#endif

int make_call(const Call *call, const Real *constants, Real *pool) {
#ifndef ONLY_LAPACK
    if (call->routine < POTRF)
        call_blas(call, constants, pool);
#endif
#ifndef ONLY_BLAS
    if (call->routine >= POTRF)
        return call_lapack(call, constants, pool);
#endif
    return 0;
}

Real squares(const Call *call, const Real *constants, int count, const Real *start,
             const Real *weights) {
    Real *pool = malloc(count * sizeof *pool), sum = 0;
    memcpy(pool, start, count * sizeof *pool);
    make_call(call, constants, pool);
    for (int i = 0; i < count; i++)
        if (!isnan(pool[i]))
            sum += weights[i] * pool[i] * pool[i] / 2;
    free(pool);
    return sum;
}

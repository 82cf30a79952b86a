// calls.h: one call to BLAS or LAPACK, described at run time so that one derivative serves all.
#ifndef CALLS_H
#define CALLS_H

#include <stdbool.h>

#ifdef SINGLE
typedef float Real;
#else
typedef double Real;
#endif

// clang-format off
typedef enum {
    DOT, NRM2, ASUM, AXPY, SCAL, COPY, SWAP, GEMV, SYMV, GER, TRMV, TRSV, GEMM, SYMM, SYRK, TRMM,
    TRSM, POTRF, POTRS, POSV, GETRF, GETRS, GESV, SYEV, ROUTINE_COUNT
} Routine;
// clang-format on

// The first cells of the pool. The arrays follow.
enum { ALPHA, BETA, RESULT, FIRST_ARRAY };
enum { LARGEST_SIZE = 160 };

// A call has up to three arrays. It only reads the first two.
typedef struct {
    int offset, stride;
    bool is_constant; // It lies among the constants, at the same offset.
} Operand;

typedef struct {
    Routine routine;
    bool is_by_rows;
    char side, uplo, transa, transb, diag, jobz;
    int m, n, k;
    Operand a, b, c;
} Call;

// Makes the call in the pool, and returns its `info`.
int make_call(const Call *call, const Real *constants, Real *pool);
// Makes it in a copy of the pool, and returns half the weighted sum of the squares of its cells.
Real squares(const Call *call, const Real *constants, int count, const Real *start,
             const Real *weights);

#endif

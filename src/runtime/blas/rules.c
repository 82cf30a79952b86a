// rules.c: all the rules for BLAS and LAPACK, for one precision and one spelling.
//
// adc reads this file once for each spelling that the program calls. frontend/libraries/routines.h
// says what adapters, cores and rules are. These macros choose the spelling:
//
//   real, LETTER   the precision: double and d, or float and s
//   CBLAS          the BLAS is called as cblas_dgemm is, and not as dgemm_
//   LAPACK         the adapters are LAPACK's
//   LAPACKE        LAPACK is called as LAPACKE_dsyev is, and not as dsyev_
//   LAPACKE_WORK   with LAPACKE, as LAPACKE_dsyev_work is
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

// LAPACK's rules call the BLAS that the program calls. If it calls none, it may not link one.
#ifndef LAPACK
#define BLAS_SUFFIX ADC_SUFFIX
#elif defined ADC_CALLS_CBLAS
#define CBLAS
#define BLAS_SUFFIX ADC_CALLS_CBLAS
#elif defined ADC_CALLS_BLAS
#define BLAS_SUFFIX ADC_CALLS_BLAS
#elif defined LAPACKE
#define WEAK_BLAS (sizeof(adc_integer) == sizeof(int)) // A wider LAPACKE's BLAS has no usual name.
#define BLAS_SUFFIX _
#else
#define WEAK_BLAS true
#define BLAS_SUFFIX ADC_SUFFIX
#endif

// clang-format off: each uses those before it.
#include "flags.h"
#include "view.h"
#include "loops.h"
#include "blas_calls.h"
#include "algebra.h"
#include "vectors.h"
#include "products.h"
#include "triangles.h"
#ifdef LAPACK
#include "lapack_calls.h"
#include "factors.h"
#include "eigenvalues.h"
#endif

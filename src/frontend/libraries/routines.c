// routines.c: the table of the routines that adc has rules for.
#include "frontend/libraries/routines.h"

#define BLAS_STEMS                                                                                 \
    "dot nrm2 asum axpy scal copy swap gemv symv ger trmv trsv gemm symm syrk trmm trsm"
#define LAPACK_STEMS "potrf potrs posv getrf getrs gesv syev"

// A row for each precision, whose letter ends the prefix.
#define IN_BOTH_PRECISIONS(prefix, stems, suffixes, definitions, library)                          \
    {prefix "d",                                                                                   \
     stems,                                                                                        \
     suffixes,                                                                                     \
     "blas/rules.c",                                                                               \
     "#define real double\n#define LETTER d\n" definitions,                                        \
     library},                                                                                     \
    {                                                                                              \
        prefix "s", stems, suffixes, "blas/rules.c",                                               \
            "#define real float\n#define LETTER s\n" definitions, library                          \
    }

const RoutineFamily routine_families[] = {
    IN_BOTH_PRECISIONS("cblas_", BLAS_STEMS, "- 64_ _64", "#define CBLAS\n", "CBLAS"),
    IN_BOTH_PRECISIONS("", BLAS_STEMS, "_ - _64_ _64", "", "BLAS"),
    IN_BOTH_PRECISIONS("cblas_i", "amax", "- 64_ _64", "#define CBLAS\n", "CBLAS"),
    IN_BOTH_PRECISIONS("i", "amax", "_ - _64_ _64", "", "BLAS"),
    IN_BOTH_PRECISIONS("LAPACKE_", LAPACK_STEMS, "- 64_ _64", "#define LAPACK\n#define LAPACKE\n",
                       NULL),
    IN_BOTH_PRECISIONS("LAPACKE_", LAPACK_STEMS, "_work _work64_ _work_64",
                       "#define LAPACK\n#define LAPACKE\n#define LAPACKE_WORK\n", NULL),
    IN_BOTH_PRECISIONS("", LAPACK_STEMS, "_ - _64_ _64", "#define LAPACK\n", NULL),
    {"N_V",
     "GetArrayPointer GetLength GetLocalLength Const Scale AddConst Inv Prod Div LinearSum DotProd "
     "Abs LinearCombination L1Norm MaxNorm Min WL2Norm WrmsNorm",
     "- _Serial", "sundials/vectors.c", "", NULL},
    {"SUNR", "powerI powerR", "-", "sundials/powers.c", "", NULL},
    {0},
};

// routines.c: the table of the routines that adc has rules for.
#include "frontend/libraries/routines.h"

const RoutineFamily routine_families[] = {
    {"cblas_d", "dot axpy", "-", "blas/rules.c", "#define real double\n"},
    {"N_V",
     "GetArrayPointer GetLength GetLocalLength Const Scale AddConst Inv Prod Div LinearSum DotProd",
     "- _Serial", "sundials/vectors.c", ""},
    {0},
};

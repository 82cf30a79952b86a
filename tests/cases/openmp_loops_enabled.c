/* The same loops give the same gradient with -fopenmp. */
// at: 0.5 1.25 -0.75 2
// flags: -- -fopenmp
#include "openmp_loops.c"

// threads.h: the signature of the functions that compare.c runs. Each array holds 2 n + 2 numbers.
#ifndef ADC_TESTS_THREADS_H
#define ADC_TESTS_THREADS_H

// NOLINTNEXTLINE(readability-non-const-parameter)
#define ENTRY(name) double name(int n, const double *x, double *y)

#ifdef _OPENMP
#include <omp.h>
#else
#define omp_get_thread_num() 0
#define omp_get_num_threads() 1
#define omp_get_max_threads() 1
#endif

#endif

// timing.h: the clock of the benchmarks, and how long they go on.
#ifndef ADC_TESTS_TIMING_H
#define ADC_TESTS_TIMING_H

#include <malloc.h>
#include <stdbool.h>
#include <time.h>

static inline double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline bool wants_another_run(int runs, double start) {
    enum { LEAST_RUNS = 5 };
    const double least_seconds = 0.4;
    return runs < LEAST_RUNS || cpu_seconds() < start + least_seconds;
}

// So that page faults are not what is timed.
static inline void keep_memory_mapped(void) {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
}

#endif

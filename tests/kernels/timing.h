// timing.h: the clock of the benchmarks, and how long they go on.
//
// They leave malloc as it is, so a derivative pays for its tape's page faults, as it does for
// users.
#ifndef ADC_TESTS_TIMING_H
#define ADC_TESTS_TIMING_H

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

#endif

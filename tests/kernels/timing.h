// timing.h: the clock of the benchmarks, their peak of memory, and how long they go on.
//
// They leave malloc as it is, so a derivative pays for its tape's page faults, as it does for
// users.
#ifndef ADC_TESTS_TIMING_H
#define ADC_TESTS_TIMING_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

// getrusage would count the process that this one was forked from.
static inline long peak_bytes(void) {
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    if (!status) {
        perror("/proc/self/status");
        exit(EXIT_FAILURE);
    }
    char line[256];
    long kib = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = atol(line + strlen(key));
    fclose(status);
    return 1024 * kib;
}

#endif

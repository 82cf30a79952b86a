// time.c: times a kernel and its gradient in turn. Prints the best seconds of each, the peak
// memory in KiB, and 1 if the gradient is right.
#include "problem.h"

#include <malloc.h>
#include <time.h>

enum { LEAST_RUNS = 5 };
static const double least_seconds = 0.4;

static double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// getrusage would count the process that this one was forked from.
static long peak_kib(void) {
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    require(status != NULL, "cannot read /proc/self/status");
    char line[256];
    long kib = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = atol(line + strlen(key));
    fclose(status);
    return kib;
}

int main(int argc, char **argv) {
    // Keeps freed memory mapped, so that page faults are not what is timed.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);

    Problem problem = problem_new(argc, argv);
    double best_function = INFINITY, best_gradient = INFINITY, value_error = 0;
    double deadline = cpu_seconds() + least_seconds;
    for (int run = 0; run < LEAST_RUNS || cpu_seconds() < deadline; run++) {
        clear_gradient(&problem);
        double start = cpu_seconds();
        double value = value_at(&problem, problem.x);
        double middle = cpu_seconds();
        value_error = fabs(add_gradient(&problem, objective_grad) / value - 1);
        best_gradient = fmin(best_gradient, cpu_seconds() - middle);
        best_function = fmin(best_function, middle - start);
    }
    int is_right = value_error < 1e-5 && matches_differences(&problem);
    printf("%g %g %ld %d\n", best_function, best_gradient, peak_kib(), is_right);
    problem_free(&problem);
    return EXIT_SUCCESS;
}

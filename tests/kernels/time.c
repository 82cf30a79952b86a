// time.c: times a kernel and its gradient in turn. Prints the best seconds of each, the peak
// memory in KiB, and 1 if the gradient is right.
#include "problem.h"
#include "timing.h"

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
    keep_memory_mapped();
    Problem problem = problem_new(argc, argv);
    double best_function = INFINITY, best_gradient = INFINITY, value_error = 0;
    double opening = cpu_seconds();
    for (int run = 0; wants_another_run(run, opening); run++) {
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

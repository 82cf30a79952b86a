// time.c: times a benchmark and its gradient in turn. Prints the best seconds of each, the bytes
// that the gradient adds to the peak memory, those of the arguments, and 1 if the gradient is
// right.
#include "problem.h"
#include "timing.h"

static long argument_bytes(const Problem *problem) {
    long count = 0;
    for (int array = 0; array < RESULT; array++)
        count += problem->counts[array];
    return count * (long)sizeof(Real);
}

// Only to rounding, as the compiler may contract the function and its gradient differently.
static bool has_output(const Problem *problem) {
    bool matches = true;
    for (int array = 0; array < ARRAYS; array++) {
        double error = 0, size = 0;
        for (long i = 0; i < problem->counts[array]; i++) {
            error += fabs((double)problem->state[array][i] - problem->output[array][i]);
            size += fabs((double)problem->output[array][i]);
        }
        matches &= error <= TOLERANCE * size;
    }
    return matches;
}

int main(int argc, char **argv) {
    Problem problem = problem_new(argc, argv);
    long function_peak = peak_bytes();
    double best_function = INFINITY, best_gradient = INFINITY, opening = cpu_seconds();
    for (int run = 0; wants_another_run(run, opening); run++) {
        reset(&problem);
        double start = cpu_seconds();
        call(problem.sizes, problem.state);
        best_function = fmin(best_function, cpu_seconds() - start);
        reset(&problem);
        start = cpu_seconds();
        call_gradient(benchmark_grad, problem.sizes, problem.state, problem.shadow);
        best_gradient = fmin(best_gradient, cpu_seconds() - start);
    }
    long extra_bytes = peak_bytes() - function_peak;
    printf("%g %g %ld %ld %d\n", best_function, best_gradient, extra_bytes > 0 ? extra_bytes : 0,
           argument_bytes(&problem), has_output(&problem) && matches_differences(&problem));
    problem_free(&problem);
    return EXIT_SUCCESS;
}

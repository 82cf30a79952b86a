// check.c: checks a benchmark's two gradients, and prints the tuned one's peak tape bytes.
#include "counting.h"
#include "problem.h"

Gradient benchmark_plain_grad;

// Goes in front of each block.
typedef union {
    size_t size;
    max_align_t alignment;
} Prefix;

static size_t live_bytes, peak_bytes;

static Prefix *uncount(void *block) {
    if (!block)
        return NULL;
    Prefix *prefix = (Prefix *)block - 1;
    live_bytes -= prefix->size;
    return prefix;
}

void *counted_realloc(void *block, size_t size) {
    Prefix *prefix = realloc(uncount(block), sizeof *prefix + size);
    require(prefix != NULL, "out of memory");
    prefix->size = size;
    live_bytes += size;
    peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
    return prefix + 1;
}

void counted_free(void *block) { free(uncount(block)); }

// Leaves the gradient in the shadow, and gives the peak bytes of its tapes.
static size_t run_gradient(const Problem *problem, Gradient *gradient) {
    peak_bytes = 0;
    reset(problem);
    call_gradient(gradient, problem->sizes, problem->state, problem->shadow);
    for (int array = 0; array < ARRAYS; array++)
        require(memcmp(problem->state[array], problem->output[array],
                       sizeof(Real) * (size_t)problem->counts[array]) == 0,
                "the outputs are not the function's, bit for bit");
    require(live_bytes == 0, "a tape is not freed");
    return peak_bytes;
}

static void compare_levels(const Real *tuned, const double *plain, long count) {
    const double tolerance = sizeof(Real) == sizeof(float) ? 1e-3 : 1e-9;
    double largest = 0;
    for (long i = 0; i < count; i++)
        largest = fmax(largest, fabs(plain[i]));
    for (long i = 0; i < count; i++)
        require(fabs(tuned[i] - plain[i]) <= tolerance * (fabs(plain[i]) + largest / 100),
                "the gradients from -O0 and -O2 differ");
}

int main(int argc, char **argv) {
    Problem problem = problem_new(argc, argv);
    run_gradient(&problem, benchmark_plain_grad);
    require(matches_differences(&problem),
            "the gradient from -O0 does not match finite differences");
    double **plain = problem.moved;
    FOR_EACH_ENTRY (&problem, array, i)
        plain[array][i] = problem.shadow[array][i];

    size_t bytes = run_gradient(&problem, benchmark_grad);
    for (int array = 0; array < ARRAYS; array++)
        compare_levels(problem.shadow[array], plain[array], problem.counts[array]);
    printf("%zu\n", bytes);
    problem_free(&problem);
    return EXIT_SUCCESS;
}

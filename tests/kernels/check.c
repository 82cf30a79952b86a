// check.c: checks a kernel's two gradients, and prints the tuned one's peak tape bytes: at n, then
// at half of it.
#include "counting.h"
#include "problem.h"

Gradient objective_plain_grad;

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

// Leaves the gradient in d_x, and gives the peak bytes of its tapes.
static size_t run_gradient(const Problem *problem, Gradient *gradient) {
    peak_bytes = 0;
    clear_gradient(problem);
    require(add_gradient(problem, gradient) == value_at(problem, problem->x),
            "the value is not the function's, bit for bit");
    require(live_bytes == 0, "a tape is not freed");
    return peak_bytes;
}

static void compare_levels(const Problem *problem, const double *plain) {
    double largest = 0;
    for (long i = 0; i < problem->count; i++)
        largest = fmax(largest, fabs(plain[i]));
    for (long i = 0; i < problem->count; i++)
        require(fabs(problem->d_x[i] - plain[i]) <= 1e-9 * (fabs(plain[i]) + largest / 100),
                "the gradients from -O0 and -O2 differ");
}

int main(int argc, char **argv) {
    Problem problem = problem_new(argc, argv);
    run_gradient(&problem, objective_plain_grad);
    require(matches_differences(&problem),
            "the gradient from -O0 does not match finite differences");
    memcpy(problem.moved, problem.d_x, sizeof *problem.d_x * (size_t)problem.count);

    size_t bytes = run_gradient(&problem, objective_grad);
    compare_levels(&problem, problem.moved);
    problem.n /= 2;
    printf("%zu %zu\n", bytes, run_gradient(&problem, objective_grad));
    problem_free(&problem);
    return EXIT_SUCCESS;
}

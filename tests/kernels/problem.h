// problem.h: the inputs of a benchmark, and the check of its gradient that the drivers share.
//
// A driver's arguments are n, m, k and three arrays' lengths, each with ":dominant" after it or
// not.
#ifndef ADC_TESTS_PROBLEM_H
#define ADC_TESTS_PROBLEM_H

#include "calls.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOLERANCE (sizeof(Real) == sizeof(float) ? 1e-4 : 1e-6)

Gradient benchmark_grad;

typedef struct {
    Sizes sizes;
    long counts[ARRAYS];
    Real *input[ARRAYS], *output[ARRAYS]; // The states before and after the function.
    Real *seed[ARRAYS];                   // The output's adjoint.
    Real *direction[ARRAYS];              // Along which the gradient is checked.
    Real *state[ARRAYS], *shadow[ARRAYS]; // What calls work on.
    double *moved[ARRAYS];                // What finite differences work on.
} Problem;

#define FOR_EACH_ENTRY(problem, array, i)                                                          \
    for (int array = 0; array < ARRAYS; array++)                                                   \
        for (long i = 0; i < (problem)->counts[array]; i++)

static inline void require(bool condition, const char *complaint) {
    if (condition)
        return;
    fprintf(stderr, "%s\n", complaint);
    exit(EXIT_FAILURE);
}

static inline void *new_array(long count, size_t size) {
    void *array = calloc((size_t)(count ? count : 1), size);
    require(array != NULL, "out of memory");
    return array;
}

static inline void copy_state(const Problem *problem, Real *const *to, Real *const *from) {
    for (int array = 0; array < ARRAYS; array++)
        memcpy(to[array], from[array], sizeof(Real) * (size_t)problem->counts[array]);
}

// Readies the state and its shadow for a call.
static inline void reset(const Problem *problem) {
    copy_state(problem, problem->shadow, problem->seed);
    copy_state(problem, problem->state, problem->input);
}

// Uniform in [-1, 1), from Knuth's 64-bit linear congruential generator.
static inline Real uniform(uint64_t *random) {
    *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (Real)(ldexp((double)(*random >> 11), -52) - 1);
}

// Afterwards either triangle of the square matrix, mirrored, is positive definite.
static inline void make_dominant(Real *matrix, long count) {
    long order = lround(sqrt((double)count));
    for (long i = 0; i < count; i += order + 1)
        matrix[i] += (Real)(order + 1);
}

// Whatever the function changes is an output, and gets a seed that is well away from zero.
static inline void seed_outputs(const Problem *problem, uint64_t *random) {
    copy_state(problem, problem->output, problem->input);
    call(problem->sizes, problem->output);
    FOR_EACH_ENTRY (problem, array, i) {
        Real draw = uniform(random);
        if (problem->output[array][i] != problem->input[array][i])
            problem->seed[array][i] = (draw + (draw < 0 ? -1 : 1)) / 2;
    }
    *problem->seed[RESULT] = 1;
}

static inline Problem problem_new(int argc, char **argv) {
    require(argc == 7, "the arguments are N M K and three of LENGTH[:dominant]");
    Problem problem = {.sizes = {atoi(argv[1]), atoi(argv[2]), atoi(argv[3])}};
    char **lengths = argv + 4;
    uint64_t random = 1;
    for (int array = 0; array < ARRAYS; array++) {
        long count = problem.counts[array] = array == RESULT ? 1 : atol(lengths[array]);
        problem.input[array] = new_array(count, sizeof(Real));
        problem.output[array] = new_array(count, sizeof(Real));
        problem.seed[array] = new_array(count, sizeof(Real));
        problem.direction[array] = new_array(count, sizeof(Real));
        problem.state[array] = new_array(count, sizeof(Real));
        problem.shadow[array] = new_array(count, sizeof(Real));
        problem.moved[array] = new_array(count, sizeof(double));
    }
    FOR_EACH_ENTRY (&problem, array, i)
        problem.input[array][i] = uniform(&random);
    FOR_EACH_ENTRY (&problem, array, i)
        problem.direction[array][i] = uniform(&random);
    for (int array = 0; array < RESULT; array++)
        if (strstr(lengths[array], ":dominant"))
            make_dominant(problem.input[array], problem.counts[array]);
    seed_outputs(&problem, &random);
    reset(&problem);
    return problem;
}

static inline void problem_free(const Problem *problem) {
    for (int array = 0; array < ARRAYS; array++) {
        free(problem->input[array]);
        free(problem->output[array]);
        free(problem->seed[array]);
        free(problem->direction[array]);
        free(problem->state[array]);
        free(problem->shadow[array]);
        free(problem->moved[array]);
    }
}

// How far the output moves along the seed, when one array of the input moves along the direction.
static inline double rise(const Problem *problem, int moving, double step) {
    FOR_EACH_ENTRY (problem, array, i)
        problem->moved[array][i] =
            problem->input[array][i] + (array == moving ? step * problem->direction[array][i] : 0);
    call_wide(problem->sizes, problem->moved);
    double sum = 0;
    FOR_EACH_ENTRY (problem, array, i)
        sum += problem->seed[array][i] * (problem->moved[array][i] - problem->output[array][i]);
    return sum;
}

// Whether one array's shadow gives the slope along the direction. One step that agrees is enough: a
// long one may cross a kink, and a short one is lost in rounding.
static inline bool slope_is_right(const Problem *problem, int array) {
    static const double steps[] = {1e-4, 3e-6, 1e-7};
    double slope = 0, squares = 0;
    for (long i = 0; i < problem->counts[array]; i++) {
        double term = (double)problem->shadow[array][i] * problem->direction[array][i];
        slope += term;
        squares += term * term;
    }
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        double step = steps[i];
        double difference = (rise(problem, array, step) - rise(problem, array, -step)) / (2 * step);
        double error = fabs(slope - difference);
        if (isfinite(error) && error <= TOLERANCE * (sqrt(squares) + fabs(difference)))
            return true;
    }
    return false;
}

// Moves each array alone, so that a large one cannot hide an error in a small one.
static inline bool matches_differences(const Problem *problem) {
    for (int array = 0; array < ARRAYS; array++)
        if (is_active[array] && !slope_is_right(problem, array))
            return false;
    return true;
}

#endif

// problem.h: the inputs of a kernel, and the check of a gradient that the two drivers share.
//
// A driver's arguments are the numbers on the kernel's `// size:` line.
#ifndef ADC_TESTS_PROBLEM_H
#define ADC_TESTS_PROBLEM_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double Gradient(int n, int m, int k, const double *x, double *d_x, const double *data);

double objective(int n, int m, int k, const double *x, const double *data);
Gradient objective_grad;

typedef struct {
    int n, m, k;
    long count; // Of x.
    double *x, *data, *direction, *moved, *d_x;
} Problem;

static inline void require(int condition, const char *complaint) {
    if (condition)
        return;
    fprintf(stderr, "%s\n", complaint);
    exit(EXIT_FAILURE);
}

// Uniform in [-1, 1), from Knuth's 64-bit linear congruential generator.
static inline double *random_array(uint64_t *state, long count) {
    double *array = malloc(sizeof *array * (size_t)(count ? count : 1));
    require(array != NULL, "out of memory");
    for (long i = 0; i < count; i++) {
        *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        array[i] = ldexp((double)(*state >> 11), -52) - 1;
    }
    return array;
}

static inline Problem problem_new(int argc, char **argv) {
    require(argc == 6, "the arguments are N M K X_COUNT DATA_COUNT");
    Problem problem = {
        .n = atoi(argv[1]), .m = atoi(argv[2]), .k = atoi(argv[3]), .count = atol(argv[4])};
    uint64_t state = 1;
    problem.x = random_array(&state, problem.count);
    problem.data = random_array(&state, atol(argv[5]));
    problem.direction = random_array(&state, problem.count);
    problem.moved = random_array(&state, problem.count);
    problem.d_x = random_array(&state, problem.count);
    return problem;
}

static inline void problem_free(const Problem *problem) {
    free(problem->x);
    free(problem->data);
    free(problem->direction);
    free(problem->moved);
    free(problem->d_x);
}

static inline double value_at(const Problem *problem, const double *x) {
    return objective(problem->n, problem->m, problem->k, x, problem->data);
}

static inline void clear_gradient(const Problem *problem) {
    memset(problem->d_x, 0, sizeof *problem->d_x * (size_t)problem->count);
}

static inline double add_gradient(const Problem *problem, Gradient *gradient) {
    return gradient(problem->n, problem->m, problem->k, problem->x, problem->d_x, problem->data);
}

static inline double value_along(const Problem *problem, double step) {
    for (long i = 0; i < problem->count; i++)
        problem->moved[i] = problem->x[i] + step * problem->direction[i];
    return value_at(problem, problem->moved);
}

static inline double slope_along_direction(const Problem *problem) {
    double slope = 0;
    for (long i = 0; i < problem->count; i++)
        slope += problem->d_x[i] * problem->direction[i];
    return slope;
}

// Whether d_x gives the slope along the direction. One step that agrees is enough: a long one may
// cross a kink, and a short one is lost in rounding.
static inline int matches_differences(const Problem *problem) {
    static const double steps[] = {1e-4, 3e-6, 1e-7};
    double slope = slope_along_direction(problem);
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        double rise = value_along(problem, steps[i]) - value_along(problem, -steps[i]);
        if (fabs(slope * 2 * steps[i] / rise - 1) < 1e-5)
            return 1;
    }
    return 0;
}

#endif

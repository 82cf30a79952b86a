// random_driver.c: compares the derivatives of random programs with each other, and their values
// with the originals'. `programs.h` lists the seeds. Prints a line for each that disagrees.
#include <fenv.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 40, ITEMS = 11 };

typedef struct {
    double at[SIZE];
} Array;

typedef double Gradient(int n, double *x, double *d_x);

typedef struct {
    int seed;
    double (*original)(int n, double *x);
    Gradient *tuned, *plain;
    double (*tangent)(int n, double *x, double *d_x, double *d_return);
    void (*batch)(size_t count, const int *n, double *x, ptrdiff_t x_stride, double *result);
} Program;

#define PROGRAM(seed)                                                                              \
    double f##seed(int n, double *x);                                                              \
    Gradient f##seed##_grad, f##seed##_plain;                                                      \
    double f##seed##_jvp(int n, double *x, double *d_x, double *d_return);                         \
    void f##seed##_batch(size_t count, const int *n, double *x, ptrdiff_t stride, double *result);
#include <programs.h>
#undef PROGRAM

static Array wave(double phase) {
    Array array;
    for (int i = 0; i < SIZE; i++)
        array.at[i] = sin(phase + 2.399963 * i);
    return array;
}

static bool is_same(double got, double want) { return got == want || (isnan(got) && isnan(want)); }

static bool is_same_array(const Array *got, const Array *want) {
    for (int i = 0; i < SIZE; i++)
        if (!is_same(got->at[i], want->at[i]))
            return false;
    return true;
}

static double dot(const Array *first, const Array *second) {
    double sum = 0;
    for (int i = 0; i < SIZE; i++)
        sum += first->at[i] * second->at[i];
    return sum;
}

static double largest(const Array *array) {
    double most = 0;
    for (int i = 0; i < SIZE; i++)
        most = isnan(array->at[i]) ? INFINITY : fmax(most, fabs(array->at[i]));
    return most;
}

// The outputs are the result and all of x. Where a program overflows, only its values are compared.
static const char *mismatch_at(const Program *program, int n, double phase) {
    Array want = wave(phase), x[] = {want, want, want}, seeds = wave(7), direction = wave(11);
    Array tuned = seeds, plain = seeds, tangents = direction;
    feclearexcept(FE_OVERFLOW);
    double value = program->original(n, want.at), slope = 0;
    bool overflows = fetestexcept(FE_OVERFLOW);
    double values[] = {program->tuned(n, x[0].at, tuned.at), program->plain(n, x[1].at, plain.at),
                       program->tangent(n, x[2].at, tangents.at, &slope)};
    for (int i = 0; i < 3; i++)
        if (!is_same(values[i], value) || !is_same_array(&x[i], &want))
            return "the values differ from the original's";
    double scale = fmax(largest(&plain), fmax(largest(&tangents), largest(&want)));
    if (overflows || !(scale < 1e6) || !(fabs(value) < 1e6))
        return NULL;
    double tolerance = 1e-8 * (1 + scale);
    for (int i = 0; i < SIZE; i++)
        if (!(fabs(tuned.at[i] - plain.at[i]) <= tolerance))
            return "-O0 and -O2 differ";
    double forward = slope + dot(&seeds, &tangents);
    return fabs(forward - dot(&plain, &direction)) <= tolerance ? NULL
                                                                : "forward and reverse differ";
}

static const char *mismatch_in_batch(const Program *program) {
    Array x[ITEMS];
    int n[ITEMS];
    double results[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        x[i] = wave(program->seed + i);
        n[i] = 20 - i * i % 19;
    }
    program->batch(ITEMS, n, (double *)x, SIZE, results);
    for (int i = 0; i < ITEMS; i++) {
        Array want = wave(program->seed + i);
        if (!is_same(results[i], program->original(n[i], want.at)) || !is_same_array(&x[i], &want))
            return "the batch differs from a loop";
    }
    return NULL;
}

int main(void) {
    static const Program programs[] = {
#define PROGRAM(seed)                                                                              \
    {seed, f##seed, f##seed##_grad, f##seed##_plain, f##seed##_jvp, f##seed##_batch},
#include <programs.h>
#undef PROGRAM
    };
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        const Program *program = &programs[i];
        const char *mismatch = mismatch_at(program, 19, program->seed);
        mismatch = mismatch ? mismatch : mismatch_at(program, program->seed % 10, 0.5);
        mismatch = mismatch ? mismatch : mismatch_in_batch(program);
        if (mismatch)
            printf("seed %d: %s\n", program->seed, mismatch);
    }
    return 0;
}

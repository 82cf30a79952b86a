// boundary_driver.c: checks that each random program's gradient belongs to the value that comes
// with it, whichever way its decisions were rounded. `programs.h` lists the seeds. Prints a line
// for each that fails.
#include <malloc.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 40, STACK_BYTES = 1 << 15, MOST_SECONDS = 60 };

#define TENTHS(i) (i) * 0.1, ((i) + 1) * 0.1, ((i) + 2) * 0.1, ((i) + 3) * 0.1, ((i) + 4) * 0.1
const double grid[] = {TENTHS(0), TENTHS(5), TENTHS(10), TENTHS(15), TENTHS(20)};

#ifdef HVP
typedef double Derivative(int n, double *x, double *d_x, double *v_x, double *hv_x);
#define NAME(seed) f##seed##_hvp
#else
typedef double Derivative(int n, double *x, double *d_x);
#define NAME(seed) f##seed##_grad
#endif

#define PROGRAM(seed) Derivative NAME(seed);
#include <programs.h>
#undef PROGRAM

typedef struct {
    Derivative *derivative;
    int n;
    double phase;
} Point;

// Of a weighted sum of the result and of x, along one direction.
typedef struct {
    double value, slope, curvature;
} Outcome;

static double wave(double phase, int i) { return sin(phase + 2.399963 * i); }

static void soil_memory(int byte) {
    mallopt(M_PERTURB, byte);
    char stack[STACK_BYTES];
    memset(stack, ~byte, sizeof stack);
    __asm__ volatile("" : : "r"(stack) : "memory");
}

static Outcome run(const Point *point, double step, int dirt) {
    double x[SIZE], d_x[SIZE], v_x[SIZE], hv_x[SIZE] = {0};
    for (int i = 0; i < SIZE; i++) {
        v_x[i] = wave(11, i);
        x[i] = wave(point->phase, i) + step * v_x[i];
        d_x[i] = wave(7, i);
    }
    soil_memory(dirt);
#ifdef HVP
    Outcome outcome = {.value = point->derivative(point->n, x, d_x, v_x, hv_x)};
#else
    Outcome outcome = {.value = point->derivative(point->n, x, d_x)};
#endif
    for (int i = 0; i < SIZE; i++) {
        outcome.value += wave(7, i) * x[i];
        outcome.slope += wave(11, i) * d_x[i];
        outcome.curvature += wave(11, i) * hv_x[i];
    }
    return outcome;
}

static bool is_same(double got, double want) { return got == want || (isnan(got) && isnan(want)); }

// Differences say nothing where they disagree among themselves, as at a kink or a jump.
static const char *mismatch_at(const Point *point) {
    static const double steps[] = {1e-7, -1e-7, 3e-8, -3e-8};
    Outcome got = run(point, 0, 0x11), again = run(point, 0, 0xa5);
    if (!is_same(got.value, again.value) || !is_same(got.slope, again.slope) ||
        !is_same(got.curvature, again.curvature))
        return "the results depend on what memory held";
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        double slope = (run(point, steps[i], 0x5a).value - got.value) / steps[i];
        if (!(fabs(slope) < 1e6) || !(fabs(got.value) < 1e3))
            return NULL;
        low = fmin(low, slope);
        high = fmax(high, slope);
    }
    double tolerance = 1e-5 * (1 + fabs(high));
    if (high - low > tolerance || fabs(got.slope - high) <= 10 * tolerance)
        return NULL;
    return "the gradient is not that of its value";
}

// In a process of its own, so that a crash spares the others.
static void check(int seed, Derivative *derivative) {
    if (fork() == 0) {
        alarm(MOST_SECONDS);
        const char *mismatch = mismatch_at(&(Point){derivative, 19, seed});
        mismatch = mismatch ? mismatch : mismatch_at(&(Point){derivative, seed % 10, 0.5});
        if (mismatch)
            dprintf(STDOUT_FILENO, "seed %d: %s\n", seed, mismatch);
        _exit(0);
    }
    int status = -1;
    if (wait(&status) < 0 || status != 0)
        dprintf(STDOUT_FILENO, "seed %d: it crashes\n", seed);
}

int main(void) {
#define PROGRAM(seed) check(seed, NAME(seed));
#include <programs.h>
#undef PROGRAM
    return 0;
}

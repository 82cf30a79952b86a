// time_modes.c: times what each command makes of subject.c, and prints each name with its best
// seconds. It fails if one disagrees with the gradient.
//
// A command that is not linked in is left out, and so is a matrix that would be too large. The time
// of a batch is for one item, and that of a matrix for as many columns as its peer has directions.
#include "problem.h"

#include <stddef.h>
#include <time.h>

enum { WIDTH = 8 };

// The arrays as arguments or parameters: ACTIVE of each that has a derivative, PLAIN of the others.
#if defined ON_POINTERS || defined ON_STRUCT
enum { ACTIVE_ARRAYS = 3, HAS_OUTPUTS = 1 };
#define EACH(ACTIVE, PLAIN) ACTIVE(0), ACTIVE(1), ACTIVE(2)
double objective(int, int, int, Real *, Real *, Real *);
#else
enum { ACTIVE_ARRAYS = 1, HAS_OUTPUTS = 0 };
#define EACH(ACTIVE, PLAIN) ACTIVE(X), PLAIN(DATA)
#endif

#define ONE(i) Real *
#define TWO(i) Real *, Real *
#define FOUR(i) TWO(i), TWO(i)
#define STRIDED(i) Real *, ptrdiff_t
#define WEAK __attribute__((weak))

double benchmark_subject_grad(int, int, int, EACH(TWO, ONE));
WEAK double benchmark_parallel(int, int, int, EACH(TWO, ONE));
WEAK double benchmark_jvp(int, int, int, EACH(TWO, ONE), double *);
WEAK double benchmark_wide_jvp(int, int, int, EACH(TWO, ONE), double *);
WEAK double benchmark_wide_vjp(int, int, int, EACH(TWO, ONE), const double *);
WEAK double benchmark_split_forward(int, int, int, EACH(TWO, ONE), void **);
WEAK void benchmark_split_reverse(void *, double), benchmark_split_free(void *);
WEAK double benchmark_hvp(int, int, int, EACH(FOUR, ONE));
WEAK double benchmark_jacobian(int, int, int, EACH(ONE, ONE), Real *);
WEAK double benchmark_hessian(int, int, int, EACH(ONE, ONE), Real *, Real *);
WEAK void benchmark_batch(size_t, int, int, int, EACH(STRIDED, STRIDED), double *);
WEAK void benchmark_expand(int, int, int, Real *const *, Real *const *);

typedef struct {
    Problem p;
    long columns;
    Real *tangent[RESULT], *product[RESULT];
    Real *wide[RESULT]; // WIDTH directions, or WIDTH items.
    Real *matrix;
    double results[WIDTH];
} Trial;

#define FOR_EACH_INPUT(t, array, i)                                                                \
    for (int array = 0; array < ACTIVE_ARRAYS; array++)                                            \
        for (long i = 0; i < (t)->p.counts[array]; i++)

// ---- The calls ----

#define SIZES t->p.sizes.n, t->p.sizes.m, t->p.sizes.k
#define STATE(i) t->p.state[i]
#define SHADOWED(i) STATE(i), t->p.shadow[i]
#define MOVED(i) STATE(i), t->tangent[i]
#define WIDENED(i) STATE(i), t->wide[i]
#define CURVED(i) SHADOWED(i), t->tangent[i], t->product[i]
#define ITEMS(i) t->wide[i], t->p.counts[i]

static void function(Trial *t) { objective(SIZES, EACH(STATE, STATE)); }
static void grad(Trial *t) { benchmark_subject_grad(SIZES, EACH(SHADOWED, STATE)); }
static void parallel(Trial *t) { benchmark_parallel(SIZES, EACH(SHADOWED, STATE)); }
static void expand(Trial *t) { benchmark_expand(SIZES, t->p.state, t->p.shadow); }
static void jvp(Trial *t) { benchmark_jvp(SIZES, EACH(MOVED, STATE), t->results); }
static void wide_jvp(Trial *t) { benchmark_wide_jvp(SIZES, EACH(WIDENED, STATE), t->results); }
static void wide_vjp(Trial *t) { benchmark_wide_vjp(SIZES, EACH(WIDENED, STATE), t->results); }
static void hvp(Trial *t) { benchmark_hvp(SIZES, EACH(CURVED, STATE)); }
static void jacobian(Trial *t) { benchmark_jacobian(SIZES, EACH(STATE, STATE), t->matrix); }
static void batch(Trial *t) { benchmark_batch(WIDTH, SIZES, EACH(ITEMS, ITEMS), t->results); }

static void hessian(Trial *t) {
    benchmark_hessian(SIZES, EACH(STATE, STATE), t->p.shadow[X], t->matrix);
}

static void split(Trial *t) {
    void *tape = NULL;
    benchmark_split_forward(SIZES, EACH(SHADOWED, STATE), &tape);
    benchmark_split_reverse(tape, 1);
    benchmark_split_free(tape);
}

// ---- What comes before a call, and what it should give ----

static void ready_directions(Trial *t) {
    FOR_EACH_INPUT(t, array, i)
    for (int lane = 0; lane < WIDTH; lane++)
        t->wide[array][i * WIDTH + lane] = t->p.direction[array][i];
}

static void ready_seeds(Trial *t) {
    FOR_EACH_INPUT(t, array, i)
    for (int lane = 0; lane < WIDTH; lane++)
        t->wide[array][i * WIDTH + lane] = t->p.seed[array][i];
}

static void ready_items(Trial *t) {
    for (int array = 0; array < RESULT; array++)
        for (long i = 0, count = t->p.counts[array]; i < WIDTH * count; i++)
            t->wide[array][i] = t->p.input[array][i % count];
}

static void ready_common(Trial *t) {
    reset(&t->p);
    FOR_EACH_INPUT(t, array, i) {
        t->tangent[array][i] = t->p.direction[array][i];
        t->product[array][i] = 0;
    }
    for (int lane = 0; lane < WIDTH; lane++)
        t->results[lane] = 1;
}

// Every `step`th cell from `first` on, along the weights.
static double dot(const Trial *t, Real *const *weights, Real *const *cells, int first, int step) {
    double sum = 0;
    FOR_EACH_INPUT(t, array, i)
    sum += (double)weights[array][i] * cells[array][first + i * step];
    return sum;
}

// Each of these gives the slope of the seeded outputs along the direction.
static double of_shadow(const Trial *t) { return dot(t, t->p.direction, t->p.shadow, 0, 1); }
static double of_tangent(const Trial *t) {
    return t->results[0] + dot(t, t->p.seed, t->tangent, 0, 1);
}
static double of_wide_shadow(const Trial *t) {
    return dot(t, t->p.direction, t->wide, WIDTH - 1, WIDTH);
}
static double of_wide_tangent(const Trial *t) {
    return t->results[WIDTH - 1] + dot(t, t->p.seed, t->wide, WIDTH - 1, WIDTH);
}

static double of_row(const Trial *t, long row) {
    const Real *cell = t->matrix + row * t->columns;
    double sum = 0;
    FOR_EACH_INPUT(t, array, i)
    sum += (double)*cell++ * t->p.direction[array][i];
    return sum;
}

static double of_jacobian(const Trial *t) {
    double sum = of_row(t, 0);
    long row = 1;
    FOR_EACH_INPUT(t, array, i)
    sum += HAS_OUTPUTS ? t->p.seed[array][i] * of_row(t, row++) : 0;
    return sum;
}

// ---- Timing ----

typedef struct {
    const char *name;
    bool is_linked;
    void (*run)(Trial *), (*ready)(Trial *);
    double (*slope)(const Trial *);
    double calls;      // How many calls of its peer it stands for.
    long matrix_cells; // If it fills a matrix, its peer comes just before it.
} Mode;

// Threads share the work of one call, so this is the wall's clock.
static double seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double best_seconds(Trial *t, const Mode *mode) {
    enum { LEAST_RUNS = 3 };
    const double least_seconds = 0.03;
    double best = INFINITY, start = seconds();
    for (int run = 0; run < LEAST_RUNS || seconds() < start + least_seconds; run++) {
        ready_common(t);
        if (mode->ready)
            mode->ready(t);
        double before = seconds();
        mode->run(t);
        best = fmin(best, seconds() - before);
    }
    return best;
}

static void time_each(Trial *t, const Mode *modes, int count) {
    const double most_cells = 3e7, most_seconds = 0.5;
    double last = INFINITY, want = NAN;
    for (const Mode *mode = modes; mode < modes + count; mode++) {
        bool is_large = mode->matrix_cells && ((double)mode->matrix_cells > most_cells ||
                                               last * mode->calls > most_seconds);
        last = INFINITY;
        if (!mode->is_linked || is_large)
            continue;
        t->matrix = new_array(mode->matrix_cells, sizeof(Real));
        last = best_seconds(t, mode);
        double got = mode->slope ? mode->slope(t) : want;
        want = mode->run == grad ? got : want;
        require(!(fabs(got - want) > 10 * TOLERANCE * (fabs(want) + 1e-6)) &&
                    isnan(got) == isnan(want),
                mode->name);
        printf("%s %g\n", mode->name, last / mode->calls);
        free(t->matrix);
    }
}

int main(int argc, char **argv) {
    Trial t = {.p = problem_new(argc, argv)};
    for (int array = 0; array < RESULT; array++) {
        long count = t.p.counts[array];
        t.columns += array < ACTIVE_ARRAYS ? count : 0;
        t.tangent[array] = new_array(count, sizeof(Real));
        t.product[array] = new_array(count, sizeof(Real));
        t.wide[array] = new_array(WIDTH * count, sizeof(Real));
    }
    double columns = (double)t.columns;
    long rows = 1 + HAS_OUTPUTS * t.columns;
    const Mode modes[] = {
        {"function", true, function, NULL, NULL, 1, 0},
        {"grad", true, grad, NULL, of_shadow, 1, 0},
        {"split", benchmark_split_forward, split, NULL, of_shadow, 1, 0},
        {"expand", benchmark_expand, expand, NULL, of_shadow, 1, 0},
        {"wide_vjp", benchmark_wide_vjp, wide_vjp, ready_seeds, of_wide_shadow, 1, 0},
        {"jvp", benchmark_jvp, jvp, NULL, of_tangent, 1, 0},
        {"wide_jvp", benchmark_wide_jvp, wide_jvp, ready_directions, of_wide_tangent, 1, 0},
        {"jacobian", benchmark_jacobian, jacobian, NULL, of_jacobian, ceil(columns / WIDTH),
         rows * t.columns},
        {"hvp", benchmark_hvp, hvp, NULL, of_shadow, 1, 0},
        {"hessian", benchmark_hessian, hessian, NULL, of_shadow, columns, t.columns * t.columns},
        {"batch", benchmark_batch, batch, ready_items, NULL, WIDTH, 0},
        {"parallel", benchmark_parallel, parallel, NULL, of_shadow, 1, 0},
    };
    time_each(&t, modes, sizeof modes / sizeof *modes);
    for (int array = 0; array < RESULT; array++) {
        free(t.tangent[array]);
        free(t.product[array]);
        free(t.wide[array]);
    }
    problem_free(&t.p);
    return EXIT_SUCCESS;
}

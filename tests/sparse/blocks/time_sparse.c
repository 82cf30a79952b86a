/* Times the quadrotor's sparse matrices and CasADi's, in turn, and checks that they agree.
   For each matrix it prints adc's time, CasADi's for the whole problem and for its stages, each
   one's count of entries, and how much longer the values and the pattern take at ten times the
   stages. */
#include "../../kernels/timing.h"
#include "hessian.h"
#include "jacobian.h"
#include "rival.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATES = 12, WIDTH = 16, LONG = 10 * STAGES, MOST_ENTRIES = 300 * LONG, ROUNDS = 60 };

typedef int RivalFunction(const double **, double **, casadi_int *, double *, int);

typedef struct {
    const char *name;
    void *(*pattern)(int stages);
    int (*values)(int stages, void *pattern); /* Gives the count of entries. */
    void (*release)(void *pattern);
    RivalFunction *whole, *stage;
    int (*work)(casadi_int *, casadi_int *, casadi_int *, casadi_int *);
    const casadi_int *(*sparsity)(casadi_int);
} TimedMatrix;

static const double step = 0.02, scale = 0.7;
static double w[WIDTH * LONG + STATES], g[STATES * LONG], weights[STATES * LONG];
static double values[MOST_ENTRIES], theirs[MOST_ENTRIES], *work;
static casadi_int *integers;
static const int *rows, *columns;

static void *jacobian_pattern(int stages) { return gaps_jacobian_pattern(stages, step, w, g); }
static void *hessian_pattern(int stages) { return flight_hessian_pattern(stages, step, w, g); }
static void jacobian_release(void *pattern) { gaps_jacobian_pattern_free(pattern); }
static void hessian_release(void *pattern) { flight_hessian_pattern_free(pattern); }

static int jacobian_values(int stages, void *memory) {
    struct gaps_jacobian_pattern *pattern = memory;
    gaps_jacobian_sparse(stages, step, w, g, pattern, values);
    rows = pattern->row, columns = pattern->column;
    return pattern->nonzeros;
}

static int hessian_values(int stages, void *memory) {
    struct flight_hessian_pattern *pattern = memory;
    flight_hessian_sparse(stages, step, w, g, scale, weights, pattern, values);
    rows = pattern->row, columns = pattern->column;
    return pattern->nonzeros;
}

static void call_rival(RivalFunction *function, int stage, int entries_each) {
    const double *arguments[64] = {&step, w + WIDTH * stage, &scale, weights + STATES * stage};
    double *results[64] = {theirs + entries_each * stage, g + STATES * stage};
    function(arguments, results, integers, work, 0);
}

/* The statement runs once beforehand, so that each is timed with its own data in the cache. */
#define KEEP_LEAST(least, statement)                                                               \
    do {                                                                                           \
        statement;                                                                                 \
        double start = cpu_seconds();                                                              \
        statement;                                                                                 \
        (least) = fmin(least, cpu_seconds() - start);                                              \
    } while (0)

/* Both have their entries by columns. Where only CasADi has one, it must be zero. */
static int agrees(const casadi_int *sparsity, int count) {
    const casadi_int *starts = sparsity + 2, *their_rows = starts + sparsity[1] + 1;
    int next = 0;
    for (casadi_int column = 0; column < sparsity[1]; column++)
        for (casadi_int k = starts[column]; k < starts[column + 1]; k++) {
            for (; next < count && (columns[next] < column ||
                                    (columns[next] == column && rows[next] < their_rows[k]));
                 next++)
                if (values[next] != 0)
                    return 0;
            int is_ours = next < count && columns[next] == column && rows[next] == their_rows[k];
            if (!(fabs((is_ours ? values[next++] : 0) - theirs[k]) < 1e-10))
                return 0;
        }
    return 1;
}

/* A program makes its pattern once, so each is timed in a new process, where its memory is fresh.
   Repeats in one process would spare the small size its page faults, and not the large. */
static double pattern_seconds(TimedMatrix matrix, int stages) {
    enum { PROCESSES = 10 };
    double *least =
        mmap(NULL, sizeof *least, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *least = INFINITY;
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() == 0) {
            double start = cpu_seconds();
            matrix.pattern(stages);
            *least = fmin(*least, cpu_seconds() - start);
            _exit(0);
        }
        wait(NULL);
    }
    return *least;
}

static int time_matrix(TimedMatrix matrix) {
    double pattern_growth = pattern_seconds(matrix, LONG) / pattern_seconds(matrix, STAGES);
    casadi_int arguments = 0, results = 0, integer_count = 0, work_count = 0;
    matrix.work(&arguments, &results, &integer_count, &work_count);
    integers = calloc((size_t)integer_count + 1, sizeof *integers);
    work = calloc((size_t)work_count + 1, sizeof *work);
    void *pattern = matrix.pattern(STAGES), *longer = matrix.pattern(LONG);
    const casadi_int *sparsity = matrix.sparsity(0);
    int count = 0, their_count = (int)sparsity[2 + sparsity[1]];
    double ours = 1, whole = 1, stages = 1, long_values = 1;
    for (int round = 0; round < ROUNDS; round++) {
        KEEP_LEAST(long_values, matrix.values(LONG, longer));
        KEEP_LEAST(stages, for (int k = 0; k < STAGES; k++)
                               call_rival(matrix.stage, k, their_count / STAGES + 1));
        KEEP_LEAST(whole, call_rival(matrix.whole, 0, 0));
        KEEP_LEAST(ours, count = matrix.values(STAGES, pattern));
    }
    printf("%s %g %g %g %d %d %g %g\n", matrix.name, ours, whole, stages, count, their_count,
           long_values / ours, pattern_growth);
    int is_right = agrees(sparsity, count);
    if (!is_right)
        fprintf(stderr, "the %s differs from CasADi's\n", matrix.name);
    matrix.release(pattern);
    matrix.release(longer);
    free(integers);
    free(work);
    return is_right;
}

int main(void) {
    for (int i = 0; i < WIDTH * LONG + STATES; i++)
        w[i] = 0.6 * sin(1.7 * i) + (i % WIDTH >= STATES ? 2 : 0);
    for (int i = 0; i < STATES * LONG; i++)
        weights[i] = cos(0.9 * i);
    int is_right = time_matrix((TimedMatrix){"Jacobian", jacobian_pattern, jacobian_values,
                                             jacobian_release, whole_jacobian, stage_jacobian,
                                             whole_jacobian_work, whole_jacobian_sparsity_out});
    is_right &= time_matrix((TimedMatrix){"Hessian", hessian_pattern, hessian_values,
                                          hessian_release, whole_hessian, stage_hessian,
                                          whole_hessian_work, whole_hessian_sparsity_out});
    return !is_right;
}

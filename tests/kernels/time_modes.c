// time_modes.c: times a kernel and its derivatives in turn, and prints the best seconds of the
// function, jvp, jvp in 8 directions, the gradient and hvp. It fails if they disagree.
#include "problem.h"
#include "timing.h"

enum { WIDTH = 8 };

typedef double Tangent(int n, int m, int k, const double *x, const double *d_x, const double *data,
                       double *d_return);
Tangent benchmark_jvp, benchmark_wide_jvp;
double benchmark_hvp(int n, int m, int k, const double *x, double *d_x, const double *v_x,
                     double *hv_x, const double *data);

typedef enum { FUNCTION, JVP, WIDE_JVP, GRADIENT, HVP, MODE_COUNT } Mode;

typedef struct {
    Problem problem;
    double *directions, *product;
    double slope, slopes[WIDTH];
} Trial;

static void run(Trial *trial, Mode mode) {
    const Problem *p = &trial->problem;
    Sizes s = p->sizes;
    const double *x = p->state[X], *data = p->state[DATA], *direction = p->direction[X];
    if (mode == FUNCTION)
        call(s, p->state);
    else if (mode == JVP)
        benchmark_jvp(s.n, s.m, s.k, x, direction, data, &trial->slope);
    else if (mode == WIDE_JVP)
        benchmark_wide_jvp(s.n, s.m, s.k, x, trial->directions, data, trial->slopes);
    else if (mode == GRADIENT)
        call_gradient(benchmark_grad, s, p->state, p->shadow);
    else
        benchmark_hvp(s.n, s.m, s.k, x, p->shadow[X], direction, trial->product, data);
}

static int is_close(double got, double want) { return fabs(got - want) <= 1e-7 * fabs(want); }

int main(int argc, char **argv) {
    Trial trial = {.problem = problem_new(argc, argv)};
    const Problem *problem = &trial.problem;
    long count = problem->counts[X];
    trial.directions = new_array(count * WIDTH, sizeof *trial.directions);
    trial.product = new_array(count, sizeof *trial.product);
    for (long i = 0; i < count; i++)
        for (int lane = 0; lane < WIDTH; lane++)
            trial.directions[i * WIDTH + lane] = (lane + 1) * problem->direction[X][i];

    double best[MODE_COUNT] = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};
    double start = cpu_seconds();
    for (int round = 0; wants_another_run(round, start); round++)
        for (Mode mode = FUNCTION; mode < MODE_COUNT; mode++) {
            reset(problem);
            double before = cpu_seconds();
            run(&trial, mode);
            best[mode] = fmin(best[mode], cpu_seconds() - before);
        }
    double slope = 0;
    for (long i = 0; i < count; i++)
        slope += problem->shadow[X][i] * problem->direction[X][i];
    require(is_close(trial.slope, slope) && is_close(trial.slopes[WIDTH - 1], WIDTH * slope),
            "forward and reverse mode disagree");
    for (Mode mode = FUNCTION; mode < MODE_COUNT; mode++)
        printf("%g ", best[mode]);
    free(trial.directions);
    free(trial.product);
    problem_free(problem);
    return EXIT_SUCCESS;
}

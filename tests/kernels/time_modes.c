// time_modes.c: times a kernel and its derivatives in turn, and prints the best seconds of the
// function, jvp, jvp in 8 directions, the gradient and hvp. It fails if they disagree.
#include "problem.h"
#include "timing.h"

enum { WIDTH = 8 };

typedef double Tangent(int n, int m, int k, const double *x, const double *d_x, const double *data,
                       double *d_return);
Tangent objective_jvp, objective_wide_jvp;
double objective_hvp(int n, int m, int k, const double *x, double *d_x, const double *v_x,
                     double *hv_x, const double *data);

typedef enum { FUNCTION, JVP, WIDE_JVP, GRADIENT, HVP, MODE_COUNT } Mode;

typedef struct {
    Problem problem;
    double *directions, *product;
    double slope, slopes[WIDTH];
} Trial;

static void run(Trial *trial, Mode mode) {
    const Problem *p = &trial->problem;
    if (mode == FUNCTION)
        value_at(p, p->x);
    else if (mode == JVP)
        objective_jvp(p->n, p->m, p->k, p->x, p->direction, p->data, &trial->slope);
    else if (mode == WIDE_JVP)
        objective_wide_jvp(p->n, p->m, p->k, p->x, trial->directions, p->data, trial->slopes);
    else if (mode == GRADIENT)
        add_gradient(p, objective_grad);
    else
        objective_hvp(p->n, p->m, p->k, p->x, p->d_x, p->direction, trial->product, p->data);
}

static int is_close(double got, double want) { return fabs(got - want) <= 1e-7 * fabs(want); }

int main(int argc, char **argv) {
    keep_memory_mapped();
    Trial trial = {.problem = problem_new(argc, argv)};
    const Problem *problem = &trial.problem;
    trial.directions = calloc((size_t)problem->count * WIDTH, sizeof *trial.directions);
    trial.product = calloc((size_t)problem->count, sizeof *trial.product);
    require(trial.directions && trial.product, "out of memory");
    for (long i = 0; i < problem->count; i++)
        for (int lane = 0; lane < WIDTH; lane++)
            trial.directions[i * WIDTH + lane] = (lane + 1) * problem->direction[i];

    double best[MODE_COUNT] = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};
    double start = cpu_seconds();
    for (int round = 0; wants_another_run(round, start); round++)
        for (Mode mode = FUNCTION; mode < MODE_COUNT; mode++) {
            clear_gradient(problem);
            double before = cpu_seconds();
            run(&trial, mode);
            best[mode] = fmin(best[mode], cpu_seconds() - before);
        }
    double slope = slope_along_direction(problem);
    require(is_close(trial.slope, slope) && is_close(trial.slopes[WIDTH - 1], WIDTH * slope),
            "forward and reverse mode disagree");
    for (Mode mode = FUNCTION; mode < MODE_COUNT; mode++)
        printf("%g ", best[mode]);
    free(trial.directions);
    free(trial.product);
    problem_free(problem);
    return EXIT_SUCCESS;
}

// Solves the optimal-control problem of cart.c through Ipopt's C interface, with the sparse
// Jacobian and Hessian that adc writes. Generate those, then build with
// `cc cart_main.c cart.c cart_jacobian.c cart_hessian.c -lipopt -lm`.
// adc: jacobian cart.c --sparse csr --wrt x --out gaps -o cart_jacobian.c --header cart_jacobian.h
// adc: hessian cart.c --sparse csr --wrt x --out gaps -o cart_hessian.c --header cart_hessian.h
// link: -lipopt
#include "cart_hessian.h"
#include "cart_jacobian.h"

#include <coin/IpStdCInterface.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STAGES = 50, STATES = 4, STAGE = 5, N = STAGES * STAGE + STATES, M = STAGES * STATES };

static const double step = 2.0 / STAGES, upright = 3.14159265358979323846;

double effort(int n, double step, const double *x, double *gaps);

// The Jacobian's first row is the gradient of the effort, and the rest are the constraints'.
typedef struct {
    struct effort_jacobian_pattern *jacobian;
    struct effort_hessian_pattern *hessian;
    double *values; // The Jacobian's.
    int first_gap;  // Where the constraints' entries start.
    int hessians;   // How many Ipopt has asked for.
    double gaps[M];
} Problem;

static Bool objective(int n, double *x, Bool is_new, double *value, void *data) {
    (void)n, (void)is_new;
    *value = effort(STAGES, step, x, ((Problem *)data)->gaps);
    return TRUE;
}

static Bool constraints(int n, double *x, Bool is_new, int m, double *gaps, void *data) {
    (void)n, (void)is_new, (void)m, (void)data;
    effort(STAGES, step, x, gaps);
    return TRUE;
}

static Bool gradient(int n, double *x, Bool is_new, double *slopes, void *data) {
    (void)is_new;
    Problem *problem = data;
    effort_jacobian_sparse(STAGES, step, x, problem->gaps, problem->jacobian, problem->values);
    memset(slopes, 0, (size_t)n * sizeof *slopes);
    for (int k = 0; k < problem->first_gap; k++)
        slopes[problem->jacobian->column[k]] = problem->values[k];
    return TRUE;
}

// Ipopt first asks for the pattern, with no `values`.
static Bool jacobian(int n, double *x, Bool is_new, int m, int count, int *rows, int *columns,
                     double *values, void *data) {
    (void)n, (void)is_new, (void)m;
    Problem *problem = data;
    if (values) {
        effort_jacobian_sparse(STAGES, step, x, problem->gaps, problem->jacobian, problem->values);
        memcpy(values, problem->values + problem->first_gap, (size_t)count * sizeof *values);
        return TRUE;
    }
    for (int k = 0; k < count; k++) {
        rows[k] = problem->jacobian->row[problem->first_gap + k] - 1;
        columns[k] = problem->jacobian->column[problem->first_gap + k];
    }
    return TRUE;
}

static Bool hessian(int n, double *x, Bool is_new, double weight, int m, double *multipliers,
                    Bool are_new, int count, int *rows, int *columns, double *values, void *data) {
    (void)n, (void)is_new, (void)m, (void)are_new;
    Problem *problem = data;
    if (values) {
        effort_hessian_sparse(STAGES, step, x, problem->gaps, weight, multipliers, problem->hessian,
                              values);
        problem->hessians++;
        return TRUE;
    }
    memcpy(rows, problem->hessian->row, (size_t)count * sizeof *rows);
    memcpy(columns, problem->hessian->column, (size_t)count * sizeof *columns);
    return TRUE;
}

// The pole starts at rest, hanging down, and ends at rest, upright and a metre further on.
static IpoptProblem pose(const Problem *problem, double *x) {
    double lower[N], upper[N], zeros[M] = {0};
    const double goal[STATES] = {1, upright, 0, 0};
    for (int i = 0; i < N; i++) {
        int stage = i / STAGE, part = i % STAGE;
        x[i] = part < STATES ? goal[part] * stage / STAGES : 0;
        int is_fixed = part < STATES && (stage == 0 || stage == STAGES);
        lower[i] = is_fixed ? x[i] : -20;
        upper[i] = is_fixed ? x[i] : 20;
    }
    return CreateIpoptProblem(
        N, lower, upper, M, zeros, zeros, problem->jacobian->nonzeros - problem->first_gap,
        problem->hessian->nonzeros, 0, objective, constraints, gradient, jacobian, hessian);
}

int main(void) {
    enum { MOST_NEWTON_STEPS = 60 };
    double x[N] = {0}, least = 0;
    Problem problem = {0};
    problem.jacobian = effort_jacobian_pattern(STAGES, step, x, problem.gaps);
    problem.hessian = effort_hessian_pattern(STAGES, step, x, problem.gaps);
    problem.first_gap = problem.jacobian->start[1];
    problem.values = malloc((size_t)problem.jacobian->nonzeros * sizeof *problem.values);
    IpoptProblem solver = pose(&problem, x);
    if (!problem.values || !solver)
        abort();
    AddIpoptIntOption(solver, "print_level", 0);
    AddIpoptStrOption(solver, "sb", "yes");
    int status = IpoptSolve(solver, x, NULL, &least, NULL, NULL, NULL, &problem);

    double widest = 0;
    effort(STAGES, step, x, problem.gaps);
    for (int i = 0; i < M; i++)
        widest = fmax(widest, fabs(problem.gaps[i]));
    printf("%d entries in the Jacobian and %d in the Hessian\n", problem.jacobian->nonzeros,
           problem.hessian->nonzeros);
    printf("effort %.4f after %d Newton steps, with gaps up to %.1e\n", least, problem.hessians,
           widest);
    FreeIpoptProblem(solver);
    free(problem.values);
    effort_hessian_pattern_free(problem.hessian);
    effort_jacobian_pattern_free(problem.jacobian);
    return status != Solve_Succeeded || !(widest < 1e-7) || problem.hessians > MOST_NEWTON_STEPS;
}

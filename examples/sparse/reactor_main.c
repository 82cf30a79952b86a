// Integrates the stiff system of reactor.c with CVODE and KLU, on the sparse Jacobian that adc
// writes, and again on CVODE's own finite differences in a band. Generate that Jacobian, then build
// with `cc reactor_main.c reactor.c reactor_jacobian.c -I/usr/include/suitesparse` and the
// libraries below.
// clang-format off
// adc: jacobian reactor.c --sparse csc --index-type sunindextype --wrt y --out ydot -o reactor_jacobian.c --header reactor_jacobian.h -I/usr/include/suitesparse
// link: -lsundials_cvode -lsundials_sunlinsolklu -lsundials_sunmatrixsparse
// clang-format on
#include "reactor.h"
#include "reactor_jacobian.h"

#include <cvode/cvode.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sunlinsol/sunlinsol_band.h>
#include <sunlinsol/sunlinsol_klu.h>

enum { SIDE = 16, UNKNOWNS = 2 * SIDE * SIDE };

typedef struct {
    Reactor reactor; // First, as `react` takes the same pointer.
    struct react_jacobian_pattern *pattern;
} Problem;

static void require(int flag) {
    if (flag < 0)
        abort(); // SUNDIALS has said why.
}

// CVODE clears the matrix's indices along with its values, so they are copied each time.
static int jacobian(sunrealtype t, N_Vector y, N_Vector ydot, SUNMatrix matrix, void *user_data,
                    N_Vector work, N_Vector work2, N_Vector work3) {
    (void)ydot, (void)work2, (void)work3;
    struct react_jacobian_pattern *pattern = ((Problem *)user_data)->pattern;
    memcpy(SUNSparseMatrix_IndexPointers(matrix), pattern->start,
           (UNKNOWNS + 1) * sizeof *pattern->start);
    memcpy(SUNSparseMatrix_IndexValues(matrix), pattern->row,
           (size_t)pattern->nonzeros * sizeof *pattern->row);
    return react_jacobian_sparse(t, y, work, user_data, pattern, SUNSparseMatrix_Data(matrix));
}

// Leaves the final state in `y`, frees the matrix and the solver, and gives the calls to `react`.
static long integrate(Problem *problem, N_Vector y, SUNMatrix matrix, SUNLinearSolver solver,
                      CVLsJacFn fill) {
    for (int i = 0; i < UNKNOWNS; i++)
        NV_Ith_S(y, i) = (i % 2 ? 3 : 1) + 0.5 * cos(0.37 * i);
    void *cvode = CVodeCreate(CV_BDF, y->sunctx);
    require(CVodeInit(cvode, react, 0, y));
    require(CVodeSStolerances(cvode, 1e-8, 1e-10));
    require(CVodeSetUserData(cvode, problem));
    require(CVodeSetMaxNumSteps(cvode, 10000));
    require(CVodeSetLinearSolver(cvode, solver, matrix));
    require(CVodeSetJacFn(cvode, fill));
    sunrealtype reached = 0;
    require(CVode(cvode, 10, y, &reached, CV_NORMAL));
    long for_steps = 0, for_differences = 0;
    require(CVodeGetNumRhsEvals(cvode, &for_steps));
    require(CVodeGetNumLinRhsEvals(cvode, &for_differences));
    CVodeFree(&cvode);
    SUNLinSolFree(solver);
    SUNMatDestroy(matrix);
    return for_steps + for_differences;
}

int main(void) {
    SUNContext context = NULL;
    require(SUNContext_Create(NULL, &context));
    N_Vector y = N_VNew_Serial(UNKNOWNS, context), other = N_VClone(y);
    Problem problem = {.reactor = {SIDE, 1, 3.4, 0.02}};
    N_VConst(0, y);
    problem.pattern = react_jacobian_pattern(0, y, other, &problem);

    SUNMatrix sparse =
        SUNSparseMatrix(UNKNOWNS, UNKNOWNS, problem.pattern->nonzeros, CSC_MAT, context);
    long calls = integrate(&problem, y, sparse, SUNLinSol_KLU(y, sparse, context), jacobian);
    SUNMatrix band = SUNBandMatrix(UNKNOWNS, 2L * SIDE, 2L * SIDE, context);
    long more_calls = integrate(&problem, other, band, SUNLinSol_Band(other, band, context), NULL);

    N_VLinearSum(1, y, -1, other, other);
    double gap = N_VMaxNorm(other);
    printf("%ld entries; %ld calls with the Jacobian and %ld without, which end %.1e apart\n",
           (long)problem.pattern->nonzeros, calls, more_calls, gap);
    react_jacobian_pattern_free(problem.pattern);
    N_VDestroy(y);
    N_VDestroy(other);
    SUNContext_Free(&context);
    return !(gap < 1e-4) || calls >= more_calls;
}

// driver.c: checks the derivatives of calls.c over every routine's flags, sizes and strides.
//
// All the arrays of a call are blocks of one pool. A cell that the routine does not reference
// holds NaN, and its shadow a mark that must survive. Tangents are compared with finite differences
// of the original, adjoints with tangents, and second derivatives with differences of adjoints.
#include "calls.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef WIDTH
#define WIDTH 1
#endif

int make_call_jvp(const Call *call, const Real *constants, Real *pool, Real *d_pool);
int make_call_vjp(const Call *call, const Real *constants, Real *pool, Real *d_pool);
Real squares_hvp(const Call *call, const Real *constants, int count, const Real *start,
                 Real *d_start, const Real *v_start, Real *hv_start, const Real *weights);

static const bool is_single = sizeof(Real) == sizeof(float);
static const Real mark = 77;

// ---- The table ----

// An array is its kind and then its sizes. The kinds are v for a vector, g for a general matrix,
// s for a symmetric one, t for a triangular one and f for one with LU factors. The size o is that
// on the `side`, and a capital is a size that the transpose swaps with the other one.
// The choices are those of `side`, `uplo`, `transa`, `transb`, `diag` and `jobz`; then `p` for
// alpha and `q` for beta, `z` for increments of 0, and `=` or `~` for passing `a` as `b` or `c`
// too.
static const struct {
    const char *name, *choices, *a, *b, *c;
} routines[ROUTINE_COUNT] = {
    [DOT] = {"dot", "z=", "vn", "vn", NULL},         [NRM2] = {"nrm2", "", "vn", NULL, NULL},
    [ASUM] = {"asum", "", "vn", NULL, NULL},         [AXPY] = {"axpy", "pz~", "vn", NULL, "vn"},
    [SCAL] = {"scal", "p", NULL, NULL, "vn"},        [COPY] = {"copy", "z~", "vn", NULL, "vn"},
    [SWAP] = {"swap", "~", "vn", NULL, "vn"},        [GEMV] = {"gemv", "apq", "gmn", "vN", "vM"},
    [SYMV] = {"symv", "upq", "snn", "vn", "vn"},     [GER] = {"ger", "p=", "vm", "vn", "gmn"},
    [TRMV] = {"trmv", "uad", "tnn", NULL, "vn"},     [TRSV] = {"trsv", "uad", "tnn", NULL, "vn"},
    [GEMM] = {"gemm", "abpq=", "gMK", "gKN", "gmn"}, [SYMM] = {"symm", "supq", "soo", "gmn", "gmn"},
    [SYRK] = {"syrk", "uapq", "gNK", NULL, "snn"},   [TRMM] = {"trmm", "suadp", "too", NULL, "gmn"},
    [TRSM] = {"trsm", "suadp", "too", NULL, "gmn"},  [POTRF] = {"potrf", "u", "snn", NULL, NULL},
    [POTRS] = {"potrs", "u", "snn", NULL, "gnk"},    [POSV] = {"posv", "u", "snn", NULL, "gnk"},
    [GETRF] = {"getrf", "", "pmn", NULL, NULL},      [GETRS] = {"getrs", "a", "fnn", NULL, "gnk"},
    [GESV] = {"gesv", "", "pnn", NULL, "gnk"},       [SYEV] = {"syev", "uj", "snn", NULL, "vn"},
};

// The last is larger than the panels of the rules, and only some choices of flags try it.
static const int sizes[][3] = {{3, 5, 2}, {5, 3, 4}, {4, 4, 4}, {1, 3, 1},  {3, 1, 2},
                               {0, 2, 2}, {2, 0, 2}, {2, 2, 0}, {70, 67, 3}};
enum { SIZE_COUNT = sizeof sizes / sizeof *sizes, POOL_SIZE = 16000 };

// ---- Problems ----

typedef enum { UNREFERENCED, INPUT, ONLY_WRITTEN } Role;

typedef struct {
    Call call;
    long number, choices; // The choices that are still to be made are the digits of `choices`.
    int count;            // Of the cells in use.
    Real pool[POOL_SIZE];
    Role roles[POOL_SIZE];
} Problem;

static double uniform(void) { return 2 * drand48() - 1; }

static int choose(Problem *problem, int count) {
    int choice = (int)(problem->choices % count);
    problem->choices /= count;
    return choice;
}

static bool has(const Problem *problem, char choice) {
    return strchr(routines[problem->call.routine].choices, choice);
}

static char choose_letter(Problem *problem, char choice, const char *letters) {
    return letters[has(problem, choice) ? choose(problem, 2) : 0];
}

static int size_of(const Call *call, char letter) {
    switch (letter | 32) {
    case 'm':
        return call->m;
    case 'n':
        return call->n;
    case 'k':
        return call->k;
    default:
        return call->side == 'L' ? call->m : call->n;
    }
}

static void set(Problem *problem, int cell, double value, Role role) {
    problem->pool[cell] = role == INPUT ? (Real)value : NAN;
    problem->roles[cell] = role;
}

static Operand reserve(Problem *problem, int count, int stride) {
    Operand operand = {.offset = problem->count, .stride = stride};
    while (problem->count <= operand.offset + count)
        set(problem, problem->count++, 0, UNREFERENCED);
    return operand;
}

// No element is near 0, where asum has its corner.
static Operand add_vector(Problem *problem, const char *kind, Role role) {
    static const int increments[] = {1, -2, 3, 0};
    const Call *call = &problem->call;
    int n = size_of(call, kind[1]), stride = 1;
    if (kind[1] < 'a' && call->transa != 'N')
        n = call->m + call->n - n;
    if (call->routine != SYEV)
        stride = increments[choose(problem, has(problem, 'z') ? 4 : 3)];
    Operand x = reserve(problem, n * abs(stride), stride);
    for (int i = 0; i < n; i++)
        set(problem, x.offset + i * abs(stride), copysign(0.3 + drand48(), uniform()), role);
    return x;
}

// The matrices are well conditioned, their pivots are clear, and their eigenvalues far apart.
static double element(char kind, int i, int j, int rows) {
    if (kind == 'g')
        return uniform();
    bool is_large = i == (kind == 'p' ? (j + 1) % rows : j) && j < rows;
    return is_large ? 2 + 0.7 * i : uniform() / sqrt(rows);
}

static Operand add_matrix(Problem *problem, const char *kind, char trans, Role role) {
    const Call *call = &problem->call;
    bool swaps = kind[1] < 'a' && trans != 'N', is_whole = !strchr("st", kind[0]);
    int rows = size_of(call, kind[1 + swaps]), columns = size_of(call, kind[2 - swaps]);
    int length = call->is_by_rows ? columns : rows, runs = rows + columns - length;
    int stride = length + (length == 0 || drand48() < 0.5);
    Operand a = reserve(problem, runs * stride, stride);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) {
            int cell = a.offset + (call->is_by_rows ? i * stride + j : j * stride + i);
            if (is_whole || (i == j ? call->diag == 'N' : (i < j) == (call->uplo == 'U')))
                set(problem, cell, element(kind[0], i, j, rows), role);
            else if (call->jobz == 'V')
                set(problem, cell, 0, ONLY_WRITTEN);
        }
    return a;
}

static Operand add_operand(Problem *problem, const char *kind, char trans, Role role) {
    if (!kind)
        return (Operand){0};
    return kind[0] == 'v' ? add_vector(problem, kind, role)
                          : add_matrix(problem, kind, trans, role);
}

static void choose_flags(Problem *problem) {
    Call *call = &problem->call;
#ifndef FORTRAN
    call->is_by_rows = call->routine >= GEMV && choose(problem, 2);
#endif
    call->side = choose_letter(problem, 's', "LR");
    call->uplo = choose_letter(problem, 'u', "UL");
    call->transa = choose_letter(problem, 'a', "Nt");
    call->transb = choose_letter(problem, 'b', "NC");
    call->diag = choose_letter(problem, 'd', "NU");
    call->jobz = choose_letter(problem, 'j', "NV");
}

// With a beta of 0 the result's array holds NaN, or else beta can move away from 0.
static Role choose_scalars(Problem *problem) {
    static const Real alphas[] = {0.7F, 0}, betas[] = {-1.3F, 1, 0, 0};
    int beta = has(problem, 'q') ? choose(problem, 4) : 0;
    set(problem, ALPHA, alphas[has(problem, 'p') ? choose(problem, 2) : 0], INPUT);
    set(problem, BETA, betas[beta], INPUT);
    set(problem, RESULT, 1, INPUT);
    problem->count = FIRST_ARRAY;
    bool is_cleared = beta == 3 && problem->call.m && problem->call.n;
    problem->roles[BETA] = is_cleared ? UNREFERENCED : INPUT;
    return is_cleared || problem->call.routine == SYEV ? ONLY_WRITTEN : INPUT;
}

static void choose_sharing(Problem *problem) {
    Call *call = &problem->call;
    bool is_square = call->m == call->n && call->n == call->k;
    if (has(problem, '=') && choose(problem, 2) && is_square)
        call->b = call->a;
    if (has(problem, '~') && choose(problem, 2) && call->a.stride)
        call->c = call->a;
    call->a.is_constant = drand48() < 0.2 && call->a.offset != call->c.offset;
    call->b.is_constant = drand48() < 0.2;
}

// False if the routine has fewer problems than `number`.
static bool set_up(Problem *problem, Routine routine, long number) {
    srand48(number);
    problem->number = problem->choices = number;
    const int *size = sizes[choose(problem, SIZE_COUNT)];
    Call *call = &problem->call;
    *call = (Call){.routine = routine, .m = size[0], .n = size[1], .k = size[2]};
    choose_flags(problem);
    Role role = choose_scalars(problem);
    call->a = add_operand(problem, routines[routine].a, call->transa, INPUT);
    call->b = add_operand(problem, routines[routine].b, call->transb, INPUT);
    call->c = add_operand(problem, routines[routine].c, 'N', role);
    choose_sharing(problem);
    return problem->choices == 0;
}

// ---- Checks ----

typedef struct {
    Real at[POOL_SIZE * WIDTH];
} Cells;

static void require(const Problem *problem, bool holds, const char *what, int cell) {
    const Call *call = &problem->call;
    if (holds)
        return;
    printf("%s %ld: %s at %d; by rows %d, flags %c%c%c%c%c%c, sizes %d %d %d, alpha %g, beta %g, "
           "arrays %d+%d %d+%d %d+%d\n",
           routines[call->routine].name, problem->number, what, cell, call->is_by_rows, call->side,
           call->uplo, call->transa, call->transb, call->diag, call->jobz, call->m, call->n,
           call->k, problem->pool[ALPHA], problem->pool[BETA], call->a.offset, call->a.stride,
           call->b.offset, call->b.stride, call->c.offset, call->c.stride);
    exit(EXIT_FAILURE);
}

static double step_of(const Problem *problem) {
    return (is_single ? 1e-2 : 1e-5) / sqrt(problem->call.n + 1);
}

static bool is_near(const Problem *problem, double x, double y, double scale) {
    double tolerance = (is_single ? 2e-3 : 1e-8) * (problem->call.n + 1);
    return fabs(x - y) <= tolerance * (scale + fabs(x));
}

static double largest_of(const Problem *problem, const Cells *cells) {
    double largest = 1;
    for (int i = 0; i < problem->count; i++)
        largest = fmax(largest, fabs(cells->at[i]));
    return largest;
}

static void fill_shadow(const Problem *problem, Cells *shadow) {
    for (int i = 0; i < problem->count * WIDTH; i++)
        shadow->at[i] = problem->roles[i / WIDTH] == UNREFERENCED ? mark : (Real)uniform();
    for (int lane = 0; lane < WIDTH && problem->roles[BETA] == UNREFERENCED; lane++)
        shadow->at[BETA * WIDTH + lane] = 0;
}

static void copy_shadow(const Problem *problem, Cells *to, const Cells *from) {
    memcpy(to, from, sizeof(Real) * WIDTH * problem->count);
}

// The pool, moved along the last lane of the direction.
static Real *moved(const Problem *problem, const Cells *direction, double step, Cells *pool) {
    for (int i = 0; i < problem->count; i++)
        pool->at[i] = (Real)(problem->pool[i] + step * direction->at[i * WIDTH + WIDTH - 1]);
    return pool->at;
}

static void check_primal(const Problem *problem, const Cells *pool, int info) {
    static Cells original;
    memcpy(original.at, problem->pool, sizeof(Real) * problem->count);
    require(problem, info == 0 && make_call(&problem->call, problem->pool, original.at) == 0,
            "info", 0);
    for (int i = 0; i < problem->count; i++)
        require(problem,
                pool->at[i] == original.at[i] || (isnan(pool->at[i]) && isnan(original.at[i])),
                "value", i);
}

static void check_marks(const Problem *problem, const Cells *shadow) {
    for (int i = FIRST_ARRAY * WIDTH; i < problem->count * WIDTH; i++)
        require(problem, problem->roles[i / WIDTH] != UNREFERENCED || shadow->at[i] == mark, "mark",
                i);
}

static void check_tangents(const Problem *problem, const Cells *direction, Cells *tangents) {
    static Cells pool, up, down;
    const Call *call = &problem->call;
    double step = step_of(problem);
    copy_shadow(problem, tangents, direction);
    for (int i = 0; i < problem->count * WIDTH; i++)
        if (problem->roles[i / WIDTH] == ONLY_WRITTEN)
            tangents->at[i] = NAN;
    check_primal(
        problem, &pool,
        make_call_jvp(call, problem->pool, moved(problem, direction, 0, &pool), tangents->at));
    check_marks(problem, tangents);
    make_call(call, problem->pool, moved(problem, direction, step, &up));
    make_call(call, problem->pool, moved(problem, direction, -step, &down));
    double scale = largest_of(problem, &pool);
    for (int i = 0; i < problem->count; i++)
        if (problem->roles[i] != UNREFERENCED)
            require(problem,
                    is_near(problem, tangents->at[i * WIDTH + WIDTH - 1],
                            (up.at[i] - down.at[i]) / (2 * step), scale),
                    "tangent", i);
}

static double inner_product(const Problem *problem, const Cells *x, const Cells *y, int lane) {
    double sum = 0;
    for (int i = 0; i < problem->count; i++)
        if (problem->roles[i] != UNREFERENCED)
            sum += (double)x->at[i * WIDTH + lane] * y->at[i * WIDTH + lane];
    return sum;
}

static void check_adjoints(const Problem *problem, const Cells *direction, const Cells *tangents,
                           const Cells *seeds) {
    static Cells pool, adjoints;
    copy_shadow(problem, &adjoints, seeds);
    check_primal(problem, &pool,
                 make_call_vjp(&problem->call, problem->pool, moved(problem, direction, 0, &pool),
                               adjoints.at));
    check_marks(problem, &adjoints);
    for (int lane = 0; lane < WIDTH; lane++) {
        require(problem, !isnan(adjoints.at[BETA * WIDTH + lane]), "adjoint of beta", lane);
        require(problem,
                is_near(problem, inner_product(problem, &adjoints, direction, lane),
                        inner_product(problem, seeds, tangents, lane), 0.1),
                "adjoint", lane);
    }
}

#ifdef SECOND_ORDER
// The gradient of `squares`, a step along the direction.
static void find_gradient(const Problem *problem, const Cells *direction, double step,
                          const Cells *weights, Cells *gradient) {
    static Cells pool;
    make_call(&problem->call, problem->pool, moved(problem, direction, step, &pool));
    for (int i = 0; i < problem->count; i++)
        gradient->at[i] = isnan(pool.at[i]) ? 0 : weights->at[i] * pool.at[i];
    make_call_vjp(&problem->call, problem->pool, moved(problem, direction, step, &pool),
                  gradient->at);
}

static void check_curvature(const Problem *problem, const Cells *direction, const Cells *weights) {
    static Cells gradient, products, up, down;
    double step = step_of(problem);
    memset(gradient.at, 0, sizeof(Real) * problem->count);
    memset(products.at, 0, sizeof(Real) * problem->count);
    squares_hvp(&problem->call, problem->pool, problem->count, problem->pool, gradient.at,
                direction->at, products.at, weights->at);
    find_gradient(problem, direction, step, weights, &up);
    find_gradient(problem, direction, -step, weights, &down);
    double scale = largest_of(problem, &gradient) + largest_of(problem, &products);
    for (int i = 0; i < problem->count; i++)
        require(problem,
                is_near(problem, products.at[i], (up.at[i] - down.at[i]) / (2 * step), scale),
                "second derivative", i);
}
#endif

static void check(const Problem *problem) {
    static Cells direction, seeds, tangents;
    fill_shadow(problem, &direction), fill_shadow(problem, &seeds);
    check_tangents(problem, &direction, &tangents);
    check_adjoints(problem, &direction, &tangents, &seeds);
#ifdef SECOND_ORDER
    check_curvature(problem, &direction, &seeds);
#endif
}

// Libraries differ on whether gesv factors a matrix that has no right-hand sides.
static bool is_checked(const Problem *problem) {
    const Call *call = &problem->call;
    if (call->routine == GESV && call->k == 0)
        return false;
    return call->m < 10 || call->routine >= POTRF || problem->number % 5 == 0;
}

int main(void) {
#ifdef ONLY_LAPACK
    const Routine first = POTRF;
#else
    const Routine first = DOT;
#endif
#ifdef ONLY_BLAS
    const Routine end = POTRF;
#else
    const Routine end = ROUTINE_COUNT;
#endif
    static Problem problem;
    long checked = 0;
    for (Routine routine = first; routine < end; routine++)
        for (long number = 0; set_up(&problem, routine, number); number++)
            if (is_checked(&problem))
                check(&problem), checked++;
    printf("%ld\n", checked);
    return EXIT_SUCCESS;
}

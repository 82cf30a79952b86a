// solve.c: chooses how to solve a system, and keeps the system from the call until its last use.
#include "krylov.h"

// HELPER adc_solve_system needs adc_try_band adc_iterate adc_is_root
enum { ADC_NARROW_BAND = 16, ADC_PROBES = 4 };

static size_t adc_reach_of_column(const struct adc_system *system,
                                  const struct adc_operator *matrix, size_t j, double *x) {
    size_t n = system->n, reach = 0;
    memset(x, 0, n * sizeof *x);
    x[j] = 1;
    adc_multiply(system, matrix, x, x);
    for (size_t i = 0; i < n; i++) {
        size_t distance = i > j ? i - j : j - i;
        reach = x[i] != 0 && distance > reach ? distance : reach;
    }
    return reach;
}

/* How wide a band a few of the columns need. */
static size_t adc_least_reach(const struct adc_system *system, const struct adc_operator *matrix,
                              double *x) {
    const double places[ADC_PROBES] = {0, 0.3819, 0.7071, 1}; /* Two are unlikely to be at edges. */
    size_t most = 0;
    for (size_t k = 0; k < ADC_PROBES; k++) {
        size_t column = (size_t)(places[k] * (double)(system->n - 1));
        size_t reach = adc_reach_of_column(system, matrix, column, x);
        most = reach > most ? reach : most;
    }
    return most;
}

/* A periodic boundary joins the first unknowns to the last. Folding the order makes that a band. */
static void adc_choose_order(struct adc_system *system, bool is_transposed, double *x) {
    const struct adc_operator *matrix = &system->operators[is_transposed];
    size_t reach = adc_least_reach(system, matrix, x), folded = reach;
    system->is_ordered = system->is_folded = true;
    if (reach > system->n / 2)
        folded = adc_least_reach(system, matrix, x);
    system->is_folded = folded < reach / 2;
    system->reach = system->is_folded ? folded : reach;
}

/* Turns the rows' sums of squares into weights that even them out, if they differ widely. */
static bool adc_choose_weights(size_t n, double *squares) {
    double least = HUGE_VAL;
    for (size_t i = 0; i < n; i++)
        least = fmin(least, squares[i]);
    if (least == 0 || adc_largest(n, squares) < 1e8 * least)
        return false;
    for (size_t i = 0; i < n; i++)
        squares[i] = 1 / sqrt(squares[i]);
    return true;
}

/* Finds from a few products whether the matrix is symmetric, and whether its rows are in units of
 * very different sizes. */
static enum adc_outcome adc_study(const struct adc_system *system, struct adc_operator *matrix) {
    size_t n = system->n;
    double *x = calloc(4 * n, sizeof *x), *squares = calloc(n, sizeof *squares);
    if (!x || !squares) {
        free(x);
        free(squares);
        return ADC_NO_MEMORY;
    }
    double *y = x + n, *first_x = y + n, *first_y = first_x + n;
    matrix->is_studied = matrix->is_symmetric = true;
    for (size_t k = 0; k < ADC_PROBES; k++) {
        adc_scramble(n, x, 3 + k);
        adc_multiply(system, matrix, x, y);
        for (size_t i = 0; i < n; i++)
            squares[i] += y[i] * y[i];
        if (k == 0)
            memcpy(first_x, x, 2 * n * sizeof *x);
        double skew = fabs(adc_dot(n, first_x, y) - adc_dot(n, x, first_y));
        matrix->is_symmetric &= skew <= 100 * adc_epsilon(system) * adc_norm(n, y);
    }
    bool is_finite = isfinite(adc_largest(n, squares));
    if (is_finite && adc_choose_weights(n, squares))
        matrix->weights = squares;
    else
        free(squares);
    free(x);
    return is_finite ? ADC_SOLVED : ADC_SINGULAR;
}

/* Factors a matrix that is small or has a narrow band, when it is first needed. */
static enum adc_outcome adc_prepare(struct adc_system *system, bool is_transposed) {
    struct adc_operator *matrix = &system->operators[is_transposed];
    if (system->solve || system->band.entries || matrix->is_studied)
        return ADC_SOLVED;
    if (system->n <= ADC_MOST_DENSE) {
        system->reach = system->n - 1;
        enum adc_outcome outcome = adc_try_band(system, is_transposed, system->reach);
        return outcome == ADC_NO_CONVERGENCE ? ADC_NO_MEMORY : outcome;
    }
    enum adc_outcome outcome = adc_study(system, matrix);
    if (outcome == ADC_SOLVED &&
        adc_try_band(system, is_transposed, ADC_NARROW_BAND) == ADC_SINGULAR)
        return ADC_SINGULAR;
    return outcome;
}

static enum adc_outcome adc_solve_directly(const struct adc_system *system, bool is_transposed,
                                           double *x) {
    if (system->solve) {
        adc_write_reals(system, x, system->in);
        int status = system->solve(system->factors, is_transposed, system->in);
        adc_read_reals(system, system->in, x);
        return status ? ADC_SOLVER_FAILED : ADC_SOLVED;
    }
    if (is_transposed)
        adc_substitute_transposed(system->n, &system->band, x);
    else
        adc_substitute(system->n, &system->band, x);
    return ADC_SOLVED;
}

/* Tries one Krylov method on a system whose right-hand side is scaled to stay in range. */
static enum adc_outcome adc_try_method(const struct adc_system *system, bool is_transposed,
                                       enum adc_method method, double tolerance, double *x) {
    size_t n = system->n;
    const struct adc_operator *matrix = &system->operators[is_transposed];
    struct adc_krylov krylov = {system, matrix, 2 * n + 200, 0};
    if (system->reach < 400) /* Beyond this many steps, the band is cheaper. */
        krylov.steps = 1000 + system->reach * system->reach / 2;
    double *b = malloc(n * sizeof *b);
    if (!b)
        return ADC_NO_MEMORY;
    memcpy(b, x, n * sizeof *b);
    adc_weigh(n, matrix, b);
    double scale = adc_largest(n, b);
    adc_divide(n, b, scale);
    enum adc_outcome outcome = adc_iterate(&krylov, method, tolerance, b);
    for (size_t i = 0; i < n && outcome == ADC_SOLVED; i++)
        x[i] = b[i] * scale;
    free(b);
    return outcome;
}

/* Overwrites x with the solution, by the cheapest way that works. A band is factored if that takes
 * about a second, or as the last resort if it fits 256 MB. */
static enum adc_outcome adc_solve_somehow(struct adc_system *system, bool is_transposed,
                                          double tolerance, double *x) {
    const struct adc_operator *matrix = &system->operators[is_transposed];
    if (system->solve || system->band.entries)
        return adc_solve_directly(system, is_transposed, x);
    bool is_symmetric = matrix->is_symmetric && !matrix->weights;
    size_t widest = ((size_t)32 << 20) / 3 / system->n;
    size_t quick = (size_t)sqrt(1e9 / (double)system->n);
    enum adc_outcome outcome = adc_try_method(
        system, is_transposed, is_symmetric ? ADC_CONJUGATE_GRADIENTS : ADC_BICGSTAB, tolerance, x);
    if (outcome == ADC_NO_CONVERGENCE)
        outcome = adc_try_band(system, is_transposed, quick < widest ? quick : widest);
    if (outcome == ADC_NO_CONVERGENCE && is_symmetric)
        outcome = adc_try_method(system, is_transposed, ADC_BICGSTAB, tolerance, x);
    if (outcome == ADC_NO_CONVERGENCE)
        outcome = adc_try_method(system, is_transposed, ADC_GMRES, tolerance, x);
    if (outcome == ADC_NO_CONVERGENCE)
        outcome = adc_try_band(system, is_transposed, widest);
    return system->band.entries ? adc_solve_directly(system, is_transposed, x) : outcome;
}

static double adc_solve_tolerance(const struct adc_system *system) {
    return system->is_float ? 1e-6 : 1e-10;
}

/* Takes a Newton step from the root, and judges it. A rough step is enough to pass. */
static enum adc_outcome adc_judge_root(struct adc_system *system, const double *root,
                                       const double *residuals, double *step) {
    size_t n = system->n;
    system->is_root_judged = true;
    if (adc_largest(n, residuals) == 0)
        return ADC_SOLVED;
    for (int attempt = 0; attempt < 2; attempt++) {
        memcpy(step, residuals, n * sizeof *step);
        enum adc_outcome outcome =
            adc_solve_somehow(system, false, attempt ? adc_solve_tolerance(system) : 1e-3, step);
        if (outcome != ADC_SOLVED || adc_is_root(system, root, step))
            return outcome;
    }
    return ADC_NO_ROOT;
}

/* `x` holds the right-hand side, and is followed by room for three more vectors. */
static enum adc_outcome adc_solve_at_root(struct adc_system *system, bool is_transposed,
                                          double *x) {
    size_t n = system->n;
    double *root = x + n, *residuals = root + n, *spare = residuals + n;
    adc_read_reals(system, system->root, root);
    adc_read_reals(system, system->residuals, residuals);
    if (!isfinite(adc_largest(2 * n, root)))
        return ADC_NO_ROOT;
    if (system->has_strayed)
        return ADC_STRAY_ACCESS;
    memcpy(spare, x, n * sizeof *x);
    enum adc_outcome outcome = adc_prepare(system, is_transposed);
    if (outcome == ADC_SOLVED)
        outcome = adc_solve_somehow(system, is_transposed, adc_solve_tolerance(system), x);
    if (outcome != ADC_SOLVED || system->is_root_judged)
        return outcome;
    if (is_transposed && !system->solve && !system->band.entries)
        return adc_is_root_along(system, root, residuals, spare, x) ? ADC_SOLVED : ADC_NO_ROOT;
    return adc_judge_root(system, root, residuals, spare);
}

/* Overwrites b, which has the root's type, with the solution of the Jacobian's system or of the
 * transposed one. A failure goes to ADC_FAIL. */
static void adc_solve_system(size_t handle, int is_transposed, void *b) {
    struct adc_system *system = (struct adc_system *)handle;
    size_t n = system->n;
    double *x = malloc((4 * n + 1) * sizeof *x);
    if (!x) {
        system->fail(ADC_NO_MEMORY);
        return;
    }
    if (n > ADC_MOST_DENSE && !system->solve && !system->is_ordered && !system->has_strayed)
        adc_choose_order(system, is_transposed, x);
    adc_read_reals(system, b, x);
    double size = adc_largest(n, x);
    enum adc_outcome outcome = ADC_SOLVED;
    if (!isfinite(size))
        for (size_t i = 0; i < n; i++)
            x[i] = NAN;
    else if (size > 0)
        outcome = adc_solve_at_root(system, is_transposed, x);
    adc_write_reals(system, x, b);
    free(x);
    /* A gradient solves each system once, and may have many, so large factors wait for a second
     * use. */
    if (system->solves++ == 0 && n * system->band.width > 1 << 19)
        adc_drop_band(&system->band);
    if (outcome != ADC_SOLVED)
        system->fail((int)outcome);
}

// HELPER adc_new_system needs adc_system
/* Starts the linear system for a root of n elements of that size, or gives null. Its
 * four vectors follow it. */
static void *adc_new_system(size_t n, size_t size, const void *root, void (*fail)(int)) {
    struct adc_system *system = calloc(1, sizeof *system + 4 * n * size);
    if (!system)
        return NULL;
    char *arrays = (char *)(system + 1);
    system->n = n;
    system->is_float = size == sizeof(float);
    system->fail = fail;
    system->root = arrays;
    system->residuals = arrays + n * size;
    system->in = arrays + 2 * n * size;
    system->out = arrays + 3 * n * size;
    if (n)
        memcpy(arrays, root, n * size);
    return system;
}

// HELPER adc_system_vectors needs adc_system
static void *adc_system_vectors(void *system) { return (struct adc_system *)system + 1; }

// HELPER adc_set_operator needs adc_system
static void adc_set_operator(struct adc_system *system, int is_transposed, void *tape,
                             void (*replay)(void *), void (*release)(void *)) {
    struct adc_operator *matrix = &system->operators[is_transposed];
    matrix->tape = tape;
    matrix->replay = replay;
    matrix->release = release;
}

// HELPER adc_set_solver needs adc_system
static void adc_set_solver(struct adc_system *system, void *factors,
                           int (*solve)(void *, int, void *), void (*release)(void *)) {
    system->factors = factors;
    system->solve = solve;
    system->release = release;
}

// HELPER adc_drop_operators needs adc_system
static void adc_drop_operators(struct adc_system *system) {
    for (int i = 0; i < 2; i++) {
        if (system->operators[i].release)
            system->operators[i].release(system->operators[i].tape);
        free(system->operators[i].weights);
        system->operators[i] = (struct adc_operator){0};
    }
}

// HELPER adc_shrink_system needs adc_try_band adc_drop_operators
/* The factors of a tiny system take less memory than its tapes, and a time loop keeps one system
 * for each step. A failure is left for the first solve to find again. */
static void adc_shrink_system(struct adc_system *system) {
    if (system->n == 0 || system->n > 12 || system->has_strayed)
        return;
    system->reach = system->n - 1;
    if (adc_try_band(system, !system->operators[0].replay, system->reach) == ADC_SOLVED)
        adc_drop_operators(system);
}

// HELPER adc_free_system needs adc_drop_operators
static void adc_free_system(void *memory) {
    struct adc_system *system = memory;
    adc_drop_operators(system);
    if (system->release)
        system->release(system->factors);
    free(system->band.entries);
    free(system->band.pivots);
    free(system);
}

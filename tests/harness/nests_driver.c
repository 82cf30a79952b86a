// nests_driver.c: calls each of nests.py's routines at many sizes, with arrays that overlap in many
// ways, and prints a line for each whose derivative is wrong.
//
// A routine maps the caller's memory to itself, with some Jacobian J. Forward mode gives J v for a
// random v, and the derivative under test gives J'w for a random w. Then w . J v must equal J'w .
// v.
//
// Memory is a few regions, far apart, and each array lies in one. The original runs first, and
// reports what it touches. Under AddressSanitizer, the derivative may use only the hull of that.
#include "nests.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { A, B, C, X, Y, Z, LOSS, ARRAYS };
enum { REGION = 1 << 19, CELLS = ARRAYS * REGION, MARGIN = 32, ORDERS = 128, CALLS = 24 };

// Each is a copy of the regions, in which all arrays lie alike.
typedef enum { PRIMAL, SHADOW, DIRECTION, PRODUCT, EXPECTED, TANGENT, PLAIN_PRODUCT, PLANES } Plane;

typedef struct {
    long start, end;
} Span;

typedef struct {
    const Routine *routine;
    uint64_t random, salt;
    Problem sizes;
    long origins[ARRAYS];
    Span hulls[ARRAYS]; // By region.
    bool is_wild;       // Values grew so large that rounding would hide the answer.
    int order[ORDERS], expected_order[ORDERS];
    Frame frames[PRODUCT + 1], expected;
    Real *rows[PRODUCT + 1][ORDERS];
    jmp_buf on_refusal;
} Trial;

static Real (*planes)[CELLS * WIDEST]; // Mapped, so that the search for leaks leaves it out.
static Trial trial;                    // `touch` and `refuse` have no other way to it.

// ---- Random numbers ----

static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U;
    return bits ^ bits >> 32;
}

static int below(int limit) { return (int)(mix(++trial.random) % (unsigned)limit); }

// What a cell holds before a call. The scalars have negative indices.
static Real initial(Plane plane, long index) {
    uint64_t bits = mix(trial.salt + (uint64_t)index * PLANES + plane);
    return (Real)(1.8 * (double)(bits >> 11) / 0x1p53 - 0.9);
}

// ---- Memory ----

static bool is_empty(Span span) { return span.start == span.end; }

static void fill(Plane plane, Plane source, long start, long end) {
    for (long i = start; i < end; i++)
        planes[plane][i] = initial(source, i);
}

// Cells get their values when the hull first takes them in.
void *touch(const void *start, size_t bytes) {
    uintptr_t offset = (uintptr_t)start - (uintptr_t)planes[PRIMAL];
    if (offset >= CELLS * sizeof(Real) || !bytes)
        return (void *)start;
    Span span = {(long)(offset / sizeof(Real)), (long)((offset + bytes) / sizeof(Real))};
    Span *hull = &trial.hulls[span.start / REGION];
    if (is_empty(*hull))
        *hull = (Span){span.start, span.start};
    fill(PRIMAL, PRIMAL, span.start, hull->start);
    fill(PRIMAL, PRIMAL, hull->end, span.end);
    hull->start = span.start < hull->start ? span.start : hull->start;
    hull->end = span.end > hull->end ? span.end : hull->end;
    trial.is_wild |= !(fabs((double)planes[PRIMAL][span.start]) < 1e3);
    return (void *)start;
}

// Visits the cells of each hull and of its margins, in a plane of that width.
#define FOR_EACH_CELL(i, width)                                                                    \
    for (const Span *hull = trial.hulls; hull < trial.hulls + ARRAYS; hull++)                      \
        for (long i = (hull->start - MARGIN) * (width); i < (hull->end + MARGIN) * (width); i++)

static void guard_margins(Plane plane, long width, bool is_guarded) {
    for (const Span *hull = trial.hulls; hull < trial.hulls + ARRAYS; hull++) {
        Real *margins[] = {planes[plane] + (hull->start - MARGIN) * width,
                           planes[plane] + hull->end * width};
        for (int i = 0; i < 2; i++)
            if (is_guarded)
                ASAN_POISON_MEMORY_REGION(margins[i], MARGIN * width * sizeof(Real));
            else
                ASAN_UNPOISON_MEMORY_REGION(margins[i], MARGIN * width * sizeof(Real));
    }
}

static Frame frame_in(Plane plane, long width) {
    Frame frame = {.problem = trial.sizes};
    Problem *problem = &frame.problem;
    Real *arrays[ARRAYS];
    for (int i = 0; i < ARRAYS; i++)
        arrays[i] = planes[plane] + trial.origins[i] * width;
    problem->a = arrays[A], problem->b = arrays[B], problem->c = arrays[C];
    problem->x = arrays[X], problem->y = arrays[Y], problem->z = arrays[Z];
    problem->loss = arrays[LOSS], problem->order = trial.order;
    if (trial.routine->traits & TAKES_ROWS) {
        for (long i = 0; i < ORDERS; i++) // Neighbours change places in every other call.
            trial.rows[plane][i] = arrays[X] + (i ^ (long)(trial.salt & 1)) * trial.sizes.ld;
        problem->x = (Real *)trial.rows[plane];
    }
    return frame;
}

static void start_primals(void) {
    int limit = trial.sizes.n < trial.sizes.m ? trial.sizes.n : trial.sizes.m;
    for (int i = 0; i < ORDERS; i++)
        trial.order[i] = limit ? (int)(mix(trial.salt + i) % limit) : 0;
    trial.frames[PRIMAL] = frame_in(PRIMAL, 1);
    trial.frames[PRIMAL].alpha[0] = initial(PRIMAL, -1);
}

// Fills a set of shadows with the initial values of `source`, times a factor.
static void start_shadows(Plane plane, Plane source, int width, Real factor) {
    FOR_EACH_CELL(i, width)
    planes[plane][i] = factor * initial(source, i);
    Frame *frame = &trial.frames[plane];
    *frame = frame_in(plane, width);
    for (int lane = 0; lane < width; lane++) {
        frame->alpha[lane] = factor * initial(source, -1 - lane);
        frame->result[lane] = trial.routine->has_unit_seed ? 1 : initial(source, -9 - lane);
    }
}

// ---- Calls ----

static long middle_of(int region) { return (long)region * REGION + REGION / 2; }

static void run_original(void) {
    for (int i = 0; i < ARRAYS; i++)
        trial.hulls[i] = (Span){middle_of(i), middle_of(i)};
    start_primals();
    trial.is_wild = false;
    feclearexcept(FE_ALL_EXCEPT);
    trial.routine->original(trial.frames);
    trial.is_wild |= fetestexcept(FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO) != 0;
}

static void keep_expected(void) {
    for (const Span *hull = trial.hulls; hull < trial.hulls + ARRAYS; hull++) {
        fill(PRIMAL, PRIMAL, hull->start - MARGIN, hull->start);
        fill(PRIMAL, PRIMAL, hull->end, hull->end + MARGIN);
    }
    FOR_EACH_CELL(i, 1)
    planes[EXPECTED][i] = planes[PRIMAL][i];
    memcpy(trial.expected_order, trial.order, sizeof trial.order);
    trial.expected = trial.frames[PRIMAL];
}

static _Noreturn void fail(const char *fault) {
    const Problem *sizes = &trial.sizes;
    printf("seed %d: %s, at n=%d m=%d ld=%d steps=%d with", trial.routine->seed, fault, sizes->n,
           sizes->m, sizes->ld, sizes->steps);
    static const char *const names[] = {"a", "b", "c", "x", "y", "z", "loss"};
    for (int i = 0; i < ARRAYS; i++) {
        int region = (int)(trial.origins[i] / REGION);
        printf(" %s=%c%+ld", names[i], 'P' + region, trial.origins[i] - middle_of(region));
    }
    printf("\n");
    fflush(stdout);
    _exit(0);
}

// `c` may have no shadow, and it is then a mistake to let it overlap an array that has one.
void refuse(const char *message) {
    for (int i = 0; i < ARRAYS; i++)
        if (i != C && trial.origins[i] / REGION == trial.origins[C] / REGION)
            longjmp(trial.on_refusal, 1);
    fail(message);
}

void scramble(void) {
    for (const Span *hull = trial.hulls; hull < trial.hulls + ARRAYS; hull++)
        for (long i = hull->start; i < hull->end; i++)
            planes[PRIMAL][i] = -planes[PRIMAL][i];
    for (int i = 0; i < ORDERS; i++)
        trial.order[i] ^= 1;
}

static bool are_same_bits(const void *first, const void *second, size_t bytes) {
    return memcmp(first, second, bytes) == 0;
}

static void guard_all(int width, bool is_guarded) {
    for (Plane plane = PRIMAL; plane <= PRODUCT; plane++)
        guard_margins(plane, plane == SHADOW ? width : 1, is_guarded);
}

// The shadows must be ready.
static void run_derivative(Caller *derivative, int width) {
    FOR_EACH_CELL(i, 1)
    planes[PRIMAL][i] = initial(PRIMAL, i);
    start_primals();
    guard_all(width, true);
    derivative(trial.frames);
    guard_all(width, false);
    const Frame *frame = &trial.frames[PRIMAL];
    bool is_same = are_same_bits(&frame->problem, &trial.expected.problem, sizeof(Problem)) &&
                   are_same_bits(frame->result, trial.expected.result, sizeof(Real)) &&
                   are_same_bits(trial.order, trial.expected_order, sizeof trial.order);
    FOR_EACH_CELL(i, 1)
    is_same &= are_same_bits(&planes[PRIMAL][i], &planes[EXPECTED][i], sizeof(Real));
    if (!is_same)
        fail(derivative == trial.routine->tested ? "values differ" : "values differ at -O0");
}

// ---- Comparing ----

static double epsilon(void) {
    return sizeof(Real) == sizeof(float) ? FLT_EPSILON : 1e3 * DBL_EPSILON;
}

typedef struct {
    double sum, squares;
} Dot;

static void add_product(Dot *dot, double x, double y) {
    dot->sum += x * y;
    dot->squares += x * y * x * y;
}

// Leaves J v in the tangent's plane. Returns the size of its rounding errors, as shown by a second
// run with a multiple of v.
static double run_tangent(Real *result) {
    const Real factor = (Real)1.37;
    start_shadows(SHADOW, DIRECTION, 1, 1);
    run_derivative(trial.routine->tangent, 1);
    *result = trial.frames[SHADOW].result[0];
    FOR_EACH_CELL(i, 1)
    planes[TANGENT][i] = planes[SHADOW][i];
    start_shadows(SHADOW, DIRECTION, 1, factor);
    run_derivative(trial.routine->tangent, 1);
    Dot noise = {0};
    add_product(&noise, trial.frames[SHADOW].result[0] / factor - *result, 1);
    FOR_EACH_CELL(i, 1)
    add_product(&noise, planes[SHADOW][i] / factor - planes[TANGENT][i], 1);
    return sqrt(noise.squares);
}

static void check_adjoints(int lane, Real tangent_of_result, double noise) {
    int width = trial.routine->width;
    const Frame *shadows = &trial.frames[SHADOW];
    Dot difference = {0};
    add_product(&difference, shadows->result[lane], tangent_of_result);
    add_product(&difference, initial(SHADOW, -1 - lane) - shadows->alpha[lane],
                initial(DIRECTION, -1));
    FOR_EACH_CELL(i, 1) {
        add_product(&difference, initial(SHADOW, i * width + lane), planes[TANGENT][i]);
        add_product(&difference, -planes[SHADOW][i * width + lane], initial(DIRECTION, i));
    }
    if (!(fabs(difference.sum) <= 200 * (epsilon() * sqrt(difference.squares) + noise)))
        fail("the derivative differs from forward mode");
}

static void run_reverse(Caller *derivative) {
    start_shadows(SHADOW, SHADOW, trial.routine->width, 1);
    start_shadows(DIRECTION, DIRECTION, 1, 1);
    start_shadows(PRODUCT, PRODUCT, 1, 0);
    run_derivative(derivative, trial.routine->width);
}

static void check_hessian_product(double noise) {
    Real by_alpha = trial.frames[PRODUCT].alpha[0];
    FOR_EACH_CELL(i, 1)
    planes[PLAIN_PRODUCT][i] = planes[PRODUCT][i];
    run_reverse(trial.routine->plain_hvp);
    Dot error = {0}, size = {0};
    add_product(&error, by_alpha - trial.frames[PRODUCT].alpha[0], 1);
    add_product(&size, by_alpha, 1);
    FOR_EACH_CELL(i, 1) {
        add_product(&error, planes[PLAIN_PRODUCT][i] - planes[PRODUCT][i], 1);
        add_product(&size, planes[PRODUCT][i], 1);
    }
    if (!(sqrt(error.squares) <= 1e4 * (epsilon() * (1 + sqrt(size.squares)) + noise)))
        fail("the Hessian's product differs from that of -O0");
}

// Returns whether there was an answer to check.
static bool check_call(void) {
    run_original();
    if (trial.is_wild)
        return false;
    keep_expected();
    if (setjmp(trial.on_refusal)) {
        guard_all(1, false);
        guard_all(trial.routine->width, false);
        return false;
    }
    Real tangent_of_result = 0;
    double noise = run_tangent(&tangent_of_result);
    if (!(noise < 1e6 * epsilon() && noise < 1e-2))
        return false;
    run_reverse(trial.routine->tested);
    for (int lane = 0; lane < trial.routine->width; lane++)
        check_adjoints(lane, tangent_of_result, noise);
    if (trial.routine->plain_hvp)
        check_hessian_product(noise);
    return true;
}

// ---- Choosing arguments ----

// Most calls are small. A few are long enough for lanes, and for threads.
static void choose_sizes(int call) {
    enum { SHORT = 19 }; // Only `n` is ever longer, so that no subscript leaves its region.
    static const int longest[] = {[1] = 120, 120, SHORT, 10, 6};
    int depth = trial.routine->depth, traits = trial.routine->traits;
    int limit = call % 8 == 7 ? longest[depth < 5 ? depth : 5] : 6;
    if ((traits & HAS_WIDE_ROWS) && limit > SHORT)
        limit = SHORT;
    int n = below(8) ? limit - below(limit / 2 + 2) : below(2);
    int m = below(3) ? below(limit < SHORT ? limit + 1 : SHORT) : n % (SHORT + 1);
    int steps = below(4) || limit > 6 ? below(5) : below(24), most = n > m && n <= SHORT ? n : m;
    int strides[] = {most, most, most, most + 1, most + 3, m, m, m - 1, most - 1, 1, 0, -1, -m};
    int ld = strides[below(sizeof strides / sizeof *strides)];
    if (traits & HAS_WIDE_ROWS)
        ld = (most > steps ? most : steps) + 4 + below(2);
    trial.sizes =
        (Problem){.n = n, .m = m, .ld = traits & IS_SIGNED ? ld : abs(ld), .steps = steps};
}

// Moves an array into another's region. `spans` are what each touches, from its own origin.
static void place_near(int array, int other, const Span *spans) {
    const Problem *sizes = &trial.sizes;
    long after = spans[other].end - spans[array].start;
    long before = spans[other].start - spans[array].end;
    long inside = before + below((int)(after - before) + 1);
    long shifts[] = {0,         0,          1,         -1,         below(7) - 3, after,  before,
                     after - 1, before + 1, sizes->ld, -sizes->ld, sizes->m,     inside, inside};
    trial.origins[array] = trial.origins[other] + shifts[below(sizeof shifts / sizeof *shifts)];
}

static void choose_layout(int call) {
    for (int i = 0; i < ARRAYS; i++)
        trial.origins[i] = middle_of(i);
    if (call % 3 == 1 || (trial.routine->traits & NEVER_OVERLAPS))
        return;
    run_original();
    Span spans[ARRAYS];
    int used[ARRAYS], count = 0;
    for (int i = 0; i < ARRAYS; i++) {
        spans[i] = (Span){trial.hulls[i].start - middle_of(i), trial.hulls[i].end - middle_of(i)};
        bool is_near = spans[i].start > -REGION / 32 && spans[i].end < REGION / 32;
        if (!is_empty(spans[i]) && is_near && (i != C || !below(4)))
            used[count++] = i;
    }
    for (int moves = below(3) ? 1 : count; count > 1 && moves > 0; moves--) {
        int first = below(count), second = (first + 1 + below(count - 1)) % count;
        place_near(used[first], used[second], spans);
    }
}

static int count_checked_calls(const Routine *routine) {
    trial.routine = routine;
    trial.random = mix((uint64_t)routine->seed + 1);
    int checked = 0;
    for (int call = 0; call < CALLS; call++) {
        trial.salt = mix(++trial.random);
        choose_sizes(call);
        choose_layout(call);
        checked += check_call();
    }
    return checked;
}

// Each routine has a process of its own, so that a crash is known to be its own.
int main(void) {
    planes = mmap(NULL, PLANES * sizeof *planes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (planes == MAP_FAILED)
        return 1;
    for (const Routine *routine = routines; routine->original; routine++) {
        fflush(stdout);
        if (fork() == 0) {
            alarm(60);
            printf("checked %d of %d\n", count_checked_calls(routine), CALLS);
            return 0;
        }
        int status = 0;
        if (wait(&status) < 0 || status != 0)
            printf("seed %d: crashed\n", routine->seed);
    }
    return 0;
}

// Enzyme's registration globals and attributes. Each rule gives a slope that the body does not.
// adc: expand enzyme_registrations.c -o expanded.c
#include "check.h"

extern int enzyme_const, enzyme_nofree;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
double __enzyme_fwdsplit(void *, ...), __enzyme_reverse(void *, ...);
void *__enzyme_augmentfwd(void *, ...);

typedef struct {
    double value, tangent;
} Dual;

typedef struct {
    long tape;
    double value;
} Taped;

static int rule_calls;

// ---- Rules for floating values ----

static double product(double x, double y, int times) { return times * x * y; }

static Taped product_aug(double x, double y, int times, int again) {
    rule_calls++;
    return (Taped){100 * again, times * x * y};
}

static Dual product_rev(double x, double y, int times, int again, double seed, long tape) {
    return (Dual){seed * (y + tape), seed * (x + times + again)};
}

void *__enzyme_register_gradient_product[] = {product, product_aug, product_rev};

static double both(double x) { return 2 * product(x, 5 * x, 1); }

static double twice(double x) { return 2 * x; }
static Dual twice_fwd(double x, double dx) { return rule_calls++, (Dual){2 * x, 7 * dx}; }
static void *__enzyme_register_derivative_twice[2] = {(void *)twice, (void *)&twice_fwd};
static double twice_squared(double x) { return twice(x) * twice(x); }
static double through(double (*const *table)(double), double x) { return table[0](x); }

static double cubed(double x) { return x * x * x; }
static Taped cubed_aug(double x) { return (Taped){11, x * x * x}; }
static Dual cubed_fwd(double x, double dx, long tape) { return (Dual){x * x * x, tape * dx}; }
void *__enzyme_register_splitderivative[] = {cubed, cubed_aug, cubed_fwd};
static double cubed_plus(double x) { return cubed(x) + x; }

static double halved(double x) { return x / 2; }
static void halved_aug(const double *x) { (void)x; }
static double halved_rev(const double *x, double seed) { return *x * seed; }
void *__enzyme_register_gradient_halved[] = {halved, halved_aug, halved_rev, "byref_0"};
static double halved_squared(double x) { return halved(x) * halved(x); }

static void check_scalar_rules(void) {
    CHECK_EQUAL(__enzyme_autodiff(both, 1.0), 2 * 105 + 5 * 2 * 3);
    CHECK_EQUAL(rule_calls, 1);
    CHECK_EQUAL(__enzyme_fwddiff(both, 1.0, 1.0), 20);
    CHECK_EQUAL(__enzyme_fwddiff(twice, 1.0, 1.0), 7);
    CHECK_EQUAL(rule_calls, 2);
    CHECK_EQUAL(__enzyme_fwddiff(twice_squared, 1.0, 1.0), 28);
    CHECK_EQUAL(__enzyme_autodiff(twice_squared, 1.0), 8);
    double (*const table[])(double) = {twice};
    CHECK_EQUAL(__enzyme_fwddiff(through, enzyme_const, table, 1.0, 1.0), 7);
    CHECK_EQUAL(__enzyme_fwdsplit(cubed_plus, 2.0, 1.0, __enzyme_augmentfwd(cubed_plus, 2.0)), 12);
    CHECK_EQUAL(__enzyme_fwddiff(cubed_plus, 2.0, 1.0), 13);
    CHECK_EQUAL(__enzyme_autodiff(halved_squared, 6.0), 36);
    void *tape = __enzyme_augmentfwd(both, 1.0);
    CHECK_EQUAL(__enzyme_reverse(both, enzyme_nofree, 1.0, 1.0, tape), 240);
    CHECK_EQUAL(__enzyme_reverse(both, 1.0, 2.0, tape), 480);
}

// ---- Rules for arrays ----

static void scale(double *x, const double *by) { *x *= *by; }

static void *scale_aug(double *x, double *dx, const double *by, double *d_by) {
    (void)dx, (void)d_by;
    double *old = malloc(sizeof *old);
    *old = *x;
    scale(x, by);
    return old;
}

static void scale_rev(double *x, double *dx, const double *by, double *d_by, void *old) {
    (void)x;
    if (d_by != by)
        *d_by += 10 * *dx * *(double *)old;
    *dx *= *by;
    free(old);
}

static void scale_fwd(double *x, double *dx, const double *by, const double *d_by) {
    *dx = *dx * *by + 100 * *x * *d_by;
    scale(x, by);
}

void *__enzyme_register_gradient_scale[] = {scale, scale_aug, scale_rev};
void *__enzyme_register_derivative_scale[] = {scale, scale_fwd};

static double scaled(double x, const double *by) {
    for (int i = 0; i < 2; i++)
        scale(&x, by);
    return x;
}

// These rules read their arguments again, long after the callers have returned or freed them.
static void square_at(const void *from, const int *index, double *to) {
    *to = ((const double *)from)[*index] * ((const double *)from)[*index];
}

static void square_aug(const void *from, void *d_from, const int *index, const int *again,
                       double *to, double *d_to) {
    (void)d_from, (void)again, (void)d_to;
    square_at(from, index, to);
}

static void square_rev(const double *from, double *d_from, const int *index, const int *again,
                       double *to, double *d_to) {
    (void)again, (void)to;
    d_from[*index] += 10 * from[*index] * *d_to;
    *d_to = 0;
}

void *__enzyme_register_gradient_square[] = {square_at, square_aug, square_rev};

static double squared(double x) {
    int *index = calloc(1, sizeof *index);
    double y;
    square_at(&x, index, &y);
    free(index);
    return y;
}

static double squared_often(double x, int count) {
    for (int i = 0; i < count; i++)
        x = squared(x);
    return x;
}

static double first_of(Dual pair) { return pair.value; }
static double first_aug(Dual *pair, Dual *shadow) { return (void)shadow, pair->value; }
static void first_rev(Dual *pair, Dual *shadow, double seed) {
    shadow->value += pair->tangent * seed;
}
void *__enzyme_register_gradient_first[] = {first_of, first_aug, first_rev, "byref_0"};
static double paired(double x) { return first_of((Dual){x, 7}); }

static void check_array_rules(void) {
    CHECK_EQUAL(__enzyme_autodiff(squared_often, 2.0, 2), 800);
    CHECK_EQUAL(__enzyme_autodiff(paired, 2.0), 7);
    double by = 3, d_by = 0;
    CHECK_EQUAL(__enzyme_autodiff(scaled, 2.0, &by, &d_by), 9);
    CHECK_EQUAL(d_by, 120);
    d_by = 1;
    CHECK_EQUAL(__enzyme_fwddiff(scaled, 2.0, 1.0, &by, &d_by), 1209);
    CHECK_EQUAL(__enzyme_autodiff(scaled, 2.0, enzyme_const, &by), 9);
}

// ---- Constants and likenesses ----

static double listed(double x) { return x; }
__attribute__((enzyme_inactive, noinline)) static double marked(double x) { return x; }
[[enzyme_inactive]] static double bracketed(double x) { return x; }
__attribute__((annotate("enzyme_inactive"))) static double annotated(double x) { return x; }
static double listed_cell;
__attribute__((enzyme_inactive)) static double marked_cell;
void *__enzyme_inactivefn = listed;
void *__enzyme_inactive_global_cell = &listed_cell;

static double fake_log(double x) { return 2 * x; }
__attribute__((enzyme_function_like("exp"))) static double fake_exp(double x) { return 3 * x; }
void *__enzyme_function_like[] = {fake_log, "log1p"};

__attribute__((enzyme_nofree)) static void look(const double *x) { (void)x; }
void *__enzyme_nofree_look = look;

static double constants(double x) {
    listed_cell = marked_cell = x;
    look(&x);
    return x * (listed(x) + marked(x) + bracketed(x) + annotated(x) + listed_cell + marked_cell);
}

static double likenesses(double x) { return fake_log(x) + fake_exp(x - 3); }

// ---- Allocators ----

static char *pool;
static int blocks_out;

static void *take(int *count, int bytes) { return pool + bytes * (*count)++; }
static void give_back(void *block, int *count) { *count -= block != NULL; }
void *__enzyme_allocation_like[] = {take, (void *)1, "-1,0", give_back};

static void *counted_malloc(size_t bytes) { return blocks_out++, malloc(bytes); }
static void counted_free(void *block) { blocks_out--, free(block); }
void *__enzyme_allocation_like2[] = {counted_malloc, (void *)0, "-1", counted_free};

static double pooled(double x) {
    double *cell = take(&blocks_out, sizeof *cell);
    *cell = x * x;
    *cell *= *cell;
    x = *cell;
    give_back(cell, &blocks_out);
    return x;
}

static void hand_out(double x, double **block) {
    *block = counted_malloc(sizeof **block);
    **block = x * x;
}

static void check_allocators(void) {
    pool = malloc(64);
    CHECK_EQUAL(__enzyme_autodiff(pooled, 2.0), 32);
    free(pool);
    double *block, *shadow;
    __enzyme_fwddiff(hand_out, 3.0, 1.0, &block, &shadow);
    CHECK(blocks_out == 1 && *block == 9 && *shadow == 6);
    counted_free(block), free(shadow);
}

int main(void) {
    check_scalar_rules();
    check_array_rules();
    CHECK_EQUAL(__enzyme_autodiff(constants, 2.0), 12);
    CHECK_EQUAL(__enzyme_autodiff(likenesses, 3.0), 1.25);
    check_allocators();
}

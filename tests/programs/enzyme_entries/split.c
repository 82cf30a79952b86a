// The entries that pass a tape between two calls.
#include "check.h"
#include "enzyme.h"

typedef struct {
    void *tape;
    double value;
} Augmented;

typedef struct {
    void *tape;
    double *block, *shadow;
} Allocated;

typedef struct {
    char bytes[32];
} Bytes;

void *__enzyme_augmentfwd(void *, ...);
Augmented __enzyme_augmentfwd_value(void *, ...);
Allocated __enzyme_augmentfwd_block(void *, ...);
Bytes __enzyme_augmentfwd_bytes(void *, ...);
int __enzyme_augmentsize(void *, ...);
double __enzyme_reverse(void *, ...), __enzyme_fwdsplit(void *, ...);
Two __enzyme_reverse2(void *, ...), __enzyme_fwdsplit2(void *, ...);

static double f(double x, double y) { return x * x * y; }

static void squares(double *x, int n) {
    for (int i = 0; i < n; i++)
        x[i] *= x[i];
}

static double *boxed(double x) {
    double *block = malloc(sizeof *block);
    *block = x * x;
    return block;
}

static Two swapped(Two p) { return (Two){p.b * p.b, p.a}; }
static double product(const double *x) { return x[0] * x[1]; }

static void check_values(void) {
    Augmented first = __enzyme_augmentfwd_value(f, 3.0, 2.0);
    CHECK_EQUAL(first.value, 18);
    CHECK_EQUAL(__enzyme_reverse2(f, enzyme_nofree, 3.0, 2.0, 10.0, first.tape).b, 90);
    Two tangent =
        __enzyme_fwdsplit2(f, enzyme_nofree, enzyme_primal_return, 3.0, 1.0, 2.0, 1.0, first.tape);
    CHECK(tangent.a == 18 && tangent.b == 21);
    CHECK_EQUAL(__enzyme_reverse(f, 3.0, 2.0, 1.0, first.tape), 12);

    void *tape = __enzyme_augmentfwd(f, enzyme_noret, enzyme_width, 2, enzyme_const, 3.0, 2.0);
    Two wide = __enzyme_reverse2(f, enzyme_width, 2, enzyme_const, 3.0, 2.0, 1.0, 2.0, tape);
    CHECK(wide.a == 9 && wide.b == 18);

    tape = __enzyme_augmentfwd(swapped, (Two){2, 3});
    Two adjoint = __enzyme_reverse2(swapped, (Two){2, 3}, (Two){1, 10}, tape);
    CHECK(adjoint.a == 10 && adjoint.b == 6);

    Allocated made = __enzyme_augmentfwd_block(boxed, 3.0);
    *made.shadow = 2;
    CHECK(*made.block == 9 && __enzyme_reverse(boxed, 3.0, made.tape) == 12);
    free(made.block), free(made.shadow);
}

static void check_memory(void) {
    double x[] = {2, 3}, dx[] = {0, 0}, dy[] = {0, 0};
    int size = __enzyme_augmentsize(squares, enzyme_dup, enzyme_const);
    char *room = malloc(size + 1);
    __enzyme_augmentfwd(squares, enzyme_allocated, size, enzyme_tape, room + 1, x, dx, 2);
    CHECK_EQUAL(x[1], 9);
    x[1] = 2, dx[1] = 1;
    __enzyme_reverse(squares, enzyme_allocated, size, enzyme_tape, room + 1, x, dx, 2);
    CHECK_EQUAL(dx[1], 6);
    free(room);

    Bytes bytes = __enzyme_augmentfwd_bytes(squares, enzyme_allocated, 32, x, dx, 2);
    __enzyme_reverse(squares, enzyme_allocated, 32, x, dx, 2, bytes);
    CHECK_EQUAL(dx[1], 24);

    void *tape = __enzyme_augmentfwd(squares, enzyme_width, 2, x, dx, dy, 2);
    dx[1] = 1, dy[1] = 2;
    __enzyme_reverse(squares, enzyme_width, 2, x, dx, dy, 2, tape);
    CHECK(x[1] == 16 && dx[1] == 8 && dy[1] == 16);

    double p[] = {2, 3}, dp[] = {0, 0};
    tape = __enzyme_augmentfwd(product, enzyme_not_overwritten, enzyme_dup, p, dp);
    dp[0] = 1, dp[1] = 10;
    CHECK_EQUAL(__enzyme_fwdsplit(product, enzyme_not_overwritten, p, dp, tape), 23);
}

void check_split(void) {
    check_values();
    check_memory();
}

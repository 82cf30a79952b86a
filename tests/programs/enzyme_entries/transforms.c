// The entries that are no derivatives.
#include "check.h"
#include "enzyme.h"

struct four __enzyme_batch(void *, ...);
struct three __enzyme_batch3(void *, ...);
typedef double Binary(double, double);
Binary *__enzyme_truncate_op_func(Binary *, int, int), *__enzyme_truncate_mem_func(void *, ...);
void *__enzyme_truncate_op_func_format(void *, int, int, int);
double __enzyme_truncate_mem_value(double, int, int), __enzyme_expand_mem_value(double, int, int);

static double clipped(double x, double limit) { return x > limit ? limit : x * x; }
static void bump(double *cell, double *total) { *total += *cell *= 2; }

static double sum_of_three(double x) {
    struct three items =
        __enzyme_batch3(clipped, enzyme_width, 3, x, 2 * x, 3 * x, enzyme_scalar, 5.0);
    return items.a + items.b + items.c;
}

static void check_batches(void) {
    struct four items = __enzyme_batch(clipped, enzyme_width, 4, enzyme_vector, 1.0, 2.0, 3.0, 4.0,
                                       enzyme_scalar, 2.5);
    CHECK(items.v[0] == 1 && items.v[1] == 4 && items.v[2] == 2.5 && items.v[3] == 2.5);
    double cells[] = {1, 2, 3, 4, 5, 6}, total = 0;
    __enzyme_batch(bump, enzyme_width, 3, enzyme_buffer, 2 * sizeof(double), enzyme_vector, cells,
                   enzyme_scalar, &total);
    CHECK(cells[4] == 10 && cells[5] == 6 && total == 18);
    __enzyme_batch(bump, enzyme_width, 2, &cells[5], &cells[1], &cells[0], &total);
    CHECK(cells[0] == 14 && total == 22);
    CHECK_EQUAL(sum_of_three(2), 25);
    CHECK_EQUAL(__enzyme_autodiff(sum_of_three, 2.0), 20);
}

static double ratio(double x, double y) { return x / y; }
static double halved_ratio(double x, double y) { return ratio(x, y) * 0.5; }

static void check_truncation(void) {
    CHECK_EQUAL(__enzyme_truncate_op_func(halved_ratio, 64, 32)(1, 3), 1.0f / 6);
    Binary *coarse = (Binary *)__enzyme_truncate_op_func_format(ratio, 64, 5, 2);
    CHECK_EQUAL(coarse(1, 3), 0.3125);
    CHECK_WITHIN(__enzyme_autodiff(__enzyme_truncate_op_func(ratio, 64, 32), 1.0, 4.0), 0.25, 1e-6);

    double one = __enzyme_truncate_mem_value(1, 64, 32),
           three = __enzyme_truncate_mem_value(3, 64, 32);
    double encoded = __enzyme_truncate_mem_func(halved_ratio, 64, 32)(one, three);
    CHECK(encoded < 1e-300);
    CHECK_EQUAL(__enzyme_expand_mem_value(encoded, 64, 32), 1.0f / 6);
    CHECK_EQUAL(__enzyme_truncate_mem_value(0.1, 64, 64), 0.1);
}

void check_transforms(void) {
    check_batches();
    check_truncation();
}

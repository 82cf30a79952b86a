// Dependence distances of the outer loop of small nests.
#include "files.h"

#include "analysis/loops/footprint.h"

#include <math.h>

static Range distance_in(Context *context, const char *guard, const char *body) {
    const char *source = format(context,
                                "void f(int n, int m, int ld, double *y, double z[64][64]) {\n"
                                "    if (%s) for (int i = 0; i < n; i++) { %s }\n"
                                "}\n",
                                guard, body);
    Module *module = NULL;
    Function *function = prepared_function(context, source, &module);
    ir_number(function->body);
    const Op *loop = region_ops_with(context, function->body, OP_FOR).items[0];
    AreaList areas = areas_of(context, touches_within(context, loop));
    assert_int_equal(areas.count, 1);
    Runs iterations = iterations_of(context, loop);
    return distance_within(&iterations, areas.items, TOUCH_ANY);
}

static void expect(Context *context, const char *guard, const char *body, long double farthest) {
    Range distance = distance_in(context, guard, body);
    if (distance.high != farthest || distance.low != -farthest)
        fail_test("%s: [%Lg, %Lg], not %Lg\n", body, distance.low, distance.high, farthest);
}

#define EACH_COLUMN "for (int j = 0; j < m; j++) "

static void rows_are_apart(Context *context) {
    expect(context, "1", EACH_COLUMN "y[i * m + j] = 1;", 0);
    expect(context, "1", EACH_COLUMN "y[i * m + (m - 1 - j)] = y[i * m + j];", 0);
    expect(context, "1", EACH_COLUMN "y[(n - 1 - i) * (m + 2) + j + 1] = 1;", 0);
    expect(context, "1", EACH_COLUMN "y[j * n + i] = 1;", 0);
    expect(context, "1", "for (int j = 0; j < 64; j++) z[i][j] = 1;", 0);
    expect(context, "1", "for (int j = 0; j <= i; j++) y[i * n + j] = y[j * n + i] = 1;", 0);
    expect(context, "1", EACH_COLUMN "for (int k = 0; k < ld; k++) y[(i * m + j) * ld + k] = 1;",
           0);
}

static void neighbours_have_a_distance(Context *context) {
    expect(context, "1", "y[i] = y[i + 3];", 3);
    expect(context, "1", "y[i / 2] = 1;", 1);
    expect(context, "1", EACH_COLUMN "y[i * m + j] = y[(i + 2) * m + j];", 2);
    expect(context, "1", "for (int j = 0; j <= m; j++) y[i * (m + 1) + j + j / 4] = 1;", 1);
}

static void conditions_count(Context *context) {
    expect(context, "1", EACH_COLUMN "y[i * ld + j] = 1;", INFINITY);
    expect(context, "m <= ld", EACH_COLUMN "y[i * ld + j] = 1;", 0);
    expect(context, "1", EACH_COLUMN "if (j < ld) y[i * ld + j] = 1;", 0);
    expect(context, "1", EACH_COLUMN "z[i][j] = 1;", INFINITY);
    expect(context, "1", "if (i == 2) y[0] = 1;", 0);
}

static void wrapped_conditions_do_not(Context *context) {
    expect(context, "1", "if (i * 1103515245u < 1000000000u) y[0] = 1;", INFINITY);
    expect(context, "1", "if ((unsigned)(m - i) > 5u && i >= m) y[0] = 1;", INFINITY);
    expect(context, "1", "y[(unsigned char)i] = 1;", INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(rows_are_apart), TEST(neighbours_have_a_distance),
                                       TEST(conditions_count), TEST(wrapped_conditions_do_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

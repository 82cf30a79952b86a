// Tests the comparisons of costs on which the planner, lanes and threads rest.
#include "unit.h"

#include "analysis/cost.h"

static const char head[] = "function @f(%p: double*, %x: double, %n: int, %c: bool)";

static double cycles(Context *context, const char *text) {
    return op_cycles(parse_op(context, head, text));
}

static void ops_are_ranked_by_their_work(Context *context) {
    static const char *const rising[] = {
        "for 0, %n (%i: int) {; %y = sin %x; yield; }", // What is within it counts apart.
        "%y = index %p, %n",
        "%y: double = load %p",
        "%y = mul %x, %x",
        "accumulate %p, %x",
        "%y = div %x, %x",
        "%y = sin %x"};
    for (int i = 1; i < (int)COUNT_OF(rising); i++)
        assert_true(cycles(context, rising[i - 1]) < cycles(context, rising[i]));
}

static void only_what_is_called_costs_a_call(Context *context) {
    assert_true(cycles(context, "%y = fabs %x") == FLOAT_CYCLES);
    assert_true(cycles(context, "%y = sqrt %x") == DIVISION_CYCLES);
    assert_true(cycles(context, "%y = sqrt.volatile %x") == CALL_CYCLES); // It sets errno.
    assert_true(cycles(context, "%y = rem %n, %n") == DIVISION_CYCLES);
    assert_true(cycles(context, "%y = rem %n, 7") == FLOAT_CYCLES);
}

static void a_tape_beats_libm_but_not_on_a_gpu(Context *context) {
    Module *module = parse_body(context, head, "yield");
    const Type *real = type_basic(module->types, TYPE_DOUBLE);
    assert_true(DIVISION_CYCLES < taping_cycles(module, real));
    assert_true(taping_cycles(module, real) < CALL_CYCLES);
    assert_true(taping_cycles(module, type_basic(module->types, TYPE_FLOAT)) <
                taping_cycles(module, real));
    module->target.dialect = DIALECT_OPENCL;
    assert_true(taping_cycles(module, real) > CALL_CYCLES);
}

static void only_constant_bounds_give_a_count(Context *context) {
    assert_true(expected_runs(parse_op(context, head, "for 2, 100 (%i: int) {; yield; }")) == 98);
    assert_true(expected_runs(parse_op(context, head, "for 5, 2 (%i: int) {; yield; }")) == 0);
    assert_true(expected_runs(parse_op(context, head, "for 0, %n (%i: int) {; yield; }")) ==
                USUAL_TRIPS);
    assert_true(expected_runs(parse_op(context, head, "if %c {; yield; } else {; yield; }")) ==
                0.5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(ops_are_ranked_by_their_work),
        TEST(only_what_is_called_costs_a_call),
        TEST(a_tape_beats_libm_but_not_on_a_gpu),
        TEST(only_constant_bounds_give_a_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

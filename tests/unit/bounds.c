// Tests the proofs of range.h and the estimates of bounds.h.
#include "unit.h"

#include "analysis/loops/bounds.h"
#include "gpu/lower/sizes.h"
#include "opt/passes.h"

#include <math.h>

static const char head[] = "function @f(%n: int, %m: int, %c: bool)";

static void assert_range(Range range, long double low, long double high) {
    if (range.low != low || range.high != high)
        fail_test("[%.0Lf, %.0Lf] is not [%.0Lf, %.0Lf]\n", range.low, range.high, low, high);
}

// Of the value named `x`.
static Range proven(Context *context, const char *body) {
    Module *module = parse_body(context, head, format(context, "%s; yield", body));
    return value_range(value_named(module, "x"));
}

static Range estimated(Context *context, const char *body, const Range *arguments) {
    Module *module = parse_body(context, head, format(context, "%s; yield", body));
    return estimate_range(module, value_named(module, "x"), arguments);
}

// Of the loop whose variable is named `i`.
static long double trips(Context *context, const char *body, const Range *arguments) {
    Module *module = parse_body(context, head, format(context, "%s; yield", body));
    return estimate_trips(module, value_named(module, "i")->region->owner, arguments);
}

// ---- Proofs ----

// Checks one pair of operands against every small pair of ranges that holds them.
static void check_operator(Opcode code, int x, int y, int result) {
    for (int widths = 0; widths < 81; widths++) {
        int below = widths % 3, above = widths / 3 % 3, under = widths / 9 % 3, over = widths / 27;
        Range range =
            binary_range(code, (Range){x - below, x + above}, (Range){y - under, y + over});
        if (result < range.low || result > range.high)
            fail_test("%s of %d and %d is outside its range\n", op_info[code].name, x, y);
    }
}

static void operators_stay_in_their_ranges(Context *context) {
    (void)context;
    for (int x = -9; x <= 9; x++) {
        for (int y = -9; y <= 9; y++) {
            check_operator(OP_ADD, x, y, x + y);
            check_operator(OP_SUB, x, y, x - y);
            check_operator(OP_MUL, x, y, x * y);
            check_operator(OP_AND, x, y, x & y);
            if (y != 0) {
                check_operator(OP_DIV, x, y, x / y);
                check_operator(OP_REM, x, y, x % y);
            }
            if (y >= 0)
                check_operator(OP_SHR, x, y, x >> y);
        }
    }
}

static void a_condition_limits_what_it_chooses(Context *context) {
    assert_range(proven(context, "%t = lt %n, 8; %x: int = select %t, %n, 8"), INT32_MIN, 8);
    assert_range(proven(context, "%t = lt %n, 8; %x: int = select %t, 8, %n"), 8, INT32_MAX);
    assert_range(
        proven(context, "%t = ge 3, %n; %x: int = if %t {; yield %n; } else {; yield 0; }"),
        INT32_MIN, 3);
    assert_range(proven(context, "%t = lt %m, 8; %x: int = select %t, %n, 8"), INT32_MIN,
                 INT32_MAX);
}

static void a_limit_passes_only_a_cast_that_keeps_it(Context *context) {
    const char *text = "%%t = %s; %%u: unsigned = convert %%n; "
                       "%%x: unsigned = select %%t, %%u, 0:unsigned";
    assert_range(proven(context, format(context, text, "gt %n, 0")), 0, INT32_MAX);
    assert_range(proven(context, format(context, text, "lt %n, 8")), 0, UINT32_MAX);
}

static void a_counter_lies_between_its_bounds(Context *context) {
    assert_range(
        proven(context, "%k = and %n, 7; for 2, %k (%i: int) {; %x = mul %i, -3; yield; }"), -18,
        -6);
}

// ---- Estimates ----

static void only_an_estimate_ignores_wrapping(Context *context) {
    const char *body = "%k = and %n, 7; %u: unsigned = convert %k; %x = sub %u, 1:unsigned";
    assert_range(proven(context, body), 0, UINT32_MAX);
    assert_range(estimated(context, body, NULL), 0, 6);
    body = "%k = rem %n, 4; %x: unsigned_char = convert %k";
    assert_range(estimated(context, body, NULL), 0, UINT8_MAX);
}

static void estimates_use_the_ranges_of_arguments(Context *context) {
    const Range arguments[] = {{-5, 1}, {-4, 2}, {0, 1}};
    assert_range(estimated(context, "%x = mul %n, %m", arguments), -10, 20);
    assert_range(estimated(context, "%t = lt %n, 8; %x: int = select %t, %n, %m", arguments), -5,
                 2);
    assert_true(trips(context, "for %n, %m (%i: int) {; yield; }", arguments) == 7);
    assert_true(isinf(trips(context, "for %n, %m (%i: int) {; yield; }", NULL)));
}

static long double loop_trips(Context *context, int start, const char *next, const char *test) {
    return trips(context,
                 format(context,
                        "%%r: int = loop %d (%%i: int) {; %%j = %s; %%t = %s; yield %%j, %%t; }",
                        start, next, test),
                 NULL);
}

// Each bound is at least the true count, which is in the comment.
static void loops_that_make_progress_have_bounds(Context *context) {
    assert_true(loop_trips(context, 0, "add %i, 3", "lt %j, 10") == 4);  // 4
    assert_true(loop_trips(context, 0, "add %i, 3", "le %i, 9") == 5);   // 5
    assert_true(loop_trips(context, 10, "sub %i, 2", "ge %j, 0") == 6);  // 6
    assert_true(loop_trips(context, 1, "mul %i, 2", "lt %j, %n") == 33); // Up to 31.
    assert_true(isinf(loop_trips(context, 0, "add %i, 1", "lt %j, %n")));
    assert_true(isinf(loop_trips(context, 0, "sub %i, 1", "lt %j, 10")));
    assert_true(isinf(loop_trips(context, 0, "add %i, %m", "lt %j, 10")));
}

// Builds the bound on `x` for a host that knows `n` alone, and folds it for n = 10.
static const Value *bound_at_ten(Context *context, const char *body, int assumed_bound) {
    Module *module = parse_body(context, head, format(context, "%s; yield", body));
    Function *function = LAST(module->functions);
    Value *n = function->body->arguments.items[0];
    Sizer sizer = new_sizer(builder_at_end(module, function->body), 0, assumed_bound);
    value_map_set(&sizer.known, n, n);
    Value *bound = greatest_count(&sizer.estimator, value_named(module, "x"));
    if (!bound)
        return NULL;
    op_add_operand(module, function->body->last, bound);
    ir_replace_uses(n, ir_integer(module, n->type, 10));
    fold_operations(module, function);
    return op_operand(function->body->last, 0);
}

static void symbolic_bounds_follow_from_what_is_known(Context *context) {
    const char *triangle = "for 0, %n (%i: int) {; %k = sub %n, %i; %x = mul %k, %i; yield; }";
    assert_true(ir_is_integer(bound_at_ten(context, triangle, 0), 90));
    const char *least = "%t = lt %m, %n; %x: int = select %t, %m, %n";
    assert_true(ir_is_integer(bound_at_ten(context, least, 0), 10));
    assert_true(ir_is_integer(bound_at_ten(context, "%x = sub 4, %n", 0), 0));
    assert_null(bound_at_ten(context, "%x = add %n, %m", 0));
    assert_true(ir_is_integer(bound_at_ten(context, "%x = add %n, %m", 5), 15));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(operators_stay_in_their_ranges),
        TEST(a_condition_limits_what_it_chooses),
        TEST(a_limit_passes_only_a_cast_that_keeps_it),
        TEST(a_counter_lies_between_its_bounds),
        TEST(only_an_estimate_ignores_wrapping),
        TEST(estimates_use_the_ranges_of_arguments),
        TEST(loops_that_make_progress_have_bounds),
        TEST(symbolic_bounds_follow_from_what_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

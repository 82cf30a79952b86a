// Tests that each pass rewrites what it should, and leaves alone what it must.
#include "unit.h"

#include "ir/parse.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "opt/passes.h"
#include "opt/pipeline.h"

typedef bool Pass(Module *module, Function *function);

static void forget_names(ValueList values) {
    FOR_EACH (Value *, value, values)
        (*value)->name = NULL;
}

static const char *print_unnamed(Module *module, const Function *function) {
    forget_names(function->body->arguments);
    FOR_EACH_NESTED_OP (op, function->body) {
        forget_names(op->results);
        for (int i = 0; i < op->region_count; i++)
            forget_names(op->regions[i]->arguments);
    }
    return ir_print_function(module, function);
}

// The pass, followed by dead code, turns one body into the other.
static void expect(Context *context, Pass *pass, const char *head, const char *before,
                   const char *after) {
    Module *module = parse_body(context, head, before),
           *expected = parse_body(context, head, after);
    Function *function = LAST(module->functions);
    ir_verify(module, function, "parsing");
    pass(module, function);
    ir_verify(module, function, "the pass");
    remove_dead_code(module, function);
    assert_string_equal(print_unnamed(module, function),
                        print_unnamed(expected, LAST(expected->functions)));
}

static void expect_kept(Context *context, Pass *pass, const char *head, const char *body) {
    expect(context, pass, head, body, body);
}

static bool prepare(Module *module, Function *function) {
    prepare_function(module, function, OPTIMIZE_TUNED);
    return true;
}

static bool simplify(Module *module, Function *function) {
    simplify_function(module, function, OPTIMIZE_TUNED);
    return true;
}

static void a_forgotten_variable_is_not_carried(Context *context) {
    expect(context, promote_variables, "function @f(%x: double*, %n: int)",
           "%t: double* = variable; for 0, %n (%i: int) {; forget %t; %v: double = load %x;"
           "store %t, %v; accumulate %t, %v; %w: double = load %t; store %x, %w; yield; }; yield",
           "for 0, %n (%i: int) {; %v: double = load %x; %w = sum %v, %v; store %x, %w; yield; }; "
           "yield");
}

static void array_pieces_are_named_by_index(Context *context) {
    Module *module =
        parse_body(context, "function @f(%x: double*) -> double",
                   "%s: double[3]* = variable; copy %s, %x, 24:unsigned_long;"
                   "%p: double* = convert %s; %q = index %p, 2; %v: double = load %q; yield %v");
    Function *function = LAST(module->functions);
    op_result(function->body->last->previous)->name = NULL;
    assert_true(promote_variables(module, function));
    assert_string_equal(op_operand(function->body->last, 0)->name, "s_2");
}

static void a_pun_becomes_a_bitcast(Context *context) {
    expect(context, promote_variables, "function @f(%x: double) -> long",
           "%u: double* = variable; store %u, %x; %p: long* = convert %u; %v: long = load %p; "
           "yield %v",
           "%v: long = bitcast %x; yield %v");
}

static void partial_and_volatile_accesses_stay_in_memory(Context *context) {
    expect_kept(
        context, promote_variables, "function @f(%x: double) -> int",
        "%u: double* = variable; store %u, %x; %p: int* = convert %u; %v: int = load %p; yield %v");
    expect_kept(context, promote_variables, "function @f(%x: double) -> double",
                "%u: double* = variable; store %u, %x; %v: double = load.volatile %u; yield %v");
}

static void the_primal_keeps_its_bits(Context *context) {
    const char *head = "function @f(%x: double) -> double";
    expect_kept(context, fold_operations, head, "%y = add %x, 0.0; yield %y");
    expect_kept(context, fold_operations, head, "%y = mul %x, 0.0; yield %y");
    expect_kept(context, fold_operations, head, "%y = mul 3.0, %x; %z = mul 0.1, %y; yield %z");
    expect_kept(context, fold_operations, head, "%y = exp 1.0; yield %y");
    expect(context, fold_operations, head, "%y = mul %x, 1.0; %z = sum %y, 0.0; yield %z",
           "yield %x");
    expect(context, fold_operations, "function @f() -> float",
           "%y = add 16777216.0:float, 1.0:float; yield %y", "yield 16777216.0:float");
}

static void derivatives_lose_signs_and_factors(Context *context) {
    expect(context, fold_operations, "function @f(%x: double, %y: double) -> double",
           "%a = neg.relaxed %x; %b = mul.relaxed %a, %y; %c = sum %y, %b; yield %c",
           "%b = mul.relaxed %x, %y; %c = sub.relaxed %y, %b; yield %c");
    expect(context, simplify, "function @f(%x: double) -> double",
           "%a = mul.relaxed 2.0, %x; %b = strong_mul %a, 3.0; yield %b",
           "%b = mul.relaxed 6.0, %x; yield %b");
}

static void unordered_floats_keep_a_negation(Context *context) {
    expect_kept(context, fold_operations, "function @f(%x: double) -> bool",
                "%c = lt %x, 1.0; %d = not %c; yield %d");
    expect(context, fold_operations, "function @f(%x: int) -> bool",
           "%c = lt %x, 1; %d = not %c; yield %d", "%d = ge %x, 1; yield %d");
}

static void a_predicate_is_threaded(Context *context) {
    expect(context, prepare, "function @f(%c: bool, %x: double*, %y: double*)",
           "%done: bool = if %c {; store %x, 1.0; yield true; } else {; yield false; };"
           "%go = not %done; if %go {; store %y, 2.0; yield; } else {; yield; }; yield",
           "if %c {; store %x, 1.0; yield; } else {; store %y, 2.0; yield; }; yield");
}

static void a_branch_settles_the_parts_of_its_condition(Context *context) {
    const char *both =
        "%less = lt %m, %n;"
        "%both: bool = if %less {; %t: bool = load %p; yield %t; } else {; yield false; };"
        "store %p, false; if %both {; %c = le %m, %n; store %p, %c; yield; } else {; yield; }; "
        "yield";
    expect(context, fold_operations, "function @f(%m: int, %n: int, %p: bool*)", both,
           "%less = lt %m, %n;"
           "%both: bool = if %less {; %t: bool = load %p; yield %t; } else {; yield false; };"
           "store %p, false; if %both {; store %p, true; yield; } else {; yield; }; yield");
}

static void a_flag_set_in_a_loop_has_a_closed_form(Context *context) {
    expect(context, fold_operations, "function @f(%n: int) -> bool",
           "%r: bool = for 0, %n, false (%i: int, %set: bool) {; yield true; }; yield %r",
           "%r = lt 0, %n; yield %r");
}

static void loads_pass_only_stores_that_cannot_alias(Context *context) {
    const char *body = "store %x, 1.0; store %y, 2.0; %v: double = load %x; yield %v";
    expect_kept(context, merge_common_values, "function @f(%x: double*, %y: double*) -> double",
                body);
    expect(context, merge_common_values, "function @f(%x: double* restrict, %y: double*) -> double",
           body, "store %x, 1.0; store %y, 2.0; yield 1.0");
}

static void a_call_sees_what_has_escaped(Context *context) {
    expect_kept(context, merge_common_values,
                "declare external @g: void();function @f(%slot: double**) -> double",
                "%t: double* = variable; store %slot, %t; store %t, 1.0; call @g; %v: double = "
                "load %t; yield %v");
}

static void accumulations_merge_unless_a_load_may_see_them(Context *context) {
    const char *head = "function @f(%x: double*, %y: double*, %a: double)";
    expect(context, merge_common_values, head,
           "accumulate %x, %a; accumulate %y, %a; accumulate %x, 2.0; yield",
           "accumulate %y, %a; %s = sum %a, 2.0; accumulate %x, %s; yield");
    expect_kept(context, merge_common_values, head,
                "accumulate %x, %a; %v: double = load %y; accumulate %x, %v; yield");
}

static void interleaved_parts_are_told_apart(Context *context) {
    const char *head = "function @f(%z: double*, %i: int, %j: int) -> double";
    const char *body =
        "%%m = mul %%i, 2; %%p = index %%z, %%m; %%n = mul %%j, %d; %%k = add %%n, 1;"
        "%%q = index %%z, %%k; store %%p, 1.0; store %%q, 2.0; %s";
    const char *reload = "%v: double = load %p; yield %v";
    expect(context, merge_common_values, head, format(context, body, 4, reload),
           format(context, body, 4, "yield 1.0"));
    expect_kept(context, merge_common_values, head, format(context, body, 3, reload));
}

static void a_sum_makes_way_unless_a_load_may_see_it(Context *context) {
    const char *head = "function @f(%x: double*, %y: double*, %a: double)";
    expect(context, defer_sums, head, "store %x, 0.0; accumulate %y, %a; accumulate %x, 2.0; yield",
           "store %x, 0.0; accumulate %x, 2.0; accumulate %y, %a; yield");
    expect_kept(context, defer_sums, head,
                "store %x, 0.0; accumulate %y, %a; %p = index %x, 1; %v: double = load %p;"
                "accumulate %x, %v; yield");
}

static void dead_cycles_and_unread_blocks_go(Context *context) {
    expect(context, remove_dead_code, "function @f(%n: int)",
           "%b: void* = malloc 8:unsigned_long; %p: double* = convert %b;"
           "%r: double = for 0, %n, 1.0 (%i: int, %s: double) {; %t = add %s, %s; store %p, %t; "
           "yield %t; };"
           "free %b; yield",
           "yield");
}

static void a_while_loop_keeps_its_counter(Context *context) {
    expect(
        context, prepare, "function @f(%x: double*, %n: int)",
        "%r: int = loop 0 (%i: int) {; %c = lt %i, %n; %next: int = if %c {; %p = index %x, %i;"
        "store %p, 0.0; %j = add %i, 1; yield %j; } else {; yield %i; }; yield %next, %c; }; yield",
        "for 0, %n (%i: int) {; %p = index %x, %i; store %p, 0.0; yield; }; yield");
}

static void a_counter_that_may_wrap_is_not_counted(Context *context) {
    expect_kept(
        context, count_loops, "function @f(%first: unsigned, %n: unsigned) -> unsigned",
        "%r: unsigned = loop %first (%i: unsigned) {; %j = add %i, 3:unsigned; %c = lt %j, %n;"
        "yield %j, %c; }; yield %r");
}

static void only_harmless_ops_are_hoisted_before_differentiation(Context *context) {
    expect_kept(context, hoist_integers, "function @f(%x: double*, %a: double, %m: int, %n: int)",
                "for 0, %n (%i: int) {; %q = div %n, %m; %p = index %x, %q; %v = log %a; store %p, "
                "%v; yield; }; yield");
}

static void an_invariant_accumulation_is_carried(Context *context) {
    expect(context, simplify, "function @f(%d: double* restrict, %x: double*, %n: int)",
           "for 0, %n (%i: int) {; %p = index %x, %i; %v: double = load %p; accumulate %d, %v; "
           "yield; }; yield",
           "%c = lt 0, %n; if %c {; %r: double = for 0, %n, 0.0 (%i: int, %s: double) {; %p = "
           "index %x, %i;"
           "%v: double = load %p; %t = sum %s, %v; yield %t; }; accumulate %d, %r; yield; } else "
           "{; yield; }; yield");
}

static void a_function_with_private_state_is_not_inlined(Context *context) {
    const char *state = "global internal @state: double;";
    const char *functions = "function @g() {; store @state, 1.0; yield; }; function @f()";
    expect_kept(context, inline_calls,
                format(context, "%s declare external @g: void(); %s", state, functions),
                "call @g; yield");
    expect(context, inline_calls, format(context, "%s %s", state, functions), "call @g; yield",
           "store @state, 1.0; yield");
}

static void alloca_is_not_inlined_into_a_loop(Context *context) {
    expect_kept(context, inline_calls,
                "function @g() {; %p: void* = stack_array 64:unsigned_long; %q: int* = convert %p;"
                "store.volatile %q, 1; yield; }; function @f(%n: int)",
                "for 0, %n (%i: int) {; call @g; yield; }; yield");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_forgotten_variable_is_not_carried),
        TEST(array_pieces_are_named_by_index),
        TEST(a_pun_becomes_a_bitcast),
        TEST(partial_and_volatile_accesses_stay_in_memory),
        TEST(the_primal_keeps_its_bits),
        TEST(derivatives_lose_signs_and_factors),
        TEST(unordered_floats_keep_a_negation),
        TEST(a_predicate_is_threaded),
        TEST(a_branch_settles_the_parts_of_its_condition),
        TEST(a_flag_set_in_a_loop_has_a_closed_form),
        TEST(loads_pass_only_stores_that_cannot_alias),
        TEST(a_call_sees_what_has_escaped),
        TEST(accumulations_merge_unless_a_load_may_see_them),
        TEST(interleaved_parts_are_told_apart),
        TEST(a_sum_makes_way_unless_a_load_may_see_it),
        TEST(dead_cycles_and_unread_blocks_go),
        TEST(a_while_loop_keeps_its_counter),
        TEST(a_counter_that_may_wrap_is_not_counted),
        TEST(only_harmless_ops_are_hoisted_before_differentiation),
        TEST(an_invariant_accumulation_is_carried),
        TEST(a_function_with_private_state_is_not_inlined),
        TEST(alloca_is_not_inlined_into_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Tests that the parser reads what the printer writes, and that it says where a text is wrong.
#include "unit.h"

#include "ir/parse.h"
#include "ir/print.h"
#include "ir/verify.h"

#include <float.h>
#include <math.h>

static const char *reprint(Context *context, const char *text) {
    Module *module = ir_parse(context, text);
    FOR_EACH (Function *, function, module->functions)
        ir_verify(module, *function, "parsing");
    return ir_print(module, module->functions);
}

static void control_flow_round_trips(Context *context) {
    const char *text =
        "function @f(%x.0: double const* restrict, %n.1: long) -> double, int {\n"
        "  %s.2: double = for.downward 0:long, %n.1, -0.0 (%i.3: long, %s.4: double) {\n"
        "    %5 = index %x.0, %i.3\n"
        "    %6: double = load.volatile %5\n"
        "    %7 = lt %6, inf\n"
        "    %8: double = if %7 {\n"
        "      %9, %10 = cexp %6, 1e+100\n"
        "      yield %10\n"
        "    } else {\n"
        "      yield undefined:double\n"
        "    }\n"
        "    %11 = sum.relaxed %s.4, %8\n"
        "    yield %11\n"
        "  }\n"
        "  loop {\n"
        "    %12: double, %13: int = call @f, 0:double*, -1:long\n"
        "    yield false\n"
        "  }\n"
        "  yield %s.2, 7\n"
        "}\n";
    assert_string_equal(reprint(context, text), text);
}

static void declarations_round_trip(Context *context) {
    const char *text =
        "struct $node {next: $node* at 0, 1: $.1 at 8, tag: unsigned at 24 bits 3} size 32 align "
        "8\n"
        "union $.1 {z: double complex at 0, v: float<4> at 0 align 8} size 16 align 8 pack 8\n"
        "struct $opaque\n"
        "global internal constant @table: void*[3] = {@text plus 2, zero, @stop}\n"
        "global internal constant literal @text: char[6] = \"a\\22#\\0a\\ff\"\n"
        "declare exported @f: void($node*, double[\"n + 1\"]*)\n"
        "declare external never_returns @stop: void($opaque*, int(...)*, ...) refused \"asm\"\n"
        "\n"
        "function @f(%p.0: $node*, %1: double[\"n + 1\"]*) {\n"
        "  %2: $.1* = field %p.0 .1\n"
        "  store_bits %p.0, 5:unsigned .tag\n"
        "  copy %2, @table, 8:unsigned_long\n"
        "  yield\n"
        "}\n";
    assert_string_equal(reprint(context, text), text);
}

static void attributes_round_trip(Context *context) {
    const char *text =
        "global external shared no_derivative shadow @tile: double weak label \"t\"\n"
        "declare internal working_copy constant kernel never_inlined @f: void(double*) from @g\n"
        "declare external library by_rule undeclared @g: double(double) system_header \"<g.h>\" "
        "embedded \"g_2\" scalar jvp @h\n"
        "declare internal generated @h\n"
        "\n"
        "function @f(%d_x.0: double* shadow) {\n"
        "  %1: double* = variable.of_iteration ^.1\n"
        "  for 0, 2 ^.1 ^.2 (%i.2: int) {\n"
        "    store @tile, 1.0\n"
        "    yield\n"
        "  }\n"
        "  yield\n"
        "}\n";
    assert_string_equal(reprint(context, text), text);
    const Function *f = ir_parse(context, text)->functions.items[0];
    assert_true(is_kernel(f) && f->origin == ORIGIN_WORKING_COPY);
    assert_string_equal(f->source->rules->jvp->name, "h");
    assert_ptr_equal(f->body->first->scratch->items[0], f->body->first->next->scratch->items[0]);
}

static void written_text_may_be_loose(Context *context) {
    const char *text = "\n# A comment.\nstruct $pair {tag: char, x: double}\n\n"
                       "function @f(%p: $pair *) -> float {\n"
                       "    %x: double * = field %p .x # Another.\n\n"
                       "    yield 1:float\n"
                       "}";
    assert_string_equal(reprint(context, text),
                        "struct $pair {tag: char at 0, x: double at 8} size 16 align 8\n\n"
                        "function @f(%p.0: $pair*) -> float {\n"
                        "  %x.1: double* = field %p.0 .x\n"
                        "  yield 1.0:float\n"
                        "}\n");
}

static void namesakes_stay_apart(Context *context) {
    const char *text =
        "function @f() {\n  call @f.1\n  yield\n}\n\nfunction @f.1() {\n  yield\n}\n";
    assert_string_equal(ir_parse(context, text)->functions.items[1]->name, "f");
    assert_string_equal(reprint(context, text), text);
}

static long double yielded_real(const Module *module) {
    return op_operand(module->functions.items[0]->body->last, 0)->real;
}

static void floats_come_back_exactly(Context *context) {
    static const long double reals[] = {
        0.1L,  1.0L / 3,     FLT_MAX,       DBL_MAX,  1 + DBL_EPSILON,
        1e22L, DBL_TRUE_MIN, LDBL_TRUE_MIN, LDBL_MAX, -INFINITY};
    static const char *const types[] = {"half", "float", "double", "long_double"};
    for (int t = 0; t < COUNT_OF(types); t++) {
        for (int r = 0; r < COUNT_OF(reals); r++) {
            Module *module = ir_parse(
                context, format(context, "function @f() {\nyield %La:%s\n}", reals[r], types[t]));
            const Module *again = ir_parse(context, ir_print(module, module->functions));
            assert_true(yielded_real(again) == yielded_real(module));
        }
    }
}

typedef struct {
    Context *context;
    const char *text;
} Attempt;

static void parse_attempt(void *state) {
    const Attempt *attempt = state;
    ir_parse(attempt->context, attempt->text);
}

static void syntax_errors_are_located(Context *context) {
    static const char *const rows[][2] = {
        {"procedure @f", "1:1: error: expected a declaration"},
        {"function @f(%x: real)", "1:17: error: expected a type"},
        {"function @f() {\n  %y = neg %x\n}",
         "2:12: error: expected a value that has been defined"},
        {"function @f() {\n  %y = negate 1\n}", "2:8: error: expected an op"},
        {"function @f() {\n  %y = neg\n}", "2:11: error: expected an operand"},
        {"function @f() {\n  %y = variable\n}", "2:3: error: expected a type for '%y'"},
        {"function @f() {\n  field 1 .x\n}", "2:12: error: expected a field"},
        {"function @f() {\n  yield\n", "3:1: error: expected a word"},
        {"global internal @g: char[2] = \"a", "1:33: error: expected the end of the string"},
    };
    for (int i = 0; i < COUNT_OF(rows); i++) {
        assert_false(context_try(context, parse_attempt, &(Attempt){context, rows[i][0]}));
        assert_contains(diagnostic_render(context, context->last_diagnostic), rows[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(control_flow_round_trips),  TEST(declarations_round_trip),
        TEST(attributes_round_trip),     TEST(written_text_may_be_loose),
        TEST(namesakes_stay_apart),      TEST(floats_come_back_exactly),
        TEST(syntax_errors_are_located),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

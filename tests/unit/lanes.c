// Tests lanes from the text form to running C, as vectors and as scalars, at several counts.
#include "compiled.h"

#include "emit/emit.h"
#include "ir/parse.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "opt/pipeline.h"

// In the IR and the checks, T is the element and N is the count of lanes.
static const char *instantiate(Context *context, const char *pattern, const char *element,
                               int count) {
    Text text = {.context = context};
    for (; *pattern; pattern++) {
        if (*pattern == 'T')
            text_append(&text, element);
        else if (*pattern == 'N')
            text_format(&text, "%d", count);
        else
            text_append_bytes(&text, pattern, 1);
    }
    return text_string(&text);
}

static Module *simplified(Context *context, const char *ir) {
    Module *module = ir_parse(context, ir);
    context->verify_passes = true;
    const char *text = ir_print(module, module->functions);
    Module *again = ir_parse(context, text);
    assert_string_equal(ir_print(again, again->functions), text);
    FOR_EACH (Function *, function, module->functions) {
        ir_verify(module, *function, "parsing");
        simplify_function(module, *function, OPTIMIZE_TUNED);
    }
    return module;
}

static const char *emit(Context *context, const char *ir, bool is_portable) {
    Module *module = simplified(context, ir);
    module->is_portable = is_portable;
    legalize_lanes(module, module->functions, OPTIMIZE_TUNED);
    FunctionList exported = {0};
    FOR_EACH (Function *, function, module->functions)
        if ((*function)->linkage == LINKAGE_EXPORTED)
            PUSH(context, exported, *function);
    return emit_source(module, NULL, exported, "A test.");
}

static void run(Context *context, const char *ir, const char *checks) {
    static const struct {
        const char *in_ir, *in_c;
        int count, vector_bytes;
        bool is_portable;
    } forms[] = {{"double", "double", 2, 32, false},  {"double", "double", 8, 32, false},
                 {"double", "double", 16, 64, false}, {"float", "float", 16, 32, false},
                 {"float", "float", 8, 16, false},    {"long_double", "long double", 4, 16, false},
                 {"double", "double", 4, 32, true}};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        const char *source = emit(context, instantiate(context, ir, forms[i].in_ir, forms[i].count),
                                  forms[i].is_portable);
        if (forms[i].is_portable)
            assert_null(strstr(source, "__"));
        assert_runs(
            context, format(context, SANITIZED " -DADC_VECTOR_BYTES=%d", forms[i].vector_bytes),
            format(context, "%s#include <assert.h>\n#include <math.h>\nint main(void) {\n%s}\n",
                   source, instantiate(context, checks, forms[i].in_c, forms[i].count)));
    }
}

static void lanes_are_carried_passed_and_returned(Context *context) {
    run(context,
        "declare exported @f: T(T*, T*, T, int)\n"
        "function @step(%sum: T lanes N, %x: T lanes N, %a: T) -> T lanes N, T {\n"
        "  %wide: T lanes N = splat %a\n"
        "  %term = strong_mul %x, %wide\n"
        "  %next = sum %sum, %term\n"
        "  %second: T = lane %x, 1\n"
        "  yield %next, %second\n"
        "}\n"
        "function @f(%x: T*, %y: T*, %a: T, %n: int) -> T {\n"
        "  %rows: T lanes N* = convert %x\n"
        "  %total: T lanes N, %last: T = for 0, %n, 1:T lanes N, 0:T"
        " (%i: int, %sum: T lanes N, %old: T) {\n"
        "    %row = index %rows, %i\n"
        "    %item: T lanes N = load %row\n"
        "    %next: T lanes N, %second: T = call @step, %sum, %item, %a\n"
        "    yield %next, %second\n"
        "  }\n"
        "  %out: T lanes N* = convert %y\n"
        "  accumulate %out, %total\n"
        "  yield %last\n"
        "}\n",
        "T x[2 * N + 1], y[N + 1];\n"
        "for (int i = 0; i <= 2 * N; i++) x[i] = i, y[i / 2] = 100;\n"
        "assert(f(x + 1, y + 1, 3, 2) == N + 2 && y[0] == 100);\n"
        "for (int i = 1; i <= N; i++) assert(y[i] == 101 + 3 * (2 * i + N));\n"
        "x[0] = x[N] = 0, f(x, y, 1.0 / x[0], 2);\n"
        "assert(y[0] == 101 && isinf(y[1]));\n");
}

static void masks_select_among_any_sizes(Context *context) {
    run(context,
        "declare exported @f: void(T*, int*)\n"
        "function @f(%x: T*, %k: int*) {\n"
        "  %xs: T lanes N* = convert %x\n"
        "  %ks: int lanes N* = convert %k\n"
        "  %v: T lanes N = load %xs\n"
        "  %j: int lanes N = load %ks\n"
        "  %bit = and %j, 1:int lanes N\n"
        "  %odd: bool lanes N = convert %bit\n"
        "  %size = fabs %v\n"
        "  %large = gt %size, 0.5:T lanes N\n"
        "  %both = and %odd, %large\n"
        "  %root = sqrt %size\n"
        "  %real: T lanes N = convert %j\n"
        "  %w: T lanes N = select %both, %root, %real\n"
        "  store %xs, %w\n"
        "  %flag: int lanes N = convert %large\n"
        "  store %ks, %flag\n"
        "  yield\n"
        "}\n",
        "T x[N]; int k[N];\n"
        "for (int i = 0; i < N; i++) x[i] = -i * i, k[i] = 5 * i + 2;\n"
        "f(x, k);\n"
        "for (int i = 0; i < N; i++) assert(x[i] == (i % 2 ? i : 5 * i + 2) && k[i] == (i > "
        "0));\n");
}

static void lanes_alias_their_elements(Context *context) {
    run(context,
        "declare exported @f: T(T*, T*)\n"
        "function @f(%x: T*, %y: T*) -> T {\n"
        "  store %y, 1:T\n"
        "  %xs: T lanes N* = convert %x\n"
        "  store %xs, -0.0:T lanes N\n"
        "  %after: T = load %y\n"
        "  yield %after\n"
        "}\n",
        "T x[N];\nassert(signbit(f(x, x + 1)));\n");
}

static void variables_and_constants_fold(Context *context) {
    Module *module = simplified(context, "function @f(%a: double) -> double {\n"
                                         "  %v: double lanes 4* = variable\n"
                                         "  store %v, 0.0:double lanes 4\n"
                                         "  %wide: double lanes 4 = splat %a\n"
                                         "  %same = mul %wide, 1.0:double lanes 4\n"
                                         "  accumulate %v, %same\n"
                                         "  %sum: double lanes 4 = load %v\n"
                                         "  %last: double = lane %sum, 3\n"
                                         "  yield %last\n"
                                         "}\n");
    assert_int_equal(region_size(module->functions.items[0]->body), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(lanes_are_carried_passed_and_returned),
        TEST(masks_select_among_any_sizes),
        TEST(lanes_alias_their_elements),
        TEST(variables_and_constants_fold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

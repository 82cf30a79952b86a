// Tests the emitter on small pieces of IR, by compiling and running what it writes.
#include "compiled.h"

#include "emit/emit.h"
#include "ir/parse.h"
#include "ir/verify.h"

#include <float.h>
#include <math.h>

static FunctionList exported_functions(Module *module) {
    FunctionList exported = {0};
    FOR_EACH (Function *, function, module->functions) {
        if ((*function)->body)
            ir_verify(module, *function, "parsing");
        if ((*function)->linkage == LINKAGE_EXPORTED)
            PUSH(module->context, exported, *function);
    }
    return exported;
}

static const char *emit(Context *context, const char *ir) {
    Module *module = ir_parse(context, ir);
    return emit_source(module, NULL, exported_functions(module), "A test.");
}

// Runs the output followed by `checks`, which are the body of main.
static const char *run(Context *context, const char *prelude, const char *ir, const char *checks) {
    const char *source = emit(context, ir);
    assert_runs(context, SANITIZED,
                format(context,
                       "%s%s#include <assert.h>\n#include <math.h>\n#include <stdint.h>\n"
                       "#include <stdlib.h>\n#include <string.h>\nint main(void) {\n%s}\n",
                       prelude, source, checks));
    return source;
}

// ---- Literals ----

static void floats_read_back_exactly(Context *context) {
    static const long double reals[] = {
        0.1L,         1.0L / 3, FLT_MAX,  DBL_MAX,       1 + DBL_EPSILON, 1e22L,     123456.0L,
        DBL_TRUE_MIN, -0.0L,    LDBL_MAX, LDBL_TRUE_MIN, 0.00012L,        -INFINITY, 100.0L};
    static const char *const types[] = {"float", "double", "long_double"};
    Text ir = {.context = context}, checks = {.context = context};
    for (int t = 0; t < COUNT_OF(types); t++) {
        for (int r = 0; r < COUNT_OF(reals); r++) {
            const long double rounded[] = {(float)reals[r], (double)reals[r], reals[r]};
            long double real = rounded[t];
            text_format(&ir, "declare exported @f%d_%d: %s()\n", t, r, types[t]);
            text_format(&ir, "function @f%d_%d() -> %s {\nyield %La:%s\n}\n", t, r, types[t], real,
                        types[t]);
            const char *exact =
                isinf(real) ? (real < 0 ? "-INFINITY" : "INFINITY") : format(context, "%LaL", real);
            text_format(&checks, "assert(f%d_%d() == %s && (!signbit(f%d_%d())) == %d);\n", t, r,
                        exact, t, r, !signbit(real));
        }
    }
    const char *source = run(context, "", text_string(&ir), text_string(&checks));
    static const char *const spellings[] = {" 0.1f;", " 0.1;",   " 0.1L;",    " 1e22;",
                                            " -0.0;", " 100.0;", " 0.00012;", " 123456.0f;"};
    for (int i = 0; i < COUNT_OF(spellings); i++)
        assert_contains(source, spellings[i]);
}

static void integers_keep_their_types(Context *context) {
    run(context, "",
        "declare exported @f: long(int, unsigned, char)\n"
        "function @f(%n: int, %u: unsigned, %c: char) -> long {\n"
        "  %0: long = convert %n\n"
        "  %1 = mul %0, 1000000:long\n"
        "  %2 = shl 1:long, %n\n"
        "  %3: unsigned = convert %n\n"
        "  %4 = lt %3, %u\n"
        "  %5 = ge %u, 0:unsigned\n"
        "  %6: long = convert %c\n"
        "  %7 = lt %6, 1000:long\n"
        "  %8 = and %5, %7\n"
        "  %9 = and %4, %8\n"
        "  %10 = add %1, %2\n"
        "  %11: long = select %9, %10, -9223372036854775808:long\n"
        "  yield %11\n"
        "}\n",
        "assert(f(40, 41, 'a') == 40000000 + (1L << 40));\n"
        "assert(f(40, 40, 'a') == INT64_MIN);\n");
}

static void strings_are_escaped(Context *context) {
    run(context, "",
        "global internal constant literal @text: char[12] = \"\\22?"
        "?/\\0a\\001\\ff\\5c*/\"\n"
        "declare exported @f: char const*()\n"
        "function @f() -> char* {\n"
        "  %0: char* = convert @text\n"
        "  yield %0\n"
        "}\n",
        "assert(memcmp(f(), \"\\\"?\\?/\\n\\0001\\377\\\\*/\", 12) == 0);\n");
}

static void comments_stay_comments(Context *context) {
    Module *module = ir_parse(context, "declare exported @main: int()\n"
                                       "function @main() -> int {\n  yield 0\n}\n");
    const char *nasty = "a */ b /* c *\\\n/ d ?"
                        "?/\n/ e\r#error\n/ f *";
    module->functions.items[0]->comment = nasty;
    assert_runs(context, "-std=c11", emit_source(module, NULL, module->functions, nasty));
}

// ---- Names ----

static void names_avoid_the_library(Context *context) {
    const char *source = run(context, "",
                             "global internal @index: double = 2.0\n"
                             "declare exported @f: double(double, double, double)\n"
                             "function @gamma(%errno: double) -> double {\n"
                             "  %NAN = neg %errno\n"
                             "  %bool = mul %NAN, %NAN\n"
                             "  yield %bool\n"
                             "}\n"
                             "function @gamma.1(%I: double) -> double, double {\n"
                             "  %adc_complex, %creal = cexp 0.0, 0.0\n"
                             "  %double = add %I, %creal\n"
                             "  yield %double, %adc_complex\n"
                             "}\n"
                             "function @f(%y0: double, %cos: double, %index: double) -> double {\n"
                             "  %f: double = call @gamma, %y0\n"
                             "  %j1: double, %free: double = call @gamma.1, %f\n"
                             "  %signgam = cos %cos\n"
                             "  %0: double = load @index\n"
                             "  %1 = add %j1, %free\n"
                             "  %2 = add %1, %signgam\n"
                             "  %3 = mul %0, %index\n"
                             "  %4 = add %2, %3\n"
                             "  yield %4\n"
                             "}\n",
                             "assert(f(3, 0, 10) == 31);\n");
    assert_contains(source, "double f(double y0, double cos_, double index)");
}

// ---- Qualifiers ----

static void const_follows_pointers_into_internal_functions(Context *context) {
    const char *source = run(context, "",
                             "declare exported @f: double(double const*)\n"
                             "function @second(%p: double*) -> double {\n"
                             "  %next = index %p, 1\n"
                             "  %0: double = load.volatile %next\n"
                             "  yield %0\n"
                             "}\n"
                             "function @f(%x: double*) -> double {\n"
                             "  %0: double = call @second, %x\n"
                             "  yield %0\n"
                             "}\n",
                             "assert(f((double[]){1, 2}) == 2);\n");
    assert_contains(source, "return second(x);");
    assert_contains(source, "const double *next = p + 1;");
    assert_contains(source, "*(const volatile double *)next");
}

// ---- Helpers ----

static void digamma_is_accurate(Context *context) {
    Text ir = {.context = context};
    static const char *const types[] = {"float", "double", "long_double"};
    for (int t = 0; t < COUNT_OF(types); t++)
        text_format(&ir,
                    "declare exported @psi%d: %s(%s)\n"
                    "function @psi%d(%%x: %s) -> %s {\n  %%0 = digamma %%x\n  yield %%0\n}\n",
                    t, types[t], types[t], t, types[t], types[t]);
    run(context, "", text_string(&ir),
        "static const long double rows[][2] = {\n" // From mpmath, at 40 digits.
        "    {0x1p-30, -1073741824.5772156633696L},\n"
        "    {0.25, -4.2274535333762654080895L},\n"
        "    {1, -0.57721566490153286060651L},\n"
        "    {1.4616241455078125, -0.0000077408842857882479104664L},\n"
        "    {1.5, 0.036489973978576520559024L},\n"
        "    {7.75, 1.9817915626943455972321L},\n"
        "    {1000000.0, 13.815510057964190770775L},\n"
        "    {0x1p+100, 69.314718055994530941723L},\n"
        "    {-0.25, 2.9141391202135278303731L},\n"
        "    {-1.5, 0.70315664064524318722569L},\n"
        "    {-7.125, 9.6166224295944972087201L},\n"
        "    {-1000.75, 3.7674118863554634705808L},\n"
        "    {-0x1p-20, 1048575.4227827663660021L},\n"
        "};\n"
        "for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {\n"
        "    assert(fabsl(psi0(rows[i][0]) / rows[i][1] - 1) <= 0x1p-23);\n"
        "    assert(fabsl(psi1(rows[i][0]) / rows[i][1] - 1) <= 0x1p-52);\n"
        "    assert(fabsl(psi2(rows[i][0]) / rows[i][1] - 1) <= 0x10p-63);\n"
        "}\n"
        "assert(psi1(0) == -INFINITY && isnan(psi1(-2)) && psi1(INFINITY) == INFINITY);\n"
        "assert(isnan(psi1(NAN)) && isnan(psi1(-INFINITY)));\n");
}

static void small_helpers_match_libm(Context *context) {
    run(context, "",
        "declare exported @f: void(double, float, double*)\n"
        "function @f(%x: double, %y: float, %out: double*) {\n"
        "  %0 = exponent %x\n"
        "  %1 = quotient %x, 2.0\n"
        "  %2 = mul %0, %1\n"
        "  %3: double = convert %2\n"
        "  store %out, %3\n"
        "  %4 = mantissa %x\n"
        "  accumulate %out, %4\n"
        "  %5 = fraction %y\n"
        "  %6: double = convert %5\n"
        "  %7 = strong_mul %6, inf\n"
        "  %8 = strong_div %7, 0.0\n"
        "  accumulate %out, %8\n"
        "  yield\n"
        "}\n",
        "double out;\n"
        "f(12, -3, &out);\n"
        "assert(out == 4 * 6 + 0.75);\n"
        "f(12, -3.5, &out);\n"
        "assert(out == -INFINITY);\n");
}

// ---- The tape ----

static const char counting_allocator[] =
    "#include <setjmp.h>\n#include <stdlib.h>\n"
    "static size_t calls, bytes;\n"
    "static jmp_buf failed;\n"
    "#define ADC_MALLOC(size) (calls++, bytes += (size), (size) >> 40 ? NULL : malloc(size))\n"
    "#define ADC_FAIL(message) longjmp(failed, 1)\n";

// Each round takes `count` doubles, a byte and a long double, and leaves a block to be freed.
static const char tape_user[] = "declare exported @f: double(int, unsigned_long)\n"
                                "function @f(%rounds: int, %count: unsigned_long) -> double {\n"
                                "  %tape: tape = tape_create\n"
                                "  %sum: double = for 0, %rounds, 0.0 (%i: int, %sum.1: double) {\n"
                                "    %many: double* = tape_take.zeroed %tape, %count\n"
                                "    %byte: char* = tape_take %tape, 1:unsigned_long\n"
                                "    %wide: long_double* = tape_take %tape, 1:unsigned_long\n"
                                "    store %byte, 1:char\n"
                                "    store %wide, 1:long_double\n"
                                "    %block: void* = malloc 8:unsigned_long\n"
                                "    tape_free %tape, %block\n"
                                "    tape_free %tape, 0:void*\n"
                                "    %next: double = for 0:unsigned_long, %count, %sum.1 "
                                "(%j: unsigned_long, %sum.2: double) {\n"
                                "      %0 = index %many, %j\n"
                                "      accumulate %0, 1.0\n"
                                "      %1: double = load %0\n"
                                "      %2 = add %sum.2, %1\n"
                                "      yield %2\n"
                                "    }\n"
                                "    tape_clear %tape\n"
                                "    yield %next\n"
                                "  }\n"
                                "  tape_destroy %tape\n"
                                "  yield %sum\n"
                                "}\n";

static void tape_allocates_little(Context *context) {
    run(context, counting_allocator, tape_user,
        "assert(f(0, 5) == 0 && calls == 0);\n"
        "assert(f(3, 0) == 0 && calls == 1 && bytes < 5000);\n"
        "calls = bytes = 0;\n"
        "assert(f(1, 100000) == 100000 && calls == 2 && bytes < 800000 + 9000);\n"
        "calls = 0;\n"
        "assert(f(50, 10000) == 500000 && calls == 3);\n");
}

static void tape_reports_failure(Context *context) {
    run(context, counting_allocator, tape_user,
        "if (!setjmp(failed))\n"
        "    return f(1, SIZE_MAX / 8 + 2), 1;\n"
        "assert(calls == 0 && bytes == 0);\n"
        "if (!setjmp(failed))\n"
        "    return f(1, 1UL << 40), 1;\n"
        "assert(calls == 1);\n");
}

static void tape_aligns_vectors(Context *context) {
    const char *source = run(context, "",
                             "declare exported @f: unsigned_long()\n"
                             "function @f() -> unsigned_long {\n"
                             "  %tape: tape = tape_create\n"
                             "  %lanes: double<8>* = tape_take %tape, 3:unsigned_long\n"
                             "  fill %lanes, 1, 192:unsigned_long\n"
                             "  %address: unsigned_long = convert %lanes\n"
                             "  tape_destroy %tape\n"
                             "  yield %address\n"
                             "}\n",
                             "assert(f() % 64 == 0);\n");
    assert_null(strstr(source, "garbage"));
}

// ---- Stack arrays ----

static void stack_arrays_last_as_long_as_their_pointers(Context *context) {
    const char *source = run(context, "",
                             "declare exported @f: double(unsigned_long)\n"
                             "function @f(%n: unsigned_long) -> double {\n"
                             "  %last: double* = for 0, 2, 0:double* (%i: int, %p: double*) {\n"
                             "    %brief: double* = stack_array %n\n"
                             "    %kept: double* = stack_array %n\n"
                             "    store %brief, 4.0\n"
                             "    copy %kept, %brief, 8:unsigned_long\n"
                             "    yield %kept\n"
                             "  }\n"
                             "  %0: double = load %last\n"
                             "  yield %0\n"
                             "}\n",
                             "assert(f(3) == 4);\n");
    assert_contains(source, "double brief[");
}

// ---- Headers ----

static void header_suits_c_and_cplusplus(Context *context) {
    Module *module = ir_parse(
        context, "struct $model {x: double}\n"
                 "declare exported @f: bool(int, double[\"n\"]*, double const* restrict, $model*)\n"
                 "function @f(%n: int, %a: double*, %new: double*, %this: $model*) -> bool {\n"
                 "  yield true\n"
                 "}\n");
    const char *header = emit_header(module, module->functions, "A test.", "out/f grad.h");
    assert_contains(header, "#ifndef ADC_GENERATED_F_GRAD_H\n");
    assert_contains(header, "double (*a)[n]");
    const char *program = format(
        context, "%s%sint main(void) { return sizeof f(1, 0, 0, (struct model *)0) != 1; }\n",
        header, header);
    assert_runs(context, "-std=c11 -pedantic", program);
    assert_runs(context, "-pedantic -x c++", program);
}

static void write_header(void *module) {
    emit_header(module, ((Module *)module)->functions, "A test.", "f.h");
}

static void header_needs_the_records_that_it_passes(Context *context) {
    Module *module = ir_parse(context, "struct $model {x: double}\n"
                                       "declare exported @f: void($model)\n"
                                       "function @f(%m: $model*) {\n  yield\n}\n");
    assert_false(context_try(context, write_header, module));
    assert_contains(context->last_diagnostic->message, "'struct model', which is in no header");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(floats_read_back_exactly),     TEST(integers_keep_their_types),
        TEST(strings_are_escaped),          TEST(comments_stay_comments),
        TEST(names_avoid_the_library),      TEST(const_follows_pointers_into_internal_functions),
        TEST(digamma_is_accurate),          TEST(small_helpers_match_libm),
        TEST(tape_allocates_little),        TEST(tape_reports_failure),
        TEST(tape_aligns_vectors),          TEST(stack_arrays_last_as_long_as_their_pointers),
        TEST(header_suits_c_and_cplusplus), TEST(header_needs_the_records_that_it_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

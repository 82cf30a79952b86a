"""The output means what the program means as it is built: by the linker, and by any compiler."""
import signal

import tools
from cli import SQUARE, CliTest

SLOPE = """#include <stdio.h>
double f_grad(double, double *);
%s
int main(void) { double d = 0; %s; double y = f_grad(3, &d); printf("%%g %%g", y, d); }"""


class Meaning(CliTest):
    def output_of(self, *sources, compiler=tools.GCC):
        tools.must_run(compiler, *sources, "-lm", "-o", "program", cwd=self.folder)
        return tools.must_run(self.folder / "program").stdout

    def at_three(self, source, *words, rest="", start=""):
        """The value and slope of `f`, in a program that also has `rest` and begins with `start`."""
        self.write("f.c", source)
        self.write("main.c", SLOPE % (rest, start))
        self.succeeds("grad", "f.c", "-f", "f", "-o", "g.c", *words)
        return self.output_of("main.c", "g.c", *["f.c"] * ("--embed" not in words))

    def refuses(self, message, source, *words, errors=1):
        self.write("f.c", source)
        self.fails(1, rf"f\.c:\d+:\d+: error: .*{message}", "grad", "f.c", "-f", "f", *words,
                   errors=errors)

    def messages(self, source):
        self.write("f.c", source)
        result = self.run_adc("grad", "f.c", "-f", "f")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr


class Linking(Meaning):
    USER = "double f(double x) { return source(x) * x; }"
    WEAK = "__attribute__((weak)) double source(double t) { return t; }\n" + USER

    def test_a_derivative_does_not_pass_through_a_weak_function(self):
        plain = "double source(double t) { return t; }\n" + self.USER
        for source in (self.WEAK, "#pragma weak source\n" + plain,
                       "double source(double) __attribute__((__weak__));\n" + plain):
            self.refuses("'source' is weak", source)

    def test_the_file_that_replaces_it_settles_that(self):
        strong = "double source(double t) { return t * t; }"
        self.write("strong.c", strong)
        self.assertEqual(self.at_three(self.WEAK, "strong.c", rest=strong), "27 27")

    def test_so_does_a_rule(self):
        self.assertEqual(self.at_three(self.WEAK, "--rule", "like:source=source"), "9 6")

    def test_other_weak_definitions_are_left_to_the_linker(self):
        source = """__attribute__((weak)) int count(void) { return 1; }
            __attribute__((weak)) const double scale = 1;
            void hook(void) __attribute__((weak));
            double f(double x) { if (hook) hook(); return count() * scale * x; }"""
        self.assertEqual(self.at_three(source), "3 1")
        rest = "int count(void) { return 2; } const double scale = 5;"
        self.assertEqual(self.at_three(source, rest=rest), "30 10")

    def test_labels_name_globals_and_functions(self):
        source = """extern int count; int count __asm__("count_") = 3;
            double cos(double) __asm__("own_cos");
            double f(double x) { return count * cos(1) * x * x; }"""
        rest = "double own_cos(double t) { return 2 * t; }"
        self.assertEqual(self.at_three(source, rest=rest), "54 36")

    def test_so_does_the_pragma_that_renames_them(self):
        source = """#pragma redefine_extname count count_
            int count(void); double f(double x) { return count() * x; }"""
        rest = "int count(void) { return 1; } int count_(void) { return 2; }"
        self.assertEqual(self.at_three(source, rest=rest), "6 2")

    def test_an_alias_is_the_variable_that_it_names(self):
        source = """double state[1]; extern double state_ __attribute__((alias("state")));
            double f(double x) { state[0] = x * x; return state_ * x; }"""
        self.assertEqual(self.at_three(source), "27 27")

    def test_others_can_change_static_data_through_its_alias(self):
        source = """static int count = 1; extern int count_ __attribute__((alias("count")));
            double f(double x) { return count * x; }"""
        for words in ([], ["--embed"]):
            self.assertEqual(self.at_three(source, *words, rest="extern int count_;",
                                           start="count_ = 2"), "6 2")

    def test_a_label_finds_the_definition(self):
        source = 'double law(double) __asm__("square"); double f(double x) { return law(x); }'
        self.assertEqual(self.at_three(source, "square.c", rest=SQUARE), "9 6")


class Overflow(Meaning):
    def test_builtins_give_what_the_compilers_own_do(self):
        types = ["signed char", "unsigned", "long long", "unsigned long long", "__int128"]
        calls = [f"{{ {r} r; bool o = __builtin_{op}_overflow(({x})a, ({y})b, &r); NOTE }}"
                 for op in ("add", "sub", "mul") for i, x in enumerate(types)
                 for j, y in enumerate(types) for r in (types[(i + 2 * j) % 5], types[2])]
        self.write("f.c", """#include <stdbool.h>
            #define NOTE hash = (hash * 31 + (unsigned long long)r) * 31 + o;
            unsigned long long f(long long a, long long b) { unsigned long long hash = 0;
            { int r; bool o = __builtin_smul_overflow(a, b, &r); NOTE }
            """ + "\n".join(calls) + "return hash; }")
        self.write("main.c", """#include <limits.h>
            #include <stdio.h>
            unsigned long long f(long long, long long), f_lower(long long, long long);
            int main(void) {
                long long v[] = {0, 1, -1, 2, -2, 127, -128, INT_MAX, INT_MIN, UINT_MAX, 1LL << 32,
                                 -(1LL << 32), 3037000500, LLONG_MAX, LLONG_MIN};
                int same = 0;
                for (int i = 0; i < 15 * 15; i++)
                    same += f(v[i / 15], v[i % 15]) == f_lower(v[i / 15], v[i % 15]);
                printf("%d", same);
            }""")
        self.succeeds("lower", "f.c", "-f", "f", "-o", "g.c")
        self.assertEqual(self.output_of("main.c", "f.c", "g.c"), "225")

    def test_signed_arithmetic_wraps_if_the_flags_say_so(self):
        source = """int big = 2147483647, small = -2147483647 - 1;
            double f(double x) {
                double y = big + 1 > big || -small > 0 ? 0 : x;
                for (int i = big - 1; i > 0; i++)
                    y *= x;
                for (int i = 0; i < (big + 2) * 2; i++)
                    y *= x;
                return y;
            }"""
        for flag in ("-fwrapv", "-fno-strict-overflow"):
            self.assertEqual(self.at_three(source, "--", flag), "243 405")

    def test_a_checked_size_builds_without_warnings(self):
        self.write("f.c", """#include <stdlib.h>
            double square(double x) {
                size_t bytes;
                if (__builtin_mul_overflow((size_t)x, sizeof x, &bytes))
                    abort();
                return (double)bytes * x;
            }""")
        self.assertEqual(self.slope_at_three("f.c"), 24)


class Addresses(Meaning):
    KINDS = "typedef struct { int id; } Kind; static const Kind quadratic = {1};\n"
    GIVEN = KINDS + "const Kind *kind = &quadratic;\n"
    COMPARED = (
        GIVEN + "double f(double x) { return kind == &quadratic ? x * x : x; }",
        GIVEN + """static int same(const Kind *a, const Kind *b) { return a == b; }
            double f(double x) { return same(kind, &quadratic) ? x * x : x; }""",
        KINDS + """int is_it(const Kind *k) { return k == &quadratic; }
            double f(double x) { return is_it(&quadratic) ? x * x : x; }""",
        """static const char token; const void *given = &token;
            static int same(const void *a, const void *b) { return a == b; }
            double f(double x) { return same(given, &token) ? x * x : x; }""",
        """static const int codes[2] = {0}; const int *code = codes + 1;
            double f(double x) { return code - codes == 1 ? x * x : x; }""",
        """static double law(double t) { return t; } double (*chosen)(double) = law;
            double f(double x) { return chosen == law ? x * x : x; }""",
    )

    def test_a_compared_address_needs_embedding(self):
        for source in self.COMPARED:
            with self.subTest(source):
                self.refuses("is static and known by its address", source)
                self.assertEqual(self.at_three(source, "--embed"), "9 6")

    def test_so_does_one_that_is_left_for_others_to_compare(self):
        self.refuses("'quadratic' is static", self.KINDS + """const Kind *last;
            int was_it(void) { return last == &quadratic; }
            double f(double x) { last = &quadratic; return x * x; }""")

    def test_so_does_a_key_into_a_library(self):
        source = """static const char key; void put(const void *, int); int get(const void *);
            void init(void) { put(&key, 2); } double f(double x) { return get(&key) * x; }"""
        rest = """const void *held; int value; void init(void);
            void put(const void *k, int v) { held = k, value = v; }
            int get(const void *k) { return k == held ? value : 0; }"""
        self.refuses("'key' is static and known by its address", source)
        self.assertEqual(self.at_three(source, "--embed", rest=rest, start="init()"), "6 2")

    def test_a_copy_does_where_no_other_address_can_meet_it(self):
        self.assertEqual(self.at_three(self.KINDS + """static const double table[2] = {1, 0};
            const double *get(void) { return table; }
            double f(double x) {
                const Kind *k = x > 0 ? &quadratic : 0;
                double sum = 0;
                for (const double *p = table; p != table + 2; p++)
                    sum += *p * x;
                return k == &quadratic ? sum * x : x;
            }"""), "9 6")


class Libraries(Meaning):
    PLANS = """typedef struct plan *Plan;
        Plan make_plan(double *in, double *out);
        void execute(const Plan), keep(double *), run(void), say(const char *);
        double total(void), draw(Plan);
        int pick(Plan, int);
        """

    def setUp(self):
        super().setUp()
        self.write("system/library.h", self.PLANS)

    def test_libc_is_known_by_exact_name(self):
        for name in ("stress", "atom", "wcs_grid", "omp_get_more"):
            self.write("system/own.h", f"void {name}_set(double); double {name}_total(void);")
            self.refuses(name, f"""#include <own.h>
                double f(double x) {{ {name}_set(x * x); return {name}_total() + x; }}""",
                         "--", "-isystem", "system", errors=2)

    def test_a_library_may_have_kept_a_pointer(self):
        work = "in[0] = x; execute(plan); return out[0] + x; }"
        for source in (
                """static double in[1], out[1]; static Plan plan;
                void init(void) { plan = make_plan(in, out); } double f(double x) {""" + work,
                "static double *in, *out; void init(double *a, double *b) { in = a; out = b; }"
                "double f(Plan plan, double x) {" + work,
                "double in[1], out[1]; Plan plan; double f(double x) {" + work,
                "double f(Plan plan, double *in, double *out, double x) {" + work,
                """static double in[1]; void init(void) { keep(in); }
                double f(double x) { in[0] = x; run(); return in[0]; }""",
                """static double in[1]; void init(void) { keep(in); }
                double f(double x) { in[0] = x; return total() + x; }"""):
            with self.subTest(source):
                self.refuses("may have kept a pointer to", "#include <library.h>\n" + source,
                             "--embed", "--", "-isystem", "system")

    def test_what_it_changes_there_is_not_read_again(self):
        source = self.PLANS + """static double weight[1]; void init(void) { keep(weight); }
            double f(double x) {
                double y = x;
                for (int i = 0; i < 3; i++) { run(); y *= weight[0]; }
                return y;
            }"""
        rest = "void init(void); double *p; void keep(double *q) { p = q; } void run(void) { ++*p; }"
        self.assertEqual(self.at_three(source, "--embed", rest=rest, start="init()"), "18 6")

    def test_loggers_and_generators_are_left_alone(self):
        self.assertEqual(self.messages(self.PLANS + """void f(Plan state, const double *x, double *y) {
            say("start"); y[0] = x[pick(state, 2)] * draw(state); say("end"); }"""), "")


class ExportedTables(Meaning):
    SOURCE = """struct curve { double (*at)(double); };
        static double square(double x) { return x * x; }
        static const struct curve parabola = {square};
        const struct curve *chosen = &parabola;
        double f(double x) { return chosen->at(x); }"""
    OTHER = """struct curve { double (*at)(double); };
        extern const struct curve *chosen;
        static double triple(double x) { return 3 * x; }
        static const struct curve line = {triple};
        %s void choose(void) { chosen = &line; }"""

    def test_a_table_that_other_code_replaces_is_not_taken_for_the_first(self):
        self.assertEqual(self.at_three(self.SOURCE, rest=self.OTHER % ""), "9 6")
        for attribute, start in (("", "choose()"), ("__attribute__((constructor))", "")):
            self.write("main.c", SLOPE % (self.OTHER % attribute, start))
            tools.must_run(tools.GCC, "main.c", "g.c", "f.c", "-o", "program", cwd=self.folder)
            result = tools.run(self.folder / "program")
            self.assertEqual(result.returncode, -signal.SIGABRT)
            self.assertIn("f.c:5: a call through a pointer", result.stderr)


class Puns(Meaning):
    def test_a_pointer_that_went_further_as_a_double_is_not_followed(self):
        self.write("f.c", """typedef union { double real; const double *pointer; } Word;
            double f(double x) {
                Word a = {.pointer = &x}, b;
                double held[2] = {a.real, a.real};
                b.real = held[x > 0];
                return x < -9 ? x : *b.pointer * x;
            }""")
        self.write("main.c", SLOPE % ("", ""))
        self.succeeds("grad", "f.c", "-o", "g.c")
        tools.must_run(tools.GCC, "main.c", "g.c", "-o", "program", cwd=self.folder)
        result = tools.run(self.folder / "program")
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertIn(".c:6: a pointer was copied as a floating value", result.stderr)
        self.refuses("would abort whenever it is called: a pointer was copied",
                     self.read("f.c").replace("x < -9 ? x : ", ""))


class Order(Meaning):
    STACK = """#include <math.h>
        #include <stdlib.h>
        typedef struct { double v[8]; int n, calls; } Stack;
        static double pop(Stack *s) { return s->v[--s->n]; }
        static double top(const Stack *s) { return s->v[s->n - 1]; }
        static double take(Stack *s) { return 2 * pop(s); }
        static double counted(Stack *s, double x) { s->calls++; return x; }
        static double two(double a, double b) { return a - b; }
        double f(double x) { Stack s = {{x, x, x}, 3}, t = s; return x * %s; }"""

    def test_operands_that_share_what_one_changes_get_a_warning(self):
        for expression in ("pow(pop(&s), pop(&s))", "two(top(&s), 1 + take(&s))",
                           "two(s.n, pop(&s))", "(s.n + pop(&s))", "two(rand(), rand())"):
            with self.subTest(expression):
                self.assertRegex(self.messages(self.STACK % expression),
                                 r"f\.c:9:\d+: warning: one \w+ changes .* order that C leaves open")

    def test_others_get_none(self):
        for expression in ("pow(pop(&s), pop(&t))", "two(top(&s), top(&s))", "(pop(&s) - pop(&s))",
                           "two(s.calls, pop(&s))", "two(counted(&s, x), counted(&s, 1))",
                           "(s.n += pop(&s))"):
            with self.subTest(expression):
                self.assertEqual(self.messages(self.STACK % expression), "")


class CompilerMacros(Meaning):
    CHOICE = "%s\n#define G(x) %s\n#else\n#define G(x) (x)\n#endif\ndouble f(double x) { return G(x); }"

    def test_a_formula_that_they_choose_gets_a_warning(self):
        for source in (
                self.CHOICE % ("#if defined(__GNUC__) && __GNUC__ >= 5", "((x) * (x))"),
                self.CHOICE % ("#ifndef __clang__", "exp(x)"),
                self.CHOICE % ("#ifdef FP_FAST_FMA", "fma(x, x, 1)"),
                self.CHOICE % ("#ifdef __SANITIZE_ADDRESS__", "2"),
                self.CHOICE % ("#define GCC (__GNUC__ * 100)\n#if GCC > 800", "-(x)"),
                self.CHOICE % ("#if __GNUC__ > 4\n#define NEW\n#endif\n#ifdef NEW", "2"),
                "double f(double x) {\n#ifdef __clang__\nx *= x;\n#endif\nreturn x; }"):
            with self.subTest(source):
                self.assertRegex(self.messages(source), r"f\.c:\d:1: warning: .* depend on the compiler")

    def test_hints_and_tests_that_compilers_agree_on_get_none(self):
        for source in (self.CHOICE % ("#if defined(__GNUC__) && __GNUC__ >= 3", "((x) * (x))"),
                       self.CHOICE % ("#ifdef __GNUC__", "((x) * (x))"),
                       self.CHOICE % ("#if __GNUC__ >= 5", "__builtin_expect(x, 1)")):
            with self.subTest(source):
                self.assertEqual(self.messages(source), "")

"""adc expand keeps the user's text, and refuses at its line whatever would not link or be wrong."""
import re

import tools
from cli import CliTest

OPENING = """#include <stdio.h>
#include <stdlib.h>
extern int enzyme_const, enzyme_out, enzyme_dup, enzyme_dupv, enzyme_width, enzyme_tape;
extern int enzyme_allocated, enzyme_nofree, enzyme_primal_return, enzyme_buffer, enzyme_trace;
extern int enzyme_active_return, enzyme_const_return, enzyme_duptrace, enzyme_active_rand_var;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...), __enzyme_reverse(void *, ...);
void *__enzyme_augmentfwd(void *, ...), *__enzyme_truncate_op_func(void *, ...);
double __enzyme_fwdsplit(void *, ...), __enzyme_batch(void *, ...), __enzyme_trace(void *, ...);
double __enzyme_sample(void *, ...), __enzyme_observe(double, ...);
double f(double x) { return x * x; }
void g(double *x) { *x *= *x; }
void count(long n) { (void)n; }
"""
LINE = OPENING.count("\n") + 1


def use(call):
    return f"void use(double x, double *p, void *tape) {{ {call}; }}"


class Refusals(CliTest):
    def refuses(self, cases):
        for text, message in cases:
            with self.subTest(text):
                self.write("bad.c", OPENING + text + "\n")
                self.fails(1, rf"bad\.c:{LINE}:\d+: error: .*{re.escape(message)}",
                           "expand", "bad.c", "-o", "out.c")

    def test_arguments(self):
        self.refuses((use(call), message) for call, message in [
            ("__enzyme_autodiff(f)", "too few arguments to __enzyme_autodiff: 'x' of 'f' is missing"),
            ("__enzyme_autodiff(g, p)", "the shadow of 'x' is missing"),
            ("__enzyme_autodiff(f, x, 1.0)", "too many arguments to __enzyme_autodiff: 1 is left"),
            ("__enzyme_autodiff(g, p, x)", "has the type 'double *', but this is 'double'"),
            ("float d[1]; __enzyme_autodiff(g, p, d)", "has the type 'double *', but this is 'float *'"),
            ("__enzyme_fwddiff(f, x, enzyme_const)", "expected the shadow of 'x', not 'enzyme_const'"),
            ("__enzyme_augmentfwd(f, x); __enzyme_reverse(f, x, 1.0)", "the tape is missing"),
        ])

    def test_markers(self):
        self.refuses((use(call), message) for call, message in [
            ("extern int enzyme_dupe; __enzyme_autodiff(g, enzyme_dupe, p, p)",
             "unknown marker 'enzyme_dupe'; did you mean 'enzyme_dup'?"),
            ("x = enzyme_dup", "the marker 'enzyme_dup' can only be an argument"),
            ("__enzyme_autodiff(f, enzyme_nofree, x)", "does not apply to __enzyme_autodiff"),
            ("__enzyme_autodiff(f, x, enzyme_width)", "'enzyme_width' must be followed by a value"),
            ("__enzyme_autodiff(f, enzyme_width, 2, enzyme_width, 2, x)", "given more than once"),
            ("__enzyme_autodiff(f, enzyme_width, rand(), x)", "the width must be a constant"),
            ("__enzyme_autodiff(f, enzyme_width, 0, x)", "the width is from 1 to 64, not 0"),
            ("__enzyme_autodiff(g, enzyme_out, p)", "enzyme_out: 'x' is not a floating value"),
            ("__enzyme_fwddiff(f, enzyme_out, x)", "has no adjoint in forward mode"),
            ("__enzyme_autodiff(f, enzyme_dup, x, x)", "its adjoint is a result"),
            ("__enzyme_autodiff(count, enzyme_dup, 1L, 1L)", "is an integer, which has no shadow"),
            ("__enzyme_fwddiff(f, enzyme_dupv, 8, x, x)", "enzyme_dupv: 'x' is not a pointer"),
            ("__enzyme_batch(f, enzyme_buffer, 8, x)", "enzyme_buffer: 'x' is not a pointer"),
            ("__enzyme_autodiff(g, enzyme_active_return, p, p)", "'g' returns no floating value"),
            ("__enzyme_autodiff(f, enzyme_active_return, enzyme_const_return, x)",
             "more than one activity"),
        ])

    def test_markers_that_would_pass_for_numbers(self):
        self.refuses([
            ("int enzyme_const;" + use("int m = enzyme_const; __enzyme_fwddiff(f, m, x)"),
             "the marker 'enzyme_const' can only be an argument"),
            ("int enzyme_cosnt = 0;" + use("__enzyme_fwddiff(f, enzyme_cosnt, x)"), "unknown marker"),
            (use("enum { enzyme_const }; __enzyme_fwddiff(f, enzyme_const, x)"), "must be a variable"),
        ])
        self.write("good.c", OPENING + "int enzyme_const, enzyme_units = 3;"
                   + use("(void)enzyme_const; __enzyme_fwddiff(f, enzyme_units, x)"))
        self.succeeds("expand", "good.c")

    def test_integers_that_hide_floats(self):
        self.refuses((f"double h(long *n) {{ {body} }}" + use("__enzyme_autodiff(h, enzyme_dup, p, p)"),
                      "'n' points to integers, which have no shadows") for body in [
            "return *(double *)n;", "double x; __builtin_memcpy(&x, n, 8); return x;",
            "return *(double *)n[1];"])
        self.write("good.c", OPENING + """
            static void copy(void *to, void *from, int size) { __builtin_memcpy(to, from, size); }
            double h(double *x, int *n) { double y; int k; copy(&y, x, 8); copy(&k, n, 4); return y * k; }
            """ + use("__enzyme_autodiff(h, p, p, tape, tape)"))
        self.succeeds("expand", "good.c")

    def test_targets_and_names(self):
        self.refuses([
            (use("__enzyme_autodiff(tape, x)"), "is not a known function"),
            (use("void *t = f; if (x) t = g; __enzyme_autodiff(t, x)"), "is not a known function"),
            ("double h(double);" + use("__enzyme_autodiff(h, x)"), "'h' is declared but not defined"),
            (use("__enzyme_autodiff(printf, p)"), "'printf' takes variable arguments"),
            ("void __enzyme_batch0(void);" + use("__enzyme_batch0()"), "takes a function first"),
            ("double h(double x) { return x * __enzyme_autodiff(h, x); }",
             "this call is part of the function that it transforms"),
            ("void *__enzyme_virtualreverse(void *);" + use("__enzyme_virtualreverse(f)"),
             "'__enzyme_virtualreverse' is not supported"),
            ("void *entry = __enzyme_autodiff;", "can only be called by name"),
            ("void *__enzyme_shadow_global[] = {0, 0};", "'__enzyme_shadow_global' is not supported"),
        ])

    def test_results_and_tapes(self):
        self.refuses([
            ("int __enzyme_autodiff_i(void *, ...);" + use("__enzyme_autodiff_i(f, x)"),
             "gives (double) here, which its declared result 'int' cannot take"),
            ("struct one { double a; } __enzyme_autodiff1(void *, ...);"
             + use("__enzyme_autodiff1(f, enzyme_primal_return, x)"), "gives (double, double)"),
            ("void *h(double *x) { return x; }" + use("__enzyme_augmentfwd(h, p, p)"),
             "'h' returns a void pointer"),
            (use("__enzyme_augmentfwd(g, enzyme_allocated, 1, enzyme_tape, tape, p, p)"),
             "the tape needs 8 bytes, but has 1"),
            (use("__enzyme_augmentfwd(g, p, p); __enzyme_reverse(g, enzyme_const, p, tape)"),
             "no __enzyme_augmentfwd in these files makes a tape for 'g'"),
            ("void h(double **x) { **x *= 2; }" + use("__enzyme_augmentfwd(h, p, p);"
             "__enzyme_reverse(h, p, p, tape); __enzyme_fwdsplit(h, p, p, tape)"),
             "cannot tell whether this tape is for"),
        ])

    def test_registrations(self):
        forward = "struct d { double v, d; } h(double x, double d) { return (struct d){x, d}; }"
        self.refuses([
            ("void *__enzyme_register_gradient[] = {f, f};", "must be initialised with {f, aug, rev}"),
            ('void *__enzyme_register_gradient[] = {f, f, f, "byref_1"};', "has no parameter 1"),
            ("void *__enzyme_register_gradient[] = {f, f, f};", "'f' must take (double, double)"),
            ("void h(double x, double d) {} void *__enzyme_register_derivative[] = {f, h};",
             "'h' must return a struct of the result and its tangent"),
            (forward + "void *__enzyme_register_derivative[] = {f, h, f, h};", "already has a rule"),
            (forward + "void *__enzyme_register_derivative[] = {f, h}, *__enzyme_inactivefn = f;",
             "'f' is given more than one derivative"),
            (forward + "void *__enzyme_register_derivative[] = {f, h};"
             + use("__enzyme_fwddiff(f, enzyme_width, 2, x, x, x)"), "one direction at a time"),
            (forward + "void *__enzyme_register_derivative[] = {h, h};", "as it returns a struct"),
            ("struct d { double v; }; void h(struct d s) {} void *__enzyme_register_gradient[] = {h, h, h};",
             'must take its parameter 0 by address, with "byref_0"'),
            ('void *__enzyme_allocation_like[] = {f, 0, "-1", g};', "must take an integer"),
            ("void *__enzyme_inactivefn;" + use("__enzyme_inactivefn = f"), "must be initialised with"),
            ("double d, v __attribute__((enzyme_shadow(d)));", "'enzyme_shadow' is not supported"),
            (use("__attribute__((__enzyme_inactive__)) double y"), "only to a function or a global"),
            (use("__attribute__((enzyme_inactive)) double y"), "only to a function or a global"),
        ])

    def test_truncating_and_tracing(self):
        self.refuses((use(call), message) for call, message in [
            ("__enzyme_truncate_op_func(f, 48, 32)", "the source width is 16, 32 or 64, not 48"),
            ("__enzyme_truncate_op_func(f, 32, 64)", "cannot truncate float"),
            ("__enzyme_truncate_op_func(f, 64, 64)", "the same as the source's"),
            ("__enzyme_truncate_op_func(f, 64, 1, 1)", "at least 2 exponent bits"),
            ("__enzyme_trace(f, enzyme_trace, tape, x)", "needs the function '__enzyme_insert_"),
            ("__enzyme_trace(f, enzyme_active_rand_var, p, x)", "must be a constant string"),
            ('__enzyme_sample(f, tape, "a", x)', "the density is not a known function"),
            ('__enzyme_sample(f, f, "a", x)', "the sampler 'f' and the density 'f' disagree"),
            ('__enzyme_observe(x, g, "a")', "the density 'g' must be declared as"),
        ])

    def test_attributes_that_would_be_lost(self):
        self.refuses([
            ("[[enzyme::inactive]] double h(double);", "'inactive' is not supported in this spelling"),
            ("__attribute__((enzyme_inactive_val)) double h(double);", "'inactive_val' is not"),
            ('void h(void) { _Pragma("enzyme checkpoint") }', "goes in front of a 'for' loop")])

    def test_a_refusal_within_the_target_names_the_call(self):
        self.write("bad.c", OPENING + "double h(double x, double *w) { w[rand()] = x; return *w; }\n"
                   + use("__enzyme_autodiff(h, x, enzyme_const, p)"))
        self.fails(1, rf"(?s)pass 'w' with enzyme_dup.*bad\.c:{LINE + 1}:\d+: note: for this call",
                   "expand", "bad.c")

    def test_a_call_in_a_system_header(self):
        self.write("system/slope.h", OPENING + use("__enzyme_autodiff(f, x)"))
        self.write("bad.c", "#include <slope.h>\n")
        self.fails(1, rf"slope\.h:{LINE}:\d+: error: cannot expand a call in a system header",
                   "expand", "bad.c", "--", "-isystem", "system")

    def test_options_of_other_commands(self):
        self.fails(2, "-f does not apply to 'expand'", "expand", "square.c", "-f", "square")
        self.fails(2, "--header does not apply", "expand", "square.c", "--header", "square.h")


class Output(CliTest):
    def build(self, source, *options):
        self.write("program.c", source)
        self.succeeds("expand", "program.c", "-o", "out.c", *options)
        tools.must_run(tools.GCC, *tools.WARNINGS, "out.c", "-lm", "-o", "out", cwd=self.folder)
        return self.folder / "out"

    def test_the_text_stays_as_it_was(self):
        lines = (OPENING + """/* caf\xe9: __enzyme_autodiff(f, enzyme_out, 1.0) */
            int main(void) {
                double slope = __enzyme_autodiff(f,
                    enzyme_out, 3.0); // enzyme_out
                printf("%g %s:%d enzyme_out", slope, __FILE__, __LINE__);
            }""").split("\n")
        program = self.build(b"\xef\xbb\xbf" + "\r\n".join(lines).encode("latin-1"))
        self.assertEqual(tools.must_run(program).stdout, f"6 program.c:{LINE + 4} enzyme_out")
        output = (self.folder / "out.c").read_text("latin-1").split("\n")
        self.assertEqual([line for line in lines if line not in output], lines[LINE + 1:LINE + 3])
        self.assertNotIn("enzyme", tools.must_run("nm", program).stdout)

    def test_a_compiler_finds_the_source(self):
        path = self.write("src/program.c", OPENING + use("int idle; __enzyme_autodiff(f, x)"))
        self.assertNotIn(str(self.folder), self.succeeds("expand", path))
        self.succeeds("expand", "src/program.c", "-o", "out.c")
        result = tools.must_run(tools.GCC, "-Wall", "-c", "out.c", cwd=self.folder)
        self.assertRegex(result.stderr, rf"(?m)^src/program\.c:{LINE}:\d+: warning: unused variable")

    def test_a_file_with_no_calls(self):
        self.assertIn(self.read("square.c"), self.succeeds("expand", "square.c"))

    def test_options(self):
        program = self.build(OPENING + """double h(double x) { return x * f(x) * FACTOR; }
            int main(void) { printf("%g", __enzyme_autodiff(h, 2.0)); }""", "--const", "f", "-DFACTOR=3")
        self.assertEqual(tools.must_run(program).stdout, "12")

    def test_checkpoints_bound_the_tape(self):
        spellings = ['#pragma enzyme checkpoint("revolve", 16)', "LOOP(16)", "[[enzyme::checkpoint]]",
                     '__attribute__((enzyme_checkpoint("binomial", 9)))']
        self.write("program.c", """#include <math.h>
            #include <stdlib.h>
            #define ADC_MALLOC(size) ((size) < 50000 ? malloc(size) : NULL)
            #define PRAGMA(text) _Pragma(#text)
            #define LOOP(count) PRAGMA(enzyme checkpoint("periodic", count))
            double __enzyme_autodiff(void *, ...);\n""" + "".join(
            f"""static double orbit{i}(double x, long steps) {{\n{spelling}
                for (long i = 0; i < steps; i++) x += 1e-5 * sin(x);
                return x; }}
            static int is_wrong{i}(void) {{ return fabs(__enzyme_autodiff(orbit{i}, 0.5, 100000L) -
                sin(orbit{i}(0.5, 100000L)) / sin(0.5)) > 1e-4; }}\n"""
            for i, spelling in enumerate(spellings)) +
            "int main(void) { return is_wrong0() || is_wrong1() || is_wrong2() || is_wrong3(); }")
        said = self.run_adc("expand", "program.c", "--explain", "-o", "out.c", "--", "-std=c2x").stderr
        self.assertEqual(re.findall(r"at most (\d+) snapshots", said), ["16", "16", "64", "9"])
        tools.must_run(tools.GCC, "-Wall", "-Werror", "out.c", "-lm", "-o", "out", cwd=self.folder)
        tools.must_run(self.folder / "out")

    def test_a_forward_rule_gives_way_to_a_constant_pointer(self):
        self.write("program.c", OPENING + """void scale(double *x, const double *by) { *x *= *by; }
            void rule(double *x, double *dx, double *by, double *d_by) { *dx = *d_by; }
            void *__enzyme_register_derivative[] = {scale, rule};
            double h(double x, const double *by) { scale(&x, by); return x; }
            int main(void) { return __enzyme_fwddiff(h, 1.0, 2.0, enzyme_const, &(double){3}); }""")
        result = self.run_adc("expand", "program.c", "-o", "out.c")
        self.assertRegex(result.stderr, rf"^program.c:{LINE + 4}:\d+: warning: the rule for 'scale' needs")
        tools.must_run(tools.GCC, "out.c", "-o", "out", cwd=self.folder)
        self.assertEqual(tools.run(self.folder / "out").returncode, 6)

    def test_a_tape_that_is_misused_fails(self):
        program = self.build(OPENING + """int main(int count, char **words) {
            double x = 1, first = 0, second = 0;
            void *tape = __enzyme_augmentfwd(g, &x, &first), *other = __enzyme_augmentfwd(f, x);
            if (*words[1] == 's') __enzyme_reverse(g, &x, &second, tape);
            if (*words[1] == 'a') __enzyme_reverse(g, enzyme_allocated, count, &x, &first, tape);
            __enzyme_reverse(g, &x, &first, *words[1] == 'o' ? other : NULL);
        }""")
        for word, message in {"shadow": "the shadow of 'x' is not the one", "allocated": "too few bytes",
                              "other": "of another function", "null": "a null pointer"}.items():
            result = tools.run(program, word)
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(result.stderr, rf"\.c:\d+: .*{message}.*; ")

"""All the files of a library's folder as input."""
import tools
from cli import CliTest

FOLDER = {
    # A template, which is not C by itself, and the file that makes two functions of it.
    "power_source.c": "NUMBER NAME(NUMBER x) { return x * x; }\n",
    "power.c": """#define NUMBER double
        #define NAME power
        #include "power_source.c"
        #undef NUMBER
        #undef NAME
        #define NUMBER float
        #define NAME power_float
        #include "power_source.c"
        """,
    # A part that is valid C, and whose names its includer therefore has too.
    "part.c": "double part(double x) { return 5 * x; }\n",
    "whole.c": '#include "part.c"\ndouble whole(double x) { return part(x) + x; }\n',
    # A file that is compiled twice, under two names.
    "scale.c": "#ifndef K\n#define K 2\n#endif\ndouble scale(double x) { return K * x; }\n",
    "scale_more.c": '#define K 7\n#define scale scale_more\n#include "scale.c"\n',
    "user.c": """double power(double), whole(double), scale(double), scale_more(double);
        double f(double x) { return power(x) + whole(x) + scale(x) + scale_more(x); }
        """,
}
SLOPE = 6 + 6 + 2 + 7


class Folders(CliTest):
    def setUp(self):
        super().setUp()
        for name, text in FOLDER.items():
            self.write(name, text)

    def test_included_files_are_read_where_they_are_included(self):
        for words in ((), ("--embed",)):
            self.assertEqual(self.slope_at_three(*FOLDER, "-f", "f", *words, name="f"), SLOPE)

    def test_check_compiles_no_fragment(self):
        self.succeeds("check", *FOLDER, "-f", "f")

    def test_a_fragment_without_its_includer_is_an_error(self):
        self.fails(1, "unknown type name 'NUMBER'", "grad", "power_source.c", "user.c", errors=2)

    def test_programs_keep_the_names_that_they_share(self):
        for name in "one.c", "two.c":
            self.write(name, """int failures = 0;
                double scale(double x) { failures++; return 100 * x; }
                int main(void) { return scale(1) < 0; }""")
        self.assertEqual(self.slope_at_three("one.c", *FOLDER, "two.c", "-f", "f", name="f"), SLOPE)
        self.fails(1, "'scale' is defined in more than one file", "grad", "one.c", *FOLDER)


class Solvers(CliTest):
    def test_a_check_of_the_arguments_does_not_double_the_solver(self):
        stages = "for (int i = 1; i < size; i++) y[i] += h * y[i] * y[i - 1];\n" * 50
        lengths = []
        for check in "", "if ((dt < 0 && h > 0) || (dt > 0 && h < 0)) return 1;":
            self.write("run.c", f"""
                extern int size;
                static int step(double *t, double dt, double h, double *y) {{
                    {check}
                    h = dt < h ? dt : h;
                    {stages}
                    *t += h;
                    return y[0] > 9;
                }}
                int run(double *t, double end, double h, int sign, double *y) {{
                    while (sign * (end - *t) > 0)
                        if (step(t, end - *t, h, y))
                            return 1;
                    return 0;
                }}""")
            lengths.append(self.succeeds("jvp", "run.c", "--out", "t,y").count("\n"))
        self.assertLess(lengths[1], 1.5 * lengths[0])


class Idioms(CliTest):
    def test_only_the_method_that_a_handle_names_is_differentiated(self):
        self.write("methods.c", """struct method { double (*apply)(double); };
            double unseen(double);
            static double cube(double x) { return x * x * x; }
            static double other(double x) { return unseen(x); }
            static const struct method cube_table = {cube}, other_table = {other};
            const struct method *cubic = &cube_table, *another = &other_table;
            double f(double x) { return cubic->apply(x); }""")
        self.succeeds("grad", "methods.c", "-f", "f", "--embed")  # With no warning about `unseen`.
        self.write("unseen.c", "double unseen(double x) { return x; }")
        self.assertEqual(self.slope_at_three("methods.c", "unseen.c", "-f", "f", "--embed",
                                             name="f"), 27)
        self.write("main.c", """#include <stdlib.h>
            #define ADC_FAIL(message) exit(0)
            #include "slope_grad.c"
            int main(void) { double d = 0; cubic = another; f_grad(3, &d); return 1; }""")
        tools.must_run(tools.GCC, "main.c", "-o", "main", cwd=self.folder)
        tools.must_run(self.folder / "main")

    def test_a_tests_own_error_handler_is_no_obstacle(self):
        self.write("library.c", """void (*on_error)(int);
            double f(double x) { if (x < 0 && on_error) on_error(1); return x * x; }""")
        self.write("test.c", """extern void (*on_error)(int);
            static int errors;
            static void count(int code) { errors += code; }
            int main(void) { on_error = count; return errors; }""")
        self.succeeds("grad", "library.c", "test.c", "-f", "f", "-o", "f_grad.c")
        self.write("main.c", """extern void (*on_error)(int);
            double f_grad(double, double *);
            static int seen;
            static void note(int code) { seen = code; }
            int main(void) {
                double d = 0;
                on_error = note;
                f_grad(-3, &d);
                return d != -6 || !seen;
            }""")
        tools.must_run(tools.GCC, "main.c", "library.c", "f_grad.c", "-o", "main", cwd=self.folder)
        tools.must_run(self.folder / "main")

    def test_a_logger_leaves_the_globals_alone(self):
        self.write("log.c", """#include <stdarg.h>
            #include <stdio.h>
            static void start_line(void) { fputs("note: ", stderr); }
            void report(const char *format, ...) {
                start_line();
                va_list arguments;
                va_start(arguments, format);
                vfprintf(stderr, format, arguments);
                va_end(arguments);
            }
            double level;
            double f(double x) {
                level = x * x;
                report("level %g\\n", level);
                return level * x;
            }""")
        self.succeeds("grad", "log.c", "-f", "f")
        self.assertEqual(self.slope_at_three("log.c", "-f", "f", "--embed", name="f"), 27)

    def test_a_predicate_may_return_a_wider_integer(self):
        self.write("f.c", """typedef unsigned char (*Test)(const void *);
            static int is_large(const double *x) { return *x > 2; }
            static int is_small(const double *x) { return *x < 1; }
            static const Test tests[] = {(Test)(void (*)(void))is_large,
                                         (Test)(void (*)(void))is_small};
            double f(double x) {
                double y = x;
                for (int i = 0; i < (int)x; i++)
                    if (tests[i % 2](&y))
                        y *= x;
                return y;
            }""")
        self.assertEqual(self.slope_at_three("f.c", "--embed", name="f"), 27)

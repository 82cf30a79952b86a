"""adc reads the source for the target after --, and its output says which machines it suits."""
import tools
from cli import CliTest

WINDOWS, APPLE, ARM32 = "x86_64-pc-windows-msvc", "arm64-apple-macos14", "arm-none-eabi"
SHAPE = """#include <stddef.h>
void get_shape(ptrdiff_t *shape);
double f(const double *x) { ptrdiff_t shape[2]; get_shape(shape); return x[shape[0]] * x[shape[1]]; }
"""


class Machines(CliTest):
    def errors_on(self, target):
        return tools.run(tools.CLANG, f"--target={target}", "-ffreestanding", "-nostdlibinc",
                         *tools.WARNINGS, "-fsyntax-only", "out.c", cwd=self.folder).stderr

    def test_output_suits_its_target_and_refuses_another(self):
        for source, target, other in (
                (SHAPE, WINDOWS, APPLE), (SHAPE, APPLE, WINDOWS), (SHAPE, ARM32, APPLE),
                ("double f(double x) { return x * sizeof(long double); }", APPLE, "x86_64-linux"),
                ("double f(double x) { return x * 0.1L; }", "x86_64-linux", APPLE),
                ("double f(double x, char c) { return x * c; }", "aarch64-linux", APPLE)):
            with self.subTest(source, target=target):
                self.write("m.c", source)
                self.succeeds("grad", "m.c", "--portable", "-o", "out.c", "--", f"--target={target}")
                self.assertEqual(self.errors_on(target), "")
                self.assertIn("static assertion failed", self.errors_on(other))

    def test_the_target_picks_the_branch(self):
        self.write("m.c", "double f(double x) {\n#ifdef __APPLE__\nx *= 7;\n#endif\nreturn x * x; }")
        self.assertEqual(self.slope_at_three("m.c", "--", f"--target={APPLE}", name="f"), 294)

    def test_an_unsigned_char_is_still_text(self):
        self.write("m.c", """#include <stdio.h>
            struct reading { double value; char label[32]; };
            double f(double x) {
                struct reading r = {x * x};
                snprintf(r.label, sizeof r.label, "%.1f", r.value);
                puts(r.label);
                return r.value;
            }
            double g(const char *name, double x) { return name[0] * x; }""")
        self.succeeds("grad", "m.c", "-o", "out.c", "--header", "out.h", "--", "-funsigned-char")
        self.write("main.cc", """#include "out.h"
            int main() { double d = 0; f_grad(3, &d); g_grad("\\310", 1, &d); return d != 206; }""")
        tools.must_run(tools.GCC, "-funsigned-char", "main.cc", "out.c", "-lm", cwd=self.folder)
        self.assertEqual(tools.must_run(self.folder / "a.out").stdout, "9.0\n")

    def test_a_va_list_that_is_a_plain_pointer_stays_out_of_compiled_code(self):
        self.write("m.c", """#include <stdarg.h>
            double (*hook)(va_list);
            static double first(int n, ...) {
                va_list list; va_start(list, n); double y = va_arg(list, double) * TAIL; return y;
            }
            double f(double x) { return first(1, x, 2.0); }""")
        self.assertEqual(self.slope_at_three("m.c", "-DTAIL=va_arg(list, double)", "--",
                                             f"--target={APPLE}", name="f"), 2)
        result = self.run_adc("grad", "m.c", "-DTAIL=hook(list)", "--", f"--target={APPLE}")
        self.assertEqual(result.returncode, 1)

    def test_other_libraries_names_for_errno(self):
        for name in ("_errno", "__errno"):
            self.write("m.c", f"""#include <math.h>
                int *{name}(void);
                double f(double x) {{ *{name}() = 0; (void)exp(1000 * x); return *{name}() ? 7 * x : x; }}""")
            self.write("main.c", f"""#include <errno.h>
                double f_grad(double, double *);
                int *{name}(void) {{ return &errno; }}
                int main(void) {{ double d = 0; f_grad(3, &d); return d != 7; }}""")
            self.succeeds("grad", "m.c", "-o", "out.c")
            tools.must_run(tools.GCC, "main.c", "out.c", "-lm", cwd=self.folder)
            tools.must_run(self.folder / "a.out")

    def test_classifying_through_the_library_is_no_side_effect(self):
        self.write("m.c", """#include <math.h>
            double f(double x) {
                for (int i = 0; i < 2; i++)
                    x *= (fpclassify(x) == FP_NORMAL) + (fpclassify((float)(x * 1e-99)) == FP_ZERO);
                return x;
            }""")
        self.assertEqual(self.slope_at_three("m.c", "--checkpoint", "m.c:3=2", "--", "-Os", name="f"), 4)

    def test_what_is_refused(self):
        self.write("m.c", """double f(const double *x) {
                const double *rows[2] = {x, x + 1};
                for (int i = 0; i < (x[0] > 0); i++)
                    ((volatile unsigned *)rows)[i] = ((unsigned *)rows)[i + 1];
                return *rows[0];
            }""")
        self.fails(1, "may be copied as an integer", "grad", "m.c", "-f", "f", "--",
                   f"--target={ARM32}")
        self.fails(1, "is not supported: adc needs an int of 32 bits", "grad", "square.c", "--",
                   "--target=msp430")
        self.fails(1, "code for a GPU needs a host", "grad", "square.c", "--target", "cuda", "--",
                   f"--target={ARM32}")
        self.fails(1, "cannot read C as '-funsigned-bitfields' asks", "grad", "square.c", "--",
                   "-funsigned-bitfields")

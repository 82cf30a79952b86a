"""--freestanding output needs no heap, and any output is right on a 32-bit machine or says no."""
import re

import tools
from cli import CliTest

EKF = tools.ROOT / "examples" / "ekf.c"
CORTEX_M4 = ["--target=arm-none-eabi", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-ffreestanding",
             "-nostdlibinc", "-Wdouble-promotion", *tools.WARNINGS]
ALLOWED = r"(sin|cos|sqrt|atan2|hypot)f|mem(set|cpy|move)|__aeabi_(mem\w+|unwind_cpp_pr\d)|predict|observe"
STEP = "y = y * x / (1 + y * y) + 1;"


class Freestanding(CliTest):
    def cross_compile(self, *flags):
        return tools.run(tools.CLANG, *CORTEX_M4, *flags, "-c", "out.c", cwd=self.folder)

    def test_kalman_filter_on_a_cortex_m4(self):
        for words in ([], ["--direction", "reverse"], ["--direction", "reverse", "-O0"]):
            with self.subTest(words):
                self.succeeds("jacobian", EKF, "--wrt", "state", "--out", "next,reading",
                              "--freestanding", "-o", "out.c", *words)
                self.assertEqual("adc_stack_take" in self.read("out.c"), "-O0" in words)
                for level in ("-O0", "-O2"):
                    result = self.cross_compile(level)
                    self.assertEqual(result.returncode, 0, result.stderr)
                    names = tools.must_run("nm", "-uj", self.folder / "out.o").stdout.split()
                    self.assertIn("atan2f", names)
                    self.assertEqual([n for n in names if not re.fullmatch(ALLOWED, n)], [])
                tools.must_run(tools.GCC, *tools.CHECKED, *tools.WARNINGS, "out.c", EKF,
                               EKF.with_name("ekf_main.c"), "-lm", cwd=self.folder)
                tools.must_run(self.folder / "a.out")

    def test_bounded_tapes_give_the_same_gradient(self):
        helper = ("__attribute__((noinline)) static double relax(int n, double x, double y) {"
                  f"for (int i = 0; i < n; i++) {STEP} return y; }}\n")
        for name, (body, *words) in {
            "nest": [f"for (int i = 0; i < 30; i++) for (int j = 0; j < 9; j++) {STEP}"],
            "triangle": [f"for (int i = 0; i < 30; i++) for (int j = i; j < 30; j++) {STEP}"],
            "clamped": [f"int n = x * 9; n = n < 99 ? n : 99; for (int i = 0; i < n; i++) {STEP}"],
            "narrow": [f"unsigned char n = x * 85; for (int i = 0; i < n; i++) {STEP}"],
            "break": [f"for (int i = 0; i < 99; i++) {{ {STEP} if (y > 9) break; }}"],
            "countdown": [f"for (int i = 99; i >= 0; i -= 2) {{ if (y > 9) break; {STEP} }}"],
            "while": [f"int k = 0; while (y < 9 && k++ < 20) {STEP}"],
            "do": [f"unsigned k = 0; do {STEP} while (y < 9 && ++k <= 20);"],
            "return": [f"for (int i = 0; i < 99; i++) {{ if (y > 9) return y; {STEP} }}"],
            "calls": ["for (int i = 0; i < 5; i++) y = relax(i + 20, x, y); y = relax(3, y, x);"],
            "snapshots": [f"for (int i = 0; i < 300; i++) {STEP}", "--checkpoint", "m.c:3=4"],
        }.items():
            self.write("m.c", f"{helper}double f(double x) {{ double y = 1;\n{body} return y; }}")
            for level in ("-O0", "-O2"):
                with self.subTest(name, level=level):
                    hosted = self.slope_at_three("m.c", level, *words, name="f")
                    self.assertAlmostEqual(
                        self.slope_at_three("m.c", level, "--freestanding", *words, name="f"), hosted)
                    self.assertNotRegex(self.read("slope_grad.c"), "alloc|stdio|stdlib")

    def test_what_cannot_go_on_the_stack(self):
        for line, message in {
            f"for (int i = 0; i < n; i++) {STEP}": "has no bound(?s:.*)note: .*forward mode",
            f"while (y < 9) {STEP}": "has no bound(?s:.*)note: .*constant bounds",
            f"for (int i = 0; i < 9; i += y > 2) {STEP}": "has no bound",
            f"for (int i = 0; i < 9 || y < 9; i++) {STEP}": "has no bound",
            f"for (int i = 0; i < 999999; i++) {STEP}": r"tape of \d+ bytes, and the limit is",
            "y = n ? f(n - 1, x * x) * f(n - 1, x) : x;": "recursive call has no bound",
            "double *p = calloc(n, 8); p[n / 2] = x; y = p[1]; free(p);": "uses the heap",
        }.items():
            with self.subTest(line):
                self.write("m.c", "#include <stdlib.h>\ndouble f(int n, double x) { double y = 1;\n"
                           f"{line}\nreturn y; }}")
                self.fails(1, r"m.c:3:\d+: error: --freestanding: .*" + message, "grad", "m.c",
                           "--freestanding")
        self.fails(2, "--split keeps its tape on the heap", "vjp", "square.c", "--split",
                   "--freestanding")

    def test_forward_mode_needs_no_bound(self):
        self.write("m.c", f"float f(float x) {{ float y = 1; while (y < 9) {STEP} return y; }}")
        self.succeeds("jvp", "m.c", "--freestanding", "-o", "out.c")
        self.assertEqual(self.cross_compile().stderr, "")

    def test_what_differs_on_the_target_is_asserted(self):
        for source, message in {
            "float f(float x, int n) { return x * (float)(((int64_t)n << 40) >> 38); }": "--target",
            "float f(float x) { return x * sizeof(long); }": "--target",
            "float f(float x) { return x * sizeof(double *); }": "--target",
            "enum { N = sizeof(void *) }; float f(float x) { return x * N; }": "--target",
            "float f(float x, size_t n) { return n == (size_t)-1 ? x : x * x; }": "--target",
            "static int g(void) { return sizeof(size_t); } float f(float x) { return x * g(); }":
                "--target",
            "struct s { float *p; float k; }; float f(struct s *s) { return s->k * *s->p; }":
                "size that adc saw",
            "enum e { A, B }; struct s { enum e a, b; float k; };"
            "float f(struct s *s) { return s->a ? s->k : 0; }": "-fshort-enums",
            "float f(float x, const char *c) { return x * *c; }": "-funsigned-char",
            "float f(float x, size_t n, int32_t k) { return x * n * k * sizeof(double); }": None,
            "struct s { float a, b; }; float f(struct s *s) { return s->a * sizeof *s; }": None,
        }.items():
            with self.subTest(source):
                self.write("m.c", f"#include <stddef.h>\n#include <stdint.h>\n{source}")
                self.succeeds("grad", "m.c", "--freestanding", "-o", "out.c", "--", "-fsigned-char")
                errors = self.cross_compile("-fshort-enums").stderr
                self.assertRegex(errors, f"static assertion failed.*{message}" if message else r"\A\Z")

    def test_the_flags_that_the_assertions_name(self):
        self.write("m.c", "enum e { A, B }; float f(float x, const char *c, const enum e *e) {"
                   "return x * *c * *e; }")
        self.succeeds("grad", "m.c", "--freestanding", "-o", "out.c", "--", "-fshort-enums",
                      "-funsigned-char")
        self.assertEqual(self.cross_compile("-fshort-enums").stderr, "")

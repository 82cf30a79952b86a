"""What `adc batch` refuses, and what --explain says of lanes."""
import platform
import re

import tools
from cli import CliTest

MODELS = tools.ROOT / "tests" / "programs" / "lanes" / "models.c"
INLINE_MATH = tools.ROOT / "tests" / "rules" / "inline_math.c"


class Lanes(CliTest):
    def remarks(self, *words):
        result = self.run_adc(*words, "--explain")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def test_wrong_usage(self):
        self.fails(2, "a power of two up to 64, not 3", "batch", "square.c", "--width", "3")
        self.fails(2, "--wrt, --out and --checkpoint need --grad", "batch", "square.c", "--wrt", "x")
        self.fails(2, "--uniform does not apply to 'grad'", "grad", "square.c", "--uniform", "x")

    def test_unknown_uniform(self):
        self.fails(1, r"square.c:1:8: error: --uniform: 'y' is not a parameter of 'square'",
                   "batch", "square.c", "--uniform", "y")
        self.fails(1, "'d_y' is not a parameter of 'square_grad', which has 'x', 'd_x'",
                   "batch", "square.c", "-f", "square", "--grad", "--uniform", "d_y")

    def test_write_through_uniform(self):
        self.write("last.c", "static void set(double *p, double x) {\n    *p = x;\n}\n"
                             "void last(double x, double *kept) { set(kept, x); }\n")
        for level in "-O0", "-O2":
            self.fails(1, r"last.c:2:\d+: error: every item would write through 'kept'",
                       "batch", "last.c", "-f", "last", "--uniform", "kept", level)

    def test_a_callee_is_batched_once_for_each_key(self):
        self.write("calls.c", "static double g(double x, double y) { return x * y; }\n"
                              "double f(double x) { return g(x, x) + g(-x, x) + g(x, 2); }\n")
        self.assertEqual(self.remarks("batch", "calls.c", "-O0").count("cache hit: 'g_x8'"), 1)
        output = self.succeeds("batch", "calls.c", "-O0")
        self.assertEqual(output.count("Does what g does, for 8 items at once"), 2)

    def test_items_that_run_one_by_one(self):
        self.write("slow.c", "#include <stdio.h>\n"
                             "void say(double x) { printf(\"%g\", x); }\n"
                             "double pick(int n, int i) { double y[n]; y[0] = y[n - 1] = n;\n"
                             "                            return y[i]; }\n")
        remarks = self.remarks("batch", "slow.c")
        self.assertRegex(remarks, r":2:\d+: remark: items run one by one: its side effects")
        self.assertRegex(remarks, r":3:\d+: remark: items run one by one: it has an array of var")

    def test_loops_of_gradients(self):
        for name in "horner", "network", "redone", "scattered", "rows":
            self.assertRegex(self.remarks("grad", MODELS, "-f", name, "--wrt", "x"),
                             r"\d+:5: remark: loop run in \d+ lanes", name)
        self.assertRegex(self.remarks("hvp", MODELS, "-f", "network", "--wrt", "x"),
                         r"\d+:5: remark: loop run in \d+ lanes")
        for name, memory in ("shifted", "y"), ("partly_scratch", "work"), ("weighted", "weight"):
            self.assertIn(f"loop not run in lanes: '{memory}' may pass values between iterations",
                          self.remarks("grad", MODELS, "-f", name, "--wrt", "x"))

    def test_rows_that_share_a_vector_are_jammed(self):
        source = tools.ROOT / "examples" / "kernels" / "panel_lu.c"
        self.assertRegex(self.remarks("grad", source, "-f", "objective", "--wrt", "x",
                                      "--vector-bytes", "32"),
                         r":23:9: remark: loop run 4 rows at a time")

    def test_structs_tables_and_small_matrices(self):
        for kernel, remark in (("euler_muscl", r":40:\d+: remark: array laid out as one array for each of 3"),
                               ("magnet_fem", r":37:5: remark: loop run in \d+ lanes"),
                               ("skeleton_ik", r":61:5: remark: loop run in \d+ lanes"),
                               ("kalman_track", r":68:5: remark: like operations of each iteration bundled")):
            source = tools.ROOT / "examples" / "kernels" / f"{kernel}.c"
            self.assertRegex(self.remarks("grad", source, "-f", "objective", "--wrt", "x",
                                          "--vector-bytes", "32"), remark)

    def test_each_processor_gets_its_own_vectors(self):
        self.write("roots.c", "#include <math.h>\n"
                              "double f(double x) { return x > 1 ? sqrt(x) * x : x * x; }\n"
                              "float g(float x) { return x > 1 ? sqrtf(x) * x : x * x; }\n")
        output = self.write("batch.c", self.succeeds("batch", "roots.c", "--width", "16"))
        arm = "aarch64-linux-gnu-gcc"
        for compiler, flags, double, single in (
                (arm, [], r"fsqrt v\d+\.2d", r"fsqrt v\d+\.4s"),
                *((compiler, [f"-march={name}"], f"sqrtpd.*%{register}", f"sqrtps.*%{register}")
                  for compiler in (tools.GCC, tools.CLANG) * (platform.machine() == "x86_64")
                  for name, register in (("x86-64", "xmm"), ("haswell", "ymm"),
                                         ("skylake-avx512", "zmm")))):
            code = tools.must_run(compiler, "-O1", *flags, *tools.WARNINGS, "-S", output,
                                  "-o", "-").stdout
            self.assertRegex(code, double)
            self.assertRegex(code, single)

    def test_exp_is_inline_where_there_is_a_fused_product(self):
        self.write("exact.c", self.succeeds("batch", INLINE_MATH, "-f", "exact"))
        is_x86 = platform.machine() == "x86_64"
        flags, instruction = (["-march=haswell"], "vfmadd231pd") if is_x86 else ([], "fmla")
        code = tools.must_run(tools.GCC, *flags, "-S", "exact.c", "-o", "-", cwd=self.folder).stdout
        self.assertIn(instruction, code)

    def test_inline_math_against_libm(self):
        self.write("exact.c", self.succeeds("batch", INLINE_MATH, "-f", "exact", "-f", "exactf"))
        self.write("near.c", self.succeeds("batch", INLINE_MATH, "--fast-math", "--width", "16",
                                           "-f", "near", "-f", "nearf"))
        gradient = self.succeeds("grad", INLINE_MATH, "-f", "errors")
        self.assertIn("(exp, 4, 0, ", gradient)
        for compiler, flags, emulator in ((tools.GCC, ["-march=native"], []),
                                          (tools.CLANG, ["-march=native", "-ftrapping-math"], []),
                                          ("aarch64-linux-gnu-gcc", ["-static"], ["qemu-aarch64"])):
            program = self.folder / "program"
            tools.must_run(compiler, "-O1", *flags, *tools.WARNINGS, INLINE_MATH, "exact.c", "near.c",
                           self.write("errors.c", gradient), "-lm", "-o", program, cwd=self.folder)
            tools.must_run(*emulator, program, 20 if emulator else 1000)

    def test_one_size_of_vector(self):
        self.fails(2, "--vector-bytes is 16, 32 or 64", "batch", "square.c", "--vector-bytes", "8")
        for size in 16, 32, 64:
            output = self.succeeds("batch", "square.c", "--vector-bytes", str(size))
            self.assertNotIn("ADC_VECTOR_BYTES", output)
            self.assertEqual(max(map(int, re.findall(r"vector_size\((\d+)", output))), size)

    def test_stencils_with_edges(self):
        for cell in ("u[(i + 1) % n]", "u[i == 0 ? n - 1 : i - 1]", "u[(i + n - 1) & (n - 1)]",
                     "(i < n - 1 ? u[i + 1] : 0)", "(u[i] > 0 ? u[i - 1] : u[i + 1])",
                     "u[((i - 1) % n + n) % n]", "u[i - 2 < 0 ? i - 2 + n : i - 2]"):
            self.write("step.c", "void step(int n, const double *restrict u, double *restrict next) {\n"
                                 f"    for (int i = 0; i < n; i++) next[i] = u[i] * {cell};\n}}\n")
            remarks = self.remarks("vjp", "step.c")
            self.assertIn("loop simplified away from its ends", remarks, cell)
            self.assertRegex(remarks, r"loop run in \d+ lanes", cell)
            self.assertNotIn("is taped", remarks, cell)

    def test_fluxes_are_added_in_turn(self):
        self.write("flux.c", "#include <math.h>\n"
                             "void flux(int n, const double *restrict u, double *restrict r) {\n"
                             "    for (int i = 0; i < n; i++) {\n"
                             "        double f = sqrt(u[i] / u[i + 1]);\n"
                             "        r[i] -= f, r[i + 1] += f;\n    }\n}\n")
        self.assertNotIn("not run in lanes", self.remarks("vjp", "flux.c"))

    def test_a_short_inner_loop_needs_no_threads(self):
        self.write("steps.c", "void f(int n, int m, double *y) {\n"
                              "    for (int t = 0; t < n; t++)\n"
                              "        for (int i = 0; i < m; i++)\n"
                              "            y[i] *= y[i];\n}\n")
        self.assertRegex(self.succeeds("jvp", "steps.c", "--parallel"), r"(?s)omp parallel.*} else {")

    def test_portable_output_is_iso_c(self):
        for words in ["grad"], ["batch"], ["jvp", "--width", "4"]:
            output = self.succeeds(*words, MODELS, "-f", "network", "--portable")
            for_others = re.sub(r"(?ms)^#if [^\n]*defined __GNUC__.*?^#e", "", output)
            self.assertIsNone(re.search(r"\b__\w+", for_others))
            tools.must_run(tools.GCC, "-std=c11", "-pedantic-errors", *tools.WARNINGS,
                           "-fsyntax-only", self.write("portable.c", output))

    def test_the_mode_of_a_batched_gradient(self):
        pricer = ["batch", tools.ROOT / "examples" / "gpu" / "pricer.c", "--grad", "--uniform", "steps"]
        for words, is_forward in ((["-f", "american", "--target", "cuda"], True),
                                  (["-f", "american", "--target", "cuda", "--direction", "reverse"], False),
                                  (["-f", "american", "--direction", "forward"], True),
                                  (["-f", "american"], False)):
            self.assertEqual("in forward mode, with no tape" in self.remarks(*pricer, *words), is_forward)
        self.fails(1, "leave out --direction", "batch", MODELS, "-f", "horner", "--grad",
                   "--direction", "forward")

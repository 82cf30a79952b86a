"""Derivatives under flags that change rounding, and in programs that use <fenv.h>."""
import tools
from cli import CliTest

NATIVE = ["-O3", "-march=native", "-fno-math-errno"]
FAST = [*NATIVE, "-ffast-math"]
TRAPPING = ["-O2", "-march=native", "-ftrapping-math", "-DADC_ALWAYS_VECTORS"]
INCLUDE = f"-I{tools.ROOT / 'include'}"
HEAD = "#define _GNU_SOURCE\n#include <fenv.h>\n#include <math.h>\n#include <stdlib.h>\n"

# Each has terms that switch on where i * dt - on > 0, and is linear in p[0].
SWITCHES = """
    double taped(int n, double dt, double on, const double *p) {
        double y = 0;
        for (int i = 0; i < n; i++) {
            y += dt * p[0] * sin(i * dt);
            if (i * dt - on > 0)
                y = y * exp(-p[1] * dt * i) + p[0];
        }
        return y;
    }
    double redone(int n, double dt, double on, const double *p) {
        double sum = 0;
        for (int k = 0; k < n; k++) {
            double y = p[1];
            for (int i = 0; i < n; i++) {
                y += 0.01 * p[1] * k * sin(i * dt);
                if (i * dt - on > 0)
                    y += cos(y);
            }
            sum += y * p[0];
        }
        return sum * (1 + 1e-300 * sum);
    }
    static double step(int depth, int i, double dt, double on, double y, const double *p) {
        if (depth > 0)
            return step(depth - 1, i, dt, on, y, p) + step(0, i, dt, on, 0, p);
        return i * dt - on > 0 ? y * cos(i * dt * p[1]) + p[0] : y;
    }
    double checkpointed(int n, double dt, double on, const double *p) {
        double y = 0, t = 0;
        ADC_CHECKPOINT(3)
        for (int i = 0; i < n; i++) {
            y = step(n % 2, i, dt, on, y, p) * exp(-p[1] * t * 3);
            t = 0.7 * t + dt;
            if (t * 3 - (t + t + t) > 0)
                y += p[0];
        }
        return y;
    }
    double delayed(int n, double dt, double on, const double *restrict p) {
        double y[64] = {p[0]};
        for (int i = 0; i < n; i++) {
            double t = i * dt - on;
            int k = t > 0 ? (int)(t / dt) : 0;
            y[i + 1] = y[i] + p[1] * y[k] * cos(i * dt);
        }
        return y[n];
    }
    double in_float(int n, double dt, double on, const double *p) {
        float u[16], v[16];
        double y = 0;
        for (int j = 0; j < 16; j++)
            u[j] = (float)(on + j * dt);
        ADC_CHECKPOINT(2)
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < 16; j++)
                v[j] = sqrtf(u[j]) / 3 + u[j] * (float)dt;
            for (int j = 0; j < 16; j++) {
                y += v[j] * 3 - (v[j] + v[j] + v[j]) > 0 ? p[0] * v[j] : 0;
                u[j] = v[j] + 1;
            }
        }
        return y;
    }
"""

GUARDED = """
    double divides(int n, const double *x) {
        double e = 0;
        for (int i = 0; i < n; i++) {
            double r2 = x[i] * x[i];
            if (r2 > 0) {
                double s = 1 / r2, s3 = s * s * s;
                e += 4 * s3 * (s3 - 1) / (1 + r2);
            }
        }
        return e;
    }
    double skips_huge(int n, const double *x) {
        double e = 0;
        for (int i = 0; i < n; i++) {
            double v = 1e200 * x[i];
            if (v < 1)
                e += (v * v + x[i]) / (2 + v * v * v) / (3 + v);
        }
        return e;
    }
    double invariants(int n, const double *x) {
        double e = x[1], zero = x[0];
        for (int i = 0; i < n; i++)
            e += x[i] > 100 ? log(zero) / zero : 0;
        for (int i = 0; i < (int)zero; i++)
            e += x[i] * log(zero) + 1 / zero;
        return e;
    }
    double missing(int n, const double *x) {
        double e = 0, last = x[n];
        for (int i = 0; i < n; i++) {
            int counts = !isnan(last) && last > x[i];
            e += counts ? x[i] * x[i] : x[i];
            e *= counts ? 2 : 1;
        }
        return e;
    }
"""


class FloatingPoint(CliTest):
    def runs(self, main, flags, *others):
        """Builds out.c with these flags, and runs it from a main that must return 0."""
        self.write("main.c", HEAD + '#include "out.h"\n' + main)
        for compiler in (tools.GCC, tools.CLANG):
            tools.must_run(compiler, *flags, *tools.WARNINGS, "-c", "out.c", cwd=self.folder)
            tools.must_run(tools.GCC, "main.c", "out.o", *others, "-lm", "-o", "main", cwd=self.folder)
            tools.must_run(self.folder / "main", env={"MALLOC_PERTURB_": "165"})

    def generates(self, source, names, *words, command="grad"):
        self.write("in.c", HEAD + "#include <adc/annotate.h>\n" + source)
        entries = [word for name in names for word in ("-f", name)]
        return self.run_adc(command, "in.c", *entries, *words, INCLUDE,
                            "--verify", "-o", "out.c", "--header", "out.h")

    def test_a_gradient_belongs_to_its_value_however_a_switch_rounds(self):
        names = ["taped", "redone", "checkpointed", "in_float", "delayed"]
        result = self.generates(SWITCHES, names, "--wrt", "p", "--explain")
        self.assertIn("loop redone", result.stderr)
        main = """
            static int fails(double (*grad)(int, double, double, const double *, double *)) {
                for (int on = 1; on < 5; on++) {
                    double p[2] = {0.5, 0.7}, d[2] = {0};
                    double value = grad(51, 0.1, on, p, d);
                    if (!(fabs(d[0] * p[0] - value) < 1e-9 * fabs(value)) && (d[0] || value))
                        return 1;
                }
                return 0;
            }
            int main(void) {
                return fails(taped_grad) | fails(redone_grad) << 1 | fails(checkpointed_grad) << 2 |
                       fails(in_float_grad) << 3 | fails(delayed_grad) << 4;
            }"""
        for flags in (NATIVE, FAST):
            self.runs(main, flags)

    def test_a_nest_keeps_its_order_if_a_stride_is_zero_or_short(self):
        template = """
            void %s(int n, int stride, const double *x, double *y) {
                for (int k = 0; k < n; k++)
                    for (int i = 0; i < n; i++)
                        y[%s] = y[%s] * x[i * 8 + k] + 1;
            }"""
        cells = {"jammed": "i * stride", "swapped": "i * stride + k"}
        source = "".join(template % (name, cell, cell) for name, cell in cells.items())
        self.generates(source, cells, command="vjp")
        main = """
            #include "in.c"
            static int fails(__typeof__(jammed) *f, __typeof__(jammed_vjp) *vjp, int stride) {
                double x[40], d_x[40] = {0}, y[9] = {1}, d_y[9] = {1}, expected[9] = {1};
                for (int i = 0; i < 40; i++)
                    x[i] = 1.0 / (i % 7 + 1);
                f(5, stride, x, expected);
                vjp(5, stride, x, d_x, y, d_y);
                for (int i = 0; i < 9; i++)
                    if (!(fabs(y[i] - expected[i]) < 1e-12))
                        return 1;
                return 0;
            }
            int main(void) {
                return fails(jammed, jammed_vjp, 0) | fails(swapped, swapped_vjp, 1) << 1;
            }"""
        self.runs(main, NATIVE, INCLUDE)

    def test_a_comparison_of_inputs_needs_no_tape(self):
        result = self.generates("""
            double f(int n, const double *x, double least) {
                double sum = 0;
                for (int i = 0; i < n; i++)
                    if (x[i] > 0.5 && fabs(x[i]) > least)
                        sum += x[i] * x[i];
                return sin(sum);
            }""", ["f"])
        self.assertEqual(result.returncode, 0)
        self.assertNotRegex(self.read("out.c"), "adc_tape|adc_pin")

    def test_guarded_arithmetic_does_not_trap(self):
        names = ["divides", "skips_huge", "invariants", "missing"]
        self.assertIn("lanes\n", self.generates(GUARDED, names, "--explain").stderr)
        self.runs("""
            int main(void) {
                double x[33], d[4][33] = {{0}};
                for (int i = 0; i < 33; i++)
                    x[i] = i < 32 ? i : NAN;
                feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
                divides_grad(32, x, d[0]);
                skips_huge_grad(32, x, d[1]);
                invariants_grad(32, x, d[2]);
                missing_grad(32, x, d[3]);
                return !(d[0][0] == 0 && fabs(d[0][1] + 12) < 1e-12 && d[1][1] == 0 &&
                         fabs(d[1][0] - 1.0 / 6) < 1e-12 && d[2][1] == 1 && d[3][5] == 1);
            }""", TRAPPING)

    def test_a_batch_does_not_trap_in_lanes_that_are_idle(self):
        self.generates("double f(double x) { return x != 0 ? 1 / x : 7; }", ["f"], command="batch")
        self.runs("""
            int main(void) {
                double x[19], y[19];
                for (int i = 0; i < 19; i++)
                    x[i] = i % 3;
                feenableexcept(FE_INVALID | FE_DIVBYZERO);
                f_batch(19, x, y);
                return y[0] != 7 || y[17] != 0.5;
            }""", TRAPPING, "in.c", INCLUDE)

    def test_arithmetic_stays_under_its_rounding_mode(self):
        self.generates("""
            static void round_as(int mode) { fesetround(mode); }
            static double third(double x) { return x / 3; }
            double width(double x) {
                round_as(FE_DOWNWARD);
                double low = x / 3, lower = third(x);
                round_as(FE_UPWARD);
                double high = x / 3;
                round_as(FE_TONEAREST);
                return high > low && low == lower ? x * x : x;
            }""", ["width"])
        self.runs("int main(void) { double d = 0; return width_grad(5, &d) != 25 || d != 10; }",
                  ["-O2", "-frounding-math"])

    def test_a_test_of_the_flags_is_kept_or_refused(self):
        source = """
            double f(double x) {
                feclearexcept(FE_ALL_EXCEPT);
                double y = log(x);
                return fetestexcept(FE_INVALID) ? x * x : y;
            }"""
        self.write("in.c", HEAD + source)
        self.fails(1, r"in.c:9:\d+: error: .* floating-point flags", "grad", "in.c", "-f", "f")
        self.generates(source, ["f"], command="batch")
        self.runs("""
            int main(void) {
                double x[9] = {-2, 1, -3, 1, 1, 1, 1, 1, -1}, y[9];
                f_batch(9, x, y);
                return y[0] != 4 || y[1] != 0 || y[2] != 9 || y[8] != 1;
            }""", ["-O2"], "in.c", INCLUDE)

"""Every row of the table of math functions: its name, its prototype and its values."""
import glob
import re

import gpus
import tools

ROWS = re.findall(r'^MATH\((\w+), "[^"]*", "([^"]*)"',
                  (tools.ROOT / "src" / "emit" / "device_math.def").read_text(), re.M)
GENERIC = {"isfinite", "isinf", "isnan", "isnormal", "signbit"}
# These reach the helpers that are not rows. $ is the suffix for the precision.
OTHERS = ["frexp$(x, &n)", "(frexp$(x, &n), n)", "modf$(x, &whole)", "(remquo$(x, y, &n), n % 8)"]


def calls():
    for name, parameters in ROWS:
        reals = iter("xyx")
        arguments = [next(reals) if kind == "Scalar" else "k" for kind in parameters.split(", ")]
        suffix = "" if name.lower() in GENERIC else "$"
        test = "" if suffix else "!!"
        yield f"{test}{name.lower()}{suffix}({', '.join(arguments)})"
    yield from OTHERS


def function(name, real, suffix):
    lines = "".join(f"    out[{i}] = {call.replace('$', suffix)};\n"
                    for i, call in enumerate(calls()))
    return f"""#define _GNU_SOURCE
#include <math.h>
void {name}({real} x, {real} y, int k, {real} *out) {{
    int n;
    {real} whole;
{lines}}}
{real} {name}_gamma({real} x) {{ return lgamma{suffix}(x); }}
"""


# Each function is given every pair of points, and compared with the host's.
MAIN = r"""
#include "device.h"
#include "kernels.h"
#include "on_host.h"
#include <math.h>
#include <string.h>

static const double points[] = {0, -0.0, 1e-30, 0.25, -0.5, 0.75, 1, 1.4, 2.5, -3.3, 7.1, 19,
                                -24.9, 25.1, 80.6, INFINITY, NAN};
static const char *const names[] = {NAMES};
enum { POINTS = sizeof points / sizeof *points, ITEMS = POINTS * POINTS };
enum { CALLS = sizeof names / sizeof *names };

static int differs(const char *name, double x, double y, double got, double want, double limit) {
    int is_undefined = (!isfinite(x) && *name == 'l' && strstr(name, "lr")) ||
                       (!isnormal(x) && strstr(name, "ilogb")) ||
                       (!(fabs(x / y) < 1e6) && strstr(name, "remquo"));
    double allowed = limit * fmax(fabs(want), strchr("jy", *name) ? 0.1 : 0);
    if (is_undefined || got == want || (isnan(got) && isnan(want)) ||
        (isfinite(want) && fabs(got - want) <= allowed))
        return 0;
    printf("%s at %g, %g is %.17g, not %.17g\n", name, x, y, got, want);
    return 1;
}

#define COMPARE(f, Real, limit) { \
    static Real x[ITEMS], y[ITEMS], got[ITEMS][CALLS], want[CALLS]; \
    static int k[ITEMS]; \
    void f(Real, Real, int, Real *); \
    for (int i = 0; i < ITEMS; i++) \
        x[i] = points[i % POINTS], y[i] = points[i / POINTS], k[i] = i / POINTS - 4; \
    void *xs = upload(stream, x, sizeof x), *out = upload(stream, NULL, sizeof got); \
    require_success(f##_batch(ITEMS, xs, upload(stream, y, sizeof y), upload(stream, k, sizeof k), \
                              out, CALLS, NULL, stream)); \
    download(stream, got, out, sizeof got); \
    for (int i = 0; i < ITEMS; i++) { \
        f(x[i], y[i], k[i], want); \
        for (int j = 0; j < CALLS; j++) \
            wrong += differs(names[j], x[i], y[i], got[i][j], want[j], limit); \
    } \
    require_success(f##_slopes_batch(POINTS, xs, out, 2, NULL, stream)); \
    download(stream, got, out, sizeof got); \
    for (int i = 2; i < POINTS - 2; i++) { \
        f##_gamma_hessian(x[i], &want[0], &want[1]); \
        for (int j = 0; j < 2; j++) \
            wrong += differs("polygamma", x[i], j, got[0][2 * i + j], want[j], limit); \
    } \
}

int main(void) {
    void *stream = open_device();
    int wrong = 0;
    COMPARE(wide, double, 2e-13)
    COMPARE(narrow, float, 2e-5)
    return wrong != 0;
}
"""

SLOPES = """#include "on_host.h"
void wide_slopes(double x, double *out) { wide_gamma_hessian(x, out, out + 1); }
void narrow_slopes(float x, float *out) { narrow_gamma_hessian(x, out, out + 1); }
"""

IR_TYPES = {"double": "double", "float": "float", "int": "i32", "long long": "i64"}


class MathTable(gpus.GpuTest):
    def generate(self, target, *words):
        self.write("wide.c", function("wide", "double", ""))
        self.write("narrow.c", function("narrow", "float", "f"))
        self.write("slopes.c", SLOPES)
        self.succeeds("hessian", "wide.c", "narrow.c", "-f", "wide_gamma,narrow_gamma",
                      "--portable",
                      "-o", "on_host.c", "--header", "on_host.h")
        source = "kernels" + gpus.EXTENSIONS[target]
        self.succeeds("batch", "wide.c", "narrow.c", "slopes.c", "on_host.c", "--target", target,
                      "-f", "wide,narrow,wide_slopes,narrow_slopes", "-o", source,
                      "--header", "kernels.h", "--verify", *words)
        return source

    def check_prototypes(self, source, library, *flags):
        """A wrong prototype would link all the same."""
        text = tools.must_run(tools.CLANG, "-x", "ir", "-S", "-emit-llvm", "-w", *flags, library,
                              "-o", "-").stdout
        defined = {name: [result, *re.findall(r"(?:^|, )(\w+)", parameters)]
                   for result, name, parameters
                   in re.findall(r"^define .*?(\w+) @(\w+)\((.*?)\)[^()]*\{$", text, re.M)}
        declared = re.findall(r'^extern "C" __device__ ([\w ]+) (__\w+)\((.*)\);', source, re.M)
        self.assertGreater(len(declared), 100)
        self.assertEqual(len(declared), len(set(declared)))
        for result, name, parameters in declared:
            self.assertEqual([IR_TYPES[kind] for kind in [result, *parameters.split(", ")]],
                             defined.get(name), name)

    def check_values(self, target):
        source = self.generate(target)
        self.write("main.c", MAIN.replace("NAMES", ", ".join(f'"{call}"' for call in calls())))
        self.run_on(target, ["main.c", "wide.c", "narrow.c", "on_host.c"], [source])

    def test_opencl_gives_the_values_of_libm(self):
        self.check_values("opencl")

    def test_cuda_gives_the_values_of_libm(self):
        self.check_values("cuda")

    def test_cuda_s_prototypes(self):
        self.require("cuda")
        self.generate("cuda")
        library, = glob.glob(str(gpus.cuda_path("nvvm/libdevice/*.bc")))
        both = self.read("kernels.cu") + self.read(self.generate("cuda", "--fast-math"))
        self.check_prototypes("\n".join(set(both.splitlines())), library, "--target=nvptx64")

    def test_hip_links(self):
        self.require("hip")
        gpus.build_hip(self.generate("hip"), self.folder)
        both = self.read("kernels.hip") + self.read(self.generate("hip", "--fast-math"))
        self.check_prototypes("\n".join(set(both.splitlines())), gpus.ROCM_LIBRARIES / "ocml.bc",
                              "--target=amdgcn-amd-amdhsa", "-nogpulib")

    def test_float_code_has_no_double(self):
        self.generate("opencl")
        self.succeeds("lower", "narrow.c", "slopes.c", "on_host.c", "-f", "narrow,narrow_slopes",
                      "--target", "opencl", "-o", "single.cl")
        code = tools.must_run(tools.CLANG, "--target=spir64", "-cl-std=CL1.2", "-S", "-emit-llvm",
                              "-O0", "single.cl", "-o", "-", cwd=self.folder).stdout
        self.assertIn("adc_polygammaf", code)
        self.assertNotIn("double", code)

    def test_only_fast_math_approximates_and_only_floats(self):
        self.write("f.c",
                   "#include <math.h>\ndouble f(double x, float y) { return exp(x) + expf(y); }")
        for target, wide, exact, fast in (
                ("cuda", "__nv_exp", "__nv_expf", "__nv_fast_expf"),
                ("hip", "__ocml_exp_f64", "__ocml_exp_f32", "__ocml_native_exp_f32"),
                ("opencl", "exp", "exp", "native_exp")):
            for words, narrow in (((), exact), (("--fast-math",), fast)):
                self.assertIn(f"return {wide}(x) + {narrow}(y);",
                              self.succeeds("lower", "f.c", "--target", target, *words))

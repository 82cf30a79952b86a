"""Reading CUDA, HIP and OpenCL: what is passed over, and what is refused where."""
import re

from cli import CliTest

HEAD = "__global__ void k(int n, float *x, float *y) {"
INDEX = "int i = threadIdx.x;"

HOST_CODE = """\
#include <cstdio>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <thrust/device_vector.h>
#include <vector>
using namespace std;
#define CHECK(call) do { cudaError_t e = call; if (e != cudaSuccess) exit(1); } while (0)
static cublasHandle_t handle;
struct Timer { cudaEvent_t start; Timer() { cudaEventCreate(&start); } };
thrust::device_vector<float> make(int n) { return thrust::device_vector<float>(n); }
template <class T> void show(const vector<T> &v) { for (auto &x : v) printf("%g", x); }
void scale(cublasHandle_t handle) {}
namespace parts { __device__ float twice(float x) { return 2 * x; } }
extern "C" __global__ void __launch_bounds__(64) k(float scale, float *x) {
    x[threadIdx.x] = parts::twice(scale);
}
int main() { float *x; CHECK(cudaMalloc(&x, 4)); k<<<dim3(1, 1), 32>>>(1, x); }
"""


def kernel(*lines, before=""):
    """Its statements start on line 3."""
    return "\n".join([before, HEAD, *lines, "}\n"])


class KernelTest(CliTest):
    def refuses(self, cases, *words, extension="cu"):
        """Each case is (source, line, message). They share a file, as it takes long to parse."""
        text, expected = "", []
        for number, (source, line, message) in enumerate(cases):
            expected.append((text.count("\n") + line, message))
            text += re.sub(r"\b(k|g|S)\b", rf"\g<1>{number}", source)
        self.write(f"k.{extension}", text)
        result = self.run_adc("grad", f"k.{extension}", "-o", "out", *words)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertFalse((self.folder / "out").exists())
        for line, message in expected:
            self.assertRegex(result.stderr, rf"k\.{extension}:{line}:\d+: error: .*{message}")
        self.assertEqual(result.stderr.count("error: "), len(cases) + 1, result.stderr)
        return result.stderr


class Reading(KernelTest):
    def test_host_code_does_not_count(self):
        self.write("k.cu", HOST_CODE)
        output = self.succeeds("grad", "k.cu")
        self.assertIn("k_grad(", output)
        self.assertNotIn("twice_grad", output)

    def test_hip_as_windows_saves_it(self):
        source = kernel("y[hipThreadIdx_x] = x[0]; // caf\xe9", before="#include <hip/hip_runtime.h>")
        source += "void run() { hipLaunchKernelGGL(k, 1, 1, 0, 0, 1, 0, 0); }"
        self.write("k.hip", b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode("latin-1"))
        self.assertIn("k_grad(", self.succeeds("grad", "k.hip", "-std=c11"))

    def test_architecture_macros(self):
        source = kernel("#if __CUDA_ARCH__ == 900 || __gfx942__", "y[0] = 77 * x[0];", "#else",
                        "y[0] = x[0];", "#endif")
        for name, arch in (("k.cu", "sm_90a"), ("k.hip", "gfx942")):
            self.write(name, source)
            self.assertIn("77", self.succeeds("lower", name, "--arch", arch))
        self.assertNotIn("77", self.succeeds("lower", "k.cu"))

    def test_missing_headers(self):
        self.write("k.cu", kernel("y[0] = x[0];", before="#include <helper_cuda_of_ours.h>"))
        result = self.run_adc("grad", "k.cu")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"k\.cu:1:\d+: warning: .*taken to serve only host code")
        self.write("k.cu", kernel("y[0] = x[0];", before='#include "settings.h"'))
        self.fails(1, r"k\.cu:1:\d+: error: 'settings.h' file not found", "grad", "k.cu")

    def test_errors_that_could_hide_device_code(self):
        self.write("k.cu", "__global__ void k(float *x { x[0] *= 2; }\n")
        self.fails(1, r"k\.cu:1:\d+: error: expected '\)'", "grad", "k.cu", errors=2)
        self.write("steps.inc", "y[1] = oops;\n")
        self.write("k.cu", kernel("y[0] = x[0];", '#include "steps.inc"'))
        self.fails(1, r"steps\.inc:1:\d+: error: use of undeclared identifier", "grad", "k.cu")

    def test_errors_that_a_kernel_reaches(self):
        self.refuses([
            (kernel("y[0] = oops;"), 3, "undeclared identifier 'oops'"),
            (kernel("y[0] = x[T];", before="template <int T>"), 2, "is not instantiated in the file"),
            (kernel("y[0] = g(x[0]);", before="template <class T> __device__ T g(T a) { return a.b; }"),
             1, "is not a structure"),
            ("typedef unknown first;\ntypedef first second;\n#define REAL second"
             + kernel("REAL a = x[0];", "y[0] = a;"), 1, "unknown type name 'unknown'"),
            (kernel("y[0] = g(x[0]);", before="float g(float a) { return a; }"), 1,
             "is a host function"),
        ])

    def test_builtins_that_are_not_supported(self):
        notes = self.refuses([
            (kernel(statement), 3, f"'{name}' is not supported in device code")
            for name, statement in [
                ("atomicCAS", "atomicCAS((long long *)y, 0, __double_as_longlong(x[0]));"),
                ("__match_any_sync", "y[__match_any_sync(~0, n)] = 1;"),
                ("__threadfence", "__threadfence();"),
                ("sinpif", "y[0] = sinpif(x[0]);"),
                ("__nv_fp8_e4m3", "__nv_fp8_e4m3 small;"),
                ("cooperative_groups", "cooperative_groups::this_thread_block().sync();")]])
        self.assertNotIn("undeclared", notes)

    def test_parameters_of_unknown_types(self):
        self.write("k.cu", "__global__ void k(quad *x) { x[0] = x[1]; }")
        self.fails(1, r"k\.cu:1:\d+: error: unknown type name 'quad'", "grad", "k.cu", errors=2)

    def test_table_that_the_host_may_set(self):
        source = kernel("y[0] = table[n] * x[0];", before="__constant__ float table[2] = {2, 3};")
        self.write("k.cu", source)
        self.assertIn("{2.0f, 3.0f}", self.succeeds("grad", "k.cu"))
        self.write("k.cu", source + "void set(float *p) { cudaMemcpyToSymbol(table, p, 8); }")
        output = self.succeeds("grad", "k.cu", "-f", "k")
        self.assertNotIn("{2.0f, 3.0f}", output)
        self.assertRegex(output, r"const float \*table,\s+void \*workspace")

    def test_names_of_instances(self):
        self.write("k.hip", kernel("y[0] = x[0] * N;", before="template <bool B, class T, int N>") + """
            template __global__ void k<true, unsigned char, -2>(int, float *, float *);
            void run(float *x, hipStream_t stream) {
                hipLaunchKernelGGL(HIP_KERNEL_NAME(k<false, int, 8>), 1, 1, 0, stream, 1, x, x);
            }""")
        self.assertEqual(set(re.findall(r"(\w+)_grad_launch", self.succeeds("grad", "k.hip"))),
                         {"k_true_unsigned_char_minus_2", "k_false_int_8"})

    def test_cxx(self):
        subset = " is C\\+\\+, and kernels are read in their C subset"
        self.refuses([(source, line, what + subset) for source, line, what in [
            (kernel("S<float> s;", before="template <class T> struct S { T a; };"), 3,
             "the class 'S\\d<float>'"),
            (kernel("g(x[0]);", before="__device__ void g(float &a) { a *= 2; }"), 3, "a reference"),
            (kernel("float &a = x[0];"), 3, "a reference"),
            (kernel("auto f = [](float a) { return a; };"), 3, "a lambda"),
            (kernel("y[0] = S{x[0]}.get();",
                    before="struct S { float a; __device__ float get() { return a; } };"),
             3, "a member function"),
            (kernel("S s;", before="struct S { float a = 1; };"), 3, "the class 'S\\d'"),
            (kernel("y[0] = -S{x[0]};",
                    before="struct S { float a; }; __device__ float operator-(S s) { return s.a; }"),
             3, "an overloaded operator"),
            (kernel("y[0] = g();", before="__device__ float g(float a = 2) { return a; }"), 3,
             "a default argument"),
            (kernel("(n ? x[0] : y[0]) = x[1];"), 3, "changing the result of this operator"),
            (kernel("if (n = 2; n) y[0] = x[1];"), 2, "with two clauses"),
            (kernel("while (int m = n--) y[m] = x[m];"), 3, "a declaration in a condition"),
            (kernel("float a[2] = {};", "for (float v : a) y[0] += v;"), 4, "a range-based 'for'"),
            (kernel("y[0] = S{}.c;", before="struct S { static constexpr float c = 2; int a; };"),
             3, "a static member of an object"),
            (kernel("y = new float;"), 3, "'new'"),
        ]])

    def test_opencl(self):
        head = "kernel void k(global float *x, global int *n) {\n"
        self.refuses([
            (head + "x[0] = vload4(0, x).y;\n}\n", 2, "vector types are not supported"),
            (head + "atomic_cmpxchg(n, 0, 1);\n}\n", 2, "'atomic_cmpxchg' is not supported"),
            (head + "if (get_local_id(0))\nbarrier(CLK_LOCAL_MEM_FENCE);\nn[0] = 0;\n}\n", 3, "divergent"),
        ], extension="cl")
        self.write("k.cl", head + "}\nkernel void outer(global float *x) { k(x, 0); }\n")
        self.fails(1, r"k\.cl:3:\d+: error: a kernel calls a kernel", "grad", "k.cl", "-f", "outer")


class Threads(KernelTest):
    def test_divergent_barriers(self):
        message = "this barrier is under divergent control"
        notes = self.refuses([
            (kernel(INDEX, "if (i < n)", "__syncthreads(); y[i] = 0;"), 5, message),
            (kernel(INDEX, "for (; i < n; i += 32)", "__syncthreads();"), 5, message),
            (kernel(INDEX, "while (x[i] > 1) {", "x[i] /= 2;", "__syncthreads(); }"), 6, message),
            (kernel(INDEX, "int own[4] = {0};", "own[i % 4] = 1;", "if (own[n])",
                    "__syncthreads(); y[i] = 0;"), 7, message),
            (kernel(INDEX, "int m = 0;", "while (m < i) m += 3;", "if (m)",
                    "__syncthreads(); y[i] = 0;"), 7, message),
            (kernel("if (threadIdx.y) g(); else g();",
                    before="__device__ void g() { __syncthreads(); }"),
             1, message),
        ])
        self.assertRegex(notes, r"k\.cu:4:\d+: note: this condition depends on the thread")
        self.assertRegex(notes, r"k\.cu:10:\d+: note: this loop depends on the thread")

    def test_other_ways_to_share(self):
        self.refuses([
            (kernel(INDEX, "y[i] = __int_as_float(__shfl_sync(~0, __float_as_int(x[i]), 1));"), 4,
             "shuffled as bits"),
            (kernel(INDEX, "y[i / 32] += x[i];"), 4, "several threads store to this cell"),
            (kernel(INDEX, "y[i] = atomicAdd(x, x[1]);"), 4, "depends on the order of the threads"),
            (kernel(INDEX, "y[0] += x[i];"), 4, "several threads store to this cell"),
            (kernel(INDEX, "__shared__ float s[9];", "s[i] = x[i];", "s[i + 1] = x[i + 1];",
                    "__syncthreads();", "y[i] = s[n];"), 6, "also stored to by a neighbouring"),
            (kernel(INDEX, "volatile float *v = x;", "v[i] += v[i + 1];"), 5, "volatile memory"),
            (kernel("g[0] = x[0];", "y[0] = g[n];", before="__device__ float g[4];"), 3,
             "passes through a global variable"),
            (kernel("((int *)y)[0] = ((int *)x)[n];", "y[1] = x[0] * y[0];"), 3, "read as bits"),
        ])

    def test_stores_by_some_threads(self):
        self.refuses([(kernel(INDEX, "if (i < n)", "y[0] += x[i];"), 5, "several threads store")])
        self.write("k.cu", kernel(INDEX, "if (i < 1) y[0] += x[0];", "if (i == n) y[1] += x[0];",
                                  "if (x[i] > 9) y[2] = x[i];", "if (i > 0 && i < n) y[3] = x[0];"))
        warnings = re.findall(r"k\.cu:(\d+):\d+: warning: if several threads store",
                              self.run_adc("grad", "k.cu").stderr)
        self.assertEqual(warnings, ["7"])

    def test_arrays_that_may_overlap(self):
        source = ("kernel void k(global const float *R a, global const float *R b, global float *c) {"
                  "size_t i = get_global_id(0); c[i] = a[i] * b[i]; }")
        self.write("k.cl", source)
        for qualifier, atomics in (("", 2), ("restrict", 0)):
            output = self.succeeds("grad", "k.cl", f"-DR={qualifier}", "--target", "cuda")
            self.assertEqual(output.count("atomicAdd("), atomics)

    def test_calls(self):
        self.refuses([
            (kernel("y[0] = g(x[0], n);",
                    before="__device__ float g(float a, int n) { return n ? a * g(a, n - 1) : 1; }"),
             3, "is recursive"),
            (kernel("y[0] = (*(float (**)(float))y)(x[0]);"), 3, "through a pointer"),
        ])

    def test_rules(self):
        self.write("k.cu", kernel("y[0] = g(x) * own(x[0]);", before=(
            "__device__ float g(const float *x) { return *x; }"
            "__device__ float h(const float *x, float *d_x, float d) { *d_x += d; return *x; }"
            "__device__ float own(float a) { return a * threadIdx.x; }")))
        self.fails(1, r"k\.cu:3:\d+: error: the rule for 'g' takes pointers",
                   "grad", "k.cu", "-f", "k", "--rule", "vjp:g=h")
        self.fails(1, r"k\.cu:3:\d+: error: 'own' works with threads, so it cannot",
                   "grad", "k.cu", "-f", "k", "--const", "own")
        self.fails(1, r"k\.cu:1:\d+: error: 'own' works with threads, but is not a kernel",
                   "grad", "k.cu", "-f", "own")

    def test_requests(self):
        self.write("k.cl", "kernel void k(int n, global float *x) {\n"
                           "for (int i = 0; i < n; i++) x[0] *= x[1];\n}\n")
        self.write("f.cl", "float f(float x) { return x; }")
        self.fails(1, r"f\.cl:1:\d+: error: --embed needs a source that a C compiler can build",
                   "grad", "f.cl", "-f", "f", "--embed", "--target", "c")
        for line, message, *words in [
                (1, "which 'adc batch' does not take", "batch"),
                (1, "which C cannot express", "grad", "--target", "c"),
                (1, "cannot allocate a shadow for 'x'", "grad", "--scratch", "x", "--size", "x[2]"),
                (2, "cannot have a checkpoint", "grad", "--checkpoint", "k.cl:2=4")]:
            self.fails(1, rf"k\.cl:{line}:\d+: error: .*{message}", *words, "k.cl", "-f", "k")

"""What a GPU target refuses, and where."""
import gpus

HEAD = "#include <complex.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
FIRST_LINE = HEAD.count("\n") + 1

# The target, the message, and code whose last line has the fault.
LACKING = [
    ("cuda", "this call is recursive",
     "double f(double x, int n) { return n ? x * f(x, n - 1) : 1; }"),
    ("hip", "GPU code cannot call 'fprintf'",
     'double f(double x) {\n fprintf(stderr, "%g", x); return x; }'),
    ("cuda", "GPU code cannot call 'g'", "double g(double);\ndouble f(double x) { return g(x); }"),
    ("cuda", "cannot call through a pointer",
     "double f(double x, double g(double)) {\n return g(x); }"),
    ("cuda", "cannot take the address of 'g'",
     "static double g(double x) { return x; }\nvoid f(double (**p)(double)) { *p = g; }"),
    ("hip", "HIP has no long double", "double f(double x) {\n return x * 0.1L; }"),
    ("cuda", "CUDA has no complex types", "double f(double x) {\n return creal(cexp(x * I)); }"),
    ("cuda", "CUDA has no GNU vectors",
     "typedef float v4 __attribute__((vector_size(16)));\nfloat f(v4 *x) { return (*x)[1]; }"),
    ("opencl", "OpenCL has no 128-bit integers",
     "long f(long x) {\n return (__int128)x * x >> 64; }"),
    ("opencl", "OpenCL has no bit-fields",
     "struct s { int a : 3; };\nint f(struct s *p) { return p->a; }"),
    ("opencl", "OpenCL has no function pointers",
     "struct s { void (*g)(void); int a; };\nint f(struct s *p) { return p->a; }"),
    ("opencl", "OpenCL has no constant tables of pointers",
     'const char *const names[] = {"a", "b"};\nint f(int i) { return *names[i]; }'),
    ("opencl", "a pointer here may lead to (constant|global) or to (constant|global) memory",
     "const double table[9] = {1, 2};\ndouble f(double *x, int i) { return (x ? x : table)[i]; }"),
    ("cuda", "cannot use 'gain', which may change",
     "double gain = 2;\ndouble f(double x) { return gain * x; }"),
    ("cuda", "cannot use 'gain', which is defined in none of the files",
     "extern const double gain;\ndouble f(double x) { return gain * x; }"),
    ("cuda", "the caller may keep this block", "double *f(int n) {\n return calloc(n, 8); }"),
    ("cuda", "this may free the caller's memory", "void f(double *x) {\n free(x); }"),
    ("cuda", "cannot resize a block", "void f(double **x) {\n *x = realloc(*x, 16); }"),
    ("cuda", "this array cannot be a local array.*\n.*\n.*\n.*add --workspace",
     "double f(int n, int i) {\n double a[n]; while (n--) a[n] = n; return a[i]; }"),
]

# The options of a batch, the message, and such code.
BATCHES = [
    (["--grad"], "only the GPU knows how large the tape gets here(.*\n)*.*--uniform.*--bound",
     "double f(double x) {\n while (x < 9) x = x * x + 1; return x; }"),
    (["--uniform", "p"], "every item would write through 'p'",
     "void f(double x, double *p) {\n *p = x; }"),
    (["--uniform", "p"], "this may write memory that --uniform shares",
     "void f(double x, float *p) {\n *p += x; }"),
    (["--uniform", "p"], "this may read a sum in memory that --uniform shares",
     "double f(double x, double *p, int i) { *p += x;\n return p[i]; }"),
    (["--target", "opencl"], "an OpenCL kernel cannot be given data that holds pointers",
     "double f(double **rows) { return **rows; }"),
]

USAGE = [
    ("--target is c, cuda, hip or opencl, not 'metal'", "grad --target metal"),
    ("--arch for CUDA is a name such as sm_90, not 'gfx942'", "grad --target cuda --arch gfx942"),
    ("--arch for HIP is a name such as gfx942, not 'gfx942\"'", 'grad --target hip --arch gfx942"'),
    ("--arch 'sm_90' does not apply", "grad --target opencl --arch sm_90"),
    ("--arch 'h100' does not apply", "grad --arch h100"),
    ("--workspace needs a GPU's --target", "grad --workspace"),
    ("--bound needs a GPU's --target", "batch --bound 4"),
    ("--bound is a positive number, not '0'", "batch --target hip --bound 0"),
    ("--private needs --target opencl", "grad --target cuda --private d_x"),
    ("--split keeps its tape on the heap", "vjp --split --target cuda"),
    ("--embed cannot take C source into code for a GPU", "grad --embed --target hip"),
    ("--freestanding applies only to --target c", "grad --freestanding --target hip"),
    ("--parallel applies only to --target c", "grad --parallel --target hip"),
    ("a batch on a GPU has a thread for each item", "batch --width 4 --target cuda"),
    ("'check' runs C functions on this machine's CPU", "check --target opencl"),
    ("'expand' writes its C source again", "expand --target cuda"),
]


class Refusals(gpus.GpuTest):
    def refuses(self, code, message, *words):
        self.write("f.c", HEAD + code + "\n")
        line = FIRST_LINE + code.count("\n")
        with self.subTest(message):
            self.fails(1, rf"f.c:{line}:\d+: error: .*{message}", *words, "f.c", "-f", "f", "-o",
                       "out")

    def test_what_a_target_lacks(self):
        for target, message, code in LACKING:
            self.refuses(code, message, "lower", "--target", target)

    def test_what_threads_cannot_batch(self):
        for words, message, code in BATCHES:
            self.refuses(code, message, "batch", "--target", "cuda", *words)

    def test_usage(self):
        for message, words in USAGE:
            with self.subTest(words):
                self.fails(2, message, *words.split(), "square.c")

    def test_private_names_a_parameter(self):
        self.fails(1, "--private: 'dx' is not a parameter of 'square_grad'",
                   "grad", "square.c", "--target", "opencl", "--private", "dx")

    def test_a_refused_function_is_skipped(self):
        self.write("f.c", LACKING[0][2])
        result = self.run_adc("grad", "f.c", "square.c", "--target", "hip")
        self.assertRegex(result.stderr, "f.c:1:.*warning: skipping 'f': this call is recursive")
        self.assertIn("__device__ double square_grad(", result.stdout)
        self.assertNotIn("f_grad", result.stdout)

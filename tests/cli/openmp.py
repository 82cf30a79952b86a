"""OpenMP code means what it does for one thread, or is refused."""
import tools
from cli import CliTest

MACROS = """#define PRAGMA(text) _Pragma(#text)
#define OMP(...) PRAGMA(omp __VA_ARGS__)
#define PARALLEL_FOR _Pragma("omp parallel for private(t) reduction(+ : s)")
#define PRIVATE_SUM(sum, ...) OMP(parallel for private(__VA_ARGS__) reduction(+ : sum))
#define OTHER_NAME OMP
#define SUM_AFRESH(loop) do { s = 0; OMP(parallel for private(j) reduction(+ : s)) loop } while (0)
#define OWN t, v
double g = 1;
"""
LOOP = "for (i = 0; i < n; i++) { t = x * i; s += t * t; }"

# For `function`, whose result shows what each leaves in the variables that may be private.
BODIES = [
    f"#pragma omp parallel for private(t) reduction(+ : s)\n{LOOP}",
    f"#  pragma omp parallel for /* t */ \\\r\n  private(t) \\\n reduction(+ : s)\n{LOOP}",
    f"#pragma omp parallel for lastprivate(t, i) reduction(+ : s)\n{LOOP}",
    f"#pragma omp parallel for simd private(t) reduction(+ : s)\n{LOOP}",
    f"#pragma omp parallel private(t)\n#pragma omp for reduction(+ : s)\n{LOOP}",
    f"PARALLEL_FOR {LOOP}",
    f"OMP(parallel for private(t) reduction(+ : s)) {LOOP}",
    f"PRIVATE_SUM(s, j, t) {LOOP}",
    "s = x; SUM_AFRESH(for (int k = 0; k < n; k++) s += x * x * k;);",
    f"OTHER_NAME(parallel for private(t) reduction(+ : s)) {LOOP}",
    """s = x; t = 9 * x;
       #pragma omp parallel reduction(+ : s) reduction(max : t)
       { double own = 0;
       #pragma omp for
         for (i = 0; i < n; i++) own += x * x;
         s = own; t = x; }""",
    """#pragma omp parallel
       { double mine = 0; int where = 0;
       #pragma omp for reduction(max : t)
         for (int k = 0; k < n; k++) if (x * (9 - k) > t) { mine = t = x * (9 - k); where = k; }
         if (mine == t) s = x * (where + 1); }""",
    f"#if 0\n#pragma omp parallel for private(t)\n#endif\n{LOOP}",
    """#pragma omp parallel for collapse(2) firstprivate(OWN) private(g) reduction(+ : s)
       for (i = 0; i < n; i++) { for (j = 0; j < 2; j++) {
           g = v[1] = v[0] * j; s += v[1] * t + g; } }""",
    """#pragma omp parallel firstprivate(v) private(i)
       { v[0] -= x;
       #pragma omp for nowait
         for (i = 0; i < n; i++) v[0] += x * x * i;
       #pragma omp critical
         s += v[0]; }""",
    """#pragma omp parallel num_threads(3) reduction(+ : s)
       for (int k = omp_get_thread_num(); k < n; k += omp_get_num_threads()) s += x * x * k;""",
    """int most = omp_get_max_threads(); double parts[most];
       #pragma omp parallel
       { int own = omp_get_thread_num(); parts[own] = 0;
         for (int k = own; k < n; k += most) parts[own] += x * x * k; }
       while (most--) s += parts[most];""",
    """#pragma omp parallel sections private(t) reduction(+ : s)
       { { t = 2 * x; s += t * t; }
       #pragma omp section
         s += x; }""",
    """omp_lock_t lock; omp_init_lock(&lock);
       #pragma omp parallel for
       for (i = 0; i < n; i++) { omp_set_lock(&lock); s += x * x; omp_unset_lock(&lock); }
       omp_destroy_lock(&lock);""",
]

# Each function is at most quadratic, so a central difference is exact.
CHECK = """#include <stdlib.h>
static void check(double (*f)(double), double (*f_grad)(double, double *), int number) {
    double d = 0;
    if (f_grad(3, &d) != f(3) || d != (f(4) - f(2)) / 2) exit(1 + number);
}
"""


def function(name, body):
    return (f"double {name}(double x) {{\nint i = 7, j = 7, n = 4; double t = x, s = 0, v[n];"
            f" v[0] = x;\n{body}\nreturn s + (t + v[0]) * (i + j + g); }}\n")


class OpenMP(CliTest):
    def test_the_gradient_is_that_of_the_parallel_code(self):
        numbers = range(len(BODIES))
        self.write("loops.c", "#ifdef _OPENMP\n#include <omp.h>\n#endif\n" + MACROS +
                   "".join(function(f"f{i}", BODIES[i]) for i in numbers))
        self.write("main.c", CHECK + "int main(void) {\n" + "".join(
            f"double f{i}(double), f{i}_grad(double, double *); check(f{i}, f{i}_grad, {i});\n"
            for i in numbers) + "}\n")
        for level in tools.LEVELS:
            tools.must_run(tools.ADC, "grad", "loops.c", "--verify", level, "-o", "grad.c", "--",
                           "-fopenmp", cwd=self.folder)
            tools.must_run(tools.GCC, *tools.WARNINGS, "-fopenmp", "-c", "grad.c", cwd=self.folder)
            tools.must_run(tools.GCC, "-fopenmp", "main.c", "loops.c", "grad.o", "-o", "loops",
                           cwd=self.folder)
            tools.must_run(self.folder / "loops", env={"OMP_NUM_THREADS": "3"})

    def test_what_one_thread_would_get_wrong_is_refused(self):
        alone = "this parallel region may need more than one thread"
        lost = "this reduction overwrites its copy of 'v'"
        for pragma, statement, words in [
                ("parallel num_threads(4) reduction(+ : s)", "s += x;", alone),
                ("parallel num_threads(4)", "v[omp_get_thread_num()] = x;", alone),
                ("parallel for firstprivate(t)", "for (i = 0; i < n; i++) { v[i] = t; t = 0; }",
                 "the firstprivate 't' passes from one iteration to the next"),
                ("parallel for reduction(+ : v[:n])", "for (i = 0; i < n; i++) v[i] = x;", lost),
                ("parallel for reduction(+ : v[:n])",
                 "for (i = 0; i < n; i++) __builtin_memcpy(v + i, &x, sizeof x);", lost),
                ("parallel for reduction(+ : v[:n])", "for (i = 0; i < n; i++) v[i] *= x;", lost),
                ("task", "t = 0;", "OpenMP's 'task' is not supported"),
                ("target map(to : t)", "t = 0;", "OpenMP's 'target' is not supported"),
                ("simd linear(j : 2)", LOOP, "OpenMP's 'linear' is not supported"),
                ("parallel for default(firstprivate)", LOOP, "OpenMP's private default")]:
            self.write("f.c", "#include <omp.h>\ndouble g;\n" +
                       function("f", f"#pragma omp {pragma}\n{statement}"))
            self.fails(1, f"f.c:6:\\d+: error: {words}", "grad", "f.c", "-f", "f")

    def test_a_callee_counts_threads_as_the_derivative_does(self):
        self.write("f.c", """#include <omp.h>
            static int team(void) { return omp_get_max_threads(); }
            int most(void) { return team(); }
            void count(int *counts) {
                #pragma omp parallel for
                for (int i = 0; i < 9; i++) counts[omp_get_thread_num()]++; }
            double f(double x) {
                int counts[64] = {0}, total = 0;
                count(counts);
                for (int i = 0; i < omp_get_max_threads(); i++) total += counts[i];
                return x * total * most() / omp_get_max_threads(); }
            int calls(void) { static int made; return made++ + team(); }
            double g(double x) { return x * calls(); }""")
        self.write("main.c", CHECK + """double f(double), f_grad(double, double *);
            int main(void) { check(f, f_grad, 0); }""")
        self.assertEqual(self.run_adc("grad", "f.c", "-f", "f", "-O0", "-o", "grad.c").returncode, 0)
        tools.must_run(tools.GCC, "-fopenmp", "main.c", "f.c", "grad.c", "-o", "f", cwd=self.folder)
        tools.must_run(self.folder / "f", env={"OMP_NUM_THREADS": "3"})
        self.assertRegex(self.run_adc("grad", "f.c", "-f", "g", "-O0").stderr,
                         r"f.c:12:\d+: warning: 'calls' runs as it is written, on all threads")

    def test_slots_that_are_counted_elsewhere_get_a_warning(self):
        self.write("f.c", """#include <omp.h>
            double f(int threads, double x, double *parts) {
                #pragma omp parallel
                { int own = omp_get_thread_num(); parts[own] = 0;
                  #pragma omp for
                  for (int i = 0; i < 9; i++) parts[own] += x * i; }
                return parts[threads - 1]; }""")
        self.assertRegex(self.run_adc("grad", "f.c").stderr,
                         r"f.c:4:\d+: warning: adc runs this region as thread 0 alone")

    def test_a_region_may_be_one_call_but_not_take_its_callers_team(self):
        self.write("f.c", """#include <omp.h>
            static void work(double x, double *y) {
                for (int i = omp_get_thread_num(); i < 9; i += omp_get_num_threads()) y[i] = x * i; }
            double f(double x) { double y[9];
                #pragma omp parallel
                work(x, y);
                return y[1] * y[8]; }""")
        self.write("main.c", CHECK + """double f(double), f_grad(double, double *);
            int main(void) { _Pragma("omp parallel") check(f, f_grad, 0); }""")
        self.assertEqual(self.run_adc("grad", "f.c", "--verify", "-o", "grad.c").returncode, 0)
        tools.must_run(tools.GCC, "-fopenmp", "main.c", "f.c", "grad.c", "-o", "f", cwd=self.folder)
        tools.must_run(self.folder / "f", env={"OMP_NUM_THREADS": "1"})
        result = tools.run(self.folder / "f", env={"OMP_NUM_THREADS": "2"})
        self.assertIn("cannot run in a parallel region", result.stderr)

"""OpenMP code means what it does on a real team, or is refused."""
import re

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
static void add(double *cells, double x) { if (cells) cells[1] += x; }
"""
LOOP = "for (i = 0; i < n; i++) { t = x * i; s += t * t; }"
NUMBERED = "for (i = 0; i < n; i++) v[i] = x * omp_get_thread_num();"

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
    """double sums[2] = {x, 0};
       #pragma omp parallel for reduction(+ : sums)
       for (i = 0; i < n; i++) { double *cell = sums + i % 2; *cell = x * x + *cell - i; add(sums, x); }
       s = sums[0] + 2 * sums[1];""",
    """omp_lock_t lock; omp_init_lock(&lock);
       #pragma omp parallel for
       for (i = 0; i < n; i++) { omp_set_lock(&lock); s += x * x; omp_unset_lock(&lock); }
       omp_destroy_lock(&lock);""",
]

CALLEES = """double g, mine;
#pragma omp threadprivate(mine)
#define LATER(pragma, code) do { s = x; _Pragma(pragma) code } while (0)
int unseen(void);
static int (*const number)(void) = omp_get_thread_num;
static void set(double *cell, double x) { *cell = x; }
static double cube(double x) { return x * x * x; }
#pragma omp declare variant(cube) match(construct = {parallel})
static double term(double x) { return x * x; }
static double part(double x) { double own = 0;
#pragma omp for
    for (int i = 0; i < 9; i++) own += x * i;
    g = 0;
    return own; }
"""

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

    def test_results_that_depend_on_the_team(self):
        source = tools.ROOT / "tests" / "threads" / "teams.c"
        entries = re.findall(r"^ENTRY\((\w+)\)", source.read_text(), re.M)
        for level in tools.LEVELS:
            for mode in ("grad", "jvp"):
                tools.must_run(tools.ADC, mode, source, "--verify", level, "-o", f"{mode}.c", "--",
                               "-fopenmp", cwd=self.folder)
            tools.must_run(tools.GCC, *tools.WARNINGS, "-fopenmp", "-fsanitize=address,undefined",
                           "-DENTRIES=" + " ".join(f"X({entry})" for entry in entries), source,
                           source.with_name("teams_main.c"), "grad.c", "jvp.c", "-o", "teams",
                           cwd=self.folder)
            for threads in "137":
                tools.must_run(self.folder / "teams", env={"OMP_NUM_THREADS": threads})

    def test_directives_may_be_attributes(self):
        spellings = ["[[omp::directive(parallel for, private(t), reduction(+ : s))]]", "SHARE(t)",
                     "[[omp::sequence(directive(parallel private(t)),"
                     " omp::directive(for reduction(+ : s)))]]"]
        for spelling in ["#pragma omp parallel for private(t) reduction(+ : s)", *spellings]:
            self.write("f.c", "#define SHARE(v) [[omp::directive(parallel for private(v) reduction(+ : s))]]"
                       "\nenum { g };\n" + function("f", f"{spelling}\n{LOOP}"))
            self.assertEqual(self.slope_at_three("f.c", "--", "-fopenmp", "-std=c2x", name="f"), 112)

    def test_a_pragma_is_read_as_the_preprocessor_reads_it(self):
        clauses = "omp parallel for private(t) reduction(+ : s)"
        undefined_later = f"#define ONCE(text) _Pragma(#text)\nONCE({clauses}) {LOOP}\n#undef ONCE"
        with_dollar = re.sub(r"\bt\b", "t$", function("f", f"#pragma {clauses}\n{LOOP}"))
        for source in (function("f", undefined_later), with_dollar):
            self.write("f.c", "enum { g };\n" + source)
            self.assertEqual(self.slope_at_three("f.c", "--", "-fopenmp", name="f"), 112)

    def test_what_would_come_out_wrong_is_refused(self):
        lost = "this reduction may read or overwrite its copy of 'v'"
        buried = "an OpenMP pragma within this macro may change its meaning"
        array_sum = "parallel for reduction(+ : v[:n])"
        adding = "parallel reduction(+ : s)"
        for pragma, statement, words in [
                (array_sum, "for (i = 0; i < n; i++) v[i] = x;", lost),
                (array_sum, "for (i = 0; i < n; i++) __builtin_memcpy(v + i, &x, sizeof x);", lost),
                (array_sum, "for (i = 0; i < n; i++) v[i] *= x;", lost),
                (array_sum, "for (i = 0; i < n; i++) set(v + i, x);", lost),
                (array_sum, "for (i = 0; i < n; i++) { double *cell = &v[i]; *cell = x; }", lost),
                (array_sum, "for (i = 0; i < n; i++) v[0] = 2 * v[0] + x;", lost),
                (array_sum, "for (i = 0; i < n; i++) { v[0] += x; if (v[0] > 9) v[1]++; }", lost),
                ("parallel for", "for (i = 0; i < n; i++) v[i] = x * mine;", "each thread has its own"),
                ("parallel for", "for (i = 0; i < n; i++) v[i] = x * number();",
                 "this pointer may lead to 'omp_get_thread_num'"),
                ("parallel for schedule(runtime)", NUMBERED, r"this loop has 'schedule\(runtime"),
                ("parallel for collapse(2)", "for (j = 0; j < 2; j++) " + NUMBERED.replace("0", "j"),
                 "this loop can tell .* 'collapse' is not of a plain rectangle"),
                ("flush", f'LATER("omp simd private(t)", {LOOP});', buried),
                ("flush", f'LATER("omp parallel for private(i)", {NUMBERED});', buried),
                ("flush", 'LATER("omp parallel reduction(+ : s)", s += x;);', buried),
                (adding + " num_threads(unseen())", "s += x;", "the result may depend on this"),
                (adding, "s += x * unseen();", "each thread calls 'unseen'"),
                (adding, "s += x * mine;", "each thread has its own 'mine'"),
                (adding, "s += x * omp_in_parallel();", "'omp_in_parallel' is not supported"),
                (adding, "s += part(x);", "the threads meet within 'part', and may each get"),
                (adding, "{ double (*p)(double) = part; s += p(x); }", "this pointer may lead to"),
                ("parallel for lastprivate(t)", "for (i = 0; i < n; i++) t = x * omp_get_thread_num();",
                 "this loop has 'lastprivate'"),
                ("parallel for reduction(+ : s)", "for (i = 0; i < n; i++) s += term(x);",
                 "OpenMP's 'declare variant' may put another function in place of 'term'"),
                ("task", "t = 0;", "OpenMP's 'task' is not supported"),
                ("target map(to : t)", "t = 0;", "OpenMP's 'target' is not supported"),
                ("simd linear(j : 2)", LOOP, "OpenMP's 'linear' is not supported"),
                ("parallel for default(firstprivate)", LOOP, "OpenMP's private default")]:
            self.write("f.c", '#include <omp.h>\n#include "callees.h"\n' +
                       function("f", f"#pragma omp {pragma}\n{statement}"))
            self.write("callees.h", CALLEES)
            with self.subTest(statement):
                self.fails(1, f"f.c:6:\\d+: error: {words}", "grad", "f.c", "-f", "f")

    def test_a_declared_reduction_gets_a_warning(self):
        self.write("f.c", "#pragma omp declare reduction(plus : double : omp_out += omp_in)\nenum { g };\n" +
                   function("f", f"#pragma omp parallel for private(t) reduction(plus : s)\n{LOOP}"))
        self.assertRegex(self.run_adc("grad", "f.c", "--", "-fopenmp").stderr,
                         r"f.c:6:\d+: warning: adc does not read 'declare reduction'")

    def test_an_active_nested_team_fails(self):
        self.write("f.c", """double f(double x) { double s = 0;
            #pragma omp parallel reduction(+ : s)
            {
                #pragma omp parallel reduction(+ : s)
                s += x * x;
            }
            return s; }""")
        self.write("main.c", CHECK + "double f(double), f_grad(double, double *);"
                                     "int main(void) { check(f, f_grad, 0); }")
        self.succeeds("grad", "f.c", "-o", "grad.c", "--", "-fopenmp")
        tools.must_run(tools.GCC, "-fopenmp", "main.c", "f.c", "grad.c", "-o", "f", cwd=self.folder)
        tools.must_run(self.folder / "f", env={"OMP_NUM_THREADS": "2"})
        result = tools.run(self.folder / "f", env={"OMP_NUM_THREADS": "2,3"})
        self.assertIn(".c:5: this may depend on the size of a nested team", result.stderr)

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
                return x * total * most() + x * counts[1]; }""")
        self.write("main.c", CHECK + """double f(double), f_grad(double, double *);
            int main(void) { check(f, f_grad, 0); }""")
        self.assertEqual(self.run_adc("grad", "f.c", "-f", "f", "-O0", "-o", "grad.c").returncode, 0)
        tools.must_run(tools.GCC, "-fopenmp", "main.c", "f.c", "grad.c", "-o", "f", cwd=self.folder)
        tools.must_run(self.folder / "f", env={"OMP_NUM_THREADS": "3"})

    def test_a_team_may_call_a_derivative_but_not_share_its_work(self):
        self.write("f.c", """#include <omp.h>
            static void work(double x, double *y) {
                #pragma omp for
                for (int i = 0; i < 9; i++) y[i] = x * i; }
            double orphan(double x) { double y[9]; work(x, y); return y[1] * y[8]; }
            double whole(double x) { double y[9];
                #pragma omp parallel
                work(x, y);
                return y[1] * y[8]; }""")
        self.write("main.c", """double orphan_grad(double, double *), whole_grad(double, double *);
            int main(int count, char **words) { int is_wrong = 0;
                #pragma omp parallel reduction(| : is_wrong)
                { double d = 0; (count > 1 ? orphan_grad : whole_grad)(3, &d); is_wrong = d != 48; }
                return is_wrong; }""")
        self.assertEqual(self.run_adc("grad", "f.c", "--verify", "-o", "grad.c").returncode, 0)
        tools.must_run(tools.GCC, "-fopenmp", "main.c", "grad.c", "-o", "f", cwd=self.folder)
        tools.must_run(self.folder / "f", env={"OMP_NUM_THREADS": "2"})
        tools.must_run(self.folder / "f", "orphan", env={"OMP_NUM_THREADS": "1"})
        result = tools.run(self.folder / "f", "orphan", env={"OMP_NUM_THREADS": "2"})
        self.assertIn(".c:4: this shares work with its caller's team", result.stderr)

"""Derivatives that run on OpenMP's threads agree with serial ones, and have no races."""
import os
import re

import tools
from cli import CliTest

SOURCES = tools.ROOT / "tests" / "threads"
MODES = ["grad", "jvp", "hvp"]
# Archer tells ThreadSanitizer how libomp orders its threads.
ARCHER = tools.must_run(tools.CLANG, "-print-file-name=libarcher.so").stdout.strip()
QUIET = {"OMP_WAIT_POLICY": "passive", "OMP_TOOL_LIBRARIES": ARCHER,
         "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:halt_on_error=1"}
BUILDS = {"libgomp": (tools.GCC, "-fopenmp"),
          "races": (tools.CLANG, "-fopenmp", "-fsanitize=thread", "-DADC_ALWAYS_VECTORS"),
          "no OpenMP": (tools.GCC, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")}


class Threads(CliTest):
    def build(self, build, *words):
        compiler, *flags = BUILDS[build]
        tools.must_run(compiler, *flags, *tools.WARNINGS, "-ffp-contract=off", *words, "-lm", "-o",
                       "program", cwd=self.folder)

    def run_with(self, threads, *words):
        tools.must_run(self.folder / "program", *words,
                       env={**os.environ, **QUIET, "OMP_NUM_THREADS": str(threads)})

    def agrees_with_serial(self, name, words, arguments, builds=BUILDS):
        source = SOURCES / name
        entries = re.findall(r"^ENTRY\((\w+)\)", source.read_text(), re.M)
        for mode in MODES:
            self.succeeds(mode, source, "--verify", "-o", f"{mode}.c", *words)
            self.succeeds(mode, source, "-O0", "-o", f"serial_{mode}.c",
                          *(f"-D{entry}=serial_{entry}" for entry in entries))
        tools.must_run(tools.GCC, "-c", "-ffp-contract=off", *(f"serial_{mode}.c" for mode in MODES),
                       cwd=self.folder)
        for build in builds:
            self.build(build, SOURCES / "compare.c",
                       "-DENTRIES=" + " ".join(f"X({entry})" for entry in entries),
                       *(name for mode in MODES for name in (f"{mode}.c", f"serial_{mode}.o")))
            for threads in (1, 2, 7):
                self.run_with(threads, *arguments)

    def test_shared_loops(self):
        self.agrees_with_serial("shared.c", ["--", "-fopenmp"], ["1e-12", "3", "41"])

    def test_independent_loops(self):
        self.agrees_with_serial("serial.c", ["--parallel"], ["0", "3", "4000"], ["races"])
        said = self.run_adc("grad", SOURCES / "serial.c", "--parallel", "--explain").stderr
        for words in ("8:5: remark: loop run on threads", "threads add to 'd_x' in two phases",
                      "threads add to 'd_x' through a copy for each chunk",
                      "41:5: remark: loop not run on threads: 'y' may pass values"):
            self.assertIn(words, said)

    def test_other_modes_and_own_output(self):
        source = (SOURCES / "shared.c", "-f", "pairs", "-f", "own_tapes", "-f", "recursion", "--verify")
        for name, words in {"wide": "vjp --width 4", "split": "vjp --split",
                            "plain": "grad -O0", "product": "hvp"}.items():
            self.succeeds(*words.split(), *source, "-o", f"{name}.c", "--", "-fopenmp")
            self.assertIn("omp parallel for", self.read(f"{name}.c"))
        self.succeeds("jvp", "plain.c", "--verify", "-o", "again.c")
        self.build("races", SOURCES / "other_modes.c", "wide.c", "split.c", "plain.c", "again.c",
                   "product.c")
        self.run_with(3)

    def test_a_short_loop_with_a_threshold_wakes_no_threads(self):
        self.write("f.c", """void f(int n, double *y) {
            #pragma omp parallel for if (n > 1000)
            for (int i = 0; i < n; i++) y[i] *= y[i]; }""")
        self.write("main.c", """#include <dirent.h>
            void f_grad(int, double *, double *);
            static double y[100000], d_y[100000];
            static int threads_after(int n) {
                f_grad(n, y, d_y);
                int count = -2;
                for (DIR *tasks = opendir("/proc/self/task"); readdir(tasks);) count++;
                return count; }
            int main(void) { return threads_after(100) != 1 || threads_after(100000) != 2; }""")
        self.succeeds("grad", "f.c", "-o", "grad.c", "--", "-fopenmp")
        self.build("libgomp", "main.c", "grad.c")
        self.run_with(2)

    def test_batch(self):
        self.write("loss.c", """#include <math.h>
            double loss(int n, const double *w, double x) {
                double sum = 0;
                for (int i = 0; i < n; i++) sum = x > 1 ? sum * x + w[i] : sum + sin(w[i] * x);
                return sum; }""")
        for name, words in {"values": "--uniform n,w", "each": "--grad --wrt w --uniform n,w",
                            "summed": "--grad --wrt w --uniform n,w,d_w"}.items():
            self.succeeds("batch", "loss.c", *words.split(), "--parallel", "--verify", "--name",
                          name, "-o", f"{name}.c")
            self.assertIn("omp parallel for", self.read(f"{name}.c"))
        self.succeeds("grad", "loss.c", "--wrt", "w", "-o", "grad.c")
        self.build("races", SOURCES / "batch.c", "loss.c", "values.c", "each.c", "summed.c", "grad.c")
        self.run_with(7)

    def test_a_loop_that_cannot_stay_parallel_says_so(self):
        for clauses, statement, obstacle in [
                ("ordered", "y[i] = y[i - 1] * x[i];", "'y' may pass values between iterations"),
                ("num_threads(1)", "y[i] = y[i - 1] * x[i];", "'y' may pass values"),
                ("if(n % 32 == 0)", "y[i % 32] *= x[i];", "'y' may pass values"),
                ("", '_Pragma("omp atomic capture") { y[i] = *y; *y += x[i]; }', "'y' may pass"),
                ("reduction(+ : s)", '{ double now; _Pragma("omp atomic") *y += x[i];'
                 '_Pragma("omp atomic read") now = *y; s += now; } y[1] = s;', "'y' may pass"),
                ("", '_Pragma("omp critical") if (x[i] > *y) *y = x[i];', "'y' may pass values"),
                ("", '_Pragma("omp critical") scale(y, x[i]);', "'y' may pass values"),
                ("", "{ y[omp_get_thread_num()] += x[i]; y[1] = y[0]; }", "."),
                ("", '_Pragma("omp critical") { s = s * x[i] + 1; y[i] = s; }', "'s' is carried")]:
            self.write("f.c", f"""#include <omp.h>
                static void scale(double *y, double by) {{ y[by > 0] *= by; }}
                void f(int n, const double *x, double *y) {{ double s = 0;
                #pragma omp parallel for {clauses}
                for (int i = 1; i < n; i++) {statement} }}""")
            result = self.run_adc("grad", "f.c", "-o", "grad.c")
            self.assertEqual(result.returncode, 0)
            self.assertRegex(result.stderr,
                             f"f.c:5:17: warning: a sweep of this loop runs on one thread: {obstacle}")

    def test_what_a_pragma_does_not_vouch_for_stays_serial(self):
        self.write("f.c", """#include <omp.h>
            #define STEPS for (int s = 0; s < n; s++) _Pragma("omp parallel for")
            #define LANES(i) _Pragma("omp simd") for (int i = 0; i < n; i++)
            void steps(int n, double *y) { STEPS for (int i = 0; i < n; i++) y[i] *= y[i]; }
            void lanes(int n, double *y) { LANES(i) y[i] *= y[i]; }
            void tickets(int n, double *y, double *pool) { int next = 0, slot;
                #pragma omp parallel private(slot)
                { _Pragma("omp atomic capture") slot = next++;
                  #pragma omp for
                  for (int i = 0; i < n; i++) { pool[slot] = y[i]; y[i] *= pool[slot + i % 2]; } } }
            int thread_number(void);
            void hidden(int n, double *y, double *pool) { _Pragma("omp parallel") {
                double *own;
                #pragma omp for
                for (int i = 0; i < n; i++) { own = pool + 2 * thread_number(); *own = y[i]; y[i] *= own[i % 2]; } } }
            void pointed(int n, double *y) { _Pragma("omp parallel") {
                double pair[2] = {1, 2}, *own = pair;
                #pragma omp for
                for (int i = 0; i < n; i++) { *own = y[i]; y[i] *= own[i % 2]; } } }
            static int take(int *next) { return 2 * (*next)++; }
            void taken(int n, double *y, double *pool, int *next) { _Pragma("omp parallel") {
                int slot; _Pragma("omp critical") slot = take(next);
                #pragma omp for
                for (int i = 0; i < n; i++) { pool[slot] = y[i]; y[i] *= pool[slot + i % 2]; } } }
            """)
        said = self.run_adc("grad", "f.c", "-o", "grad.c").stderr
        self.assertRegex(said, r"f.c:4:\d+: warning: a loop in this macro is read as plain C")
        for line in (10, 15, 19, 24):
            self.assertRegex(said, rf"f.c:{line}:\d+: warning: a sweep of this loop runs on one")
        self.assertNotIn("omp parallel", self.read("grad.c"))

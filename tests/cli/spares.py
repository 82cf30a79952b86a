"""The blocks of a tape wait for the next call, within a bound, and never outlive their code."""
import tools
from cli import CliTest

SOURCE = """#include <math.h>
#include <stdlib.h>
double f(int n, double x) {
    double *u = malloc(10000 * sizeof *u), y = x;
    for (int i = 0; i < 10000; i++)
        u[i] = x + i;
    for (int i = 0; i < n; i++)
        y = y * y / (1 + y * y) + x * u[i % 10000] / u[0];
    while (n-- > 0 && y > 0)
        y = y * y / (1 + y * y) + x;
    free(u);
    return y;
}
"""

PRELUDE = """#include <assert.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
double f_grad(int, double, double *);
#define slope(n) __extension__({ double d = 0; f_grad(n, 0.5, &d); d; })
size_t held(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }
long faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}
"""


class Spares(CliTest):
    def setUp(self):
        super().setUp()
        self.write("f.c", SOURCE)
        self.succeeds("vjp", "f.c", "--split", "-o", "split.c")
        self.succeeds("grad", "f.c", "-o", "grad.c")

    def passes(self, main, *flags, compiler=tools.GCC):
        self.write("main.c", PRELUDE + main)
        tools.must_run(compiler, *tools.WARNINGS, "main.c", *flags, "-o", "main", cwd=self.folder)
        tools.must_run(self.folder / "main", cwd=self.folder)

    def test_a_repeated_call_has_no_page_faults(self):
        self.passes("""int main(void) {
                double first = slope(500000);
                long before = faults();
                for (int i = 0; i < 3; i++)
                    assert(slope(500000) == first && slope(1000) != 0);
                assert(faults() - before < 150);
            }""", "grad.c", "split.c", "-std=c99", "-pedantic", "-Wundef")

    def test_what_is_kept_is_bounded(self):
        self.passes("""int main(void) {
                for (int n = 1000; n < 400000; n += n / 2)
                    assert(slope(n) != 0 && held() < 1000000 + 100000);
                assert(held() > 200000);
            }""", "grad.c", "-DADC_SPARE_BYTES=1000000", compiler=tools.CLANG)

    def test_an_arena_gets_every_block_back(self):
        self.write("arena.h", """void *take(unsigned long); void give(void *);
            #define ADC_MALLOC take
            #define ADC_FREE give\n""")
        self.passes("""static _Alignas(16) char arena[1 << 23];
            static size_t used, live;
            void *take(size_t size) { live++, used += size; return arena + used - size; }
            void give(void *block) { live -= block != NULL; }
            int main(void) {
                double first = slope(50000);
                size_t needed = used;
                assert(live == 0 && needed > 400000 && needed <= sizeof arena);
                memset(arena, -1, sizeof arena), used = 0;
                assert(slope(50000) == first && live == 0 && used == needed);
            }""", "grad.c", "-include", "arena.h")

    def test_threads_share_them(self):
        self.passes("""#include <pthread.h>
            static double wanted[4];
            static void *work(void *start) {
                for (long i = (long)start; i < 30; i++)
                    assert(slope(5000 << i % 4) == wanted[i % 4]);
                return NULL;
            }
            int main(void) {
                pthread_t threads[4];
                for (int i = 0; i < 4; i++)
                    wanted[i] = slope(5000 << i);
                for (long i = 0; i < 4; i++)
                    pthread_create(&threads[i], NULL, work, (void *)i);
                for (int i = 0; i < 4; i++)
                    pthread_join(threads[i], NULL);
            }""", "grad.c", "-pthread", *tools.CHECKED)

    def test_unloading_frees_them(self):
        tools.must_run(tools.GCC, "-shared", "-fPIC", "grad.c", "-o", "grad.so", cwd=self.folder)
        self.passes("""#include <dlfcn.h>
            int main(void) {
                void *library = dlopen("./grad.so", RTLD_NOW);
                double d = 0, (*gradient)(int, double, double *) = dlsym(library, "f_grad");
                gradient(100000, 0.5, &d);
                assert(held() > 800000);
                dlclose(library);
                assert(held() < 50000);
            }""", "-ldl")

"""Derivatives as device functions, called from kernels that a user writes."""
import gpus
import tools

MODEL = """#include <math.h>
#include <string.h>
typedef struct { double x, y; } Point;
static const Point corners[3] = {{1, 2}, [2] = {.y = 0.5}};

double chain(int n, double a) {
    double y = a;
    for (int i = 0; i < n; i++)
        y = sin(y) * a + corners[i % 3].y;
    return y;
}

double pair(const double x[2]) {
    unsigned long bits;
    memcpy(&bits, x, sizeof bits);
    _Float16 gain = (_Float16)expf((_Float16)x[1]) * (int)(bits >> 62);
    return chain(3, x[0]) * x[1] + (gain > 2 ? gain : (_Float16)0) * 0.0f;
}
"""

# adc reads it, with the output that it includes, to give it a kernel and a launcher.
CALLER = """
#include "chain{0}"
{1} double both(int n, double a, {2} char *room, {2} double *out) {{
    double slope = 0, y = chain_grad(n, a, &slope, room);
    out[0] = slope;
    return y;
}}
"""

MAIN = r"""
#include "both.h"
#include "chain.h"
#include "check.h"
#include "device.h"

double on_host(int n, double a, double *d_a);

int main(void) {
    enum { COUNT = 3, STEPS = 9 };
    double a[COUNT] = {0.5, -0.25, 0.75}, slopes[COUNT];
    size_t each = chain_grad_workspace_size(STEPS, 0);
    CHECK(each >= STEPS * sizeof(double));
    void *stream = open_device(), *out = upload(stream, NULL, sizeof slopes);
    require_success(both_batch(COUNT, STEPS, upload(stream, a, sizeof a),
                               upload(stream, NULL, COUNT * each), (ptrdiff_t)each, out, 1,
                               upload(stream, NULL, sizeof a), NULL, stream));
    download(stream, slopes, out, sizeof slopes);
    for (int i = 0; i < COUNT; i++) {
        double slope = 0;
        on_host(STEPS, a[i], &slope);
        CHECK_CLOSE(slopes[i], slope);
    }
}
"""

OVERRUN = r"""
#include "check.h"
#include "device.h"
#include "kernel.h"

#include <sys/wait.h>
#include <unistd.h>

// A failure may take the process or its context with it, so each launch has its own.
static int status_with(int n) {
    int status = 0;
    if (fork()) {
        wait(&status);
        return status;
    }
    double a = 0.5;
    void *stream = open_device(), *d_a = upload(stream, &a, sizeof a);
    require_success(chain_grad_batch(1, upload(stream, &n, sizeof n), upload(stream, &a, sizeof a),
                                     d_a, 1, upload(stream, NULL, sizeof a), NULL, stream));
    download(stream, &a, d_a, sizeof a);
    exit(EXIT_SUCCESS);
}

int main(void) {
    int within = status_with(8);
    if (WIFEXITED(within) && WEXITSTATUS(within) == NO_DEVICE)
        return NO_DEVICE;
    CHECK_EQUAL(within, 0);
    CHECK(status_with(9) != 0);
}
"""


class DeviceFunctions(gpus.GpuTest):
    def setUp(self):
        super().setUp()
        self.write("model.c", MODEL)

    def generate(self, target, *words):
        extension = gpus.EXTENSIONS[target]
        self.succeeds("grad", "model.c", "-f", "chain", "--workspace", "--target", target,
                      "--verify",
                      "-o", "chain" + extension, "--header", "chain.h", *words)
        marks = ("", "__global") if target == "opencl" else ("__device__", "")
        self.write("caller" + extension, CALLER.format(extension, *marks))
        self.succeeds("batch", "caller" + extension, "-f", "both", "--uniform", "n",
                      "-o", "both" + extension, "--header", "both.h")
        self.succeeds("hessian", "model.c", "-f", "pair", "--target", target, "--verify",
                      "-o", "pair" + extension)

    def check_chain(self, target, *generated):
        self.succeeds("grad", "model.c", "-f", "chain", "--name", "on_host", "-o", "host.c")
        self.write("main.c", MAIN)
        self.run_on(target, ["main.c", "host.c"], generated)

    def test_opencl_runs_with_a_workspace(self):
        self.require("opencl")
        self.generate("opencl", "--private", "d_a")
        tools.must_run(tools.CLANG, "--target=spir64", "-cl-std=CL1.2", *tools.WARNINGS,
                       "-fsyntax-only", "caller.cl", "pair.cl", cwd=self.folder)
        self.check_chain("opencl", "both.cl", "chain.cl")

    def test_cuda_runs_with_a_workspace(self):
        self.generate("cuda")
        self.check_chain("cuda", "both.cu", "chain.cu")

    def test_cuda_links_through_the_header(self):
        self.require("cuda")
        self.generate("cuda")
        self.write("user.cu", """#include "pair.cu"
            #include "chain.h"
            __global__ void user(double *a, char *room) { chain_grad(5, a[0], a + 1, room); }
            int main() { return chain_grad_workspace_size(5, 0) == 0; }""")
        gpus.nvcc("-rdc=true", "user.cu", "chain.cu", f"-L{gpus.cuda_path('lib')}", "-o", "program",
                  cwd=self.folder)
        self.assertEqual(gpus.run(self.folder), "")

    def test_hip_links(self):
        self.require("hip")
        self.generate("hip")
        for source in ("pair.hip", "both.hip"):
            gpus.build_hip(source, self.folder)

    def test_a_broken_bound_stops_the_kernel(self):
        self.write("main.c", OVERRUN)
        for target in ("opencl", "cuda"):
            source = "kernel" + gpus.EXTENSIONS[target]
            self.succeeds("batch", "model.c", "-f", "chain", "--grad", "--direction", "reverse",
                          "--bound", "8", "--target", target, "-o", source, "--header", "kernel.h")
            self.run_on(target, ["main.c"], [source])

    def test_a_launcher_refuses_a_zero_stride_of_what_leads_to_written_memory(self):
        self.write("f.c",
                   "struct s { double *p; };\nvoid f(struct s *s, double *x) { *s->p = *x; }")
        source = self.succeeds("batch", "f.c", "--target", "cuda")
        self.assertIn("count > 1 && s_stride == 0", source)
        self.assertNotIn("x_stride == 0", source)

    def test_explain_says_where_memory_is(self):
        for words, place in ((["--workspace"], "in the workspace"),
                             (["--bound", "10"], r"a local array of \d+ bytes")):
            result = self.run_adc("grad", "model.c", "-f", "chain", "--arch", "sm_90", "--explain",
                                  *words)
            self.assertRegex(result.stderr, rf"model.c:8:5: remark: this tape is {place}")
            self.assertNotIn("malloc", result.stdout)

"""Gradients for a GPU load their tiles again in place of a tape, and add up before any atomic."""
import gpus
import threads
import tools

MAIN = r"""
#include "check.h"
#include "gradients.cl"

int main(void) {
    enum { N = 4096, TILE = 8, BLOCK = 64 };
    unsigned tiles[] = {N / TILE, N / TILE, 1}, tile[] = {TILE, TILE, 1};
    unsigned blocks[] = {N / BLOCK, 1, 1}, block[] = {BLOCK, 1, 1};
    CHECK_EQUAL(matmul_grad_workspace_size(tiles, tile, 0, N), 0);
    CHECK_EQUAL(stencil_grad_workspace_size(blocks, block, 0, N, 1), 0);
    CHECK_EQUAL(reduce_grad_workspace_size(blocks, block, BLOCK * sizeof(float), N, 1), 0);
}
"""

LAYER = """double layer(int n, const double *w, double x) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += w[i] * (x + i);
    return sum;
}
"""

# Six warps are full, and the seventh has 8 items.
LAYER_MAIN = """
int main() {
    enum { ITEMS = 200, N = 3 };
    double w[N] = {2, 3, 5}, d_w[N] = {}, x[ITEMS], d_x[ITEMS] = {}, values[ITEMS];
    for (int item = 0; item < ITEMS; item++)
        x[item] = item + 1;
    assert(!layer_grad_batch(ITEMS, N, w, d_w, x, d_x, 1, values, nullptr, nullptr));
    for (int i = 0; i < N; i++)
        assert(d_w[i] == ITEMS * (ITEMS + 1) / 2 + ITEMS * i);
    assert(atomics == N * (6 + 8));
}
"""

COUNTER = """#include "simulated_gpu.hpp"
static int atomics;
#define atomicAdd(...) (__atomic_fetch_add(&atomics, 1, __ATOMIC_RELAXED), atomicAdd(__VA_ARGS__))
"""


class GradientCosts(gpus.GpuTest):
    def test_the_examples_need_no_workspace(self):
        self.require("opencl")
        kernels = [tools.ROOT / "examples" / "gpu" / f"{name}.cu"
                   for name in ("matmul", "stencil", "reduce")]
        self.succeeds("grad", *kernels, "--target", "opencl", "-o", "gradients.cl")
        self.write("main.c", MAIN)
        tools.must_run(tools.GCC, *gpus.HOST, "main.c", "-lOpenCL", "-lm", "-o", "program",
                       cwd=self.folder)
        tools.must_run(self.folder / "program")

    def test_a_warp_of_items_adds_to_each_weight_once(self):
        self.write("f.c", LAYER)
        source = self.succeeds("batch", "f.c", "--grad", "--uniform", "n,w,d_w", "--target", "cuda",
                               "--verify")
        self.write("main.cpp", COUNTER + threads.for_simulator(source) + LAYER_MAIN)
        tools.must_run(threads.build_simulated(self.folder / "main.cpp"))

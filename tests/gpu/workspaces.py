"""The gradients of the example kernels load their tiles again, and so need no workspace."""
import gpus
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


class Workspaces(gpus.GpuTest):
    def test_the_examples_need_none(self):
        self.require("opencl")
        kernels = [tools.ROOT / "examples" / "gpu" / f"{name}.cu"
                   for name in ("matmul", "stencil", "reduce")]
        self.succeeds("grad", *kernels, "--target", "opencl", "-o", "gradients.cl")
        self.write("main.c", MAIN)
        tools.must_run(tools.GCC, *gpus.HOST, "main.c", "-lOpenCL", "-lm", "-o", "program",
                       cwd=self.folder)
        tools.must_run(self.folder / "program")

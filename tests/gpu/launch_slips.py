"""Launches that would give wrong numbers are refused, and items may share what their structs lead to."""
import gpus
import threads
import tools

CHAIN = """#include <math.h>
double chain(int n, const double *x) {
    double y = 1;
    for (int i = 0; i < n; i++)
        y = sin(y) * x[0];
    return y;
}
"""

SHORT_BUFFERS = r"""
#include "check.h"
#include "device.h"
#include "kernel.cl"

int main(void) {
    double x[2] = {1, 2}, d_x[2] = {0};
    void *stream = open_device(), *out = upload(stream, NULL, sizeof x);
    void *xs = upload(stream, x, sizeof x), *d_xs = upload(stream, d_x, sizeof d_x);
    size_t size = chain_grad_batch_workspace_size(2, 1);
    void *enough = upload(stream, NULL, size), *too_little = upload(stream, NULL, size - 1);
    CHECK_EQUAL(chain_grad_batch(2, 1, xs, -1, d_xs, 1, out, enough, stream), CL_INVALID_VALUE);
    CHECK_EQUAL(chain_grad_batch(2, 1, xs, 1, d_xs, 1, out, too_little, stream), CL_INVALID_VALUE);
    require_success(chain_grad_batch(2, 1, xs, 1, d_xs, 1, out, enough, stream));
    download(stream, d_x, d_xs, sizeof d_x);
    CHECK_CLOSE(d_x[1], sin(1));
}
"""

TILE = """__kernel void square(__global float *x, __local float *tile) {
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[0] * tile[0];
}
"""

LARGE_TILE = r"""
#include "check.h"
#include "device.h"
#include "kernel.cl"

int main(void) {
    void *stream = open_device();
    cl_device_id device;
    cl_ulong most;
    clGetCommandQueueInfo(stream, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof most, &most, NULL);
    float x = 3, d_x = 1;
    void *xs = upload(stream, &x, sizeof x), *d_xs = upload(stream, &d_x, sizeof d_x);
    unsigned one[] = {1, 1, 1};
    CHECK_EQUAL(square_grad_launch(one, one, 0, xs, d_xs, most, NULL, stream), CL_OUT_OF_RESOURCES);
    require_success(square_grad_launch(one, one, 0, xs, d_xs, most / 4, NULL, stream));
    download(stream, &d_x, d_xs, sizeof d_x);
    CHECK_EQUAL(d_x, 6);
}
"""

OFFSET = r"""
#include "device.h"
#include "kernel.cl"

int main(int argc, char **argv) {
    void *stream = open_device(), *x = upload(stream, NULL, 64), *workspace = NULL;
    size_t offset = argc > 1 ? atoi(argv[1]) : 0, size = 1;
    cl_program program;
    require_success(adc_find_program(stream, &program));
    cl_kernel kernel = clCreateKernel(program, "clear_lower", NULL);
    require_success(clSetKernelArg(kernel, 0, sizeof x, &x));
    require_success(clSetKernelArg(kernel, 1, sizeof workspace, &workspace));
    require_success(clEnqueueNDRangeKernel(stream, kernel, 1, &offset, &size, &size, 0, NULL, NULL));
    finish(stream);
}
"""

WEIGHTS = """struct sample { double *w, x; };
double loss(const struct sample *s, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += s->w[0] * s->w[i] * s->x;
    return sum;
}
"""

SHARED_WEIGHTS = """
int main() {
    double w[] = {3, 5}, d_w[2] = {}, values[4];
    sample samples[4], shadows[4];
    for (int i = 0; i < 4; i++)
        samples[i] = {w, 1.0 + i}, shadows[i] = {d_w, 0};
    int status = loss_grad_batch(4, samples, 1, shadows, 1, 2, values, nullptr, nullptr);
    return status || d_w[0] != 110 || d_w[1] != 30 || shadows[3].x != 24;
}
"""

ROWS = """__global__ void rows(const double *x, double *y) {
    __shared__ double tile[5];
    tile[threadIdx.y] = x[threadIdx.y];
    tile[threadIdx.y + 2] = x[threadIdx.y + 2];
    __syncthreads();
    y[threadIdx.y] = tile[3 - threadIdx.y];
}
"""

SO_MANY_ROWS = """
int main(int argc, char **argv) {
    double x[5] = {}, d_x[5] = {}, y[3], d_y[3] = {1, 1, 1};
    unsigned grid[] = {1, 1, 1}, block[] = {1, (unsigned)atoi(argv[1]), 1};
    return rows_grad_launch(grid, block, 0, x, d_x, y, d_y, nullptr, nullptr) || d_x[2] != 1;
}
"""


class LaunchSlips(gpus.GpuTest):
    def build_for_opencl(self, main, *words):
        self.require("opencl")
        self.succeeds(*words, "--target", "opencl", "-o", "kernel.cl")
        self.write("main.c", main)
        tools.must_run(tools.GCC, *gpus.HOST, *tools.WARNINGS, "main.c", "-lOpenCL", "-lm",
                       "-o", "program", cwd=self.folder)

    def build_for_simulator(self, source, main):
        self.write("main.cpp", '#include "simulated_gpu.hpp"\n' + threads.for_simulator(source) + main)
        return threads.build_simulated(self.folder / "main.cpp")

    def test_a_negative_stride_and_a_short_workspace(self):
        self.write("f.c", CHAIN)
        self.build_for_opencl(SHORT_BUFFERS, "batch", "f.c", "--grad", "--uniform", "n")
        self.assertEqual(gpus.run(self.folder), "")

    def test_a_tile_whose_shadow_does_not_fit(self):
        self.write("f.cl", TILE)
        self.build_for_opencl(LARGE_TILE, "grad", "f.cl")
        self.assertEqual(gpus.run(self.folder), "")

    def test_a_global_offset(self):
        self.write("f.cl", "__kernel void clear(__global float *x) { x[get_global_id(0)] = 0; }")
        self.build_for_opencl(OFFSET, "lower", "f.cl")
        self.assertEqual(gpus.run(self.folder, 0), "")
        self.assertRaisesRegex(tools.Failure, "exit -11", gpus.run, self.folder, 1)

    def test_items_whose_structs_lead_to_one_shadow(self):
        self.write("f.c", WEIGHTS)
        self.succeeds("grad", "f.c", "-o", "gradient.c")
        for words in (["f.c", "--grad"], ["gradient.c", "-f", "loss_grad"]):
            source = self.succeeds("batch", *words, "--uniform", "n", "--target", "cuda", "--verify")
            tools.must_run(self.build_for_simulator(source, SHARED_WEIGHTS))

    def test_a_block_whose_rows_store_to_one_cell(self):
        self.write("f.cu", ROWS)
        program = self.build_for_simulator(self.succeeds("grad", "f.cu"), SO_MANY_ROWS)
        tools.must_run(program, 2)
        self.assertRaisesRegex(tools.Failure, "exit 3", tools.must_run, program, 3)

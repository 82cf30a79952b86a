// Runs the gradients of CUDA kernels, on any target, and checks them against those of plain loops
// on the CPU. device.h says what else it can do.
//
// gpu: grad stencil.cu matmul.cu reduce.cu -o gradients
// gpu: lower stencil.cu matmul.cu reduce.cu -o originals
// adc: grad on_cpu.c -f cpu_stencil,cpu_matmul,cpu_reduce -o on_cpu_grad.c --header on_cpu_grad.h
#include "gradients.h"
#include "on_cpu_grad.h"
#include "originals.h"
#include "trial.h"

enum { BLOCK = 64, TILE = 8, SHARE = 4 };

static const float factor = 0.25F;

// ---- stencil.cu ----

static Shape stencil_shape(int n) {
    Shape s = {{blocks_for(n, BLOCK), 1, 1}, {BLOCK, 1, 1}, .lengths = {[FIRST] = n, [OUT] = n}};
    s.lengths[FACTOR] = 1;
    s.workspace_bytes = stencil_grad_workspace_size(s.grid, s.block, 0, n, factor);
    return s;
}

static int stencil_primal(const void *job) {
    const Trial *t = job;
    return stencil_lower_launch(GEOMETRY(t), t->n, factor, t->values[FIRST], t->values[OUT], NULL,
                                t->stream);
}

static int stencil_gradient(const void *job) {
    const Trial *t = job;
    return stencil_grad_launch(GEOMETRY(t), t->n, factor, t->shadows[FACTOR], BOTH(t, FIRST),
                               BOTH(t, OUT), t->workspace, t->stream);
}

static void stencil_on_cpu(const Trial *t) {
    cpu_stencil_grad(t->n, factor, t->shadows[FACTOR], BOTH(t, FIRST), BOTH(t, OUT));
}

// ---- matmul.cu ----

static Shape matmul_shape(int n) {
    Shape s = {{blocks_for(n, TILE), blocks_for(n, TILE), 1},
               {TILE, TILE, 1},
               .lengths = {[FIRST] = n * n, [SECOND] = n * n, [OUT] = n * n}};
    s.workspace_bytes = matmul_grad_workspace_size(s.grid, s.block, 0, n);
    return s;
}

static int matmul_primal(const void *job) {
    const Trial *t = job;
    return matmul_lower_launch(GEOMETRY(t), t->n, t->values[FIRST], t->values[SECOND],
                               t->values[OUT], NULL, t->stream);
}

static int matmul_gradient(const void *job) {
    const Trial *t = job;
    return matmul_grad_launch(GEOMETRY(t), t->n, BOTH(t, FIRST), BOTH(t, SECOND), BOTH(t, OUT),
                              t->workspace, t->stream);
}

static void matmul_on_cpu(const Trial *t) {
    cpu_matmul_grad(t->n, BOTH(t, FIRST), BOTH(t, SECOND), BOTH(t, OUT));
}

// ---- reduce.cu ----

static Shape reduce_shape(int n) {
    Shape s = {{blocks_for(n, SHARE * BLOCK), 1, 1},
               {BLOCK, 1, 1},
               BLOCK * sizeof(float),
               .lengths = {[FIRST] = n, [OUT] = 1, [FACTOR] = 1}};
    s.workspace_bytes = reduce_grad_workspace_size(s.grid, s.block, s.shared_bytes, n, factor);
    return s;
}

static int reduce_primal(const void *job) {
    const Trial *t = job;
    return reduce_lower_launch(GEOMETRY(t), t->n, factor, t->values[FIRST], t->values[OUT], NULL,
                               t->stream);
}

static int reduce_gradient(const void *job) {
    const Trial *t = job;
    return reduce_grad_launch(GEOMETRY(t), t->n, factor, t->shadows[FACTOR], BOTH(t, FIRST),
                              BOTH(t, OUT), t->workspace, t->stream);
}

static void reduce_on_cpu(const Trial *t) {
    cpu_reduce_grad(t->n, factor, t->shadows[FACTOR], BOTH(t, FIRST), BOTH(t, OUT));
}

int main(int argc, char **argv) {
    const Example examples[] = {
        {"stencil", 450, 1 << 24, stencil_shape, stencil_primal, stencil_gradient, stencil_on_cpu},
        {"matmul", 21, 2048, matmul_shape, matmul_primal, matmul_gradient, matmul_on_cpu},
        {"reduce", 450, 1 << 24, reduce_shape, reduce_primal, reduce_gradient, reduce_on_cpu},
        {NULL},
    };
    return run_examples(examples, task_of(argc, argv));
}

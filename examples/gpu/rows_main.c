// Does what kernels_main.c does, for two kernels that give a warp to each of n rows.
//
// gpu: grad softmax.cu layer_norm.cu -o gradients
// gpu: lower softmax.cu layer_norm.cu -o originals
// adc: grad on_cpu.c -f cpu_softmax,cpu_layer_norm -o on_cpu_grad.c --header on_cpu_grad.h
// not_opencl: it has no warps
#include "gradients.h"
#include "on_cpu_grad.h"
#include "originals.h"
#include "trial.h"

enum { COLUMNS = 1000, WARP = 32, ROWS_IN_BLOCK = 4 };

static Shape rows_shape(int n) {
    return (Shape){{blocks_for(n, ROWS_IN_BLOCK), 1, 1},
                   {WARP, ROWS_IN_BLOCK, 1},
                   .lengths = {[FIRST] = n * COLUMNS, [OUT] = n * COLUMNS}};
}

// ---- softmax.cu ----

static Shape softmax_shape(int n) {
    Shape s = rows_shape(n);
    s.workspace_bytes = softmax_grad_workspace_size(s.grid, s.block, 0, n, COLUMNS);
    return s;
}

static int softmax_primal(const void *job) {
    const Trial *t = job;
    return softmax_lower_launch(GEOMETRY(t), t->n, COLUMNS, t->values[FIRST], t->values[OUT], NULL,
                                t->stream);
}

static int softmax_gradient(const void *job) {
    const Trial *t = job;
    return softmax_grad_launch(GEOMETRY(t), t->n, COLUMNS, BOTH(t, FIRST), BOTH(t, OUT),
                               t->workspace, t->stream);
}

static void softmax_on_cpu(const Trial *t) {
    cpu_softmax_grad(t->n, COLUMNS, BOTH(t, FIRST), BOTH(t, OUT));
}

// ---- layer_norm.cu ----

static Shape layer_norm_shape(int n) {
    Shape s = rows_shape(n);
    s.lengths[SECOND] = s.lengths[THIRD] = COLUMNS;
    s.workspace_bytes = layer_norm_grad_workspace_size(s.grid, s.block, 0, n, COLUMNS);
    return s;
}

static int layer_norm_primal(const void *job) {
    const Trial *t = job;
    return layer_norm_lower_launch(GEOMETRY(t), t->n, COLUMNS, t->values[FIRST], t->values[SECOND],
                                   t->values[THIRD], t->values[OUT], NULL, t->stream);
}

static int layer_norm_gradient(const void *job) {
    const Trial *t = job;
    return layer_norm_grad_launch(GEOMETRY(t), t->n, COLUMNS, BOTH(t, FIRST), BOTH(t, SECOND),
                                  BOTH(t, THIRD), BOTH(t, OUT), t->workspace, t->stream);
}

static void layer_norm_on_cpu(const Trial *t) {
    cpu_layer_norm_grad(t->n, COLUMNS, BOTH(t, FIRST), BOTH(t, SECOND), BOTH(t, THIRD),
                        BOTH(t, OUT));
}

int main(int argc, char **argv) {
    const Example examples[] = {
        {"softmax", 7, 1 << 15, softmax_shape, softmax_primal, softmax_gradient, softmax_on_cpu},
        {"layer_norm", 7, 1 << 15, layer_norm_shape, layer_norm_primal, layer_norm_gradient,
         layer_norm_on_cpu},
        {NULL},
    };
    return run_examples(examples, task_of(argc, argv));
}

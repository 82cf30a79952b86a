// Runs the gradients of three CUDA kernels, on any target, and checks them against those of plain
// loops on the CPU. Give it a count of threads to have it time the kernels too.
//
// gpu: grad stencil.cu matmul.cu reduce.cu -o gradients
// gpu: lower stencil.cu matmul.cu reduce.cu -o originals
// adc: grad on_cpu.c -o on_cpu_grad.c --header on_cpu_grad.h
#include "device.h"
#include "gradients.h"
#include "on_cpu_grad.h"
#include "originals.h"

#include <math.h>
#include <stdbool.h>

enum { USUAL_COUNT = 450, ROUNDS = 5, BLOCK = 64, TILE = 8, SHARE = 4 };
enum { FIRST, D_FIRST, SECOND, D_SECOND, OUT, D_OUT, D_FACTOR, ARRAYS };

static const float factor = 0.25F;

typedef struct Example Example;
struct Example {
    const char *name;
    int n;
    unsigned grid[3], block[3];
    size_t shared_bytes, workspace_bytes;
    int (*launch)(const Example *example, bool is_gradient);
    void (*on_cpu)(int n, float *const *arrays);
    void *arrays[ARRAYS], *workspace, *stream;
};

static int launch_stencil(const Example *e, bool is_gradient) {
    void *const *a = e->arrays;
    if (!is_gradient)
        return stencil_lower_launch(e->grid, e->block, 0, e->n, factor, a[FIRST], a[OUT], NULL,
                                    e->stream);
    return stencil_grad_launch(e->grid, e->block, 0, e->n, factor, a[D_FACTOR], a[FIRST],
                               a[D_FIRST], a[OUT], a[D_OUT], e->workspace, e->stream);
}

static int launch_matmul(const Example *e, bool is_gradient) {
    void *const *a = e->arrays;
    if (!is_gradient)
        return matmul_lower_launch(e->grid, e->block, 0, e->n, a[FIRST], a[SECOND], a[OUT], NULL,
                                   e->stream);
    return matmul_grad_launch(e->grid, e->block, 0, e->n, a[FIRST], a[D_FIRST], a[SECOND],
                              a[D_SECOND], a[OUT], a[D_OUT], e->workspace, e->stream);
}

static int launch_reduce(const Example *e, bool is_gradient) {
    void *const *a = e->arrays;
    if (!is_gradient)
        return reduce_lower_launch(e->grid, e->block, e->shared_bytes, e->n, factor, a[FIRST],
                                   a[OUT], NULL, e->stream);
    return reduce_grad_launch(e->grid, e->block, e->shared_bytes, e->n, factor, a[D_FACTOR],
                              a[FIRST], a[D_FIRST], a[OUT], a[D_OUT], e->workspace, e->stream);
}

static void stencil_on_cpu(int n, float *const *a) {
    cpu_stencil_grad(n, factor, a[D_FACTOR], a[FIRST], a[D_FIRST], a[OUT], a[D_OUT]);
}

static void matmul_on_cpu(int n, float *const *a) {
    cpu_matmul_grad(n, a[FIRST], a[D_FIRST], a[SECOND], a[D_SECOND], a[OUT], a[D_OUT]);
}

static void reduce_on_cpu(int n, float *const *a) {
    cpu_reduce_grad(n, factor, a[D_FACTOR], a[FIRST], a[D_FIRST], a[OUT], a[D_OUT]);
}

static unsigned blocks_for(int count, int size) { return (unsigned)((count + size - 1) / size); }

// The last of the arrays is a sum of them all, which each side rounds in its own way.
static void compare(const Example *e, int array, const float *want, int count) {
    double tolerance = array == D_FACTOR ? 1e-4 + 1e-8 * count : 1e-4;
    float *got = calloc((size_t)count, sizeof *got);
    require_success(!got);
    download(e->stream, got, e->arrays[array], (size_t)count * sizeof *got);
    for (int i = 0; i < count; i++) {
        if (fabsf(got[i] - want[i]) <= tolerance * (1 + fabsf(want[i])))
            continue;
        fprintf(stderr, "%s: array %d has %g at %d, and the CPU has %g\n", e->name, array, got[i],
                i, want[i]);
        exit(EXIT_FAILURE);
    }
    free(got);
}

static void check(Example *e, int count) {
    float *host[ARRAYS];
    for (int array = 0; array < ARRAYS; array++) {
        host[array] = calloc((size_t)count, sizeof(float));
        require_success(!host[array]);
        for (int i = 0; i < count; i++)
            host[array][i] = 1 + 0.5F * sinf((float)(i % 1009 * (array + 2)));
        e->arrays[array] = upload(e->stream, host[array], (size_t)count * sizeof(float));
    }
    e->workspace = upload(e->stream, NULL, e->workspace_bytes);
    require_success(e->launch(e, true));
    e->on_cpu(e->n, host);
    for (int array = 0; array < ARRAYS; array++)
        compare(e, array, host[array], count);
    printf("%s: the derivative by the first element is %.4F\n", e->name, host[D_FIRST][0]);
    for (int array = 0; array < ARRAYS; array++)
        free(host[array]);
}

static double best_seconds(const Example *e, bool is_gradient) {
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_when_idle(e->stream);
        require_success(e->launch(e, is_gradient));
        best = fmin(best, seconds_when_idle(e->stream) - start);
    }
    return best;
}

int main(int argc, char **argv) {
    void *stream = open_device();
    int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : USUAL_COUNT, side = (int)sqrt(count);
    unsigned tiles = blocks_for(side, TILE);
    Example stencil = {"stencil",
                       count,
                       {blocks_for(count, BLOCK), 1, 1},
                       {BLOCK, 1, 1},
                       .launch = launch_stencil,
                       .on_cpu = stencil_on_cpu};
    Example matmul = {"matmul",
                      side,
                      {tiles, tiles, 1},
                      {TILE, TILE, 1},
                      .launch = launch_matmul,
                      .on_cpu = matmul_on_cpu};
    Example reduce = {"reduce",
                      count,
                      {blocks_for(count, SHARE * BLOCK), 1, 1},
                      {BLOCK, 1, 1},
                      BLOCK * sizeof(float),
                      .launch = launch_reduce,
                      .on_cpu = reduce_on_cpu};
    stencil.workspace_bytes =
        stencil_grad_workspace_size(stencil.grid, stencil.block, 0, count, factor);
    matmul.workspace_bytes = matmul_grad_workspace_size(matmul.grid, matmul.block, 0, side);
    reduce.workspace_bytes =
        reduce_grad_workspace_size(reduce.grid, reduce.block, reduce.shared_bytes, count, factor);

    Example *examples[] = {&stencil, &matmul, &reduce, NULL};
    for (Example **e = examples; *e; e++) {
        (*e)->stream = stream;
        check(*e, count);
        if (argc > 1)
            printf("time %s %g %g\n", (*e)->name, best_seconds(*e, false), best_seconds(*e, true));
    }
    return EXIT_SUCCESS;
}

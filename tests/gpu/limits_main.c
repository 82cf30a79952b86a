// A gradient launches wherever its kernel does and the device has room, and otherwise gives an
// error.
//
// gpu: grad limits.cu -o large
// gpu: grad limits.cl -o paired
#include "check.h"
#include "device.h"
#include "large.h"
#include "paired.h"

enum { CELLS = 4096, THREADS = 1024, STEPS = 12, TILE_BYTES = CELLS * sizeof(double) };

static const unsigned one[] = {1, 1, 1};
static double x[THREADS * STEPS], d_x[THREADS * STEPS], ones[CELLS];

typedef int Launcher(const unsigned *grid, const unsigned *block, size_t shared_bytes, void *x,
                     void *d_x, void *y, void *d_y, void *workspace, void *stream);

#define LAUNCHER(kernel)                                                                           \
    static int kernel(const unsigned *grid, const unsigned *block, size_t bytes, void *in,         \
                      void *d_in, void *out, void *d_out, void *workspace, void *stream) {         \
        return kernel##_grad_launch(grid, block, bytes, in, d_in, out, d_out, workspace, stream);  \
    }
LAUNCHER(crowded)
LAUNCHER(declared)
LAUNCHER(provided)

// Leaves the gradient of the sum of the outputs in d_x.
static int launch(Launcher *launcher, unsigned threads, size_t shared_bytes, void *stream) {
    enum { WORKSPACE_BYTES = 1 << 20 };
    CHECK(provided_grad_workspace_size(one, (unsigned[]){threads, 1, 1}, 0) <= WORKSPACE_BYTES);
    memset(d_x, 0, sizeof d_x);
    void *shadow = upload(stream, d_x, sizeof d_x);
    int status =
        launcher(one, (unsigned[]){threads, 1, 1}, shared_bytes, upload(stream, x, sizeof x),
                 shadow, upload(stream, NULL, sizeof ones), upload(stream, ones, sizeof ones),
                 upload(stream, NULL, WORKSPACE_BYTES), stream);
    download(stream, d_x, shadow, sizeof d_x);
    return status;
}

static void check_crowded(void *stream) {
    int status = launch(crowded, THREADS, 0, stream);
#ifndef WITH_CUDA // OpenCL has no way to say how many threads a kernel must fit.
    if (status != 0)
        return;
#endif
    CHECK_EQUAL(status, 0);
    double s = 0, slope = 1;
    const double *last = &x[(size_t)(THREADS - 1) * STEPS];
    for (int j = 0; j < STEPS; j++) {
        double decay = exp(-s * last[j]);
        slope *= decay * (cos(s + last[j]) - (j ? last[j] : s) * sin(s + last[j]));
        s = sin(s + last[j]) * decay;
    }
    CHECK_CLOSE(d_x[last - x] / slope, 1);
}

static void check_mirror(Launcher *launcher, size_t shared_bytes, void *stream) {
    int status = launch(launcher, 64, shared_bytes, stream);
#ifndef WITH_CUDA // Nor to opt in to more shared memory.
    if (status != 0)
        return;
#endif
    CHECK_EQUAL(status, 0);
    for (int i = 0; i < CELLS; i++)
        CHECK_CLOSE(d_x[i], 2 * x[CELLS - 1 - i]);
}

static void check_paired(void *stream) {
    float in[] = {1, 2, 3, 4, 5, 6, 7, 8}, d_in[8] = {0}, out[8];
    void *xs = upload(stream, in, sizeof in), *d_xs = upload(stream, d_in, sizeof in);
    void *ys = upload(stream, NULL, sizeof in), *d_ys = upload(stream, in, sizeof in);
    size_t bytes = 4 * sizeof in;
    CHECK(
        paired_grad_launch(one, (unsigned[]){2, 4, 1}, 0, xs, d_xs, ys, d_ys, bytes, NULL, stream));
    require_success(
        paired_grad_launch(one, (unsigned[]){4, 2, 1}, 0, xs, d_xs, ys, d_ys, bytes, NULL, stream));
    download(stream, out, ys, sizeof out);
    download(stream, d_in, d_xs, sizeof d_in);
    CHECK_EQUAL(out[0], 16);
    CHECK_EQUAL(d_in[0], 2 * 8 * (1 + 8));
}

int main(void) {
    void *stream = open_device();
    for (int i = 0; i < THREADS * STEPS; i++)
        x[i] = 0.5 + 0.25 * sin(i), ones[i % CELLS] = 1;
    check_crowded(stream);
    check_mirror(declared, 0, stream);
    check_mirror(provided, TILE_BYTES, stream);
    CHECK(launch(declared, 128, 0, stream) != 0);
    CHECK(launch(provided, 64, 1 << 26, stream) != 0);
    check_paired(stream);
}

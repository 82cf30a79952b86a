// The gradient of an OpenCL kernel, against the same worked out by hand.
//
// gpu: grad written.cl -o energy
#include "check.h"
#include "device.h"
#include "energy.h"
#include "written.h"

enum { N = 100, BLOCK = 16, BLOCKS = 2 };

static const float weights[] = {0.5F, 1.0F, 2.0F};

static int block_of(int i) { return i / BLOCK % BLOCKS; }

int main(void) {
    Settings settings = {1.5F, 3}, d_settings = {0};
    float x[N], d_x[N] = {0}, seeds[BLOCKS] = {1, 2};
    double sums[BLOCKS] = {0}, d_gain = 0;
    for (int i = 0; i < N; i++) {
        x[i] = 0.2F + 0.01F * (float)i;
        sums[block_of(i)] += weights[i % 3] * (1.5 * pow(x[i], 3) + fmin(exp(-x[i]), 0.5));
    }

    void *stream = open_device();
    void *xs = upload(stream, x, sizeof x), *d_xs = upload(stream, d_x, sizeof d_x);
    void *out = upload(stream, NULL, sizeof seeds), *d_out = upload(stream, seeds, sizeof seeds);
    void *d_gains = upload(stream, &d_settings, sizeof d_settings);
    unsigned grid[] = {BLOCKS, 1, 1}, block[] = {BLOCK, 1, 1}, tall[] = {BLOCK, 2, 1};
    size_t bytes = BLOCK * sizeof(float);
    void *workspace = upload(stream, NULL, energy_grad_workspace_size(grid, tall, 0, N, bytes));
    CHECK(energy_grad_launch(grid, tall, 0, settings, d_gains, N, xs, d_xs, bytes, out, d_out,
                             workspace, stream) != 0);
    require_success(energy_grad_launch(grid, block, 0, settings, d_gains, N, xs, d_xs, bytes, out,
                                       d_out, workspace, stream));
    download(stream, d_x, d_xs, sizeof d_x);
    download(stream, &d_settings, d_gains, sizeof d_settings);

    for (int i = 0; i < N; i++) {
        double share = 2 * sums[block_of(i)] * seeds[block_of(i)] * weights[i % 3];
        double falling = exp(-x[i]) < 0.5 ? exp(-x[i]) : 0;
        CHECK_WITHIN(d_x[i], share * (4.5 * x[i] * x[i] - falling), 1e-4);
        d_gain += share * pow(x[i], 3);
    }
    CHECK_WITHIN(d_settings.gain, d_gain, 1e-4);
    return 0;
}

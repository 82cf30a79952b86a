// The builtins that adc makes from others have their values, as the gradient of a product shows.
//
// gpu: grad builtins.cu -o from_cuda
// gpu: grad builtins.cl -o from_opencl
#include "check.h"
#include "device.h"
#include "from_cuda.h"
#include "from_opencl.h"

#include <stdbool.h>

enum { COUNT = 5 };

static void check_values(void *stream, bool is_cuda, const double *values) {
    const float x[COUNT + 1] = {-2.5F, 1, 1, 1, 1, 1};
    float d_x[COUNT + 1] = {0};
    const unsigned grid[] = {1, 1, 1}, block[] = {COUNT, 1, 1};
    void *xs = upload(stream, x, sizeof x), *d_xs = upload(stream, d_x, sizeof d_x);
    void *ys = upload(stream, x, sizeof x), *d_ys = upload(stream, x + 1, COUNT * sizeof *x);
    require_success((is_cuda ? cuda_builtins_grad_launch : opencl_builtins_grad_launch)(
        grid, block, 0, xs, d_xs, ys, d_ys, NULL, stream));
    download(stream, d_x, d_xs, sizeof d_x);
    for (int i = 0; i < COUNT; i++)
        CHECK_WITHIN(d_x[i + 1], values[i], 1e-4);
}

int main(void) {
    void *stream = open_device();
    check_values(stream, true, (double[]){5.5, 259, -9, 1, -5});
    check_values(stream, false, (double[]){-2.5, 1, 0.15625, M_PI - 450, -0.4});
    return 0;
}

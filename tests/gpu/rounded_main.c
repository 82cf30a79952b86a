// __fmul_rn and its kin are fused with nothing, even where all else may be.
//
// gpu: grad rounded.cu --wrt x --out y --fast-math -o rounded_grad
#include "check.h"
#include "device.h"
#include "rounded_grad.h"

enum { COUNT = 4 };

int main(void) {
    void *stream = open_device();
    const float near_one = 1 + 0x1p-12F, x[COUNT] = {near_one, near_one, near_one};
    const double wide = 1 + 0x1p-27;
    float y[COUNT] = {1, 1, 1, 1}, d_x[COUNT] = {0};
    const unsigned grid[] = {1, 1, 1}, block[] = {COUNT, 1, 1};
    void *ys = upload(stream, y, sizeof y), *d_xs = upload(stream, d_x, sizeof d_x);
    require_success(rounded_grad_launch(grid, block, 0, upload(stream, x, sizeof x), d_xs,
                                        upload(stream, &wide, sizeof wide), ys,
                                        upload(stream, y, sizeof y), NULL, stream));
    download(stream, y, ys, sizeof y);
    download(stream, d_x, d_xs, sizeof d_x);
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQUAL(y[i], 0x1p-11);
        CHECK_EQUAL(d_x[i], 2 * x[i]);
    }
    return 0;
}

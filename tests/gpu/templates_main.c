// The gradient of each instance of a template.
//
// gpu: grad templates.cu -o templates_grad
#include "check.h"
#include "device.h"
#include "templates_grad.h"

enum { COUNT = 4 };

static const unsigned grid[] = {1, 1, 1}, block[] = {COUNT, 1, 1};

// Checks `d_x[i]` against an expression in `x[i]` and `seeds`.
#define CHECK_GRADIENT(T, launch, slope)                                                           \
    do {                                                                                           \
        const T x[COUNT] = {0.5, 1, 1.5, 2}, seeds[COUNT] = {1, 2, 3, 4};                          \
        T d_x[COUNT] = {0};                                                                        \
        void *d_xs = upload(stream, d_x, sizeof d_x);                                              \
        require_success(launch(grid, block, 0, upload(stream, x, sizeof x), d_xs,                  \
                               upload(stream, x, sizeof x), upload(stream, seeds, sizeof seeds),   \
                               NULL, stream));                                                     \
        download(stream, d_x, d_xs, sizeof d_x);                                                   \
        for (int i = 0; i < COUNT; i++)                                                            \
            CHECK_WITHIN(d_x[i], slope, 1e-6);                                                     \
    } while (0)

int main(void) {
    void *stream = open_device();
    CHECK_GRADIENT(float, raise_to_float_2_grad_launch, seeds[i] * 4 * x[i]);
    CHECK_GRADIENT(double, raise_to_double_3_grad_launch, seeds[i] * 9 * x[i] * x[i]);
    CHECK_GRADIENT(float, mirror_grad_launch, seeds[COUNT - 1 - i] * 9 * pow(x[i], 8));
    return 0;
}

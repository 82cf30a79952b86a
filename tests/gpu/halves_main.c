// Gradients of kernels that store __half and __nv_bfloat16. Both hold all the numbers here exactly.
//
// gpu: grad halves.cu -o halves_grad
// not_opencl: OpenCL has no bfloat16, no atomic addition to an f16, and no warps
#include "check.h"
#include "device.h"
#include "halves_grad.h"

#include <stdint.h>
#include <string.h>

enum { COUNT = 4 };
typedef enum { HALF, BFLOAT16 } Format;

static const unsigned grid[] = {1, 1, 1}, block[] = {COUNT, 1, 1};
static const float zeros[2 * COUNT], seeds[COUNT] = {1, 2, 1, 3};

// Of a number that is not negative.
static uint16_t code_of(Format format, float number) {
    uint32_t bits = 0;
    number *= format == HALF ? 0x1p-112F : 1;
    memcpy(&bits, &number, sizeof bits);
    return (uint16_t)(bits >> (format == HALF ? 13 : 16));
}

static void *upload_as(void *stream, Format format, const float *numbers, int count) {
    uint16_t codes[2 * COUNT];
    for (int i = 0; i < count; i++)
        codes[i] = code_of(format, numbers[i]);
    void *memory = upload(stream, codes, count * sizeof *codes);
    finish(stream);
    return memory;
}

static void check_holds(void *stream, Format format, void *memory, const float *numbers,
                        int count) {
    uint16_t codes[2 * COUNT];
    download(stream, codes, memory, count * sizeof *codes);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(codes[i], code_of(format, numbers[i]));
}

static void check_scaled_square(void *stream, Format format) {
    void *x = upload_as(stream, format, (float[]){1, 2, 3, 0.5F}, COUNT);
    void *d_scale = upload_as(stream, format, zeros, 1),
         *d_x = upload_as(stream, format, zeros, COUNT);
    void *d_common = upload_as(stream, format, zeros, 2),
         *y = upload_as(stream, format, zeros, COUNT);
    void *d_y = upload_as(stream, format, seeds, COUNT);
    uint16_t scale = code_of(format, 1.5F);
    require_success(format == HALF
                        ? scaled_square_half_grad_launch(grid, block, 0, (__half){scale}, d_scale,
                                                         x, d_x, x, d_common, y, d_y, NULL, stream)
                        : scaled_square_bfloat16_grad_launch(grid, block, 0, (__nv_bfloat16){scale},
                                                             d_scale, x, d_x, x, d_common, y, d_y,
                                                             NULL, stream));
    check_holds(stream, format, y, (float[]){2.5F, 7, 15.5F, 2.375F}, COUNT);
    check_holds(stream, format, d_scale, (float[]){18.75F}, 1);
    check_holds(stream, format, d_x, (float[]){3, 12, 9, 4.5F}, COUNT);
    check_holds(stream, format, d_common, (float[]){3, 4}, 2);
}

// Each cell is 2 * x * y + y of its pair.
static void check_pairs(void *stream) {
    void *x = upload_as(stream, HALF, (float[]){1, 2, 3, 4, 5, 6, 7, 8}, 2 * COUNT);
    void *d_x = upload_as(stream, HALF, zeros, 2 * COUNT),
         *y = upload_as(stream, BFLOAT16, zeros, COUNT);
    require_success(pairs_grad_launch(grid, block, 0, x, d_x, y,
                                      upload_as(stream, BFLOAT16, seeds, COUNT), NULL, stream));
    check_holds(stream, BFLOAT16, y, (float[]){6, 28, 66, 120}, COUNT);
    check_holds(stream, HALF, d_x, (float[]){4, 3, 16, 14, 12, 11, 48, 45}, 2 * COUNT);
}

int main(void) {
    void *stream = open_device();
    check_scaled_square(stream, HALF);
    check_scaled_square(stream, BFLOAT16);
    check_pairs(stream);
    return 0;
}

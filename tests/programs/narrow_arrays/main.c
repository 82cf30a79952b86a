// Packed arrays and MX blocks. Each array has just the room that its comment asks for.
// adc: truncate --arrays --to e4m3fn -o e4m3fn.c --header e4m3fn.h
// adc: truncate --arrays --to e5m2 --saturate --from f64 --name wide -o wide.c --header wide.h
// adc: truncate --arrays --to e2m1fn --freestanding -o e2m1fn.c
// adc: truncate --arrays --to f16 -o f16.c
// adc: truncate --arrays --to e9m30 -o e9m30.c
#include "check.h"

#include <stdint.h>
#include <string.h>

void e4m3fn_mx_pack(size_t count, const float *x, uint8_t *codes, uint8_t *scales);
void e4m3fn_mx_pack_scaled(size_t count, const float *x, uint8_t *codes, const uint8_t *scales);
void e4m3fn_mx_unpack(size_t count, const uint8_t *codes, const uint8_t *scales, float *x);
void wide_pack(size_t count, const double *x, uint8_t *codes);
void wide_mx_pack(size_t count, const double *x, uint8_t *codes, uint8_t *scales);
void e2m1fn_pack(size_t count, const float *x, uint8_t *codes);
void e2m1fn_mx_pack(size_t count, const float *x, uint8_t *codes, uint8_t *scales);
void e2m1fn_mx_unpack(size_t count, const uint8_t *codes, const uint8_t *scales, float *x);
void f16_pack_toward_zero(size_t count, const float *x, uint16_t *codes);
void e9m30_pack(size_t count, const double *x, uint64_t *codes);
void e9m30_unpack(size_t count, const uint64_t *codes, double *x);

#define CHECK_ARRAY(array, Type, ...)                                                              \
    CHECK(memcmp(array, (const Type[]){__VA_ARGS__}, sizeof(array)) == 0)

static void check_packing(void) {
    uint8_t bytes[5], nibbles[3];
    wide_pack(5, (const double[]){1, -1e9, INFINITY, 1.125 + 0x1p-40, 0x1p-16}, bytes);
    CHECK_ARRAY(bytes, uint8_t, 0x3c, 0xfb, 0x7c, 0x3d, 0x01);
    e2m1fn_pack(5, (const float[]){0.5F, -6, 2.5F, 100, -1}, nibbles);
    CHECK_ARRAY(nibbles, uint8_t, 0xf1, 0x74, 0x0a);
    e2m1fn_pack(0, NULL, NULL);

    uint16_t halves[7];
    f16_pack_toward_zero(
        7, (const float[]){1e9F, -1.9999F, INFINITY, 0x1.fp-24F, -0x1.fp-25F, 0x1.ffffp-15F, NAN},
        halves);
    CHECK_ARRAY(halves, uint16_t, 0x7bff, 0xbfff, 0x7c00, 0x0001, 0x8000, 0x03ff, 0x7e00);

    uint64_t words[2];
    double back[2];
    e9m30_pack(2, (const double[]){-1 - 0x1p-30 - 0x1p-40, 0x1p-284}, words);
    CHECK_ARRAY(words, uint64_t, UINT64_C(1) << 39 | UINT64_C(255) << 30 | 1, 1);
    e9m30_unpack(2, words, back);
    CHECK_ARRAY(back, double, -1 - 0x1p-30, 0x1p-284);
}

static void check_chosen_scales(void) {
    enum { COUNT = 4 * 32 + 3 };
    float x[COUNT] = {
        [0] = 1.1F, [31] = -500, [64] = 0x1p-130F, [96] = 1, [100] = INFINITY, [130] = 0x1.8p100F};
    float back[COUNT];
    uint8_t codes[COUNT], nibbles[(COUNT + 1) / 2], scales[5];
    e4m3fn_mx_pack(COUNT, x, codes, scales);
    CHECK_ARRAY(scales, uint8_t, 127, 0, 0, 255, 219);
    e4m3fn_mx_unpack(COUNT, codes, scales, back);
    CHECK(back[0] == 1.125F && back[31] == -448 && back[32] == 0 && back[64] == x[64]);
    CHECK(isnan(back[96]) && isnan(back[127]) && back[130] == x[130]);

    e2m1fn_mx_pack(COUNT, x, nibbles, scales);
    CHECK_ARRAY(scales, uint8_t, 133, 0, 0, 255, 225);
    e2m1fn_mx_unpack(COUNT, nibbles, scales, back);
    CHECK(back[0] == 0 && back[31] == -384 && isnan(back[96]) && back[130] == x[130]);

    const double extremes[] = {0x1p142, 0x1p143, 0x1p-111, 0x1p-500, NAN};
    for (int i = 0; i < 5; i++)
        wide_mx_pack(1, &extremes[i], codes, &scales[i]);
    CHECK_ARRAY(scales, uint8_t, 254, 255, 1, 0, 255);
}

static void check_given_scales(void) {
    float x[33] = {[0] = 3, [1] = 2000, [32] = 3}, back[33];
    const uint8_t scales[] = {128, 125};
    uint8_t codes[33];
    e4m3fn_mx_pack_scaled(33, x, codes, scales);
    CHECK(codes[0] == 0x3c && codes[1] == 0x7f && codes[32] == 0x54);
    e4m3fn_mx_unpack(33, codes, scales, back);
    CHECK(back[0] == 3 && isnan(back[1]) && back[32] == 3);
}

int main(void) {
    check_packing();
    check_chosen_scales();
    check_given_scales();
    return 0;
}

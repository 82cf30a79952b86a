// Truncation reaches through callees, recursion, tables of functions and callbacks, in both modes.
// adc: truncate wide.c -f model --to f32 --name model_f32 -o f32.c --header f32.h
// adc: truncate wide.c -f model --to bf16 --name model_bf16 -o bf16.c
// adc: truncate single.c -f single_model --to bf16 --name single_bf16 -o single_bf16.c
// adc: truncate wide.c -f model --to bf16 --mode mem --name stored -o stored.c --header stored.h
// adc: truncate small.c -f product -f mixed -f is_normal -f counted --to e4m3fn -o small_fp8.c
// adc: truncate small.c -f product --to e4m3fn --via-f32 --saturate --name twice -o twice.c
// adc: truncate small.c -f mixed --to e4m3fn --from f32 --name only_float -o only_float.c
#include "check.h"

#include <stdint.h>
#include <string.h>

enum { COUNT = 23 };

typedef double Model(int n, const double *x, double *y, double (*finish)(double));
typedef float SingleModel(int n, const float *x, float *y, float (*finish)(float));
Model model, model_f32, model_bf16, stored;
SingleModel single_model, single_bf16;
double halve(double x), stored_value(double x), stored_expand(double encoded);
float single_halve(float x);
double product_truncate(double x, double y), twice(double x, double y), counted_truncate(double x);
double mixed_truncate(double x, float y, _Float16 *half);
double only_float(double x, float y, _Float16 *half);
int is_normal_truncate(double x), next_count(void);

static void check_models(int seed) {
    double x[COUNT], y[COUNT], encoded_x[COUNT], encoded_y[COUNT];
    float single_x[COUNT], single_y[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = i == 3 ? 0.1 + 1e-12 : 1.3 * sin(seed + 7.0 * i * i);
        single_x[i] = (float)x[i];
        encoded_x[i] = stored_value(x[i]);
    }
    double wide = model(COUNT, x, y, halve);
    float single = single_model(COUNT, single_x, single_y, single_halve);
    CHECK(single != wide);
    CHECK_EQUAL(model_f32(COUNT, x, y, halve), single);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(y[i], single_y[i]);

    double narrow = model_bf16(COUNT, x, y, halve);
    CHECK(narrow != single);
    CHECK_EQUAL(single_bf16(COUNT, single_x, single_y, single_halve), narrow);
    CHECK_EQUAL(stored_expand(stored(COUNT, encoded_x, encoded_y, halve)), narrow);
    for (int i = 0; i < COUNT; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &encoded_y[i], sizeof bits);
        CHECK(bits <= UINT16_MAX);
        CHECK_EQUAL(stored_expand(encoded_y[i]), y[i]);
    }
}

static void check_options(void) {
    CHECK_EQUAL(product_truncate(1.0625 + 0x1p-30, 1), 1.125);
    CHECK_EQUAL(twice(1.0625 + 0x1p-30, 1), 1);
    CHECK(isnan(product_truncate(30, 30)));
    CHECK_EQUAL(twice(30, -30), -448);
    CHECK_EQUAL(twice(1e300, 1), 448);
    CHECK(isnan(twice(INFINITY, 1)));

    _Float16 half = (_Float16)1.3;
    CHECK_EQUAL(mixed_truncate(1.1, 1.4F, &half), 3); // 1.25 + 1.875, which is a tie.
    CHECK_EQUAL((float)half, 1.5);
    CHECK_EQUAL(only_float(1.1, 1.4F, &half), 1.1 * 1.1 + 1.875);
    CHECK_EQUAL((float)half, 2.25);

    CHECK(is_normal_truncate(0x1p-6) && !is_normal_truncate(0x1p-7));
    CHECK_EQUAL(counted_truncate(1.1), 1.125);
    CHECK_EQUAL(next_count(), 2);
}

int main(void) {
    for (int seed = 0; seed < 20; seed++)
        check_models(seed);
    check_options();
    return 0;
}

// Truncation and differentiation compose both ways, through files.
// adc: truncate loss.c -f loss --to bf16 --name narrow -o narrow.c
// adc: grad narrow.c -o narrow_grad.c
// adc: hvp narrow.c -o narrow_hvp.c
// adc: batch narrow.c --uniform n -o narrow_batch.c
// adc: truncate loss.c -f wave --to e11m45 --name fine -o fine.c
// adc: jvp fine.c --width 2 -o fine_jvp.c
// adc: truncate loss.c -f loss --to bf16 --mode mem --from f64 --name stored -o stored.c
// adc: grad stored.c -f stored -o stored_grad.c
// adc: grad loss.c -f loss --portable -o loss_grad.c
// adc: truncate loss_grad.c --to bf16 -o training.c
// adc: truncate narrow.c --to e4m3fn -o narrower.c
#include "check.h"

#include <stddef.h>

double narrow(int n, const double *w), narrow_truncate(int n, const double *w);
double narrow_grad(int n, const double *w, double *d_w);
double narrow_hvp(int n, const double *w, double *d_w, const double *v_w, double *hv_w);
void narrow_batch(size_t count, int n, const double *w, ptrdiff_t w_stride, double *result);
double fine(double x), fine_jvp(double x, const double *d_x, double *d_return);
double stored_grad(int n, const double *w, double *d_w);
double stored_value(double x), stored_expand(double encoded);
double loss_grad_truncate(int n, const double *w, double *d_w);

// In bf16, 1.3 is R, its square is S, and its cube is CUBE.
static const double w[] = {1.3, -2}, r = 1.296875, s = 1.6796875, cube = 2.171875;

static void check_gradient_of_truncated(void) {
    double d_w[2] = {0}, hv_w[2] = {0};
    CHECK_EQUAL(narrow(1, w), cube);
    CHECK_EQUAL(narrow_grad(2, w, d_w), narrow(2, w));
    CHECK_EQUAL(d_w[0], s + 2 * r * r);
    CHECK_EQUAL(d_w[1], 12);
    narrow_hvp(2, w, d_w, (const double[]){1, 1}, hv_w);
    CHECK_EQUAL(hv_w[0], 6 * r);

    double encoded[] = {stored_value(w[0])}, d_encoded[1] = {0};
    CHECK_EQUAL(stored_expand(stored_grad(1, encoded, d_encoded)), cube);
    CHECK_EQUAL(d_encoded[0], s + 2 * r * r);

    double slopes[2];
    CHECK_EQUAL(fine_jvp(0.7, (const double[]){1, 2}, slopes), fine(0.7));
    CHECK_WITHIN(slopes[1], 2 * (cos(0.7) - sin(0.7) / 0.7) / 0.7, 1e-11);
}

static void check_truncated_gradient(void) {
    double d_w[] = {0, 8192};
    CHECK_EQUAL(loss_grad_truncate(2, w, d_w), narrow(2, w));
    CHECK_WITHIN(d_w[0], 3 * 1.3 * 1.3, 0x1p-7);
    CHECK_EQUAL(d_w[0] * 32, round(d_w[0] * 32));
    CHECK_EQUAL(d_w[1], 8192); // The update is lost in the sum.
}

int main(void) {
    check_gradient_of_truncated();
    check_truncated_gradient();
    double items[11], results[11];
    for (int i = 0; i < 11; i++)
        items[i] = 0.3 * i;
    narrow_batch(11, 1, items, 1, results);
    for (int i = 0; i < 11; i++)
        CHECK_EQUAL(results[i], narrow(1, &items[i]));
    CHECK_EQUAL(narrow_truncate(1, w), 1.875);
    return 0;
}

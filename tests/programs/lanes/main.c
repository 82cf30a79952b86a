// Gradients whose loops run in lanes, at counts that leave whole groups, a remainder, or both.
// adc: grad models.c --wrt x -o models_grad.c
// adc: hvp models.c -f network -f partly_scratch --wrt x -o models_hvp.c
#include "check.h"

#define MODELS(MODEL)                                                                              \
    MODEL(horner)                                                                                  \
    MODEL(network)                                                                                 \
    MODEL(redone)                                                                                  \
    MODEL(scattered)                                                                               \
    MODEL(settles)                                                                                 \
    MODEL(single)                                                                                  \
    MODEL(rows)                                                                                    \
    MODEL(copied)                                                                                  \
    MODEL(conditional)                                                                             \
    MODEL(probed)                                                                                  \
    MODEL(shifted)                                                                                 \
    MODEL(partly_scratch)                                                                          \
    MODEL(weighted)

typedef double Function(int n, int m, const double *x, const double *data);
typedef double Gradient(int n, int m, const double *x, double *d_x, const double *data);

#define DECLARE(name)                                                                              \
    Function name;                                                                                 \
    Gradient name##_grad;
MODELS(DECLARE)

enum { INPUTS = 100, DATA = 400 };

typedef double Product(int n, int m, const double *x, double *d_x, const double *v_x, double *hv_x,
                       const double *data);
Product network_hvp, partly_scratch_hvp;

static void fill(double *x, double *data) {
    for (int i = 0; i < INPUTS; i++)
        x[i] = 0.7 * cos(3 * i + 1);
    for (int i = 0; i < DATA; i++)
        data[i] = sin(i * i + 2);
    for (int i = 0; i < DATA; i++)
        data[i] = data[i] < 0 && data[i] > -0.4 ? -data[i] : data[i];
}

static void check_product(Gradient *gradient, Product *product, int n, int m) {
    const double step = 1e-6;
    double x[INPUTS], data[DATA], d_x[INPUTS] = {0}, hv_x[INPUTS] = {0}, moved[INPUTS] = {0};
    fill(x, data);
    const double *direction = data + DATA - INPUTS;
    product(n, m, x, d_x, direction, hv_x, data);
    for (int i = 0; i < INPUTS; i++)
        x[i] += step * direction[i];
    gradient(n, m, x, moved, data);
    for (int i = 0; i < INPUTS; i++)
        CHECK(fabs(hv_x[i] - (moved[i] - d_x[i]) / step) <= 1e-3 * (1 + fabs(hv_x[i])));
}

static void check_model(Function *function, Gradient *gradient, int n, int m) {
    double x[INPUTS], d_x[INPUTS] = {0}, data[DATA];
    fill(x, data);
    CHECK_EQUAL(gradient(n, m, x, d_x, data), function(n, m, x, data));
    for (int i = 0; i < INPUTS; i++) {
        const double step = 1e-5, middle = x[i];
        x[i] = middle + step;
        double ahead = function(n, m, x, data);
        x[i] = middle - step;
        double slope = (ahead - function(n, m, x, data)) / (2 * step);
        x[i] = middle;
        CHECK(fabs(d_x[i] - slope) <= 1e-6 * (1 + fabs(slope)));
    }
}

int main(void) {
    static const int sizes[][2] = {{0, 3}, {5, 9}, {16, 0}, {16, 1}, {37, 5}, {19, 10}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
#define CHECK_MODEL(name) check_model(name, name##_grad, sizes[i][0], sizes[i][1]);
        MODELS(CHECK_MODEL)
        check_product(network_grad, network_hvp, sizes[i][0], sizes[i][1]);
        check_product(partly_scratch_grad, partly_scratch_hvp, sizes[i][0], sizes[i][1]);
    }
    return 0;
}

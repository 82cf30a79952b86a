// Gradients whose loops run in lanes, at counts that leave whole groups, a remainder, or both.
// adc: grad models.c --wrt x -o models_grad.c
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

static void check_model(Function *function, Gradient *gradient, int n, int m) {
    double x[INPUTS], d_x[INPUTS] = {0}, data[DATA];
    for (int i = 0; i < INPUTS; i++)
        x[i] = 0.7 * cos(3 * i + 1);
    for (int i = 0; i < DATA; i++)
        data[i] = sin(i * i + 2);
    for (int i = 0; i < DATA; i++)
        data[i] = data[i] < 0 && data[i] > -0.4 ? -data[i] : data[i];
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
    }
    return 0;
}

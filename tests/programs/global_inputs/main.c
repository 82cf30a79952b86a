// A global that --wrt names has an exported shadow.
// adc: grad model.c --wrt rate,weights,layer,x -o grad.c --header grad.h
#include "check.h"
#include "model.h"

extern double d_rate, d_weights[2];
extern struct layer d_layer;
double model_grad(double x, double *d_x);

int main(void) {
    double gains[] = {5}, d_gains[] = {0}, d_x = 0;
    layer = (struct layer){1, gains};
    d_layer.gains = d_gains;
    for (int calls = 1; calls <= 2; calls++) {
        CHECK_EQUAL(model_grad(7, &d_x), 281);
        CHECK_EQUAL(d_x, 40 * calls);
        CHECK_EQUAL(d_rate, 140 * calls);
        CHECK(d_weights[0] == 0 && d_weights[1] == 70 * calls);
        CHECK_EQUAL(d_gains[0], 56 * calls);
    }
    return 0;
}

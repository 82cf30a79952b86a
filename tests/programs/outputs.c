// Outputs through pointers: their seeds are consumed, and the memory holds what the function left.
// adc: grad outputs.c -f polar --wrt r,angle --out xy -o polar_grad.c --header polar_grad.h
// adc: grad outputs.c -f square -o square_grad.c --header square_grad.h
#include "check.h"

void polar(double r, double angle, double scale, double *xy) {
    xy[0] = scale * r * cos(angle);
    xy[1] = scale * r * sin(angle);
}

double square(int n, double *x) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += x[i];
        x[i] *= x[i];
    }
    return sum;
}

void polar_grad(double r, double *d_r, double angle, double *d_angle, double scale, double *xy,
                double *d_xy);
double square_grad(int n, double *x, double *d_x);

int main(void) {
    double d_r = 0, d_angle = 0, xy[2] = {7, 7}, d_xy[2] = {1, 10};
    polar_grad(2, &d_r, 0.5, &d_angle, 3, xy, d_xy);
    CHECK_CLOSE(xy[1], 6 * sin(0.5));
    CHECK_CLOSE(d_r, 3 * cos(0.5) + 30 * sin(0.5));
    CHECK_CLOSE(d_angle, -6 * sin(0.5) + 60 * cos(0.5));
    CHECK(d_xy[0] == 0 && d_xy[1] == 0);

    double x[2] = {3, 5}, d_x[2] = {1, 2};
    CHECK_EQUAL(square_grad(2, x, d_x), 8);
    CHECK(x[0] == 9 && x[1] == 25);
    CHECK_CLOSE(d_x[0], 1 + 6);
    CHECK_CLOSE(d_x[1], 1 + 20);
    return 0;
}

// Several directions at once, for scalars, matrices and a global.
// adc: jvp widths.c -f trace --wrt k,m,offset --width 3 -o jvp.c --header jvp.h
// adc: vjp widths.c -f trace --wrt k,m --width 4 -o vjp.c --header vjp.h
// adc: hvp widths.c -f trace --wrt k,m --width 2 -o hvp.c --header hvp.h
#include "check.h"

float offset = 1;

double trace(double k, const double m[2][2]) {
    double sum = offset * offset;
    for (int i = 0; i < 2; i++)
        sum += k * k * m[i][i];
    return sum;
}

extern float d_offset[3];
double trace_jvp(double k, const double *d_k, const double (*m)[2], const double *d_m,
                 double *d_return);
double trace_vjp(double k, double *d_k, const double (*m)[2], double *d_m, const double *d_return);
double trace_hvp(double k, double *d_k, const double *v_k, double *hv_k, const double (*m)[2],
                 double (*d_m)[2], const double *v_m, double *hv_m);

int main(void) {
    const double m[2][2] = {{1, 2}, {3, 4}};
    double tangents[3];
    d_offset[2] = 5;
    CHECK_EQUAL(trace_jvp(3, (double[]){1, 0, 0}, m, (double[4 * 3]){[3 * 3 + 1] = 1}, tangents),
                46);
    CHECK(tangents[0] == 30 && tangents[1] == 9 && tangents[2] == 10);

    double d_k[4] = {0}, d_m[4 * 4] = {0};
    CHECK_EQUAL(trace_vjp(3, d_k, m, d_m, (double[]){1, 2, 3, 4}), 46);
    for (int lane = 0; lane < 4; lane++)
        CHECK(d_k[lane] == 30 * (lane + 1) && d_m[3 * 4 + lane] == 9 * (lane + 1) &&
              d_m[4 + lane] == 0);

    double by_k = 0, by_m[2][2] = {{0}}, hv_k[2] = {0}, hv_m[4 * 2] = {0};
    trace_hvp(3, &by_k, (double[]){1, 0}, hv_k, m, by_m, (double[4 * 2]){[1] = 1}, hv_m);
    CHECK(by_k == 30 && by_m[1][1] == 9);
    CHECK(hv_k[0] == 10 && hv_k[1] == 6 && hv_m[0] == 6 && hv_m[1] == 0 && hv_m[3 * 2] == 6);
    return 0;
}

// adc differentiates its own output, to the fourth order, and all the files link together.
// adc: grad model.c -f f -o 1.c
// adc: grad model.c steps.c 1.c -f first -o 2.c
// adc: jvp model.c steps.c 1.c 2.c -f second -o 3.c
// adc: grad model.c steps.c 1.c 2.c 3.c -f third -o 4.c
// adc: hvp model.c -f f --strong-zero -o hvp.c
// adc: jvp model.c hvp.c -f f_hvp --wrt x --out hv_x --strong-zero -o hvp_jvp.c --header hvp_jvp.h
// adc: jvp model.c -f f --width 4 --strong-zero -o jvp.c
// adc: jvp model.c jvp.c -f f_jvp --wrt x --out d_return --strong-zero -o jvp_jvp.c --header jvp_jvp.h
// adc: grad model.c jvp.c -f f_jvp --wrt x --out d_return --strong-zero -o jvp_grad.c --header jvp_grad.h
// adc: vjp model.c -f pure --name back --width 4 --split --strong-zero -o vjp.c
// adc: jvp model.c steps.c vjp.c -f first_by_split --strong-zero -o split_jvp.c --header split_jvp.h
// adc: grad model.c steps.c vjp.c -f first_by_split -o split_grad.c --header split_grad.h
#include "check.h"

double first(int which, double x), second(int which, double x);
double third(int which, double x), fourth(int which, double x);
double f_hvp_jvp(int which, double x, double direction, double *d_x, double v_x, double *hv_x,
                 double *d_hv_x, double *d_return);
double f_jvp_jvp(int which, double x, double direction, const double *d_x, double *slopes,
                 double *d_slopes, double *d_return);
double f_jvp_grad(int which, double x, double *adjoint, const double *d_x, double *slopes,
                  double *d_slopes);
double first_by_split_jvp(int which, double x, double d_x, double *d_return);
double first_by_split_grad(int which, double x, double *d_x);

enum { THROUGH_GLOBAL = 6, IN_FLOAT = 7 };

typedef struct {
    int which;
    double x, derivatives[4];
} Sample;

static const Sample samples[] = {
    {0, 0, {0, 2, 0, -8}},
    {1, 0, {0, 2, 6, 0}},
    {2, 0.125, {-8.388492663295855, 65.38813344498803, -1025.753338118136, 24580.14341906357}},
    {2, 1, {-0.5772156649015329, 1.644934066848226, -2.404113806319188, 6.493939402266829}},
    {2,
     30.5,
     {3.401243668961661, 0.03333024811280161, -0.001110802668935942, 7.403296175438848e-05}},
    {2, -0.25, {2.914139120213528, 18.54187964767161, 122.6973667836624, 1555.763312534851}},
    {2, -7.75, {-1.030768832830931, 19.61814433435229, -124.0397455882278, 1558.541920591607}},
    {2, -123456.25, {14.86523882487836, 19.73920070217608, 124.0251067211337, 1558.545456544039}},
    {2, -7.5, {2.08009081757942, 9.744766282170433, -0.01556451179590392, 194.8143059276446}},
    {3, 2.5, {0.9347345216260855, 1.309117155962674, 1.523227481046857, 2.632157616051842}},
    {3, -1.25, {14.56437796220473, 129.312672206788, 1524.182278798268, 24618.48340062492}},
    {4, 0, {0, 2, 6, 14}},
    {5, 0, {0, 0, 0, 0}},
    {5, 2, {80, 160, 240, 240}},
    {6, 2, {1024, 3584, 10752, 26880}},
    {7, 2.5, {1.406313281290486, 0.9807155122004697, -0.4724081032834548, 0.4478116976345041}},
    {8, 2.5, {18.75, 15, 6, 0}},
};

static void check_sample(const Sample *sample) {
    int which = sample->which;
    double x = sample->x, tolerance = which == IN_FLOAT ? 1e-6 : 1e-12;
    const double *want = sample->derivatives;
    CHECK_WITHIN(first(which, x), want[0], tolerance);
    CHECK_WITHIN(second(which, x), want[1], tolerance);
    CHECK_WITHIN(third(which, x), want[2], tolerance);
    CHECK_WITHIN(fourth(which, x), want[3], tolerance);

    double slope = 0, curvature = 0, change = 0, ignored = 0;
    f_hvp_jvp(which, x, 1, &slope, 1, &curvature, &change, &ignored);
    CHECK_WITHIN(curvature, want[1], tolerance);
    CHECK_WITHIN(change, want[2], tolerance);

    const double directions[] = {1, 0, 2, 4};
    double slopes[4], changes[4] = {0}, total = 0;
    f_jvp_jvp(which, x, 1, directions, slopes, changes, &ignored);
    for (int i = 0; i < 4; i++)
        CHECK_WITHIN(changes[i], directions[i] * want[1], tolerance);
    f_jvp_grad(which, x, &total, directions, slopes, (double[]){1, 1, 0, 1});
    CHECK_WITHIN(total, want[0] + 5 * want[1], tolerance);

    if (which == THROUGH_GLOBAL) // A split derivative that has a static shadow needs --embed.
        return;
    first_by_split_jvp(which, x, 1, &change);
    CHECK_WITHIN(change, 3 * want[1], tolerance);
    total = 0;
    first_by_split_grad(which, x, &total);
    CHECK_WITHIN(total, 3 * want[1], tolerance);
}

int main(void) {
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++)
        check_sample(&samples[i]);
    return 0;
}

// Holds each mode's derivative of each pattern to differences of the original, on as many ranks as
// it is started with. Each rank has inputs, directions and seeds of its own.
// adc: vjp patterns.c -o vjp.c
// adc: jvp patterns.c -o jvp.c
// adc: hvp patterns.c -o hvp.c
// adc: grad patterns.c -f tie -f losing_root -f large_exchange -o grad.c
#include "points.h"

#include <stdlib.h>
#include <string.h>

typedef double Original(const double *, double *, MPI_Comm);
typedef double Vjp(const double *, double *, double *, double *, MPI_Comm, double);
typedef double Jvp(const double *, const double *, double *, double *, MPI_Comm, double *);
typedef double Hvp(const double *, double *, const double *, double *, double *, double *, double *,
                   double *, MPI_Comm);

#define DECLARE(name)                                                                              \
    Vjp name##_vjp;                                                                                \
    Jvp name##_jvp;                                                                                \
    Hvp name##_hvp;
PATTERNS(DECLARE)

double tie_grad(double, double *, MPI_Comm), losing_root_grad(double, double *, MPI_Comm);
double tie_jvp(double, double, MPI_Comm, double *);
double buffered_exchange_jvp(const double *, const double *, MPI_Comm, double *);
double large_exchange_grad(const double *, double *, int, MPI_Comm);

typedef struct {
    const char *name;
    Original *original;
    Vjp *vjp;
    Jvp *jvp;
    Hvp *hvp;
} Pattern;

#define ROW(name) {#name, name, name##_vjp, name##_jvp, name##_hvp},
static const Pattern patterns[] = {PATTERNS(ROW)};

// Floats make differences coarse.
static double step_for(const Pattern *pattern) {
    return pattern->original == both_precisions ? 1e-2 : 1e-6;
}

static double tolerance_for(const Pattern *pattern) {
    return step_for(pattern) > 1e-3 ? 1e-4 : 1e-6;
}

// The barriers keep the wildcards of one call from the messages of the next.
static double run(const Pattern *pattern, Point *point) {
    MPI_Barrier(MPI_COMM_WORLD);
    return pattern->original(point->x, point->y, MPI_COMM_WORLD);
}

static Point gradient_at(const Pattern *pattern, Point point, double seed) {
    Point gradient = drawn(2), plain = point;
    memset(gradient.x, 0, sizeof gradient.x);
    double expected = run(pattern, &plain);
    MPI_Barrier(MPI_COMM_WORLD);
    double value = pattern->vjp(point.x, gradient.x, point.y, gradient.y, MPI_COMM_WORLD, seed);
    expect(pattern->name, "vjp's result", value, expected, 0);
    for (int i = 0; i < N; i++)
        expect(pattern->name, "vjp's output", point.y[i], plain.y[i], 0);
    return gradient;
}

static void check_first_order(const Pattern *pattern, const Point *direction) {
    double step = step_for(pattern), seed = 1.5 - own_rank(), slope = 0;
    Point ahead = moved(drawn(1), direction, step), behind = moved(drawn(1), direction, -step);
    double difference = run(pattern, &ahead);
    difference -= run(pattern, &behind);
    Point point = drawn(1), plain = point, tangent = *direction, seeds = drawn(2);
    double expected = run(pattern, &plain);
    MPI_Barrier(MPI_COMM_WORLD);
    double value = pattern->jvp(point.x, tangent.x, point.y, tangent.y, MPI_COMM_WORLD, &slope);
    expect(pattern->name, "jvp's result", value, expected, 0);
    expect(pattern->name, "the result's tangent", slope, difference / (2 * step),
           tolerance_for(pattern));

    Point gradient = gradient_at(pattern, drawn(1), seed);
    double products[2] = {seed * slope, 0};
    for (int i = 0; i < N; i++) {
        expect(pattern->name, "jvp's output", point.y[i], plain.y[i], 0);
        expect(pattern->name, "an output's tangent", tangent.y[i],
               (ahead.y[i] - behind.y[i]) / (2 * step), tolerance_for(pattern));
        products[0] += seeds.y[i] * tangent.y[i];
        products[1] += gradient.x[i] * direction->x[i] + gradient.y[i] * direction->y[i];
    }
    MPI_Allreduce(MPI_IN_PLACE, products, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    expect(pattern->name, "the gradient in the direction", products[1], products[0],
           step > 1e-3 ? 1e-5 : 1e-12);
}

static void check_second_order(const Pattern *pattern, const Point *direction) {
    double step = step_for(pattern);
    Point ahead = gradient_at(pattern, moved(drawn(1), direction, step), 1);
    Point behind = gradient_at(pattern, moved(drawn(1), direction, -step), 1);
    Point point = drawn(1), gradient = drawn(2), tangent = *direction, product = {{0}, {0}};
    MPI_Barrier(MPI_COMM_WORLD);
    pattern->hvp(point.x, gradient.x, tangent.x, product.x, point.y, gradient.y, tangent.y,
                 product.y, MPI_COMM_WORLD);
    for (int i = 0; i < N; i++)
        expect(pattern->name, "the Hessian's product", product.x[i],
               (ahead.x[i] - behind.x[i]) / (2 * step), tolerance_for(pattern));
}

// Each rank's result has a seed of 1, so the winner gets one from each.
static void check_choices(int rank, int size) {
    double slope = 0;
    tie_grad(rank == 0 && size > 1 ? 1 : 2, &slope, MPI_COMM_WORLD);
    expect("tie", "the gradient", slope, rank == (size > 1) ? size : 0, 0);
    tie_jvp(2, 10 + rank, MPI_COMM_WORLD, &slope);
    expect("tie", "the tangent", slope, 10, 0);
    slope = 0;
    losing_root_grad(rank == size - 1 ? 4 : 0, &slope, MPI_COMM_WORLD);
    expect("losing_root", "the gradient", slope, rank == size - 1 ? 0.25 * size : 0, 0);
}

static void check_large_messages(int rank, int size) {
    enum { LENGTH = 100000 };
    double *x = calloc(LENGTH, sizeof *x), *d_x = calloc(LENGTH, sizeof *d_x);
    large_exchange_grad(x, d_x, LENGTH, MPI_COMM_WORLD);
    for (int i = 0; i < LENGTH; i++)
        expect("large_exchange", "the gradient", d_x[i], (rank + 1) % size + 1, 0);
    double slope = 0;
    buffered_exchange_jvp(x, d_x, MPI_COMM_WORLD, &slope);
    expect("buffered_exchange", "the tangent", slope, rank + 1, 0);
    free(x);
    free(d_x);
}

int main(int argc, char **argv) {
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    Point direction = drawn(3);
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        check_first_order(&patterns[i], &direction);
        check_second_order(&patterns[i], &direction);
    }
    check_choices(own_rank(), size);
    check_large_messages(own_rank(), size);
    return MPI_Finalize();
}

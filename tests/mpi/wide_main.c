// Holds several directions at once, and a tape that is used twice, to differences of the original.
// adc: jvp patterns.c --width 3 -o jvp.c
// adc: vjp patterns.c --width 2 --split -o vjp.c
#include "points.h"

enum { DIRECTIONS = 3, SEEDS = 2 };

#define DEFINE(name)                                                                               \
    struct name##_vjp_tape;                                                                        \
    double name##_jvp(const double *, const double *, double *, double *, MPI_Comm, double *);     \
    double name##_vjp_forward(const double *, double *, double *, double *, MPI_Comm,              \
                              struct name##_vjp_tape **);                                          \
    void name##_vjp_reverse(struct name##_vjp_tape *, const double *);                             \
    void name##_vjp_free(struct name##_vjp_tape *);                                                \
    static void name##_twice(Point point, Adjoints *adjoints) {                                    \
        struct name##_vjp_tape *tape = NULL;                                                       \
        name##_vjp_forward(point.x, adjoints->x, point.y, adjoints->y, MPI_COMM_WORLD, &tape);     \
        point = drawn(9);                                                                          \
        for (int pass = 0; pass < 2; pass++) {                                                     \
            set_seeds(adjoints, pass);                                                             \
            name##_vjp_reverse(tape, adjoints->result);                                            \
        }                                                                                          \
        name##_vjp_free(tape);                                                                     \
    }

typedef struct {
    double x[N * SEEDS], y[N * SEEDS], result[SEEDS];
} Adjoints;

static void set_seeds(Adjoints *adjoints, int pass) {
    for (int lane = 0; lane < SEEDS; lane++) {
        Point seeds = drawn(10 + 2 * pass + lane);
        adjoints->result[lane] = seeds.x[0];
        for (int i = 0; i < N; i++) {
            adjoints->x[i * SEEDS + lane] = 0;
            adjoints->y[i * SEEDS + lane] = seeds.y[i];
        }
    }
}

SPLIT_PATTERNS(DEFINE)

typedef struct {
    const char *name;
    double (*original)(const double *, double *, MPI_Comm);
    double (*jvp)(const double *, const double *, double *, double *, MPI_Comm, double *);
    void (*vjp)(Point, Adjoints *);
} Pattern;

#define ROW(name) {#name, name, name##_jvp, name##_twice},
static const Pattern patterns[] = {SPLIT_PATTERNS(ROW)};

// Of the outputs, weighted by the seeds of one lane and summed over the ranks.
static double difference_along(const Pattern *pattern, const Point *direction, int lane) {
    double step = pattern->original == both_precisions ? 1e-2 : 1e-6, sum = 0;
    Adjoints seeds;
    set_seeds(&seeds, 1);
    for (int sign = -1; sign <= 1; sign += 2) {
        Point point = moved(drawn(1), direction, sign * step);
        MPI_Barrier(MPI_COMM_WORLD);
        sum += sign * seeds.result[lane] * pattern->original(point.x, point.y, MPI_COMM_WORLD);
        for (int i = 0; i < N; i++)
            sum += sign * seeds.y[i * SEEDS + lane] * point.y[i];
    }
    return sum / (2 * step);
}

static void check(const Pattern *pattern) {
    double d_x[N * DIRECTIONS], d_y[N * DIRECTIONS], d_result[DIRECTIONS];
    for (int i = 0; i < N * DIRECTIONS; i++) {
        d_x[i] = drawn(3 + i % DIRECTIONS).x[i / DIRECTIONS];
        d_y[i] = drawn(3 + i % DIRECTIONS).y[i / DIRECTIONS];
    }
    Point point = drawn(1);
    Adjoints seeds, adjoints;
    set_seeds(&seeds, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    pattern->jvp(point.x, d_x, point.y, d_y, MPI_COMM_WORLD, d_result);
    MPI_Barrier(MPI_COMM_WORLD);
    pattern->vjp(drawn(1), &adjoints);
    for (int way = 0; way < DIRECTIONS; way++) {
        int lane = way % SEEDS;
        Point direction = drawn(3 + way);
        double sums[3] = {difference_along(pattern, &direction, lane),
                          seeds.result[lane] * d_result[way], 0};
        for (int i = 0; i < N; i++) {
            sums[1] += seeds.y[i * SEEDS + lane] * d_y[i * DIRECTIONS + way];
            sums[2] += adjoints.x[i * SEEDS + lane] * direction.x[i] +
                       adjoints.y[i * SEEDS + lane] * direction.y[i];
        }
        MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        double tolerance = pattern->original == both_precisions ? 1e-4 : 1e-6;
        expect(pattern->name, "a wide tangent", sums[1], sums[0], tolerance);
        expect(pattern->name, "a wide gradient", sums[2], sums[0], tolerance);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        check(&patterns[i]);
    return MPI_Finalize();
}

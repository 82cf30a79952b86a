// What the programs that check patterns.c share: points to check at, and how to fail.
#include "patterns.h"

#include <math.h>
#include <stdio.h>

// The inputs, which the outputs y are among too; or a direction or a gradient for them.
typedef struct {
    double x[N], y[N];
} Point;

static int own_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static Point drawn(int salt) {
    Point point;
    for (int i = 0; i < N; i++) {
        point.x[i] = 0.7 + 0.5 * sin(1.7 * salt + 2.9 * own_rank() + 1.3 * i * (own_rank() + 1));
        point.y[i] = cos(salt + 0.7 * own_rank() + 2.3 * i);
    }
    return point;
}

static Point moved(Point point, const Point *direction, double step) {
    for (int i = 0; i < N; i++) {
        point.x[i] += step * direction->x[i];
        point.y[i] += step * direction->y[i];
    }
    return point;
}

static void expect(const char *name, const char *what, double found, double expected,
                   double tolerance) {
    if (fabs(found - expected) <= tolerance * (1 + fabs(expected)))
        return;
    fprintf(stderr, "rank %d, %s: %s is %.17g, not %.17g\n", own_rank(), name, what, found,
            expected);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

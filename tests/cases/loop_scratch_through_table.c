/* Each frame fills an array through a table of parents. It is scratch if each parent comes before
 * its child. In the second run one does not, and so its cell passes a value to the next frame. */
// at: 0.3 -0.7 0.5 1.1 0.2 -0.4
#include <math.h>
#include <stdlib.h>

typedef struct {
    double angle, reach;
} Joint;

static double frames(const double *x, const int *parent, int joints, int count) {
    Joint *world = calloc(joints, sizeof *world);
    double sum = 0;
    for (int frame = 0; frame < count; frame++) {
        for (int j = 0; j < joints; j++) {
            Joint above = parent[j] < 0 ? (Joint){0.1 * frame, 0} : world[parent[j]];
            world[j] = (Joint){above.angle + x[j], above.reach + x[j] * above.angle};
        }
        for (int j = 0; j < joints; j++)
            sum += sin(world[j].reach);
    }
    free(world);
    return sum;
}

double f(const double *x) {
    static const int trees[2][6] = {{-1, 0, 0, 2, 1, 3}, {-1, 0, 4, 2, 1, 3}};
    int joints = 6 - (x[0] > 9), count = 11 + (x[0] > 9);
    return frames(x, trees[0], joints, count) + frames(x, trees[1], joints, count);
}

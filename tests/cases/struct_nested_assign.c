/* Whole nested structs holding arrays are saved, swapped and restored. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
#include <math.h>

struct body {
    double pos[2];
    int moves;
    double heat;
};

struct pair {
    struct body member[2];
    double gap;
};

double f(const double *x) {
    struct pair now = {{{{x[0], x[1]}, 0, 1.0}, {{x[2], 0.5}, 0, x[0]}}, 0.0};
    for (int step = 0; step < 4; step++) {
        struct pair saved = now;
        struct body *b = &now.member[0];
        b->pos[step % 2] += 0.4 * b->heat;
        b->moves++;
        now.gap = hypot(b->pos[0] - b[1].pos[0], b->pos[1] - b[1].pos[1]);
        if (now.gap > 1.9)
            now = saved;
        struct body first = now.member[0];
        first.heat *= cos(now.gap);
        now.member[0] = now.member[1];
        now.member[1] = first;
    }
    return now.gap + now.member[0].heat * now.member[1].pos[0] + now.member[1].moves;
}

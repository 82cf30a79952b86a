/* Time steps search for near pairs, in a list and in a triangle, and record only the hits. */
// at: 0.1 0.55 0.3 0.95 0.42
// at: 0.9 0.15 0.5 0.07 0.73
#include <math.h>

static double repulsion(double gap, double stiffness) {
    if (gap * gap >= 0.09)
        return 0;
    double depth = 0.09 - gap * gap;
    return stiffness * depth * depth * sin(gap) / (1 + depth * gap) + depth * depth * depth * gap;
}

double f(const double *x) {
    double at[12], push[12], energy = 0;
    int next[12], head[2];
    for (int i = 0; i < 12; i++)
        at[i] = x[i % 5] + 0.113 * i;
    for (int t = 0; t < 3; t++) {
        head[0] = head[1] = -1;
        for (int i = 0; i < 12; i++) {
            int cell = at[i] > 1.05;
            next[i] = head[cell], head[cell] = i, push[i] = 0;
        }
        for (int i = 0; i < 12; i++)
            for (int cell = 0; cell < 2 + t % 2; cell++) {
                if (cell > 1)
                    continue;
                for (int j = head[cell]; j >= 0; j = next[j]) {
                    double gap = at[i] - at[j];
                    if (gap > 1.1)
                        gap = sin(gap * x[1]) * gap - 0.8; /* A branch off the way to the hit. */
                    if (j == i || fabs(gap) > 0.31)
                        continue;
                    push[i] += gap * exp(-gap * gap) * (cell + t + 1);
                    push[j] -= 0.5 * gap * at[j];
                    energy += gap * gap;
                }
            }
        for (int i = 0; i < 12; i++)
            for (int j = 0; j < i; j++)
                energy -= repulsion(at[i] - at[j], x[0] * (i + j));
        for (int i = 0; i < 12; i++)
            at[i] += 0.01 * push[i] + 0.001 * energy;
    }
    return energy * at[3];
}

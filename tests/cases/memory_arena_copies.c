/* Integers at odd addresses are copied within a block that also holds doubles and pointers. */
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
#include <stdlib.h>
#include <string.h>

static void move(void *to, const void *from, size_t bytes) { memmove(to, from, bytes); }

double f(const double *x) {
    char *arena = malloc(128);
    double *values = (double *)arena;
    double **chosen = (double **)(arena + 48);
    int *order = (int *)(arena + 60);
    for (int i = 0; i < 6; i++) {
        values[i] = x[i] * x[i];
        order[i] = 5 - i;
    }
    *chosen = &values[2];
    move(order + 2, order, 3 * sizeof *order);
    move(values + 1, values, 4 * sizeof *values);
    double sum = **chosen;
    for (int i = 0; i < 6; i++)
        sum = sum * values[order[i]] + x[i];
    free(arena);
    return sum;
}

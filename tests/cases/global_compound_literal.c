/* Records point at numbers, and at a compound literal in an exported table. */
// at: 0.7 1.3
#include <stdlib.h>

struct level {
    int offset;
    char name[12];
};

const struct setting {
    struct level *levels;
} accuracy = {(struct level[]){{0, "low"}, {1, "high"}}};

struct task {
    struct level *level;
    double *input;
} *tasks;

int count = 2;

double f(const double *x) {
    double inputs[2], product = 1;
    tasks = calloc(count, sizeof *tasks);
    for (int i = 0; i < count; i++)
        tasks[i] = (struct task){accuracy.levels, &inputs[i]};
    for (int i = 0; i < count; i++)
        *tasks[i].input = x[i];
    for (int i = 0; i < count; i++)
        product *= *tasks[i].input + tasks[i].level[i].offset;
    free(tasks);
    tasks = NULL;
    return product;
}

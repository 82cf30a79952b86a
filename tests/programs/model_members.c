// A struct's stream, name, seed and arrays of integers need no shadows, and cause no refusal.
// adc: grad model_members.c -f energy -o energy_grad.c
#include "check.h"

#include <string.h>

typedef struct {
    FILE *log;
    char name[8];
    unsigned seed;
    int count;
    int *order;
    double *values, *copy;
} Model;

double energy(Model *model) {
    size_t count = (size_t)model->count;
    memset(model->name, 0, sizeof model->name);
    memset(model->order, 0, count * sizeof *model->order);
    memcpy(model->copy, model->values, count * sizeof *model->copy);
    double sum = rand_r(&model->seed) < 0;
    for (int i = 0; i < model->count; i++)
        sum += model->copy[model->order[i]] * model->values[i];
    fprintf(model->log, "%s%g\n", model->name, sum);
    return sum * model->values[0];
}

double energy_grad(Model *model, Model *d_model);

int main(void) {
    int order[2];
    double values[2] = {2, 3}, copy[2], d_values[2] = {0}, d_copy[2] = {0};
    Model model = {stdout, "model", 1, 2, order, values, copy};
    Model d_model = {.values = d_values, .copy = d_copy};
    CHECK_EQUAL(energy_grad(&model, &d_model), 20);
    CHECK_EQUAL(d_values[0], 24);
    CHECK_EQUAL(d_values[1], 4);
    return 0;
}

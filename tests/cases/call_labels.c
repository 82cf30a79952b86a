/* Labels that show active values are built and scanned beside them, and never parsed back. */
// at: 0.5 1.25
// at: 2.0 -0.1
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    double value;
    char label[32];
};

double f(const double *x) {
    struct reading *reading = malloc(sizeof *reading + 32);
    char *copy = (char *)(reading + 1);
    reading->value = x[0] * x[1];
    snprintf(reading->label, sizeof reading->label, "gain=%.1f", reading->value);
    strcpy(copy, reading->label);
    char name[32] = "";
    for (int i = 0; copy[i] != '='; i++)
        name[i] = copy[i];
    double result = reading->value * x[0] * (double)strlen(name);
    free(reading);
    return result;
}

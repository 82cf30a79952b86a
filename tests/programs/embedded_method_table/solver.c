#include <stdlib.h>
#include <string.h>

#include "method.h"

double iterate(double start, int count) {
    if (count < (int)strlen("two"))
        complain("few steps");
    double *state = squaring->allocate();
    *state = start;
    for (int i = 0; i < count; i++)
        squaring->step(state);
    double end = *state;
    free(state);
    return end;
}

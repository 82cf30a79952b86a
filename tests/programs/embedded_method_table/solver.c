#include <string.h>

#include "method.h"

double iterate(double start, int count) {
    if (count < (int)strlen("two"))
        complain("few steps");
    for (int i = 0; i < count; i++)
        squaring->step(&start);
    return start;
}

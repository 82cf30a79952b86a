#include "include/parts.h"

typedef float number;

double offset = 1;

static double shape(double x) { return x * x * (number)3; }

double inner(double x) { return half(shape(x)) + offset; }

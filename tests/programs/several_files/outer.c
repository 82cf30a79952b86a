#include "include/parts.h"

typedef double number;

static number shape(number x) { return x * x * x; }

double outer(double x) { return half(shape(inner(x))); }

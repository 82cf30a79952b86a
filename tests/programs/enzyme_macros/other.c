// A file that is expanded apart, with the same header.
#include "lib/slopes.h"

double other_slope(double x) { return by_x(x, 1); }

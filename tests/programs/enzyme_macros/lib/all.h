// all.h: a second way to slopes.h.
#include "slopes.h"

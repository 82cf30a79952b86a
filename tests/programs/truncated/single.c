#define REAL float
#define K(number) number##F
#define NAME(name) single_##name
#include "model.h"

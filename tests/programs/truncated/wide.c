#define REAL double
#define K(number) number
#define NAME(name) name
#include "model.h"

// widened.h: forced into a routine in float, makes a copy in double to take finite differences of.
#ifndef ADC_TESTS_WIDENED_H
#define ADC_TESTS_WIDENED_H

#include <math.h>

#define routine widened_routine
#define float double
#define expf exp
#define logf log
#define sqrtf sqrt
#define tanhf tanh

#endif

// float128.h: gives Clang the `_Float128` and its functions, which glibc may declare for GCC alone.
#pragma clang system_header
#define _Float128 __float128
#define ADC_QUAD(name) name##f128
#include <adc/quad_math.h>

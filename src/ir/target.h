// target.h: the language that output is written in, and the GPU that it is for.
#ifndef ADC_IR_TARGET_H
#define ADC_IR_TARGET_H

#include <stdbool.h>

typedef enum { DIALECT_C, DIALECT_CUDA, DIALECT_HIP, DIALECT_OPENCL, DIALECT_COUNT } Dialect;

typedef struct {
    Dialect dialect;
    const char *arch;    // Such as sm_90 or gfx942; null for any.
    bool is_approximate; // Math functions may be the device's fast ones.
} Target;

#endif

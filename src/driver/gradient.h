// gradient.h: builds the public function of `adc grad`.
#ifndef ADC_DRIVER_GRADIENT_H
#define ADC_DRIVER_GRADIENT_H

#include "transform/logic.h"

typedef struct {
    Function *function;
    const char *name;
    StringList inputs, outputs; // --wrt and --out: each is a parameter of the function.
    bool strong_zero;
} GradientRequest;

// Whether the function has floating inputs and outputs, going by its prototype.
bool has_gradient(Context *context, const Function *function);

// An exported function with its signature and comment. Fails if it would not be right.
Function *build_gradient(Logic *logic, const GradientRequest *request);

#endif

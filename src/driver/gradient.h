// gradient.h: builds the public function of `adc grad`.
#ifndef ADC_DRIVER_GRADIENT_H
#define ADC_DRIVER_GRADIENT_H

#include "driver/interface.h"
#include "transform/logic.h"

// An exported function with its signature and comment. Fails if it would not be right.
Function *build_gradient(Logic *logic, const GradientRequest *request);

#endif

// global_shadows.h: the shadows of globals: exported for an input, and otherwise hidden.
#ifndef ADC_DRIVER_GLOBAL_SHADOWS_H
#define ADC_DRIVER_GLOBAL_SHADOWS_H

#include "ir/builder.h"
#include "transform/logic.h"

// Gives each global `g` an exported `d_g`. Fails if one cannot be an input.
void export_global_shadows(Module *module, GlobalList inputs);

// Builds what starts each hidden shadow afresh: no derivatives, and pointers that mirror the
// global's.
void reset_global_shadows(Logic *logic, Builder *b, const Subject *subject, int width);

#endif

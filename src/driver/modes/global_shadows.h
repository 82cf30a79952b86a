// global_shadows.h: the shadows of globals: exported for an input, and otherwise hidden.
#ifndef ADC_DRIVER_MODES_GLOBAL_SHADOWS_H
#define ADC_DRIVER_MODES_GLOBAL_SHADOWS_H

#include "driver/modes/modes.h"
#include "ir/builder.h"

// The global `prefix_g`, which output defines once. Fails if the program defines it.
Global *export_shadow(Module *module, const Global *global, const char *prefix, int width);

// A copy in which each input global has a shadow, of the derivative's own linkage.
const Derivative *with_global_shadows(Module *module, const Derivative *derivative);

// Builds what starts each hidden shadow afresh: no derivatives, and pointers that mirror the
// global's. The second keeps the pointers.
void reset_global_shadows(Logic *logic, Builder *b, DerivativeKey key);
void clear_global_derivatives(Logic *logic, Builder *b, DerivativeKey key);

#endif

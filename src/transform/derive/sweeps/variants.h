// variants.h: builds the functions that the Logic's augmented and reverse caches hold.
//
// Each is declared first and defined after, so that the Logic can enter it in between.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_VARIANTS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_VARIANTS_H

#include "transform/logic.h"

Function *declare_combined(Logic *logic, DerivativeKey key);
void define_combined(Logic *logic, DerivativeKey key, Function *function);

Augmented declare_split(Logic *logic, DerivativeKey key);
void define_split(Logic *logic, DerivativeKey key, const Augmented *augmented);

// The bit of DerivativeKey.overwritten_arguments that stands for an argument.
uint64_t argument_bit(int position);

// ---- decisions.c ----

Function *declare_pinned(Module *module, const Function *function);
void define_pinned(Logic *logic, const Function *copy);

#endif

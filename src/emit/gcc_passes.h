// gcc_passes.h: turns off the loop passes by which GCC's -O3 could change a derivative.
#ifndef ADC_EMIT_GCC_PASSES_H
#define ADC_EMIT_GCC_PASSES_H

#include "emit/unit.h"

// Appends the definitions, between pragmas if they have a loop that such a pass could harm.
void write_without_unsafe_passes(const CUnit *unit, Text *out, const Text *definitions);

#endif

// residues.h: tells apart the interleaved parts of one array, such as z[2 * i] and z[2 * j + 1].
#ifndef ADC_ANALYSIS_MEMORY_RESIDUES_H
#define ADC_ANALYSIS_MEMORY_RESIDUES_H

#include "analysis/memory/alias.h"

// Whether two places of known size are offsets from one pointer that differ in their low bits.
bool differ_in_residue(const Place *x, const Place *y);

#endif

// vector_sizes.h: what in output depends on the size of the compiler's vectors.
//
// Lanes of _Bool are a *mask*: a vector of integers, each with all bits set or none. Its integers
// are as wide as the widest numbers, since comparing those gives such a mask and selecting them
// takes one.
#ifndef ADC_EMIT_VECTOR_SIZES_H
#define ADC_EMIT_VECTOR_SIZES_H

#include "emit/unit.h"

// ---- Choosing by the preprocessor ----

// One piece of output, as it is for each size.
typedef struct {
    const char *narrow, *middle, *wide;
} SizedTexts;

const char *test_of_sizes(Context *context, VectorSizes sizes); // What follows `#if`.
void write_for_each_size(CUnit *unit, Text *out, SizedTexts texts);

// ---- The types of lanes ----

static inline bool is_mask(const Type *type) {
    return is_lanes(type) && lane_type(type)->kind == TYPE_BOOL;
}

int mask_lane_bytes(const Function *function);
const Type *stored_element(const CUnit *unit, const Type *lanes); // That of its C type.
const char *lanes_name(CUnit *unit, const Type *lanes);           // What to call its typedef.
// Lanes that do not fit a vector are only ever in memory, as a struct that holds an array. This
// gives the element of that array, or null for any other type and in code that serves every size.
const Type *lanes_part(const CUnit *unit, const Type *type);

void define_lanes_type(CUnit *unit, const Type *lanes, const char *name);
void write_lanes_types(CUnit *unit, Text *out); // All that were defined, but for masks.

#endif

// helpers.h: the C that output carries with it: small math functions and the tape.
#ifndef ADC_EMIT_HELPERS_H
#define ADC_EMIT_HELPERS_H

#include "emit/unit.h"

// Has the unit define a helper of runtime/helpers, and returns its name. `precision` is the float
// type to make it for, or null if it has one form only.
const char *use_helper(CUnit *unit, const char *name, const Type *precision);

const char *use_narrowing(CUnit *unit, Narrowing narrowing); // The same, for such an op.

// Uses each of a list of headers and helpers, which are separated by spaces.
void use_needs(CUnit *unit, const char *needs, const Type *precision);

// The text with its marks filled in; see runtime/helpers/marks.h.
const char *fill_template(CUnit *unit, const char *text, const Type *precision);

// Appends the definitions of those that are used.
void write_helpers(CUnit *unit, Text *out);

#endif

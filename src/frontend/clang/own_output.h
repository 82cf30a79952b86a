// own_output.h: knows the helpers of adc's own output when they are read again.
#ifndef ADC_FRONTEND_CLANG_OWN_OUTPUT_H
#define ADC_FRONTEND_CLANG_OWN_OUTPUT_H

#include "frontend/clang/unit.h"

// Whether output may declare this name for a helper, or for a part of one.
bool is_helper_name(Context *context, const char *name);

// The name that a function, record or macro had when adc wrote it as a helper or as a part of one.
// Null if it is anything else, whatever it is called.
const char *helper_defined_by(Context *context, CXCursor definition);

// The name of the helper macro that `expression` is the whole expansion of, or null.
const char *helper_expanded_as(Context *context, CXCursor expression);

// Whether it stands for a helper in a file that adc wrote, but is not the one that adc writes now.
bool is_outdated_helper(Context *context, CXCursor function);

// Whether a static variable holds nothing from one call to the next, so that a copy will do.
bool is_transient_shadow(Context *context, const Unit *unit, CXCursor variable);

#endif

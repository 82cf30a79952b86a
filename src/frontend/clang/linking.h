// linking.h: what a declaration tells the linker.
#ifndef ADC_FRONTEND_CLANG_LINKING_H
#define ADC_FRONTEND_CLANG_LINKING_H

#include "frontend/clang/unit.h"

// The name from `__asm__` or `#pragma redefine_extname`, or null. A system header's is left to that
// header, which output includes.
const char *asm_label(Context *context, CXCursor declaration);
// The name in a variable's `alias` attribute, or null.
const char *alias_target(Context *context, CXCursor declaration);

// By an attribute, or by `#pragma weak` anywhere in the unit's own files.
bool is_weak(Context *context, const Unit *unit, CXCursor declaration);
StringList names_made_weak(Context *context, const Unit *unit); // By that pragma.

#endif

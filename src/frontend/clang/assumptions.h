// assumptions.h: finds where source text would mean something else on another machine.
#ifndef ADC_FRONTEND_CLANG_ASSUMPTIONS_H
#define ADC_FRONTEND_CLANG_ASSUMPTIONS_H

#include "frontend/clang/cursor.h"

// Each gives a set of Assumption, and errs towards more.
unsigned function_assumptions(CXCursor definition);
// Those of the sizes that the user's types, enumerators and initialisers are computed from.
unsigned file_scope_assumptions(CursorList declarations);

#endif

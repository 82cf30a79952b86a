// binding.h: finds the functions, globals and members that directives are about.
#ifndef ADC_FRONTEND_CLANG_BINDING_H
#define ADC_FRONTEND_CLANG_BINDING_H

#include "frontend/directive.h"
#include "frontend/lower/program.h"

// Binds all but those about parameters, and enters what they name into the module, even if nothing
// uses it. Call it before any body is lowered. Fails if a directive names nothing.
void bind_directives(Program *program, Directives *directives);

// The function in the module. One of the C library gets a body, as its address may be taken.
Function *enter_function(Program *program, CXCursor declaration);

#endif

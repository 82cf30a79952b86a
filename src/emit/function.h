// function.h: writes the prototype and the definition of a function.
#ifndef ADC_EMIT_FUNCTION_H
#define ADC_EMIT_FUNCTION_H

#include "emit/symbols.h"

// Fills in the symbol's declaration and definition. Fails if the function has no body.
void define_function(Unit *unit, Symbol *symbol);

// The source names of the parameters in a signature, or made-up ones.
StringList parameter_names(Context *context, const Function *function, const Type *signature);

// The function's signature, keeping its variable-length arrays if their lengths can be written in
// terms of parameters that are called `names`.
const Type *public_signature(Unit *unit, const Function *function, StringList names);

// ---- launchers.c ----

// Appends the statements of a launcher whose parameters are called `names`.
void write_launch(Unit *unit, Text *out, const Launch *launch, StringList names);

#endif

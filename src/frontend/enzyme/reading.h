// reading.h: finds the uses of Enzyme's protocol in the syntax trees.
#ifndef ADC_FRONTEND_ENZYME_READING_H
#define ADC_FRONTEND_ENZYME_READING_H

#include "frontend/enzyme/protocol.h"
#include "frontend/lower/program.h"

#define ENZYME_PREFIX "__enzyme_"

// ---- protocol.c ----

// The reference to an entry that `call` calls, or a null cursor.
CXCursor entry_reference(Context *context, CXCursor call);
// ENTRY_COUNT unless it declares a function that has an entry's name and no definition.
Entry entry_declared(Context *context, CXCursor declaration);
// The reference to the variable that an argument is or points to, or a null cursor.
CXCursor variable_reference(Context *context, CXCursor argument);
Marker marker_declared(Context *context, CXCursor declaration);
Marker marker_passed(Context *context, CXCursor argument);
// The calls to entries in a definition, in the order of the source.
CursorList entry_calls(Context *context, CXCursor definition);
// Looks through parentheses, casts, `&` and `*`.
CXCursor bare_expression(Context *context, CXCursor expression);

// ---- known_values.c ----

// What an expression surely gives. Variables that never change stand for their initialisers.
CursorList possible_origins(Context *context, CXCursor expression);
bool known_integer(Context *context, CXCursor expression, int64_t *integer);
const char *known_string(Context *context, CXCursor expression); // Null if it is not known.

// ---- sites.c, registrations.c ----

// Fills in `program->sites` too. Fails at a use of the protocol that would not link.
void find_enzyme_sites(SourceProgram *program, EnzymeUses *uses);

// The inputs, with the flags under which Clang keeps Enzyme's attributes.
SourceInputList with_attribute_flags(Context *context, SourceInputList inputs);
bool is_registration(Context *context, CXCursor declaration);
// Adds what adc's own directives can say to their bindings, and the rest to `directives->enzyme`.
void find_registrations(SourceProgram *program, Directives *directives);
void read_enzyme_pragmas(SourceProgram *program); // Adds their checkpoints to the module.

#endif

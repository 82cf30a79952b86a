// sizes.h: has Clang read the sizes of parameters, as functions that are added to the file.
#ifndef ADC_FRONTEND_CLANG_SIZES_H
#define ADC_FRONTEND_CLANG_SIZES_H

#include "frontend/directive.h"
#include "frontend/lower/program.h"

// A directive about a parameter of one function.
typedef struct {
    Directive directive;
    CXCursor function;   // Its definition.
    const char *length;  // For a size: the name of the function that computes it,
    const char *problem; // unless this says why there is none.
    bool is_bound;       // The user asked for nothing, so a problem only leaves the size unknown.
} ParameterNote;

typedef ARRAY(ParameterNote) ParameterNoteList;

// Finds the notes for the unit's functions, and extends it with a function for each size. Call it
// before the unit joins a program.
ParameterNoteList add_size_functions(FileTable *files, Unit *unit, const Directives *directives);

// Call it once the unit's definitions are lowered. The unit no longer shows the added functions.
void bind_parameter_notes(Program *program, Unit *unit, ParameterNoteList notes,
                          Directives *directives);

#endif

// libraries.h: the libraries that have several implementations, and for which adc has rules.
//
// adc reads the rules against whichever header the program includes. It keeps the names of the
// library's constants and handles, which the analyses go by and output uses.
#ifndef ADC_FRONTEND_LIBRARIES_LIBRARIES_H
#define ADC_FRONTEND_LIBRARIES_LIBRARIES_H

#include "frontend/lower/lowering.h"

struct KnownLibrary {
    const char *header;
    const char *prefix;  // Of the names of its macros, enumerators and types.
    const char *advice;  // For when the header is not found.
    const char *witness; // A type whose size tells the implementations apart.
    const char *rules;   // A file of runtime/.
};

extern const KnownLibrary known_libraries[]; // The last has no header.

// ---- libraries.c ----

CursorList library_macros(Context *context, const Unit *unit, const KnownLibrary *library);
const LibraryName *library_name(Context *context, const KnownLibrary *library, const char *name);

// Adds those that the unit includes to the program's, and marks their types.
void find_libraries(SourceProgram *program, const Unit *unit);
// Fills in `module->library_rules`. The program's own code is lowered already.
void read_library_rules(SourceProgram *program);

// Says that adc wrote the function, and gives it the comment that its definition has.
void mark_as_runtime(SourceProgram *program, const Symbol *symbol);

// ---- routine_files.c ----

// Fills in `library_routines`. The program's own code is lowered already.
void read_routine_rules(SourceProgram *program);

// ---- constants.c ----

// The constant, if the expression is all of one of a library's names; or else null.
Value *lower_library_constant(Lowering *lowering, CXCursor expression);

#endif

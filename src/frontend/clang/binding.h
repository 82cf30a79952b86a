// binding.h: reads the directives in the source, and finds what each directive is about.
#ifndef ADC_FRONTEND_CLANG_BINDING_H
#define ADC_FRONTEND_CLANG_BINDING_H

#include "frontend/directive.h"
#include "frontend/lower/program.h"

// ---- annotations.c ----

typedef struct {
    Directive directive;
    bool is_on_argument; // The declaration is the directive's rule or model, not its subject.
} Annotation;

typedef ARRAY(Annotation) AnnotationList;

bool unit_has_annotations(const Unit *unit);

// With those of earlier declarations. Fails if one is malformed, or does not suit the declaration.
AnnotationList read_annotations(FileTable *files, CXCursor declaration);

// ---- binding.c ----

// Binds all but those about parameters, and enters what they name into the module, even if nothing
// uses it. Call it before any body is lowered. Fails if a directive names nothing.
void bind_directives(Program *program, Directives *directives);

// The function in the module. One of the C library gets a body, as its address may be taken.
Function *enter_function(Program *program, CXCursor declaration);

// ---- sizes.c ----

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

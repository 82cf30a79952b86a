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

// Gives what the macros of <adc/annotate.h> have left on this declaration and on earlier ones.
// Fails if an annotation is malformed, or does not suit the declaration.
AnnotationList read_annotations(FileTable *files, CXCursor declaration);

// ---- binding.c ----

// Binds every directive that is not about a parameter, and enters what it names into the module,
// even if nothing uses that. Call it before any body is lowered. Fails if a directive names
// nothing.
void bind_directives(SourceProgram *program, Directives *directives);

// Gives the module's function for a declaration. A function of the C library gets a body, as its
// address may be taken.
Function *enter_function(SourceProgram *program, CXCursor declaration);

// ---- sizes.c ----

// A directive about a parameter of one function.
typedef struct {
    Directive directive;
    CXCursor function;   // Its definition.
    const char *length;  // For a size or a type: the name of the function that gives it,
    const char *problem; // unless this says why there is none.
    bool is_bound;       // The user asked for nothing, so a problem only leaves the size unknown.
    const char *header;  // One that the function which gives it needs, or null.
} ParameterNote;

typedef ARRAY(ParameterNote) ParameterNoteList;

// Finds the notes for the unit's functions, and extends it with a function for each size. Call it
// before the unit joins a program.
ParameterNoteList add_size_functions(FileTable *files, Unit *unit, const Directives *directives);

// Call it once the unit's definitions are lowered. The unit no longer shows the added functions.
void bind_parameter_notes(SourceProgram *program, Unit *unit, ParameterNoteList notes,
                          Directives *directives);

#endif

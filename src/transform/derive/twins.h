// twins.h: finds the variant that another entry, or another call, has already been given.
//
// A subject's facts reach a variant only through the code that is built from them. So that code is
// the key under which all subjects share variants, and no fact can be missing from it.
#ifndef ADC_TRANSFORM_DERIVE_TWINS_H
#define ADC_TRANSFORM_DERIVE_TWINS_H

#include "transform/logic.h"

typedef struct {
    Function *function;    // Of a split derivative, the first pass.
    Function *second_pass; // Null unless it is split, as is `record`.
    const Type *record;    // What the first pass leaves for the second.
    Function *source;      // A working copy.
    MemoKey options;       // What was asked for, apart from the subject and the source.
    bool is_entry;
    bool is_differentiated_again; // Its body will then be changed in place, by preparing.
} SubjectVariant;

// Call this once its functions are declared, and before their bodies are built.
void open_variant(Logic *logic, SubjectVariant *variant);
// Call this once they are built. It simplifies the variant, or overwrites it with its twin: the
// first that had the same code. Within a recursion, that happens when the outermost variant is
// closed.
void close_variant(Logic *logic, SubjectVariant *variant);

#endif

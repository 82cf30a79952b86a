// frontend.h: reads C files into one linked module of IR.
#ifndef ADC_FRONTEND_FRONTEND_H
#define ADC_FRONTEND_FRONTEND_H

#include "frontend/directive.h"

typedef struct {
    const char *path;
    StringList flags; // Compiler flags: -I, -D, -U, -std= and what follows `--`.
    // The path of a header that is yet to be generated, and that the file may include; or null.
    const char *own_header;
} SourceInput;

typedef ARRAY(SourceInput) SourceInputList;

// Fails if a file is unreadable or is not valid C. A body that cannot be lowered is no failure:
// its function gets a Refusal. Also binds the options of `directives`, and the files' annotations.
Module *read_program(Context *context, SourceInputList inputs, Directives *directives);

#endif

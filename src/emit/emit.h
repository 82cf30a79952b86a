// emit.h: writes functions as C.
#ifndef ADC_EMIT_EMIT_H
#define ADC_EMIT_EMIT_H

#include "ir/module.h"

// A source file that defines the exported functions and everything internal that they reach.
// `banner` is text for the opening comment.
const char *emit_source(Module *module, FunctionList exported, const char *banner);

// A header that declares them, for C and C++. `file_name` gives its include guard.
const char *emit_header(Module *module, FunctionList exported, const char *banner,
                        const char *file_name);

#endif

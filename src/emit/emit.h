// emit.h: writes functions as C.
#ifndef ADC_EMIT_EMIT_H
#define ADC_EMIT_EMIT_H

#include "ir/embedded.h"
#include "ir/ir.h"
#include "ir/launch.h"

// A source file that defines the exported functions and everything internal that they reach.
// `banner` is text for the opening comment.
// Unless `embedded` is null, the user's own text comes first, and output refers to what it
// declares.
const char *emit_source(Module *module, const EmbeddedSource *embedded, FunctionList exported,
                        const char *banner);
// The declaration of each internal function, to stand within the user's text.
StringList emit_prototypes(Module *module, const EmbeddedSource *embedded, FunctionList functions);
// The size of the array that holds a tape in freestanding output. Set it for each TAPE_CREATE.
int *tape_stack_bytes(const Module *module, const Op *create);
// The type in C, for a message.
const char *describe_type(Module *module, const Type *type);
const char *describe_function(Module *module, const char *name, const Type *signature,
                              const StringList *names);
// A source file in the dialect of the module's target, with the host's functions after the
// device's.
const char *emit_device_source(Module *module, const DeviceProgram *program, const char *banner);
// The names that the system headers which any output includes may declare.
StringList library_names(Context *context);

// A header that declares them, for C and C++. `file_name` gives its include guard.
const char *emit_header(Module *module, FunctionList exported, const char *banner,
                        const char *file_name);
// One that declares the host's functions, and in CUDA and HIP the device's too.
const char *emit_device_header(Module *module, const DeviceProgram *program, const char *banner,
                               const char *file_name);

#endif

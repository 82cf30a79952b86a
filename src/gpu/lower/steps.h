// steps.h: the steps of lowering for a GPU, each of which changes one flattened function.
#ifndef ADC_GPU_LOWER_STEPS_H
#define ADC_GPU_LOWER_STEPS_H

#include "gpu/lower/device.h"

enum { AXES = 3 };

// ---- limits.c ----

const char *dialect_name(Dialect dialect); // As people write it.
// Fails at what the target lacks.
void check_limits(Module *module, Function *function);

// ---- legalize.c ----

// Calls that never return become FAILs, without the messages that they were to print first.
void replace_exits(Module *module, Function *function);
// Where adc's own output is read again, has its scalar loops do all the work.
void skip_vector_code(Module *module, Function *function);
// Leaves no op that computes in f16. Folding would undo that.
void legalize_arithmetic(Module *module, Function *function);

// ---- block_moves.c ----

// Leaves no FILL, and no COPY but the assignment of a record.
void expand_block_moves(Module *module, Function *function);
// `bytes / size` as a size_t, if it is plain to see that this leaves no remainder; else null.
Value *whole_count(Builder *b, Value *bytes, int64_t size);

// ---- spaces.c ----

// Adds to `global` the allocations that a pointer may lead to which may also lead to global memory.
// All others are taken to be private.
void spread_global_space(Module *module, Function *function, PointerSet **global);
// Gives each pointer its address space, given those of the parameters. No pass may follow.
void assign_spaces(Module *module, Function *function);

// ---- host.c ----

// Appends a parameter to the function's signature and body.
Value *append_parameter(Module *module, Function *function, const Type *type, const char *name);
// Makes the launcher, and says which of its parameters give sizes.
void declare_launcher(Module *module, Launch *launch, const Strides *strides);

#endif

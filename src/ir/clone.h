// clone.h: copies IR, renaming its values through a map.
#ifndef ADC_IR_CLONE_H
#define ADC_IR_CLONE_H

#include "ir/builder.h"
#include "support/pointer_map.h"

// Start one as `ValueMap map = {.context = context}`.
typedef struct {
    Context *context;
    PointerMap *entries;
} ValueMap;

void value_map_set(ValueMap *map, const Value *key, Value *image);
Value *value_map_find(const ValueMap *map, const Value *key); // Null if there is no entry.
Value *value_map_get(const ValueMap *map, Value *key);        // `key` if there is no entry.

// Copies `op` with its regions, and maps each value that it defines to the copy's.
Op *clone_op(Builder *b, const Op *op, ValueMap *map);
// Copies every op but the yield, and returns what that yields. Map the arguments first.
ValueList clone_region_ops(Builder *b, const Region *region, ValueMap *map);
Region *clone_body(Module *module, const Region *body);
// An internal copy under a new name, whose origin is ORIGIN_REWRITTEN.
Function *clone_function(Module *module, const Function *function, const char *name);
Function *clone_working_copy(Module *module, Function *function); // Keeps the derivation.
// A copy that takes the function's place in output, with its name and its comment.
Function *clone_alike(Module *module, const Function *function);

#endif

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
Op *duplicate_op(Builder *b, const Op *op); // The same, with the operands that it has.
// Has `op` run only if the test holds, and a duplicate of it otherwise. Gives the duplicate.
Op *put_under_test(Module *module, Op *op, Value *test);
// An empty FOR over another range, with the direction of `model`. Maps that one's counter to its
// own.
Op *ir_for_like(Builder *b, const Op *model, Value *lower, Value *upper, ValueMap *map);
// Into a new FOR that runs upward over the range of `loop`. Maps that one's counter to its own.
Builder builder_over_range(Builder *b, const Op *loop, ValueMap *map);
// Copies every op but the yield, and returns what that yields. Map the arguments first.
ValueList clone_region_ops(Builder *b, const Region *region, ValueMap *map);
Region *clone_body(Module *module, const Region *body);
// An internal copy under a new name, whose origin is ORIGIN_REWRITTEN.
Function *clone_function(Module *module, const Function *function, const char *name);
// The same under its own name, for a copy that the module does not list among its functions.
Function *clone_unlisted(Module *module, const Function *function);
Function *clone_working_copy(Module *module, Function *function); // Keeps the derivation.
// A copy that takes the function's place in output, with its name and its comment.
Function *clone_alike(Module *module, const Function *function);

// Copies a function together with those that it calls, each once, and has the copies call each
// other.
typedef struct Copier Copier;
struct Copier {
    Module *module;
    // Clones a function that has a body, and may edit the clone. Null leaves the function as it is.
    Function *(*clone)(Copier *copier, Function *function);
    // What a direct call in a copy should call. If this is null, `copy_call_graph` of its callee.
    Function *(*callee_for)(Copier *copier, const Op *call);
    // Unless it is null, this is given each copy once its calls are redirected.
    void (*finish)(Copier *copier, const Function *function, Function *copy);
    void *state;        // For those three.
    PointerMap *copies; // From a function to its copy, or to itself if it needs none.
};

Function *copy_call_graph(Copier *copier, Function *root);     // Gives `root` if it needs no copy.
void redirect_to_copies(Copier *copier, const Region *region); // Changes its calls in place.

#endif

// state.h: the struct through which the parts of one function hand values to each other.
#ifndef ADC_SCHEDULE_PARTS_STATE_H
#define ADC_SCHEDULE_PARTS_STATE_H

#include "ir/builder.h"
#include "support/pointer_map.h"

typedef struct {
    Module *module;
    Value *pointer;       // The variable that holds the struct, in the function that is cut.
    PointerMap *fields;   // From a value to the Field that holds it, from its definition on.
    PointerSet *long_ops; // The branches and loops whose regions may be cut.
    ValueList unstored;   // Their stores wait for the cuts, so that no cut comes just before one.
    bool needs_zeros;     // Some field may be read before it is written.
} SharedState;

// Declares the variable at the top of the function. The struct has no fields yet.
SharedState open_shared_state(Module *module, Function *function);

// Has one of the `long_ops` pass its results and carried values through fields. Otherwise the code
// around its parts would hold all of those at once. Outer ops must be given before inner ones.
void yield_through_state(SharedState *state, Op *op);

// Has the ops of these functions load each operand that has ended up in another of them.
void load_foreign_operands(SharedState *state, FunctionList functions);

#endif

// wrapper.h: adapts the signatures that users call to the variants that the Logic makes.
//
// The steps are the same for a combined derivative and for a split one, which puts those of the
// second pass in a function of their own.
#ifndef ADC_DRIVER_MODES_WRAPPER_H
#define ADC_DRIVER_MODES_WRAPPER_H

#include "driver/modes/draft.h"

// What the wrapper has for one argument of the entry.
typedef struct {
    const Parameter *parameter; // Null for the room of an aggregate result.
    const Value *source;        // The argument of the working copy.
    Value *primal;
    Value *given;  // The shadow parameter, or null.
    Value *shadow; // What the variant gets beside the primal, or null.
    Value *length; // Of a work array.
} Slot;

typedef struct {
    Logic *logic;
    const Derivative *derivative;
    DerivativeKey key;
    bool is_split;
    Draft draft;
    ARRAY(Slot) slots;
    Value *result_shadow; // The parameter `d_return` for a result that is no aggregate, or null.
} Wrapper;

// Analyses the entry, and drafts a function with its parameters and the shadows that come first.
Wrapper wrapper_new(Logic *logic, const Derivative *given, bool is_split);
// Adds the parameters that only the second pass of a split derivative takes.
void add_late_parameters(Wrapper *wrapper);

bool has_shadow_parameter(const Parameter *parameter);
const Type *shadow_parameter_type(TypeTable *types, const Derivative *derivative, const Type *type,
                                  bool is_split);

// These two add to the variant's arguments, and the other two take its results from `next` on.
void prepare_shadows(Wrapper *wrapper, Value *tape, ValueList *arguments);
void prepare_seeds(Wrapper *wrapper, ValueList *arguments);
int deliver_results(Wrapper *wrapper, const Op *call); // Returns how many it took.
void deliver_derivatives(Wrapper *wrapper, const Op *call, int next);

// Inlines the call to the variant, and simplifies.
Function *finish_wrapper(Wrapper *wrapper, const char *name, Op *call, Value *result);

#endif

// draft.h: a function whose signature grows as its parameters are added.
#ifndef ADC_DRIVER_MODES_DRAFT_H
#define ADC_DRIVER_MODES_DRAFT_H

#include "driver/modes/modes.h"
#include "ir/builder.h"

typedef struct {
    Builder b;
    const Type *result;
    Value *result_room; // Of an aggregate result.
    TypeList parameters;
} Draft;

Draft draft_new(Module *module, const Type *result, Location location);
Value *draft_parameter(Draft *draft, const Type *declared, const char *name);
// Ends the body, which gives `result` unless that is null.
Function *draft_finish(Draft *draft, const char *name, Linkage linkage, Value *result);

// Takes in the body of the derivative that a finished draft calls, unless that is huge.
void absorb_call(Logic *logic, Function *function, Op *call);

// `prefix_name`, or null if the parameter has no name.
const char *parameter_name(Context *context, const char *prefix, const Parameter *parameter);

// The number of objects that the parameter points to. `primals` has a value for each parameter.
Value *length_of(Builder *b, const Derivative *derivative, const Parameter *parameter,
                 ValueList primals);

// `derivative`, but of `function`, and with no parameters yet.
Derivative derivative_of(const Derivative *derivative, Function *function, const char *name);
// Appends the next parameter of the derivative's function, in the role of `model`.
void add_parameter_like(Context *context, Derivative *derivative, Parameter model);

#endif

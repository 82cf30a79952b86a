// interface.h: the signature of a generated function, from the prototype and the options alone.
#ifndef ADC_DRIVER_INTERFACE_H
#define ADC_DRIVER_INTERFACE_H

#include "analysis/dependence.h"

// A work array, whose shadow the generated function allocates.
typedef struct {
    const char *parameter;
    Function *length; // Takes the arguments of the function, and gives a size_t.
} Scratch;

typedef struct {
    Function *function;
    const char *name;
    StringList inputs, outputs; // --wrt and --out: each is a parameter of the function.
    GlobalList globals;         // The rest of --wrt.
    ARRAY(Scratch) scratch;
    bool strong_zero, runtime_activity;
} GradientRequest;

typedef struct {
    const Value *argument; // Of the function.
    const Type *declared;
    const Type *shadow; // The declared type of its shadow parameter, or null if it has none.
    const Scratch *scratch;
    bool is_input, is_output;
} Parameter;

typedef ARRAY(Parameter) ParameterList;

// Whether the function has floating outputs and, unless they are named, floating inputs.
bool has_gradient(Context *context, const Function *function, bool are_inputs_named);

// Fails if the options do not suit the parameters, or leave no input or no output.
ParameterList describe_parameters(Module *module, const GradientRequest *request);

// Says what to pass.
const char *gradient_comment(Context *context, const GradientRequest *request,
                             ParameterList parameters);

#endif

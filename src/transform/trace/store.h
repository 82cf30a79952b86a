// store.h: the functions through which traced code reaches its traces.
#ifndef ADC_TRANSFORM_TRACE_STORE_H
#define ADC_TRANSFORM_TRACE_STORE_H

#include "ir/builder.h"

// VALUE stands for (data, size, type), as in an AdcValue of <adc/trace_interface.h>. A call's
// `name` is its callee's and its `ordinal` counts the earlier calls to that name; or the name is
// the address that the user gave, and the ordinal is -1. Observations may be null.
typedef enum {
    STORE_BEGIN,           // (trace, name, function)
    STORE_ADD_ARGUMENT,    // (trace, name, VALUE)
    STORE_ADD_CHOICE,      // (trace, address, score, VALUE)
    STORE_ADD_OBSERVATION, // The same.
    STORE_ADD_RESULT,      // (trace, VALUE)
    STORE_ADD_CALL,        // (trace, name, ordinal) -> sub-trace
    STORE_GET_CHOICE,      // (observations, address, VALUE to fill) -> whether it did
    STORE_GET_CALL,        // (observations, name, ordinal) -> observations
    STORE_CHOICE_GRADIENT, // (trace, address, VALUE)
    // These may be missing.
    STORE_END_CALL,          // (trace, name, ordinal, sub-trace)
    STORE_ARGUMENT_GRADIENT, // (trace, name, VALUE), for each floating scalar.
    STORE_COPY_ADDRESS,      // (address) -> a copy to free. Without it, addresses must last.
    STORE_FUNCTION_COUNT,
} StoreFunction;

// Arguments are converted to the types that a function takes, and it may leave out the last ones.
typedef struct {
    Function *functions[STORE_FUNCTION_COUNT];
    const Type *trace_type, *observations_type; // Declared pointers.
    // Of a pointer that traced functions hand on, and that each of those takes first; or null.
    const Type *context_type;
    const char *call_prefix; // What goes before the name of a callee, or null.
    const Type *probe_type;  // Set by `seal_store`; see probes.h.
} TraceStore;

// Readies a store whose other members are filled in.
void seal_store(Module *module, TraceStore *store);

// A store as one function's code sees it.
typedef struct {
    const TraceStore *store;
    Value *context; // Null if the store has none.
} StoreAccess;

// Gives the function's result, or null if it has none or is missing.
Value *call_store(Builder *b, StoreAccess access, StoreFunction which, int count,
                  Value *const *arguments);
// The same, with the VALUE that `object` points to after the arguments.
Value *call_store_with(Builder *b, StoreAccess access, StoreFunction which, int count,
                       Value *const *arguments, Value *object);

// The scalar that a type is, or is wholly made of; null if there is none.
const Type *sole_scalar(const Type *type);
Value *type_name(Builder *b, const Type *type); // As in an AdcValue.

#endif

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
    const Type *probe_type;  // Set by `seal_store`; see probes.c.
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

// ---- probes.c: lets reverse mode find the derivative by each of any number of choices ----

// A *probe* is a zeroed block whose derivative is grafted onto a choice. A traced function leaves
// its probes to its caller in a list, so they count as inputs, and after the gradient their shadows
// hold the adjoints of the choices.

const Type *new_probe_type(Module *module, const TraceStore *store); // A node of the list.

// Where a derivative is to be reported.
typedef struct {
    StoreFunction receiver;
    Value *trace, *address;
} ProbeTarget;

// Puts a probe on the list whose head `list` points to, and returns the pointer to its block.
Value *add_probe(Builder *b, StoreAccess access, Value *list, ProbeTarget target, const Type *type);

// A variable that holds an empty list.
Value *new_probe_list(Builder *b, const TraceStore *store, const char *name);
// After the gradient: hands each adjoint to the store, latest first, and frees both lists.
void report_probes(Builder *b, StoreAccess access, Value *list, Value *shadow_list);

#endif

// probes.h: lets plain reverse mode find the derivative by each of any number of choices.
//
// A *probe* is a zeroed block whose derivative is grafted onto a choice. A traced function leaves
// its probes to its caller in a list, so they count as inputs, and after the gradient their shadows
// hold the adjoints of the choices.
#ifndef ADC_TRANSFORM_TRACE_PROBES_H
#define ADC_TRANSFORM_TRACE_PROBES_H

#include "transform/trace/store.h"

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

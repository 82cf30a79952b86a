// variant.h: the traced variants of generative functions, each of which the Logic makes once.
#ifndef ADC_TRANSFORM_TRACE_VARIANT_H
#define ADC_TRANSFORM_TRACE_VARIANT_H

#include "transform/logic.h"
#include "transform/trace/store.h"

// Where choices come from.
typedef enum {
    TRACE_DRAW,      // From their samplers. Without a store this is the likelihood mode.
    TRACE_CONDITION, // From the observations, if those have them. It needs a store.
    TRACE_FLAT,      // From an array, one after another. They must be floating.
} TraceMode;

// A variant takes its function's arguments, and then those of these that apply, in this order.
typedef enum {
    EXTRA_LOG_LIKELIHOOD, // double *: the scores are added to it.
    EXTRA_CONTEXT,        // If the store has one.
    EXTRA_OBSERVATIONS,   // In TRACE_CONDITION.
    EXTRA_TRACE,          // With a store.
    EXTRA_PROBES,         // With a store, if it is differentiated: see probes.c.
    EXTRA_LATENTS,        // In TRACE_FLAT: const double *.
    EXTRA_POSITION,       // With those: a size_t * that says which is next.
    EXTRA_COUNT,
} TraceExtra;

typedef struct {
    Function *function; // One that makes no choices is traced all the same.
    TraceMode mode;
    const TraceStore *store; // Null to record nothing.
    bool is_differentiated;  // No derivative then passes through a sampler.
    // Unless all are, the choices that get probes are those with one of these address stems.
    bool are_all_active;
    StringList active;
    bool freezes_other_scores; // The scores at other addresses have no derivative.
} TraceKey;

// The declared type of one of a variant's added parameters, or null if it has no such parameter.
const Type *extra_type(Module *module, const TraceKey *key, TraceExtra extra);
const char *extra_name(TraceExtra extra);
// `arguments`, and then those of `extras` that the variant takes.
ValueList with_extras(Module *module, const TraceKey *key, ValueList arguments,
                      Value *const extras[EXTRA_COUNT]);

// A variable for a log likelihood to be added to.
Value *new_sum(Builder *b, const char *name);

// Gives the model's sizes to a function that takes its parameters, and then some pointers.
void inherit_sizes(Module *module, Function *function, const Function *model);

// `find_models` must have run. The variant is yet to be prepared.
Function *logic_trace(Logic *logic, TraceKey key);

// ---- reload.c ----

// `latents` is an argument of the prepared function, and nothing writes what it points to.
void reload_latents(Module *module, Function *function, Value *latents);

// ---- fixed.c ----

// Fails unless the model's arguments alone decide its choices, their order and their addresses.
void require_fixed_choices(Logic *logic, Function *model, const TraceStore *store);

#endif

// tracer.h: the state that is shared while one traced variant is built.
#ifndef ADC_TRANSFORM_TRACE_TRACER_H
#define ADC_TRANSFORM_TRACE_TRACER_H

#include "transform/trace/sites.h"
#include "transform/trace/variant.h"

// How many calls to functions of this name there have been.
typedef struct {
    const char *name;
    Value *variable;
} CallCounter;

typedef struct {
    Logic *logic;
    Module *module;
    const TraceKey *key;
    Function *variant;
    Value *extras[EXTRA_COUNT];
    StoreAccess access;
    // Variables that stand for the caller's, so that they can become values.
    Value *sum, *position;
    ARRAY(CallCounter) counters;
} ModelTracer;

// ---- variant.c ----

void add_score(const ModelTracer *tracer, Builder *b, Value *score);

// ---- choices.c ----

// These replace the site.
void trace_sample(const ModelTracer *tracer, const TraceSite *site);
void trace_observation(const ModelTracer *tracer, const TraceSite *site);

// ---- calls.c ----

// Redirects a call that may be generative. `address` is null unless the user gave one.
void trace_call(ModelTracer *tracer, Op *call, Value *address);

#endif

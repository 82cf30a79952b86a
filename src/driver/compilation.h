// compilation.h: the state of one request, which its stages share.
#ifndef ADC_DRIVER_COMPILATION_H
#define ADC_DRIVER_COMPILATION_H

#include "driver/compile.h"
#include "driver/derivatives.h"
#include "driver/identity.h"
#include "driver/targets.h"
#include "driver/trace/trace.h"
#include "frontend/embed/embed.h"
#include "transform/trace/store.h"

typedef struct {
    Context *context;
    const AdcRequest *request;
    SourceInputList inputs;
    Directives directives;
    Module *module;
    Embedding *embedding; // Null without --embed.
    IdentityList identities;
    Logic *logic;
    Device *device;  // Null unless the target is a GPU.
    Function *entry; // The one in hand.
    int entry_count;
    FunctionList generated;
    Plan *plan;              // Null unless the command is check.
    const TraceStore *store; // Null unless it is trace.
} Compilation;

// ---- generate.c ----

void start_logic(Compilation *compilation);
void generate_all(Compilation *compilation, FunctionList entries);
void generate_sites(Compilation *compilation); // For `expand`.

// ---- write.c ----

Output write_output(const Compilation *compilation);

#endif

// sites.h: the calls with which a model samples, observes, or names a sub-trace.
//
// A site is two ops. A *marker*, such as `adc_internal_sample(address, function, density)`, gives a
// function pointer, and a call through that pointer passes the arguments. The macros of
// <adc/trace.h> expand to that, so the frontend needs to know nothing of them.
#ifndef ADC_TRANSFORM_TRACE_SITES_H
#define ADC_TRANSFORM_TRACE_SITES_H

#include "ir/builder.h"

typedef enum { SITE_NONE, SITE_SAMPLE, SITE_OBSERVE, SITE_CALL, SITE_KIND_COUNT } SiteKind;

typedef struct {
    SiteKind kind;
    Op *marker, *call;
    Value *address;  // A string.
    Value *function; // The sampler; of an observation, the density; or the callee.
    Value *density;  // Null for a call.
} TraceSite;

SiteKind marker_kind(const Function *function);
TraceSite site_of(Op *op); // Its kind is SITE_NONE unless the op is a site's call.

// Builds a site that calls `site.function` with these IR arguments, and returns that call. The
// arguments of an observation end with the value, and its result is not to be used.
Op *build_site(Builder *b, TraceSite site, ValueList arguments);

const Type *site_signature(const TraceSite *site); // Of its function.
const Type *density_signature(const TraceSite *site);
const Type *choice_type(const TraceSite *site); // Of a sample or observation that has been checked.
// Fails unless the density takes what the sampler takes, less a generator, and then what it gives.
void check_site(Context *context, const TraceSite *site);

// The address if it is a constant, or null. That of `ADC_AT("x", i)` is "x" with `is_indexed` set.
typedef struct {
    const char *text;
    bool is_indexed;
} AddressStem;

AddressStem address_stem(Context *context, const Value *address);
bool is_indexer(const Function *function); // The one behind ADC_AT.
// Erases the uses of ADC_AT whose strings nothing reads.
void drop_unused_addresses(Context *context, Function *function);

// Erases both ops. The call's results must have no uses.
void erase_site(const TraceSite *site);
// Leaves what the site does outside a trace.
void lower_site(Module *module, const TraceSite *site);

// ---- models.c: the *generative* functions, which are those that may reach a site ----

// Keeps a copy of each, its *model*, and then lowers the sites of the function itself. Runs once,
// before any function is prepared.
void find_models(Module *module);
bool has_model(const Module *module, const Function *function);
// Its model; or itself, if it has none or has no body.
const Function *with_sites(const Module *module, const Function *function);

// The functions of the program that a call through a pointer may lead to.
FunctionList possible_callees(Module *module, const Op *call);

// A generative function that the call hands to code that adc cannot see, or null.
const Function *escaping_model(const Module *module, const Op *call);

#endif

// protocol.h: what a program that was written for Enzyme asks for, in calls and in globals.
#ifndef ADC_FRONTEND_ENZYME_PROTOCOL_H
#define ADC_FRONTEND_ENZYME_PROTOCOL_H

#include "frontend/embed/embed.h"

// ENTRY(id, what follows `__enzyme_` in the names that mean it)
#define ENZYME_ENTRIES(ENTRY)                                                                      \
    ENTRY(AUTODIFF, "autodiff")                                                                    \
    ENTRY(FWDDIFF, "fwddiff")                                                                      \
    ENTRY(AUGMENTFWD, "augmentfwd")                                                                \
    ENTRY(AUGMENTSIZE, "augmentsize")                                                              \
    ENTRY(REVERSE, "reverse")                                                                      \
    ENTRY(FWDSPLIT, "fwdsplit")                                                                    \
    ENTRY(BATCH, "batch")                                                                          \
    ENTRY(TRUNCATE_OP_FUNC, "truncate_op_func")                                                    \
    ENTRY(TRUNCATE_MEM_FUNC, "truncate_mem_func")                                                  \
    ENTRY(LIKELIHOOD, "likelihood")                                                                \
    ENTRY(TRACE, "trace")                                                                          \
    ENTRY(CONDITION, "condition")                                                                  \
    ENTRY(FIXED_POINT, "fixed_point")                                                              \
    ENTRY(CALL_INACTIVE, "call_inactive")                                                          \
    ENTRY(SAMPLE, "sample")                                                                        \
    ENTRY(OBSERVE, "observe")                                                                      \
    ENTRY(TRUNCATE_MEM_VALUE, "truncate_mem_value")                                                \
    ENTRY(EXPAND_MEM_VALUE, "expand_mem_value")                                                    \
    ENTRY(SET_FIXED_POINT, "set_fixed_point")                                                      \
    ENTRY(ITER, "iter")                                                                            \
    ENTRY(IGNORE_DERIVATIVES, "ignore_derivatives")                                                \
    ENTRY(FLOAT, "float")                                                                          \
    ENTRY(DOUBLE, "double")                                                                        \
    ENTRY(INTEGER, "integer")                                                                      \
    ENTRY(POINTER, "pointer")

typedef enum {
#define ENTRY(id, name) ENTRY_##id,
    ENZYME_ENTRIES(ENTRY)
#undef ENTRY
        ENTRY_COUNT
} Entry;

// Whether its first argument is the function that it is about.
static inline bool has_target(Entry entry) { return entry <= ENTRY_CALL_INACTIVE; }

static inline bool makes_function(Entry entry) {
    return entry == ENTRY_TRUNCATE_OP_FUNC || entry == ENTRY_TRUNCATE_MEM_FUNC;
}

// MARKER(id, what follows `enzyme_` in its name)
#define ENZYME_MARKERS(MARKER)                                                                     \
    MARKER(CONST, "const")                                                                         \
    MARKER(OUT, "out")                                                                             \
    MARKER(DUP, "dup")                                                                             \
    MARKER(DUPNONEED, "dupnoneed")                                                                 \
    MARKER(DUPV, "dupv")                                                                           \
    MARKER(DUPNONEEDV, "dupnoneedv")                                                               \
    MARKER(BYREF, "byref")                                                                         \
    MARKER(NOT_OVERWRITTEN, "not_overwritten")                                                     \
    MARKER(INTERLEAVE, "interleave")                                                               \
    MARKER(WIDTH, "width")                                                                         \
    MARKER(PRIMAL_RETURN, "primal_return")                                                         \
    MARKER(CONST_RETURN, "const_return")                                                           \
    MARKER(ACTIVE_RETURN, "active_return")                                                         \
    MARKER(DUP_RETURN, "dup_return")                                                               \
    MARKER(NORET, "noret")                                                                         \
    MARKER(ALLOCATED, "allocated")                                                                 \
    MARKER(TAPE, "tape")                                                                           \
    MARKER(NOFREE, "nofree")                                                                       \
    MARKER(RUNTIME_ACTIVITY, "runtime_activity")                                                   \
    MARKER(STRONG_ZERO, "strong_zero")                                                             \
    MARKER(SCALAR, "scalar")                                                                       \
    MARKER(VECTOR, "vector")                                                                       \
    MARKER(BUFFER, "buffer")                                                                       \
    MARKER(LIKELIHOOD, "likelihood")                                                               \
    MARKER(DUPLIKELIHOOD, "duplikelihood")                                                         \
    MARKER(TRACE, "trace")                                                                         \
    MARKER(DUPTRACE, "duptrace")                                                                   \
    MARKER(OBSERVATIONS, "observations")                                                           \
    MARKER(INTERFACE, "interface")                                                                 \
    MARKER(FP_STATE, "fp_state")                                                                   \
    MARKER(FP_REDUCTION, "fp_reduction")                                                           \
    MARKER(FP_MAX_ITERS, "fp_max_iters")                                                           \
    MARKER(FP_CONTROL, "fp_control")                                                               \
    MARKER(CHECKPOINT_REGION, "checkpoint_region")                                                 \
    MARKER(ACTIVE_RAND_VAR, "active_rand_var")

typedef enum {
    MARKER_NONE,
#define MARKER(id, name) MARKER_##id,
    ENZYME_MARKERS(MARKER)
#undef MARKER
        MARKER_COUNT
} Marker;

extern const char *const entry_names[ENTRY_COUNT];   // Such as `__enzyme_autodiff`.
extern const char *const marker_names[MARKER_COUNT]; // Such as `enzyme_dup`.

// The functions of the trace interface, in the order of its table.
enum { TRACE_FUNCTION_COUNT = 13 };
extern const char *const trace_function_names[TRACE_FUNCTION_COUNT];

// One argument of a call, with what is known of its value.
typedef struct {
    Location location;
    Marker marker;
    // The rest is for one that is no marker.
    int position; // Among the parameters of the site's function.
    bool is_integer;
    int64_t integer;
    const char *string;
    FunctionList functions; // It is one of these, if there are any.
} SiteArgument;

// The calls to an entry that are alike. Each becomes a call to a function of adc's making.
typedef struct {
    Entry entry;
    Location location; // Of the first.
    ARRAY(SiteArgument) arguments;
    // It has no body yet. It takes the arguments that are no markers, and gives the declared type.
    Function *function;
    const Type *declared; // That function's signature, with the qualifiers that callers need.
    Function *product;    // What the result points to, if that is one function yet to be made.
} EnzymeSite;

typedef ARRAY(EnzymeSite *) EnzymeSiteList;

typedef enum {
    REGISTERS_GRADIENT,         // The parts are `aug` and `rev`.
    REGISTERS_DERIVATIVE,       // `fwd`
    REGISTERS_SPLIT_DERIVATIVE, // `aug` and `fwd`
    REGISTERS_ALLOCATOR,        // `dealloc`
} RegistrationKind;

// A registration that has no equivalent among adc's own directives.
typedef struct {
    RegistrationKind kind;
    Location location;
    Function *function, *parts[2];
    IntList by_reference; // The parameters that a gradient's parts take by address.
    int size_parameter;   // Of an allocator.
    int block_parameter;  // Of its `dealloc`.
} Registration;

typedef struct EnzymeUses {
    EnzymeSiteList sites;
    ARRAY(Registration) registrations;
    Function *trace_functions[TRACE_FUNCTION_COUNT]; // Null for one that is not declared.
} EnzymeUses;

// ---- rewrite.c: has the user's text call adc's functions in place of Enzyme's entries ----

// Gives the function of each site a name that the program does not have, and moves the structs
// that it takes or gives out of the caller.
void prepare_text_for_sites(Embedding *embedding, EnzymeSiteList sites);

// Edits the text that `join_sources` gave. There is a prototype for each site.
// Gives the functions that the text then calls: not so that of a header which is read only once.
FunctionList rewrite_sites(Embedding *embedding, EnzymeSiteList sites, StringList prototypes);

#endif

// expansion.h: what the files of this folder share.
//
// The function of a site is an adapter. It reads its arguments as Enzyme would, calls what one of
// adc's commands generates, and fits the results to the type that the user declared.
#ifndef ADC_ENZYME_EXPANSION_H
#define ADC_ENZYME_EXPANSION_H

#include "driver/implicit/implicit.h"
#include "frontend/enzyme/protocol.h"
#include "support/pointer_map.h"
#include "transform/trace/store.h"

typedef struct Derived Derived;
typedef struct Ruled Ruled;

// What a site needs of the trace interface.
enum { STORE_HAS_TABLE = 1, STORE_IS_READ = 2, STORE_TAKES_GRADIENTS = 4, STORE_NEEDS_COUNT = 8 };
typedef unsigned StoreNeeds;

typedef struct {
    Logic *logic;
    Module *module;
    Context *context;
    const AdcRequest *request;
    const EnzymeUses *uses;
    const Compilation *compilation;
    PointerSet *started; // The sites whose functions are built, or are being built.
    PointerSet *nested;  // The functions that some site's target reaches.
    ARRAY(Derived *) derived;
    ARRAY(Ruled *) ruled;
    const Function *skipped; // Its rule is not to be chosen; or null.
    const TraceStore *stores[STORE_NEEDS_COUNT];
} Expansion;

typedef ARRAY(const SiteArgument *) SiteArgumentList;

// The code for one site, and one of the functions that its first argument may be.
typedef struct {
    Expansion *expansion;
    Context *context;
    const EnzymeSite *site;
    Function *target; // Null if the entry has none.
    Builder b;
    ValueList parameters; // Of the site's function.
    Value *result;        // A buffer for its result, zeroed; null if that is void.

    // Each marker that is about the whole call, which its operands follow; or null.
    const SiteArgument *flags[MARKER_COUNT];
    SiteArgumentList rest; // The other arguments after the target.
    int next;              // Among those.
} Adapter;

// ---- arguments.c ----

typedef uint64_t MarkerSet;
#define MARKER_BIT(name) ((MarkerSet)1 << MARKER_##name)

// Fills in `flags` and `rest`. Fails at a marker that is not allowed.
void sort_arguments(Adapter *adapter, MarkerSet allowed);
int constant_operand(const Adapter *adapter, const SiteArgument *argument, const char *what);
int requested_width(const Adapter *adapter);

// An argument as a value of `type`; or for an aggregate, its address. `what` is for messages.
Value *argument_as(Adapter *adapter, const SiteArgument *argument, const Type *type,
                   const char *what);
const SiteArgument *take_argument(Adapter *adapter, const char *what);
Value *take_value(Adapter *adapter, const Type *type, const char *what);
bool take_marker(Adapter *adapter, Marker marker); // Whether it was next.
void finish_arguments(const Adapter *adapter);     // Fails if any is left.

const char *target_parameter_name(const Adapter *adapter, int position);
// The value for a parameter of the target.
Value *take_parameter(Adapter *adapter, int position);
// `count` pointers that lie `stride` bytes apart.
ValueList strided_pointers(Adapter *adapter, Value *first, Value *stride, int count);

// ---- activities.c ----

// What a call gives for one parameter of its target.
typedef struct {
    const Type *type; // Plain.
    const char *name;
    Role role;
    bool gives_adjoint; // Its adjoints are among the results.
    Value *primal;
    ValueList shadows; // One for each direction; or none.
    Function *known;   // What a function pointer surely points to, or null.
} Actual;

typedef ARRAY(Actual) ActualList;

#define ACTIVITY_MARKERS                                                                           \
    (MARKER_BIT(CONST) | MARKER_BIT(OUT) | MARKER_BIT(DUP) | MARKER_BIT(DUPNONEED) |               \
     MARKER_BIT(DUPV) | MARKER_BIT(DUPNONEEDV) | MARKER_BIT(BYREF) | MARKER_BIT(NOT_OVERWRITTEN) | \
     MARKER_BIT(INTERLEAVE))
#define DERIVATIVE_MARKERS                                                                         \
    (ACTIVITY_MARKERS | MARKER_BIT(WIDTH) | MARKER_BIT(CONST_RETURN) | MARKER_BIT(ACTIVE_RETURN) | \
     MARKER_BIT(DUP_RETURN) | MARKER_BIT(RUNTIME_ACTIVITY) | MARKER_BIT(STRONG_ZERO))

bool may_carry_derivatives(const Type *type); // As its bytes or what it points to might.
// `later_count` arguments are expected after these.
ActualList take_actuals(Adapter *adapter, Direction direction, int later_count);

// ---- results.c ----

// Each is the address of an object. Fails unless they fit the declared type.
void give_results(Adapter *adapter, ValueList results);
void give_result(Adapter *adapter, Value *result);

// ---- objects.c ----

// Stores a value, or copies the aggregate that it is the address of.
void assign(Builder *b, Value *destination, Value *value);
void assign_zero(Builder *b, Value *destination);
Value *value_at(Builder *b, Value *address); // What `assign` takes.
// Calls a function by its signature. Gives the address of its result, or null.
Value *call_into_variable(Builder *b, Function *function, ValueList arguments);
// A record on the heap, for `ir_free`.
Value *allocate_record(Builder *b, const Type *record);
const Type *void_pointer(const Module *module);

// ---- derived.c ----

// What a parameter of a layer's function stands for at the call site.
typedef struct {
    ParameterKind kind;
    int number; // Of the target's primal.
    int layer;  // The one that added it, unless it is a primal.
} LayerParameter;

typedef ARRAY(LayerParameter) LayerParameterList;

// A derivative in one or more directions. Enzyme gives each direction a shadow pointer of its own,
// where adc's directions interleave. So if a shadow is a pointer, each direction is one layer: the
// derivative of the layers before it, to which their shadows are constants.
typedef struct {
    Direction direction;
    int first; // Of the directions that it carries.
    Split passes;
    LayerParameterList second_parameters; // Of its second pass.
} Layer;

struct Derived {
    // What is asked for.
    Function *target;
    ActualList actuals; // Their values are those of the first site to ask.
    int width;
    bool goes[2]; // By Direction. A split derivative may have to be ready for both.
    bool is_split, has_result, strong_zero, runtime_activity;

    ARRAY(Layer) layers;
    Function *function;            // The last layer, or its first pass.
    LayerParameterList parameters; // Of that function.
    const Type *tape;              // See split.c.
};

// Whether the step succeeds. A failure leaves no trace.
bool try_quietly(const Expansion *expansion, void (*step)(void *state), void *state);

Derived describe_request(const Adapter *adapter, ActualList actuals);
bool asks_the_same(const Derived *a, const Derived *b); // Whatever their directions.
Derived *derive(Adapter *adapter, Derived request);

// Where one call keeps the shadows of what is passed by value: arrays, with one for each direction.
typedef struct {
    Value **parameters; // By position; null if there is none.
    Value *result;
    ValueList tapes; // Of a split derivative: where each layer puts its own.
} AdapterBuffers;

const Type *buffer_type(Module *module, const Derived *derived, const Type *type);
bool needs_buffer(const Actual *actual);
Value *buffer_for(Builder *b, Value *buffer, int direction);
void fill_buffers(Builder *b, ActualList actuals, AdapterBuffers buffers);
// Gives the address of the target's result, or null.
Value *call_layers(Builder *b, const Derived *derived, ActualList actuals, AdapterBuffers buffers);
void call_second_passes(Builder *b, const Derived *derived, AdapterBuffers buffers,
                        Direction direction);
void add_derivatives(Adapter *adapter, ActualList actuals, AdapterBuffers buffers,
                     Direction direction, ValueList *results);

// Fails if the site would give the shadow of a result that has none.
void refuse_untyped_shadow(const Adapter *adapter, const Derived *derived);

// ---- rules.c, stand_ins.c, allocators.c, copies.c ----

typedef enum { RULES_REVERSE, RULES_FORWARD, RULES_SPLIT_FORWARD, RULE_USE_COUNT } RuleUse;

// A function that does what the registered one does, and whose derivative is the rule.
Function *build_ruled(Module *module, const Registration *registration);

void register_rules(Expansion *expansion);
// Has the derivatives that follow take the rules for this use.
void choose_rules(const Expansion *expansion, RuleUse use);
// Has each function stand for itself again, until rules are next chosen. Prepare nothing meanwhile.
void withdraw_rules(const Expansion *expansion);
// Those that `function` reaches and that have a rule for this use.
FunctionList ruled_within(const Expansion *expansion, Function *function, RuleUse use);

void check_allocator(const Expansion *expansion, const Registration *allocator);
// A copy in which registered allocators are malloc and free, if no caller could tell; or itself.
Function *with_plain_allocators(const Expansion *expansion, Function *function);

typedef struct CallEdit CallEdit;
struct CallEdit {
    const Expansion *expansion;
    bool (*applies)(const CallEdit *edit, Function *callee);
    void (*apply)(const CallEdit *edit, Op *call);
};

// A copy with the edit made, there and in copies of its callees; or itself, if it needs none.
Function *with_calls_edited(CallEdit *edit, Function *function);

// ---- store.c ----

const TraceStore *interface_store(const Adapter *adapter, StoreNeeds needs);

// ---- One for each entry ----

// Calls the derivative of the target, and gives its results.
void call_combined(Adapter *adapter, ActualList actuals, Direction direction); // combined.c
void adapt_autodiff(Adapter *adapter);
void adapt_fwddiff(Adapter *adapter);
void adapt_augmentfwd(Adapter *adapter); // split.c
void adapt_augmentsize(Adapter *adapter);
void adapt_reverse(Adapter *adapter);
void adapt_fwdsplit(Adapter *adapter);
void adapt_batch(Adapter *adapter);             // batch.c
void adapt_truncate_function(Adapter *adapter); // truncate.c
void adapt_truncate_value(Adapter *adapter);
void adapt_sample(Adapter *adapter); // trace.c
void adapt_observe(Adapter *adapter);
void adapt_trace(Adapter *adapter);
void adapt_fixed_point(Adapter *adapter); // fixed_points.c
void adapt_set_fixed_point(Adapter *adapter);
ImplicitNeeds *fixed_point_needs(const Module *module, const EnzymeSite *site); // Set it first.
void adapt_call_inactive(Adapter *adapter);                                     // built_ins.c
void adapt_ignore_derivatives(Adapter *adapter);
void adapt_iter(Adapter *adapter);
void adapt_type_hint(Adapter *adapter);

// A copy in which each __enzyme_iter counts one more derivative; or itself.
Function *with_longer_iterations(const Expansion *expansion, Function *function);

#endif

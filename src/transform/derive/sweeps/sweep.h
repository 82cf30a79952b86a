// sweep.h: the state that the parts of reverse mode share while they build one function.
//
// A *scope* is a source region whose forward sweep is followed at once by its reverse sweep: a
// function's body, or the body of a fused op. Within one, the reverse sweep is first built as if
// every forward value were still at hand. The planner then finds those that are not, and the tape
// builder brings each back. Until then the IR breaks its scoping rules, and holds anchors.
// Each op of a forward sweep has its source op as its origin, and those of a reverse sweep none.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_SWEEP_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_SWEEP_H

#include "ir/clone.h"
#include "transform/derive/rules.h"
#include "transform/derive/shadow.h"
#include "transform/derive/signature.h"
#include "transform/derive/sweeps/partials.h"
#include "transform/derive/sweeps/variants.h"

typedef struct SweptRegion SweptRegion;
typedef struct Scope Scope;
typedef struct SearchNest SearchNest;
typedef struct Snapshots Snapshots;
typedef struct LongLoop LongLoop;
typedef struct RuleArrays RuleArrays;
typedef struct Staging Staging;
typedef struct FinalStores FinalStores;

// A source region, with the regions that run it forward and in reverse.
struct SweptRegion {
    Scope *scope;
    SweptRegion *parent; // Null at the root of a scope, where the two regions are one.
    Region *forward, *reverse;
    Op *preamble;       // Variables for the adjoints of the region's values go before this anchor.
    Op *anchor;         // While the reverse sweep is being read: the last one met in this region.
    SearchNest *search; // Null unless it is on the path of one.
    ValueList kept;
};

struct Scope {
    const Region *source;
    ValueList seeds;      // The adjoint of each value that it yields, or null.
    ValueList seed_flags; // Empty, or for each seed null or whether it is in use.
    Value *tape;
    bool is_only_run; // It gets no second sweep.
    // Sets of objects.
    BitSet dead_after;  // Nothing reads them after the scope before writing them afresh.
    BitSet restored;    // A snapshot is copied over them after the scope.
    BitSet owned;       // They may be freed when the scope ends.
    BitSet reused;      // A loop's iterations share their memory, which lasts as the tape does.
    BitSet released;    // They are freed at once, so the reverse sweep must leave them alone.
    BitSet overwritten; // In a split function: they may change between the passes.
    const Type *record; // In a split function: where the first pass leaves values for the second.

    ARRAY(SweptRegion *) regions; // Each comes after its parent.
    Op *turn;                     // The anchor between the sweeps.
    OpList anchors;
    OpList last_stores;       // From the last one back: see last_stores.c.
    const Op *seeds_taken_at; // Their seeds are taken before this source op.
    ValueList frees;
    ARRAY(LongLoop *) long_loops;
    ARRAY(Staging *) stagings;
    FinalStores *final_stores;              // Null until they are asked for.
    Value *forward_record, *reverse_record; // Pointers to `record`, in each pass.
};

typedef enum {
    TREAT_IN_TURN,      // Forward, and later in reverse.
    TREAT_FUSED,        // Both at once, on the way forward.
    TREAT_REDONE,       // Plainly on the way forward, and both at once on the way down.
    TREAT_CHECKPOINTED, // Plainly with snapshots, and on the way down one iteration at a time.
} Treatment;

// What has been made of one source op.
typedef struct {
    Treatment treatment;
    bool is_pinned;     // A decision of a loop that runs again rests on it.
    bool clears_shadow; // It is a calloc whose shadow the iteration before uses too.
    bool is_last_store; // Its scope makes it after the reverse sweep, so it has no effects there.
    Value *seed;        // Of such a store.
    Op *forward;
    Op *anchor;         // Its adjoint follows this.
    SweptRegion *swept; // Of a yield: its region's.
    Effects *rest;      // Of the ops after it in its region, once that has been asked.
    DerivativeKey callee_key;
    Function *rule;           // Of a call with rules: the one that it uses.
    ValueList rule_arguments; // What that gets in place of each argument.
    RuleArrays *rule_arrays;  // Unless the rule is a library's.
    SearchNest *search;       // Ask `search_through`, as this may be of an earlier scope.
    Snapshots *snapshots;
    LongLoop *long_loop; // Null unless it is a loop that may be cut into segments.
    Value *rule_state;   // Of a call to a library: what its rules keep from one sweep to the next.
} Step;

typedef struct {
    Logic *logic;
    Module *module;
    Context *context;
    DerivativeKey key;
    const Activity *activity;
    const Usage *usage;
    bool is_forward_mode, is_split;
    Scope *scope; // Null in a joint sweep.
    Step *steps;
    // From source values to their copies, their shadows, and variables that hold the other two.
    ValueMap primals, shadows, adjoints, flags;
    ValueMap tangents;
    Region *body;
    ValueList tapes; // Those that the function has to destroy.
    Value *mailbox;  // The messages that are under way, or null; see mailbox.c.
} Sweep;

// ---- sweep.c ----

Sweep *sweep_new(Logic *logic, DerivativeKey key, Region *body);
void sweep_discard(Sweep *sweep); // Its tables, once the function is built.
Step *step_of(const Sweep *sweep, const Op *source);
const BitSet *objects_of(const Sweep *sweep, const Value *source);
const Effects *effects_in(const Sweep *sweep, const Op *source);
const char *derived_name(Context *context, const char *prefix, const char *name);

Value *primal_of(const Sweep *sweep, Value *source);
Value *shadow_of(const Sweep *sweep, Value *source);
Value *zero_derivative(const Sweep *sweep, const Type *type);
void set_shadow(Sweep *sweep, const Value *source, Value *shadow);
Value *new_tape(Sweep *sweep);

Builder builder_for(const Builder *b, const Op *source);
SweptRegion *add_swept_region(Sweep *sweep, const Region *source, Region *forward,
                              Builder *reverse);

// Into a region of `again`, the op that stands for `op` in the second sweep.
Builder open_swept_region(Sweep *sweep, const Builder *b, const Op *op, const Op *again,
                          int region);
// A FOR that runs as often as the loop did, in the direction of the second sweep.
Op *repeat_loop(Sweep *sweep, Builder *b, const Op *loop);
Builder after_anchor(const Sweep *sweep, const Builder *b, const Op *source); // Adds the anchor.

// Builds both sweeps of the scope and all that passes between them.
void differentiate_scope(Sweep *sweep, Builder *b, Scope *scope);
Value *seed_flag(const Sweep *sweep, int position); // Null if the seed always counts.

// ---- adjoint.c ----

Value *adjoint_or_null(const Sweep *sweep, Builder *b, const Value *source); // Null is zero.
Value *adjoint_of(const Sweep *sweep, Builder *b, const Value *source);
Value *was_used(const Sweep *sweep, Builder *b, const Value *source); // Needs a use flag.
void add_adjoint(Sweep *sweep, Builder *b, const Value *source, Value *amount);
// Replaces a loop result's adjoint, which stands for that of the value carried at this point.
void set_adjoint(Sweep *sweep, Builder *b, const Value *source, Value *adjoint);
Partial forward_partial(const Sweep *sweep, const Op *op, int operand, int result);
void reverse_arithmetic(Sweep *sweep, Builder *b, const Op *op);

// ---- zeros.c ----

// Whether a zero adjoint of the value has to stay zero, whatever partial it meets.
bool keeps_zero(const Sweep *sweep, const Value *source);
// What an operand gets of `seed`, which is the adjoint of `result`.
Value *adjoint_share(const Sweep *sweep, Builder *b, const Value *result, int operand,
                     Partial partial, Value *seed);

// ---- tangent.c ----

Value *tangent_or_null(const Sweep *sweep, const Value *source); // Null is zero.
Value *tangent_of(const Sweep *sweep, const Value *source);
void set_tangent(Sweep *sweep, const Value *source, Value *tangent);
void sweep_jointly(Sweep *sweep, Builder *b, const Region *source);
void sweep_tangents(Sweep *sweep, Builder *b, const Region *source);

// ---- collectives.c ----

void tangent_collective(Sweep *sweep, Builder *b, const Op *op);
void reverse_collective(Sweep *sweep, Builder *b, const Op *op);

// ---- bits.c: the adjoint of an integer is the bits of the adjoint of the float that it holds ----

Value *merge_pieces(Builder *b, Value *first, Value *second);
Value *merge_bits(const Sweep *sweep, Builder *b, const Type *type, Value *first, Value *second);
bool works_on_bits(const Op *op);
Value *read_bits(const Sweep *sweep, Builder *b, Value *shadow);
void write_bits(const Sweep *sweep, Builder *b, Value *shadow, Value *bits);
void tangent_bits(Sweep *sweep, Builder *b, const Op *op);
void reverse_bits(Sweep *sweep, Builder *b, const Op *op);
void reverse_bits_load(Sweep *sweep, Builder *b, const Op *load);
void reverse_bits_store(Sweep *sweep, Builder *b, const Op *store);

// ---- forward.c ----

void sweep_forward(Sweep *sweep, Builder *b, const Region *source);
void forward_op(Sweep *sweep, Builder *b, const Op *op);
void forward_control(Sweep *sweep, Builder *b, const Op *op);
void copy_plainly(Sweep *sweep, Builder *b, const Op *op);
// A copy of an IF or a loop that passes shadows along too. Fill each region, then close it.
Op *open_control(Sweep *sweep, Builder *b, const Op *op);
void close_region(Sweep *sweep, const Op *op, Op *copy, int region);

// ---- backward.c ----

// A carried value that has an adjoint, and the variable that says whether that is in use.
typedef struct {
    Carried carried;
    Value *flag;
} Recurrence;

typedef ARRAY(Recurrence) RecurrenceList;

// The adjoint of a loop's result stands for that of the value carried at this point.
RecurrenceList start_recurrences(Sweep *sweep, Builder *b, const Op *op);
void hand_over(Sweep *sweep, Builder *b, const Recurrence *recurrence, const Value *to);
void carry_back(Sweep *sweep, Builder *b, const Recurrence *recurrence); // After an iteration.
void sweep_backward(Sweep *sweep, Builder *b, const Region *source);

// ---- allocations.c ----

void forward_allocation(Sweep *sweep, Builder *b, const Op *op);
// A variable is made where the source op `place` stands.
void allocate_stack_object(Sweep *sweep, Builder *b, const Op *op, const Op *place);
Value *take_array(const Sweep *sweep, Builder *b, const Op *op, Value *count, unsigned flags);
Value *take_heap_shadow(const Sweep *sweep, Builder *b, const Op *op, Value *bytes);
void forward_free(Sweep *sweep, Builder *b, const Op *op);
Value *take_bytes(const Sweep *sweep, Builder *b, Value *bytes, unsigned flags); // For any type.
// The size of the whole object that the source value `base` points to, or null if it is not known.
Value *object_bytes(const Sweep *sweep, Builder *b, const Value *base);
Value *count_for(Builder *b, Value *bytes, const Type *element); // Rounds up.
// Of a block that realloc may take; 0 for null.
Value *shadow_block_size(Builder *b, Value *shadow);

// ---- step_blocks.c ----

bool is_worth_reusing(const Op *allocation);                     // False for any other op.
bool is_reused_block(const Sweep *sweep, const BitSet *objects); // Its `free` is left out.
// Returns whether it has made the allocation, as one that a loop's iterations share.
bool reuse_allocation(Sweep *sweep, Builder *b, const Op *op);

// ---- memory.c ----

// The condition under which a pointer has a shadow of its own, or null if it always has.
Value *is_shadowed_now(const Sweep *sweep, Builder *b, Value *pointer);
Builder where_shadowed(const Sweep *sweep, Builder *b, Value *pointer);
// Whether a cell may hold a pointer at one time and a float at another. Its shadow is then cleared
// of the pointer before the float's adjoint can be added to it, in whichever order they come.
bool changes_type(const Sweep *sweep, const Value *address);
bool object_changes_type(const Activity *activity, int object);      // Unless the caller sees it.
void require_shadow(const Sweep *sweep, Builder *b, Value *address); // At run time.
Value *take_adjoint(Builder *b, Value *shadow, int width);           // Leaves zero.
bool accesses_shadow(const Op *op); // Its derivative is this file's to build.
void tangent_access(Sweep *sweep, Builder *b, const Op *op);
void forward_access(Sweep *sweep, Builder *b, const Op *op);
void reverse_access(Sweep *sweep, Builder *b, const Op *op);

// ---- blocks.c ----

void forward_block(const Sweep *sweep, Builder *b, const Op *op);
void tangent_block(const Sweep *sweep, Builder *b, const Op *op);
void reverse_block(const Sweep *sweep, Builder *b, const Op *op);

// ---- calls.c ----

void forward_call(Sweep *sweep, Builder *b, const Op *call);
void reverse_call(Sweep *sweep, Builder *b, const Op *call);
void joint_call(Sweep *sweep, Builder *b, const Op *call);
void tangent_call(Sweep *sweep, Builder *b, const Op *call);
void fuse_call(Sweep *sweep, Builder *b, const Op *call, ValueList seeds);
// For a call with one result, which runs plainly where that is not used.
void fuse_call_if(Sweep *sweep, Builder *b, const Op *call, ValueList seeds, Value *is_used);

// ---- fusion.c ----

// An active value that the loop carries and that is no sum, or null.
const Value *carried_recurrence(const Activity *activity, const Op *loop);
// Whether an iteration may get a derivative from an earlier one, other than as a sum.
bool passes_state(const Sweep *sweep, const Op *loop);
Treatment choose_treatment(const Sweep *sweep, const Op *op);
void fuse_forward(Sweep *sweep, Builder *b, const Op *op);
void redo_in_reverse(Sweep *sweep, Builder *b, const Op *loop);
// All that may run after the op and before the end of the scope's forward sweep.
Effects effects_after(const Sweep *sweep, const Op *op);

// The objects that are made afresh on each run of the op's region, and never leave it.
BitSet confined_objects(const Sweep *sweep, const Op *op);
// Those, and the objects that each run fills before it reads them and that nothing reads later.
BitSet dead_after(const Sweep *sweep, const Op *op, const Effects *later, const BitSet *confined);
Scope *iteration_scope(const Sweep *sweep, const Op *op, int region, Value *tape); // No seeds yet.

// ---- checkpoint.c ----

int snapshot_count(const Sweep *sweep, const Op *op); // 0 unless it is a loop to checkpoint.
void forward_checkpointed(Sweep *sweep, Builder *b, const Op *loop);
void reverse_checkpointed(Sweep *sweep, Builder *b, const Op *loop);

// ---- decisions.c ----

bool is_decided_once(const Sweep *sweep, const Op *forward); // The second sweep may not repeat it.
// Whether the source op compares only constants and memory that the program never writes.
bool compares_inputs(const Sweep *sweep, const Op *op);
void pin_decisions(const Sweep *sweep, const Op *loop); // Before any copy of it is made.
bool makes_decisions(const Sweep *sweep, const Op *loop);
bool is_pinned(const Sweep *sweep, const Op *source);
void pin_like(const Sweep *sweep, const Op *source, Op *copy); // With the ops within it.

// ---- sharing.c ----

unsigned swept_flags(const Sweep *sweep, const Op *loop); // For a loop that sweeps this one.

// ---- early_adjoints.c ----

// Whether a carried value's adjoint is the same on every iteration.
bool is_sum(const Activity *activity, const Op *loop, int position);
bool has_early_adjoint(const Sweep *sweep, const Value *result);

typedef struct {
    Value *adjoint; // Null is zero.
    Value *is_used; // Null unless the value may go unused, so that its reverse must not run.
} EarlyAdjoint;

EarlyAdjoint early_adjoint(Sweep *sweep, Builder *b, const Value *result);
// Whether a value can be computed before that op of the scope's region.
bool is_known_in_advance(const Sweep *sweep, const Op *op, Value *value);

// ---- last_stores.c: the steps of a scope, in order ----

void find_last_stores(const Sweep *sweep);
void take_last_seeds(Sweep *sweep, Builder *b);
void make_last_stores(Sweep *sweep, Builder *b);

#endif

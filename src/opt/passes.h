// passes.h: the optimiser's passes. Each returns whether it changed the function.
//
// Unless it says so, no pass changes the primal's floating arithmetic by a bit. Only the last group
// makes floating work run under a condition in which it did not.
#ifndef ADC_OPT_PASSES_H
#define ADC_OPT_PASSES_H

#include "ir/builder.h"

// The passes of this first group also accept a function that a transform is still building: it may
// hold anchors, and use a value after the region that defines it.
bool split_variables(Module *module, OpList variables);
bool promote_variables(Module *module, Function *function); // Splits variables first.
bool forward_memory(Module *module, Function *function);
bool defer_sums(Module *module, Function *function);
bool merge_common_values(Module *module, Function *function); // Forwards memory too.
bool remove_dead_code(Module *module, Function *function);

bool fold_operations(Module *module, Function *function);
bool inline_calls(Module *module, Function *function);
bool count_loops(Module *module, Function *function);
bool close_inductions(Module *module, Function *function);
bool unroll_loops(Module *module, Function *function);
// Goes much further, so that the outermost loops are left with no others and no local arrays.
bool unroll_inner_loops(Module *module, Function *function);
bool hoist_integers(Module *module, Function *function);
// Guards the outermost loops that load a member such as `w->out`, so that the load can be hoisted.
bool guard_member_loads(Module *module, Function *function);
bool split_shared_loops(Module *module, Function *function);
bool select_subscripts(Module *module, Function *function);
bool sink_into_branches(Module *module, Function *function);

// For code that will not be differentiated in reverse.
bool remove_grafts(Module *module, Function *function);
bool hoist_invariants(Module *module, Function *function);
bool guard_loops(Module *module, Function *function);
bool carry_memory(Module *module, Function *function);
bool sink_variables(Module *module, Function *function);
bool type_blocks(Module *module, Function *function); // Folding undoes it.

// Moves the work on the carried values at those positions to a loop of its own after the FOR,
// unless the rest depends on it. What it needs of each iteration is passed in arrays.
bool split_recurrences(Module *module, Op *loop, IntList positions);

// Replaces an ACCUMULATE of lanes with one for each lane, which gets those flags.
void accumulate_by_lane(Module *module, Op *sum, unsigned flags);
// Gives the function a new body, in which each value of lanes is cut into pieces that fit a vector
// of that size. This is a step of `legalize_lanes`.
void split_lanes(Module *module, Function *function, int vector_bytes);

// Lets each exp and log that only derivatives depend on be approximate.
void relax_partials(const Function *function);
// For --fast-math. Unlike the other passes, this changes the primal's arithmetic.
void relax_functions(Module *module, FunctionList functions);

// Turns divisions of derivatives into products where that pays. The function must not be
// differentiated afterwards, as a reciprocal's own slope may be out of range.
bool share_reciprocals(Module *module, Function *function);

// ---- split_variables.c ----

// All that is done with a pointer, and with the addresses that are computed from it.
typedef struct {
    OpList
        addresses; // Subscripts, members and casts. Each comes after the op that gives its operand.
    ARRAY(const Use *) others;
} PointerUses;

// Replaces the contents of `uses`, which starts zeroed.
void find_pointer_uses(Context *context, const Value *pointer, PointerUses *uses);
// Whether promotion can replace this use of a variable: a plain load, store, sum or FORGET.
bool is_plain_access(const Use *use);
bool use_tests_for_null(const Use *use); // It compares with null, or converts to _Bool.
// For the scalar at that offset in an object of that name and type: `s_2` for s[2], `p_x` for p.x.
const char *scalar_name(Context *context, const char *name, const Type *type, int64_t offset);

// ---- inline.c ----

// Replaces a direct call with a copy of the callee's body.
void inline_call(Module *module, Op *call);
// For a pass that needs a call to a working copy inlined, whatever its size: whether the call is an
// ordinary one, to a function that is not recursive and is differentiated by its body.
bool can_force_inlining(Module *module, const Op *call);

// Whether it can reach a direct call to itself.
bool is_recursive(Module *module, Function *function);
// Whether it is static, and a copy of it would need static data that may change.
bool is_tied_to_its_file(Module *module, Function *function);
// The same for a copy of any function's body, and false if output takes in the function's file.
bool uses_private_data(Module *module, Function *function);
// For a function that has been given a new body.
void forget_inlining_facts(Module *module, const Function *function);
// With several entries, the inliner weighs a large callee by all the calls that they reach, so that
// they share its derivative.
void count_shared_calls(Module *module, FunctionList entries);
// The inliner limits how much it copies for one entry. This starts the count again.
void renew_inlining_budget(Module *module);

// ---- inline_gain.c ----

// Whether inlining this direct call is likely to let a loop be fused or vectorised, a local struct
// be promoted, or a constant or a callback be folded.
bool inlining_gains(Context *context, const Op *call);

// ---- expand_copy.c ----

// A small COPY or FILL can be rewritten as loads and stores of the scalars that it moves.
bool can_expand_copy(const Op *op);
void expand_copy(Module *module, Op *op);

// Whether the bits of either scalar type can be held as the other without hiding a pointer in a
// float, and the value that does so.
bool can_reinterpret(const Type *from, const Type *to);
Value *ir_reinterpret(Builder *b, Value *value, const Type *type);

// ---- pins.c: arithmetic that has to give the same bits in every copy of it ----

void pin_op(Op *op); // Marks the op OP_PINNED, if it rounds or decides.
// Puts OP_PIN around each pinned op. No pass may follow that merges or moves values.
void insert_pins(Module *module, Function *function);

#endif

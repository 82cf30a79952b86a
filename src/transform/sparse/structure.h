// structure.h: which parts of a program decide where its derivatives flow.
//
// A value is *fluid* if it may change with the floats that the program is given, and otherwise
// *settled*. A branch or a loop on a fluid condition is *covered*: the pattern takes in every way
// through it, and the condition is never computed. The *decisive* values are those that the pattern
// does compute, since addresses of derivatives depend on them. If one of those is fluid, as in
// `x[(int)t]`, the pattern has to *follow* the program there: the floats behind it are *needed*,
// and no control around it can be covered.
#ifndef ADC_TRANSFORM_SPARSE_STRUCTURE_H
#define ADC_TRANSFORM_SPARSE_STRUCTURE_H

#include "opt/induction.h"
#include "transform/derive/subject/subject.h"

typedef enum {
    FLUIDITY_SETTLED,
    FLUIDITY_OF_PARAMETERS, // It depends on floats, but on no input.
    FLUIDITY_OF_INPUTS,
} Fluidity;

// How a loop with a fluid condition is dealt with. Each way is tried before the next.
typedef enum {
    LOOP_CLOSED,   // Every iteration touches the same cells, so the graph gets a cycle.
    LOOP_UNROLLED, // It runs for as long as it may, and may be left in any iteration.
    LOOP_FOLLOWED,
} LoopCover;

// Accesses that the analysis does not tell apart: reads, or writes, of one part of the same
// objects.
typedef struct {
    const BitSet *objects, *clobbers;
    const Field *member; // Null if it may be any.
    bool is_write, is_of_floats, is_subscripted;
    IntList writers; // Of a read: the groups whose writes it may see.
} AccessGroup;

typedef struct {
    ARRAY(AccessGroup) groups;
    IntList *by_op;   // The groups of each op's own accesses.
    BitSet *written;  // By op: the groups that it writes, within its regions and its callees too.
    BitSet *escaping; // By op: those whose writes can be read after it.
} AccessGroups;

// The members of one of the two slices, by index.
typedef struct {
    BitSet values, groups;
    BitSet ops; // With those that hold or call one. A function counts as the yield of its body.
} ProgramSlice;

typedef struct {
    Module *module;
    const Activity *activity;
    AccessGroups accesses;
    const Region **leaving_arms; // By op: see exits.c.
    LoopCover *loop_covers;      // By op.
    Fluidity *fluidities, *group_fluidities;
    ProgramSlice decisive, needed;
    BitSet followed; // The decisive integers that fluid floats give. They count as settled.
    BitSet foreseen; // The fluid integers of which the pattern asks whether they may be zero.
    BitSet pinning;  // The ops that must not run speculatively, and those that hold or call one.
    BitSet undone;   // The objects that a store may reach if it has to be undone.
    BitSet measured; // The objects whose shadows the graph has to know the extents of.
    bool resizes_blocks;
} Structure;

// ---- slices.c ----

const Structure *logic_structure(Logic *logic, const Subject *subject);
// Whether the slice computes an op that has no regions and no callee to enter.
bool runs_in(const Structure *structure, const ProgramSlice *slice, const Op *op);

// ---- structure.c ----

bool is_decisive(const Structure *structure, const Value *value);
bool is_exact(const Structure *structure, const Value *value); // It is settled or decisive.
bool is_covered(const Structure *structure, const Op *op);     // Of a branch or a loop.
// Whether the slice needs the writes of an op that has no regions.
bool writes_to_slice(const Structure *structure, const ProgramSlice *slice, const Op *op);
// Adds the settled values that make a float zero by being so, as the entries of a constant matrix
// do.
void find_zero_factors(const Structure *structure, Value *value, ValueList *factors);
bool holds_sets(const Structure *structure, const Value *pointer);
// Whether the graph can be told where the pointer's shadow ends, and whether it is.
bool is_measurable(const Activity *activity, const Value *pointer);
bool has_known_extent(const Structure *structure, const Value *pointer);
bool writes_callers_memory(const Structure *structure, const Op *op);
// Whether its result is zero follows from whether its operands are.
bool passes_outlook(const Op *op);

// ---- groups.c ----

AccessGroups group_accesses(const Activity *activity);
// The function whose body the pattern goes into for this op, or null.
Function *entered_callee(const Activity *activity, const Op *op);

// ---- choices.c ----

// How the operands that locate an op's sets follow from a few conditions.
typedef struct {
    ValueList conditions;
    Value *winner; // Of a search by a FOR, or null.
    ValueList operands;
    ValueList leaves; // The settled values that those are computed from.
} Choices;

// Otherwise the op is walked just once.
static inline bool has_choices(Choices choices) {
    return choices.conditions.count || choices.winner;
}

Choices choices_of(const Structure *structure, const Op *op);
// Whether it makes a number of a fluid condition, as in `i + (v < 0)`, which is a choice of 1 or 0.
bool counts_truth(const Structure *structure, const Op *op);
// If a float's subscript moves with the inputs, within a small local array: a settled pointer into
// that array. Otherwise null.
Value *small_array_of(const Structure *structure, const Op *op);
bool is_visible_at(const Value *value, const Op *op); // The value comes before the op.
bool is_settled_at(const Structure *structure, const Value *value, const Op *op); // And visible.

// ---- exits.c ----

const Region **find_leaving_arms(const Activity *activity);
// What a value of the loop comes to once that arm is taken.
Value *value_on_leaving(const Region *arm, Value *value);
// The arm by which the branch leaves an unrolled loop, on a fluid condition; or null.
const Region *fluid_exit(const Structure *structure, const Op *branch);
// Whether a settled condition ends the loop sooner or later.
bool has_settled_end(const Structure *structure, const Op *loop);

// ---- steps.c ----

// How a value that an unrolled loop carries moves whenever the loop goes on, if branches hide that.
// Otherwise the amount is null.
LoopStep step_on_staying(const Structure *structure, const Op *loop, int position);

// ---- fluidity.c ----

void find_fluidities(Structure *structure);
Fluidity fluidity_of(const Structure *structure, const Value *value);
Fluidity control_fluidity(const Structure *structure, const Op *op);
// Whether it tests an entry of a constant table for equality with a literal, as in `a[k] != 0`.
bool tests_table(const Structure *structure, const Op *op);

#endif

// sparse.h: sparse Jacobians and Hessians. Each is three functions:
//
//   f_jacobian_pattern       finds the entries, sorts them, and plans how to compute them
//   f_jacobian_sparse        tests that the pattern fits its arguments, and computes the values
//   f_jacobian_pattern_free
//
// What only those functions see of a pattern is its *plan*, which runtime/helpers/sparse.c keeps.
#ifndef ADC_DRIVER_SPARSE_SPARSE_H
#define ADC_DRIVER_SPARSE_SPARSE_H

#include "driver/modes/matrix.h"

// One of the first two, while it is being built.
typedef struct {
    Logic *logic;
    const Derivative *asked;
    Draft *draft;
    Sides sides; // A Hessian has their columns for its rows too.
    Value *plan;
} SparseCall;

// ---- sparse.c ----

FunctionList build_sparse(Logic *logic, const Derivative *derivative); // In the order above.
extern const char *const sparse_suffixes[3];                           // Of their names.

// ---- entries.c ----

void find_entries(Builder *b, const SparseCall *call); // Adds each to the plan.
// Builds a failure for when the arguments have an entry that the plan lacks. Gives whether they
// have the very structure that it was made for.
Value *guard_entries(Builder *b, const SparseCall *call);

// ---- blocks.c ----

typedef struct BlockMethod BlockMethod;

// Gives null if colours must serve.
const BlockMethod *plan_blocks(Logic *logic, const Derivative *derivative);
// A member may turn out to lead into another's array, and such a call takes colours after all.
bool may_need_colours(const BlockMethod *method); // It may be null.
Value *test_for_views(const SparseCall *call, const BlockMethod *method);
// Gives the function's result, or null. It tests by itself that no entry lies outside the pattern.
Value *fill_from_blocks(const SparseCall *call, const BlockMethod *method);

// ---- colours.c ----

// What can be settled before the program runs.
typedef struct {
    int width;
    bool has_forward, has_reverse;
    bool has_both; // The function may run once for each direction.
    BitSet saved;  // The primals to put back between the two runs, by number.
    bool writes_inputs, reads_outputs;
} Colouring;

Colouring study_colouring(Logic *logic, const Derivative *asked);
void plan_colours(Builder *b, const SparseCall *call, const Colouring *colouring);
// Gives the function's result, or null.
Value *fill_by_colours(Builder *b, const SparseCall *call, const Colouring *colouring);

// ---- repeats.c: running the function twice as if it ran once ----

// Fills in all that the function's effects decide. `wide` is a derivative that it will get.
void study_effects(Logic *logic, const Derivative *wide, Colouring *colouring);

typedef struct {
    const Primal *primal;
    Value *argument; // Its parameter, or the one that leads to it.
    Value *copy, *bytes;
} SavedArray;

typedef struct {
    ARRAY(SavedArray) arrays;
    Value *tape, *is_wanted;
} SavedSides;

// Builds copies of the primals with those numbers, for where the condition holds.
SavedSides save_sides(Builder *b, const SparseCall *call, const BitSet *numbers, Value *is_wanted);
void restore_sides(Builder *b, const SavedSides *saved);

#endif

// nest.h: the steps that take matrix products out of a nest of loops.
//
// A *product* is a statement `out += left * right` in the innermost of three loops, where each of
// the three values stays the same along another one of the loops. Those loops are its *axes*. The
// steps edit a *draft*, a copy of the outer loop under a test, so giving up costs nothing.
#ifndef ADC_SCHEDULE_NESTS_NEST_H
#define ADC_SCHEDULE_NESTS_NEST_H

#include "analysis/loops/footprint.h"
#include "ir/clone.h"
#include "ir/product.h"

typedef enum { AXIS_OUTER, AXIS_MIDDLE, AXIS_INNER, NEST_DEPTH } NestAxis;

enum { LEAST_TRIPS = 8 }; // Of a loop along which tiles pay.

// When code runs that is taken out of a loop.
typedef enum { AHEAD_OF_LOOP, BEHIND_LOOP } Timing;

// The touches of the original loop through one base: in one of its slices, or in all.
typedef struct {
    Polynomial slice;
    Area area;
} NestArea;

// Two of those, which a test at run time can show to be apart.
typedef struct {
    NestArea *first, *second;
} NestAreaPair;

typedef ARRAY(NestAreaPair) OverlapTests;

typedef struct {
    Module *module;
    Context *context;
    Function *function;
    Aliases aliases;
    Op *original;
    Op *before;  // What came before the original; all that lies between is new.
    Op *version; // The IF whose first arm holds the draft. The original is for the other.
    Op *loop;    // The draft's outer loop.
    Op *blocks;  // The loop over its blocks, or null as long as it is whole.
    Value *block_tape, *nest_tape; // For buffers that last that long. Null until they are needed.
    ARRAY(NestArea *) areas;
    OverlapTests tested;
} NestDraft;

typedef struct {
    Op *loops[NEST_DEPTH];
    Use *term; // Of the multiplication, by the sum.
    Value *factors[2];
    unsigned mode; // Of ProductMode.
    bool is_exact; // It is the primal's, so each cell must get its terms in their order.
    Op *write;     // The STORE or ACCUMULATE of the sum; or null if the inner loop carries it,
    int carried;   // at this position.
    Op *read;      // The LOAD that goes with a STORE.
} NestProduct;

typedef ARRAY(NestProduct) ProductList;

// ---- draft.c ----

NestDraft open_nest_draft(Module *module, Function *function, Op *loop);
void require_for_draft(NestDraft *draft, Value *condition);      // Build it before the version.
void require_trips(NestDraft *draft, const Op *loop, int least); // Its bounds are known there.
bool may_take_draft(const NestDraft *draft);       // What it requires is not plainly false.
Value *draft_tape(NestDraft *draft, Value **tape); // One of its two, which this makes if need be.
void adopt_nest_draft(NestDraft *draft);
void abandon_nest_draft(const NestDraft *draft);

// ---- products.c ----

// The statements in the loop that have a product's form. Their values are not looked at yet.
ProductList find_products(Context *context, Op *outer);
void remove_product(Module *module,
                    const NestProduct *product); // Leaves the sum without its terms.

// ---- blocks.c ----

// How a loop's bounds move with the counter of another around it.
typedef enum { BOUNDS_FIXED, BOUNDS_LOWER_MOVES, BOUNDS_UPPER_MOVES, BOUNDS_IRREGULAR } BoundsKind;

BoundsKind bounds_kind(const Op *loop, const Op *outer);
void cut_into_blocks(NestDraft *draft, int size); // The outer loop has to run.
// Leaves a loop with one moving bound the range that all iterations of a block have. A copy of it
// does the rest.
void split_off_triangle(NestDraft *draft, Op *loop);

// ---- branches.c ----

// Whether it is an IF in a loop's body that compares two pointers, as one does to see whether an
// array is its own shadow.
bool is_shadow_test(const Op *op);
void unswitch_branches(NestDraft *draft);

// ---- rows.c ----

void require_own_rows(NestDraft *draft); // Values have to be numbered.

// ---- interchange.c ----

// Swaps the outer loop with the one in its body, or fails. The draft is then not to be adopted.
bool interchange_loops(NestDraft *draft, Op *middle);

// ---- dependences.c ----

// Each of these adds to `tests` the areas that have to be apart for its answer to hold. Values have
// to be numbered.

// Whether every run of the touch can leave a loop around it. `exempt` may be null, or is a product
// whose own read and write do not count.
bool can_leave(NestDraft *draft, const Touch *touch, const Op *loop, Timing timing,
               const NestProduct *exempt, OverlapTests *tests);
bool can_interchange(NestDraft *draft, const Op *middle, OverlapTests *tests);
void require_apart(NestDraft *draft, OverlapTests tests);

// ---- operands.c ----

// The ops within a loop that a value is computed from, in their order.
typedef struct {
    OpList ops;
    TouchList reads;
    unsigned axes; // A bit for each of the product's loops whose counter they use.
} CellRecipe;

// One matrix of a product, and how it is come by.
typedef struct {
    Value *value;      // That of each cell; null for an output in place.
    Value *pointer;    // The cell's address if the matrix is used in place; null if it is buffered.
    NestAxis without;  // The loop along which it stays the same.
    NestAxis scope;    // The loop just outside which its buffer is filled.
    CellRecipe recipe; // Of the pointer, or else of the value.
} MatrixPlan;

// The cell of a matrix for the first iteration of each loop, and the strides from there.
typedef struct {
    Value *start;
    Value *strides[NEST_DEPTH];
} StridedMatrix;

bool find_cell_recipe(Context *context, const NestProduct *product, Value *value, NestAxis scope,
                      CellRecipe *recipe);
// Succeeds if the address is linear in the counters, and sets the axes along which it moves.
bool is_strided(const NestProduct *product, const Value *pointer, unsigned *axes);
Value *trips_of(Builder *b, const Op *loop); // A ptrdiff_t.
Builder builder_if_all_run(Builder *b, const NestProduct *product, NestAxis outermost);
StridedMatrix matrix_in_place(NestDraft *draft, Builder *b, const NestProduct *product,
                              const MatrixPlan *plan);
StridedMatrix new_buffer(NestDraft *draft, const NestProduct *product, NestAxis without,
                         const char *name);
// `counters` maps those of the product's loops to the values that stand for them, where any do.
Value *buffer_cell(Builder *b, const NestProduct *product, const StridedMatrix *buffer,
                   ValueMap *counters);
void fill_buffer(Builder *b, const NestProduct *product, const MatrixPlan *plan,
                 const StridedMatrix *buffer);

// ---- distribute.c ----

// Takes the product out of the outer loop, as an OP_ADD_PRODUCT, or fails and changes nothing.
bool distribute_product(NestDraft *draft, const NestProduct *product);

#endif

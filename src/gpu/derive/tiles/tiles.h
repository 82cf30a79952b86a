// tiles.h: the version of a derivative for the block shape that its shared memory was laid out for.
//
// A *tile* is a shared array of constant size. Where many threads load one of its cells, they all
// *scatter* their derivatives to that cell's shadow, atomically. If the shape of the block is
// known, the subscripts show who those threads are, and one thread can *gather* their terms:
//
//   thread (y, x):                            thread (y, k):
//     for k: d_a[y][k] += d * b[k][x]    =>     for x: sum += d_of[y][x] * b[k][x]
//                                               d_a[y][k] += sum
//
// The gathering thread works each term out again. What only the other thread knows, as `d` here,
// that thread *publishes* in an array with an element for each thread.
#ifndef ADC_GPU_DERIVE_TILES_TILES_H
#define ADC_GPU_DERIVE_TILES_TILES_H

#include "analysis/loops/facts.h"
#include "analysis/memory/alias.h"
#include "gpu/derive/kernel.h"
#include "ir/clone.h"

typedef struct {
    int sizes[AXIS_COUNT];
} BlockShape;

static inline int threads_in(BlockShape shape) {
    return shape.sizes[0] * shape.sizes[1] * shape.sizes[2];
}

// ---- tile_accesses.c ----

enum { MOST_TILE_INDICES = 8 };

// A thread's index along an axis, or the counter of a loop.
typedef struct {
    const Op *loop; // Null for a thread's index.
    int axis;
    int64_t stride;    // In bytes. It may be zero or negative.
    int64_t low, high; // Both are included.
} TileIndex;

static inline int64_t index_width(const TileIndex *index) { return index->high - index->low + 1; }

// An access to the byte `offset`, plus each index times its stride.
typedef struct {
    Op *op;
    Value *tile;
    int64_t offset;
    TileIndex
        indices[MOST_TILE_INDICES]; // The axes come first, and then loops from the inside out.
    int index_count;
} TileAccess;

typedef ARRAY(TileAccess) TileAccessList;

int64_t tile_bytes(const Value *array); // Zero unless it is a tile.
// Fails unless the address is of that form in the thread's indices and the counters of the loops
// between the op and `outer`. Needs numbered values.
bool read_tile_access(Op *op, const Region *outer, BlockShape shape, TileAccess *access);
// Leaves out the indices that a test such as `x > 0` keeps from the op.
void narrow_by_guards(Context *context, TileAccess *access);
int64_t lowest_offset(const TileAccess *access);
bool stays_in_tile(const TileAccess *access);

// ---- rows.c ----

// Zero unless the subscript of a scatter takes the thread's index modulo a constant.
int row_length_in(const Function *kernel);
// Between these two, the thread's indices are those that it would have in rows of that length.
void cut_into_rows(Module *module, Function *kernel, int length);
void join_rows(Module *module, Function *kernel, int length);

// ---- shapes.c ----

// Fails if the tiles say nothing of one of the axes. The guess may be wrong.
bool guess_block_shape(Context *context, Function *kernel, Axes spanned, BlockShape *shape);
// The same for a kernel that has been cut into rows of that length.
bool guess_rows(Context *context, Function *kernel, int length, BlockShape *shape);
// Puts the kernel's work in the second arm of an IF, and a copy for blocks of that shape in the
// first.
Op *version_for_shape(Module *module, Function *kernel, BlockShape shape);

// ---- cells.c ----

enum { MOST_DIMENSIONS = 4 };

typedef struct {
    int64_t stride;    // In bytes.
    int64_t low, high; // In strides. Both are included.
} Dimension;

static inline int64_t dimension_width(const Dimension *dimension) {
    return dimension->high - dimension->low + 1;
}

typedef struct {
    Dimension dimensions[MOST_DIMENSIONS]; // By rising stride.
    int count;
} Box;

// The first cell that an access reaches, and its distance in bytes from that cell's start.
typedef struct {
    int64_t coordinates[MOST_DIMENSIONS], rest;
} Corner;

bool find_box(const TileAccess *accesses, int count, Box *box); // They are sums to one tile.
int64_t cells_in(const Box *box);
bool are_same_boxes(const Box *x, const Box *y);
Corner corner_of(const Box *box, const TileAccess *access);
int solved_along(const TileAccess *access, const Dimension *dimension); // An index, or -1.
bool is_free_index(const Box *box, const TileAccess *access, int index);
int64_t terms_per_cell(const Box *box, const TileAccess *access);
// Whether no two threads reach one cell through these sums, which all lie in the box.
bool are_uncontended(const Box *box, TileAccessList sums);

// An index's *steps* count from the end of its range at which the address is lowest. Given those of
// the free indices, this fills in those of the solved ones. It gives whether they are in range.
Value *solve_indices(Builder *b, const Box *box, const TileAccess *access, Value *const *cell,
                     Value **steps);
Value *index_after(Builder *b, const TileIndex *index, Value *steps); // Null is no step.

// ---- terms.c ----

typedef struct TilePhase TilePhase;

// How another thread gets at the values behind one scatter.
typedef struct {
    const TilePhase *phase;
    const Op *sum;
    ARRAY(Region *) path; // From the phase in to the sum.
    PointerMap *sources;  // From a value to its TermSource.
    ValueList published;
    TileAccessList tile_loads; // Those that it repeats, within the same loops as the sum.
    int repeated_count;
    bool is_harmless; // It is cheap, and can be worked out even where the guards do not hold.
} Recipe;

bool find_recipe(const TilePhase *phase, const Op *sum, Recipe *recipe);

// A thread and an iteration for which a term is worked out.
typedef struct Contributor Contributor;
struct Contributor {
    Builder b;
    Value *indices[AXIS_COUNT];
    ValueMap known; // It starts with the counters and the published values.
    const Contributor *outer;
};

// Whether the contributor would have reached the sum. The recipe has to be harmless.
Value *guards_hold(Contributor *contributor, const Recipe *recipe);
void enter_guards(Contributor *contributor, const Recipe *recipe); // Moves it to where they hold.
Value *term_of(Contributor *contributor, const Recipe *recipe);

// ---- contributors.c ----

// Scatters of one region whose indices agree, so that one set of loops serves them all.
typedef struct {
    const TilePhase *phase;
    const Box *box;
    Value *const *cell; // The coordinates within the box.
    const TileAccess *access;
    ARRAY(const Recipe *) recipes;
    ValueList variables, published;
    bool is_harmless;
} ScatterBundle;

// The loops over the contributors to a cell.
typedef struct {
    Value *limit;     // Unless it is null, the outermost loop stops here.
    Value *outermost; // That loop's counter, or null if there is no loop.
    Value *ordinal;   // It counts the iterations of them all.
} Tour;

// Opens the loops over the free indices, and gives the contributor within them.
Contributor each_contributor(Builder b, const ScatterBundle *bundle, Tour *tour);

// ---- gathers.c ----

typedef struct {
    TileAccess access;
    Recipe recipe;
} Scatter;

// The scatters of a phase, to any tiles, whose cells form the same box.
typedef struct {
    Box box;
    ARRAY(Scatter) scatters;
} Gather;

// A run of ops with no barrier among them, which all threads of a block reach.
struct TilePhase {
    Module *module;
    const Variation *variation;
    Aliases *aliases;
    BlockShape shape;
    Op *first, *end; // Its first op that holds a scatter, and the op before which it gathers.
    ARRAY(Gather) gathers;
};

typedef ARRAY(TilePhase *) TilePhaseList;

// The phases lie in `region`, the kernel's version for their shape.
void build_gathers(Module *module, Function *kernel, Region *region, TilePhaseList phases);

// ---- own_cells.c ----

// Within the region, replaces each tile in which every thread keeps to its own cells by variables.
void keep_own_cells_in_variables(Module *module, Function *kernel, Region *region,
                                 BlockShape shape);

#endif

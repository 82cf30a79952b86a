// blocks.h: a sparse Jacobian as a sum of small blocks, one for each iteration of each loop.
//
// Within an iteration it is known which loads of inputs each value depends on, so it gets one
// tangent for each of those and none for the rest. Wherever a value reaches an output, its tangents
// are written to a log as *terms*, beside the *keys* from which their rows and columns follow:
//
//     for r:                              for r:
//         q = k[r] * y[a[r]] * y[b[r]]        the same, and then
//         f[c[r]] += q              =>        terms = {k[r] * y[b[r]], k[r] * y[a[r]]}
//                                             keys = {a[r], b[r], c[r]}
//
// Iterations write different parts of the log, so they can run in lanes. Afterwards
// runtime/helpers/blocks.c adds each term to its slot, and looks the slots up again only if a key
// has changed.
//
// A value that one block writes and another reads, through an array or as a loop carries it, lies
// in a *cell*. The reader treats it as one more input, and the helper multiplies the two blocks'
// terms.
#ifndef ADC_TRANSFORM_BLOCKS_BLOCKS_H
#define ADC_TRANSFORM_BLOCKS_BLOCKS_H

#include "transform/derive/subject/subject.h"

// An input or an output: a run of floats that are consecutive columns or rows. An array that passes
// derivatives from one loop to another is a side too, and counts as an output that has no rows.
typedef struct {
    int space; // 0, or for such an array, its own number.
    bool is_output, is_result;
    int rank;           // Its place among the inputs, or among the outputs.
    const Type *scalar; // Of its floats.
    const Value *start; // The entry's argument that is it or points to it. Null for any other.
    int object;         // That it lies in, or -1 if there is none.
    const Field *field; // Null unless it is a member that lies within a struct,
    int64_t offset;     // and then its offset in the object.
} BlockSide;

typedef struct {
    const Subject *subject; // For forward mode.
    ARRAY(BlockSide) sides;
    bool strong_zero;
    // The outputs are a gradient. Only the lower triangle is wanted, and the outputs are not.
    bool is_hessian;
} BlockProblem;

typedef struct {
    // It takes the entry's arguments, the log, and the first row or column of each side.
    Function *function;
    int space_count;      // One for the rows, and one for each other side that is written.
    int name_count;       // How many of its reads and writes the log tells apart.
    const char *obstacle; // Why there is no function, as --explain words it.
} BlockFunction;

// A copy with its callees inlined and its short loops unrolled, so that local arrays are values.
Function *flatten_for_blocks(Logic *logic, Function *function);

BlockFunction build_block_function(Logic *logic, const BlockProblem *problem, const char *name);

#endif

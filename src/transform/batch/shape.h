// shape.h: what differs between the lanes when a region is run for several items side by side.
//
// A value is *uniform* if all the lanes that reach it agree on it, and otherwise *varying*. Memory
// that the region allocates, and whose every access is in plain sight, is *interleaved*: one block
// serves all lanes, with lanes in place of each varying scalar. Other memory keeps its layout, and
// each lane gets its own copy of what the region allocates.
#ifndef ADC_TRANSFORM_BATCH_SHAPE_H
#define ADC_TRANSFORM_BATCH_SHAPE_H

#include "analysis/program.h"

typedef struct CellClass CellClass;

// The tables are indexed by the numbering of the region's function.
typedef struct {
    Module *module;
    const Region *region;
    int width;
    BitSet varying;
    BitSet masked;      // The ops that some lanes may skip.
    CellClass **cells;  // What each pointer points to.
    bool is_of_threads; // The lanes are threads of a GPU, so each scalar becomes a plain array.
} Shape;

// Numbers `function`, which holds the region. `varying` lists the varying arguments.
Shape *find_shape(Module *module, Function *function, const Region *region, int width,
                  ValueList varying, bool is_masked);

bool is_varying(const Shape *shape, const Value *value);
bool is_masked(const Shape *shape, const Op *op);
bool diverges(const Shape *shape, const Op *op); // The lanes may take different ways through it.

// An IF with OP_VOLATILE is run whole for one lane after another.
static inline bool runs_in_turn(const Op *op) {
    return op->code == OP_IF && (op->flags & OP_VOLATILE);
}

// ---- interleave.c ----

void join_cells(Shape *shape, int value_count);
// Applies the rules of one op, given what is varying so far. Returns whether that changed a cell.
bool update_cells(Shape *shape, const Op *op);

bool expose_cell(const Shape *shape, const Value *value); // What it points to keeps its layout.

bool is_interleaved(const Shape *shape, const Value *pointer);
bool holds_lanes(const Shape *shape, const Value *pointer); // It is interleaved and varying.

// The type of a value's counterpart in one lane. Only that of an interleaved pointer changes.
const Type *type_in_lane(const Shape *shape, const Value *value);
const Field *interleaved_field(const Shape *shape, const Op *field);
// Of an interleaved block: the type of its elements, before and after.
const Type *block_element(const Shape *shape, const Value *pointer);
const Type *interleaved_element(const Shape *shape, const Value *pointer);

#endif

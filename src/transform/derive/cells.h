// cells.h: builds code that visits the floats and pointers within objects of a known type.
#ifndef ADC_TRANSFORM_DERIVE_CELLS_H
#define ADC_TRANSFORM_DERIVE_CELLS_H

#include "analysis/memory/layout.h"
#include "transform/derive/shadow.h"

// Two objects of one type, or the same cell of each. The second may be null.
typedef struct {
    Value *first, *second;
} Pair;

typedef struct CellVisitor CellVisitor;
struct CellVisitor {
    unsigned kinds; // Of CellKind; integers only for bytes. Function pointers are passed over.
    void (*visit)(const CellVisitor *visitor, Builder *b, Pair cells);
    int widths[2]; // Of the two objects: see shadow.h. That of primal memory is 1.
    // Null, or what visits a union whose members lay different cells over each other.
    void (*visit_overlay)(const CellVisitor *visitor, Builder *b, Pair unions);
};

// A visit that stores the second cell in the first.
void copy_cell(const CellVisitor *visitor, Builder *b, Pair cells);

// One that stores the second's derivatives in the first.
void pass_cell(const CellVisitor *visitor, Builder *b, Pair cells);
// One that adds them to the first.
void add_cell(const CellVisitor *visitor, Builder *b, Pair cells);
// One that clears the first.
void clear_cell(const CellVisitor *visitor, Builder *b, Pair cells);

void visit_cells(Builder *b, const CellVisitor *visitor, Pair objects);
// Visits the cells of `type` that lie wholly within the first `bytes`, even those that overlap.
void visit_by_offset(Builder *b, const CellVisitor *visitor, Pair objects, const Type *type,
                     int64_t bytes);
void visit_array(Builder *b, const CellVisitor *visitor, Pair starts, Value *count);

// `bytes` of memory, made of objects of type `element`.
typedef struct {
    Pair starts; // Pointers of any type.
    const Type *element;
    Value *bytes;
    Value *descending; // A condition under which to visit the last object first, or null.
    // Of CopyEnd, with the first of a pair as the destination. Objects that are not aligned are
    // visited in variables, and those that the visitor changes are then copied back.
    unsigned unaligned, changed;
} Block;

void visit_block(Builder *b, const CellVisitor *visitor, Block block);
void visit_bytes_from(Builder *b, const CellVisitor *visitor, Block block, Value *offset);

// bytes / size, if it is plain from how `bytes` was computed that this leaves no remainder.
Value *exact_count(Builder *b, Value *bytes, int64_t size);

#endif

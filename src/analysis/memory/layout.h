// layout.h: what the bytes of a COPY, FILL, CALLOC or REALLOC are made of.
#ifndef ADC_ANALYSIS_MEMORY_LAYOUT_H
#define ADC_ANALYSIS_MEMORY_LAYOUT_H

#include "analysis/memory/views.h"

typedef enum {
    LAYOUT_TYPED, // Objects of type `element`, one after another.
    LAYOUT_INTEGERS,
    LAYOUT_NUMBERS, // Integers, and floats of type `element` unless that is null, in any order.
    LAYOUT_MIXED,   // Those and pointers, in any order.
    LAYOUT_UNKNOWN,
} LayoutKind;

typedef struct {
    LayoutKind kind;
    const Type *element;
} Layout;

bool is_block_op(const Op *op); // It changes memory that is already there, as CALLOC does not.
// Of a block op, a load or a store. An op that has only one pointer gives that for both.
Value *destination_of(const Op *op);
Value *source_of(const Op *op);

Layout layout_of(const Views *views, const Op *op);

typedef struct {
    int64_t offset;
    const Type *type;
} Cell;

typedef ARRAY(Cell) CellList;

// The floats and pointers within a type. Those that the members of a union share come once.
CellList cells_of(Context *context, const Type *type);

// The array that a struct ends in if its length is left open, or null.
const Field *flexible_member(const Type *type);
// Whether that is plain from how `bytes` was computed.
bool is_multiple_of(const Value *bytes, int64_t size);

#endif

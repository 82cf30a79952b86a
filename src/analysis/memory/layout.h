// layout.h: what the bytes of a COPY, FILL, CALLOC or REALLOC are made of.
#ifndef ADC_ANALYSIS_MEMORY_LAYOUT_H
#define ADC_ANALYSIS_MEMORY_LAYOUT_H

#include "analysis/memory/views.h"

typedef enum {
    LAYOUT_TYPED, // Objects of type `element`, one after another.
    LAYOUT_INTEGERS,
    LAYOUT_NUMBERS, // Integers and floats, where only the running program knows which is which.
    LAYOUT_MIXED,   // Those and pointers.
} LayoutKind;

// The two ends of a copy.
typedef enum { END_DESTINATION = 1, END_SOURCE = 2 } CopyEnd;

typedef struct {
    LayoutKind kind;
    // In numbers and mixed blocks: a record whose unions hold different things by turns, or the
    // type of all the floats, which lie at aligned addresses. Null if neither is known.
    const Type *element;
    bool has_floats;
    unsigned unaligned;  // Of CopyEnd: those where an element may start at any address.
    bool hides_adjoints; // Too little is known of it for reverse mode to add them.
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
// Whether no union within the type lays a pointer over a float, or two floats askew.
bool has_definite_cells(Context *context, const Type *type);
bool overlays_floats(Context *context, const Type *type); // The union lays two floats askew.
// Whether the union's floats are just a `float` and a `double`, both at its start.
bool overlays_two_widths(Context *context, const Type *type);

// Whether it is the whole, or a member or a member's element at any depth. Both types are plain.
bool is_part_of(const Type *part, const Type *whole);
// The array that a struct ends in if its length is left open, or null.
const Field *flexible_member(const Type *type);
// Whether that is plain from how `bytes` was computed.
bool is_multiple_of(const Value *bytes, int64_t size);

#endif

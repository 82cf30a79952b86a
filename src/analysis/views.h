// views.h: the types through which a program sees each object, and so where it may pun.
#ifndef ADC_ANALYSIS_VIEWS_H
#define ADC_ANALYSIS_VIEWS_H

#include "analysis/points_to.h"

typedef enum {
    CELL_FLOAT = 1,
    CELL_INTEGER = 2,
    CELL_POINTER = 4,
    CELL_ANY = CELL_FLOAT | CELL_INTEGER | CELL_POINTER,
} CellKind;

typedef struct {
    const Type *type;      // Declared or first cast to, less any array around it. May be null.
    bool is_reinterpreted; // It is also seen as another type, or through a union.
    unsigned cells;        // Of CellKind: what is loaded from it, stored to it or declared in it.
    unsigned float_kinds;  // Bit k is set if a float of TypeKind k is among those.
} View;

typedef struct {
    const TypeTable *types;
    const PointsTo *points_to;
    View *objects;
} Views;

const Views *analyze_views(const Program *program, const PointsTo *points_to);

CellKind cell_kind(const Type *scalar);

// Whether an access through `address` may touch a cell that others treat as one of `other_kinds`.
bool may_pun(const Views *views, const Value *address, unsigned other_kinds);

bool may_hold_pointers(const Views *views, const Value *address);

// The type that repeats through the bytes of a COPY, FILL, CALLOC or REALLOC. Null if unknown.
const Type *block_element_type(const Views *views, const Op *op);

#endif

// views.h: the types through which a program sees each object, and so where it may pun.
#ifndef ADC_ANALYSIS_MEMORY_VIEWS_H
#define ADC_ANALYSIS_MEMORY_VIEWS_H

#include "analysis/memory/points_to.h"
#include "support/pointer_map.h"

typedef enum {
    CELL_FLOAT = 1,
    CELL_INTEGER = 2,
    CELL_POINTER = 4,
    CELL_ANY = CELL_FLOAT | CELL_INTEGER | CELL_POINTER,
} CellKind;

typedef struct {
    TypeList types;        // Declared first, then cast to; less any arrays around them.
    bool is_reinterpreted; // It is seen as several types, or through a union.
    bool is_storage;       // Copies leave things in it that the types of its pointers do not tell.
    bool is_stream;        // Values are packed into its bytes, and so may lie at any offset.
    // What it is declared as an array of, if it is cast to nothing else and is no buffer; or null.
    const Type *own_type;
    unsigned cells;       // Of CellKind: what is loaded from it, stored to it or declared in it.
    unsigned float_kinds; // Bit k is set if a float of TypeKind k is among those.
} View;

typedef struct {
    Context *context;
    TypeTable *types;
    const PointsTo *points_to;
    View *objects;
    PointerMap **type_uses;   // From a type to what is known of it while the views are gathered.
    PointerMap **joint_views; // From the objects of a pointer. Null until the views are complete.
} Views;

const Views *analyze_views(const Program *program, const PointsTo *points_to);

CellKind cell_kind(const Type *scalar);
const Type *innermost_type(const Type *type); // Less any arrays around it.
bool is_raw_type(const Type *type); // void and char say nothing about what lies behind a pointer.
bool has_cells(const Type *type);   // It holds a float or a pointer.
bool decays_array(const Op *cast);
Value *typed_pointer(const Value *pointer);          // As it was before casts to raw pointers.
const Type *type_before_casts(const Value *pointer); // What that pointer's type says lies there.
// The same, but `void` if it may lead to storage.
const Type *pointed_type(const Views *views, const Value *pointer);

// What the object is declared as an array of, or a new block is cast to. Null for mere bytes.
const Type *first_type(const Object *object);
const Type *sole_type(const View *view); // What the object is an array of, or null.

// Whether an access through `address` may touch a cell that others treat as one of `other_kinds`.
bool may_pun(const Views *views, const Value *address, unsigned other_kinds);

bool may_hold_pointers(const Views *views, const Value *address);
bool may_lead_to_stream(const Views *views, const Value *pointer);

#endif

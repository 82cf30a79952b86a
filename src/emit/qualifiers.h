// qualifiers.h: what C makes of declared types: which are the same, and which convert unasked.
#ifndef ADC_EMIT_QUALIFIERS_H
#define ADC_EMIT_QUALIFIERS_H

#include "ir/type.h"

// These treat an array's qualifiers and its elements' as one.
unsigned qualifiers_of(const Type *type);
const Type *unqualified(TypeTable *types, const Type *type);
const Type *element_of(TypeTable *types, const Type *sequence);

// The same kind of pointer or sequence, with another element type.
const Type *with_element(TypeTable *types, const Type *type, const Type *element);
bool is_flexible(const Type *type); // A struct that ends in an array of no length.

// The type with each variable-length array replaced by its element, as the IR sees it.
const Type *flattened(Context *context, TypeTable *types, const Type *type);

// The plain pointer type `target`, made to point to data as qualified as that of `source`.
const Type *pointer_like(TypeTable *types, const Type *target, const Type *source);
// The same for its address space alone.
const Type *in_space_of(TypeTable *types, const Type *target, const Type *source);
// A type that holds either of two values that have one plain type.
const Type *common_type(TypeTable *types, const Type *first, const Type *second);

// The next two overlook address spaces, which lowering has made agree.
bool is_same_type(const Type *first, const Type *second); // Typedef names aside.
// Whether assigning one pointer to the other needs no cast.
bool pointer_converts(const Type *from, const Type *to);
// Whether every value of one arithmetic type is a value of the other.
bool preserves_value(const Type *from, const Type *to);
// Whether C's arithmetic converts one to the other unasked, when it meets both.
bool is_promotion(const Type *from, const Type *to);

#endif

// truncation.h: what it means to run code in a narrower format, and values under such a choice.
#ifndef ADC_TRANSFORM_TRUNCATE_TRUNCATION_H
#define ADC_TRANSFORM_TRUNCATE_TRUNCATION_H

#include "ir/narrow.h"

typedef enum {
    TRUNCATE_OPERATIONS, // Arguments, results and memory hold ordinary values.
    TRUNCATE_MEMORY,     // Each float or double that is narrowed is a slot; see ops.def.
} TruncateMode;

typedef struct {
    Rounding rounding;
    TypeKind from; // The type to narrow, or TYPE_VOID for each that is wider than the format.
    TruncateMode mode;
    bool goes_through_f32; // A wider value is rounded twice. The format must fit f32.
    bool is_emulated;      // Even f32 is rounded by NARROW ops.
} Truncation;

bool is_narrowed(const Truncation *truncation, const Type *type);
bool is_encoded(const Truncation *truncation, const Type *type); // Its values are slots.
bool is_native(const Truncation *truncation); // The format is computed in as float or double.

// Each gives `value` itself unless its type is encoded.
Value *encode_value(Builder *b, const Truncation *truncation, Value *value);
Value *expand_value(Builder *b, const Truncation *truncation, Value *value);

// Whether the op makes something of the values of narrowed types, and does not just move them.
bool computes_in_format(const Truncation *truncation, const Op *op);
// Replaces such an op with one whose operands and results are rounded.
void narrow_operation(Module *module, const Truncation *truncation, Op *op);

#endif

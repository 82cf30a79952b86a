// narrow.h: the ops that convert to and from narrow formats.
#ifndef ADC_IR_NARROW_H
#define ADC_IR_NARROW_H

#include "ir/builder.h"
#include "ir/format.h"

// One kind of such op. Output has a helper for each that it uses.
typedef struct {
    Opcode code;
    Rounding rounding; // The mode of an op that only decodes is ROUND_NEAREST.
    TypeKind real;     // The type on the wide side: float or double.
} Narrowing;

typedef ARRAY(Narrowing) NarrowingList;

bool op_is_narrowing(const Op *op);
Rounding op_rounding(const Op *op);
Narrowing op_narrowing(const Op *op);

bool gives_code(Opcode code);
bool takes_code(Opcode code);
TypeKind code_type(Format format); // unsigned, or uint64_t for over 32 bits.

// `operands` are all but the last, which is the rounding.
Value *ir_narrowing(Builder *b, Narrowing narrowing, Value *const *operands);
Value *ir_narrow(Builder *b, Value *x, Rounding rounding);
// The float or double whose low bits are the code of `real`.
Value *slot_constant(Module *module, const Type *type, long double real, Rounding rounding);

#endif

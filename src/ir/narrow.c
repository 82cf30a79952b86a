// narrow.c: builds and reads the ops that carry a rounding.
#include "ir/narrow.h"

#include <float.h>
#include <math.h>

bool op_is_narrowing(const Op *op) { return op->code >= OP_NARROW && op->code <= OP_FROM_SLOT; }

Rounding op_rounding(const Op *op) {
    return numbered_rounding((int)LAST(op->operands)->value->integer);
}

Narrowing op_narrowing(const Op *op) {
    const Value *wide = takes_code(op->code) ? op_result(op) : op_operand(op, 0);
    return (Narrowing){op->code, op_rounding(op), lane_type(wide->type)->kind};
}

bool gives_code(Opcode code) { return code >= OP_ENCODE && code <= OP_ENCODE_SCALED; }
bool takes_code(Opcode code) { return code == OP_DECODE || code == OP_DECODE_SCALED; }

TypeKind code_type(Format format) { return format_bits(format) > 32 ? TYPE_UINT64 : TYPE_UNSIGNED; }

Value *ir_narrowing(Builder *b, Narrowing narrowing, Value *const *operands) {
    enum { MOST_OPERANDS = 4 };
    Opcode code = narrowing.code;
    if (takes_code(code) || code == OP_FROM_SLOT)
        narrowing.rounding.mode = ROUND_NEAREST;
    Value *all[MOST_OPERANDS] = {0};
    int count = op_info[code].operand_count;
    for (int i = 0; i < count - 1; i++)
        all[i] = operands[i];
    all[count - 1] = ir_int(b, rounding_number(narrowing.rounding));
    if (op_info[code].result == RESULT_SAME)
        return op_result(ir_op(b, code, count, all));
    TypeKind result = gives_code(code) ? code_type(narrowing.rounding.format) : narrowing.real;
    return ir_typed(b, code, ir_type(b, result), count, all);
}

Value *ir_narrow(Builder *b, Value *x, Rounding rounding) {
    return ir_narrowing(b, (Narrowing){OP_NARROW, rounding, x->type->kind}, &x);
}

// A code leaves the top bit clear, and may reach the exponent's field.
Value *slot_constant(Module *module, const Type *type, long double real, Rounding rounding) {
    uint64_t code = encode_real(real, rounding);
    Format slot = format_of(type);
    uint64_t one = UINT64_C(1) << slot.mantissa_bits;
    int binade = code < one ? 0 : (int)(code / one) - 1;
    long double least = type->kind == TYPE_FLOAT ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    return ir_real(module, type, ldexpl(least * (code - (uint64_t)binade * one), binade));
}

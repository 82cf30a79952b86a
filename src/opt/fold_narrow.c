// fold_narrow.c: rounds constants, and drops the rounding of what is rounded already.
#include "opt/fold.h"

#include "ir/narrow.h"

#include <math.h>

enum { MOST_VISITS = 32 };

// The choices and loop-carried values met so far are taken to be in the format, which proves it
// by induction if all that flows into them is.
typedef struct {
    Rounding rounding;
    const Value *assumed[MOST_VISITS];
    int count;
} Proof;

static bool is_in_format(Proof *proof, const Value *value);

static bool gives_format(Proof *proof, const Op *op) {
    Format format = proof->rounding.format;
    switch (op->code) {
    case OP_NARROW:
    case OP_NARROW_INEXACT:
    case OP_DECODE:
    case OP_FROM_SLOT:
        return is_same_format(op_rounding(op).format, format);
    case OP_NEG:
        return format.specials != SPECIALS_SIGN_NAN && is_in_format(proof, op_operand(op, 0));
    case OP_FABS:
        return is_in_format(proof, op_operand(op, 0));
    case OP_CONVERT:
        return format_fits(format, format_of(op_result(op)->type)) &&
               is_in_format(proof, op_operand(op, 0));
    default:
        return false;
    }
}

static bool is_in_format(Proof *proof, const Value *value) {
    if (!is_float(value->type))
        return false;
    if (ir_is_constant(value)) {
        long double rounded = round_real(value->real, proof->rounding);
        return rounded == value->real && !signbit(rounded) == !signbit(value->real);
    }
    for (int i = 0; i < proof->count; i++)
        if (proof->assumed[i] == value)
            return true;
    if (proof->count == MOST_VISITS)
        return false;
    proof->assumed[proof->count++] = value;
    Value *choices[2];
    if (ir_choices(value, choices))
        return is_in_format(proof, choices[0]) && is_in_format(proof, choices[1]);
    return value->kind == VALUE_RESULT && gives_format(proof, value->op);
}

static Value *fold_rounding(Builder *b, Value *x, Rounding rounding) {
    if (x->kind == VALUE_FLOAT)
        return ir_real(b->module, x->type, round_real(x->real, rounding));
    return is_in_format(&(Proof){.rounding = rounding}, x) ? x : NULL;
}

// The op that gives `value`, if it is a `code` for that format.
static const Op *made_by(const Value *value, Opcode code, Format format) {
    const Op *op = ir_defined_by(value, code);
    return op && is_same_format(op_rounding(op).format, format) ? op : NULL;
}

Value *fold_narrowing(Builder *b, const Op *op) {
    Narrowing narrowing = op_narrowing(op);
    Format format = narrowing.rounding.format;
    Value *x = op_operand(op, 0);
    if (op->code == OP_NARROW)
        return fold_rounding(b, x, narrowing.rounding);
    const Op *inner = made_by(x, op->code == OP_FROM_SLOT ? OP_TO_SLOT : OP_NARROW, format);
    if (inner && op->code == OP_FROM_SLOT)
        return ir_narrow(b, op_operand(inner, 0), op_rounding(inner));
    if (inner && op->code == OP_TO_SLOT)
        return ir_narrowing(b, (Narrowing){OP_TO_SLOT, op_rounding(inner), narrowing.real},
                            (Value *[]){op_operand(inner, 0)});
    return NULL;
}

// decisions.c: sorts floating ops into those that are exact, that round, and that jump.
#include "analysis/numbers/numbers.h"

#include "analysis/numbers/functions.h"
#include "ir/narrow.h"

static bool has_floats(const Value *value) { return is_float(lane_type(value->type)); }

static bool computes_from_floats(const Op *op) {
    if (op_class(op) > CLASS_COMPLEX)
        return false;
    return has_floats(op_operand(op, op->code == OP_SELECT));
}

bool op_decides(const Op *op) {
    if (!computes_from_floats(op))
        return false;
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
        return completes_rounding(op, op_operand(op, 0)) ||
               completes_rounding(op, op_operand(op, 1));
    case OP_COPYSIGN:
        return !ir_is_constant(op_operand(op, 1));
    case OP_CMUL:
    case OP_CDIV:
        return false;
    default: // Complex functions have branch cuts.
        return has_any_trait(op, MATH_WHOLE | MATH_JUMPS) || !has_floats(op_result(op)) ||
               op_is_narrowing(op) || op_class(op) == CLASS_COMPLEX;
    }
}

bool op_rounds(const Op *op) {
    switch (op->code) {
    case OP_FABS:
    case OP_FMAX:
    case OP_FMIN:
    case OP_GRAFT:
    case OP_NEG:
    case OP_SELECT:
        return false;
    default:
        return computes_from_floats(op) && has_floats(op_result(op));
    }
}

bool op_is_repeatable(const Op *op) { return op_is_pure(op) && !op_decides(op); }

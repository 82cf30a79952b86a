// fold_lanes.c: constants and identities of ops on lanes.
#include "opt/fold.h"

static Value *fold_lane(Builder *b, const Value *lanes, int index) {
    if (ir_is_constant(lanes))
        return ir_retyped(b->module, lanes, lanes->type->element);
    return ir_defined_by(lanes, OP_PACK) ? op_operand(lanes->op, index)
                                         : ir_operand_of(lanes, OP_SPLAT);
}

// The lanes that a PACK puts together again as they were, or null.
static Value *repacked(const Op *pack) {
    Value *whole = NULL;
    for (int i = 0; i < pack->operands.count; i++) {
        const Op *lane = ir_defined_by(op_operand(pack, i), OP_LANE);
        if (!lane || !ir_is_integer(op_operand(lane, 1), i) ||
            (whole && whole != op_operand(lane, 0)))
            return NULL;
        whole = op_operand(lane, 0);
    }
    return whole && whole->type == op_result(pack)->type ? whole : NULL;
}

static Value *fold_pack(Builder *b, const Op *pack) {
    for (int i = 1; i < pack->operands.count; i++)
        if (op_operand(pack, i) != op_operand(pack, 0))
            return repacked(pack);
    return ir_splat(b, op_operand(pack, 0), pack->operands.count);
}

static Value *fold_lanes_select(Builder *b, Value *condition, Value *first, Value *second) {
    if (ir_is_constant(condition))
        return ir_is_integer(condition, 1) ? first : second;
    if (first == second || second->kind == VALUE_UNDEFINED)
        return first;
    if (first->kind == VALUE_UNDEFINED)
        return second;
    if (ir_defined_by(condition, OP_NOT))
        return folded_select(b, op_operand(condition->op, 0), second, first);
    if (ir_defined_by(first, OP_SELECT) && op_operand(first->op, 0) == condition)
        return folded_select(b, condition, op_operand(first->op, 1), second);
    const Op *inner = ir_has_one_use(first) ? ir_defined_by(first, OP_SELECT) : NULL;
    if (inner && op_operand(inner, 2) == second && op_operand(inner, 0)->type == condition->type)
        return folded_select(b, folded_binary(b, OP_AND, condition, op_operand(inner, 0)),
                             op_operand(inner, 1), second);
    if (condition->type != first->type)
        return NULL;
    if (ir_is_integer(second, 0))
        return folded_binary(b, OP_AND, condition, first);
    return ir_is_integer(first, 1) ? folded_binary(b, OP_OR, condition, second) : NULL;
}

static Value *fold_lanes_conversion(Builder *b, Value *value, const Type *type) {
    if (value->type == type)
        return value;
    const Op *inner = ir_defined_by(value, OP_CONVERT);
    if (inner && op_operand(inner, 0)->type == type && is_integer(type->element) &&
        is_integer(value->type->element) && value->type->element->kind != TYPE_BOOL &&
        type_size(value->type) >= type_size(type))
        return op_operand(inner, 0);
    const Op *select = ir_defined_by(value, OP_SELECT);
    if (select && is_float(type->element) && ir_is_constant(op_operand(select, 1)) &&
        ir_is_constant(op_operand(select, 2))) {
        Value *if_true = folded_convert(b, op_operand(select, 1), type);
        return ir_select(b, op_operand(select, 0), if_true,
                         folded_convert(b, op_operand(select, 2), type));
    }
    if (!ir_is_constant(value) && !ir_defined_by(value, OP_SPLAT))
        return NULL;
    Value *scalar = folded_convert(b, fold_lane(b, value, 0), type->element);
    return ir_splat(b, scalar, lane_count(type));
}

Value *fold_lanes_op(Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *y = op_operand(op, op->operands.count - 1);
    const Type *type = op_result(op)->type;
    switch (op->code) {
    case OP_SPLAT:
        return ir_is_constant(x) ? ir_splat(b, x, lane_count(type)) : NULL;
    case OP_LANE:
        return fold_lane(b, x, (int)y->integer);
    case OP_PACK:
        return fold_pack(b, op);
    case OP_REDUCE:
        return ir_is_constant(x) && (type->kind == TYPE_BOOL || ir_is_real(x, 0)) ? ir_lane(b, x, 0)
                                                                                  : NULL;
    case OP_SELECT:
        return fold_lanes_select(b, x, op_operand(op, 1), y);
    case OP_CONVERT:
        return fold_lanes_conversion(b, x, type);
    default:
        if (type != x->type || op->results.count != 1)
            return NULL;
        if (type->element->kind == TYPE_BOOL)
            return op->code == OP_NOT || op->code == OP_AND || op->code == OP_OR
                       ? fold_logic_op(b, op)
                       : NULL;
        return is_float(type->element) ? fold_float_op(b, op) : NULL;
    }
}

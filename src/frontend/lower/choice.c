// choice.c: lowers the operators that evaluate only some of their operands: &&, || and ?:.
//
// Each becomes an IF with results, unless a statement expression gives an arm control flow of its
// own. Then the arms stay blocks of the graph, and their value goes through a variable.
#include "frontend/lower/lowering.h"

typedef struct {
    const CXCursor *expression; // Or null if the operand is known beforehand.
    Operand operand;
    BasicBlock *first, *last;
} Arm;

static Operand lower_arm_value(Lowering *lowering, const Arm *arm, const Type *type) {
    if (!arm->expression)
        return convert_operand(lowering, arm->operand, type);
    if (type->kind == TYPE_BOOL)
        return scalar_operand(lower_condition(lowering, *arm->expression));
    return convert_operand(lowering, lower_operand(lowering, *arm->expression), type);
}

static void store_arms(Lowering *lowering, const Arm arms[2], Value *variable) {
    for (int i = 0; i < 2; i++) {
        resume_block(lowering, arms[i].last);
        store_operand(lowering, variable, arms[i].operand);
    }
}

static Operand results_of(Lowering *lowering, Op *choice, Operand if_true, Operand if_false) {
    if (!if_true.lanes)
        return scalar_operand(
            ir_if_result(lowering->module, choice, if_true.value, if_false.value));
    Operand result = lane_operand(lowering, if_true.type);
    for (int i = 0; i < result.type->length; i++)
        result.lanes[i] =
            ir_if_result(lowering->module, choice, if_true.lanes[i], if_false.lanes[i]);
    return result;
}

static Op *join_as_op(Lowering *lowering, Value *condition, const Arm arms[2]) {
    Op *choice = ir_if(&lowering->b, condition);
    for (int i = 0; i < 2; i++)
        region_move_ops(arms[i].first->ops, choice->regions[i], choice->regions[i]->last);
    return choice;
}

static void join_as_blocks(Lowering *lowering, Value *condition, const Arm arms[2]) {
    BasicBlock *after = new_block(lowering);
    branch(lowering, condition, arms[0].first, arms[1].first, new_block(lowering));
    for (int i = 0; i < 2; i++) {
        resume_block(lowering, arms[i].last);
        jump(lowering, after, i == 0 ? new_block(lowering) : after);
    }
}

static Operand choose(Lowering *lowering, Value *condition, Arm arms[2], const Type *type) {
    if (condition->kind == VALUE_INTEGER)
        return lower_arm_value(lowering, &arms[!condition->integer], type);
    BasicBlock *start = lowering->block;
    for (int i = 0; i < 2; i++) {
        arms[i].first = new_block(lowering);
        start_block(lowering, arms[i].first);
        arms[i].operand = lower_arm_value(lowering, &arms[i], type);
        arms[i].last = lowering->block;
    }
    bool is_straight = arms[0].first == arms[0].last && arms[1].first == arms[1].last;
    Value *variable = NULL;
    if (type->kind == TYPE_RECORD || (!is_straight && type->kind != TYPE_VOID)) {
        resume_block(lowering, start);
        variable = new_variable(lowering, type, NULL);
        store_arms(lowering, arms, variable);
    }

    resume_block(lowering, start);
    if (is_straight) {
        Op *choice = join_as_op(lowering, condition, arms);
        if (!variable && type->kind != TYPE_VOID)
            return results_of(lowering, choice, arms[0].operand, arms[1].operand);
    } else {
        join_as_blocks(lowering, condition, arms);
    }
    return variable ? load_operand(lowering, variable) : void_operand(lowering);
}

Operand lower_logical(Lowering *lowering, CursorList operands, bool is_and) {
    Value *left = lower_condition(lowering, operands.items[0]);
    Arm arms[2] = {{0}};
    arms[!is_and].expression = &operands.items[1];
    arms[is_and].operand = scalar_operand(ir_bool(lowering->module, !is_and));
    return choose(lowering, left, arms, left->type);
}

// libclang shows `a ?: b` with `a` three times over.
Operand lower_conditional(Lowering *lowering, CXCursor expression) {
    CursorList operands = cursor_operands(lowering->context, expression);
    const Type *type = value_type(lowering, expression);
    Arm arms[2] = {{.expression = &operands.items[1]}, {.expression = &LAST(operands)}};
    if (operands.count == 3)
        return choose(lowering, lower_condition(lowering, operands.items[0]), arms, type);
    arms[0] = (Arm){.operand = lower_operand(lowering, operands.items[0])};
    return choose(lowering, truth_of(lowering, arms[0].operand), arms, type);
}

// pins.c: hides the operands and the result of each pinned op from the C compiler, which then has
// nothing to fuse or regroup it with.
//
//   i * dt - on > 0     =>     pin(pin(pin(i) * pin(dt)) - pin(on)) > 0
#include "opt/passes.h"

#include "analysis/numbers/numbers.h"
#include "ir/builder.h"

void pin_op(Op *op) {
    if (!op_rounds(op) && !op_decides(op))
        return;
    op->flags = (op->flags | OP_PINNED) & ~(unsigned)OP_RELAXED;
    if (op->code == OP_SUM)
        op->code = OP_ADD;
}

// A compiler may turn the divisions by one value into products, or merge the sine and cosine of one
// angle, and that depends on what else is near. So those operands get a pin of their own.
static bool needs_pin(const Op *op, int position) {
    const Value *operand = op_operand(op, position);
    if (!is_float(lane_type(operand->type)))
        return false;
    if (op->code == OP_DIV && position == 1)
        return true;
    return !ir_is_constant(operand) &&
           (!ir_defined_by(operand, OP_PIN) || op_class(op) == CLASS_LIBM);
}

static void pin_result(Module *module, Value *result) {
    Builder b = builder_after(module, result->op);
    Value *pinned = ir_unary(&b, OP_PIN, result);
    ir_replace_uses(result, pinned);
    op_set_operand(pinned->op, 0, result);
    result->name = NULL;
}

// CUDA has a function for each of these that is never fused, so the op keeps its flag for output.
static bool has_rounded_form(const Module *module, const Op *op) {
    return module->target.dialect == DIALECT_CUDA &&
           (op->code == OP_ADD || op->code == OP_SUB || op->code == OP_MUL) &&
           (op_result(op)->type->kind == TYPE_FLOAT || op_result(op)->type->kind == TYPE_DOUBLE);
}

void insert_pins(Module *module, Function *function) {
    FOR_EACH_NESTED_OP (op, function->body) {
        if (!(op->flags & OP_PINNED) || has_rounded_form(module, op))
            continue;
        op->flags &= ~(unsigned)OP_PINNED;
        Builder b = builder_before(module, op);
        for (int i = 0; i < op->operands.count; i++)
            if (needs_pin(op, i))
                op_set_operand(op, i, ir_unary(&b, OP_PIN, op_operand(op, i)));
        FOR_EACH (Value *const, result, op->results)
            if (is_float(lane_type((*result)->type)))
                pin_result(module, *result);
    }
}

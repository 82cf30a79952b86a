// type_blocks.c: has all users of a heap block go through its typed pointer, as the source did.
#include "opt/passes.h"

#include "ir/builder.h"

static void use_typed_pointer(Module *module, Op *allocation, Op *cast) {
    op_move(cast, allocation->parent, allocation->next);
    Value *typed = op_result(cast);
    FOR_EACH_USE (use, op_result(allocation)) {
        Op *user = use->user;
        Builder b = builder_before(module, user);
        if (user == cast)
            continue;
        bool tests_for_null = (user->code == OP_EQ || user->code == OP_NE) &&
                              ir_is_integer(op_operand(user, 1 - use->position), 0);
        if (tests_for_null)
            op_set_operand(user, 1 - use->position, ir_zero(module, typed->type));
        op_set_operand(user, use->position,
                       tests_for_null ? typed : ir_convert(&b, typed, use->value->type));
    }
}

bool type_blocks(Module *module, Function *function) {
    bool changed = false;
    FOR_EACH_NESTED_OP (op, function->body) {
        if (!op_is_allocation(op) || op_result(op)->type->element->kind != TYPE_VOID)
            continue;
        Op *cast = typing_cast(op_result(op));
        if (!cast || (cast == op->next && ir_has_one_use(op_result(op))))
            continue;
        use_typed_pointer(module, op, cast);
        changed = true;
    }
    return changed;
}

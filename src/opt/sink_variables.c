// sink_variables.c: moves each variable from the top of the body to where it was declared.
//
// That is its FORGET, if every access follows it within its region and no pointer to the variable
// is kept anywhere, since such a pointer might be used after the region ends.
#include "opt/passes.h"

static Op *find_declaration(const PointerUses *uses) {
    Op *first = NULL;
    FOR_EACH (const Use *, use, uses->others)
        if (!first || (*use)->user->index < first->index)
            first = (*use)->user;
    if (!first || first->code != OP_FORGET)
        return NULL;
    FOR_EACH (const Use *, use, uses->others)
        if (use_action(*use) == MEMORY_NONE || !op_ancestor_in((*use)->user, first->parent))
            return NULL;
    return first;
}

// Takes along the addresses that were computed ahead of the declaration.
static void move_variable(Op *variable, const PointerUses *uses, Op *declaration) {
    op_move(variable, declaration->parent, declaration);
    FOR_EACH (Op *, address, uses->addresses)
        if ((*address)->index < declaration->index)
            op_move(*address, declaration->parent, declaration);
    op_erase(declaration);
}

// Requires that no op is dead, so that every address leads to an access.
bool sink_variables(Module *module, Function *function) {
    OpList variables = region_ops_with(module->context, function->body, OP_VARIABLE);
    if (variables.count)
        ir_number(function->body);
    PointerUses uses = {0};
    bool changed = false;
    FOR_EACH (Op *, op, variables) {
        find_pointer_uses(module->context, op_result(*op), &uses);
        Op *declaration = find_declaration(&uses);
        if (declaration) {
            move_variable(*op, &uses, declaration);
            changed = true;
        }
    }
    return changed;
}

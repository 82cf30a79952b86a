// sink_variables.c: moves each variable from the top of the body to where it was declared.
//
// That is its FORGET, if every access follows it within its region and no pointer to the variable
// is kept anywhere, since such a pointer might be used after the region ends.
#include "opt/passes.h"

typedef struct {
    Context *context;
    OpList addresses; // Each comes after the op that gives its operand.
    OpList accesses;
} VariableUses;

static bool collect_uses(VariableUses *uses, const Value *pointer) {
    FOR_EACH_USE (use, pointer) {
        Op *op = use->user;
        if (use_action(use) != MEMORY_NONE) {
            PUSH(uses->context, uses->accesses, op);
            continue;
        }
        if (!op_moves_pointer(op))
            return false;
        PUSH(uses->context, uses->addresses, op);
        if (!collect_uses(uses, op_result(op)))
            return false;
    }
    return true;
}

static Op *find_declaration(const VariableUses *uses) {
    Op *first = NULL;
    FOR_EACH (Op *, access, uses->accesses)
        if (!first || (*access)->index < first->index)
            first = *access;
    if (!first || first->code != OP_FORGET)
        return NULL;
    FOR_EACH (Op *, access, uses->accesses)
        if (!op_ancestor_in(*access, first->parent))
            return NULL;
    return first;
}

// Takes along the addresses that were computed ahead of the declaration.
static void move_variable(Op *variable, const VariableUses *uses, Op *declaration) {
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
    VariableUses uses = {.context = module->context};
    bool changed = false;
    FOR_EACH (Op *, op, variables) {
        uses.addresses.count = uses.accesses.count = 0;
        if (!collect_uses(&uses, op_result(*op)))
            continue;
        Op *declaration = find_declaration(&uses);
        if (declaration) {
            move_variable(*op, &uses, declaration);
            changed = true;
        }
    }
    return changed;
}

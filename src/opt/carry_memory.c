// carry_memory.c: keeps a place that every iteration of a loop updates in a variable instead.
//
// Accumulations are summed from zero and added once after the loop. A place that is stored to is
// loaded before the loop and stored after it. Promotion then makes the variable a carried value.
#include "opt/passes.h"

#include "ir/builder.h"
#include "opt/motion.h"

static void redirect_accesses(LoopMemory *memory, const Op *access, Value *variable) {
    Place place = place_at(op_operand(access, 0));
    FOR_EACH_NESTED_OP (op, memory->loop->regions[0]) {
        bool is_moved =
            op->code == OP_ACCUMULATE || (access->code == OP_STORE && op_is_scalar_access(op));
        if (is_moved && accesses_place(op, &place))
            op_set_operand(op, 0, variable);
    }
}

static void carry(Module *module, LoopMemory *memory, const Op *access) {
    Value *address = op_operand(access, 0);
    const Type *type = address->type->element;
    bool is_sum = access->code == OP_ACCUMULATE;
    Builder b = builder_before(module, memory->loop);
    b.location = access->location;
    b.origin = access->origin;
    Value *variable = ir_variable(&b, type, is_sum ? "sum" : "value");
    ir_store(&b, variable, is_sum ? ir_zero(module, type) : ir_load(&b, address));
    redirect_accesses(memory, access, variable);
    b.next = memory->loop->next;
    ir_op(&b, access->code, 2, (Value *[]){address, ir_load(&b, variable)});
}

static bool is_candidate(const Op *op, const Op *loop) {
    if ((op->code != OP_STORE && op->code != OP_ACCUMULATE) || !op_is_plain(op))
        return false;
    const Value *address = op_operand(op, 0);
    return !ir_is_defined_within(address, loop) && !ir_defined_by(address, OP_VARIABLE);
}

// The loop's effects are gathered only once. An access that has been redirected is then still
// listed with its old place, which is safe: at worst a later candidate is not carried.
static bool carry_in_loop(Module *module, Aliases *aliases, Op *loop) {
    LoopMemory memory = {.loop = loop, .aliases = aliases};
    bool changed = false;
    for (const Op *op = loop->regions[0]->first; op && !may_exit(op); op = op->next) {
        if (is_candidate(op, loop) && can_carry_place(&memory, op)) {
            carry(module, &memory, op);
            changed = true;
        }
    }
    return changed;
}

bool carry_memory(Module *module, Function *function) {
    Aliases aliases = {.context = module->context};
    bool changed = false;
    FOR_EACH_NESTED_OP (op, function->body)
        if (op_is_loop(op) && loop_surely_runs(module->context, op))
            changed |= carry_in_loop(module, &aliases, op);
    return changed;
}

// guard_loops.c: puts a FOR under `if (lower < upper)` where that lets an op leave it.
//
// Within the guard the loop surely runs, so an address is valid before and after it, and a math
// function raises no exception that the loop would not have. Guards are only for what a C compiler
// could not move by itself: such a function, or an access of an innermost loop.
#include "opt/passes.h"

#include "ir/builder.h"
#include "opt/fold.h"
#include "opt/motion.h"

static bool writes_memory(LoopMemory *memory) {
    MemoryEffectList effects = loop_effects(memory);
    FOR_EACH (const MemoryEffect, effect, effects)
        if (effect->writes)
            return true;
    return false;
}

static bool could_leave(LoopMemory *memory, const Op *op) {
    if (!op_is_scalar_access(op) || !is_fixed_in(op_operand(op, 0), memory->loop))
        return false;
    return op->code == OP_LOAD ? writes_memory(memory) && is_load_unchanged(memory, op)
                               : can_carry_place(memory, op);
}

static bool is_invariant_call(const Op *loop, const Op *op) {
    return op_may_raise(op) && op_class(op) >= CLASS_HELPER && is_fixed_in(op_result(op), loop);
}

static bool gains_from_guard(Aliases *aliases, Op *loop) {
    if (loop_surely_runs(aliases->context, loop))
        return false;
    bool moves_accesses = !region_find_op(loop->regions[0], op_is_loop);
    LoopMemory memory = {.loop = loop, .aliases = aliases};
    for (const Op *op = loop->regions[0]->first; op && !may_exit(op); op = op->next)
        if (is_invariant_call(loop, op) || (moves_accesses && could_leave(&memory, op)))
            return true;
    return false;
}

// Does nothing if folding would take the guard away again.
static bool add_guard(Module *module, Op *loop) {
    Builder b = builder_replacing(module, loop);
    Value *runs = folded_binary(&b, OP_LT, op_operand(loop, 0), op_operand(loop, 1));
    if (!ir_defined_by(runs, OP_LT))
        return false;
    Op *guard = ir_if(&b, runs);
    op_move(loop, guard->regions[0], guard->regions[0]->last);
    for (int i = 0; i < loop->results.count; i++)
        ir_yield_from_arm(module, loop->parent, loop->results.items[i],
                          loop_carried(loop, i).initial);
    return true;
}

static bool loads_array_of_struct(Aliases *aliases, Op *loop) {
    LoopMemory memory = {.loop = loop, .aliases = aliases};
    for (const Op *op = loop->regions[0]->first; op && !may_exit(op); op = op->next)
        if (op->code == OP_LOAD && is_data_pointer(op_result(op)->type) &&
            struct_of_member(op_operand(op, 0)) && is_fixed_in(op_operand(op, 0), loop) &&
            is_load_unchanged(&memory, op))
            return true;
    return false;
}

// Around an inner loop, a guard would break up a nest that one tape could serve.
bool guard_member_loads(Module *module, Function *function) {
    Aliases aliases = {.context = module->context};
    bool changed = false;
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_FOR && !(op->flags & OP_WORKSHARED) &&
            !op_innermost_loop(op_enclosing(op)) && loads_array_of_struct(&aliases, op) &&
            !loop_surely_runs(module->context, op))
            changed |= add_guard(module, op);
    return changed;
}

bool guard_loops(Module *module, Function *function) {
    Aliases aliases = {.context = module->context};
    bool changed = false;
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_FOR && gains_from_guard(&aliases, op))
            changed |= add_guard(module, op);
    return changed;
}

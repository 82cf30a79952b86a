// motion.c: what the passes that move code out of loops need to know.
#include "opt/motion.h"

#include "analysis/loops/facts.h"
#include "analysis/loops/range.h"

bool may_exit(const Op *outer) {
    FOR_EACH_OP_FROM (op, outer)
        if (op->code == OP_CALL || op->code == OP_FAIL)
            return true;
    return false;
}

bool loop_surely_runs(Context *context, const Op *loop) {
    if (loop->code == OP_LOOP)
        return true;
    const Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    if (value_range(lower).high < value_range(upper).low)
        return true;
    Context *scratch = scratch_open(context);
    bool runs = known_orders(facts_at(scratch, loop), loop, lower, upper) == ORDER_LESS;
    scratch_close(scratch);
    return runs;
}

const Value *struct_of_member(const Value *address) {
    const Value *pointer = address;
    while (ir_defined_by(pointer, OP_FIELD) && !pointer->op->field->record->is_union)
        pointer = op_operand(pointer->op, 0);
    return pointer == address || ir_defined_by(pointer, OP_FIELD) ? NULL : pointer;
}

static bool may_end_lives(const Op *outer) {
    FOR_EACH_OP_FROM (op, outer)
        if ((op->code == OP_CALL && !op_is_exit(op)) || op->code == OP_REALLOC ||
            op_freed_block(op) || op_class(op) == CLASS_TAPE)
            return true;
    return false;
}

bool is_struct_at_hand(const Value *address, const Op *op) {
    enum { FURTHEST = 64 }; // In ops.
    const Value *pointer = struct_of_member(address);
    for (int left = pointer ? FURTHEST : 0; op && left > 0; left--) {
        bool is_around = !op->previous;
        op = is_around ? op_enclosing(op) : op->previous;
        if (op && op_is_scalar_access(op) && struct_of_member(op_operand(op, 0)) == pointer)
            return true;
        if (op && (!is_around || op_is_loop(op)) && may_end_lives(op))
            return false;
    }
    return false;
}

bool can_recompute(const Recomputation *rules, const Value *value, int depth) {
    if (value == rules->given || !ir_is_defined_within(value, rules->outer))
        return true;
    if (depth == 0 || value->kind != VALUE_RESULT || !rules->may_repeat(value->op))
        return false;
    for (int i = 0; i < value->op->operands.count; i++)
        if (!can_recompute(rules, op_operand(value->op, i), depth - 1))
            return false;
    return true;
}

bool is_fixed_in(const Value *value, const Op *loop) {
    enum { DEEPEST = 8 };
    return can_recompute(&(Recomputation){loop, op_is_pure, NULL}, value, DEEPEST);
}

Value *recompute_outside(Builder *b, Value *value, const Op *outer, ValueMap *map) {
    if (ir_is_defined_within(value, outer) && !value_map_find(map, value)) {
        for (int i = 0; i < value->op->operands.count; i++)
            recompute_outside(b, op_operand(value->op, i), outer, map);
        clone_op(b, value->op, map);
    }
    return value_map_get(map, value);
}

bool is_safe_on_integers(const Op *op) {
    return op_is_pure(op) && !op_may_trap(op) && is_integer(op_result(op)->type) &&
           is_integer(op_operand(op, 0)->type);
}

void replace_with_selects(Module *module, Op *branch) {
    Builder b = builder_replacing(module, branch);
    for (int arm = 0; arm < 2; arm++)
        region_move_ops(branch->regions[arm], branch->parent, branch);
    FOR_EACH (Value *const, result, branch->results) {
        int position = (*result)->position;
        ir_replace_uses(*result,
                        ir_select(&b, op_operand(branch, 0), op_yielded(branch, 0, position),
                                  op_yielded(branch, 1, position)));
    }
    op_erase(branch);
}

bool could_select_integers(const Op *branch, bool (*may_run_early)(const Op *op), int most_ops) {
    FOR_EACH (Value *const, result, branch->results)
        if (!is_integer((*result)->type))
            return false;
    for (int arm = 0; arm < 2; arm++)
        for (const Op *op = branch->regions[arm]->first; op->next; op = op->next)
            if (most_ops-- == 0 || !may_run_early(op))
                return false;
    return true;
}

MemoryEffectList loop_effects(LoopMemory *memory) {
    if (!memory->is_gathered)
        memory->effects = effects_within(memory->aliases, memory->loop);
    memory->is_gathered = true;
    return memory->effects;
}

bool is_load_unchanged(LoopMemory *memory, const Op *load) {
    Place place = place_at(op_operand(load, 0));
    return !(load->flags & OP_VOLATILE) &&
           !effects_may_write(memory->aliases, loop_effects(memory), &place);
}

// Accumulations commute with each other, wherever they land.
static bool is_compatible(const Op *access, const Place *place, const MemoryEffect *effect) {
    const Op *op = effect->op;
    if (!op_is_plain(op))
        return false;
    if (access->code == OP_ACCUMULATE)
        return op->code == OP_ACCUMULATE && effect->written.type == place->type;
    return op_is_scalar_access(op) &&
           is_same_place(effect->writes ? &effect->written : &effect->read, place);
}

bool can_carry_place(LoopMemory *memory, const Op *access) {
    Place place = place_at(op_operand(access, 0));
    MemoryEffectList effects = loop_effects(memory);
    FOR_EACH (const MemoryEffect, effect, effects)
        if (!is_compatible(access, &place, effect) &&
            effect_may_touch(memory->aliases, effect, &place))
            return false;
    return true;
}

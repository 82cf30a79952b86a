// promote.c: turns scalar variables that are only loaded and stored into SSA values.
//
// One walk in program order keeps each variable's current value. An IF gets a result, and a loop a
// carried value, for each variable that it writes and that outlives it; dead code removes those
// that nothing reads.
#include "opt/passes.h"

#include "ir/builder.h"

typedef struct {
    Op *variable;
    const Region *home; // No value of it enters or leaves this region.
    Value *value;       // At the point that the walk has reached.
    int last_write;     // The index of the latest write that `list_write` has seen.
} LocalSlot;

typedef ARRAY(LocalSlot *) LocalSlotList;

typedef struct {
    Module *module;
    Context *scratch;
    LocalSlot **slot_of;    // By the index of a variable, or of an access to it.
    LocalSlotList *written; // By the index of an IF or a loop.
} Promoter;

static const Type *slot_type(const LocalSlot *slot) {
    return op_result(slot->variable)->type->element;
}
static const char *slot_name(const LocalSlot *slot) { return op_result(slot->variable)->name; }

static bool is_promotable(const Op *variable) {
    FOR_EACH_USE (use, op_result(variable))
        if (!is_plain_access(use))
            return false;
    return !is_aggregate(op_result(variable)->type->element);
}

static bool region_spans(const Region *region, const Op *op) {
    return region->first->index <= op->index && op->index <= region->last->last_index;
}

static const Region *widen_to(const Region *region, const Op *op) {
    while (!region_spans(region, op))
        region = region->owner->parent;
    return region;
}

// The innermost region that holds every access, if it starts by overwriting the variable.
static const Region *find_home(const Op *variable) {
    const Op *first = NULL;
    const Region *home = NULL;
    FOR_EACH_USE (use, op_result(variable)) {
        home = home ? widen_to(home, use->user) : use->user->parent;
        if (!first || use->user->index < first->index)
            first = use->user;
    }
    if (!first)
        return variable->parent;
    bool overwrites = first->code == OP_FORGET || first->code == OP_STORE;
    return overwrites && first->parent == home ? home : widen_to(home, variable);
}

static void add_slot(Promoter *promoter, Op *variable) {
    LocalSlot *slot = NEW(promoter->scratch, LocalSlot);
    *slot = (LocalSlot){.variable = variable, .home = find_home(variable)};
    slot->value = ir_undefined(promoter->module, slot_type(slot));
    promoter->slot_of[variable->index] = slot;
    FOR_EACH_USE (use, op_result(variable))
        promoter->slot_of[use->user->index] = slot;
}

// Tells each IF and loop around the write that the variable's value may enter or leave it. Writes
// come in program order, so one that holds an earlier write knows already.
static void list_write(const Promoter *promoter, const Op *write, LocalSlot *slot) {
    const Op *home = slot->home->owner;
    for (const Op *owner = op_enclosing(write);
         owner && owner->index >= slot->last_write && (!home || home->index < owner->index);
         owner = op_enclosing(owner))
        PUSH(promoter->scratch, promoter->written[owner->index], slot);
    slot->last_write = write->index;
}

static void list_writes(const Promoter *promoter, const Region *body) {
    FOR_EACH_NESTED_OP (op, body)
        if (promoter->slot_of[op->index] && op->code != OP_LOAD)
            list_write(promoter, op, promoter->slot_of[op->index]);
}

static void assign(LocalSlot *slot, Value *value) {
    slot->value = ir_named(value, slot_name(slot));
}

static Value *accumulated(Module *module, Op *accumulate, Value *total) {
    Value *addend = op_operand(accumulate, 1);
    if (ir_is_real(total, 0))
        return addend;
    Builder b = builder_replacing(module, accumulate);
    return ir_binary(&b, OP_SUM, total, addend);
}

static void promote_access(Module *module, Op *op, LocalSlot *slot) {
    if (op->code == OP_LOAD)
        ir_replace_uses(op_result(op), slot->value);
    else if (op->code == OP_STORE)
        assign(slot, op_operand(op, 1));
    else if (op->code == OP_ACCUMULATE)
        assign(slot, accumulated(module, op, slot->value));
    else
        slot->value = ir_undefined(module, slot_type(slot));
    op_erase(op);
}

static void promote_region(Promoter *promoter, Region *region);

static void promote_branch(Promoter *promoter, Op *branch) {
    LocalSlotList slots = promoter->written[branch->index];
    Value **other = NEW_ARRAY(promoter->scratch, Value *, slots.count);
    for (int i = 0; i < slots.count; i++)
        other[i] = slots.items[i]->value;
    promote_region(promoter, branch->regions[0]);
    for (int i = 0; i < slots.count; i++) {
        Value *if_true = slots.items[i]->value;
        slots.items[i]->value = other[i];
        other[i] = if_true;
    }
    promote_region(promoter, branch->regions[1]);
    for (int i = 0; i < slots.count; i++) {
        LocalSlot *slot = slots.items[i];
        if (other[i] != slot->value)
            assign(slot, ir_if_result(promoter->module, branch, other[i], slot->value));
    }
}

static void promote_loop(Promoter *promoter, Op *loop) {
    LocalSlotList slots = promoter->written[loop->index];
    int first = loop->results.count;
    FOR_EACH (LocalSlot *, item, slots) {
        LocalSlot *slot = *item;
        slot->value =
            loop_add_carried(promoter->module, loop, slot->value, slot_name(slot)).argument;
    }
    promote_region(promoter, loop->regions[0]);
    for (int i = 0; i < slots.count; i++) {
        op_set_operand(loop->regions[0]->last, first + i, slots.items[i]->value);
        assign(slots.items[i], loop->results.items[first + i]);
    }
}

static void promote_region(Promoter *promoter, Region *region) {
    FOR_EACH_OP (op, region) {
        LocalSlot *slot = promoter->slot_of[op->index];
        if (op->code == OP_IF)
            promote_branch(promoter, op);
        else if (op_is_loop(op))
            promote_loop(promoter, op);
        else if (slot && op->code == OP_VARIABLE)
            slot->value = ir_undefined(promoter->module, slot_type(slot));
        else if (slot)
            promote_access(promoter->module, op, slot);
    }
}

static bool split_and_promote(Module *module, Context *scratch, Function *function) {
    OpList all = region_ops_with(scratch, function->body, OP_VARIABLE), variables = {0};
    bool changed = split_variables(module, all);
    if (changed)
        all = region_ops_with(scratch, function->body, OP_VARIABLE);
    FOR_EACH (Op *, variable, all)
        if (is_promotable(*variable))
            PUSH(scratch, variables, *variable);
    if (variables.count == 0)
        return changed;

    Numbering numbering = ir_number(function->body);
    Promoter promoter = {module, scratch, NEW_ARRAY(scratch, LocalSlot *, numbering.op_count),
                         NEW_ARRAY(scratch, LocalSlotList, numbering.op_count)};
    FOR_EACH (Op *, variable, variables)
        add_slot(&promoter, *variable);
    list_writes(&promoter, function->body);
    promote_region(&promoter, function->body);
    FOR_EACH (Op *, variable, variables)
        op_erase(*variable);
    return true;
}

bool promote_variables(Module *module, Function *function) {
    Context *scratch = scratch_open(module->context);
    bool changed = split_and_promote(module, scratch, function);
    scratch_close(scratch);
    return changed;
}

// sharing.c: lets a large general side be its own model, so that output stays of linear size.
//
//     if (x == 1)                    if (x != 1 || is_model)
//         y = 0;                         m = g(x);
//     else                 ->        if (x == 1)
//         y = g(x);                      y = is_model ? with_model(0, m) : 0;
//                                    else
//                                        y = m;
//
// Its guards then test `is_model`, which also holds within a larger side that runs as a model. What
// it stores as a model is put back.
#include "opt/fold.h"
#include "transform/derive/ties/model.h"
#include "transform/derive/ties/shortcuts.h"
#include "transform/derive/ties/tie.h"

static Value *new_flag(Builder *b, Shortcut shortcut) {
    Value *is_model = ir_binary(b, OP_OR, shortcut.is_tied, ir_bool(b->module, false));
    is_model->name = "is_model";
    FOR_EACH (Op *const, inner, shortcut.sharing->flags)
        if (ir_is_constant(op_operand(*inner, 1)) &&
            op_ancestor_in(*inner, shortcut.branch->regions[shortcut.general]))
            op_set_operand(*inner, 1, is_model);
    PUSH(b->module->context, shortcut.sharing->flags, is_model->op);
    return is_model;
}

static void move_side(const Model *model, Region *general) {
    Region *side = model->fork->regions[0];
    region_move_ops(general, side, side->last);
    for (int i = 0; i < general->last->operands.count; i++) {
        Value *value = op_operand(general->last, i);
        Value *moved = ir_if_result(model->module, model->fork, value,
                                    ir_undefined(model->module, value->type));
        moved->index = general->owner->results.items[i]->index;
        op_set_operand(general->last, i, moved);
    }
}

static void disarm_side(Model *model, SharedSides *sharing) {
    OpList ops = region_ops(model->context, model->fork->regions[0]);
    FOR_EACH (Op *const, op, ops)
        if (!pointer_set_has(sharing->guarded, *op) && disarm(model, *op))
            pointer_set_add(model->context, &sharing->guarded, *op);
}

// ---- Memory ----

static bool is_listed(ValueList addresses, const Value *address) {
    FOR_EACH (Value *const, listed, addresses)
        if (ir_is_spelled_alike(*listed, address))
            return true;
    return false;
}

// False unless the side writes only scalars whose addresses are known before it.
static bool find_written(const Model *model, Region *side, ValueList *addresses) {
    OpList ops = region_ops(model->context, side);
    FOR_EACH (Op *const, op, ops) {
        if ((*op)->code == OP_FORGET || !writes_outside(model, *op))
            continue;
        Value *address = op_operand(*op, 0);
        if ((*op)->code != OP_STORE || (*op)->flags ||
            !can_stand_in(*op, address, side, side->owner->parent))
            return false;
        if (!is_listed(*addresses, address))
            PUSH(model->context, *addresses, address);
    }
    return true;
}

static StandInList variables_for(Builder *b, ValueList addresses, const char *name) {
    StandInList stand_ins = {0};
    FOR_EACH (Value *const, address, addresses) {
        Value *copy = ir_variable(b, (*address)->type->element, name);
        PUSH(b->module->context, stand_ins, ((StandIn){.original = *address, .copy = copy}));
    }
    return stand_ins;
}

typedef enum { COPY_IN, COPY_BACK } Way;

static void copy_at_tie(Model *model, Builder b, Value *is_tied, StandInList stand_ins, Way way) {
    Builder tied = builder_if(&b, is_tied);
    FOR_EACH (const StandIn, stand_in, stand_ins) {
        Builder valid = where_valid(model, &tied, stand_in->original);
        Value *value = ir_load(&valid, way == COPY_IN ? stand_in->original : stand_in->copy);
        ir_store(&valid, way == COPY_IN ? stand_in->copy : stand_in->original, value);
    }
}

// Gives what the model left in the memory.
static StandInList undo_stores(Model *model, Value *is_tied, ValueList addresses) {
    Builder before = builder_before(model->module, model->fork);
    Builder after = builder_after(model->module, model->fork);
    StandInList kept = variables_for(&before, addresses, "kept");
    StandInList trials = variables_for(&before, addresses, "trial");
    copy_at_tie(model, before, is_tied, kept, COPY_IN);
    copy_at_tie(model, after, is_tied, trials, COPY_IN);
    copy_at_tie(model, after, is_tied, kept, COPY_BACK);
    return trials;
}

// ---- Lending ----

static void lend(Model *model, Shortcut shortcut, StandInList trials) {
    Region *special = shortcut.branch->regions[!shortcut.general];
    Builder b = builder_before(model->module, special->last);
    b.location = shortcut.branch->location;
    b = builder_if(&b, shortcut.is_tied);
    lend_memory(model, &b, trials);
    FOR_EACH (Value *const, result, shortcut.branch->results) {
        if (!is_float((*result)->type) || !is_active(model->tie->activity, *result))
            continue;
        int position = (*result)->position;
        Value *value = op_operand(special->last, position);
        Value *kept = with_model(model->tie, &b, value, model->fork->results.items[position]);
        kept = ir_if_result(model->module, b.region->owner, kept, value);
        kept->index = (*result)->index;
        op_set_operand(special->last, position, kept);
    }
}

bool share_general_side(Shortcut shortcut) {
    Tie *tie = shortcut.tie;
    Region *general = shortcut.branch->regions[shortcut.general];
    Model model = {tie, tie->module, .context = tie->context};
    if (!bitset_is_empty(&effects_of(tie->activity->effects, shortcut.branch)->frees) ||
        !inline_all_calls(&model, general))
        return false;
    claim_memory(&model, general);
    ValueList written = {0};
    if (!find_written(&model, general, &written))
        return false;
    Builder b = builder_before(tie->module, shortcut.branch);
    Value *is_taken = op_operand(shortcut.branch, 0);
    if (shortcut.general == 1)
        is_taken = folded_unary(&b, OP_NOT, is_taken);
    model.is_model = new_flag(&b, shortcut);
    model.fork = ir_if(&b, folded_binary(&b, OP_OR, is_taken, shortcut.is_tied));
    move_side(&model, general);
    disarm_side(&model, shortcut.sharing);
    lend(&model, shortcut, undo_stores(&model, shortcut.is_tied, written));
    return true;
}

// model_memory.c: lends a model's derivatives to the memory that it would have written.
//
// A model changes no value outside itself. Most stores become a test and a graft, in place:
//
//     y[i] = v    ->    y[i] = with_model(y[i], v)
//
// That will not do if the model reads the place again, or if the real side is yet to write it. The
// model then works on a copy, which is compared with the original after the real side has run.
#include "transform/derive/cells.h"
#include "transform/derive/ties/model.h"
#include "transform/derive/ties/tie.h"

enum { LARGEST_STAND_IN = 32768 }; // In bytes.

// ---- Redirecting ----

static Value *redirected(Builder *b, Value *pointer, StandIn stand_in) {
    if (ir_is_spelled_alike(pointer, stand_in.original))
        return stand_in.copy;
    if (!pointer->op || !op_moves_pointer(pointer->op) ||
        !is_aggregate(stand_in.copy->type->element))
        return pointer;
    Value *base = op_operand(pointer->op, 0), *moved = redirected(b, base, stand_in);
    if (moved == base || (moved == stand_in.copy && pointer->op->code == OP_INDEX))
        return pointer;
    Op *copy = duplicate_op(b, pointer->op);
    op_set_operand(copy, 0, moved);
    return op_result(copy);
}

// A pointer to a scalar may lead on to others, so only its loads and stores are moved.
void redirect_pointers(Module *module, OpList ops, StandIn stand_in) {
    bool is_whole =
        is_aggregate(stand_in.copy->type->element) || ir_defined_by(stand_in.original, OP_VARIABLE);
    FOR_EACH (Op *const, op, ops) {
        bool is_access = (*op)->code == OP_LOAD || (*op)->code == OP_STORE;
        int count = is_whole && !op_moves_pointer(*op) ? (*op)->operands.count : is_access;
        Builder b = builder_before(module, *op);
        for (int i = 0; i < count; i++)
            op_set_operand(*op, i, redirected(&b, op_operand(*op, i), stand_in));
    }
}

// ---- Choosing what to copy ----

static bool may_overlap(const Model *model, Place first, Place second) {
    return may_alias(&model->tie->aliases, &first, &second);
}

bool has_rival(const Model *model, const Op *write, ConstOpList rivals) {
    FOR_EACH (const Op *const, rival, rivals)
        if (may_overlap(model, memory_effect(write).written, memory_effect(*rival).written))
            return true;
    return false;
}

static bool is_listed(ConstOpList ops, const Op *op) {
    FOR_EACH (const Op *const, listed, ops)
        if (*listed == op)
            return true;
    return false;
}

static bool is_contested(const Model *model, const Op *write, RealWrites rivals) {
    ConstOpList others = {0};
    FOR_EACH (const Op *const, rival, rivals.all)
        if ((*rival)->code == OP_FREE || !is_listed(rivals.next, *rival))
            PUSH(model->context, others, *rival);
    return has_rival(model, write, others);
}

// The outermost array that an address is surely within, or else the address.
static Value *array_around(Value *address) {
    Value *found = address;
    for (Value *part = address; part->op && op_moves_pointer(part->op);) {
        part = op_operand(part->op, 0);
        const Type *type = part->type->element;
        if (type->kind == TYPE_ARRAY && type->length > 1 && type_size(type) <= LARGEST_STAND_IN)
            found = part;
    }
    return found;
}

// Moves the steps to an address out to the turn's own region, if they are members and constant
// subscripts. Returns whether it is then known there.
static bool hoist_address(Value *address, Region *region) {
    const Op *holder = ir_is_constant(address) ? NULL : ir_region_of(address)->owner;
    Op *top = holder ? op_ancestor_in(holder, region) : NULL;
    if (!top)
        return true;
    Op *op = address->op;
    if (!op || !op_moves_pointer(op) ||
        (op->code == OP_INDEX && !ir_is_constant(op_operand(op, 1))) ||
        !hoist_address(op_operand(op, 0), region))
        return false;
    op_move(op, region, top);
    return true;
}

static bool is_used_again(const Model *model, OpList ops, int position) {
    Value *address = op_operand(ops.items[position], 0), *array = array_around(address);
    for (int i = position + 1; i < ops.count; i++) {
        if (ops.items[i]->code != OP_LOAD && ops.items[i]->code != OP_STORE)
            continue;
        Value *other = op_operand(ops.items[i], 0);
        if (ir_is_spelled_alike(array, array_around(other)) &&
            may_overlap(model, place_at(address), place_at(other)))
            return true;
    }
    return false;
}

static StandIn copy_of(Model *model, Builder *b, Value *original) {
    Value *copy = ir_variable(b, original->type->element, "trial");
    ir_clear(b, copy);
    Builder valid = where_valid(model, b, original);
    ir_copy(&valid, copy, original);
    return (StandIn){.original = original, .copy = copy};
}

// The op of the turn that first gives this address, or else the turn's start.
static Op *first_to_give(Op *start, const Value *address) {
    for (Op *op = start; op; op = op->next)
        if (op->results.count == 1 && ir_is_spelled_alike(op_result(op), address))
            return op;
    return start;
}

// `first` may have been moved out of a later op, so its place in the list says nothing.
static OpList ops_after(Context *context, OpList ops, const Op *first) {
    PointerSet *earlier = NULL;
    for (const Op *op = first; op; op = op->previous)
        pointer_set_add(context, &earlier, op);
    OpList later = {0};
    FOR_EACH (Op *const, op, ops)
        if (!pointer_set_has(earlier, op_ancestor_in(*op, first->parent)))
            PUSH(context, later, *op);
    return later;
}

static StandIn add_stand_in(Model *model, Op *start, Value *address, OpList ops) {
    Op *first = first_to_give(start, address);
    Value *original = first == start ? address : op_result(first);
    Builder b = builder_after(model->module, first);
    StandIn stand_in = copy_of(model, &b, original);
    pointer_set_add(model->context, &model->own, stand_in.copy);
    redirect_pointers(model->module, ops_after(model->context, ops, first), stand_in);
    return stand_in;
}

// A subscript that a branch guards is not safe to use outside that branch.
bool can_stand_in(const Op *store, Value *original, const Region *side, Region *region) {
    bool is_guarded = op_enclosing(store)->code == OP_IF && store->parent != side;
    return !(is_guarded && place_at(original).index) && hoist_address(original, region);
}

static StandInList add_stand_ins(Model *model, Op *start, OpList ops, RealWrites rivals) {
    StandInList stand_ins = {0};
    for (int i = 0; i < ops.count; i++) {
        const Op *op = ops.items[i];
        if (op->code != OP_STORE || !writes_outside(model, op))
            continue;
        Value *original = array_around(op_operand(op, 0));
        bool is_needed = has_rival(model, op, rivals.all) || is_used_again(model, ops, i);
        if (!is_needed || !can_stand_in(op, original, start->parent, start->parent))
            continue;
        bool is_left_alone = is_contested(model, op, rivals);
        PUSH(model->context, stand_ins, add_stand_in(model, start, original, ops));
        LAST(stand_ins).is_contested = is_left_alone;
    }
    return stand_ins;
}

// ---- Lending ----

static void lend_to(Model *model, Builder *b, Value *address, Value *modelled) {
    Value *value = ir_load(b, address);
    value->index = modelled->index;
    Value *kept = with_model(model->tie, b, value, modelled);
    if (kept != value)
        ir_store(b, address, kept);
    model->lends |= kept != value;
}

// Other threads may add to the cell too, so the model adds zero with the derivative of its term.
static void lend_term(Model *model, Builder *b, const Op *op) {
    Value *term = op_operand(op, 1), *zero = ir_constant(b, term, -0.0L);
    Value *kept = with_model(model->tie, b, zero, term);
    if (kept != zero)
        op_set_operand(duplicate_op(b, op), 1, kept);
    model->lends |= kept != zero;
}

static bool writes_float(const Op *op) {
    OpAccess first = op_accesses(op).items[0];
    return first.is_scalar && (first.action & MEMORY_WRITE) && is_float(op_operand(op, 1)->type);
}

// Whether the model reads back an integer or a pointer that it would have written. A stale float
// only fails the test of agreement, but a stale subscript could crash.
static bool is_missed(const Model *model, const Op *write, OpList ops) {
    if (writes_float(write) || write->code == OP_FREE || write->code == OP_FORGET)
        return false;
    bool is_later = op_is_loop(op_enclosing(write));
    FOR_EACH (Op *const, op, ops) {
        is_later |= *op == write;
        if (is_later && (*op)->code == OP_LOAD && !is_float(op_result(*op)->type) &&
            have_same_base(op_operand(*op, 0), op_operand(write, 0)) &&
            may_overlap(model, memory_effect(write).written, place_at(op_operand(*op, 0))))
            return true;
    }
    return false;
}

static void disarm_write(Model *model, Op *write, RealWrites rivals) {
    if (writes_float(write) && !(write->flags & OP_VOLATILE) &&
        !has_rival(model, write, rivals.all)) {
        Builder b = builder_before(model->module, write);
        Builder valid = where_valid(model, &b, op_operand(write, 0));
        if (write->code == OP_STORE)
            lend_to(model, &valid, op_operand(write, 0), op_operand(write, 1));
        else
            lend_term(model, &valid, write);
    }
    op_erase(write);
}

static OpList with_nested_ops(Context *context, OpList tops) {
    OpList ops = {0};
    FOR_EACH (Op *const, top, tops)
        FOR_EACH_OP_FROM (op, *top)
            PUSH(context, ops, op);
    return ops;
}

StandInList disarm_turn(Model *model, const Builder *b, OpList tops, RealWrites rivals) {
    Builder first = *b;
    first.next = tops.count ? tops.items[0] : b->next;
    Op *start = ir_op(&first, OP_ANCHOR, 0, NULL);
    OpList ops = with_nested_ops(model->context, tops), writes = {0}, others = {0};
    StandInList stand_ins = add_stand_ins(model, start, ops, rivals);
    FOR_EACH (Op *const, op, ops) {
        OpList *list = writes_outside(model, *op) ? &writes : &others;
        PUSH(model->context, *list, *op);
        if (list == &writes && is_missed(model, *op, ops))
            model->refusal = "has side effects that it relies on";
    }
    FOR_EACH (Op *const, write, writes)
        disarm_write(model, *write, rivals);
    FOR_EACH (Op *const, op, others)
        disarm(model, *op);
    op_erase(start);
    return stand_ins;
}

typedef struct {
    CellVisitor visitor; // First, so that a visit can find the rest.
    Model *model;
} Lender;

static void lend_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    lend_to(((const Lender *)visitor)->model, b, cells.first, ir_load(b, cells.second));
}

void lend_memory(Model *model, Builder *b, StandInList stand_ins) {
    Lender lender = {{CELL_FLOAT, lend_cell, .widths = {1, 1}}, model};
    FOR_EACH (const StandIn, stand_in, stand_ins) {
        if (stand_in->is_contested || !type_holds_float(stand_in->copy->type->element))
            continue;
        Builder valid = where_valid(model, b, stand_in->original);
        visit_cells(&valid, &lender.visitor, (Pair){stand_in->original, stand_in->copy});
    }
}

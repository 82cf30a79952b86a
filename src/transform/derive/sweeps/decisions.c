// decisions.c: sees to it that the sweeps agree on each decision; see analysis/numbers/numbers.h.
//
// The second sweep takes a decision from the tape, unless its operands come back bit for bit. A
// loop that runs again has no tape of its first run. There the arithmetic that leads to a decision
// is pinned, in every copy of the loop. A callee is pinned as a whole.
#include "analysis/numbers/numbers.h"
#include "ir/comparison.h"
#include "opt/passes.h"
#include "transform/derive/sweeps/plan.h"

// ---- In the second sweep ----

static bool is_written(const Sweep *sweep, const Op *load) {
    const Effects *all = entry_effects(sweep->activity);
    return bitset_intersects(objects_of(sweep, op_operand(load, 0)), &all->clobbers);
}

// With -ffast-math, a compiler that sees where the other operand was computed may move a term of it
// into such a constant.
static bool has_threshold(const Op *op) {
    for (int i = 0; i < op->operands.count; i++)
        if (op_operand(op, i)->kind == VALUE_FLOAT && !ir_is_real(op_operand(op, i), 0))
            return true;
    return false;
}

static bool is_exact(const Sweep *sweep, const Op *decision, const Value *value, int depth) {
    if (!is_float(value->type) || !region_hiding(sweep, value))
        return true;
    if (value->kind == VALUE_ARGUMENT)
        return !value->region->owner && !has_threshold(decision);
    const Op *op = value->op;
    if (op->code == OP_LOAD)
        return !has_threshold(decision) ||
               (op->origin && op->origin->code == OP_LOAD && !is_written(sweep, op->origin));
    if (op_decides(op))
        return true;
    bool widens = op->code == OP_CONVERT && op_operand(op, 0)->type->kind < value->type->kind;
    if (!op_is_pure(op) || (op_rounds(op) && !widens) || depth == 0)
        return false;
    for (int i = 0; i < op->operands.count; i++)
        if (!is_exact(sweep, decision, op_operand(op, i), depth - 1))
            return false;
    return true;
}

bool is_decided_once(const Sweep *sweep, const Op *forward) {
    enum { DEEPEST = 4 };
    if (!op_decides(forward))
        return false;
    for (int i = 0; i < forward->operands.count; i++)
        if (!is_exact(sweep, forward, op_operand(forward, i), DEEPEST))
            return true;
    return false;
}

bool compares_inputs(const Sweep *sweep, const Op *op) {
    for (int i = 0; op_is_comparison(op) && i < op->operands.count; i++) {
        const Op *load = ir_defined_by(op_operand(op, i), OP_LOAD);
        if (load ? is_written(sweep, load) : !ir_is_constant(op_operand(op, i)))
            return false;
    }
    return op_is_comparison(op);
}

// ---- In a loop that runs again ----

// What the loop's decisions rest on.
typedef struct {
    FlowVisitor visitor;
    const Sweep *sweep;
    const Op *loop;
    BitSet values; // The floats among the loop's own, by index.
    BitSet objects;
    bool has_grown;
} Slice;

static void add_value(Slice *slice, const Value *value) {
    if (is_float(value->type) && ir_is_defined_within(value, slice->loop))
        slice->has_grown |= bitset_add(slice->sweep->context, &slice->values, value->index);
}

static void follow_flow(FlowVisitor *visitor, Value *from, Value *to) {
    Slice *slice = (Slice *)visitor;
    if (bitset_has(&slice->values, to->index))
        add_value(slice, from);
}

// Whether what the op gives or writes may jump with a float that it is given or reads.
static bool holds_decision(const Sweep *sweep, const Op *op, PointerSet **seen) {
    const Function *callee = defined_callee(op);
    if (callee && pointer_set_add(sweep->context, seen, callee))
        FOR_EACH_NESTED_OP (inner, callee->body)
            if (holds_decision(sweep, inner, seen))
                return true;
    if (!op->results.count || !is_integer(op_result(op)->type))
        return op_decides(op);
    if (op_is_load(op))
        return may_pun(sweep->activity->views, op_operand(op, 0), CELL_FLOAT);
    return op_decides(op) || (is_opaque_call(op) && op_result(op)->uses);
}

bool makes_decisions(const Sweep *sweep, const Op *loop) {
    PointerSet *seen = NULL;
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (holds_decision(sweep, op, &seen))
            return true;
    return false;
}

static bool gives_to_slice(const Slice *slice, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (bitset_has(&slice->values, (*result)->index))
            return true;
    return bitset_intersects(&effects_in(slice->sweep, op)->clobbers, &slice->objects);
}

static bool computes_for_itself(const Slice *slice, const Op *op) {
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = op_operand(op, i);
        if (value_set_has(&slice->values, operand) && !ir_defined_by(operand, OP_LOAD))
            return true;
    }
    return false;
}

static void add_op(Slice *slice, const Op *op) {
    const Sweep *sweep = slice->sweep;
    for (int i = 0; i < op->operands.count; i++)
        add_value(slice, op_operand(op, i));
    slice->has_grown |=
        bitset_unite(sweep->context, &slice->objects, &effects_in(sweep, op)->reads);
    step_of(sweep, op)->is_pinned |=
        op->code == OP_CALL || op_rounds(op) || computes_for_itself(slice, op);
}

void pin_decisions(const Sweep *sweep, const Op *loop) {
    Slice slice = {.visitor = {follow_flow}, .sweep = sweep, .loop = loop};
    OpList ops = region_ops(sweep->context, loop->regions[0]);
    FOR_EACH (Op *const, op, ops)
        if (holds_decision(sweep, *op, &(PointerSet *){NULL}))
            add_op(&slice, *op);
    while (slice.has_grown) {
        slice.has_grown = false;
        visit_flows(loop, &slice.visitor);
        for (int i = ops.count - 1; i >= 0; i--) {
            const Op *op = ops.items[i];
            if (op->region_count)
                visit_flows(op, &slice.visitor);
            else if (op->code != OP_YIELD && gives_to_slice(&slice, op))
                add_op(&slice, op);
        }
    }
}

bool is_pinned(const Sweep *sweep, const Op *source) {
    return sweep->key.is_pinned || step_of(sweep, source)->is_pinned || (source->flags & OP_PINNED);
}

// ---- Copies ----

static Function *pinned_copy(Copier *copier, Function *function) {
    Context *context = copier->module->context;
    Function *copy =
        clone_function(copier->module, function, format(context, "%s_pinned", function->name));
    copy->origin = ORIGIN_GENERATED;
    copy->comment = format(context, "%s, rounding alike on every run.", function->name);
    FOR_EACH_NESTED_OP (op, copy->body)
        pin_op(op);
    return copy;
}

static Function *pinned_callee(Copier *copier, const Op *call) {
    return defined_callee(call) ? copy_call_graph(copier, op_callee(call)) : op_callee(call);
}

// The Logic keeps one Copier, so that all derivatives share the pinned copies.
static void pin_with_callee(Logic *logic, Op *op) {
    static const MemoTable pinners = {sizeof(Copier)};
    pin_op(op);
    if (!defined_callee(op))
        return;
    Copier *pinner = memo_record(logic->memo, &pinners, MEMO_KEY(0));
    *pinner = (Copier){logic->module, pinned_copy, pinned_callee, .copies = pinner->copies};
    op_set_callee(logic->module, op, pinned_callee(pinner, op));
}

void pin_like(const Sweep *sweep, const Op *source, Op *copy) {
    if (is_pinned(sweep, source))
        pin_with_callee(sweep->logic, copy);
    for (int i = 0; i < source->region_count; i++) {
        Op *copied = copy->regions[i]->first;
        for (const Op *op = source->regions[i]->first; op; op = op->next, copied = copied->next)
            pin_like(sweep, op, copied);
    }
}

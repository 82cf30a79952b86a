// model.c: finds the memory that is a model's own, and what would keep it from running.
#include "transform/derive/ties/model.h"

#include "analysis/calls/model.h"
#include "ir/comparison.h"
#include "opt/fold.h"
#include "opt/passes.h"

enum { DEEPEST_CALL = 8 };

// ---- Opening ----

bool inline_all_calls(Model *model, Region *region) {
    int size = region_size(region);
    for (int depth = 0, is_done = false; !is_done; depth++) {
        is_done = true;
        OpList calls = region_ops_with(model->context, region, OP_CALL);
        FOR_EACH (Op *const, call, calls) {
            const Function *callee = defined_callee(*call);
            if (!callee || never_returns(callee) || is_constant_call(*call))
                continue;
            size += region_size(callee->body);
            if (depth == DEEPEST_CALL || size > LARGEST_MODEL)
                return false;
            inline_call(model->module, *call);
            is_done = false;
        }
    }
    return size <= LARGEST_MODEL;
}

// Drops the arms that the tie rules out, such as those for other special values.
static void prune(const Model *model, Region *region) {
    FOR_EACH_OP (op, region) {
        const Value *truth = op->code == OP_IF ? at_tie(model->tie, op_operand(op, 0)) : NULL;
        for (int i = 0; i < op->region_count; i++)
            prune(model, op->regions[i]);
        if (truth && truth->kind == VALUE_INTEGER)
            replace_with_region(op, op->regions[!truth->integer]);
    }
}

static bool is_used_only_in(const Value *pointer, const Region *first, const Region *second) {
    FOR_EACH_USE (use, pointer) {
        const Op *user = use->user;
        if (op_ancestor_in(user, first) || op_ancestor_in(user, second) || user->code == OP_FORGET)
            continue;
        if (!op_is_move(user) || !is_used_only_in(op_result(user), first, second))
            return false;
    }
    return true;
}

// Variables are declared at the top of their function, wherever they are used.
static void claim_variables(Model *model, Region *copy, const Region *original) {
    OpList ops = region_ops(model->context, copy);
    FOR_EACH (Op *const, op, ops) {
        for (int i = 0; i < (*op)->operands.count; i++) {
            const Op *variable = ir_defined_by(ir_before_moves(op_operand(*op, i)), OP_VARIABLE);
            if (!variable || op_ancestor_in(variable, copy) ||
                !is_used_only_in(op_result(variable), copy, original))
                continue;
            model->needs_copy |= op_innermost_loop(model->fork) != NULL;
            Builder b = builder_before(model->module, copy->first);
            Value *shared = op_result(variable);
            Value *own = ir_variable(&b, shared->type->element, shared->name);
            ir_clear(&b, own);
            redirect_pointers(model->module, ops, (StandIn){.original = shared, .copy = own});
        }
    }
}

void claim_memory(Model *model, const Region *side) {
    FOR_EACH_NESTED_OP (op, side) {
        if (op_is_allocation(op))
            pointer_set_add(model->context, &model->own, op_result(op));
        for (int i = 0; i < op->operands.count; i++) {
            const Value *base = ir_before_moves(op_operand(op, i));
            if (ir_defined_by(base, OP_VARIABLE) && is_used_only_in(base, side, side))
                pointer_set_add(model->context, &model->own, base);
        }
    }
}

static bool is_models_memory(const Model *model, Value *pointer) {
    Place place = whole_place(pointer);
    for (int i = 0; i < place.origin_count; i++)
        if (i == MOST_ORIGINS || !pointer_set_has(model->own, place.origins[i]))
            return false;
    return true;
}

bool writes_outside(const Model *model, const Op *op) {
    return memory_effect(op).writes && !is_models_memory(model, op_operand(op, 0));
}

// ---- What cannot be run ----

bool is_conditional_in(const Op *op, const Region *region) {
    for (; op->parent != region; op = op_enclosing(op))
        if (op_enclosing(op)->code == OP_IF)
            return true;
    return false;
}

bool is_singular_model(const Model *model, const Region *copy) {
    FOR_EACH_NESTED_OP (op, copy)
        for (int i = 0; i < op->operands.count && !is_conditional_in(op, copy); i++)
            if (is_active(model->tie->activity, op_operand(op, i)) &&
                passes_singularity(model->tie, op_operand(op, i)))
                return true;
    return false;
}

bool only_computes(const Op *call) {
    const Function *callee = op_callee(call);
    if (!callee || !is_constant_call(call) || !callee->body)
        return call_traits(call) & CALL_WRITES_NOTHING;
    FOR_EACH_NESTED_OP (op, callee->body)
        if (op->code == OP_CALL || op->code == OP_FAIL ||
            (memory_effect(op).writes && !ir_is_own_variable(op_operand(op, 0))))
            return false;
    return true;
}

// A model can leave out a call that only reports something. If the call is in a branch, NaN stands
// for its floating result.
static bool can_skip_call(const Model *model, const Op *call, const Region *copy) {
    FOR_EACH (Value *const, result, call->results)
        if ((*result)->uses && !(is_float((*result)->type) && is_conditional_in(call, copy)))
            return false;
    for (int i = 1; i < call->operands.count; i++)
        if (is_pointer(op_operand(call, i)->type) && is_models_memory(model, op_operand(call, i)))
            return false;
    return true;
}

static bool is_freed_in(const Value *block, const Region *copy) {
    FOR_EACH_NESTED_OP (op, copy)
        if (op->code == OP_FREE && ir_before_casts(op_operand(op, 0)) == block)
            return true;
    return false;
}

int64_t known_extent(Value *address) {
    const Value *base = place_at(address).base;
    bool is_object = base->kind == VALUE_GLOBAL || ir_defined_by(base, OP_VARIABLE);
    return is_object ? type_size(base->type->element) : 0;
}

// Whether the tested values choose a subscript of the address. A choice among whole pointers does
// not count, as it gives one that is valid or null.
static bool has_chosen_subscript(const Tie *tie, Value *address) {
    const Op *op = address->op;
    if (is_chosen(address))
        return has_chosen_subscript(tie, chosen_way(address, true)) ||
               has_chosen_subscript(tie, chosen_way(address, false));
    if (!op || !op_is_move(op))
        return is_chosen_by(tie, address);
    return (op->code == OP_INDEX && is_chosen_by(tie, op_operand(op, 1))) ||
           has_chosen_subscript(tie, op_operand(op, 0));
}

// A test may guard the end of a table, as `if (fraction != 0) y += fraction * t[i + 1]` does.
static bool may_overrun(const Model *model, const Op *op) {
    if (op->code == OP_LOAD || op->code == OP_STORE)
        return !known_extent(op_operand(op, 0)) &&
               has_chosen_subscript(model->tie, op_operand(op, 0));
    int count = op_class(op) == CLASS_MEMORY ? op->operands.count : 0;
    if (op_may_trap(op) && op->code != OP_CONVERT)
        count = 2;
    for (int i = 0; i < count; i++)
        if (is_chosen_by(model->tie, op_operand(op, i)))
            return true;
    return false;
}

static const char *refusal_for(const Model *model, const Op *op, const Region *copy) {
    switch (op->code) {
    case OP_CALL:
        return only_computes(op) || can_skip_call(model, op, copy)
                   ? NULL
                   : "makes a call that may have side effects";
    case OP_MALLOC:
    case OP_CALLOC:
    case OP_ALIGNED_ALLOC:
    case OP_REALLOC:
        if (op->code == OP_REALLOC || !is_freed_in(op_result(op), copy))
            return "allocates memory that outlives it";
        break;
    default:
        if (op_is_collective(op) || op_class(op) == CLASS_TAPE ||
            (op->code == OP_FETCH_ADD && op_result(op)->uses) ||
            (op->code == OP_LOAD && (op->flags & OP_VOLATILE) &&
             !is_models_memory(model, op_operand(op, 0))))
            return "has side effects that it relies on";
    }
    return may_overrun(model, op) ? "may run past the end of a table there" : NULL;
}

void open_model(Model *model, Region *copy, const Region *original) {
    prune(model, copy);
    if (!inline_all_calls(model, copy)) {
        model->refusal = "is recursive or too large";
        return;
    }
    prune(model, copy);
    claim_variables(model, copy, original);
    claim_memory(model, copy);
    FOR_EACH_NESTED_OP (op, copy) {
        model->needs_copy |= (op->flags & SHARING_FLAGS) != 0;
        if (!model->refusal)
            model->refusal = refusal_for(model, op, copy);
    }
}

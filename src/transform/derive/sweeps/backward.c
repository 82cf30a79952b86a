// backward.c: the reverse sweep: the adjoint of each op, last to first.
//
// A branch is taken the way it went and a loop is counted down. An anchor precedes each adjoint,
// marking where memory can be as it was just after the op.
#include "transform/derive/sweeps/searches.h"
#include "transform/derive/sweeps/segments/segments.h"
#include "transform/derive/sweeps/staging.h"

static Value *flag_within(const Sweep *sweep, Builder *b, const Value *result) {
    return is_conditional_within(sweep->usage, result) ? was_used(sweep, b, result) : NULL;
}

// Adds the adjoint of `from` to that of `to`, if `flag` is null or set.
static void pass_adjoint(Sweep *sweep, Builder *b, const Value *from, const Value *to,
                         Value *flag) {
    if (!value_map_find(&sweep->adjoints, from) || !is_active(sweep->activity, to))
        return;
    Builder guarded = builder_if(b, needs_use_flag(sweep->usage, to) ? flag : NULL);
    add_adjoint(sweep, &guarded, to, adjoint_of(sweep, &guarded, from));
}

static void reverse_branch(Sweep *sweep, Builder *b, const Op *op) {
    const SearchNest *search = search_through(sweep, op);
    bool hits_first = search && op_ancestor_in(search->hit->last, op->regions[0]);
    const Op *reverse =
        ir_if(b, search ? ir_bool(sweep->module, hits_first) : primal_of(sweep, op_operand(op, 0)));
    for (int i = 0; i < op->region_count; i++) {
        if (search && hits_first != (i == 0))
            continue;
        Builder arm = open_swept_region(sweep, b, op, reverse, i);
        FOR_EACH (Value *const, result, op->results)
            pass_adjoint(sweep, &arm, *result, op_yielded(op, i, (*result)->position),
                         flag_within(sweep, &arm, *result));
        sweep_backward(sweep, &arm, op->regions[i]);
    }
}

static Value *start_flag(const Sweep *sweep, Builder *b, Carried carried) {
    if (!carries_use_flag(sweep->usage, carried))
        return NULL;
    Value *flag = ir_variable(b, ir_type(b, TYPE_BOOL),
                              derived_name(sweep->context, "used", carried.argument->name));
    Value *is_used = flag_within(sweep, b, carried.result);
    ir_store(b, flag,
             is_used ? is_used
                     : ir_bool(sweep->module, is_active(sweep->activity, carried.result)));
    return flag;
}

RecurrenceList start_recurrences(Sweep *sweep, Builder *b, const Op *op) {
    RecurrenceList recurrences = {0};
    for (int i = 0; i < op->results.count; i++) {
        Carried carried = loop_carried(op, i);
        if (!is_active(sweep->activity, carried.argument) &&
            !is_active(sweep->activity, carried.result))
            continue;
        set_adjoint(sweep, b, carried.result, adjoint_of(sweep, b, carried.result));
        Value *flag = start_flag(sweep, b, carried);
        PUSH(sweep->context, recurrences, ((Recurrence){carried, flag}));
    }
    return recurrences;
}

void hand_over(Sweep *sweep, Builder *b, const Recurrence *recurrence, const Value *to) {
    pass_adjoint(sweep, b, recurrence->carried.result, to,
                 recurrence->flag ? ir_load(b, recurrence->flag) : NULL);
}

void carry_back(Sweep *sweep, Builder *b, const Recurrence *recurrence) {
    const Value *argument = recurrence->carried.argument;
    set_adjoint(sweep, b, recurrence->carried.result, adjoint_of(sweep, b, argument));
    if (!recurrence->flag)
        return;
    Value *is_used = needs_use_flag(sweep->usage, argument)
                         ? was_used(sweep, b, argument)
                         : ir_bool(sweep->module, is_active(sweep->activity, argument));
    ir_store(b, recurrence->flag, is_used);
}

static void reverse_loop(Sweep *sweep, Builder *b, const Op *op) {
    mark_phase(sweep, b, op, MARK_SEEDING);
    RecurrenceList recurrences = start_recurrences(sweep, b, op);
    mark_phase(sweep, b, op, MARK_REVERSE);
    find_search(sweep, op);
    Op *again =
        search_through(sweep, op) ? repeat_for_hits(sweep, b, op) : repeat_loop(sweep, b, op);
    Builder body = open_swept_region(sweep, b, op, again, 0);
    restage_tiles(sweep, op, again);
    FOR_EACH (const Recurrence, recurrence, recurrences)
        hand_over(sweep, &body, recurrence, recurrence->carried.next);
    sweep_backward(sweep, &body, op->regions[0]);
    FOR_EACH (const Recurrence, recurrence, recurrences)
        carry_back(sweep, &body, recurrence);
    mark_phase(sweep, b, op, MARK_END);
    FOR_EACH (const Recurrence, recurrence, recurrences)
        hand_over(sweep, b, recurrence, recurrence->carried.initial);
}

// The slope of |x| at 0 is 0, but the curvature of |x| * |x| needs it to be 1. So the adjoint goes
// on there as a zero that has its derivative.
static void lean_magnitude(Sweep *sweep, Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *seed = adjoint_of(sweep, b, op_result(op));
    Value *zero = ir_zero(sweep->module, seed->type);
    Value *is_at_kink = ir_binary(b, OP_EQ, primal_of(sweep, x), ir_constant(b, x, 0));
    add_adjoint(sweep, b, x, ir_binary(b, OP_GRAFT, zero, ir_select(b, is_at_kink, seed, zero)));
}

static void reverse_op(Sweep *sweep, Builder *b, const Op *op) {
    if (step_of(sweep, op)->treatment == TREAT_REDONE)
        redo_in_reverse(sweep, b, op);
    else if (step_of(sweep, op)->treatment == TREAT_CHECKPOINTED)
        reverse_checkpointed(sweep, b, op);
    else if (op->code == OP_IF)
        reverse_branch(sweep, b, op);
    else if (op_is_loop(op))
        reverse_loop(sweep, b, op);
    else if (op_is_collective(op))
        reverse_collective(sweep, b, op);
    else if (op->code == OP_CALL)
        reverse_call(sweep, b, op);
    else if (accesses_shadow(op))
        reverse_access(sweep, b, op);
    else if (works_on_bits(op))
        reverse_bits(sweep, b, op);
    else
        reverse_arithmetic(sweep, b, op);
    const Question *question = sweep->activity->question;
    if (op->code == OP_FABS && question->is_differentiated_again && !question->follows_enzyme)
        lean_magnitude(sweep, b, op);
}

static bool has_work(const Sweep *sweep, const Op *op) {
    if (!has_adjoint(sweep->activity, op) || step_of(sweep, op)->treatment == TREAT_FUSED ||
        step_of(sweep, op)->is_last_store)
        return false;
    FOR_EACH (Value *const, result, op->results)
        if (value_map_find(&sweep->adjoints, *result))
            return true;
    return writes_active_memory(sweep->activity, op) || step_of(sweep, op)->clears_shadow ||
           (sweep->key.is_replayed && !bitset_is_empty(&effects_in(sweep, op)->allocates));
}

static Value *guard_of(const Sweep *sweep, Builder *b, const Op *op) {
    if (!is_guarded(sweep->usage, op))
        return NULL;
    Value *guard = NULL;
    FOR_EACH (Value *const, result, op->results) {
        if (!value_map_find(&sweep->flags, *result))
            continue;
        Value *flag = was_used(sweep, b, *result);
        guard = guard ? ir_binary(b, OP_OR, guard, flag) : flag;
    }
    return guard;
}

void sweep_backward(Sweep *sweep, Builder *b, const Region *source) {
    FOR_EACH_OP_BACKWARD (op, source) {
        if (!has_work(sweep, op))
            continue;
        mark_phase(sweep, b, op, MARK_RELOADING);
        Builder located = after_anchor(sweep, b, op);
        Builder guarded = builder_if(&located, guard_of(sweep, &located, op));
        reverse_op(sweep, &guarded, op);
    }
}

// fold_loop.c: simplifies one FOR or LOOP, whose body has been folded.
#include "opt/fold.h"

#include "analysis/loops/facts.h"
#include "analysis/loops/range.h"

static void run_once(Op *loop) {
    if (loop->code == OP_FOR)
        ir_replace_uses(loop_counter(loop), op_operand(loop, 0));
    for (int i = 0; i < loop->results.count; i++)
        ir_replace_uses(loop_carried(loop, i).argument, loop_carried(loop, i).initial);
    replace_with_region(loop, loop->regions[0]);
}

static void skip(Op *loop) {
    for (int i = 0; i < loop->results.count; i++)
        ir_replace_uses(loop->results.items[i], loop_carried(loop, i).initial);
    op_erase(loop);
}

static bool fold_trip_count(Op *loop) {
    if (loop->code == OP_LOOP) {
        if (!ir_is_integer(loop_condition(loop), 0))
            return false;
        run_once(loop);
        return true;
    }
    Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    Offset first = split_offset(lower), end = split_offset(upper);
    bool is_comparable =
        first.base == end.base && (is_signed(lower->type) || (!first.base && first.offset >= 0));
    if (is_comparable && end.offset - first.offset == 1)
        run_once(loop);
    else if (lower == upper || value_range(lower).low >= value_range(upper).high)
        skip(loop);
    return !loop->parent;
}

static bool replace_if_used(Value *value, Value *replacement) {
    if (!value->uses)
        return false;
    ir_replace_uses(value, replacement);
    return true;
}

// `repeating` is what holds at the end of each iteration but the last.
static bool fold_unchanged(Module *module, FactList repeating, Carried carried) {
    const Op *yield = carried.argument->region->last;
    const Value *passed_on = resolve_choices(repeating, carried.next);
    bool never_changes = carried.next == carried.argument || carried.next == carried.initial;
    bool changed = never_changes && replace_if_used(carried.result, carried.initial);
    if (passed_on == carried.argument || passed_on == carried.initial ||
        known_truth(module, repeating, yield, passed_on) == carried.initial)
        changed |= replace_if_used(carried.argument, carried.initial);
    return changed;
}

// The value that an iteration ORs into a flag, if it is the same in each.
static Value *invariant_term(const Op *loop, Carried carried) {
    const Op *op =
        carried.next->type->kind == TYPE_BOOL ? ir_defined_by(carried.next, OP_OR) : NULL;
    for (int i = 0; op && i < 2; i++)
        if (op_operand(op, i) == carried.argument &&
            !ir_is_defined_within(op_operand(op, 1 - i), loop))
            return op_operand(op, 1 - i);
    return NULL;
}

// If a result is the same after one iteration as after many, computes it before the loop from
// whether the loop runs at all.
static bool close_result(Module *module, Op *loop, Carried carried) {
    Value *term = invariant_term(loop, carried);
    if (!carried.result->uses || (!term && ir_is_defined_within(carried.next, loop)))
        return false;
    Builder b = builder_replacing(module, loop);
    Value *runs = loop->code == OP_LOOP
                      ? ir_bool(module, true)
                      : folded_binary(&b, OP_LT, op_operand(loop, 0), op_operand(loop, 1));
    Value *result =
        term ? folded_binary(&b, OP_OR, carried.initial, folded_binary(&b, OP_AND, runs, term))
             : folded_select(&b, runs, carried.next, carried.initial);
    ir_replace_uses(carried.result, result);
    return true;
}

// Merges two carried values that have the same initial value and the same next value.
static bool merge_duplicate(const Op *loop, Carried carried) {
    int position = carried.result->position;
    FOR_EACH_USE (use, carried.next) {
        if (use->user != loop->regions[0]->last || use->position >= position)
            continue;
        Carried earlier = loop_carried(loop, use->position);
        if (earlier.initial != carried.initial ||
            (!earlier.argument->uses && !earlier.result->uses))
            continue;
        bool changed = replace_if_used(carried.result, earlier.result);
        return replace_if_used(carried.argument, earlier.argument) || changed;
    }
    return false;
}

bool fold_loop(Module *module, Op *loop) {
    if (fold_trip_count(loop))
        return true;
    FactList repeating = {0};
    if (loop->code == OP_LOOP)
        add_fact(module->context, &repeating, loop_condition(loop), true);
    bool changed = false;
    for (int i = 0; i < loop->results.count; i++) {
        changed |= fold_unchanged(module, repeating, loop_carried(loop, i));
        changed |= close_result(module, loop, loop_carried(loop, i));
        changed |= merge_duplicate(loop, loop_carried(loop, i));
    }
    return changed;
}

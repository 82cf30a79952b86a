// segments.c: builds the code that says which segment each round runs, and when it takes snapshots.
//
// Snapshots are spaced by the binomial rule, so every segment has one while they fit the budget. A
// loop of unknown length leaves them ever further apart, until it has ended for the first time.
// The last round leaves memory as it was before the loop, which is where the rest of the reverse
// sweep may undo stores from. What can be seen after the scope is put back at its end.
#include "transform/derive/sweeps/segments/segments.h"

#include "opt/fold.h"
#include "support/numbers.h"
#include "transform/derive/sweeps/buffers.h"
#include "transform/derive/sweeps/segments/rounds.h"
#include "transform/derive/sweeps/segments/stack.h"
#include "transform/derive/sweeps/segments/step_size.h"
#include "transform/derive/sweeps/snapshots.h"

enum {
    USUAL_BUDGET = 32 << 20,
    BUDGET_FOR_MOVING_PATCHES = 2 << 20, // These cost little, so a tape may as well fit the cache.
    SNAPSHOTS_IN_BUDGET = 16,            // The budget grows to hold this many,
    FINAL_STATES_IN_BUDGET = 8,          // and so many copies of all that the loop changes.
    SEGMENTS_IN_BUDGET = 8,
    FEWEST_SNAPSHOTS = 4,
    MOST_CUT_LOOPS = 4, // In one scope, as each lies within the rounds of the one before.
};

#define UNKNOWN_COUNT INT64_MAX

typedef struct {
    Sweep *sweep;
    const LongLoop *loop;
    Op *forward;
    bool is_counted;
    SnapshotStack *stack;
    IntList carried; // The position in the forward loop of each of the stack's variables.
    int period;      // Swapped pointers are back in place after so many steps.
    Rounds rounds;

    StepRange range;               // Of the whole loop, if it is counted.
    Value *steps, *length, *slots; // In the loop; in a segment; how many snapshots there may be.

    // Variables.
    Value *segment; // The one that the state is at the start of.
    Value *pending; // How many are not reversed yet.
    Value *due;     // The segment that gets the next snapshot.
    Value *top, *spare;
    Value *needs_final; // What the forward sweep leaves has to be put back at the end.
} Segmenter;

static Value *count(Builder *b, int64_t number) {
    return ir_integer(b->module, ir_type(b, TYPE_INT64), number);
}

static Value *as_unsigned(Builder *b, Value *value) {
    return folded_convert(b, value, ir_type(b, TYPE_UINT64));
}

static Value *as_count(Builder *b, Value *value) {
    return folded_convert(b, value, ir_type(b, TYPE_INT64));
}

static Value *scaled(Builder *b, Opcode code, Value *value, int64_t number) {
    return folded_binary(b, code, value, ir_constant(b, value, (long double)number));
}

static Value *at_least(Builder *b, Value *value, int64_t number) {
    return folded_maximum(b, value, ir_constant(b, value, (long double)number));
}

static Value *step_by(Builder *b, Value *variable, int change) {
    Value *value = folded_offset(b, ir_load(b, variable), change);
    ir_store(b, variable, value);
    return value;
}

static Builder builder_ahead_of(const Segmenter *segmenter, Op *op) {
    Builder b = builder_before(segmenter->sweep->module, op);
    b.location = segmenter->loop->source->location;
    return b;
}

// ---- Steps ----

// A counter of 64 bits may have a range that is wider than a signed difference.
static Value *widened_counter(Builder *b, Value *value) {
    return type_size(value->type) < (int64_t)sizeof(int64_t) ? as_count(b, value)
                                                             : as_unsigned(b, value);
}

static Value *counter_after(const Segmenter *segmenter, Builder *b, Value *steps) {
    bool is_downward = segmenter->forward->flags & OP_DOWNWARD;
    Value *start =
        widened_counter(b, is_downward ? segmenter->range.upper : segmenter->range.lower);
    Value *moved = folded_binary(b, is_downward ? OP_SUB : OP_ADD, start,
                                 folded_convert(b, steps, start->type));
    return folded_convert(b, moved, segmenter->range.lower->type);
}

// The counter's range for the steps [first, end), or as many of them as there are.
static StepRange range_of_steps(const Segmenter *segmenter, Builder *b, Value *first, Value *end) {
    if (!segmenter->is_counted)
        return (StepRange){0};
    Value *from = counter_after(segmenter, b, first);
    Value *to = counter_after(segmenter, b, folded_minimum(b, end, segmenter->steps));
    return segmenter->forward->flags & OP_DOWNWARD ? (StepRange){to, from} : (StepRange){from, to};
}

static StepRange range_of_segments(const Segmenter *segmenter, Builder *b, Value *first,
                                   Value *end) {
    Value *first_step = ir_mul(b, first, segmenter->length);
    return range_of_steps(segmenter, b, first_step, ir_mul(b, end, segmenter->length));
}

static void count_steps(Segmenter *segmenter, Builder *b) {
    StepRange range = segmenter->range;
    Value *lower = widened_counter(b, range.lower);
    Value *steps = as_count(b, folded_binary(b, OP_SUB, widened_counter(b, range.upper), lower));
    Value *runs = folded_binary(b, OP_LT, range.lower, range.upper);
    segmenter->steps = ir_named(folded_select(b, runs, steps, count(b, 0)), "steps");
}

// ---- Planning ----

static Value *choose_budget(const Segmenter *segmenter, Builder *b, Value *state_bytes) {
    const SnapshotStack *stack = segmenter->stack;
    if (b->module->tape_budget)
        return ir_constant(b, state_bytes, (long double)b->module->tape_budget);
    Value *budget = scaled(b, OP_MUL, state_bytes, SNAPSHOTS_IN_BUDGET);
    if (has_parts(stack, PARTS_VARYING)) {
        Value *changed = snapshot_bytes(stack, b, segmenter->range);
        budget = folded_maximum(b, budget, scaled(b, OP_MUL, changed, FINAL_STATES_IN_BUDGET));
    }
    return ir_named(
        at_least(b, budget, is_all_moving(stack) ? BUDGET_FOR_MOVING_PATCHES : USUAL_BUDGET),
        "budget");
}

// Sets the length of a segment and the number of slots, and gives the number of segments.
static Value *plan_segments(Segmenter *segmenter, Builder *b, StepSize size) {
    StepRange first_step = range_of_steps(segmenter, b, count(b, 0), count(b, 1));
    Value *state = ir_named(snapshot_bytes(segmenter->stack, b, first_step), "state_bytes");
    Value *budget = choose_budget(segmenter, b, state);
    Value *guess =
        folded_binary(b, OP_MUL, scaled(b, OP_DIV, state, sizeof(double)), size.bytes_per_cell);
    Value *step = ir_named(at_least(b, folded_maximum(b, size.bytes, guess), 1), "step_bytes");
    segmenter->slots =
        at_least(b, as_count(b, folded_binary(b, OP_DIV, budget, state)), FEWEST_SNAPSHOTS);

    Value *fit = ir_named(as_count(b, folded_binary(b, OP_DIV, budget, step)), "steps_that_fit");
    int parts = segmenter->is_counted ? SEGMENTS_IN_BUDGET : 1; // The first may be the only one.
    Value *periods = at_least(b, scaled(b, OP_DIV, fit, (int64_t)parts * segmenter->period), 1);
    segmenter->length = scaled(b, OP_MUL, periods, segmenter->period);
    if (!segmenter->is_counted)
        return count(b, UNKNOWN_COUNT);
    Value *steps = at_least(b, segmenter->steps, 1);
    segmenter->length = ir_select(b, folded_binary(b, OP_LE, steps, fit), steps, segmenter->length);
    segmenter->length->name = "segment_length";
    segmenter->length->op->flags = OP_SEGMENTING;
    return folded_offset(
        b, folded_binary(b, OP_DIV, folded_offset(b, steps, -1), segmenter->length), 1);
}

static void add_carried(Segmenter *segmenter, Builder *b, int position) {
    Context *context = segmenter->sweep->context;
    const Value *argument = loop_carried(segmenter->forward, position).argument;
    PUSH(context, segmenter->stack->variables, ir_variable(b, argument->type, argument->name));
    PUSH(context, segmenter->carried, position);
}

// The forward loop carries the source's values, then their shadows, then what its tape needs. Each
// segment starts with the swapped pointers in their first places.
static void find_carried(Segmenter *segmenter, Builder *b) {
    const Op *source = segmenter->loop->source;
    int next_shadow = source->results.count;
    for (int i = 0; i < source->results.count; i++) {
        int cycle = swap_cycle(segmenter->sweep->context, source, i).count;
        int shadow = carries_shadow(segmenter->sweep, source, i) ? next_shadow++ : -1;
        if (cycle)
            segmenter->period *= cycle / (int)common_divisor(cycle, segmenter->period);
        if (!cycle)
            add_carried(segmenter, b, i);
        if (!cycle && shadow >= 0)
            add_carried(segmenter, b, shadow);
    }
}

static void declare_variables(Segmenter *segmenter, Builder *b) {
    const Type *number = ir_type(b, TYPE_INT64), *pointer = segmenter->stack->pointer;
    segmenter->rounds = declare_rounds(b);
    segmenter->segment = ir_variable_with(b, number, count(b, 0), "segment");
    segmenter->pending = ir_variable_with(b, number, count(b, 0), "pending");
    segmenter->due = ir_variable_with(b, number, count(b, 0), "next_snapshot");
    segmenter->spare = ir_variable_with(b, number, count(b, 0), "spare");
    segmenter->top = ir_zeroed_variable(b, pointer, "top");
}

// ---- Snapshots ----

// Half of the slots are kept back for the way down.
static Value *growing_stride(const Segmenter *segmenter, Builder *b, Value *segment, Value *spare) {
    Value *usable = ir_sub(b, spare, scaled(b, OP_DIV, segmenter->slots, 2));
    Value *share = ir_div(b, ir_add(b, segment, segment), at_least(b, usable, 1));
    return ir_select(b, ir_compare_with_zero(b, OP_GT, usable), folded_offset(b, share, 1),
                     ir_sub(b, count(b, UNKNOWN_COUNT), segment));
}

// After the snapshot of `segment`, which is on top.
static Value *schedule_next(const Segmenter *segmenter, Builder *b, Value *segment) {
    Value *pending = ir_load(b, segmenter->pending), *spare = ir_load(b, segmenter->spare);
    Value *is_known =
        segmenter->is_counted ? NULL : ir_binary(b, OP_NE, pending, count(b, UNKNOWN_COUNT));
    Builder then = builder_if(b, is_known);
    Value *stride = snapshot_stride(&then, ir_sub(&then, pending, segment), spare);
    if (is_known) {
        Op *branch = then.region->owner;
        Builder otherwise = builder_within(b, branch->regions[1]);
        stride = ir_if_result(b->module, branch, stride,
                              growing_stride(segmenter, &otherwise, segment, spare));
    }
    Value *due = ir_add(b, segment, stride);
    ir_store(b, segmenter->due, due);
    return due;
}

// A segment that is about to be reversed needs no snapshot, so the one before covers its patches.
static void push_if_due(const Segmenter *segmenter, Builder *b, Value *segment) {
    Value *pending = ir_load(b, segmenter->pending), *last = folded_offset(b, pending, -1);
    Value *is_due = ir_binary(b, OP_EQ, segment, ir_load(b, segmenter->due));
    Builder then = builder_if(b, ir_binary(b, OP_AND, is_due, ir_binary(b, OP_LT, segment, last)));
    Value *record = snapshot_above(segmenter->stack, &then, ir_load(&then, segmenter->top));
    ir_store(&then, segmenter->top, record);
    step_by(&then, segmenter->spare, -1);
    ir_store(&then, ir_field_at(&then, record, RECORD_SEGMENT), segment);
    Value *due = schedule_next(segmenter, &then, segment);
    Value *end = ir_select(&then, ir_binary(&then, OP_LT, due, last), due, pending);
    save_state(segmenter->stack, &then, record, range_of_segments(segmenter, &then, segment, end),
               PARTS_ALL);
}

static Builder where_set(Builder *b, Value *variable, Value **record) {
    *record = ir_load(b, variable);
    return builder_if_nonzero(b, *record);
}

// The first snapshot stays to the end.
static void pop_if_spent(const Segmenter *segmenter, Builder *b, Value *top, Value *pending) {
    Value *start = ir_load(b, ir_field_at(b, top, RECORD_SEGMENT));
    Value *is_spent = ir_binary(b, OP_EQ, start, pending);
    Builder then =
        builder_if(b, ir_binary(b, OP_AND, is_spent, ir_compare_with_zero(b, OP_GT, start)));
    restore_state(segmenter->stack, &then, top, PARTS_VARYING);
    ir_store(&then, segmenter->top, ir_load(&then, ir_field_at(&then, top, RECORD_BELOW)));
    step_by(&then, segmenter->spare, 1);
}

static void go_back(const Segmenter *segmenter, Builder *b) {
    Value *pending = step_by(b, segmenter->pending, -1), *top = NULL;
    ir_store(b, segmenter->rounds.goes_on, ir_compare_with_zero(b, OP_GT, pending));
    Builder then = where_set(b, segmenter->top, &top);
    pop_if_spent(segmenter, &then, top, pending);
    top = ir_load(&then, segmenter->top);
    restore_state(segmenter->stack, &then, top, PARTS_ALL);
    Value *segment = ir_load(&then, ir_field_at(&then, top, RECORD_SEGMENT));
    ir_store(&then, segmenter->segment, segment);
    schedule_next(segmenter, &then, segment);
}

// ---- One segment ----

// A loop that ends within its first segment has no use for the snapshot that it has left.
static void stop_after_segment(const Segmenter *segmenter, Builder *after, Value *segment) {
    Module *module = after->module;
    Op *loop = segmenter->forward;
    Value *condition = loop_condition(loop);
    Carried steps = loop_add_carried(module, loop, count(after, 0), "steps");
    Carried has_more = loop_add_carried(module, loop, ir_bool(module, true), "has_more");
    Builder end = builder_ahead_of(segmenter, loop->regions[0]->last);
    Value *next = folded_offset(&end, steps.argument, 1);
    op_set_operand(end.next, steps.result->position, next);
    op_set_operand(end.next, has_more.result->position, condition);
    Value *has_room = ir_binary(&end, OP_LT, next, segmenter->length);
    loop_set_condition(loop, ir_binary(&end, OP_AND, condition, has_room));
    Value *pending = ir_load(after, segmenter->pending);
    ir_store(after, segmenter->pending, ir_select(after, has_more.result, pending, segment));
    Value *is_only = ir_binary(after, OP_EQ, ir_load(after, segmenter->pending), count(after, 1));
    Builder then = builder_if(
        after, ir_binary(after, OP_AND, is_only, ir_load(after, segmenter->rounds.is_first)));
    ir_store(&then, segmenter->top, ir_zero(module, segmenter->stack->pointer));
}

// `loop` is a forward sweep of the source's, and `after` follows it.
static void carry_through_variables(const Segmenter *segmenter, Op *loop, Builder *after) {
    Builder b = builder_ahead_of(segmenter, loop);
    Op *yield = loop->regions[0]->last;
    for (int i = 0; i < segmenter->carried.count; i++) {
        int position = segmenter->carried.items[i];
        Value *variable = segmenter->stack->variables.items[i];
        op_set_operand(loop, loop_first_initial(loop) + position, ir_load(&b, variable));
        op_set_operand(yield, position, determinate(b.module, op_operand(yield, position)));
        ir_store(after, variable, loop->results.items[position]);
    }
}

// A second copy may round in another way than the first, which only a decision would show.
static bool gains_from_plain_copy(const Segmenter *segmenter) {
    const Op *source = segmenter->loop->source;
    return is_heavy_loop(source) &&
           bitset_is_empty(&effects_in(segmenter->sweep, source)->allocates) &&
           !makes_decisions(segmenter->sweep, source);
}

// The sweep's tables go on naming the results that the rest of the scope uses.
static Op *sweep_plainly(Sweep *sweep, const Builder *b, const Op *source) {
    ValueMap primals = {.context = sweep->context}, shadows = primals;
    FOR_EACH (Value *const, result, source->results) {
        value_map_set(&primals, *result, primal_of(sweep, *result));
        value_map_set(&shadows, *result, shadow_of(sweep, *result));
    }
    Builder located = builder_for(b, source);
    sweep->scope->is_only_run = true;
    forward_control(sweep, &located, source);
    sweep->scope->is_only_run = false;
    FOR_EACH (Value *const, result, source->results) {
        value_map_set(&sweep->primals, *result, value_map_find(&primals, *result));
        if (has_shadow(sweep->activity, *result))
            set_shadow(sweep, *result, value_map_find(&shadows, *result));
    }
    return step_of(sweep, source)->forward;
}

// Runs a segment that is not about to be reversed without a tape. Gives the steps that are left.
static StepRange advance_plainly(const Segmenter *segmenter, Builder *b, StepRange range,
                                 Value *is_reversing) {
    Builder then = builder_if(b, ir_unary(b, OP_NOT, is_reversing));
    Op *loop = sweep_plainly(segmenter->sweep, &then, segmenter->loop->source);
    op_set_operand(loop, 0, range.lower);
    op_set_operand(loop, 1, range.upper);
    carry_through_variables(segmenter, loop, &then);
    return (StepRange){range.lower, ir_select(b, is_reversing, range.upper, range.lower)};
}

static void print_once(const Segmenter *segmenter, Op *call) {
    Builder b = builder_before(segmenter->sweep->module, call);
    Builder then = builder_if(&b, ir_unary(&b, OP_NOT, ir_load(&b, segmenter->rounds.has_turned)));
    op_move(call, then.region, then.next);
}

static void make_repeatable(const Segmenter *segmenter, Value *tape) {
    OpList prints = {0};
    for (Op *op = segmenter->loop->marks[MARK_FORWARD]; op != segmenter->loop->marks[MARK_TURN];
         op = op_next_nested(op, segmenter->forward->parent)) {
        if (only_prints(op))
            PUSH(segmenter->sweep->context, prints, op);
        for (int i = 0; i < op->operands.count; i++)
            if (op_operand(op, i) == segmenter->sweep->scope->tape)
                op_set_operand(op, i, tape);
    }
    FOR_EACH (Op *const, call, prints)
        print_once(segmenter, *call);
}

static Value *is_last_pending(const Segmenter *segmenter, Builder *b, Value *next) {
    return ir_binary(b, OP_EQ, next, ir_load(b, segmenter->pending));
}

static void run_one_segment(const Segmenter *segmenter) {
    Value *tape = new_tape(segmenter->sweep);
    tape->name = "segment_tape";
    Op *first = segmenter->loop->marks[MARK_FORWARD]->next;
    Builder b = builder_ahead_of(segmenter, first);
    Builder after = builder_ahead_of(segmenter, segmenter->loop->marks[MARK_TURN]);
    Value *segment = ir_load(&b, segmenter->segment), *next = folded_offset(&b, segment, 1);
    ir_store(&b, segmenter->segment, next);
    Op *clear = ir_op(&b, OP_TAPE_CLEAR, 1, &tape);
    carry_through_variables(segmenter, segmenter->forward, &after);
    if (segmenter->is_counted) {
        StepRange range = range_of_segments(segmenter, &b, segment, next);
        if (gains_from_plain_copy(segmenter))
            range = advance_plainly(segmenter, &b, range, is_last_pending(segmenter, &b, next));
        ir_replace_uses(segmenter->loop->bounds[0], ir_named(range.lower, "first"));
        ir_replace_uses(segmenter->loop->bounds[1], ir_named(range.upper, "end"));
    } else {
        stop_after_segment(segmenter, &after, next);
    }
    Value *is_reversing = is_last_pending(segmenter, &after, next);
    ir_store(&after, segmenter->rounds.is_reversing, is_reversing);
    ir_store(&after, segmenter->rounds.goes_on, ir_unary(&after, OP_NOT, is_reversing));
    Builder early = builder_if(&after, ir_unary(&after, OP_NOT, is_reversing));
    ir_store(&early, segmenter->needs_final, ir_bool(after.module, true));
    make_repeatable(segmenter, tape);
    b = builder_ahead_of(segmenter, clear); // Snapshots are on the scope's own tape.
    push_if_due(segmenter, &b, segment);
}

// ---- The whole ----

static void start(Segmenter *segmenter, Builder *b, StepSize size) {
    if (segmenter->is_counted)
        count_steps(segmenter, b);
    ir_store(b, segmenter->pending, plan_segments(segmenter, b, size));
    ir_store(b, segmenter->spare, segmenter->slots);
    for (int i = 0; i < segmenter->carried.count; i++) {
        Value *initial = loop_carried(segmenter->forward, segmenter->carried.items[i]).initial;
        ir_store(b, segmenter->stack->variables.items[i], determinate(b->module, initial));
    }
}

static void keep_final_state(const Segmenter *segmenter, Builder *ahead, Op *end) {
    const SnapshotStack *stack = segmenter->stack;
    if (!has_parts(stack, PARTS_VISIBLE))
        return;
    Value *final = ir_zeroed_variable(ahead, stack->pointer, "final");
    Builder turn = builder_ahead_of(segmenter, segmenter->sweep->scope->turn);
    Builder then = builder_if(&turn, ir_load(&turn, segmenter->needs_final));
    Value *record = new_snapshot(stack, &then);
    ir_store(&then, final, record);
    save_state(stack, &then, record, segmenter->range, PARTS_VISIBLE);

    Builder last = builder_ahead_of(segmenter, end);
    then = where_set(&last, final, &record);
    restore_state(stack, &then, record, PARTS_VISIBLE);
}

// What the scope yields may now be computed in the rounds.
static void fetch_results(Sweep *sweep, Builder *b) {
    const Region *source = sweep->scope->source;
    FOR_EACH (Use *const, use, source->last->operands)
        if ((*use)->value->kind == VALUE_RESULT && ir_region_of((*use)->value) == source)
            pass_through_variables(sweep, b, (*use)->value);
}

// Where the finished scope is, and what is left to do in it.
typedef struct {
    Builder *after;
    Op *end; // Of the reverse sweep.
    OpList undone;
    int cuts_left;
} Finisher;

static bool undoes_visible_store(const Sweep *sweep, const Op *loop, OpList undone) {
    FOR_EACH (Op *const, store, undone)
        if (op_contains(loop, *store) &&
            !bitset_is_subset(objects_of(sweep, op_operand(*store, 0)), &sweep->scope->dead_after))
            return true;
    return false;
}

static Segmenter new_segmenter(Sweep *sweep, const LongLoop *loop) {
    const Op *source = loop->source;
    Segmenter segmenter = {
        sweep,       loop,       step_of(sweep, source)->forward, source->code == OP_FOR,
        loop->stack, .period = 1};
    if (segmenter.is_counted)
        segmenter.range = (StepRange){primal_of(sweep, op_operand(source, 0)),
                                      primal_of(sweep, op_operand(source, 1))};
    return segmenter;
}

static void cut(Segmenter *segmenter, Builder *b, Builder *ahead, StepSize size) {
    declare_variables(segmenter, ahead);
    start(segmenter, b, size);
    run_one_segment(segmenter);
    Builder reversed = builder_ahead_of(segmenter, segmenter->loop->marks[MARK_END]);
    go_back(segmenter, &reversed);
}

static bool decide_to_cut(const Sweep *sweep, Finisher *finisher, const LongLoop *loop,
                          StepSize size) {
    if (ir_is_integer(size.bytes_per_cell, 0) && !is_worth_cutting(sweep, loop->source, size.bytes))
        return false;
    const char *hindrance = loop->hindrance;
    if (!hindrance &&
        !(can_run_in_rounds(loop, finisher->after->region) && finisher->cuts_left-- > 0))
        hindrance = "later loops are taped in segments";
    if (hindrance)
        explain(sweep->logic, loop->source->location, "loop keeps its whole tape: %s", hindrance);
    else
        explain(sweep->logic, loop->source->location,
                "loop taped in segments, if its tape is large");
    return !hindrance;
}

// A loop that stays whole may still need a copy of its final state.
static void finish_loop(Sweep *sweep, Finisher *finisher, const LongLoop *loop) {
    Region *root = finisher->after->region;
    Segmenter segmenter = new_segmenter(sweep, loop);
    Builder b = builder_ahead_of(&segmenter, loop->marks[MARK_FORWARD]);
    StepSize size = estimate_step_size(sweep, &b, loop);
    bool is_cut = decide_to_cut(sweep, finisher, loop, size);
    bool undoes = loop->stack && undoes_visible_store(sweep, loop->source, finisher->undone);
    if (!is_cut && !undoes)
        return;
    Op *holder = op_ancestor_in(b.next, root);
    Builder ahead = builder_ahead_of(&segmenter, holder);
    if (is_cut)
        find_carried(&segmenter, &ahead);
    lay_out_records(segmenter.stack, &b);
    segmenter.needs_final =
        ir_variable_with(&ahead, ir_type(&b, TYPE_BOOL), ir_bool(b.module, false), "needs_final");
    keep_final_state(&segmenter, &ahead, finisher->end);
    if (!is_cut) {
        ir_store(&b, segmenter.needs_final, ir_bool(b.module, true));
        pass_values_out(b.module, holder);
        return;
    }
    cut(&segmenter, &b, &ahead, size);
    ir_store(&b, segmenter.needs_final, ir_bool(b.module, undoes));
    fetch_results(sweep, finisher->after);
    run_in_rounds(sweep, loop, segmenter.rounds, root);
}

// A later loop goes first, since its rounds lie within those of an earlier one.
void cut_long_loops(Sweep *sweep, Builder *b, Op *end, OpList undone) {
    Finisher finisher = {b, end, undone, MOST_CUT_LOOPS};
    for (int i = sweep->scope->long_loops.count - 1; i >= 0; i--) {
        const LongLoop *loop = sweep->scope->long_loops.items[i];
        if (loop->stack || loop->hindrance)
            finish_loop(sweep, &finisher, loop);
    }
}

// checkpoint.c: reverses a loop from a stack of snapshots, with a tape of just one iteration.
//
// To reverse a step, the latest snapshot is restored and the loop is run up to that step, leaving
// new snapshots on the way. The step then runs fused with its reverse. The forward sweep leaves the
// first snapshots, unless it cannot know how many steps there will be.
#include "transform/derive/sweeps/buffers.h"
#include "transform/derive/sweeps/snapshots.h"

// What runs the loop's iterations in one of the sweeps.
typedef struct {
    Sweep *sweep;
    const Op *loop;
    const Snapshots *snapshots;
    ValueList variables; // The carried values.
    Value *top;          // A variable: the slot of the latest snapshot.
    Value *tape;
    ValueList recorded; // The variables that a snapshot holds.
} Stepper;

static Value *count(Builder *b, int64_t number) {
    return ir_integer(b->module, ir_type(b, TYPE_INT64), number);
}

static Stepper stepper_new(Sweep *sweep, Builder *b, const Op *loop, Value *top) {
    Stepper stepper = {sweep, loop, step_of(sweep, loop)->snapshots,
                       carried_variables(sweep, b, loop),
                       .top = ir_variable(b, ir_type(b, TYPE_INT64), "top")};
    stepper.recorded = recorded_variables(sweep, loop, stepper.variables);
    ir_store(b, stepper.top, top);
    stepper.tape = ir_new_tape(b, NULL);
    stepper.tape->name = "step_tape";
    return stepper;
}

// ---- One iteration ----

typedef Value *CarriedPart(Carried carried);

static Value *initial_of(Carried carried) { return carried.initial; }
static Value *argument_of(Carried carried) { return carried.argument; }
static Value *next_of(Carried carried) { return carried.next; }
static Value *result_of(Carried carried) { return carried.result; }

static void load_carried(const Stepper *stepper, Builder *b, CarriedPart *part) {
    Value **variable = stepper->variables.items;
    for (int i = 0; i < stepper->loop->results.count; i++) {
        const Value *source = part(loop_carried(stepper->loop, i));
        Value *value = ir_load(b, *variable++);
        value->name = source->name;
        value_map_set(&stepper->sweep->primals, source, value);
        if (carries_shadow(stepper->sweep, stepper->loop, i))
            set_shadow(stepper->sweep, source, ir_load(b, *variable++));
    }
}

static void store_carried(const Stepper *stepper, Builder *b, CarriedPart *part) {
    Value **variable = stepper->variables.items;
    for (int i = 0; i < stepper->loop->results.count; i++) {
        Value *source = part(loop_carried(stepper->loop, i));
        ir_store(b, *variable++, determinate(b->module, primal_of(stepper->sweep, source)));
        if (carries_shadow(stepper->sweep, stepper->loop, i))
            ir_store(b, *variable++, determinate(b->module, shadow_of(stepper->sweep, source)));
    }
}

// The arithmetic is unsigned, as the counter's range may be wider than a signed difference.
static Value *bound_of(const Stepper *stepper, Builder *b, int position) {
    return ir_convert(b, primal_of(stepper->sweep, op_operand(stepper->loop, position)),
                      ir_type(b, TYPE_UINT64));
}

static Scope *enter_step(const Stepper *stepper, Builder *b, Value *step) {
    Sweep *sweep = stepper->sweep;
    const Op *loop = stepper->loop;
    load_carried(stepper, b, argument_of);
    if (loop->code == OP_FOR) {
        Value *offset = ir_convert(b, step, ir_type(b, TYPE_UINT64));
        Value *counter =
            loop->flags & OP_DOWNWARD
                ? ir_sub(b, ir_sub(b, bound_of(stepper, b, 1), ir_constant(b, offset, 1)), offset)
                : ir_add(b, bound_of(stepper, b, 0), offset);
        counter = ir_convert(b, counter, loop_counter(loop)->type);
        counter->name = loop_counter(loop)->name;
        value_map_set(&sweep->primals, loop_counter(loop), counter);
    }
    return iteration_scope(sweep, loop, 0, stepper->tape);
}

static void run_step(const Stepper *stepper, Builder *b, Value *step) {
    Sweep *sweep = stepper->sweep;
    Scope *outer = sweep->scope, *scope = enter_step(stepper, b, step);
    scope->is_only_run = true;
    sweep->scope = scope;
    sweep_forward(sweep, b, scope->source);
    sweep->scope = outer;
    store_carried(stepper, b, next_of);
    FOR_EACH (Value *const, block, scope->frees)
        ir_op(b, OP_FREE, 1, block);
    ir_op(b, OP_TAPE_CLEAR, 1, &stepper->tape);
}

// A step's reverse needs the state before it, and a snapshot then replaces the one after it.
static void drop_next_state(const Sweep *sweep, const Scope *scope, Op *first, const Op *end) {
    Buffers buffers = find_swapped_buffers(sweep, scope->source);
    OpList dead = {0};
    for (Op *op = first; op != end; op = op_next_nested(op, end->parent)) {
        const Op *store = op->code == OP_STORE ? op->origin : NULL;
        if (store && store->code == OP_STORE && step_of(sweep, store)->forward == op &&
            is_out_of_reach(&buffers, store, &buffers.read) &&
            bitset_is_subset(objects_of(sweep, op_operand(store, 0)), &scope->restored))
            PUSH(sweep->context, dead, op);
    }
    FOR_EACH (Op *const, op, dead)
        op_erase(*op);
}

static void reverse_step(const Stepper *stepper, Builder *b, Value *step,
                         RecurrenceList recurrences) {
    Sweep *sweep = stepper->sweep;
    const Op *loop = stepper->loop;
    Scope *scope = enter_step(stepper, b, step);
    scope->restored = stepper->snapshots->state->held;
    FOR_EACH (Value *const, result, loop->results) {
        PUSH(sweep->context, scope->seeds, adjoint_or_null(sweep, b, *result));
        PUSH(sweep->context, scope->seed_flags, NULL);
    }
    FOR_EACH (const Recurrence, recurrence, recurrences)
        if (recurrence->flag)
            scope->seed_flags.items[recurrence->carried.result->position] =
                ir_load(b, recurrence->flag);
    const Op *before = b->next->previous;
    differentiate_scope(sweep, b, scope);
    drop_next_state(sweep, scope, before->next, b->next);
    FOR_EACH (const Recurrence, recurrence, recurrences)
        carry_back(sweep, b, recurrence);
    ir_op(b, OP_TAPE_CLEAR, 1, &stepper->tape);
}

// ---- Many ----

static void take_snapshot(const Stepper *stepper, Builder *b, Value *slot, Value *step) {
    ir_store(b, snapshot_step(b, stepper->snapshots, slot), step);
    save_variables(b, stepper->snapshots, slot, stepper->recorded);
    save_memory(stepper->sweep, b, stepper->snapshots, slot);
}

static Value *next_snapshot(const Stepper *stepper, Builder *b, Value *step, Value *end) {
    Value *spare = ir_sub(b, count(b, stepper->snapshots->count - 1), ir_load(b, stepper->top));
    return ir_add(b, step, snapshot_stride(b, ir_sub(b, end, step), spare));
}

// Runs the steps [first, last), leaving the snapshots that suit reversing those before `end`.
static void advance(const Stepper *stepper, Builder *b, Value *first, Value *last, Value *end) {
    Value *due = ir_variable(b, first->type, "next_snapshot");
    ir_store(b, due, next_snapshot(stepper, b, first, end));
    Op *loop = ir_for(b, first, last, "step");
    Builder body = builder_within(b, loop->regions[0]);
    Value *step = loop_counter(loop);
    Builder then = builder_if(&body, ir_binary(&body, OP_EQ, step, ir_load(&body, due)));
    Value *slot = ir_add(&then, ir_load(&then, stepper->top), count(b, 1));
    ir_store(&then, stepper->top, slot);
    take_snapshot(stepper, &then, slot, step);
    ir_store(&then, due, next_snapshot(stepper, &then, step, end));
    run_step(stepper, &body, step);
}

// Gives the number of steps.
static Value *run_counted(const Stepper *stepper, Builder *b) {
    const Sweep *sweep = stepper->sweep;
    Value *runs = ir_binary(b, OP_LT, primal_of(sweep, op_operand(stepper->loop, 0)),
                            primal_of(sweep, op_operand(stepper->loop, 1)));
    Value *lower = bound_of(stepper, b, 0);
    Value *steps = ir_convert(b, ir_sub(b, bound_of(stepper, b, 1), lower), ir_type(b, TYPE_INT64));
    steps = ir_select(b, runs, steps, count(b, 0));
    if (!sweep->key.is_replayed) {
        advance(stepper, b, count(b, 0), steps, steps);
        return steps;
    }
    Op *loop =
        ir_for(b, count(b, 0), steps, "step"); // Only the first snapshot outlasts a second pass.
    Builder body = builder_within(b, loop->regions[0]);
    run_step(stepper, &body, loop_counter(loop));
    return steps;
}

static Value *run_uncounted(const Stepper *stepper, Builder *b) {
    Op *loop = ir_loop(b);
    Carried steps = loop_add_carried(b->module, loop, count(b, 0), "steps");
    Builder body = builder_within(b, loop->regions[0]);
    run_step(stepper, &body, steps.argument);
    op_set_operand(body.next, 0, ir_add(&body, steps.argument, count(b, 1)));
    loop_set_condition(loop, primal_of(stepper->sweep, loop_condition(stepper->loop)));
    return steps.result;
}

// ---- The sweeps ----

int snapshot_count(const Sweep *sweep, const Op *op) {
    if (!op_is_loop(op) || sweep->is_forward_mode || !has_adjoint(sweep->activity, op))
        return 0;
    const Op *outer = op_innermost_loop(op_enclosing(op));
    bool is_inner = outer && outer->location.file == op->location.file &&
                    outer->location.line == op->location.line;
    return is_inner ? 0 : snapshots_at(sweep->module, op->location);
}

void forward_checkpointed(Sweep *sweep, Builder *b, const Op *loop) {
    Snapshots *snapshots = allocate_snapshots(sweep, b, loop, snapshot_count(sweep, loop));
    step_of(sweep, loop)->snapshots = snapshots;
    Stepper stepper = stepper_new(sweep, b, loop, count(b, 0));
    store_carried(&stepper, b, initial_of);
    take_snapshot(&stepper, b, count(b, 0), count(b, 0));
    snapshots->steps = (loop->code == OP_FOR ? run_counted : run_uncounted)(&stepper, b);
    snapshots->steps->name = "steps";
    snapshots->top = ir_load(b, stepper.top);
    load_carried(&stepper, b, result_of);
    ir_op(b, OP_TAPE_DESTROY, 1, &stepper.tape);
    explain(sweep->logic, loop->location, "loop reversed from at most %d snapshots",
            snapshots->count);
}

typedef Value *Counterpart(const Sweep *sweep, Value *source);

static Value *in_turn(const Sweep *sweep, Builder *b, ValueList cycle, Value *step,
                      Counterpart *of) {
    Value *turn = ir_binary(b, OP_REM, step, count(b, cycle.count));
    Value *pointer = of(sweep, cycle.items[0]);
    for (int i = 1; i < cycle.count; i++)
        pointer = ir_select(b, ir_binary(b, OP_EQ, turn, count(b, i)), of(sweep, cycle.items[i]),
                            pointer);
    return pointer;
}

// Unlike a pointer that is loaded, one that is chosen still shows a compiler where it may lead.
static void restore_swapped(const Stepper *stepper, Builder *b, Value *step) {
    const Sweep *sweep = stepper->sweep;
    Value **variable = stepper->variables.items;
    for (int i = 0; i < stepper->loop->results.count; i++) {
        ValueList cycle = swap_cycle(sweep->context, stepper->loop, i);
        bool is_shadowed = carries_shadow(sweep, stepper->loop, i);
        if (cycle.count)
            ir_store(b, variable[0], in_turn(sweep, b, cycle, step, primal_of));
        if (cycle.count && is_shadowed)
            ir_store(b, variable[1], in_turn(sweep, b, cycle, step, shadow_of));
        variable += 1 + is_shadowed;
    }
}

// Leaves the state as it was before `step`.
static void rewind_to(const Stepper *stepper, Builder *b, Value *step) {
    const Snapshots *snapshots = stepper->snapshots;
    Value *top = ir_load(b, stepper->top);
    Value *is_spent = ir_binary(b, OP_GT, ir_load(b, snapshot_step(b, snapshots, top)), step);
    top = ir_sub(b, top, ir_convert(b, is_spent, top->type));
    ir_store(b, stepper->top, top);
    restore_variables(b, snapshots, top, stepper->recorded);
    restore_memory(stepper->sweep, b, snapshots, top);
    Value *first = ir_load(b, snapshot_step(b, snapshots, top));
    restore_swapped(stepper, b, first);
    advance(stepper, b, first, step, ir_add(b, step, count(b, 1)));
}

static void drop_printing(Context *context, const Region *replay) {
    OpList calls = region_ops_with(context, replay, OP_CALL);
    FOR_EACH (Op *const, call, calls)
        if (only_prints(*call))
            op_erase(*call);
}

// Memory is put back as it was, so the rest of the reverse sweep need not know of any of this.
void reverse_checkpointed(Sweep *sweep, Builder *b, const Op *loop) {
    const Snapshots *snapshots = step_of(sweep, loop)->snapshots;
    Stepper stepper = stepper_new(sweep, b, loop, snapshots->top);
    RecurrenceList recurrences = start_recurrences(sweep, b, loop);
    save_memory(sweep, b, snapshots, count(b, snapshots->count));

    Op *descent = ir_for(b, count(b, 0), snapshots->steps, "pass");
    descent->flags = OP_DOWNWARD;
    Builder body = builder_within(b, descent->regions[0]);
    rewind_to(&stepper, &body, loop_counter(descent));
    reverse_step(&stepper, &body, loop_counter(descent), recurrences);
    drop_printing(sweep->context, descent->regions[0]);

    restore_memory(sweep, b, snapshots, count(b, snapshots->count));
    ir_op(b, OP_TAPE_DESTROY, 1, &stepper.tape);
    FOR_EACH (const Recurrence, recurrence, recurrences)
        hand_over(sweep, b, recurrence, recurrence->carried.initial);
}

// control.c: walks branches and loops, along the program's own way or along every possible one.
//
// Values cross the edges of regions through variables, which promotion removes. The sets in memory
// are the graph's to handle: it logs each cell that changes while covered control is open.
//
//   if (x > 0) y[0] = a;        mark = adc_open();  y[0] = A;
//   else       y[0] = b;   =>   middle = adc_turn(mark);  y[0] = B;    the first store is undone
//                               adc_merge(mark, middle);               y[0] is now A with B
#include "transform/sparse/walk.h"

// The variables for one result of a branch or a loop. Each is null if it is not wanted.
typedef struct {
    Value *primal, *shadow, *set, *outlook;
} Crossing;

typedef ARRAY(Crossing) CrossingList;

// ---- Crossing edges ----

static Crossing open_crossing(const PatternWalk *walk, Builder *b, const Op *op, int position) {
    const Activity *activity = walk->sweep->activity;
    const Value *result = op->results.items[position];
    const Value *inner = op_is_loop(op) ? loop_carried(op, position).argument : result;
    Crossing crossing = {0};
    if (is_computed(walk, result) || is_computed(walk, inner))
        crossing.primal = ir_zeroed_variable(b, result->type, inner->name);
    if (has_sets(walk) && (has_shadow(activity, result) || has_shadow(activity, inner)) &&
        (is_decisive(walk->structure, result) || is_decisive(walk->structure, inner)))
        crossing.shadow = ir_zeroed_variable(b, result->type, NULL);
    if (has_sets(walk) && (is_active(activity, result) || is_active(activity, inner)))
        crossing.set =
            ir_zeroed_variable(b, zero_derivative(walk->sweep, result->type)->type, NULL);
    if (op->code == OP_IF && walk->course != COURSE_VALUES &&
        value_set_has(&walk->structure->foreseen, result) && !is_exact(walk->structure, result))
        crossing.outlook = ir_zeroed_variable(b, ir_type(b, TYPE_INT), "outlook");
    return crossing;
}

static CrossingList open_crossings(const PatternWalk *walk, Builder *b, const Op *op) {
    CrossingList crossings = {0};
    for (int i = 0; i < op->results.count; i++)
        PUSH(walk->sweep->context, crossings, open_crossing(walk, b, op, i));
    return crossings;
}

void add_to_variable(const PatternWalk *walk, Builder *b, Value *variable, Value *source) {
    if (variable)
        ir_store(b, variable,
                 join_sets(walk, b, ir_load(b, variable), tangent_or_null(walk->sweep, source)));
}

// With `joins`, the set is added to that of an earlier arm.
static void send(const PatternWalk *walk, Builder *b, Crossing crossing, Value *source,
                 bool joins) {
    if (crossing.primal)
        ir_store(b, crossing.primal, value_or_zero(walk, source));
    if (crossing.shadow)
        ir_store(b, crossing.shadow, shadow_or_zero(walk, source));
    if (joins)
        add_to_variable(walk, b, crossing.set, source);
    else if (crossing.set)
        ir_store(b, crossing.set, tangent_of(walk->sweep, source));
    if (!crossing.outlook)
        return;
    Value *outlook = outlook_of(walk, b, source);
    ir_store(b, crossing.outlook, ir_binary(b, OP_OR, ir_load(b, crossing.outlook), outlook));
}

static void receive(const PatternWalk *walk, Builder *b, Crossing crossing, const Value *source) {
    if (crossing.primal)
        value_map_set(&walk->sweep->primals, source, ir_load(b, crossing.primal));
    if (crossing.shadow)
        set_shadow(walk->sweep, source, ir_load(b, crossing.shadow));
    if (crossing.set)
        set_tangent(walk->sweep, source, ir_load(b, crossing.set));
    if (crossing.outlook)
        value_map_set(walk->outlooks, source, ir_load(b, crossing.outlook));
}

static void walk_and_send(const PatternWalk *walk, Builder *b, const Region *source,
                          CrossingList crossings, bool joins) {
    walk_region(walk, b, source);
    for (int i = 0; i < crossings.count; i++)
        send(walk, b, crossings.items[i], op_operand(source->last, i), joins);
}

static void receive_results(const PatternWalk *walk, Builder *b, const Op *op,
                            CrossingList crossings) {
    for (int i = 0; i < crossings.count; i++)
        receive(walk, b, crossings.items[i], op->results.items[i]);
}

// ---- The log of sets ----

static bool may_store_sets(const PatternWalk *walk, const Op *op) {
    return has_sets(walk) && writes_active_memory(walk->sweep->activity, op);
}

Value *open_log(const PatternWalk *walk, Builder *b, const Op *op) {
    if (!may_store_sets(walk, op))
        return NULL;
    return ir_call_helper(b, "adc_open", ir_type(b, TYPE_SIZE), ARGUMENTS(walk->run.state));
}

// Gives the length of the log. The argument may be null.
static Value *work_on_log(const PatternWalk *walk, Builder *b, const char *helper, Value *mark,
                          Value *argument) {
    if (!mark)
        return NULL;
    if (!argument)
        return ir_call_helper(b, helper, mark->type, ARGUMENTS(walk->run.state, mark));
    argument = ir_convert(b, argument, mark->type);
    return ir_call_helper(b, helper, mark->type, ARGUMENTS(walk->run.state, mark, argument));
}

static void close_log(const PatternWalk *walk, Builder *b, Value *mark) {
    if (mark)
        ir_call_helper(b, "adc_close", NULL, ARGUMENTS(walk->run.state));
}

void close_log_aside(const PatternWalk *walk, Builder *b, Value *mark) {
    work_on_log(walk, b, "adc_set_aside", mark, NULL);
    close_log(walk, b, mark);
}

void close_log_joined(const PatternWalk *walk, Builder *b, Value *mark) {
    work_on_log(walk, b, "adc_join_history", mark, NULL);
    close_log(walk, b, mark);
}

// ---- Branches ----

static void walk_arms(const PatternWalk *walk, Builder *b, const Op *op, Value *condition) {
    CrossingList crossings = open_crossings(walk, b, op);
    const Op *branch = ir_if(b, condition);
    for (int i = 0; i < 2; i++) {
        Builder arm = builder_within(b, branch->regions[i]);
        if (walk->course == COURSE_TAKEN && region_ends_program(op->regions[i]))
            ir_fail(&arm, "the function stops the program here, so it has no pattern",
                    "pass arguments that it accepts");
        walk_and_send(walk, &arm, op->regions[i], crossings, false);
    }
    receive_results(walk, b, op, crossings);
}

static int outlook_for_arm(int arm) { return arm == 0 ? MAY_BE_NONZERO : MAY_BE_ZERO; }

// An arm that ends the program gives no derivatives.
static Value *possible_arms(const PatternWalk *walk, Builder *b, const Op *op) {
    Value *outlook = outlook_of(walk, b, op_operand(op, 0));
    for (int i = 0; i < 2; i++)
        if (region_ends_program(op->regions[i]))
            outlook = ir_binary(b, OP_AND, outlook, ir_int(b, outlook_for_arm(!i)));
    return outlook;
}

Fork open_fork(const PatternWalk *walk, Builder *b, const Op *op, Value *outlook) {
    Fork fork = {outlook, .takes_both = ir_binary(b, OP_EQ, outlook, ir_int(b, MAY_BE_EITHER))};
    fork.mark = open_log(walk, b, op);
    return fork;
}

Builder fork_arm(const PatternWalk *walk, Builder *b, Fork *fork, int arm) {
    if (arm)
        fork->middle = work_on_log(walk, b, "adc_turn", fork->mark, fork->takes_both);
    return builder_if(b, outlook_allows(b, fork->outlook, outlook_for_arm(arm)));
}

void close_fork(const PatternWalk *walk, Builder *b, const Fork *fork) {
    Builder both = builder_if(b, fork->takes_both);
    work_on_log(walk, &both, "adc_merge", fork->mark, fork->middle);
    close_log(walk, b, fork->mark);
}

static void walk_fork(const PatternWalk *walk, Builder *b, const Op *op) {
    CrossingList crossings = open_crossings(walk, b, op);
    Fork fork = open_fork(walk, b, op, possible_arms(walk, b, op));
    for (int i = 0; i < 2; i++) {
        Builder arm = fork_arm(walk, b, &fork, i);
        walk_and_send(walk, &arm, op->regions[i], crossings, true);
    }
    close_fork(walk, b, &fork);
    receive_results(walk, b, op, crossings);
}

static void leave_loop(const PatternWalk *walk, Builder *b, const Op *loop, const Region *arm) {
    for (int i = 0; i < walk->exits.count; i++) {
        Value *next = loop_carried(loop, i).next;
        add_to_variable(walk, b, walk->exits.items[i], arm ? value_on_leaving(arm, next) : next);
    }
}

// The leaving arm is an excursion, after which the iteration goes on as if it had not been taken.
static void walk_exit(const PatternWalk *walk, Builder *b, const Op *op, const Region *leaving) {
    Value *outlook = outlook_of(walk, b, op_operand(op, 0));
    Builder aside = builder_if(b, ir_binary(b, OP_EQ, outlook, ir_int(b, MAY_BE_EITHER)));
    Value *mark = open_log(walk, &aside, op);
    walk_region(walk, &aside, leaving);
    leave_loop(walk, &aside, op_innermost_loop(op), leaving);
    close_log_aside(walk, &aside, mark);
    int staying = leaving == op->regions[0];
    Value *stays = outlook_allows(b, outlook, outlook_for_arm(staying));
    walk_arms(walk, b, op, staying == 0 ? stays : ir_unary(b, OP_NOT, stays));
}

// ---- Loops ----

static CrossingList start_loop(const PatternWalk *walk, Builder *b, const Op *loop) {
    CrossingList crossings = open_crossings(walk, b, loop);
    for (int i = 0; i < crossings.count; i++)
        send(walk, b, crossings.items[i], loop_carried(loop, i).initial, false);
    return crossings;
}

static void walk_iteration(const PatternWalk *walk, Builder *b, const Op *loop,
                           CrossingList crossings) {
    for (int i = 0; i < crossings.count; i++)
        receive(walk, b, crossings.items[i], loop_carried(loop, i).argument);
    walk_and_send(walk, b, loop->regions[0], crossings, false);
}

static void walk_loop(const PatternWalk *walk, Builder *b, const Op *loop) {
    Sweep *sweep = walk->sweep;
    CrossingList crossings = start_loop(walk, b, loop);
    Op *copy = loop->code == OP_LOOP
                   ? ir_loop(b)
                   : ir_for_like(b, loop, primal_of(sweep, op_operand(loop, 0)),
                                 primal_of(sweep, op_operand(loop, 1)), &sweep->primals);
    copy->flags &= OP_DOWNWARD;
    Builder body = builder_within(b, copy->regions[0]);
    walk_iteration(walk, &body, loop, crossings);
    if (loop->code == OP_LOOP)
        loop_set_condition(copy, primal_of(sweep, loop_condition(loop)));
    receive_results(walk, b, loop, crossings);
}

static ValueList open_exits(const PatternWalk *walk, Builder *b, CrossingList crossings) {
    ValueList exits = {0};
    FOR_EACH (const Crossing, crossing, crossings)
        PUSH(walk->sweep->context, exits,
             crossing->set ? ir_zeroed_variable(b, crossing->set->type->element, NULL) : NULL);
    return exits;
}

static void receive_exits(const PatternWalk *walk, Builder *b, const Op *loop) {
    for (int i = 0; i < walk->exits.count; i++)
        receive(walk, b, (Crossing){.set = walk->exits.items[i]}, loop->results.items[i]);
}

static Value *moved_by(const PatternWalk *walk, Builder *b, Value *value, LoopStep step) {
    Value *amount = primal_of(walk->sweep, step.amount);
    if (is_pointer(value->type))
        return ir_index(b, value, amount);
    return ir_binary(b, step.is_subtracted ? OP_SUB : OP_ADD, value, amount);
}

static void step_counters(const PatternWalk *walk, Builder *b, const Op *loop,
                          CrossingList crossings) {
    for (int i = 0; i < crossings.count; i++) {
        Crossing crossing = crossings.items[i];
        Value *argument = loop_carried(loop, i).argument;
        LoopStep step = step_on_staying(walk->structure, loop, i);
        if (!step.amount || !is_decisive(walk->structure, argument))
            continue;
        ir_store(b, crossing.primal, moved_by(walk, b, primal_of(walk->sweep, argument), step));
        if (crossing.shadow)
            ir_store(b, crossing.shadow, moved_by(walk, b, shadow_of(walk->sweep, argument), step));
    }
}

static void walk_unrolled(PatternWalk *walk, Builder *b, const Op *loop) {
    CrossingList crossings = start_loop(walk, b, loop);
    walk->exits = open_exits(walk, b, crossings);
    Value *mark = open_log(walk, b, loop);
    Op *copy = ir_loop(b);
    Builder body = builder_within(b, copy->regions[0]);
    walk_iteration(walk, &body, loop, crossings);
    Value *outlook = outlook_of(walk, &body, loop_condition(loop));
    Builder ending = builder_if(&body, outlook_allows(&body, outlook, MAY_BE_ZERO));
    leave_loop(walk, &ending, loop, NULL);
    Value *goes_on = outlook_allows(&body, outlook, MAY_BE_NONZERO);
    Builder staying = builder_if(&body, goes_on);
    step_counters(walk, &staying, loop, crossings);
    loop_set_condition(copy, goes_on);
    close_log_joined(walk, b, mark);
    receive_exits(walk, b, loop);
}

// Each carried set becomes a node that later takes in what the body makes of it.
static ValueList open_cycles(const PatternWalk *walk, Builder *b, CrossingList crossings) {
    ValueList cycles = {0};
    FOR_EACH (const Crossing, crossing, crossings) {
        Value *cycle = NULL;
        if (crossing->set) {
            Value *first = ir_convert(b, ir_load(b, crossing->set), ir_type(b, TYPE_FLOAT));
            cycle = ir_call_helper(b, "adc_cycle", crossing->set->type->element,
                                   ARGUMENTS(walk->run.state, first));
            ir_store(b, crossing->set, cycle);
        }
        PUSH(walk->sweep->context, cycles, cycle);
    }
    return cycles;
}

static void tie_cycles(const PatternWalk *walk, Builder *b, CrossingList crossings,
                       ValueList cycles) {
    for (int i = 0; i < cycles.count; i++) {
        if (!cycles.items[i])
            continue;
        Value *cycle = ir_convert(b, cycles.items[i], ir_type(b, TYPE_FLOAT));
        Value *next = ir_convert(b, ir_load(b, crossings.items[i].set), cycle->type);
        ir_call_helper(b, "adc_tie", NULL, ARGUMENTS(walk->run.state, cycle, next));
        ir_store(b, crossings.items[i].set, cycles.items[i]);
    }
}

// A first pass shows which cells the body changes, and a second one gives them their cycles.
static void walk_closed(PatternWalk *walk, Builder *b, const Op *loop) {
    CrossingList crossings = start_loop(walk, b, loop);
    ValueList cycles = open_cycles(walk, b, crossings);
    walk->exits = open_exits(walk, b, crossings);
    Value *mark = open_log(walk, b, loop);
    const Op *passes = ir_for(b, ir_int(b, 0), ir_int(b, mark ? 2 : 1), "pass");
    Builder body = builder_within(b, passes->regions[0]);
    Value *end = work_on_log(walk, &body, "adc_open_cycles", mark, NULL);
    walk_iteration(walk, &body, loop, crossings);
    leave_loop(walk, &body, loop, NULL);
    tie_cycles(walk, &body, crossings, cycles);
    work_on_log(walk, &body, "adc_tie_cycles", mark, end);
    if (loop->code == OP_FOR) { // It may not run at all.
        work_on_log(walk, b, "adc_join_history", mark, NULL);
        receive_results(walk, b, loop, crossings);
    } else {
        receive_exits(walk, b, loop);
    }
    close_log(walk, b, mark);
}

// ---- Choosing a way ----

static void walk_exactly(const PatternWalk *walk, Builder *b, const Op *op) {
    if (op->code == OP_IF)
        walk_arms(walk, b, op, primal_of(walk->sweep, op_operand(op, 0)));
    else
        walk_loop(walk, b, op);
}

static void walk_every_way(const PatternWalk *walk, Builder *b, const Op *op) {
    PatternWalk possible = *walk;
    possible.course = COURSE_POSSIBLE;
    const Region *leaving = op->code == OP_IF ? fluid_exit(walk->structure, op) : NULL;
    if (leaving)
        walk_exit(&possible, b, op, leaving);
    else if (op->code == OP_IF)
        walk_fork(&possible, b, op);
    else if (walk->structure->loop_covers[op->index] == LOOP_UNROLLED)
        walk_unrolled(&possible, b, op);
    else
        walk_closed(&possible, b, op);
}

static void walk_once(const PatternWalk *walk, Builder *b, const Op *op) {
    if (op->region_count)
        walk_exactly(walk, b, op);
    else if (entered_callee(walk->sweep->activity, op))
        walk_call(walk, b, op);
    else
        walk_simple(walk, b, op);
}

static void walk_op(const PatternWalk *walk, Builder *b, const Op *op) {
    const Structure *structure = walk->structure;
    bool decides = walk->course != COURSE_VALUES && bitset_has(&structure->decisive.ops, op->index);
    Choices choices = decides && !op->region_count ? choices_of(structure, op) : (Choices){0};
    if (has_choices(choices)) {
        walk_alternatives(walk, b, op, choices);
    } else if (decides && op->region_count && is_covered(structure, op)) {
        walk_every_way(walk, b, op);
    } else if (decides) {
        walk_once(walk, b, op);
        return;
    }
    PatternWalk values = *walk;
    values.course = COURSE_VALUES;
    if (walk->course != COURSE_POSSIBLE && bitset_has(&structure->needed.ops, op->index))
        walk_once(&values, b, op);
}

void walk_region(const PatternWalk *walk, Builder *b, const Region *source) {
    for (const Op *op = source->first; op != source->last; op = op->next) {
        Builder located = builder_for(b, op);
        walk_op(walk, &located, op);
    }
}

// rehearsal.c: runs the prefix and the trials, and decides the inequalities that they meet.
#include "analysis/flats/interpreter.h"

#include <float.h>

enum { FUEL = 2000, MOST_STEPS = 2000000 };

Rehearsal *rehearsal_new(Context *context, const Activity *activity) {
    Rehearsal *rehearsal = NEW(context, Rehearsal);
    *rehearsal = (Rehearsal){context, activity, terms_new(context), MOST_STEPS,
                             .interpreter = NEW(context, Interpreter)};
    rehearsal->interpreter->prefix_slots =
        NEW_ARRAY(context, StampedDatum, activity->program->values.count);
    rehearsal->interpreter->trial_slots =
        NEW_ARRAY(context, StampedDatum, activity->program->values.count);
    return rehearsal;
}

// ---- Inequalities ----

// Two numbers are equal if their distance is within the least of tolerances.
static Inequality as_inequality(TermTable *terms, const Op *equality, RealTerm *left,
                                RealTerm *right) {
    RealTerm *gap =
        right == term_constant(terms, 0) ? left : term_apply(terms, OP_SUB, left, right);
    RealTerm *distance = term_apply(terms, OP_FABS, gap, NULL),
             *least = term_constant(terms, DBL_MIN);
    return equality->code == OP_EQ ? (Inequality){equality, distance, least}
                                   : (Inequality){equality, least, distance};
}

Inequality inequality_of(Rehearsal *rehearsal, const Op *op) {
    RealTerm *left = datum_of(rehearsal, op_operand(op, 0)).real;
    if (op->code == OP_SIGNBIT)
        return (Inequality){op, left, term_constant(rehearsal->terms, 0)};
    RealTerm *right = datum_of(rehearsal, op_operand(op, 1)).real;
    if (is_float_equality(op))
        return as_inequality(rehearsal->terms, op, left, right);
    return op->code == OP_LT || op->code == OP_LE ? (Inequality){op, left, right}
                                                  : (Inequality){op, right, left};
}

static bool holds_at(Inequality inequality, Sample sample) {
    long double lesser = inequality.lesser->samples.at[sample];
    long double greater = inequality.greater->samples.at[sample];
    bool is_strict = inequality.op->code == OP_LT || inequality.op->code == OP_GT;
    return is_strict ? lesser < greater : lesser <= greater;
}

static bool dictated_outcome(const Interpreter *interpreter) {
    return interpreter->trial->tests.count &&
           (interpreter->outcomes >> (interpreter->trial->tests.count - 1) & 1);
}

// A search may test the sign of one value again, in a later round.
static bool holds_as_dictated(const Interpreter *interpreter, Inequality inequality) {
    for (int i = 0; i < interpreter->trial->tests.count; i++) {
        Inequality test = interpreter->trial->tests.items[i];
        if (test.lesser == inequality.lesser && test.greater == inequality.greater)
            return interpreter->outcomes >> i & 1;
        if (test.lesser == inequality.greater && test.greater == inequality.lesser)
            return !(interpreter->outcomes >> i & 1);
    }
    return holds_at(inequality, SAMPLE_AHEAD);
}

// Once the route's test has been near, the other tests of tolerances are near too, since a loop may
// need all of them to stop. This does not apply if the route's test is an equality.
static bool decide_in_round(Rehearsal *rehearsal, Inequality inequality, Nearness nearness) {
    Interpreter *interpreter = rehearsal->interpreter;
    bool is_dictated =
        inequality.op == LAST(rehearsal->route) && (nearness.distance || !interpreter->are_near);
    if (is_dictated && interpreter->tested_round < interpreter->trial->rounds) {
        interpreter->tested_round = interpreter->trial->rounds;
        PUSH(rehearsal->context, interpreter->trial->tests, inequality);
    }
    if (is_dictated && !interpreter->are_near)
        return dictated_outcome(interpreter);
    bool follows = is_dictated || is_inequality(LAST(rehearsal->route));
    if (nearness.distance)
        return (interpreter->are_near && follows && dictated_outcome(interpreter)) ==
               nearness.near_outcome;
    return interpreter->are_near ? holds_at(inequality, SAMPLE_AHEAD)
                                 : holds_as_dictated(interpreter, inequality);
}

// The tests on the route's line go together, as in `fabs(x) < tiny && fabs(y) < tiny`.
static bool decide_in_rest(Rehearsal *rehearsal, Inequality inequality, Nearness nearness) {
    Interpreter *interpreter = rehearsal->interpreter;
    const Op *op = inequality.op, *first = LAST(rehearsal->route);
    if (!nearness.distance)
        return holds_at(inequality, SAMPLE_AHEAD);
    const Op *owner = op_innermost_loop(op_enclosing(op));
    interpreter->trial->has_iterated |=
        owner && owner->code == OP_LOOP && !op_contains(owner, first);
    if (!interpreter->outcomes)
        return !nearness.near_outcome;
    if (interpreter->call_depth == 0 && op->location.line == first->location.line &&
        op->location.inlined_at == first->location.inlined_at &&
        nearness.distance->samples.at[SAMPLE_CENTRE] != 0)
        pin_to_zero(rehearsal->terms,
                    roots_of(rehearsal->context, inequality, interpreter->trial->decisions).terms);
    return holds_at(inequality, SAMPLE_CENTRE);
}

bool decide(Rehearsal *rehearsal, const Op *inequality) {
    Inequality decision = inequality_of(rehearsal, inequality);
    PUSH(rehearsal->context, rehearsal->interpreter->trial->decisions, decision);
    if (rehearsal->interpreter->phase == PHASE_PREFIX)
        return holds_at(decision, SAMPLE_AHEAD);
    return rehearsal->interpreter->phase == PHASE_ROUNDS
               ? decide_in_round(rehearsal, decision, nearness_of(decision))
               : decide_in_rest(rehearsal, decision, nearness_of(decision));
}

// ---- The prefix ----

// The piece may run in any iteration, so what the loop changes is not what it was at first.
static void forget_loop_state(Rehearsal *rehearsal, const Op *loop) {
    const Activity *activity = rehearsal->activity;
    for (int i = 0; i < loop->results.count; i++) {
        const Value *argument = loop_carried(loop, i).argument;
        if (is_float(argument->type))
            set_datum(rehearsal, argument, made_up(rehearsal, argument));
    }
    const BitSet *changed = &effects_of(activity->effects, loop)->writes;
    for (int i = 0, count = rehearsal->prefix.outlets.count; i < count; i++) {
        Outlet outlet = rehearsal->prefix.outlets.items[i];
        const Write *write = find_source(outlet.address, PREFIX).write;
        const RealTerm *old = write ? write->datum.real : NULL;
        if (!old || !may_point_into(activity->points_to, outlet.pointer, changed) ||
            (old->is_known && is_tolerance_size(old->samples.at[SAMPLE_CENTRE])))
            continue;
        Write fresh = {WRITE_SCALAR, PREFIX, outlet.address, .size = write->size};
        fresh.datum.real = term_unknown(rehearsal->terms, (Origin){write, i, NULL}, i, old->name);
        add_write(rehearsal->context, fresh);
    }
}

static void run_up_to(Rehearsal *rehearsal, const Op *end, int reach) {
    const Op *op = end;
    for (int count = 0; op->previous && count < reach; count++)
        op = op->previous;
    rehearsal->interpreter->fuel = FUEL;
    for (; op != end; op = op->next) {
        if (end->index - op->last_index < reach / 4)
            rehearsal->interpreter->fuel = FUEL;
        execute(rehearsal, op);
    }
    rehearsal->interpreter->fuel = FUEL;
}

void run_prefix(Rehearsal *rehearsal, Route route, int start, int reach) {
    Interpreter *interpreter = rehearsal->interpreter;
    terms_clear(rehearsal->terms);
    pointer_map_discard(&interpreter->blocks);
    rehearsal->route = route;
    rehearsal->start = start;
    rehearsal->prefix = (Trial){.number = PREFIX};
    *interpreter = (Interpreter){PHASE_PREFIX,
                                 &rehearsal->prefix,
                                 .prefix_slots = interpreter->prefix_slots,
                                 .trial_slots = interpreter->trial_slots,
                                 .prefix_stamp = interpreter->stamp + 1,
                                 .stamp = interpreter->stamp + 1,
                                 .given = NEW(rehearsal->context, TrialBlock)};
    for (int i = 0; i < start; i++) {
        const Op *op = route.items[i];
        run_up_to(rehearsal, op, reach);
        if (op->code == OP_CALL) {
            pass_arguments(rehearsal, op);
        } else if (op_is_loop(op)) {
            enter_loop(rehearsal, op);
            forget_loop_state(rehearsal, op);
        }
    }
    run_up_to(rehearsal, route.items[start], reach);
    rehearsal->first_term = terms_count(rehearsal->terms);
}

// ---- Trials ----

static Trial *begin_trial(Rehearsal *rehearsal, Phase phase, unsigned outcomes) {
    Interpreter *interpreter = rehearsal->interpreter;
    Trial *trial = interpreter->trial = NEW(rehearsal->context, Trial);
    trial->number = ++interpreter->trial_count;
    FOR_EACH (const Inequality, decision, rehearsal->prefix.decisions)
        PUSH(rehearsal->context, trial->decisions, *decision);
    interpreter->phase = phase;
    interpreter->outcomes = outcomes;
    interpreter->stamp++;
    interpreter->tested_round = 0;
    interpreter->is_cut = interpreter->is_sequel = false;
    interpreter->fuel = FUEL;
    return trial;
}

// Each value that the piece gives has a cell.
static Datum given_cell(const Rehearsal *rehearsal, const Value *value) {
    return (Datum){.block = rehearsal->interpreter->given,
                   .integer = value->position * (int64_t)sizeof(long double)};
}

static void give(Rehearsal *rehearsal, const Value *value, const Value *source) {
    store_datum(rehearsal, (Outlet){given_cell(rehearsal, value), .value = value},
                datum_of(rehearsal, source), value->type);
}

// Wraps the first value of `holder` in a TERM_STATE. The piece gives its last value as `value`.
static void mark_state(Rehearsal *rehearsal, const Value *value, const Value *holder) {
    Datum cell = given_cell(rehearsal, value);
    add_write(rehearsal->context, (Write){WRITE_SCALAR, PREFIX, cell, type_size(value->type),
                                          .datum = datum_of(rehearsal, holder)});
    set_datum(rehearsal, holder, load_datum(rehearsal, cell, value->type, PREFIX));
}

// A recursion's state is its arguments.
void note_call(Rehearsal *rehearsal, const Op *call) {
    Interpreter *interpreter = rehearsal->interpreter;
    const Function *callee = defined_callee(call);
    if (interpreter->phase != PHASE_ROUNDS ||
        callee != defined_callee(rehearsal->route.items[rehearsal->start]))
        return;
    interpreter->is_cut = interpreter->trial->rounds == MOST_ROUNDS;
    FOR_EACH (Value *const, argument, callee->body->arguments)
        if (interpreter->trial->rounds == 0)
            mark_state(rehearsal, *argument, *argument);
        else if (interpreter->is_cut)
            give(rehearsal, *argument, *argument);
    interpreter->trial->rounds++;
}

static void run_rounds(Rehearsal *rehearsal, const Op *loop, Trial *trial) {
    enter_loop(rehearsal, loop);
    for (int i = 0; i < loop->results.count; i++)
        mark_state(rehearsal, loop->results.items[i], loop_carried(loop, i).argument);
    while (trial->rounds < MOST_ROUNDS && !trial->has_ended) {
        trial->rounds++;
        rehearsal->interpreter->fuel = FUEL;
        trial->has_ended = !go_round(rehearsal, loop);
    }
    leave_loop(rehearsal, loop);
    FOR_EACH (Value *const, result, loop->results)
        give(rehearsal, *result, *result);
}

const Trial *try_rounds(Rehearsal *rehearsal, unsigned outcomes, bool are_near) {
    Trial *trial = begin_trial(rehearsal, PHASE_ROUNDS, outcomes);
    const Op *piece = rehearsal->route.items[rehearsal->start];
    rehearsal->interpreter->are_near = are_near;
    if (op_is_loop(piece))
        run_rounds(rehearsal, piece, trial);
    else
        execute(rehearsal, piece);
    return trial;
}

static void finish_iteration(Rehearsal *rehearsal, const Op *loop, Trial *trial) {
    trial->has_ended = loop->code == OP_LOOP && !datum_of(rehearsal, loop_condition(loop)).integer;
    for (int i = 0; i < loop->results.count; i++)
        give(rehearsal, loop_carried(loop, i).argument, loop_carried(loop, i).next);
}

// Runs what follows that op of the route, to the end of the program or of the body of a loop around
// it. Gives the loop, if any.
static const Op *run_after(Rehearsal *rehearsal, int place) {
    const Op *const *route = rehearsal->route.items;
    execute_from(rehearsal, route[place]->next);
    if (place == 0 || op_is_loop(route[place - 1]))
        return place ? route[place - 1] : NULL;
    take_results(rehearsal, route[place - 1], route[place]->parent);
    return run_after(rehearsal, place - 1);
}

TermList run_sequel(Rehearsal *rehearsal) {
    Interpreter *interpreter = rehearsal->interpreter;
    interpreter->is_sequel = true;
    interpreter->fuel = FUEL;
    interpreter->trial->useful = (TermList){0};
    run_after(rehearsal, rehearsal->start);
    return interpreter->trial->useful;
}

const Trial *try_rest(Rehearsal *rehearsal, bool is_near) {
    Trial *trial = begin_trial(rehearsal, PHASE_REST, is_near);
    execute(rehearsal, LAST(rehearsal->route));
    const Op *loop = run_after(rehearsal, rehearsal->start);
    if (loop)
        finish_iteration(rehearsal, loop, trial);
    else
        FOR_EACH (Use *const, use, rehearsal->route.items[0]->parent->last->operands)
            give(rehearsal, (*use)->value, (*use)->value);
    return trial;
}

RealTerm *term_at(Rehearsal *rehearsal, const Trial *trial, Outlet outlet) {
    const Type *type = type_basic(rehearsal->activity->program->module->types, TYPE_DOUBLE);
    return load_datum(rehearsal, outlet.address, type, trial->number).real;
}

bool changes_state(Rehearsal *rehearsal, const Trial *trial, const RealTerm *state) {
    Datum cell = {.block = (TrialBlock *)state->origin.owner, .integer = state->origin.offset};
    return term_at(rehearsal, trial, (Outlet){.address = cell}) != state;
}

// rehearsal.c: directs the lead-up and the takes, and decides the inequalities that they meet.
#include "analysis/flats/stage.h"

#include <float.h>

enum { FUEL = 2000, MOST_STEPS = 2000000 };

Rehearsal *rehearsal_new(const Activity *activity) {
    Context *context = activity->program->module->context;
    Rehearsal *rehearsal = NEW(context, Rehearsal);
    *rehearsal = (Rehearsal){context, activity, terms_new(context), MOST_STEPS,
                             .stage = NEW(context, Stage)};
    rehearsal->stage->lead_up_slots = NEW_ARRAY(context, Slot, activity->program->values.count);
    rehearsal->stage->take_slots = NEW_ARRAY(context, Slot, activity->program->values.count);
    return rehearsal;
}

// ---- Inequalities ----

// Two numbers are equal if their distance is within the least of tolerances.
static Inequality as_inequality(Terms *terms, const Op *equality, Term *left, Term *right) {
    Term *gap = right == term_constant(terms, 0) ? left : term_apply(terms, OP_SUB, left, right);
    Term *distance = term_apply(terms, OP_FABS, gap, NULL), *least = term_constant(terms, DBL_MIN);
    return equality->code == OP_EQ ? (Inequality){equality, distance, least}
                                   : (Inequality){equality, least, distance};
}

Inequality inequality_of(Rehearsal *rehearsal, const Op *op) {
    Term *left = datum_of(rehearsal, op_operand(op, 0)).real;
    if (op->code == OP_SIGNBIT)
        return (Inequality){op, left, term_constant(rehearsal->terms, 0)};
    Term *right = datum_of(rehearsal, op_operand(op, 1)).real;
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

static bool dictated_outcome(const Stage *stage) {
    return stage->take->tests.count && (stage->outcomes >> (stage->take->tests.count - 1) & 1);
}

// A search may test the sign of one value again, in a later round.
static bool holds_as_dictated(const Stage *stage, Inequality inequality) {
    for (int i = 0; i < stage->take->tests.count; i++) {
        Inequality test = stage->take->tests.items[i];
        if (test.lesser == inequality.lesser && test.greater == inequality.greater)
            return stage->outcomes >> i & 1;
        if (test.lesser == inequality.greater && test.greater == inequality.lesser)
            return !(stage->outcomes >> i & 1);
    }
    return holds_at(inequality, SAMPLE_AHEAD);
}

// Once the route's test has been near, so are the others, as all may have to be for a loop to stop.
// An equality must stop it alone.
static bool decide_in_round(Rehearsal *rehearsal, Inequality inequality, Nearness nearness) {
    Stage *stage = rehearsal->stage;
    bool is_dictated =
        inequality.op == LAST(rehearsal->route) && (nearness.distance || !stage->are_near);
    if (is_dictated && stage->tested_round < stage->take->rounds) {
        stage->tested_round = stage->take->rounds;
        PUSH(rehearsal->context, stage->take->tests, inequality);
    }
    if (is_dictated && !stage->are_near)
        return dictated_outcome(stage);
    bool follows = is_dictated || is_inequality(LAST(rehearsal->route));
    if (nearness.distance)
        return (stage->are_near && follows && dictated_outcome(stage)) == nearness.near_outcome;
    return stage->are_near ? holds_at(inequality, SAMPLE_AHEAD)
                           : holds_as_dictated(stage, inequality);
}

// The tests on the route's line go together, as in `fabs(x) < tiny && fabs(y) < tiny`.
static bool decide_in_rest(Rehearsal *rehearsal, Inequality inequality, Nearness nearness) {
    Stage *stage = rehearsal->stage;
    const Op *op = inequality.op, *first = LAST(rehearsal->route);
    if (!nearness.distance)
        return holds_at(inequality, SAMPLE_AHEAD);
    const Op *owner = op_innermost_loop(op_enclosing(op));
    stage->take->has_iterated |= owner && owner->code == OP_LOOP && !op_contains(owner, first);
    if (!stage->outcomes)
        return !nearness.near_outcome;
    if (stage->call_depth == 0 && op->location.line == first->location.line &&
        op->location.inlined_at == first->location.inlined_at &&
        nearness.distance->samples.at[SAMPLE_CENTRE] != 0)
        pin_to_zero(rehearsal->terms,
                    roots_of(rehearsal->context, inequality, stage->take->decisions).terms);
    return holds_at(inequality, SAMPLE_CENTRE);
}

bool decide(Rehearsal *rehearsal, const Op *inequality) {
    Inequality decision = inequality_of(rehearsal, inequality);
    PUSH(rehearsal->context, rehearsal->stage->take->decisions, decision);
    if (rehearsal->stage->scene == SCENE_LEAD_UP)
        return holds_at(decision, SAMPLE_AHEAD);
    return rehearsal->stage->scene == SCENE_ROUNDS
               ? decide_in_round(rehearsal, decision, nearness_of(decision))
               : decide_in_rest(rehearsal, decision, nearness_of(decision));
}

// ---- The lead-up ----

// The piece may run in any iteration, so what the loop changes is not what it was at first.
static void forget_loop_state(Rehearsal *rehearsal, const Op *loop) {
    const Activity *activity = rehearsal->activity;
    for (int i = 0; i < loop->results.count; i++) {
        const Value *argument = loop_carried(loop, i).argument;
        if (is_float(argument->type))
            set_datum(rehearsal, argument, made_up(rehearsal, argument));
    }
    const BitSet *changed = &effects_of(activity->effects, loop)->writes;
    for (int i = 0, count = rehearsal->lead_up.outlets.count; i < count; i++) {
        Outlet outlet = rehearsal->lead_up.outlets.items[i];
        const Write *write = find_source(outlet.address, LEAD_UP).write;
        const Term *old = write ? write->datum.real : NULL;
        if (!old || !bitset_intersects(pointees(activity->points_to, outlet.pointer), changed) ||
            (old->is_known && is_tolerance_size(old->samples.at[SAMPLE_CENTRE])))
            continue;
        Write fresh = {WRITE_SCALAR, LEAD_UP, outlet.address, .size = write->size};
        fresh.datum.real = term_unknown(rehearsal->terms, (Origin){write, i, NULL}, i, old->name);
        add_write(rehearsal->context, fresh);
    }
}

static void run_up_to(Rehearsal *rehearsal, const Op *end, int reach) {
    const Op *op = end;
    for (int count = 0; op->previous && count < reach; count++)
        op = op->previous;
    rehearsal->stage->fuel = FUEL;
    for (; op != end; op = op->next) {
        if (end->index - op->last_index < reach / 4)
            rehearsal->stage->fuel = FUEL;
        perform(rehearsal, op);
    }
    rehearsal->stage->fuel = FUEL;
}

void lead_up(Rehearsal *rehearsal, Route route, int start, int reach) {
    Stage *stage = rehearsal->stage;
    terms_clear(rehearsal->terms);
    pointer_map_discard(&stage->blocks);
    rehearsal->route = route;
    rehearsal->start = start;
    rehearsal->lead_up = (Take){.number = LEAD_UP};
    *stage = (Stage){SCENE_LEAD_UP,
                     &rehearsal->lead_up,
                     .lead_up_slots = stage->lead_up_slots,
                     .take_slots = stage->take_slots,
                     .lead_up_stamp = stage->stamp + 1,
                     .stamp = stage->stamp + 1,
                     .given = NEW(rehearsal->context, Block)};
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

// ---- Takes ----

static Take *begin_take(Rehearsal *rehearsal, Scene scene, unsigned outcomes) {
    Stage *stage = rehearsal->stage;
    Take *take = stage->take = NEW(rehearsal->context, Take);
    take->number = ++stage->take_count;
    FOR_EACH (const Inequality, decision, rehearsal->lead_up.decisions)
        PUSH(rehearsal->context, take->decisions, *decision);
    stage->scene = scene;
    stage->outcomes = outcomes;
    stage->stamp++;
    stage->tested_round = 0;
    stage->is_cut = stage->is_sequel = false;
    stage->fuel = FUEL;
    return take;
}

// Each value that the piece gives has a cell.
static Datum given_cell(const Rehearsal *rehearsal, const Value *value) {
    return (Datum){.block = rehearsal->stage->given,
                   .integer = value->position * (int64_t)sizeof(long double)};
}

static void give(Rehearsal *rehearsal, const Value *value, const Value *source) {
    store_datum(rehearsal, (Outlet){given_cell(rehearsal, value), .value = value},
                datum_of(rehearsal, source), value->type);
}

// Makes a state of what `holder` starts with, which in the end is given as `value`.
static void mark_state(Rehearsal *rehearsal, const Value *value, const Value *holder) {
    Datum cell = given_cell(rehearsal, value);
    add_write(rehearsal->context, (Write){WRITE_SCALAR, LEAD_UP, cell, type_size(value->type),
                                          .datum = datum_of(rehearsal, holder)});
    set_datum(rehearsal, holder, load_datum(rehearsal, cell, value->type, LEAD_UP));
}

// A recursion's state is its arguments.
void note_call(Rehearsal *rehearsal, const Op *call) {
    Stage *stage = rehearsal->stage;
    const Function *callee = defined_callee(call);
    if (stage->scene != SCENE_ROUNDS ||
        callee != defined_callee(rehearsal->route.items[rehearsal->start]))
        return;
    stage->is_cut = stage->take->rounds == MOST_ROUNDS;
    FOR_EACH (Value *const, argument, callee->body->arguments)
        if (stage->take->rounds == 0)
            mark_state(rehearsal, *argument, *argument);
        else if (stage->is_cut)
            give(rehearsal, *argument, *argument);
    stage->take->rounds++;
}

static void run_rounds(Rehearsal *rehearsal, const Op *loop, Take *take) {
    enter_loop(rehearsal, loop);
    for (int i = 0; i < loop->results.count; i++)
        mark_state(rehearsal, loop->results.items[i], loop_carried(loop, i).argument);
    while (take->rounds < MOST_ROUNDS && !take->has_ended) {
        take->rounds++;
        rehearsal->stage->fuel = FUEL;
        take->has_ended = !go_round(rehearsal, loop);
    }
    leave_loop(rehearsal, loop);
    FOR_EACH (Value *const, result, loop->results)
        give(rehearsal, *result, *result);
}

const Take *take_rounds(Rehearsal *rehearsal, unsigned outcomes, bool are_near) {
    Take *take = begin_take(rehearsal, SCENE_ROUNDS, outcomes);
    const Op *piece = rehearsal->route.items[rehearsal->start];
    rehearsal->stage->are_near = are_near;
    if (op_is_loop(piece))
        run_rounds(rehearsal, piece, take);
    else
        perform(rehearsal, piece);
    return take;
}

static void finish_iteration(Rehearsal *rehearsal, const Op *loop, Take *take) {
    take->has_ended = loop->code == OP_LOOP && !datum_of(rehearsal, loop_condition(loop)).integer;
    for (int i = 0; i < loop->results.count; i++)
        give(rehearsal, loop_carried(loop, i).argument, loop_carried(loop, i).next);
}

// Runs what follows that op of the route, to the end of the program or of the body of a loop around
// it. Gives the loop, if any.
static const Op *run_after(Rehearsal *rehearsal, int place) {
    const Op *const *route = rehearsal->route.items;
    perform_from(rehearsal, route[place]->next);
    if (place == 0 || op_is_loop(route[place - 1]))
        return place ? route[place - 1] : NULL;
    take_results(rehearsal, route[place - 1], route[place]->parent);
    return run_after(rehearsal, place - 1);
}

TermList take_sequel(Rehearsal *rehearsal) {
    Stage *stage = rehearsal->stage;
    stage->is_sequel = true;
    stage->fuel = FUEL;
    stage->take->useful = (TermList){0};
    run_after(rehearsal, rehearsal->start);
    return stage->take->useful;
}

const Take *take_rest(Rehearsal *rehearsal, bool is_near) {
    Take *take = begin_take(rehearsal, SCENE_REST, is_near);
    perform(rehearsal, LAST(rehearsal->route));
    const Op *loop = run_after(rehearsal, rehearsal->start);
    if (loop)
        finish_iteration(rehearsal, loop, take);
    else
        FOR_EACH (Use *const, use, rehearsal->route.items[0]->parent->last->operands)
            give(rehearsal, (*use)->value, (*use)->value);
    return take;
}

Term *term_at(Rehearsal *rehearsal, const Take *take, Outlet outlet) {
    const Type *type = type_basic(rehearsal->activity->program->module->types, TYPE_DOUBLE);
    return load_datum(rehearsal, outlet.address, type, take->number).real;
}

bool changes_state(Rehearsal *rehearsal, const Take *take, const Term *state) {
    Datum cell = {.block = (Block *)state->origin.owner, .integer = state->origin.offset};
    return term_at(rehearsal, take, (Outlet){.address = cell}) != state;
}

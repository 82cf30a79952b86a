// execute.c: runs one op of a rehearsal.
#include "analysis/flats/interpreter.h"

#include "ir/comparison.h"

#include <math.h>

enum { MOST_TRIPS = 3, MOST_CONSTANT_TRIPS = 9, DEEPEST_CALL = 8 };

// Integers stay far from overflow, also when they are multiplied to give an offset.
static int64_t tamed(long double integer) {
    return fabsl(integer) < 0x1p40L ? (int64_t)integer : INT32_MAX;
}

// ---- Pure ops ----

static long double number_of(Datum datum) {
    return datum.real ? datum.real->samples.at[SAMPLE_AHEAD] : (long double)datum.integer;
}

static bool test(Rehearsal *rehearsal, const Op *op, Datum x, Datum y) {
    if (is_inequality(op) || op == LAST(rehearsal->route))
        return decide(rehearsal, op);
    if (op_class(op) == CLASS_CLASSIFY)
        return op->code == OP_ISFINITE || op->code == OP_ISNORMAL;
    if (x.block != y.block || x.function != y.function)
        return op->code == OP_NE;
    return comparison_holds(op->code, number_of(x), number_of(y));
}

static int64_t compute_integer(const Op *op, int64_t x, int64_t y) {
    switch (op->code) {
    case OP_ADD:
        return tamed((long double)x + y);
    case OP_SUB:
        return tamed((long double)x - y);
    case OP_MUL:
        return tamed((long double)x * y);
    case OP_DIV:
        return tamed((long double)x / y);
    case OP_REM:
        return y > 0 ? x % y : 0;
    case OP_NEG:
        return tamed(-(long double)x);
    case OP_AND:
        return x & y;
    case OP_OR:
        return x | y;
    case OP_XOR:
        return x ^ y;
    case OP_NOT:
        return op_result(op)->type->kind == TYPE_BOOL ? !x : ~x;
    case OP_SHL:
        return tamed(ldexpl(x, (int)(y & 63)));
    case OP_SHR:
        return x >> (y & 63);
    default:
        return 1;
    }
}

static RealTerm *as_term(Rehearsal *rehearsal, Datum datum) {
    return datum.real ? datum.real : term_constant(rehearsal->terms, datum.integer);
}

static RealTerm *compute_real(Rehearsal *rehearsal, const Op *op, Datum x, Datum y) {
    RealTerm *left = as_term(rehearsal, x);
    RealTerm *right = op->operands.count > 1 ? as_term(rehearsal, y) : NULL;
    if (op->code != OP_FMA)
        return term_apply(rehearsal->terms, op->code, left, right);
    return term_apply(rehearsal->terms, OP_ADD, term_apply(rehearsal->terms, OP_MUL, left, right),
                      as_term(rehearsal, datum_of(rehearsal, op_operand(op, 2))));
}

static Datum convert(Rehearsal *rehearsal, Datum datum, const Type *type) {
    if (is_float(type))
        return (Datum){.real = as_term(rehearsal, datum)};
    if (type->kind == TYPE_BOOL)
        return (Datum){.integer = datum.block || datum.function || number_of(datum) != 0};
    return datum.real ? (Datum){.integer = tamed(number_of(datum))} : datum;
}

static Datum moved(Datum pointer, long double bytes, const Field *field) {
    pointer.integer = tamed(pointer.integer + bytes);
    pointer.field = field ? field : pointer.field;
    return pointer;
}

static Datum compute(Rehearsal *rehearsal, const Op *op) {
    const Type *type = op_result(op)->type;
    Datum x = datum_of(rehearsal, op_operand(op, 0));
    Datum y = op->operands.count > 1 ? datum_of(rehearsal, op_operand(op, 1)) : x;
    switch (op->code) {
    case OP_SELECT:
        return x.integer ? y : datum_of(rehearsal, op_operand(op, 2));
    case OP_CONVERT:
    case OP_NARROW:
        return convert(rehearsal, x, type);
    case OP_GRAFT:
        return is_float(type) && !ir_is_constant(op_operand(op, 1)) ? y : x;
    case OP_INDEX:
        return moved(x, (long double)y.integer * type_size(type->element), NULL);
    case OP_FIELD:
        return moved(x, op->field->offset, op->field);
    default:
        if (is_float(type))
            return (Datum){.real = compute_real(rehearsal, op, x, y)};
        if (op_info[op->code].result == RESULT_BOOL)
            return (Datum){.integer = test(rehearsal, op, x, y)};
        return (Datum){.integer = compute_integer(op, x.integer, y.integer)};
    }
}

// ---- Control ----

void execute_from(Rehearsal *rehearsal, const Op *op) {
    for (; op->code != OP_YIELD && !rehearsal->interpreter->is_cut; op = op->next)
        execute(rehearsal, op);
}

// Assigns all at once, as a loop's next values may be its arguments.
static void assign(Rehearsal *rehearsal, Value *const *values, Use *const *sources, int count) {
    if (count == 0)
        return;
    Datum datum = datum_of(rehearsal, sources[0]->value);
    assign(rehearsal, values + 1, sources + 1, count - 1);
    set_datum(rehearsal, values[0], datum);
}

void take_results(Rehearsal *rehearsal, const Op *op, const Region *region) {
    assign(rehearsal, op->results.items, region->last->operands.items, op->results.count);
}

void pass_arguments(Rehearsal *rehearsal, const Op *call) {
    ValueList arguments = defined_callee(call)->body->arguments;
    assign(rehearsal, arguments.items, call->operands.items + 1, arguments.count);
}

static void execute_region(Rehearsal *rehearsal, const Op *op, const Region *region) {
    execute_from(rehearsal, region->first);
    take_results(rehearsal, op, region);
}

static void carry(Rehearsal *rehearsal, const Op *loop, const Op *from, int first) {
    if (loop->results.count)
        assign(rehearsal, loop->regions[0]->arguments.items + loop_first_argument(loop),
               from->operands.items + first, loop->results.count);
}

void enter_loop(Rehearsal *rehearsal, const Op *loop) {
    carry(rehearsal, loop, loop, loop_first_initial(loop));
    if (loop->code != OP_FOR)
        return;
    bool is_downward = loop->flags & OP_DOWNWARD;
    int64_t first = tamed(datum_of(rehearsal, op_operand(loop, is_downward)).integer) - is_downward;
    set_datum(rehearsal, loop_counter(loop), (Datum){.integer = first});
}

bool go_round(Rehearsal *rehearsal, const Op *loop) {
    execute_from(rehearsal, loop->regions[0]->first);
    bool goes_on = loop->code == OP_FOR || datum_of(rehearsal, loop_condition(loop)).integer;
    carry(rehearsal, loop, loop->regions[0]->last, 0);
    if (loop->code == OP_FOR) {
        Datum counter = datum_of(rehearsal, loop_counter(loop));
        counter.integer += loop->flags & OP_DOWNWARD ? -1 : 1;
        set_datum(rehearsal, loop_counter(loop), counter);
    }
    return goes_on;
}

void leave_loop(Rehearsal *rehearsal, const Op *loop) {
    for (int i = 0; i < loop->results.count; i++)
        set_datum(rehearsal, loop->results.items[i],
                  datum_of(rehearsal, loop_carried(loop, i).argument));
}

static int64_t trips_of(Rehearsal *rehearsal, const Op *loop) {
    if (loop->code == OP_LOOP)
        return MOST_TRIPS;
    const Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    int64_t trips =
        tamed(number_of(datum_of(rehearsal, upper)) - number_of(datum_of(rehearsal, lower)));
    int most = ir_is_constant(upper) ? MOST_CONSTANT_TRIPS : MOST_TRIPS;
    rehearsal->interpreter->trial->is_rough |= trips > most;
    return trips <= most ? trips : MOST_TRIPS;
}

static void execute_loop(Rehearsal *rehearsal, const Op *loop) {
    enter_loop(rehearsal, loop);
    for (int64_t trips = trips_of(rehearsal, loop); trips > 0; trips--)
        if (!go_round(rehearsal, loop) || rehearsal->interpreter->fuel < 0)
            break;
    leave_loop(rehearsal, loop);
}

// An op that cannot be run gives some unknown function of its floating operands.
static void execute_opaque(Rehearsal *rehearsal, const Op *op) {
    FOR_EACH (Value *const, result, op->results) {
        Datum datum = made_up(rehearsal, *result);
        for (int i = 0; datum.real && i < op->operands.count; i++)
            if (is_float(op_operand(op, i)->type))
                datum.real = term_apply(rehearsal->terms, OP_CALL, datum.real,
                                        datum_of(rehearsal, op_operand(op, i)).real);
        set_datum(rehearsal, *result, datum);
    }
}

static void execute_call(Rehearsal *rehearsal, const Op *call) {
    Interpreter *interpreter = rehearsal->interpreter;
    if (!defined_callee(call) || is_constant_call(call) || interpreter->fuel < 0 ||
        interpreter->call_depth == DEEPEST_CALL) {
        execute_opaque(rehearsal, call);
        return;
    }
    pass_arguments(rehearsal, call);
    note_call(rehearsal, call);
    interpreter->call_depth++;
    execute_region(rehearsal, call, defined_callee(call)->body);
    interpreter->call_depth--;
}

static void note_useful_results(Rehearsal *rehearsal, const Op *op) {
    Interpreter *interpreter = rehearsal->interpreter;
    const Op *piece = rehearsal->route.items[rehearsal->start];
    bool is_in_piece = piece->index < op->index && op->index <= piece->last_index;
    if (interpreter->phase != PHASE_ROUNDS || !(is_in_piece || interpreter->is_sequel))
        return;
    FOR_EACH (Value *const, result, op->results)
        if (is_float((*result)->type) && is_active(rehearsal->activity, *result))
            PUSH(rehearsal->context, interpreter->trial->useful, datum_of(rehearsal, *result).real);
}

void execute(Rehearsal *rehearsal, const Op *op) {
    rehearsal->interpreter->fuel--;
    rehearsal->steps_left--;
    if (op->code == OP_IF)
        execute_region(rehearsal, op, op->regions[!datum_of(rehearsal, op_operand(op, 0)).integer]);
    else if (op_is_loop(op))
        execute_loop(rehearsal, op);
    else if (op->code == OP_CALL)
        execute_call(rehearsal, op);
    else if (op_class(op) == CLASS_MEMORY)
        execute_access(rehearsal, op);
    else if (op_class(op) < CLASS_COMPLEX && !op_has_lanes(op))
        set_datum(rehearsal, op_result(op), compute(rehearsal, op));
    else
        execute_opaque(rehearsal, op);
    note_useful_results(rehearsal, op);
}

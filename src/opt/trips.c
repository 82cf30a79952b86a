// trips.c: bounds how often a loop runs.
//
// A LOOP, such as a `for` with a `break`, has a bound if each time that it goes round again, a
// variable has moved by a constant and has been found short of a limit.
#include "opt/trips.h"

#include <math.h>

typedef struct {
    const Value *condition;
    bool truth;
} Fact;

// What is known of an iteration that is not the last.
typedef struct {
    Context *context;
    const Range *arguments;
    ARRAY(Fact) facts;
} Iteration;

static void assume(Iteration *iteration, const Value *condition, bool truth) {
    FOR_EACH (const Fact, fact, iteration->facts)
        if (fact->condition == condition)
            return;
    PUSH(iteration->context, iteration->facts, ((Fact){condition, truth}));
    const Op *op = condition->op;
    if (ir_defined_by(condition, OP_NOT))
        assume(iteration, op_operand(op, 0), !truth);
    for (int i = 0; i < 2 && ir_defined_by(condition, truth ? OP_AND : OP_OR); i++)
        assume(iteration, op_operand(op, i), truth);
    for (int way = 0; way < 2 && is_chosen(condition); way++) {
        if (!ir_is_integer(chosen_way(condition, !way), !truth))
            continue;
        assume(iteration, op_operand(op, 0), way);
        assume(iteration, chosen_way(condition, way), truth);
    }
}

// How far `value` is from the variable; NaN unless that is a constant.
static long double offset_from(const Iteration *iteration, const Value *value,
                               const Value *variable) {
    if (value == variable)
        return 0;
    const Op *op = value->op;
    for (int i = 0; is_chosen(value) && i < iteration->facts.count; i++) {
        Fact fact = iteration->facts.items[i];
        if (fact.condition == op_operand(op, 0))
            return offset_from(iteration, chosen_way(value, fact.truth), variable);
    }
    if (ir_defined_by(value, OP_CONVERT) && is_integer(value->type))
        return offset_from(iteration, op_operand(op, 0), variable);
    bool is_sum = ir_defined_by(value, OP_ADD) || ir_defined_by(value, OP_SUB);
    if (!is_sum || op_operand(op, 1)->kind != VALUE_INTEGER)
        return NAN;
    long double amount = (long double)op_operand(op, 1)->integer;
    return offset_from(iteration, op_operand(op, 0), variable) +
           (op->code == OP_ADD ? amount : -amount);
}

// NaN unless the fact compares the variable with a limit that it moves towards.
static long double trips_by(const Iteration *iteration, Carried carried, Fact fact) {
    const Op *test = fact.condition->kind == VALUE_RESULT ? fact.condition->op : NULL;
    long double step = offset_from(iteration, carried.next, carried.argument);
    if (!test || !is_ordering(test) || !is_integer(op_operand(test, 0)->type) ||
        !islessgreater(step, 0))
        return NAN;
    int lesser = lesser_operand(test, fact.truth), moving = step > 0 ? lesser : !lesser;
    long double offset = offset_from(iteration, op_operand(test, moving), carried.argument);
    Range start = count_range(carried.initial, iteration->arguments);
    Range limit = count_range(op_operand(test, !moving), iteration->arguments);
    long double way = step > 0 ? limit.high - start.low : limit.low - start.high;
    long double steps = floorl((way - offset) / step);
    return steps < 0 ? 1 : steps + 2;
}

long double most_trips(Context *context, const Op *loop, const Range *arguments) {
    if (loop->code == OP_FOR) {
        Range lower = count_range(op_operand(loop, 0), arguments);
        return fmaxl(0, count_range(op_operand(loop, 1), arguments).high - lower.low);
    }
    Iteration iteration = {.context = context, .arguments = arguments};
    assume(&iteration, loop_condition(loop), true);
    long double most = INFINITY;
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        for (int j = 0; is_integer(carried.argument->type) && j < iteration.facts.count; j++)
            most = fminl(most, trips_by(&iteration, carried, iteration.facts.items[j]));
    }
    return most;
}

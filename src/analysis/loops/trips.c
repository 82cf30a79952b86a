// trips.c: finds why a LOOP ends.
//
// A LOOP, such as a `for` with a `break`, has a bound if each time that it goes round again, a
// variable has moved by a step and has been found short of a limit, or has been halved or doubled.
#include "analysis/loops/trips.h"

#include "analysis/loops/facts.h"

#include <limits.h>
#include <math.h>

// What is known of an iteration that is not the last.
typedef struct {
    Context *context;
    const Value *stride; // A step that is no constant, or null.
    FactList facts;
} Iteration;

// The value without the choices that the facts decide, and without conversions between integers.
static const Value *resolved(const Iteration *iteration, const Value *value) {
    value = resolve_choices(iteration->facts, value);
    if (ir_defined_by(value, OP_CONVERT) && is_integer(value->type))
        return resolved(iteration, op_operand(value->op, 0));
    return value;
}

// How far `value` is from the variable; NaN unless that is a constant.
static long double offset_from(const Iteration *iteration, const Value *value,
                               const Value *variable) {
    value = resolved(iteration, value);
    if (value == variable)
        return 0;
    const Op *op = value->op;
    if (!ir_defined_by(value, OP_ADD) && !ir_defined_by(value, OP_SUB))
        return NAN;
    const Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    if (op->code == OP_ADD && (x == iteration->stride || y == iteration->stride))
        return offset_from(iteration, x == iteration->stride ? y : x, variable) + 1;
    if (y->kind != VALUE_INTEGER || iteration->stride)
        return NAN;
    return offset_from(iteration, x, variable) +
           (long double)(op->code == OP_ADD ? y->integer : -y->integer);
}

static const Value *find_stride(const Iteration *iteration, Carried carried) {
    const Op *sum = ir_defined_by(resolved(iteration, carried.next), OP_ADD);
    for (int i = 0; sum && i < 2; i++)
        if (resolved(iteration, op_operand(sum, i)) == carried.argument &&
            op_operand(sum, !i)->kind != VALUE_INTEGER)
            return op_operand(sum, !i);
    return NULL;
}

static const Op *ordering_in(Fact fact) {
    const Op *test = fact.condition->kind == VALUE_RESULT ? fact.condition->op : NULL;
    return test && op_is_ordering(test) ? test : NULL;
}

static void add_progress(const Iteration *iteration, ProgressList *ways, Carried carried) {
    long double step = offset_from(iteration, carried.next, carried.argument);
    FOR_EACH (const Fact, fact, iteration->facts) {
        const Op *test = ordering_in(*fact);
        if (!test || !islessgreater(step, 0) ||
            is_float(op_operand(test, 0)->type) != is_float(carried.argument->type))
            continue;
        int moving = lesser_operand(test, fact->truth) ^ (step < 0);
        long double offset = offset_from(iteration, op_operand(test, moving), carried.argument);
        if (!isnan(offset))
            PUSH(iteration->context, *ways,
                 ((Progress){carried, op_operand(test, !moving), step, offset, iteration->stride}));
    }
}

static Iteration continuing_iteration(Context *context, const Op *loop) {
    Iteration iteration = {.context = context};
    add_fact(context, &iteration.facts, loop_condition(loop), true);
    return iteration;
}

ProgressList loop_progress(Context *context, const Op *loop) {
    Iteration iteration = continuing_iteration(context, loop);
    ProgressList ways = {0};
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        iteration.stride = find_stride(&iteration, carried);
        add_progress(&iteration, &ways, carried);
    }
    return ways;
}

// What an integer is multiplied by each time, if that is at least 2 or at most a half; else 1.
static long double growth_of(const Iteration *iteration, Carried carried) {
    const Value *next = resolved(iteration, carried.next);
    const Op *op = next->kind == VALUE_RESULT && is_integer(next->type) ? next->op : NULL;
    bool shifts = op && (op->code == OP_SHL || op->code == OP_SHR);
    if (!op || (!shifts && op->code != OP_MUL && op->code != OP_DIV))
        return 1;
    int position = op->code == OP_MUL && ir_is_constant(op_operand(op, 0));
    const Value *amount = op_operand(op, !position);
    if (resolved(iteration, op_operand(op, position)) != carried.argument ||
        amount->kind != VALUE_INTEGER || amount->integer < 1 ||
        (shifts && amount->integer >= CHAR_BIT * (int)sizeof(int)))
        return 1;
    long double factor = shifts ? ldexpl(1, (int)amount->integer) : (long double)amount->integer;
    return op->code == OP_SHR || op->code == OP_DIV ? 1 / factor : factor;
}

// Whether the loop tests a variable that grows or shrinks so.
static bool is_geometric(const Iteration *iteration, Carried carried) {
    const Value *next = resolved(iteration, carried.next);
    FOR_EACH (const Fact, fact, iteration->facts) {
        const Op *test = ordering_in(*fact);
        test = test ? test : ir_defined_by(fact->condition, fact->truth ? OP_NE : OP_EQ);
        for (int i = 0; test && i < 2; i++) {
            const Value *compared = resolved(iteration, op_operand(test, i));
            if ((compared == next || compared == carried.argument) &&
                !ir_is_defined_within(op_operand(test, !i), carried.result->op))
                return growth_of(iteration, carried) != 1;
        }
    }
    return false;
}

Ceiling loop_ceiling(Context *context, Carried carried) {
    Iteration iteration = continuing_iteration(context, carried.result->op);
    long double growth = growth_of(&iteration, carried);
    if (growth < 1)
        return (Ceiling){carried.initial, 1};
    FOR_EACH (const Fact, fact, iteration.facts) {
        const Op *test = ordering_in(*fact);
        int lesser = test ? lesser_operand(test, fact->truth) : 0;
        const Value *compared = test ? resolved(&iteration, op_operand(test, lesser)) : NULL;
        if (test && compared == resolved(&iteration, carried.next))
            return (Ceiling){op_operand(test, !lesser), 1};
        if (test && compared == carried.argument && growth > 1)
            return (Ceiling){op_operand(test, !lesser), growth};
    }
    return (Ceiling){0};
}

long double geometric_trips(Context *context, const Op *loop) {
    long double most = INFINITY;
    Iteration iteration = continuing_iteration(context, loop);
    for (int i = 0; i < loop->results.count; i++)
        if (is_geometric(&iteration, loop_carried(loop, i)))
            most = fminl(most, CHAR_BIT * (long double)type_size(loop->results.items[i]->type) + 1);
    return most;
}

bool is_cleared_in(const Value *tape, const Region *region) {
    FOR_EACH_USE (use, tape)
        if (use->user->code == OP_TAPE_CLEAR && use->user->parent == region)
            return true;
    return false;
}

ConstOpList repeating_loops(Context *context, const Op *op, const Region *scope,
                            const Value *tape) {
    ConstOpList loops = {0};
    for (; op->parent != scope; op = op_enclosing(op)) {
        if (!op_is_loop(op_enclosing(op)))
            continue;
        if (tape && is_cleared_in(tape, op->parent))
            break;
        PUSH(context, loops, op_enclosing(op));
    }
    return loops;
}

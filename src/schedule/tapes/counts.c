// counts.c: follows a number back to the entry's parameters, through arithmetic and calls.
//
// It aims at the usual case, in which sizes are large, and no loop is empty or cut into segments.
// Whatever it cannot follow becomes a quantity of its own, with words that say what that stands
// for.
#include "schedule/tapes/counts.h"

#include "analysis/loops/range.h"
#include "analysis/loops/trips.h"
#include "analysis/slice.h"

#include <math.h>
#include <string.h>

Formula unknown_count(const CallFrame *frame, const char *name, const char *meaning) {
    Quantity *quantity = string_map_find(*frame->quantities, name);
    if (!quantity) {
        quantity = NEW(frame->context, Quantity);
        *quantity = (Quantity){name, meaning};
        string_map_set(frame->context, frame->quantities, name, quantity);
    }
    return formula_quantity(frame->context, quantity);
}

// ---- Numbers ----

static bool is_parameter(const Value *value) {
    return value->kind == VALUE_ARGUMENT && !value->region->owner;
}

static const char *input_name(const CallFrame *frame, const Value *value);

// How the entry's caller would write the object at this address, such as `p->n`; or null.
static const char *object_name(const CallFrame *frame, const Value *address) {
    if (address->kind == VALUE_GLOBAL)
        return address->global->name;
    if (is_parameter(address) && frame->caller)
        return object_name(frame->caller, op_operand(frame->call, address->position + 1));
    const Op *field = ir_defined_by(address, OP_FIELD), *index = ir_defined_by(address, OP_INDEX);
    if (index && op_operand(index, 1)->kind != VALUE_INTEGER)
        return NULL;
    const Value *base = field || index ? op_operand(address->op, 0) : address;
    const char *pointer = input_name(frame, base);
    if (field && field->field->name) {
        const char *outer = pointer ? pointer : object_name(frame, base);
        return outer ? format(frame->context, "%s%s%s", outer, pointer ? "->" : ".",
                              field->field->name)
                     : NULL;
    }
    long long position = index ? op_operand(index, 1)->integer : 0;
    return pointer && !field ? format(frame->context, "%s[%lld]", pointer, position) : NULL;
}

// The same for a value.
static const char *input_name(const CallFrame *frame, const Value *value) {
    if (is_parameter(value) && frame->caller)
        return input_name(frame->caller, op_operand(frame->call, value->position + 1));
    if (is_parameter(value))
        return value->name;
    const Value *address = ir_operand_of(value, OP_LOAD);
    return address ? object_name(frame, address) : NULL;
}

static Formula opaque_number(const CallFrame *frame, const Value *value) {
    const Op *op = ir_defining_op(value);
    int line = (op ? op->location : frame->function->location).line;
    const char *name = format(frame->context, "%s_%d", value->name ? value->name : "count", line);
    const char *what = value->name ? format(frame->context, "'%s'", value->name) : "a count";
    return unknown_count(
        frame, name,
        format(frame->context, "%s on line %d, which is known only at run time", what, line));
}

static const Quantity *counter_of(CallFrame *frame, const Op *loop) {
    Quantity *counter = pointer_map_find(frame->counters, loop);
    if (counter)
        return counter;
    int line = loop->location.line;
    counter = NEW(frame->context, Quantity);
    *counter = (Quantity){format(frame->context, "counter_%d", line),
                          format(frame->context, "the counter of the loop on line %d", line)};
    pointer_map_set(frame->context, &frame->counters, loop, counter);
    return counter;
}

// Of a minimum, the lesser; of any other choice, the greater. A way such as `n - k * i`, which is
// negative if all is large, is what is left for the last of many blocks, and so is not usual.
static Formula chosen_formula(CallFrame *frame, const Op *choice, Value *const ways[2]) {
    Formula first = formula_of(frame, ways[0]), second = formula_of(frame, ways[1]);
    if (choice->flags & OP_SEGMENTING)
        return first;
    const Op *test = ir_defining_op(op_operand(choice, 0));
    bool is_minimum = false;
    for (int i = 0; test && op_is_comparison(test) && i < 2; i++)
        is_minimum |= op_operand(test, i) == ways[0] && op_operand(test, !i) == ways[1] &&
                      comparison_holds(test->code, i, !i) && !comparison_holds(test->code, !i, i);
    is_minimum &= formula_weight(first) > 0 && formula_weight(second) > 0;
    return (formula_weight(first) < formula_weight(second)) == is_minimum ? first : second;
}

// Null unless the number's leading terms are made of inputs alone.
static const char *text_of_inputs(CallFrame *frame, const Value *number) {
    Formula shown = leading_terms(frame->context, formula_of(frame, number));
    FOR_EACH (const Monomial, term, shown)
        FOR_EACH (const Quantity *const, factor, term->factors)
            if ((*factor)->meaning)
                return NULL;
    const char *text = formula_text(frame->context, shown);
    return strpbrk(text, " *") ? format(frame->context, "(%s)", text) : text;
}

static Formula quotient_of_inputs(CallFrame *frame, const Op *op) {
    const char *dividend = text_of_inputs(frame, op_operand(op, 0));
    const char *divisor = text_of_inputs(frame, op_operand(op, 1));
    if (!dividend || !divisor)
        return opaque_number(frame, op_result(op));
    const char *symbol = op_info[op->code].spelling;
    return unknown_count(frame, format(frame->context, "(%s%s%s)", dividend, symbol, divisor),
                         NULL);
}

static Formula quotient_formula(CallFrame *frame, const Op *op) {
    double divisor = 0;
    if (!formula_as_number(formula_of(frame, op_operand(op, 1)), &divisor))
        return quotient_of_inputs(frame, op);
    if (op->code != OP_DIV)
        divisor = exp2(op->code == OP_SHR ? divisor : -divisor);
    return formula_add(frame->context, (Formula){0}, divisor != 0 ? 1 / divisor : 0,
                       formula_of(frame, op_operand(op, 0)));
}

static Formula result_formula(CallFrame *frame, const Value *value) {
    const Op *op = value->op;
    Value *ways[2];
    if (!op_is_loop(op) && ir_choices(value, ways))
        return chosen_formula(frame, op, ways);
    switch (op->code) {
    case OP_CONVERT:
    case OP_FLOOR:
    case OP_CEIL:
        return formula_of(frame, op_operand(op, 0));
    case OP_NEG:
        return formula_add(frame->context, (Formula){0}, -1, formula_of(frame, op_operand(op, 0)));
    case OP_ADD:
    case OP_SUB:
    case OP_MUL: {
        Formula x = formula_of(frame, op_operand(op, 0)), y = formula_of(frame, op_operand(op, 1));
        return op->code == OP_MUL ? formula_multiply(frame->context, x, y)
                                  : formula_add(frame->context, x, op->code == OP_ADD ? 1 : -1, y);
    }
    case OP_DIV:
    case OP_SHR:
    case OP_SHL:
        return quotient_formula(frame, op);
    default:
        return opaque_number(frame, value);
    }
}

static Formula new_formula(CallFrame *frame, const Value *value) {
    if (value->kind == VALUE_INTEGER) // An unsigned one may stand for a negative number.
        return formula_number(frame->context, (double)value->integer);
    if (ir_is_constant(value))
        return formula_number(frame->context, value->kind == VALUE_FLOAT ? (double)value->real : 0);
    if (is_parameter(value) && frame->caller)
        return formula_of(frame->caller, op_operand(frame->call, value->position + 1));
    const char *name = input_name(frame, value);
    if (name)
        return unknown_count(frame, name, NULL);
    if (loop_of_counter(value))
        return formula_quantity(frame->context, counter_of(frame, loop_of_counter(value)));
    const Op *owner = ir_defining_op(value);
    if (value->kind == VALUE_ARGUMENT && owner && (owner->flags & OP_SEGMENTING))
        return formula_of(frame, loop_carried(owner, value->position).initial);
    return value->kind == VALUE_RESULT ? result_formula(frame, value) : opaque_number(frame, value);
}

Formula formula_of(CallFrame *frame, const Value *number) {
    Formula *known = pointer_map_find(frame->formulas, number);
    if (!known) {
        known = NEW(frame->context, Formula);
        *known = new_formula(frame, number);
        pointer_map_set(frame->context, &frame->formulas, number, known);
    }
    return *known;
}

// ---- Loops ----

// A LOOP has a formula if its only test is of an integer that steps toward a limit.
static Formula trips_of(CallFrame *frame, const Op *loop) {
    Context *context = frame->context;
    if (loop->flags & OP_SEGMENTING)
        return formula_number(context, 1);
    ProgressList ways = loop_progress(context, loop);
    const Progress *way = ways.items;
    if (way && !way->stride && is_integer(way->limit->type) &&
        !ir_is_defined_within(way->limit, loop) && exit_tests(context, loop).count == 1) {
        Formula limit = formula_of(frame, way->limit);
        Formula length = formula_add(context, limit, -1, formula_of(frame, way->carried.initial));
        return formula_add(context, formula_number(context, 1), 1 / (double)way->step, length);
    }
    int line = loop->location.line;
    return unknown_count(
        frame, format(context, "trips_%d", line),
        format(context, "how often the loop on line %d goes round, which depends on the data",
               line));
}

Formula summed_over(CallFrame *frame, const Op *loop, Formula each) {
    if (loop->code != OP_FOR)
        return formula_multiply(frame->context, each, trips_of(frame, loop));
    Formula lower = formula_of(frame, op_operand(loop, 0));
    return formula_sum(frame->context, each, counter_of(frame, loop), lower,
                       formula_of(frame, op_operand(loop, 1)));
}

Formula greatest_over(CallFrame *frame, const Op *loop, Formula each) {
    if (loop->code != OP_FOR)
        return each;
    Formula ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = formula_replace(frame->context, each, counter_of(frame, loop),
                                  formula_of(frame, op_operand(loop, i)));
    return ends[formula_weight(ends[1]) > formula_weight(ends[0])];
}

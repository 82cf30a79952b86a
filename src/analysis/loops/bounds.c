// bounds.c: bounds the counts that size a tape, given bounds on a function's arguments.
//
// Unlike range.c it looks through branches, and takes it that a count is not made from a
// negative number. A tape checks its room as it runs, so no derivative rests on that.
#include "analysis/loops/bounds.h"

#include <math.h>

enum { DEEPEST = 12 };

typedef struct {
    const Range *arguments;
    int depth;
} Search;

// ---- Choices and comparisons ----

bool is_chosen(const Value *value) {
    return ir_defined_by(value, OP_IF) || ir_defined_by(value, OP_SELECT);
}

const Value *chosen_way(const Value *choice, bool truth) {
    const Op *op = choice->op;
    return op->code == OP_SELECT ? op_operand(op, truth ? 1 : 2)
                                 : op_operand(op->regions[!truth]->last, choice->position);
}

bool is_ordering(const Op *op) {
    return op->code == OP_LT || op->code == OP_LE || op->code == OP_GT || op->code == OP_GE;
}

int lesser_operand(const Op *ordering, bool truth) {
    return (ordering->code == OP_LT || ordering->code == OP_LE) != truth;
}

// ---- Ranges ----

static Range range_of(Search search, const Value *value);

static Range argument_range(Search search, const Value *value) {
    const Op *loop = value->region->owner;
    if (!loop && search.arguments)
        return search.arguments[value->position];
    if (!loop || loop->code != OP_FOR || value->position != 0)
        return type_range(value->type);
    Range lower = range_of(search, op_operand(loop, 0));
    return (Range){lower.low, fmaxl(lower.low, range_of(search, op_operand(loop, 1)).high - 1)};
}

// Where the condition has that truth, so that `n < 8 ? n : 8` is at most 8.
static Range range_where(Search search, const Value *value, const Value *condition, bool truth) {
    Range range = range_of(search, value);
    const Op *test = condition->kind == VALUE_RESULT ? condition->op : NULL;
    if (!test || !is_ordering(test))
        return range;
    const Value *lesser = op_operand(test, lesser_operand(test, truth));
    const Value *greater = op_operand(test, !lesser_operand(test, truth));
    if (value == lesser)
        range.high = fminl(range.high, range_of(search, greater).high);
    else if (value == greater)
        range.low = fmaxl(range.low, range_of(search, lesser).low);
    return range;
}

static Range choice_range(Search search, const Value *value) {
    const Value *condition = op_operand(value->op, 0);
    Range x = range_where(search, chosen_way(value, true), condition, true);
    Range y = range_where(search, chosen_way(value, false), condition, false);
    return (Range){fminl(x.low, y.low), fmaxl(x.high, y.high)};
}

static Range arithmetic_range(Search search, const Op *op) {
    Range x = range_of(search, op_operand(op, 0)), y = range_of(search, op_operand(op, 1));
    if (op->code == OP_ADD)
        return (Range){x.low + y.low, x.high + y.high};
    if (op->code == OP_SUB)
        return (Range){x.low - y.high, x.high - y.low};
    if (op->code == OP_MUL)
        return product_range(x, y);
    if (y.low < 1)
        return value_range(op_result(op));
    return (Range){fminl(0, floorl(x.low / y.low)), fmaxl(0, floorl(x.high / y.low))};
}

static Range result_range(Search search, const Value *value) {
    const Op *op = value->op;
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
        return arithmetic_range(search, op);
    case OP_IF:
    case OP_SELECT:
        return choice_range(search, value);
    case OP_CONVERT:
        return is_integer(op_operand(op, 0)->type) ? range_of(search, op_operand(op, 0))
                                                   : value_range(value);
    default:
        return value_range(value);
    }
}

static Range range_of(Search search, const Value *value) {
    if (ir_is_constant(value) || search.depth-- == 0)
        return value_range(value);
    Range whole = type_range(value->type);
    Range range = (value->kind == VALUE_ARGUMENT ? argument_range : result_range)(search, value);
    bool may_wrap = range.high > whole.high || range.low < whole.low;
    if (may_wrap && value->type->kind < TYPE_INT)
        return whole;
    return (Range){fmaxl(range.low, whole.low), fminl(range.high, whole.high)};
}

Range count_range(const Value *value, const Range *arguments) {
    return range_of((Search){arguments, DEEPEST}, value);
}

// range.c: bounds an integer value by interval arithmetic, to a small depth.
#include "analysis/loops/range.h"

#include <math.h>

enum { DEEPEST = 5, DEEPEST_FOR_SIGN = 10 };

Range type_range(const Type *type) {
    if (type->kind == TYPE_BOOL)
        return (Range){0, 1};
    long double count = ldexpl(1, 8 * (int)type_size(type));
    return is_signed(type) ? (Range){-count / 2, count / 2 - 1} : (Range){0, count - 1};
}

bool range_fits(Range range, const Type *type) {
    Range whole = type_range(type);
    return whole.low <= range.low && range.high <= whole.high;
}

long double integer_value(const Value *constant) {
    return is_signed(constant->type) ? (long double)constant->integer
                                     : (long double)(uint64_t)constant->integer;
}

unsigned range_orders(Range x, Range y) {
    bool may_be_equal = x.low <= y.high && y.low <= x.high;
    return (x.low < y.high ? ORDER_LESS : 0) | (may_be_equal ? ORDER_EQUAL : 0) |
           (x.high > y.low ? ORDER_GREATER : 0);
}

static Range product_range(Range x, Range y) {
    long double a = x.low * y.low, b = x.low * y.high, c = x.high * y.low, d = x.high * y.high;
    return (Range){fminl(fminl(a, b), fminl(c, d)), fmaxl(fmaxl(a, b), fmaxl(c, d))};
}

static const Range unbounded = {-INFINITY, INFINITY};

Range binary_range(Opcode code, Range x, Range y) {
    switch (code) {
    case OP_ADD:
        return (Range){x.low + y.low, x.high + y.high};
    case OP_SUB:
        return (Range){x.low - y.high, x.high - y.low};
    case OP_MUL:
        return product_range(x, y);
    case OP_DIV:
        if (y.low < 1)
            return unbounded;
        return (Range){fminl(0, truncl(x.low / y.low)), fmaxl(0, truncl(x.high / y.low))};
    case OP_REM:
        return y.low < 1 ? unbounded : (Range){x.low < 0 ? 1 - y.high : 0, y.high - 1};
    case OP_AND:
        if (y.low >= 0)
            return (Range){0, y.high};
        return x.low >= 0 ? (Range){0, x.high} : unbounded;
    default:
        return x.low >= 0 ? (Range){0, x.high} : unbounded; // SHR
    }
}

const Value *limit_where(const Value *value, const Value *condition, bool truth, End end) {
    const Op *test = condition->kind == VALUE_RESULT ? condition->op : NULL;
    if (!test || !op_is_ordering(test))
        return NULL;
    int limit = lesser_operand(test, truth) ^ (end == GREATEST);
    return op_operand(test, !limit) == value ? op_operand(test, limit) : NULL;
}

static Range range_to_depth(const Value *value, int depth);

// Where the condition has that truth, so that `n < 8 ? n : 8` is at most 8.
static Range range_where(const Value *value, const Value *condition, bool truth, int depth) {
    const Value *below = limit_where(value, condition, truth, LEAST);
    const Value *above = limit_where(value, condition, truth, GREATEST);
    const Op *cast = depth > 0 && !below && !above ? ir_defined_by(value, OP_CONVERT) : NULL;
    if (cast && is_integer(op_operand(cast, 0)->type) && type_size(value->type) <= 8) {
        Range range = range_where(op_operand(cast, 0), condition, truth, depth - 1);
        return range_fits(range, value->type) ? range : type_range(value->type);
    }
    Range range = range_to_depth(value, depth);
    return (Range){below ? fmaxl(range.low, range_to_depth(below, depth).low) : range.low,
                   above ? fminl(range.high, range_to_depth(above, depth).high) : range.high};
}

static Range choice_range(const Value *choice, int depth) {
    const Value *condition = op_operand(choice->op, 0);
    Range x = range_where(chosen_way(choice, true), condition, true, depth);
    Range y = range_where(chosen_way(choice, false), condition, false, depth);
    return (Range){fminl(x.low, y.low), fmaxl(x.high, y.high)};
}

// What the op would give if its type were as wide as need be.
static Range exact_range(const Op *op, int depth) {
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
    case OP_REM:
    case OP_AND:
    case OP_SHR:
        return binary_range(op->code, range_to_depth(op_operand(op, 0), depth),
                            range_to_depth(op_operand(op, 1), depth));
    case OP_NEG: {
        Range x = range_to_depth(op_operand(op, 0), depth);
        return (Range){-x.high, -x.low};
    }
    case OP_CONVERT:
        return is_integer(op_operand(op, 0)->type) ? range_to_depth(op_operand(op, 0), depth)
                                                   : unbounded;
    default:
        return unbounded;
    }
}

static bool can_overflow(const Op *op) {
    bool is_arithmetic =
        op->code == OP_ADD || op->code == OP_SUB || op->code == OP_MUL || op->code == OP_NEG;
    return is_arithmetic && is_signed(op_result(op)->type);
}

static Range range_to_depth(const Value *value, int depth) {
    Range whole = type_range(value->type);
    if (type_size(value->type) > 8 || ir_defined_by(value, OP_LANE))
        return whole;
    if (value->kind == VALUE_INTEGER)
        return (Range){integer_value(value), integer_value(value)};
    if (depth == 0 || ir_is_constant(value))
        return whole;
    if (value->kind == VALUE_ARGUMENT) {
        const Op *loop = loop_of_counter(value);
        if (!loop)
            return whole;
        long double low = range_to_depth(op_operand(loop, 0), depth - 1).low;
        return (Range){low, fmaxl(low, range_to_depth(op_operand(loop, 1), depth - 1).high - 1)};
    }
    if (is_chosen(value))
        return choice_range(value, depth - 1);
    Range exact = exact_range(value->op, depth - 1);
    if (can_overflow(value->op) && exact.low <= whole.high && exact.high >= whole.low)
        return (Range){fmaxl(exact.low, whole.low), fminl(exact.high, whole.high)};
    // A sum just past 2^64 may have been rounded, but never back into range.
    return range_fits(exact, value->type) ? exact : whole;
}

Range value_range(const Value *value) { return range_to_depth(value, DEEPEST); }

bool is_surely_at_least(const Value *value, int least) {
    return range_to_depth(value, DEEPEST_FOR_SIGN).low >= least;
}

bool is_launch_size(const Value *value) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (op && op->code == OP_CONVERT && is_integer(value->type) && type_size(value->type) >= 4)
        return is_launch_size(op_operand(op, 0));
    if (!op || op->code != OP_MUL)
        return op && (op->code == OP_BLOCK_SIZE || op->code == OP_GRID_SIZE);
    for (int i = 0; i < 2; i++) {
        const Value *factor = op_operand(op, i);
        if (!(factor->kind == VALUE_INTEGER && factor->integer > 0) && !is_launch_size(factor))
            return false;
    }
    return true;
}

bool is_always_defined(const Op *op) {
    if (op_may_raise(op))
        return false;
    if (op_has_lanes(op))
        return !is_integer(lane_type(op_result(op)->type));
    if (can_overflow(op))
        return range_fits(exact_range(op, DEEPEST), op_result(op)->type);
    if ((op->code == OP_DIV || op->code == OP_REM) && is_integer(op_result(op)->type))
        return !op_may_trap(op) || value_range(op_operand(op, 1)).low >= 1;
    // An address may lie outside its object, or be computed from a null pointer.
    bool is_address = op->code == OP_INDEX || op->code == OP_FIELD || op->code == OP_DIFFERENCE;
    return !is_address && !op_may_trap(op);
}

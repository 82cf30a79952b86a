// range.c: bounds an integer value by interval arithmetic, to a small depth.
#include "analysis/loops/range.h"

#include <math.h>

enum { DEEPEST = 5 };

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

static Range range_to_depth(const Value *value, int depth);

Range product_range(Range x, Range y) {
    long double a = x.low * y.low, b = x.low * y.high, c = x.high * y.low, d = x.high * y.high;
    return (Range){fminl(fminl(a, b), fminl(c, d)), fmaxl(fmaxl(a, b), fmaxl(c, d))};
}

static const Range unbounded = {-INFINITY, INFINITY};

// What the op would give if its type were as wide as need be.
static Range exact_binary_range(const Op *op, int depth) {
    Range x = range_to_depth(op_operand(op, 0), depth),
          y = range_to_depth(op_operand(op, 1), depth);
    switch (op->code) {
    case OP_ADD:
        return (Range){x.low + y.low, x.high + y.high};
    case OP_SUB:
        return (Range){x.low - y.high, x.high - y.low};
    case OP_MUL:
        return product_range(x, y);
    case OP_DIV:
        if (y.low < 1)
            return unbounded;
        return (Range){fminl(0, floorl(x.low / y.low)), fmaxl(0, ceill(x.high / y.low))};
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

static Range select_range(const Op *op, int depth) {
    const Value *if_true = op_operand(op, 1), *if_false = op_operand(op, 2);
    Range x = range_to_depth(if_true, depth), y = range_to_depth(if_false, depth);
    const Op *less = ir_defined_by(op_operand(op, 0), OP_LT);
    bool is_maximum = less && op_operand(less, 0) == if_false && op_operand(less, 1) == if_true;
    return (Range){is_maximum ? fmaxl(x.low, y.low) : fminl(x.low, y.low), fmaxl(x.high, y.high)};
}

static Range exact_range(const Op *op, int depth) {
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
    case OP_REM:
    case OP_AND:
    case OP_SHR:
        return exact_binary_range(op, depth);
    case OP_NEG: {
        Range x = range_to_depth(op_operand(op, 0), depth);
        return (Range){-x.high, -x.low};
    }
    case OP_CONVERT:
        return is_integer(op_operand(op, 0)->type) ? range_to_depth(op_operand(op, 0), depth)
                                                   : unbounded;
    case OP_SELECT:
        return select_range(op, depth);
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
        const Op *loop = value->region->owner;
        if (!loop || loop->code != OP_FOR || value->position != 0)
            return whole;
        long double low = range_to_depth(op_operand(loop, 0), depth - 1).low;
        return (Range){low, fmaxl(low, range_to_depth(op_operand(loop, 1), depth - 1).high - 1)};
    }
    Range exact = exact_range(value->op, depth - 1);
    if (can_overflow(value->op) && exact.low <= whole.high && exact.high >= whole.low)
        return (Range){fmaxl(exact.low, whole.low), fminl(exact.high, whole.high)};
    // A sum just past 2^64 may have been rounded, but never back into range.
    return range_fits(exact, value->type) ? exact : whole;
}

Range value_range(const Value *value) { return range_to_depth(value, DEEPEST); }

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

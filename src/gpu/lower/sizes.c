// sizes.c: builds bounds on a function's counts from what is known before it runs.
//
// It is to analysis/loops/bounds.c as an expression is to a number. A null value stands for no
// bound.
#include "gpu/lower/sizes.h"

#include "analysis/loops/trips.h"
#include "opt/fold.h"

#include <math.h>

typedef enum { LEAST, GREATEST } End;

static Value *number(const Sizer *sizer, long double integer) {
    return ir_integer(sizer->b.module, ir_type(&sizer->b, TYPE_LONG), (int64_t)integer);
}

static Value *combine(Sizer *sizer, Opcode code, Value *x, Value *y) {
    return x && y ? folded_binary(&sizer->b, code, x, y) : NULL;
}

// The one that is further toward that end.
static Value *further(Sizer *sizer, End end, Value *x, Value *y) {
    if (!x || !y)
        return NULL;
    Value *is_further = folded_binary(&sizer->b, end == GREATEST ? OP_GT : OP_LT, x, y);
    return folded_select(&sizer->b, is_further, x, y);
}

// The better of two bounds on that end.
static Value *tighter(Sizer *sizer, End end, Value *x, Value *y) {
    if (x && y)
        return further(sizer, !end, x, y);
    return x ? x : y;
}

static const Value *unconverted(const Value *value) {
    while (ir_defined_by(value, OP_CONVERT) && is_integer(op_operand(value->op, 0)->type) &&
           type_size(op_operand(value->op, 0)->type) <= type_size(value->type))
        value = op_operand(value->op, 0);
    return value;
}

// Whether it is plain that `value` is not negative, if `larger` is not.
static bool is_count(const Value *value, const Value *larger) {
    value = unconverted(value);
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (value == larger || (type_size(value->type) <= 4 && !is_signed(value->type)))
        return true;
    if (!op)
        return value->kind == VALUE_INTEGER && value->integer >= 0;
    if (op->code == OP_ADD || op->code == OP_MUL || op->code == OP_DIV)
        return is_count(op_operand(op, 0), NULL) && is_count(op_operand(op, 1), NULL);
    const Op *test = op->code == OP_SELECT ? op_operand(op, 0)->op : NULL;
    for (int truth = 0; test && is_ordering(test) && truth < 2; truth++) {
        int lesser = lesser_operand(test, truth);
        bool shows = ir_is_integer(op_operand(test, lesser), 0);
        if (!is_count(chosen_way(value, truth),
                      shows ? unconverted(op_operand(test, !lesser)) : NULL))
            return false;
    }
    return test && is_ordering(test);
}

static Value *at_least(Sizer *sizer, int least, Value *x) {
    if (x && least == 0 && is_count(x, NULL))
        return x;
    return further(sizer, GREATEST, x, number(sizer, least));
}

// ---- What is known exactly ----

static bool is_repeatable(const Op *op) {
    if (op->code == OP_BLOCK_SIZE || op->code == OP_GRID_SIZE || op->code == OP_SHARED_COUNT)
        return true;
    if (op_class(op) != CLASS_OPERATOR && op_class(op) != CLASS_LIBM && op->code != OP_CONVERT)
        return false;
    return is_float(op_result(op)->type) || !is_float(op_operand(op, 0)->type);
}

static Value *known_choice(Sizer *sizer, const Value *choice) {
    Value *condition = known_value(sizer, op_operand(choice->op, 0));
    Value *x = condition ? known_value(sizer, chosen_way(choice, true)) : NULL;
    Value *y = x ? known_value(sizer, chosen_way(choice, false)) : NULL;
    return y ? folded_select(&sizer->b, condition, x, y) : NULL;
}

// The op leaves the branch that kept its divisor from being zero.
static Value *known_result(Sizer *sizer, const Op *op) {
    Builder *b = &sizer->b;
    for (int i = 0; i < op->operands.count; i++)
        if (!known_value(sizer, op_operand(op, i)))
            return NULL;
    Op *copy = clone_op(b, op, &sizer->known);
    if (op_may_trap(copy) && (op->code == OP_DIV || op->code == OP_REM)) {
        Builder before = builder_before(b->module, copy);
        Value *divisor = op_operand(copy, 1);
        Value *is_zero = ir_compare_with_zero(&before, OP_EQ, divisor);
        op_set_operand(copy, 1, ir_select(&before, is_zero, ir_constant(b, divisor, 1), divisor));
    }
    op_result(copy)->name = NULL;
    return op_result(copy);
}

Value *known_value(Sizer *sizer, const Value *value) {
    if (ir_is_constant(value))
        return is_pointer(value->type) ? NULL : (Value *)value;
    Value *known = value_map_find(&sizer->known, value);
    if (known || value->kind != VALUE_RESULT || pointer_set_has(sizer->unknown, value))
        return known;
    if (is_chosen(value))
        known = known_choice(sizer, value);
    else if (is_repeatable(value->op))
        known = known_result(sizer, value->op);
    if (known)
        value_map_set(&sizer->known, value, known);
    else
        pointer_set_add(sizer->known.context, &sizer->unknown, value);
    return known;
}

// ---- Bounds ----

static Value *extreme(Sizer *sizer, const Value *value, End end);

// Of the integer that a known float is converted to.
static Value *float_extreme(Sizer *sizer, Value *real, End end) {
    Builder *b = &sizer->b;
    if (!real || end == LEAST)
        return real ? number(sizer, 0) : NULL;
    real = ir_mul(b, real, ir_constant(b, real, 1 + sizer->slack / 65536.0L));
    real = ir_binary(b, OP_FMAX, real, ir_constant(b, real, 0));
    real = ir_binary(b, OP_FMIN, real, ir_constant(b, real, 1 << 30));
    return combine(sizer, OP_ADD, ir_convert(b, real, ir_type(b, TYPE_LONG)),
                   number(sizer, sizer->slack));
}

static Value *way_extreme(Sizer *sizer, const Value *choice, bool truth, End end) {
    const Value *way = chosen_way(choice, truth), *condition = op_operand(choice->op, 0);
    const Op *test = condition->kind == VALUE_RESULT ? condition->op : NULL;
    if (test && is_ordering(test) && !known_value(sizer, way)) {
        int limit = lesser_operand(test, truth) ^ (end == GREATEST);
        if (op_operand(test, !limit) == way && known_value(sizer, op_operand(test, limit)))
            return extreme(sizer, op_operand(test, limit), end);
    }
    return extreme(sizer, way, end);
}

static Value *sum_extreme(Sizer *sizer, const Op *op, End end) {
    Value *x = extreme(sizer, op_operand(op, 0), end);
    return combine(sizer, op->code, x,
                   extreme(sizer, op_operand(op, 1), op->code == OP_SUB ? !end : end));
}

static Value *product_extreme(Sizer *sizer, const Op *op, End end) {
    bool is_swapped = ir_is_constant(op_operand(op, 0));
    const Value *x = op_operand(op, is_swapped), *y = op_operand(op, !is_swapped);
    if (y->kind == VALUE_INTEGER)
        return combine(sizer, OP_MUL, extreme(sizer, x, y->integer < 0 ? !end : end),
                       number(sizer, (long double)y->integer));
    Value *first = at_least(sizer, 0, extreme(sizer, x, end));
    return combine(sizer, OP_MUL, first, at_least(sizer, 0, extreme(sizer, y, end)));
}

static Value *quotient_extreme(Sizer *sizer, const Op *op, End end) {
    Value *divisor = at_least(sizer, 1, extreme(sizer, op_operand(op, 1), !end));
    if (!divisor && end == LEAST)
        return number(sizer, 0);
    return combine(sizer, OP_DIV, extreme(sizer, op_operand(op, 0), end),
                   divisor ? divisor : number(sizer, 1));
}

static Value *index_extreme(Sizer *sizer, const Op *op, End end) {
    if (end == LEAST)
        return number(sizer, 0);
    Value *size =
        ir_launch_value(&sizer->b, op->code == OP_THREAD_INDEX ? OP_BLOCK_SIZE : OP_GRID_SIZE,
                        (int)op_operand(op, 0)->integer);
    return combine(sizer, OP_SUB, ir_convert(&sizer->b, size, ir_type(&sizer->b, TYPE_LONG)),
                   number(sizer, 1));
}

static Value *result_extreme(Sizer *sizer, const Op *op, const Value *value, End end) {
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
        return sum_extreme(sizer, op, end);
    case OP_MUL:
        return product_extreme(sizer, op, end);
    case OP_DIV:
        return quotient_extreme(sizer, op, end);
    case OP_REM:
    case OP_SHR:
        return end == LEAST ? number(sizer, 0)
                            : extreme(sizer, op_operand(op, op->code == OP_REM), GREATEST);
    case OP_NEG:
        return combine(sizer, OP_SUB, number(sizer, 0), extreme(sizer, op_operand(op, 0), !end));
    case OP_IF:
    case OP_SELECT: {
        Value *x = way_extreme(sizer, value, true, end);
        return further(sizer, end, x, way_extreme(sizer, value, false, end));
    }
    case OP_CONVERT:
        if (is_float(op_operand(op, 0)->type))
            return float_extreme(sizer, known_value(sizer, op_operand(op, 0)), end);
        return is_integer(op_operand(op, 0)->type) ? extreme(sizer, op_operand(op, 0), end) : NULL;
    case OP_THREAD_INDEX:
    case OP_BLOCK_INDEX:
        return index_extreme(sizer, op, end);
    default:
        return NULL;
    }
}

// Of a variable that a LOOP carries, within the loop or after it.
static Value *carried_extreme(Sizer *sizer, const Op *loop, const Value *value, End end) {
    ProgressList ways = loop_progress(sizer->known.context, loop);
    FOR_EACH (const Progress, way, ways) {
        if ((way->carried.argument != value && way->carried.result != value) || way->stride)
            continue;
        Value *start = extreme(sizer, way->carried.initial, end);
        if ((way->step > 0) != (end == GREATEST))
            return start;
        Value *last = combine(sizer, OP_ADD, extreme(sizer, way->limit, end),
                              number(sizer, way->step - way->offset));
        return combine(sizer, OP_ADD, further(sizer, end, start, last), number(sizer, way->step));
    }
    Carried carried = loop_carried(loop, value->position);
    Ceiling ceiling = loop_ceiling(sizer->known.context, carried);
    if (!ceiling.limit || value != carried.argument)
        return NULL;
    if (end == LEAST)
        return number(sizer, 0);
    Value *start = extreme(sizer, carried.initial, end);
    Value *limit = extreme(sizer, ceiling.limit, end);
    return further(sizer, end, start, combine(sizer, OP_MUL, limit, number(sizer, ceiling.factor)));
}

static Value *derived_extreme(Sizer *sizer, const Value *value, End end) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : value->region->owner;
    if (!op)
        return NULL;
    if (op->code == OP_LOOP)
        return carried_extreme(sizer, op, value, end);
    if (value->kind == VALUE_RESULT)
        return result_extreme(sizer, op, value, end);
    if (value != loop_counter(op))
        return NULL;
    return combine(sizer, OP_SUB, extreme(sizer, op_operand(op, end), end), number(sizer, end));
}

static Value *fixed_extreme(const Sizer *sizer, const Value *value, End end) {
    Range range = count_range(value, NULL);
    if (sizer->assumed_bound)
        range = (Range){fmaxl(range.low, 0), fminl(range.high, sizer->assumed_bound)};
    long double fixed = end == GREATEST ? range.high : range.low;
    return fabsl(fixed) < INT32_MAX / 2 ? number(sizer, fixed) : NULL;
}

// A value that is met again while its bound is being built has none.
static Value *extreme(Sizer *sizer, const Value *value, End end) {
    value = unconverted(value);
    Value *bound = known_value(sizer, value), *none = ir_undefined(sizer->b.module, value->type);
    if (bound)
        return folded_convert(&sizer->b, bound, ir_type(&sizer->b, TYPE_LONG));
    bound = pointer_map_find(sizer->extremes[end], value);
    if (bound)
        return bound == none ? NULL : bound;
    pointer_map_set(sizer->known.context, &sizer->extremes[end], value, none);
    bound = derived_extreme(sizer, value, end);
    bound = bound ? bound : fixed_extreme(sizer, value, end);
    pointer_map_set(sizer->known.context, &sizer->extremes[end], value, bound ? bound : none);
    return bound;
}

Value *greatest_count(Sizer *sizer, const Value *count) {
    return at_least(sizer, 0, extreme(sizer, count, GREATEST));
}

// ---- Loops ----

static Value *distance(Sizer *sizer, const Value *from, const Value *to) {
    Value *last = extreme(sizer, to, GREATEST);
    return at_least(sizer, 0, combine(sizer, OP_SUB, last, extreme(sizer, from, LEAST)));
}

static Value *float_steps(Sizer *sizer, const Progress *way) {
    Value *start = known_value(sizer, way->carried.initial),
          *limit = known_value(sizer, way->limit);
    Value *stride = known_value(sizer, way->stride);
    if (!start || !limit || !stride)
        return NULL;
    Value *length = ir_sub(&sizer->b, ir_convert(&sizer->b, limit, start->type), start);
    return float_extreme(
        sizer, ir_div(&sizer->b, length, ir_convert(&sizer->b, stride, start->type)), GREATEST);
}

static Value *steps_of(Sizer *sizer, const Progress *way) {
    if (is_float(way->carried.argument->type))
        return float_steps(sizer, way);
    const Value *start = way->carried.initial;
    Value *length =
        way->step > 0 ? distance(sizer, start, way->limit) : distance(sizer, way->limit, start);
    Value *step = way->stride ? at_least(sizer, 1, extreme(sizer, way->stride, LEAST))
                              : number(sizer, fabsl(way->step));
    return combine(sizer, OP_DIV, length, step ? step : number(sizer, 1));
}

Value *greatest_trips(Sizer *sizer, const Op *loop) {
    if (loop->code == OP_FOR)
        return distance(sizer, op_operand(loop, 0), op_operand(loop, 1));
    long double fixed = most_trips(sizer->known.context, loop, NULL);
    Value *most = fixed < INT32_MAX / 2 ? number(sizer, fixed) : NULL;
    ProgressList ways = loop_progress(sizer->known.context, loop);
    FOR_EACH (const Progress, way, ways) {
        Value *ends = number(sizer, 2 + ceill(fmaxl(0, -way->offset / way->step)));
        most = tighter(sizer, GREATEST, most, combine(sizer, OP_ADD, steps_of(sizer, way), ends));
    }
    // A loop that tests first is entered once more than its body is.
    return most || !sizer->assumed_bound ? most : number(sizer, sizer->assumed_bound + 1.0L);
}

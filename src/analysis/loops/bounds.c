// bounds.c: works out each end of a value from the ends of the values that it is made from.
//
//   for (i = 0; i < n; i++)          least(i) = 0, greatest(i) = greatest(n) - 1
//       take(min(2 * i, 100));       greatest(min(2 * i, 100)) = 100
//
// A bound is a Value of type long, or null for none. It is a constant unless the client has
// symbols, such as a kernel's parameters. Where no rule applies, the proven range stands in.
#include "analysis/loops/bounds.h"

#include <math.h>

enum { DEEPEST = 200, LARGEST_USEFUL = INT32_MAX / 2 };

// ---- Arithmetic on bounds ----

static Value *number(const Estimator *e, long double integer) {
    if (!(fabsl(integer) < 0x1p62L))
        return NULL;
    return ir_integer(e->module, type_basic(e->module->types, TYPE_LONG), (int64_t)integer);
}

static bool is_fixed(const Value *bound) { return bound && bound->kind == VALUE_INTEGER; }

static Value *combine(Estimator *e, Opcode code, Value *x, Value *y) {
    if (!is_fixed(x) || !is_fixed(y))
        return x && y ? e->symbols->combine(e, code, x, y) : NULL;
    long double first = integer_value(x), second = integer_value(y);
    if (code == OP_LT || code == OP_GT)
        return comparison_holds(code, first, second) ? x : y;
    if (code == OP_DIV)
        return number(e, truncl(first / second));
    return number(e, binary_range(code, (Range){first, first}, (Range){second, second}).low);
}

// The one that is further toward that end.
static Value *further(Estimator *e, End end, Value *x, Value *y) {
    return combine(e, end == GREATEST ? OP_GT : OP_LT, x, y);
}

// The better of two bounds on that end.
static Value *tighter(Estimator *e, End end, Value *x, Value *y) {
    if (x && y)
        return further(e, !end, x, y);
    return x ? x : y;
}

static Value *at_least(Estimator *e, int least, Value *x) {
    return x && is_surely_at_least(x, least) ? x : further(e, GREATEST, x, number(e, least));
}

// ---- Values ----

static Value *bound_of(Estimator *e, const Value *value, End end);

// Its ends that are numbers, and for the others those of its type.
static Range range_of(Estimator *e, const Value *value) {
    const Value *low = bound_of(e, value, LEAST), *high = bound_of(e, value, GREATEST);
    Range whole = type_range(value->type);
    return (Range){is_fixed(low) ? integer_value(low) : whole.low,
                   is_fixed(high) ? integer_value(high) : whole.high};
}

static Value *sum_bound(Estimator *e, const Op *op, End end) {
    Value *x = bound_of(e, op_operand(op, 0), end);
    return combine(e, op->code, x, bound_of(e, op_operand(op, 1), op->code == OP_SUB ? !end : end));
}

static Value *product_bound(Estimator *e, const Op *op, End end) {
    bool is_swapped = ir_is_constant(op_operand(op, 0));
    const Value *x = op_operand(op, is_swapped), *y = op_operand(op, !is_swapped);
    if (y->kind == VALUE_INTEGER)
        return combine(e, OP_MUL, bound_of(e, x, y->integer < 0 ? !end : end),
                       number(e, (long double)y->integer));
    Value *first = at_least(e, 0, bound_of(e, x, end));
    return combine(e, OP_MUL, first, at_least(e, 0, bound_of(e, y, end)));
}

static Value *quotient_bound(Estimator *e, const Op *op, End end) {
    Value *divisor = at_least(e, 1, bound_of(e, op_operand(op, 1), !end));
    if (!divisor && end == LEAST)
        return number(e, 0);
    return combine(e, OP_DIV, bound_of(e, op_operand(op, 0), end),
                   divisor ? divisor : number(e, 1));
}

// Of a MUL, DIV, REM or SHR, which depends on its operands' signs. Those of symbols are not known.
static Value *nonlinear_bound(Estimator *e, const Op *op, End end) {
    if (!e->symbols) {
        Range x = range_of(e, op_operand(op, 0)), y = range_of(e, op_operand(op, 1));
        return number(e, range_end(binary_range(op->code, x, y), end));
    }
    if (op->code == OP_MUL || op->code == OP_DIV)
        return (op->code == OP_MUL ? product_bound : quotient_bound)(e, op, end);
    return end == LEAST ? number(e, 0) : bound_of(e, op_operand(op, op->code == OP_REM), GREATEST);
}

// A cast to a type narrower than int is often meant to wrap.
static Value *converted_bound(Estimator *e, const Op *op, End end) {
    const Value *operand = op_operand(op, 0);
    const Type *type = op_result(op)->type;
    if (!is_integer(operand->type) ||
        (type->kind < TYPE_INT && !e->symbols && !range_fits(range_of(e, operand), type)))
        return NULL;
    return bound_of(e, operand, end);
}

static Value *exact_value(Estimator *e, const Value *value) {
    if (!e->symbols)
        return value->kind == VALUE_INTEGER ? number(e, integer_value(value)) : NULL;
    while (ir_defined_by(value, OP_CONVERT) && is_integer(op_operand(value->op, 0)->type) &&
           type_size(op_operand(value->op, 0)->type) <= type_size(value->type))
        value = op_operand(value->op, 0);
    return e->symbols->exact(e, value);
}

// With symbols it picks the plainer of the two bounds, since comparing them would take code.
static Value *way_bound(Estimator *e, const Value *choice, bool truth, End end) {
    const Value *way = chosen_way(choice, truth);
    const Value *limit = limit_where(way, op_operand(choice->op, 0), truth, end);
    if (limit && e->symbols && !exact_value(e, way) && exact_value(e, limit))
        return bound_of(e, limit, end);
    Value *own = bound_of(e, way, end);
    return !limit || (own && e->symbols) ? own : tighter(e, end, own, bound_of(e, limit, end));
}

static Value *result_bound(Estimator *e, const Value *value, End end) {
    const Op *op = value->op;
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
        return sum_bound(e, op, end);
    case OP_NEG:
        return combine(e, OP_SUB, number(e, 0), bound_of(e, op_operand(op, 0), !end));
    case OP_MUL:
    case OP_DIV:
    case OP_REM:
    case OP_SHR:
        return nonlinear_bound(e, op, end);
    case OP_IF:
    case OP_SELECT: {
        Value *x = way_bound(e, value, true, end);
        return further(e, end, x, way_bound(e, value, false, end));
    }
    case OP_CONVERT:
        return converted_bound(e, op, end);
    default:
        return NULL;
    }
}

// Of a variable that a LOOP carries, within the loop or after it.
static Value *carried_bound(Estimator *e, const Op *loop, const Value *value, End end) {
    ProgressList ways = loop_progress(e->module->context, loop);
    FOR_EACH (const Progress, way, ways) {
        if ((way->carried.argument != value && way->carried.result != value) || way->stride)
            continue;
        Value *start = bound_of(e, way->carried.initial, end);
        if ((way->step > 0) != (end == GREATEST))
            return start;
        Value *last =
            combine(e, OP_ADD, bound_of(e, way->limit, end), number(e, way->step - way->offset));
        return combine(e, OP_ADD, further(e, end, start, last), number(e, way->step));
    }
    Carried carried = loop_carried(loop, value->position);
    Ceiling ceiling = loop_ceiling(e->module->context, carried);
    if (!ceiling.limit || value != carried.argument)
        return NULL;
    if (end == LEAST) // A ceiling says nothing of this end.
        return e->symbols ? number(e, 0) : NULL;
    Value *start = bound_of(e, carried.initial, end);
    Value *limit = bound_of(e, ceiling.limit, end);
    return further(e, end, start, combine(e, OP_MUL, limit, number(e, ceiling.factor)));
}

static Value *derived_bound(Estimator *e, const Value *value, End end) {
    const Op *op = ir_defining_op(value);
    if (!op)
        return e->arguments ? number(e, range_end(e->arguments[value->position], end)) : NULL;
    if (op->code == OP_LOOP)
        return carried_bound(e, op, value, end);
    if (loop_of_counter(value))
        return combine(e, OP_SUB, bound_of(e, op_operand(op, end), end), number(e, end));
    return value->kind == VALUE_RESULT ? result_bound(e, value, end) : NULL;
}

static Value *new_bound(Estimator *e, const Value *value, End end) {
    e->depth++;
    Value *bound = e->depth < DEEPEST ? derived_bound(e, value, end) : NULL;
    e->depth--;
    if (!bound && e->symbols)
        bound = e->symbols->other(e, value, end);
    if (bound && !is_fixed(bound))
        return bound;
    Range range = value_range(value);
    if (!bound && e->assumed_bound)
        range = (Range){fmaxl(range.low, 0), fminl(range.high, e->assumed_bound)};
    long double proven = range_end(range, end);
    return fabsl(proven) < LARGEST_USEFUL ? tighter(e, end, bound, number(e, proven)) : bound;
}

// A value that is met again while its bound is being built has none.
static Value *bound_of(Estimator *e, const Value *value, End end) {
    Value *bound = exact_value(e, value);
    if (bound || ir_is_constant(value) || !is_integer(value->type))
        return bound;
    void *none = e, *known = pointer_map_find(e->bounds[end], value);
    if (known)
        return known == none ? NULL : known;
    pointer_map_set(e->module->context, &e->bounds[end], value, none);
    bound = new_bound(e, value, end);
    pointer_map_set(e->module->context, &e->bounds[end], value, bound ? bound : none);
    return bound;
}

Value *estimate_bound(Estimator *e, const Value *value, End end) { return bound_of(e, value, end); }

Value *greatest_count(Estimator *e, const Value *count) {
    return at_least(e, 0, bound_of(e, count, GREATEST));
}

Range estimate_range(Module *module, const Value *value, const Range *arguments) {
    return range_of(&(Estimator){module, .arguments = arguments}, value);
}

// ---- Loops ----

static Value *distance(Estimator *e, const Value *from, const Value *to, long double head_start) {
    Value *last = combine(e, OP_SUB, bound_of(e, to, GREATEST), number(e, head_start));
    return at_least(e, 0, combine(e, OP_SUB, last, bound_of(e, from, LEAST)));
}

// How many steps the variable can take before the one that is found past its limit.
static Value *steps_of(Estimator *e, const Progress *way) {
    const Value *start = way->carried.initial;
    if (!way->stride) {
        Value *length = way->step > 0 ? distance(e, start, way->limit, way->offset)
                                      : distance(e, way->limit, start, -way->offset);
        return combine(e, OP_DIV, length, number(e, fabsl(way->step)));
    }
    if (!e->symbols)
        return NULL;
    if (is_float(start->type))
        return e->symbols->float_steps(e, way);
    Value *length = distance(e, start, way->limit, 0);
    Value *stride = at_least(e, 1, bound_of(e, way->stride, LEAST));
    return combine(e, OP_DIV, length, stride ? stride : number(e, 1));
}

Value *greatest_trips(Estimator *e, const Op *loop) {
    if (loop->code == OP_FOR)
        return distance(e, op_operand(loop, 0), op_operand(loop, 1), 0);
    Value *most = number(e, geometric_trips(e->module->context, loop));
    ProgressList ways = loop_progress(e->module->context, loop);
    FOR_EACH (const Progress, way, ways)
        most = tighter(e, GREATEST, most, combine(e, OP_ADD, steps_of(e, way), number(e, 2)));
    // A loop that tests first is entered once more than its body is.
    return most || !e->assumed_bound ? most : number(e, e->assumed_bound + 1.0L);
}

long double estimate_trips(Module *module, const Op *loop, const Range *arguments) {
    const Value *most = greatest_trips(&(Estimator){module, .arguments = arguments}, loop);
    return most ? integer_value(most) : INFINITY;
}

// counted_loops.c: turns each LOOP whose number of iterations is known into a FOR.
//
// A counter that moves by one becomes the FOR's own. Otherwise the FOR counts from zero, and the
// induction pass computes the variable. A guarded loop tests once more than it runs, so what stands
// around its guard is repeated after the FOR.
#include "opt/passes.h"

#include "ir/clone.h"
#include "opt/fold.h"
#include "opt/induction.h"

// The tested value goes from `first` up or down to `end`, which fails the test.
typedef struct {
    Value *first, *end;
    bool is_downward;
} TestSpan;

static Value *first_tested(Builder *b, const LoopTest *test) {
    Value *first = test->variable.initial;
    LoopStep offset;
    if (find_step(test->loop, test->variable.argument, test->moved, &offset))
        first = folded_binary(b, test->moved->op->code, first, offset.amount);
    return folded_convert(b, first, test->tested->type);
}

// The span of a pointer is counted in elements, from zero upward.
static TestSpan find_span(Builder *b, const LoopTest *test) {
    TestSpan span = {first_tested(b, test), test->bound, test->is_downward};
    if (is_pointer(span.first->type)) {
        Value *length = span.is_downward ? folded_binary(b, OP_DIFFERENCE, span.first, span.end)
                                         : folded_binary(b, OP_DIFFERENCE, span.end, span.first);
        span = (TestSpan){ir_zero(b->module, length->type), length, false};
    }
    if (test->is_inclusive)
        span.end = folded_offset(b, span.end, span.is_downward ? -1 : 1);
    return span;
}

static Value *last_tested(Builder *b, TestSpan span) {
    return span.is_downward ? folded_minimum(b, span.end, span.first)
                            : folded_maximum(b, span.first, span.end);
}

static bool has_unit_step(const LoopTest *test) {
    return constant_step(test->step) == 1 || constant_step(test->step) == -1;
}

// ---- Counting from zero ----

// The distance that the tested value moves towards its bound, in an unsigned type.
static Value *stride_of(Builder *b, const LoopTest *test, const Type *type) {
    Value *stride = folded_convert(b, test->step.amount, type);
    if (test->step.is_subtracted != test->is_downward)
        stride = folded_unary(b, OP_NEG, stride);
    if (is_launch_size(stride))
        return stride;
    return folded_maximum(b, ir_integer(b->module, type, 1), stride); // Zero if it never runs.
}

// How often the test passes, in an unsigned type.
static Value *count_passes(Builder *b, const LoopTest *test, TestSpan span) {
    Value *low = span.is_downward ? span.end : span.first,
          *high = span.is_downward ? span.first : span.end;
    const Type *type = unsigned_type(b, low->type);
    Value *unsigned_high = folded_convert(b, high, type);
    Value *length = folded_binary(b, OP_SUB, unsigned_high, folded_convert(b, low, type));
    if (test->is_modular)
        return length;
    Value *stride = stride_of(b, test, type);
    Value *count =
        folded_offset(b, folded_binary(b, OP_DIV, folded_offset(b, length, -1), stride), 1);
    return folded_select(b, folded_binary(b, OP_LT, low, high), count, ir_zero(b->module, type));
}

// The same count for an int and a constant stride. It is rounded up in long long, where that cannot
// overflow. It may be negative.
static Value *count_strides(Builder *b, const LoopTest *test, TestSpan span) {
    const Type *wide = ir_type(b, TYPE_LONG_LONG);
    int64_t stride = span.is_downward ? -constant_step(test->step) : constant_step(test->step);
    Value *high = folded_convert(b, span.is_downward ? span.first : span.end, wide);
    Value *low = folded_convert(b, span.is_downward ? span.end : span.first, wide);
    Value *count = folded_divide_up(b, folded_binary(b, OP_SUB, high, low), stride);
    return folded_convert(b, count, span.first->type);
}

static Value *count_iterations(Builder *b, const LoopTest *test, TestSpan span) {
    const Type *type = span.first->type;
    if (test->guard && has_unit_step(test) && is_pointer(test->tested->type))
        return span.end;
    bool is_halved = constant_step(test->step) != 0 && !has_unit_step(test);
    if (test->guard && is_halved && type->kind == TYPE_INT)
        return count_strides(b, test, span);
    Value *count = count_passes(b, test, span);
    if (!test->guard) {
        bool widens = type_size(type) < 8;
        return folded_offset(b, widens ? folded_convert(b, count, ir_type(b, TYPE_INT64)) : count,
                             1);
    }
    bool fits = is_halved || value_range(span.is_downward ? span.end : span.first).low >= 0;
    return fits && !test->is_modular ? folded_convert(b, count, type) : count;
}

// ---- Keeping the counter ----

// A FOR over [lower, upper) whose counter is `shift` less than the tested value.
typedef struct {
    Value *lower, *upper;
    int shift;
} Bounds;

static bool has_successor(const Value *value) {
    return value_range(value).high < type_range(value->type).high;
}

static bool can_keep_counter(const LoopTest *test) {
    if (!has_unit_step(test) || is_pointer(test->tested->type) || test->is_modular ||
        !test->has_offset)
        return false;
    if (test->guard)
        return true;
    Range first = value_range(test->variable.initial);
    int64_t offset = test->offset;
    first = (Range){first.low + (offset < 0 ? offset : 0), first.high + (offset > 0 ? offset : 0)};
    return offset == constant_step(test->step) &&
           (!test->may_wrap ||
            (range_fits(first, test->tested->type) && range_fits(first, test->moved->type)));
}

// Whether the body sees the variable already stepped, as after `i-- > 0`.
static bool steps_before_body(const LoopTest *test) { return !is_chosen(test->variable.next); }

static Bounds find_bounds(Builder *b, const LoopTest *test, TestSpan span) {
    if (!test->guard) {
        Value *initial = folded_convert(b, test->variable.initial, span.first->type);
        Value *last = last_tested(b, span);
        return span.is_downward ? (Bounds){last, initial, 0} : (Bounds){initial, last, 1};
    }
    if (!span.is_downward)
        return (Bounds){span.first, span.end, 0};
    bool is_end_safe = test->is_inclusive || has_successor(span.end);
    if (steps_before_body(test) || !has_successor(span.first) || !is_end_safe)
        return (Bounds){span.end, span.first, 1};
    Value *lower = test->is_inclusive ? test->bound : folded_offset(b, span.end, 1);
    return (Bounds){lower, folded_offset(b, span.first, 1), 0};
}

// Computes the loop's variable from `value`, which is `shift` less than the tested value.
static Value *variable_at(Builder *b, const LoopTest *test, Value *value, int shift) {
    int64_t offset = test->offset;
    const Type *type = test->variable.argument->type;
    if (shift == offset || (value->type == type))
        return folded_convert(b, folded_offset(b, value, shift - offset), type);
    value = folded_convert(b, folded_offset(b, value, shift), type);
    return offset == 0 ? value : folded_offset(b, value, -offset);
}

// ---- Rebuilding ----

// Runs the body once more with a test that fails, and gives the results of the old loop.
static void add_epilogue(Builder *b, const LoopTest *test, ValueMap *map) {
    const Region *body = test->loop->regions[0];
    value_map_set(map, op_result(test->comparison), ir_bool(b->module, !test->goes_on_if));
    for (const Op *op = body->first; op != body->last; op = op->next) {
        if (op == test->guard) {
            ValueList values = clone_region_ops(b, op->regions[test->goes_on_if ? 1 : 0], map);
            for (int i = 0; i < values.count; i++)
                value_map_set(map, op->results.items[i], values.items[i]);
        } else if (op != test->comparison) {
            clone_op(b, op, map);
        }
    }
    FOR_EACH (Value *, result, test->loop->results)
        ir_replace_uses(*result, value_map_get(map, op_operand(body->last, (*result)->position)));
}

// `last` is the variable when the test fails, or null if the FOR has to carry it.
static void replace_results(Builder *b, const LoopTest *test, const Op *counted, Value *last) {
    ValueMap map = {.context = b->module->context};
    FOR_EACH (Value *, result, counted->results) {
        Carried old = loop_carried(test->loop, (*result)->position);
        if (test->guard)
            value_map_set(&map, old.argument,
                          last && old.result == test->variable.result ? last : *result);
        else
            ir_replace_uses(old.result, *result);
    }
    if (!test->guard)
        return;
    add_epilogue(b, test, &map);
    replace_with_region(test->guard, test->guard->regions[test->goes_on_if ? 0 : 1]);
    ir_replace_uses(op_result(test->comparison), ir_bool(b->module, test->goes_on_if));
}

static Op *add_counted_loop(Builder *b, const LoopTest *test, Value *lower, Value *upper) {
    Op *counted = ir_for(b, lower, upper, NULL);
    counted->flags = test->loop->flags & SHARING_FLAGS;
    for (int i = 0; i < test->loop->results.count; i++) {
        Carried old = loop_carried(test->loop, i);
        loop_add_carried(b->module, counted, old.initial, old.argument->name).result->name =
            old.result->name;
    }
    return counted;
}

static void move_body(Op *loop, const Op *counted) {
    Region *body = counted->regions[0];
    for (int i = 0; i < loop->results.count; i++)
        ir_replace_uses(loop_carried(loop, i).argument, loop_carried(counted, i).argument);
    for (int i = 0; i < loop->results.count; i++)
        op_set_operand(body->last, i, loop_carried(loop, i).next);
    region_move_ops(loop->regions[0], body, body->last);
    op_erase(loop);
}

// A bound that was named after the variable would be declared beside it, under a second name.
static void release_name(Value *bound, const Value *counter) {
    if (bound->kind == VALUE_RESULT && op_is_pure(bound->op) && bound->name == counter->name)
        bound->name = NULL;
}

static void keep_counter(Builder *b, const LoopTest *test, TestSpan span) {
    Bounds bounds = find_bounds(b, test, span);
    Op *counted = add_counted_loop(b, test, bounds.lower, bounds.upper);
    Value *argument = test->variable.argument, *counter = loop_counter(counted);
    counted->flags |= span.is_downward ? OP_DOWNWARD : 0;
    counter->name = argument->name;

    Builder inner = builder_within(b, counted->regions[0]);
    Value *variable = variable_at(&inner, test, counter, bounds.shift);
    bool is_counter = test->moved == argument && bounds.shift == 0 &&
                      (is_signed(counter->type) || !is_signed(argument->type) ||
                       (!span.is_downward && value_range(test->variable.initial).low >= 0));
    replace_results(b, test, counted,
                    test->guard ? variable_at(b, test, last_tested(b, span), 0) : NULL);
    replace_with_wide(&inner, argument, is_counter ? counter : variable);
    release_name(test->variable.initial, counter);
    release_name(bounds.lower, counter);
    release_name(bounds.upper, counter);
    move_body(test->loop, counted);
}

static void count_from_zero(Builder *b, const LoopTest *test, TestSpan span) {
    Value *count = count_iterations(b, test, span);
    Op *counted = add_counted_loop(b, test, ir_zero(b->module, count->type), count);
    loop_counter(counted)->name = "step";
    replace_results(b, test, counted, NULL);
    move_body(test->loop, counted);
}

static bool count_loop(Module *module, Op *loop) {
    LoopTest test;
    if (!find_loop_test(loop, &test))
        return false;
    Builder b = builder_replacing(module, loop);
    TestSpan span = find_span(&b, &test);
    if (can_keep_counter(&test))
        keep_counter(&b, &test, span);
    else
        count_from_zero(&b, &test, span);
    return true;
}

// Outer loops come first, so that the ranges of their counters are known within them.
bool count_loops(Module *module, Function *function) {
    OpList loops = region_ops_with(module->context, function->body, OP_LOOP);
    bool changed = false;
    FOR_EACH (Op *, loop, loops)
        if (op_ancestor_in(*loop, function->body)) // One in a loop's exit arm has been copied.
            changed |= count_loop(module, *loop);
    return changed;
}

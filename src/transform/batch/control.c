// control.c: widens branches, loops and calls.
//
// Where the lanes disagree, both arms of a branch run, each under its mask, and a loop goes round
// until its last lane is done, while the others keep the values that they left with.
#include "transform/batch/widen.h"

#include "analysis/loops/range.h"
#include "opt/fold.h"

static Widener widener_within(const Widener *w, Region *region) {
    Widener inner = *w;
    inner.b = builder_within(&w->b, region);
    return inner;
}

static Value *all_lanes(const Widener *w) {
    return ir_integer(w->b.module, lanes_type_for(w, ir_type(&w->b, TYPE_BOOL)), true);
}

static Value *narrowed_mask(Widener *w, Value *condition) {
    return w->mask ? ir_binary(&w->b, OP_AND, w->mask, condition) : condition;
}

// ---- Branches ----

// Runs one arm of `op`, and gives what it yields.
static ValueList widen_arm(Widener *w, const Op *op, int arm) {
    ValueList yielded = {0};
    widen_ops(w, op->regions[arm]);
    FOR_EACH (Value *const, result, op->results) {
        Value *value = op_yielded(op, arm, (*result)->position);
        PUSH(w->values->context, yielded, counterpart_like(w, value, *result));
    }
    return yielded;
}

static void widen_uniform_branch(Widener *w, const Op *op) {
    Op *branch = ir_if(&w->b, uniform_value(w, op_operand(op, 0)));
    ValueList yielded[2];
    for (int arm = 0; arm < 2; arm++) {
        Widener inner = widener_within(w, branch->regions[arm]);
        yielded[arm] = widen_arm(&inner, op, arm);
    }
    for (int i = 0; i < yielded[0].count && i < yielded[1].count; i++)
        set_counterpart(
            w, op->results.items[i],
            ir_if_result(w->b.module, branch, yielded[0].items[i], yielded[1].items[i]));
}

// Whether the region may run with no live lane, and is short enough for that to pay.
static bool is_harmless(const Shape *shape, const Region *region) {
    enum { DIVISION_COST = 4, MOST_COST = 16 };
    int cost = 0;
    FOR_EACH_NESTED_OP (op, region) {
        if (op->code == OP_YIELD || (op->code == OP_IF && !runs_in_turn(op)))
            continue;
        if (!op_is_pure(op) || !is_cheap_in_lanes(op) || op_is_vector_math(op))
            return false;
        if (!is_varying(shape, op_result(op)) && !is_always_defined(op))
            return false;
        cost += op->code == OP_DIV || op->code == OP_SQRT ? DIVISION_COST : 1;
    }
    return cost <= MOST_COST;
}

static ValueList widen_masked_arm(Widener *w, const Op *op, int arm, Value *taken) {
    Widener inner = *w;
    inner.mask = narrowed_mask(w, taken);
    if (is_harmless(w->shape, op->regions[arm]))
        return widen_arm(&inner, op, arm);
    Op *guard = ir_if(&w->b, ir_reduce(&w->b, inner.mask));
    inner = widener_within(&inner, guard->regions[0]);
    ValueList yielded = widen_arm(&inner, op, arm);
    FOR_EACH (Value *, value, yielded) {
        const Region *home = ir_region_of(*value);
        if (home == guard->regions[0])
            *value = ir_if_result(w->b.module, guard, *value, ir_zero(w->b.module, (*value)->type));
    }
    return yielded;
}

static void widen_divergent_branch(Widener *w, const Op *op) {
    Value *condition = lanes_of(w, op_operand(op, 0));
    ValueList if_true = widen_masked_arm(w, op, 0, condition);
    ValueList if_false = widen_masked_arm(w, op, 1, ir_unary(&w->b, OP_NOT, condition));
    for (int i = 0; i < if_true.count && i < if_false.count; i++)
        set_counterpart(w, op->results.items[i],
                        ir_select(&w->b, condition, if_true.items[i], if_false.items[i]));
}

// ---- Loops ----

// Gives `loop` the carried values of `op`. Call it with `w` ahead of the loop.
static void carry_values(Widener *w, const Op *op, Op *loop) {
    Widener before = *w;
    before.b.next = loop;
    for (int i = 0; i < op->results.count; i++) {
        Carried source = loop_carried(op, i);
        Value *initial = counterpart_like(&before, source.initial, source.argument);
        Carried carried = loop_add_carried(w->b.module, loop, initial, source.argument->name);
        set_counterpart(w, source.argument, carried.argument);
        set_counterpart(w, source.result, carried.result);
    }
}

static void widen_body(Widener *body, const Op *op, Op *loop) {
    widen_ops(body, op->regions[0]);
    for (int i = 0; i < op->results.count; i++) {
        Carried source = loop_carried(op, i);
        Value *next = counterpart_like(body, source.next, source.argument);
        if (diverges(body->shape, op))
            next = where_live(body, next, loop_carried(loop, i).argument);
        op_set_operand(loop->regions[0]->last, i, next);
    }
}

static void widen_general_loop(Widener *w, const Op *op) {
    Op *loop = ir_loop(&w->b);
    carry_values(w, op, loop);
    Widener body = widener_within(w, loop->regions[0]);
    if (!diverges(w->shape, op)) {
        widen_body(&body, op, loop);
        loop_set_condition(loop, uniform_value(&body, loop_condition(op)));
        return;
    }
    body.mask =
        loop_add_carried(w->b.module, loop, w->mask ? w->mask : all_lanes(w), "running").argument;
    widen_body(&body, op, loop);
    Value *running = narrowed_mask(&body, lanes_of(&body, loop_condition(op)));
    op_set_operand(loop->regions[0]->last, op->results.count, running);
    loop_set_condition(loop, ir_reduce(&body.b, running));
}

// The greatest of the lanes for OP_GT, or the least for OP_LT.
static Value *extreme_lane(Builder *b, Value *lanes, Opcode order) {
    Value *best = folded_lane(b, lanes, 0);
    for (int i = 1; i < lane_count(lanes->type); i++) {
        Value *other = folded_lane(b, lanes, i);
        best = folded_select(b, folded_binary(b, order, other, best), other, best);
    }
    return best;
}

static Op *open_counted_loop(Widener *w, const Op *op, Value *lower, Value *upper) {
    Op *loop = ir_for(&w->b, lower, upper, loop_counter(op)->name);
    loop->flags = op->flags;
    carry_values(w, op, loop);
    return loop;
}

// At most one bound varies, so some lane is live for every counter between the extremes.
static void widen_shared_count(Widener *w, const Op *op) {
    Value *bounds[2], *limits = NULL;
    int varying = is_varying(w->shape, op_operand(op, 1));
    for (int i = 0; i < 2; i++)
        bounds[i] = uniform_value(w, op_operand(op, i));
    if (diverges(w->shape, op)) {
        limits = where_live(w, bounds[varying], lanes_of(w, op_operand(op, !varying)));
        bounds[varying] = extreme_lane(&w->b, limits, varying ? OP_GT : OP_LT);
    }
    Op *loop = open_counted_loop(w, op, bounds[0], bounds[1]);
    Widener body = widener_within(w, loop->regions[0]);
    set_counterpart(w, loop_counter(op), loop_counter(loop));
    if (limits)
        body.mask =
            ir_binary(&body.b, varying ? OP_LT : OP_GE, lanes_of(&body, loop_counter(op)), limits);
    widen_body(&body, op, loop);
}

// Each lane has a counter of its own, which is computed from a shared count of steps.
static void widen_separate_counts(Widener *w, const Op *op) {
    Builder *b = &w->b;
    const Type *type = lanes_type_for(w, ir_type(b, TYPE_SIZE));
    Value *lower = lanes_of(w, op_operand(op, 0)), *upper = lanes_of(w, op_operand(op, 1));
    Value *runs = narrowed_mask(w, ir_binary(b, OP_LT, lower, upper));
    lower = ir_convert(b, lower, type);
    upper = ir_convert(b, upper, type);
    Value *counts = ir_select(b, runs, ir_sub(b, upper, lower), ir_zero(b->module, type));
    Op *loop = open_counted_loop(w, op, ir_size(b->module, 0), extreme_lane(b, counts, OP_GT));
    loop->flags = 0;
    loop_counter(loop)->name = "step";

    Widener body = widener_within(w, loop->regions[0]);
    b = &body.b;
    Value *step = ir_splat(b, loop_counter(loop), w->shape->width);
    Value *counter = op->flags & OP_DOWNWARD
                         ? ir_sub(b, ir_sub(b, upper, step), ir_constant(b, step, 1))
                         : ir_add(b, lower, step);
    set_counterpart(w, loop_counter(op),
                    ir_convert(b, counter, counterpart_type(w, loop_counter(op))));
    body.mask = ir_binary(b, OP_LT, step, counts);
    widen_body(&body, op, loop);
}

// ---- Calls ----

static void widen_call(Widener *w, const Op *op) {
    Context *context = w->values->context;
    if (!can_batch_call(w->logic, op)) {
        run_by_lane(w, op);
        return;
    }
    BatchKey key = {op_callee(op), w->shape->width, .is_masked = w->mask != NULL};
    ValueList arguments = {0};
    for (int i = 1; i < op->operands.count; i++) {
        key.varying |= (uint64_t)is_varying(w->shape, op_operand(op, i)) << (i - 1);
        PUSH(context, arguments, value_map_get(w->values, op_operand(op, i)));
    }
    if (w->mask)
        PUSH(context, arguments, w->mask);
    Op *call = ir_call(&w->b, logic_batch(w->logic, key), arguments);
    for (int i = 0; i < op->results.count; i++)
        set_counterpart(w, op->results.items[i], call->results.items[i]);
}

void widen_control(Widener *w, const Op *op) {
    if (op->code == OP_CALL)
        widen_call(w, op);
    else if (op->code == OP_LOOP)
        widen_general_loop(w, op);
    else if (op->code == OP_FOR && is_varying(w->shape, loop_counter(op)))
        widen_separate_counts(w, op);
    else if (op->code == OP_FOR)
        widen_shared_count(w, op);
    else if (runs_in_turn(op))
        run_by_lane(w, op);
    else
        (diverges(w->shape, op) ? widen_divergent_branch : widen_uniform_branch)(w, op);
}

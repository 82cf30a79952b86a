// disarm.c: guards each op of a model that could crash, hang or be seen from outside.
#include "transform/derive/ties/model.h"

#include "analysis/slice.h"
#include "opt/fold.h"

#include <math.h>

enum {
    MOST_ITERATIONS = 1 << 24, // Of a loop whose length floats decide.
    COST_OF_STALL = 1 << 12,   // Charged for an iteration that makes no visible progress.
    MOST_GATHERED =
        1 << 30, // A subscript from a table that is not below this marks an unused entry.
};

// A side that is its own model is guarded only while it runs as the model.
static Value *unless_real(const Model *model, Builder *b, Value *is_safe) {
    if (!model->is_model || ir_is_integer(is_safe, 1))
        return is_safe;
    return folded_binary(b, OP_OR, is_safe, ir_unary(b, OP_NOT, model->is_model));
}

// ---- Valid addresses ----

// The pointer that an address starts from, before any loop has stepped it on.
static Value *start_of(Value *address) {
    Value *base = (Value *)ir_before_moves(address), *choices[2];
    return base->kind == VALUE_ARGUMENT && ir_choices(base, choices) ? start_of(choices[0]) : base;
}

static bool may_be_null(const Model *model, Value *start) {
    FOR_EACH (Value *const, source, model->tie->sources)
        if (ir_defined_by(*source, OP_LOAD) &&
            ir_is_spelled_alike(start, start_of(op_operand((*source)->op, 0))))
            return false;
    return is_pointer(start->type) && !pointer_set_has(model->tested, start) &&
           start->kind != VALUE_GLOBAL && !(start->op && op_is_allocation(start->op));
}

// A pointer that the model surely uses is tested for null once, at the fork.
static void test_at_fork(Model *model, Value *pointer) {
    Builder b = builder_before(model->module, model->fork);
    Value *is_valid = folded_compare(&b, OP_NE, pointer, 0);
    op_set_operand(model->fork, 0, folded_binary(&b, OP_AND, op_operand(model->fork, 0), is_valid));
    pointer_set_add(model->context, &model->tested, pointer);
}

// As in `x[column[k]]`, where an entry of zero may be padding with a column of -1.
static bool is_gathered(const Model *model, Value *index) {
    ValueList slice = slice_of(model->context, index, SLICE_CONTROL);
    FOR_EACH (Value *const, input, slice)
        if (ir_defined_by(*input, OP_LOAD) && is_integer((*input)->type) &&
            !place_at(op_operand((*input)->op, 0)).field)
            return true;
    return false;
}

static Value *is_in_bounds(Builder *b, Value *address) {
    Place place = place_at(address);
    const Type *size = ir_type(b, TYPE_SIZE);
    if (!place.index)
        return ir_bool(b->module, place.offset >= 0 && (!known_extent(address) ||
                                                        place.offset < known_extent(address)));
    Value *index = folded_convert(b, place.index, size);
    int64_t count = known_extent(address) ? known_extent(address) / place.scale : MOST_GATHERED;
    return folded_binary(b, OP_LT, folded_offset(b, index, place.offset / place.scale),
                         ir_size(b->module, count));
}

static bool may_stray(const Model *model, Value *address) {
    Place place = place_at(address);
    if (!place.index)
        return known_extent(address) || (place.base->op && op_is_allocation(place.base->op));
    return place.scale > 0 && (is_gathered(model, place.index) ||
                               (known_extent(address) && is_chosen_by(model->tie, address)));
}

Builder where_valid(Model *model, Builder *b, Value *address) {
    Value *start = start_of(address), *condition = ir_bool(b->module, true);
    if (may_stray(model, address))
        condition = unless_real(model, b, is_in_bounds(b, address));
    if (may_be_null(model, start)) {
        if (model->is_model || ir_is_defined_within(start, model->fork) ||
            is_conditional_in(b->next, model->fork->regions[0]))
            condition = folded_binary(b, OP_AND, condition, folded_compare(b, OP_NE, start, 0));
        else
            test_at_fork(model, start);
    }
    return ir_is_integer(condition, 1) ? *b : builder_if(b, condition);
}

// ---- Disarming ----

static Value *poison(Builder *b, const Value *like) {
    return is_float(like->type) ? ir_constant(b, like, NAN) : ir_zero(b->module, like->type);
}

// Has the users of the op's result take what `condition` leaves of it, and otherwise poison.
static void poison_unless(Builder *b, Value *result, Value *condition) {
    Value *chosen = ir_select(b, condition, poison(b, result), poison(b, result));
    chosen->index = result->index;
    ir_replace_uses(result, chosen);
    op_set_operand(chosen->op, 1, result);
}

// The value at a singular point may be right, but its derivative is not. An operand of NaN also
// keeps the op from setting `errno` or a flag.
static bool poison_singularity(const Model *model, Op *op) {
    Builder b = builder_before(model->module, op);
    if (!is_varied(model->tie->activity->graph, op_result(op)))
        return false;
    Value *is_singular = meets_singularity(&b, op);
    if (!is_singular || ir_is_integer(at_tie(model->tie, is_singular), 0))
        return false;
    Value *is_safe = unless_real(model, &b, folded_unary(&b, OP_NOT, is_singular));
    int position = op->code == OP_DIV;
    Value *operand = op_operand(op, position);
    op_set_operand(op, position, ir_select(&b, is_safe, operand, poison(&b, operand)));
    op_operand(op, position)->index = operand->index;
    b = builder_after(model->module, op);
    poison_unless(&b, op_result(op), is_safe);
    return true;
}

static void guard_conversion(const Model *model, Op *op) {
    Builder b = builder_before(model->module, op);
    Value *x = op_operand(op, 0), *is_safe = unless_real(model, &b, ir_unary(&b, OP_ISFINITE, x));
    op_set_operand(op, 0, ir_select(&b, is_safe, x, ir_constant(&b, x, 0)));
}

// Moves the op into the first arm of a new IF, whose other arm gives poison.
static void move_into(Builder *arm, Op *op) {
    op_move(op, arm->region, arm->next);
    FOR_EACH (Value *const, result, op->results)
        if ((*result)->uses)
            ir_yield_from_arm(arm->module, arm->region, *result, poison(arm, *result));
}

static bool guard_access(Model *model, Op *op) {
    Builder b = builder_before(model->module, op);
    Builder valid = where_valid(
        model, &b, op_loaded_pointer(op) ? op_loaded_pointer(op) : op_written_pointer(op));
    if (valid.region != b.region)
        move_into(&valid, op);
    return valid.region != b.region;
}

static void leave_out(const Model *model, Op *op) {
    Builder b = builder_before(model->module, op);
    if (model->is_model) {
        b = builder_if(&b, ir_unary(&b, OP_NOT, model->is_model));
        move_into(&b, op);
        return;
    }
    FOR_EACH (Value *const, result, op->results)
        ir_replace_uses(*result, poison(&b, *result));
    op_erase(op);
}

// ---- Loops ----

static void poison_results(const Model *model, const Op *loop, Builder *b, Value *is_whole) {
    FOR_EACH (Value *const, result, loop->results)
        if (is_float((*result)->type))
            poison_unless(b, *result, unless_real(model, b, is_whole));
}

// Whether the iteration changes a float that the loop carries and tests.
static Value *makes_progress(Builder *b, const Op *loop) {
    Context *context = b->module->context;
    Value *has_moved = ir_bool(b->module, false);
    OpList tests = exit_tests(context, loop);
    FOR_EACH (Op *const, test, tests) {
        for (int i = 0; i < 2; i++) {
            ValueList slice = slice_of(context, op_operand(*test, i), SLICE_FLOATS);
            FOR_EACH (Value *const, value, slice) {
                if ((*value)->kind != VALUE_ARGUMENT || (*value)->region != loop->regions[0])
                    continue;
                Value *step = ir_sub(b, loop_carried(loop, (*value)->position).next, *value);
                Value *is_step =
                    ir_binary(b, OP_GT, ir_unary(b, OP_FABS, step), ir_constant(b, step, 0));
                has_moved = folded_binary(b, OP_OR, has_moved, is_step);
            }
        }
    }
    return has_moved;
}

static bool may_not_end(const Model *model, const Op *loop) {
    OpList tests = exit_tests(model->context, loop);
    FOR_EACH (Op *const, test, tests)
        if (!is_float(op_operand(*test, 0)->type) && !is_chosen_by(model->tie, op_result(*test)))
            return false;
    return true;
}

// `while (x < 1) x *= 2` never ends at 0.
static void limit_iterations(const Model *model, Op *loop) {
    Builder b = builder_at_end(model->module, loop->regions[0]);
    Value *zero = ir_int(&b, 0);
    Value *cost =
        folded_select(&b, makes_progress(&b, loop), ir_int(&b, 1), ir_int(&b, COST_OF_STALL));
    if (model->is_model)
        cost = ir_select(&b, model->is_model, cost, zero);
    Carried budget = loop_add_carried(b.module, loop, ir_int(&b, MOST_ITERATIONS), "budget");
    Value *left = ir_sub(&b, budget.argument, cost);
    op_set_operand(loop->regions[0]->last, budget.result->position, left);
    loop_set_condition(
        loop, ir_binary(&b, OP_AND, loop_condition(loop), ir_binary(&b, OP_GT, left, zero)));
    b = builder_after(model->module, loop);
    poison_results(model, loop, &b, ir_binary(&b, OP_GT, budget.result, zero));
}

// A count such as `ceil(fabs(x) / step) - 1` may wrap round at the tie.
static bool limit_count(const Model *model, Op *loop) {
    Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    if (!is_chosen_by(model->tie, upper) && !is_chosen_by(model->tie, lower))
        return false;
    Builder b = builder_before(model->module, loop);
    Value *trips = folded_convert(&b, ir_trip_count(&b, lower, upper), ir_type(&b, TYPE_SIZE));
    Value *is_sane = ir_binary(&b, OP_LT, trips, ir_size(b.module, MOST_ITERATIONS));
    op_set_operand(loop, 1, ir_select(&b, unless_real(model, &b, is_sane), upper, lower));
    b = builder_after(model->module, loop);
    poison_results(model, loop, &b, is_sane);
    return true;
}

bool disarm(Model *model, Op *op) {
    op->flags &= ~(unsigned)SHARING_FLAGS;
    if (op_loaded_pointer(op) || op->code == OP_STORE)
        return guard_access(model, op);
    if (op->code == OP_FOR)
        return limit_count(model, op);
    if (op->code == OP_FAIL || (op->code == OP_CALL && !only_computes(op)))
        leave_out(model, op);
    else if (op->code == OP_LOOP && may_not_end(model, op))
        limit_iterations(model, op);
    else if (op->code == OP_CONVERT && op_may_trap(op))
        guard_conversion(model, op);
    else
        return op_class(op) <= CLASS_LIBM && poison_singularity(model, op);
    return true;
}

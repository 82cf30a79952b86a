// disarm.c: guards each op of a model that could crash, hang or be seen from outside.
#include "transform/ties/model.h"

#include "analysis/slice.h"
#include "opt/fold.h"

#include <math.h>

enum { MOST_ITERATIONS = 4096 }; // Of a loop that floats alone end.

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

static Value *is_not_null(Builder *b, Value *pointer) {
    return folded_binary(b, OP_NE, pointer, ir_zero(b->module, pointer->type));
}

// One test at the fork serves for a pointer that the model surely uses.
static void test_at_fork(Model *model, Value *pointer) {
    Builder b = builder_before(model->module, model->fork);
    Value *is_valid = is_not_null(&b, pointer);
    op_set_operand(model->fork, 0, folded_binary(&b, OP_AND, op_operand(model->fork, 0), is_valid));
    pointer_set_add(model->context, &model->tested, pointer);
}

static Value *is_in_bounds(Builder *b, Value *address) {
    Place place = place_at(address);
    const Type *size = ir_type(b, TYPE_SIZE);
    Value *index = folded_convert(b, place.index, size);
    Value *bytes = folded_binary(b, OP_MUL, index, ir_size(b->module, place.scale));
    bytes = folded_offset(b, bytes, place.offset);
    return folded_binary(b, OP_LT, bytes, ir_size(b->module, known_extent(address)));
}

Builder where_valid(Model *model, Builder *b, Value *address) {
    Value *start = start_of(address), *condition = NULL;
    if (known_extent(address) && place_at(address).index && is_chosen_by(model->tie, address))
        condition = is_in_bounds(b, address);
    else if (!may_be_null(model, start))
        return *b;
    else if (model->is_model || ir_is_defined_within(start, model->fork) ||
             is_conditional_in(b->next, model->fork->regions[0]))
        condition = is_not_null(b, start);
    else
        test_at_fork(model, start);
    return condition ? builder_within(b, ir_if(b, condition)->regions[0]) : *b;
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

// A side that is its own model lets everything pass when it runs for real.
static Value *unless_real(const Model *model, Builder *b, Value *is_safe) {
    if (!model->is_model)
        return is_safe;
    return folded_binary(b, OP_OR, is_safe, ir_unary(b, OP_NOT, model->is_model));
}

// The value at a singular point may be right, but its derivative is not.
static bool poison_singularity(const Model *model, Op *op) {
    Builder b = builder_after(model->module, op);
    if (!is_varied(model->tie->activity->dependence, op_result(op)))
        return false;
    Value *is_singular = meets_singularity(&b, op);
    if (!is_singular || ir_is_integer(at_tie(model->tie, is_singular), 0))
        return false;
    poison_unless(&b, op_result(op), unless_real(model, &b, folded_unary(&b, OP_NOT, is_singular)));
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
    FOR_EACH (Value *const, result, op->results) {
        if (!(*result)->uses)
            continue;
        Value *lost = poison(arm, *result);
        Value *guarded = ir_if_result(arm->module, arm->region->owner, lost, lost);
        guarded->index = (*result)->index;
        ir_replace_uses(*result, guarded);
        op_set_operand(arm->next, guarded->position, *result);
    }
}

static bool guard_access(Model *model, Op *op) {
    Builder b = builder_before(model->module, op);
    Builder valid = where_valid(model, &b, op_operand(op, op->code == OP_COPY));
    if (valid.region != b.region)
        move_into(&valid, op);
    return valid.region != b.region;
}

static void leave_out(const Model *model, Op *op) {
    Builder b = builder_before(model->module, op);
    if (model->is_model) {
        Op *branch = ir_if(&b, ir_unary(&b, OP_NOT, model->is_model));
        b = builder_within(&b, branch->regions[0]);
        move_into(&b, op);
        return;
    }
    FOR_EACH (Value *const, result, op->results)
        ir_replace_uses(*result, poison(&b, *result));
    op_erase(op);
}

// `while (x < 1) x *= 2` never ends at 0.
static void limit_iterations(const Model *model, Op *loop) {
    Builder b = builder_at_end(model->module, loop->regions[0]);
    const Type *type = ir_type(&b, TYPE_INT);
    Value *left = ir_integer(b.module, type, MOST_ITERATIONS);
    left = loop_add_carried(b.module, loop, left, "left").argument;
    Value *step =
        model->is_model ? ir_convert(&b, model->is_model, type) : ir_constant(&b, left, 1);
    op_set_operand(loop->regions[0]->last, loop->results.count - 1, ir_sub(&b, left, step));
    Value *has_some = ir_binary(&b, OP_GT, left, ir_constant(&b, left, 0));
    loop_set_condition(loop, ir_binary(&b, OP_AND, loop_condition(loop), has_some));
}

bool disarm(Model *model, Op *op) {
    op->flags &= ~(unsigned)SHARING_FLAGS;
    if (op->code == OP_LOAD || op->code == OP_LOAD_BITS || op->code == OP_COPY ||
        op->code == OP_STORE)
        return guard_access(model, op);
    if (op->code == OP_FAIL || (op->code == OP_CALL && !only_computes(op)))
        leave_out(model, op);
    else if (op->code == OP_LOOP && !is_counted(model->context, op))
        limit_iterations(model, op);
    else if (op->code == OP_CONVERT && op_may_trap(op))
        guard_conversion(model, op);
    else
        return op_class(op) <= CLASS_LIBM && poison_singularity(model, op);
    return true;
}

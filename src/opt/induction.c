// induction.c: computes the induction variables of a FOR from its counter, so that none is carried.
//
// `initial + count * amount` is a value that the source had, but the product alone need not fit.
// Where that is not known, the sum is formed in a wider or an unsigned type.
#include "opt/induction.h"

#include "analysis/loops/range.h"
#include "opt/fold.h"
#include "opt/passes.h"

static bool is_narrow(const Type *type) { return is_integer(type) && type_size(type) < 4; }

bool wraps_around(const Type *type) {
    return is_integer(type) && (!is_signed(type) || is_narrow(type));
}

const Type *unsigned_type(const Builder *b, const Type *type) {
    if (!is_signed(type) && !is_narrow(type))
        return type;
    return ir_type(b, type_size(type) <= 4 ? TYPE_UNSIGNED : TYPE_UINT64);
}

// Arithmetic on a narrow type is done in int, between two conversions.
static bool is_promotion_of(const Value *value, const Value *argument) {
    if (!is_narrow(argument->type))
        return value == argument;
    return ir_operand_of(value, OP_CONVERT) == argument;
}

bool find_step(const Op *loop, const Value *argument, const Value *next, LoopStep *step) {
    const Type *type = argument->type;
    if (is_narrow(type) && type->kind != TYPE_BOOL && ir_defined_by(next, OP_CONVERT))
        next = op_operand(next->op, 0);
    if (next->kind != VALUE_RESULT || is_float(next->type) || is_lanes(next->type) ||
        type_size(next->type) > 8)
        return false;
    const Op *op = next->op;
    if (op->code != OP_ADD && op->code != OP_SUB && op->code != OP_INDEX)
        return false;
    for (int i = 0; i < (op->code == OP_ADD ? 2 : 1); i++) {
        *step = (LoopStep){op_operand(op, 1 - i), op->code == OP_SUB};
        if (is_promotion_of(op_operand(op, i), argument) &&
            !ir_is_defined_within(step->amount, loop))
            return type_size(step->amount->type) <= 8;
    }
    return false;
}

int64_t constant_step(LoopStep step) {
    Offset amount = split_offset(step.amount);
    if (amount.base)
        return 0;
    return step.is_subtracted ? -amount.offset : amount.offset;
}

void replace_with_wide(Builder *b, Value *argument, Value *wide) {
    if (wide->type != argument->type) {
        FOR_EACH_USE (use, argument)
            if (use->user->code == OP_INDEX || use->user->code == OP_CONVERT)
                op_set_operand(use->user, use->position, wide);
        ir_named(wide, argument->name);
    }
    ir_replace_uses(argument, folded_convert(b, wide, argument->type));
}

// `high - low`, which is not negative, in a type that holds it.
static Value *distance(Builder *b, Value *low, Value *high) {
    const Type *type = low->type;
    if (is_signed(type) && value_range(high).high - value_range(low).low > type_range(type).high)
        type = type_size(type) < 8 ? ir_type(b, TYPE_INT64) : unsigned_type(b, type);
    high = folded_convert(b, high, type);
    return folded_binary(b, OP_SUB, high, folded_convert(b, low, type));
}

static bool is_product_safe(const Value *initial, LoopStep step) {
    int64_t amount = constant_step(step);
    if (amount == 1 || amount == -1)
        return true;
    bool only_grows = value_range(initial).low >= 0 && value_range(step.amount).low >= 0;
    return !step.is_subtracted && (ir_is_integer(initial, 0) || only_grows);
}

static const Type *working_type(const Builder *b, const Value *initial, LoopStep step,
                                const Value *count) {
    const Type *type = initial->type;
    if (is_pointer(type))
        return constant_step(step) == 1 ? count->type : ir_type(b, TYPE_OFFSET);
    if (wraps_around(type))
        return type_size(step.amount->type) > 4 ? unsigned_type(b, step.amount->type)
                                                : unsigned_type(b, type);
    if (range_fits(value_range(count), type) && is_product_safe(initial, step))
        return type;
    return type_size(type) < 8 ? ir_type(b, TYPE_INT64) : unsigned_type(b, type);
}

// The variable after `count` steps; an integer is left in the type that it was computed in.
static Value *after_steps(Builder *b, Value *initial, LoopStep step, Value *count) {
    const Type *type = working_type(b, initial, step, count);
    count = folded_convert(b, count, type);
    Value *moved = folded_binary(b, OP_MUL, folded_convert(b, step.amount, type), count);
    if (is_pointer(initial->type))
        return folded_binary(b, OP_INDEX, initial, moved);
    return folded_binary(b, step.is_subtracted ? OP_SUB : OP_ADD, folded_convert(b, initial, type),
                         moved);
}

static Value *iterations_done(Builder *b, const Op *loop) {
    if (!(loop->flags & OP_DOWNWARD))
        return distance(b, op_operand(loop, 0), loop_counter(loop));
    return distance(b, loop_counter(loop), folded_offset(b, op_operand(loop, 1), -1));
}

static void close_argument(Module *module, const Op *loop, Carried carried, LoopStep step) {
    Builder b = builder_before(module, loop->regions[0]->first);
    b.location = loop->location;
    b.origin = loop->origin;
    Value *value = after_steps(&b, carried.initial, step, iterations_done(&b, loop));
    if (is_signed(value->type) && !wraps_around(carried.argument->type))
        replace_with_wide(&b, carried.argument, value);
    else
        ir_replace_uses(carried.argument, folded_convert(&b, value, carried.argument->type));
}

static void close_result(Module *module, Op *loop, Carried carried, LoopStep step) {
    Builder b = builder_after(module, loop);
    b.origin = loop->origin;
    Value *lower = op_operand(loop, 0);
    Value *count = distance(&b, lower, folded_maximum(&b, lower, op_operand(loop, 1)));
    Value *value = after_steps(&b, carried.initial, step, count);
    ir_replace_uses(carried.result, folded_convert(&b, value, carried.result->type));
}

static bool close_loop(Module *module, Op *loop) {
    bool changed = false;
    for (int i = loop->results.count; i-- > 0;) {
        Carried carried = loop_carried(loop, i);
        LoopStep step;
        if (!find_step(loop, carried.argument, carried.next, &step))
            continue;
        if (carried.result->uses)
            close_result(module, loop, carried, step);
        close_argument(module, loop, carried, step);
        loop_remove_carried(loop, i);
        changed = true;
    }
    return changed;
}

bool close_inductions(Module *module, Function *function) {
    bool changed = false;
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_FOR && !is_narrow(loop_counter(op)->type) &&
            type_size(loop_counter(op)->type) <= 8)
            changed |= close_loop(module, op);
    return changed;
}

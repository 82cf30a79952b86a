// loops.c: gives the two loops that kernels are full of a form in which they can be counted.
//
// The tape of a counted loop has a size, and its variable needs no tape at all.
#include "gpu/derive/kernel.h"

#include "analysis/loops/range.h"
#include "analysis/numbers/numbers.h"
#include "ir/clone.h"
#include "opt/motion.h"
#include "opt/passes.h"

#include <limits.h>

// A LOOP that is a `while`: pure ops give its condition, and all the rest is in one arm.
typedef struct {
    Op *loop;
    Op *guard;
    Carried variable;
    const Op *update; // Gives the variable's next value in that arm, conversions aside.
    Value *amount;    // Its other operand.
} While;

static bool is_integer_conversion(const Value *value) {
    const Op *op = ir_defined_by(value, OP_CONVERT);
    return op && is_integer(op_operand(op, 0)->type) && is_integer(value->type) &&
           type_size(value->type) >= (int64_t)sizeof(int);
}

static Value *unconverted(Value *value) {
    while (is_integer_conversion(value))
        value = op_operand(value->op, 0);
    return value;
}

static bool find_while(Op *loop, int position, While *found) {
    Carried variable = loop_carried(loop, position);
    Op *guard = ir_defined_by(variable.next, OP_IF);
    if (!guard || op_operand(guard, 0) != loop_condition(loop) ||
        !is_integer(variable.next->type) || type_size(variable.next->type) < (int64_t)sizeof(int))
        return false;
    const Value *next = unconverted(chosen_way(variable.next, true));
    const Op *update = next->op;
    if (!update || op_class(update) != CLASS_OPERATOR || update->operands.count != 2)
        return false;
    int side = (update->code == OP_ADD || update->code == OP_MUL) &&
               unconverted(op_operand(update, 1)) == variable.argument;
    *found = (While){loop, guard, variable, update, op_operand(update, !side)};
    return unconverted(op_operand(update, side)) == variable.argument &&
           chosen_way(variable.next, false) == variable.argument;
}

// ---- Strides ----

// The sizes of a launch are unsigned, so `i += blockDim.x` goes through another type.
static void stride_in_own_type(Module *module, const While *loop) {
    Value *stride = loop->amount;
    if (!is_launch_size(stride) || ir_is_defined_within(stride, loop->loop))
        return;
    Builder before = builder_before(module, loop->loop);
    stride = ir_convert(&before, stride, loop->variable.argument->type);
    Builder end = builder_at_end(module, loop->guard->regions[0]);
    end.location = loop->update->location;
    op_set_operand(loop->guard->regions[0]->last, loop->variable.next->position,
                   ir_add(&end, loop->variable.argument, stride));
}

// ---- Halving and doubling ----

// SHL or SHR if the variable moves by one bit, and otherwise OP_COUNT.
static Opcode shift_of(const While *loop) {
    const Op *update = loop->update;
    bool is_shift = update->code == OP_SHL || update->code == OP_SHR;
    if (op_result(update)->type != loop->variable.argument->type ||
        op_operand(update, op_operand(update, 0) == loop->amount) != loop->variable.argument ||
        !ir_is_integer(loop->amount, is_shift ? 1 : 2))
        return OP_COUNT;
    if (update->code == OP_MUL || update->code == OP_SHL)
        return OP_SHL;
    return update->code == OP_DIV || update->code == OP_SHR ? OP_SHR : OP_COUNT;
}

static bool test_follows_from_variable(const While *loop) {
    Recomputation rules = {loop->loop, op_is_repeatable, loop->variable.argument};
    return can_recompute(&rules, loop_condition(loop->loop), INT_MAX);
}

// Division rounds a negative number the other way, so that is shifted by its magnitude.
static Value *variable_at(Builder *b, const While *loop, Value *level) {
    Value *first = loop->variable.initial;
    Opcode shift = shift_of(loop);
    if (loop->update->code != OP_DIV || value_range(first).low >= 0)
        return ir_binary(b, shift, first, level);
    Value *is_negative = ir_compare_with_zero(b, OP_LT, first);
    Value *magnitude = ir_select(b, is_negative, ir_neg(b, first), first);
    Value *shifted = ir_binary(b, shift, magnitude, level);
    return ir_select(b, is_negative, ir_neg(b, shifted), shifted);
}

// Counts the iterations by running only the loop's test and update. The count is capped at the
// number of bits, since a loop that gets that far never ends.
static Value *count_levels(Builder *b, const While *loop) {
    const Type *type = ir_type(b, TYPE_INT);
    Op *rehearsal = ir_loop(b);
    Carried variable = loop_add_carried(b->module, rehearsal, loop->variable.initial,
                                        loop->variable.argument->name);
    Carried count = loop_add_carried(b->module, rehearsal, ir_zero(b->module, type), "levels");
    Builder body = builder_within(b, rehearsal->regions[0]);
    ValueMap map = {.context = b->module->context};
    value_map_set(&map, loop->variable.argument, variable.argument);
    Value *goes_on = recompute_outside(&body, loop_condition(loop->loop), loop->loop, &map);
    Op *guard = ir_if(&body, goes_on);
    Builder arm = builder_within(b, guard->regions[0]);
    Value *next = op_result(clone_op(&arm, loop->update, &map));
    Value *more = ir_add(&arm, count.argument, ir_integer(b->module, type, 1));
    op_set_operand(body.region->last, 0, ir_if_result(b->module, guard, next, variable.argument));
    op_set_operand(body.region->last, 1, ir_if_result(b->module, guard, more, count.argument));
    loop_set_condition(rehearsal, goes_on);

    Value *bits = ir_integer(b->module, type, CHAR_BIT * type_size(next->type));
    return ir_select(b, ir_binary(b, OP_LT, count.result, bits), count.result, bits);
}

static void count_by_levels(Module *module, const While *loop) {
    Builder b = builder_before(module, loop->loop);
    Value *levels = count_levels(&b, loop);
    Carried level = loop_add_carried(module, loop->loop, ir_zero(module, levels->type), "level");

    Builder test = builder_before(module, loop->guard);
    Value *goes_on = ir_binary(&test, OP_LT, level.argument, levels);
    op_set_operand(loop->guard, 0, goes_on);
    loop_set_condition(loop->loop, goes_on);

    Builder arm = builder_before(module, loop->guard->regions[0]->first);
    Value *variable = variable_at(&arm, loop, level.argument);
    variable->name = loop->variable.argument->name;
    Value *next = ir_add(&arm, level.argument, ir_constant(&arm, levels, 1));
    op_set_operand(loop->loop->regions[0]->last, level.result->position,
                   ir_if_result(module, loop->guard, next, level.argument));
    FOR_EACH_USE (use, loop->variable.argument)
        if (op_ancestor_in(use->user, loop->guard->regions[0]))
            op_set_operand(use->user, use->position, variable);
}

static void reshape(Module *module, Op *op) {
    for (int i = 0; i < op->results.count; i++) {
        While loop;
        if (!find_while(op, i, &loop))
            continue;
        if (loop.update->code == OP_ADD) {
            stride_in_own_type(module, &loop);
        } else if (shift_of(&loop) != OP_COUNT && test_follows_from_variable(&loop)) {
            count_by_levels(module, &loop);
            return;
        }
    }
}

void reshape_kernel_loops(Module *module, Function *kernel) {
    hoist_integers(module, kernel);
    OpList loops = region_ops_with(module->context, kernel->body, OP_LOOP);
    FOR_EACH (Op *const, loop, loops)
        reshape(module, *loop);
}

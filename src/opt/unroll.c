// unroll.c: fully unrolls short counted loops, where that frees a local array or costs little.
//
// An array is freed when each of its indices is computed from constants and the counters of short
// loops. A loop whose bounds depend on such a counter has its turn once the outer one is unrolled.
#include "opt/passes.h"

#include "analysis/loops/range.h"
#include "ir/clone.h"

enum {
    MOST_TRIPS = 12,
    MOST_TINY_TRIPS = 8,
    DEEPEST_INDEX = 6,
    LARGEST_FREED = 256, // In bytes. More would not fit the registers, and loops can run in
                         // vectors. In ops, once unrolled.
    TINY_LOOP = 64,
    LARGEST_LOOP = 3000,
    LARGEST_FUNCTION = 16000,
};

typedef struct {
    Module *module;
    OpList needed;     // The loops on which the indices of one array depend.
    bool *frees_array; // By loop.
    int size;
    bool changed;
} Unroller;

static bool is_fixed_by_unrolling(Unroller *unroller, const Value *value, int depth) {
    if (value->kind == VALUE_INTEGER)
        return true;
    if (depth == 0 || ir_is_constant(value) || !is_integer(value->type))
        return false;
    Op *op = ir_defining_op(value);
    int operand_count = 2;
    if (value->kind == VALUE_ARGUMENT) {
        Range range = value_range(value);
        if (!loop_of_counter(value) || range.high - range.low >= MOST_TRIPS)
            return false;
        PUSH(unroller->module->context, unroller->needed, op);
    } else if (op_is_pure(op)) {
        operand_count = op->operands.count;
    } else {
        return false;
    }
    for (int i = 0; i < operand_count; i++)
        if (!is_fixed_by_unrolling(unroller, op_operand(op, i), depth - 1))
            return false;
    return true;
}

// Whether `split_variables` would take the array apart, once its indices were constants.
static bool would_be_split(Unroller *unroller, const PointerUses *uses) {
    FOR_EACH (Op *const, op, uses->addresses)
        if ((*op)->code == OP_INDEX &&
            !is_fixed_by_unrolling(unroller, op_operand(*op, 1), DEEPEST_INDEX))
            return false;
    FOR_EACH (const Use *, use, uses->others) {
        const Op *op = (*use)->user;
        if (op_is_copy_or_fill(op) ? !ir_is_constant(op_operand(op, 2)) : !is_plain_access(*use))
            return false;
    }
    return true;
}

// Zero if it is not a small constant.
static int trip_count(const Op *loop) {
    const Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    if (lower->kind != VALUE_INTEGER || upper->kind != VALUE_INTEGER)
        return 0;
    long double count = integer_value(upper) - integer_value(lower);
    return count > 0 && count <= MOST_TRIPS ? (int)count : 0;
}

static bool is_loop_or_call(const Op *op) { return op_is_loop(op) || op->code == OP_CALL; }

static void unroll(Module *module, Op *loop, int count) {
    Builder b = builder_before(module, loop);
    const Value *lower = op_operand(loop, 0);
    ValueList values = op_operand_values(module->context, loop, loop_first_initial(loop));
    ValueMap map = {.context = module->context};
    for (int trip = 0; trip < count; trip++) {
        int offset = loop->flags & OP_DOWNWARD ? count - 1 - trip : trip;
        int64_t counter = (int64_t)((uint64_t)lower->integer + (uint64_t)offset);
        value_map_set(&map, loop_counter(loop), ir_integer(module, lower->type, counter));
        for (int i = 0; i < values.count; i++)
            value_map_set(&map, loop_carried(loop, i).argument, values.items[i]);
        values = clone_region_ops(&b, loop->regions[0], &map);
    }
    for (int i = 0; i < values.count; i++)
        ir_replace_uses(loop->results.items[i], values.items[i]);
    op_erase(loop);
}

static void consider_loop(Unroller *unroller, Op *loop) {
    int count = trip_count(loop);
    if (count == 0)
        return;
    int size = count * region_size(loop->regions[0]);
    bool pays = unroller->frees_array[loop->index]
                    ? size <= LARGEST_LOOP
                    : count <= MOST_TINY_TRIPS && size <= TINY_LOOP &&
                          !region_find_op(loop->regions[0], is_loop_or_call);
    if (!pays || unroller->size + size > LARGEST_FUNCTION)
        return;
    unroll(unroller->module, loop, count);
    unroller->size += size;
    unroller->changed = true;
}

static void unroll_in_region(Unroller *unroller, Region *region) {
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            unroll_in_region(unroller, op->regions[i]);
        if (op->code == OP_FOR)
            consider_loop(unroller, op);
    }
}

bool unroll_loops(Module *module, Function *function) {
    Unroller unroller = {.module = module, .size = ir_number(function->body).op_count};
    unroller.frees_array = NEW_ARRAY(module->context, bool, unroller.size);
    PointerUses uses = {0};
    FOR_EACH_NESTED_OP (op, function->body) {
        if (op->code != OP_VARIABLE || type_size(op_result(op)->type->element) > LARGEST_FREED)
            continue;
        unroller.needed.count = 0;
        find_pointer_uses(module->context, op_result(op), &uses);
        if (would_be_split(&unroller, &uses))
            FOR_EACH (Op *, loop, unroller.needed)
                unroller.frees_array[(*loop)->index] = true;
    }
    unroll_in_region(&unroller, function->body);
    return unroller.changed;
}

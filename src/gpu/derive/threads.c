// threads.c: builds what a kernel's threads know of their places, and work that they divide.
#include "gpu/derive/kernel.h"

Value *index_along(Builder *b, int bit) {
    return ir_launch_value(b, bit < AXIS_COUNT ? OP_THREAD_INDEX : OP_BLOCK_INDEX,
                           bit % AXIS_COUNT);
}

Value *size_along(Builder *b, int bit) {
    return ir_launch_value(b, bit < AXIS_COUNT ? OP_BLOCK_SIZE : OP_GRID_SIZE, bit % AXIS_COUNT);
}

Value *thread_number(Builder *b) {
    Value *number = index_along(b, AXIS_COUNT - 1);
    for (int axis = AXIS_COUNT - 2; axis >= 0; axis--) {
        Value *before = ir_mul(b, number, size_along(b, axis));
        number = ir_add(b, before, index_along(b, axis));
    }
    return ir_named(number, "thread");
}

Value *thread_count(Builder *b) {
    Value *count = size_along(b, 0);
    for (int axis = 1; axis < AXIS_COUNT; axis++)
        count = ir_mul(b, count, size_along(b, axis));
    return ir_named(count, "threads");
}

Value *add_shared(Builder *b, const Type *element, Value *count, const char *name) {
    const Type *pointer = type_pointer(b->module->types, element);
    return ir_named(ir_typed(b, OP_SHARED, pointer, 1, &count), name);
}

void clear_together(Builder *b, Value *array, Value *count) {
    Value *first = thread_number(b), *stride = thread_count(b);
    count = ir_convert(b, count, first->type);
    for (; is_sequence(array->type->element); array = ir_decay(b, array))
        count = ir_mul(b, count, ir_constant(b, count, array->type->element->length));

    Op *loop = ir_loop(b);
    Carried cell = loop_add_carried(b->module, loop, first, "cell");
    Builder body = builder_within(b, loop->regions[0]);
    Value *is_within = ir_binary(&body, OP_LT, cell.argument, count);
    Builder then = builder_if(&body, is_within);
    Value *address = ir_index(&then, array, cell.argument);
    if (is_aggregate(array->type->element))
        ir_clear(&then, address);
    else
        ir_store(&then, address, ir_zero(b->module, array->type->element));
    op_set_operand(loop->regions[0]->last, 0, ir_add(&body, cell.argument, stride));
    loop_set_condition(loop, is_within);
}

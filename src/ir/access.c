// access.c: reads an op's use of memory from the columns of ops.def.
#include "ir/ir.h"

static Value *last_operand(const Op *op) { return op_operand(op, op->operands.count - 1); }

static ByteCount count_bytes(const Op *op, Measure measure, const Value *pointer) {
    switch (measure) {
    case MEASURE_ELEMENT:
    case MEASURE_BIT_FIELD:
        return (ByteCount){.unit = type_size(pointer->type->element)};
    case MEASURE_ELEMENTS:
        return (ByteCount){type_size(pointer->type->element), {last_operand(op)}};
    case MEASURE_BYTES:
        return (ByteCount){1, {last_operand(op)}};
    case MEASURE_PRODUCT:
        return (ByteCount){1, {op_operand(op, 0), op_operand(op, 1)}};
    default:
        return (ByteCount){0};
    }
}

OpAccesses op_accesses(const Op *op) {
    const OpInfo *info = &op_info[op->code];
    OpAccesses accesses = {0};
    for (int i = 0; i < MOST_ADDRESSES; i++)
        if (info->actions[i] != MEMORY_NONE)
            accesses.items[accesses.count++] =
                (OpAccess){op_operand(op, i), info->actions[i], info->accessed == MEASURE_ELEMENT,
                           count_bytes(op, info->accessed, op_operand(op, i))};
    return accesses;
}

ByteCount op_allocated_bytes(const Op *allocation) {
    return count_bytes(allocation, op_info[allocation->code].allocated, op_result(allocation));
}

Op *typing_cast(const Value *block) {
    FOR_EACH_USE (use, block)
        if (use->user->code == OP_CONVERT && is_data_pointer(op_result(use->user)->type))
            return use->user;
    return NULL;
}

MemoryAction use_action(const Use *use) {
    return use->position < MOST_ADDRESSES ? op_info[use->user->code].actions[use->position]
                                          : MEMORY_NONE;
}

static Value *pointer_with(const Op *op, unsigned actions) {
    for (int i = 0; i < MOST_ADDRESSES; i++)
        if (op_info[op->code].actions[i] & actions)
            return op_operand(op, i);
    return NULL;
}

Value *op_read_pointer(const Op *op) { return pointer_with(op, MEMORY_READ); }
Value *op_written_pointer(const Op *op) { return pointer_with(op, MEMORY_WRITE); }
Value *op_freed_block(const Op *op) { return pointer_with(op, MEMORY_FREE | MEMORY_FREE_LATER); }

Value *op_loaded_pointer(const Op *op) {
    for (int i = 0; i < MOST_ADDRESSES; i++)
        if (op_info[op->code].actions[i] == MEMORY_READ)
            return op_operand(op, i);
    return NULL;
}

bool op_is_scalar_access(const Op *op) {
    const OpInfo *info = &op_info[op->code];
    return info->accessed == MEASURE_ELEMENT && info->actions[0] != MEMORY_UPDATE;
}

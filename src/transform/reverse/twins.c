// twins.c: allocates the zeroed twins of active memory, and keeps memory alive for the way down.
//
// A twin comes from the tape, and so needs no freeing, unless the caller will see it.
#include "transform/cells.h"
#include "transform/reverse/sweep.h"

static Value *take(const Sweep *sweep, Builder *b, const Type *element, Value *count,
                   unsigned flags) {
    Value *operands[] = {sweep->scope->tape, ir_convert(b, count, ir_type(b, TYPE_SIZE))};
    Value *room = ir_typed(b, OP_TAPE_TAKE, type_pointer(b->module->types, element), 2, operands);
    room->op->flags = flags;
    return room;
}

static Value *count_for(Builder *b, Value *bytes, const Type *element) {
    int64_t size = type_size(element);
    Value *count = exact_count(b, bytes, size);
    if (count)
        return count;
    return ir_div(b, ir_add(b, bytes, ir_size(b->module, size - 1)), ir_size(b->module, size));
}

Value *take_bytes(const Sweep *sweep, Builder *b, Value *bytes, unsigned flags) {
    const Type *unit = ir_type(b, TYPE_LONG_DOUBLE);
    return take(sweep, b, unit, count_for(b, bytes, unit), flags);
}

Value *allocation_bytes(Builder *b, const Op *allocation) {
    if (allocation->code == OP_CALLOC)
        return ir_mul(b, op_operand(allocation, 0), op_operand(allocation, 1));
    return op_operand(allocation, allocation->operands.count - 1);
}

static Value *size_slot(Builder *b, Value *header) {
    return ir_convert(b, header, type_pointer(b->module->types, ir_type(b, TYPE_SIZE)));
}

// realloc is not told a block's old size, so the twin records it, in the unit before its start.
static Value *sized_twin(const Sweep *sweep, Builder *b, Value *bytes) {
    const Type *unit = ir_type(b, TYPE_LONG_DOUBLE);
    Value *one = ir_size(b->module, 1);
    Value *header = take(sweep, b, unit, ir_add(b, count_for(b, bytes, unit), one), OP_ZEROED);
    ir_store(b, size_slot(b, header), bytes);
    return ir_index(b, header, one);
}

Value *twin_size(Builder *b, Value *twin) {
    Op *branch = ir_if(b, ir_binary(b, OP_NE, twin, ir_zero(b->module, twin->type)));
    Builder then = builder_within(b, branch->regions[0]);
    Value *start =
        ir_convert(&then, twin, type_pointer(b->module->types, ir_type(b, TYPE_LONG_DOUBLE)));
    Value *header = ir_index(&then, start, ir_integer(b->module, ir_type(b, TYPE_INT), -1));
    return ir_if_result(b->module, branch, ir_load(&then, size_slot(&then, header)),
                        ir_size(b->module, 0));
}

static Value *surviving_twin(Builder *b, Value *block, Value *bytes) {
    Value *twin = ir_typed(b, OP_CALLOC, block->type, 2, (Value *[]){ir_size(b->module, 1), bytes});
    Value *null = ir_zero(b->module, block->type);
    Value *has_block = ir_binary(b, OP_NE, block, null);
    Builder then = builder_if(b, ir_binary(b, OP_AND, ir_binary(b, OP_EQ, twin, null), has_block));
    ir_fail(&then, "out of memory");
    return twin;
}

static Value *heap_twin(const Sweep *sweep, Builder *b, int object, const Op *allocation) {
    const Activity *activity = sweep->activity;
    Value *block = op_result(allocation);
    Value *bytes = allocation_bytes(b, allocation);
    if (bitset_has(&activity->surviving, object))
        return surviving_twin(b, block, bytes);
    if (bitset_has(&activity->resized, object))
        return ir_convert(b, sized_twin(sweep, b, bytes), block->type);
    const View *view = &activity->views->objects[object];
    bool is_typed = view->type && !view->is_reinterpreted && type_size(view->type) > 0;
    const Type *element = is_typed ? view->type : ir_type(b, TYPE_LONG_DOUBLE);
    return ir_convert(b, take(sweep, b, element, count_for(b, bytes, element), OP_ZEROED),
                      block->type);
}

// Stack memory lasts through the reverse sweep only at the root of a scope that is not split.
static Value *stack_room(Sweep *sweep, Builder *b, const Op *op, unsigned flags) {
    const Type *element = op_result(op)->type->element;
    bool lasts = !sweep->scope->record && op->parent == sweep->scope->source;
    if (op->code == OP_STACK_ARRAY) {
        Value *count = primal_of(sweep, op_operand(op, 0));
        if (lasts && !flags)
            return ir_typed(b, OP_STACK_ARRAY, op_result(op)->type, 1, &count);
        if (type_size(element) > 1)
            return take(sweep, b, element, count, flags);
        Value *room = take_bytes(sweep, b, ir_convert(b, count, ir_type(b, TYPE_SIZE)), flags);
        return ir_convert(b, room, op_result(op)->type);
    }
    if (!lasts)
        return take(sweep, b, element, ir_size(b->module, 1), flags);
    Value *variable = ir_variable(b, element, NULL);
    if (flags)
        ir_clear(b, variable);
    return variable;
}

void forward_allocation(Sweep *sweep, Builder *b, const Op *op) {
    Value *source = op_result(op);
    int object = bitset_next(objects_of(sweep, source), 0);
    bool is_shadowed = has_shadow(sweep->activity, source);
    if (object_at(sweep->activity->points_to, object)->kind == OBJECT_STACK) {
        Value *room = stack_room(sweep, b, op, 0);
        room->name = source->name;
        value_map_set(&sweep->primals, source, room);
        if (is_shadowed)
            set_shadow(sweep, source, stack_room(sweep, b, op, OP_ZEROED));
        return;
    }
    copy_plainly(sweep, b, op);
    if (!is_shadowed)
        return;
    set_shadow(sweep, source, heap_twin(sweep, b, object, step_of(sweep, op)->forward));
    if (op->code == OP_REALLOC)
        mirror_access(sweep, b, op);
}

static void free_later(const Sweep *sweep, Builder *b, const Op *op, Value *block) {
    Scope *scope = sweep->scope;
    if (!scope->record && op->parent == scope->source &&
        bitset_is_subset(objects_of(sweep, op_operand(op, 0)), &scope->owned))
        PUSH(sweep->context, scope->frees, block);
    else
        ir_op(b, OP_TAPE_FREE, 2, (Value *[]){scope->tape, block});
}

// A shadow that came from the caller holds adjoints that the caller wants, so it is never freed.
static bool frees_own_twin(const Sweep *sweep, const Value *block) {
    const Activity *activity = sweep->activity;
    FOR_EACH_BIT (object, objects_of(sweep, block))
        if (bitset_has(&activity->shadowed, object) &&
            object_at(activity->points_to, object)->kind != OBJECT_HEAP)
            return false;
    return has_shadow(activity, block) &&
           bitset_is_subset(objects_of(sweep, block), &activity->surviving);
}

void forward_free(Sweep *sweep, Builder *b, const Op *op) {
    Value *source = op_operand(op, 0);
    Value *block = primal_of(sweep, source);
    free_later(sweep, b, op, block);
    if (!frees_own_twin(sweep, source))
        return;
    Value *twin = shadow_of(sweep, source);
    if (!shadow_is_certain(sweep->activity, source))
        twin = ir_select(b, ir_binary(b, OP_NE, twin, block), twin, ir_zero(b->module, twin->type));
    free_later(sweep, b, op, twin);
}

// allocations.c: allocates the zeroed shadows of active memory, and keeps memory alive for the way
// down.
//
// A shadow comes from the tape, and so needs no freeing, unless the caller will see it.
#include "transform/derive/cells.h"
#include "transform/derive/overrides.h"
#include "transform/derive/sweeps/sweep.h"

static Value *take(const Sweep *sweep, Builder *b, const Type *element, Value *count,
                   unsigned flags) {
    Value *operands[] = {sweep->scope->tape, ir_convert(b, count, ir_type(b, TYPE_SIZE))};
    Value *buffer = ir_typed(b, OP_TAPE_TAKE, type_pointer(b->module->types, element), 2, operands);
    buffer->op->flags = flags;
    return buffer;
}

Value *count_for(Builder *b, Value *bytes, const Type *element) {
    int64_t size = type_size(element);
    Value *count = exact_count(b, bytes, size);
    if (count)
        return count;
    return ir_div(b, ir_add(b, bytes, ir_size(b->module, size - 1)), ir_size(b->module, size));
}

Value *take_bytes(const Sweep *sweep, Builder *b, Value *bytes, unsigned flags) {
    const Type *unit = type_block_unit(b->module->types);
    return take(sweep, b, unit, count_for(b, bytes, unit), flags);
}

// From the size that the user gives it, or null.
static Value *parameter_bytes(const Sweep *sweep, Builder *b, const Value *argument) {
    const Function *function = sweep->key.function;
    const Function *length = parameter_length(b->module, function->source, argument->name);
    if (argument->region != function->body || !length || !length->body)
        return NULL;
    ValueList arguments = {0};
    FOR_EACH (Value *const, source, function->body->arguments)
        PUSH(sweep->context, arguments, primal_of(sweep, *source));
    Builder start = *b; // The size may read memory that the function goes on to change.
    start.region = sweep->body;
    start.next = sweep->body->first;
    Value *count = compute_length(&start, length, arguments);
    return ir_mul(b, count, ir_size(b->module, type_size(argument->type->element)));
}

Value *object_bytes(const Sweep *sweep, Builder *b, const Value *base) {
    int64_t size = type_size(base->type->element);
    if (base->kind == VALUE_ARGUMENT)
        return parameter_bytes(sweep, b, base);
    if (base->kind == VALUE_GLOBAL || ir_defined_by(base, OP_VARIABLE))
        return size ? ir_size(b->module, size) : NULL;
    if (ir_defined_by(base, OP_STACK_ARRAY)) {
        Value *count = primal_of(sweep, op_operand(base->op, 0));
        return ir_mul(b, ir_convert(b, count, ir_type(b, TYPE_SIZE)), ir_size(b->module, size));
    }
    if (base->kind != VALUE_RESULT || !op_is_allocation(base->op))
        return NULL;
    return allocation_bytes(b, step_of(sweep, base->op)->forward);
}

static Value *size_slot(Builder *b, Value *header) {
    return ir_convert(b, header, ir_pointer_type(b, TYPE_SIZE));
}

// realloc is not told a block's old size, so the shadow records it, in the unit before its start.
static Value *sized_shadow(const Sweep *sweep, Builder *b, Value *bytes) {
    const Type *unit = type_block_unit(b->module->types);
    Value *one = ir_size(b->module, 1);
    Value *count = count_for(b, widened(b, bytes, sweep->key.width), unit);
    Value *header = take(sweep, b, unit, ir_add(b, count, one), OP_ZEROED);
    ir_store(b, size_slot(b, header), bytes);
    return ir_index(b, header, one);
}

Value *shadow_block_size(Builder *b, Value *shadow) {
    Op *branch = ir_if(b, ir_compare_with_zero(b, OP_NE, shadow));
    Builder then = builder_within(b, branch->regions[0]);
    Value *start = ir_convert(&then, shadow,
                              type_pointer(b->module->types, type_block_unit(b->module->types)));
    Value *header = ir_index(&then, start, ir_int(b, -1));
    return ir_if_result(b->module, branch, ir_load(&then, size_slot(&then, header)),
                        ir_size(b->module, 0));
}

// From the heap: a new one, or the old one resized.
static Value *heap_block_shadow(Builder *b, Value *block, Value *old, Value *bytes) {
    const Type *type = ir_pointer_type(b, TYPE_VOID);
    Value *operands[] = {old ? old : ir_size(b->module, 1), bytes};
    Value *shadow =
        ir_convert(b, ir_typed(b, old ? OP_REALLOC : OP_CALLOC, type, 2, operands), block->type);
    Value *null = ir_zero(b->module, block->type);
    Value *has_block = ir_binary(b, OP_NE, block, null);
    ir_fail_if_out_of_memory(b, ir_binary(b, OP_AND, ir_binary(b, OP_EQ, shadow, null), has_block));
    return shadow;
}

static Value *joint_shadow(const Sweep *sweep, Builder *b, const Op *op, const Op *allocation) {
    int width = sweep->key.width;
    Value *block = op_result(allocation);
    if (op->code != OP_TAPE_TAKE)
        return heap_block_shadow(
            b, block, op->code == OP_REALLOC ? shadow_of(sweep, op_operand(op, 0)) : NULL,
            widened(b, allocation_bytes(b, allocation), width));
    Value *operands[] = {op_operand(allocation, 0), widened(b, op_operand(allocation, 1), width)};
    Value *shadow = ir_typed(b, OP_TAPE_TAKE, block->type, 2, operands);
    shadow->op->flags = op->flags;
    return shadow;
}

Value *take_heap_shadow(const Sweep *sweep, Builder *b, const Op *op, Value *bytes) {
    int object = bitset_next(objects_of(sweep, op_result(op)), 0);
    const Type *sole = sole_type(&sweep->activity->views->objects[object]);
    const Type *element = sole ? sole : type_block_unit(b->module->types);
    Value *count = widened(b, count_for(b, bytes, element), sweep->key.width);
    return ir_convert(b, take(sweep, b, element, count, OP_ZEROED), op_result(op)->type);
}

static Value *heap_shadow(const Sweep *sweep, Builder *b, int object, const Op *allocation) {
    const Activity *activity = sweep->activity;
    Value *block = op_result(allocation);
    Value *bytes = allocation_bytes(b, allocation);
    if (bitset_has(&activity->surviving, object))
        return heap_block_shadow(b, block, NULL, widened(b, bytes, sweep->key.width));
    if (bitset_has(&activity->resized, object))
        return ir_convert(b, sized_shadow(sweep, b, bytes), block->type);
    return take_heap_shadow(sweep, b, allocation->origin, bytes);
}

// Stack memory lasts through a second sweep only at the root of a scope that is not split.
static bool stack_lasts(const Sweep *sweep, const Op *op) {
    return !sweep->scope || (!sweep->scope->record && op->parent == sweep->scope->source);
}

Value *take_array(const Sweep *sweep, Builder *b, const Op *op, Value *count, unsigned flags) {
    const Type *type = op_result(op)->type;
    if (type_size(type->element) > 1)
        return take(sweep, b, type->element, count, flags);
    Value *bytes = ir_convert(b, count, ir_type(b, TYPE_SIZE));
    return ir_convert(b, take_bytes(sweep, b, bytes, flags), type);
}

static Value *array_buffer(const Sweep *sweep, Builder *b, const Op *op, bool is_shadow) {
    const Type *type = op_result(op)->type;
    Value *count = primal_of(sweep, op_operand(op, 0));
    if (is_shadow)
        count = widened(b, ir_convert(b, count, ir_type(b, TYPE_SIZE)), sweep->key.width);
    if (sweep->scope && (is_shadow || !stack_lasts(sweep, op)))
        return take_array(sweep, b, op, count, is_shadow ? OP_ZEROED : 0);
    Value *buffer = ir_typed(b, OP_STACK_ARRAY, type, 1, &count);
    if (is_shadow) {
        Value *bytes = ir_mul(b, count, ir_size(b->module, type_size(type->element)));
        op_set_operand(ir_clear(b, buffer), 2, bytes);
    }
    return buffer;
}

// The shadows of shared arrays wait at one barrier.
static void wait_for_shadows(Builder *b) {
    Op *last = b->next ? b->next->previous : b->region->last;
    while (last && !(last->code == OP_BARRIER && last->origin))
        last = last->previous;
    if (last && last->origin->code == OP_SHARED)
        op_erase(last);
    ir_op(b, OP_BARRIER, 0, NULL);
}

// Every store of a float sets its tangent, so only adjoints and integers need zeros.
static Value *shared_buffer(const Sweep *sweep, Builder *b, const Op *op, bool is_shadow) {
    Value *count = primal_of(sweep, op_operand(op, 0));
    if (is_shadow)
        count = widened(b, count, sweep->key.width);
    Value *buffer = ir_typed(b, OP_SHARED, op_result(op)->type, 1, &count);
    if (is_shadow && !(sweep->is_forward_mode && is_float(buffer->type->element))) {
        sweep->logic->kernels->clear_shared(b, buffer, count);
        wait_for_shadows(b);
    }
    return buffer;
}

static Value *stack_buffer(const Sweep *sweep, Builder *b, const Op *op, const Op *place,
                           bool is_shadow) {
    if (op->code == OP_SHARED)
        return shared_buffer(sweep, b, op, is_shadow);
    if (op->code == OP_STACK_ARRAY)
        return array_buffer(sweep, b, op, is_shadow);
    const Type *element = op_result(op)->type->element;
    int width = is_shadow ? sweep->key.width : 1;
    if (!stack_lasts(sweep, place))
        return take(sweep, b, element, ir_size(b->module, width), is_shadow ? OP_ZEROED : 0);
    const char *name = op_result(op)->name;
    Value *variable = shadow_variable(
        b, element, is_shadow ? derived_name(sweep->context, "d", name) : name, width);
    if (is_shadow)
        clear_shadow(b, variable, width);
    return variable;
}

void allocate_stack_object(Sweep *sweep, Builder *b, const Op *op, const Op *place) {
    Value *source = op_result(op);
    Value *buffer = stack_buffer(sweep, b, op, place, false);
    buffer->name = source->name;
    value_map_set(&sweep->primals, source, buffer);
    if (has_shadow(sweep->activity, source))
        set_shadow(sweep, source, stack_buffer(sweep, b, op, place, true));
}

void forward_allocation(Sweep *sweep, Builder *b, const Op *op) {
    if (reuse_allocation(sweep, b, op))
        return;
    Value *source = op_result(op);
    int object = bitset_next(objects_of(sweep, source), 0);
    if (object_at(sweep->activity->points_to, object)->kind == OBJECT_STACK) {
        allocate_stack_object(sweep, b, op, op);
        return;
    }
    copy_plainly(sweep, b, op);
    if (!has_shadow(sweep->activity, source))
        return;
    const Op *allocation = step_of(sweep, op)->forward;
    set_shadow(sweep, source,
               sweep->scope ? heap_shadow(sweep, b, object, allocation)
                            : joint_shadow(sweep, b, op, allocation));
    if (op->code == OP_REALLOC && sweep->scope)
        forward_access(sweep, b, op);
}

static void free_later(const Sweep *sweep, Builder *b, const Op *op, Value *block) {
    Scope *scope = sweep->scope;
    const BitSet *objects = objects_of(sweep, op_freed_block(op));
    if (scope && is_reused_block(sweep, objects))
        return;
    if (op->code == OP_FREE && (!scope || bitset_is_subset(objects, &scope->released)))
        ir_op(b, OP_FREE, 1, &block);
    else if (scope && !scope->record && op->parent == scope->source &&
             bitset_is_subset(objects, &scope->owned))
        PUSH(sweep->context, scope->frees, block);
    else
        ir_op(b, OP_TAPE_FREE, 2,
              (Value *[]){scope ? scope->tape : primal_of(sweep, op_operand(op, 0)), block});
}

// A shadow that came from the caller holds derivatives that the caller wants, so it is never freed.
// A library's rules free only their own blocks, whatever the analysis takes them for.
static bool frees_own_shadow(const Sweep *sweep, const Value *block) {
    const Activity *activity = sweep->activity;
    if (!sweep->scope && sweep->key.function->source->origin == ORIGIN_RUNTIME)
        return has_shadow(activity, block);
    FOR_EACH_BIT (i, objects_of(sweep, block)) {
        ObjectKind kind = object_at(activity->points_to, i)->kind;
        if (bitset_has(&activity->shadowed, i) &&
            (kind == OBJECT_ARGUMENT || kind == OBJECT_BEYOND))
            return false;
    }
    return has_shadow(activity, block) &&
           (!sweep->scope || bitset_is_subset(objects_of(sweep, block), &activity->surviving));
}

void forward_free(Sweep *sweep, Builder *b, const Op *op) {
    Value *source = op_freed_block(op);
    Value *block = primal_of(sweep, source);
    if (op->code == OP_TAPE_FREE) // The program goes on using the block while its own tape lasts.
        copy_plainly(sweep, b, op);
    else
        free_later(sweep, b, op, block);
    if (!frees_own_shadow(sweep, source))
        return;
    Value *shadow = shadow_of(sweep, source);
    if (!shadow_is_certain(sweep->activity, source))
        shadow = ir_select(b, ir_binary(b, OP_NE, shadow, block), shadow,
                           ir_zero(b->module, shadow->type));
    free_later(sweep, b, op, shadow);
}

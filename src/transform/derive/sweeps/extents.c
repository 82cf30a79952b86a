// extents.c: finds, at a loop, where the whole of an object starts and how long it is.
//
//   a block that the function allocates   is as long as the allocation said
//   an array of the caller's              has a --size, or else a length from its footprint
//   a struct of the caller's              is one struct, if nothing steps beyond it
//
// An array behind a struct is the one that its member led to when the entry was called, whatever
// the function has swapped since.
#include "transform/derive/sweeps/extents.h"

#include "transform/derive/overrides.h"
#include "transform/derive/shadow.h"

static const Object *object_in(const Sweep *sweep, int object) {
    return object_at(sweep->activity->points_to, object);
}

static bool is_shadowed(const Sweep *sweep, int object) {
    return bitset_has(&sweep->activity->shadowed, object);
}

const Type *sole_element(const Sweep *sweep, int object) {
    const View *view = &sweep->activity->views->objects[object];
    const Type *declared = object_in(sweep, object)->type;
    if (view->types.count || !declared)
        return sole_type(view);
    return type_size(declared) && !is_raw_type(declared) ? innermost_type(declared) : NULL;
}

static WholeObject whole_from(const Sweep *sweep, Builder *b, Value *base) {
    return (WholeObject){primal_of(sweep, base),
                         has_shadow(sweep->activity, base) ? shadow_of(sweep, base) : NULL,
                         object_bytes(sweep, b, base), base->name};
}

// ---- Blocks that the function allocates ----

static bool is_forgotten_at_top(const Op *outer, const Op *variable) {
    FOR_EACH_OP (op, outer->regions[0])
        if (op->code == OP_FORGET && op_operand(op, 0) == op_result(variable))
            return true;
    return false;
}

// Whether no iteration of `outer` can reach what an earlier one had of the object. A variable that
// is declared in the loop lies outside it in the IR, and each iteration forgets its contents.
static bool is_renewed(const Sweep *sweep, const Op *outer, int object, int depth) {
    enum { DEEPEST_HOLDER = 6 };
    const PointsTo *points_to = sweep->activity->points_to;
    const Op *allocation = object_in(sweep, object)->allocation;
    if (!allocation || depth > DEEPEST_HOLDER)
        return false;
    if (!op_ancestor_in(allocation, outer->regions[0]))
        return allocation->code == OP_VARIABLE && is_forgotten_at_top(outer, allocation);
    FOR_EACH (Value *const, carried, outer->regions[0]->arguments)
        if (bitset_has(objects_of(sweep, *carried), object))
            return false;
    for (int i = 0; i < object_count(points_to); i++)
        if (i != object && bitset_has(&object_in(sweep, i)->contents, object) &&
            !is_renewed(sweep, outer, i, depth + 1))
            return false;
    return true;
}

// Whether the allocation has made at most one block that the loop can see.
static bool is_single_block(const Sweep *sweep, const Op *loop, int object) {
    const Activity *activity = sweep->activity;
    const Op *allocation = object_in(sweep, object)->allocation;
    const Function *function = sweep->key.function;
    if (activity->program->owners[allocation->index] != function ||
        allocation->index > loop->index ||
        (function != activity->program->entry &&
         bitset_has(objects_visible_to_callers(activity->effects, function), object)))
        return false;
    for (const Op *outer = op_enclosing(allocation); outer; outer = op_enclosing(outer)) {
        BitSet confined = confined_objects(sweep, outer);
        if (op_is_loop(outer) && !bitset_has(&confined, object) &&
            !(op_ancestor_in(loop, outer->regions[0]) && is_renewed(sweep, outer, object, 0)))
            return false;
    }
    FOR_EACH (Op *const, op, activity->program->ops)
        if ((*op)->code == OP_REALLOC && (*op)->last_index > loop->index &&
            bitset_has(objects_of(sweep, op_operand(*op, 0)), object))
            return false;
    return true;
}

// What the arm has made, as seen after its branch. It is zero if the other arm ran.
static Value *out_of_arm(const Builder *b, const Region *arm, Value *value) {
    Value *zero = ir_zero(b->module, value->type);
    bool is_first = arm == arm->owner->regions[0];
    return ir_if_result(b->module, arm->owner, is_first ? value : zero, is_first ? zero : value);
}

// A constructor that tests each allocation leaves the later ones within branches.
static WholeObject allocated_block(const Sweep *sweep, Builder *b, const Op *loop, int object) {
    const Op *allocation = object_in(sweep, object)->allocation;
    if (!is_single_block(sweep, loop, object))
        return (WholeObject){0};
    if (op_ancestor_in(loop, allocation->parent))
        return whole_from(sweep, b, op_result(allocation));
    const Op *made = step_of(sweep, allocation)->forward;
    if (!made || object_in(sweep, object)->kind != OBJECT_HEAP)
        return (WholeObject){0};
    Builder within = builder_within(b, made->parent);
    WholeObject whole = whole_from(sweep, &within, op_result(allocation));
    for (const Region *arm = made->parent;
         arm != b->region && !op_ancestor_in(b->region->owner, arm); arm = arm->owner->parent) {
        if (!whole.bytes || !arm->owner || arm->owner->code != OP_IF ||
            op_ancestor_in(b->region->owner, arm->owner->regions[arm == arm->owner->regions[0]]))
            return (WholeObject){0};
        whole.memory = out_of_arm(b, arm, whole.memory);
        whole.shadow = whole.shadow ? out_of_arm(b, arm, whole.shadow) : NULL;
        whole.bytes = out_of_arm(b, arm, whole.bytes);
    }
    return whole;
}

// ---- The caller's memory ----

// An array that is a member is stepped through as its own type, and from its own address.
static bool may_step_over(const Op *op, const Type *type) {
    if (is_block_op(op) && op_operand(op, op->operands.count - 1)->kind == VALUE_INTEGER)
        return op_operand(op, op->operands.count - 1)->integer > type_size(type);
    if (op->code != OP_INDEX || ir_is_integer(op_operand(op, 1), 0))
        return false;
    const Value *uncast = ir_before_casts(op_operand(op, 0));
    return !is_pointer(uncast->type) || uncast->type->element->plain == type ||
           op_operand(op, 0)->type->element->plain == type ||
           (is_raw_type(uncast->type->element) && !ir_defined_by(uncast, OP_FIELD));
}

static bool ends_in_open_array(const Type *type) {
    if (type->kind != TYPE_RECORD || !type->record->fields.count)
        return false;
    const Type *last = LAST(type->record->fields)->declared;
    return (last->kind == TYPE_ARRAY && type_size(last) <= type_size(last->element)) ||
           ends_in_open_array(last->plain);
}

static bool moves_bytes_beyond(const Op *op, int position, const Type *type) {
    return is_block_op(op) && op_operand(op, op->operands.count - 1)->kind != VALUE_INTEGER &&
           (type_before_casts(op_operand(op, position)) == type ||
            is_raw_type(type_before_casts(op_operand(op, position))));
}

// The struct or pointer that the object is exactly one of, or null.
static const Type *single_type(const Sweep *sweep, int object) {
    const Activity *activity = sweep->activity;
    const Type *type = sole_element(sweep, object);
    if (!type || (type->kind != TYPE_RECORD && !is_pointer(type)) || !type_size(type))
        return NULL;
    if (object_in(sweep, object)->type && is_sequence(object_in(sweep, object)->type))
        return NULL;
    type = type->plain;
    FOR_EACH (Op *const, op, activity->program->ops)
        for (int i = 0; i < (*op)->operands.count && i < 2; i++)
            if (bitset_has(objects_of(sweep, op_operand(*op, i)), object) &&
                (may_step_over(*op, type) || moves_bytes_beyond(*op, i, type)))
                return NULL;
    return type;
}

// Whether the byte at that offset of the type lies in an array, such as one of structs.
static bool lies_in_array(const Type *type, int64_t offset) {
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++) {
        const Field *field = type->record->fields.items[i];
        int64_t within = offset - field->offset, size = type_size(field->declared);
        if (within >= 0 && (within < size || !size) && lies_in_array(field->declared, within))
            return true;
    }
    return is_sequence(type);
}

// Whether one pointer led to it, which can be loaded.
static bool has_one_path(const Sweep *sweep, int number) {
    const Object *object = object_in(sweep, number);
    if (object->kind != OBJECT_BEYOND)
        return object->kind == OBJECT_ARGUMENT || object->kind == OBJECT_GLOBAL;
    if (object->is_summary || object->offset == ANYWHERE ||
        (object->member && is_sequence(object->member->declared)))
        return false;
    const Type *holder = single_type(sweep, object->holder);
    return holder && !lies_in_array(holder, object->offset) && has_one_path(sweep, object->holder);
}

static Value *pointer_at(Builder *b, Value *holder, int64_t offset) {
    const Type *type = ir_pointer_type(b, TYPE_VOID);
    Op *branch = ir_if(b, ir_compare_with_zero(b, OP_NE, holder));
    Builder then = builder_within(b, branch->regions[0]);
    Value *bytes = ir_convert(&then, holder, ir_pointer_type(b, TYPE_CHAR));
    Value *cell = ir_index(&then, bytes, ir_size(b->module, offset));
    Value *pointer = ir_load(&then, ir_convert(&then, cell, type_pointer(b->module->types, type)));
    return ir_if_result(b->module, branch, pointer, ir_zero(b->module, type));
}

// `start` is at the top of the entry. The length is left out.
static WholeObject follow_path_to(const Sweep *sweep, Builder *start, int number) {
    const Object *object = object_in(sweep, number);
    if (object->kind != OBJECT_BEYOND) {
        Value *root = object->global ? ir_global_address(sweep->module, object->global)
                                     : (Value *)object->argument;
        return (WholeObject){primal_of(sweep, root),
                             is_shadowed(sweep, number) ? shadow_of(sweep, root) : NULL,
                             .name = root->name};
    }
    WholeObject holder = follow_path_to(sweep, start, object->holder);
    WholeObject whole = {pointer_at(start, holder.memory, object->offset),
                         .name = object->member ? object->member->name : holder.name};
    if (holder.shadow && is_shadowed(sweep, number) &&
        (sweep->activity->views->objects[number].cells & CELL_POINTER))
        whole.shadow = pointer_at(start, holder.shadow, object->offset * sweep->key.width);
    return whole;
}

static const Function *given_length(const Sweep *sweep, int object) {
    const char *path = object_path(sweep->activity->points_to, object);
    const Function *length = parameter_length(sweep->module, sweep->key.function->source, path);
    return length && length->body ? length : NULL;
}

// Nothing is computed for a null pointer, as its length may be read through another that is null.
static Value *bytes_unless_null(const Sweep *sweep, Builder *start, Value *pointer,
                                const Function *length, int64_t size) {
    ValueList arguments = {0};
    FOR_EACH (Value *const, source, sweep->key.function->body->arguments)
        PUSH(sweep->context, arguments, primal_of(sweep, *source));
    Op *branch = ir_if(start, ir_compare_with_zero(start, OP_NE, pointer));
    Builder then = builder_within(start, branch->regions[0]);
    Value *count = length ? compute_length(&then, length, arguments) : ir_size(start->module, 1);
    return ir_if_result(start->module, branch, ir_mul(&then, count, ir_size(start->module, size)),
                        ir_size(start->module, 0));
}

Function **footprint_length(const Module *module, const Object *object) {
    static const MemoTable lengths = {sizeof(Function *)};
    return (Function **)side_record(module, &lengths, object);
}

const Type *element_of_object(const Object *object) {
    return object->kind == OBJECT_ARGUMENT ? object->argument->type->element : object->type;
}

static bool is_at_hand(const Sweep *sweep, int object) {
    return sweep->key.function == sweep->activity->program->entry && has_one_path(sweep, object);
}

static WholeObject callers_memory(const Sweep *sweep, const Builder *b, int object) {
    if (!is_at_hand(sweep, object))
        return (WholeObject){0};
    const Function *length = given_length(sweep, object);
    if (!length && !single_type(sweep, object))
        length = *footprint_length(sweep->module, object_in(sweep, object));
    const Type *element =
        length ? element_of_object(object_in(sweep, object)) : single_type(sweep, object);
    if (!element || !type_size(element) || (!length && ends_in_open_array(element)))
        return (WholeObject){0};
    Builder start = *b;
    start.region = sweep->body;
    start.next = sweep->body->first;
    WholeObject whole = follow_path_to(sweep, &start, object);
    whole.bytes = bytes_unless_null(sweep, &start, whole.memory, length, type_size(element));
    return whole;
}

// ---- Any object ----

WholeObject whole_object(const Sweep *sweep, Builder *b, const Op *loop, int number) {
    const Object *object = object_in(sweep, number);
    if (object->kind == OBJECT_GLOBAL)
        return whole_from(sweep, b, ir_global_address(sweep->module, object->global));
    if (object->allocation)
        return allocated_block(sweep, b, loop, number);
    return callers_memory(sweep, b, number);
}

const char *size_option(const Sweep *sweep, int object) {
    const char *path = object_path(sweep->activity->points_to, object);
    if (!path || !object_in(sweep, object)->argument || !is_at_hand(sweep, object) ||
        given_length(sweep, object) ||
        ends_in_open_array(element_of_object(object_in(sweep, object))))
        return NULL;
    return format(sweep->context, "--size '%s[LENGTH]'", path);
}

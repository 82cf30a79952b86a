// shadow.c: scales addresses by the width, and moves derivatives between memory and lanes.
#include "transform/derive/shadow.h"

#include <assert.h>

static int lane_count_for(int width) {
    int count = 1;
    while (count < width)
        count *= 2;
    return count;
}

static const Type *in_lanes(const Module *module, const Type *element, int width) {
    return width == 1 ? element : type_lanes(module->types, element, lane_count_for(width));
}

const Type *derivative_type(const Module *module, const Type *type, int width) {
    return in_lanes(module, is_float(type) ? type : type_basic(module->types, TYPE_UINT64), width);
}

Value *spread_like(Builder *b, Value *scalar, const Value *like) {
    return is_lanes(like->type) ? ir_splat(b, scalar, lane_count(like->type)) : scalar;
}

Value *one_direction(Builder *b, Value *derivative, int direction) {
    return is_lanes(derivative->type) ? ir_lane(b, derivative, direction) : derivative;
}

static Value *join_directions(Builder *b, ValueList derivatives) {
    assert(derivatives.items);
    Value *zero = ir_zero(b->module, derivatives.items[0]->type);
    while (derivatives.count < lane_count_for(derivatives.count))
        PUSH(b->module->context, derivatives, zero);
    return ir_pack(b, derivatives);
}

// ---- Addresses ----

const Type *sole_float(const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return sole_float(type->element);
    if (type->kind != TYPE_RECORD || type->record->is_union)
        return is_float(type) ? type->plain : NULL;
    const Type *sole = NULL;
    int64_t size = 0;
    FOR_EACH (Field *const, field, type->record->fields) {
        const Type *own = sole_float((*field)->declared);
        if (!own || (sole && own != sole))
            return NULL;
        sole = own;
        size += type_size((*field)->declared);
    }
    return size == type_size(type) ? sole : NULL;
}

const Type *shadow_object_type(TypeTable *types, const Type *type, int width) {
    int64_t length = width;
    if (width == 1)
        return type;
    for (; is_sequence(type); type = type->element)
        length *= type->length;
    if (type->kind == TYPE_RECORD && sole_float(type)) {
        length *= type_size(type) / type_size(sole_float(type));
        type = sole_float(type);
    }
    return type_sequence(types, TYPE_ARRAY, type, length);
}

Global *add_shadow_global(Module *module, const Global *global, Linkage linkage, int width) {
    const Type *type = type_writable(module->types, global->declared);
    Global *shadow = module_add_global(module, format(module->context, "d_%s", global->name),
                                       linkage, shadow_object_type(module->types, type, width));
    shadow->location = global->location;
    shadow->is_thread_local = global->is_thread_local;
    shadow->is_shadow = true;
    return shadow;
}

Value *shadow_variable(Builder *b, const Type *type, const char *name, int width) {
    Value *variable = ir_variable(b, shadow_object_type(b->module->types, type, width), name);
    return ir_convert(b, variable, type_pointer(b->module->types, type->plain));
}

Value *widened(Builder *b, Value *count, int width) {
    if (width == 1)
        return count;
    if (type_size(count->type) < type_size(ir_type(b, TYPE_OFFSET)))
        count = ir_convert(b, count, ir_type(b, TYPE_OFFSET));
    if (count->kind == VALUE_INTEGER)
        return ir_integer(b->module, count->type, count->integer * width);
    return ir_mul(b, count, ir_constant(b, count, width));
}

static Value *moved_by_bytes(Builder *b, Value *shadow, Value *bytes, const Type *element) {
    Value *start = ir_convert(b, shadow, ir_pointer_type(b, TYPE_CHAR));
    return ir_convert(b, ir_index(b, start, bytes), type_pointer(b->module->types, element->plain));
}

// A subscript of an array has to stay within the array's declared length, so bytes are counted.
Value *shadow_index(Builder *b, Value *shadow, Value *index, int width) {
    const Op *cast = ir_defined_by(shadow, OP_CONVERT);
    bool is_in_array = cast && is_pointer(op_operand(cast, 0)->type) &&
                       is_sequence(op_operand(cast, 0)->type->element);
    if (width == 1 || !is_in_array)
        return ir_index(b, shadow, widened(b, index, width));
    const Type *element = shadow->type->element;
    return moved_by_bytes(b, shadow, widened(b, index, width * (int)type_size(element)), element);
}

Value *shadow_field(Builder *b, Value *shadow, const Field *field, int width) {
    if (width == 1)
        return ir_field(b, shadow, field);
    return moved_by_bytes(b, shadow, ir_size(b->module, field->offset * width), field->declared);
}

// ---- Cells ----

static bool fills_lanes(int width) { return width == lane_count_for(width); }

static Value *as_lanes(Builder *b, Value *shadow, int width) {
    return width == 1 ? shadow : ir_lanes_pointer(b, shadow, width);
}

// Whether it is an element of a block of floats, and so of no array with a declared length.
static bool is_in_flat_block(const Value *shadow) {
    while (ir_defined_by(shadow, OP_INDEX))
        shadow = op_operand(shadow->op, 0);
    return shadow->kind == VALUE_RESULT && op_is_allocation(shadow->op);
}

Value *direction_cell(Builder *b, Value *shadow, Value *direction) {
    if (is_in_flat_block(shadow))
        return ir_index(b, shadow, direction);
    const Type *element = shadow->type->element;
    return moved_by_bytes(b, shadow, widened(b, direction, (int)type_size(element)), element);
}

static Value *cell_of(Builder *b, Value *shadow, int direction) {
    return direction_cell(b, shadow, ir_size(b->module, direction));
}

Value *load_derivative(Builder *b, Value *shadow, int width) {
    if (fills_lanes(width))
        return ir_load(b, as_lanes(b, shadow, width));
    ValueList derivatives = {0};
    for (int i = 0; i < width; i++)
        PUSH(b->module->context, derivatives, ir_load(b, cell_of(b, shadow, i)));
    return join_directions(b, derivatives);
}

static void write_cells(Builder *b, Opcode code, Value *shadow, Value *derivative, int width) {
    if (fills_lanes(width)) {
        ir_op(b, code, 2, (Value *[]){as_lanes(b, shadow, width), derivative});
        return;
    }
    for (int i = 0; i < width; i++) {
        Value *cell = cell_of(b, shadow, i);
        ir_op(b, code, 2, (Value *[]){cell, ir_lane(b, derivative, i)});
    }
}

void store_derivative(Builder *b, Value *shadow, Value *derivative, int width) {
    write_cells(b, OP_STORE, shadow, derivative, width);
}

void add_derivative(Builder *b, Value *shadow, Value *derivative, int width) {
    write_cells(b, OP_ACCUMULATE, shadow, derivative, width);
}

void clear_shadow(Builder *b, Value *shadow, int width) {
    op_set_operand(ir_clear(b, shadow), 2,
                   ir_size(b->module, type_size(shadow->type->element) * width));
}

Value *is_nonzero(Builder *b, Value *derivative) {
    Value *any = NULL;
    for (int i = 0; i < lane_count(derivative->type); i++) {
        Value *lane = one_direction(b, derivative, i);
        Value *test = ir_compare_with_zero(b, OP_NE, lane);
        any = any ? ir_binary(b, OP_OR, any, test) : test;
    }
    return any;
}

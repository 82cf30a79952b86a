// fold_address.c: identities of pointer arithmetic, and loads from constant globals.
#include "opt/fold.h"

#include "analysis/memory/alias.h"

static Value *fold_index(Builder *b, Value *pointer, Value *index) {
    if (ir_is_integer(index, 0))
        return pointer;
    const Op *inner = ir_defined_by(pointer, OP_INDEX);
    if (!inner || !is_modest(index) || !is_modest(op_operand(inner, 1)))
        return NULL;
    int64_t sum = index->integer + op_operand(inner, 1)->integer;
    return folded_binary(b, OP_INDEX, op_operand(inner, 0), ir_int(b, sum));
}

// How many elements `pointer` is past `base`, or null if that is not plain to see.
static Value *offset_from(Builder *b, const Value *pointer, const Value *base) {
    if (pointer == base)
        return ir_zero(b->module, ir_type(b, TYPE_OFFSET));
    const Op *index = ir_defined_by(pointer, OP_INDEX);
    return index && op_operand(index, 0) == base ? op_operand(index, 1) : NULL;
}

static Value *fold_difference(Builder *b, const Value *x, const Value *y) {
    const Value *base =
        offset_from(b, x, y) || !ir_defined_by(y, OP_INDEX) ? y : op_operand(y->op, 0);
    Value *left = offset_from(b, x, base), *right = offset_from(b, y, base);
    if (!left || !right)
        return NULL;
    left = folded_convert(b, left, ir_type(b, TYPE_OFFSET));
    return folded_binary(b, OP_SUB, left, folded_convert(b, right, left->type));
}

Value *fold_address(Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    return op->code == OP_INDEX ? fold_index(b, x, y) : fold_difference(b, x, y);
}

// One part of a constant global.
typedef struct {
    const Type *type;
    const Initializer *initializer;
    int64_t offset; // Of what is sought, within it.
} GlobalPart;

static bool enter_part(GlobalPart *part) {
    const Type *type = part->type;
    if (is_sequence(type)) {
        int64_t size = type_size(type->element);
        if (size == 0 || part->offset / size >= type->length)
            return false;
        *part =
            (GlobalPart){type->element, initializer_part(part->initializer, part->offset / size),
                         part->offset % size};
        return true;
    }
    int position = field_position_at(type->record, part->offset);
    if (position < 0)
        return false;
    const Field *field = type->record->fields.items[position];
    *part = (GlobalPart){field->declared->plain, initializer_part(part->initializer, position),
                         part->offset - field->offset};
    return true;
}

// Whether it is changeable static data. Output can reach that through an exported pointer, but
// cannot name it, so a load of that pointer has to stay.
static bool is_private_data(const Value *address) {
    return address->kind == VALUE_GLOBAL && address->global->linkage == LINKAGE_INTERNAL &&
           !address->global->is_constant;
}

// The scalar that starts at that offset of a constant global, or null.
static Value *scalar_at(Builder *b, const Global *global, int64_t offset) {
    GlobalPart part = {global->declared->plain, global->initializer, offset};
    while (is_aggregate(part.type))
        if (!enter_part(&part))
            return NULL;
    if (part.offset != 0)
        return NULL;
    if (!part.initializer || !part.initializer->value)
        return ir_zero(b->module, part.type);
    if (global->linkage != LINKAGE_INTERNAL && is_private_data(part.initializer->value))
        return NULL;
    return part.initializer->offset == 0 ? ir_convert(b, part.initializer->value, part.type) : NULL;
}

// Vector code keeps its masks in tables of ints, which it reads as floats or in pairs.
static Value *bits_at(Builder *b, const Global *global, const Place *place, Value *first) {
    if (first->kind != VALUE_INTEGER || !is_integer(first->type) || type_size(first->type) < 4 ||
        !is_vector_element(first->type) || !is_vector_element(place->type))
        return NULL;
    if (place->size == 2 * type_size(first->type)) {
        const Value *second = scalar_at(b, global, place->offset + type_size(first->type));
        if (!second || second->kind != VALUE_INTEGER || second->type != first->type)
            return NULL;
        int low = first->type->machine->is_big_endian;
        uint64_t halves[] = {(uint32_t)first->integer, (uint32_t)second->integer};
        first = ir_integer(b->module, ir_type(b, TYPE_UINT64),
                           (int64_t)(halves[low] | halves[!low] << 32));
    }
    if (place->size != type_size(first->type))
        return NULL;
    return is_float(place->type) ? ir_typed(b, OP_BITCAST, place->type, 1, &first)
                                 : ir_converted_integer(b->module, first, place->type);
}

Value *fold_load(Builder *b, const Op *load) {
    Place place = place_at(op_operand(load, 0));
    if (place.base->kind != VALUE_GLOBAL || place.index || place.offset < 0)
        return NULL;
    const Global *global = place.base->global;
    Value *scalar =
        global->is_constant && global->is_defined ? scalar_at(b, global, place.offset) : NULL;
    return !scalar || scalar->type == place.type ? scalar : bits_at(b, global, &place, scalar);
}

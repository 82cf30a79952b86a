// layout.c: takes a block's type from its pointers or its objects, where they can be trusted.
//
// A pointer's type speaks only for the first object: a block may go on into the rest of a derived
// struct, the next members, or the payload after a header.
#include "analysis/memory/layout.h"

bool is_block_op(const Op *op) { return op_is_copy_or_fill(op) || op->code == OP_REALLOC; }

Value *destination_of(const Op *op) {
    return op_is_allocation(op) ? op_result(op) : op_operand(op, 0);
}

Value *source_of(const Op *op) {
    return op_read_pointer(op) ? op_read_pointer(op) : destination_of(op);
}

// ---- Types ----

// Adds each cell once, and returns false if one overlaps another that it does not match.
static bool list_cells(Context *context, CellList *cells, const Type *type, int64_t offset) {
    if (!has_cells(type))
        return true;
    bool agree = true;
    for (int64_t i = 0; is_sequence(type) && i < type->length; i++)
        agree &= list_cells(context, cells, type->element, offset + i * type_size(type->element));
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++) {
        const Field *field = type->record->fields.items[i];
        agree &= list_cells(context, cells, field->declared, offset + field->offset);
    }
    if (is_aggregate(type))
        return agree;
    FOR_EACH (const Cell, cell, *cells)
        if (cell->offset < offset + type_size(type) &&
            offset < cell->offset + type_size(cell->type))
            return cell->offset == offset && cell->type->kind == type->kind;
    PUSH(context, *cells, ((Cell){offset, type->plain}));
    return true;
}

CellList cells_of(Context *context, const Type *type) {
    CellList cells = {0};
    list_cells(context, &cells, type, 0);
    return cells;
}

// Whether no union within the type lays a pointer over a float, or two floats askew.
static bool has_definite_cells(Context *context, const Type *type) {
    type = innermost_type(type);
    if (type->kind != TYPE_RECORD)
        return true;
    if (type->record->is_union)
        return list_cells(context, &(CellList){0}, type, 0);
    FOR_EACH (Field *const, field, type->record->fields)
        if (!has_definite_cells(context, (*field)->declared))
            return false;
    return true;
}

static bool is_part_of(const Type *part, const Type *whole) {
    for (int i = 0; whole->kind == TYPE_RECORD && i < whole->record->fields.count; i++)
        if (is_part_of(part, innermost_type(whole->record->fields.items[i]->declared)))
            return true;
    return part == whole;
}

const Field *flexible_member(const Type *type) {
    if (type->kind != TYPE_RECORD || !type->record->fields.count)
        return NULL;
    const Field *last = LAST(type->record->fields);
    return is_sequence(last->declared) && last->declared->length <= 0 ? last : NULL;
}

// ---- What a pointer says ----

bool is_multiple_of(const Value *bytes, int64_t size) {
    if (bytes->kind == VALUE_INTEGER)
        return bytes->integer % size == 0;
    const Op *product = ir_defined_by(bytes, OP_MUL);
    return product && (is_multiple_of(op_operand(product, 0), size) ||
                       is_multiple_of(op_operand(product, 1), size));
}

static bool is_seen_only_as(const Views *views, const Value *pointer, const Type *type) {
    FOR_EACH_BIT (object, pointees(views->points_to, pointer))
        FOR_EACH (const Type *const, seen, views->objects[object].types)
            if (*seen != type)
                return false;
    return true;
}

// Whether the members that the bytes cover, from this one on, all have its type.
static bool starts_run(const Field *first, const Value *bytes) {
    FOR_EACH (Field *const, field, first->record->fields) {
        int64_t distance = (*field)->offset - first->offset;
        if (distance >= 0 && (bytes->kind != VALUE_INTEGER || distance < bytes->integer) &&
            innermost_type((*field)->declared) != first->declared->plain)
            return false;
    }
    return true;
}

static bool is_array_of(const Views *views, const Value *pointer, const Type *type,
                        const Value *bytes) {
    const Op *cast = ir_defined_by(pointer, OP_CONVERT);
    const Op *member = ir_defined_by(pointer, OP_FIELD);
    if (is_sequence(pointer->type->element) || (cast && decays_array(cast)) ||
        flexible_member(type))
        return true;
    if (member)
        return !member->field->record->is_union && starts_run(member->field, bytes);
    bool is_counted = bytes->kind != VALUE_INTEGER || type->kind != TYPE_RECORD;
    return (is_counted && is_multiple_of(bytes, type_size(type))) ||
           is_seen_only_as(views, pointer, type);
}

static const Type *declared_element(const Views *views, const Value *pointer, const Value *bytes) {
    const Type *type = pointed_type(views, pointer);
    if (!has_cells(type))
        return NULL;
    bool is_one = bytes->kind == VALUE_INTEGER && bytes->integer <= type_size(type);
    return is_one || is_array_of(views, typed_pointer(pointer), type, bytes) ? type : NULL;
}

// ---- What its objects say ----

// A heap block may hold more after a struct, so only a variable is sure to hold just that.
static const Type *type_of_object(const Views *views, int object, const Value *bytes) {
    TypeList types = views->objects[object].types;
    const Type *whole = types.items[0];
    if (views->objects[object].is_storage)
        return types.count == 1 ? whole : NULL;
    FOR_EACH (const Type *const, type, types)
        if (is_part_of(whole, *type))
            whole = *type;
    FOR_EACH (const Type *const, type, types)
        if (!is_part_of(*type, whole))
            return NULL;
    bool is_one = bytes->kind == VALUE_INTEGER && bytes->integer <= type_size(whole);
    const Object *place = object_at(views->points_to, object);
    bool is_variable = place->kind == OBJECT_STACK && place->allocation &&
                       whole == innermost_type(op_result(place->allocation)->type->element);
    return types.count == 1 || is_one || is_variable || flexible_member(whole) ? whole : NULL;
}

static const Type *viewed_element(const Views *views, const Value *pointer, const Value *bytes) {
    const Type *type = NULL;
    FOR_EACH_BIT (object, pointees(views->points_to, pointer)) {
        if (!views->objects[object].types.count)
            continue;
        const Type *own = type_of_object(views, object, bytes);
        if (!own || (type && type != own))
            return NULL;
        type = own;
    }
    if (!type || (type->kind == TYPE_RECORD && !points_to_start(views->points_to, pointer)))
        return NULL;
    return has_cells(type) ? type : NULL;
}

// The one struct that the objects hold besides integers, for a copy from within an array of them.
// It is taken to start at an element, and fails at run time unless it ends with one.
static const Type *only_record(const Views *views, const Op *copy) {
    const Type *record = NULL;
    FOR_EACH_BIT (object, pointees(views->points_to, source_of(copy)))
        FOR_EACH (const Type *const, type, views->objects[object].types) {
            if (is_integer(*type))
                continue;
            if ((*type)->kind != TYPE_RECORD || (record && record != *type))
                return NULL;
            record = *type;
        }
    const Value *bytes = op_operand(copy, 2);
    bool is_whole = record && type_size(record) > 0 && !flexible_member(record) &&
                    (bytes->kind != VALUE_INTEGER || is_multiple_of(bytes, type_size(record)));
    return is_whole && has_definite_cells(views->context, record) ? record : NULL;
}

static Layout untyped_layout(const Views *views, const Value *source) {
    unsigned kinds = 0;
    FOR_EACH_BIT (object, pointees(views->points_to, source))
        kinds |= views->objects[object].float_kinds;
    if (kinds & (kinds - 1))
        return (Layout){LAYOUT_UNKNOWN, NULL};
    const Type *real = kinds ? type_basic(views->types, (TypeKind)__builtin_ctz(kinds)) : NULL;
    return (Layout){may_hold_pointers(views, source) ? LAYOUT_MIXED : LAYOUT_NUMBERS, real};
}

static bool is_integer_array(const Views *views, const Value *pointer, const Value *bytes) {
    const Type *type = pointer->type->element;
    bool runs_on = ir_defined_by(pointer, OP_FIELD) &&
                   (bytes->kind != VALUE_INTEGER || bytes->integer > type_size(type)) &&
                   !is_sequence(type);
    return is_integer(innermost_type(type)) && !runs_on &&
           !may_pun(views, pointer, CELL_FLOAT | CELL_POINTER);
}

// A record in a stream of bytes may start anywhere.
static bool may_be_misaligned(const Value *pointer) {
    pointer = typed_pointer(pointer);
    const Type *element = pointer->type->element;
    return is_raw_type(element) && element->kind != TYPE_VOID;
}

// Pieces of a float carry its derivative only if all of them move, which a long double's need not.
static Layout float_copy_layout(const Op *copy, const Type *type) {
    const Value *bytes = op_operand(copy, 2);
    if (bytes->kind == VALUE_INTEGER && !is_multiple_of(bytes, type_size(type)))
        return (Layout){type->kind == TYPE_LONG_DOUBLE ? LAYOUT_UNKNOWN : LAYOUT_NUMBERS, type};
    bool is_aligned =
        !may_be_misaligned(source_of(copy)) && !may_be_misaligned(destination_of(copy));
    return (Layout){is_aligned ? LAYOUT_TYPED : LAYOUT_NUMBERS, type};
}

Layout layout_of(const Views *views, const Op *op) {
    const Value *bytes = op_operand(op, op->operands.count - 1);
    if (is_integer_array(views, typed_pointer(destination_of(op)), bytes))
        return (Layout){LAYOUT_INTEGERS, NULL};
    const Type *type = declared_element(views, source_of(op), bytes);
    type = type ? type : declared_element(views, destination_of(op), bytes);
    type = type ? type : viewed_element(views, source_of(op), bytes);
    type = type ? type : viewed_element(views, destination_of(op), bytes);
    if (type && is_float(type) && op->code == OP_COPY)
        return float_copy_layout(op, type);
    if (type && has_definite_cells(views->context, type))
        return (Layout){LAYOUT_TYPED, type};
    Layout layout = untyped_layout(views, source_of(op));
    type = layout.kind == LAYOUT_UNKNOWN && op->code == OP_COPY ? only_record(views, op) : NULL;
    return type ? (Layout){LAYOUT_TYPED, type} : layout;
}

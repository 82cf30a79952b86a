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

static bool overlap(const Cell *x, const Cell *y) {
    return x->offset < y->offset + type_size(y->type) && y->offset < x->offset + type_size(x->type);
}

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
        if (overlap(cell, &(Cell){offset, type})) {
            if (cell->offset == offset && cell->type->kind == type->kind)
                return agree;
            agree = false;
        }
    PUSH(context, *cells, ((Cell){offset, type->plain}));
    return agree;
}

CellList cells_of(Context *context, const Type *type) {
    CellList cells = {0};
    list_cells(context, &cells, type, 0);
    return cells;
}

bool has_definite_cells(Context *context, const Type *type) {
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

bool overlays_two_widths(Context *context, const Type *type) {
    CellList cells = cells_of(context, type);
    unsigned kinds = 0;
    FOR_EACH (const Cell, cell, cells)
        if (is_float(cell->type))
            kinds |= cell->offset ? ~0U : 1U << cell->type->kind;
    return kinds == (1U << TYPE_FLOAT | 1U << TYPE_DOUBLE);
}

bool overlays_floats(Context *context, const Type *type) {
    CellList cells = cells_of(context, type);
    FOR_EACH (const Cell, cell, cells)
        for (const Cell *other = cells.items; other < cell; other++)
            if (is_float(cell->type) && is_float(other->type) && overlap(cell, other))
                return true;
    return false;
}

// Whether the first `bytes` of an array of the type end in the middle of a float or a pointer.
static bool cuts_cell(const Type *type, int64_t bytes) {
    type = innermost_type(type);
    if (!has_cells(type) || !type_size(type) || flexible_member(type))
        return false;
    bytes %= type_size(type);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++) {
        const Field *field = type->record->fields.items[i];
        int64_t within = bytes - field->offset;
        if (within > 0 && within < type_size(field->declared) && cuts_cell(field->declared, within))
            return true;
    }
    return type->kind != TYPE_RECORD && bytes;
}

bool is_part_of(const Type *part, const Type *whole) {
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
    if (views->objects[object].is_storage) {
        bool is_piece = whole->kind == TYPE_RECORD && bytes->kind == VALUE_INTEGER &&
                        !flexible_member(whole) && bytes->integer < type_size(whole);
        return types.count == 1 && !is_piece ? whole : NULL;
    }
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

// What all the objects are arrays of by their own account, if a block starts at an element of that.
static const Type *own_element(const Views *views, const Value *pointer, const Value *bytes) {
    const Type *type = NULL;
    FOR_EACH_BIT (object, pointees(views->points_to, pointer)) {
        const View *view = &views->objects[object];
        const Object *place = object_at(views->points_to, object);
        if (!view->own_type || view->is_storage || (type && type != view->own_type))
            return NULL;
        type = view->own_type;
        bool is_one = bytes->kind == VALUE_INTEGER && bytes->integer <= type_size(type);
        if (place->kind == OBJECT_HEAP && !is_one && !is_multiple_of(bytes, type_size(type)) &&
            view->types.count > 1)
            return NULL; // It may hold more after its elements.
    }
    if (!type || !has_cells(type))
        return NULL;
    return is_float(type) || points_to_start(views->points_to, pointer) ? type : NULL;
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
    return is_whole ? record : NULL;
}

// Reverse mode cannot add a pointer's shadow to itself byte by byte, so a block that has pointers
// among floats of several types has to be a single word, which only an exchange would move.
static Layout untyped_layout(const Views *views, const Op *op, const Value *bytes) {
    unsigned kinds = 0;
    FOR_EACH_BIT (object, pointees(views->points_to, source_of(op)))
        kinds |= views->objects[object].float_kinds;
    bool has_pointers = may_hold_pointers(views, source_of(op));
    Layout layout = {has_pointers ? LAYOUT_MIXED : LAYOUT_NUMBERS, .has_floats = kinds != 0};
    bool is_word = bytes->kind == VALUE_INTEGER && bytes->integer <= (int64_t)sizeof(double);
    if (kinds && !(kinds & (kinds - 1)) &&
        (has_pointers || !may_lead_to_stream(views, source_of(op))))
        layout.element = type_basic(views->types, (TypeKind)__builtin_ctz(kinds));
    else if ((kinds & (1U << TYPE_LONG_DOUBLE | 1U << TYPE_FLOAT128)) ||
             (kinds && has_pointers && !is_word))
        layout.hides_adjoints = true;
    return layout;
}

static bool is_integer_array(const Views *views, const Value *pointer, const Value *bytes) {
    const Type *type = pointer->type->element;
    bool runs_on = ir_defined_by(pointer, OP_FIELD) &&
                   (bytes->kind != VALUE_INTEGER || bytes->integer > type_size(type)) &&
                   !is_sequence(type);
    return is_integer(innermost_type(type)) && !runs_on &&
           !may_pun(views, pointer, CELL_FLOAT | CELL_POINTER);
}

// A value in a buffer of bytes may start anywhere.
static bool may_be_unaligned(const Views *views, const Value *pointer) {
    const Type *element = typed_pointer(pointer)->type->element;
    return is_raw_type(element) &&
           (element->kind != TYPE_VOID || may_lead_to_stream(views, pointer));
}

static unsigned unaligned_ends(const Views *views, const Op *op) {
    if (op->code != OP_COPY)
        return 0;
    return (may_be_unaligned(views, destination_of(op)) ? END_DESTINATION : 0) |
           (may_be_unaligned(views, source_of(op)) ? END_SOURCE : 0);
}

// The type of a block's elements, and the end of it that is sure to be an array of them, if any.
typedef struct {
    const Type *type;
    unsigned witness; // A CopyEnd, or 0.
} Elements;

static Elements find_elements(const Views *views, const Op *op, const Value *bytes) {
    const Value *source = source_of(op), *destination = destination_of(op);
    const Type *from = declared_element(views, source, bytes);
    const Type *to = from ? NULL : declared_element(views, destination, bytes);
    if (!from && !to && op->code == OP_COPY) {
        from = own_element(views, source, bytes);
        to = own_element(views, destination, bytes);
    }
    if ((from || to) && (!from || !to || from == to))
        return from ? (Elements){from, END_SOURCE} : (Elements){to, END_DESTINATION};
    const Type *type = viewed_element(views, source, bytes);
    return (Elements){type ? type : viewed_element(views, destination, bytes), 0};
}

// Pieces of a float carry its derivative only if all of them move, which a long double's need not.
// Where bytes are counted, the derivative tests whether the block starts with a whole float.
static Layout float_copy_layout(const Views *views, const Op *copy, Elements elements) {
    const Value *bytes = op_operand(copy, 2);
    unsigned unaligned = unaligned_ends(views, copy);
    bool has_pieces = bytes->kind == VALUE_INTEGER && cuts_cell(elements.type, bytes->integer);
    if (has_pieces && is_long_float(elements.type))
        return (Layout){LAYOUT_NUMBERS, .has_floats = true, .hides_adjoints = true};
    if (!has_pieces && !unaligned)
        return (Layout){LAYOUT_TYPED, elements.type, .has_floats = true};
    return (Layout){LAYOUT_NUMBERS, elements.type, .has_floats = true,
                    .unaligned = elements.witness ? unaligned & ~elements.witness : 0};
}

static Layout typed_layout(const Views *views, const Op *op, const Type *type) {
    LayoutKind kind = type_holds_pointer(type) ? LAYOUT_MIXED : LAYOUT_NUMBERS;
    return (Layout){has_definite_cells(views->context, type) ? LAYOUT_TYPED : kind, type,
                    type_holds_float(type),
                    .unaligned = flexible_member(type) ? 0 : unaligned_ends(views, op)};
}

Layout layout_of(const Views *views, const Op *op) {
    const Value *bytes = op_operand(op, op->operands.count - 1);
    if (is_integer_array(views, typed_pointer(destination_of(op)), bytes))
        return (Layout){.kind = LAYOUT_INTEGERS};
    Elements elements = find_elements(views, op, bytes);
    bool is_packed = op->code != OP_FILL && may_lead_to_stream(views, source_of(op));
    const Type *type = elements.witness || !is_packed ? elements.type : NULL;
    bool is_copy = op->code == OP_COPY;
    if (type && is_float(type) && is_copy)
        return float_copy_layout(views, op, elements);
    if (type && !(is_copy && bytes->kind == VALUE_INTEGER && cuts_cell(type, bytes->integer)))
        return typed_layout(views, op, type);
    Layout layout = untyped_layout(views, op, bytes);
    type = layout.has_floats && !layout.element && is_copy ? only_record(views, op) : NULL;
    return type && !is_packed ? typed_layout(views, op, type) : layout;
}

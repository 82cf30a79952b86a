// expand_copy.c: rewrites a small COPY or FILL as loads and stores of the scalars that it moves.
//
// Each side is accessed through its own type, so the result obeys C's aliasing rules. Every load
// comes before every store, since the two sides may overlap.
#include "opt/passes.h"

#include "analysis/memory/views.h"

enum { MOST_CELLS = 256 };

// The scalars of a block of memory, in order.
typedef struct {
    struct {
        const Type *type;
        int64_t offset;
    } cells[MOST_CELLS];
    int count;
} ScalarList;

bool can_reinterpret(const Type *from, const Type *to) {
    if (from == to)
        return true;
    if (type_size(from) != type_size(to) || type_size(from) > 8 || is_lanes(from) || is_lanes(to))
        return false;
    if (from->kind == TYPE_BOOL || to->kind == TYPE_BOOL)
        return false;
    return is_integer(from) || is_integer(to) || (is_data_pointer(from) && is_data_pointer(to));
}

Value *ir_reinterpret(Builder *b, Value *value, const Type *type) {
    if (is_float(value->type) == is_float(type))
        return ir_convert(b, value, type);
    return ir_typed(b, OP_BITCAST, type, 1, &value);
}

// The member through which all of a union can be moved with its derivative, or null.
static const Field *covering_member(const Type *type) {
    if (type_holds_address(type))
        return NULL;
    const Field *found = NULL;
    FOR_EACH (Field *, field, type->record->fields) {
        const Type *member = (*field)->declared->plain;
        if (type_holds_float(member) && type_size(member) != type_size(type))
            return NULL;
        bool covers = !(*field)->is_bit_field && type_size(member) == type_size(type);
        if (type_holds_float(member) && (!is_float(member) || type_size(member) > 8))
            return NULL;
        if (covers && (is_float(member) || (is_integer(member) && !found)))
            found = *field;
    }
    return found;
}

static bool add_cells(ScalarList *layout, const Type *type, int64_t offset);

static bool add_record_cells(ScalarList *layout, const Type *type, int64_t offset) {
    const Record *record = type->record;
    if (!record->is_complete || record->packing)
        return false;
    if (record->is_union) {
        const Field *member = covering_member(type);
        return member && add_cells(layout, member->declared, offset);
    }
    FOR_EACH (Field *, field, record->fields)
        if ((*field)->is_bit_field ||
            !add_cells(layout, (*field)->declared, offset + (*field)->offset))
            return false;
    return true;
}

static bool add_cells(ScalarList *layout, const Type *type, int64_t offset) {
    if (type->qualifiers & QUALIFIER_VOLATILE)
        return false;
    if (type->kind == TYPE_RECORD)
        return add_record_cells(layout, type, offset);
    if (is_sequence(type)) {
        for (int64_t i = 0; i < type->length; i++)
            if (!add_cells(layout, type->element, offset + i * type_size(type->element)))
                return false;
        return type->length > 0;
    }
    if (layout->count == MOST_CELLS || type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION)
        return false;
    layout->cells[layout->count].type = type->plain;
    layout->cells[layout->count++].offset = offset;
    return true;
}

// The type of which `bytes` bytes at a pointer to `type` are a whole number, or null.
static const Type *unit_type(const Type *type, int64_t bytes) {
    while (is_sequence(type) && (type->length <= 0 || bytes != type_size(type)))
        type = type->element;
    if (type->kind == TYPE_FUNCTION || (type->kind == TYPE_RECORD && !type->record->is_complete))
        return NULL;
    return type_size(type) > 0 && bytes % type_size(type) == 0 ? type : NULL;
}

// Whether what follows the object may be the rest of a struct, and so of another type.
static bool is_in_record(const Value *pointer) {
    const Op *cast = ir_defined_by(pointer, OP_CONVERT);
    const Type *before = cast ? op_operand(cast, 0)->type : NULL;
    return ir_defined_by(pointer, OP_FIELD) ||
           (before && is_pointer(before) && before->element->kind == TYPE_RECORD);
}

static bool find_layout(ScalarList *layout, Value *pointer, int64_t bytes) {
    const Type *unit = unit_type(typed_pointer(pointer)->type->element, bytes);
    if (is_in_record(typed_pointer(pointer)) &&
        bytes > type_size(typed_pointer(pointer)->type->element))
        return false;
    layout->count = 0;
    for (int64_t offset = 0; unit && offset < bytes; offset += type_size(unit))
        if (!add_cells(layout, unit, offset))
            return false;
    return layout->count > 0;
}

bool can_expand_copy(const Op *op) {
    ScalarList to, from;
    const Value *bytes = op_operand(op, 2);
    if ((op->flags & OP_VOLATILE) || bytes->kind != VALUE_INTEGER ||
        !find_layout(&to, op_operand(op, 0), bytes->integer))
        return false;
    if (op->code == OP_FILL)
        return ir_is_integer(op_operand(op, 1), 0);
    if (!find_layout(&from, op_operand(op, 1), bytes->integer) || from.count != to.count)
        return false;
    for (int i = 0; i < to.count; i++)
        if (from.cells[i].offset != to.cells[i].offset ||
            !can_reinterpret(from.cells[i].type, to.cells[i].type))
            return false;
    return true;
}

// The address of the scalar that lies `offset` bytes from `pointer`.
static Value *cell_address(Builder *b, Value *pointer, int64_t offset) {
    const Type *type = pointer->type->element;
    bool is_unsized = is_sequence(type) && type->length <= 0;
    if (!is_unsized && offset >= type_size(type)) {
        pointer = ir_index(b, pointer, ir_int(b, offset / type_size(type)));
        offset %= type_size(type);
    }
    if (is_sequence(type))
        return cell_address(b, ir_decay(b, pointer), offset);
    if (type->kind != TYPE_RECORD)
        return pointer;
    const Record *record = type->record;
    const Field *field = record->is_union ? covering_member(type)
                                          : record->fields.items[field_position_at(record, offset)];
    return cell_address(b, ir_field(b, pointer, field), offset - field->offset);
}

void expand_copy(Module *module, Op *op) {
    Builder b = builder_replacing(module, op);
    ScalarList layout = {0};
    find_layout(&layout, op_operand(op, 0), op_operand(op, 2)->integer);
    Value *values[MOST_CELLS];
    for (int i = 0; i < layout.count; i++) {
        if (op->code == OP_FILL) {
            values[i] = ir_zero(module, layout.cells[i].type);
            continue;
        }
        Value *source = cell_address(&b, typed_pointer(op_operand(op, 1)), layout.cells[i].offset);
        values[i] = ir_reinterpret(&b, ir_load(&b, source), layout.cells[i].type);
    }
    for (int i = 0; i < layout.count; i++) {
        Value *cell = cell_address(&b, typed_pointer(op_operand(op, 0)), layout.cells[i].offset);
        ir_store(&b, cell, values[i]);
    }
    op_erase(op);
}

// cells.c: walks a type's layout: members by name, arrays by loop, and unions by offset.
#include "transform/cells.h"

typedef struct {
    int64_t offset;
    const Type *type;
} Cell;

typedef ARRAY(Cell) CellList;

static bool holds_any(const Type *type, unsigned kinds) {
    return ((kinds & CELL_FLOAT) && type_holds_float(type)) ||
           ((kinds & CELL_POINTER) && type_holds_pointer(type));
}

// Adds each cell once, and returns false if one overlaps another that it does not match.
static bool list_cells(Context *context, CellList *cells, const Type *type, int64_t offset) {
    if (!holds_any(type, CELL_ANY))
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

bool has_definite_cells(Context *context, const Type *type) {
    if (is_sequence(type))
        return has_definite_cells(context, type->element);
    if (type->kind != TYPE_RECORD)
        return true;
    if (type->record->is_union)
        return list_cells(context, &(CellList){0}, type, 0);
    for (int i = 0; i < type->record->fields.count; i++)
        if (!has_definite_cells(context, type->record->fields.items[i]->declared))
            return false;
    return true;
}

void copy_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    (void)visitor;
    ir_store(b, cells.first, ir_load(b, cells.second));
}

void clear_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    clear_shadow(b, cells.first, visitor->widths[0]);
}

static Pair cast(Builder *b, Pair pair, const Type *element) {
    const Type *pointer = type_pointer(b->module->types, element->plain);
    Value *first = ir_convert(b, pair.first, pointer);
    return (Pair){first, pair.second ? ir_convert(b, pair.second, pointer) : NULL};
}

static Pair advance(Builder *b, const CellVisitor *visitor, Pair pair, Value *index) {
    Value *first = shadow_index(b, pair.first, index, visitor->widths[0]);
    return (Pair){first,
                  pair.second ? shadow_index(b, pair.second, index, visitor->widths[1]) : NULL};
}

static Pair member(Builder *b, const CellVisitor *visitor, Pair pair, const Field *field) {
    Value *first = shadow_field(b, pair.first, field, visitor->widths[0]);
    return (Pair){first,
                  pair.second ? shadow_field(b, pair.second, field, visitor->widths[1]) : NULL};
}

// Visits the cells of `type` that lie wholly within the first `bytes`.
static void visit_by_offset(Builder *b, const CellVisitor *visitor, Pair objects, const Type *type,
                            int64_t bytes) {
    CellList cells = {0};
    list_cells(b->module->context, &cells, type, 0);
    FOR_EACH (const Cell, cell, cells) {
        if (!holds_any(cell->type, visitor->kinds) || cell->offset + type_size(cell->type) > bytes)
            continue;
        Pair raw = cast(b, objects, ir_type(b, TYPE_CHAR));
        Pair moved = advance(b, visitor, raw, ir_size(b->module, cell->offset));
        visitor->visit(visitor, b, cast(b, moved, cell->type));
    }
}

static void visit_elements(Builder *b, const CellVisitor *visitor, Pair starts, Value *count,
                           Value *descending) {
    if (ir_is_integer(count, 1)) {
        visit_cells(b, visitor, starts);
        return;
    }
    Op *loop = ir_for(b, ir_constant(b, count, 0), count, "i");
    Builder body = builder_within(b, loop->regions[0]);
    Value *index = loop_counter(loop);
    if (descending) {
        Value *last = ir_sub(&body, count, ir_constant(b, count, 1));
        index = ir_select(&body, descending, ir_sub(&body, last, index), index);
    }
    visit_cells(&body, visitor, advance(&body, visitor, starts, index));
}

void visit_cells(Builder *b, const CellVisitor *visitor, Pair objects) {
    const Type *type = objects.first->type->element;
    if (!holds_any(type, visitor->kinds) || type_size(type) == 0)
        return;
    if (is_sequence(type))
        visit_elements(b, visitor, cast(b, objects, type->element),
                       ir_size(b->module, type->length), NULL);
    else if (type->kind != TYPE_RECORD)
        visitor->visit(visitor, b, objects);
    else if (type->record->is_union)
        visit_by_offset(b, visitor, objects, type, type_size(type));
    else
        FOR_EACH (Field *const, field, type->record->fields)
            if (holds_any((*field)->declared, visitor->kinds))
                visit_cells(b, visitor, member(b, visitor, objects, *field));
}

static bool is_multiple(const Value *bytes, int64_t size) {
    if (bytes->kind == VALUE_INTEGER)
        return bytes->integer % size == 0;
    const Op *product = ir_defined_by(bytes, OP_MUL);
    return product &&
           (is_multiple(op_operand(product, 0), size) || is_multiple(op_operand(product, 1), size));
}

Value *exact_count(Builder *b, Value *bytes, int64_t size) {
    if (!is_multiple(bytes, size))
        return NULL;
    if (bytes->kind == VALUE_INTEGER)
        return ir_size(b->module, bytes->integer / size);
    int multiple = is_multiple(op_operand(bytes->op, 0), size) ? 0 : 1;
    Value *count = exact_count(b, op_operand(bytes->op, multiple), size);
    Value *other = op_operand(bytes->op, 1 - multiple);
    return ir_is_integer(count, 1) ? other : ir_mul(b, count, other);
}

// The array that a struct ends in if its length is left open, or null.
static const Field *flexible_member(const Type *type) {
    if (type->kind != TYPE_RECORD || !type->record->fields.count)
        return NULL;
    const Field *last = LAST(type->record->fields);
    return is_sequence(last->declared) && last->declared->length <= 0 ? last : NULL;
}

static void visit_flexible(Builder *b, const CellVisitor *visitor, Pair object, Value *bytes) {
    const Field *array = flexible_member(object.first->type->element);
    const Type *element = array->declared->element;
    Value *offset = ir_size(b->module, array->offset);
    Op *branch = ir_if(b, ir_binary(b, OP_GE, bytes, offset));
    Builder then = builder_within(b, branch->regions[0]);
    visit_cells(&then, visitor, object);
    Value *count =
        ir_div(&then, ir_sub(&then, bytes, offset), ir_size(b->module, type_size(element)));
    visit_elements(&then, visitor, cast(&then, member(&then, visitor, object, array), element),
                   count, NULL);
}

// A block that ends within a struct is followed as far as it goes if its size is a constant.
static void visit_remainder(Builder *b, const CellVisitor *visitor, Pair rest, Value *bytes,
                            Value *size) {
    if (bytes->kind == VALUE_INTEGER) {
        visit_by_offset(b, visitor, rest, rest.first->type->element,
                        bytes->integer % size->integer);
        return;
    }
    Value *remainder = ir_binary(b, OP_REM, bytes, size);
    Op *branch = ir_if(b, ir_binary(b, OP_NE, remainder, ir_size(b->module, 0)));
    Builder then = builder_within(b, branch->regions[0]);
    ir_fail(&then, "a block of memory with derivatives ends in the middle of a value");
}

void visit_block(Builder *b, const CellVisitor *visitor, Block block) {
    if (!holds_any(block.element, visitor->kinds))
        return;
    Pair starts = cast(b, block.starts, block.element);
    Value *size = ir_size(b->module, type_size(block.element));
    if (flexible_member(block.element) && block.bytes != size) {
        visit_flexible(b, visitor, starts, block.bytes);
        return;
    }
    Value *exact = exact_count(b, block.bytes, size->integer);
    Value *count = exact ? exact : ir_div(b, block.bytes, size);
    visit_elements(b, visitor, starts, count, block.descending);
    if (!exact)
        visit_remainder(b, visitor, advance(b, visitor, starts, count), block.bytes, size);
}

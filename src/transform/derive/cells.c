// cells.c: walks a type's layout: members by name, arrays by loop, and unions by offset.
#include "transform/derive/cells.h"

static bool holds_any(const Type *type, unsigned kinds) {
    return ((kinds & CELL_INTEGER) && is_integer(type)) ||
           ((kinds & CELL_FLOAT) && type_holds_float(type)) ||
           ((kinds & CELL_POINTER) && type_holds_pointer(type));
}

void copy_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    (void)visitor;
    ir_store(b, cells.first, ir_load(b, cells.second));
}

void pass_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    int width = visitor->widths[0];
    store_derivative(b, cells.first, load_derivative(b, cells.second, width), width);
}

void add_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    int width = visitor->widths[0];
    add_derivative(b, cells.first, load_derivative(b, cells.second, width), width);
}

void clear_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    const Type *type = cells.first->type->element;
    int width = visitor->widths[0];
    if (is_float(type))
        store_derivative(b, cells.first,
                         ir_zero(b->module, derivative_type(b->module, type, width)), width);
    else
        clear_shadow(b, cells.first, width);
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

void visit_by_offset(Builder *b, const CellVisitor *visitor, Pair objects, const Type *type,
                     int64_t bytes) {
    CellList cells = cells_of(b->module->context, type);
    FOR_EACH (const Cell, cell, cells) {
        if (!holds_any(cell->type, visitor->kinds) || cell->offset + type_size(cell->type) > bytes)
            continue;
        Pair raw = cast(b, objects, ir_type(b, TYPE_CHAR));
        Pair moved = advance(b, visitor, raw, ir_size(b->module, cell->offset));
        visitor->visit(visitor, b, cast(b, moved, cell->type));
    }
}

// Opens a loop over the elements, and gives the index of each.
static Builder for_each_index(Builder *b, Value *count, Value *descending, Value **index) {
    Op *loop = ir_for(b, ir_constant(b, count, 0), count, "i");
    Builder body = builder_within(b, loop->regions[0]);
    *index = loop_counter(loop);
    if (descending) {
        Value *last = ir_sub(&body, count, ir_constant(b, count, 1));
        *index = ir_select(&body, descending, ir_sub(&body, last, *index), *index);
    }
    return body;
}

static void visit_elements(Builder *b, const CellVisitor *visitor, Pair starts, Value *count,
                           Value *descending) {
    if (ir_is_integer(count, 1)) {
        visit_cells(b, visitor, starts);
        return;
    }
    Value *index = NULL;
    Builder body = for_each_index(b, count, descending, &index);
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
    else if (type->record->is_union && visitor->visit_overlay &&
             !has_definite_cells(b->module->context, type))
        visitor->visit_overlay(visitor, b, objects);
    else if (type->record->is_union)
        visit_by_offset(b, visitor, objects, type, type_size(type));
    else
        FOR_EACH (Field *const, field, type->record->fields)
            if (holds_any((*field)->declared, visitor->kinds))
                visit_cells(b, visitor, member(b, visitor, objects, *field));
}

void visit_array(Builder *b, const CellVisitor *visitor, Pair starts, Value *count) {
    visit_elements(b, visitor, starts, count, NULL);
}

Value *exact_count(Builder *b, Value *bytes, int64_t size) {
    if (!is_multiple_of(bytes, size))
        return NULL;
    if (bytes->kind == VALUE_INTEGER)
        return ir_size(b->module, bytes->integer / size);
    int multiple = is_multiple_of(op_operand(bytes->op, 0), size) ? 0 : 1;
    Value *count = exact_count(b, op_operand(bytes->op, multiple), size);
    Value *other = op_operand(bytes->op, 1 - multiple);
    return ir_is_integer(count, 1) ? other : ir_mul(b, count, other);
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

static void fail_unless_whole(Builder *b, Value *bytes, Value *size) {
    Value *remainder = ir_binary(b, OP_REM, bytes, size);
    ir_fail_if(b, ir_compare_with_zero(b, OP_NE, remainder),
               "a block of memory with derivatives ends in the middle of a value",
               "copy or clear whole values");
}

// A block that ends within a struct is followed as far as it goes if its size is a constant.
static void visit_remainder(Builder *b, const CellVisitor *visitor, Pair rest, Value *bytes,
                            Value *size) {
    if (bytes->kind == VALUE_INTEGER)
        visit_by_offset(b, visitor, rest, rest.first->type->element,
                        bytes->integer % size->integer);
    else
        fail_unless_whole(b, bytes, size);
}

static void copy_bytes(Builder *b, Value *to, Value *from, int64_t bytes) {
    const Type *raw = ir_pointer_type(b, TYPE_VOID);
    Value *destination = ir_convert(b, to, raw);
    ir_op(b, OP_COPY, 3,
          (Value *[]){destination, ir_convert(b, from, raw), ir_size(b->module, bytes)});
}

// Visits the first `bytes` of the objects that two pointers to bytes lead to.
static void visit_staged(Builder *b, const CellVisitor *visitor, const Block *block, Pair places,
                         int64_t bytes) {
    Value *ends[] = {places.first, places.second}, *staged[] = {NULL, NULL};
    for (int i = 0; i < COUNT_OF(ends) && ends[i]; i++) {
        if (!(block->unaligned & END_DESTINATION << i)) {
            staged[i] = ir_cast_pointer(b, ends[i], block->element->plain);
            continue;
        }
        staged[i] = shadow_variable(b, block->element, "aligned", visitor->widths[i]);
        copy_bytes(b, staged[i], ends[i], bytes * visitor->widths[i]);
    }
    if (bytes == type_size(block->element))
        visit_cells(b, visitor, (Pair){staged[0], staged[1]});
    else
        visit_by_offset(b, visitor, (Pair){staged[0], staged[1]}, block->element, bytes);
    for (int i = 0; i < COUNT_OF(ends) && ends[i]; i++)
        if (block->unaligned & block->changed & END_DESTINATION << i)
            copy_bytes(b, ends[i], staged[i], bytes * visitor->widths[i]);
}

static void visit_unaligned(Builder *b, const CellVisitor *visitor, const Block *block) {
    Pair starts = cast(b, block->starts, ir_type(b, TYPE_CHAR));
    Value *size = ir_size(b->module, type_size(block->element)), *index = NULL;
    Value *exact = exact_count(b, block->bytes, size->integer);
    Value *count = exact ? exact : ir_div(b, block->bytes, size);
    Builder body = for_each_index(b, count, block->descending, &index);
    Pair places = advance(&body, visitor, starts, ir_mul(&body, index, size));
    visit_staged(&body, visitor, block, places, size->integer);
    if (!exact && block->bytes->kind == VALUE_INTEGER)
        visit_staged(b, visitor, block, advance(b, visitor, starts, ir_mul(b, count, size)),
                     block->bytes->integer % size->integer);
    else if (!exact)
        fail_unless_whole(b, block->bytes, size);
}

void visit_block(Builder *b, const CellVisitor *visitor, Block block) {
    if (!holds_any(block.element, visitor->kinds))
        return;
    if (block.unaligned) {
        visit_unaligned(b, visitor, &block);
        return;
    }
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

void visit_bytes_from(Builder *b, const CellVisitor *visitor, Block block, Value *offset) {
    Builder then = builder_if(b, ir_binary(b, OP_LT, offset, block.bytes));
    Pair starts =
        advance(&then, visitor, cast(&then, block.starts, ir_type(b, TYPE_UNSIGNED_CHAR)), offset);
    visit_elements(&then, visitor, starts, ir_sub(&then, block.bytes, offset), block.descending);
}

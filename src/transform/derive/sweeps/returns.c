// returns.c: adds adjoints as floats where their type is known, and merges their bytes elsewhere.
//
// Only the member of a union that is in use has an adjoint, and the rest of its shadow is zero. So
// the adjoints of all its floating members can be added, unless two of them overlap.
#include "transform/derive/sweeps/returns.h"

#include "transform/derive/sweeps/sweep.h"

static void return_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    if (!is_float(cells.first->type->element)) {
        clear_cell(visitor, b, cells);
        return;
    }
    Value *adjoint = take_adjoint(b, cells.first, visitor->widths[0]);
    if (cells.second)
        add_derivative(b, cells.second, adjoint, visitor->widths[1]);
}

// ---- Bytes ----

static void return_byte(const CellVisitor *visitor, Builder *b, Pair cells) {
    (void)visitor;
    const Type *bits = ir_type(b, TYPE_UINT64);
    Value *adjoint = ir_convert(b, take_adjoint(b, cells.first, 1), bits);
    Value *merged = merge_pieces(b, ir_convert(b, ir_load(b, cells.second), bits), adjoint);
    ir_store(b, cells.second, ir_convert(b, merged, cells.second->type->element));
}

void return_bytes_from(Builder *b, Block block, Value *offset, int width) {
    block.bytes = widened(b, block.bytes, width);
    visit_bytes_from(b, &(CellVisitor){CELL_INTEGER, return_byte, .widths = {1, 1}}, block,
                     widened(b, offset, width));
}

// ---- Unions ----

static Value *bits_at(Builder *b, Value *shadow, TypeKind kind, int index) {
    const Type *type = ir_type(b, kind);
    Value *bytes = ir_convert(b, shadow, ir_pointer_type(b, TYPE_CHAR));
    bytes = ir_index(b, bytes, ir_size(b->module, index * type_size(type)));
    Value *bits = ir_variable(b, type, "bits");
    ir_op(b, OP_COPY, 3, (Value *[]){bits, bytes, ir_size(b->module, type_size(type))});
    return ir_load(b, bits);
}

static Value *bits_of_either(Builder *b, Pair shadows, TypeKind kind, int index) {
    Value *first = bits_at(b, shadows.first, kind, index);
    return ir_binary(b, OP_OR, first, bits_at(b, shadows.second, kind, index));
}

// Returns the member at the start if the condition holds, and gives the arm in which it does not.
static Builder return_member_if(const CellVisitor *visitor, Builder *b, Value *condition,
                                Pair unions, TypeKind kind) {
    Builder then = builder_if(b, condition);
    Value *first = ir_cast_pointer(&then, unions.first, ir_type(b, kind));
    return_cell(visitor, &then,
                (Pair){first, ir_cast_pointer(&then, unions.second, ir_type(b, kind))});
    return builder_within(b, then.region->owner->regions[1]);
}

// Only a double's adjoint reaches into the second half of its cell. What stays in the low half is a
// float's, as a double that small is below 1e-313. Gives the arm in which it is neither.
static Builder return_either_width(const CellVisitor *visitor, Builder *b, Pair unions) {
    Value *is_wide = ir_compare_with_zero(b, OP_NE, bits_of_either(b, unions, TYPE_UNSIGNED, 1));
    Builder rest = return_member_if(visitor, b, is_wide, unions, TYPE_DOUBLE);
    Value *bits = bits_of_either(&rest, unions, TYPE_UINT64, 0);
    Value *less = ir_sub(&rest, bits, ir_constant(b, bits, 1));
    Value *is_narrow = ir_binary(&rest, OP_LT, less, ir_constant(b, bits, UINT32_MAX));
    return return_member_if(visitor, &rest, is_narrow, unions, TYPE_FLOAT);
}

// The adjoints wait in a variable, since a union may be copied onto itself.
static void return_overlay(const CellVisitor *visitor, Builder *b, Pair unions) {
    Context *context = b->module->context;
    const Type *type = unions.first->type->element;
    int width = visitor->widths[0];
    Pair taken = {shadow_variable(b, type, "adjoints", width), unions.second};
    Value *size = ir_size(b->module, type_size(type));
    ir_op(b, OP_COPY, 3, (Value *[]){taken.first, unions.first, widened(b, size, width)});
    clear_shadow(b, unions.first, width);
    if (!overlays_floats(context, type)) {
        CellVisitor floats = {CELL_FLOAT, return_cell, .widths = {width, width}};
        visit_by_offset(b, &floats, taken, type, size->integer);
        return;
    }
    if (width > 1)
        fail(context, b->location,
             "cannot copy a union whose floating members differ in size in reverse mode with a "
             "width; copy the member in use, or leave out --width");
    bool has_two_widths = overlays_two_widths(context, type);
    Builder rest = has_two_widths ? return_either_width(visitor, b, taken) : *b;
    size = has_two_widths ? ir_size(b->module, sizeof(double)) : size;
    return_bytes_from(&rest, (Block){.starts = taken, .bytes = size}, ir_size(b->module, 0), width);
}

// ---- Blocks ----

// Two copies of one object cannot both be changed and then written back.
void return_elements(Builder *b, Block block, unsigned kinds, int width) {
    CellVisitor visitor = {kinds, return_cell, {width, width}, return_overlay};
    Value *moves = NULL;
    if (block.starts.second && block.unaligned) {
        Value *source = ir_convert(b, block.starts.second, block.starts.first->type);
        moves = ir_binary(b, OP_NE, block.starts.first, source);
    }
    Builder guarded = builder_if(b, moves);
    block.changed = END_DESTINATION | END_SOURCE;
    visit_block(&guarded, &visitor, block);
}

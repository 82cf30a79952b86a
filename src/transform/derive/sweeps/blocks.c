// blocks.c: what a copy, a fill or a realloc does to shadow memory, in each sweep.
//
// Where the block's type is known, each cell is treated as a load and a store would treat it.
// Otherwise tangents move as bytes. Adjoints have to be added, so every aligned word is taken for a
// float, since the shadow of an integer is zero. What is left is merged byte by byte, which is
// right if one side is zero, and fails otherwise.
//
// If pointers lie among the floats, the whole shadow is moved on the way forward, and on the way
// back a pointer passes for an adjoint until the store that made it clears it. The second sweep
// therefore takes such shadow pointers from the tape. A source with no shadow brings zeros, and a
// load takes a null shadow to mean that the pointer has none.
#include "transform/derive/sweeps/returns.h"
#include "transform/derive/sweeps/sweep.h"

// ---- Cells. The first of each pair is the destination's shadow. ----

static CellVisitor shadow_visitor(const Sweep *sweep, CellKind kind,
                                  void (*visit)(const CellVisitor *, Builder *, Pair)) {
    return (CellVisitor){kind, visit, .widths = {sweep->key.width, sweep->key.width}};
}

// ---- Blocks ----

static Layout layout_in(const Sweep *sweep, const Op *op) {
    return layout_of(sweep->activity->views, op);
}

// realloc's caller may ask for a size that ends anywhere; only whole elements are live.
static Value *bytes_moved(const Sweep *sweep, Builder *b, const Op *op) {
    if (op->code == OP_CALLOC)
        return allocation_bytes(b, step_of(sweep, op)->forward);
    Value *bytes = primal_of(sweep, op_operand(op, op->operands.count - 1));
    if (op->code != OP_REALLOC)
        return bytes;
    Value *old = shadow_block_size(b, shadow_of(sweep, source_of(op)));
    bytes = ir_select(b, ir_binary(b, OP_LT, old, bytes), old, bytes);
    Layout layout = layout_in(sweep, op);
    if (layout.kind != LAYOUT_TYPED || flexible_member(layout.element))
        return bytes;
    Value *size = ir_size(b->module, type_size(layout.element));
    return ir_mul(b, ir_div(b, bytes, size), size);
}

// `order` is the comparison of destination with source under which to start from the end.
static Block block_of(const Sweep *sweep, Builder *b, const Op *op, bool with_source,
                      Opcode order) {
    Block block = {.element = layout_in(sweep, op).element, .changed = END_DESTINATION};
    block.unaligned = layout_in(sweep, op).unaligned;
    block.starts.first = shadow_of(sweep, destination_of(op));
    block.bytes = bytes_moved(sweep, b, op);
    if (!with_source)
        return block;
    block.starts.second = shadow_of(sweep, source_of(op));
    bool is_one = block.element && ir_is_integer(block.bytes, type_size(block.element));
    if (op->code == OP_COPY && !is_one &&
        bitset_intersects(&effects_in(sweep, op)->clobbers, &effects_in(sweep, op)->reads)) {
        Value *first = ir_convert(b, block.starts.first, ir_type(b, TYPE_SIZE));
        block.descending =
            ir_binary(b, order, first, ir_convert(b, block.starts.second, first->type));
    }
    return block;
}

static void clear_cells(const Sweep *sweep, Builder *b, const Op *op, CellKind kind) {
    CellVisitor visitor = shadow_visitor(sweep, kind, clear_cell);
    visit_block(b, &visitor, block_of(sweep, b, op, false, OP_EQ));
}

// Takes the source's shadow, or else zeros, for the whole of the destination's.
static void move_bytes(const Sweep *sweep, Builder *b, const Op *op, bool has_source) {
    Value *bytes = widened(b, bytes_moved(sweep, b, op), sweep->key.width);
    Value *source = has_source ? shadow_of(sweep, source_of(op)) : ir_int(b, 0);
    Builder then = builder_if(b, op->code == OP_REALLOC ? is_nonzero(b, bytes) : NULL);
    ir_op(&then, has_source ? OP_COPY : OP_FILL, 3,
          (Value *[]){shadow_of(sweep, destination_of(op)), source, bytes});
}

// Runs `build` where the source of a block move has a shadow, and where it has none.
typedef void BlockMove(const Sweep *sweep, Builder *b, const Op *op, bool has_source);

static void by_source(const Sweep *sweep, Builder *b, const Op *op, bool may_have,
                      BlockMove *build) {
    Value *condition = may_have ? is_shadowed_now(sweep, b, source_of(op)) : NULL;
    Builder guarded = builder_if(b, condition);
    build(sweep, &guarded, op, may_have);
    if (condition) {
        Builder otherwise = builder_within(b, guarded.region->owner->regions[1]);
        build(sweep, &otherwise, op, false);
    }
}

// Only a second sweep that runs backward, and just once, has done with the shadow pointers.
static bool keeps_pointers(const Sweep *sweep) {
    return sweep->scope && (sweep->is_forward_mode || sweep->key.is_replayed);
}

static void refuse_layout(const Sweep *sweep, const Op *op) {
    fail(sweep->context, op->location,
         "cannot tell which of these bytes are floating values and which are pointers, as this "
         "kind of derivative must; copy or clear them through a pointer of their type");
}

// ---- Fills ----

// All of a block's shadow can be cleared, unless it has pointers that are needed afterwards.
static bool clears_by_cell(const Sweep *sweep, const Op *op) {
    return holds_callers_pointers(sweep->activity, destination_of(op)) &&
           layout_in(sweep, op).kind == LAYOUT_TYPED;
}

// Whether the second sweep may load a shadow pointer again from where the address leads.
static bool may_reload_pointers(const Sweep *sweep, const Value *address) {
    const Activity *activity = sweep->activity;
    const BitSet *objects = objects_of(sweep, address);
    FOR_EACH_BIT (object, objects)
        if (bitset_has(&activity->shadowed, object) &&
            (activity->views->objects[object].cells & CELL_POINTER) &&
            !object_changes_type(activity, object))
            return true;
    return holds_callers_pointers(activity, address);
}

// The derivatives of a FILL or a CALLOC, in the second sweep.
static void clear_derivatives(const Sweep *sweep, Builder *b, const Op *op) {
    LayoutKind kind = layout_in(sweep, op).kind;
    bool has_pointers = keeps_pointers(sweep) && kind != LAYOUT_INTEGERS &&
                        may_hold_pointers(sweep->activity->views, destination_of(op)) &&
                        (kind == LAYOUT_TYPED || may_reload_pointers(sweep, destination_of(op)));
    if (op->code == OP_CALLOC && !sweep->key.is_replayed && !step_of(sweep, op)->clears_shadow)
        return;
    if (!has_pointers && !clears_by_cell(sweep, op))
        move_bytes(sweep, b, op, false);
    else if (kind == LAYOUT_TYPED)
        clear_cells(sweep, b, op, CELL_FLOAT);
    else
        refuse_layout(sweep, op);
}

// ---- Pointers ----

// In split forward mode, the caller's tangents would be overwritten before they are read.
static void forward_mixed(const Sweep *sweep, Builder *b, const Op *op) {
    const Activity *activity = sweep->activity;
    if (sweep->scope && layout_in(sweep, op).has_floats &&
        (holds_callers_pointers(activity, source_of(op)) ||
         holds_callers_pointers(activity, destination_of(op))))
        refuse_layout(sweep, op);
    by_source(sweep, b, op, has_shadow(activity, source_of(op)), move_bytes);
}

static void copy_shadow_pointers(const Sweep *sweep, Builder *b, const Op *op, bool has_source) {
    CellVisitor visitor = {CELL_POINTER, copy_cell,
                           .widths = {sweep->key.width, has_source ? sweep->key.width : 1}};
    visit_block(b, &visitor, block_of(sweep, b, op, true, OP_GT));
}

// In a joint sweep the tangents take the place of any old pointers at once.
static void forward_copy(const Sweep *sweep, Builder *b, const Op *op) {
    LayoutKind kind = layout_in(sweep, op).kind;
    bool has_old_pointers = sweep->scope && changes_type(sweep, destination_of(op));
    if (kind == LAYOUT_MIXED)
        forward_mixed(sweep, b, op);
    else if (kind == LAYOUT_TYPED && sweep->key.width == 1)
        copy_shadow_pointers(sweep, b, op, true);
    else if (kind == LAYOUT_TYPED)
        by_source(sweep, b, op, has_shadow(sweep->activity, source_of(op)), copy_shadow_pointers);
    if (has_old_pointers && kind == LAYOUT_TYPED)
        clear_cells(sweep, b, op, CELL_FLOAT);
    else if (has_old_pointers && kind == LAYOUT_NUMBERS)
        move_bytes(sweep, b, op, false);
}

void forward_block(const Sweep *sweep, Builder *b, const Op *op) {
    if (!may_hold_pointers(sweep->activity->views, destination_of(op)) ||
        layout_in(sweep, op).kind == LAYOUT_INTEGERS)
        return;
    Builder guarded = where_shadowed(sweep, b, destination_of(op));
    if (op->code != OP_FILL)
        forward_copy(sweep, &guarded, op);
    else if (clears_by_cell(sweep, op))
        clear_cells(sweep, &guarded, op, CELL_POINTER);
    else
        move_bytes(sweep, &guarded, op, false);
}

// ---- Tangents ----

static void pass_cells(const Sweep *sweep, Builder *b, const Op *op, bool has_source) {
    CellVisitor visitor = shadow_visitor(sweep, CELL_FLOAT, has_source ? pass_cell : clear_cell);
    visit_block(b, &visitor, block_of(sweep, b, op, has_source, OP_GT));
}

// In a joint sweep, the tangents of a mixed block came with its pointers.
void tangent_block(const Sweep *sweep, Builder *b, const Op *op) {
    LayoutKind kind = layout_in(sweep, op).kind;
    if (op->code == OP_FILL || op->code == OP_CALLOC)
        clear_derivatives(sweep, b, op);
    else if (kind != LAYOUT_MIXED || (sweep->scope && layout_in(sweep, op).has_floats))
        by_source(sweep, b, op, points_to_active(sweep->activity, source_of(op)),
                  kind == LAYOUT_TYPED ? pass_cells : move_bytes);
}

// ---- Adjoints ----

// With a width, an address in a shadow may be aligned where its primal is not.
static Value *address_bits(const Sweep *sweep, Builder *b, const Op *op, Value *pointer) {
    const Type *type = ir_type(b, TYPE_SIZE);
    Value *bits = ir_convert(b, shadow_of(sweep, pointer), type);
    if (sweep->key.width == 1 || op->code != OP_COPY)
        return bits;
    return ir_binary(b, OP_OR, bits, ir_convert(b, primal_of(sweep, pointer), type));
}

// How many of the block's first bytes are whole floats.
static Value *aligned_bytes(const Sweep *sweep, Builder *b, const Op *op, Block block) {
    Value *zero = ir_size(b->module, 0), *bits = zero;
    if (!block.element)
        return zero;
    Value *size = ir_size(b->module, type_size(block.element));
    if (!(block.unaligned & END_DESTINATION))
        bits = address_bits(sweep, b, op, destination_of(op));
    if (!(block.unaligned & END_SOURCE))
        bits = ir_binary(b, OP_OR, bits, address_bits(sweep, b, op, source_of(op)));
    Value *is_aligned = ir_binary(b, OP_EQ, ir_binary(b, OP_REM, bits, size), zero);
    return ir_mul(b, ir_select(b, is_aligned, ir_div(b, block.bytes, size), zero), size);
}

static void return_untyped(const Sweep *sweep, Builder *b, const Op *op, Block block) {
    Value *aligned = aligned_bytes(sweep, b, op, block);
    return_bytes_from(b, block, aligned, sweep->key.width);
    block.bytes = aligned;
    if (block.element)
        return_elements(b, block, CELL_FLOAT, sweep->key.width);
}

static void return_block(const Sweep *sweep, Builder *b, const Op *op, bool to_source) {
    Layout layout = layout_in(sweep, op);
    bool is_typed = layout.kind == LAYOUT_TYPED;
    if (!is_typed && !to_source) {
        move_bytes(sweep, b, op, false);
        return;
    }
    Block block = block_of(sweep, b, op, to_source, OP_LT);
    if (is_typed)
        return_elements(b, block, CELL_FLOAT, sweep->key.width);
    else if (layout.element && !is_float(layout.element))
        return_elements(b, block, CELL_FLOAT | CELL_POINTER, sweep->key.width);
    else
        return_untyped(sweep, b, op, block);
}

void reverse_block(const Sweep *sweep, Builder *b, const Op *op) {
    if (op->code == OP_FILL || op->code == OP_CALLOC) {
        clear_derivatives(sweep, b, op);
        return;
    }
    by_source(sweep, b, op, points_to_active(sweep->activity, source_of(op)), return_block);
    if (changes_type(sweep, destination_of(op)) && layout_in(sweep, op).kind == LAYOUT_TYPED)
        clear_cells(sweep, b, op, CELL_POINTER);
}

// blocks.c: what a copy, a fill or a realloc does to shadow memory, in each sweep.
//
// Where the block's type is known, each cell is treated as a load and a store would treat it.
// Otherwise every aligned word is taken for a float, since the shadow of an integer is zero. If
// pointers lie among them, the whole shadow is moved on the way forward, and on the way back a
// pointer passes for an adjoint until the store that made it clears it.
#include "transform/derive/cells.h"
#include "transform/derive/sweeps/sweep.h"

// ---- Cells. The first of each pair is the destination's shadow. ----

static CellVisitor shadow_visitor(const Sweep *sweep, CellKind kind,
                                  void (*visit)(const CellVisitor *, Builder *, Pair)) {
    return (CellVisitor){kind, visit, {sweep->key.width, sweep->key.width}};
}

static void return_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    Value *adjoint = take_adjoint(b, cells.first, visitor->widths[0]);
    if (cells.second)
        add_derivative(b, cells.second, adjoint, visitor->widths[1]);
}

static void return_byte(const CellVisitor *visitor, Builder *b, Pair cells) {
    (void)visitor;
    const Type *bits = ir_type(b, TYPE_UINT64);
    Value *adjoint = ir_convert(b, take_adjoint(b, cells.first, 1), bits);
    Value *merged = merge_pieces(b, ir_convert(b, ir_load(b, cells.second), bits), adjoint);
    ir_store(b, cells.second, ir_convert(b, merged, cells.second->type->element));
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
    Block block = {.element = layout_in(sweep, op).element};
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

// The derivatives of a FILL or a CALLOC, in the second sweep.
static void clear_derivatives(const Sweep *sweep, Builder *b, const Op *op) {
    LayoutKind kind = layout_in(sweep, op).kind;
    bool has_pointers = keeps_pointers(sweep) && kind != LAYOUT_INTEGERS &&
                        may_hold_pointers(sweep->activity->views, destination_of(op));
    if (op->code == OP_CALLOC && !sweep->key.is_replayed)
        return;
    if (!has_pointers && !clears_by_cell(sweep, op))
        move_bytes(sweep, b, op, false);
    else if (kind == LAYOUT_TYPED)
        clear_cells(sweep, b, op, CELL_FLOAT);
    else
        refuse_layout(sweep, op);
}

// ---- Pointers ----

static bool has_own_shadow(const Sweep *sweep, const Value *pointer) {
    FOR_EACH_BIT (object, objects_of(sweep, pointer))
        if (!object_at(sweep->activity->points_to, object)->allocation)
            return false;
    return shadow_is_certain(sweep->activity, pointer);
}

// Memory that is its own shadow brings its values along. An adjoint can bear that, as it is thrown
// away when it gets back here, but a tangent cannot.
static void forward_mixed(const Sweep *sweep, Builder *b, const Op *op) {
    bool has_floats = layout_in(sweep, op).element != NULL;
    bool needs_shadow = sweep->key.width > 1 || (has_floats && sweep->is_forward_mode);
    if ((has_floats && keeps_pointers(sweep)) ||
        (needs_shadow && !has_own_shadow(sweep, source_of(op))))
        refuse_layout(sweep, op);
    move_bytes(sweep, b, op, true);
}

static void copy_shadow_pointers(const Sweep *sweep, Builder *b, const Op *op, bool has_source) {
    CellVisitor visitor = {
        CELL_POINTER, copy_cell, {sweep->key.width, has_source ? sweep->key.width : 1}};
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

void tangent_block(const Sweep *sweep, Builder *b, const Op *op) {
    LayoutKind kind = layout_in(sweep, op).kind;
    if (op->code == OP_FILL || op->code == OP_CALLOC)
        clear_derivatives(sweep, b, op);
    else if (kind != LAYOUT_MIXED) // Or else they came with the pointers.
        by_source(sweep, b, op, points_to_active(sweep->activity, source_of(op)),
                  kind == LAYOUT_TYPED ? pass_cells : move_bytes);
}

// ---- Adjoints ----

// How many of the block's first bytes are whole, aligned elements.
static Value *aligned_bytes(Builder *b, Block block) {
    Value *zero = ir_size(b->module, 0);
    if (!block.element)
        return zero;
    Value *size = ir_size(b->module, type_size(block.element));
    Value *bits = ir_convert(b, block.starts.first, size->type);
    bits = ir_binary(b, OP_OR, bits, ir_convert(b, block.starts.second, size->type));
    Value *is_aligned = ir_binary(b, OP_EQ, ir_binary(b, OP_REM, bits, size), zero);
    return ir_mul(b, ir_select(b, is_aligned, ir_div(b, block.bytes, size), zero), size);
}

static void return_untyped(const Sweep *sweep, Builder *b, Block block) {
    Value *aligned = aligned_bytes(b, block);
    Block all = block;
    all.bytes = widened(b, block.bytes, sweep->key.width);
    visit_bytes_from(b, &(CellVisitor){CELL_INTEGER, return_byte, {1, 1}}, all,
                     widened(b, aligned, sweep->key.width));
    CellVisitor visitor = shadow_visitor(sweep, CELL_FLOAT, return_cell);
    block.bytes = aligned;
    if (block.element)
        visit_block(b, &visitor, block);
}

static void return_block(const Sweep *sweep, Builder *b, const Op *op, bool to_source) {
    CellVisitor visitor = shadow_visitor(sweep, CELL_FLOAT, return_cell);
    if (layout_in(sweep, op).kind == LAYOUT_TYPED)
        visit_block(b, &visitor, block_of(sweep, b, op, to_source, OP_LT));
    else if (to_source)
        return_untyped(sweep, b, block_of(sweep, b, op, true, OP_LT));
    else
        move_bytes(sweep, b, op, false);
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

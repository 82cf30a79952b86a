// memory.c: what loads, stores and block moves do to shadow memory, in each sweep.
//
// Going forward, pointer cells are mirrored. Going back, a load adds to its cell and a store takes
// the cell's adjoint and leaves zero. A block move does the same to each cell of its layout.
#include "transform/cells.h"
#include "transform/reverse/sweep.h"

// The condition under which a pointer has a shadow of its own, or null if it always has.
static Value *is_shadowed_now(const Sweep *sweep, Builder *b, Value *pointer) {
    if (shadow_is_certain(sweep->activity, pointer))
        return NULL;
    return ir_binary(b, OP_NE, shadow_of(sweep, pointer), primal_of(sweep, pointer));
}

static Builder where_shadowed(const Sweep *sweep, Builder *b, Value *pointer) {
    return builder_if(b, is_shadowed_now(sweep, b, pointer));
}

// Whether a cell may hold a pointer at one time and a float at another. Its shadow is then cleared
// of the pointer before the float's adjoint can be added to it, in whichever order they come.
static bool changes_type(const Sweep *sweep, const Value *address) {
    const Activity *activity = sweep->activity;
    bool changes = false;
    FOR_EACH_BIT (object, objects_of(sweep, address)) {
        const View *view = &activity->views->objects[object];
        if (bitset_has(&activity->surviving, object))
            return false;
        changes |=
            view->is_reinterpreted && (view->cells & CELL_FLOAT) && (view->cells & CELL_POINTER);
    }
    return changes;
}

static bool may_lack_needed_twin(const Sweep *sweep, const Value *address) {
    FOR_EACH_BIT (object, objects_of(sweep, address))
        if (bitset_has(&sweep->activity->wanted, object) &&
            !bitset_has(&sweep->activity->shadowed, object))
            return true;
    return false;
}

static void require_twin(const Sweep *sweep, Builder *b, Value *address) {
    if (!may_lack_needed_twin(sweep, address))
        return;
    Builder then =
        builder_if(b, ir_binary(b, OP_EQ, shadow_of(sweep, address), primal_of(sweep, address)));
    ir_fail(&then, format(sweep->context,
                          "line %d: a derivative is stored in memory that was allocated before "
                          "this call, and so has no shadow",
                          b->location.line));
}

// ---- Cells of blocks. The first of each pair is the destination's shadow. ----

static Value *take_adjoint(Builder *b, Value *shadow, int width) {
    Value *adjoint = load_derivative(b, shadow, width);
    store_derivative(b, shadow, ir_zero(b->module, adjoint->type), width);
    return adjoint;
}

static void return_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    Value *adjoint = take_adjoint(b, cells.first, visitor->widths[0]);
    if (cells.second)
        add_derivative(b, cells.second, adjoint, visitor->widths[1]);
}

static void pass_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    int width = visitor->widths[0];
    store_derivative(b, cells.first, load_derivative(b, cells.second, width), width);
}

static CellVisitor shadow_visitor(const Sweep *sweep, CellKind kind,
                                  void (*visit)(const CellVisitor *, Builder *, Pair)) {
    return (CellVisitor){kind, visit, {sweep->key.width, sweep->key.width}};
}

static Value *destination_of(const Op *op) {
    return op_is_allocation(op) ? op_result(op) : op_operand(op, 0);
}

static Value *source_of(const Op *op) { return op_operand(op, op->code == OP_COPY); }

// realloc's caller may ask for a size that ends anywhere; only whole elements are live.
static Value *bytes_moved(const Sweep *sweep, Builder *b, const Op *op, const Type *element) {
    if (op->code == OP_CALLOC)
        return allocation_bytes(b, step_of(sweep, op)->forward);
    Value *bytes = primal_of(sweep, op_operand(op, op->operands.count - 1));
    if (op->code != OP_REALLOC)
        return bytes;
    Value *old = twin_size(b, shadow_of(sweep, source_of(op)));
    bytes = ir_select(b, ir_binary(b, OP_LT, old, bytes), old, bytes);
    Value *size = ir_size(b->module, type_size(element));
    return element->kind == TYPE_RECORD ? bytes : ir_mul(b, ir_div(b, bytes, size), size);
}

// `order` is the comparison of destination with source under which to start from the end.
static Block block_of(const Sweep *sweep, Builder *b, const Op *op, bool with_source,
                      Opcode order) {
    Block block = {.element = block_element_type(sweep->activity->views, op)};
    block.starts.first = shadow_of(sweep, destination_of(op));
    block.bytes = bytes_moved(sweep, b, op, block.element);
    if (!with_source)
        return block;
    block.starts.second = shadow_of(sweep, source_of(op));
    if (op->code == OP_COPY && !ir_is_integer(block.bytes, type_size(block.element)) &&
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

// All of a block's shadow can be cleared, unless it has pointers that are needed afterwards.
static bool clears_by_cell(const Sweep *sweep, const Op *op) {
    return holds_callers_pointers(sweep->activity, destination_of(op));
}

static void clear_bytes(const Sweep *sweep, Builder *b, const Op *op) {
    Value *zero = ir_zero(b->module, ir_type(b, TYPE_INT));
    Value *bytes = widened(b, bytes_moved(sweep, b, op, NULL), sweep->key.width);
    ir_op(b, OP_FILL, 3, (Value *[]){shadow_of(sweep, destination_of(op)), zero, bytes});
}

// The derivatives of a FILL or a CALLOC, in the second sweep. Only a sweep that runs backward, and
// just once, has done with the shadow pointers there.
static void clear_derivatives(const Sweep *sweep, Builder *b, const Op *op) {
    bool keeps_pointers = sweep->scope && (sweep->is_forward_mode || sweep->key.is_replayed) &&
                          may_hold_pointers(sweep->activity->views, destination_of(op));
    if (op->code == OP_CALLOC && !sweep->key.is_replayed)
        return;
    if (!keeps_pointers && !clears_by_cell(sweep, op))
        clear_bytes(sweep, b, op);
    else if (block_element_type(sweep->activity->views, op))
        clear_cells(sweep, b, op, CELL_FLOAT);
    else if (keeps_pointers)
        fail(sweep->context, op->location,
             "cannot tell which of these bytes are floating values and which are pointers, as a "
             "split derivative must; clear them through a pointer of their type");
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

bool accesses_shadow(const Op *op) {
    return op_class(op) == CLASS_MEMORY && op->code != OP_LOAD_BITS;
}

// ---- Forward ----

static void mirror_store(const Sweep *sweep, Builder *b, const Op *store) {
    Value *address = op_operand(store, 0);
    Value *stored = op_operand(store, 1);
    if (is_active(sweep->activity, stored) || has_shadow(sweep->activity, stored))
        require_twin(sweep, b, address);
    if (!is_data_pointer(stored->type) && !changes_type(sweep, address))
        return;
    Builder guarded = where_shadowed(sweep, b, address);
    if (is_data_pointer(stored->type))
        ir_store(&guarded, shadow_of(sweep, address), shadow_of(sweep, stored));
    else
        clear_shadow(&guarded, shadow_of(sweep, address), sweep->key.width);
}

static void mirror_pointers(const Sweep *sweep, Builder *b, const Op *op, bool has_source) {
    CellVisitor visitor = {
        CELL_POINTER, copy_cell, {sweep->key.width, has_source ? sweep->key.width : 1}};
    visit_block(b, &visitor, block_of(sweep, b, op, true, OP_GT));
}

static void mirror_copy(const Sweep *sweep, Builder *b, const Op *op) {
    if (has_shadow(sweep->activity, source_of(op)))
        require_twin(sweep, b, destination_of(op));
    if (!may_hold_pointers(sweep->activity->views, destination_of(op)) ||
        !block_element_type(sweep->activity->views, op))
        return;
    Builder guarded = where_shadowed(sweep, b, destination_of(op));
    if (sweep->key.width == 1)
        mirror_pointers(sweep, &guarded, op, true);
    else
        by_source(sweep, &guarded, op, has_shadow(sweep->activity, source_of(op)), mirror_pointers);
    if (changes_type(sweep, destination_of(op)))
        clear_cells(sweep, &guarded, op, CELL_FLOAT);
}

static void mirror_fill(const Sweep *sweep, Builder *b, const Op *fill) {
    if (!may_hold_pointers(sweep->activity->views, op_operand(fill, 0)))
        return;
    Builder guarded = where_shadowed(sweep, b, op_operand(fill, 0));
    if (!clears_by_cell(sweep, fill))
        clear_bytes(sweep, &guarded, fill);
    else if (block_element_type(sweep->activity->views, fill))
        clear_cells(sweep, &guarded, fill, CELL_POINTER);
}

void mirror_access(Sweep *sweep, Builder *b, const Op *op) {
    if (!has_shadow(sweep->activity, destination_of(op)))
        return;
    if (op->code == OP_STORE)
        mirror_store(sweep, b, op);
    else if (op->code == OP_ACCUMULATE && is_active(sweep->activity, op_operand(op, 1)))
        require_twin(sweep, b, op_operand(op, 0));
    else if (op->code == OP_COPY || op->code == OP_REALLOC)
        mirror_copy(sweep, b, op);
    else if (op->code == OP_FILL)
        mirror_fill(sweep, b, op);
}

// ---- Tangents ----

static Value *load_tangent(const Sweep *sweep, Builder *b, const Op *load) {
    Value *address = op_operand(load, 0);
    Value *condition = is_shadowed_now(sweep, b, address);
    Builder guarded = builder_if(b, condition);
    Value *tangent = is_float(op_result(load)->type)
                         ? load_derivative(&guarded, shadow_of(sweep, address), sweep->key.width)
                         : read_bits(sweep, &guarded, shadow_of(sweep, address));
    if (!condition)
        return tangent;
    return ir_if_result(b->module, guarded.region->owner, tangent,
                        ir_zero(b->module, tangent->type));
}

static void store_tangent(const Sweep *sweep, Builder *b, const Op *store) {
    const Value *stored = op_operand(store, 1);
    Value *shadow = shadow_of(sweep, op_operand(store, 0));
    if (store->code == OP_ACCUMULATE)
        add_derivative(b, shadow, tangent_of(sweep, stored), sweep->key.width);
    else if (is_float(stored->type))
        store_derivative(b, shadow, tangent_of(sweep, stored), sweep->key.width);
    else if (tangent_or_null(sweep, stored))
        write_bits(sweep, b, shadow, tangent_of(sweep, stored));
    else if (is_integer(stored->type))
        clear_shadow(b, shadow, sweep->key.width);
}

static void pass_block(const Sweep *sweep, Builder *b, const Op *op, bool has_source) {
    CellVisitor visitor = shadow_visitor(sweep, CELL_FLOAT, has_source ? pass_cell : clear_cell);
    visit_block(b, &visitor, block_of(sweep, b, op, has_source, OP_GT));
}

void tangent_access(Sweep *sweep, Builder *b, const Op *op) {
    if (!has_shadow(sweep->activity, destination_of(op)))
        return;
    if (op->code == OP_LOAD) {
        set_tangent(sweep, op_result(op), load_tangent(sweep, b, op));
        return;
    }
    Builder guarded = where_shadowed(sweep, b, destination_of(op));
    if (op->code == OP_STORE || op->code == OP_ACCUMULATE)
        store_tangent(sweep, &guarded, op);
    else if (op->code == OP_FILL || op->code == OP_CALLOC)
        clear_derivatives(sweep, &guarded, op);
    else if (block_element_type(sweep->activity->views, op)) // Or else it moves no floats.
        by_source(sweep, &guarded, op, points_to_active(sweep->activity, source_of(op)),
                  pass_block);
}

// ---- Adjoints ----

static void reverse_load(Sweep *sweep, Builder *b, const Op *load) {
    if (is_float(op_result(load)->type))
        add_derivative(b, shadow_of(sweep, op_operand(load, 0)),
                       adjoint_of(sweep, b, op_result(load)), sweep->key.width);
    else
        reverse_bits_load(sweep, b, load);
}

static void reverse_store(Sweep *sweep, Builder *b, const Op *store) {
    const Value *stored = op_operand(store, 1);
    Value *shadow = shadow_of(sweep, op_operand(store, 0));
    int width = sweep->key.width;
    if (store->code == OP_ACCUMULATE)
        add_adjoint(sweep, b, stored, load_derivative(b, shadow, width));
    else if (is_float(stored->type))
        add_adjoint(sweep, b, stored, take_adjoint(b, shadow, width));
    else if (is_integer(stored->type))
        reverse_bits_store(sweep, b, store);
    else if (changes_type(sweep, op_operand(store, 0)))
        clear_shadow(b, shadow, width);
}

static void return_block(const Sweep *sweep, Builder *b, const Op *op, bool to_source) {
    CellVisitor visitor = shadow_visitor(sweep, CELL_FLOAT, return_cell);
    visit_block(b, &visitor, block_of(sweep, b, op, to_source, OP_LT));
}

static void reverse_copy(const Sweep *sweep, Builder *b, const Op *op) {
    if (!block_element_type(sweep->activity->views, op))
        return; // It moves integers or text alone.
    by_source(sweep, b, op, points_to_active(sweep->activity, source_of(op)), return_block);
    if (changes_type(sweep, destination_of(op)))
        clear_cells(sweep, b, op, CELL_POINTER);
}

void reverse_access(Sweep *sweep, Builder *b, const Op *op) {
    if (!has_shadow(sweep->activity, destination_of(op)))
        return;
    Builder guarded = where_shadowed(sweep, b, destination_of(op));
    if (op->code == OP_LOAD)
        reverse_load(sweep, &guarded, op);
    else if (op->code == OP_STORE || op->code == OP_ACCUMULATE)
        reverse_store(sweep, &guarded, op);
    else if (op->code == OP_FILL || op->code == OP_CALLOC)
        clear_derivatives(sweep, &guarded, op);
    else
        reverse_copy(sweep, &guarded, op);
}

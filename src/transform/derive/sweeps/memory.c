// memory.c: what loads and stores do to shadow memory, in each sweep.
//
// Going forward, what is done to a cell that holds a pointer is done to its shadow too. Going back,
// a load adds to its cell and a store takes the cell's adjoint and leaves zero.
#include "transform/derive/sweeps/sweep.h"

Value *is_shadowed_now(const Sweep *sweep, Builder *b, Value *pointer) {
    if (shadow_is_certain(sweep->activity, pointer))
        return NULL;
    return ir_binary(b, OP_NE, shadow_of(sweep, pointer), primal_of(sweep, pointer));
}

Builder where_shadowed(const Sweep *sweep, Builder *b, Value *pointer) {
    return builder_if(b, is_shadowed_now(sweep, b, pointer));
}

bool object_changes_type(const Activity *activity, int object) {
    const View *view = &activity->views->objects[object];
    return bitset_has(&activity->mixed, object) ||
           (view->is_reinterpreted && (view->cells & CELL_FLOAT) && (view->cells & CELL_POINTER));
}

bool changes_type(const Sweep *sweep, const Value *address) {
    const Activity *activity = sweep->activity;
    const BitSet *objects = objects_of(sweep, address);
    bool changes = false;
    FOR_EACH_BIT (object, objects)
        changes |= object_changes_type(activity, object);
    return changes && !bitset_intersects(objects, &activity->surviving);
}

static bool may_lack_needed_shadow(const Sweep *sweep, const Value *address) {
    FOR_EACH_BIT (object, objects_of(sweep, address))
        if (bitset_has(&sweep->activity->wanted, object) &&
            !bitset_has(&sweep->activity->shadowed, object))
            return true;
    return false;
}

void require_shadow(const Sweep *sweep, Builder *b, Value *address) {
    bool is_member = bitset_intersects(objects_of(sweep, address), &sweep->activity->demanding);
    if (!is_member && !may_lack_needed_shadow(sweep, address))
        return;
    Builder then =
        builder_if(b, ir_binary(b, OP_EQ, shadow_of(sweep, address), primal_of(sweep, address)));
    ir_fail(&then,
            "a derivative is stored in memory that was allocated before this call, and so has no "
            "shadow",
            is_member
                ? "name the array that it lies in with --scratch, and give its --size"
                : "allocate it within the function, or name what leads to it in --wrt or --out");
}

bool accesses_shadow(const Op *op) {
    return op_class(op) == CLASS_MEMORY && op->code != OP_LOAD_BITS && op->code != OP_BARRIER;
}

// ---- Forward ----

static void forward_store(const Sweep *sweep, Builder *b, const Op *store) {
    Value *address = op_operand(store, 0);
    Value *stored = op_operand(store, 1);
    if (is_active(sweep->activity, stored) || has_shadow(sweep->activity, stored))
        require_shadow(sweep, b, address);
    bool gets_tangent =
        !sweep->scope && !is_pointer(stored->type) && has_adjoint(sweep->activity, store);
    if (!is_data_pointer(stored->type) && (gets_tangent || !changes_type(sweep, address)))
        return;
    Builder guarded = where_shadowed(sweep, b, address);
    if (is_data_pointer(stored->type))
        ir_store(&guarded, shadow_of(sweep, address), shadow_of(sweep, stored));
    else
        clear_shadow(&guarded, shadow_of(sweep, address), sweep->key.width);
}

void forward_access(Sweep *sweep, Builder *b, const Op *op) {
    if (!has_shadow(sweep->activity, destination_of(op)))
        return;
    if (op->code == OP_STORE)
        forward_store(sweep, b, op);
    else if (op->code == OP_ACCUMULATE && is_active(sweep->activity, op_operand(op, 1)))
        require_shadow(sweep, b, op_operand(op, 0));
    if (!is_block_op(op))
        return;
    if (op->code != OP_FILL && has_shadow(sweep->activity, source_of(op)))
        require_shadow(sweep, b, destination_of(op));
    forward_block(sweep, b, op);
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
    else
        tangent_block(sweep, &guarded, op);
}

// ---- Adjoints ----

Value *take_adjoint(Builder *b, Value *shadow, int width) {
    Value *adjoint = load_derivative(b, shadow, width);
    store_derivative(b, shadow, ir_zero(b->module, adjoint->type), width);
    return adjoint;
}

static void reverse_load(Sweep *sweep, Builder *b, const Op *load) {
    if (is_float(op_result(load)->type))
        add_derivative(b, shadow_of(sweep, op_operand(load, 0)),
                       adjoint_of(sweep, b, op_result(load)), sweep->key.width);
    else
        reverse_bits_load(sweep, b, load);
}

static void reverse_float_store(Sweep *sweep, Builder *b, const Op *store) {
    const Value *stored = op_operand(store, 1);
    Value *adjoint = take_adjoint(b, shadow_of(sweep, op_operand(store, 0)), sweep->key.width);
    add_adjoint(sweep, b, stored, adjoint);
}

static void reverse_store(Sweep *sweep, Builder *b, const Op *store) {
    const Value *stored = op_operand(store, 1);
    Value *shadow = shadow_of(sweep, op_operand(store, 0));
    int width = sweep->key.width;
    if (store->code == OP_ACCUMULATE)
        add_adjoint(sweep, b, stored, load_derivative(b, shadow, width));
    else if (is_float(stored->type))
        reverse_float_store(sweep, b, store);
    else if (is_integer(stored->type))
        reverse_bits_store(sweep, b, store);
    else if (changes_type(sweep, op_operand(store, 0)))
        clear_shadow(b, shadow, width);
}

void reverse_access(Sweep *sweep, Builder *b, const Op *op) {
    if (!has_shadow(sweep->activity, destination_of(op)))
        return;
    Builder guarded = where_shadowed(sweep, b, destination_of(op));
    if (op->code == OP_LOAD)
        reverse_load(sweep, &guarded, op);
    else if (op->code == OP_STORE || op->code == OP_ACCUMULATE)
        reverse_store(sweep, &guarded, op);
    else
        reverse_block(sweep, &guarded, op);
}

// final_stores.c: has a kernel write its outputs only after the reverse sweep.
//
// Without `restrict`, an output may overlap an input that the reverse sweep wants to load again. A
// store is *final* if nothing after it uses memory that it may change. Other blocks may not use
// that either, as they would race with it. So it can wait until the whole block has finished.
#include "transform/derive/sweeps/final_stores.h"

#include "analysis/loops/variation.h"

struct FinalStores {
    OpList stores;  // From the last one back. It is empty once they have been put off.
    BitSet changed; // The objects that the kernel's other ops may change.
};

static bool is_to_device_memory(const Sweep *sweep, const Op *store) {
    FOR_EACH_BIT (object, objects_of(sweep, op_operand(store, 0)))
        if (object_audience(object_at(sweep->activity->points_to, object)) != AXES_ALL)
            return false;
    return true;
}

static FinalStores *find_final_stores(const Sweep *sweep) {
    Context *context = sweep->context;
    FinalStores *finals = NEW(context, FinalStores);
    BitSet used_later = {0}, stored_later = {0};
    OpList ops = region_ops(context, sweep->scope->source);
    while (ops.count) {
        Op *op = POP(ops);
        // Stores that are put off lose the barriers between them, and so the order among threads.
        if (op_is_barrier(op))
            bitset_unite(context, &used_later, &stored_later);
        if (op->region_count || op->code == OP_YIELD || op_is_barrier(op))
            continue;
        const Effects *effects = effects_in(sweep, op);
        if (op->code == OP_STORE && !op->flags && !op_innermost_loop(op) &&
            is_to_device_memory(sweep, op) && !bitset_intersects(&effects->clobbers, &used_later) &&
            !bitset_intersects(&effects->clobbers, &finals->changed))
            PUSH(context, finals->stores, op);
        else
            bitset_unite(context, &finals->changed, &effects->clobbers);
        bitset_unite(context, &used_later, &effects->reads);
        bitset_unite(context, &stored_later, &effects->clobbers);
    }
    return finals;
}

bool only_final_stores_reach(const Sweep *sweep, const Op *load) {
    Scope *scope = sweep->scope;
    const Function *entry = sweep->activity->program->entry;
    if (!is_kernel(entry) || scope->source != entry->body || sweep->is_forward_mode ||
        load->code != OP_LOAD || is_pointer(op_result(load)->type))
        return false;
    if (!scope->final_stores)
        scope->final_stores = find_final_stores(sweep);
    return !bitset_intersects(objects_of(sweep, op_operand(load, 0)),
                              &scope->final_stores->changed);
}

static void put_off(Builder *start, Builder *end, Op *store) {
    Value *address = op_operand(store, 0), *value = op_operand(store, 1);
    Value *place = ir_zeroed_variable(start, address->type, "output");
    Value *held = ir_zeroed_variable(start, value->type, value->name);
    Builder b = builder_replacing(start->module, store);
    ir_store(&b, place, address);
    op_set_operand(store, 0, held);
    end->location = store->location;
    address = ir_load(end, place);
    Builder reached = builder_if_nonzero(end, address);
    ir_store(&reached, address, ir_load(&reached, held));
}

void put_off_final_stores(const Sweep *sweep) {
    FinalStores *finals = sweep->scope->final_stores;
    if (!finals->stores.count)
        return;
    Region *body = sweep->scope->turn->parent;
    Builder start = builder_before(sweep->module, body->first);
    Builder end = builder_at_end(sweep->module, body);
    if (entry_effects(sweep->activity)->has_barrier)
        ir_op(&end, OP_BARRIER, 0, NULL);
    while (finals->stores.count)
        put_off(&start, &end, step_of(sweep, POP(finals->stores))->forward);
}

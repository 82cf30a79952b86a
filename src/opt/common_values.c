// common_values.c: replaces a pure op with an earlier one that is visible and computes the same.
//
// Each bucket of the table is a stack, and leaving a region pops what it pushed.
#include "opt/passes.h"

typedef struct {
    Op **buckets;
    Op **hidden; // By op: what was on top of its bucket before it.
    size_t bucket_count;
    bool changed;
} ValueTable;

// The hash ignores the order of the operands. It uses their addresses, which vary from run to run,
// but that decides only the bucket and never which ops are merged.
static Op **bucket_of(const ValueTable *table, const Op *op) {
    uint64_t hash = op->code + (uintptr_t)op->field;
    for (int i = 0; i < op->operands.count; i++) {
        uint64_t mixed = (uintptr_t)op_operand(op, i) * UINT64_C(0x9E3779B97F4A7C15);
        hash += mixed ^ (mixed >> 29);
    }
    return &table->buckets[hash % table->bucket_count];
}

static bool computes_same(const Op *x, const Op *y) {
    if (x->code != y->code || x->field != y->field || op_result(x)->type != op_result(y)->type)
        return false;
    if (op_info[x->code].is_commutative && op_operand(x, 0) == op_operand(y, 1) &&
        op_operand(x, 1) == op_operand(y, 0))
        return true;
    for (int i = 0; i < x->operands.count; i++)
        if (op_operand(x, i) != op_operand(y, i))
            return false;
    return true;
}

static void merge_or_enter(ValueTable *table, Op *op) {
    Op **bucket = bucket_of(table, op);
    Op *earlier = *bucket;
    while (earlier && !computes_same(earlier, op))
        earlier = table->hidden[earlier->index];
    if (!earlier) {
        table->hidden[op->index] = *bucket;
        *bucket = op;
        return;
    }
    // It stays relaxed only if both were, and is pinned if either was.
    earlier->flags = (earlier->flags & op->flags) | ((earlier->flags | op->flags) & OP_PINNED);
    for (int i = 0; i < op->results.count; i++)
        ir_replace_uses(op->results.items[i], earlier->results.items[i]);
    op_erase(op);
    table->changed = true;
}

static void merge_in_region(ValueTable *table, Region *region) {
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            merge_in_region(table, op->regions[i]);
        if (op_is_pure(op))
            merge_or_enter(table, op);
    }
    if (!region->owner)
        return;
    FOR_EACH_OP_BACKWARD (op, region)
        if (op_is_pure(op))
            *bucket_of(table, op) = table->hidden[op->index];
}

static bool merge_once(Module *module, const Function *function) {
    int op_count = ir_number(function->body).op_count;
    Op **scratch = (Op **)borrow_scratch(module->context, 2 * (size_t)op_count, sizeof(Op *));
    ValueTable table = {
        .buckets = scratch, .hidden = scratch + op_count, .bucket_count = (size_t)op_count};
    merge_in_region(&table, function->body);
    return table.changed;
}

bool merge_common_values(Module *module, Function *function) {
    bool changed = merge_once(module, function);
    if (!forward_memory(module, function))
        return changed;
    merge_once(module, function);
    return true;
}

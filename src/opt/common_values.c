// common_values.c: replaces a pure op with an earlier one that is visible and computes the same.
//
// Each bucket of the table is a stack, and leaving a region pops what it pushed.
#include "opt/passes.h"

typedef struct {
    Op *op;
    uint32_t hash;
    int hidden; // What was on top of its bucket before it.
} VisibleOp;

typedef struct {
    Context *scratch;
    ARRAY(VisibleOp) visible; // In program order, after one that stands for none.
    int *buckets;             // As many as that has capacity, which is a power of two.
    bool changed;
} ValueTable;

// The hash ignores the order of the operands. It uses their addresses, which vary from run to run,
// but that decides only the bucket and never which ops are merged.
static uint32_t hash_of(const Op *op) {
    uint64_t hash = op->code + (uintptr_t)op->field;
    for (int i = 0; i < op->operands.count; i++) {
        uint64_t mixed = (uintptr_t)op_operand(op, i) * UINT64_C(0x9E3779B97F4A7C15);
        hash += mixed ^ (mixed >> 29);
    }
    return (uint32_t)hash;
}

static int *bucket_of(const ValueTable *table, uint32_t hash) {
    return &table->buckets[hash & (uint32_t)(table->visible.capacity - 1)];
}

static void enter(ValueTable *table, Op *op, uint32_t hash) {
    int capacity = table->visible.capacity, first = table->visible.count;
    PUSH(table->scratch, table->visible, ((VisibleOp){.op = op, .hash = hash}));
    if (table->visible.capacity != capacity) {
        table->buckets = NEW_ARRAY(table->scratch, int, table->visible.capacity);
        first = 1;
    }
    for (int i = first; i < table->visible.count; i++) {
        int *bucket = bucket_of(table, table->visible.items[i].hash);
        table->visible.items[i].hidden = *bucket;
        *bucket = i;
    }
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

static Op *find_same(const ValueTable *table, const Op *op, uint32_t hash) {
    const VisibleOp *entry = &table->visible.items[*bucket_of(table, hash)];
    while (entry->op && !(entry->hash == hash && computes_same(entry->op, op)))
        entry = &table->visible.items[entry->hidden];
    return entry->op;
}

static void merge_or_enter(ValueTable *table, Op *op) {
    uint32_t hash = hash_of(op);
    Op *earlier = find_same(table, op, hash);
    if (!earlier) {
        enter(table, op, hash);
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
    int outer_count = table->visible.count;
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            merge_in_region(table, op->regions[i]);
        if (op_is_pure(op))
            merge_or_enter(table, op);
    }
    while (region->owner && table->visible.count > outer_count) {
        VisibleOp entry = POP(table->visible);
        *bucket_of(table, entry.hash) = entry.hidden;
    }
}

static bool merge_once(Module *module, const Function *function) {
    ValueTable table = {.scratch = scratch_open(module->context)};
    enter(&table, NULL, 0);
    merge_in_region(&table, function->body);
    scratch_close(table.scratch);
    return table.changed;
}

bool merge_common_values(Module *module, Function *function) {
    bool changed = merge_once(module, function);
    if (!forward_memory(module, function))
        return changed;
    merge_once(module, function);
    return true;
}

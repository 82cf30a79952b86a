// private_scratch.c: gives a lane or a thread its own copy of a fused loop's scratch memory.
//
// Fusion has shown that no iteration reads what another left in the scratch, and so each finds its
// shadow zero and leaves it so. A zeroed copy will do if nothing outside such loops fills or reads
// the original.
#include "schedule/schedule.h"

#include "ir/clone.h"
#include "opt/fold.h"

#include <math.h>

static bool is_scratch_of(const Op *loop, const Op *allocation) {
    FOR_EACH (const Op *const, source, op_scratch(loop))
        if (op_scratch(allocation).count && *source == op_scratch(allocation).items[0])
            return true;
    return false;
}

static bool neither_fills_nor_reads(const Use *use) {
    const Op *op = use->user;
    switch (op->code) {
    case OP_STORE:
    case OP_FILL:
        return use->position == 0 &&
               (ir_is_integer(op_operand(op, 1), 0) ||
                (ir_is_real(op_operand(op, 1), 0) && !signbit(op_operand(op, 1)->real)));
    case OP_CONVERT:
        return op_result(op)->type->kind == TYPE_BOOL;
    default:
        return op_freed_block(op) || op->code == OP_FORGET || op->code == OP_EQ ||
               op->code == OP_NE;
    }
}

// Whether a branch lets only one of the two run while the block lasts.
static bool is_alternative(const Op *user, const Op *loop, const Op *allocation) {
    const Op *branch = op_enclosing(loop);
    while (branch && !op_contains(branch, user))
        branch = op_enclosing(branch);
    if (!branch || branch->code != OP_IF || branch == user ||
        !op_ancestor_in(user, branch->regions[0]) == !op_ancestor_in(loop, branch->regions[0]))
        return false;
    const Op *outer = op_innermost_loop(branch);
    return !outer || op_contains(outer, allocation);
}

static bool is_used_as_scratch(const ScratchSite *site, const Op *user, const Op *allocation) {
    for (const Op *op = user; op; op = op_enclosing(op)) {
        if (op == site->whole || op == site->loop)
            return true;
        if (is_scratch_of(op, allocation) && !op_contains(op, site->loop))
            return true;
    }
    return is_alternative(user, site->loop, allocation);
}

static bool is_only_scratch(const ScratchSite *site, const Value *pointer, const Op *allocation) {
    FOR_EACH_USE (use, pointer) {
        const Op *op = use->user;
        if (is_used_as_scratch(site, op, allocation))
            continue;
        if (op_moves_pointer(op) ? !is_only_scratch(site, op_result(op), allocation)
                                 : !neither_fills_nor_reads(use))
            return false;
    }
    return true;
}

// ---- Copies ----

// What a block is used as, or null.
static const Type *element_of(const Value *block) {
    if (block->type->element->kind != TYPE_VOID)
        return block->type->element;
    const Op *cast = typing_cast(block);
    const Type *element = cast ? op_result(cast)->type->element : NULL;
    return element && type_size(element) > 0 ? element : NULL;
}

static Value *element_count(Builder *b, const Op *allocation, const Type *element) {
    if (op_storage(allocation) == STORAGE_HEAP)
        return folded_divide_up(b, allocation_bytes(b, allocation), type_size(element));
    Value *count = op_allocated_bytes(allocation).factors[0];
    return count ? count : ir_size(b->module, 1);
}

static Value *zeroed_copy(const ScratchSite *site, Builder *b, const Op *allocation) {
    enum { LARGEST_ON_STACK = 256 };
    const Value *block = op_result(allocation);
    const Type *element = element_of(block);
    const char *name = block->name;
    FOR_EACH_USE (use, block)
        name = name || !op_moves_pointer(use->user) ? name : op_result(use->user)->name;
    name = format(b->module->context, "%s_%s", name ? name : "scratch", site->suffix);
    if (allocation->code == OP_VARIABLE && type_size(element) <= LARGEST_ON_STACK) {
        Value *variable = ir_variable(b, element, name);
        variable->op->scratch = allocation->scratch;
        ir_clear(b, variable);
        return variable;
    }
    Value *copy = folded_take(b, site->tape, element, element_count(b, allocation, element), name);
    copy->op->flags = OP_ZEROED;
    copy->op->scratch = allocation->scratch;
    return ir_convert(b, copy, block->type);
}

static Op *allocation_behind(const Value *pointer) {
    while (pointer->kind == VALUE_RESULT && op_moves_pointer(pointer->op))
        pointer = op_operand(pointer->op, 0);
    return pointer->kind == VALUE_RESULT && op_is_allocation(pointer->op) ? pointer->op : NULL;
}

// The same address in the copy of its block.
static Value *moved_to_copy(const ScratchSite *site, Value *pointer, ValueMap *copies) {
    if (!value_map_find(copies, pointer)) {
        Builder b = builder_before(site->module, site->worker);
        if (op_is_allocation(pointer->op)) {
            value_map_set(copies, pointer, zeroed_copy(site, &b, pointer->op));
        } else {
            moved_to_copy(site, op_operand(pointer->op, 0), copies);
            op_result(clone_op(&b, pointer->op, copies))->name = NULL;
        }
    }
    return value_map_find(copies, pointer);
}

bool is_copyable_scratch(const ScratchSite *site, const Value *pointer) {
    const Op *allocation = allocation_behind(pointer);
    return allocation && is_scratch_of(site->loop, allocation) && allocation->code != OP_REALLOC &&
           element_of(op_result(allocation)) &&
           is_only_scratch(site, op_result(allocation), allocation);
}

static bool needs_copy(const ScratchSite *site, const Value *pointer, const ValueMap *copies) {
    if (!is_pointer(pointer->type) || ir_is_defined_within(pointer, site->whole))
        return false;
    const Op *allocation = allocation_behind(pointer);
    return (allocation && value_map_find(copies, op_result(allocation))) ||
           is_copyable_scratch(site, pointer);
}

void copy_scratch(const ScratchSite *site) {
    ValueMap copies = {.context = site->module->context};
    FOR_EACH_NESTED_OP (op, site->worker->regions[0])
        for (int i = 0; i < op->operands.count; i++)
            if (needs_copy(site, op_operand(op, i), &copies))
                op_set_operand(op, i, moved_to_copy(site, op_operand(op, i), &copies));
}

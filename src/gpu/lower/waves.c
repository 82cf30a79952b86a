// waves.c: lets a batch run on fewer threads than it has items, so that its workspace has a bound.
//
// Each block of the launch does the work of several, one *wave* after another, in the same memory.
#include "gpu/lower/steps.h"
#include "opt/fold.h"

enum { USUAL_BUDGET = 1 << 30, GROUPS_IN_BLOCK = BATCH_BLOCK_SIZE / GROUP_SIZE };

// One block runs whatever it takes. More work never gets a smaller workspace.
static Value *greatest_workspace(Builder *b, Value *group_bytes) {
    Module *module = b->module;
    Value *block_bytes = folded_binary(b, OP_MUL, group_bytes, ir_size(module, GROUPS_IN_BLOCK));
    return folded_maximum(
        b, block_bytes, ir_size(module, module->tape_budget ? module->tape_budget : USUAL_BUDGET));
}

static Value *groups_in_wave(Builder *b, Value *greatest, Value *group_bytes) {
    Value *divisor = folded_maximum(b, group_bytes, ir_size(b->module, 1));
    return ir_named(folded_binary(b, OP_DIV, greatest, divisor), "wave");
}

Value *batch_workspace_bytes(Builder *b, Value *count, Value *group_bytes) {
    Value *greatest = ir_named(greatest_workspace(b, group_bytes), "most");
    Value *groups = ir_named(folded_divide_up(b, count, GROUP_SIZE), "groups");
    Value *fits = ir_binary(b, OP_LE, groups, groups_in_wave(b, greatest, group_bytes));
    return ir_select(b, fits, ir_mul(b, groups, group_bytes), greatest);
}

Value *blocks_in_wave(Builder *b, Value *count, Value *group_bytes) {
    Value *groups = groups_in_wave(b, greatest_workspace(b, group_bytes), group_bytes);
    Value *blocks = folded_binary(b, OP_DIV, groups, ir_size(b->module, GROUPS_IN_BLOCK));
    return folded_minimum(b, blocks, folded_divide_up(b, count, BATCH_BLOCK_SIZE));
}

void run_in_waves(Module *module, Function *kernel, OpList indices) {
    OpList work = {0};
    FOR_EACH_OP (op, kernel->body)
        if (op->code != OP_SHARED && op->code != OP_YIELD)
            PUSH(module->context, work, op);

    Builder b = builder_at_end(module, kernel->body);
    b.location = kernel->location;
    Value *own = ir_launch_value(&b, OP_BLOCK_INDEX, 0),
          *grid = ir_launch_value(&b, OP_GRID_SIZE, 0);
    Value *blocks = folded_divide_up(&b, kernel->body->arguments.items[0], BATCH_BLOCK_SIZE);
    Value *left = ir_sub(&b, ir_convert(&b, blocks, own->type), own);
    Value *waves = ir_div(&b, ir_add(&b, left, folded_offset(&b, grid, -1)), grid);
    Op *loop = ir_for(&b, ir_constant(&b, own, 0), ir_named(waves, "waves"), "wave");

    Builder body = builder_within(&b, loop->regions[0]);
    Value *block = ir_named(ir_add(&body, ir_mul(&body, loop_counter(loop), grid), own), "block");
    FOR_EACH (Op *const, op, work)
        op_move(*op, body.region, body.next);
    FOR_EACH (Op *const, index, indices)
        if (ir_is_integer(op_operand(*index, 0), 0))
            op_replace(*index, block);
    if (region_ops_with(module->context, kernel->body, OP_SHARED).count)
        ir_op(&body, OP_BARRIER, 0, NULL);
}

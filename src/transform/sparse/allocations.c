// allocations.c: gives the pattern's objects, and their shadows, memory that lasts the whole run.
//
// Logs hold the addresses of cells that have to be put back, and a speculative arm must free
// nothing. So the memory comes from the run's tape, unless it is a variable that no log can name.
#include "transform/sparse/walk.h"

static bool is_measured(const PatternWalk *walk, const Op *op) {
    return bitset_intersects(objects_of(walk->sweep, op_result(op)), &walk->structure->measured);
}

static bool may_stay_on_stack(const PatternWalk *walk, const Op *op) {
    const Structure *structure = walk->structure;
    if (op->code != OP_VARIABLE ||
        bitset_intersects(objects_of(walk->sweep, op_result(op)), &structure->undone))
        return false;
    return !has_sets(walk) || !has_shadow(structure->activity, op_result(op)) ||
           (walk->course == COURSE_TAKEN && !is_measured(walk, op));
}

// If anything is resized, each block has its size in the unit before its start. One that is
// looked up has a unit after it, so that a pointer to its end leads into no other.
static Value *take_block(const PatternWalk *walk, Builder *b, const Op *op, Value *bytes,
                         unsigned flags) {
    const Type *unit = type_block_unit(b->module->types);
    Value *header = ir_size(b->module, walk->structure->resizes_blocks);
    Value *extra = ir_size(b->module, header->integer + is_measured(walk, op));
    Value *block = ir_take(b, walk->run.tape, unit, ir_add(b, count_for(b, bytes, unit), extra));
    block->op->flags = flags;
    if (walk->structure->resizes_blocks)
        ir_store(b, ir_convert(b, block, ir_pointer_type(b, TYPE_SIZE)), bytes);
    return ir_convert(b, ir_index(b, block, header), op_result(op)->type);
}

static void move_contents(Builder *b, Value *block, Value *old, Value *old_bytes, Value *bytes) {
    Value *kept = ir_select(b, ir_binary(b, OP_LT, old_bytes, bytes), old_bytes, bytes);
    Builder then = builder_if_nonzero(b, kept);
    ir_op(&then, OP_COPY, 3, (Value *[]){block, old, kept});
}

static Value *requested_bytes(const PatternWalk *walk, Builder *b, const Op *op) {
    ByteCount count = op_allocated_bytes(op);
    Value *bytes = ir_size(b->module, count.unit);
    for (int i = 0; i < COUNT_OF(count.factors) && count.factors[i]; i++)
        bytes =
            ir_mul(b, bytes, ir_convert(b, primal_of(walk->sweep, count.factors[i]), bytes->type));
    return bytes;
}

void walk_allocation(const PatternWalk *walk, Builder *b, const Op *op) {
    Sweep *sweep = walk->sweep;
    Value *source = op_result(op);
    bool is_shadowed = has_sets(walk) && has_shadow(sweep->activity, source);
    if (may_stay_on_stack(walk, op)) {
        if (is_shadowed)
            allocate_stack_object(sweep, b, op, op);
        else
            clone_op(b, op, &sweep->primals);
        return;
    }
    Value *bytes = requested_bytes(walk, b, op);
    Value *block = take_block(walk, b, op, bytes, op->code == OP_CALLOC ? OP_ZEROED : op->flags);
    Value *old = op->code == OP_REALLOC ? op_operand(op, 0) : NULL;
    Value *old_bytes = old ? shadow_block_size(b, primal_of(sweep, old)) : NULL;
    value_map_set(&sweep->primals, source, ir_named(block, source->name));
    if (old)
        move_contents(b, block, primal_of(sweep, old), old_bytes, bytes);
    if (!is_shadowed)
        return;
    Value *shadow = take_block(walk, b, op, bytes, OP_ZEROED);
    set_shadow(sweep, source, shadow);
    if (old && is_decisive(walk->structure, source))
        move_contents(b, shadow, shadow_of(sweep, old), old_bytes, bytes);
    if (is_measured(walk, op))
        declare_shadow(b, walk->run.state, shadow, bytes);
}

void declare_shadow(Builder *b, Value *graph, Value *shadow, Value *bytes) {
    Value *start = ir_convert(b, shadow, ir_pointer_type(b, TYPE_VOID));
    ir_call_helper(b, "adc_declare_shadow", NULL, ARGUMENTS(graph, start, bytes));
}

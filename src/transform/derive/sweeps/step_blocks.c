// step_blocks.c: gives all the iterations of a loop one block, where each would allocate its own.
//
// Memory that the forward sweep allocates has to last until the reverse sweep, so a buffer that
// each step allocates and frees would be kept once for every step, and so would its shadow. Instead
// the sweep allocates it for the first step, and again only when a step needs more:
//
//   for t: p = malloc(n); ...; free(p)   =>   for t: if (n > room) { p = malloc(n); room = n }; ...
//
// The planner already takes the next iteration's stores to overwrite this one's, so it tapes the
// values that it needs, or undoes the stores. The reverse of a store leaves zero in the shadow,
// which is thus clean for the iteration before.
//
// Where a step allocates several blocks in one place, such as the rows of a matrix, it goes through
// a list of them in the same way.
//
// No store stands for the zeros of calloc, so they could not be undone. Such a block is *released*:
// it is allocated and freed as in the source, and only its shadow is reused.
#include "transform/derive/sweeps/sweep.h"

// Smaller variables stay with their iterations, which may then run in lanes.
enum { SMALLEST_REUSED_VARIABLE = 256 };

bool is_worth_reusing(const Op *allocation) {
    if (allocation->code == OP_VARIABLE)
        return type_size(op_result(allocation)->type->element) >= SMALLEST_REUSED_VARIABLE;
    return allocation->code == OP_STACK_ARRAY ||
           (op_storage(allocation) == STORAGE_HEAP && allocation->code != OP_REALLOC);
}

// The outermost loop around the op that is within the scope and runs on one thread, or null.
static const Op *outermost_serial_loop(const Scope *scope, const Op *op) {
    const Op *outermost = NULL;
    while (op->parent != scope->source && !(op_enclosing(op)->flags & OP_WORKSHARED)) {
        op = op_enclosing(op);
        outermost = op_is_loop(op) ? op : outermost;
    }
    return outermost;
}

static bool is_resized(const Sweep *sweep, int object) {
    FOR_EACH (Op *const, op, sweep->activity->program->ops)
        if ((*op)->code == OP_REALLOC && bitset_has(objects_of(sweep, op_operand(*op, 0)), object))
            return true;
    return false;
}

// Whether no block of the object is needed once the loop's next iteration has started.
static bool ends_with_iteration(const Sweep *sweep, const Op *loop, int object) {
    BitSet lasting = objects_outlasting_iteration(sweep->activity->effects, loop);
    return !bitset_has(&lasting, object) && bitset_has(&effects_in(sweep, loop)->writes, object) &&
           !effects_in(sweep, loop)->has_split_rule && !is_resized(sweep, object) &&
           !bitset_has(&sweep->activity->surviving, object) &&
           !object_changes_type(sweep->activity, object);
}

// The innermost loop, up to `outermost`, that the object ends with each iteration of; or null.
static const Op *step_loop_of(const Sweep *sweep, const Op *op, const Op *outermost, int object) {
    for (const Op *loop = op; loop != outermost;) {
        loop = op_innermost_loop(op_enclosing(loop));
        if (ends_with_iteration(sweep, loop, object))
            return loop;
    }
    return NULL;
}

static bool frees_other_blocks(const Sweep *sweep, const Op *op, int object) {
    FOR_EACH_BIT (other, &effects_in(sweep, op)->frees)
        if (other != object && object_at(sweep->activity->points_to, other)->kind != OBJECT_STACK)
            return true;
    return false;
}

// Whether each op that may free the object frees nothing else, and so can be left out.
static bool is_freed_plainly(const Sweep *sweep, const Op *loop, int object) {
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (!op->region_count && bitset_has(&effects_in(sweep, op)->frees, object) &&
            (op->code != OP_FREE || frees_other_blocks(sweep, op, object)))
            return false;
    return true;
}

// A nest of loops may load each cell many times, as a matrix product does. The block itself is then
// less to keep than the values.
static bool is_read_in_nest(const Sweep *sweep, const Op *loop, int object) {
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        const Op *inner = op_innermost_loop(op);
        if (op_is_load(op) && bitset_has(&effects_in(sweep, op)->reads, object) && inner != loop &&
            op_innermost_loop(op_enclosing(inner)) != loop)
            return true;
    }
    return false;
}

// ---- Blocks that grow ----

// What is allocated once for many iterations.
typedef struct {
    const Op *op, *loop; // The allocation, and the loop whose iterations are the steps.
    bool has_primal, has_shadow;
} StepBlock;

// Null where the steps share none.
typedef struct {
    Value *primal, *shadow;
} BlockPair;

// `amount` counts the bytes of a heap block, or the elements of an array.
static BlockPair new_blocks(const Sweep *sweep, Builder *b, StepBlock block, Value *amount) {
    BlockPair blocks = {0};
    const Op *op = block.op;
    if (op->code == OP_STACK_ARRAY) {
        blocks.primal = take_array(sweep, b, op, amount, 0);
    } else if (block.has_primal) {
        blocks.primal = ir_typed(b, OP_MALLOC, op_result(op)->type, 1, &amount);
        ir_op(b, OP_TAPE_FREE, 2, (Value *[]){sweep->scope->tape, blocks.primal});
    }
    if (block.has_shadow && op->code == OP_STACK_ARRAY)
        blocks.shadow = take_array(sweep, b, op, widened(b, amount, sweep->key.width), OP_ZEROED);
    else if (block.has_shadow)
        blocks.shadow = take_heap_shadow(sweep, b, op, amount);
    return blocks;
}

// The addresses of a block's size, of its pointer, and of its shadow's.
typedef struct {
    Value *room, *primal, *shadow;
} BlockSlot;

static BlockSlot only_slot(const Sweep *sweep, Builder *before, const Value *source) {
    const char *name = source->name;
    Value *room = ir_zeroed_variable(before, ir_type(before, TYPE_SIZE),
                                     derived_name(sweep->context, "room", name));
    Value *primal = ir_zeroed_variable(before, source->type, name);
    return (BlockSlot){
        room, primal,
        ir_zeroed_variable(before, source->type, derived_name(sweep->context, "d", name))};
}

static Value *new_slot(const Sweep *sweep, Builder *b, const Type *type) {
    Value *slot = ir_take(b, sweep->scope->tape, type, ir_size(b->module, 1));
    slot->op->flags = OP_ZEROED;
    return slot;
}

// The slots form a list behind an unused head. Each step starts from there, and adds what it lacks.
static BlockSlot next_slot(const Sweep *sweep, Builder *before, Builder *b, StepBlock block) {
    TypeTable *types = sweep->module->types;
    const Type *pointer = op_result(block.op)->type;
    const Type *type = type_new_record(
        types, format(sweep->context, "line_%d_block", block.op->location.line), false);
    const Field *link = record_append(types, type->record, "next", type_pointer(types, type));
    const Field *room = record_append(types, type->record, "room", ir_type(b, TYPE_SIZE));
    const Field *primal = record_append(types, type->record, "memory", pointer);
    const Field *shadow = record_append(types, type->record, "shadow", pointer);

    Value *head = ir_named(new_slot(sweep, before, type), "blocks");
    Value *latest = ir_variable(before, head->type, "block");
    Builder start =
        builder_before(b->module, step_of(sweep, block.loop)->forward->regions[0]->first);
    start = builder_for(&start, block.op);
    ir_store(&start, latest, head);

    Value *next = ir_field(b, ir_load(b, latest), link);
    Builder then = builder_if(b, ir_compare_with_zero(b, OP_EQ, ir_load(b, next)));
    ir_store(&then, next, new_slot(sweep, &then, type));
    Value *slot = ir_load(b, next);
    ir_store(b, latest, slot);
    BlockSlot fields = {.room = ir_field(b, slot, room)};
    fields.primal = ir_field(b, slot, primal);
    fields.shadow = ir_field(b, slot, shadow);
    return fields;
}

// A block at least doubles when it is outgrown, so all the earlier ones add up to less than it.
static BlockPair allocate_on_demand(const Sweep *sweep, Builder *b, StepBlock block, BlockSlot slot,
                                    Value *amount) {
    Value *old = ir_load(b, slot.room);
    Value *is_outgrown = ir_binary(b, OP_GT, amount, old);
    Value *is_missing =
        ir_compare_with_zero(b, OP_EQ, ir_load(b, block.has_primal ? slot.primal : slot.shadow));
    Builder then = builder_if(b, ir_binary(b, OP_OR, is_outgrown, is_missing));
    Value *twice = ir_select(&then, is_missing, amount, ir_add(&then, old, old));
    Value *enough = ir_select(&then, ir_binary(&then, OP_GT, amount, twice), amount, twice);
    BlockPair blocks = new_blocks(sweep, &then, block, enough);
    ir_store(&then, slot.room, enough);
    if (blocks.primal)
        ir_store(&then, slot.primal, blocks.primal);
    if (blocks.shadow)
        ir_store(&then, slot.shadow, blocks.shadow);
    blocks.primal = blocks.primal ? ir_load(b, slot.primal) : NULL;
    blocks.shadow = blocks.shadow ? ir_load(b, slot.shadow) : NULL;
    return blocks;
}

static bool has_constant_size(const Op *allocation) {
    for (int i = 0; i < allocation->operands.count; i++)
        if (!ir_is_constant(op_operand(allocation, i)))
            return false;
    return true;
}

// The copy of the allocation is dead code if its block is reused, but still tells the size.
static void reuse_block(Sweep *sweep, Builder *before, Builder *b, StepBlock block) {
    const Op *op = block.op;
    copy_plainly(sweep, b, op);
    const Op *copy = step_of(sweep, op)->forward;
    bool is_single = block.loop == op_innermost_loop(op);
    bool is_fixed = is_single && has_constant_size(op);
    Builder *sizing = is_fixed ? before : b;
    Value *amount = op->code == OP_STACK_ARRAY
                        ? ir_convert(sizing, op_operand(copy, 0), ir_type(b, TYPE_SIZE))
                        : allocation_bytes(sizing, copy);
    BlockPair blocks;
    if (is_fixed)
        blocks = new_blocks(sweep, before, block, amount);
    else if (is_single)
        blocks =
            allocate_on_demand(sweep, b, block, only_slot(sweep, before, op_result(op)), amount);
    else
        blocks = allocate_on_demand(sweep, b, block, next_slot(sweep, before, b, block), amount);
    if (blocks.primal)
        value_map_set(&sweep->primals, op_result(op), ir_named(blocks.primal, op_result(op)->name));
    if (blocks.shadow)
        set_shadow(sweep, op_result(op), blocks.shadow);
}

// ---- Choosing ----

static bool reuse_heap_block(Sweep *sweep, Builder *before, Builder *b, StepBlock block,
                             int object) {
    const Op *op = block.op, *loop = block.loop;
    block.has_primal = op->code == OP_MALLOC && is_freed_plainly(sweep, loop, object);
    if (op->code == OP_CALLOC && may_hold_pointers(sweep->activity->views, op_result(op)))
        return false;
    if (block.has_primal)
        bitset_add(sweep->context, &sweep->scope->reused, object);
    else if (!is_read_in_nest(sweep, loop, object))
        bitset_add(sweep->context, &sweep->scope->released, object);
    if (!block.has_primal && !block.has_shadow)
        return false;
    step_of(sweep, op)->clears_shadow = op->code == OP_CALLOC;
    reuse_block(sweep, before, b, block);
    return true;
}

// A tape on the stack or on a GPU needs a bound, which a block that grows does not show.
static bool may_reuse(const Sweep *sweep, const Op *op) {
    const Module *module = sweep->module;
    return sweep->scope && !sweep->scope->is_only_run && !sweep->is_forward_mode &&
           sweep->logic->level != OPTIMIZE_PLAIN && module->target.dialect == DIALECT_C &&
           is_worth_reusing(op) && (has_constant_size(op) || !module->is_freestanding);
}

bool reuse_allocation(Sweep *sweep, Builder *b, const Op *op) {
    const Op *outermost = may_reuse(sweep, op) ? outermost_serial_loop(sweep->scope, op) : NULL;
    int object = bitset_next(objects_of(sweep, op_result(op)), 0);
    const Op *loop = outermost ? step_loop_of(sweep, op, outermost, object) : NULL;
    if (!loop || (loop != op_innermost_loop(op) && op_storage(op) != STORAGE_HEAP))
        return false;
    Builder before = builder_before(sweep->module, step_of(sweep, outermost)->forward);
    before = builder_for(&before, op);
    StepBlock block = {op, loop, true, has_shadow(sweep->activity, op_result(op))};
    if (op_storage(op) == STORAGE_HEAP)
        return reuse_heap_block(sweep, &before, b, block, object);
    bitset_add(sweep->context, &sweep->scope->reused, object);
    if (op->code == OP_VARIABLE)
        allocate_stack_object(sweep, &before, op, outermost);
    else
        reuse_block(sweep, &before, b, block);
    return true;
}

bool is_reused_block(const Sweep *sweep, const BitSet *objects) {
    FOR_EACH_BIT (object, objects)
        if (bitset_has(&sweep->scope->reused, object) &&
            object_at(sweep->activity->points_to, object)->kind == OBJECT_HEAP)
            return true;
    return false;
}

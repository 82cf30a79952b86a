// forward_memory.c: replaces a load with the value that its place is known to hold.
//
// The same knowledge removes a store that is overwritten unread, and joins two accumulations to one
// place. Only the latest few places are remembered, which keeps the pass linear.
#include "opt/passes.h"

#include "analysis/memory/alias.h"
#include "ir/builder.h"

enum {
    MOST_KNOWN = 48,
    LARGEST_CROSSED = 1000, // Nothing is remembered across a branch or loop of more ops.
};

typedef struct {
    Place place;
    Value *value;     // What it holds, or null after an accumulation.
    Op *unread;       // The store or accumulation that nothing has seen yet, or null.
    bool is_overlaid; // A store of another type may have reused its bytes.
} KnownCell;

// What is known at one point of a region.
typedef struct {
    KnownCell cells[MOST_KNOWN];
    int count;
} Memory;

typedef struct {
    Module *module;
    Aliases aliases;
    ARRAY(Memory *) spare;
    bool changed;
} Forwarder;

static KnownCell *find_cell(Memory *memory, const Place *place) {
    for (int i = 0; i < memory->count; i++)
        if (is_same_place(&memory->cells[i].place, place))
            return &memory->cells[i];
    return NULL;
}

static void remember(Memory *memory, KnownCell cell) {
    if (memory->count == MOST_KNOWN) {
        memory->count = MOST_KNOWN / 2;
        for (int i = 0; i < memory->count; i++)
            memory->cells[i] = memory->cells[memory->count + i];
    }
    memory->cells[memory->count++] = cell;
}

// Accumulations commute, so another one does not keep the cell's own from being merged with a later
// one.
static bool commutes(const KnownCell *cell, const MemoryEffect *effect) {
    return effect->op->code == OP_ACCUMULATE && op_is_plain(effect->op) && !cell->value &&
           effect->written.type == cell->place.type;
}

static bool survives(Aliases *aliases, KnownCell *cell, const MemoryEffect *effect) {
    if (commutes(cell, effect))
        return cell->unread != NULL;
    if (cell->unread && effect_may_read(aliases, effect, &cell->place))
        cell->unread = NULL;
    if (effect->writes && may_alias(aliases, &effect->written, &cell->place)) {
        cell->unread = NULL;
        cell->is_overlaid = true;
    }
    return (cell->value || cell->unread) && !effect_may_write(aliases, effect, &cell->place);
}

static void apply_effect(Forwarder *forwarder, Memory *memory, const MemoryEffect *effect) {
    int kept = 0;
    for (int i = 0; i < memory->count; i++)
        if (survives(&forwarder->aliases, &memory->cells[i], effect))
            memory->cells[kept++] = memory->cells[i];
    memory->count = kept;
}

static void apply_op(Forwarder *forwarder, Memory *memory, const Op *op) {
    if (!touches_memory(op))
        return;
    MemoryEffect effect = memory_effect(op);
    apply_effect(forwarder, memory, &effect);
}

static void erase(Forwarder *forwarder, Op *op) {
    op_erase(op);
    forwarder->changed = true;
}

static void forward_load(Forwarder *forwarder, Memory *memory, Op *load) {
    MemoryEffect effect = memory_effect(load);
    const KnownCell *cell = find_cell(memory, &effect.read);
    if (cell && cell->value) {
        ir_replace_uses(op_result(load), cell->value);
        erase(forwarder, load);
        return;
    }
    apply_effect(forwarder, memory, &effect);
    remember(memory, (KnownCell){.place = effect.read, .value = op_result(load)});
}

static void forward_store(Forwarder *forwarder, Memory *memory, Op *store) {
    MemoryEffect effect = memory_effect(store);
    KnownCell *cell = find_cell(memory, &effect.written);
    if (cell && !cell->is_overlaid && cell->value == op_operand(store, 1)) {
        erase(forwarder, store);
        return;
    }
    if (cell && cell->unread && cell->unread->parent == store->parent)
        erase(forwarder, cell->unread);
    apply_effect(forwarder, memory, &effect);
    remember(memory,
             (KnownCell){.place = effect.written, .value = op_operand(store, 1), .unread = store});
}

// Merges into this accumulation an earlier store or accumulation to its place that nothing has
// read.
static void forward_accumulate(Forwarder *forwarder, Memory *memory, Op *op) {
    MemoryEffect effect = memory_effect(op);
    KnownCell *cell = find_cell(memory, &effect.written);
    if (cell && cell->unread && cell->unread->parent == op->parent) {
        Builder b = builder_replacing(forwarder->module, op);
        Op *earlier = cell->unread;
        op_set_operand(op, 1, ir_binary(&b, OP_SUM, op_operand(earlier, 1), op_operand(op, 1)));
        op->code = earlier->code;
        erase(forwarder, earlier);
    }
    if (cell)
        *cell = memory->cells[--memory->count];
    effect = memory_effect(op);
    apply_effect(forwarder, memory, &effect);
    Value *value = op->code == OP_STORE ? op_operand(op, 1) : NULL;
    remember(memory, (KnownCell){.place = effect.written, .value = value, .unread = op});
}

static bool is_too_large_to_cross(const Op *owner) {
    int size = 0;
    FOR_EACH_OP_FROM (op, owner)
        if (size++ > LARGEST_CROSSED)
            return true;
    return false;
}

static void apply_nested_effects(Forwarder *forwarder, Memory *memory, const Op *owner) {
    if (memory->count > 0 && is_too_large_to_cross(owner))
        memory->count = 0;
    FOR_EACH_OP_FROM (op, owner) {
        if (memory->count == 0)
            return;
        apply_op(forwarder, memory, op);
    }
}

static void forward_region(Forwarder *forwarder, const Memory *outer, Region *region);

// An arm starts with what was known before it; a loop's body with what no iteration changes.
static void forward_nested(Forwarder *forwarder, Memory *memory, Op *op) {
    if (op_is_loop(op))
        apply_nested_effects(forwarder, memory, op);
    for (int i = 0; i < op->region_count; i++)
        forward_region(forwarder, memory, op->regions[i]);
    if (!op_is_loop(op) && op->next->code != OP_YIELD)
        apply_nested_effects(forwarder, memory, op);
}

static void forward_op(Forwarder *forwarder, Memory *memory, Op *op) {
    bool is_plain = op_is_plain(op);
    if (op->region_count > 0)
        forward_nested(forwarder, memory, op);
    else if (op->code == OP_LOAD && is_plain)
        forward_load(forwarder, memory, op);
    else if (op->code == OP_STORE && is_plain)
        forward_store(forwarder, memory, op);
    else if (op->code == OP_ACCUMULATE && is_plain)
        forward_accumulate(forwarder, memory, op);
    else
        apply_op(forwarder, memory, op);
}

static void forward_region(Forwarder *forwarder, const Memory *outer, Region *region) {
    Context *context = forwarder->aliases.context;
    Memory *memory = forwarder->spare.count > 0 ? POP(forwarder->spare) : NEW(context, Memory);
    memory->count = outer ? outer->count : 0;
    for (int i = 0; i < memory->count; i++)
        memory->cells[i] = outer->cells[i];
    FOR_EACH_OP (op, region)
        forward_op(forwarder, memory, op);
    PUSH(context, forwarder->spare, memory);
}

bool forward_memory(Module *module, Function *function) {
    Context *scratch = scratch_open(module->context);
    Forwarder forwarder = {.module = module, .aliases = {.context = scratch}};
    forward_region(&forwarder, NULL, function->body);
    scratch_close(scratch);
    return forwarder.changed;
}

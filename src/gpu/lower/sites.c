// sites.c: finds a function's allocations, and how many from each can be alive at once.
#include "analysis/memory/points_to.h"
#include "emit/qualifiers.h"
#include "gpu/lower/steps.h"
#include "opt/fold.h"

static bool is_heap_allocation(const Op *op) {
    return op_storage(op) == STORAGE_HEAP && op->code != OP_REALLOC;
}

// ---- What cannot have a buffer ----

static void check_not_kept(Context *context, const PointsTo *points_to, const Value *outside) {
    BitSet objects = reachable_objects(points_to, outside);
    FOR_EACH_BIT (index, &objects) {
        const Op *allocation = object_at(points_to, index)->allocation;
        if (allocation && is_heap_allocation(allocation))
            fail_with_advice(context, allocation->location,
                             "the caller may keep this block, and GPU code has no heap",
                             "have the caller pass the memory in");
    }
}

static void check_freed(Context *context, const PointsTo *points_to, const Op *op) {
    FOR_EACH_BIT (index, pointees(points_to, op_freed_block(op)))
        if (object_at(points_to, index)->argument)
            fail_with_advice(context, op->location,
                             "this may free the caller's memory, and GPU code has no heap",
                             "leave that to the caller");
}

static void check_heap(Module *module, Function *function) {
    const PointsTo *points_to = analyze_points_to(program_of(module, function), false);
    FOR_EACH (Value *const, argument, function->body->arguments)
        check_not_kept(module->context, points_to, *argument);
    for (int i = 0; i < function->body->last->operands.count; i++)
        check_not_kept(module->context, points_to, op_operand(function->body->last, i));
    FOR_EACH_NESTED_OP (op, function->body)
        if (op_freed_block(op))
            check_freed(module->context, points_to, op);
}

static void check_op(Context *context, const Op *op) {
    if (op->code == OP_REALLOC)
        fail_with_advice(context, op->location, "GPU code cannot resize a block",
                         "allocate it once, as large as it may become");
    if (op->code != OP_TAPE_CREATE)
        return;
    FOR_EACH_USE (use, op_result(op)) {
        Opcode code = use->user->code;
        if (code != OP_TAPE_TAKE && code != OP_TAPE_FREE && code != OP_TAPE_CLEAR &&
            code != OP_TAPE_DESTROY)
            fail_with_advice(context, use->user->location,
                             "this keeps a tape on the heap, which GPU code has not",
                             "rules that are split in two passes need a heap; give a vjp rule");
    }
}

// ---- Lifetimes ----

typedef struct {
    Context *context;
    const Op *allocation;
    PointerSet *seen;
    const Op *outermost; // The outermost loop around it that passes it on to another iteration.
    bool is_stored;
    const Op *release; // One that surely frees it, later in its own region.
} Lifetime;

static void follow(Lifetime *life, const Value *pointer, bool is_itself);

static void follow_use(Lifetime *life, const Use *use, bool is_itself) {
    const Op *user = use->user;
    const Op *loop = user->code == OP_YIELD ? op_enclosing(user) : NULL;
    if (loop && op_is_loop(loop) && op_contains(loop, life->allocation) &&
        (!life->outermost || op_contains(loop, life->outermost)))
        life->outermost = loop;
    Destinations destinations = use_destinations(use);
    FOR_EACH (Value *, copy, destinations)
        follow(life, *copy, false);
    if (op_freed_block(user) && is_itself && user->parent == life->allocation->parent) {
        life->release = user;
    } else if (op_is_pure(user) && is_pointer(op_result(user)->type)) {
        follow(life, op_result(user), is_itself && user->code == OP_CONVERT);
    } else {
        life->is_stored |= (user->code == OP_STORE && use->position == 1) ||
                           user->code == OP_CONVERT || user->code == OP_BITCAST;
    }
}

static void follow(Lifetime *life, const Value *pointer, bool is_itself) {
    if (!pointer_set_add(life->context, &life->seen, pointer))
        return;
    FOR_EACH_USE (use, pointer)
        follow_use(life, use, is_itself);
}

// Whether a block that is left to a tape dies when that is next cleared after its allocation.
static bool dies_with_tape(const Op *allocation, const Op *release) {
    const Value *tape = op_operand(release, 0);
    for (const Op *op = allocation; op != release; op = op->next)
        FOR_EACH_USE (use, tape)
            if (use->user->code == OP_TAPE_CLEAR && op_contains(op, use->user))
                return false;
    return op_ancestor_in(allocation, ir_region_of(tape));
}

static void find_scope(Context *context, BufferSite *site, Region *body) {
    Lifetime life = {.context = context, .allocation = site->op};
    if (site->op->code != OP_TAPE_TAKE)
        follow(&life, op_result(site->op), true);
    const Op *taker = site->op->code == OP_TAPE_TAKE ? site->op : life.release;
    if (taker && taker->code == OP_FREE) {
        site->scope = site->op->parent;
    } else if (taker && dies_with_tape(site->op, taker)) {
        site->tape = op_operand(taker, 0);
        site->scope = ir_region_of(site->tape);
    } else {
        site->scope = life.is_stored ? body : (life.outermost ? life.outermost : site->op)->parent;
    }
}

// ---- Counts ----

// A block that is used as bytes, or as several types, is made of longs for their alignment.
static const Type *block_element(const Builder *b, const Value *block) {
    const Type *element = block->type->element;
    FOR_EACH_USE (use, block) {
        const Type *type = use->user->code == OP_CONVERT ? op_result(use->user)->type : NULL;
        if (!type || !is_data_pointer(type) || block->type->element->kind != TYPE_VOID)
            continue;
        if (element->kind != TYPE_VOID && element != type->element)
            return ir_type(b, TYPE_LONG);
        element = type->element;
    }
    bool is_bytes = type_size(element) <= 1 && element->kind != TYPE_BOOL;
    return is_bytes || is_flexible(element) ? ir_type(b, TYPE_LONG) : element;
}

static void find_count(Module *module, BufferSite *site) {
    Builder b = builder_before(module, site->op);
    site->element = block_element(&b, op_result(site->op));
    int64_t size = type_size(site->element);
    Value *bytes = allocation_bytes(&b, site->op);
    site->count = whole_count(&b, bytes, size);
    if (!site->count)
        site->count = folded_divide_up(&b, bytes, size);
}

BufferSiteList find_sites(Module *module, Function *function) {
    BufferSiteList sites = {0};
    bool uses_heap = false;
    FOR_EACH_NESTED_OP (op, function->body) {
        check_op(module->context, op);
        uses_heap |= is_heap_allocation(op) || op_freed_block(op);
        if (is_heap_allocation(op) || op->code == OP_TAPE_TAKE || op->code == OP_STACK_ARRAY)
            PUSH(module->context, sites, (BufferSite){.op = op});
    }
    if (uses_heap)
        check_heap(module, function);
    FOR_EACH (BufferSite, site, sites) {
        find_scope(module->context, site, function->body);
        site->repeats = repeating_loops(module->context, site->op, site->scope, site->tape);
        find_count(module, site);
    }
    return sites;
}

// sums.c: replaces the atomic additions of a block's threads to one cell with a single one.
//
// Each thread adds into a variable for as long as nothing looks at the cell. At a point that the
// whole block reaches, the variables are then added up as a tree in shared memory.
#include "gpu/derive/kernel.h"

#include "analysis/memory/alias.h"
#include "analysis/numbers/numbers.h"
#include "ir/clone.h"
#include "opt/motion.h"

#include <limits.h>

enum { MOST_LEVELS = 8, MOST_SHARED_BYTES = 8192 };

typedef struct {
    OpList sums; // They have one address.
    Value *variable, *shares;
} Total;

// The totals that are added up before one op.
typedef struct {
    Op *next;
    ARRAY(Total) totals;
} Meeting;

typedef struct {
    Module *module;
    const Function *kernel;
    const Variation *variation;
    Aliases aliases;
    bool are_unread;
    ARRAY(Meeting) meetings;
    int64_t bytes; // Of one share of every total.
} BlockReducer;

// ---- Where a sum can be put off to ----

static bool is_harmless(const Op *op) { return op_is_repeatable(op) && !op_may_trap(op); }

static bool can_be_had_after(const Value *value, const Op *owner) {
    return can_recompute(&(Recomputation){owner, is_harmless, NULL}, value, INT_MAX);
}

static bool looks_at(BlockReducer *reducer, const Op *op, const Place *place) {
    if (reducer->are_unread)
        return false;
    MemoryEffectList effects = effects_within(&reducer->aliases, op);
    FOR_EACH (const MemoryEffect, effect, effects) {
        Opcode code = effect->op->code;
        if (code != OP_ACCUMULATE && code != OP_BARRIER && code != OP_FAIL &&
            op_class(effect->op) != CLASS_TAPE &&
            (effect_may_read(&reducer->aliases, effect, place) ||
             effect_may_write(&reducer->aliases, effect, place)))
            return true;
    }
    return false;
}

// The op before which the sum has to be done.
static Op *deadline_of(BlockReducer *reducer, const Op *sum) {
    Value *address = op_operand(sum, 0);
    Place place = whole_place(address);
    for (Op *op = sum->next;;) {
        const Op *owner = op_enclosing(op);
        if (op->next ? looks_at(reducer, op, &place)
                     : !owner || !can_be_had_after(address, owner) ||
                           (op_is_loop(owner) && looks_at(reducer, owner, &place)))
            return op;
        op = op->next ? op->next : owner->next;
    }
}

// Whether a test such as `if (threadIdx.x == 0)` leaves the op to one thread of the block.
static bool is_left_to_one_thread(const BlockReducer *reducer, const Op *op) {
    for (const Region *region = op->parent; region->owner; region = region->owner->parent) {
        const Op *owner = region->owner;
        const Op *test = owner->code == OP_IF ? ir_defined_by(op_operand(owner, 0), OP_EQ) : NULL;
        if (test && region == owner->regions[0] && is_integer(op_operand(test, 0)->type) &&
            (own_control_variation(reducer->variation, owner) & AXES_OF_BLOCK) &&
            !ir_defined_by(op_operand(test, 0), OP_LOAD))
            return true;
    }
    return false;
}

static Meeting *meeting_before(BlockReducer *reducer, Op *next) {
    FOR_EACH (Meeting, meeting, reducer->meetings)
        if (meeting->next == next)
            return meeting;
    PUSH(reducer->module->context, reducer->meetings, ((Meeting){.next = next}));
    return &LAST(reducer->meetings);
}

static Total *total_for(BlockReducer *reducer, Meeting *meeting, const Op *sum) {
    Place place = place_at(op_operand(sum, 0));
    FOR_EACH (Total, total, meeting->totals)
        if (accesses_place(total->sums.items[0], &place))
            return total;
    reducer->bytes += place.size;
    PUSH(reducer->module->context, meeting->totals, ((Total){0}));
    return &LAST(meeting->totals);
}

// A pointer to a thread's own memory looks alike in all of them, but leads to different cells.
static bool is_one_cell_in_block(const Variation *variation, const Value *address) {
    const PointsTo *points_to = variation_points_to(variation);
    FOR_EACH_BIT (object, pointees(points_to, address))
        if (!object_audience(object_at(points_to, object)))
            return false;
    return !(value_variation(variation, address) & AXES_OF_BLOCK);
}

static void consider(BlockReducer *reducer, Op *sum) {
    if (!is_one_cell_in_block(reducer->variation, op_operand(sum, 0)) ||
        is_left_to_one_thread(reducer, sum) || reducer->bytes >= MOST_SHARED_BYTES)
        return;
    Op *deadline = deadline_of(reducer, sum);
    if (control_variation(reducer->variation, deadline->parent) & AXES_OF_BLOCK)
        return;
    Total *total = total_for(reducer, meeting_before(reducer, deadline), sum);
    PUSH(reducer->module->context, total->sums, sum);
}

// ---- Adding up ----

// The threads of a block, and the shares that they have between them.
typedef struct {
    const Meeting *meeting;
    Value *thread, *threads, *width;
    int levels;
} Tree;

static void add_to(Builder *b, Value *cell, Value *amount) {
    ir_store(b, cell, ir_binary(b, OP_SUM, ir_load(b, cell), amount));
}

// Threads that have no share of their own add to one atomically. A loop of turns would need a
// barrier that may be skipped, and each of those doubles the time that PoCL takes to compile a
// kernel.
static void fill_shares(Builder *b, const Tree *tree) {
    Builder first = builder_if(b, ir_binary(b, OP_LT, tree->thread, tree->width));
    FOR_EACH (const Total, total, tree->meeting->totals) {
        Value *share = ir_index(&first, total->shares, tree->thread);
        ir_store(&first, share, ir_load(&first, total->variable));
    }
    ir_op(b, OP_BARRIER, 0, NULL);
    Builder rest = builder_if(b, ir_binary(b, OP_GE, tree->thread, tree->width));
    Value *slot = ir_binary(&rest, OP_REM, tree->thread, tree->width);
    FOR_EACH (const Total, total, tree->meeting->totals) {
        Value *share = ir_index(&rest, total->shares, slot);
        ir_accumulate(&rest, share, ir_load(&rest, total->variable))->flags = OP_ATOMIC;
    }
}

static void fold_shares(Builder *b, const Tree *tree) {
    Value *zero = ir_constant(b, tree->width, 0);
    Op *levels = ir_for(b, zero, ir_constant(b, zero, tree->levels), "level");
    levels->flags = OP_DOWNWARD;
    Builder level = builder_within(b, levels->regions[0]);
    ir_op(&level, OP_BARRIER, 0, NULL);
    Value *half = ir_binary(&level, OP_SHL, ir_constant(b, zero, 1), loop_counter(levels));
    Value *partner = ir_add(&level, tree->thread, half);
    half->name = "distance";
    partner->name = "partner";
    Value *is_lower = ir_binary(&level, OP_LT, tree->thread, half);
    Value *has_partner = ir_binary(&level, OP_LT, partner, tree->threads);
    Builder pair = builder_if(&level, ir_binary(&level, OP_AND, is_lower, has_partner));
    FOR_EACH (const Total, total, tree->meeting->totals) {
        Value *share = ir_index(&pair, total->shares, tree->thread);
        add_to(&pair, share, ir_load(&pair, ir_index(&pair, total->shares, partner)));
    }
}

// The address need not be valid if no thread had anything to add.
static void deliver(Builder *b, const Tree *tree) {
    Builder first =
        builder_if(b, ir_binary(b, OP_EQ, tree->thread, ir_constant(b, tree->thread, 0)));
    FOR_EACH (const Total, total, tree->meeting->totals) {
        Value *sum = ir_named(ir_load(&first, total->shares), "block_sum");
        Builder any = builder_if_nonzero(&first, sum);
        const Op *model = total->sums.items[0];
        ValueMap map = {.context = b->module->context};
        Value *address =
            recompute_outside(&any, op_operand(model, 0), op_ancestor_in(model, b->region), &map);
        ir_accumulate(&any, address, sum)->flags = OP_ATOMIC;
    }
}

static void declare_storage(const BlockReducer *reducer, const Meeting *meeting, Total *total,
                            int levels) {
    Module *module = reducer->module;
    const Type *pointer = op_operand(total->sums.items[0], 0)->type;
    Builder top = builder_before(module, reducer->kernel->body->first);
    Value *count = ir_size(module, INT64_C(1) << levels);
    total->shares = ir_typed(&top, OP_SHARED, pointer, 1, &count);
    total->shares->name = "shares";
    Builder start = builder_before(module, meeting->next->parent->first);
    total->variable = ir_variable(&start, pointer->element, "thread_sum");
    ir_store(&start, total->variable, ir_zero(module, pointer->element));
}

static void hold(const BlockReducer *reducer, const Meeting *meeting, int levels) {
    FOR_EACH (Total, total, meeting->totals)
        declare_storage(reducer, meeting, total, levels);
    Builder b = builder_before(reducer->module, meeting->next);
    b.location = meeting->totals.items[0].sums.items[0]->location;
    Tree tree = {.meeting = meeting, .thread = thread_number(&b), .levels = levels};
    tree.threads = thread_count(&b);
    tree.width = ir_constant(&b, tree.thread, 1 << levels);
    fill_shares(&b, &tree);
    fold_shares(&b, &tree);
    deliver(&b, &tree);
    if (meeting->next != reducer->kernel->body->last)
        ir_op(&b, OP_BARRIER, 0, NULL);
    FOR_EACH (const Total, total, meeting->totals) {
        FOR_EACH (Op *const, sum, total->sums) {
            op_set_operand(*sum, 0, total->variable);
            (*sum)->flags &= ~OP_ATOMIC;
        }
    }
}

bool reduce_in_blocks(Module *module, Function *kernel, OpList sums, bool are_unread) {
    BlockReducer reducer = {.module = module,
                            .are_unread = are_unread,
                            .kernel = kernel,
                            .variation = analyze_variation(module, kernel),
                            .aliases = {.context = module->context}};
    FOR_EACH (Op *const, sum, sums)
        consider(&reducer, *sum);
    int levels = MOST_LEVELS;
    while (levels > 0 && reducer.bytes << levels > MOST_SHARED_BYTES)
        levels--;
    FOR_EACH (const Meeting, meeting, reducer.meetings)
        hold(&reducer, meeting, levels);
    return reducer.meetings.count > 0;
}

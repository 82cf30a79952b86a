// sums.c: replaces the atomic additions of many threads to one cell with a single one.
//
// Each thread adds into a variable for as long as nothing looks at the cell. The threads then
// *meet* to add up their variables. Where a whole block can meet, each warp adds up by shuffles and
// leaves its *share* in shared memory; a target without shuffles builds a tree of shares instead.
// Where only some threads may arrive, or only a row of the block has the same cell, each warp meets
// by itself if all its threads are there.
#include "gpu/derive/kernel.h"

#include "analysis/memory/alias.h"
#include "analysis/numbers/numbers.h"
#include "ir/clone.h"
#include "ir/warp.h"
#include "opt/fold.h"
#include "opt/motion.h"

#include <limits.h>

enum { MOST_LEVELS = 8, MOST_SHARED_BYTES = 8192 };

typedef struct {
    OpList sums; // They have one address.
    Value *variable, *shares;
    bool is_per_row;  // The address differs between the rows of a block.
    bool is_observed; // The kernel may do more to that memory than add to it.
} Total;

// The totals that are added up before one op.
typedef struct {
    Op *next;
    bool is_of_warp;
    ARRAY(Total) totals;
} Meeting;

typedef struct {
    Module *module;
    const Function *kernel;
    const Variation *variation;
    Aliases aliases;
    bool are_unread;
    ARRAY(Meeting) meetings;
    int64_t bytes;   // Of one share of every total.
    bool needs_tree; // Shuffles cannot move one of the totals that a block adds up.
    WarpCensus census;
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

static bool ends_wait(BlockReducer *reducer, const Op *op, const Place *place, bool is_of_warp) {
    return looks_at(reducer, op, place) || (is_of_warp && op_has_barrier(op));
}

// The op before which the sum has to be done. A block's meeting ends with a barrier, and so it may
// be put off past others.
static Op *deadline_of(BlockReducer *reducer, const Op *sum, bool is_of_warp) {
    Value *address = op_operand(sum, 0);
    Place place = whole_place(address);
    for (Op *op = sum->next;;) {
        const Op *owner = op_enclosing(op);
        if (op->next ? ends_wait(reducer, op, &place, is_of_warp)
                     : !owner || !can_be_had_after(address, owner) ||
                           (op_is_loop(owner) && ends_wait(reducer, owner, &place, is_of_warp)))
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

static Meeting *meeting_before(BlockReducer *reducer, Op *next, bool is_of_warp) {
    FOR_EACH (Meeting, meeting, reducer->meetings)
        if (meeting->next == next && meeting->is_of_warp == is_of_warp)
            return meeting;
    PUSH(reducer->module->context, reducer->meetings,
         ((Meeting){.next = next, .is_of_warp = is_of_warp}));
    return &LAST(reducer->meetings);
}

static Total *total_for(BlockReducer *reducer, Meeting *meeting, const Op *sum) {
    Place place = place_at(op_operand(sum, 0));
    FOR_EACH (Total, total, meeting->totals)
        if (accesses_place(total->sums.items[0], &place))
            return total;
    reducer->bytes += meeting->is_of_warp ? 0 : place.size;
    PUSH(reducer->module->context, meeting->totals, ((Total){0}));
    return &LAST(meeting->totals);
}

// A pointer to a thread's own memory looks alike in all of them, but leads to different cells.
static bool is_one_cell_along(const Variation *variation, const Value *address, Axes axes) {
    const PointsTo *points_to = variation_points_to(variation);
    FOR_EACH_BIT (object, pointees(points_to, address))
        if (!object_audience(object_at(points_to, object)))
            return false;
    return !(value_variation(variation, address) & axes);
}

static int warp_size_for(const BlockReducer *reducer, const Op *sum) {
    return summing_warp_size(reducer->module, op_operand(sum, 1)->type);
}

// An atomic addition to shared memory costs a warp less than the barriers of a block's meeting.
static bool join_block(BlockReducer *reducer, Op *sum) {
    const Variation *variation = reducer->variation;
    const Value *address = op_operand(sum, 0);
    bool has_shuffles = warp_size_for(reducer, sum) > 0;
    int64_t fewest_shares = has_shuffles ? LARGEST_BLOCK / NARROW_WARP : 1;
    if (!is_one_cell_along(variation, address, AXES_OF_BLOCK) ||
        reducer->bytes * fewest_shares >= MOST_SHARED_BYTES ||
        (has_shuffles && audience_of(variation, address) == AXES_OF_BLOCK))
        return false;
    Op *deadline = deadline_of(reducer, sum, false);
    if (control_variation(variation, deadline->parent) & AXES_OF_BLOCK)
        return false;
    Total *total = total_for(reducer, meeting_before(reducer, deadline, false), sum);
    PUSH(reducer->module->context, total->sums, sum);
    reducer->needs_tree |= !has_shuffles;
    return true;
}

static void join_warp(BlockReducer *reducer, Op *sum) {
    Value *address = op_operand(sum, 0);
    if (!warp_size_for(reducer, sum) ||
        !is_one_cell_along(reducer->variation, address, AXES_OF_ROW))
        return;
    Op *deadline = deadline_of(reducer, sum, true);
    if (!can_meet_in_warps(reducer->variation, deadline->parent))
        return;
    Total *total = total_for(reducer, meeting_before(reducer, deadline, true), sum);
    PUSH(reducer->module->context, total->sums, sum);
    total->is_per_row = value_variation(reducer->variation, address) & AXES_OF_BLOCK;
    Place place = whole_place(address);
    FOR_EACH_OP (op, reducer->kernel->body)
        total->is_observed = total->is_observed || looks_at(reducer, op, &place);
}

// ---- Totals ----

static void declare_variable(Module *module, const Meeting *meeting, Total *total) {
    const Type *type = op_operand(total->sums.items[0], 1)->type;
    Builder start = builder_before(module, meeting->next->parent->first);
    total->variable = ir_zeroed_variable(&start, type, "thread_sum");
}

static void redirect_sums(const Total *total) {
    FOR_EACH (Op *const, sum, total->sums) {
        op_set_operand(*sum, 0, total->variable);
        (*sum)->flags &= ~(unsigned)CONTENDED_FLAGS;
    }
}

// The address need not be valid if no thread had anything to add.
static void deliver(Builder *b, const Meeting *meeting, const Total *total, Value *sum) {
    Builder any = builder_if_nonzero(b, sum);
    const Op *model = total->sums.items[0];
    ValueMap map = {.context = b->module->context};
    Value *address = recompute_outside(&any, op_operand(model, 0),
                                       op_ancestor_in(model, meeting->next->parent), &map);
    ir_accumulate(&any, address, sum)->flags = OP_ATOMIC;
}

// ---- The meeting of a warp ----

// The greatest power of two that divides both a row of the block and a warp.
static Value *threads_in_one_row(Builder *b, int warp_size) {
    Value *row = size_along(b, 0);
    Value *bits = ir_binary(b, OP_OR, row, ir_constant(b, row, warp_size));
    return ir_named(ir_binary(b, OP_AND, bits, ir_neg(b, bits)), "run");
}

static void wait_in_warp(Builder *b, const Total *total, int warp_size) {
    if (total->is_observed)
        ir_op(b, OP_WARP_BARRIER, 1, (Value *[]){ir_full_mask(b, warp_size)});
}

static void meet_in_warp(BlockReducer *reducer, Builder *b, const Meeting *meeting,
                         const Total *total) {
    int size = reducer->census.size;
    Value *term = ir_load(b, total->variable), *thread = thread_number(b);
    Op *branch = ir_if(b, is_warp_whole(&reducer->census, meeting->next->parent));
    Builder whole = builder_within(b, branch->regions[0]);
    Builder alone = builder_within(b, branch->regions[1]);
    Value *run =
        total->is_per_row ? threads_in_one_row(&whole, size) : ir_constant(b, thread, size);
    Value *sum = sum_over_warp(&whole, term, run);
    Value *rank = ir_binary(&whole, OP_AND, thread, ir_sub(&whole, run, ir_constant(b, run, 1)));
    wait_in_warp(&whole, total, size);
    Builder first = builder_if(&whole, ir_compare_with_zero(&whole, OP_EQ, rank));
    deliver(&first, meeting, total, sum);
    wait_in_warp(&whole, total, size);
    deliver(&alone, meeting, total, term);
}

// ---- The meeting of a block ----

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

// Leaves a share for each warp, and then has the first thread add the others to the first.
static void add_up_warps(Builder *b, const Tree *tree, int warp_size) {
    Value *size = ir_constant(b, tree->thread, warp_size);
    Value *reach = ir_named(ir_sub(b, tree->threads, tree->thread), "threads_left");
    Value *rank = ir_binary(b, OP_REM, tree->thread, size);
    FOR_EACH (const Total, total, tree->meeting->totals) {
        Value *sum = sum_over_warp(b, ir_load(b, total->variable), reach);
        Builder first = builder_if(b, ir_compare_with_zero(b, OP_EQ, rank));
        ir_store(&first, ir_index(&first, total->shares, ir_div(&first, tree->thread, size)), sum);
    }
    ir_op(b, OP_BARRIER, 0, NULL);
    Builder first = builder_if(b, ir_compare_with_zero(b, OP_EQ, tree->thread));
    Value *warps = folded_divide_up(&first, tree->threads, warp_size);
    Op *loop = ir_for(&first, ir_constant(b, warps, 1), warps, "warp");
    Builder body = builder_within(&first, loop->regions[0]);
    FOR_EACH (const Total, total, tree->meeting->totals)
        add_to(&body, total->shares,
               ir_load(&body, ir_index(&body, total->shares, loop_counter(loop))));
}

static int tree_levels(const BlockReducer *reducer) {
    int levels = MOST_LEVELS;
    while (levels > 0 && reducer->bytes << levels > MOST_SHARED_BYTES)
        levels--;
    return levels;
}

static void meet_in_block(const BlockReducer *reducer, Builder *b, const Meeting *meeting) {
    Module *module = reducer->module;
    Tree tree = {.meeting = meeting, .thread = thread_number(b), .levels = tree_levels(reducer)};
    int count = reducer->needs_tree ? 1 << tree.levels : LARGEST_BLOCK / reducer->census.size;
    tree.threads = thread_count(b);
    tree.width = ir_constant(b, tree.thread, count);
    Builder top = builder_before(module, reducer->kernel->body->first);
    FOR_EACH (Total, total, meeting->totals)
        total->shares =
            add_shared(&top, total->variable->type->element, ir_size(module, count), "shares");
    if (reducer->needs_tree) {
        fill_shares(b, &tree);
        fold_shares(b, &tree);
    } else {
        add_up_warps(b, &tree, reducer->census.size);
    }
    Builder first = builder_if(b, ir_compare_with_zero(b, OP_EQ, tree.thread));
    FOR_EACH (const Total, total, meeting->totals)
        deliver(&first, meeting, total, ir_named(ir_load(&first, total->shares), "block_sum"));
    if (meeting->next != reducer->kernel->body->last)
        ir_op(b, OP_BARRIER, 0, NULL);
}

static void hold(BlockReducer *reducer, const Meeting *meeting) {
    FOR_EACH (Total, total, meeting->totals)
        declare_variable(reducer->module, meeting, total);
    Builder b = builder_before(reducer->module, meeting->next);
    b.location = meeting->totals.items[0].sums.items[0]->location;
    if (!meeting->is_of_warp)
        meet_in_block(reducer, &b, meeting);
    FOR_EACH (const Total, total, meeting->totals) {
        if (meeting->is_of_warp)
            meet_in_warp(reducer, &b, meeting, total);
        redirect_sums(total);
    }
}

bool reduce_in_blocks(Module *module, Function *kernel, OpList sums, bool are_unread) {
    BlockReducer reducer = {.module = module,
                            .are_unread = are_unread,
                            .kernel = kernel,
                            .variation = analyze_variation(module, kernel),
                            .aliases = {.context = module->context}};
    reducer.census = start_census(module, kernel, reducer.variation);
    FOR_EACH (Op *const, sum, sums)
        if (!is_left_to_one_thread(&reducer, *sum) && !join_block(&reducer, *sum))
            join_warp(&reducer, *sum);
    FOR_EACH (const Meeting, meeting, reducer.meetings)
        hold(&reducer, meeting);
    return reducer.meetings.count > 0;
}

// scatters.c: has lanes take turns to update an array in which they may share cells.
//
//     for e: t = work(e); y[node[e]] += t        =>        t = work(e), in lanes
//                                                          for each lane: y[node[e]] += t
//
// Two elements of a mesh may share a node, as two faces do in `r[i] -= f; r[i + 1] += f`, and the
// function's own sums keep their order. So all that touches such an array, or depends on what it
// holds, moves to the end of the iteration.
#include "schedule/lanes/draft.h"

#include <stdlib.h>

typedef struct {
    LoopDraft *draft;
    Region *body;
    TouchList touches;
    PointerSet *bases; // Of the arrays whose cells the lanes may share.
    PointerSet *late;  // The ops of the body that have to wait for their turn.
} ScatterSearch;

static bool goes_through_table(const Touch *touch, const Op *loop) {
    Polynomial offset = address_of(touch->pointer).offset;
    FOR_EACH_FACTOR (factor, offset)
        if (ir_is_defined_within(*factor, loop) && !loop_of_counter(*factor))
            return true;
    return false;
}

// Whether a nearby iteration touches the same cell.
static bool is_shared_with_neighbour(const ScatterSearch *search, const Touch *write) {
    Address address = address_of(write->pointer);
    int64_t stride = 0, gap = 0;
    if (!polynomial_as_constant(stride_in(address.offset, search->draft->spread.lanes), &stride) ||
        !stride)
        return false;
    FOR_EACH (const Touch, touch, search->touches) {
        Address other = address_of(touch->pointer);
        if (other.base == address.base && differ_by_constant(other.offset, address.offset, &gap) &&
            gap && gap % stride == 0 && llabs(gap / stride) < search->draft->spread.width)
            return true;
    }
    return false;
}

static bool is_scattered(const ScatterSearch *search, const Touch *touch) {
    return pointer_set_has(search->bases, address_of(touch->pointer).base);
}

static bool uses_late_op(const ScatterSearch *search, const Op *whole) {
    FOR_EACH_OP_FROM (op, whole)
        FOR_EACH (Use *const, use, op->operands)
            if (pointer_set_has(search->late, (*use)->value->op))
                return true;
    return false;
}

// Whether the touch may pass those that followed it.
static bool can_wait(const ScatterSearch *search, const Touch *touch) {
    if (is_scattered(search, touch))
        return true;
    FOR_EACH (const Touch, write, search->touches)
        if (may_conflict(&search->draft->aliases, write, touch))
            return false;
    return touch->kind == TOUCH_READS;
}

static bool find_late_ops(ScatterSearch *search) {
    Context *context = search->draft->module->context;
    FOR_EACH (const Touch, touch, search->touches)
        if (is_scattered(search, touch))
            pointer_set_add(context, &search->late, op_ancestor_in(touch->op, search->body));
    FOR_EACH_OP (op, search->body)
        if (uses_late_op(search, op))
            pointer_set_add(context, &search->late, op);
    FOR_EACH (const Touch, touch, search->touches)
        if (pointer_set_has(search->late, op_ancestor_in(touch->op, search->body)) &&
            !can_wait(search, touch))
            return false;
    return !pointer_set_has(search->late, search->body->last);
}

// Memory of the iteration's own might end before the turn comes.
static bool is_loop_or_manages_memory(const Op *op) {
    return op_is_loop(op) || op_is_allocation(op) || op_freed_block(op) ||
           op_class(op) == CLASS_TAPE;
}

void scatter_in_turn(LoopDraft *draft) {
    Context *context = draft->module->context;
    const Op *groups = draft->spread.groups;
    bool runs_against_lanes = draft->spread.loop->flags & OP_DOWNWARD;
    if (runs_against_lanes || region_find_op(groups->regions[0], is_loop_or_manages_memory))
        return;
    ir_number(draft->spread.function->body);
    ScatterSearch search = {draft, groups->regions[0], touches_within(context, groups),
                            .bases = NULL};
    FOR_EACH (const Touch, touch, search.touches) {
        const Value *base = address_of(touch->pointer).base;
        if (touch->kind == TOUCH_WRITES && !ir_is_defined_within(base, groups) &&
            (goes_through_table(touch, groups) || is_shared_with_neighbour(&search, touch)))
            pointer_set_add(context, &search.bases, base);
    }
    if (!search.bases || !find_late_ops(&search))
        return;
    Builder b = builder_at_end(draft->module, search.body);
    draft->scatters = ir_in_turn(&b);
    Region *turn = draft->scatters->regions[0];
    FOR_EACH_OP (op, search.body)
        if (pointer_set_has(search.late, op))
            op_move(op, turn, turn->last);
}

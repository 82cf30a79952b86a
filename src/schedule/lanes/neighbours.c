// neighbours.c: turns the scatter of a stencil's adjoint into a gather.
//
// Adding lanes at a[i - 1], a[i] and a[i + 1] makes each load wait for a store that it partly
// overlaps. Instead, the addends are shifted onto one window. What is shifted out is carried to the
// next group, and after the last it is added element by element. The loop was made by the
// vectoriser, which has shown that no other pointer in it leads to what these sums write.
#include "schedule/lanes/draft.h"

#include <assert.h>
#include <stdlib.h>

// One ACCUMULATE, and how many elements it lies ahead of the others in the direction of the loop.
typedef struct {
    Op *op;
    int64_t lead;
} Neighbour;

typedef struct {
    Op *loop;
    int direction; // 1 if addresses rise from group to group, or else -1.
    ARRAY(Neighbour) members;
} Window;

// 0 unless each group's lanes follow on from those of the last.
static int direction_of(const Op *sum, const Op *loop) {
    const Type *type = op_operand(sum, 1)->type;
    Address address = address_of(op_operand(sum, 0));
    Polynomial rest;
    int64_t stride = 0;
    if (!is_lanes(type) || ir_is_defined_within(address.base, loop) ||
        !polynomial_as_constant(polynomial_split(address.offset, loop_counter(loop), &rest),
                                &stride) ||
        llabs(stride) != type_size(type) || !polynomial_is_invariant(rest, loop))
        return 0;
    return (stride > 0) == !(loop->flags & OP_DOWNWARD) ? 1 : -1;
}

static bool is_only_added_to(Context *context, const Value *base, const Op *loop) {
    AreaList areas = areas_of(context, touches_within(context, loop));
    FOR_EACH (const Area, area, areas)
        if (area->base == base && area->kinds != TOUCH_SUMS)
            return false;
    return true;
}

static Window window_around(Context *context, Op *first, Op *loop) {
    Window window = {loop, direction_of(first, loop), {0}};
    const Type *type = op_operand(first, 1)->type;
    Address origin = address_of(op_operand(first, 0));
    int64_t size = type_size(lane_type(type)), least = 0, most = 0;
    for (Op *op = first; op && window.direction; op = op->next) {
        if (op->code != OP_ACCUMULATE || op_operand(op, 1)->type != type)
            continue;
        Address address = address_of(op_operand(op, 0));
        int64_t bytes = 0;
        if (address.base != origin.base ||
            !polynomial_as_constant(polynomial_add(address.offset, -1, origin.offset), &bytes) ||
            bytes % size)
            continue;
        int64_t lead = window.direction * bytes / size;
        if (lead - least > lane_count(type) || most - lead > lane_count(type))
            continue;
        least = lead < least ? lead : least;
        most = lead > most ? lead : most;
        PUSH(context, window.members, ((Neighbour){op, lead}));
    }
    bool straddles =
        false; // The lanes of a width never do, and their loops are not the vectoriser's.
    FOR_EACH (Neighbour, member, window.members) {
        member->lead -= least;
        straddles |= member->lead % lane_count(type) != 0;
    }
    if (!straddles || !is_only_added_to(context, origin.base, loop))
        window.members.count = 0;
    return window;
}

// Counts lanes in the direction of the loop.
static int lane_at(const Window *window, const Value *lanes, int64_t position) {
    return (int)(window->direction > 0 ? position : lane_count(lanes->type) - 1 - position);
}

static Value *shifted(Builder *b, const Window *window, Value *previous, Value *current,
                      int64_t lead) {
    int count = lane_count(current->type);
    ValueList scalars = {0};
    for (int lane = 0; lane < count; lane++) {
        int64_t source = lane_at(window, current, lane) - lead;
        PUSH(b->module->context, scalars,
             ir_lane(b, source < 0 ? previous : current,
                     lane_at(window, current, (source + count) % count)));
    }
    return ir_pack(b, scalars);
}

static Value *carry_out_of(Module *module, Op *loop, Value *value, const char *name,
                           Value **previous) {
    Carried carried = loop_add_carried(module, loop, ir_zero(module, value->type), name);
    op_set_operand(loop->regions[0]->last, carried.result->position, value);
    *previous = carried.argument;
    return carried.result;
}

// Adds the lanes that were shifted out of the last group's window, which begins at `start`.
static void add_leftover(Builder *b, const Window *window, Value *start, Value *lanes,
                         int64_t lead) {
    int count = lane_count(lanes->type);
    for (int64_t i = 0; i < lead; i++) {
        Value *cell = ir_index(b, start, ir_int(b, lane_at(window, lanes, count + i)));
        ir_accumulate(b, cell, ir_lane(b, lanes, lane_at(window, lanes, count - lead + i)));
    }
}

// Null stands for zero.
static Value *plus(Builder *b, Value *x, Value *y) {
    if (!x || !y)
        return x ? x : y;
    return ir_binary(b, OP_SUM, x, y);
}

static Value *sum_with_lead(Builder *b, const Window *window, int64_t lead) {
    Value *sum = NULL;
    FOR_EACH (const Neighbour, member, window->members)
        if (member->lead == lead)
            sum = plus(b, sum, op_operand(member->op, 1));
    return sum;
}

static void gather(Module *module, const Window *window) {
    Op *loop = window->loop;
    Builder b = builder_after(module, LAST(window->members).op),
            after = builder_after(module, loop);
    Value *has_run = ir_binary(&after, OP_LT, op_operand(loop, 0), op_operand(loop, 1));
    after = builder_if(&after, has_run);
    Value *anchor = NULL, *total = NULL, *previous = NULL;
    FOR_EACH (const Neighbour, member, window->members)
        anchor = member->lead ? anchor : op_operand(member->op, 0);
    assert(anchor);
    Value *start = ir_cast_pointer(&b, anchor, lane_type(anchor->type->element));
    start = carry_out_of(module, loop, start, "window", &previous);
    for (int64_t lead = 0; lead <= lane_count(anchor->type->element); lead++) {
        Value *addend = sum_with_lead(&b, window, lead);
        if (addend && lead) {
            Value *last = carry_out_of(module, loop, addend, "spill", &previous);
            add_leftover(&after, window, start, last, lead);
            addend = shifted(&b, window, previous, addend, lead);
        }
        total = plus(&b, total, addend);
    }
    FOR_EACH (const Neighbour, member, window->members)
        op_erase(member->op);
    ir_accumulate(&b, anchor, total);
}

bool gather_neighbours(Module *module, Function *function) {
    ir_number(function->body);
    OpList ops = region_ops(module->context, function->body);
    bool changed = false;
    FOR_EACH (Op *const, op, ops) {
        Op *loop = op_enclosing(*op);
        if ((*op)->code != OP_ACCUMULATE || !loop || loop->code != OP_FOR)
            continue;
        Window window = window_around(module->context, *op, loop);
        if (!window.members.count)
            continue;
        gather(module, &window);
        changed = true;
    }
    return changed;
}

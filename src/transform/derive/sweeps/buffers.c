// buffers.c: finds a loop's swapped pointers, and what an iteration reads and writes through each.
#include "transform/derive/sweeps/buffers.h"

#include "analysis/memory/alias.h"

enum { NOT_CARRIED = -1 };

static int carried_position(const Region *body, const Value *value) {
    bool is_argument = value->kind == VALUE_ARGUMENT && value->region == body;
    return is_argument ? value->position - loop_first_argument(body->owner) : NOT_CARRIED;
}

ValueList swap_cycle(Context *context, const Op *loop, int start) {
    ValueList cycle = {0};
    if (!is_data_pointer(loop_carried(loop, start).initial->type))
        return cycle;
    for (int position = start; position >= 0 && cycle.count < loop->results.count;) {
        PUSH(context, cycle, loop_carried(loop, position).initial);
        position = carried_position(loop->regions[0], loop_carried(loop, position).next);
        if (position == start)
            return cycle;
    }
    return (ValueList){0};
}

static BitSet swapped_pointers(Context *context, const Region *body) {
    Aliases aliases = {.context = context};
    BitSet swapped = {0};
    for (int i = 0; i < body->owner->results.count; i++) {
        if (!swap_cycle(context, body->owner, i).count)
            continue;
        Place place = whole_place(loop_carried(body->owner, i).initial);
        FOR_EACH_BIT (earlier, &swapped) {
            Place other = whole_place(loop_carried(body->owner, earlier).initial);
            if (may_alias(&aliases, &place, &other))
                return (BitSet){0};
        }
        bitset_add(context, &swapped, i);
    }
    return swapped;
}

static int buffer_of(const Buffers *buffers, const Op *op) {
    if ((op->code != OP_LOAD && op->code != OP_STORE) || !op_is_plain(op))
        return NOT_CARRIED;
    int position = carried_position(buffers->body, ir_before_moves(op_operand(op, 0)));
    return position >= 0 && bitset_has(&buffers->swapped, position) ? position : NOT_CARRIED;
}

static void add_op(Buffers *buffers, const Op *op) {
    Context *context = buffers->sweep->context;
    int buffer = buffer_of(buffers, op);
    if (buffer != NOT_CARRIED) {
        Reach *reach = op->code == OP_LOAD ? &buffers->read : &buffers->written;
        bitset_add(context, &reach->buffers, buffer);
    } else if (!op->region_count && op->code != OP_YIELD) {
        const Effects *effects = effects_in(buffers->sweep, op);
        bitset_unite(context, &buffers->read.objects, &effects->reads);
        bitset_unite(context, &buffers->written.objects, &effects->clobbers);
    }
}

Buffers find_swapped_buffers(const Sweep *sweep, const Region *body) {
    Buffers buffers = {.sweep = sweep, .body = body};
    if (body->owner && op_is_loop(body->owner))
        buffers.swapped = swapped_pointers(sweep->context, body);
    if (!bitset_is_empty(&buffers.swapped))
        FOR_EACH_NESTED_OP (op, body)
            add_op(&buffers, op);
    return buffers;
}

bool is_out_of_reach(const Buffers *buffers, const Op *access, const Reach *reach) {
    int buffer = bitset_is_empty(&buffers->swapped) ? NOT_CARRIED : buffer_of(buffers, access);
    if (buffer == NOT_CARRIED || bitset_has(&reach->buffers, buffer))
        return false;
    const Effects *effects = effects_in(buffers->sweep, access);
    return !bitset_intersects(&effects->clobbers, &reach->objects) &&
           !bitset_intersects(objects_of(buffers->sweep, op_operand(access, 0)), &reach->objects);
}

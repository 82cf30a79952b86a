// independence.c: checks that no lane touches what another writes, except to add derivatives.
#include "schedule/lanes/draft.h"

static TouchList shared_touches(const LoopDraft *draft, const Shape *shape) {
    TouchList all = touches_within(draft->module->context, draft->spread.groups), shared = {0};
    FOR_EACH (const Touch, touch, all)
        if (!is_interleaved(shape, touch->pointer) &&
            !is_allocated_within(&touch->place, draft->spread.lanes))
            PUSH(draft->module->context, shared, *touch);
    return shared;
}

static bool are_tested_apart(const LoopDraft *draft, const Value *base, const Value *other) {
    int tested = 0;
    FOR_EACH (Value *const, known, draft->overlap.bases)
        tested += *known == base || *known == other;
    return tested == 2;
}

static bool keeps_lanes_apart(const LoopDraft *draft, const Area *area) {
    Runs lanes = iterations_of(draft->module->context, draft->spread.lanes);
    lanes.position = draft->spread.counter;
    lanes.sums_commute = true;
    return pointer_set_has(draft->overlap.partitioned, area->base) ||
           is_independent(distance_within(&lanes, area, TOUCH_ANY));
}

static bool waits_for_turn(const LoopDraft *draft, const Touch *touch) {
    return draft->scatters && op_contains(draft->scatters, touch->op);
}

// A touch of `area` by which one lane may change what another touches of `other`, or null.
static const Touch *find_conflict(LoopDraft *draft, const Area *area, const Area *other) {
    if (are_tested_apart(draft, area->base, other->base))
        return NULL;
    FOR_EACH (const Touch, write, area->touches)
        FOR_EACH (const Touch, touch, other->touches)
            if (may_conflict(&draft->aliases, write, touch) &&
                !(waits_for_turn(draft, write) && waits_for_turn(draft, touch)))
                return area == other && keeps_lanes_apart(draft, area) ? NULL : write;
    return NULL;
}

static const char *describe_memory(Context *context, const Value *pointer) {
    const char *name = NULL;
    for (; is_pointer(pointer->type); pointer = op_operand(pointer->op, 0)) {
        if (pointer->kind == VALUE_GLOBAL)
            name = pointer->global->name;
        else if (pointer->name)
            name = pointer->name;
        if (pointer->kind != VALUE_RESULT || !op_is_pure(pointer->op))
            break;
    }
    return name ? format(context, "'%s'", name) : "memory";
}

const char *memory_obstacle(LoopDraft *draft, const Shape *shape) {
    enum { MOST_TOUCHES = 2000 };
    Context *context = draft->module->context;
    TouchList touches = shared_touches(draft, shape);
    if (touches.count > MOST_TOUCHES)
        return "it is too large";
    AreaList areas = areas_of(context, touches);
    FOR_EACH (const Area, area, areas) {
        FOR_EACH (const Area, other, areas) {
            const Touch *write = find_conflict(draft, area, other);
            if (write)
                return format(context, "%s may pass values between iterations",
                              describe_memory(context, write->pointer));
        }
    }
    return NULL;
}

static bool may_write(LoopDraft *draft, Op *op, const Touch *read) {

    TouchList touches = {0};
    add_touches(draft->module->context, &touches, op);
    FOR_EACH (const Touch, touch, touches)
        if (may_conflict(&draft->aliases, touch, read) &&
            !are_tested_apart(draft, address_of(touch->pointer).base,
                              address_of(read->pointer).base))
            return true;
    return op->code == OP_CALL;
}

bool is_unwritten_since(LoopDraft *draft, const Op *first, const Op *load) {
    TouchList reads = {0};
    add_touches(draft->module->context, &reads, (Op *)load);
    const Op *end = op_ancestor_in(load, first->parent)->next;
    for (const Op *op = first; op != end; op = op_next_nested(op, first->parent))
        if (!op || may_write(draft, (Op *)op, reads.items))
            return false;
    return !(load->flags & OP_VOLATILE);
}

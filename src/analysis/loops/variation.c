// variation.c: spreads the axes of the indices through values, control and each thread's memory.
//
// Threads that load one cell between the same two barriers get one value, or else they would race.
#include "analysis/loops/variation.h"

struct Variation {
    const PointsTo *points_to;
    Axes *values;    // By index.
    Axes *audiences; // By object.
    Axes *contents;  // By object; for those that a thread has to itself.
    bool has_grown;
};

Axes axis_of(const Value *value) {
    bool is_block = ir_defined_by(value, OP_BLOCK_INDEX);
    if (!is_block && !ir_defined_by(value, OP_THREAD_INDEX))
        return AXES_NONE;
    return 1U << (op_operand(value->op, 0)->integer + (is_block ? AXIS_COUNT : 0));
}

Axes axes_read_by(const Function *kernel) {
    Axes axes = AXES_NONE;
    FOR_EACH_NESTED_OP (op, kernel->body)
        if (op->results.count)
            axes |= axis_of(op_result(op));
    return axes;
}

// ---- Answers ----

const PointsTo *variation_points_to(const Variation *variation) { return variation->points_to; }

Axes value_variation(const Variation *variation, const Value *value) {
    return ir_is_constant(value) ? AXES_NONE : variation->values[value->index];
}

Axes own_control_variation(const Variation *variation, const Op *owner) {
    if (owner->code == OP_LOOP)
        return value_variation(variation, loop_condition(owner));
    Axes axes = value_variation(variation, op_operand(owner, 0));
    return owner->code == OP_FOR ? axes | value_variation(variation, op_operand(owner, 1)) : axes;
}

Axes control_variation(const Variation *variation, const Region *region) {
    Axes axes = AXES_NONE;
    for (const Op *owner = region->owner; owner; owner = op_enclosing(owner))
        axes |= own_control_variation(variation, owner);
    return axes;
}

Axes audience_of(const Variation *variation, const Value *pointer) {
    const BitSet *objects = pointees(variation->points_to, pointer);
    Axes axes = bitset_is_empty(objects) ? AXES_ALL : AXES_NONE;
    FOR_EACH_BIT (object, objects)
        axes |= variation->audiences[object];
    return axes;
}

// ---- Memory ----

Axes object_audience(const Object *object) {
    if (object->allocation)
        return object->allocation->code == OP_SHARED ? AXES_OF_BLOCK : AXES_NONE;
    bool is_copy = object->kind == OBJECT_ARGUMENT && object->argument->declared &&
                   is_aggregate(object->argument->declared);
    return is_copy ? AXES_NONE : AXES_ALL;
}

// A thread's own memory is no longer so once others can find a pointer to it.
static void find_audiences(Context *context, Variation *variation) {
    BitSet published = {0};
    for (int i = 0; i < object_count(variation->points_to); i++) {
        const Object *object = object_at(variation->points_to, i);
        variation->audiences[i] = object_audience(object);
        if (variation->audiences[i] && i != FOREIGN_OBJECT)
            bitset_unite(context, &published, &object->contents);
    }
    close_over_contents(variation->points_to, &published);
    FOR_EACH_BIT (object, &published)
        if (!variation->audiences[object])
            variation->audiences[object] = AXES_ALL;
}

static void widen(Variation *variation, Axes *axes, Axes more) {
    variation->has_grown |= (more & ~*axes) != 0;
    *axes |= more;
}

static Axes contents_of(const Variation *variation, const Value *pointer) {
    Axes axes = AXES_NONE;
    FOR_EACH_BIT (object, pointees(variation->points_to, pointer)) {
        Axes audience = variation->audiences[object];
        axes |= audience ? AXES_ALL & ~audience : variation->contents[object];
    }
    return axes;
}

static void write_through(Variation *variation, const Value *pointer, Axes axes) {
    FOR_EACH_BIT (object, pointees(variation->points_to, pointer))
        widen(variation, &variation->contents[object], axes);
}

// ---- Spreading ----

static void vary(Variation *variation, const Value *value, Axes axes) {
    widen(variation, &variation->values[value->index], axes);
}

static Axes operand_variation(const Variation *variation, const Op *op) {
    Axes axes = AXES_NONE;
    for (int i = 0; i < op->operands.count; i++)
        axes |= value_variation(variation, op_operand(op, i));
    return axes;
}

// The threads that are still in a loop agree on as much as they started with.
static void spread_through_loop(Variation *variation, const Op *loop, Axes exit) {
    if (loop->code == OP_FOR)
        vary(variation, loop_counter(loop), exit);
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        Axes axes =
            value_variation(variation, carried.initial) | value_variation(variation, carried.next);
        vary(variation, carried.argument, axes);
        vary(variation, carried.result, axes | exit);
    }
}

static void spread_through_control(Variation *variation, const Op *op) {
    Axes own = own_control_variation(variation, op);
    if (op_is_loop(op)) {
        spread_through_loop(variation, op, own);
        return;
    }
    FOR_EACH (Value *const, result, op->results)
        for (int i = 0; i < op->region_count; i++)
            vary(variation, *result,
                 own | value_variation(variation, op_yielded(op, i, (*result)->position)));
}

static Axes spread_through_call(Variation *variation, const Op *call) {
    Axes axes = AXES_NONE;
    for (int i = 1; i < call->operands.count; i++) {
        if (!is_pointer(op_operand(call, i)->type))
            continue;
        BitSet reached = reachable_objects(variation->points_to, op_operand(call, i));
        FOR_EACH_BIT (object, &reached)
            widen(variation, &variation->contents[object], AXES_ALL);
        axes = AXES_ALL;
    }
    return axes;
}

static void spread(Variation *variation, const Op *op) {
    Axes axes = operand_variation(variation, op);
    if (op_loaded_pointer(op))
        axes |= contents_of(variation, op_loaded_pointer(op));
    else if (op->code == OP_FETCH_ADD || op->code == OP_REALLOC)
        axes = AXES_ALL;
    else if (op->code == OP_CALL)
        axes |= spread_through_call(variation, op);
    else if (op->code == OP_BALLOT || (op_is_shuffle(op) && (axes & AXES_OF_BLOCK)))
        axes |= AXES_OF_BLOCK | control_variation(variation, op->parent);
    if (op_class(op) == CLASS_MEMORY && op->operands.count > 1)
        write_through(variation, op_operand(op, 0),
                      axes | control_variation(variation, op->parent));
    FOR_EACH (Value *const, result, op->results)
        vary(variation, *result, axes | axis_of(*result));
}

const Variation *analyze_variation(Module *module, Function *kernel) {
    Context *context = module->context;
    const Program *program = program_of(module, kernel);
    Variation *variation = NEW(context, Variation);
    variation->points_to = analyze_points_to(program, false);
    variation->values = NEW_ARRAY(context, Axes, program->values.count);
    variation->audiences = NEW_ARRAY(context, Axes, object_count(variation->points_to));
    variation->contents = NEW_ARRAY(context, Axes, object_count(variation->points_to));
    find_audiences(context, variation);
    for (variation->has_grown = true; variation->has_grown;) {
        variation->has_grown = false;
        FOR_EACH_NESTED_OP (op, kernel->body)
            (op->region_count ? spread_through_control : spread)(variation, op);
    }
    return variation;
}

// ---- Barriers ----

bool op_has_barrier(const Op *op) { return op_find_from(op, op_is_barrier); }

bool waits_for_block(const Op *op) { return op_find_from(op, op_is_block_barrier); }

// Walks out from the op, forward or backward, until it meets `limit` or an op that holds that.
static bool meets_barrier(const Op *op, bool is_forward, const Op *limit) {
    while (op && !op_contains(op, limit)) {
        if (op->code == OP_BARRIER)
            return true;
        const Op *neighbour = is_forward ? op->next : op->previous;
        op = neighbour ? neighbour : op_enclosing(op);
    }
    return false;
}

bool passes_barrier_within(const Op *op, const Op *loop) {
    return meets_barrier(op, true, loop) || meets_barrier(op, false, loop);
}

bool barrier_separates(const Op *first, const Op *second) {
    if (second->index < first->index)
        return barrier_separates(second, first);
    if (!meets_barrier(first, true, second) && !meets_barrier(second, false, first))
        return false;
    const Op *loop = op_enclosing(first);
    while (loop && !(op_is_loop(loop) && op_contains(loop, second)))
        loop = op_enclosing(loop);
    return !loop || meets_barrier(second, true, loop) || meets_barrier(first, false, loop);
}

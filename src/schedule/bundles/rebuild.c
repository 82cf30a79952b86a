// rebuild.c: copies a loop, with a vector op for each bundle that is computed.
//
// Ops with effects keep their order. All else is built when something first asks for it, in the
// region that it was in. A scalar is taken from its bundle's vector if that can be built by then,
// and otherwise computed as before. So no bundle can be wrong, not even one that needs itself.
#include "schedule/bundles/bundle.h"

#include "opt/motion.h"

// A region that is being copied. The outermost stands for all that is before the loop.
typedef struct Frame {
    const Region *source;
    Builder b;
    const Op *barrier; // The next op that may never return; nothing after it can be built yet.
    struct Frame *outer;
} Frame;

typedef struct {
    Value *value;  // Null until it is built.
    int failed_at; // The step at which it could not be, or was begun.
} Built;

typedef struct {
    const Bundling *bundling;
    Frame *frame;
    ValueMap scalars;
    PointerMap *built;  // By bundle, or by op.
    PointerSet *steady; // The loads whose memory the loop leaves alone.
    int step;           // It counts the ops with effects, from 1.
} Rebuilder;

static Built *built_for(Rebuilder *rebuilder, const void *key) {
    Built *built = pointer_map_find(rebuilder->built, key);
    if (!built) {
        built = NEW(rebuilder->bundling->context, Built);
        pointer_map_set(rebuilder->bundling->context, &rebuilder->built, key, built);
    }
    return built;
}

// The innermost frame in which one of the values is defined.
static Frame *frame_of(const Rebuilder *rebuilder, Value *const *values, int count) {
    Frame *frame = rebuilder->frame;
    for (; frame->outer; frame = frame->outer)
        for (int i = 0; i < count; i++)
            if (ir_region_of(values[i]) == frame->source)
                return frame;
    return frame;
}

static bool is_movable(const Rebuilder *rebuilder, const Op *op) {
    return op_is_pure(op) || pointer_set_has(rebuilder->steady, op);
}

static bool may_run_now(const Frame *frame, const Op *op) {
    return op->index < frame->barrier->index;
}

static const Type *vector_type(const Builder *b, const ScalarBundle *bundle) {
    int count = bundle->scalars.count <= LARGEST_BUNDLE / 2 ? LARGEST_BUNDLE / 2 : LARGEST_BUNDLE;
    return type_lanes(b->module->types, bundle->scalars.items[0]->type, count);
}

// What the scalars' names start with, such as `p_2` for p_2_0 and p_2_1.
static const char *vector_name(Context *context, const ScalarBundle *bundle) {
    const char *first = bundle->scalars.items[0]->name, *last = LAST(bundle->scalars)->name;
    int length = 0;
    for (int i = 0; first && last && first[i] == last[i]; i++) {
        if (!first[i])
            return first;
        length = first[i] == '_' ? i : length;
    }
    return length ? format(context, "%.*s", length, first) : NULL;
}

// ---- On demand. These give null if it is too early. ----

static Value *scalar_for(Rebuilder *rebuilder, Value *scalar);
static Value *vector_for(Rebuilder *rebuilder, const ScalarBundle *bundle);

// Spare lanes repeat others, and so raise no exception that the loop did not.
static Value *gather(Rebuilder *rebuilder, const ScalarBundle *bundle) {
    const Scalars *scalars = &bundle->scalars;
    Builder *b = &frame_of(rebuilder, scalars->items, scalars->count)->b;
    Value *lanes[LARGEST_BUNDLE] = {0};
    int count = lane_count(vector_type(b, bundle));
    for (int lane = 0; lane < count; lane++) {
        lanes[lane] = lane < scalars->count ? scalar_for(rebuilder, scalars->items[lane])
                                            : lanes[lane - 2 + scalars->count % 2];
        if (!lanes[lane])
            return NULL;
    }
    return is_uniform(scalars) ? ir_splat(b, lanes[0], count)
                               : ir_pack(b, (ValueList){.items = lanes, .count = count});
}

static Value *compute(Rebuilder *rebuilder, const ScalarBundle *bundle) {
    const Op *model = bundle->scalars.items[0]->op;
    Frame *frame = frame_of(rebuilder, bundle->scalars.items, 1);
    FOR_EACH (Value *const, scalar, bundle->scalars)
        if (model->code == OP_IF || !may_run_now(frame, (*scalar)->op))
            return NULL;
    Value *operands[COUNT_OF(bundle->inputs)] = {0};
    for (int i = 0; i < model->operands.count; i++) {
        operands[i] = model->code == OP_SELECT && i == 0
                          ? scalar_for(rebuilder, op_operand(model, 0))
                          : vector_for(rebuilder, bundle->inputs[i]);
        if (!operands[i])
            return NULL;
    }
    Builder b = frame->b;
    b.location = model->location;
    Value *vector = model->code == OP_SELECT
                        ? ir_select(&b, operands[0], operands[1], operands[2])
                        : op_result(ir_op(&b, model->code, model->operands.count, operands));
    vector->op->flags = model->flags;
    return ir_named(vector, vector_name(b.module->context, bundle));
}

static Value *vector_for(Rebuilder *rebuilder, const ScalarBundle *bundle) {
    Built *built = built_for(rebuilder, bundle);
    if (built->value || built->failed_at == rebuilder->step)
        return built->value;
    built->failed_at = rebuilder->step;
    return built->value = (bundle->is_computed ? compute : gather)(rebuilder, bundle);
}

static bool build_operands(Rebuilder *rebuilder, const Op *op) {
    for (int i = 0; i < op->operands.count; i++)
        if (!scalar_for(rebuilder, op_operand(op, i)))
            return false;
    return true;
}

static void build_scalar_op(Rebuilder *rebuilder, Frame *frame, const Op *op) {
    Built *built = built_for(rebuilder, op);
    if (built->failed_at == rebuilder->step || !is_movable(rebuilder, op) ||
        !may_run_now(frame, op))
        return;
    if (!build_operands(rebuilder, op))
        built->failed_at = rebuilder->step;
    else if (!value_map_find(&rebuilder->scalars, op_result(op)))
        clone_op(&frame->b, op, &rebuilder->scalars);
}

static Value *scalar_for(Rebuilder *rebuilder, Value *scalar) {
    if (!ir_is_defined_within(scalar, rebuilder->bundling->loop))
        return scalar;
    if (value_map_find(&rebuilder->scalars, scalar))
        return value_map_find(&rebuilder->scalars, scalar);
    Frame *frame = frame_of(rebuilder, &scalar, 1);
    const ScalarBundle *owner = owner_of(rebuilder->bundling, scalar);
    Value *vector = owner ? vector_for(rebuilder, owner) : NULL;
    if (vector)
        value_map_set(&rebuilder->scalars, scalar,
                      ir_lane(&frame->b, vector, lane_of_scalar(owner, scalar)));
    else if (!value_map_find(&rebuilder->scalars, scalar))
        build_scalar_op(rebuilder, frame, scalar->op);
    return value_map_find(&rebuilder->scalars, scalar);
}

// ---- In order ----

// For an op with effects, all of whose operands came before it.
static Value *vector_now(Rebuilder *rebuilder, const ScalarBundle *bundle) {
    Value *vector = vector_for(rebuilder, bundle);
    return vector ? vector : gather(rebuilder, bundle);
}

// What goes in one place of the loop or the IF: the scalar, or if it has a bundle, that input of
// it. Null for all lanes but the first.
static Value *passed_for(Rebuilder *rebuilder, const Value *target, int input, Value *scalar) {
    const ScalarBundle *owner = owner_of(rebuilder->bundling, target);
    if (!owner)
        return scalar_for(rebuilder, scalar);
    return owner->scalars.items[0] == target ? vector_now(rebuilder, owner->inputs[input]) : NULL;
}

static void define(Rebuilder *rebuilder, const Value *target, Value *value) {
    const ScalarBundle *owner = owner_of(rebuilder->bundling, target);
    if (owner)
        built_for(rebuilder, owner)->value = value;
    else
        value_map_set(&rebuilder->scalars, target, value);
    value->name = owner ? vector_name(rebuilder->frame->b.module->context, owner) : target->name;
}

static void rebuild_ops(Rebuilder *rebuilder);

static void rebuild_branch(Rebuilder *rebuilder, const Op *branch) {
    Frame *frame = rebuilder->frame;
    Op *copy = ir_if(&frame->b, scalar_for(rebuilder, op_operand(branch, 0)));
    copy->location = branch->location;
    copy->flags = branch->flags;
    frame->b.next = copy;
    ValueList yielded[2] = {{0}, {0}};
    for (int arm = 0; arm < 2; arm++) {
        Frame inner = {branch->regions[arm], builder_within(&frame->b, copy->regions[arm]),
                       .outer = frame};
        rebuilder->frame = &inner;
        rebuild_ops(rebuilder);
        FOR_EACH (Value *const, result, branch->results) {
            Value *value =
                passed_for(rebuilder, *result, arm, op_yielded(branch, arm, (*result)->position));
            PUSH(rebuilder->bundling->context, yielded[arm], value);
        }
        rebuilder->frame = frame;
    }
    frame->b.next = copy->next;
    for (int i = 0; i < yielded[0].count; i++)
        if (yielded[0].items[i])
            define(rebuilder, branch->results.items[i],
                   ir_if_result(frame->b.module, copy, yielded[0].items[i], yielded[1].items[i]));
}

static void copy_whole(Rebuilder *rebuilder, const Op *whole) {
    FOR_EACH_OP_FROM (op, whole)
        for (int i = 0; i < op->operands.count; i++)
            if (!ir_is_defined_within(op_operand(op, i), whole))
                scalar_for(rebuilder, op_operand(op, i));
    clone_op(&rebuilder->frame->b, whole, &rebuilder->scalars);
}

static bool is_volatile(const Op *op) { return op->flags & OP_VOLATILE; }

static const Op *next_barrier(const Op *op) {
    while (op->next && !may_exit(op) && !is_volatile(op))
        op = op->next;
    return op;
}

static void rebuild_ops(Rebuilder *rebuilder) {
    Frame *frame = rebuilder->frame;
    FOR_EACH_OP (op, frame->source) {
        if (!frame->barrier || frame->barrier->index < op->index)
            frame->barrier = next_barrier(op);
        rebuilder->step++;
        if (op->code == OP_IF)
            rebuild_branch(rebuilder, op);
        else if (op->code != OP_YIELD && !is_movable(rebuilder, op))
            copy_whole(rebuilder, op);
    }
}

// ---- The loop ----

static bool is_left_alone(Aliases *aliases, MemoryEffectList effects, const Op *load) {
    Place place = place_at(op_operand(load, 0));
    FOR_EACH (const MemoryEffect, effect, effects)
        if (effect_may_overwrite(aliases, effect, &place))
            return false;
    return true;
}

static PointerSet *steady_loads(Context *context, const Op *loop) {
    Aliases aliases = {.context = context};
    MemoryEffectList effects = effects_within(&aliases, loop);
    PointerSet *loads = NULL;
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op->code == OP_LOAD && op_is_plain(op) && is_left_alone(&aliases, effects, op))
            pointer_set_add(context, &loads, op);
    return loads;
}

static Op *open_loop(Rebuilder *rebuilder) {
    const Op *loop = rebuilder->bundling->loop;
    Builder *b = &rebuilder->frame->b;
    Op *copy = loop->code == OP_LOOP ? ir_loop(b)
                                     : ir_for_like(b, loop, op_operand(loop, 0),
                                                   op_operand(loop, 1), &rebuilder->scalars);
    copy->flags = loop->flags;
    copy->scratch = loop->scratch;
    b->next = copy;
    for (int i = 0; i < loop->results.count; i++) {
        Carried old = loop_carried(loop, i);
        Value *initial = passed_for(rebuilder, old.argument, 0, old.initial);
        if (initial)
            define(rebuilder, old.argument,
                   loop_add_carried(b->module, copy, initial, NULL).argument);
    }
    return copy;
}

// Gives the position in the copy of what the loop carries as that argument.
static int new_position(Rebuilder *rebuilder, const Op *copy, const Value *argument) {
    const ScalarBundle *owner = owner_of(rebuilder->bundling, argument);
    const Value *image =
        owner ? built_for(rebuilder, owner)->value : value_map_find(&rebuilder->scalars, argument);
    return image->position - loop_first_argument(copy);
}

static void close_loop(Rebuilder *rebuilder, Op *copy) {
    const Op *loop = rebuilder->bundling->loop;
    for (int i = 0; i < loop->results.count; i++) {
        Carried old = loop_carried(loop, i);
        Value *next = passed_for(rebuilder, old.argument, 1, old.next);
        if (next)
            op_set_operand(copy->regions[0]->last, new_position(rebuilder, copy, old.argument),
                           next);
    }
    if (loop->code == OP_LOOP)
        loop_set_condition(copy, scalar_for(rebuilder, loop_condition(loop)));
}

Op *rebuild_loop(Builder *b, const Bundling *bundling, ValueList *results) {
    const Op *loop = bundling->loop;
    Frame before = {.b = *b};
    Rebuilder rebuilder = {bundling, &before, .scalars = {.context = bundling->context},
                           .steady = steady_loads(bundling->context, loop), .step = 1};
    Op *copy = open_loop(&rebuilder);
    Frame body = {loop->regions[0], builder_within(b, copy->regions[0]), .outer = &before};
    rebuilder.frame = &body;
    rebuild_ops(&rebuilder);
    close_loop(&rebuilder, copy);
    for (int i = 0; i < loop->results.count; i++) {
        const Value *argument = loop_carried(loop, i).argument;
        const ScalarBundle *owner = owner_of(bundling, argument);
        Value *result = copy->results.items[new_position(&rebuilder, copy, argument)];
        result = owner ? ir_lane(b, result, lane_of_scalar(owner, argument)) : result;
        PUSH(bundling->context, *results, result);
    }
    return copy;
}

// state.c: finds the memory that a loop's iterations depend on, and copies it.
#include "transform/derive/sweeps/state.h"

#include "transform/derive/cells.h"
#include "transform/derive/sweeps/buffers.h"
#include "transform/derive/sweeps/extents.h"

static void add_hindrance(LoopState *state, const char *reason, const char *advice,
                          const char *option) {
    PUSH(state->sweep->context, state->hindrances, ((Hindrance){reason, advice, option}));
}

// ---- Whether it can run again ----

bool only_prints(const Op *op) {
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    return callee && !callee->body && (call_traits(op) & CALL_PRINTS) &&
           !(op->results.count && op_result(op)->uses);
}

// What an iteration does when it runs again. Code that ends the program has no part in that, as it
// was not reached the first time. What the loop itself prints is left out.
typedef struct {
    Effects effects;
    const Op *side_effect; // One that would happen again, or null.
    PointerSet *callees;   // Those whose bodies have been added.
} Replay;

// A rule that takes the whole call runs its function again anyway.
static bool calls_pure_rule(const Op *op) {
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    if (!callee || !callee->rules || !callee->rules->is_scalar)
        return false;
    bool takes_numbers = !callee->body && !callee->refusal && !callee->rules->first_pass;
    for (int i = 1; i < op->operands.count; i++)
        takes_numbers &= !is_pointer(op_operand(op, i)->type);
    return (call_traits(op) & CALL_WRITES_NOTHING) || takes_numbers;
}

static void add_to_replay(const Sweep *sweep, Replay *replay, const Region *region, int depth) {
    enum { DEEPEST_CALL = 16 };
    FOR_EACH_OP (op, region)
        if (op_ends_program(op))
            return;
    for (const Op *op = region->first; op != region->last; op = op->next) {
        if ((depth == 0 && only_prints(op)) || op_counts_threads(op))
            continue;
        const Effects *effects = effects_in(sweep, op);
        const Function *callee = depth < DEEPEST_CALL ? defined_callee(op) : NULL;
        if (calls_pure_rule(op)) {
            bitset_unite(sweep->context, &replay->effects.reads, &effects->reads);
        } else if (effects->is_observable && callee) {
            if (pointer_set_add(sweep->context, &replay->callees, callee))
                add_to_replay(sweep, replay, callee->body, depth + 1);
        } else if (effects->is_observable && op->region_count) {
            for (int i = 0; i < op->region_count; i++)
                add_to_replay(sweep, replay, op->regions[i], depth);
        } else {
            effects_add(sweep->context, &replay->effects, effects);
            if (effects->is_observable && !replay->side_effect)
                replay->side_effect = op;
        }
    }
}

static BitSet common_objects(Context *context, const BitSet *first, const BitSet *second) {
    BitSet common = {0};
    bitset_unite_common(context, &common, first, second);
    return common;
}

// The loop's own effects leave out the objects that never outlive a call.
static Replay find_replay(const Sweep *sweep, const Op *loop) {
    Replay replay = {0};
    add_to_replay(sweep, &replay, loop->regions[0], 0);
    Effects *found = &replay.effects;
    const Effects *all = effects_in(sweep, loop);
    found->reads = common_objects(sweep->context, &found->reads, &all->reads);
    found->writes = common_objects(sweep->context, &found->writes, &all->writes);
    found->allocates = common_objects(sweep->context, &found->allocates, &all->allocates);
    found->frees = common_objects(sweep->context, &found->frees, &all->frees);
    return replay;
}

static void check_repeatable(LoopState *state, const Op *effect) {
    const Sweep *sweep = state->sweep;
    const Effects *effects = &state->effects;
    if (exchanges_derivatives(&sweep->activity->exchanges, state->loop) ||
        (effect && is_mpi_call(effect)))
        add_hindrance(state, "it calls MPI, and the other ranks may not repeat the same steps",
                      "checkpoint a loop that runs between the messages", NULL);
    else if (effect)
        add_hindrance(state,
                      format(sweep->context, "line %d has a side effect, which would happen again",
                             effect->location.line),
                      "move it out of the loop, or leave it out under #ifndef __ADC__", NULL);
    else if (!bitset_is_subset(&effects->allocates, &state->confined) ||
             !bitset_is_subset(&effects->frees, &state->confined))
        add_hindrance(state, "it allocates or frees memory that outlives an iteration",
                      "allocate the state once, ahead of the loop", NULL);
    else if (bitset_intersects(&effects->reads, &sweep->scope->overwritten) ||
             bitset_intersects(&effects->writes, &sweep->scope->overwritten))
        add_hindrance(state, "memory that it uses may change after its function returns",
                      "move the loop into the function that is differentiated; with --split, add "
                      "--keep-arguments",
                      NULL);
}

// ---- What to save ----

// An iteration may read a part of its scratch memory that it does not fill.
static BitSet objects_to_save(const LoopState *state) {
    const Sweep *sweep = state->sweep;
    const Effects *effects = &state->effects;
    BitSet dead = dead_after(sweep, state->loop, &state->later, &state->confined), objects = {0};
    for (int i = 0; i < object_count(sweep->activity->points_to); i++) {
        const Global *global = object_at(sweep->activity->points_to, i)->global;
        if (bitset_has(&state->confined, i) ||
            (object_at(sweep->activity->points_to, i)->kind == OBJECT_GLOBAL &&
             global->is_constant))
            continue;
        if ((bitset_has(&effects->writes, i) && !bitset_has(&dead, i)) ||
            (bitset_has(&effects->reads, i) && bitset_has(&state->later.clobbers, i)))
            bitset_add(sweep->context, &objects, i);
    }
    bitset_remove(&objects, FOREIGN_OBJECT); // A replay leaves the library's own memory alone.
    return objects;
}

LoopState *find_loop_state(const Sweep *sweep, const Op *loop) {
    LoopState *state = NEW(sweep->context, LoopState);
    Replay replay = find_replay(sweep, loop);
    *state = (LoopState){sweep, loop, replay.effects, effects_after(sweep, loop),
                         .confined = confined_objects(sweep, loop)};
    check_repeatable(state, replay.side_effect);
    if (!state->hindrances.count)
        state->held = objects_to_save(state);
    return state;
}

static Value *starts_before_end(Builder *b, Value *pointer, Value *block, Value *bytes) {
    Value *end = ir_add(b, ir_convert(b, block, bytes->type), bytes);
    return ir_binary(b, OP_LT, ir_convert(b, pointer, bytes->type), end);
}

bool may_be_read_only(const Object *object) {
    const Type *declared = object->argument ? object->argument->declared : NULL;
    return object->kind == OBJECT_BEYOND ||
           (object->kind == OBJECT_ARGUMENT && declared && is_pointer(declared) &&
            is_const_object(declared->element));
}

// What the function never writes by name may be in read-only memory, so it is copied only if a
// later write reaches it.
static Value *exposed_bytes(LoopState *state, Builder *b, const SavedObject *saved) {
    const Sweep *sweep = state->sweep;
    const Activity *activity = sweep->activity;
    int object = saved->object;
    if (!may_be_read_only(object_at(activity->points_to, object)) ||
        bitset_has(&effects_in(sweep, state->loop)->writes, object) ||
        bitset_has(&state->later.writes, object))
        return saved->bytes;
    Value *is_exposed = ir_bool(b->module, false);
    FOR_EACH_BIT (written, &state->later.writes) {
        if (!objects_may_overlap(activity->effects, object, written))
            continue;
        WholeObject other = whole_object(sweep, b, state->loop, written);
        if (!other.bytes) {
            add_hindrance(state,
                          format(sweep->context, "%s may change after it, through %s",
                                 describe_object(activity->points_to, object),
                                 describe_object(activity->points_to, written)),
                          "declare the first restrict, or give the second a --size",
                          size_option(sweep, written));
            continue;
        }
        Value *reaches = starts_before_end(b, saved->memory, other.memory, other.bytes);
        Value *is_reached = starts_before_end(b, other.memory, saved->memory, saved->bytes);
        is_exposed = ir_binary(b, OP_OR, is_exposed, ir_binary(b, OP_AND, reaches, is_reached));
    }
    return ir_select(b, is_exposed, saved->bytes, ir_size(b->module, 0));
}

static void add_unknown_extent(LoopState *state, int object) {
    const Sweep *sweep = state->sweep;
    Context *context = sweep->context;
    const char *option = size_option(sweep, object);
    add_hindrance(state,
                  format(context, "a snapshot must hold %s, whose extent is not known",
                         describe_object(sweep->activity->points_to, object)),
                  option ? format(context, "give it with %s", option)
                         : "keep each array in one block, which is allocated outside any loop, or "
                           "which a parameter or a member of one struct leads to",
                  option);
}

void locate_object(LoopState *state, Builder *b, int object) {
    const Sweep *sweep = state->sweep;
    WholeObject whole = whole_object(sweep, b, state->loop, object);
    if (!whole.bytes) {
        add_unknown_extent(state, object);
        return;
    }
    const Type *sole = sole_element(sweep, object);
    const Type *element = sole ? sole : ir_type(b, TYPE_CHAR);
    SavedObject saved = {object, whole.name, .bytes = whole.bytes};
    saved.count = count_for(b, whole.bytes, element);
    saved.memory = ir_convert(b, whole.memory, type_pointer(b->module->types, element));
    saved.bytes = exposed_bytes(state, b, &saved);
    if ((sweep->activity->views->objects[object].cells & CELL_POINTER) && whole.shadow)
        saved.shadow = ir_convert(b, whole.shadow, saved.memory->type);
    if (saved.shadow && !sole)
        add_hindrance(state,
                      format(sweep->context, "%s holds pointers among other things",
                             describe_object(sweep->activity->points_to, object)),
                      "keep the pointers that the loop changes in variables or in a struct", NULL);
    PUSH(sweep->context, state->objects, saved);
}

bool carries_shadow(const Sweep *sweep, const Op *loop, int position) {
    Carried carried = loop_carried(loop, position);
    return has_shadow(sweep->activity, carried.argument) ||
           has_shadow(sweep->activity, carried.result);
}

// ---- Copying ----

// A shadow's floats are adjoints, which go on from where they are.
void move_object(const Sweep *sweep, Builder *b, const SavedObject *object, ObjectCopy copy,
                 bool is_saving) {
    Value *ends[] = {object->memory, copy.memory};
    ir_op(b, OP_COPY, 3, (Value *[]){ends[is_saving], ends[!is_saving], object->bytes});
    if (!object->shadow)
        return;
    Value *shadows[] = {object->shadow, copy.shadow};
    int widths[] = {sweep->key.width, 1};
    CellVisitor visitor = {CELL_POINTER, copy_cell,
                           .widths = {widths[is_saving], widths[!is_saving]}};
    visit_block(b, &visitor,
                (Block){{shadows[is_saving], shadows[!is_saving]},
                        object->shadow->type->element,
                        .bytes = object->bytes});
}

Builder unless_empty(Builder *b, const SavedObject *object) {
    return builder_if_nonzero(b, object->bytes);
}

Value *determinate(Module *module, Value *value) {
    return value->kind == VALUE_UNDEFINED ? ir_zero(module, value->type) : value;
}

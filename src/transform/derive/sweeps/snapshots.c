// snapshots.c: finds the memory that a loop's iterations depend on, and saves and restores it.
#include "transform/derive/sweeps/snapshots.h"

#include "transform/derive/cells.h"
#include "transform/derive/sweeps/buffers.h"
#include "transform/derive/sweeps/extents.h"

static void report_refusal(const Sweep *sweep, const Op *loop, const char *reason,
                           const char *advice, const char *option) {
    report(sweep->context, SEVERITY_ERROR, loop->location, "cannot checkpoint this loop: %s",
           reason);
    offer_option(sweep->context, option);
    report_inlined_calls(sweep->context, loop->location);
    report(sweep->context, SEVERITY_NOTE, (Location){0}, "%s", advice);
    context_fail_later(sweep->context);
}

_Noreturn static void refuse(const Sweep *sweep, const Op *loop, const char *reason,
                             const char *advice) {
    report_refusal(sweep, loop, reason, advice, NULL);
    context_unwind(sweep->context);
}

// ---- What to save ----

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
    FOR_EACH_BIT (object, first)
        if (bitset_has(second, object))
            bitset_add(context, &common, object);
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

static void check_repeatable(const Sweep *sweep, const Op *loop, const Replay *replay,
                             const BitSet *confined) {
    const Op *effect = replay->side_effect;
    if (exchanges_derivatives(&sweep->activity->exchanges, loop) || (effect && is_mpi_call(effect)))
        refuse(sweep, loop, "it calls MPI, and the other ranks may not repeat the same steps",
               "checkpoint a loop that runs between the messages");
    if (effect)
        refuse(sweep, loop,
               format(sweep->context, "line %d has a side effect, which would happen again",
                      effect->location.line),
               "move it out of the loop, or leave it out under #ifndef __ADC__");
    const Effects *effects = &replay->effects;
    if (!bitset_is_subset(&effects->allocates, confined) ||
        !bitset_is_subset(&effects->frees, confined))
        refuse(sweep, loop, "it allocates or frees memory that outlives an iteration",
               "allocate the state once, ahead of the loop");
    if (bitset_intersects(&effects->reads, &sweep->scope->overwritten) ||
        bitset_intersects(&effects->writes, &sweep->scope->overwritten))
        refuse(sweep, loop, "memory that it uses may change after its function returns",
               "move the loop into the function that is differentiated; with --split, add "
               "--keep-arguments");
}

static Value *take_copies(const Sweep *sweep, Builder *b, const Type *element, Value *count,
                          const char *name) {
    return ir_named(ir_take(b, sweep->scope->tape, element, count), name);
}

static bool leads_to_const(const Type *type) {
    return (type->element->qualifiers & QUALIFIER_CONST) ||
           (is_sequence(type->element) && leads_to_const(type->element));
}

static Value *starts_before_end(Builder *b, Value *pointer, Value *block, Value *bytes) {
    Value *end = ir_add(b, ir_convert(b, block, bytes->type), bytes);
    return ir_binary(b, OP_LT, ir_convert(b, pointer, bytes->type), end);
}

static bool may_be_read_only(const Object *object) {
    const Type *declared = object->argument ? object->argument->declared : NULL;
    return object->kind == OBJECT_BEYOND || (object->kind == OBJECT_ARGUMENT && declared &&
                                             is_pointer(declared) && leads_to_const(declared));
}

// What the function never writes by name may be in read-only memory, so it is copied only if a
// later write reaches it.
static Value *exposed_bytes(const Sweep *sweep, Builder *b, const Op *loop, int object,
                            const SavedObject *saved) {
    const Activity *activity = sweep->activity;
    Effects later = effects_after(sweep, loop);
    if (!may_be_read_only(object_at(activity->points_to, object)) ||
        bitset_has(&effects_in(sweep, loop)->writes, object) || bitset_has(&later.writes, object))
        return saved->bytes;
    Value *is_exposed = ir_bool(b->module, false);
    FOR_EACH_BIT (written, &later.writes) {
        if (!objects_may_overlap(activity->effects, object, written))
            continue;
        WholeObject other = whole_object(sweep, b, loop, written);
        if (!other.bytes) {
            report_refusal(sweep, loop,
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

static void report_unknown_extent(const Sweep *sweep, const Op *loop, int object) {
    Context *context = sweep->context;
    const char *option = size_option(sweep, object);
    report_refusal(sweep, loop,
                   format(context, "a snapshot must hold %s, whose extent is not known",
                          describe_object(sweep->activity->points_to, object)),
                   option ? format(context, "give it with %s", option)
                          : "keep each array in one block, which is allocated outside any loop, or "
                            "which a parameter or a member of one struct leads to",
                   option);
}

static SavedObject plan_object(const Sweep *sweep, Builder *b, const Op *loop, int object,
                               int count) {
    const Activity *activity = sweep->activity;
    WholeObject whole = whole_object(sweep, b, loop, object);
    SavedObject saved = {.bytes = whole.bytes};
    if (!saved.bytes) {
        report_unknown_extent(sweep, loop, object);
        return saved;
    }
    const View *view = &activity->views->objects[object];
    const Type *sole = sole_element(sweep, object);
    const Type *element = sole ? sole : ir_type(b, TYPE_CHAR);
    saved.stride = count_for(b, saved.bytes, element);
    Value *total = ir_mul(b, saved.stride, ir_size(b->module, count + 1));
    saved.copies = take_copies(sweep, b, element, total,
                               derived_name(sweep->context, "snapshots", whole.name));
    saved.memory = ir_convert(b, whole.memory, saved.copies->type);
    saved.bytes = exposed_bytes(sweep, b, loop, object, &saved);
    if (!(view->cells & CELL_POINTER) || !whole.shadow)
        return saved;
    if (!sole)
        refuse(sweep, loop,
               format(sweep->context, "%s holds pointers among other things",
                      describe_object(activity->points_to, object)),
               "keep the pointers that the loop changes in variables or in a struct");
    saved.shadow = ir_convert(b, whole.shadow, saved.copies->type);
    saved.shadow_copies = take_copies(sweep, b, element, total, "shadow_snapshots");
    return saved;
}

static BitSet objects_to_save(const Sweep *sweep, const Op *loop, const Effects *effects,
                              const BitSet *confined) {
    Effects later = effects_after(sweep, loop);
    BitSet dead = dead_after(sweep, loop, &later, confined), objects = {0};
    for (int i = 0; i < object_count(sweep->activity->points_to); i++)
        if (!bitset_has(&dead, i) &&
            (bitset_has(&effects->writes, i) ||
             (bitset_has(&effects->reads, i) && bitset_has(&later.clobbers, i))))
            bitset_add(sweep->context, &objects, i);
    bitset_remove(&objects, FOREIGN_OBJECT); // A replay leaves the library's own memory alone.
    return objects;
}

// ---- Records ----

bool carries_shadow(const Sweep *sweep, const Op *loop, int position) {
    Carried carried = loop_carried(loop, position);
    return has_shadow(sweep->activity, carried.argument) ||
           has_shadow(sweep->activity, carried.result);
}

ValueList carried_variables(const Sweep *sweep, Builder *b, const Op *loop) {
    ValueList variables = {0};
    for (int i = 0; i < loop->results.count; i++) {
        const Value *argument = loop_carried(loop, i).argument;
        PUSH(sweep->context, variables, ir_variable(b, argument->type, argument->name));
        if (carries_shadow(sweep, loop, i))
            PUSH(sweep->context, variables,
                 ir_variable(b, argument->type, derived_name(sweep->context, "d", argument->name)));
    }
    return variables;
}

ValueList recorded_variables(const Sweep *sweep, const Op *loop, ValueList variables) {
    ValueList recorded = {0};
    for (int i = 0, next = 0; i < loop->results.count; i++)
        for (int end = next + 1 + carries_shadow(sweep, loop, i); next < end; next++)
            if (!swap_cycle(sweep->context, loop, i).count)
                PUSH(sweep->context, recorded, variables.items[next]);
    return recorded;
}

static const Type *record_type(const Sweep *sweep, Builder *b, const Op *loop) {
    TypeTable *types = sweep->module->types;
    const Type *type = type_new_record(
        types, format(sweep->context, "line_%d_snapshot", loop->location.line), false);
    record_append(types, type->record, "step", ir_type(b, TYPE_INT64));
    ValueList variables = recorded_variables(sweep, loop, carried_variables(sweep, b, loop));
    FOR_EACH (Value *const, variable, variables) {
        const char *name = (*variable)->name ? (*variable)->name : "value";
        record_append(types, type->record, unused_field_name(sweep->context, type->record, name),
                      (*variable)->type->element);
    }
    return type;
}

Snapshots *allocate_snapshots(Sweep *sweep, Builder *b, const Op *loop, int count) {
    BitSet confined = confined_objects(sweep, loop);
    Replay replay = find_replay(sweep, loop);
    check_repeatable(sweep, loop, &replay, &confined);
    Snapshots *snapshots = NEW(sweep->context, Snapshots);
    snapshots->count = count;
    snapshots->records =
        take_copies(sweep, b, record_type(sweep, b, loop), ir_size(b->module, count), "snapshots");
    snapshots->held = objects_to_save(sweep, loop, &replay.effects, &confined);
    FOR_EACH_BIT (object, &snapshots->held) {
        PUSH(sweep->context, snapshots->objects, plan_object(sweep, b, loop, object, count));
        explain(sweep->logic, loop->location, "each snapshot holds %s",
                describe_object(sweep->activity->points_to, object));
    }
    context_stop_if_failing(sweep->context);
    return snapshots;
}

// ---- Copying ----

static Value *record_field(Builder *b, const Snapshots *snapshots, Value *slot, int position) {
    const Record *record = snapshots->records->type->element->record;
    return ir_field(b, ir_index(b, snapshots->records, slot), record->fields.items[position]);
}

Value *snapshot_step(Builder *b, const Snapshots *snapshots, Value *slot) {
    return record_field(b, snapshots, slot, 0);
}

void save_variables(Builder *b, const Snapshots *snapshots, Value *slot, ValueList variables) {
    for (int i = 0; i < variables.count; i++) {
        Value *cell = record_field(b, snapshots, slot, i + 1);
        ir_store(b, cell, ir_load(b, variables.items[i]));
    }
}

void restore_variables(Builder *b, const Snapshots *snapshots, Value *slot, ValueList variables) {
    for (int i = 0; i < variables.count; i++)
        ir_store(b, variables.items[i], ir_load(b, record_field(b, snapshots, slot, i + 1)));
}

// A shadow's floats are adjoints, which go on from where they are.
static void move_object(const Sweep *sweep, Builder *b, const SavedObject *object, Value *slot,
                        bool is_saving) {
    Value *offset = ir_mul(b, ir_convert(b, slot, object->stride->type), object->stride);
    Value *ends[] = {object->memory, ir_index(b, object->copies, offset)};
    ir_op(b, OP_COPY, 3, (Value *[]){ends[is_saving], ends[!is_saving], object->bytes});
    if (!object->shadow)
        return;
    Value *shadows[] = {object->shadow, ir_index(b, object->shadow_copies, offset)};
    int widths[] = {sweep->key.width, 1};
    CellVisitor visitor = {CELL_POINTER, copy_cell,
                           .widths = {widths[is_saving], widths[!is_saving]}};
    visit_block(b, &visitor,
                (Block){{shadows[is_saving], shadows[!is_saving]},
                        object->shadow->type->element,
                        .bytes = object->bytes});
}

// An empty object may be a null pointer, which memcpy must not be given.
static void move_memory(const Sweep *sweep, Builder *b, const Snapshots *snapshots, Value *slot,
                        bool is_saving) {
    FOR_EACH (const SavedObject, object, snapshots->objects) {
        Builder then = builder_if(b, ir_compare_with_zero(b, OP_NE, object->bytes));
        move_object(sweep, &then, object, slot, is_saving);
    }
}

void save_memory(const Sweep *sweep, Builder *b, const Snapshots *snapshots, Value *slot) {
    move_memory(sweep, b, snapshots, slot, true);
}

void restore_memory(const Sweep *sweep, Builder *b, const Snapshots *snapshots, Value *slot) {
    move_memory(sweep, b, snapshots, slot, false);
}

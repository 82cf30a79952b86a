// snapshots.c: the array of snapshots of a loop that the user has given a checkpoint.
#include "transform/derive/sweeps/snapshots.h"

#include "transform/derive/sweeps/buffers.h"

// ---- Records ----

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

// ---- Allocating ----

static void refuse_if_hindered(const LoopState *state) {
    Context *context = state->sweep->context;
    FOR_EACH (const Hindrance, hindrance, state->hindrances) {
        report(context, SEVERITY_ERROR, state->loop->location, "cannot checkpoint this loop: %s",
               hindrance->reason);
        offer_option(context, hindrance->option);
        report_inlined_calls(context, state->loop->location);
        report(context, SEVERITY_NOTE, (Location){0}, "%s", hindrance->advice);
        context_fail_later(context);
    }
    context_stop_if_failing(context);
}

static ObjectCopy take_copies(const Sweep *sweep, Builder *b, const SavedObject *object,
                              int count) {
    const Type *element = object->memory->type->element;
    Value *total = ir_mul(b, object->count, ir_size(b->module, count));
    ObjectCopy copies = {.memory = ir_take(b, sweep->scope->tape, element, total)};
    copies.memory->name = derived_name(sweep->context, "snapshots", object->name);
    if (object->shadow)
        copies.shadow =
            ir_named(ir_take(b, sweep->scope->tape, element, total), "shadow_snapshots");
    return copies;
}

Snapshots *allocate_snapshots(Sweep *sweep, Builder *b, const Op *loop, int count) {
    LoopState *state = find_loop_state(sweep, loop);
    FOR_EACH_BIT (object, &state->held)
        locate_object(state, b, object);
    refuse_if_hindered(state);
    Snapshots *snapshots = NEW(sweep->context, Snapshots);
    *snapshots = (Snapshots){count, .state = state};
    const Type *record = record_type(sweep, b, loop);
    snapshots->records = ir_take(b, sweep->scope->tape, record, ir_size(b->module, count));
    snapshots->records->name = "snapshots";
    FOR_EACH (const SavedObject, object, state->objects) {
        PUSH(sweep->context, snapshots->copies, take_copies(sweep, b, object, count + 1));
        explain(sweep->logic, loop->location, "each snapshot holds %s",
                describe_object(sweep->activity->points_to, object->object));
    }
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

static void move_memory(const Sweep *sweep, Builder *b, const Snapshots *snapshots, Value *slot,
                        bool is_saving) {
    for (int i = 0; i < snapshots->copies.count; i++) {
        const SavedObject *object = &snapshots->state->objects.items[i];
        ObjectCopy copy = snapshots->copies.items[i];
        Builder then = unless_empty(b, object);
        Value *offset = ir_mul(&then, ir_convert(&then, slot, object->count->type), object->count);
        copy.memory = ir_index(&then, copy.memory, offset);
        copy.shadow = copy.shadow ? ir_index(&then, copy.shadow, offset) : NULL;
        move_object(sweep, &then, object, copy, is_saving);
    }
}

void save_memory(const Sweep *sweep, Builder *b, const Snapshots *snapshots, Value *slot) {
    move_memory(sweep, b, snapshots, slot, true);
}

void restore_memory(const Sweep *sweep, Builder *b, const Snapshots *snapshots, Value *slot) {
    move_memory(sweep, b, snapshots, slot, false);
}

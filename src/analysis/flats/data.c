// data.c: what a rehearsal's values and memory hold, and what is made up where nothing is known.
#include "analysis/flats/interpreter.h"

enum { MADE_UP_COUNT = 4 };

static Datum pointer_to(Rehearsal *rehearsal, const void *maker, const Global *global,
                        const char *name) {
    TrialBlock *block = pointer_map_find(rehearsal->interpreter->blocks, maker);
    if (!block) {
        block = NEW(rehearsal->context, TrialBlock);
        *block = (TrialBlock){.global = global, .name = name};
        pointer_map_set(rehearsal->context, &rehearsal->interpreter->blocks, maker, block);
    }
    return (Datum){.block = block};
}

static Datum unknown_datum(Rehearsal *rehearsal, const Type *type, Origin origin, int64_t rank,
                           const char *name) {
    if (is_integer(type))
        return (Datum){.integer = type->kind == TYPE_BOOL ? 1 : MADE_UP_COUNT};
    RealTerm *term = term_unknown(rehearsal->terms, origin, rank, name);
    return is_pointer(type) ? pointer_to(rehearsal, term, NULL, name) : (Datum){.real = term};
}

Datum made_up(Rehearsal *rehearsal, const Value *value) {
    return unknown_datum(rehearsal, value->type, (Origin){.owner = value}, value->position,
                         value->name);
}

// ---- Values ----

static Datum constant_datum(Rehearsal *rehearsal, const Value *value) {
    switch (value->kind) {
    case VALUE_INTEGER:
        return (Datum){.integer = value->integer};
    case VALUE_FLOAT:
        return (Datum){.real = term_constant(rehearsal->terms, value->real)};
    case VALUE_GLOBAL:
        return pointer_to(rehearsal, value->global, value->global, value->global->name);
    case VALUE_FUNCTION:
        return (Datum){.function = value->function};
    default:
        return made_up(rehearsal, value);
    }
}

// The prefix may have begun after the op that gives it.
static Datum missing_datum(Rehearsal *rehearsal, const Value *value) {
    const Op *op = value->op;
    if (!op || rehearsal->interpreter->fuel < 0 || !(op_is_pure(op) || op->code == OP_LOAD))
        return made_up(rehearsal, value);
    if (op->code == OP_LOAD)
        return load_datum(rehearsal, datum_of(rehearsal, op_operand(op, 0)), value->type, PREFIX);
    if (is_inequality(op))
        return made_up(rehearsal, value);
    execute(rehearsal, op);
    return datum_of(rehearsal, value);
}

Datum datum_of(Rehearsal *rehearsal, const Value *value) {
    const Interpreter *interpreter = rehearsal->interpreter;
    if (ir_is_constant(value))
        return constant_datum(rehearsal, value);
    if (interpreter->trial_slots[value->index].stamp == interpreter->stamp)
        return interpreter->trial_slots[value->index].datum;
    if (interpreter->prefix_slots[value->index].stamp == interpreter->prefix_stamp)
        return interpreter->prefix_slots[value->index].datum;
    return missing_datum(rehearsal, value);
}

void set_datum(Rehearsal *rehearsal, const Value *value, Datum datum) {
    Interpreter *interpreter = rehearsal->interpreter;
    StampedDatum *slots =
        interpreter->phase == PHASE_PREFIX ? interpreter->prefix_slots : interpreter->trial_slots;
    bool lacks_term = is_float(value->type) && !datum.real;
    slots[value->index] =
        (StampedDatum){lacks_term ? made_up(rehearsal, value) : datum, interpreter->stamp};
}

// ---- Memory ----

static Origin origin_of(Datum address) {
    return (Origin){address.block, address.integer, address.field};
}

// The integers of an array rise, as the offsets of a sparse matrix must.
static Datum first_contents(Rehearsal *rehearsal, Datum address, const Type *type) {
    const Global *global = address.block->global;
    const Value *constant = global ? initial_constant(global, address.integer) : NULL;
    if (constant && constant->type == type)
        return constant_datum(rehearsal, constant);
    if (global && global->is_constant && global->is_defined && is_float(type))
        return (Datum){.real = term_constant(rehearsal->terms, 0)};
    int64_t rank = address.integer / type_size(type);
    Datum datum = unknown_datum(rehearsal, type, origin_of(address), rank,
                                address.field ? address.field->name : address.block->name);
    datum.integer += is_integer(type) && !address.field ? rank : 0;
    return datum;
}

Datum load_datum(Rehearsal *rehearsal, Datum address, const Type *type, int trial) {
    if (!address.block)
        return unknown_datum(rehearsal, type, (Origin){0}, 0, NULL);
    Source source = find_source(address, trial);
    Datum datum =
        source.write ? source.write->datum : first_contents(rehearsal, source.address, type);
    if (!is_float(type))
        return datum;
    if (!datum.real)
        datum = (Datum){.real = term_constant(rehearsal->terms, 0)};
    if (rehearsal->interpreter->phase == PHASE_ROUNDS && source.start.block)
        datum.real = term_state(rehearsal->terms, origin_of(source.start), datum.real);
    return datum;
}

static void add_outlet(Rehearsal *rehearsal, Outlet outlet) {
    Trial *trial = rehearsal->interpreter->trial;
    const Write *last = find_source(outlet.address, trial->number).write;
    bool is_listed = last && last->trial == trial->number && last->datum.real &&
                     last->address.block == outlet.address.block;
    if (!is_listed)
        PUSH(rehearsal->context, trial->outlets, outlet);
}

void store_datum(Rehearsal *rehearsal, Outlet outlet, Datum datum, const Type *type) {
    Trial *trial = rehearsal->interpreter->trial;
    if (!outlet.address.block)
        return;
    if (is_float(type))
        add_outlet(rehearsal, outlet);
    const Write *last = datum.block ? find_source(outlet.address, PREFIX).write : NULL;
    trial->swaps_pointers |= last && last->datum.block && last->datum.block != datum.block;
    add_write(rehearsal->context, (Write){WRITE_SCALAR, trial->number, outlet.address,
                                          type_size(type), .datum = datum});
}

static void copy_bytes(Rehearsal *rehearsal, const Value *pointer, Datum from, int64_t size) {
    Datum to = datum_of(rehearsal, pointer);
    int trial = rehearsal->interpreter->trial->number;
    if (!to.block || !from.block)
        return;
    for (const Write *write = history_of(from.block, trial); write; write = write->older) {
        int64_t offset = write->address.integer - from.integer;
        Datum cell = {
            .block = to.block, .integer = to.integer + offset, .field = write->address.field};
        if (write->datum.real && 0 <= offset && offset < size)
            add_outlet(rehearsal, (Outlet){cell, .pointer = pointer});
    }
    add_write(rehearsal->context, (Write){WRITE_COPY, trial, to, size, .datum = from});
}

static void fill_with_zeros(Rehearsal *rehearsal, Datum address, int64_t size) {
    if (address.block)
        add_write(rehearsal->context, (Write){WRITE_ZEROS, rehearsal->interpreter->trial->number,
                                              address, .size = size});
}

static void allocate_block(Rehearsal *rehearsal, const Op *op) {
    Datum pointer = op->code == OP_VARIABLE ? made_up(rehearsal, op_result(op))
                                            : (Datum){.block = NEW(rehearsal->context, TrialBlock)};
    if (op->code == OP_CALLOC)
        fill_with_zeros(rehearsal, pointer, INT64_MAX);
    set_datum(rehearsal, op_result(op), pointer);
}

static void store_operand(Rehearsal *rehearsal, const Op *op) {
    const Value *pointer = op_operand(op, 0), *stored = op_operand(op, 1);
    Datum address = datum_of(rehearsal, pointer), datum = datum_of(rehearsal, stored);
    if (op->code == OP_ACCUMULATE && is_float(stored->type)) {
        Datum old =
            load_datum(rehearsal, address, stored->type, rehearsal->interpreter->trial->number);
        datum.real = term_apply(rehearsal->terms, OP_ADD, old.real, datum.real);
    }
    store_datum(rehearsal, (Outlet){address, .pointer = pointer}, datum, stored->type);
}

void execute_access(Rehearsal *rehearsal, const Op *op) {
    if (op->code == OP_LOAD)
        set_datum(rehearsal, op_result(op),
                  load_datum(rehearsal, datum_of(rehearsal, op_operand(op, 0)), op_result(op)->type,
                             rehearsal->interpreter->trial->number));
    else if (op->code == OP_STORE || op->code == OP_ACCUMULATE)
        store_operand(rehearsal, op);
    else if (op->code == OP_COPY)
        copy_bytes(rehearsal, op_operand(op, 0), datum_of(rehearsal, op_operand(op, 1)),
                   datum_of(rehearsal, op_operand(op, 2)).integer);
    else if (op->code == OP_FILL)
        fill_with_zeros(rehearsal, datum_of(rehearsal, op_operand(op, 0)),
                        datum_of(rehearsal, op_operand(op, 2)).integer);
    else if (op_is_allocation(op))
        allocate_block(rehearsal, op);
}

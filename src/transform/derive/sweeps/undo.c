// undo.c: has the reverse sweep put back what stores overwrote, so that loads can be repeated.
//
// Where the memory is wanted afterwards, as the caller's is, the reverse sweep also logs each value
// that it takes out. The scope ends by storing them again, which is in their first order.
#include "transform/derive/sweeps/changes.h"
#include "transform/derive/sweeps/plan.h"

enum { LOG_PREVIOUS, LOG_ADDRESS, LOG_VALUE };

// For the stores of one type.
typedef struct {
    const Type *stored, *record;
    Value *last; // A variable.
} RedoLog;

typedef struct {
    const Sweep *sweep;
    Builder start, end; // Of the reverse sweep.
    Value *tape;
    ARRAY(RedoLog) logs;
} Undoer;

static void replay(Builder *b, const RedoLog *log) {
    Value *last = ir_load(b, log->last);
    Builder then = builder_if_nonzero(b, last);
    Op *loop = ir_loop(&then);
    Carried entry = loop_add_carried(b->module, loop, last, "undone");
    Builder body = builder_within(&then, loop->regions[0]);
    Value *address = ir_load(&body, ir_field_at(&body, entry.argument, LOG_ADDRESS));
    ir_store(&body, address, ir_load(&body, ir_field_at(&body, entry.argument, LOG_VALUE)));
    Value *previous = ir_load(&body, ir_field_at(&body, entry.argument, LOG_PREVIOUS));
    op_set_operand(loop->regions[0]->last, entry.result->position, previous);
    loop_set_condition(loop, ir_compare_with_zero(&body, OP_NE, previous));
}

static const RedoLog *log_for(Undoer *undoer, const Type *stored) {
    FOR_EACH (const RedoLog, log, undoer->logs)
        if (log->stored == stored)
            return log;
    TypeTable *types = undoer->sweep->module->types;
    if (!undoer->tape)
        undoer->tape = ir_open_tape(&undoer->start, &undoer->end, "undo_tape");
    RedoLog log = {stored, .record = type_new_record(types, "undone_store", false)};
    const Type *link = type_pointer(types, log.record);
    record_append(types, log.record->record, "previous", link);
    record_append(types, log.record->record, "address", type_pointer(types, stored));
    record_append(types, log.record->record, "value", stored);
    log.last = ir_zeroed_variable(&undoer->start, link, "last_undone");
    replay(&undoer->end, &log);
    PUSH(undoer->sweep->context, undoer->logs, log);
    return &LAST(undoer->logs);
}

static void log_value(Undoer *undoer, Builder *b, Value *address) {
    const RedoLog *log = log_for(undoer, address->type->element);
    Value *entry = ir_named(ir_take(b, undoer->tape, log->record, ir_size(b->module, 1)), "undone");
    Value *values[] = {[LOG_PREVIOUS] = ir_load(b, log->last), [LOG_ADDRESS] = address, NULL};
    values[LOG_VALUE] = ir_load(b, address);
    for (int i = 0; i < COUNT_OF(values); i++)
        ir_store(b, ir_field_at(b, entry, i), values[i]);
    ir_store(b, log->last, entry);
}

static Value *undo_store(Undoer *undoer, const Op *store) {
    const Sweep *sweep = undoer->sweep;
    const Step *step = step_of(sweep, store);
    Value *address = op_operand(step->forward, 0);
    Builder forward = builder_before(sweep->module, step->forward);
    forward.origin = store;
    Value *old = ir_load(&forward, address);
    old->name = derived_name(sweep->context, "old", memory_name(address));
    Builder reverse = builder_after(sweep->module, step->anchor);
    if (way_to_undo(sweep, store) == UNDO_FOR_A_TIME)
        log_value(undoer, &reverse, address);
    ir_store(&reverse, address, old);
    explain(sweep->logic, store->location, "store undone in the reverse sweep, to load again");
    return old;
}

ValueList undo_stores(const Sweep *sweep, Builder *end, OpList stores) {
    Undoer undoer = {sweep, builder_after(sweep->module, sweep->scope->turn), .end = *end};
    ValueList olds = {0};
    FOR_EACH (Op *const, store, stores) {
        Value *old = undo_store(&undoer, *store);
        PUSH(sweep->context, olds, old);
    }
    return olds;
}

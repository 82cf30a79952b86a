// hits.c: takes a record only where control reaches the code that fills it.
//
// A search links one record for each hit. It holds all that the reverse wants of the nest, even the
// counters. Any other arm that may be rare takes a record of its own if it has much to keep, and
// the record of its iteration only points to that.
#include "transform/derive/sweeps/records.h"
#include "transform/derive/sweeps/searches.h"

enum { SMALLEST_ARM_RECORD = 40 }; // In bytes. The pointer to it takes space in every iteration.

static Value *take_record(const Taper *taper, Builder *b, const Type *type, const char *name) {
    return ir_named(ir_take(b, taper->scope->tape, type, ir_size(b->module, 1)), name);
}

static bool is_defined_in(const Value *value, const Region *region) {
    return op_ancestor_in(ir_region_of(value)->last, region) != NULL;
}

// ---- Searches ----

// A value from before the hit is stored there. One from a branch off the path waits in a variable.
static void store_in_hit(const Taper *taper, const SearchNest *search, Value *value,
                         const Field *field) {
    const Op *take = search->record->op;
    Builder b = builder_after(taper->sweep->module, search->record->op);
    b.origin = take->origin;
    if (is_defined_in(value, take->parent)) {
        b = builder_for_store(taper, &b, value);
    } else if (!op_ancestor_in(take, ir_region_of(value))) {
        Builder start = b;
        start.region = search->home->forward;
        start.next = start.region->first;
        Value *variable = ir_zeroed_variable(&start, value->type, value->name);
        Builder made = builder_for_store(taper, &start, value);
        ir_store(&made, variable, value);
        value = ir_load(&b, variable);
    }
    ir_store(&b, ir_field(&b, search->record, field), value);
}

Value *keep_in_hit(Taper *taper, const SearchNest *search, Value *value) {
    const Type *type = search->record->type->element;
    add_fields(taper, type, (ValueList){&value, 1, 1});
    const Field *field = LAST(type->record->fields);
    store_in_hit(taper, search, value, field);
    Builder b = builder_before(taper->sweep->module, search->record_again->region->first);
    Value *cell = ir_field(&b, search->record_again, field);
    value_map_set(&taper->cells, value, cell);
    return cell;
}

void lay_out_hits(Taper *taper, SearchNest *search, ValueList kept) {
    const Sweep *sweep = taper->sweep;
    const Type *type = new_record_type(taper, search->hit->owner, "hit");
    const Type *pointer = type_pointer(sweep->module->types, type);
    const Field *link = record_append(sweep->module->types, type->record, "previous", pointer);

    const SweptRegion *outermost = step_of(sweep, search->outermost->regions[0]->last)->swept;
    Builder around = builder_before(sweep->module, outermost->forward->owner);
    around.origin = search->outermost;
    Value *last = ir_zeroed_variable(&around, pointer, "last");
    Builder hit = builder_at_hit(sweep, search);
    search->record = take_record(taper, &hit, type, "hit");
    Value *previous = ir_load(&hit, last);
    ir_store(&hit, ir_field(&hit, search->record, link), previous);
    ir_store(&hit, last, search->record);
    around.next = around.next->next;
    Value *final = ir_named(ir_load(&around, last), "last");
    keep_value(taper, final);

    Carried back = loop_add_carried(sweep->module, outermost->reverse->owner, final, "hit");
    Builder end = builder_at_end(sweep->module, outermost->reverse);
    op_set_operand(outermost->reverse->last, back.result->position,
                   ir_load(&end, ir_field(&end, back.argument, link)));
    search->record_again = back.argument;
    FOR_EACH (Value *const, value, kept)
        keep_in_hit(taper, search, *value);
}

// ---- Other arms ----

void lay_out_rare_arm(Taper *taper, SweptRegion *arm) {
    const Sweep *sweep = taper->sweep;
    SweptRegion *home = home_of(arm);
    if (arm->search || (!home->parent && !taper->scope->record))
        return;
    ValueList own = {0}, others = {0};
    int64_t bytes = 0;
    FOR_EACH (Value *const, value, home->kept)
        bytes += is_defined_in(*value, arm->forward) ? type_size((*value)->type) : 0;
    const Region *source = arm->preamble->origin->parent;
    if (bytes < SMALLEST_ARM_RECORD || !may_be_rare(sweep, source))
        return;
    FOR_EACH (Value *const, value, home->kept)
        if (is_defined_in(*value, arm->forward))
            PUSH(sweep->context, own, *value);
        else
            PUSH(sweep->context, others, *value);
    home->kept = others;

    own = in_layout_order(sweep->context, own);
    const Type *type = new_record_type(taper, source->owner, "arm");
    add_fields(taper, type, own);
    Builder start = builder_before(sweep->module, arm->forward->first);
    start = builder_for(&start, source->owner);
    Value *record = take_record(taper, &start, type, "arm");
    store_kept(taper, &start, record, own);
    keep_value(taper, record);
    explain_kept(taper, arm, own);
}

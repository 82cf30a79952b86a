// tape.c: gives each kept value a cell, and brings values back in the reverse sweep.
//
// What one iteration keeps is a record. A counted loop takes an array of them, sized once for a
// whole nest if that is rectangular; any other loop links its records as it goes. A pointer to an
// inner loop's records is one more value for the outer loop to keep. The address of a cell is an
// ordinary forward value, so the reverse sweep computes it again like any other.
#include "opt/fold.h"
#include "transform/derive/sweeps/records.h"
#include "transform/derive/sweeps/searches.h"

#include "analysis/numbers/numbers.h"

#include <assert.h>

enum { LARGEST_STACK_TAPE = 512 };

void keep_value(const Taper *taper, Value *value) {
    SweptRegion *swept = region_hiding(taper->sweep, value);
    if (swept)
        PUSH(taper->sweep->context, home_of(swept)->kept, value);
}

const char *memory_name(const Value *address) {
    while (!address->name &&
           (ir_defined_by(address, OP_INDEX) || ir_defined_by(address, OP_CONVERT)))
        address = op_operand(address->op, 0);
    if (address->kind == VALUE_GLOBAL)
        return address->global->name;
    if (!address->name && ir_defined_by(address, OP_FIELD) && address->op->field->name)
        return address->op->field->name;
    return address->name ? address->name : "item";
}

const char *kept_name(const Value *value) {
    if (value->name || value->kind != VALUE_RESULT)
        return value->name ? value->name : "value";
    const Op *op = value->op;
    if (op->code == OP_LOAD)
        return memory_name(op_operand(op, 0));
    if (value->type->kind == TYPE_BOOL)
        return "taken";
    bool is_slope = op->code == OP_TANH_SLOPE || op->code == OP_HYPOT_SLOPE;
    return op_class(op) == CLASS_LIBM || is_slope ? op_info[op->code].name : "value";
}

static Builder builder_at_start(const Taper *taper, const SweptRegion *swept) {
    Builder b = builder_before(taper->sweep->module, swept->forward->first);
    b.origin = swept->preamble->origin;
    return b;
}

Builder builder_for_store(const Taper *taper, const Builder *start, const Value *value) {
    const Region *region = ir_region_of(value);
    if (value->kind == VALUE_ARGUMENT && region == start->region)
        return *start;
    Module *module = taper->sweep->module;
    Builder b = value->kind == VALUE_RESULT ? builder_after(module, value->op)
                                            : builder_before(module, region->first);
    b.origin = start->origin;
    return b;
}

// ---- Records ----

const Type *new_record_type(const Taper *taper, const Op *owner, const char *kind) {
    const char *tag = format(taper->sweep->context, "line_%d_%s", owner->location.line, kind);
    const Type *type = type_new_record(taper->sweep->module->types, tag, false);
    type->record->holds_kept_values = true;
    return type;
}

void add_fields(const Taper *taper, const Type *type, ValueList values) {
    Module *module = taper->sweep->module;
    FOR_EACH (Value *const, value, values) {
        const char *name = unused_field_name(module->context, type->record, kept_name(*value));
        record_append(module->types, type->record, name, (*value)->type);
    }
}

static int position_of(const Value *value) {
    if (value->kind != VALUE_RESULT)
        return value->position - value->region->arguments.count;
    return value->op->origin ? value->op->origin->index : 0;
}

// Widest first, so that the record needs no padding, and otherwise in program order.
static bool is_laid_out_before(const Value *first, const Value *second) {
    int gain = type_alignment(first->type) - type_alignment(second->type);
    return gain ? gain > 0 : position_of(first) < position_of(second);
}

// The values come roughly last to first, so this insertion sort has little to move.
ValueList in_layout_order(Context *context, ValueList values) {
    ValueList sorted = {0};
    while (values.count) {
        Value *value = POP(values);
        PUSH(context, sorted, value);
        for (int i = sorted.count - 1; i > 0 && is_laid_out_before(value, sorted.items[i - 1]);
             i--) {
            sorted.items[i] = sorted.items[i - 1];
            sorted.items[i - 1] = value;
        }
    }
    return sorted;
}

void store_kept(Taper *taper, const Builder *start, Value *record, ValueList kept) {
    const Record *fields = record->type->element->record;
    for (int i = 0; i < kept.count; i++) {
        Builder b = builder_for_store(taper, start, kept.items[i]);
        Value *cell = record;
        if (fields)
            cell =
                ir_field(&b, record, fields->fields.items[fields->fields.count - kept.count + i]);
        ir_store(&b, cell, kept.items[i]);
        value_map_set(&taper->cells, kept.items[i], cell);
    }
}

static Value *take(const Taper *taper, Builder *b, const Type *element, Value *count) {
    return ir_take(b, taper->scope->tape, element, count);
}

// ---- Counted loops ----

// Of a loop from `lower` to `lower + length`, that length; otherwise null.
static Value *stated_length(const Op *loop) {
    const Op *sum = ir_defined_by(op_operand(loop, 1), OP_ADD);
    for (int i = 0; sum && is_signed(op_result(sum)->type) && i < 2; i++)
        if (op_operand(sum, i) == op_operand(loop, 0))
            return op_operand(sum, 1 - i);
    return NULL;
}

static bool has_length_outside(const Op *loop, const Op *outer) {
    if (stated_length(loop))
        return !ir_is_defined_within(stated_length(loop), outer);
    return has_bounds_outside(loop, outer);
}

// The loop, then each around it for as long as the nest is rectangular.
static OpList rectangular_nest(const Taper *taper, const SweptRegion *swept) {
    OpList nest = {0};
    for (; swept->parent && swept->forward->owner->code == OP_FOR && !swept->search;
         swept = swept->parent) {
        FOR_EACH (Op *const, inner, nest)
            if (!has_length_outside(*inner, swept->forward->owner))
                return nest;
        PUSH(taper->sweep->context, nest, swept->forward->owner);
    }
    return nest;
}

// Whether a value of `loop` goes through the same sequence in each iteration of `outer`.
static bool repeats(Value *value, const Op *loop, const Op *outer, ValueMap *seen) {
    if (!ir_is_defined_within(value, outer) || value_map_find(seen, value))
        return true;
    value_map_set(seen, value, value);
    if (value->kind == VALUE_ARGUMENT) {
        if (value->region != loop->regions[0] || value == loop_counter(loop))
            return false;
        Carried carried = loop_carried(loop, value->position - loop_first_argument(loop));
        return repeats(carried.initial, loop, outer, seen) &&
               repeats(carried.next, loop, outer, seen);
    }
    for (int i = 0; op_is_pure(value->op) && i < value->op->operands.count; i++)
        if (!repeats(op_operand(value->op, i), loop, outer, seen))
            return false;
    return op_is_repeatable(value->op);
}

// Those of the nest whose iterations keep different values. The others share their records.
static OpList distinct_loops(Context *context, OpList nest, ValueList kept) {
    OpList loops = {0};
    FOR_EACH (Op *const, loop, nest) {
        ValueMap seen = {.context = context};
        bool is_shared = loops.count > 0 && !((*loop)->flags & OP_WORKSHARED);
        FOR_EACH (Value *const, value, kept)
            is_shared = is_shared && repeats(*value, nest.items[0], *loop, &seen);
        if (!is_shared)
            PUSH(context, loops, *loop);
    }
    return loops;
}

// value - lower, as an offset. A counter's own type serves where that cannot overflow.
static Value *distance(Builder *b, Value *lower, Value *value) {
    const Type *wide = ir_type(b, TYPE_OFFSET);
    if (lower->kind == VALUE_INTEGER && lower->integer >= 0)
        return ir_convert(b, lower->integer ? ir_sub(b, value, lower) : value, wide);
    Value *end = ir_convert(b, value, wide);
    return ir_sub(b, end, ir_convert(b, lower, wide));
}

// Bounds that are as far apart as the loop's own.
static Value *span_bound(Builder *b, const Op *loop, int position) {
    Value *length = stated_length(loop);
    if (!length)
        return op_operand(loop, position);
    return position ? length : ir_constant(b, length, 0);
}

static Value *trip_count(Builder *b, const Op *loop) {
    Value *lower = span_bound(b, loop, 0);
    Value *upper = span_bound(b, loop, 1);
    if (lower->kind == VALUE_INTEGER && upper->kind == VALUE_INTEGER)
        return ir_size(b->module,
                       upper->integer > lower->integer ? upper->integer - lower->integer : 0);
    Op *branch = ir_if(b, ir_binary(b, OP_GT, upper, lower));
    Builder then = builder_within(b, branch->regions[0]);
    Value *count = ir_convert(&then, distance(&then, lower, upper), ir_type(b, TYPE_SIZE));
    count = ir_if_result(b->module, branch, count, ir_size(b->module, 0));
    count->name = derived_name(b->module->context, "count", loop_counter(loop)->name);
    return count;
}

static Value *buffer_for_nest(const Taper *taper, Builder *b, OpList nest, const Type *element) {
    assert(nest.items);
    Value *count = trip_count(b, LAST(nest));
    for (int i = nest.count - 2; i >= 0; i--)
        count = count_records(b, count, trip_count(b, nest.items[i]));
    bool is_small = count->kind == VALUE_INTEGER && count->integer > 0 &&
                    count->integer <= LARGEST_STACK_TAPE / type_size(element);
    if (!is_small || taper->scope->record || b->region != taper->scope->turn->parent)
        return take(taper, b, element, count);
    const Type *array = type_sequence(b->module->types, TYPE_ARRAY, element, count->integer);
    return ir_decay(b, ir_variable(b, array, "saved"));
}

static Value *index_in_nest(Builder *b, OpList nest) {
    Value *index = NULL;
    for (int i = nest.count - 1; i >= 0; i--) {
        const Op *loop = nest.items[i];
        Value *own = distance(b, op_operand(loop, 0), loop_counter(loop));
        if (index)
            index = ir_mul(b, index, distance(b, op_operand(loop, 0), op_operand(loop, 1)));
        index = index ? ir_add(b, index, own) : own;
    }
    return index;
}

static void lay_out_array(Taper *taper, const SweptRegion *swept, ValueList kept) {
    assert(kept.items);
    const Type *element = kept.items[0]->type;
    if (kept.count > 1) {
        element = new_record_type(taper, swept->forward->owner, "step");
        add_fields(taper, element, kept);
    }
    OpList nest = rectangular_nest(taper, swept);
    assert(nest.items);
    Builder before = builder_before(taper->sweep->module, LAST(nest));
    before.origin = LAST(nest)->origin;
    nest = distinct_loops(taper->sweep->context, nest, kept);
    Value *buffer = buffer_for_nest(taper, &before, nest, element);
    buffer->name = kept.count > 1
                       ? "steps"
                       : derived_name(taper->sweep->context, "saved", kept_name(kept.items[0]));
    buffer->op->provenance = PROVENANCE_KEPT_VALUES;
    keep_value(taper, buffer);

    Builder start = builder_at_start(taper, swept);
    Value *record = ir_index(&start, buffer, index_in_nest(&start, nest));
    record->name = kept.count > 1 ? "step" : NULL;
    store_kept(taper, &start, record, kept);
}

// A loop of plain arithmetic can run in vectors if each of a few values has an array to itself.
static void lay_out_counted(Taper *taper, const SweptRegion *swept, ValueList kept) {
    enum { MOST_ARRAYS = 4 };
    bool is_stream = kept.count <= MOST_ARRAYS;
    FOR_EACH_OP (op, swept->forward)
        is_stream &= !op->region_count && op->code != OP_CALL && op_class(op) != CLASS_LIBM;
    FOR_EACH (Value *const, value, kept)
        is_stream &= is_float((*value)->type) && (*value)->kind == VALUE_RESULT;
    if (!is_stream)
        lay_out_array(taper, swept, kept);
    for (int i = 0; is_stream && i < kept.count; i++)
        lay_out_array(taper, swept, (ValueList){&kept.items[i], 1, 1});
}

// ---- Other loops, and roots ----

static void lay_out_linked(Taper *taper, const SweptRegion *swept, ValueList kept) {
    Module *module = taper->sweep->module;
    const Type *type = new_record_type(taper, swept->forward->owner, "step");
    const Type *pointer = type_pointer(module->types, type);
    const Field *link = record_append(module->types, type->record, "previous", pointer);
    add_fields(taper, type, kept);

    Carried last =
        loop_add_carried(module, swept->forward->owner, ir_zero(module, pointer), "last");
    Builder start = builder_at_start(taper, swept);
    Value *record = take(taper, &start, type, ir_size(module, 1));
    record->name = "step";
    ir_store(&start, ir_field(&start, record, link), last.argument);
    op_set_operand(swept->forward->last, last.result->position, record);
    store_kept(taper, &start, record, kept);
    keep_value(taper, last.result);

    Carried back = loop_add_carried(module, swept->reverse->owner, last.result, "step");
    Builder end = builder_at_end(module, swept->reverse);
    op_set_operand(swept->reverse->last, back.result->position,
                   ir_load(&end, ir_field(&end, back.argument, link)));
    value_map_set(&taper->again, record, back.argument);
}

// For a second sweep that runs forward, each record is linked from the one before, or from a head.
static void lay_out_chained(Taper *taper, const SweptRegion *swept, ValueList kept) {
    Module *module = taper->sweep->module;
    const Type *type = new_record_type(taper, swept->forward->owner, "step");
    const Field *link =
        record_append(module->types, type->record, "next", type_pointer(module->types, type));
    add_fields(taper, type, kept);

    Op *loop = swept->forward->owner;
    Builder before = builder_before(module, loop);
    before.origin = loop->origin;
    Value *head = take(taper, &before, type, ir_size(module, 1));
    head->name = "head";
    Carried last = loop_add_carried(module, loop, head, "last");
    Builder start = builder_at_start(taper, swept);
    Value *record = take(taper, &start, type, ir_size(module, 1));
    record->name = "step";
    ir_store(&start, ir_field(&start, last.argument, link), record);
    op_set_operand(swept->forward->last, last.result->position, record);
    store_kept(taper, &start, record, kept);
    keep_value(taper, head);

    Carried again = loop_add_carried(module, swept->reverse->owner, head, "step");
    Builder first = builder_before(module, swept->reverse->first);
    Value *next = ir_load(&first, ir_field(&first, again.argument, link));
    op_set_operand(swept->reverse->last, again.result->position, next);
    value_map_set(&taper->again, record, next);
}

static void lay_out_call_record(Taper *taper, const SweptRegion *root, ValueList kept) {
    Scope *scope = taper->scope;
    Builder start = builder_at_start(taper, root);
    if (!kept.count)
        record_append(start.module->types, scope->record->record, "unused",
                      ir_type(&start, TYPE_CHAR));
    add_fields(taper, scope->record, kept);
    scope->forward_record = ir_zero(start.module, scope->reverse_record->type);
    if (!kept.count)
        return;
    scope->forward_record = take(taper, &start, scope->record, ir_size(start.module, 1));
    scope->forward_record->name = "saved";
    store_kept(taper, &start, scope->forward_record, kept);
    value_map_set(&taper->again, scope->forward_record, scope->reverse_record);
}

// Values from within branches wait in variables, which promotion turns into results of the branch.
static void lay_out_variables(Taper *taper, const SweptRegion *root, ValueList kept) {
    Builder start = builder_before(taper->sweep->module, root->preamble);
    FOR_EACH (Value *const, value, kept) {
        Value *variable = ir_variable(&start, (*value)->type, (*value)->name);
        Builder b = builder_for_store(taper, &start, *value);
        ir_store(&b, variable, *value);
        value_map_set(&taper->cells, *value, variable);
    }
}

static const char *occasion_of(const SweptRegion *swept) {
    if (!swept->parent || swept->search)
        return swept->parent ? "hit" : "call";
    return op_is_loop(swept->forward->owner) ? "iteration" : "run of its branch";
}

void explain_kept(const Taper *taper, const SweptRegion *swept, ValueList kept) {
    const Sweep *sweep = taper->sweep;
    FOR_EACH (Value *const, value, kept) {
        const Op *op = (*value)->kind == VALUE_RESULT ? (*value)->op : NULL;
        const char *reason = "it cannot be computed again";
        if (sweep->logic->level == OPTIMIZE_PLAIN)
            reason = "-O0 computes nothing again";
        else if (op && op->code == OP_LOAD)
            reason = "its memory changes, or is dearer to reach";
        else if (op && is_decided_once(sweep, op))
            reason = "a decision that rests on rounding is made once";
        else if (op && op_is_pure(op))
            reason = "that is cheaper than computing it again";
        Location location = op ? op->location : swept->preamble->location;
        if (!op && swept->parent)
            location = swept->forward->owner->location;
        if (!op_is_fallback(swept->forward->owner))
            explain(sweep->logic, location, "'%s' is taped on each %s (%d bytes): %s",
                    kept_name(*value), occasion_of(swept), (int)type_size((*value)->type), reason);
    }
}

static void lay_out(Taper *taper, SweptRegion *swept) {
    if (home_of(swept) != swept) {
        lay_out_rare_arm(taper, swept);
        return;
    }
    ValueList kept = in_layout_order(taper->sweep->context, swept->kept);
    if (!swept->parent && !taper->scope->record) {
        lay_out_variables(taper, swept, kept);
        return;
    }
    explain_kept(taper, swept, kept);
    if (!swept->parent)
        lay_out_call_record(taper, swept, kept);
    else if (swept->search)
        lay_out_hits(taper, swept->search, kept);
    else if (kept.count && swept->forward->owner->code == OP_FOR)
        lay_out_counted(taper, swept, kept);
    else if (kept.count)
        (taper->sweep->is_forward_mode ? lay_out_chained : lay_out_linked)(taper, swept, kept);
}

// ---- The reverse sweep ----

static void lay_out_reused(Taper *taper, ReusedLoad load) {
    const Sweep *sweep = taper->sweep;
    ValueList wanted = {0};
    const char *name = kept_name(load.value);
    Value *cell = tape_reused(sweep, load.reuse, load.value, name, &wanted);
    if (cell)
        value_map_set(&taper->cells, load.value, cell);
    FOR_EACH (Value *const, value, wanted)
        if (pointer_set_add(sweep->context, &taper->listed, *value))
            keep_value(taper, *value);
    explain(sweep->logic, load.value->op->location,
            "'%s' is taped once for all of the loop of line %d, as its memory changes later", name,
            load.reuse->nest->location.line);
}

static Provenance provenance_of(const Value *value) {
    while (ir_defined_by(value, OP_CONVERT) || ir_defined_by(value, OP_INDEX))
        value = op_operand(value->op, 0);
    if (value->kind != VALUE_RESULT)
        return PROVENANCE_UNKNOWN;
    return !value->op->provenance && op_is_allocation(value->op) && shared_iteration_of(value->op)
               ? PROVENANCE_ITERATION
               : value->op->provenance;
}

// Builds `value` before the current anchor of its region's reverse, unless it is there already.
static Value *bring_back(Taper *taper, Value *value) {
    const SweptRegion *swept = region_hiding(taper->sweep, value);
    if (!swept)
        return value;
    Value *again = value_map_find(&taper->again, value);
    if (again)
        return again;
    Value *cell = value_map_find(&taper->cells, value);
    if (!cell && value->kind == VALUE_ARGUMENT && swept->search)
        cell = keep_in_hit(taper, swept->search, value);
    if (!cell && value->kind == VALUE_ARGUMENT)
        return loop_counter(swept->reverse->owner);
    Builder b = builder_before(taper->sweep->module, swept->anchor);
    if (cell) {
        Value *loaded = ir_load(&b, bring_back(taper, cell));
        loaded->name = value->name;
        loaded->op->provenance = provenance_of(value);
        value_map_set(&taper->again, value, loaded);
        return loaded;
    }
    ValueMap map = {.context = taper->sweep->context};
    for (int i = 0; i < value->op->operands.count; i++)
        value_map_set(&map, op_operand(value->op, i), bring_back(taper, op_operand(value->op, i)));
    Op *copy = clone_op(&b, value->op, &map);
    copy->origin = NULL;
    copy->flags &= ~(unsigned)OP_PINNED;
    for (int i = 0; i < copy->results.count; i++)
        value_map_set(&taper->again, value->op->results.items[i], copy->results.items[i]);
    return copy->results.items[value->position];
}

void build_tape(const Sweep *sweep, Builder *end, Plan plan) {
    Scope *scope = sweep->scope;
    Taper taper = {sweep, scope, .cells = {sweep->context, NULL}, .again = {sweep->context, NULL}};
    FOR_EACH (Value *const, value, plan.kept) {
        keep_value(&taper, *value);
        if (plan.reused.count)
            pointer_set_add(sweep->context, &taper.listed, *value);
    }
    FOR_EACH (const ReusedLoad, load, plan.reused)
        lay_out_reused(&taper, *load);
    ValueList overwritten = undo_stores(sweep, end, plan.undone);
    FOR_EACH (Value *const, value, overwritten)
        keep_value(&taper, *value);
    for (int i = scope->regions.count - 1; i >= 0; i--)
        lay_out(&taper, scope->regions.items[i]);
    for (Op *op = scope->turn; op; op = next_in_reverse_sweep(sweep, op))
        for (int i = 0; i < op->operands.count; i++)
            op_set_operand(op, i, bring_back(&taper, op_operand(op, i)));
}

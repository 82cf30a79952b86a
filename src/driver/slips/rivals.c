// rivals.c: catches a pointer or a count that is stored under one name and loaded under another.
//
//   out->data = malloc(...); ... in->data[i]      if (&out->data == &in->data) ADC_FAIL(...);
//
// A *rival* of a load is an earlier write to another object, which the caller may have made the
// same memory. The points-to analysis and the forecast both follow writes by name, and so miss
// those.
#include "driver/slips/slips.h"

#include "analysis/calls/model.h"
#include "opt/fold.h"

// One read or write of the caller's memory, and the bytes of it that can be told at entry.
typedef struct {
    FloatAccess access;
    const Field *member;
    const Type *type;
    const Value *base; // Null if none can.
    const OpPath *guards;
    Polynomial start, end;
} Cells;

typedef ARRAY(Cells) CellsList;

// ---- Where an access lies ----

static const Object *object_of(const Forecast *forecast, int object) {
    return object_at(forecast->activity->points_to, object);
}

static const BitSet *objects_at(const Forecast *forecast, const Cells *cells) {
    return pointees(forecast->activity->points_to, cells->access.pointer);
}

static void place(const Forecast *forecast, Cells *cells) {
    ByteSpan span = span_at_entry(forecast, &cells->access, &cells->base);
    cells->guards = guards_of(forecast, cells->access.visit.path);
    cells->start = span.start;
    cells->end = span.end;
}

static void add_cells(const Forecast *forecast, CellsList *list, const ReachedOp *visit,
                      const Value *pointer, ByteCount bytes) {
    const Op *field = ir_defined_by(passed_value(visit->path, pointer), OP_FIELD);
    bool is_scalar = op_is_scalar_access(visit->op);
    Cells cells = {reached_access(forecast, visit, pointer, bytes),
                   field && is_scalar && !field->field->record->is_union ? field->field : NULL,
                   .type = is_scalar ? pointer->type->element->plain : type_before_casts(pointer)};
    if (is_float(lane_type(cells.type)))
        return;
    FOR_EACH_BIT (object, objects_at(forecast, &cells))
        if (objects_may_overlap(forecast->activity->effects, object, object)) {
            PUSH(forecast->context, *list, cells);
            return;
        }
}

// Those that may touch integers or pointers.
static CellsList list_cells(const Forecast *forecast, MemoryAction action) {
    CellsList list = {0};
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        const Op *op = visit->op;
        OpAccesses accesses = op_accesses(op);
        for (int i = 0; i < accesses.count; i++)
            if (accesses.items[i].action & action)
                add_cells(forecast, &list, visit, accesses.items[i].pointer,
                          accesses.items[i].bytes);
        for (int i = 1; action == MEMORY_WRITE && is_opaque_call(op) && i < op->operands.count; i++)
            if (is_data_pointer(op_operand(op, i)->type) && call_may_write(op, i) &&
                !call_takes_text(op, i))
                add_cells(forecast, &list, visit, op_operand(op, i), (ByteCount){.unit = 1});
    }
    return list;
}

// ---- Rivals ----

static bool may_be_within(const Cells *inner, const Cells *outer) {
    if (op_is_scalar_access(outer->access.visit.op) || outer->type->kind != TYPE_RECORD)
        return false;
    const Op *member =
        inner->member ? passed_value(inner->access.visit.path, inner->access.pointer)->op : NULL;
    return is_part_of(member ? op_operand(member, 0)->type->element->plain : inner->type,
                      outer->type);
}

static bool may_be_alike(const Cells *x, const Cells *y) {
    if (x->member && y->member)
        return x->member == y->member;
    if (is_pointer(x->type) && is_pointer(y->type))
        return x->type->element->plain == y->type->element->plain ||
               x->type->element->kind == TYPE_VOID || y->type->element->kind == TYPE_VOID;
    if (is_integer(x->type) && is_integer(y->type))
        return type_size(x->type) == type_size(y->type);
    return may_be_within(x, y) || may_be_within(y, x);
}

static bool is_whole_global(const Value *pointer) { return pointer->kind == VALUE_GLOBAL; }

static bool is_rival(const Forecast *forecast, const Cells *write, const Cells *read) {
    const Effects *effects = effects_of(forecast->activity->effects, write->access.visit.op);
    if ((is_whole_global(write->access.pointer) && read->member) ||
        (is_whole_global(read->access.pointer) && write->member))
        return false;
    return may_follow(&read->access, &write->access) && may_be_alike(write, read) &&
           bitset_intersects(&effects->clobbers, objects_at(forecast, read)) &&
           !bitset_is_subset(objects_at(forecast, read), objects_at(forecast, write));
}

// ---- Tests ----

typedef struct {
    const Forecast *forecast;
    Builder *b;
    CellsList tested; // A write and a read by turns.
} RivalTester;

static bool covers(const Cells *x, const Cells *y) {
    return x->base == y->base && polynomial_equal(x->start, y->start) &&
           polynomial_equal(x->end, y->end) && is_prefix_of(x->guards, y->guards) &&
           innermost_call(x->access.visit.path) == innermost_call(y->access.visit.path);
}

static bool is_new_pair(RivalTester *tester, const Cells *write, const Cells *read) {
    for (int i = 0; i < tester->tested.count; i += 2)
        if (covers(&tester->tested.items[i], write) && covers(&tester->tested.items[i + 1], read))
            return false;
    PUSH(tester->forecast->context, tester->tested, *write);
    PUSH(tester->forecast->context, tester->tested, *read);
    return true;
}

static Builder where_meeting(const RivalTester *tester, const Cells *write, const Cells *read) {
    const Forecast *forecast = tester->forecast;
    Builder b = *tester->b;
    Value *operands[6], **next = operands;
    for (int i = 0; i < 2; i++) {
        const Cells *cells = i ? read : write;
        const OpPath *path = cells->access.visit.path;
        b = where_taken(forecast, &b, cells->guards);
        *next++ = foresee(forecast, &b, path, cells->base);
        *next++ = foresee_offset(forecast, &b, path, cells->start);
        *next++ = foresee_offset(forecast, &b, path, cells->end);
    }
    const Op *apart = ir_op(&b, OP_APART, COUNT_OF(operands), operands);
    return builder_if(&b, ir_unary(&b, OP_NOT, op_result(apart)));
}

static const char *name_of(const Forecast *forecast, const Cells *cells) {
    const OpPath *path = cells->access.visit.path;
    return describe_pointer(forecast, path, cells->member ? cells->access.pointer : cells->base);
}

// ---- Counts ----

static void add_loads_on(const Forecast *forecast, const OpPath *path, BitSet *loads) {
    for (; path; path = path->outer)
        for (int i = 0; i < (path->op->code == OP_FOR ? 2 : path->op->code == OP_IF); i++)
            add_foreseen_loads(forecast, path->outer, op_operand(path->op, i), loads);
}

// Each rival of an integer that the bounds rest on, followed by its load.
static CellsList rivals_of_counts(const Forecast *forecast, const ArrayBounds *bounds) {
    BitSet loads = {0};
    FOR_EACH (ByteBound, bound, bounds->all) {
        add_loads_on(forecast, bound->path, &loads);
        FOR_EACH_FACTOR (factor, bound->offset)
            add_foreseen_loads(forecast, bound->path, *factor, &loads);
    }
    CellsList pairs = {0}, reads = {0};
    FOR_EACH (const ReachedOp, visit, forecast->visits)
        if (bitset_has(&loads, visit->op->index) && is_integer(op_result(visit->op)->type))
            add_cells(forecast, &reads, visit, op_operand(visit->op, 0),
                      op_accesses(visit->op).items[0].bytes);
    CellsList writes = reads.count ? list_cells(forecast, MEMORY_WRITE) : reads;
    FOR_EACH (const Cells, read, reads)
        FOR_EACH (const Cells, write, writes)
            if (is_rival(forecast, write, read)) {
                PUSH(forecast->context, pairs, *write);
                PUSH(forecast->context, pairs, *read);
            }
    FOR_EACH (Cells, cells, pairs)
        place(forecast, cells);
    return pairs;
}

// An array that is subscripted is no struct's scalar member.
static bool is_array_beside_member(const Cells *write, const Cells *read) {
    return read->member && ir_defined_by(write->access.pointer, OP_INDEX);
}

static bool is_same_cell_throughout(const Forecast *forecast, const Cells *cells) {
    return is_invariant_on(forecast, cells->access.visit.path,
                           cells->member ? cells->access.pointer : cells->base);
}

bool can_test_counts(const Forecast *forecast, const ArrayBounds *bounds) {
    CellsList pairs = rivals_of_counts(forecast, bounds);
    for (const Cells *write = pairs.items; write && write < pairs.items + pairs.count; write += 2)
        if (!(write->base && write[1].base && is_same_cell_throughout(forecast, write)) &&
            !is_array_beside_member(write, write + 1))
            return false;
    return true;
}

// Null unless it is known what is stored. `out->n = in->n` changes nothing if the two are one.
static Value *changes_count(const Forecast *forecast, Builder *b, const Cells *write,
                            const Cells *read) {
    const OpPath *path = write->access.visit.path;
    const Op *store = write->access.visit.op, *load = read->access.visit.op;
    if (store->code != OP_STORE || !is_invariant_on(forecast, path, op_operand(store, 1)) ||
        !is_harmless_under(forecast, write->guards, path, op_operand(store, 1)) ||
        !is_harmless_load(forecast, read->guards, read->access.visit.path, load))
        return NULL;
    Value *old = foresee(forecast, b, read->access.visit.path, op_result(load));
    Value *stored = foresee(forecast, b, path, op_operand(store, 1));
    return ir_binary(b, OP_NE, folded_convert(b, stored, old->type), old);
}

void require_steady_counts(const Forecast *forecast, Builder *b, const ArrayBounds *bounds,
                           const char *array) {
    Context *context = forecast->context;
    RivalTester tester = {forecast, .b = b};
    CellsList pairs = rivals_of_counts(forecast, bounds);
    for (const Cells *write = pairs.items; write && write < pairs.items + pairs.count; write += 2) {
        const Cells *read = write + 1;
        if (!write->base || !read->base)
            continue;
        Builder then = where_meeting(&tester, write, read);
        ir_fail_if(&then, changes_count(forecast, &then, write, read),
                   format(context, "the length of %s rests on %s, which is changed through %s",
                          array, name_of(forecast, read), name_of(forecast, write)),
                   format(context, "keep them apart, or add --size '%s[LENGTH]'", array));
    }
}

// ---- Pointers ----

// The objects that the pointers which it writes or reads may lead into.
static BitSet moved_targets(const Forecast *forecast, const Cells *cells) {
    const PointsTo *points_to = forecast->activity->points_to;
    const Op *op = cells->access.visit.op;
    if (op->code == OP_STORE || op->code == OP_LOAD)
        return *pointees(points_to, op->code == OP_LOAD ? op_result(op) : op_operand(op, 1));
    BitSet targets = {0};
    if (op->code == OP_COPY && type_holds_pointer(cells->type))
        FOR_EACH_BIT (source, pointees(points_to, op_operand(op, 1)))
            bitset_unite(forecast->context, &targets, &object_of(forecast, source)->contents);
    return targets;
}

static bool has_callers_shadows(const Forecast *forecast, const BitSet *objects) {
    const Question *question = forecast->activity->question;
    FOR_EACH_BIT (object, objects)
        if (role_of_object(question, object_of(forecast, object)) != ROLE_SHADOWED ||
            has_hidden_shadow(question, object_of(forecast, object)))
            return false;
    return true;
}

// The caller's arrays are taken to overlap in any case, and its shadows to overlap as they do.
static bool misses_target(const Forecast *forecast, const Cells *write, const Cells *read) {
    const Activity *activity = forecast->activity;
    BitSet stored = moved_targets(forecast, write), seen = moved_targets(forecast, read);
    bool is_mirrored = !activity->question->separation &&
                       has_callers_shadows(forecast, objects_at(forecast, write)) &&
                       has_callers_shadows(forecast, objects_at(forecast, read));
    for (int i = 0; !bitset_is_empty(&seen) && (i = bitset_next_outside(&stored, &seen, i)) >= 0;
         i++) {
        const Object *target = object_of(forecast, i);
        bool has_derivatives =
            bitset_has(&activity->shadowed, i) || is_given_derivatives(activity->graph, i);
        if (target->allocation || (has_derivatives && !is_mirrored))
            return true;
    }
    return false;
}

// Where only the objects are known, the first element of each one's argument or global stands for
// it.
static CellsList places_of(const Forecast *forecast, Cells cells) {
    CellsList places = {0};
    place(forecast, &cells);
    if (cells.base) {
        PUSH(forecast->context, places, cells);
        return places;
    }
    FOR_EACH_BIT (number, objects_at(forecast, &cells)) {
        const Object *object = object_of(forecast, number);
        if (!object->argument && !object->global)
            continue;
        cells.base = object->argument
                         ? object->argument
                         : ir_global_address(forecast->activity->program->module, object->global);
        cells.member = NULL;
        cells.start = polynomial_constant(0);
        cells.end = polynomial_constant(type_size(cells.base->type->element));
        if (is_foreseen(forecast, NULL, cells.base, NULL))
            PUSH(forecast->context, places, cells);
    }
    return places;
}

static void test_pointer(RivalTester *tester, const Cells *write, const Cells *read) {
    const Forecast *forecast = tester->forecast;
    CellsList stores = places_of(forecast, *write), loads = places_of(forecast, *read);
    FOR_EACH (const Cells, store, stores)
        FOR_EACH (const Cells, load, loads) {
            if (store->base == load->base || !is_new_pair(tester, store, load))
                continue;
            Builder then = where_meeting(tester, store, load);
            ir_fail(&then,
                    format(forecast->context,
                           "a pointer is stored through %s and loaded through %s",
                           name_of(forecast, store), name_of(forecast, load)),
                    "keep them apart, or use one name for both");
        }
}

void require_pointers_apart(const Forecast *forecast) {
    RivalTester tester = {forecast, .b = &forecast->wrapper->draft.b};
    CellsList all = list_cells(forecast, MEMORY_WRITE), writes = {0};
    FOR_EACH (const Cells, write, all) {
        BitSet stored = moved_targets(forecast, write);
        if (!bitset_is_empty(&stored))
            PUSH(forecast->context, writes, *write);
    }
    CellsList reads = writes.count ? list_cells(forecast, MEMORY_READ) : writes;
    FOR_EACH (const Cells, read, reads)
        FOR_EACH (const Cells, write, writes)
            if (is_rival(forecast, write, read) && misses_target(forecast, write, read))
                test_pointer(&tester, write, read);
}

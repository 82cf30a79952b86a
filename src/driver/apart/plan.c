// plan.c: chooses the arrays that the test at entry compares.
#include "driver/apart/apart.h"

#include "transform/derive/library_rules.h"
#include "transform/derive/overrides.h"

enum { MOST_ARRAYS = 256, LARGEST_PROGRAM = 20000 }; // The second is in ops.

// Two globals are always apart.
static bool may_change(const Activity *activity, int written, int other) {
    bool are_globals = object_at(activity->points_to, written)->kind == OBJECT_GLOBAL &&
                       object_at(activity->points_to, other)->kind == OBJECT_GLOBAL;
    return written != other && !are_globals &&
           bitset_has(&entry_effects(activity)->writes, written) &&
           objects_may_overlap(activity->effects, written, other);
}

// Those of the objects that may overlap another of them, with either of the two written.
static BitSet with_rivals(const Activity *activity, const BitSet *objects) {
    BitSet rivals = {0};
    FOR_EACH_BIT (written, objects) {
        if (!bitset_has(&entry_effects(activity)->writes, written))
            continue;
        FOR_EACH_BIT (other, objects)
            if (may_change(activity, written, other)) {
                bitset_add(context_of(activity), &rivals, written);
                bitset_add(context_of(activity), &rivals, other);
            }
    }
    return rivals;
}

// A library's routine counts as a loop.
static bool is_used_in_loop(const Forecast *forecast, const BitSet *objects) {
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        if (!bitset_intersects(&effects_of(forecast->activity->effects, visit->op)->reads, objects))
            continue;
        if (is_core_call(forecast->activity->program->module, visit->op) &&
            has_adjoint(forecast->activity, visit->op))
            return true;
        for (const OpPath *step = visit->path; step; step = step->outer)
            if (op_is_loop(step->op) && has_adjoint(forecast->activity, step->op))
                return true;
    }
    return false;
}

// The outside objects that the call touches, and that each stand for one array.
static BitSet find_candidates(const Activity *activity) {
    const Effects *all = entry_effects(activity);
    BitSet touched = {0}, blurred = {0}, candidates = {0};
    bitset_unite(context_of(activity), &touched, &all->reads);
    bitset_unite(context_of(activity), &touched, &all->writes);
    FOR_EACH_BIT (number, &touched) {
        const Object *object = object_at(activity->points_to, number);
        if (object->kind == OBJECT_BEYOND && object->offset == ANYWHERE)
            bitset_add(context_of(activity), &blurred, object->root);
    }
    FOR_EACH_BIT (number, &touched) {
        const Object *object = object_at(activity->points_to, number);
        if (objects_may_overlap(activity->effects, number, number) && !object->is_summary &&
            !(object->kind == OBJECT_BEYOND && bitset_has(&blurred, object->root)))
            bitset_add(context_of(activity), &candidates, number);
    }
    return candidates;
}

// ---- Hulls ----

static Function *given_length(const Forecast *forecast, int object) {
    const char *path = object_path(forecast->activity->points_to, object);
    return parameter_length(forecast->activity->program->module,
                            forecast->wrapper->derivative->function, path);
}

// Fails unless the array is a global of known size, or has a --size.
static bool bound_by_size(const Forecast *forecast, BoundedArray *array) {
    const Object *object = object_at(forecast->activity->points_to, array->object);
    if (object->kind == OBJECT_GLOBAL) {
        array->start.base = ir_global_address(forecast->activity->program->module, object->global);
        return type_size(object->global->declared) > 0 &&
               is_foreseen(forecast, NULL, array->start.base, NULL);
    }
    array->length = object->argument ? given_length(forecast, array->object) : NULL;
    if (!array->length)
        return false;
    array->start = object->kind == OBJECT_ARGUMENT ? (ByteBound){.base = object->argument}
                                                   : start_of_array(forecast, array->object);
    return array->start.base && type_size(array->start.base->type->element) > 0;
}

// The test reads every pointer of the table, so the call must surely read its first and its last.
static bool bound_table(const Forecast *forecast, BoundedArray *rows) {
    const PointsTo *points_to = forecast->activity->points_to;
    int holder = object_at(points_to, rows->object)->holder;
    BitSet *table = NEW(forecast->context, BitSet);
    bitset_add(forecast->context, table, holder);
    rows->table = bounds_of_array(forecast, table, type_size(object_at(points_to, holder)->type));
    FOR_EACH (const FloatAccess, access, rows->table.accesses)
        if (bitset_has(&forecast->stale_loads, access->visit.op->index))
            return false;
    return rows->table.is_exact && rows->table.has_first && !rows->table.may_start_early &&
           !may_rewrite_pointer(forecast, table, NULL) &&
           hull_of_array(forecast, holder, MEMORY_UPDATE).is_known;
}

static bool find_hull(const Forecast *forecast, BoundedArray *array, MemoryAction actions) {
    array->hull = hull_of_array(forecast, array->object, actions);
    return array->hull.is_known &&
           (!stands_for_rows(forecast->activity->points_to, array->object) ||
            bound_table(forecast, array));
}

// Where only the writes have a hull, those at least clobber no other array.
static void add_array(EntryTest *test, int object) {
    const Forecast *forecast = test->forecast;
    BoundedArray array = {
        object, .is_written = bitset_has(&entry_effects(forecast->activity)->writes, object)};
    bool is_whole = find_hull(forecast, &array, MEMORY_UPDATE) ||
                    (!stands_for_rows(forecast->activity->points_to, object) &&
                     bound_by_size(forecast, &array));
    if (!is_whole && !(array.is_written && find_hull(forecast, &array, MEMORY_WRITE)))
        return;
    PUSH(forecast->context, test->arrays, array);
    if (is_whole)
        bitset_add(forecast->context, &test->separation.objects, object);
    if (array.is_written)
        bitset_add(forecast->context, &test->separation.written, object);
}

static EntryTest *bound_arrays(const Forecast *forecast, const BitSet *objects) {
    EntryTest *test = NEW(forecast->context, EntryTest);
    *test = (EntryTest){forecast, .separation.points_to = forecast->activity->points_to};
    FOR_EACH_BIT (object, objects)
        if (test->arrays.count < MOST_ARRAYS)
            add_array(test, object);
    return test;
}

// ---- Counts that may change ----

static BitSet holders_of_rewrites(const Forecast *forecast) {
    BitSet objects = {0};
    const Rewrites *both[] = {&forecast->integers, &forecast->pointers};
    for (int i = 0; i < COUNT_OF(both); i++) {
        bitset_unite(forecast->context, &objects, &both[i]->objects);
        bitset_unite(forecast->context, &objects, &both[i]->holders);
    }
    return objects;
}

// A forecast follows writes by name. One under another name could change a count or a pointer that
// a hull was built from, unless the test itself rules that out. Returns whether any load is new.
static bool mark_exposed_loads(Forecast *forecast, const Separation *separation) {
    const Activity *activity = forecast->activity;
    BitSet written = holders_of_rewrites(forecast), exposed = {0};
    FOR_EACH_BIT (writer, &written)
        FOR_EACH_BIT (other, &entry_effects(activity)->reads)
            if (may_change(activity, writer, other) && !(bitset_has(&separation->written, writer) &&
                                                         bitset_has(&separation->objects, other)))
                bitset_add(forecast->context, &exposed, other);
    bool is_changed = false;
    FOR_EACH (const ReachedOp, visit, forecast->visits)
        if (visit->op->code == OP_LOAD && !is_float(op_result(visit->op)->type) &&
            may_point_into(activity->points_to, op_operand(visit->op, 0), &exposed))
            is_changed |= bitset_add(forecast->context, &forecast->stale_loads, visit->op->index);
    return is_changed;
}

const EntryTest *plan_entry_test(Wrapper *wrapper) {
    const Activity *activity = wrapper->key.subject->activity;
    if (activity->program->ops.count > LARGEST_PROGRAM)
        return NULL;
    BitSet candidates = find_candidates(activity), rivals = with_rivals(activity, &candidates);
    if (bitset_is_empty(&rivals))
        return NULL;
    Forecast *forecast = make_forecast(wrapper);
    if (!is_used_in_loop(forecast, &rivals))
        return NULL;
    const EntryTest *test = bound_arrays(forecast, &candidates);
    while (mark_exposed_loads(forecast, &test->separation))
        test = bound_arrays(forecast, &candidates);
    BitSet tested = {0};
    FOR_EACH (const BoundedArray, array, test->arrays)
        bitset_add(forecast->context, &tested, array->object);
    rivals = with_rivals(activity, &tested);
    return is_used_in_loop(forecast, &rivals) ? test : NULL;
}

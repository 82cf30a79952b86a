// lengths.c: gives the caller's arrays the lengths of their footprints, for snapshots to hold them.
//
// A snapshot reads an array and writes it back, so a bound that may be too large will not do: the
// call must be sure to touch the last element.
#include "driver/slips/slips.h"

#include "opt/pipeline.h"
#include "transform/derive/sweeps/extents.h"

// The array, and those that the function swaps it with. Those are taken to be equally long. They
// are swapped if any pointer that is loaded and may lead to one of them may lead to them all.
static BitSet with_partners(const Activity *activity, int object) {
    const BitSet *partners = NULL;
    BitSet alone = {0};
    bitset_add(context_of(activity), &alone, object);
    FOR_EACH (Op *const, op, activity->program->ops)
        if ((*op)->code == OP_LOAD && may_point_into(activity->points_to, op_result(*op), &alone))
            partners = pointees(activity->points_to, op_result(*op));
    if (!partners)
        return alone;
    FOR_EACH_BIT (partner, partners)
        if (object_at(activity->points_to, partner)->kind != OBJECT_BEYOND)
            return alone;
    FOR_EACH (Op *const, op, activity->program->ops) {
        if ((*op)->code != OP_LOAD ||
            !may_point_into(activity->points_to, op_result(*op), partners))
            continue;
        if (!bitset_is_subset(partners, pointees(activity->points_to, op_result(*op))))
            return alone;
    }
    return *partners;
}

// A subscript such as `n - 1` may be negative for all that is known now, which a test can settle.
static bool has_sure_start(const ArrayBounds *bounds) {
    FOR_EACH (const ByteBound, bound, bounds->all)
        if (!bound->is_end && !bound->is_sure)
            return false;
    return true;
}

static void require_no_early_start(const Forecast *forecast, Builder *b, const ArrayBounds *bounds,
                                   int64_t element_size) {
    Value *before = foresee_elements(forecast, b, bounds, false, element_size);
    ir_fail_if(b, ir_compare_with_zero(b, OP_NE, before),
               "an array that a snapshot holds is used before its start",
               "pass a pointer to its first element");
}

// It takes the entry's arguments, as the function of a --size does.
static Function *length_function(Wrapper *wrapper, const Forecast *forecast,
                                 const ArrayBounds *bounds, int64_t element_size,
                                 const char *path) {
    Module *module = wrapper->logic->module;
    Draft draft =
        draft_new(module, type_basic(module->types, TYPE_SIZE), wrapper->key.function->location);
    FOR_EACH (Slot, slot, wrapper->slots)
        slot->argument = draft_parameter(&draft, slot->source->type, slot->source->name);
    require_steady_counts(forecast, &draft.b, bounds, path);
    if (bounds->may_start_early)
        require_no_early_start(forecast, &draft.b, bounds, element_size);
    Value *count = foresee_elements(forecast, &draft.b, bounds, true, element_size);
    FOR_EACH (Slot, slot, wrapper->slots)
        slot->argument = NULL;
    Function *length = finish_glue(&draft, "length", count);
    prepare_function(module, length, OPTIMIZE_PLAIN);
    return length;
}

void note_footprint_lengths(Wrapper *wrapper) {
    Module *module = wrapper->logic->module;
    const Activity *activity = wrapper->key.subject->activity;
    if (!module->checkpoints.count || activity->question->direction != DIRECTION_REVERSE)
        return;
    const Forecast *forecast = make_forecast(wrapper);
    for (int number = 0; number < object_count(activity->points_to); number++) {
        const Object *object = object_at(activity->points_to, number);
        const Type *element = object->argument ? element_of_object(object) : NULL;
        if (!element || !type_size(element))
            continue;
        BitSet objects = with_partners(activity, number);
        ArrayBounds bounds = bounds_of_array(forecast, &objects, type_size(element));
        const char *path = object_path(activity->points_to, number);
        if (bounds.is_exact && has_sure_start(&bounds) && path &&
            can_test_counts(forecast, &bounds))
            *footprint_length(module, object) =
                length_function(wrapper, forecast, &bounds, type_size(element), path);
    }
}

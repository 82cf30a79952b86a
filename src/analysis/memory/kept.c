// kept.c: the memory that a library may use through a pointer that it got before the entry ran.
#include "analysis/memory/kept.h"

#include "analysis/memory/library.h"

static bool is_older_than_entry(const Object *object) { return object->argument || object->global; }

static bool acts_on_old_handle(Context *context, const PointsTo *points_to, const Op *call) {
    if (!library_acts_on_handle(context, call))
        return false;
    for (int i = 1; i < call->operands.count; i++)
        FOR_EACH_BIT (object, pointees(points_to, op_operand(call, i)))
            if (is_older_than_entry(object_at(points_to, object)))
                return true;
    return false;
}

static bool may_be_kept(const Object *object, bool is_any) {
    const Global *global = object->global;
    if (!global)
        return is_any && object->argument;
    if (object->kind == OBJECT_BEYOND)
        return is_any || global->has_lent_pointer;
    return !global->is_constant && (global->is_lent || (is_any && !global->is_confined));
}

BitSet kept_objects(Context *context, const PointsTo *points_to, const Op *call) {
    BitSet objects = {0};
    const Function *callee = op_callee(call);
    if (!callee || callee->body || callee->refusal || is_listed_in_library(callee) ||
        !(library_traits(call) & LIBRARY_KEEPS_POINTERS))
        return objects;
    bool is_any = acts_on_old_handle(context, points_to, call);
    for (int i = 0; i < object_count(points_to); i++)
        if (may_be_kept(object_at(points_to, i), is_any))
            bitset_add(context, &objects, i);
    return objects;
}

bool is_read_only_argument(const Object *object) {
    const Type *declared = object->kind == OBJECT_ARGUMENT ? object->argument->declared : NULL;
    const Type *type = declared && is_pointer(declared) ? declared->element : NULL;
    while (type && !(type->qualifiers & QUALIFIER_CONST))
        type = is_sequence(type) ? type->element : NULL;
    return type != NULL;
}

// restrict.c: tells the optimiser and the C compiler which pointers the test has found to be apart.
//
// Shadows overlap only where their primals do. So that of a written array is apart from all others,
// but two arrays that are only read may share one.
#include "driver/apart/apart.h"

#include "opt/passes.h"

static const Effects *entry_effects(const Activity *activity) {
    return effects_of(activity->effects, activity->program->entry->body->last);
}

static bool has_isolated_shadow(const Activity *activity, int object) {
    if (activity->question->runtime_activity || !bitset_has(&activity->certain, object))
        return false;
    FOR_EACH_BIT (other, &activity->shadowed)
        if (other != object && bitset_has(&entry_effects(activity)->reads, other) &&
            objects_may_overlap(activity->effects, object, other))
            return false;
    return true;
}

static void restrict_parameter(Draft *draft, Value *parameter) {
    if (!parameter || parameter->kind != VALUE_ARGUMENT || !is_pointer(parameter->declared))
        return;
    parameter->declared =
        type_qualified(draft->b.module->types, parameter->declared, QUALIFIER_RESTRICT);
    draft->parameters.items[parameter->position - (draft->result_buffer != NULL)] =
        parameter->declared;
}

void restrict_parameters(Wrapper *wrapper) {
    const Activity *activity = wrapper->key.subject->activity;
    if (wrapper->derivative->form != FORM_COMBINED || activity->question->runtime_activity)
        return;
    FOR_EACH (const Slot, slot, wrapper->slots) {
        int object = bitset_next(pointees(activity->points_to, slot->source), 0);
        if (!slot->primal || slot->primal->member || object < 0 ||
            is_recursive(wrapper->logic->module, wrapper->key.function) ||
            !is_isolated(activity->effects, object))
            continue;
        restrict_parameter(&wrapper->draft, slot->argument);
        if (has_isolated_shadow(activity, object))
            restrict_parameter(&wrapper->draft, slot->given);
    }
}

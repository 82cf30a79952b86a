// unfollowed.c: finds the pointers that may lead to named members, but that no wrapper can reach.
//
// A wrapper gives a view its shadow by comparing it with the named arrays. It visits only the
// first nodes of a list, and no pointer in a union, so views there would be taken for constants.
#include "driver/members/members.h"

#include "transform/derive/subject/subject.h"

static Location location_of(const Forecast *forecast) {
    return forecast->wrapper->derivative->function->location;
}

// After other errors, the whole parameter may well be refused too, so it is not offered.
_Noreturn static void fail_for_whole(const Forecast *forecast, const char *why,
                                     const Member *root) {
    Context *context = forecast->context;
    if (context->is_failing)
        fail(context, location_of(forecast), "%s; " OWN_FUNCTION_ADVICE, why);
    bool is_input = root->is_by_value || (root->element->qualifiers & QUALIFIER_CONST);
    const char *option = format(context, "%s %s", is_input ? "--wrt" : "--out", root->path);
    report(context, SEVERITY_ERROR, location_of(forecast),
           "%s; in place of any paths into '%s', add %s and pass a shadow struct", why, root->path,
           option);
    offer_option(context, option);
    report(context, SEVERITY_NOTE, (Location){0}, "or " OWN_FUNCTION_ADVICE);
    context_unwind(context);
}

void fail_for_list(const Forecast *forecast, const char *why, const Member *link) {
    fail_for_whole(forecast,
                   format(forecast->context,
                          "%s linked structs such as '%s', and adc cannot tell how many there are",
                          why, link->path),
                   root_member(link));
}

void require_members_apart(const Forecast *forecast, MemberList members) {
    if (tells_members_apart(forecast->activity->points_to))
        return;
    FOR_EACH (Member *const, member, members)
        if ((*member)->parent && (*member)->is_touched)
            fail_for_whole(
                forecast,
                format(forecast->context,
                       "the program is too large for adc to tell '%s' from other members",
                       (*member)->path),
                root_member(*member));
}

// Whether the function uses, through the objects, a member of the struct that leads to a named one.
static bool uses_named_member(const Activity *activity, const Member *owner,
                              const BitSet *objects) {
    FOR_EACH (Op *const, op, activity->program->ops) {
        const Member *child = (*op)->code == OP_FIELD ? find_child(owner, (*op)->field) : NULL;
        if (child && leads_to_named(child) &&
            may_point_into(activity->points_to, op_result(*op), objects))
            return true;
    }
    return false;
}

// A named array, or a struct with named members, whose derivatives the pointer would miss; or null.
static const Member *missed_array(const ShadowPlan *plan, const Member *pointer) {
    const Activity *activity = plan->forecast->activity;
    FOR_EACH (const MemberPlan, other, plan->members) {
        const Member *array = other->member;
        if (may_lead_into(pointer, array) &&
            (array->role == ROLE_CONSTANT ? uses_named_member(activity, array, &pointer->objects)
                                          : has_useful_floats(activity->graph, &pointer->objects)))
            return array;
    }
    return NULL;
}

void warn_of_missed_array(const ShadowPlan *plan, const char *pointers, const Member *array) {
    Context *context = plan->forecast->context;
    const char *message =
        format(context,
               "%s is taken not to lead into '%s'; if it does, name the whole of '%s' and pass a "
               "shadow struct",
               pointers, array->path, root_member(array)->path);
    if (!find_diagnostic(context, location_of(plan->forecast), message))
        report(context, SEVERITY_WARNING, location_of(plan->forecast), "%s", message);
}

// ---- Lists ----

// `m->part->owner->part` repeats a member, but only because `owner` leads back to `m`.
static bool is_behind_back_pointer(const ShadowPlan *plan, const Member *link) {
    for (const Member *outer = holder_of(link); outer; outer = holder_of(outer))
        FOR_EACH (const MemberPlan, array, plan->members)
            if (outer->element->plain != link->element->plain &&
                may_lead_into(outer, array->member))
                return true;
    return false;
}

// A list that the function walks to its end is no ring.
static bool is_tested_for_null(const Activity *activity, const Member *link) {
    FOR_EACH (Op *const, op, activity->program->ops)
        for (int i = 0; ((*op)->code == OP_EQ || (*op)->code == OP_NE) && i < 2; i++)
            if (ir_is_integer(op_operand(*op, !i), 0) &&
                may_point_into(activity->points_to, op_operand(*op, i), &link->objects))
                return true;
    return false;
}

// The link of a list that the pointer is, or in or behind whose nodes it lies; or null.
static const Member *link_above(const ShadowPlan *plan, const Member *pointer) {
    if (pointer->is_cycle && !is_behind_back_pointer(plan, pointer) &&
        !is_tested_for_null(plan->forecast->activity, pointer))
        return pointer;
    FOR_EACH (const MemberPlan, other, plan->members) {
        const Member *link = other->member;
        if (!link->is_cycle || link->field == pointer->field)
            continue;
        for (const Member *node = holder_of(pointer); node; node = holder_of(node))
            if (bitset_intersects(&node->objects, &link->objects) &&
                !is_behind_back_pointer(plan, link))
                return link;
    }
    return NULL;
}

// A pointer to the very type of a struct with named members most likely leads to that struct.
static void check_lists(const ShadowPlan *plan) {
    Context *context = plan->forecast->context;
    FOR_EACH (const MemberPlan, other, plan->members) {
        const Member *view = other->member;
        bool is_candidate = view->is_view && view->is_touched && is_pointer(view->type);
        const Member *link = is_candidate ? link_above(plan, view) : NULL;
        const Member *array = link ? missed_array(plan, view) : NULL;
        if (array && array->role == ROLE_CONSTANT)
            fail_for_list(plan->forecast,
                          format(context, "'%s' may be reached again from", array->path), link);
        if (array)
            warn_of_missed_array(
                plan, format(context, "in the later nodes of a list, '%s'", view->path), array);
    }
}

// ---- Unions, and void pointers of several types ----

static void check_unlisted(const ShadowPlan *plan, Member *root) {
    const Activity *activity = plan->forecast->activity;
    TypeTable *types = activity->program->module->types;
    for (int i = 0; i < object_count(activity->points_to); i++) {
        const Object *object = object_at(activity->points_to, i);
        if (object->kind != OBJECT_BEYOND || !bitset_has(&root->objects, object->root) ||
            member_role(activity->question, object))
            continue;
        Member pointer = {root, .type = type_pointer(types, object->type), .element = object->type};
        bitset_add(plan->forecast->context, &pointer.objects, i);
        const Member *array = missed_array(plan, &pointer);
        if (array)
            warn_of_missed_array(plan, describe_object(activity->points_to, i), array);
    }
}

void check_unfollowed_pointers(const ShadowPlan *plan) {
    check_lists(plan);
    MemberList members = resolved_members(plan->forecast->activity->question);
    FOR_EACH (Member *const, member, members)
        if (!(*member)->parent && !(*member)->is_whole)
            check_unlisted(plan, *member);
}

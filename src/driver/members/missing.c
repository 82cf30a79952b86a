// missing.c: asks for the options without which the members cannot get their shadows.
#include "driver/members/planner.h"

#include "emit/emit.h"

void ask_for_size(MemberPlanner *planner, const Member *pointer, bool as_scratch) {
    Context *context = planner->context;
    const char *path = pointer->path;
    string_list_add_once(context, &planner->unknown, path);
    for (const Member *outer = pointer; outer; outer = holder_of(outer))
        if (!outer->is_retyped && (outer->type->element->kind == TYPE_VOID ||
                                   (outer == pointer && lacks_type(planner, pointer))))
            string_list_add_once(
                context, &planner->options,
                format(context, "--as '%s=%s'", outer->path,
                       lacks_type(planner, outer)
                           ? "TYPE"
                           : describe_type(planner->activity->program->module, outer->element)));
    if (as_scratch)
        string_list_add_once(context, &planner->options, format(context, "--scratch '%s'", path));
    if (!plan_of(planner, pointer)->length && !is_one_struct(plan_of(planner, pointer)))
        string_list_add_once(context, &planner->options,
                             format(context, "--size '%s[LENGTH]'", path));
}

// The member in which the function keeps the start of a new block that it also sets `view` into.
static const Member *block_of(const MemberPlanner *planner, const Member *view) {
    const Activity *activity = planner->activity;
    BitSet blocks = new_blocks_at(planner, view);
    FOR_EACH (const MemberPlan, other, planner->plan.members) {
        const Member *owner = other->member;
        if (!owner->field || owner->is_touched || owner->type->plain != view->type->plain ||
            owner->role != ROLE_CONSTANT)
            continue;
        FOR_EACH (Op *const, op, activity->program->ops)
            if (is_assignment_to(activity, *op, owner) &&
                may_point_into(activity->points_to, op_operand(*op, 1), &blocks))
                return owner;
    }
    return NULL;
}

// The named array that a view most likely leads into, or null. One that the function never names
// has no other purpose.
static const Member *likely_array(const MemberPlanner *planner, const Member *view) {
    const Member *found = NULL;
    FOR_EACH (const MemberPlan, other, planner->plan.members) {
        const Member *array = other->member;
        bool is_block = is_pointer(array->type) && !array->is_touched;
        if (may_lead_into(view, array) &&
            (array->role == ROLE_SCRATCH || (is_block && array->is_output)) && (!found || is_block))
            found = array;
    }
    return found;
}

static void settle_carrier(MemberPlanner *planner, const Member *pointer) {
    const Member *array = likely_array(planner, pointer);
    const Member *block = array ? NULL : block_of(planner, pointer);
    if (!array)
        ask_for_size(planner, block ? block : pointer, true);
    else if (array->is_touched)
        report(planner->context, SEVERITY_WARNING, planner->derivative->function->location,
               "derivatives pass through '%s', which has a shadow only if it leads into an array "
               "such as '%s'; otherwise add --scratch '%s' --size '%s[LENGTH]'",
               pointer->path, array->path, pointer->path, pointer->path);
}

bool is_block_for(const MemberPlanner *planner, const Member *array) {
    FOR_EACH (const MemberPlan, view, planner->plan.members)
        if (view->member->is_touched && may_lead_into(view->member, array))
            return is_pointer(array->type) && !array->is_touched && array->role != ROLE_CONSTANT;
    return false;
}

// Whether all that it is needed for is that pointers behind it might be views, with no sign of it.
static bool holds_only_views(const MemberPlanner *planner, const Member *member) {
    FOR_EACH (Member *const, child, member->children)
        if (!holds_only_views(planner, *child))
            return false;
    FOR_EACH (const MemberPlan, array, planner->plan.members)
        if (member->is_touched && may_lead_into(member, array->member) &&
            is_block_for(planner, array->member))
            return false;
    return member->role == ROLE_CONSTANT && !member_carries_derivatives(planner, member) &&
           !bitset_intersects(&member->objects, &planner->activity->certain);
}

void settle_uncounted(MemberPlanner *planner, const Member *pointer) {
    bool is_holder = type_holds_pointer(pointer->element) || leads_to_named(pointer);
    if (!is_holder)
        settle_carrier(planner, pointer);
    else if (!holds_only_views(planner, pointer))
        ask_for_size(planner, pointer, false);
    else
        report(planner->context, SEVERITY_WARNING, planner->derivative->function->location,
               "the pointers behind '%s' are taken not to lead into a named array; to have them "
               "followed, add --size '%s[LENGTH]'",
               pointer->path, pointer->path);
}

static const char *joined(Context *context, StringList words, const char *quote, const char *gap) {
    Text text = {.context = context};
    FOR_EACH (const char *const, word, words)
        text_format(&text, "%s%s%s%s", text.length ? gap : "", quote, *word, quote);
    return text_string(&text);
}

// An array that the function returns a pointer into, or a scalar, that gets derivatives; or null.
static const char *likely_output(const MemberPlanner *planner) {
    const Activity *activity = planner->activity;
    const Op *yield = activity->program->entry->body->last;
    FOR_EACH (const MemberPlan, plan, planner->plan.members)
        if (yield->operands.count && plan->gets_derivatives && is_float(plan->member->element) &&
            may_point_into(activity->points_to, op_operand(yield, 0), &plan->member->objects))
            return plan->member->path;
    FOR_EACH (Op *const, op, activity->program->ops) {
        const Op *field =
            (*op)->code == OP_STORE ? ir_defined_by(op_operand(*op, 0), OP_FIELD) : NULL;
        if (!field || !field->field->name || !is_varied(activity->graph, op_operand(*op, 1)))
            continue;
        FOR_EACH (const MemberPlan, plan, planner->plan.members)
            if (plan->member->element->record == field->field->record &&
                may_point_into(activity->points_to, op_result(field), &plan->member->objects))
                return format(planner->context, "%s%s",
                              member_prefix(planner->context, plan->member), field->field->name);
    }
    return NULL;
}

const char *missing_output(const MemberPlanner *planner) {
    if (list_primals(planner->context, planner->derivative).items[RESULT_NUMBER].is_output)
        return NULL;
    FOR_EACH (const MemberPlan, plan, planner->plan.members)
        if (plan->member->is_output || (is_callers_member(plan->member) && plan->gets_derivatives))
            return NULL;
    return likely_output(planner);
}

_Noreturn void fail_for_options(const MemberPlanner *planner) {
    Context *context = planner->context;
    const Function *function = planner->derivative->function;
    const char *options = joined(context, planner->options, "", " ");
    if (planner->unknown.count)
        report(context, SEVERITY_ERROR, function->location,
               "derivatives pass through %s, whose extent adc cannot tell; add %s",
               joined(context, planner->unknown, "'", ", "), options);
    else
        report(context, SEVERITY_ERROR, function->location, "'%s' writes to no output; add %s",
               function->name, options);
    offer_option(context, options);
    FOR_EACH (const MemberPlan, plan, planner->plan.members)
        if (is_callers_member(plan->member) &&
            string_list_contains(&planner->unknown, plan->member->path))
            report(context, SEVERITY_NOTE, (Location){0},
                   "'%s' does not follow '%s' itself, so other members are taken to lead into that",
                   function->name, plan->member->path);
    if (planner->unknown.count > 2)
        report(context, SEVERITY_NOTE, (Location){0},
               "where several pointers lead into one block, it is enough to name that block");
    context_unwind(context);
}

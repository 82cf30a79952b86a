// plan.c: decides which members get hidden shadows.
#include "driver/members/planner.h"

static bool needs_hidden_shadow(const MemberPlanner *planner, const MemberPlan *plan) {
    const Member *pointer = plan->member;
    if (pointer->is_whole || is_callers_member(pointer))
        return false;
    if (pointer->role == ROLE_SCRATCH)
        return is_shadowed(planner, pointer) || is_block_for(planner, pointer) || plan->length;
    if (leads_to_named(pointer))
        return true;
    return is_shadowed(planner, pointer) && !pointer->is_cycle &&
           (!pointer->is_view || member_carries_derivatives(planner, pointer) ||
            type_holds_pointer(pointer->element));
}

// Whether the function may use elements of a last member such as `double data[1]` that lie beyond
// the struct.
static bool outgrows_last_array(const MemberPlanner *planner, const MemberPlan *plan,
                                const Field *last) {
    const Activity *activity = planner->activity;
    if (last->declared->kind != TYPE_ARRAY || last->declared->length > 1 || !is_one_struct(plan) ||
        plan->member->is_by_value)
        return false;
    bool is_within = plan->bounds.is_known;
    FOR_EACH (const ByteBound, bound, plan->bounds.all)
        is_within &= polynomial_is_at_least(polynomial_constant(type_size(plan->member->element)),
                                            bound->offset);
    FOR_EACH (Op *const, op, activity->program->ops)
        if (!is_within && (*op)->code == OP_FIELD && (*op)->field == last &&
            may_point_into(activity->points_to, op_result(*op), &plan->member->objects) &&
            (type_holds_pointer(last->declared) ||
             !is_constant_field(activity->question, activity->points_to, op_result(*op))))
            return true;
    return false;
}

static const Field *open_array_of(const MemberPlanner *planner, const MemberPlan *plan) {
    const Type *type = plan->member->element;
    if (flexible_member(type) || type->kind != TYPE_RECORD || !type->record->fields.count)
        return flexible_member(type);
    const Field *last = LAST(type->record->fields);
    return outgrows_last_array(planner, plan, last) ? last : NULL;
}

// Whether the struct is a header, after which the function finds data as `(double *)(p + 1)`.
static bool has_payload(const MemberPlanner *planner, const Member *pointer) {
    const Activity *activity = planner->activity;
    FOR_EACH (Op *const, op, activity->program->ops) {
        const Op *step =
            (*op)->code == OP_CONVERT ? ir_defined_by(op_operand(*op, 0), OP_INDEX) : NULL;
        const Type *target = step ? op_result(*op)->type : NULL;
        if (step && ir_is_integer(op_operand(step, 1), 1) && is_pointer(target) &&
            has_cells(target->element) &&
            op_result(step)->type->element->plain == pointer->element->plain &&
            target->element->plain != pointer->element->plain &&
            may_point_into(activity->points_to, op_result(step), &pointer->objects))
            return true;
    }
    return false;
}

static void check_hidden(const MemberPlanner *planner, const Member *pointer) {
    const Function *function = planner->derivative->function;
    if (holds_callers_values(pointer) && has_payload(planner, pointer))
        fail(planner->context, function->location,
             "adc cannot make a shadow for the data that follow '%s'; name the whole of it with "
             "--wrt or --out, and pass one",
             pointer->path);
    if (pointer->is_single && pointer->is_subscripted)
        fail(planner->context, function->location,
             "'%s' subscripts '%s', so write its members as '%s[].MEMBER'; but if it steps to data "
             "of another type, name the whole of '%s' and pass a shadow",
             function->name, pointer->path, pointer->path, root_member(pointer)->path);
    const Field *flexible = open_array_of(planner, plan_of(planner, pointer));
    if (flexible && has_cells(flexible->declared->element))
        fail(planner->context, function->location,
             "adc cannot make a shadow for '%s', which ends in the flexible array '%s'; name the "
             "whole of it with --wrt or --out, and pass one",
             pointer->path, flexible->name);
}

// The later nodes of a list are their own shadows, so nothing may pass through them.
static void check_cycle(const MemberPlanner *planner, const Member *pointer) {
    bool is_passage = false;
    for (int i = 0; i < object_count(planner->activity->points_to); i++) {
        const Object *object = object_at(planner->activity->points_to, i);
        bool is_its =
            bitset_has(&pointer->objects, i) ||
            (object->kind == OBJECT_BEYOND && bitset_has(&pointer->objects, object->holder));
        is_passage |= is_its && carries_derivatives(planner->activity->graph, i);
    }
    FOR_EACH (const MemberPlan, other, planner->plan.members)
        if (!is_passage ||
            (other->member->role != ROLE_CONSTANT && may_lead_into(pointer, other->member)))
            return;
    fail_for_list(planner->plan.forecast, "derivatives pass through", pointer);
}

static void decide(MemberPlanner *planner, MemberPlan *plan) {
    const Member *member = plan->member;
    const MemberPlan *parent = member->parent ? plan_of(planner, member->parent) : NULL;
    plan->is_reached = !parent || (parent->is_reached && parent->is_counted &&
                                   (parent->is_hidden || !parent->may_be_new) &&
                                   !is_callers_member(member->parent));
    if (!is_pointer(member->type)) {
        plan->is_counted = type_size(member->type) > 0;
        return;
    }
    plan->is_counted = can_count_elements(planner, plan);
    if (member->is_cycle && !leads_to_named(member) && !is_callers_member(member))
        check_cycle(planner, member);
    if (is_callers_member(member) && is_block_for(planner, member) && !plan->is_counted)
        ask_for_size(planner, member, false);
    if (!needs_hidden_shadow(planner, plan))
        return;
    check_hidden(planner, member);
    plan->is_hidden =
        plan->is_counted && (!parent || plan_of(planner, holder_of(member))->is_hidden);
    if (!plan->is_counted)
        settle_uncounted(planner, member);
}

// What is stored through one pointer may be loaded through another, so the wrapper has to be able
// to find both and compare them.
static void require_comparable(MemberPlanner *planner, const MemberPlan *hidden_away) {
    const Member *member = hidden_away->member, *outer = holder_of(member);
    if (!is_pointer(member->type) || is_callers_member(member) || member->is_cycle)
        return;
    while (!plan_of(planner, outer)->is_reached)
        outer = holder_of(outer);
    FOR_EACH (const MemberPlan, other, planner->plan.members)
        if (is_pointer(other->member->type) && root_member(other->member) == root_member(member) &&
            other != hidden_away && other->member->element->plain == member->element->plain &&
            !plan_of(planner, outer)->is_counted &&
            ((other->gets_derivatives && hidden_away->is_read) ||
             (other->is_read && hidden_away->gets_derivatives)))
            ask_for_size(planner, outer, false);
}

static bool has_work(const MemberPlanner *planner, MemberList members) {
    FOR_EACH (Member *const, member, members)
        if (!(*member)->is_whole && (leads_to_named(*member) || is_shadowed(planner, *member) ||
                                     member_gets_derivatives(planner, *member)))
            return true;
    return false;
}

ShadowPlan plan_shadows(Wrapper *wrapper) {
    const Activity *activity = wrapper->key.subject->activity;
    MemberPlanner planner = {context_of(activity), wrapper->derivative, .activity = activity};
    MemberList members = resolved_members(activity->question);
    if (!has_work(&planner, members))
        return planner.plan;
    planner.plan.forecast = make_forecast(wrapper);
    require_members_apart(planner.plan.forecast, members);
    FOR_EACH (Member *const, member, members) {
        PUSH(planner.context, planner.plan.members, ((MemberPlan){.member = *member}));
        study_member(&planner, &LAST(planner.plan.members));
    }
    FOR_EACH (MemberPlan, plan, planner.plan.members)
        decide(&planner, plan);
    FOR_EACH (const MemberPlan, plan, planner.plan.members)
        if (!plan->is_reached)
            require_comparable(&planner, plan);
    const char *output = missing_output(&planner);
    if (output)
        PUSH(planner.context, planner.options, format(planner.context, "--out '%s'", output));
    if (planner.options.count)
        fail_for_options(&planner);
    check_unfollowed_pointers(&planner.plan);
    return planner.plan;
}

bool leaves_new_blocks(const Activity *activity) {
    BitSet held = {0};
    for (int i = 0; i < object_count(activity->points_to); i++)
        if (has_hidden_shadow(activity->question, object_at(activity->points_to, i)))
            bitset_add(context_of(activity), &held, i);
    FOR_EACH (Op *const, op, activity->program->ops)
        if (op_freed_block(*op) && may_point_into(activity->points_to, op_freed_block(*op), &held))
            bitset_unite(context_of(activity), &held,
                         pointees(activity->points_to, op_freed_block(*op)));
    close_over_contents(activity->points_to, &held);
    FOR_EACH_BIT (i, &held)
        if (object_at(activity->points_to, i)->kind == OBJECT_HEAP &&
            bitset_has(&activity->shadowed, i) && !bitset_has(&activity->surviving, i))
            return true;
    return false;
}

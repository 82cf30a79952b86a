// study.c: finds how the function uses each member, and whether that gives the member a length.
#include "driver/members/planner.h"

#include "driver/members/paths.h"

// ---- What the function does with a member ----

bool member_carries_derivatives(const MemberPlanner *planner, const Member *member) {
    FOR_EACH_BIT (object, &member->objects)
        if (carries_derivatives(planner->activity->graph, object))
            return true;
    return false;
}

bool member_gets_derivatives(const MemberPlanner *planner, const Member *member) {
    FOR_EACH_BIT (object, &member->objects)
        if (is_given_derivatives(planner->activity->graph, object))
            return true;
    return false;
}

bool is_assignment_to(const Activity *activity, const Op *op, const Member *pointer) {
    const Op *field = op->code == OP_STORE ? ir_defined_by(op_operand(op, 0), OP_FIELD) : NULL;
    return field && field->field == pointer->field &&
           may_point_into(activity->points_to, op_operand(op, 0), &holder_of(pointer)->objects);
}

BitSet new_blocks_at(const MemberPlanner *planner, const Member *pointer) {
    const PointsTo *points_to = planner->activity->points_to;
    BitSet blocks = {0};
    FOR_EACH (Op *const, op, planner->activity->program->ops)
        if ((*op)->code == OP_LOAD && may_point_into(points_to, op_result(*op), &pointer->objects))
            FOR_EACH_BIT (object, pointees(points_to, op_result(*op)))
                if (object_at(points_to, object)->kind == OBJECT_HEAP)
                    bitset_add(planner->context, &blocks, object);
    return blocks;
}

static bool is_field_written(const Activity *activity, const Member *member) {
    FOR_EACH (Op *const, op, activity->program->ops)
        if ((*op)->field && (*op)->field == member->field && !op_only_loads(*op))
            return true;
    return false;
}

static bool is_always_followed(const Forecast *forecast, const Member *parameter) {
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        const Value *base = op_is_scalar_access(visit->op) && !visit->path
                                ? ir_before_moves(op_operand(visit->op, 0))
                                : NULL;
        if (base && slot_of(forecast, base) &&
            may_point_into(forecast->activity->points_to, base, &parameter->objects))
            return true;
    }
    return false;
}

static void study_pointers_within(const MemberPlanner *planner, MemberPlan *plan) {
    const Activity *activity = planner->activity;
    if (!type_holds_pointer(plan->member->element))
        return;
    FOR_EACH (Op *const, op, activity->program->ops) {
        if (!op_is_scalar_access(*op) ||
            !may_point_into(activity->points_to, op_operand(*op, 0), &plan->member->objects))
            continue;
        const Value *value = (*op)->code == OP_LOAD ? op_result(*op) : op_operand(*op, 1);
        if (is_pointer(value->type) && has_shadow(activity, value))
            *((*op)->code == OP_LOAD ? &plan->has_pointers_read : &plan->gets_shadows) = true;
    }
}

static void find_renewals(const MemberPlanner *planner, MemberPlan *plan, const BitSet *blocks) {
    const Activity *activity = planner->activity;
    const Forecast *forecast = planner->plan.forecast;
    const Member *holder = holder_of(plan->member);
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        const Op *op = visit->op;
        if (!holder ||
            !bitset_intersects(&effects_of(activity->effects, op)->clobbers, &holder->objects) ||
            (op->code == OP_STORE &&
             !may_point_into(activity->points_to, op_operand(op, 1), blocks)))
            continue;
        const OpPath *guards = guards_of(forecast, visit->path);
        if (!plan->renewals.count || !is_prefix_of(LAST(plan->renewals), guards))
            PUSH(planner->context, plan->renewals, guards);
    }
}

static void study_pointer(const MemberPlanner *planner, MemberPlan *plan) {
    const Member *pointer = plan->member, *holder = holder_of(pointer);
    const Forecast *forecast = planner->plan.forecast;
    const Effects *all = entry_effects(planner->activity);
    plan->length =
        member_length(planner->activity->program->module, planner->derivative->function, pointer);
    plan->is_never_null =
        !holder && (pointer->is_by_value || is_always_followed(forecast, pointer));
    plan->may_be_moved = holder && !holder->is_by_value &&
                         may_rewrite_pointer(forecast, &holder->objects, pointer->field) &&
                         !bitset_intersects(&holder->objects, &all->frees);
    if (!pointer->is_touched)
        return;
    if (holder && !leads_to_named(pointer) && type_holds_pointer(pointer->element))
        plan->guard = path_to_all_accesses(forecast, &pointer->objects);
    study_pointers_within(planner, plan);
    BitSet blocks = new_blocks_at(planner, pointer);
    plan->may_be_new = !bitset_is_empty(&blocks);
    if (plan->may_be_new)
        find_renewals(planner, plan, &blocks);
    if (plan->length)
        return;
    plan->bounds = bounds_of_array(forecast, &pointer->objects, type_size(pointer->element));
    if (!is_repeated(pointer) && !plan->may_be_moved && !type_holds_pointer(pointer->element))
        plan->span = span_of_all(forecast, plan->bounds.accesses);
}

void study_member(const MemberPlanner *planner, MemberPlan *plan) {
    const Activity *activity = planner->activity;
    const Member *member = plan->member;
    const Effects *all = entry_effects(activity);
    plan->is_read =
        bitset_intersects(&member->objects, &all->reads) &&
        (!is_pointer(member->type) || has_useful_floats(activity->graph, &member->objects));
    plan->is_written = bitset_intersects(&member->objects, &all->writes);
    plan->gets_derivatives = member_gets_derivatives(planner, member);
    if (is_pointer(member->type))
        study_pointer(planner, plan);
    else
        plan->gets_derivatives &= is_field_written(activity, member);
}

// ---- Lengths ----

bool holds_callers_values(const Member *member) {
    FOR_EACH (Member *const, child, member->children)
        if (!is_pointer((*child)->type) &&
            (is_callers_member(*child) || holds_callers_values(*child)))
            return true;
    return false;
}

static bool holds_followed_pointer(const Member *member) {
    FOR_EACH (Member *const, child, member->children)
        if (is_pointer((*child)->type) ? (*child)->is_touched || leads_to_named(*child)
                                       : holds_followed_pointer(*child))
            return true;
    return false;
}

// A bound that may be too large will do, unless the caller's memory is read as far as that. An
// adjoint that is only added to is not: it is zero beyond the true end, and zeros are passed over.
static bool has_bounds(const MemberPlanner *planner, const MemberPlan *plan) {
    const Derivative *derivative = planner->derivative;
    bool only_adds = derivative->direction == DIRECTION_REVERSE && !plan->is_written &&
                     !derivative->is_differentiated_again;
    bool must_be_exact =
        holds_followed_pointer(plan->member) || (holds_callers_values(plan->member) && !only_adds);
    return plan->bounds.is_known && (plan->bounds.is_exact || !must_be_exact) &&
           !(is_repeated(plan->member) && plan->bounds.may_start_early &&
             plan->member->children.count) &&
           can_test_counts(planner->plan.forecast, &plan->bounds);
}

bool is_one_struct(const MemberPlan *plan) {
    const Member *pointer = plan->member;
    return pointer->is_by_value ||
           (pointer->element->kind == TYPE_RECORD && !pointer->is_subscripted &&
            !(pointer->is_each && plan->length));
}

bool has_sure_count(const MemberPlan *plan) {
    const Member *member = plan->member;
    bool holds_named = member->role == ROLE_CONSTANT && leads_to_named(member);
    return plan->is_counted &&
           (plan->length || !is_pointer(member->type) || type_holds_pointer(member->element) ||
            (holds_named && (is_one_struct(plan) || plan->bounds.is_exact)));
}

bool lacks_type(const MemberPlanner *planner, const Member *pointer) {
    const Type *element = pointer->element;
    if (element->kind == TYPE_VOID || type_size(element) == 0)
        return true;
    if (pointer->is_retyped || element->kind != TYPE_RECORD)
        return false;
    FOR_EACH_BIT (object, &pointer->objects)
        FOR_EACH (const Type *const, seen, planner->activity->views->objects[object].types)
            if (type_size(*seen) > type_size(element))
                return true;
    return false;
}

bool can_count_elements(const MemberPlanner *planner, const MemberPlan *plan) {
    return !lacks_type(planner, plan->member) &&
           (plan->length || is_one_struct(plan) ||
            (plan->member->is_touched && has_bounds(planner, plan)));
}

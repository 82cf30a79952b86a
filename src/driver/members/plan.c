// plan.c: decides which members get hidden shadows, and finds what the user must still say.
#include "driver/members/members.h"

#include "driver/members/paths.h"
#include "emit/emit.h"

typedef struct {
    Context *context;
    const Derivative *derivative;
    const Activity *activity;
    ShadowPlan plan;
    StringList options, unknown; // To add, and the paths that they are for.
} MemberPlanner;

static MemberPlan *plan_of(const MemberPlanner *planner, const Member *member) {
    return &planner->plan.members.items[member->index];
}

static bool is_shadowed(const MemberPlanner *planner, const Member *member) {
    return bitset_intersects(&member->objects, &planner->activity->shadowed);
}

// ---- What the function does with a member ----

static bool is_carrier(const MemberPlanner *planner, const Member *member) {
    FOR_EACH_BIT (object, &member->objects)
        if (carries_derivatives(planner->activity->graph, object))
            return true;
    return false;
}

static bool gets_derivatives(const MemberPlanner *planner, const Member *member) {
    FOR_EACH_BIT (object, &member->objects)
        if (is_given_derivatives(planner->activity->graph, object))
            return true;
    return false;
}

static bool is_assignment_to(const Activity *activity, const Op *op, const Member *pointer) {
    const Op *field = op->code == OP_STORE ? ir_defined_by(op_operand(op, 0), OP_FIELD) : NULL;
    return field && field->field == pointer->field &&
           may_point_into(activity->points_to, op_operand(op, 0), &holder_of(pointer)->objects);
}

// The blocks that the function allocates, and may find where it looks for the pointer.
static BitSet new_blocks_at(const MemberPlanner *planner, const Member *pointer) {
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
    if (plan->length)
        return;
    plan->bounds = bounds_of_array(forecast, &pointer->objects, type_size(pointer->element));
    if (!is_repeated(pointer) && !plan->may_be_moved && !type_holds_pointer(pointer->element))
        plan->span = span_of_all(forecast, plan->bounds.accesses);
}

static void study(const MemberPlanner *planner, MemberPlan *plan) {
    const Activity *activity = planner->activity;
    const Member *member = plan->member;
    const Effects *all = entry_effects(activity);
    plan->is_read =
        bitset_intersects(&member->objects, &all->reads) &&
        (!is_pointer(member->type) || has_useful_floats(activity->graph, &member->objects));
    plan->is_written = bitset_intersects(&member->objects, &all->writes);
    plan->gets_derivatives = gets_derivatives(planner, member);
    if (is_pointer(member->type))
        study_pointer(planner, plan);
    else
        plan->gets_derivatives &= is_field_written(activity, member);
}

// ---- Lengths ----

static bool holds_callers_values(const Member *member) {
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
             plan->member->children.count);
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

// Whether the program may use more of each element than its type has.
static bool lacks_type(const MemberPlanner *planner, const Member *pointer) {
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

static bool can_count(const MemberPlanner *planner, const MemberPlan *plan) {
    return !lacks_type(planner, plan->member) &&
           (plan->length || is_one_struct(plan) ||
            (plan->member->is_touched && has_bounds(planner, plan)));
}

// ---- What is missing ----

static void add_once(Context *context, StringList *list, const char *text) {
    if (!string_list_contains(list, text))
        PUSH(context, *list, text);
}

static void ask_for_size(MemberPlanner *planner, const Member *pointer, bool as_scratch) {
    Context *context = planner->context;
    const char *path = pointer->path;
    add_once(context, &planner->unknown, path);
    for (const Member *outer = pointer; outer; outer = holder_of(outer))
        if (!outer->is_retyped && (outer->type->element->kind == TYPE_VOID ||
                                   (outer == pointer && lacks_type(planner, pointer))))
            add_once(
                context, &planner->options,
                format(context, "--as '%s=%s'", outer->path,
                       lacks_type(planner, outer)
                           ? "TYPE"
                           : describe_type(planner->activity->program->module, outer->element)));
    if (as_scratch)
        add_once(context, &planner->options, format(context, "--scratch '%s'", path));
    if (!plan_of(planner, pointer)->length && !is_one_struct(plan_of(planner, pointer)))
        add_once(context, &planner->options, format(context, "--size '%s[LENGTH]'", path));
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

static bool is_block_for(const MemberPlanner *planner, const Member *array) {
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
    return member->role == ROLE_CONSTANT && !is_carrier(planner, member) &&
           !bitset_intersects(&member->objects, &planner->activity->certain);
}

static void settle_uncounted(MemberPlanner *planner, const Member *pointer) {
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

// An input that can be written counts as an output, which hides from the options that there is
// none.
static const char *missing_output(const MemberPlanner *planner) {
    if (list_primals(planner->context, planner->derivative).items[RESULT_NUMBER].is_output)
        return NULL;
    FOR_EACH (const MemberPlan, plan, planner->plan.members)
        if (plan->member->is_output || (is_callers_member(plan->member) && plan->gets_derivatives))
            return NULL;
    return likely_output(planner);
}

_Noreturn static void fail_for_options(const MemberPlanner *planner) {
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

// ---- Deciding ----

static bool needs_hidden_shadow(const MemberPlanner *planner, const MemberPlan *plan) {
    const Member *pointer = plan->member;
    if (pointer->is_whole || is_callers_member(pointer))
        return false;
    if (pointer->role == ROLE_SCRATCH)
        return is_shadowed(planner, pointer) || is_block_for(planner, pointer) || plan->length;
    if (leads_to_named(pointer))
        return true;
    return is_shadowed(planner, pointer) && !pointer->is_cycle &&
           (!pointer->is_view || is_carrier(planner, pointer) ||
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
    plan->is_counted = can_count(planner, plan);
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
                                     gets_derivatives(planner, *member)))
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
        study(&planner, &LAST(planner.plan.members));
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

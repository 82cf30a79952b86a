// activity.c: turns the activity graph into decisions: what gets a shadow, and what gets an
// adjoint.
#include "analysis/activity/activity.h"

#include "analysis/activity/members.h"
#include "analysis/calls/shadow_needs.h"
#include "analysis/calls/solvers.h"

static bool can_have_shadow(const Activity *activity, const Object *object) {
    switch (object->kind) {
    case OBJECT_STACK:
    case OBJECT_HEAP:
    case OBJECT_GLOBAL:
        return true;
    default:
        return role_of_object(activity->question, object) != ROLE_CONSTANT;
    }
}

// A block that realloc moves into a wanted one is wanted too.
static bool want_resized_blocks(Activity *activity) {
    Context *context = context_of(activity);
    FOR_EACH (Op *const, op, activity->program->ops) {
        if ((*op)->code != OP_REALLOC)
            continue;
        const BitSet *after = pointees(activity->points_to, op_result(*op));
        if (!bitset_intersects(after, &activity->wanted))
            continue;
        bitset_unite(context, &activity->resized, after);
        bitset_unite(context, &activity->resized,
                     pointees(activity->points_to, op_operand(*op, 0)));
    }
    return bitset_unite(context, &activity->wanted, &activity->resized);
}

// A rule uses the shadows of whatever it is handed, unless it can take null for the whole argument.
static void want_rule_arguments(Activity *activity, const Op *call) {
    if (call->code != OP_CALL || !op_callee(call) || !op_callee(call)->rules ||
        !is_active_opaque_call(activity->graph, call))
        return;
    for (int i = 1; i < call->operands.count; i++) {
        const Type *type = op_operand(call, i)->type;
        if (!is_pointer(type) || !type_reaches_float(context_of(activity), type))
            continue;
        BitSet reached = reachable_objects(activity->points_to, op_operand(call, i));
        ShadowNeed need = *shadow_need(activity->program->module, op_callee(call),
                                       activity->question->direction, i);
        bool leads_further = type_holds_pointer(type->element);
        if (need != SHADOW_OPTIONAL ||
            (leads_further && bitset_intersects(&reached, &activity->active)))
            bitset_unite(context_of(activity), &activity->wanted, &reached);
    }
}

static void find_wanted_objects(Activity *activity) {
    Context *context = context_of(activity);
    int count = object_count(activity->points_to);
    for (int i = 0; i < count; i++)
        if (is_active_part(activity->graph, i, PART_FLOATS) ||
            is_active_part(activity->graph, i, PART_INTEGERS))
            bitset_add(context, &activity->active, i);
    bitset_unite(context, &activity->wanted, &activity->active);
    FOR_EACH (Op *const, op, activity->program->ops)
        want_rule_arguments(activity, *op);
    for (bool grew = true; grew;) {
        grew = want_resized_blocks(activity);
        for (int i = 0; i < count; i++)
            if (bitset_intersects(&object_at(activity->points_to, i)->contents, &activity->wanted))
                grew |= bitset_add(context, &activity->wanted, i);
    }
}

// The wrapper makes its shadow, so the caller sees none of the shadows that it points to.
static bool is_wrappers(const Activity *activity, const Object *object) {
    return has_hidden_shadow(activity->question, object) ||
           (activity->question->hides_result && object->argument &&
            object->argument->position == 0);
}

static void weigh_certainty(Activity *activity, int index, bool is_callers) {
    const Question *question = activity->question;
    const MemberRole *member = member_role(question, object_at(activity->points_to, index));
    if (!member || !member->is_uncertain) {
        if (!is_callers || !question->runtime_activity || (member && member->is_hidden))
            bitset_add(context_of(activity), &activity->certain, index);
    } else if (!question->is_of_gradient && (carries_derivatives(activity->graph, index) ||
                                             !bitset_has(&activity->active, index))) {
        bitset_add(context_of(activity), &activity->demanding, index);
    }
}

static void find_shadowed_objects(Activity *activity) {
    Context *context = context_of(activity);
    BitSet hidden = {0}; // They are seeded as the caller's memory is, but keep no shadow alive.
    FOR_EACH_BIT (i, &activity->wanted) {
        const Object *object = object_at(activity->points_to, i);
        if (!can_have_shadow(activity, object))
            continue;
        bool is_callers = role_of_object(activity->question, object) == ROLE_SHADOWED;
        bitset_add(context, &activity->shadowed, i);
        weigh_certainty(activity, i, is_callers);
        if (is_callers || has_hidden_shadow(activity->question, object))
            bitset_add(context, is_wrappers(activity, object) ? &hidden : &activity->surviving, i);
    }
    if (activity->question->seeds_result)
        bitset_unite(
            context, &activity->surviving,
            pointees(activity->points_to, op_operand(activity->program->entry->body->last, 0)));
    close_over_contents(activity->points_to, &activity->surviving);
    bitset_unite(context, &activity->surviving, &hidden);
}

static bool holds_callers_shadow(const Activity *activity, const BitSet *objects) {
    FOR_EACH_BIT (i, objects)
        if (bitset_has(&activity->surviving, i) &&
            !has_hidden_shadow(activity->question, object_at(activity->points_to, i)))
            return true;
    return false;
}

// One `free` releases its block's shadow in one way, so the blocks that it may get share a fate.
static void spread_survival(Activity *activity) {
    for (bool grew = true; grew;) {
        grew = false;
        FOR_EACH (Op *const, op, activity->program->ops) {
            if (!op_freed_block(*op))
                continue;
            const BitSet *freed = pointees(activity->points_to, op_freed_block(*op));
            if (holds_callers_shadow(activity, freed))
                grew |= bitset_unite(context_of(activity), &activity->surviving, freed);
        }
    }
}

static void note_untyped_block(Activity *activity, const Op *op) {
    if (!is_block_op(op) || op->code == OP_FILL || !has_shadow(activity, destination_of(op)))
        return;
    Layout layout = layout_of(activity->views, op);
    if (layout.kind == LAYOUT_TYPED || layout.kind == LAYOUT_INTEGERS)
        return;
    const Value *ends[] = {source_of(op), destination_of(op)};
    for (int i = 0; i < COUNT_OF(ends); i++) {
        const BitSet *objects = pointees(activity->points_to, ends[i]);
        bitset_unite(context_of(activity), &activity->untyped, objects);
        if (layout.kind == LAYOUT_MIXED && layout.has_floats)
            bitset_unite(context_of(activity), &activity->mixed, objects);
    }
}

// The shadow of a union in a global or a hidden struct starts as zeros too, since it may hold a
// float.
bool starts_with_null_shadows(const Activity *activity, int object) {
    const Object *known = object_at(activity->points_to, object);
    const MemberRole *member = member_role(activity->question, known);
    if (member)
        return member->has_null_shadows;
    return known->kind == OBJECT_GLOBAL && type_holds_pointer(known->global->declared) &&
           !has_definite_cells(context_of(activity), known->global->declared);
}

static bool brings_null_shadows(const Activity *activity, const Op *op) {
    if (!is_block_op(op) || op->code == OP_FILL || !has_shadow(activity, destination_of(op)))
        return false;
    const Value *source = source_of(op);
    bool is_shadowed = has_shadow(activity, source) && shadow_is_certain(activity, source);
    return may_point_into(activity->points_to, source, &activity->with_null_shadows) ||
           (!is_shadowed && layout_of(activity->views, op).kind == LAYOUT_MIXED);
}

static void find_null_shadows(Activity *activity) {
    Context *context = context_of(activity);
    FOR_EACH_BIT (object, &activity->shadowed)
        if (starts_with_null_shadows(activity, object))
            bitset_add(context, &activity->with_null_shadows, object);
    for (bool grew = true; grew;) {
        grew = false;
        FOR_EACH (Op *const, op, activity->program->ops)
            if (brings_null_shadows(activity, *op))
                grew |= bitset_unite(context, &activity->with_null_shadows,
                                     pointees(activity->points_to, destination_of(*op)));
    }
}

bool is_constant_pointer(const Activity *activity, const Value *pointer) {
    return value_set_has(&activity->constant_pointers, pointer);
}

// A grafted pointer is its own shadow whatever it points to. If it goes further than an address
// computation, every pointer to the same objects has to be tested.
static void mark_constant_pointer(Activity *activity, const Value *pointer) {
    bitset_add(context_of(activity), &activity->constant_pointers, pointer->index);
    FOR_EACH_USE (use, pointer) {
        const Op *user = use->user;
        bool derives = user->code == OP_INDEX || user->code == OP_FIELD ||
                       user->code == OP_CONVERT || user->code == OP_LOAD;
        if (derives && is_pointer(op_result(user)->type)) {
            mark_constant_pointer(activity, op_result(user));
        } else if (!derives && op_class(user) != CLASS_OPERATOR) {
            BitSet reached = reachable_objects(activity->points_to, pointer);
            FOR_EACH_BIT (object, &reached)
                bitset_remove(&activity->certain, object);
        }
    }
}

bool has_shadow(const Activity *activity, const Value *pointer) {
    return is_data_pointer(pointer->type) && !is_constant_pointer(activity, pointer) &&
           may_point_into(activity->points_to, pointer, &activity->shadowed);
}

bool shadow_is_certain(const Activity *activity, const Value *pointer) {
    return bitset_is_subset(pointees(activity->points_to, pointer), &activity->certain);
}

bool points_to_active(const Activity *activity, const Value *pointer) {
    return has_shadow(activity, pointer) &&
           may_point_into(activity->points_to, pointer, &activity->active);
}

bool holds_callers_pointers(const Activity *activity, const Value *address) {
    return may_hold_pointers(activity->views, address) &&
           may_point_into(activity->points_to, address, &activity->surviving);
}

bool leaves_shadowed_blocks(const Activity *activity, const Function *function) {
    return bitset_intersects(&effects_of(activity->effects, function->body->last)->allocates,
                             &activity->shadowed);
}

bool is_exchange(const Activity *activity, const Op *op) {
    return is_opaque_call(op) && exchanges_derivatives(&activity->exchanges, op);
}

bool has_adjoint(const Activity *activity, const Op *op) {
    return bitset_has(&activity->adjoint_ops, op->index);
}

bool is_differentiated_call(const Activity *activity, const Op *call) {
    return bitset_has(&activity->differentiated_ops, call->index);
}

// A split rule's tape counts as active memory, so that the adjoint that frees it always runs.
// So does a barrier, whose adjoint every thread has to reach, and another rank's memory.
bool writes_active_memory(const Activity *activity, const Op *op) {
    const Effects *effects = effects_of(activity->effects, op);
    return effects->has_split_rule || effects->has_barrier ||
           exchanges_derivatives(&activity->exchanges, op) ||
           bitset_intersects(&effects->writes, &activity->active);
}

static bool has_active_result(const Activity *activity, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (is_active(activity, *result))
            return true;
    return false;
}

static bool is_handed_derivatives(const Activity *activity, const Op *call) {
    for (int i = 1; i < call->operands.count; i++)
        if (is_varied(activity->graph, op_operand(call, i)) ||
            has_shadow(activity, op_operand(call, i)))
            return true;
    const Effects *effects = effects_of(activity->effects, call);
    FOR_EACH_BIT (object, &activity->shadowed)
        if (object_at(activity->points_to, object)->global &&
            (bitset_has(&effects->reads, object) || bitset_has(&effects->writes, object)))
            return true;
    return false;
}

// A solver's stores would only clear derivatives, once for each of its steps. Its implicit rule
// clears those of the root.
static bool writes_shadows(const Activity *activity, const Op *call) {
    if (implicit_solver(activity->program->module, op_callee(call))->residual)
        return may_store_cells(activity->program, activity->views, op_callee(call), CELL_POINTER,
                               &activity->shadowed);
    return bitset_intersects(&effects_of(activity->effects, call)->writes, &activity->shadowed);
}

// The analyses merge a function's calls, but one that is handed nothing active stays a plain call.
static bool call_needs_variant(const Activity *activity, const Op *call) {
    const Effects *effects = effects_of(activity->effects, call);
    if (effects->has_barrier || exchanges_derivatives(&activity->exchanges, call) ||
        bitset_intersects(&effects->allocates, &activity->shadowed))
        return true;
    FOR_EACH (Value *const, result, call->results)
        if (has_shadow(activity, *result))
            return true;
    return is_handed_derivatives(activity, call) &&
           (has_active_result(activity, call) || writes_shadows(activity, call) ||
            bitset_intersects(&effects->frees, activity->question->direction == DIRECTION_FORWARD
                                                   ? &activity->shadowed
                                                   : &activity->surviving));
}

static bool reaches_active_integers(const Activity *activity, const Value *address) {
    FOR_EACH_BIT (object, pointees(activity->points_to, address))
        if (is_active_part(activity->graph, object, PART_INTEGERS))
            return true;
    return false;
}

static bool store_has_adjoint(const Activity *activity, const Op *store) {
    const Value *address = op_operand(store, 0);
    const Value *stored = op_operand(store, 1);
    return points_to_active(activity, address) &&
           (is_float(stored->type) || may_pun(activity->views, address, CELL_FLOAT) ||
            (is_integer(stored->type) && reaches_active_integers(activity, address)));
}

static bool block_has_adjoint(const Activity *activity, const Op *op) {
    return points_to_active(activity, destination_of(op)) &&
           (layout_of(activity->views, op).kind != LAYOUT_INTEGERS ||
            reaches_active_integers(activity, destination_of(op)));
}

static bool has_own_adjoint(const Activity *activity, const Op *op) {
    switch (op->code) {
    case OP_STORE:
        return store_has_adjoint(activity, op);
    case OP_ACCUMULATE:
        return points_to_active(activity, op_operand(op, 0)) &&
               is_active(activity, op_operand(op, 1));
    case OP_BARRIER:
    case OP_WARP_BARRIER:
        return true;
    case OP_COPY:
    case OP_FILL:
    case OP_CALLOC: // A second pass that runs again has to clear its shadow.
    case OP_REALLOC:
        return block_has_adjoint(activity, op);
    case OP_CALL:
        if (is_exchange(activity, op))
            return true;
        if (!defined_callee(op))
            return op_callee(op) && op_callee(op)->rules &&
                   is_active_opaque_call(activity->graph, op);
        return is_differentiated_call(activity, op) &&
               (has_active_result(activity, op) || writes_active_memory(activity, op));
    default:
        return has_active_result(activity, op);
    }
}

static void classify_ops(Activity *activity) {
    Context *context = context_of(activity);
    FOR_EACH (Op *const, op, activity->program->ops) {
        if (defined_callee(*op) && call_needs_variant(activity, *op))
            bitset_add(context, &activity->differentiated_ops, (*op)->index);
        if (!has_own_adjoint(activity, *op))
            continue;
        const Op *holder = *op;
        while (holder && bitset_add(context, &activity->adjoint_ops, holder->index))
            holder = op_enclosing(holder);
    }
}

static bool yields_to_active(const Activity *activity, const Use *use) {
    const Op *owner = op_enclosing(use->user);
    if (!owner)
        return true;
    if (use->position >= owner->results.count)
        return false;
    return is_active(activity, owner->results.items[use->position]) ||
           (op_is_loop(owner) && is_active(activity, loop_carried(owner, use->position).argument));
}

static bool starts_active_carried(const Activity *activity, const Use *use) {
    int position = use->position - loop_first_initial(use->user);
    if (position < 0)
        return false;
    Carried carried = loop_carried(use->user, position);
    return is_active(activity, carried.argument) || is_active(activity, carried.result);
}

bool is_active_use(const Activity *activity, const Use *use) {
    const Op *user = use->user;
    if (!is_active(activity, use->value))
        return false;
    if (user->code == OP_YIELD)
        return yields_to_active(activity, use);
    if (!has_adjoint(activity, user))
        return false;
    if (op_is_loop(user))
        return starts_active_carried(activity, use);
    if (defined_callee(user))
        return is_active(activity, defined_callee(user)->body->arguments.items[use->position - 1]);
    bool is_real = is_float(use->value->type) && op_class(user) <= CLASS_COMPLEX;
    return !is_real || activity->question->has_partial(user, use->position);
}

const Activity *analyze_activity(const Program *program, const Question *question) {
    Activity *activity = NEW(program->module->context, Activity);
    activity->program = program;
    activity->points_to = analyze_points_to(program, false);
    activity->views = analyze_views(program, activity->points_to);
    activity->effects = analyze_effects(program, activity->views, question->separation);
    activity->question = question =
        resolve_members(program, activity->views, activity->effects, question);
    activity->channels = analyze_channels(program, activity->views);
    activity->graph = build_activity_graph(program, activity->views, activity->channels, question);
    activity->exchanges = find_exchanges(activity->channels, activity->graph, activity->points_to,
                                         question->direction);
    find_wanted_objects(activity);
    find_shadowed_objects(activity);
    spread_survival(activity);
    FOR_EACH (Op *const, op, program->ops)
        if ((*op)->code == OP_GRAFT && is_pointer(op_result(*op)->type))
            mark_constant_pointer(activity, op_result(*op));
    FOR_EACH (Op *const, op, program->ops)
        note_untyped_block(activity, *op);
    find_null_shadows(activity);
    classify_ops(activity);
    return activity;
}

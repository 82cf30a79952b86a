// shadows.c: builds hidden shadow structs, and moves derivatives between them and the caller.
//
// A hidden struct starts with zeros for its floats, and with each pointer as its own shadow, which
// makes that constant. The pointers that have shadows are then set: first the named and the hidden
// ones, and then the views.
#include "driver/members/members.h"

#include "driver/members/paths.h"
#include "opt/fold.h"
#include "transform/derive/cells.h"

static Builder *builder_of(const MemberShadows *shadows) { return &shadows->wrapper->draft.b; }

static MemberValues *values_of(const MemberShadows *shadows, const Member *member) {
    return &shadows->values[member->index];
}

static bool is_hidden(const MemberShadows *shadows, const Member *member) {
    return member && shadows->plan->members.items[member->index].is_hidden;
}

static const char *variable_name(Context *context, const char *prefix, const Member *member) {
    return format(context, "%s_%s", prefix, name_for_shadows(context, member, false));
}

// ---- Arguments ----

// A split derivative takes some shadows in each pass.
static void take_given(const MemberShadows *shadows) {
    const Wrapper *wrapper = shadows->wrapper;
    PrimalList primals = list_primals(shadows->forecast.context, wrapper->derivative);
    FOR_EACH (const MemberPlan, plan, shadows->plan->members)
        FOR_EACH (const Primal, primal, primals) {
            if (!primal->owner || primal->member != plan->member->original)
                continue;
            MemberValues *values = values_of(shadows, plan->member);
            Value *given = wrapper->draft.passed[primal->number].as[PARAMETER_SHADOW];
            values->primal = primal;
            values->given = given ? given : values->given;
        }
}

static Slot *slot_for(const Wrapper *wrapper, const Member *root) {
    Slot *slot = wrapper->slots.items;
    while (!slot->primal || slot->primal->member != root->original)
        slot++;
    return slot;
}

// The plan may be from the first stage of a second derivative, which lacks the added parameters.
static Forecast forecast_for(const Wrapper *wrapper, const ShadowPlan *plan) {
    Forecast forecast = *plan->forecast;
    forecast.wrapper = NEW(forecast.context, Wrapper);
    FOR_EACH (const Slot, slot, wrapper->slots)
        if (!slot->primal || !slot->primal->is_added)
            PUSH(forecast.context, forecast.wrapper->slots, *slot);
    return forecast;
}

// ---- Sizes ----

// A size is read only if the pointer that it is of is not null.
static Value *given_length(const MemberShadows *shadows, const MemberPlan *plan) {
    const Wrapper *wrapper = shadows->wrapper;
    Builder *b = builder_of(shadows);
    const Member *anchor = plan->member;
    while (anchor->parent && is_repeated(anchor))
        anchor = anchor->parent;
    Value *length = ir_variable_with(b, ir_type(b, TYPE_SIZE), ir_size(b->module, 0),
                                     variable_name(b->module->context, "length", plan->member));
    Builder there = each_start(shadows, b, anchor).b;
    ir_store(&there, length,
             length_of(&there, wrapper->derivative, plan->length, wrapper->draft.primals));
    return ir_load(b, length);
}

static Value *count_elements(const MemberShadows *shadows, const MemberPlan *plan) {
    const Member *member = plan->member;
    Builder *b = builder_of(shadows);
    if (!is_pointer(member->type))
        return ir_size(b->module, member->type->kind == TYPE_ARRAY ? member->type->length : 1);
    if (plan->length && !member->is_single)
        return given_length(shadows, plan);
    if (is_one_struct(plan))
        return ir_size(b->module, 1);
    if (plan->is_hidden)
        require_steady_counts(&shadows->forecast, b, &plan->bounds, member->path);
    return foresee_elements(&shadows->forecast, b, &plan->bounds, true, type_size(member->element));
}

static Value *as_offset(Builder *b, Value *count, int64_t size) {
    const Type *type = ir_type(b, TYPE_OFFSET);
    return folded_binary(b, OP_MUL, folded_convert(b, count, type),
                         ir_integer(b->module, type, size));
}

// With no size, it has what the function surely touches, or else its first element.
static void measure(const MemberShadows *shadows, const MemberPlan *plan) {
    MemberValues *values = values_of(shadows, plan->member);
    Builder *b = builder_of(shadows);
    const ByteSpan *span = &plan->span;
    if (plan->is_counted)
        values->count = count_elements(shadows, plan);
    bool is_sure = has_sure_count(plan);
    values->start = as_offset(b, ir_size(b->module, 0), 1);
    values->end = as_offset(b, is_sure ? values->count : ir_size(b->module, !span->is_whole),
                            type_size(plan->member->element));
    if (is_sure || !span->is_known)
        return;
    Value *start = ir_variable_with(b, values->start->type, values->start, "start");
    Value *end = ir_variable_with(b, values->end->type, values->end, "end");
    Builder there = where_taken(&shadows->forecast, b, span->path);
    ir_store(&there, start, foresee_offset(&shadows->forecast, &there, span->path, span->start));
    ir_store(&there, end, foresee_offset(&shadows->forecast, &there, span->path, span->end));
    values->start = ir_load(b, start);
    values->end = ir_load(b, end);
}

// ---- Pointers ----

static void allocate_hidden(const MemberShadows *shadows, const MemberPlan *plan, Value *tape) {
    const Member *member = plan->member;
    MemberValues *values = values_of(shadows, member);
    Builder *b = builder_of(shadows);
    int width = shadows->wrapper->key.width;
    const char *name = variable_name(b->module->context, "d", member);
    values->front = plan->bounds.may_start_early && !is_one_struct(plan)
                        ? foresee_elements(&shadows->forecast, b, &plan->bounds, false,
                                           type_size(member->element))
                        : ir_size(b->module, 0);
    values->stride = is_repeated(member) ? folded_binary(b, OP_ADD, values->count, values->front)
                                         : values->count;
    values->total = folded_binary(b, OP_MUL, instance_count(shadows, b, member), values->stride);
    Value *all = folded_binary(b, OP_ADD, values->total, values->front);
    if (ir_is_integer(all, 1) && shadows->wrapper->derivative->form != FORM_SPLIT &&
        type_size(member->element) * width <= LARGEST_STACK_SHADOW) {
        values->first = shadow_variable(b, member->element->plain, name, width);
        clear_shadow(b, values->first, width);
        return;
    }
    Value *memory = ir_take(b, tape, member->element->plain, widened(b, all, width));
    memory->op->flags = OP_ZEROED;
    memory->name = name;
    values->first = shadow_index(b, memory, values->front, width);
}

// The caller's shadows of a member that is no single pointer lie one after another.
static Value *given_for(const MemberShadows *shadows, Instance *instance, const Member *member,
                        int width) {
    Value *given = values_of(shadows, member)->given;
    return shadow_index(&instance->b, ir_cast_pointer(&instance->b, given, member->type->plain),
                        instance->number, width);
}

static void store_pointer(Builder *b, Value *cell, Value *pointer) {
    ir_store(b, cell, ir_convert(b, pointer, cell->type->element));
}

static void link_given(const MemberShadows *shadows, const Member *member) {
    MemberValues *values = values_of(shadows, member);
    int width = shadows->wrapper->key.width;
    if (!member->parent) {
        values->shadow = values->given;
        return;
    }
    Instance cell = each_address(shadows, builder_of(shadows), member);
    if (is_pointer(member->type) && !is_repeated(member))
        store_pointer(&cell.b, cell.shadow, values->given);
    else
        visit_cells(&cell.b, &(CellVisitor){CELL_POINTER, copy_cell, .widths = {width, width}},
                    (Pair){cell.shadow, given_for(shadows, &cell, member, width)});
}

static bool has_pointer_in_use(const Member *member) {
    FOR_EACH (Member *const, child, member->children)
        if (is_pointer((*child)->type) ? !bitset_is_empty(&(*child)->objects)
                                       : has_pointer_in_use(*child))
            return true;
    return false;
}

// A union that may hold a float keeps its zeros. To a load of its pointer, null means no shadow.
static void leave_zeroed(const CellVisitor *visitor, Builder *b, Pair unions) {
    (void)visitor, (void)b, (void)unions;
}

static void link_hidden(const MemberShadows *shadows, const MemberPlan *plan) {
    const Member *member = plan->member;
    MemberValues *values = values_of(shadows, member);
    int width = shadows->wrapper->key.width;
    values->shadow = values->first;
    if (member->parent) {
        Instance cell = each_address(shadows, builder_of(shadows), member);
        Builder then = where_followed(shadows, &cell.b, member, ir_load(&cell.b, cell.primal));
        Value *skipped = folded_binary(&then, OP_MUL, cell.number, values->stride);
        store_pointer(&then, cell.shadow, shadow_index(&then, values->first, skipped, width));
    }
    if (!has_pointer_in_use(member) && !(is_one_struct(plan) && !is_repeated(member)))
        return;
    Instance element =
        each_element(shadows, each_start(shadows, builder_of(shadows), member), member);
    visit_cells(&element.b,
                &(CellVisitor){CELL_POINTER, copy_cell, {width, 1}, .visit_overlay = leave_zeroed},
                (Pair){element.shadow, element.primal});
}

Value *distance_between_pointers(Builder *b, Value *from, Value *to) {
    Value *start = ir_convert(b, from, ir_type(b, TYPE_SIZE));
    return ir_sub(b, ir_convert(b, to, start->type), start);
}

// A view leads into an array if the first byte that it is known to touch lies there.
static void link_view(const MemberShadows *shadows, const Member *view, const Member *array) {
    const MemberValues *own = values_of(shadows, view), *other = values_of(shadows, array);
    Instance cell = each_address(shadows, builder_of(shadows), view);
    Value *pointer = ir_load(&cell.b, cell.primal);
    Instance start = each_start(shadows, &cell.b, array);
    if (!start.shadow)
        return;
    Builder *b = &start.b;
    Value *offset = distance_between_pointers(b, start.primal, pointer);
    Value *probe = folded_binary(b, OP_ADD, offset, folded_convert(b, own->start, offset->type));
    Value *size = folded_convert(b, other->end, offset->type);
    Builder then = builder_if(b, ir_binary(b, OP_LT, probe, size));
    Value *last = folded_binary(&then, OP_ADD, offset, folded_convert(&then, own->end, size->type));
    if (shadows->plan->members.items[view->index].span.is_known)
        ir_fail_if(
            &then, ir_binary(&then, OP_GT, last, size),
            format(b->module->context, "%s runs past the end of %s", view->path, array->path),
            "correct the size");
    offset = widened(&then, ir_convert(&then, offset, ir_type(b, TYPE_OFFSET)),
                     shadows->wrapper->key.width);
    Value *bytes = ir_convert(&then, start.shadow, ir_pointer_type(b, TYPE_CHAR));
    store_pointer(&then, cell.shadow, ir_index(&then, bytes, offset));
}

bool is_view_of(const MemberShadows *shadows, const Member *view, const MemberPlan *array) {
    return view->is_view && view->is_touched && is_hidden(shadows, holder_of(view)) &&
           array->is_reached && array->is_counted && may_lead_into(view, array->member);
}

// A view is set after those behind it, which so stay within hidden memory.
static void link_views(const MemberShadows *shadows) {
    for (int i = shadows->plan->members.count - 1; i >= 0; i--) {
        const Member *view = shadows->plan->members.items[i].member;
        FOR_EACH (const MemberPlan, array, shadows->plan->members)
            if (is_view_of(shadows, view, array))
                link_view(shadows, view, array->member);
    }
}

static Value *is_taken(const MemberShadows *shadows, const OpPath *path) {
    Builder *b = builder_of(shadows);
    const Type *type = ir_type(b, TYPE_BOOL);
    Value *flag = ir_zeroed_variable(b, type, "is_used");
    Builder there = where_taken(&shadows->forecast, b, path);
    ir_store(&there, flag, ir_integer(b->module, type, 1));
    return ir_load(b, flag);
}

static void build_member(const MemberShadows *shadows, const MemberPlan *plan, Value *tape) {
    const Member *member = plan->member;
    MemberValues *values = values_of(shadows, member);
    Slot *slot = member->parent ? NULL : slot_for(shadows->wrapper, member);
    if (slot) {
        values->argument = slot->argument;
        values->shadow = member->is_whole ? slot->shadow : NULL;
    }
    if (plan->guard)
        values->is_followed = is_taken(shadows, plan->guard);
    FOR_EACH (const OpPath *const, renewal, plan->renewals) {
        Builder *b = builder_of(shadows);
        Value *is_kept = folded_unary(b, OP_NOT, is_taken(shadows, *renewal));
        values->is_kept =
            values->is_kept ? folded_binary(b, OP_AND, values->is_kept, is_kept) : is_kept;
    }
    measure(shadows, plan);
    if (plan->is_hidden) {
        allocate_hidden(shadows, plan, tape);
        link_hidden(shadows, plan);
    } else if (values->primal && type_holds_pointer(member->type)) {
        link_given(shadows, member);
    }
    if (slot && !member->is_whole && slot->shadow && values->shadow)
        slot->shadow = ir_convert(builder_of(shadows), values->shadow, slot->argument->type);
}

void build_member_shadows(Wrapper *wrapper, Value *tape) {
    const ShadowPlan *plan = wrapper->derivative->shadow_plan;
    if (!plan || !plan->members.count)
        return;
    Context *context = wrapper->logic->module->context;
    MemberShadows *shadows = wrapper->members = NEW(context, MemberShadows);
    *shadows = (MemberShadows){wrapper, plan, forecast_for(wrapper, plan),
                               NEW_ARRAY(context, MemberValues, plan->members.count)};
    take_given(shadows);
    FOR_EACH (const MemberPlan, member, plan->members)
        if (member->is_reached)
            build_member(shadows, member, tape);
    link_views(shadows);
    test_members_for_slips(shadows, tape);
}

// ---- Derivatives ----

static void add_nonzero(const CellVisitor *visitor, Builder *b, Pair cells) {
    int width = visitor->widths[0];
    Value *derivative = load_derivative(b, cells.second, width);
    Builder then = builder_if(b, is_nonzero(b, derivative));
    add_derivative(&then, cells.first, derivative, width);
}

typedef void CellMove(const CellVisitor *visitor, Builder *b, Pair cells);

static void move_values(const MemberShadows *shadows, const Member *member, CellMove *move,
                        bool is_to_caller) {
    int width = shadows->wrapper->key.width;
    Instance cell = each_hidden(shadows, builder_of(shadows), member);
    Value *given = values_of(shadows, member)->given;
    if (!is_pointer(given->type)) {
        ir_store(&cell.b, cell.shadow, given);
        return;
    }
    given = given_for(shadows, &cell, member, width);
    visit_cells(&cell.b, &(CellVisitor){CELL_FLOAT, move, .widths = {width, width}},
                is_to_caller ? (Pair){given, cell.shadow} : (Pair){cell.shadow, given});
}

static bool holds_values(const MemberShadows *shadows, const Member *member) {
    return values_of(shadows, member)->primal && !is_pointer(member->type);
}

// Whether the caller's shadow is an output's. One that the function never writes need not be.
static bool is_exchanged(const MemberShadows *shadows, const Member *member) {
    const MemberPlan *holder = &shadows->plan->members.items[holder_of(member)->index];
    return values_of(shadows, member)->primal->is_output && holder->is_written;
}

static void clear_hidden(const MemberShadows *shadows, const Member *member) {
    const MemberValues *values = values_of(shadows, member);
    Builder *b = builder_of(shadows);
    int width = shadows->wrapper->key.width;
    Value *back =
        folded_unary(b, OP_NEG, folded_convert(b, values->front, ir_type(b, TYPE_OFFSET)));
    Value *memory = shadow_index(b, values->first, back, width);
    visit_array(b, &(CellVisitor){CELL_FLOAT, clear_cell, .widths = {width, width}},
                (Pair){memory, NULL}, folded_binary(b, OP_ADD, values->total, values->front));
}

void seed_members(Wrapper *wrapper) {
    const MemberShadows *shadows = wrapper->members;
    if (!shadows)
        return;
    take_given(shadows);
    bool is_forward = wrapper->derivative->direction == DIRECTION_FORWARD;
    FOR_EACH (const MemberPlan, plan, shadows->plan->members) {
        const Member *member = plan->member;
        if (plan->is_hidden && wrapper->derivative->form == FORM_SPLIT)
            clear_hidden(shadows, member);
        if (holds_values(shadows, member) &&
            (is_forward ? values_of(shadows, member)->primal->is_input
                        : is_exchanged(shadows, member)))
            move_values(shadows, member, pass_cell, false);
    }
}

void deliver_members(Wrapper *wrapper) {
    const MemberShadows *shadows = wrapper->members;
    for (int i = 0; shadows && i < shadows->plan->members.count; i++) {
        const Member *member = shadows->plan->members.items[i].member;
        if (!holds_values(shadows, member))
            continue;
        const MemberPlan *holder = &shadows->plan->members.items[holder_of(member)->index];
        bool may_be_short = !holder->length && !is_one_struct(holder) && !holder->bounds.is_exact;
        if (is_exchanged(shadows, member))
            move_values(shadows, member, pass_cell, true);
        else if (wrapper->derivative->direction == DIRECTION_REVERSE)
            move_values(shadows, member, may_be_short ? add_nonzero : add_cell, true);
    }
}

ValueSlotList members_for_second_pass(const Wrapper *wrapper) {
    const MemberShadows *shadows = wrapper->members;
    ValueSlotList slots = {0};
    for (int i = 0; shadows && i < shadows->plan->members.count; i++) {
        MemberValues *values = &shadows->values[i];
        bool keeps_given = holds_values(shadows, shadows->plan->members.items[i].member);
        Value **needed[] = {&values->first, &values->total, &values->front, &values->given};
        for (int k = 0; k < COUNT_OF(needed) - !keeps_given; k++)
            if (*needed[k] && !ir_is_constant(*needed[k]))
                PUSH(shadows->forecast.context, slots, needed[k]);
    }
    return slots;
}

// overlaps.c: catches the members that share memory but no shadow, and outputs that have moved.
//
// The analyses take two members for two arrays. That is right only if they are apart, or if their
// shadows lie as far from each other as they do.
#include "driver/members/members.h"

#include "opt/fold.h"
#include "transform/derive/shadow.h"

// Of two members that are both in every element of an array, all pairs are compared.
enum { MOST_INSTANCES = 256 };

static bool is_named(const MemberPlan *plan) { return is_callers_member(plan->member); }

static bool can_test(const MemberPlan *plan) {
    const Member *member = plan->member;
    return plan->is_reached && !member->is_by_value &&
           (type_holds_float(member->element) || plan->gets_shadows || plan->has_pointers_read) &&
           (!is_pointer(member->type) || member->is_touched || plan->length) &&
           (is_pointer(member->type) || is_named(plan) || member->type->kind == TYPE_ARRAY);
}

// Whether the struct that `inner` points to, or else is a member of, may be a part of `outer`.
static bool may_enclose(const Member *outer, const Member *inner) {
    const Type *type = is_pointer(inner->type) ? inner->element : inner->parent->element;
    return is_pointer(outer->type) && type->kind == TYPE_RECORD &&
           is_part_of(type->plain, innermost_type(outer->element));
}

static bool lies_within(const Member *inner, const Member *outer) {
    while (inner != outer && !is_pointer(inner->type))
        inner = inner->parent;
    return inner == outer;
}

// A struct that holds pointers is only ever another name for a struct within it or around it.
static bool may_be_one_array(const Member *source, const Member *reader) {
    const Type *x = innermost_type(source->element), *y = innermost_type(reader->element);
    if (!is_pointer(source->type) && !is_pointer(reader->type))
        return false;
    if (source->is_whole && reader->is_whole) // `require_no_overlap` compares those.
        return false;
    if (source != reader && (lies_within(source, reader) || lies_within(reader, source)))
        return false;
    return x == y || may_enclose(source, reader) || may_enclose(reader, source) ||
           (is_float(x) != is_float(y) && !type_holds_pointer(x) && !type_holds_pointer(y));
}

// By the test at entry, which has chosen this version of the derivative.
static bool are_found_apart(const MemberShadows *shadows, const MemberPlan *x,
                            const MemberPlan *y) {
    const Activity *activity = shadows->forecast.activity;
    if (!activity->question->separation || x->member->is_view || y->member->is_view ||
        bitset_is_empty(&x->member->objects) || bitset_is_empty(&y->member->objects))
        return false;
    FOR_EACH_BIT (first, &x->member->objects)
        FOR_EACH_BIT (second, &y->member->objects)
            if (!are_separated(activity->effects, first, second))
                return false;
    return true;
}

// Whether the pointer has the right shadow wherever it overlaps the member.
static bool is_linked_to(const MemberShadows *shadows, const Member *pointer,
                         const MemberPlan *plan) {
    if (is_view_of(shadows, pointer, plan))
        return true;
    if (is_pointer(plan->member->type))
        return false;
    const MemberPlan *holder = &shadows->plan->members.items[holder_of(plan->member)->index];
    return has_sure_count(holder) && is_view_of(shadows, pointer, holder);
}

// Whether the function may read through one what has a derivative in the other. Two inputs that
// it only reads may be one array, as each then gets its own share.
static bool may_lose_derivatives(const MemberShadows *shadows, const MemberPlan *source,
                                 const MemberPlan *reader) {
    if (are_found_apart(shadows, source, reader) || !can_test(source) || !can_test(reader) ||
        !may_be_one_array(source->member, reader->member) ||
        is_linked_to(shadows, reader->member, source) ||
        is_linked_to(shadows, source->member, reader))
        return false;
    if (source != reader && source->gets_shadows && reader->has_pointers_read)
        return true;
    if (source == reader)
        return is_repeated(source->member) && source->gets_derivatives && source->is_read;
    if (is_named(source) && !is_named(reader))
        return (reader->is_read || reader->is_written) && !source->member->is_whole;
    return source->gets_derivatives && (reader->is_read || reader->member->is_output);
}

static const char *way_out(Context *context, const MemberPlan *source, const MemberPlan *reader) {
    if (!is_named(source) && !is_pointer(reader->member->type)) // The pointer leads into it.
        return way_out(context, reader, source);
    const char *path = source->member->path;
    if (is_named(source) && is_named(reader))
        return "keep them apart, or pass shadows that overlap in the same way";
    if (!is_named(source) && type_holds_pointer(source->member->element))
        return format(context, "name the whole of %s with --out, and pass a shadow struct",
                      root_member(source->member)->path);
    if (source == reader || !reader->member->parent || leads_to_named(reader->member) ||
        (!is_pointer(source->member->type) && source->member->type->kind != TYPE_ARRAY))
        return "keep them apart, or name only an array that holds both";
    return format(context, "add%s%s",
                  leads_to_named(source->member) ? "" : format(context, " --scratch '%s'", path),
                  is_pointer(source->member->type) ? format(context, " --size '%s[LENGTH]'", path)
                                                   : "");
}

static Builder where_few(const MemberShadows *shadows, Builder *b, const Member *member) {
    return builder_if(b,
                      folded_compare(b, OP_LE, instance_count(shadows, b, member), MOST_INSTANCES));
}

Builder where_bytes_meet(Builder *b, Value *x, const MemberValues *of_x, Value *y,
                         const MemberValues *of_y) {
    Builder then = builder_if(b, folded_binary(b, OP_LT, of_x->start, of_x->end));
    then = builder_if(&then, folded_binary(&then, OP_LT, of_y->start, of_y->end));
    Value *operands[] = {x, of_x->start, of_x->end, y, of_y->start, of_y->end};
    const Op *apart = ir_op(&then, OP_APART, COUNT_OF(operands), operands);
    return builder_if(&then, ir_unary(&then, OP_NOT, op_result(apart)));
}

static void test_pair(const MemberShadows *shadows, const MemberPlan *source,
                      const MemberPlan *reader) {
    Builder b = shadows->wrapper->draft.b;
    Context *context = b.module->context;
    const Member *first = source->member, *second = reader->member;
    b = builder_if(&b, shadows->values[first->index].is_kept);
    b = builder_if(&b, shadows->values[second->index].is_kept);
    if (is_repeated(first) && is_repeated(second)) {
        b = where_few(shadows, &b, first);
        b = where_few(shadows, &b, second);
    }
    Instance x = each_start(shadows, &b, first), y = each_start(shadows, &x.b, second);
    b = builder_if(&y.b, first == second ? ir_binary(&y.b, OP_LT, x.number, y.number) : NULL);
    b = where_bytes_meet(&b, x.primal, &shadows->values[first->index], y.primal,
                         &shadows->values[second->index]);
    Value *is_lost = NULL;
    bool may_share = first->is_view || second->is_view || (is_named(source) && is_named(reader));
    if (x.shadow && y.shadow && may_share) {
        Value *gap = distance_between_pointers(&b, x.primal, y.primal);
        gap = widened(&b, gap, shadows->wrapper->key.width);
        is_lost = ir_binary(&b, OP_NE, gap, distance_between_pointers(&b, x.shadow, y.shadow));
        is_lost = ir_binary(&b, OP_OR, is_lost, ir_binary(&b, OP_EQ, x.shadow, x.primal));
    }
    ir_fail_if(
        &b, is_lost,
        format(context, "%s overlaps %s, and they share no shadow", first->path, second->path),
        way_out(context, source, reader));
}

static void require_own_shadow(const MemberShadows *shadows, const MemberPlan *plan) {
    const Derivative *derivative = shadows->wrapper->derivative;
    const Member *member = plan->member;
    if (!shadows->values[member->index].primal || !is_pointer(member->type) ||
        derivative->runtime_activity ||
        (derivative->direction == DIRECTION_FORWARD && !plan->is_written))
        return;
    Instance start = each_start(shadows, &shadows->wrapper->draft.b, member);
    ir_fail_if(&start.b, ir_binary(&start.b, OP_EQ, start.shadow, start.primal),
               format(start.b.module->context, "the shadow of %s is %s itself", member->path,
                      member->path),
               "give it memory of its own, or generate with --runtime-activity");
}

// ---- Outputs that move ----

// Without a result or an --out, the outputs can only be the inputs that are written.
static bool is_wanted_output(const MemberShadows *shadows, const Member *member) {
    const Derivative *derivative = shadows->wrapper->derivative;
    if (member->is_output || !shadows->values[member->index].primal)
        return member->is_output;
    FOR_EACH (const MemberPlan, plan, shadows->plan->members)
        if (plan->member->is_output && !plan->member->is_whole)
            return false;
    return shadows->plan->members.items[member->index].is_written &&
           !list_primals(shadows->forecast.context, derivative).items[RESULT_NUMBER].is_output;
}

static bool leads_to_output(const MemberShadows *shadows, const Member *member) {
    FOR_EACH (Member *const, child, member->children)
        if (leads_to_output(shadows, *child))
            return true;
    return is_wanted_output(shadows, member);
}

static bool must_stay(const MemberShadows *shadows, const MemberPlan *plan) {
    return plan->may_be_moved && plan->is_reached && leads_to_output(shadows, plan->member) &&
           !shadows->wrapper->derivative->is_of_gradient;
}

static void note_pointer(const MemberShadows *shadows, const Member *pointer, Value *tape) {
    Builder *b = &shadows->wrapper->draft.b;
    const Type *type = pointer->type->plain;
    Value *cells = NULL;
    if (is_repeated(pointer)) {
        cells = ir_take(b, tape, type, instance_count(shadows, b, pointer));
        cells->op->flags = OP_ZEROED;
    } else {
        cells = ir_zeroed_variable(b, type, "before");
    }
    Instance cell = each_address(shadows, b, pointer);
    Value *value = ir_load(&cell.b, cell.primal);
    ir_store(&cell.b, ir_index(&cell.b, cells, cell.number), value);
    shadows->values[pointer->index].before = cells;
}

void require_outputs_in_place(const Wrapper *wrapper) {
    const MemberShadows *shadows = wrapper->members;
    for (int i = 0; shadows && i < shadows->plan->members.count; i++) {
        const Member *pointer = shadows->plan->members.items[i].member;
        if (!shadows->values[i].before)
            continue;
        Context *context = shadows->forecast.context;
        Instance cell = each_address(shadows, &shadows->wrapper->draft.b, pointer);
        Value *before = ir_load(&cell.b, ir_index(&cell.b, shadows->values[i].before, cell.number));
        ir_fail_if(&cell.b, ir_binary(&cell.b, OP_NE, ir_load(&cell.b, cell.primal), before),
                   format(context, "%s was reassigned, so its shadow is that of another array",
                          pointer->path),
                   format(context, "name the whole of %s with --out, and pass a shadow struct",
                          root_member(pointer)->path));
    }
}

void test_members_for_slips(const MemberShadows *shadows, Value *tape) {
    unsigned slips = shadows->wrapper->derivative->slips;
    FOR_EACH (const MemberPlan, plan, shadows->plan->members) {
        if (must_stay(shadows, plan))
            note_pointer(shadows, plan->member, tape);
        if (slips & SLIP_OWN_SHADOW)
            require_own_shadow(shadows, plan);
        if ((slips & SLIP_OVERLAP) && can_test(plan) && plan->member->parent &&
            shadows->values[plan->member->index].primal)
            require_globals_apart(shadows, plan->member);
        for (const MemberPlan *other = shadows->plan->members.items;
             (slips & SLIP_OVERLAP) && other <= plan; other++)
            if (may_lose_derivatives(shadows, other, plan))
                test_pair(shadows, other, plan);
            else if (may_lose_derivatives(shadows, plan, other))
                test_pair(shadows, plan, other);
    }
}

// own_shadows.c: catches a shadow that is its primal, or a copy of it with the same pointers.
//
//   Model d_m = m;  f_grad(&m, &d_m);      if (d_m->data == m->data && m->data) ADC_FAIL(...);
//
// The members of a struct that an argument points to are always there to test. A pointer that lies
// deeper is tested if the function is foreseen to load it, or another member of its struct.
#include "driver/slips/slips.h"

typedef struct {
    FlowVisitor visitor; // First, so that a visit can find the rest.
    const Forecast *forecast;
    const PointsTo *points_to;
    BitSet followed; // By index: the pointers through whose shadows derivatives are written.
    BitSet holders;  // The objects that such pointers are loaded from.
    BitSet arrays;   // The objects that may hold any number of structs, or none.
    bool grew;
    StringList tested;
} ShadowSearch;

// ---- Which pointers matter ----

static void follow(ShadowSearch *search, const Value *pointer) {
    if (!ir_is_constant(pointer) && has_shadow(search->forecast->activity, pointer))
        search->grew |= bitset_add(search->forecast->context, &search->followed, pointer->index);
}

static void follow_flow(FlowVisitor *visitor, Value *from, Value *to) {
    if (value_set_has(&((ShadowSearch *)visitor)->followed, to))
        follow((ShadowSearch *)visitor, from);
}

// Forward mode only reads the shadow of what is only read, so there a primal is a fair direction.
static void follow_operands(ShadowSearch *search, const Op *op) {
    const Activity *activity = search->forecast->activity;
    bool is_reverse = activity->question->direction == DIRECTION_REVERSE;
    if (!has_adjoint(activity, op) || (op_class(op) != CLASS_MEMORY && !is_opaque_call(op)))
        return;
    if (is_reverse && op->code != OP_STORE)
        for (int i = 0; i < op->operands.count; i++)
            follow(search, op_operand(op, i));
    else if (op->code != OP_LOAD)
        follow(search, op_operand(op, 0));
}

static void follow_back(ShadowSearch *search, const Op *op) {
    Context *context = search->forecast->context;
    if (op->code == OP_STORE) {
        if (may_point_into(search->points_to, op_operand(op, 0), &search->holders))
            follow(search, op_operand(op, 1));
    } else if (op->code != OP_LOAD && !op_is_move(op)) {
        visit_flows(op, &search->visitor);
    } else if (value_set_has(&search->followed, op_result(op))) {
        follow(search, op_operand(op, 0));
        if (op->code == OP_LOAD)
            search->grew |= bitset_unite(context, &search->holders,
                                         pointees(search->points_to, op_operand(op, 0)));
    }
}

static void find_followed(ShadowSearch *search) {
    const OpList *ops = &search->forecast->activity->program->ops;
    FOR_EACH (Op *const, op, *ops) {
        follow_operands(search, *op);
        if ((*op)->code == OP_INDEX && op_result(*op)->type->element->kind == TYPE_RECORD)
            bitset_unite(search->forecast->context, &search->arrays,
                         pointees(search->points_to, op_result(*op)));
    }
    while (search->grew) {
        search->grew = false;
        FOR_EACH (Function *const, function, search->forecast->activity->program->functions)
            for (int i = function_index(*function); i >= (*function)->body->first->index; i--)
                follow_back(search, ops->items[i]);
        // A branch comes before those within it, so this order crosses a whole nest in one round.
        FOR_EACH (Op *const, op, *ops)
            if ((*op)->region_count)
                follow_back(search, *op);
    }
}

// Whether it is a followed pointer as the caller left it.
static bool loads_callers_pointer(const ShadowSearch *search, const Op *op) {
    return op->code == OP_LOAD && value_set_has(&search->followed, op_result(op)) &&
           !bitset_has(&search->forecast->stale_loads, op->index);
}

// ---- Tests ----

static bool is_first_test(ShadowSearch *search, const char *name) {
    if (string_list_contains(&search->tested, name))
        return false;
    PUSH(search->forecast->context, search->tested, name);
    return true;
}

static void require_distinct(const ShadowSearch *search, Builder *b, Value *primal, Value *shadow,
                             const char *name) {
    Context *context = search->forecast->context;
    Builder same = builder_if(b, ir_binary(b, OP_EQ, shadow, primal));
    ir_fail_if(&same, ir_compare_with_zero(&same, OP_NE, primal),
               format(context, "the shadow of %s is %s itself", name, name),
               "give it memory of its own, or generate with --runtime-activity");
}

static bool leads_beyond(const ShadowSearch *search, const Value *pointer, const Value *root) {
    FOR_EACH_BIT (i, pointees(search->points_to, pointer)) {
        const Object *object = object_at(search->points_to, i);
        if (object->kind == OBJECT_BEYOND &&
            (root->kind == VALUE_GLOBAL ? object->global == root->global
                                        : object->argument == root))
            return true;
    }
    return false;
}

// The members through which the function, or a copy that it makes, gets beyond the root.
static PointerSet *followed_members(const ShadowSearch *search, const Value *root) {
    PointerSet *members = NULL;
    FOR_EACH (Op *const, op, search->forecast->activity->program->ops)
        if (loads_callers_pointer(search, *op) && ir_defined_by(op_operand(*op, 0), OP_FIELD) &&
            leads_beyond(search, op_result(*op), root))
            pointer_set_add(search->forecast->context, &members, op_operand(*op, 0)->op->field);
    return members;
}

static bool is_struct(const Type *type) {
    return type->kind == TYPE_RECORD && !type->record->is_union;
}

// A gradient's snapshots mix up the pointers of a struct, so that its own derivative seems to
// follow them all. But shadow structs may share a table of integers.
static bool may_be_shared(const ShadowSearch *search, const Field *field) {
    return search->forecast->activity->question->is_of_gradient && is_pointer(field->declared) &&
           is_integer(field->declared->element) && !is_raw_type(field->declared->element);
}

static void test_members(ShadowSearch *search, Builder *b, PointerSet *members, Value *primal,
                         Value *shadow, const char *prefix) {
    Context *context = search->forecast->context;
    FOR_EACH (Field *const, item, primal->type->element->record->fields) {
        const Field *field = *item;
        if (!is_struct(field->declared) && !pointer_set_has(members, field))
            continue;
        Value *cell = ir_field(b, primal, field);
        Value *shadow_cell = ir_field(b, shadow, field);
        const char *name = format(context, "%s%s", prefix, field->name ? field->name : "");
        if (is_struct(field->declared)) {
            test_members(search, b, members, cell, shadow_cell,
                         field->name ? format(context, "%s.", name) : name);
            continue;
        }
        if (may_be_shared(search, field) || !is_first_test(search, name))
            continue;
        Value *pointer = ir_load(b, cell);
        require_distinct(search, b, pointer, ir_load(b, shadow_cell), name);
    }
}

static bool is_link(const Value *pointer) {
    return pointer->op && (pointer->op->code == OP_LOAD || op_is_move(pointer->op));
}

// What a chain of links starts from.
static const Value *root_of(const OpPath *path, const Value *pointer) {
    pointer = first_value(path, pointer);
    return is_link(pointer) ? root_of(path, op_operand(pointer->op, 0)) : pointer;
}

// Null unless the value is an argument or a global whose shadow the caller makes.
static Value *callers_shadow(const Forecast *forecast, const Value *value) {
    const Question *question = forecast->activity->question;
    for (int i = 0; value->kind == VALUE_GLOBAL && i < question->input_globals.count; i++)
        if (question->input_globals.items[i] == value->global)
            return ir_global_address(forecast->wrapper->logic->module,
                                     question->input_shadows.items[i]);
    const Slot *slot = slot_of(forecast, value);
    return slot && slot->primal && slot->given ? slot->shadow : NULL;
}

static Value *foresee_shadow(const Forecast *forecast, Builder *b, const OpPath *path,
                             const Value *pointer) {
    pointer = first_value(path, pointer);
    if (!is_link(pointer))
        return callers_shadow(forecast, pointer);
    const Op *op = pointer->op;
    Value *base = foresee_shadow(forecast, b, path, op_operand(op, 0));
    if (op->code == OP_INDEX)
        return ir_index(b, base, foresee(forecast, b, path, op_operand(op, 1)));
    if (op->code == OP_FIELD)
        return ir_field(b, base, op->field);
    return op->code == OP_LOAD ? ir_load(b, base) : ir_convert(b, base, pointer->type);
}

static bool can_test(const Forecast *forecast, const OpPath *path, const Value *pointer) {
    return is_path_foreseen(path) && is_foreseen(forecast, path, pointer, NULL) &&
           callers_shadow(forecast, root_of(path, pointer));
}

static void test_pointer(ShadowSearch *search, Builder *b, const OpPath *path,
                         const Value *pointer) {
    const Forecast *forecast = search->forecast;
    const char *name = describe_pointer(forecast, path, pointer);
    if (!is_first_test(search, name))
        return;
    Builder there = where_taken(forecast, b, path);
    Value *primal = foresee(forecast, &there, path, pointer);
    require_distinct(search, &there, primal, foresee_shadow(forecast, &there, path, pointer), name);
}

static void test_struct(ShadowSearch *search, Builder *b, const OpPath *path,
                        const Value *pointer) {
    const Forecast *forecast = search->forecast;
    const char *prefix = describe_members(forecast, path, pointer);
    if (!is_first_test(search, prefix))
        return;
    Builder there = where_taken(forecast, b, path);
    Value *primal = foresee(forecast, &there, path, pointer);
    test_members(search, &there, followed_members(search, root_of(path, pointer)), primal,
                 foresee_shadow(forecast, &there, path, pointer), prefix);
}

static void test_argument(ShadowSearch *search, Builder *b, const Slot *slot) {
    bool is_by_value = is_aggregate(slot->primal->declared);
    if (!is_by_value && value_set_has(&search->followed, slot->source))
        test_pointer(search, b, NULL, slot->source);
    if (!is_struct(slot->argument->type->element) ||
        may_point_into(search->points_to, slot->source, &search->arrays))
        return;
    Builder there = is_by_value ? *b : builder_if_nonzero(b, slot->argument);
    test_struct(search, &there, NULL, slot->source);
}

// A load of one member shows that the whole struct is there.
static void test_load(ShadowSearch *search, Builder *b, const OpPath *path, const Op *load) {
    const Op *member = ir_defined_by(op_operand(load, 0), OP_FIELD);
    const Value *holder = member ? op_operand(member, 0) : NULL;
    if (holder && is_struct(holder->type->element) && type_holds_pointer(holder->type->element) &&
        can_test(search->forecast, path, holder))
        test_struct(search, b, path, holder);
    if (loads_callers_pointer(search, load) && can_test(search->forecast, path, op_result(load)))
        test_pointer(search, b, path, op_result(load));
}

void require_own_shadows(const Forecast *forecast) {
    Builder *b = &forecast->wrapper->draft.b;
    ShadowSearch search = {{follow_flow}, forecast, .points_to = forecast->activity->points_to};
    find_followed(&search);
    FOR_EACH (const Slot, slot, forecast->wrapper->slots)
        if (callers_shadow(forecast, slot->source))
            test_argument(&search, b, slot);
    FOR_EACH (const ReachedOp, visit, forecast->visits)
        if (visit->op->code == OP_LOAD)
            test_load(&search, b, visit->path, visit->op);
}

// restrict.c: tells the optimiser and the C compiler which pointers the test has found to be apart.
//
// Shadows overlap only where their primals do. So that of a written array is apart from all others,
// but two arrays that are only read may share one.
#include "driver/apart/apart.h"

#include "opt/passes.h"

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
        if (!slot->primal || object < 0 ||
            is_recursive(wrapper->logic->module, wrapper->key.function) ||
            !is_isolated(activity->effects, object))
            continue;
        restrict_parameter(&wrapper->draft, slot->argument);
        if (has_isolated_shadow(activity, object))
            restrict_parameter(&wrapper->draft, slot->given);
    }
}

// ---- Members ----

// The pointer to the struct that holds the member at that address. Adds the member's offset.
static const Value *holder_at(const Value *address, int64_t *offset) {
    for (; ir_defined_by(address, OP_FIELD); address = op_operand(address->op, 0))
        *offset += address->op->field->offset;
    return address;
}

// Whether the pointer is loaded from `root` along the object's path.
static bool follows_path(const PointsTo *points_to, int number, const Value *pointer,
                         const Value *root) {
    const Object *object = object_at(points_to, number);
    const Value *address = ir_operand_of(pointer, OP_LOAD);
    if (object->kind != OBJECT_BEYOND || !address)
        return object->kind != OBJECT_BEYOND && pointer == root;
    int64_t offset = 0;
    const Value *holder = holder_at(address, &offset);
    return op_is_plain(pointer->op) && offset == object->offset &&
           ir_defined_by(address, OP_FIELD) &&
           follows_path(points_to, object->holder, holder, root);
}

static bool is_only_accessed(Context *context, const Value *pointer) {
    PointerUses uses = {0};
    find_pointer_uses(context, pointer, &uses);
    FOR_EACH (const Use *const, use, uses.others)
        if (use_action(*use) == MEMORY_NONE)
            return false;
    return true;
}

// Where the member is to be loaded at entry: under `guards`, or if it is not `is_sure` that its
// struct is there, only where the test found that the array is used. Elsewhere the parameter is
// null, and the source must not be able to tell.
typedef struct {
    const OpPath *guards;
    bool is_sure;
} MemberPlace;

static MemberPlace place_of_member(const Forecast *forecast, int object) {
    const ReachedOp *first = NULL;
    const OpPath *common = NULL;
    FOR_EACH (const ReachedOp, visit, forecast->visits)
        if (visit->op->code == OP_LOAD &&
            bitset_has(pointees(forecast->activity->points_to, op_result(visit->op)), object)) {
            common = first ? shared_path(common, visit->path) : visit->path;
            first = first ? first : visit;
        }
    common = guards_of(forecast, common);
    return (MemberPlace){common,
                         first && is_harmless_load(forecast, common, first->path, first->op)};
}

// Whether the source gets at the array only through its member, and never assigns to a pointer on
// the way there.
static bool has_one_member(const Forecast *forecast, int number, MemberPlace place) {
    const PointsTo *points_to = forecast->activity->points_to;
    const Object *object = object_at(points_to, number);
    if (object->kind != OBJECT_BEYOND || !object->argument || !object->member ||
        !is_pointer(object->member->declared) || type_holds_pointer(object->type))
        return false;
    FOR_EACH (Op *const, op, forecast->activity->program->ops)
        if ((*op)->code == OP_LOAD && bitset_has(pointees(points_to, op_result(*op)), number) &&
            (op_function_body(*op) != forecast->activity->program->entry->body ||
             !follows_path(points_to, number, op_result(*op), object->argument) ||
             !(place.is_sure || is_only_accessed(forecast->context, op_result(*op)))))
            return false;
    for (; object->kind == OBJECT_BEYOND; object = object_at(points_to, object->holder)) {
        BitSet holder = {0};
        bitset_add(forecast->context, &holder, object->holder);
        if (may_rewrite_pointer(forecast, &holder, object->member))
            return false;
    }
    return true;
}

// Whether the version loads the member only straight from its arguments, and not by way of a tape
// or in a callee. Such a load would give a second name to what a `restrict` parameter points to.
static bool loads_in_sight(Module *module, Function *version, const Field *member) {
    FunctionList functions = reachable_functions(module, version);
    FOR_EACH (Function *const, function, functions) {
        if (!(*function)->body)
            continue;
        FOR_EACH_NESTED_OP (op, (*function)->body) {
            const Value *root = op->code == OP_FIELD && op->field == member ? op_result(op) : NULL;
            while (root && (ir_defined_by(root, OP_FIELD) || ir_defined_by(root, OP_LOAD)))
                root = op_operand(root->op, 0);
            if (root && (root->kind != VALUE_ARGUMENT || root->region != version->body))
                return false;
        }
    }
    return true;
}

static OpList loads_along(Context *context, const PointsTo *points_to, int object,
                          const Value *root) {
    OpList loads = {0};
    FOR_EACH_NESTED_OP (op, root->region)
        if (op->code == OP_LOAD && follows_path(points_to, object, op_result(op), root))
            PUSH(context, loads, op);
    return loads;
}

static void replace_with_parameter(Module *module, Function *version, OpList loads,
                                   const char *name, bool is_restrict) {
    const Type *type = op_result(loads.items[0])->type;
    if (is_restrict)
        type = type_qualified(module->types, type, QUALIFIER_RESTRICT);
    Value *parameter = append_parameter(module, version, type, name);
    version->address = NULL;
    FOR_EACH (Op *const, load, loads)
        op_replace(*load, parameter);
}

// The loads that lead to the version's pointer, from the caller's own arguments.
static Value *load_like(Builder *b, const Region *caller, const Value *pointer) {
    if (pointer->kind == VALUE_ARGUMENT)
        return caller->arguments.items[pointer->position];
    Value *operand = load_like(b, caller, op_operand(pointer->op, 0));
    return pointer->op->code == OP_LOAD ? ir_load(b, operand)
                                        : ir_field(b, operand, pointer->op->field);
}

static Value *is_taken(const Forecast *forecast, Builder *b, const OpPath *path) {
    Value *taken = ir_variable_with(b, ir_type(b, TYPE_BOOL), ir_bool(b->module, false), "is_used");
    Builder there = where_taken(forecast, b, path);
    ir_store(&there, taken, ir_bool(b->module, true));
    return ir_load(b, taken);
}

// Gives null where the condition fails.
static Value *load_where(Builder *b, Value *condition, const Region *caller, const Value *pointer) {
    Builder then = builder_if(b, condition);
    Value *loaded = load_like(&then, caller, pointer);
    return ir_if_result(b->module, then.region->owner, loaded, ir_zero(b->module, loaded->type));
}

typedef struct {
    Builder *b;
    const EntryTest *test;
    const Activity *activity; // Of the version.
    Function *version;
    ValueList arguments;
} MemberPassing;

// `root` is the caller's argument that leads to the member, or to its shadow.
static void pass_member(MemberPassing *passing, int object, const Value *root, Value *is_there,
                        bool is_shadow, bool is_restrict) {
    Module *module = passing->b->module;
    Function *version = passing->version;
    const PointsTo *points_to = passing->test->separation.points_to;
    OpList loads = loads_along(module->context, points_to, object,
                               version->body->arguments.items[root->position]);
    if (!loads.count)
        return;
    if (is_shadow)
        is_there = ir_binary(passing->b, OP_AND, is_there,
                             ir_compare_with_zero(passing->b, OP_NE, (Value *)root));
    const char *name = format(module->context, "%s%s", is_shadow ? "d_" : "",
                              object_at(points_to, object)->member->name);
    PUSH(module->context, passing->arguments,
         ir_named(load_where(passing->b, is_there, root->region, op_result(loads.items[0])), name));
    replace_with_parameter(module, version, loads, name, is_restrict);
    LAST(version->body->arguments)->is_shadow = is_shadow;
}

static void pass_array(MemberPassing *passing, int object, Value *pointer) {
    const Activity *activity = passing->activity;
    const Forecast *forecast = passing->test->forecast;
    const Object *array = object_at(forecast->activity->points_to, object);
    int own = separate_object(activity->effects, &passing->test->separation, object);
    MemberPlace place = place_of_member(forecast, object);
    if (own < 0 || !is_isolated(activity->effects, own) ||
        !has_one_member(forecast, object, place) ||
        !loads_in_sight(passing->b->module, passing->version, array->member))
        return;
    const Slot *slot = slot_of(forecast, array->argument);
    Value *is_there = place.is_sure ? is_taken(forecast, passing->b, place.guards)
                                    : ir_compare_with_zero(passing->b, OP_NE, pointer);
    pass_member(passing, object, slot->argument, is_there, false, true);
    if (slot->given && slot->given->kind == VALUE_ARGUMENT && bitset_has(&activity->shadowed, own))
        pass_member(passing, object, slot->given, is_there, true,
                    has_isolated_shadow(activity, own));
}

ValueList pass_member_pointers(Builder *b, const EntryTest *test, TestOutcome outcome,
                               const Wrapper *apart, Function *version) {
    MemberPassing passing = {b, test, apart->key.subject->activity, .version = version};
    for (int i = 0; i < test->arrays.count && !apart->derivative->runtime_activity; i++)
        pass_array(&passing, test->arrays.items[i].object, outcome.pointers.items[i]);
    if (passing.arguments.count)
        simplify_function(b->module, version, apart->logic->level);
    return passing.arguments;
}

// library_calls.c: the derivative of a call to a library's core, as a call to one of its rules.
//
// The core runs as it is. Its rule runs later, and its parameters say by their names what it wants:
//
//   n, alpha   that scalar argument         d_alpha   the address of its derivative, or null
//   a          the array before the call    d_a       its shadow, or null
//   new_a      the array after the call     result    what the core gave
//   a_stride   the stride of `a`; likewise `new_a_stride` and `d_a_stride`
//   d_return   the adjoint of the result
//
// An array is copied only if the rule still uses it once it is specialised, and it changes before
// the rule runs.
#include "analysis/calls/model.h"
#include "ir/clone.h"
#include "transform/derive/library_rules.h"
#include "transform/derive/rule_variants.h"
#include "transform/derive/sweeps/directions.h"
#include "transform/derive/sweeps/rule_calls.h"

#include <assert.h>
#include <string.h>

// The forms in which a rule can ask for one of the core's arguments.
typedef enum { AS_BEFORE, AS_AFTER, AS_SHADOW, ARGUMENT_FORM_COUNT } ArgumentForm;

typedef struct {
    int position; // Among the call's operands; 0 for `result` and `d_return`.
    ArgumentForm form;
    bool is_stride;
} RuleWish;

typedef struct {
    Sweep *sweep;
    const Op *call;
    Function *rule;
    const RuleVariant *variant;
} CoreCall;

// ---- What the rule wants ----

static RuleWish wish_of(const CoreCall *site, const Value *parameter) {
    const char *name = parameter->name;
    RuleWish wish = {.is_stride = has_suffix(name, "_stride")};
    if (has_prefix(name, "d_"))
        wish.form = AS_SHADOW;
    else if (has_prefix(name, "new_"))
        wish.form = AS_AFTER;
    name += matching_prefix_length(name, "d_ new_");
    int length = (int)(strlen(name) - (wish.is_stride ? strlen("_stride") : 0));
    name = format(site->sweep->context, "%.*s", length, name);
    wish.position = position_of_parameter(op_callee(site->call), name);
    if (!wish.position && !is_word_in(parameter->name, "result d_return"))
        fail(site->sweep->context, site->rule->location, "'%s' has no parameter '%s'",
             op_callee(site->call)->name, name);
    return wish;
}

static Presence presence_of(const CoreCall *site, RuleWish wish) {
    if (wish.form != AS_SHADOW || wish.is_stride || !wish.position)
        return PRESENCE_UNKNOWN;
    const Activity *activity = site->sweep->activity;
    const Value *operand = op_operand(site->call, wish.position);
    if (is_float(operand->type))
        return is_active(activity, operand) ? PRESENCE_CERTAIN : PRESENCE_NULL;
    if (call_may_write(site->call, wish.position))
        return PRESENCE_CERTAIN;
    if (!points_to_active(activity, operand))
        return PRESENCE_NULL;
    return shadow_is_certain(activity, operand) ? PRESENCE_CERTAIN : PRESENCE_UNKNOWN;
}

// The constant that the call passes for the parameter, or null.
static const Value *known_integer(const CoreCall *site, const Value *parameter) {
    const Value *operand = op_operand(site->call, wish_of(site, parameter).position);
    return operand->kind == VALUE_INTEGER && is_integer(operand->type) ? operand : NULL;
}

// Flags are nearly always constants, and most of a rule's tests then fold.
static Function *with_known_integers(const CoreCall *site) {
    static const MemoTable variants = {sizeof(Function *)};
    const Sweep *sweep = site->sweep;
    MemoKey key = {0};
    PUSH(sweep->context, key, (uintptr_t)site->rule);
    FOR_EACH (Value *const, parameter, site->rule->body->arguments) {
        const Value *integer = known_integer(site, *parameter);
        PUSH(sweep->context, key, integer != NULL);
        PUSH(sweep->context, key, integer ? (uintptr_t)integer->integer : 0);
    }
    Function **variant = (Function **)memo_record(sweep->logic->memo, &variants, key);
    if (*variant)
        return *variant;
    *variant = clone_function(sweep->module, site->rule, site->rule->name);
    (*variant)->origin = site->rule->origin;
    FOR_EACH (Value *const, parameter, (*variant)->body->arguments) {
        const Value *integer = known_integer(site, *parameter);
        if (integer)
            ir_replace_uses(*parameter,
                            ir_integer(sweep->module, (*parameter)->type, integer->integer));
    }
    return *variant;
}

static CoreCall library_call(Sweep *sweep, const Op *call) {
    const LibraryRules *rules = library_rules_of(sweep->module, op_callee(call));
    CoreCall site = {sweep, call, .rule = sweep->is_forward_mode ? rules->tangent : rules->reverse};
    PresenceList presences = {0};
    FOR_EACH (Value *const, parameter, site.rule->body->arguments)
        PUSH(sweep->context, presences, presence_of(&site, wish_of(&site, *parameter)));
    site.variant = logic_rule_variant(sweep->logic, with_known_integers(&site), presences);
    return site;
}

static bool wants_array(const CoreCall *site, int position, ArgumentForm form) {
    FOR_EACH (Value *const, parameter, site->rule->body->arguments) {
        RuleWish wish = wish_of(site, *parameter);
        if (wish.position == position && wish.form == form && is_pointer((*parameter)->type) &&
            is_pointer(op_operand(site->call, position)->type) &&
            !bitset_has(&site->variant->dropped, (*parameter)->position))
            return true;
    }
    return false;
}

// ---- Arrays ----

ArrayRuns *describe_arrays(Logic *logic, Builder *b, const Function *core, ValueList arguments) {
    Context *context = logic->module->context;
    const Region *body = logic_prepared(logic, library_rules_of(logic->module, core)->arrays)->body;
    ArrayRuns *runs = NEW_ARRAY(context, ArrayRuns, arguments.count + 1);
    ValueMap map = {.context = context};
    FOR_EACH (Value *const, parameter, body->arguments)
        value_map_set(&map, *parameter, arguments.items[(*parameter)->position]);
    for (const Op *op = body->first; op != body->last; op = op->next) {
        if (!describes_array(op)) {
            Op *copy = clone_op(b, op, &map);
            copy->origin = b->origin;
            continue;
        }
        int position = ir_before_casts(op_operand(op, 1))->position;
        runs[position + 1] = runs_from(
            b, arguments.items[position], value_map_get(&map, op_operand(op, 2)),
            value_map_get(&map, op_operand(op, 3)), value_map_get(&map, op_operand(op, 4)));
    }
    return runs;
}

// The copy that was made of an array in one of its first two forms, or null.
static Value **copy_of_array(const CoreCall *site, int position, ArgumentForm form) {
    ValueList copies = step_of(site->sweep, site->call)->rule_arguments;
    return &copies.items[(int)form * site->call->operands.count + position];
}

// A library's routine writes no cell of an array that it only reads, even within one object.
static bool changes_before_rule(const CoreCall *site, int position, ArgumentForm form) {
    if (form == AS_BEFORE && call_may_write(site->call, position))
        return true;
    if (!site->sweep->scope)
        return false;
    BitSet changed = changed_before_second_sweep(site->sweep, site->call);
    return bitset_intersects(objects_of(site->sweep, op_operand(site->call, position)), &changed);
}

// A joint sweep has no tape, so its copies come from the heap.
static void copy_arrays(const CoreCall *site, Builder *b, const ArrayRuns *arrays,
                        ArgumentForm form) {
    const Sweep *sweep = site->sweep;
    for (int i = 1; i < site->call->operands.count; i++) {
        if (!wants_array(site, i, form) || !changes_before_rule(site, i, form))
            continue;
        assert(arrays[i].start);
        const Type *element = arrays[i].start->type->element->plain;
        const char *name = parameter_argument(op_callee(site->call), i - 1)->name;
        ArrayRuns copy =
            sweep->scope
                ? packed_at(b, arrays[i],
                            ir_take(b, sweep->scope->tape, element, elements_in(b, arrays[i])))
                : allocate_packed(b, arrays[i]);
        copy.start->name = derived_name(sweep->context, "saved", name);
        copy_runs(b, copy, arrays[i]);
        *copy_of_array(site, i, form) = copy.start;
        explain(sweep->logic, site->call->location,
                "the array '%s' of '%s' is copied, as it changes before its rule runs", name,
                op_callee(site->call)->name);
    }
}

// ---- The first sweep ----

static void check_written_shadows(const Sweep *sweep, Builder *b, const Op *call) {
    for (int i = 1; i < call->operands.count; i++)
        if (is_pointer(op_operand(call, i)->type) && call_may_write(call, i) &&
            !call_takes_state(call, i))
            require_shadow(sweep, b, op_operand(call, i));
}

static void forward_library_call(Sweep *sweep, Builder *b, const Op *call) {
    CoreCall site = library_call(sweep, call);
    int count = AS_SHADOW * call->operands.count;
    step_of(sweep, call)->rule_arguments =
        (ValueList){.items = NEW_ARRAY(sweep->context, Value *, count), .count = count};
    check_written_shadows(sweep, b, call);
    const ArrayRuns *arrays =
        describe_arrays(sweep->logic, b, op_callee(call), primal_arguments(sweep, call));
    copy_arrays(&site, b, arrays, AS_BEFORE);
    copy_plainly(sweep, b, call);
    copy_arrays(&site, b, arrays, AS_AFTER);
}

// ---- Calling the rule ----

// The arguments for a rule, each of which is built when it is first asked for.
typedef struct {
    CoreCall site;
    Builder *b; // After the directions.
    Directions directions;
    const Op *forward;
    const ArrayRuns *arrays;
    ArrayRuns *passed[ARGUMENT_FORM_COUNT]; // By position.
    Value **derivatives;                    // By position: the variables for those of scalars.
} RuleBinding;

static ArrayRuns array_shadow(RuleBinding *binding, int position) {
    const CoreCall *site = &binding->site;
    const Sweep *sweep = site->sweep;
    Value *operand = op_operand(site->call, position);
    ArrayRuns shadow = binding->arrays[position];
    assert(shadow.start);
    if (!wants_array(site, position, AS_SHADOW))
        return shadow;
    ShadowUse use = sweep->is_forward_mode ? SHADOW_IS_READ : SHADOW_IS_ADDED_TO;
    Value *exists = NULL;
    if (call_may_write(site->call, position))
        use = SHADOW_IS_UPDATED;
    else
        exists = is_shadowed_now(sweep, &binding->directions.before, operand);
    shadow.start = shadow_of(sweep, operand);
    return shadow_for_direction(&binding->directions, binding->b, shadow, use, exists);
}

static ArrayRuns array_in_form(RuleBinding *binding, RuleWish wish) {
    ArrayRuns *passed = &binding->passed[wish.form][wish.position];
    if (passed->start)
        return *passed;
    if (wish.form == AS_SHADOW)
        return *passed = array_shadow(binding, wish.position);
    Value *copy = *copy_of_array(&binding->site, wish.position, wish.form);
    *passed = binding->arrays[wish.position];
    passed->start = op_operand(binding->forward, wish.position);
    if (copy)
        *passed = packed_at(&binding->directions.before, *passed, copy);
    return *passed;
}

static Value *scalar_derivative(RuleBinding *binding, int position) {
    const Sweep *sweep = binding->site.sweep;
    const Op *call = binding->site.call;
    const Value *scalar = position ? op_operand(call, position) : op_result(call);
    Value *first = zero_derivative(sweep, scalar->type);
    if (sweep->is_forward_mode && position)
        first = tangent_of(sweep, scalar);
    else if (!sweep->is_forward_mode && !position)
        first = adjoint_of(sweep, &binding->directions.before, scalar);
    binding->derivatives[position] = derivative_variable(&binding->directions, scalar->type, first);
    return cell_for_direction(&binding->directions, binding->derivatives[position]);
}

static Value *argument_for(RuleBinding *binding, RuleWish wish) {
    if (!wish.position)
        return wish.form == AS_SHADOW
                   ? ir_load(&binding->directions.each, scalar_derivative(binding, 0))
                   : op_result(binding->forward);
    Value *primal = op_operand(binding->forward, wish.position);
    if (!is_pointer(primal->type))
        return wish.form == AS_SHADOW ? scalar_derivative(binding, wish.position) : primal;
    ArrayRuns array = array_in_form(binding, wish);
    return wish.is_stride ? array.stride : array.start;
}

static const Op *call_for_direction(RuleBinding *binding) {
    const CoreCall *site = &binding->site;
    ValueList arguments = {0};
    FOR_EACH (Value *const, parameter, site->rule->body->arguments) {
        Value *argument = NULL;
        if (!bitset_has(&site->variant->dropped, (*parameter)->position))
            argument =
                ir_convert(&binding->directions.each,
                           argument_for(binding, wish_of(site, *parameter)), (*parameter)->type);
        PUSH(site->sweep->context, arguments, argument);
    }
    return call_rule_variant(&binding->directions.each, site->variant, arguments);
}

static void take_scalar_derivatives(const RuleBinding *binding) {
    Sweep *sweep = binding->site.sweep;
    const Op *call = binding->site.call;
    for (int i = 0; i < call->operands.count; i++) {
        if (!binding->derivatives[i] || sweep->is_forward_mode != (i == 0))
            continue;
        Value *derivative = load_derivative(binding->b, binding->derivatives[i], sweep->key.width);
        if (i == 0)
            set_tangent(sweep, op_result(call), derivative);
        else
            add_adjoint(sweep, binding->b, op_operand(call, i), derivative);
    }
}

static void call_library_rule(Sweep *sweep, Builder *b, const Op *call) {
    Context *context = sweep->context;
    RuleBinding binding = {library_call(sweep, call), b, .forward = step_of(sweep, call)->forward};
    binding.arrays = describe_arrays(sweep->logic, b, op_callee(call),
                                     op_operand_values(context, binding.forward, 1));
    binding.derivatives = NEW_ARRAY(context, Value *, call->operands.count);
    for (int form = 0; form < ARGUMENT_FORM_COUNT; form++)
        binding.passed[form] = NEW_ARRAY(context, ArrayRuns, call->operands.count);
    binding.directions = open_directions(b, sweep->key.width);
    const Op *rule = call_for_direction(&binding);
    if (sweep->is_forward_mode && rule->results.count)
        ir_store(&binding.directions.each, scalar_derivative(&binding, 0), op_result(rule));
    close_directions(&binding.directions);
    take_scalar_derivatives(&binding);
}

static void joint_library_call(Sweep *sweep, Builder *b, const Op *call) {
    forward_library_call(sweep, b, call);
    call_library_rule(sweep, b, call);
    FOR_EACH (Value *const, copy, step_of(sweep, call)->rule_arguments)
        if (*copy)
            ir_free(b, *copy);
}

const RuleCaller library_rule_caller = {forward_library_call, call_library_rule, call_library_rule,
                                        joint_library_call};

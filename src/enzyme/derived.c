// derived.c: makes the derivative that a site asks for, each one once, and calls it.
#include "driver/ranks.h"
#include "enzyme/expansion.h"
#include "ir/clone.h"
#include "transform/derive/overrides.h"

static const Type *result_type(const Derived *derived) {
    return derived->target->signature->element->plain;
}

// ---- Requests ----

static bool result_has_derivative(const Adapter *adapter) {
    const Type *type = adapter->target->signature->element;
    const SiteArgument *const *flags = adapter->flags;
    const SiteArgument *active = flags[MARKER_ACTIVE_RETURN], *dup = flags[MARKER_DUP_RETURN];
    if ((active && dup) || ((active || dup) && flags[MARKER_CONST_RETURN]))
        fail(adapter->context, (active ? active : dup)->location,
             "the result is given more than one activity");
    if (active && !type_holds_float(type))
        fail(adapter->context, active->location,
             "enzyme_active_return: '%s' returns no floating value", adapter->target->name);
    return !flags[MARKER_CONST_RETURN] && type_reaches_float(adapter->context, type);
}

Derived describe_request(const Adapter *adapter, ActualList actuals) {
    const AdcRequest *request = adapter->expansion->request;
    return (Derived){
        .target = adapter->target,
        .actuals = actuals,
        .width = requested_width(adapter),
        .has_result = result_has_derivative(adapter),
        .strong_zero = request->strong_zero || adapter->flags[MARKER_STRONG_ZERO],
        .runtime_activity = request->runtime_activity || adapter->flags[MARKER_RUNTIME_ACTIVITY],
    };
}

bool asks_the_same(const Derived *a, const Derived *b) {
    if (a->target != b->target || a->width != b->width || a->is_split != b->is_split ||
        a->has_result != b->has_result || a->strong_zero != b->strong_zero ||
        a->runtime_activity != b->runtime_activity)
        return false;
    for (int i = 0; i < a->actuals.count; i++) {
        const Actual *first = &a->actuals.items[i], *second = &b->actuals.items[i];
        if (first->role != second->role || first->known != second->known)
            return false;
    }
    return true;
}

// ---- The function to differentiate ----

static Function *specialized(const Expansion *expansion, const Derived *derived) {
    Module *module = expansion->module;
    Function *target = derived->target;
    Function *copy = clone_function(module, derived_in_place_of(module, target), target->name);
    *sizes_of(module, copy) = *sizes_of(module, target);
    Builder b = builder_before(module, copy->body->first);
    for (int i = 0; i < derived->actuals.count; i++) {
        const Actual *actual = &derived->actuals.items[i];
        Value *argument = parameter_argument(copy, i);
        argument->name = actual->name;
        if (actual->known)
            ir_replace_uses(argument, ir_convert(&b, ir_function_address(module, actual->known),
                                                 argument->type));
    }
    return with_plain_allocators(expansion, with_longer_iterations(expansion, copy));
}

// ---- Layers ----

// adc's own lanes will do if every shadow is a number, and nothing differentiates them again.
static bool fits_in_lanes(const Adapter *adapter, const Derived *derived) {
    FOR_EACH (const Actual, actual, derived->actuals)
        if (actual->role != ROLE_CONSTANT && !is_float(actual->type))
            return false;
    return (!derived->has_result || is_float(result_type(derived))) &&
           !(derived->goes[DIRECTION_REVERSE] && derived->goes[DIRECTION_FORWARD]) &&
           !pointer_set_has(adapter->expansion->nested, adapter->site->function);
}

static Derivative describe_layer(Context *context, const Derived *derived, Direction direction) {
    static const char *const suffixes[2][2] = {{"grad", "vjp"}, {"jvp", "jvp"}};
    bool is_seeded = derived->is_split || direction == DIRECTION_FORWARD;
    Derivative derivative = {.function = derived->function,
                             .name = format(context, "%s_%s", derived->target->name,
                                            suffixes[direction][derived->is_split]),
                             .linkage = LINKAGE_INTERNAL,
                             .form = derived->is_split ? FORM_SPLIT : FORM_COMBINED,
                             .result = is_seeded ? RESULT_HAS_SHADOW : RESULT_SEEDED_WITH_ONE,
                             .direction = direction,
                             .follows_enzyme = true,
                             .strong_zero = derived->strong_zero,
                             .runtime_activity = derived->runtime_activity};
    if (!derived->has_result)
        derivative.result = RESULT_IGNORED;
    FOR_EACH (const LayerParameter, parameter, derived->parameters) {
        Primal primal = {.is_added = parameter->kind != PARAMETER_PRIMAL};
        if (!primal.is_added) {
            const Actual *actual = &derived->actuals.items[parameter->number - 1];
            primal.role = actual->role;
            primal.is_input = actual->role != ROLE_CONSTANT;
            primal.is_output = primal.is_input && is_pointer(actual->type);
        }
        add_parameter_like(context, &derivative, primal);
    }
    return derivative;
}

// The primals of the next layer are the parameters of the function so far.
static LayerParameterList next_parameters(Module *module, const Derived *derived,
                                          const Derivative *next, SplitPass pass) {
    Signature signature = signature_of(module, next, pass);
    LayerParameterList parameters = {0};
    FOR_EACH (const Parameter, parameter, signature.parameters) {
        int number = parameter->primal->number;
        LayerParameter own =
            number == RESULT_NUMBER ? (LayerParameter){0} : derived->parameters.items[number - 1];
        if (parameter->kind != PARAMETER_PRIMAL)
            own = (LayerParameter){parameter->kind, own.number, derived->layers.count};
        PUSH(module->context, parameters, own);
    }
    return parameters;
}

static void add_layer(const Expansion *expansion, Derived *derived, const Derivative *derivative,
                      int first) {
    Layer layer = {.direction = derivative->direction, .first = first};
    if (derived->is_split) {
        layer.passes = build_split(expansion->logic, derivative);
        layer.second_parameters =
            next_parameters(expansion->module, derived, derivative, PASS_SECOND);
    }
    derived->function =
        derived->is_split ? layer.passes.first_pass : build_tested(expansion->logic, derivative);
    derived->parameters = next_parameters(expansion->module, derived, derivative,
                                          derived->is_split ? PASS_FIRST : PASS_WHOLE);
    PUSH(expansion->context, derived->layers, layer);
}

static RuleUse rule_use(const Derived *derived, Direction direction) {
    if (direction == DIRECTION_REVERSE)
        return RULES_REVERSE;
    return derived->is_split ? RULES_SPLIT_FORWARD : RULES_FORWARD;
}

static void check_reversible(const Adapter *adapter, const Derived *derived) {
    if (exchanges_adjoints(adapter->b.module, derived->function))
        fail(adapter->context, adapter->site->location,
             "'%s' has messages between two ranks, so its gradient cannot be reversed again; %s",
             derived->target->name,
             derived->layers.count ? "use a width of 1" : "use __enzyme_fwddiff");
}

static void add_layers(const Adapter *adapter, Derived *derived, Direction direction) {
    Expansion *expansion = adapter->expansion;
    int lanes = fits_in_lanes(adapter, derived) ? derived->width : 1;
    choose_rules(expansion, rule_use(derived, direction));
    if (!derived->function)
        derived->function = specialized(expansion, derived);
    for (int first = 0; first < derived->width; first += lanes) {
        if (direction == DIRECTION_REVERSE)
            check_reversible(adapter, derived);
        Derivative derivative = describe_layer(adapter->context, derived, direction);
        derivative.width = lanes;
        if (!derived->layers.count && adapter->b.module->target.dialect == DIALECT_C)
            derivative.slips = SLIP_ANY;
        derivative.is_differentiated_again =
            first + lanes < derived->width ||
            pointer_set_has(expansion->nested, adapter->site->function);
        add_layer(expansion, derived, &derivative, first);
    }
}

// ---- Rules that cannot serve ----

typedef struct {
    const Adapter *adapter;
    Derived derived;
} Attempt;

static void run_attempt(void *state) {
    Attempt *attempt = state;
    add_layers(attempt->adapter, &attempt->derived, DIRECTION_FORWARD);
}

bool try_quietly(const Expansion *expansion, void (*step)(void *state), void *state) {
    Context *context = expansion->context;
    Diagnostic *before = context->last_diagnostic;
    if (context_try(context, step, state))
        return true;
    if (context->out_of_memory)
        context_unwind(context);
    drop_diagnostics_after(context, before);
    logic_clear(expansion->logic);
    return false;
}

// `skipped` may be null.
static bool try_forward_layers(const Adapter *adapter, Derived *derived, const Function *skipped) {
    Attempt attempt = {adapter, *derived};
    adapter->expansion->skipped = skipped;
    bool has_worked = try_quietly(adapter->expansion, run_attempt, &attempt);
    adapter->expansion->skipped = NULL;
    if (has_worked)
        *derived = attempt.derived;
    return has_worked;
}

// As in Enzyme, a forward rule gives way to the body if it would be handed a constant pointer.
static bool add_layers_around_rules(const Adapter *adapter, Derived *derived, FunctionList ruled) {
    if (try_forward_layers(adapter, derived, NULL))
        return true;
    FOR_EACH (Function *const, function, ruled) {
        if (!(*function)->body || !try_forward_layers(adapter, derived, *function))
            continue;
        report(adapter->context, SEVERITY_WARNING, adapter->site->location,
               "the rule for '%s' needs a shadow for each pointer, so its body is differentiated",
               (*function)->name);
        return true;
    }
    return false;
}

static void add_direction(const Adapter *adapter, Derived *derived, Direction direction) {
    FunctionList ruled =
        ruled_within(adapter->expansion, derived->target, rule_use(derived, direction));
    if (ruled.count && derived->width > 1)
        fail(adapter->context, adapter->site->location,
             "the rule that is registered for '%s' takes one direction at a time; use a width of 1",
             ruled.items[0]->name);
    if (direction == DIRECTION_REVERSE || !ruled.count ||
        !add_layers_around_rules(adapter, derived, ruled))
        add_layers(adapter, derived, direction);
}

Derived *derive(Adapter *adapter, Derived request) {
    Expansion *expansion = adapter->expansion;
    FOR_EACH (Derived *const, known, expansion->derived)
        if (asks_the_same(*known, &request) &&
            (*known)->goes[DIRECTION_FORWARD] == request.goes[DIRECTION_FORWARD])
            return *known;
    Derived *derived = NEW(adapter->context, Derived);
    *derived = request;
    for (int i = 0; i < request.actuals.count; i++)
        PUSH(adapter->context, derived->parameters,
             ((LayerParameter){PARAMETER_PRIMAL, .number = i + 1}));
    for (Direction direction = DIRECTION_REVERSE; direction <= DIRECTION_FORWARD; direction++)
        if (derived->goes[direction])
            add_direction(adapter, derived, direction);
    PUSH(adapter->context, expansion->derived, derived);
    return derived;
}

// ---- Calling ----

const Type *buffer_type(Module *module, const Derived *derived, const Type *type) {
    return derived->width > 1
               ? type_sequence(module->types, TYPE_ARRAY, type->plain, derived->width)
               : type->plain;
}

bool needs_buffer(const Actual *actual) {
    return actual->role != ROLE_CONSTANT && !is_pointer(actual->type);
}

// Nothing that is passed by value is an array.
Value *buffer_for(Builder *b, Value *buffer, int direction) {
    return buffer->type->element->kind == TYPE_ARRAY
               ? ir_index(b, ir_decay(b, buffer), ir_size(b->module, direction))
               : buffer;
}

void fill_buffers(Builder *b, ActualList actuals, AdapterBuffers buffers) {
    for (int i = 0; i < actuals.count; i++) {
        const Actual *actual = &actuals.items[i];
        if (!needs_buffer(actual))
            continue;
        if (!actual->shadows.count)
            assign_zero(b, buffers.parameters[i]);
        for (int j = 0; j < actual->shadows.count; j++)
            assign(b, buffer_for(b, buffers.parameters[i], j), actual->shadows.items[j]);
    }
}

// A shadow or a tape. Both passes take the address of a shadow that is no pointer.
static Value *layer_argument(Builder *b, const Derived *derived, ActualList actuals,
                             AdapterBuffers buffers, const LayerParameter *parameter) {
    if (parameter->kind == PARAMETER_TAPE)
        return buffers.tapes.items[parameter->layer];
    int first = derived->layers.items[parameter->layer].first, position = parameter->number - 1;
    if (parameter->number == RESULT_NUMBER)
        return buffer_for(b, buffers.result, first);
    const Actual *actual = &actuals.items[position];
    return needs_buffer(actual) ? buffer_for(b, buffers.parameters[position], first)
                                : actual->shadows.items[first];
}

Value *call_layers(Builder *b, const Derived *derived, ActualList actuals, AdapterBuffers buffers) {
    ValueList arguments = {0};
    FOR_EACH (const LayerParameter, parameter, derived->parameters)
        PUSH(b->module->context, arguments,
             parameter->kind == PARAMETER_PRIMAL
                 ? actuals.items[parameter->number - 1].primal
                 : layer_argument(b, derived, actuals, buffers, parameter));
    return call_into_variable(b, derived->function, arguments);
}

void call_second_passes(Builder *b, const Derived *derived, AdapterBuffers buffers,
                        Direction direction) {
    FOR_EACH (const Layer, layer, derived->layers) {
        if (layer->direction != direction)
            continue;
        ValueList arguments = {0};
        FOR_EACH (const LayerParameter, parameter, layer->second_parameters) {
            Value *address = layer_argument(b, derived, derived->actuals, buffers, parameter);
            PUSH(b->module->context, arguments,
                 parameter->kind == PARAMETER_TAPE ? ir_load(b, address) : address);
        }
        ir_call(b, layer->passes.second_pass, arguments);
    }
}

void add_derivatives(Adapter *adapter, ActualList actuals, AdapterBuffers buffers,
                     Direction direction, ValueList *results) {
    if (direction == DIRECTION_FORWARD && buffers.result)
        PUSH(adapter->context, *results, buffers.result);
    for (int i = 0; direction == DIRECTION_REVERSE && i < actuals.count; i++)
        if (actuals.items[i].gives_adjoint)
            PUSH(adapter->context, *results, buffers.parameters[i]);
}

void refuse_untyped_shadow(const Adapter *adapter, const Derived *derived) {
    const Type *type = result_type(derived);
    if (adapter->result && !adapter->flags[MARKER_CONST_RETURN] && is_pointer(type) &&
        type->element->kind == TYPE_VOID)
        fail(adapter->context, adapter->site->location,
             "'%s' returns a void pointer, whose shadow adc cannot give; return the type that it "
             "points to, or pass enzyme_const_return",
             derived->target->name);
}

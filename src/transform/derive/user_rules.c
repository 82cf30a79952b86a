// user_rules.c: checks the user's rules, and leaves them on their function.
#include "transform/derive/user_rules.h"

// ---- The function ----

static bool passes_aggregates(const Type *signature) {
    FOR_EACH (const Type *const, parameter, signature->parameters)
        if (is_aggregate(*parameter))
            return true;
    return is_aggregate(signature->element) || signature->is_variadic;
}

static bool may_write_elsewhere(const Op *op) {
    if (op->code == OP_CALL)
        return !op_callee(op);
    return op_class(op) == CLASS_MEMORY && op->code != OP_LOAD && op->code != OP_LOAD_BITS &&
           op->operands.count && is_pointer(op_operand(op, 0)->type) &&
           !ir_is_own_variable(op_operand(op, 0));
}

static bool writes_only_own_variables(Module *module, Function *function) {
    FunctionList reached = reachable_functions(module, function);
    FOR_EACH (Function *const, each, reached) {
        if (!(*each)->body && never_returns(*each))
            continue;
        if (!(*each)->body)
            return false;
        FOR_EACH_NESTED_OP (op, (*each)->body)
            if (may_write_elsewhere(op))
                return false;
    }
    return true;
}

static bool is_scalar_function(Context *context, const Type *signature) {
    FOR_EACH (const Type *const, parameter, signature->parameters)
        if (is_pointer(*parameter) && type_reaches_float(context, *parameter))
            return false;
    return is_float(signature->element);
}

static Rules *rules_of(Module *module, Function *function) {
    Context *context = module->context;
    if (function->rules)
        return function->rules;
    if (passes_aggregates(function->signature))
        fail(context, function->location,
             "'%s' cannot have a rule, as it has no prototype or passes a struct or a complex "
             "number by value; give the rule to a function that takes pointers",
             function->name);
    function->derivation = DERIVE_BY_RULE;
    function->writes_nothing =
        !function->linking.is_weak && writes_only_own_variables(module, function);
    function->rules = NEW(context, Rules);
    function->rules->is_scalar = is_scalar_function(context, function->signature);
    return function->rules;
}

void run_rules_in_place(Module *module, Function *function) {
    rules_of(module, function)->is_scalar = false;
}

// ---- Signatures ----

// What follows a floating parameter.
typedef enum { FLOAT_TANGENT, FLOAT_ADJOINT, FLOAT_ALONE } FloatShadow;

static TypeList parameters_with_shadows(Module *module, const Type *signature, FloatShadow shadow) {
    TypeList parameters = {0};
    FOR_EACH (const Type *const, parameter, signature->parameters) {
        const Type *type = (*parameter)->plain;
        PUSH(module->context, parameters, type);
        if (is_float(type) && shadow == FLOAT_ADJOINT)
            PUSH(module->context, parameters, type_pointer(module->types, type));
        else if (is_float(type) ? shadow == FLOAT_TANGENT
                                : type_reaches_float(module->context, type))
            PUSH(module->context, parameters, type);
    }
    return parameters;
}

// The signature that a command gives a function, and the same in words.
typedef struct {
    const Type *result;
    TypeList parameters;
    const char *command, *description;
} Form;

static void check_form(Module *module, const Function *function, const Function *rule, Form form) {
    const Type *expected = type_function(module->types, form.result, form.parameters, false);
    if (rule->signature->plain != expected->plain)
        fail(module->context, rule->location,
             "'%s' does not have the signature that 'adc %s' gives '%s': %s", rule->name,
             form.command, function->name, form.description);
}

static void check_whole_rule(Module *module, const Function *function, const Function *rule,
                             FloatShadow shadow) {
    const Type *result = function->signature->element->plain;
    Form form = {result, parameters_with_shadows(module, function->signature, shadow),
                 shadow == FLOAT_TANGENT ? "jvp" : "vjp",
                 "each floating parameter is followed by its shadow, and d_return comes last"};
    if (is_float(result))
        PUSH(module->context, form.parameters,
             shadow == FLOAT_TANGENT ? type_pointer(module->types, result) : result);
    check_form(module, function, rule, form);
}

void set_jvp_rule(Module *module, Function *function, Function *rule) {
    rules_of(module, function)->jvp = rule;
    check_whole_rule(module, function, rule, FLOAT_TANGENT);
}

void set_vjp_rule(Module *module, Function *function, Function *rule) {
    rules_of(module, function)->vjp = rule;
    check_whole_rule(module, function, rule, FLOAT_ADJOINT);
}

static const Type *block_type(const Module *module) {
    return type_pointer(module->types, type_basic(module->types, TYPE_VOID));
}

// The user's tape may be any pointer.
static const Type *tape_type(const Module *module, const SplitRule *rule) {
    const TypeList *parameters = &rule->release->signature->parameters;
    return parameters->count && is_data_pointer(parameters->items[0]) ? parameters->items[0]->plain
                                                                      : block_type(module);
}

static void check_split_rule(Module *module, const Function *function, const SplitRule *rule) {
    static const char command[] = "vjp --split";
    Context *context = module->context;
    const Type *tape = tape_type(module, rule), *result = function->signature->element->plain;
    Form form = {type_basic(module->types, TYPE_VOID), {0}, command, "it takes only the tape"};
    PUSH(context, form.parameters, tape);
    check_form(module, function, rule->release, form);

    form.description = "it takes the tape, the shadow of each floating parameter, and d_return";
    FOR_EACH (const Type *const, parameter, function->signature->parameters)
        if (is_float(*parameter))
            PUSH(context, form.parameters, type_pointer(module->types, (*parameter)->plain));
    if (is_float(result))
        PUSH(context, form.parameters, result);
    check_form(module, function, rule->reverse, form);

    form =
        (Form){result, parameters_with_shadows(module, function->signature, FLOAT_ALONE), command,
               "each pointer to floating data is followed by its shadow, and a pointer to the "
               "tape comes last"};
    PUSH(context, form.parameters, type_pointer(module->types, tape));
    check_form(module, function, rule->forward, form);
}

// ---- Adapters for a split rule ----

Value *zeroed_variable(Builder *b, const Type *type, const char *name) {
    Value *variable = ir_variable(b, type, name);
    ir_store(b, variable, ir_zero(b->module, type));
    return variable;
}

// Named after `part`, with a body that is still empty.
static Function *new_adapter(Module *module, const Function *part, const Type *signature) {
    Function *adapter = module_add_function(module, format(module->context, "call_%s", part->name),
                                            LINKAGE_INTERNAL, signature);
    adapter->origin = ORIGIN_REWRITTEN;
    adapter->location = part->location;
    adapter->body = region_new(module);
    return adapter;
}

static Builder builder_in(Module *module, const Function *adapter) {
    Builder b = builder_at_end(module, adapter->body);
    b.location = adapter->location;
    return b;
}

// Runs the rest of the rule with a unit seed, and adds the partials to `results`.
static void add_slopes(Builder *b, const SplitRule *rule, Value *tape, ValueList *results) {
    Context *context = b->module->context;
    const TypeList *parameters = &rule->reverse->signature->parameters;
    ValueList arguments = {0};
    PUSH(context, arguments, tape);
    for (int i = 1; i < parameters->count - 1; i++)
        PUSH(context, arguments, zeroed_variable(b, parameters->items[i]->plain->element, "slope"));
    PUSH(context, arguments, ir_real(b->module, LAST(*parameters)->plain, 1));
    ir_call(b, rule->reverse, arguments);
    ir_call(b, rule->release, (ValueList){.items = &tape, .count = 1});
    for (int i = 1; i < arguments.count - 1; i++)
        PUSH(context, *results, ir_load(b, arguments.items[i]));
}

static Function *adapt_first_pass(Module *module, const Function *function, const SplitRule *rule) {
    Context *context = module->context;
    Function *adapter = new_adapter(module, rule->forward, NULL);
    Builder b = builder_in(module, adapter);
    ValueList arguments = {0}, results = {0};
    TypeList types = parameters_with_shadows(module, function->signature, FLOAT_ALONE);
    FOR_EACH (const Type *const, type, types)
        PUSH(context, arguments, region_add_argument(module, adapter->body, *type, NULL));
    PUSH(context, arguments, zeroed_variable(&b, tape_type(module, rule), "tape"));
    const Op *call = ir_call(&b, rule->forward, arguments);
    if (call->results.count)
        PUSH(context, results, op_result(call));
    Value *tape = ir_load(&b, LAST(arguments));
    if (function->rules->is_scalar)
        add_slopes(&b, rule, tape, &results);
    else
        PUSH(context, results, tape);
    FOR_EACH (Value *const, result, results)
        PUSH(context, adapter->results, (*result)->type);
    ir_yield(&b, results);
    return adapter;
}

static Function *adapt_release(Module *module, const SplitRule *rule) {
    TypeList parameters = {0};
    PUSH(module->context, parameters, block_type(module));
    const Type *signature =
        type_function(module->types, type_basic(module->types, TYPE_VOID), parameters, false);
    Function *adapter = new_adapter(module, rule->release, signature);
    Builder b = builder_in(module, adapter);
    Value *tape = region_add_argument(module, adapter->body, block_type(module), "tape");
    tape = ir_convert(&b, tape, tape_type(module, rule));
    ir_call(&b, rule->release, (ValueList){.items = &tape, .count = 1});
    ir_yield(&b, (ValueList){0});
    return adapter;
}

void set_split_rule(Module *module, Function *function, SplitRule rule) {
    Rules *rules = rules_of(module, function);
    check_split_rule(module, function, &rule);
    rules->split = rule;
    rules->first_pass = adapt_first_pass(module, function, &rule);
    rules->release_block = adapt_release(module, &rule);
}

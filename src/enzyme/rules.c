// rules.c: turns the rules that are registered for Enzyme into rules with adc's signatures.
#include "emit/emit.h"
#include "enzyme/expansion.h"
#include "transform/derive/user_rules.h"

Function *finish_glue(Draft *draft, const char *name, Value *result) {
    Function *function = draft_finish(draft, name, LINKAGE_INTERNAL, result);
    function->origin = ORIGIN_REWRITTEN;
    return function;
}

// A rule with adc's signature, as it is being built.
typedef struct {
    Context *context;
    const Registration *registration;
    const Type *result;  // Of the function.
    TypeList parameters; // Of its proxy.
    Draft draft;
    ValueList primals, shadows; // By parameter. One that has no shadow has its primal there.
} Rule;

// ---- The proxy ----

// adc hands a rule the shadows of pointers to floating data alone, and no struct by value.
static const Type *proxy_parameter(Module *module, const Type *type) {
    TypeTable *types = module->types;
    if (is_aggregate(type))
        return type_pointer(types, type->plain);
    bool is_text = is_pointer(type) && type->element->kind == TYPE_CHAR &&
                   (type->element->qualifiers & QUALIFIER_CONST);
    if (!is_data_pointer(type) || is_text || !may_carry_derivatives(type) ||
        type_reaches_float(module->context, type))
        return type;
    return type_pointer(types, type_qualified(types, type_basic(types, TYPE_DOUBLE),
                                              type->element->qualifiers & QUALIFIER_CONST));
}

static TypeList proxy_parameters(Module *module, const Function *function) {
    TypeList parameters = {0};
    FOR_EACH (const Type *const, type, function->signature->parameters)
        PUSH(module->context, parameters, proxy_parameter(module, *type));
    return parameters;
}

static Op *call_converted(Builder *b, Function *function, ValueList given) {
    TypeList types = signature_argument_types(b->module, function->signature);
    ValueList arguments = {0};
    for (int i = 0; i < given.count; i++)
        PUSH(b->module->context, arguments, ir_convert(b, given.items[i], types.items[i]));
    return ir_call(b, function, arguments);
}

// It is in the place of the registration, and passes its arguments on.
static Function *build_forwarder(Module *module, const Registration *registration,
                                 TypeList parameters, Function *callee) {
    Draft draft = draft_new(module, callee->signature->element, registration->location);
    FOR_EACH (const Type *const, type, parameters)
        draft_parameter(&draft, *type, NULL);
    Op *call = call_converted(&draft.b, callee, draft.b.region->arguments);
    call->flags |= callee == registration->function ? OP_FOR_VALUE : 0;
    return finish_glue(&draft, callee->name, call->results.count ? op_result(call) : NULL);
}

// ---- Calling the user's functions ----

static Rule rule_new(Module *module, const Registration *registration, const Type *result) {
    return (Rule){.context = module->context,
                  .registration = registration,
                  .result = registration->function->signature->element->plain,
                  .parameters = proxy_parameters(module, registration->function),
                  .draft = draft_new(module, result, registration->location)};
}

static void add_parameters(Rule *rule, bool floats_have_shadows) {
    FOR_EACH (const Type *const, type, rule->parameters) {
        Value *primal = draft_parameter(&rule->draft, (*type)->plain, NULL);
        bool has_shadow =
            is_float(*type) ? floats_have_shadows : type_reaches_float(rule->context, *type);
        PUSH(rule->context, rule->primals, primal);
        PUSH(rule->context, rule->shadows,
             has_shadow ? draft_parameter(&rule->draft, (*type)->plain, NULL) : primal);
    }
}

static bool is_by_reference(const Registration *registration, int position) {
    FOR_EACH (const int, listed, registration->by_reference)
        if (*listed == position)
            return true;
    return false;
}

static ValueList users_arguments(Rule *rule, bool floats_have_shadows) {
    Builder *b = &rule->draft.b;
    TypeList declared = rule->registration->function->signature->parameters;
    ValueList arguments = {0};
    for (int i = 0; i < rule->primals.count; i++) {
        Value *pair[] = {rule->primals.items[i], rule->shadows.items[i]};
        for (int j = 0; j < (floats_have_shadows || !is_float(pair[0]->type) ? 2 : 1); j++)
            PUSH(rule->context, arguments,
                 is_by_reference(rule->registration, i) && !is_aggregate(declared.items[i])
                     ? variable_with(b, pair[j]->type, pair[j], NULL)
                     : pair[j]);
    }
    return arguments;
}

static const Type *passed_type(const Value *argument, const Type *parameter) {
    return is_aggregate(parameter) && is_pointer(argument->type) ? argument->type->element
                                                                 : argument->type;
}

// Gives the address of the result, or null.
static Value *call_part(Rule *rule, Function *part, ValueList arguments) {
    Builder *b = &rule->draft.b;
    TypeList parameters = part->signature->parameters;
    bool fits = parameters.count == arguments.count;
    Text wanted = {.context = rule->context};
    for (int i = 0; i < arguments.count; i++) {
        Value **argument = &arguments.items[i];
        const Type *parameter =
            i < parameters.count ? parameters.items[i]->plain : (*argument)->type;
        text_format(&wanted, "%s%s", i ? ", " : "",
                    describe_type(b->module, passed_type(*argument, parameter)));
        if (is_pointer(parameter) && is_pointer((*argument)->type))
            *argument = ir_convert(b, *argument, parameter);
        fits &= passed_type(*argument, parameter) == parameter;
    }
    if (!fits)
        fail(rule->context, rule->registration->location, "as a rule for '%s', '%s' must take (%s)",
             rule->registration->function->name, part->name, text_string(&wanted));
    return call_into_variable(b, part, arguments);
}

_Noreturn static void fail_result(const Rule *rule, const Function *part, const char *wanted) {
    fail(rule->context, rule->registration->location, "as a rule for '%s', '%s' must return %s",
         rule->registration->function->name, part->name, wanted);
}

// The addresses of a struct's members, or else of the one value.
static ValueList members_at(Builder *b, Value *address) {
    ValueList members = {0};
    const Record *record = address ? address->type->element->record : NULL;
    for (int i = 0; record && i < record->fields.count; i++)
        PUSH(b->module->context, members, ir_field(b, address, record->fields.items[i]));
    if (address && !record)
        PUSH(b->module->context, members, address);
    return members;
}

static Function *finish_rule(Rule *rule, const char *suffix, Value *result) {
    const char *name = format(rule->context, "%s_%s", rule->registration->function->name, suffix);
    return finish_glue(&rule->draft, name, result);
}

// ---- `aug` ----

// The addresses of what it gives. Either may be null.
typedef struct {
    Value *tape, *primal;
} Augmentation;

static Augmentation read_augmentation(Rule *rule, Value *given) {
    if (!given || given->type->element == rule->result)
        return (Augmentation){.primal = given};
    ValueList members = members_at(&rule->draft.b, given);
    Value **items = members.items;
    if (rule->result->kind == TYPE_VOID || members.count < 2 || members.count > 3 ||
        items[1]->type->element != rule->result)
        return (Augmentation){.tape = members.count == 1 ? items[0] : given};
    if (members.count == 2 && items[0]->type == items[1]->type)
        return (Augmentation){.primal = items[0]};
    return (Augmentation){items[0], items[1]};
}

// Enzyme lets `aug` leave out a result that is not needed. adc always computes it.
static Value *call_function_itself(Rule *rule) {
    Function *function = rule->registration->function;
    FOR_EACH (const Type *const, type, function->signature->parameters)
        if (is_data_pointer(*type) && !((*type)->element->qualifiers & QUALIFIER_CONST))
            fail_result(rule, rule->registration->parts[0], "the function's result too");
    return op_result(call_converted(&rule->draft.b, function, rule->primals));
}

static Value *call_aug(Rule *rule, Value **tape) {
    Function *aug = rule->registration->parts[0];
    Augmentation given =
        read_augmentation(rule, call_part(rule, aug, users_arguments(rule, false)));
    *tape = given.tape;
    if (rule->result->kind == TYPE_VOID)
        return NULL;
    return given.primal ? ir_load(&rule->draft.b, given.primal) : call_function_itself(rule);
}

// The user's second pass may leave the tape out of its parameters.
static void add_tape(Rule *rule, const Function *part, ValueList *arguments, Value *tape) {
    if (tape && part->signature->parameters.count != arguments->count)
        PUSH(rule->context, *arguments, value_at(&rule->draft.b, tape));
}

// ---- Forward mode ----

// A split rule runs both of its parts here, since adc calls a tangent's rule with the first inputs.
static Function *build_jvp(Module *module, const Registration *registration) {
    Rule rule = rule_new(module, registration, registration->function->signature->element->plain);
    Builder *b = &rule.draft.b;
    bool is_split = registration->kind == REGISTERS_SPLIT_DERIVATIVE;
    Function *fwd = registration->parts[is_split];
    add_parameters(&rule, true);
    Value *tape = NULL, *primal = is_split ? call_aug(&rule, &tape) : NULL;
    ValueList arguments = users_arguments(&rule, true);
    add_tape(&rule, fwd, &arguments, tape);
    ValueList results = members_at(b, call_part(&rule, fwd, arguments));
    if (rule.result->kind == TYPE_VOID)
        return finish_rule(&rule, "rule_jvp", NULL);
    if (!results.count || results.count > 2 || LAST(results)->type->element != rule.result ||
        results.items[0]->type != LAST(results)->type)
        fail_result(&rule, fwd, "a struct of the result and its tangent");
    if (is_float(rule.result)) {
        Value *tangent =
            draft_parameter(&rule.draft, type_pointer(module->types, rule.result), "d_return");
        ir_store(b, tangent, ir_load(b, LAST(results)));
    }
    if (!primal)
        primal = results.count == 2 ? ir_load(b, results.items[0]) : call_function_itself(&rule);
    return finish_rule(&rule, "rule_jvp", primal);
}

// ---- Reverse mode ----

// It keeps the arguments for `rev` in a record: the primals, the shadows, and then `aug`'s tape.
static Function *build_first_pass(Module *module, const Registration *registration,
                                  const Type *record) {
    Rule rule = rule_new(module, registration, registration->function->signature->element->plain);
    Builder *b = &rule.draft.b;
    add_parameters(&rule, false);
    Value *tape = NULL, *primal = call_aug(&rule, &tape);
    ValueList kept = {0};
    for (int i = 0; i < rule.primals.count; i++) {
        PUSH(rule.context, kept, rule.primals.items[i]);
        if (rule.shadows.items[i] != rule.primals.items[i])
            PUSH(rule.context, kept, rule.shadows.items[i]);
    }
    for (int i = 0; i < kept.count; i++)
        record_append(module->types, record->record, format(rule.context, "argument_%d", i),
                      kept.items[i]->type);
    record_append(module->types, record->record, "tape",
                  tape ? tape->type->element : ir_type(b, TYPE_CHAR));
    Value *pointer = allocate_record(b, record);
    if (tape)
        PUSH(rule.context, kept, value_at(b, tape));
    ValueList members = members_at(b, pointer);
    for (int i = 0; i < kept.count; i++)
        assign(b, members.items[i], kept.items[i]);
    ir_store(b, draft_parameter(&rule.draft, type_pointer(module->types, pointer->type), "tape"),
             pointer);
    return finish_rule(&rule, "rule_forward", primal);
}

// Gives the address of `aug`'s tape.
static Value *load_arguments(Rule *rule, Value *record) {
    Builder *b = &rule->draft.b;
    Field *const *field = record->type->element->record->fields.items;
    FOR_EACH (const Type *const, type, rule->parameters) {
        PUSH(rule->context, rule->primals, ir_load(b, ir_field(b, record, *field++)));
        bool has_shadow = !is_float(*type) && type_reaches_float(rule->context, *type);
        PUSH(rule->context, rule->shadows,
             has_shadow ? ir_load(b, ir_field(b, record, *field++)) : LAST(rule->primals));
    }
    return ir_field(b, record, *field);
}

static Function *build_second_pass(Module *module, const Registration *registration,
                                   const Type *record) {
    Rule rule = rule_new(module, registration, type_basic(module->types, TYPE_VOID));
    Builder *b = &rule.draft.b;
    Function *rev = registration->parts[1];
    Value *tape = load_arguments(
        &rule, draft_parameter(&rule.draft, type_pointer(module->types, record), "tape"));
    ValueList arguments = users_arguments(&rule, false), adjoints = {0};
    FOR_EACH (Value *const, primal, rule.primals)
        if (is_float((*primal)->type))
            PUSH(rule.context, adjoints,
                 draft_parameter(&rule.draft, type_pointer(module->types, (*primal)->type), NULL));
    if (is_float(rule.result))
        PUSH(rule.context, arguments, draft_parameter(&rule.draft, rule.result, "d_return"));
    add_tape(&rule, rev, &arguments, tape->type->element->kind == TYPE_CHAR ? NULL : tape);
    ValueList results = members_at(b, call_part(&rule, rev, arguments));
    for (int i = 0; i < adjoints.count; i++) {
        if (results.count != adjoints.count || results.items[i]->type != adjoints.items[i]->type)
            fail_result(&rule, rev, "the adjoint of each floating parameter");
        ir_accumulate(b, adjoints.items[i], ir_load(b, results.items[i]));
    }
    return finish_rule(&rule, "rule_reverse", NULL);
}

static SplitRule build_split_rule(Module *module, const Registration *registration) {
    const Type *record = type_new_record(
        module->types, format(module->context, "%s_rule_tape", registration->function->name),
        false);
    SplitRule split = {.forward = build_first_pass(module, registration, record)};
    split.reverse = build_second_pass(module, registration, record);
    Rule rule = rule_new(module, registration, type_basic(module->types, TYPE_VOID));
    free_record(&rule.draft.b,
                draft_parameter(&rule.draft, type_pointer(module->types, record), "tape"));
    split.release = finish_rule(&rule, "rule_free", NULL);
    return split;
}

// ---- The whole ----

static void check_signature(Context *context, const Registration *registration) {
    const Function *function = registration->function;
    const Type *signature = function->signature;
    if (is_aggregate(signature->element) || signature->is_variadic)
        fail(context, registration->location,
             "'%s' cannot have a rule, as it returns a struct or has no fixed parameters",
             function->name);
    for (int i = 0; i < signature->parameters.count; i++) {
        const Type *type = signature->parameters.items[i];
        if (registration->kind != REGISTERS_DERIVATIVE && is_aggregate(type) &&
            type_holds_float(type) && !is_by_reference(registration, i))
            fail(context, registration->location,
                 "the rule for '%s' must take its parameter %d by address, with \"byref_%d\"",
                 function->name, i, i);
    }
}

Function *build_ruled(Module *module, const Registration *registration) {
    Function *function = registration->function;
    check_signature(module->context, registration);
    Function *proxy =
        build_forwarder(module, registration, proxy_parameters(module, function), function);
    run_rules_in_place(module, proxy);
    proxy->rules->takes_constants = registration->kind == REGISTERS_GRADIENT;
    if (registration->kind == REGISTERS_GRADIENT)
        set_split_rule(module, proxy, build_split_rule(module, registration));
    else
        set_jvp_rule(module, proxy, build_jvp(module, registration));
    return build_forwarder(module, registration, function->signature->parameters, proxy);
}

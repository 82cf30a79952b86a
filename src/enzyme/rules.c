// rules.c: turns the rules that are registered for Enzyme into rules with adc's signatures.
#include "emit/emit.h"
#include "enzyme/expansion.h"
#include "transform/derive/user_rules.h"

// A rule with adc's signature, as it is being built.
typedef struct {
    Context *context;
    const Registration *registration;
    const Type *result; // Of the function.
    Signature signature;
    Draft draft;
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

// It is in the place of the registration, and passes its arguments on.
static Function *build_forwarder(Module *module, const Registration *registration,
                                 TypeList parameters, Function *callee) {
    Draft draft = draft_new(module, callee->signature->element, registration->location);
    FOR_EACH (const Type *const, type, parameters)
        draft_parameter(&draft, *type, NULL);
    Op *call = ir_call_converted(&draft.b, callee, draft.b.region->arguments);
    call->flags |= callee == registration->function ? OP_FOR_VALUE : 0;
    return finish_glue(&draft, callee->name, call_result(call));
}

// ---- Calling the user's functions ----

// A rule for the proxy. `record` is what the tape of a split rule points to.
static Rule rule_new(Module *module, const Registration *registration, Function *proxy,
                     SplitPass pass, const Type *record) {
    Signature signature =
        rule_signature(module, proxy, record ? DIRECTION_REVERSE : DIRECTION_FORWARD, pass,
                       record ? type_pointer(module->types, record) : NULL);
    return (Rule){module->context, registration, proxy->signature->element->plain, signature,
                  draft_from(module, &signature, registration->location)};
}

static Value *rule_parameter(const Rule *rule, ParameterKind kind) { // Of the result.
    return rule->draft.passed[RESULT_NUMBER].as[kind];
}

static bool is_by_reference(const Registration *registration, int position) {
    FOR_EACH (const int, listed, registration->by_reference)
        if (*listed == position)
            return true;
    return false;
}

// Enzyme follows every argument that is no float by a shadow, or else by itself again.
static ValueList users_arguments(Rule *rule, bool floats_have_shadows) {
    Builder *b = &rule->draft.b;
    TypeList declared = rule->registration->function->signature->parameters;
    ValueList arguments = {0};
    for (int i = 0; i < declared.count; i++) {
        Value *const *as = rule->draft.passed[i + 1].as;
        Value *pair[] = {as[PARAMETER_PRIMAL],
                         as[as[PARAMETER_SHADOW] ? PARAMETER_SHADOW : PARAMETER_PRIMAL]};
        for (int j = 0; j < (floats_have_shadows || !is_float(pair[0]->type) ? 2 : 1); j++)
            PUSH(rule->context, arguments,
                 is_by_reference(rule->registration, i) && !is_aggregate(declared.items[i])
                     ? ir_variable_with(b, pair[j]->type, pair[j], NULL)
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
    return op_result(ir_call_converted(&rule->draft.b, function, rule->draft.primals));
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
static Function *build_jvp(Module *module, const Registration *registration, Function *proxy) {
    Rule rule = rule_new(module, registration, proxy, PASS_WHOLE, NULL);
    Builder *b = &rule.draft.b;
    bool is_split = registration->kind == REGISTERS_SPLIT_DERIVATIVE;
    Function *fwd = registration->parts[is_split];
    Value *tape = NULL, *primal = is_split ? call_aug(&rule, &tape) : NULL;
    ValueList arguments = users_arguments(&rule, true);
    add_tape(&rule, fwd, &arguments, tape);
    ValueList results = members_at(b, call_part(&rule, fwd, arguments));
    if (rule.result->kind == TYPE_VOID)
        return finish_rule(&rule, "rule_jvp", NULL);
    if (!results.count || results.count > 2 || LAST(results)->type->element != rule.result ||
        results.items[0]->type != LAST(results)->type)
        fail_result(&rule, fwd, "a struct of the result and its tangent");
    if (rule_parameter(&rule, PARAMETER_SHADOW))
        ir_store(b, rule_parameter(&rule, PARAMETER_SHADOW), ir_load(b, LAST(results)));
    if (!primal)
        primal = results.count == 2 ? ir_load(b, results.items[0]) : call_function_itself(&rule);
    return finish_rule(&rule, "rule_jvp", primal);
}

// ---- Reverse mode ----

// It keeps its arguments for `rev` in a record, and `aug`'s tape after them.
static Function *build_first_pass(Rule *rule, const Type *record) {
    Builder *b = &rule->draft.b;
    Value *tape = NULL, *primal = call_aug(rule, &tape);
    ValueList kept = b->region->arguments;
    kept.count--; // Not the place for the tape.
    for (int i = 0; i < kept.count; i++)
        record_append(b->module->types, record->record, format(rule->context, "argument_%d", i),
                      kept.items[i]->type);
    record_append(b->module->types, record->record, "tape",
                  tape ? tape->type->element : ir_type(b, TYPE_CHAR));
    Value *pointer = allocate_record(b, record);
    Value *last = tape ? value_at(b, tape) : NULL;
    ValueList members = members_at(b, pointer);
    for (int i = 0; i < kept.count; i++)
        assign(b, members.items[i], kept.items[i]);
    if (last)
        assign(b, LAST(members), last);
    ir_store(b, rule_parameter(rule, PARAMETER_TAPE), pointer);
    return finish_rule(rule, "rule_forward", primal);
}

// Takes back what the first pass was given, and returns the address of `aug`'s tape.
static Value *load_arguments(Rule *rule, const Signature *first) {
    Builder *b = &rule->draft.b;
    Value *record = rule_parameter(rule, PARAMETER_TAPE);
    Field *const *field = record->type->element->record->fields.items;
    FOR_EACH (const Parameter, parameter, first->parameters)
        if (parameter->kind != PARAMETER_TAPE)
            rule->draft.passed[parameter->primal->number].as[parameter->kind] =
                ir_load(b, ir_field(b, record, *field++));
    return ir_field(b, record, *field);
}

static Function *build_second_pass(Rule *rule, const Signature *first) {
    Builder *b = &rule->draft.b;
    Function *rev = rule->registration->parts[1];
    Value *tape = load_arguments(rule, first);
    ValueList arguments = users_arguments(rule, false), adjoints = {0};
    FOR_EACH (const Parameter, parameter, rule->signature.parameters)
        if (parameter->is_by_address)
            PUSH(rule->context, adjoints,
                 rule->draft.passed[parameter->primal->number].as[PARAMETER_SHADOW]);
    if (rule_parameter(rule, PARAMETER_SHADOW))
        PUSH(rule->context, arguments, rule_parameter(rule, PARAMETER_SHADOW));
    add_tape(rule, rev, &arguments, tape->type->element->kind == TYPE_CHAR ? NULL : tape);
    ValueList results = members_at(b, call_part(rule, rev, arguments));
    for (int i = 0; i < adjoints.count; i++) {
        if (results.count != adjoints.count || results.items[i]->type != adjoints.items[i]->type)
            fail_result(rule, rev, "the adjoint of each floating parameter");
        ir_accumulate(b, adjoints.items[i], ir_load(b, results.items[i]));
    }
    return finish_rule(rule, "rule_reverse", NULL);
}

static SplitRule build_split_rule(Module *module, const Registration *registration,
                                  Function *proxy) {
    const Type *record = type_new_record(
        module->types, format(module->context, "%s_rule_tape", registration->function->name),
        false);
    Rule first = rule_new(module, registration, proxy, PASS_FIRST, record);
    Rule second = rule_new(module, registration, proxy, PASS_SECOND, record);
    Rule release = rule_new(module, registration, proxy, PASS_RELEASE, record);
    SplitRule split = {.forward = build_first_pass(&first, record)};
    split.reverse = build_second_pass(&second, &first.signature);
    ir_free(&release.draft.b, rule_parameter(&release, PARAMETER_TAPE));
    split.release = finish_rule(&release, "rule_free", NULL);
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
        set_split_rule(module, proxy, build_split_rule(module, registration, proxy));
    else
        set_jvp_rule(module, proxy, build_jvp(module, registration, proxy));
    return build_forwarder(module, registration, function->signature->parameters, proxy);
}

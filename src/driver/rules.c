// rules.c: checks that the user's rules have the right types, and fits a request to them.
#include "driver/rules.h"

#include "emit/emit.h"
#include "transform/derive/overrides.h"
#include "transform/derive/rule_study.h"

// ---- Prototypes ----

static bool passes_aggregates(const Type *signature) {
    FOR_EACH (const Type *const, parameter, signature->parameters)
        if (is_aggregate(*parameter))
            return true;
    return is_aggregate(signature->element) || signature->is_variadic;
}

static const char *parameter_name(Context *context, const Function *function,
                                  const Parameter *parameter) {
    int position = parameter->primal->number - 1;
    if (parameter->name)
        return parameter->name;
    const char *name = function->body ? parameter_argument(function, position)->name : NULL;
    name = name ? name : format(context, "x%d", position + 1);
    return parameter->kind == PARAMETER_SHADOW ? format(context, "d_%s", name) : name;
}

_Noreturn void fail_for_prototype(Module *module, const Function *function, const Type *expected,
                                  StringList names, const char *giver) {
    report(module->context, SEVERITY_ERROR, function->location,
           "'%s' does not have the signature that %s", function->name, giver);
    report(module->context, SEVERITY_NOTE, (Location){0}, "declare it as: %s",
           describe_function(module, function->name, expected, &names));
    context_unwind(module->context);
}

static void check_prototype(Module *module, const Function *function, const Function *rule,
                            Signature expected, const char *command) {
    Context *context = module->context;
    const Type *type = signature_type(module, &expected);
    if (rule->signature->plain == type->plain)
        return;
    StringList names = {0};
    FOR_EACH (const Parameter, parameter, expected.parameters)
        PUSH(context, names, parameter_name(context, function, parameter));
    fail_for_prototype(module, rule, type, names,
                       format(context, "'adc %s' gives '%s'", command, function->name));
}

static void check_split_rule(Module *module, Function *function, const SplitRule *rule) {
    const Function *parts[] = {[PASS_FIRST] = rule->forward,
                               [PASS_SECOND] = rule->reverse,
                               [PASS_RELEASE] = rule->release};
    for (SplitPass pass = PASS_RELEASE; pass >= PASS_FIRST; pass--)
        check_prototype(
            module, function, parts[pass],
            rule_signature(module, function, DIRECTION_REVERSE, pass, split_tape_type(rule)),
            "vjp --split");
}

void set_users_rule(Module *module, const BoundDirective *binding) {
    Function *function = binding->function;
    DirectiveKind kind = binding->directive.kind;
    if (passes_aggregates(function->signature))
        fail(module->context, function->location,
             "'%s' cannot have a rule, as it has no prototype or passes a struct or a complex "
             "number by value; give the rule to a function that takes pointers",
             function->name);
    if (kind == DIRECTIVE_SPLIT) {
        check_split_rule(module, function, &binding->split);
        set_split_rule(module, function, binding->split);
        return;
    }
    Direction direction = kind == DIRECTIVE_JVP ? DIRECTION_FORWARD : DIRECTION_REVERSE;
    check_prototype(module, function, binding->argument,
                    rule_signature(module, function, direction, PASS_WHOLE, NULL),
                    kind == DIRECTIVE_JVP ? "jvp" : "vjp");
    (kind == DIRECTIVE_JVP ? set_jvp_rule : set_vjp_rule)(module, function, binding->argument);
}

// ---- Requests ----

void study_users_rules(Logic *logic, BoundDirectiveList bindings) {
    FOR_EACH (const BoundDirective, binding, bindings)
        if (is_rule(&binding->directive))
            study_rules(logic, binding->function);
}

static bool has_rule_for_arrays(const Function *function) {
    const Rules *rules = function->rules;
    return rules && !rules->is_scalar && (rules->jvp || rules->vjp || rules->first_pass);
}

// The same length, from the parameters of a function's gradient.
static Function *length_in_gradient(Module *module, const Function *length,
                                    const Signature *gradient) {
    Draft draft = draft_from(module, gradient, length->location);
    return finish_glue(&draft, length->name, compute_length(&draft.b, length, draft.primals));
}

void give_gradient_sizes(Module *module, Function *function, Function *gradient,
                         const Signature *signature) {
    bool are_needed = false;
    FunctionList reached = reachable_functions(module, function);
    FOR_EACH (Function *const, callee, reached)
        are_needed |= has_rule_for_arrays(*callee);
    Signature sized = *signature;
    sized.result = type_basic(module->types, TYPE_SIZE);
    FOR_EACH (const Parameter, parameter, signature->parameters) {
        const Function *length = parameter->primal->length;
        if (are_needed && length && length->body && parameter->name && !parameter->is_by_address)
            PUSH(module->context, *sizes_of(module, gradient),
                 ((ParameterSize){parameter->name, length_in_gradient(module, length, &sized)}));
    }
}

// A rule runs once for each direction anyway, and with one direction it needs no lengths.
void fit_matrix_to_rules(Module *module, Derivative *derivative) {
    bool lacks_forward = false, lacks_reverse = false;
    FunctionList reached = reachable_functions(module, derivative->function);
    FOR_EACH (Function *const, function, reached) {
        const Rules *rules = (*function)->rules;
        if (!has_rule_for_arrays(*function))
            continue;
        derivative->width = 1;
        lacks_forward |= !rules->jvp;
        lacks_reverse |= !rules->vjp && !rules->first_pass;
    }
    if (derivative->form != FORM_JACOBIAN || derivative->is_direction_given ||
        lacks_forward == lacks_reverse)
        return;
    derivative->is_direction_given = true;
    derivative->direction = lacks_forward ? DIRECTION_REVERSE : DIRECTION_FORWARD;
}

// calls.c: drafts the functions that take a solver's parameters, and passes those on.
#include "driver/implicit/rule.h"

#include "driver/members/members.h"
#include "transform/derive/overrides.h"

// Messages and the options for an entry go by the solver's own names, if it has any.
static const char *parameter_name(const ImplicitRule *rule, int position) {
    return parameter_argument(rule->solver->body ? rule->solver : rule->residual, position)->name;
}

Draft draft_like_solver(Module *module, const ImplicitRule *rule, const Type *result) {
    Draft draft = draft_new(module, result, rule->solver->location);
    const TypeList *types = &rule->solver->signature->parameters;
    for (int i = 0; i < types->count; i++)
        PUSH(module->context, draft.primals,
             draft_parameter(&draft, types->items[i], parameter_name(rule, i)));
    return draft;
}

ValueList solver_arguments(Draft *draft, Value *last) {
    ValueList arguments = {0};
    FOR_EACH (Value *const, parameter, draft->primals) {
        const Type *type = (*parameter)->declared->plain;
        PUSH(draft->b.module->context, arguments,
             is_aggregate(type) ? ir_variable_with(&draft->b, type, *parameter, NULL) : *parameter);
    }
    if (last)
        PUSH(draft->b.module->context, arguments, last);
    return arguments;
}

void add_root_parameters(Draft *draft, const ImplicitRule *rule) {
    const TypeList *types = &rule->linearize->signature->parameters;
    for (int i = draft->primals.count; i < types->count; i++)
        draft_parameter(draft, types->items[i], i == draft->primals.count ? "root" : "unknowns");
}

Value *root_pointer(Draft *draft, const ImplicitRule *rule) {
    return start_of_member(&draft->b, rule->root, draft->primals.items[rule->root_position]);
}

Value *root_length(Draft *draft, const ImplicitRule *rule) {
    Module *module = draft->b.module;
    const ValueList *parameters = &rule->length->body->arguments;
    bool takes_residuals = parameters->count > draft->primals.count;
    ValueList arguments =
        solver_arguments(draft, takes_residuals ? ir_zero(module, LAST(*parameters)->type) : NULL);
    return ir_named(op_result(ir_call(&draft->b, rule->length, arguments)), "unknowns");
}

// forms.c: generates the hvp and the matrices that --also and --sparse ask to have checked.
#include "check/problem.h"

#include <string.h>

// In the order of the program's FormKind.
static const AdcCommand form_commands[] = {ADC_COMMAND_JACOBIAN, ADC_COMMAND_HESSIAN,
                                           ADC_COMMAND_HVP};

static bool is_named(const AdcRequest *request, AdcCommand command) {
    for (int i = 0; i < request->also.count; i++)
        if (strcmp(request->also.items[i], commands[command].name) == 0)
            return true;
    return false;
}

static bool names_matrix(const AdcRequest *request) {
    return is_named(request, ADC_COMMAND_JACOBIAN) || is_named(request, ADC_COMMAND_HESSIAN);
}

void validate_forms(Context *context, const AdcRequest *request) {
    for (int i = 0; i < request->also.count; i++)
        if (!is_word_in(request->also.items[i], "jacobian hessian hvp"))
            fail(context, (Location){0}, "--also takes jacobian, hessian and hvp, not '%s'",
                 request->also.items[i]);
    if ((request->also.count || request->sparse) && asks_for_precision(request))
        fail(context, (Location){0},
             "the precision report checks no derivatives, so it takes no --also, --sparse or "
             "--draw");
}

// With no matrix named, --sparse stands for those that suit the function.
static bool is_wanted(const Compilation *compilation, AdcCommand command) {
    const AdcRequest *request = compilation->request;
    if (command == ADC_COMMAND_HVP || names_matrix(request) || !request->sparse)
        return is_named(request, command);
    bool has_cost = is_float(compilation->entry->signature->element);
    return command == ADC_COMMAND_HESSIAN ? has_cost : !has_cost || request->outputs.count;
}

static Derivative describe_as(const Compilation *compilation, AdcCommand command) {
    AdcRequest request = *compilation->request;
    request.command = command;
    request.sparse = takes_option(&request, "--column-major") ? request.sparse : ADC_DENSE;
    return describe_derivative(compilation->module, &request, compilation->entry,
                               scratch_parameters(compilation));
}

Derivative describe_checked(const Compilation *compilation) {
    Derivative checked = describe_as(compilation, ADC_COMMAND_CHECK);
    if (is_wanted(compilation, ADC_COMMAND_JACOBIAN))
        checked.parameters = describe_as(compilation, ADC_COMMAND_JACOBIAN).parameters;
    else if (is_wanted(compilation, ADC_COMMAND_HESSIAN))
        checked.parameters = describe_as(compilation, ADC_COMMAND_HESSIAN).parameters;
    return checked;
}

// The primals' numbers, in the matrix's order, and then -1.
static const char *write_side(Context *context, const Derivative *derivative, bool are_inputs) {
    PrimalList ordered = in_matrix_order(context, list_primals(context, derivative), are_inputs);
    Text numbers = {.context = context};
    FOR_EACH (const Primal, primal, ordered)
        text_format(&numbers, "%d, ", primal->number);
    return format(context, "(const int[]){%s-1}", text_string(&numbers));
}

static const char *write_form(CheckProblem *problem, const Compilation *compilation, int kind) {
    Context *context = problem->context;
    Derivative form = describe_as(compilation, form_commands[kind]);
    form.name = new_name(problem->plan, commands[form_commands[kind]].name);
    form.index_type = compilation->directives.index_type;
    form.parameters = problem->derivative.parameters;
    FOR_EACH (const Primal, parameter, form.parameters)
        form.has_weights |= form.form == FORM_HESSIAN && parameter->is_output;
    FunctionList built = build_derivative(problem->logic, compilation->request, &form);
    FOR_EACH (Function *const, function, built)
        PUSH(context, problem->exported, *function);
    const char *pattern = is_sparse(&form) ? add_pattern_thunk(problem, built.items[0]) : "NULL";
    const Type *element = matrix_element(compilation->module, &form);
    return format(context, "{%d, %s, %s, {SHAPE_FLOAT, .size = %d, .is_quad = %d}, %s, %s}, ", kind,
                  add_derivative_thunk(problem, built.items[is_sparse(&form)], &form), pattern,
                  (int)type_size(element), element->kind == TYPE_FLOAT128,
                  write_side(context, &form, form.form != FORM_JACOBIAN),
                  write_side(context, &form, true));
}

const char *write_forms(CheckProblem *problem, const Compilation *compilation) {
    Text forms = {.context = problem->context};
    int count = 0;
    for (int kind = 0; kind < COUNT_OF(form_commands); kind++) {
        if (is_wanted(compilation, form_commands[kind])) {
            text_append(&forms, write_form(problem, compilation, kind));
            count++;
        }
    }
    return count ? format(problem->context, ", .forms = (const Form[]){%s}, .form_count = %d",
                          text_string(&forms), count)
                 : "";
}

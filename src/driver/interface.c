// interface.c: gives each parameter its role in a derivative, and checks that the options suit it.
#include "driver/interface.h"

#include "driver/members/paths.h"
#include "driver/rules.h"
#include "frontend/frontend.h"
#include "frontend/libraries/vectors.h"
#include "transform/derive/overrides.h"
#include "transform/derive/shadow.h"

#include <string.h>

// Whether the callee can change floating data that the caller sees through a value of this type.
// A record that a pointer within a record leads to is taken to allow it, which ends cycles.
bool can_write_floats(Context *context, const Type *type, bool is_within_record) {
    if (is_sequence(type))
        return can_write_floats(context, type->element, is_within_record);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        if (can_write_floats(context, type->record->fields.items[i]->declared, true))
            return true;
    if (!is_data_pointer(type) || !type_reaches_float(context, type))
        return false;
    const Type *pointee = type->element;
    if (!is_const_object(pointee) && type_holds_float(pointee))
        return true;
    if (is_within_record && pointee->kind == TYPE_RECORD)
        return type_holds_pointer(pointee);
    return can_write_floats(context, pointee, is_within_record);
}

// What the command and its options say, whatever the function is.
static Derivative requested_derivative(const AdcRequest *request) {
    static const MatrixLayout layouts[] = {
        [ADC_DENSE] = LAYOUT_DENSE, [ADC_CSR] = LAYOUT_CSR, [ADC_CSC] = LAYOUT_CSC};
    const Command *command = command_of(request);
    bool is_forward = request->direction == ADC_DIRECTION_FORWARD;
    Derivative derivative = {.linkage = LINKAGE_EXPORTED,
                             .form = request->split ? FORM_SPLIT : command->form,
                             .result = command->result,
                             .direction = is_forward ? DIRECTION_FORWARD : command->direction,
                             .strong_zero = request->strong_zero,
                             .runtime_activity = request->runtime_activity,
                             .keeps_arguments = request->keeps_arguments,
                             .is_direction_given = request->direction != ADC_DIRECTION_CHOSEN,
                             .is_column_major = request->is_column_major,
                             .layout = layouts[request->sparse]};
    derivative.has_weights =
        derivative.form == FORM_HESSIAN && (is_sparse(&derivative) || request->outputs.count);
    derivative.width = request->width || fills_matrix(&derivative) ? request->width : 1;
    return derivative;
}

// A function that takes no floating value still has rounding errors.
static bool needs_input(const AdcRequest *request) { return !asks_for_precision(request); }

bool has_gradient(Context *context, const Function *function, const AdcRequest *request) {
    bool has_input = request->inputs.count > 0 || !needs_input(request);
    Derivative derivative = requested_derivative(request);
    bool has_output = result_carries_derivative(context, &derivative, function->signature->element);
    for (int i = 0; i < request->outputs.count; i++) // A void pointer may be given a type.
        has_output |=
            (request->types.count || is_path(request->outputs.items[i])) &&
            parameters_among(context, function, (AdcStrings){request->outputs.items + i, 1}).count;
    FOR_EACH (const Type *const, type, function->signature->parameters) {
        has_input |= type_reaches_float(context, *type) || as_library_vector(*type);
        has_output |= can_write_floats(context, *type, false) || as_library_vector(*type);
    }
    return has_input && has_output;
}

// ---- Roles ----

// The place of a name in a list, or -1.
static int rank_in(AdcStrings names, const char *name) {
    for (int i = 0; name && i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return i;
    return -1;
}

bool is_untyped(const Type *type) {
    return (is_data_pointer(type) &&
            (type->element->kind == TYPE_VOID || is_untyped(type->element))) ||
           (type->kind == TYPE_RECORD && type_holds_pointer(type)) ||
           (is_data_pointer(type) && type->element->kind == TYPE_RECORD &&
            !type->element->record->is_complete);
}

static void check_chosen(const Asking *asking, const Primal *parameter) {
    Context *context = asking->module->context;
    const char *name = parameter->name;
    const Type *type = parameter->declared;
    Location location = asking->function->location;
    if (!type_reaches_float(context, type) && !is_untyped(type))
        fail(context, location, "%s: '%s' holds no floating data",
             parameter->is_output ? "--out" : "--wrt", name);
    if (parameter->is_output && !can_write_floats(context, type, false) && !is_untyped(type))
        fail(context, location, "--out: '%s' cannot be written through", name);
}

static void check_scratch(const Asking *asking, const Primal *parameter) {
    Context *context = asking->module->context;
    const char *name = parameter->name;
    const Type *type = parameter->declared;
    Location location = asking->function->location;
    if (parameter->is_input || parameter->is_output)
        fail(context, location, "--scratch: '%s' is also an input or an output", name);
    if (!is_data_pointer(type) || !type_holds_float(type->element) ||
        type_holds_pointer(type->element))
        fail(context, location, "--scratch: '%s' is not an array of floating data alone", name);
    if (parameter->length)
        return;
    const char *option = format(context, "--size '%s[LENGTH]'", name);
    report(context, SEVERITY_ERROR, location,
           "--scratch: '%s' has no size; add %s, or declare it with a bound", name, option);
    offer_option(context, option);
    context_fail_later(context);
}

bool takes_shadow_vectors(const Derivative *derivative) {
    return !fills_matrix(derivative) && derivative->width == 1;
}

// What the options leave unsaid. A matrix has only the rows and columns that were asked for.
static void apply_defaults(const Asking *asking, Primal *parameter) {
    Context *context = asking->module->context;
    bool is_vector =
        as_library_vector(parameter->declared) && takes_shadow_vectors(asking->derivative);
    bool can_be_written = is_vector || can_write_floats(context, parameter->declared, false);
    bool is_floating = is_vector || type_reaches_float(context, parameter->declared);
    if (!fills_matrix(asking->derivative)) {
        parameter->is_input |= !asking->are_inputs_named && is_floating && !parameter->is_output;
        parameter->is_output |= parameter->is_input && can_be_written;
    } else if (!asking->are_inputs_named) {
        parameter->is_input = is_floating && !can_be_written;
        parameter->is_left_out = can_be_written && !parameter->is_output;
        parameter->is_output |= can_be_written && !asking->request->outputs.count &&
                                asking->derivative->form == FORM_JACOBIAN;
    }
}

void check_width(const Asking *asking, const Type *type, const char *name) {
    if (asking->request->width > 1 && !fills_matrix(asking->derivative) &&
        !sole_float(is_pointer(type) ? type->element : type))
        fail(asking->module->context, asking->function->location,
             "--width: only floating values, and arrays and structs of one floating type, can have "
             "several directions, and '%s' is neither; name its members or leave it out with "
             "--wrt, or use a width of 1",
             name ? name : "a parameter");
}

bool is_one_struct_in_matrix(const Asking *asking, const Primal *primal) {
    return fills_matrix(asking->derivative) && !primal->length && is_pointer(primal->declared) &&
           primal->declared->element->kind == TYPE_RECORD;
}

static Primal describe_parameter(const Asking *asking, int position) {
    const Function *function = asking->function;
    const AdcRequest *request = asking->request;
    const char *name = parameter_argument(function, position)->name;
    int input_rank = rank_in(request->inputs, name);
    int output_rank = rank_in(request->outputs, name);
    Primal parameter = {.number = position + 1,
                        .name = name,
                        .declared = function->signature->parameters.items[position],
                        .length = parameter_length(asking->module, function, name),
                        .is_input = input_rank >= 0,
                        .is_output = output_rank >= 0,
                        .input_rank = input_rank >= 0 ? input_rank : position,
                        .output_rank = output_rank >= 0 ? output_rank : position};
    if (name && take_paths(asking, &parameter))
        return parameter;
    if (parameter.is_input || parameter.is_output)
        check_chosen(asking, &parameter);
    if (name && string_list_contains(&asking->scratch, name)) {
        check_scratch(asking, &parameter);
        parameter.role = ROLE_SCRATCH;
        return parameter;
    }
    if (!is_hosts_table(asking->module, parameter_argument(function, position)))
        apply_defaults(asking, &parameter);
    bool is_discarded = rank_in(request->discarded, name) >= 0;
    if (is_discarded && !parameter.is_output)
        fail(asking->module->context, function->location, "--discard: '%s' is not an output", name);
    if (!parameter.is_input && !parameter.is_output)
        return parameter;
    check_width(asking, parameter.declared, name);
    parameter.is_one_struct = is_one_struct_in_matrix(asking, &parameter);
    parameter.role = is_discarded ? ROLE_DISCARDED : ROLE_SHADOWED;
    return parameter;
}

static void check_global(const Module *module, GlobalList inputs, const Global *global) {
    Context *context = module->context;
    FOR_EACH (Global *const, other, inputs)
        if (*other != global && strcmp((*other)->name, global->name) == 0)
            fail(context, global->location, "--wrt: several variables are named '%s'",
                 global->name);
    if (!type_reaches_float(context, global->declared))
        fail(context, global->location, "--wrt: '%s' holds no floating data", global->name);
    if (global->is_constant && type_holds_float(global->declared))
        fail(context, global->location,
             "--wrt: '%s' is const, so a compiler may use its value in its place; remove the const",
             global->name);
    if (type_size(global->declared) == 0)
        fail(context, global->location,
             "--wrt: the size of '%s' is not known; add the file that defines it", global->name);
}

static void check_ends(const Asking *asking) {
    const Derivative *derivative = asking->derivative;
    Context *context = asking->module->context;
    const Function *function = asking->function;
    const AdcRequest *request = asking->request;
    const Type *result = function->signature->element;
    bool has_result = result_carries_derivative(context, derivative, result);
    bool has_input = false, has_output = false;
    PrimalList primals = list_primals(context, derivative);
    FOR_EACH (const Primal, primal, primals) {
        has_input |= primal->is_input;
        has_output |= primal->is_output && primal->number != RESULT_NUMBER;
    }
    if (!has_input && needs_input(request))
        fail(context, function->location, "'%s' has no floating input; %s", function->name,
             fills_matrix(derivative) ? "name one with --wrt"
                                      : "--wrt can name a global or a void pointer");
    if (derivative->form == FORM_HESSIAN && has_result && !is_float(result))
        fail(context, function->location,
             "a Hessian is of a floating result and of --out parameters, and '%s' returns several "
             "values; use hvp",
             function->name);
    if (!has_output && !has_result)
        fail(context, function->location,
             "'%s' has no floating output; name the pointer that it writes through with --out",
             function->name);
    if (has_result && derivative->form != FORM_HVP)
        check_width(asking, result, "the result");
}

Derivative describe_inputs(Module *module, const AdcRequest *request, Function *function,
                           StringList scratch, bool are_inputs_named) {
    Context *context = module->context;
    Derivative derivative = requested_derivative(request);
    derivative.function = function;
    Asking asking = {module, request, function, scratch, are_inputs_named, &derivative};
    GlobalList globals = globals_among(module, function, request->inputs);
    for (int i = 0; i < function->signature->parameters.count; i++)
        PUSH(context, derivative.parameters, describe_parameter(&asking, i));
    FOR_EACH (Global *const, global, globals) {
        check_global(module, globals, *global);
        check_width(&asking, (*global)->declared, (*global)->name);
        Primal input = input_global(*global, NULL);
        input.input_rank = rank_in(request->inputs, input.name);
        PUSH(context, derivative.globals, input);
    }
    name_members(context, &derivative);
    return derivative;
}

Derivative describe_derivative(Module *module, const AdcRequest *request, Function *function,
                               StringList scratch) {
    Context *context = module->context;
    if (is_kernel(function) && scratch.count)
        fail(context, function->location,
             "the threads of '%s' cannot allocate a shadow for '%s' between them; use --out %s in "
             "place of --scratch",
             function->name, scratch.items[0], scratch.items[0]);
    GlobalList globals = globals_among(module, function, request->inputs);
    if (function->signature->is_variadic && function->signature->parameters.count)
        fail(context, function->location,
             "'%s' takes variable arguments; differentiate a function that calls it",
             function->name);
    if (request->inputs.count && !globals.count &&
        !parameters_among(context, function, request->inputs).count)
        fail(context, function->location, "'%s' has no input: --wrt names none of its parameters",
             function->name);
    Derivative derivative =
        describe_inputs(module, request, function, scratch, request->inputs.count > 0);
    check_ends(&(Asking){module, request, function, .derivative = &derivative});
    if (fills_matrix(&derivative))
        fit_matrix_to_rules(module, &derivative);
    if (!is_kernel(function))
        add_member_trees(module, &derivative);
    // A failure would keep the items of a batch out of lanes, and each thread of a GPU would test.
    if (!request->with_gradient && module->target.dialect == DIALECT_C && !is_kernel(function))
        derivative.slips = SLIP_ANY;
    return derivative;
}

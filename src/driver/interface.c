// interface.c: decides which parameters have shadows, and what the caller does with each.
#include "driver/interface.h"

#include <string.h>

static bool is_const(const Type *type) {
    return (type->qualifiers & QUALIFIER_CONST) || (is_sequence(type) && is_const(type->element));
}

// Whether the callee can change floating data that the caller sees through a value of this type.
// A record that a pointer within a record leads to is taken to allow it, which ends cycles.
static bool can_write_floats(Context *context, const Type *type, bool is_within_record) {
    if (is_sequence(type))
        return can_write_floats(context, type->element, is_within_record);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        if (can_write_floats(context, type->record->fields.items[i]->declared, true))
            return true;
    if (!is_data_pointer(type) || !type_reaches_float(context, type))
        return false;
    const Type *pointee = type->element;
    if (!is_const(pointee) && type_holds_float(pointee))
        return true;
    if (is_within_record && pointee->kind == TYPE_RECORD)
        return type_holds_pointer(pointee);
    return can_write_floats(context, pointee, is_within_record);
}

bool has_gradient(Context *context, const Function *function, bool are_inputs_named) {
    bool has_input = are_inputs_named;
    bool has_output = type_holds_float(function->signature->element);
    FOR_EACH (const Type *const, type, function->signature->parameters) {
        has_input |= type_reaches_float(context, *type);
        has_output |= can_write_floats(context, *type, false);
    }
    return has_input && has_output;
}

static bool is_named(const StringList *names, const Value *argument) {
    return argument->name && string_list_contains(names, argument->name);
}

static const Scratch *scratch_for(const GradientRequest *request, const Value *argument) {
    FOR_EACH (const Scratch, scratch, request->scratch)
        if (argument->name && strcmp(scratch->parameter, argument->name) == 0)
            return scratch;
    return NULL;
}

static bool is_untyped(const Type *type) {
    return (is_data_pointer(type) &&
            (type->element->kind == TYPE_VOID || is_untyped(type->element))) ||
           (type->kind == TYPE_RECORD && type_holds_pointer(type)) ||
           (is_data_pointer(type) && type->element->kind == TYPE_RECORD &&
            !type->element->record->is_complete);
}

static void check_parameter(Context *context, const GradientRequest *request,
                            const Parameter *parameter) {
    const Value *argument = parameter->argument;
    const Type *type = parameter->declared;
    Location location = request->function->location;
    bool is_output = is_named(&request->outputs, argument);
    bool is_chosen = is_output || is_named(&request->inputs, argument);
    if (is_chosen && !type_reaches_float(context, type) && !is_untyped(type))
        fail(context, location, "%s: '%s' holds no floating data", is_output ? "--out" : "--wrt",
             argument->name);
    if (is_output && !can_write_floats(context, type, false) && !is_untyped(type))
        fail(context, location, "--out: '%s' cannot be written through", argument->name);
    if (parameter->scratch && is_chosen)
        fail(context, location, "--scratch: '%s' is also an input or an output", argument->name);
    if (parameter->scratch && (!is_data_pointer(type) || !type_holds_float(type->element) ||
                               type_holds_pointer(type->element)))
        fail(context, location, "--scratch: '%s' is not an array of floating data alone",
             argument->name);
    if (parameter->scratch && !parameter->scratch->length)
        fail(context, location,
             "--scratch: '%s' has no size; add --size '%s[LENGTH]', or declare it with a bound",
             argument->name, argument->name);
}

static Parameter describe_parameter(Module *module, const GradientRequest *request, int position) {
    Context *context = module->context;
    const Function *function = request->function;
    const Type *type = function->signature->parameters.items[position];
    const Value *argument =
        function->body->arguments.items[position + is_aggregate(function->signature->element)];
    Parameter parameter = {argument, type, .scratch = scratch_for(request, argument)};
    check_parameter(context, request, &parameter);
    bool is_chosen = is_named(&request->inputs, argument) || is_named(&request->outputs, argument);
    bool are_inputs_named = request->inputs.count || request->globals.count;
    if (parameter.scratch ||
        !(is_chosen || (!are_inputs_named && type_reaches_float(context, type))))
        return parameter;
    const Type *writable = type_writable(module->types, type);
    parameter.shadow = is_pointer(type) ? writable : type_pointer(module->types, writable);
    if (is_pointer(type) && !request->runtime_activity)
        parameter.shadow =
            type_qualified(module->types, writable, type->qualifiers & QUALIFIER_RESTRICT);
    parameter.is_output =
        is_named(&request->outputs, argument) || can_write_floats(context, type, false);
    parameter.is_input =
        is_named(&request->inputs, argument) || !is_named(&request->outputs, argument);
    return parameter;
}

ParameterList describe_parameters(Module *module, const GradientRequest *request) {
    const Function *function = request->function;
    if (function->signature->is_variadic && function->signature->parameters.count)
        fail(module->context, function->location,
             "'%s' takes variable arguments; differentiate a function that calls it",
             function->name);
    ParameterList parameters = {0};
    bool has_input = request->globals.count > 0;
    bool has_output = type_holds_float(function->signature->element);
    for (int i = 0; i < function->signature->parameters.count; i++) {
        PUSH(module->context, parameters, describe_parameter(module, request, i));
        has_input |= LAST(parameters).is_input;
        has_output |= LAST(parameters).is_output;
    }
    if (!has_input)
        fail(module->context, function->location,
             "'%s' has no floating input; --wrt can name a global or a void pointer",
             function->name);
    if (!has_output)
        fail(module->context, function->location,
             "'%s' has no floating output; name the pointer that it writes through with --out",
             function->name);
    return parameters;
}

static void describe_shadow(Text *text, const char *name, bool is_input, bool is_output) {
    text_format(text, "\n  d_%s: ", name);
    if (is_input)
        text_format(text, "the derivative by %s is added to it.", name);
    if (is_input && is_output)
        text_format(text, " Where %s is written, seed it; elsewhere, zero it.", name);
    else if (is_output)
        text_format(text, "seed it with the weights of %s. The seed is consumed.", name);
    else
        text_append(text, " Zero it first.");
}

const char *gradient_comment(Context *context, const GradientRequest *request,
                             ParameterList parameters) {
    Text text = {.context = context};
    const Function *function = request->function;
    text_format(&text, "Does what %s does, and computes the gradient of its %s.", function->name,
                type_holds_float(function->signature->element) ? "result" : "weighted outputs");
    FOR_EACH (const Parameter, parameter, parameters)
        if (parameter->shadow && parameter->argument->name)
            describe_shadow(&text, parameter->argument->name, parameter->is_input,
                            parameter->is_output);
    FOR_EACH (const Parameter, parameter, parameters)
        if (parameter->scratch)
            text_format(&text, "\n%s is a work array, so it needs no shadow.",
                        parameter->argument->name);
    FOR_EACH (Global *const, global, request->globals)
        describe_shadow(&text, (*global)->name, true, false);
    if (request->runtime_activity)
        text_append(&text, "\nA pointer that is passed as its own shadow is constant.");
    return text_string(&text);
}

// entries.c: finds the functions and the parameters that a request means.
#include "driver/driver.h"

#include "driver/implicit/implicit.h"
#include "ir/ir.h"
#include "support/spelling.h"
#include "transform/trace/sites.h"

#include <assert.h>
#include <string.h>

static const Location nowhere = {0};

bool asks_for_derivative(const AdcRequest *request) {
    return command_of(request)->differentiates || request->with_gradient ||
           (takes_option(request, "--stage") && request->stage == ADC_STAGE_GRAD);
}

static bool is_defined(const Function *function) { return function->body || function->refusal; }

void require_body(Context *context, const Function *function) {
    const Refusal *refusal = function->refusal;
    if (function->body)
        return;
    if (!refusal)
        fail(context, function->location,
             "'%s' is declared but not defined; add the file that defines it", function->name);
    report_refusals(context, refusal);
    context_unwind(context);
}

static const char *list_names(Context *context, StringList names) {
    enum { MOST_LISTED = 20 };
    Text text = {.context = context};
    for (int i = 0; i < names.count && i < MOST_LISTED; i++)
        text_format(&text, "%s'%s'", i ? ", " : "", names.items[i]);
    if (names.count > MOST_LISTED)
        text_format(&text, " and %d more", names.count - MOST_LISTED);
    return text_string(&text);
}

static StringList function_names(Context *context, FunctionList functions) {
    StringList names = {0};
    FOR_EACH (Function *, function, functions)
        PUSH(context, names, (*function)->name);
    return names;
}

const char *list_function_names(Context *context, FunctionList functions) {
    return list_names(context, function_names(context, functions));
}

// ---- Parameters ----

static StringList parameter_names(Context *context, const Function *function) {
    StringList names = {0};
    const Type *signature = function->signature;
    for (int i = 0; function->body && i < signature->parameters.count; i++) {
        const char *name = parameter_argument(function, i)->name;
        if (name)
            PUSH(context, names, name);
    }
    return names;
}

StringList parameters_among(Context *context, const Function *function, AdcStrings names) {
    StringList parameters = parameter_names(context, function);
    StringList found = {0};
    for (int i = 0; i < names.count; i++) {
        const char *name = route_start(context, names.items[i]);
        if (string_list_contains(&parameters, name))
            string_list_add_once(context, &found, name);
    }
    return found;
}

GlobalList globals_among(const Module *module, const Function *function, AdcStrings names) {
    StringList parameters = parameter_names(module->context, function);
    GlobalList found = {0};
    for (int i = 0; i < names.count; i++)
        FOR_EACH (Global *, global, module->globals)
            if (!(*global)->is_literal && !(*global)->is_shadow &&
                strcmp((*global)->name, names.items[i]) == 0 &&
                !string_list_contains(&parameters, names.items[i]) &&
                !global_list_contains(found, *global))
                PUSH(module->context, found, *global);
    return found;
}

// A function that was refused may have any name, as the IR does not hold its parameters.
static bool may_have_any(Context *context, const Function *function, AdcStrings names) {
    return !function->body || parameters_among(context, function, names).count > 0;
}

static const char *suggest_parameter(Context *context, FunctionList entries, const char *typed) {
    StringList names = {0};
    for (int i = 0; i < entries.count; i++) {
        StringList own = parameter_names(context, entries.items[i]);
        FOR_EACH (const char *, name, own)
            PUSH(context, names, *name);
    }
    return did_you_mean(context, typed, names);
}

void check_parameter(Context *context, FunctionList entries, const char *option, const char *name) {
    FOR_EACH (Function *, entry, entries)
        if (may_have_any(context, *entry, (AdcStrings){&name, 1}))
            return;
    name = route_start(context, name);
    const char *advice = suggest_parameter(context, entries, name);
    if (entries.count != 1)
        fail(context, nowhere, "%s: '%s' is not a parameter of any of %s%s", option, name,
             list_function_names(context, entries), advice);
    const Function *entry = entries.items[0];
    StringList parameters = parameter_names(context, entry);
    fail(context, entry->location, "%s: '%s' is not a parameter of '%s', which has %s%s", option,
         name, entry->name, parameters.count ? list_names(context, parameters) : "none", advice);
}

static bool names_global(const Module *module, const Function *entry, AdcStrings names) {
    return globals_among(module, entry, names).count > 0;
}

static void check_input(const Module *module, FunctionList entries, const char *input) {
    const char *name = route_start(module->context, input);
    if (!names_global(module, entries.items[0], (AdcStrings){&name, 1}))
        check_parameter(module->context, entries, "--wrt", input);
    else if (strcmp(name, input) != 0)
        fail(module->context, nowhere,
             "--wrt '%s': a path starts at a parameter; name the whole global, with --wrt %s",
             input, name);
}

static void check_parameters(const Module *module, FunctionList entries,
                             const AdcRequest *request) {
    Context *context = module->context;
    assert(entries.count > 0);
    for (int i = 0; i < request->inputs.count && !command_of(request)->takes_models; i++)
        check_input(module, entries, request->inputs.items[i]);
    for (int i = 0; i < request->outputs.count; i++)
        check_parameter(context, entries, "--out", request->outputs.items[i]);
    for (int i = 0; i < request->discarded.count; i++)
        check_parameter(context, entries, "--discard", request->discarded.items[i]);
    // A lone gradient is asked once it exists, as it can list its shadows.
    for (int i = 0; i < request->uniform.count && (!request->with_gradient || entries.count > 1);
         i++) {
        const char *name = request->uniform.items[i];
        bool is_shadow = request->with_gradient && has_prefix(name, "d_");
        check_parameter(context, entries, "--uniform", is_shadow ? name + strlen("d_") : name);
    }
}

// ---- Functions by name ----

static FunctionList source_functions(const Module *module) {
    FunctionList functions = {0};
    FOR_EACH (Function *, function, module->functions)
        if ((*function)->origin == ORIGIN_SOURCE_FILE && is_defined(*function))
            PUSH(module->context, functions, *function);
    return functions;
}

// The files that include one header each get a copy of its static functions.
static bool is_same_definition(const Function *first, const Function *second) {
    Location one = first->location;
    Location other = second->location;
    return one.file && other.file && one.line == other.line &&
           strcmp(one.file->path, other.file->path) == 0;
}

// Of the functions that share a name, the one with the highest rank is meant.
static int rank(const Function *function) {
    if (!is_defined(function))
        return 0;
    return function->linkage == LINKAGE_EXTERNAL ? 2 : 1;
}

_Noreturn static void fail_unknown_function(const Module *module, const char *name) {
    Context *context = module->context;
    FunctionList defined = source_functions(module);
    fail(context, nowhere, "no function is named '%s'; the input defines %s%s", name,
         defined.count ? list_function_names(context, defined) : "none",
         did_you_mean(context, name, function_names(context, defined)));
}

static Function *find_function(const Module *module, const char *name) {
    Function *best = NULL;
    const Function *rival = NULL;
    FOR_EACH (Function *, function, module->functions) {
        if (strcmp((*function)->name, name) != 0)
            continue;
        if (!best || rank(*function) > rank(best)) {
            best = *function;
            rival = NULL;
        } else if (rank(*function) == rank(best) && !is_same_definition(best, *function)) {
            rival = *function;
        }
    }
    if (!best)
        fail_unknown_function(module, name);
    if (!best->refusal) // That is reported with the obstacles of the other entries.
        require_body(module->context, best);
    if (rival) {
        report(module->context, SEVERITY_ERROR, best->location,
               "several static functions are named '%s'", name);
        report(module->context, SEVERITY_NOTE, rival->location,
               "another is here; call the one you mean from a function with a name of its own");
        context_unwind(module->context);
    }
    return best;
}

static FunctionList named_entries(const Module *module, AdcStrings names) {
    FunctionList entries = {0};
    StringList seen = {0};
    for (int i = 0; i < names.count; i++) {
        if (string_list_contains(&seen, names.items[i]))
            continue;
        PUSH(module->context, seen, names.items[i]);
        PUSH(module->context, entries, find_function(module, names.items[i]));
    }
    return entries;
}

// ---- The default rule ----

static bool is_default_entry(const Module *module, const Function *function,
                             const AdcRequest *request) {
    bool is_public = is_kernel(function) ||
                     (function->linkage == LINKAGE_EXTERNAL && strcmp(function->name, "main") != 0);
    if (command_of(request)->takes_models)
        return is_public && has_model(module, function);
    if (is_kernel(function) && function->refusal) // Clang takes an unknown type for int.
        return true;
    if (asks_for_derivative(request))
        return is_public && has_gradient(module->context, function, request);
    return is_public || command_of(request)->writes_no_code;
}

static const char *describe_default(const AdcRequest *request) {
    if (command_of(request)->takes_models)
        return " that reaches ADC_SAMPLE or ADC_OBSERVE";
    return asks_for_derivative(request) ? " with floating inputs and outputs" : " but main";
}

static FunctionList default_entries(const Module *module, const AdcRequest *request) {
    Context *context = module->context;
    FunctionList defined = source_functions(module);
    if (defined.count == 0)
        fail(context, nowhere, "nothing to generate: the input defines no function");
    FunctionList entries = {0};
    bool has_kernel = false; // The other functions are then only its parts.
    FOR_EACH (Function *, function, defined)
        has_kernel |= is_kernel(*function);
    FOR_EACH (Function *, function, defined)
        if (is_kernel(*function) == has_kernel && is_default_entry(module, *function, request))
            PUSH(context, entries, *function);
    if (entries.count == 0)
        fail(context, nowhere,
             "nothing to generate: there is no external function%s; the candidates for -f are %s",
             describe_default(request), list_function_names(context, defined));
    return entries;
}

static FunctionList those_with_inputs(const Module *module, FunctionList entries,
                                      AdcStrings inputs) {
    Context *context = module->context;
    FunctionList kept = {0};
    FOR_EACH (Function *, entry, entries)
        if (may_have_any(context, *entry, inputs) || names_global(module, *entry, inputs))
            PUSH(context, kept, *entry);
    return kept;
}

FunctionList choose_entries(Compilation *compilation) {
    Context *context = compilation->context;
    Module *module = compilation->module;
    const AdcRequest *request = compilation->request;
    bool is_default = request->functions.count == 0;
    FunctionList entries =
        is_default ? default_entries(module, request) : named_entries(module, request->functions);
    check_parameters(module, entries, request);
    FOR_EACH (const Directive, option, compilation->directives.options)
        if (is_about_parameter(option) && !is_residuals_parameter(module, option->subject))
            check_parameter(context, entries, option->spelling, option->subject);
    if (is_default && request->inputs.count && !command_of(request)->takes_models)
        entries = those_with_inputs(module, entries, request->inputs);
    if (request->name && entries.count > 1)
        fail(context, nowhere, "--name names one function; choose among %s with -f",
             list_function_names(context, entries));
    return entries;
}

// directives.c: takes --const, --rule, --size, --scratch and --as, and annotations, to what they
// affect.
#include "driver/driver.h"

#include "driver/implicit/implicit.h"
#include "driver/members/paths.h"
#include "driver/rules.h"
#include "frontend/libraries/routines.h"
#include "transform/derive/library_rules.h"
#include "transform/derive/overrides.h"

#include <string.h>

static const Location nowhere = {0};

// ---- Options ----

static const char *prefix_of(Context *context, const char *text, const char *end) {
    return format(context, "%.*s", (int)(end - text), text);
}

static Directive option(Context *context, DirectiveKind kind, const char *name, const char *text) {
    return (Directive){
        .kind = kind, .subject = text, .spelling = format(context, "%s '%s'", name, text)};
}

static Directive parse_rule(Context *context, const char *text) {
    static const char *const kinds[] = {
        [DIRECTIVE_JVP] = "jvp",           [DIRECTIVE_VJP] = "vjp",
        [DIRECTIVE_SPLIT] = "split",       [DIRECTIVE_LIKE] = "like",
        [DIRECTIVE_IMPLICIT] = "implicit", [DIRECTIVE_LINEAR] = "linear"};
    const char *colon = strchr(text, ':');
    const char *equals = colon ? strrchr(colon, '=') : NULL;
    for (DirectiveKind kind = DIRECTIVE_JVP; equals && kind <= DIRECTIVE_LINEAR; kind++) {
        if (strcmp(kinds[kind], prefix_of(context, text, colon)) != 0)
            continue;
        Directive rule = option(context, kind, "--rule", text);
        rule.subject = prefix_of(context, colon + 1, equals);
        rule.argument = equals + 1;
        if (kind == DIRECTIVE_IMPLICIT)
            parse_solver(context, &rule, rule.subject);
        if (is_identifier(rule.subject) && is_identifier(rule.argument))
            return rule;
    }
    fail(context, nowhere,
         "--rule '%s' is not jvp:G=H, vjp:G=H, split:G=H, like:G=H, implicit:G=H or linear:G=H",
         text);
}

static void add_once(Context *context, DirectiveList *options, Directive added) {
    FOR_EACH (const Directive, other, *options)
        if (other->kind == added.kind && strcmp(other->route, added.route) == 0)
            fail(context, nowhere, "%s: '%s' already has a %s", added.spelling, added.path,
                 added.kind == DIRECTIVE_SIZE ? "size" : "type");
    PUSH(context, *options, added);
}

static void add_parameter_options(Context *context, const AdcRequest *request,
                                  DirectiveList *options) {
    for (int i = 0; i < request->types.count; i++) {
        Directive type = option(context, DIRECTIVE_TYPE, "--as", request->types.items[i]);
        parse_type(context, &type, request->types.items[i]);
        add_once(context, options, type);
    }
    for (int i = 0; i < request->sizes.count; i++) {
        Directive size = option(context, DIRECTIVE_SIZE, "--size", request->sizes.items[i]);
        parse_size(context, &size, request->sizes.items[i]);
        add_once(context, options, size);
    }
    for (int i = 0; i < request->scratch.count; i++) {
        Directive scratch =
            option(context, DIRECTIVE_SCRATCH, "--scratch", request->scratch.items[i]);
        set_path(context, &scratch, request->scratch.items[i]);
        PUSH(context, *options, scratch);
    }
}

Directives parse_directives(Context *context, const AdcRequest *request) {
    Directives directives = {0};
    for (int i = 0; i < request->constants.count; i++)
        PUSH(context, directives.options,
             option(context, DIRECTIVE_CONST, "--const", request->constants.items[i]));
    for (int i = 0; i < request->rules.count; i++)
        PUSH(context, directives.options, parse_rule(context, request->rules.items[i]));
    add_parameter_options(context, request, &directives.options);
    for (int i = 0; i < request->functions.count; i++)
        PUSH(context, directives.entries, request->functions.items[i]);
    if (request->sparse)
        directives.index_spelling = request->index_type ? request->index_type : "int";
    return directives;
}

// ---- Derivatives ----

// A function may have a rule of each kind. Otherwise an option prevails over an annotation, and
// the same may be said twice.
static bool gives_way(Context *context, const BoundDirective *later,
                      const BoundDirective *earlier) {
    const Directive *first = &earlier->directive, *second = &later->directive;
    if (earlier->function != later->function ||
        (is_rule(first) && is_rule(second) && first->kind != second->kind))
        return false;
    if (is_annotation(first) != is_annotation(second) ||
        (first->kind == second->kind &&
         (first->kind == DIRECTIVE_CONST || strcmp(first->argument, second->argument) == 0)))
        return true;
    fail(context, is_annotation(second) ? second->location : later->function->location,
         "'%s' is given more than one derivative, by %s and by %s", later->function->name,
         first->spelling, second->spelling);
}

// Adds the binding to those in force, unless it gives way to one of them.
static bool comes_into_force(Context *context, BoundDirectiveList *in_force,
                             const BoundDirective *binding) {
    FOR_EACH (const BoundDirective, earlier, *in_force)
        if (gives_way(context, binding, earlier))
            return false;
    PUSH(context, *in_force, *binding);
    return true;
}

static void set_derivative(Module *module, const BoundDirective *binding) {
    const Directive *directive = &binding->directive;
    Function *function = binding->function;
    if (binding->argument == function && directive->kind == DIRECTIVE_LIKE &&
        function->linking.is_weak && function->body) {
        function->linking.is_weak = false; // The user says that nothing replaces it.
        return;
    }
    if (binding->argument == function)
        fail(module->context, function->location, "%s: '%s' cannot stand for its own derivative",
             directive->spelling, function->name);
    if (directive->kind == DIRECTIVE_CONST)
        function->derivation = DERIVE_AS_CONSTANT;
    else if (directive->kind == DIRECTIVE_LIKE)
        set_model(module, function, binding->argument, directive->argument);
    else if (directive->kind == DIRECTIVE_IMPLICIT)
        add_implicit_rule(module, binding);
    else
        set_users_rule(module, binding);
}

static void set_size(const Module *module, const BoundDirective *binding) {
    ParameterSizeList *sizes = sizes_of(module, binding->function);
    PUSH(module->context, *sizes, ((ParameterSize){binding->directive.route, binding->argument}));
}

void choose_sizes_for_rules(const Compilation *compilation) {
    const Module *module = compilation->module;
    BoundDirectiveList sizes = {0};
    FOR_EACH (const BoundDirective, binding, compilation->directives.bindings)
        if (binding->directive.kind == DIRECTIVE_SIZE && binding->function->rules)
            PUSH(module->context, sizes, *binding);
    FOR_EACH (const BoundDirective, size, sizes)
        *sizes_of(module, size->function) = (ParameterSizeList){0};
    FOR_EACH (const BoundDirective, size, sizes) {
        bool is_option = has_prefix(size->directive.spelling, "--size");
        if ((!is_option || size->function == compilation->entry) &&
            !parameter_length(module, size->function, size->directive.route))
            set_size(module, size);
    }
}

static void apply_library_rules(Module *module) {
    const LibraryRoutines *library = library_routines(module);
    FOR_EACH (const RuledCore, ruled, library->cores)
        set_library_rules(module, ruled->core, ruled->tangent, ruled->reverse);
    FOR_EACH (const AdaptedRoutine, adapted, library->routines)
        adapt_routine(module, adapted->routine, adapted->adapter);
}

void apply_sizes_and_types(Module *module, BoundDirectiveList bindings) {
    FOR_EACH (const BoundDirective, binding, bindings)
        if (binding->directive.kind == DIRECTIVE_SIZE)
            set_size(module, binding);
        else if (binding->directive.kind == DIRECTIVE_TYPE)
            set_pointer_type(module, binding->function, binding->directive.path,
                             binding->directive.argument, binding->argument);
}

void apply_directives(Module *module, BoundDirectiveList bindings) {
    apply_sizes_and_types(module, bindings);
    BoundDirectiveList in_force = {0};
    FOR_EACH (const BoundDirective, binding, bindings) {
        if (binding->global)
            make_global_constant(module, binding->global);
        else if (binding->member)
            make_member_constant(module, binding->member);
        else if (!is_about_parameter(&binding->directive) &&
                 binding->directive.kind != DIRECTIVE_LINEAR &&
                 comes_into_force(module->context, &in_force, binding))
            set_derivative(module, binding);
    }
    apply_library_rules(module);
    complete_implicit_rules(module, bindings);
}

// ---- Work arrays ----

// Itself, or as part of its parameter.
static bool is_named_in(Context *context, AdcStrings names, const Directive *directive) {
    for (int i = 0; i < names.count; i++) {
        const char *route = canonical_route(context, names.items[i], strlen(names.items[i]));
        if (strcmp(route, directive->route) == 0 || strcmp(route, directive->subject) == 0)
            return true;
    }
    return false;
}

StringList declared_scratch(const Compilation *compilation, const Function *function) {
    StringList names = {0};
    FOR_EACH (const BoundDirective, binding, compilation->directives.bindings)
        if (binding->directive.kind == DIRECTIVE_SCRATCH && binding->function == function)
            PUSH(compilation->context, names, binding->directive.path);
    return names;
}

StringList scratch_parameters(const Compilation *compilation) {
    Context *context = compilation->context;
    const AdcRequest *request = compilation->request;
    const Function *entry = compilation->entry;
    FOR_EACH (const ParameterSize, size, *sizes_of(compilation->module, entry))
        require_body(context, size->length);
    StringList names = {0};
    FOR_EACH (const BoundDirective, binding, compilation->directives.bindings) {
        const Directive *directive = &binding->directive;
        if (directive->kind != DIRECTIVE_SCRATCH || binding->function != entry)
            continue;
        bool is_chosen = is_named_in(context, request->inputs, directive) ||
                         is_named_in(context, request->outputs, directive);
        if (!is_chosen || !is_annotation(directive))
            PUSH(context, names, directive->path);
    }
    return names;
}

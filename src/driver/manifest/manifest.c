// manifest.c: lists each generated function's parameters, from its Signature, and what the options
// say of the function that it was made from.
#include "driver/manifest/manifest.h"

#include "driver/manifest/writer.h"
#include "driver/members/paths.h"
#include "support/route.h"

#include <string.h>

typedef struct {
    Derivative derivative;
    SplitPass pass;
} Calling;

static Calling *calling_of(const Module *module, const Function *generated) {
    static const MemoTable callings = {sizeof(Calling)};
    return side_record(module, &callings, generated);
}

void note_signatures(Module *module, const Derivative *derivative, FunctionList functions) {
    const SplitPass passes[] = {functions.count > 1 ? PASS_FIRST : PASS_WHOLE,
                                derivative->form == FORM_SPLIT ? PASS_SECOND : PASS_WHOLE,
                                PASS_RELEASE};
    for (int i = 0; i < functions.count && i < COUNT_OF(passes); i++)
        *calling_of(module, functions.items[i]) = (Calling){*derivative, passes[i]};
}

void note_plain_signature(Module *module, Function *entry, Function *function) {
    Derivative plain = {.function = entry, .result = RESULT_IGNORED};
    while (plain.parameters.count < entry->signature->parameters.count)
        add_parameter_like(module->context, &plain, (Primal){0});
    *calling_of(module, function) = (Calling){plain, PASS_WHOLE};
}

// ---- Generated functions ----

static const char *const role_names[PARAMETER_KIND_COUNT] = {
    [PARAMETER_PRIMAL] = "primal",       [PARAMETER_SHADOW] = "shadow",
    [PARAMETER_DIRECTION] = "direction", [PARAMETER_PRODUCT] = "product",
    [PARAMETER_WEIGHT] = "weight",       [PARAMETER_TAPE] = "tape",
    [PARAMETER_GRADIENT] = "gradient",   [PARAMETER_PATTERN] = "pattern",
    [PARAMETER_MATRIX] = "matrix",       [PARAMETER_LEADING_DIMENSION] = "leading_dimension"};

static const char *const preset_names[] = {[PRESET_NONE] = NULL,
                                           [PRESET_ZERO] = "zero",
                                           [PRESET_SEED] = "seed",
                                           [PRESET_SEED_WHERE_WRITTEN] = "seed_where_written"};

static const char *route_of(Context *context, const char *path) {
    return path ? canonical_route(context, path, strlen(path)) : NULL;
}

static void put_parameter(ManifestWriter *writer, JsonPlace array, const Parameter *parameter,
                          const Type *type) {
    JsonPlace object = put_object(array);
    put_string(json_at(object, "name"), parameter->name);
    put_string(json_at(object, "role"), role_names[parameter->kind]);
    if (parameter->kind < PARAMETER_TAPE)
        put_string(json_at(object, "of"),
                   route_of(writer->context, spelling_of(parameter->primal)));
    if (parameter->kind < PARAMETER_TAPE && parameter->kind != PARAMETER_PRIMAL) {
        put_integer(json_at(object, "width"), parameter->width ? parameter->width : 1);
        put_string(json_at(object, "preset"), preset_names[parameter->preset]);
    }
    put_type(writer, json_at(object, "type"), type);
}

static void put_side(JsonPlace place, const Signature *signature, bool are_inputs) {
    JsonPlace array = put_array(place);
    PrimalList side = in_matrix_order(place.context, signature->primals, are_inputs);
    FOR_EACH (const Primal, primal, side)
        put_string(array, route_of(place.context, spelling_of(primal)));
}

// The types are the function's own, as only its builder names those of a tape and of a pattern.
static void put_generated(ManifestWriter *writer, JsonPlace array, const Function *function) {
    Module *module = writer->compilation->module;
    const Calling *calling = calling_of(module, function);
    Signature signature = signature_of(module, &calling->derivative, calling->pass);
    JsonPlace object = put_object(array);
    put_string(json_at(object, "name"), function->name);
    put_string(json_at(object, "source"), calling->derivative.function->name);
    put_type(writer, json_at(object, "result"), function->signature->element);
    JsonPlace parameters = put_array(json_at(object, "parameters"));
    for (int i = 0; i < signature.parameters.count; i++)
        put_parameter(writer, parameters, &signature.parameters.items[i],
                      function->signature->parameters.items[i]);
    JsonPlace globals = put_array(json_at(object, "globals"));
    FOR_EACH (const Parameter, global, signature.globals)
        put_parameter(writer, globals, global, global->type);
    put_side(json_at(object, "inputs"), &signature, true);
    put_side(json_at(object, "outputs"), &signature, false);
}

// ---- The user's functions ----

static bool is_about(const BoundDirective *binding, const Function *entry, DirectiveKind kind) {
    return binding->function == entry && binding->directive.kind == kind;
}

static void put_sizes(ManifestWriter *writer, JsonPlace place, const Function *entry) {
    JsonPlace sizes = put_object(place);
    FOR_EACH (const BoundDirective, binding, writer->compilation->directives.bindings) {
        if (!is_about(binding, entry, DIRECTIVE_SIZE))
            continue;
        require_body(writer->context, binding->argument);
        JsonPlace size = put_object(json_at(sizes, binding->directive.route));
        put_string(json_at(size, "c"), binding->directive.argument);
        put_formula(writer->compilation->logic, json_at(size, "formula"), binding->argument);
    }
}

static void put_scratch(ManifestWriter *writer, JsonPlace place, Function *entry) {
    Compilation about_entry = *writer->compilation;
    about_entry.entry = entry;
    JsonPlace array = put_array(place);
    StringList paths = scratch_parameters(&about_entry);
    FOR_EACH (const char *const, path, paths)
        put_string(array, route_of(writer->context, *path));
}

static void put_retyped(ManifestWriter *writer, JsonPlace types, const Member *member) {
    if (member->is_retyped)
        put_type(writer, json_at(types, route_of(writer->context, member->path)), member->element);
    FOR_EACH (Member *const, child, member->children)
        put_retyped(writer, types, *child);
}

static void put_source(ManifestWriter *writer, JsonPlace sources, const Derivative *derivative) {
    Function *entry = derivative->function;
    JsonPlace object = put_object(json_at(sources, entry->name));
    put_sizes(writer, json_at(object, "sizes"), entry);
    put_scratch(writer, json_at(object, "scratch"), entry);
    JsonPlace types = put_object(json_at(object, "types"));
    FOR_EACH (const Primal, parameter, derivative->parameters)
        if (parameter->name)
            put_retyped(writer, types,
                        parameter_member(writer->compilation->module, entry, parameter));
    put_accesses(writer->compilation->logic, object, entry);
}

const char *write_manifest(const Compilation *compilation) {
    ManifestWriter writer = {compilation, .context = compilation->context};
    if (compilation->device)
        fail(writer.context, (Location){0}, "--signature applies only to --target c");
    JsonPlace document = json_document(writer.context);
    put_integer(json_at(document, "version"), MANIFEST_VERSION);
    JsonPlace functions = put_array(json_at(document, "functions"));
    JsonPlace sources = put_object(json_at(document, "sources"));
    FunctionList roots = {0};
    FOR_EACH (Function *const, function, compilation->generated) {
        const Calling *calling = calling_of(compilation->module, *function);
        put_generated(&writer, functions, *function);
        PUSH(writer.context, roots, calling->derivative.function);
        PUSH(writer.context, roots, *function);
        if (function == compilation->generated.items ||
            calling_of(compilation->module, function[-1])->derivative.function !=
                calling->derivative.function)
            put_source(&writer, sources, &calling->derivative);
    }
    put_state(compilation, json_at(document, "state"), roots);
    put_records(&writer, json_at(document, "structs"));
    return json_text(document);
}

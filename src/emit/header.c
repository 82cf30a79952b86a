// header.c: writes a header that declares the exported functions, for C and for C++.
#include "emit/emit.h"

#include "emit/symbols.h"

#include <ctype.h>

// The prefix keeps it apart from the guard of a user's header with the same name.
static const char *include_guard(Context *context, const char *file_name) {

    Text guard = {.context = context};
    text_append(&guard, "ADC_GENERATED_");
    for (const char *at = base_name(file_name); *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte > 127)
            text_format(&guard, "%02X", byte);
        else
            text_format(&guard, "%c", isalnum(byte) ? toupper(byte) : '_');
    }
    return text_string(&guard);
}

static StringList claim_parameters(CUnit *unit, const Function *function) {
    StringList names = parameter_names(unit->context, function, function->signature);
    FOR_EACH (const char *, name, names) {
        if (is_word_in(*name, CPLUSPLUS_KEYWORDS " I")) // <complex.h> may have come first.
            *name = format(unit->context, "%s_", *name);
        *name = names_claim_parameter(&unit->names, *name);
    }
    return names;
}

static void write_prototype(CUnit *unit, Text *out, const Type *signature, StringList names) {

    bool is_for_device =
        unit->program && function_list_contains(unit->program->device, unit->declaring);
    const char *place = is_kernel(unit->declaring) ? "__global__ " : "__device__ ";
    layout_format(out, 0, "%s%s;", is_for_device ? place : "",
                  spell_function(unit, unit->declaring->name, signature, &names));
}

static void declare_function(CUnit *unit, Text *out, const Function *function) {
    unit->declaring = function;
    const Type *result = function->signature->element;
    bool gives_own_struct = is_pointer(result) && result->element->kind == TYPE_RECORD &&
                            result->element->record->is_generated;
    require_complete(unit, gives_own_struct ? result->element : result);
    FOR_EACH (const Type *, parameter, function->signature->parameters)
        require_complete(unit, *parameter);
    int scope = names_open_scope(&unit->names);
    StringList names = claim_parameters(unit, function);
    const Type *signature = public_signature(unit, function, names);
    const Type *flat = flattened(unit->context, unit->types, signature);

    start_paragraph(out);
    if (function->comment)
        layout_comment(out, function->comment);
    if (flat != signature) {
        text_append(out, "#ifdef __cplusplus\n");
        write_prototype(unit, out, flat, names);
        text_append(out, "#else\n");
    }
    write_prototype(unit, out, signature, names);
    if (flat != signature)
        text_append(out, "#endif\n");
    names_close_scope(&unit->names, scope);
}

static void declare_global(CUnit *unit, Text *out, const Global *global) {
    require_complete(unit, global->declared);
    layout_format(out, 0, "extern %s%s;", global->is_thread_local ? "__thread " : "",
                  spell_declaration(unit, global->declared, global->name));
}

static void declare_functions(CUnit *unit, Text *out, FunctionList functions) {
    FOR_EACH (Function *, function, functions)
        if ((*function)->linkage == LINKAGE_EXPORTED)
            declare_function(unit, out, *function);
}

static const char *finish_header(CUnit *unit, const Text *prototypes, const char *banner,
                                 const char *file_name) {
    Text out = {.context = unit->context};
    const char *guard = include_guard(unit->context, file_name);
    layout_comment(&out, banner);
    text_format(&out, "#ifndef %s\n#define %s\n", guard, guard);
    unit_write_includes(unit, &out);
    write_section(&out, &unit->type_definitions);
    start_paragraph(&out);
    text_append(&out, "#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    write_section(&out, prototypes);
    text_append(&out, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
    return text_string(&out);
}

const char *emit_header(Module *module, FunctionList exported, const char *banner,
                        const char *file_name) {
    CUnit *unit = unit_new(module, DIALECT_C);
    Text prototypes = {.context = module->context};
    unit->declaring = exported.items[0]; // The shadows of globals are declared on its behalf.
    FOR_EACH (Global *, global, module->globals)
        if ((*global)->linkage == LINKAGE_EXPORTED)
            declare_global(unit, &prototypes, *global);
    declare_functions(unit, &prototypes, exported);
    return finish_header(unit, &prototypes, banner, file_name);
}

const char *emit_device_header(Module *module, const DeviceProgram *program, const char *banner,
                               const char *file_name) {
    CUnit *unit = unit_new(module, DIALECT_C);
    Text prototypes = {.context = module->context}, device = {.context = module->context};
    unit->program = program;
    unit->declaring = program->device.items[0];
    declare_functions(unit, &prototypes, program->host);
    if (module->target.dialect != DIALECT_OPENCL) {
        declare_functions(unit, &device, program->device);
        start_paragraph(&prototypes);
        text_format(&prototypes, "#if defined(__CUDACC__) || defined(__HIP__)\n%s#endif\n",
                    text_string(&device));
    }
    return finish_header(unit, &prototypes, banner, file_name);
}

// header.c: writes a header that declares the exported functions, for C and for C++.
#include "emit/emit.h"

#include "emit/function.h"

#include <ctype.h>

static const char cplusplus_keywords[] =
    "and and_eq bitand bitor catch char16_t char32_t char8_t class co_await co_return co_yield "
    "compl concept const_cast consteval constinit decltype delete dynamic_cast explicit export "
    "friend mutable namespace new noexcept not not_eq operator or or_eq private protected public "
    "reinterpret_cast requires static_cast template this throw try typeid typename using virtual "
    "wchar_t xor xor_eq I"; // The last is for those who include <complex.h> first.

// The prefix keeps it apart from the guard of a user's header with the same name.
static const char *include_guard(Context *context, const char *file_name) {
    const char *slash = strrchr(file_name, '/');
    Text guard = {.context = context};
    text_append(&guard, "ADC_GENERATED_");
    for (const char *at = slash ? slash + 1 : file_name; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte > 127)
            text_format(&guard, "%02X", byte);
        else
            text_format(&guard, "%c", isalnum(byte) ? toupper(byte) : '_');
    }
    return text_string(&guard);
}

static StringList claim_parameters(Unit *unit, const Function *function) {
    StringList names = parameter_names(unit->context, function, function->signature);
    FOR_EACH (const char *, name, names) {
        if (is_word_in(*name, cplusplus_keywords))
            *name = format(unit->context, "%s_", *name);
        *name = names_claim_parameter(&unit->names, *name);
    }
    return names;
}

static void write_prototype(Unit *unit, Text *out, const Type *signature, StringList names) {
    const char *declarator = format(unit->context, "%s%s", unit->declaring->name,
                                    spell_parameters(unit, signature, &names));
    const Type *result = unqualified(unit->types, signature->element);
    layout_line(out, 0, format(unit->context, "%s;", spell_declaration(unit, result, declarator)));
}

static void declare_function(Unit *unit, Text *out, const Function *function) {
    unit->declaring = function;
    require_complete(unit, function->signature->element);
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

static void declare_global(Unit *unit, Text *out, const Global *global) {
    require_complete(unit, global->declared);
    layout_line(out, 0,
                format(unit->context, "extern %s%s;", global->is_thread_local ? "__thread " : "",
                       spell_declaration(unit, global->declared, global->name)));
}

const char *emit_header(Module *module, FunctionList exported, const char *banner,
                        const char *file_name) {
    Unit *unit = unit_new(module);
    Text prototypes = {.context = module->context}, out = {.context = module->context};
    unit->declaring = exported.items[0]; // The shadows of globals are declared on its behalf.
    FOR_EACH (Global *, global, module->globals)
        if ((*global)->linkage == LINKAGE_EXPORTED)
            declare_global(unit, &prototypes, *global);
    FOR_EACH (Function *, function, exported)
        declare_function(unit, &prototypes, *function);

    const char *guard = include_guard(module->context, file_name);
    layout_comment(&out, banner);
    text_format(&out, "#ifndef %s\n#define %s\n", guard, guard);
    unit_write_includes(unit, &out);
    write_section(&out, &unit->type_definitions);
    start_paragraph(&out);
    text_append(&out, "#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    write_section(&out, &prototypes);
    text_append(&out, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
    return text_string(&out);
}

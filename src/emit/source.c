// source.c: writes a source file: what the exported functions use, each thing before its users.
#include "emit/emit.h"

#include "emit/function.h"
#include "emit/helpers.h"

static Linkage linkage_of(const Symbol *symbol) {
    const Value *address = symbol->address;
    return address->kind == VALUE_GLOBAL ? address->global->linkage : address->function->linkage;
}

// Defining one symbol may use others, which lengthens the list.
static void define_symbols(Unit *unit) {
    for (int i = 0; i < unit->used_symbols.count; i++) {
        Symbol *symbol = unit->defining = unit->used_symbols.items[i];
        if (symbol->is_embedded)
            continue;
        if (linkage_of(symbol) == LINKAGE_EXTERNAL)
            declare_external(unit, symbol);
        else if (symbol->address->kind == VALUE_GLOBAL)
            define_global(unit, symbol);
        else
            define_function(unit, symbol);
    }
}

static void write_definition(Text *out, Symbol *symbol) {
    if (symbol->state == SYMBOL_ENTERED)
        symbol->is_declared_early = true;
    if (symbol->state != SYMBOL_WAITING || !symbol->definition)
        return;
    symbol->state = SYMBOL_ENTERED;
    FOR_EACH (Symbol *, reference, symbol->references)
        if (*reference != symbol)
            write_definition(out, *reference);
    symbol->state = SYMBOL_WRITTEN;
    start_paragraph(out);
    text_append(out, symbol->definition);
}

static void write_declarations(const Unit *unit, Text *out, Linkage linkage) {
    Text section = {.context = unit->context};
    FOR_EACH (Symbol *, entry, unit->used_symbols) {
        const Symbol *symbol = *entry;
        if (linkage_of(symbol) == linkage && symbol->declaration &&
            (linkage != LINKAGE_INTERNAL || symbol->is_declared_early))
            text_append(&section, symbol->declaration);
    }
    write_section(out, &section);
}

// Afterwards, compilers count the lines of the output again.
static void write_embedded(Text *out, const EmbeddedSource *embedded) {
    text_append(out, embedded->text);
    int line = 2;
    for (size_t i = 0; i < out->length; i++)
        line += out->bytes[i] == '\n';
    text_format(out, "#line %d \"<generated>\"\n", line);
}

StringList library_names(Context *context) {
    Names names = {.context = context};
    names_reserve(&names, NULL);
    names_reserve_declared(&names, "timespec");
    names_reserve_declared(&names, "timeval");
    return names_reserved(&names);
}

const char *emit_source(Module *module, FunctionList exported, const char *banner) {
    return emit_source_after(module, NULL, exported, banner);
}

const char *emit_source_after(Module *module, const EmbeddedSource *embedded, FunctionList exported,
                              const char *banner) {
    Unit *unit = unit_new(module);
    if (embedded)
        unit_follow(unit, embedded);
    else
        FOR_EACH (const char *, macro, module->feature_macros)
            unit_define_feature(unit, *macro);
    name_symbols(unit, exported);
    FOR_EACH (Function *, function, exported)
        use_symbol(unit, ir_function_address(module, *function));
    FOR_EACH (Global *, global, module->globals)
        if ((*global)->linkage == LINKAGE_EXPORTED)
            use_symbol(unit, ir_global_address(module, *global));
    define_symbols(unit);

    Text definitions = {.context = module->context}, out = {.context = module->context};
    FOR_EACH (Symbol *, symbol, unit->used_symbols)
        write_definition(&definitions, *symbol);
    layout_comment(&out, banner);
    if (embedded)
        write_embedded(&out, embedded);
    unit_write_includes(unit, &out);
    unit_write_assumptions(unit, &out);
    write_helpers(unit, &out);
    write_section(&out, &unit->type_definitions);
    write_declarations(unit, &out, LINKAGE_EXTERNAL);
    write_declarations(unit, &out, LINKAGE_EXPORTED);
    write_declarations(unit, &out, LINKAGE_INTERNAL);
    write_section(&out, &definitions);
    return text_string(&out);
}

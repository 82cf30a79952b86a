// source.c: writes a source file: what the exported functions use, each thing before its users.
#include "emit/emit.h"

#include "emit/dialect.h"
#include "emit/gcc_passes.h"
#include "emit/helpers.h"
#include "emit/symbols.h"
#include "emit/vector_sizes.h"

// Defining one symbol may use others, which lengthens the list.
static void define_symbols(CUnit *unit) {
    for (int i = 0; i < unit->used_symbols.count; i++) {
        CSymbol *symbol = unit->defining = unit->used_symbols.items[i];
        if (symbol->is_embedded)
            continue;
        if (symbol->linkage == LINKAGE_EXTERNAL)
            declare_external(unit, symbol);
        else if (symbol->address->kind == VALUE_GLOBAL)
            define_global(unit, symbol);
        else
            define_function(unit, symbol);
    }
}

static void write_definition(Text *out, CSymbol *symbol) {
    if (symbol->state == SYMBOL_ENTERED)
        symbol->is_declared_early = true;
    if (symbol->state != SYMBOL_WAITING || !symbol->definition)
        return;
    symbol->state = SYMBOL_ENTERED;
    FOR_EACH (CSymbol *, reference, symbol->references)
        if (*reference != symbol)
            write_definition(out, *reference);
    symbol->state = SYMBOL_WRITTEN;
    start_paragraph(out);
    text_append(out, symbol->definition);
}

static void write_declarations(const CUnit *unit, Text *out, Linkage linkage) {
    Text section = {.context = unit->context};
    FOR_EACH (CSymbol *, entry, unit->used_symbols) {
        const CSymbol *symbol = *entry;
        if (symbol->linkage == linkage && symbol->declaration &&
            (linkage != LINKAGE_INTERNAL || symbol->is_declared_early))
            text_append(&section, symbol->declaration);
    }
    write_section(out, &section);
}

// Appends the user's text, and a #line that has compilers count the lines of the output again.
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

static void define_all(CUnit *unit, FunctionList roots) {
    Module *module = unit->module;
    name_symbols(unit, roots);
    FOR_EACH (Function *, function, roots)
        use_symbol(unit, ir_function_address(module, *function));
    FOR_EACH (Global *, global, module->globals)
        if ((*global)->linkage == LINKAGE_EXPORTED)
            use_symbol(unit, ir_global_address(module, *global));
    define_symbols(unit);
}

// Appends all but the definitions of functions and globals.
static void write_preamble(CUnit *unit, Text *out) {
    Text lanes = {.context = unit->context};
    write_lanes_types(unit, &lanes);
    unit_write_includes(unit, out);
    unit_write_assumptions(unit, out);
    write_helpers(unit, out);
    write_section(out, &lanes);
    write_section(out, &unit->mask_definitions);
    write_section(out, &unit->type_definitions);
    write_declarations(unit, out, LINKAGE_EXTERNAL);
    write_declarations(unit, out, LINKAGE_EXPORTED);
    write_declarations(unit, out, LINKAGE_INTERNAL);
}

static void write_unit(CUnit *unit, Text *out, FunctionList roots) {
    Text definitions = {.context = unit->context};
    define_all(unit, roots);
    FOR_EACH (CSymbol *, symbol, unit->used_symbols)
        write_definition(&definitions, *symbol);
    write_preamble(unit, out);
    write_without_unsafe_passes(unit, out, &definitions);
}

const char *emit_source(Module *module, const EmbeddedSource *embedded, FunctionList exported,
                        const char *banner) {
    CUnit *unit = unit_new(module, DIALECT_C);
    Text out = {.context = module->context};
    layout_comment(&out, banner);
    if (embedded) {
        unit_follow(unit, embedded);
        write_embedded(&out, embedded);
    } else {
        FOR_EACH (const char *, macro, module->feature_macros)
            unit_define_feature(unit, *macro);
    }
    write_unit(unit, &out, exported);
    return text_string(&out);
}

// ---- For a GPU ----

static CUnit *device_unit(Module *module, const DeviceProgram *program, Dialect dialect) {
    CUnit *unit = unit_new(module, dialect);
    unit->program = program;
    return unit;
}

static void write_definitions_of(const CUnit *unit, Text *out, FunctionList functions) {
    FOR_EACH (CSymbol *, symbol, unit->used_symbols)
        if ((*symbol)->address->kind == VALUE_FUNCTION &&
            function_list_contains(functions, (*symbol)->address->function))
            write_definition(out, *symbol);
}

// HIP compiles a file once for each side, and the device's side needs none of HIP's headers.
static void write_both_sides(CUnit *unit, Text *out) {
    const DeviceProgram *program = unit->program;
    FunctionList roots = {0};
    FOR_EACH (Function *const, function, program->device)
        PUSH(unit->context, roots, *function);
    FOR_EACH (Function *const, function, program->host)
        PUSH(unit->context, roots, *function);
    define_all(unit, roots);
    Text device = {.context = unit->context}, host = {.context = unit->context};
    write_definitions_of(unit, &device, program->device);
    write_definitions_of(unit, &host, program->host);
    write_prologue(unit, out);
    write_preamble(unit, out);
    write_section(out, &device);
    if (unit->dialect == DIALECT_HIP && host.length)
        text_format(out, "\n#ifndef __HIP_DEVICE_COMPILE__\n%s#endif\n", text_string(&host));
    else
        write_section(out, &host);
}

static void write_quoted_source(Text *out, const char *source) {
    text_append(out, "\n/* The text above, for the launchers to build. */\n"
                     "static const char *adc_source[] = {\n");
    for (const char *at = source; *at; at++) {
        if (at == source || at[-1] == '\n')
            text_append(out, "    \"");
        if (*at == '"' || *at == '\\' || (*at == '?' && at > source && at[-1] == '?'))
            text_append(out, "\\");
        if (*at == '\n')
            text_append(out, "\\n\",\n");
        else
            text_append_bytes(out, at, 1);
    }
    text_append(out, "};\n");
}

// One file serves as OpenCL C, and as the C that launches it.
static void write_opencl(Module *module, const DeviceProgram *program, Text *out) {
    Text device = {.context = module->context};
    CUnit *unit = device_unit(module, program, DIALECT_OPENCL);
    write_prologue(unit, &device);
    write_unit(unit, &device, program->device);
    if (!program->host.count) {
        write_section(out, &device);
        return;
    }
    text_append(out, "\n#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)\n");
    text_format(out, "\n%s\n#else\n", text_string(&device));
    if (program->launches.count)
        write_quoted_source(out, text_string(&device));
    write_unit(device_unit(module, program, DIALECT_C), out, program->host);
    text_append(out, "\n#endif\n");
}

const char *emit_device_source(Module *module, const DeviceProgram *program, const char *banner) {
    Text out = {.context = module->context};
    layout_comment(&out, banner);
    if (module->target.dialect == DIALECT_OPENCL)
        write_opencl(module, program, &out);
    else
        write_both_sides(device_unit(module, program, module->target.dialect), &out);
    return text_string(&out);
}

// program.c: links the functions and globals of all the files into one module.
#include "frontend/lower/program.h"

#include "frontend/clang/clang.h"
#include "frontend/clang/own_output.h"
#include "frontend/device/device.h"
#include "frontend/libraries/libraries.h"

#include <assert.h>
#include <string.h>

Unit *program_unit(const SourceProgram *program, CXCursor cursor) {
    int i = 0;
    while (program->units.items[i]->tree != clang_Cursor_getTranslationUnit(cursor))
        i++;
    return program->units.items[i];
}

// ---- Symbols ----

bool symbol_is_defined(const Symbol *symbol) { return !clang_Cursor_isNull(symbol->definition); }

static Symbol *new_symbol(SourceProgram *program, const char *name, CXCursor declaration) {
    Symbol *symbol = NEW(program->context, Symbol);
    *symbol =
        (Symbol){.name = name, .declaration = declaration, .definition = clang_getNullCursor()};
    return symbol;
}

static Symbol *linked_symbol(SourceProgram *program, const char *name, const char *link_name,
                             CXCursor declaration) {
    Context *context = program->context;
    // A function and an object that share a name are an error for the linker, not for us.
    const char *key = format(context, "%d %s", declaration.kind, link_name);
    Symbol *symbol = string_map_find(program->externals, key);
    if (!symbol) {
        symbol = new_symbol(program, name, declaration);
        symbol->is_external = true;
        string_map_set(context, &program->externals, key, symbol);
    }
    return symbol;
}

// A static function of <adc/trace.h> is one function to all the files, which output calls by name.
static bool is_from_own_header(const char *name, CXCursor declaration) {
    return declaration.kind == CXCursor_FunctionDecl && has_prefix(name, "adc_") &&
           cursor_is_in_system_header(declaration);
}

// Windows's headers define such functions of the C library as static ones that call others.
static bool is_library_wrapper(const char *name, CXCursor declaration) {
    return declaration.kind == CXCursor_FunctionDecl && cursor_is_in_system_header(declaration) &&
           is_word_in(name, "printf fprintf sprintf snprintf vprintf vfprintf vsprintf vsnprintf "
                            "scanf fscanf sscanf strtod strtof time difftime localtime gmtime");
}

Symbol *program_external(SourceProgram *program, const char *name, CXCursor declaration) {
    return linked_symbol(program, name, name, declaration);
}

// Overloads and namespaces give one name to several things, and labels several names to one.
static const char *link_name_of(Context *context, CXCursor declaration, const char *name) {
    const char *label = asm_label(context, declaration);
    if (label)
        return label;
    if (cursor_dialect(declaration) == DIALECT_C || clang_isInvalidDeclaration(declaration) ||
        declaration.kind == CXCursor_FunctionTemplate)
        return name;
    return take_string(context, clang_Cursor_getMangling(declaration));
}

// Any declaration may give the label. A weak declaration counts only while there is no definition.
static void note_linking(SourceProgram *program, Symbol *symbol, CXCursor declaration) {
    const char *label = asm_label(program->context, declaration);
    if (label && strcmp(label, symbol->name) != 0)
        symbol->linking.label = label;
    if (!symbol_is_defined(symbol) && !cursor_is_in_system_header(declaration))
        symbol->linking.is_weak |=
            is_weak(program->context, program_unit(program, declaration), declaration);
}

static Symbol *declared_symbol(SourceProgram *program, CXCursor declaration) {
    CXCursor first = clang_getCanonicalCursor(declaration);
    Symbol *symbol = cursor_map_find(&program->symbols, first);
    if (symbol)
        return symbol;
    const char *name = cursor_name(program->context, first);
    if (clang_getCursorLinkage(declaration) == CXLinkage_External &&
        !string_list_contains(&program_unit(program, declaration)->private_names, name)) {
        symbol = linked_symbol(program, name, link_name_of(program->context, declaration, name),
                               declaration);
        note_linking(program, symbol, declaration);
    } else if (is_library_wrapper(name, first)) {
        symbol = program_external(program, name, first);
    } else if (is_from_own_header(name, first)) {
        symbol = program_external(program, name, first);
        symbol->definition = clang_getCursorDefinition(symbol->declaration);
        symbol->is_emitted = true;
    } else {
        symbol = new_symbol(program, name, first);
        symbol->definition = clang_getCursorDefinition(declaration);
        if (symbol->definition.kind == CXCursor_FunctionDecl)
            symbol->helper = helper_defined_by(program->context, symbol->definition);
    }
    if (cursor_is_cxx(declaration) && !clang_Cursor_isNull(template_of(declaration)))
        symbol->definition = instance_definition(declaration);
    cursor_map_set(program->context, &program->symbols, first, symbol);
    return symbol;
}

Symbol *program_symbol(SourceProgram *program, CXCursor declaration) {
    Symbol *symbol = declared_symbol(program, declaration);
    return symbol->aliased ? symbol->aliased : symbol;
}

// ---- Definitions ----

typedef enum { DEFINES_NOTHING, DEFINES_TENTATIVELY, DEFINES_WEAKLY, DEFINES_STRONGLY } Strength;

static Strength strength_of(SourceProgram *program, CXCursor declaration) {
    if (clang_Cursor_isNull(declaration))
        return DEFINES_NOTHING;
    if (declaration.kind == CXCursor_VarDecl && !has_initializer(declaration))
        return clang_Cursor_getStorageClass(declaration) == CX_SC_Extern ? DEFINES_NOTHING
                                                                         : DEFINES_TENTATIVELY;
    if (!clang_isCursorDefinition(declaration))
        return DEFINES_NOTHING;
    bool gives_way = (declaration.kind == CXCursor_FunctionDecl &&
                      clang_Cursor_isFunctionInlined(declaration)) ||
                     is_weak(program->context, program_unit(program, declaration), declaration);
    return gives_way ? DEFINES_WEAKLY : DEFINES_STRONGLY;
}

// The linker takes any other definition before a weak one, even that of a variable with no value.
static void offer_definition(SourceProgram *program, Symbol *symbol, CXCursor declaration) {
    bool is_weak_one = symbol->is_external &&
                       is_weak(program->context, program_unit(program, declaration), declaration);
    bool is_better =
        is_weak_one == symbol->linking.is_weak
            ? strength_of(program, declaration) > strength_of(program, symbol->definition)
            : !is_weak_one;
    if (symbol_is_defined(symbol) && !is_better)
        return;
    symbol->definition = declaration;
    symbol->linking.is_weak = is_weak_one;
}

_Noreturn static void fail_redefinition(SourceProgram *program, const Symbol *symbol,
                                        CXCursor again) {
    report(program->context, SEVERITY_ERROR, cursor_location(&program->files, again),
           "'%s' is defined in more than one file", symbol->name);
    report(program->context, SEVERITY_NOTE, cursor_location(&program->files, symbol->definition),
           "the first definition is here; name only the files of one program");
    context_unwind(program->context);
}

// A project's files may hold several programs, each with its own `main`.
static Symbol *another_main(SourceProgram *program, CXCursor definition) {
    Symbol *symbol = new_symbol(program, "main", definition);
    cursor_map_set(program->context, &program->symbols, clang_getCanonicalCursor(definition),
                   symbol);
    return symbol;
}

// Such a function may run even if no file refers to it, and may hand out the file's static data.
static bool is_used_from_outside(SourceProgram *program, const Symbol *symbol) {
    return (symbol->is_external && symbol->is_emitted) ||
           cursor_has_attribute(program->context, symbol->definition, "constructor") ||
           cursor_has_attribute(program->context, symbol->definition, "destructor");
}

static void add_declaration(SourceProgram *program, CXCursor declaration) {
    Symbol *symbol = program_symbol(program, declaration);
    if (declaration.kind == CXCursor_VarDecl || !clang_Cursor_isFunctionInlined(declaration) ||
        clang_Cursor_getStorageClass(declaration) == CX_SC_Extern)
        symbol->is_emitted = true;
    if (symbol->is_external)
        note_linking(program, symbol, declaration);
    Strength strength = strength_of(program, declaration);
    if (strength == DEFINES_NOTHING || symbol->helper)
        return;
    Strength known = strength_of(program, symbol->definition);
    if (symbol->is_external && strength == DEFINES_STRONGLY && known == DEFINES_STRONGLY) {
        if (strcmp(symbol->name, "main") != 0)
            fail_redefinition(program, symbol, declaration);
        symbol = another_main(program, declaration);
    }
    offer_definition(program, symbol, declaration);
    if (!cursor_header(&program->files, declaration) || is_used_from_outside(program, symbol))
        PUSH(program->context, program->defined, symbol);
}

static const char *unused_name(const SourceProgram *program, const char *name) {
    FOR_EACH (Symbol *const, other, program->defined)
        if (strcmp((*other)->name, name) == 0)
            return unused_name(program, format(program->context, "%s_", name));
    return name;
}

// A template with no instance is entered so that it can be refused.
static void add_kernel_template(SourceProgram *program, CXCursor pattern, CursorList instances) {
    if (!instances.count)
        add_declaration(program, pattern);
    FOR_EACH (const CXCursor, instance, instances) {
        Symbol *symbol = program_symbol(program, *instance);
        if (symbol->is_emitted)
            continue;
        symbol->is_emitted = true;
        if (instances.count > 1)
            symbol->name = unused_name(program, instance_name(program->context, *instance));
        PUSH(program->context, program->defined, symbol);
    }
}

// A host function is entered only so that a call to it can be refused.
static void add_cxx_declaration(SourceProgram *program, CXCursor declaration,
                                CursorList instances) {
    Context *context = program->context;
    if (declaration.kind == CXCursor_FunctionTemplate) {
        if (is_kernel_declaration(context, declaration))
            add_kernel_template(program, declaration,
                                instances_of(context, instances, declaration));
    } else if (!is_host_declaration(context, declaration))
        add_declaration(program, declaration);
    else if (declaration.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(declaration) &&
             !clang_isInvalidDeclaration(declaration))
        program_symbol(program, declaration)->definition = declaration;
}

// What is stored under one name of a variable is read under the other. Other files reach a static
// one by its alias.
static void join_symbols(Symbol *alias, Symbol *target) {
    alias->aliased = target;
    if (alias->is_external && !target->is_external) {
        target->is_external = true;
        target->linking.label = alias->linking.label ? alias->linking.label : alias->name;
    }
}

static void join_alias(SourceProgram *program, const Unit *unit, CXCursor alias) {
    const char *name = alias_target(program->context, alias);
    if (!name)
        return;
    FOR_EACH (const CXCursor, target, unit->declarations)
        if (target->kind == CXCursor_VarDecl && cursor_is_named(*target, name))
            join_symbols(declared_symbol(program, alias), program_symbol(program, *target));
}

// What a system header defines with external linkage only stands in for the library's own.
void program_add_unit(SourceProgram *program, Unit *unit) {
    PUSH(program->context, program->units, unit);
    types_add_definitions(&program->types, unit);
    find_libraries(program, unit);
    unit_add_feature_macros(program->context, unit, &program->module->feature_macros);
    CursorList instances = find_instances(program->context, unit);
    FOR_EACH (CXCursor, declaration, unit->declarations) {
        if ((declaration->kind != CXCursor_FunctionDecl && declaration->kind != CXCursor_VarDecl &&
             declaration->kind != CXCursor_FunctionTemplate) ||
            cursor_is_in_system_header(*declaration))
            continue;
        if (cursor_is_cxx(*declaration))
            add_cxx_declaration(program, *declaration, instances);
        else
            add_declaration(program, *declaration);
    }
    FOR_EACH (const CXCursor, declaration, unit->declarations)
        if (declaration->kind == CXCursor_VarDecl && !cursor_is_in_system_header(*declaration))
            join_alias(program, unit, *declaration);
}

// ---- Entering the module ----

static CXCursor best_declaration(const Symbol *symbol) {
    return symbol_is_defined(symbol) ? symbol->definition : symbol->declaration;
}

static Linkage linkage_of(const Symbol *symbol) {
    return symbol->is_external && (symbol->is_emitted || !symbol_is_defined(symbol))
               ? LINKAGE_EXTERNAL
               : LINKAGE_INTERNAL;
}

// The program's own `gamma` is not the one that <math.h> may declare.
static const Header *header_of(SourceProgram *program, const Symbol *symbol) {
    if (has_prefix(symbol->name, "__builtin_"))
        return built_in_header(&program->files);
    if (clang_getCursorLinkage(symbol->declaration) == CXLinkage_NoLinkage)
        return NULL;
    const Header *header =
        cursor_header(&program->files, clang_getCanonicalCursor(symbol->declaration));
    bool is_programs_own = symbol->is_external && symbol_is_defined(symbol) &&
                           !is_from_own_header(symbol->name, symbol->definition);
    return header && header->is_system && is_programs_own ? NULL : header;
}

// Windows does not declare that the functions behind a failed assertion never return.
static bool is_noreturn(Context *context, CXCursor function) {
    if (cursor_is_in_system_header(function) &&
        is_word_in(cursor_name(context, function), "_assert _wassert"))
        return true;
    const char *type = type_spelling(context, cursor_type(function));
    return has_suffix(type, "__attribute__((noreturn))") ||
           cursor_has_attribute(context, function, "_Noreturn");
}

Function *symbol_function(SourceProgram *program, Symbol *symbol) {
    if (symbol->function)
        return symbol->function;
    CXCursor declaration = best_declaration(symbol);
    Function *function = module_add_function(program->module, symbol->name, linkage_of(symbol),
                                             read_signature(&program->types, declaration));
    function->location = cursor_location(&program->files, declaration);
    if (function->linkage == LINKAGE_EXTERNAL)
        function->linking = symbol->linking;
    function->linking.header = header_of(program, symbol);
    function->flags = (is_noreturn(program->context, declaration) ? FUNCTION_NEVER_RETURNS : 0) |
                      (is_kernel_declaration(program->context, declaration) ? FUNCTION_KERNEL : 0);
    if (is_kernel(function))
        function->bounds =
            read_block_bounds(program->context, program_unit(program, declaration), declaration);
    bool is_own = symbol_is_defined(symbol) && !cursor_header(&program->files, declaration);
    function->origin = is_own ? ORIGIN_SOURCE_FILE : ORIGIN_LIBRARY;
    if (symbol_is_defined(symbol)) {
        function->cpu_features =
            cpu_features_of(program->context, program_unit(program, declaration), declaration);
        PUSH(program->context, program->unlowered, symbol);
    }
    symbol->function = function;
    return function;
}

// Output has its own copy of a table that the host leaves alone.
static void place_on_device(SourceProgram *program, Symbol *symbol, CXCursor declaration) {
    Context *context = program->context;
    Global *global = symbol->global;
    global->is_shared = is_shared_declaration(context, declaration);
    global->is_constant |= is_constant_memory(cursor_type(declaration));
    bool is_own =
        !clang_Cursor_isNull(variable_initializer(context, declaration)) &&
        (global->is_constant ||
         !(is_managed_declaration(context, declaration) ||
           is_named_out_of_sight(context, program_unit(program, declaration), declaration)));
    global->linkage = global->is_shared || is_own ? LINKAGE_INTERNAL : LINKAGE_EXTERNAL;
    global->is_defined = global->linkage == LINKAGE_INTERNAL;
    if (is_own)
        symbol->definition = declaration;
    else if (is_constant_declaration(context, declaration))
        mark_hosts_table(program->module, global);
}

Global *symbol_add_global(SourceProgram *program, Symbol *symbol) {
    assert(!symbol->global);
    CXCursor declaration = best_declaration(symbol);
    const Type *type = read_type(&program->types, clang_getCursorType(declaration));
    Global *global = module_add_global(program->module, symbol->name, linkage_of(symbol), type);
    global->location = cursor_location(&program->files, declaration);
    global->is_defined = symbol_is_defined(symbol) && !symbol->linking.is_weak;
    global->linking = symbol->linking;
    global->linking.header = header_of(program, symbol);
    global->is_constant = is_read_only(type);
    global->is_thread_local = clang_getCursorTLSKind(declaration) != CXTLS_None;
    global->is_shadow =
        is_transient_shadow(program->context, program_unit(program, declaration), declaration);
    symbol->global = global;
    if (cursor_dialect(declaration) != DIALECT_C)
        place_on_device(program, symbol, declaration);
    return global;
}

// libraries.c: finds the known libraries that a program includes, and reads adc's rules for them.
#include "frontend/libraries/libraries.h"
#include "runtime/runtime.h"

#include <string.h>

const KnownLibrary known_libraries[] = {
    {"mpi.h", "MPI_", "give adc the -I flags that 'mpicc -show' prints", "MPI_Status",
     "mpi/rules.c"},
    {0},
};

// There are none unless the unit includes the header.
CursorList library_macros(Context *context, const Unit *unit, const KnownLibrary *library) {
    CursorList macros = {0};
    bool is_included = false;
    FOR_EACH (const CXCursor, cursor, unit->declarations) {
        if (cursor->kind == CXCursor_InclusionDirective)
            is_included |= strcmp(base_name(cursor_name(context, *cursor)), library->header) == 0;
        else if (is_included && cursor->kind == CXCursor_MacroDefinition &&
                 has_prefix(cursor_name(context, *cursor), library->prefix))
            PUSH(context, macros, *cursor);
    }
    return macros;
}

const LibraryName *library_name(Context *context, const KnownLibrary *library, const char *name) {
    LibraryName *result = NEW(context, LibraryName);
    *result = (LibraryName){name, format(context, "<%s>", library->header)};
    return result;
}

// ---- Types ----

// Plain types have lost their typedefs, so a record has to know by itself that it is the library's.
static void mark_type(SourceProgram *program, const KnownLibrary *library, CXCursor declaration) {
    const char *name = cursor_name(program->context, declaration);
    if (!has_prefix(name, library->prefix) || !cursor_is_in_system_header(declaration))
        return;
    const Type *type = read_type(&program->types, clang_getCursorType(declaration))->plain;
    if (is_pointer(type) && type->element->kind == TYPE_RECORD)
        type->element->record->handle = library_name(program->context, library, name);
    else if (type->kind == TYPE_RECORD)
        type->record->has_private_tag = true;
}

static bool is_found(const SourceProgram *program, const KnownLibrary *library) {
    FOR_EACH (const LibraryUse, use, program->libraries)
        if (use->library == library)
            return true;
    return false;
}

void find_libraries(SourceProgram *program, const Unit *unit) {
    for (const KnownLibrary *library = known_libraries; library->header; library++) {
        if (!library_macros(program->context, unit, library).count)
            continue;
        if (!is_found(program, library))
            PUSH(program->context, program->libraries, ((LibraryUse){library, unit}));
        FOR_EACH (const CXCursor, declaration, unit->declarations)
            if (declaration->kind == CXCursor_TypedefDecl)
                mark_type(program, library, *declaration);
    }
}

// ---- Rules ----

void mark_as_runtime(SourceProgram *program, const Symbol *symbol) {
    symbol->function->origin = ORIGIN_RUNTIME;
    if (!clang_Range_isNull(clang_Cursor_getCommentRange(symbol->definition)))
        symbol->function->comment =
            take_string(program->context, clang_Cursor_getBriefCommentText(symbol->definition));
}

// The rules are none of the user's functions, so no option finds them among those. They are never
// inlined, as they read best as they were written.
static void add_rules(SourceProgram *program, Unit *unit) {
    Module *module = program->module;
    int lowered = program->unlowered.count, defined = program->defined.count;
    program_add_unit(program, unit);
    for (int i = defined; i < program->defined.count; i++) {
        Symbol *symbol = program->defined.items[i];
        Function *rule = symbol_function(program, symbol);
        mark_as_runtime(program, symbol);
        rule->flags |= FUNCTION_NEVER_INLINED;
        PUSH(program->context, module->library_rules, rule);
        (void)POP(module->functions);
    }
    for (int i = lowered; i < program->unlowered.count; i++)
        lower_function(program, program->unlowered.items[i]);
    program->defined.count = defined;
}

static void add_header_check(Module *module, const KnownLibrary *library, const Unit *unit) {
    Context *context = module->context;
    FOR_EACH (const CXCursor, declaration, unit->declarations) {
        if (declaration->kind != CXCursor_TypedefDecl ||
            strcmp(cursor_name(context, *declaration), library->witness) != 0)
            continue;
        HeaderCheck check = {
            format(context, "<%s>", library->header),
            format(context, "sizeof(%s) == %lld", library->witness,
                   clang_Type_getSizeOf(cursor_type(*declaration))),
            format(context, "adc saw the <%s> of another implementation", library->header)};
        PUSH(context, module->header_checks, check);
        return;
    }
}

// The rules are one more file, read with the flags that found the header. So they are
// differentiated like any other C.
void read_library_rules(SourceProgram *program) {
    for (int i = 0; i < program->libraries.count; i++) {
        LibraryUse use = program->libraries.items[i];
        add_header_check(program->module, use.library, use.unit);
        Unit *rules = unit_parse_beside(
            &program->files, use.unit, format(program->context, "/adc/%s", use.library->rules),
            runtime_text_with_includes(program->context, use.library->rules), NULL);
        if (rules)
            add_rules(program, rules);
    }
}

// faults.c: confines Clang's errors in a CUDA or HIP file to the declarations that they spoil.
//
// Clang says nothing more of a declaration that it could not make sense of, and takes a broken type
// for int. So whatever names such a declaration is spoiled too.
#include "frontend/device/faults.h"

#include "frontend/clang/tokens.h"
#include "frontend/device/dialect.h"

#include <string.h>

typedef struct {
    const char *name;
    Refusal *fault;
} BrokenName;

typedef struct {
    FileTable *files;
    Unit *unit;
    CursorList declarations; // The user's, and their macros.
    ARRAY(BrokenName) broken;
} Survey;

static bool holds(CXCursor declaration, CXSourceLocation location) {
    if (!clang_isDeclaration(declaration.kind))
        return false;
    CXFile file = NULL;
    unsigned offset = 0;
    clang_getExpansionLocation(location, &file, NULL, NULL, &offset);
    Span span = cursor_span(declaration);
    return is_same_file(file, cursor_file(declaration)) && span.start <= (int)offset &&
           (int)offset <= span.end;
}

// ---- Errors that stop everything ----

static bool is_missing_vendor_header(const char *message) {
    static const char *const prefixes[] = {"cub",  "cuda", "cuf", "cur",     "cus",    "hip",
                                           "nccl", "nv",   "roc", "thrust/", "helper_"};
    for (int i = 0; has_suffix(message, "file not found") && i < COUNT_OF(prefixes); i++)
        if (has_prefix(message + 1, prefixes[i]))
            return true;
    return false;
}

static bool is_in_declaration(const Unit *unit, CXSourceLocation location) {
    FOR_EACH (const CXCursor, declaration, unit->declarations)
        if (!cursor_is_in_system_header(*declaration) && holds(*declaration, location))
            return true;
    return false;
}

// Its errors could not be told from those of the declaration's own file.
static bool is_included_in_declaration(const Unit *unit, CXFile file) {
    FOR_EACH (const CXCursor, cursor, unit->declarations)
        if (cursor->kind == CXCursor_InclusionDirective &&
            is_same_file(clang_getIncludedFile(*cursor), file) &&
            is_in_declaration(unit, clang_getCursorLocation(*cursor)))
            return true;
    return false;
}

// After a bad error Clang skips text, which may have been a kernel.
static bool has_lost_kernel(Context *context, const Unit *unit, CXFile file) {
    FOR_EACH (const CXCursor, cursor, unit->declarations) {
        if (cursor->kind != CXCursor_MacroExpansion || !is_same_file(file, cursor_file(*cursor)) ||
            strcmp(cursor_name(context, *cursor), "__global__") != 0)
            continue;
        bool is_found = false;
        FOR_EACH (const CXCursor, kernel, unit->declarations)
            is_found = is_found || (holds(*kernel, clang_getCursorLocation(*cursor)) &&
                                    is_kernel_declaration(context, *kernel));
        if (!is_found)
            return true;
    }
    return false;
}

bool is_fatal_error(Context *context, const Unit *unit, CXDiagnostic error) {
    if (unit->dialect != DIALECT_CUDA && unit->dialect != DIALECT_HIP)
        return true;
    const char *message = take_string(context, clang_getDiagnosticSpelling(error));
    const char *category = take_string(context, clang_getDiagnosticCategoryText(error));
    CXSourceLocation location = clang_getDiagnosticLocation(error);
    if (has_suffix(message, "file not found"))
        return !is_missing_vendor_header(message);
    if (clang_Location_isInSystemHeader(location))
        return false;
    if (strstr(category, "Preprocessor") || has_prefix(category, "User-Defined"))
        return true;
    CXFile file = NULL;
    clang_getExpansionLocation(location, &file, NULL, NULL, NULL);
    return !is_in_declaration(unit, location) && (!file || is_included_in_declaration(unit, file) ||
                                                  has_lost_kernel(context, unit, file));
}

// ---- Errors that spoil a declaration ----

// A function whose body alone is at fault is refused where it is called.
static void spoil(Survey *survey, CXCursor declaration, Refusal *fault) {
    Context *context = survey->files->context;
    if (cursor_map_find(&survey->unit->faults, declaration))
        return;
    cursor_map_set(context, &survey->unit->faults, declaration, fault);
    bool is_function = declaration.kind == CXCursor_FunctionDecl ||
                       declaration.kind == CXCursor_FunctionTemplate ||
                       declaration.kind == CXCursor_CXXMethod;
    if (is_function && !clang_isInvalidDeclaration(declaration))
        return;
    CursorList named = cursor_descendants(context, declaration, CXCursor_EnumConstantDecl);
    PUSH(context, named, declaration);
    FOR_EACH (const CXCursor, each, named)
        PUSH(context, survey->broken, ((BrokenName){cursor_name(context, *each), fault}));
}

static void add_error(Survey *survey, CXDiagnostic error) {
    Context *context = survey->files->context;
    CXSourceLocation location = clang_getDiagnosticLocation(error);
    Refusal *fault = NEW(context, Refusal);
    *fault = (Refusal){.location = file_location(survey->files, location),
                       .message = take_string(context, clang_getDiagnosticSpelling(error))};
    FOR_EACH (const CXCursor, declaration, survey->declarations)
        if (holds(*declaration, location))
            spoil(survey, *declaration, fault);
    if (is_missing_vendor_header(fault->message))
        report(context, SEVERITY_WARNING, fault->location,
               "%s; it is taken to serve only host code", fault->message);
}

static bool declares_within(Context *context, CXCursor declaration, const char *name) {
    CursorList inner = cursor_declarations(context, declaration);
    FOR_EACH (const CXCursor, each, inner)
        if (strcmp(cursor_name(context, *each), name) == 0)
            return true;
    return false;
}

static void spoil_users(Survey *survey, CXCursor declaration) {
    Context *context = survey->files->context;
    TokenList tokens = cursor_tokens(context, declaration);
    FOR_EACH (const Token, token, tokens) {
        FOR_EACH (const BrokenName, broken, survey->broken) {
            if (strcmp(token->text, broken->name) == 0 &&
                !declares_within(context, declaration, broken->name)) {
                spoil(survey, declaration, broken->fault);
                return;
            }
        }
    }
}

static bool is_users(CXCursor cursor) {
    return (clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_MacroDefinition) &&
           cursor_file(cursor) && !cursor_is_in_system_header(cursor);
}

void find_faults(FileTable *files, Unit *unit) {
    Survey survey = {.files = files, .unit = unit};
    FOR_EACH (const CXCursor, cursor, unit->declarations)
        if (is_users(*cursor))
            PUSH(files->context, survey.declarations, *cursor);
    for (unsigned i = 0, count = clang_getNumDiagnostics(unit->tree); i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit->tree, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            add_error(&survey, diagnostic);
    }
    for (int known = 0; known < survey.broken.count;) {
        known = survey.broken.count;
        FOR_EACH (const CXCursor, declaration, survey.declarations)
            spoil_users(&survey, *declaration);
    }
}

// Errors may hide parts of such code's tree, so its text is searched.
bool is_named_out_of_sight(Context *context, const Unit *unit, CXCursor variable) {
    const char *name = cursor_name(context, variable);
    FOR_EACH (const CXCursor, other, unit->declarations) {
        if (!is_users(*other) ||
            ((other->kind == CXCursor_FunctionDecl || other->kind == CXCursor_VarDecl) &&
             !is_host_declaration(context, *other) && !cursor_map_find(&unit->faults, *other)))
            continue;
        TokenList tokens = cursor_tokens(context, *other);
        FOR_EACH (const Token, token, tokens)
            if (strcmp(token->text, name) == 0)
                return true;
    }
    return false;
}

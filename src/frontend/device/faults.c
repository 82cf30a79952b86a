// faults.c: confines Clang's errors in a CUDA or HIP file to the declarations that they spoil.
//
// Clang says nothing more of a declaration that it could not make sense of, and takes a broken type
// for int. So whatever names such a declaration is spoiled too.
#include "frontend/device/device.h"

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
} FaultSearch;

static bool holds(CXCursor declaration, CXSourceLocation location) {
    if (!clang_isDeclaration(declaration.kind))
        return false;
    int offset = location_offset(location);
    Span span = cursor_span(declaration);
    return is_same_file(location_file(location), cursor_file(declaration)) &&
           span.start <= offset && offset <= span.end;
}

// ---- Errors that stop everything ----

// The message starts with the header's name in quotes.
static bool is_missing_vendor_header(const char *message) {
    return has_suffix(message, "file not found") &&
           has_any_prefix(message + 1, "cub cuda cuf cur cus hip nccl nv roc thrust/ helper_");
}

static bool is_in_declaration(const Unit *unit, CXSourceLocation location) {
    FOR_EACH (const CXCursor, declaration, unit->declarations)
        if (!cursor_is_in_system_header(*declaration) && holds(*declaration, location))
            return true;
    return false;
}

// If a declaration has an #include inside it, errors in that header cannot be traced to the
// declaration.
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
            !cursor_is_named(*cursor, "__global__"))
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
    const char *message = error_message(context, error);
    const char *category = take_string(context, clang_getDiagnosticCategoryText(error));
    CXSourceLocation location = clang_getDiagnosticLocation(error);
    if (has_suffix(message, "file not found"))
        return !is_missing_vendor_header(message);
    if (clang_Location_isInSystemHeader(location))
        return false;
    if (strstr(category, "Preprocessor") || has_prefix(category, "User-Defined"))
        return true;
    CXFile file = location_file(location);
    return !is_in_declaration(unit, location) && (!file || is_included_in_declaration(unit, file) ||
                                                  has_lost_kernel(context, unit, file));
}

// ---- Errors that spoil a declaration ----

// A function whose body alone is at fault is refused where it is called.
static void spoil(FaultSearch *search, CXCursor declaration, Refusal *fault) {
    Context *context = search->files->context;
    if (cursor_map_find(&search->unit->faults, declaration))
        return;
    cursor_map_set(context, &search->unit->faults, declaration, fault);
    bool is_function = declaration.kind == CXCursor_FunctionDecl ||
                       declaration.kind == CXCursor_FunctionTemplate ||
                       declaration.kind == CXCursor_CXXMethod;
    if (is_function && !clang_isInvalidDeclaration(declaration))
        return;
    CursorList named = cursor_descendants(context, declaration, CXCursor_EnumConstantDecl);
    PUSH(context, named, declaration);
    FOR_EACH (const CXCursor, each, named)
        PUSH(context, search->broken, ((BrokenName){cursor_name(context, *each), fault}));
}

// What CUDA or HIP declares for device code, and the prelude does not.
static bool is_vendors_name(const char *name) {
    return has_any_prefix(name, "__ atomic cooperative_groups curand cyl_bessel_ hiprand make_ "
                                "nv_ rocwmma surf1D surf2D surf3D tex1D tex2D tex3D") ||
           is_word_in(name,
                      "clock64 cospi cospif cub erfcinv erfcinvf erfcx erfcxf erfinv erfinvf "
                      "long2 long4 longlong2 norm3d norm3df norm4d norm4df normcdfinv "
                      "normcdfinvf normf nvcuda rhypot rhypotf rnorm rnorm3d rnorm3df rnorm4d "
                      "rnorm4df rnormf sincospi sincospif sinpi sinpif thrust ulong2 ulong4 "
                      "ulonglong2");
}

static Refusal fault_for(Context *context, const char *message) {
    if (has_suffix(message, "in namespace 'cooperative_groups'"))
        return unsupported_builtin(context, "cooperative_groups");
    if (!has_prefix(message, "use of undeclared identifier '") &&
        !has_prefix(message, "unknown type name '"))
        return (Refusal){.message = message};
    const char *quoted = strchr(message, '\'') + 1;
    const char *name = format(context, "%.*s", (int)strcspn(quoted, "'"), quoted);
    return is_vendors_name(name) ? unsupported_builtin(context, name)
                                 : (Refusal){.message = message};
}

static void add_error(FaultSearch *search, CXDiagnostic error) {
    Context *context = search->files->context;
    CXSourceLocation location = clang_getDiagnosticLocation(error);
    Refusal *fault = NEW(context, Refusal);
    *fault = fault_for(context, error_message(context, error));
    fault->location = file_location(search->files, location);
    FOR_EACH (const CXCursor, declaration, search->declarations)
        if (holds(*declaration, location))
            spoil(search, *declaration, fault);
    if (is_missing_vendor_header(fault->message))
        report(context, SEVERITY_WARNING, fault->location,
               "%s; it is taken to serve only host code", fault->message);
}

static bool declares_within(Context *context, CXCursor declaration, const char *name) {
    CursorList inner = cursor_declarations(context, declaration);
    FOR_EACH (const CXCursor, each, inner)
        if (cursor_is_named(*each, name))
            return true;
    return false;
}

static void spoil_users(FaultSearch *search, CXCursor declaration) {
    Context *context = search->files->context;
    TokenList tokens = cursor_tokens(context, declaration);
    FOR_EACH (const Token, token, tokens) {
        FOR_EACH (const BrokenName, broken, search->broken) {
            if (strcmp(token->text, broken->name) == 0 &&
                !declares_within(context, declaration, broken->name)) {
                spoil(search, declaration, broken->fault);
                return;
            }
        }
    }
}

static bool is_users(CXCursor cursor) {
    return (clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_MacroDefinition) &&
           cursor_is_from_user(cursor);
}

void find_faults(FileTable *files, Unit *unit) {
    FaultSearch search = {.files = files, .unit = unit};
    FOR_EACH (const CXCursor, cursor, unit->declarations)
        if (is_users(*cursor))
            PUSH(files->context, search.declarations, *cursor);
    ClangErrorList errors = tree_errors(files->context, unit->tree, 0);
    FOR_EACH (const CXDiagnostic, error, errors)
        add_error(&search, *error);
    for (int known = 0; known < search.broken.count;) {
        known = search.broken.count;
        FOR_EACH (const CXCursor, declaration, search.declarations)
            spoil_users(&search, *declaration);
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
        if (has_token(cursor_tokens(context, *other), name))
            return true;
    }
    return false;
}

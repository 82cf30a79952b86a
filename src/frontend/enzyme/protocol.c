// protocol.c: recognises Enzyme's entries and markers by their names.
#include "frontend/enzyme/reading.h"

#include <string.h>

const char *const entry_names[ENTRY_COUNT] = {
#define ENTRY(id, name) [ENTRY_##id] = ENZYME_PREFIX name,
    ENZYME_ENTRIES(ENTRY)
#undef ENTRY
};

const char *const marker_names[MARKER_COUNT] = {
#define MARKER(id, name) [MARKER_##id] = "enzyme_" name,
    ENZYME_MARKERS(MARKER)
#undef MARKER
};

const char *const trace_function_names[TRACE_FUNCTION_COUNT] = {
    "__enzyme_get_trace",
    "__enzyme_get_choice",
    "__enzyme_insert_call",
    "__enzyme_insert_choice",
    "__enzyme_insert_argument",
    "__enzyme_insert_return",
    "__enzyme_insert_function",
    "__enzyme_insert_gradient_choice",
    "__enzyme_insert_gradient_argument",
    "__enzyme_newtrace",
    "__enzyme_freetrace",
    "__enzyme_has_call",
    "__enzyme_has_choice",
};

CXCursor bare_expression(Context *context, CXCursor expression) {
    return cursor_strip(context, expression,
                        STRIP_PARENTHESES | STRIP_IMPLICIT_CASTS | STRIP_EXPLICIT);
}

Entry entry_declared(Context *context, CXCursor declaration) {
    if (declaration.kind != CXCursor_FunctionDecl ||
        !clang_Cursor_isNull(clang_getCursorDefinition(declaration)))
        return ENTRY_COUNT;
    const char *name = cursor_name(context, declaration);
    Entry entry = 0;
    while (entry < ENTRY_COUNT && !strstr(name, entry_names[entry]))
        entry++;
    return entry;
}

CXCursor entry_reference(Context *context, CXCursor call) {
    if (call.kind != CXCursor_CallExpr)
        return clang_getNullCursor();
    CXCursor callee = cursor_strip(context, cursor_operands(context, call).items[0],
                                   STRIP_PARENTHESES | STRIP_IMPLICIT_CASTS);
    bool is_entry = callee.kind == CXCursor_DeclRefExpr &&
                    entry_declared(context, clang_getCursorReferenced(callee)) != ENTRY_COUNT;
    return is_entry ? callee : clang_getNullCursor();
}

CursorList entry_calls(Context *context, CXCursor definition) {
    CursorList calls = cursor_descendants(context, definition, CXCursor_CallExpr), found = {0};
    FOR_EACH (const CXCursor, call, calls)
        if (!clang_Cursor_isNull(entry_reference(context, *call)))
            PUSH(context, found, *call);
    return found;
}

CXCursor variable_reference(Context *context, CXCursor argument) {
    CXCursor bare = bare_expression(context, argument);
    bool is_variable = bare.kind == CXCursor_DeclRefExpr &&
                       clang_getCursorReferenced(bare).kind == CXCursor_VarDecl;
    return is_variable ? bare : clang_getNullCursor();
}

Marker marker_declared(Context *context, CXCursor declaration) {
    const char *name =
        declaration.kind == CXCursor_VarDecl ? cursor_name(context, declaration) : "";
    for (Marker marker = MARKER_NONE + 1; marker < MARKER_COUNT; marker++)
        if (strcmp(name, marker_names[marker]) == 0)
            return marker;
    return MARKER_NONE;
}

Marker marker_passed(Context *context, CXCursor argument) {
    return marker_declared(context,
                           clang_getCursorReferenced(variable_reference(context, argument)));
}

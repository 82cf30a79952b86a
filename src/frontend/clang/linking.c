// linking.c: what a declaration tells the linker.
#include "frontend/clang/linking.h"

#include "frontend/clang/tokens.h"

#include <string.h>

const char *asm_label(Context *context, CXCursor declaration) {
    if (!clang_Cursor_hasAttrs(declaration) ||
        cursor_is_in_system_header(clang_getCanonicalCursor(declaration)))
        return NULL;
    CursorList children = cursor_children(context, declaration);
    FOR_EACH (const CXCursor, child, children)
        if (child->kind == CXCursor_AsmLabelAttr)
            return cursor_name(context, *child);
    return NULL;
}

bool is_weak(Context *context, const Unit *unit, CXCursor declaration) {
    return cursor_has_attribute(context, declaration, "weak") ||
           (unit->weak_names.count && clang_Cursor_hasAttrs(declaration) &&
            string_list_contains(&unit->weak_names, cursor_name(context, declaration)));
}

// libclang does not show the attribute that the pragma adds.
StringList names_made_weak(Context *context, const Unit *unit) {
    StringList names = {0};
    ClangFileList files = unit_files_with(context, unit, "weak");
    FOR_EACH (const CXFile, file, files) {
        TokenList tokens = read_tokens(context, unit->tree, *file);
        for (int i = 2; i < tokens.count; i++)
            if (strcmp(tokens.items[i - 2].text, "pragma") == 0 &&
                strcmp(tokens.items[i - 1].text, "weak") == 0)
                PUSH(context, names, tokens.items[i].text);
    }
    return names;
}

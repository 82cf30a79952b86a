// linking.c: what a declaration tells the linker.
#include "frontend/clang/clang.h"

#include "frontend/device/device.h"

#include <string.h>

// libclang does not show the label that `#pragma redefine_extname` adds. Apple's linker puts an
// underscore before every name.
static const char *implicit_label(Context *context, CXCursor declaration) {
    if (cursor_dialect(declaration) != DIALECT_C ||
        clang_getCursorLinkage(declaration) != CXLinkage_External)
        return NULL;
    const char *name = cursor_name(context, declaration);
    const char *label = take_string(context, clang_Cursor_getMangling(declaration));
    return strcmp(label, name) == 0 || strcmp(label, format(context, "_%s", name)) == 0 ? NULL
                                                                                        : label;
}

const char *asm_label(Context *context, CXCursor declaration) {
    if (!clang_Cursor_hasAttrs(declaration) ||
        cursor_is_in_system_header(clang_getCanonicalCursor(declaration)))
        return NULL;
    CXCursor label = cursor_child(context, declaration, CXCursor_AsmLabelAttr);
    return clang_Cursor_isNull(label) ? implicit_label(context, declaration)
                                      : cursor_name(context, label);
}

const char *alias_target(Context *context, CXCursor declaration) {
    static const char opening[] = "alias(\"";
    if (!clang_Cursor_hasAttrs(declaration))
        return NULL;
    const char *text = take_string(context, clang_getCursorPrettyPrinted(declaration, NULL));
    const char *name = strstr(text, opening);
    if (!name || strchr(text, '='))
        return NULL;
    return text_before(context, name + strlen(opening), "\"");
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
            if (is_token(tokens, i - 2, "pragma") && is_token(tokens, i - 1, "weak"))
                PUSH(context, names, tokens.items[i].text);
    }
    return names;
}

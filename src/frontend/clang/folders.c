// folders.c: sorts out the files that `*.c` names in a library's folder, beside the library's own.
//
// A *fragment* only serves to be included by another input. An included file counts as a file of
// its own too if it is valid C alone, and could be linked with the files that include it: it then
// defines external names, and they define none of those.
//
// Tests and examples each have a `main`, and may define the same names as one another.
#include "frontend/clang/clang.h"

#include <string.h>

static StringList external_definitions(Context *context, CXTranslationUnit tree) {
    StringList names = {0};
    CursorList declarations = cursor_children(context, clang_getTranslationUnitCursor(tree));
    FOR_EACH (const CXCursor, cursor, declarations)
        if ((cursor->kind == CXCursor_FunctionDecl || cursor->kind == CXCursor_VarDecl) &&
            clang_isCursorDefinition(*cursor) && !clang_Cursor_isFunctionInlined(*cursor) &&
            clang_getCursorLinkage(*cursor) == CXLinkage_External)
            PUSH(context, names, cursor_name(context, *cursor));
    return names;
}

// ---- Fragments ----

// The files other than headers that a unit includes, directly or not.
static ClangFileList included_sources(Context *context, CXTranslationUnit tree) {
    ClangFileList files = {0};
    CursorList directives = cursor_children(context, clang_getTranslationUnitCursor(tree));
    FOR_EACH (const CXCursor, directive, directives)
        if (directive->kind == CXCursor_InclusionDirective &&
            !has_suffix(cursor_name(context, *directive), ".h"))
            PUSH(context, files, clang_getIncludedFile(*directive));
    return files;
}

typedef struct {
    CXTranslationUnit tree; // Null if the unit is not C, or has yet to be parsed.
    CXFile file;
    ClangFileList included;
} InputFile;

static bool includes(const InputFile *x, const InputFile *y) {
    FOR_EACH (const CXFile, included, x->included)
        if (is_same_file(*included, y->file))
            return true;
    return false;
}

static bool links_with(Context *context, CXTranslationUnit tree, CXTranslationUnit includer) {
    StringList own = external_definitions(context, tree);
    StringList others = external_definitions(context, includer);
    FOR_EACH (const char *const, name, own)
        if (string_list_contains(&others, *name))
            return false;
    return own.count > 0;
}

static bool is_fragment_of(Context *context, const InputFile *inner, const InputFile *outer) {
    return inner->tree && includes(outer, inner) && !includes(inner, outer) &&
           (tree_errors(context, inner->tree, 0).count ||
            !links_with(context, inner->tree, outer->tree));
}

UnitList without_fragments(Context *context, UnitList units, StringList *fragments) {
    InputFile *files = NEW_ARRAY(context, InputFile, units.count);
    for (int i = 0; i < units.count && units.count > 1; i++) {
        CXTranslationUnit tree = unit_early_tree(units.items[i]);
        if (tree && units.items[i]->dialect == DIALECT_C)
            files[i] = (InputFile){tree, clang_getFile(tree, units.items[i]->path),
                                   included_sources(context, tree)};
    }
    UnitList whole = {0};
    for (int i = 0; i < units.count; i++) {
        bool is_fragment = false;
        for (int j = 0; j < units.count && !is_fragment; j++)
            is_fragment = is_fragment_of(context, &files[i], &files[j]);
        if (is_fragment)
            PUSH(context, *fragments, units.items[i]->path);
        else
            PUSH(context, whole, units.items[i]);
    }
    return whole;
}

// ---- Several programs ----

static void make_shared_names_private(Context *context, UnitList units, const StringList *names) {
    StringMap *first = NULL, *second = NULL; // From a name to a unit that defines it.
    for (int i = 0; i < units.count; i++)
        FOR_EACH (const char *const, name, names[i])
            string_map_set(context, string_map_find(first, *name) ? &second : &first, *name,
                           units.items[i]);
    for (int i = 0; i < units.count; i++)
        if (string_list_contains(&names[i], "main"))
            FOR_EACH (const char *const, name, names[i])
                if (string_map_find(second, *name) && strcmp(*name, "main") != 0)
                    PUSH(context, units.items[i]->private_names, *name);
}

void tell_programs_apart(Context *context, UnitList units) {
    StringList *names = NEW_ARRAY(context, StringList, units.count);
    int programs = 0;
    for (int i = 0; i < units.count && units.count > 1; i++) {
        CXTranslationUnit tree = unit_early_tree(units.items[i]);
        if (tree && units.items[i]->dialect == DIALECT_C)
            names[i] = external_definitions(context, tree);
        programs += string_list_contains(&names[i], "main");
    }
    if (programs > 1)
        make_shared_names_private(context, units, names);
}

// intrinsics.c: tells which functions are vector intrinsics, and which features a function asks
// for.
//
// An intrinsic that takes a constant is a macro, and expands to a builtin that only this version of
// Clang has. So a file that includes such macros is read a second time, with each of them turned
// into a call by its own name. The macro's old body then gives only the type of the result.
#include "frontend/clang/clang.h"

#include "support/pointer_map.h"

#include <string.h>

#define MACRO_PREFIX "__adc_intrinsic_"

static bool is_intrinsic_in(const char *name, const char *path) {
    return has_any_prefix(name, "_mm _m_ _k _cvt") ? has_suffix(path, "intrin.h")
                                                   : *name == 'v' && has_suffix(path, "arm_neon.h");
}

static bool is_intrinsic(Context *context, const char *name, CXCursor definition) {
    return has_any_prefix(name, "_ v") && cursor_is_in_system_header(definition) &&
           cursor_file(definition) &&
           is_intrinsic_in(name, file_path(context, cursor_file(definition)));
}

const char *intrinsic_name(Context *context, const char *name, CXCursor definition) {
    if (has_prefix(name, MACRO_PREFIX))
        return name + strlen(MACRO_PREFIX);
    return !clang_Cursor_isNull(definition) && is_intrinsic(context, name, definition) ? name
                                                                                       : NULL;
}

// ---- Macros ----

static void append_as_call(Text *text, CXCursor macro) {
    TokenList tokens = macro_tokens(text->context, macro);
    MacroHead head = read_macro_head(text->context, tokens);
    const char *name = tokens.items[0].text;
    Text parameters = {.context = text->context};
    FOR_EACH (const char *const, parameter, head.parameters)
        text_format(&parameters, "%s%s", parameters.length ? ", " : "", *parameter);
    text_format(text, "#undef %s\n#define %s(%s) __extension__({ extern __typeof__(", name, name,
                text_string(&parameters));
    for (int i = head.body; i < tokens.count - is_token(tokens, tokens.count - 1, ";"); i++)
        text_format(text, "%s ", tokens.items[i].text);
    text_format(text, ") " MACRO_PREFIX "%s(__ADC_ANY); " MACRO_PREFIX "%s(%s); })\n", name, name,
                text_string(&parameters));
}

static Text *open_header(Context *context, const Unit *unit, CXFile file) {
    size_t size = 0;
    const char *source = clang_getFileContents(unit->tree, file, &size);
    Text *text = NEW(context, Text);
    text->context = context;
    text_append_bytes(text, source, size);
    if (has_suffix(file_path(context, file), "smmintrin.h")) // Its macro is a statement.
        text_append(
            text, "\n#undef _MM_EXTRACT_FLOAT\n"
                  "#define _MM_EXTRACT_FLOAT(to, x, lane) ((void)((to) = ((__m128)(x))[lane]))\n");
    text_append(text, "\n#undef __ADC_ANY\n#if __STDC_VERSION__ > 201710L\n#define __ADC_ANY ...\n"
                      "#else\n#define __ADC_ANY\n#endif\n");
    return text;
}

bool rewrite_intrinsic_macros(Context *context, Unit *unit) {
    PointerMap *texts = NULL;
    ClangFileList files = {0};
    FOR_EACH (const CXCursor, macro, unit->declarations) {
        if (macro->kind != CXCursor_MacroDefinition || !clang_Cursor_isMacroFunctionLike(*macro) ||
            !is_intrinsic(context, cursor_name(context, *macro), *macro))
            continue;
        CXFile file = cursor_file(*macro);
        if (!pointer_map_find(texts, file)) {
            pointer_map_set(context, &texts, file, open_header(context, unit, file));
            PUSH(context, files, file);
        }
        append_as_call(pointer_map_find(texts, file), *macro);
    }
    FOR_EACH (const CXFile, file, files) {
        const Text *text = pointer_map_find(texts, *file);
        struct CXUnsavedFile header = {file_path(context, *file), text->bytes, text->length};
        PUSH(context, unit->files_in_memory, header);
    }
    return files.count > 0;
}

// ---- Features ----

static void append_features(Text *features, const char *quoted) {
    text_format(features, "%s%s", features->length ? "," : "",
                text_before(features->context, quoted + 1, "\""));
}

// Clang ignores `#pragma GCC target`. This gives what those pragmas ask for at the declaration.
static Text features_by_pragma(Context *context, const Unit *unit, CXCursor declaration) {
    Text features = {.context = context};
    IntList saved = {0};
    ClangFileList files = unit_files_with(context, unit, "GCC target");
    if (!files.count)
        return features;
    TokenList tokens = tokens_in(context, unit->tree, cursor_file(declaration),
                                 (Span){0, cursor_span(declaration).start});
    for (int i = 2; i < tokens.count; i++) {
        if (!is_token(tokens, i - 2, "pragma") || !is_token(tokens, i - 1, "GCC"))
            continue;
        if (is_token(tokens, i, "push_options"))
            PUSH(context, saved, (int)features.length);
        else if (is_token(tokens, i, "pop_options") && saved.count)
            features.length = (size_t)POP(saved);
        else if (is_token(tokens, i, "reset_options"))
            features.length = 0;
        else if (is_token(tokens, i, "target"))
            for (i += 1 + is_token(tokens, i + 1, "(");
                 i < tokens.count && *tokens.items[i].text == '"';
                 i += 1 + is_token(tokens, i + 1, ","))
                append_features(&features, tokens.items[i].text);
    }
    return features;
}

const char *cpu_features_of(Context *context, const Unit *unit, CXCursor function) {
    static const char opening[] = "((target(";
    Text features = features_by_pragma(context, unit, function);
    CXCursor declarations[] = {function, clang_getCanonicalCursor(function)};
    for (int i = 0; i < COUNT_OF(declarations) && clang_Cursor_hasAttrs(function); i++) {
        CXPrintingPolicy policy = clang_getCursorPrintingPolicy(declarations[i]);
        clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
        CXString printed = clang_getCursorPrettyPrinted(declarations[i], policy);
        clang_PrintingPolicy_dispose(policy);
        const char *attribute = strstr(take_string(context, printed), opening);
        if (attribute && !has_prefix(attribute + strlen(opening), "\"default\"")) {
            append_features(&features, attribute + strlen(opening));
            break;
        }
    }
    return features.length ? format(context, "%.*s", (int)features.length, features.bytes) : NULL;
}

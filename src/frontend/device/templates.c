// templates.c: finds the instances of a file's function templates, and names those of kernels.
//
// C++ cannot parse a launch, and libclang does not show an explicit instantiation. So a file with a
// kernel template is read again, with both as plain uses that take up the same room:
//
//   k<float><<<grid, block>>>(x);                 =>     k<float>                 (x);
//   template __global__ void k<float>(float *);   =>     static_assert((void(*)(float *))k<float>);
#include "frontend/device/device.h"

#include <ctype.h>
#include <string.h>

// ---- Uses that Clang can see ----

typedef struct {
    Text text;
    TokenList tokens;
    bool has_changed;
} Rewriting;

// Keeps the lines as they are, in a macro too. Does nothing if the replacement would not fit.
static void overwrite(Rewriting *file, int first, int last, const char *replacement) {
    char *start = file->text.bytes + file->tokens.items[first].span.start;
    char *end = file->text.bytes + file->tokens.items[last].span.end;
    Text breaks = {.context = file->text.context};
    for (const char *at = start; at < end; at++)
        if (*at == '\n')
            text_append(&breaks, at[at[-1] == '\r' ? -2 : -1] == '\\' ? "\\\n" : "\n");
    const char *whole = format(file->text.context, "%s%s", replacement, text_string(&breaks));
    size_t length = strlen(whole), room = (size_t)(end - start);
    if (length > room)
        return;
    memset(start, ' ', room);
    memcpy(start, whole, length); // NOLINT(bugprone-not-null-terminated-result)
    file->has_changed = true;
}

static void hide_geometry(Rewriting *file, int start) {
    TokenList tokens = file->tokens;
    for (int i = start; i < tokens.count && !is_token(tokens, i, ";"); i++) {
        if (is_token(tokens, i, ">>") && is_token(tokens, i + 1, ">") &&
            is_token(tokens, i + 2, "(")) {
            overwrite(file, start, i + 1, "");
            return;
        }
    }
}

static const char *joined(Context *context, TokenList tokens) {
    Text text = {.context = context};
    for (int i = 0; i < tokens.count; i++) {
        bool is_apart = i > 0 && tokens.items[i - 1].span.end < tokens.items[i].span.start &&
                        !is_token(tokens, i - 1, ",");
        text_format(&text, "%s%s", is_apart ? " " : "", tokens.items[i].text);
    }
    return text_string(&text);
}

static void take_address(Rewriting *file, int start) {
    Context *context = file->text.context;
    TokenList tokens = file->tokens;
    int name = start + 3, open = name;
    while (open < tokens.count && !is_token(tokens, open, "("))
        open++;
    int end = skip_parentheses(tokens, open);
    if (end > open && end <= tokens.count)
        overwrite(file, start, end - 1,
                  format(context, "static_assert((void(*)%s)%s)",
                         joined(context, tokens_between(tokens, open, end)),
                         joined(context, tokens_between(tokens, name, open))));
}

static bool starts_instantiation(TokenList tokens, int i) {
    return is_token(tokens, i, "template") && !is_token(tokens, i - 1, "extern") &&
           ((is_token(tokens, i + 1, "__global__") && is_token(tokens, i + 2, "void")) ||
            (is_token(tokens, i + 1, "void") && is_token(tokens, i + 2, "__global__")));
}

static bool is_kernel_template(Context *context, CXCursor cursor) {
    return cursor.kind == CXCursor_FunctionTemplate && !cursor_is_in_system_header(cursor) &&
           is_kernel_declaration(context, cursor);
}

bool has_kernel_template(Context *context, const Unit *unit) {
    FOR_EACH (const CXCursor, declaration, unit->declarations)
        if (is_kernel_template(context, *declaration))
            return true;
    return false;
}

const char *with_instances_shown(Context *context, const Unit *unit, CXFile file) {
    Rewriting rewriting = {{.context = context}, read_tokens(context, unit->tree, file), false};
    size_t size = 0;
    const char *contents = clang_getFileContents(unit->tree, file, &size);
    text_append_bytes(&rewriting.text, contents, size);
    TokenList tokens = rewriting.tokens;
    for (int i = 0; i < tokens.count; i++)
        if (is_token(tokens, i, "<<") && is_token(tokens, i + 1, "<"))
            hide_geometry(&rewriting, i);
        else if (starts_instantiation(tokens, i))
            take_address(&rewriting, i);
    return rewriting.has_changed ? text_string(&rewriting.text) : NULL;
}

// ---- Instances ----

CXCursor instance_definition(CXCursor function) {
    return clang_isInvalidDeclaration(function) ? function : clang_getCursorDefinition(function);
}

// An explicit specialisation has a body of its own, which ends elsewhere.
CXCursor template_of(CXCursor function) {
    CXCursor pattern = clang_getCursorDefinition(clang_getSpecializedCursorTemplate(function));
    CXCursor definition = instance_definition(function);
    bool is_instance = definition.kind == CXCursor_FunctionDecl &&
                       pattern.kind == CXCursor_FunctionTemplate &&
                       !cursor_is_in_system_header(pattern) &&
                       (clang_isInvalidDeclaration(definition) ||
                        cursor_span(definition).end == cursor_span(pattern).end);
    return is_instance ? pattern : clang_getNullCursor();
}

// The host's own templates may lead to more.
static void add_instances(Context *context, CursorList *instances, CXCursor code) {
    CursorList names = cursor_descendants(context, code, CXCursor_DeclRefExpr);
    FOR_EACH (const CXCursor, name, names) {
        CXCursor function = instance_definition(clang_getCursorReferenced(*name));
        if (!clang_Cursor_isNull(template_of(function)) &&
            cursor_list_add(context, instances, function))
            add_instances(context, instances, function);
    }
}

CursorList find_instances(Context *context, const Unit *unit) {
    CursorList instances = {0};
    if (!has_kernel_template(context, unit))
        return instances;
    FOR_EACH (const CXCursor, declaration, unit->declarations)
        if (clang_isDeclaration(declaration->kind) && cursor_is_from_user(*declaration))
            add_instances(context, &instances, *declaration);
    return instances;
}

CursorList instances_of(Context *context, CursorList instances, CXCursor pattern) {
    CursorList own = {0};
    FOR_EACH (const CXCursor, instance, instances)
        if (clang_equalCursors(template_of(*instance), clang_getCursorDefinition(pattern)))
            PUSH(context, own, *instance);
    return own;
}

// libclang gives `true` as -1. A template's first children are its parameters.
static const char *integer_text(Context *context, CXCursor instance, unsigned position) {
    long long value = clang_Cursor_getTemplateArgumentValue(instance, position);
    CursorList children = cursor_children(context, template_of(instance));
    FOR_EACH (const CXCursor, child, children)
        if (!clang_isAttribute(child->kind) && position-- == 0 &&
            cursor_type(*child).kind == CXType_Bool)
            return value ? "true" : "false";
    return format(context, "%lld", value);
}

static const char *argument_text(Context *context, CXCursor instance, unsigned position) {
    switch (clang_Cursor_getTemplateArgumentKind(instance, position)) {
    case CXTemplateArgumentKind_Type:
        return type_spelling(context, clang_Cursor_getTemplateArgumentType(instance, position));
    case CXTemplateArgumentKind_Integral:
        return integer_text(context, instance, position);
    default:
        return "";
    }
}

const char *instance_name(Context *context, CXCursor instance) {
    Text name = {.context = context};
    text_append(&name, cursor_name(context, instance));
    for (int i = 0; i < clang_Cursor_getNumTemplateArguments(instance); i++) {
        const char *text = argument_text(context, instance, (unsigned)i);
        if (is_word_in(text, "_Float16 __bf16"))
            text = strcmp(text, "__bf16") == 0 ? "bfloat16" : "half";
        for (const char *at = text; *at; at++) {
            bool starts_word = at == text || !isalnum((unsigned char)at[-1]);
            if (*at == '-')
                text_append(&name, "_minus");
            else if (isalnum((unsigned char)*at))
                text_format(&name, "%s%c", starts_word ? "_" : "", *at);
        }
    }
    return text_string(&name);
}

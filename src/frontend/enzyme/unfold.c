// unfold.c: takes one step of the preprocessor's, so that a name comes to stand in the text itself.
#include "frontend/enzyme/rewriting.h"

int token_at(const Round *round, int offset) {
    int low = 0, high = round->tokens.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (round->tokens.items[middle].span.start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_in_own_text(const Round *round, CXCursor cursor, enum CXCursorKind kind) {
    return cursor.kind == kind && is_same_file(cursor_file(cursor), round->unit->file);
}

CXCursor invocation_at(const Round *round, int offset, Span range, Nesting nesting) {
    CXCursor found = clang_getNullCursor();
    FOR_EACH (const CXCursor, cursor, round->unit->declarations) {
        if (!is_in_own_text(round, *cursor, CXCursor_MacroExpansion))
            continue;
        Span span = cursor_span(*cursor);
        if (span_holds(span, offset) && span_holds(range, span.start) &&
            (clang_Cursor_isNull(found) ||
             (span.start > cursor_span(found).start) == (nesting == INNERMOST)))
            found = *cursor;
    }
    return found;
}

// ---- Macros ----

typedef struct {
    const char *parameter;
    TokenList tokens;
} MacroArgument;

typedef struct {
    Context *context;
    const char *name;
    TokenList definition; // From its name on.
    MacroHead head;
    ARRAY(MacroArgument) arguments;
    bool lacks_rest; // The macro is variadic, and is given no variable arguments.
    Text text;
} Substitution;

static bool follows_space(TokenList tokens, int position) {
    return position > 0 && tokens.items[position - 1].span.end < tokens.items[position].span.start;
}

// The last parameter takes all the arguments that are left.
static void read_arguments(Substitution *substitution, TokenList invocation) {
    StringList parameters = substitution->head.parameters;
    int start = 2, closing = invocation.count - 1;
    for (int i = 0; i < parameters.count; i++) {
        int end = i == parameters.count - 1 ? closing : skip_argument(invocation, start, closing);
        PUSH(substitution->context, substitution->arguments,
             ((MacroArgument){parameters.items[i], tokens_between(invocation, start, end)}));
        substitution->lacks_rest = substitution->head.is_variadic && start >= end;
        start = end + 1;
    }
}

static const MacroArgument *argument_at(const Substitution *substitution, int position) {
    FOR_EACH (const MacroArgument, argument, substitution->arguments)
        if (is_token(substitution->definition, position, argument->parameter))
            return argument;
    return NULL;
}

static void write_argument(Text *out, TokenList tokens, bool is_quoted) {
    text_append(out, is_quoted ? "\"" : "");
    for (int i = 0; i < tokens.count; i++) {
        text_append(out, follows_space(tokens, i) ? " " : "");
        for (const char *at = tokens.items[i].text; *at; at++)
            text_format(out, is_quoted && strchr("\"\\", *at) ? "\\%c" : "%c", *at);
    }
    text_append(out, is_quoted ? "\"" : "");
}

// As in `, ## __VA_ARGS__`.
static bool is_dropped_comma(const Substitution *substitution, int position) {
    return is_token(substitution->definition, position, ",") &&
           is_token(substitution->definition, position + 1, "##") && substitution->lacks_rest &&
           argument_at(substitution, position + 2) == &LAST(substitution->arguments);
}

// An argument must not run into the token beside it, as `-x` would with `-1`.
static bool needs_space(const Substitution *substitution, int position) {
    TokenList tokens = substitution->definition;
    if (is_token(tokens, position - 1, "##") || position == substitution->head.body)
        return false;
    bool is_beside_argument =
        argument_at(substitution, position) || argument_at(substitution, position - 1);
    return follows_space(tokens, position) ||
           (is_beside_argument && !strchr("([", *tokens.items[position - 1].text) &&
            !strchr("()[],;", *tokens.items[position].text));
}

static void write_body(Substitution *substitution, int start, int end);

// Writes `__VA_OPT__(...)`, and gives the position of its last token.
static int write_optional(Substitution *substitution, int position) {
    int end = skip_parentheses(substitution->definition, position + 1) - 1;
    if (!substitution->lacks_rest)
        write_body(substitution, position + 2, end);
    return end;
}

// In parentheses, a macro's own name is still not expanded again.
static void write_body(Substitution *substitution, int start, int end) {
    TokenList tokens = substitution->definition;
    Text *out = &substitution->text;
    for (int i = start; i < end; i++) {
        if (is_token(tokens, i, "##") || is_dropped_comma(substitution, i))
            continue;
        text_append(out, needs_space(substitution, i) ? " " : "");
        bool is_quoted = is_token(tokens, i, "#") && argument_at(substitution, i + 1);
        const MacroArgument *argument = argument_at(substitution, i += is_quoted);
        if (argument)
            write_argument(out, argument->tokens, is_quoted);
        else if (is_token(tokens, i, "__VA_OPT__"))
            i = write_optional(substitution, i);
        else
            text_format(out, is_token(tokens, i, substitution->name) ? "(%s)" : "%s",
                        tokens.items[i].text);
    }
}

// A space keeps the body from running into an operator, as `-` would into `-1`.
static const char *gap_at(const Round *round, int offset) {
    char neighbour = round->splice.file->contents[offset];
    return strchr("()[],;\n\t ", neighbour) ? "" : " ";
}

void unfold_macro(Round *round, CXCursor invocation) {
    Context *context = round->context;
    CXCursor definition = clang_getCursorReferenced(invocation);
    if (definition.kind != CXCursor_MacroDefinition ||
        !cursor_list_add(round->context, &round->unfolded, invocation))
        return;
    Span span = cursor_span(invocation);
    TokenList tokens =
        tokens_between(round->tokens, token_at(round, span.start), token_at(round, span.end));
    Substitution substitution = {.context = context,
                                 .name = tokens.items[0].text,
                                 .definition = macro_tokens(context, definition),
                                 .text = {.context = context}};
    substitution.head = read_macro_head(context, substitution.definition);
    read_arguments(&substitution, tokens);
    write_body(&substitution, substitution.head.body, substitution.definition.count);
    splice_replace(&round->splice, span,
                   format(context, "%s%s%s", gap_at(round, span.start - 1),
                          text_string(&substitution.text), gap_at(round, span.end)));
}

// ---- Headers ----

const char *line_marker_at(const Round *round, int offset) {
    CXString name;
    unsigned line = 0;
    clang_getPresumedLocation(
        clang_getLocationForOffset(round->unit->tree, round->unit->file, (unsigned)offset), &name,
        &line, NULL);
    Text marker = {.context = round->context};
    append_line_marker(&marker, (int)line, take_string(round->context, name));
    return text_string(&marker);
}

// A header finds its neighbours by their bare names, which the text that takes it in would not.
static void redirect_includes(const Round *round, CXCursor directive, Splice *header) {
    Context *context = round->context;
    CXFile file = clang_getIncludedFile(directive);
    const char *spelled = cursor_name(context, directive), *path = file_path(context, file);
    bool is_angled = round->splice.file->contents[cursor_span(directive).end - 1] == '>';
    FOR_EACH (const CXCursor, inner, round->unit->declarations) {
        if (inner->kind != CXCursor_InclusionDirective || !is_same_file(cursor_file(*inner), file))
            continue;
        const char *name = cursor_name(context, *inner);
        const char *beside = format(context, "%s%s", folder_prefix(context, path), name);
        if (strcmp(file_path(context, clang_getIncludedFile(*inner)), beside) == 0)
            splice_replace(header, cursor_span(*inner),
                           format(context, is_angled ? "#include <%s%s>" : "#include \"%s%s\"",
                                  folder_prefix(context, spelled), name));
    }
}

// Gives the guard that stands in for the header's `#pragma once`, which is dropped; or null.
static const char *replace_pragma_once(Context *context, TokenList tokens, Splice *header) {
    for (int i = 2; i < tokens.count; i++) {
        if (!follows_directive(tokens, i, "pragma") || !is_token(tokens, i, "once"))
            continue;
        splice_replace(header, (Span){tokens.items[i - 2].span.start, tokens.items[i].span.end},
                       "");
        unsigned digest = 0;
        HASH_VALUE(header->file->contents, header->file->size, digest);
        return format(context, "ADC_INCLUDED_%08X", digest);
    }
    return NULL;
}

static bool leads_to(const Round *round, CXFile header, CXFile file, int depth) {
    enum { DEEPEST_INCLUSION = 8 };
    if (is_same_file(header, file))
        return true;
    FOR_EACH (const CXCursor, inner, round->unit->declarations)
        if (inner->kind == CXCursor_InclusionDirective && depth < DEEPEST_INCLUSION &&
            is_same_file(clang_getIncludedFile(*inner), file) &&
            leads_to(round, header, cursor_file(*inner), depth + 1))
            return true;
    return false;
}

// Compilers let a header define what is never used, and would not let the file itself.
static const char *header_text(const Round *round, CXCursor directive) {
    Context *context = round->context;
    CXTranslationUnit tree = round->unit->tree;
    CXFile file = clang_getIncludedFile(directive);
    Splice header = {.context = context,
                     .file = file_source(&round->embedding->program->files, tree, file)};
    redirect_includes(round, directive, &header);
    const char *guard = replace_pragma_once(context, read_tokens(context, tree, file), &header);
    Text text = {.context = context};
    text_append(&text, "#pragma GCC diagnostic push\n"
                       "#pragma GCC diagnostic ignored \"-Wunused-function\"\n"
                       "#pragma GCC diagnostic ignored \"-Wunused-const-variable\"\n");
    splice_write(&header, &text);
    text_append(&text, "#pragma GCC diagnostic pop\n");
    if (!guard)
        return text_string(&text);
    return format(context, "#ifndef %s\n#define %s\n%s#endif\n", guard, guard, text_string(&text));
}

// Every way to the file is unfolded, so that none reads the original.
void unfold_include(Round *round, CXFile file) {
    FOR_EACH (const CXCursor, directive, round->unit->declarations) {
        if (!is_in_own_text(round, *directive, CXCursor_InclusionDirective) ||
            !leads_to(round, clang_getIncludedFile(*directive), file, 0) ||
            !cursor_list_add(round->context, &round->unfolded, *directive))
            continue;
        Span span = cursor_span(*directive);
        splice_replace(&round->splice, span,
                       format(round->context, "%s%s", header_text(round, *directive),
                              line_marker_at(round, span.start)));
    }
}

// tokens.c: source text as tokens, whether or not the preprocessor skips it.
#include "frontend/clang/tokens.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    CXTranslationUnit tree;
    CXToken *items;
    unsigned count;
} ClangTokens;

static void dispose_tokens(void *resource) {
    const ClangTokens *tokens = resource;
    clang_disposeTokens(tokens->tree, tokens->items, tokens->count);
}

static TokenList tokenize(Context *context, CXTranslationUnit tree, CXSourceRange range) {
    TokenList list = {0};
    ClangTokens *tokens = NEW(context, ClangTokens);
    tokens->tree = tree;
    clang_tokenize(tree, range, &tokens->items, &tokens->count);
    context_defer(context, dispose_tokens, tokens);
    for (unsigned i = 0; i < tokens->count; i++) {
        if (clang_getTokenKind(tokens->items[i]) == CXToken_Comment)
            continue;
        Token token = {take_string(context, clang_getTokenSpelling(tree, tokens->items[i])),
                       range_span(clang_getTokenExtent(tree, tokens->items[i]))};
        PUSH(context, list, token);
    }
    dispose_tokens(tokens);
    *tokens = (ClangTokens){0};
    return list;
}

TokenList tokens_in(Context *context, CXTranslationUnit tree, CXFile file, Span span) {
    CXSourceLocation start = clang_getLocationForOffset(tree, file, (unsigned)span.start);
    CXSourceLocation end = clang_getLocationForOffset(tree, file, (unsigned)span.end);
    return tokenize(context, tree, clang_getRange(start, end));
}

TokenList read_tokens(Context *context, CXTranslationUnit tree, CXFile file) {
    size_t size = 0;
    clang_getFileContents(tree, file, &size);
    return tokens_in(context, tree, file, (Span){0, (int)size});
}

static void dispose_ranges(void *ranges) { clang_disposeSourceRangeList(ranges); }

SpanList untaken_branches(Context *context, CXTranslationUnit tree, CXFile file) {
    CXSourceRangeList *ranges = clang_getSkippedRanges(tree, file);
    context_defer(context, dispose_ranges, ranges);
    SpanList spans = {0};
    for (unsigned i = 0; i < ranges->count; i++)
        PUSH(context, spans, range_span(ranges->ranges[i]));
    return spans;
}

bool spans_hold(SpanList spans, int offset) {
    FOR_EACH (const Span, span, spans)
        if (span_holds(*span, offset))
            return true;
    return false;
}

TokenList cursor_tokens(Context *context, CXCursor cursor) {
    return tokens_in(context, clang_Cursor_getTranslationUnit(cursor), cursor_file(cursor),
                     cursor_span(cursor));
}

// A definition is the one kind of cursor whose extent can be tokenised.
TokenList macro_tokens(Context *context, CXCursor definition) {
    return tokenize(context, clang_Cursor_getTranslationUnit(definition),
                    clang_getCursorExtent(definition));
}

// ---- Searching ----

TokenList tokens_between(TokenList tokens, int start, int end) {
    return start < end ? (TokenList){.items = tokens.items + start, .count = end - start}
                       : (TokenList){0};
}

bool is_token(TokenList tokens, int position, const char *text) {
    return position >= 0 && position < tokens.count &&
           strcmp(tokens.items[position].text, text) == 0;
}

bool has_token(TokenList tokens, const char *text) {
    for (int i = 0; i < tokens.count; i++)
        if (is_token(tokens, i, text))
            return true;
    return false;
}

bool follows_directive(TokenList tokens, int position, const char *directive) {
    return is_token(tokens, position - 2, "#") && is_token(tokens, position - 1, directive);
}

int nesting_change(TokenList tokens, int position) {
    return is_token(tokens, position, "(") - is_token(tokens, position, ")");
}

int skip_parentheses(TokenList tokens, int position) {
    if (!is_token(tokens, position, "("))
        return position;
    for (int depth = 1; depth > 0 && position + 1 < tokens.count;)
        depth += nesting_change(tokens, ++position);
    return position + 1;
}

int skip_argument(TokenList tokens, int position, int end) {
    while (position < end && !is_token(tokens, position, ","))
        position =
            is_token(tokens, position, "(") ? skip_parentheses(tokens, position) : position + 1;
    return position;
}

// A backslash at the end of a line continues it.
int skip_line(TokenList tokens, int position, const char *contents) {
    while (++position < tokens.count)
        for (int i = tokens.items[position - 1].span.end; i < tokens.items[position].span.start;
             i++)
            if (contents[i] == '\n' && contents[i - 1 - (contents[i - 1] == '\r')] != '\\')
                return position;
    return position;
}

// A macro has parameters only if no space follows its name.
MacroHead read_macro_head(Context *context, TokenList definition) {
    if (!is_token(definition, 1, "(") ||
        definition.items[1].span.start != definition.items[0].span.end)
        return (MacroHead){.body = 1};
    MacroHead head = {.body = skip_parentheses(definition, 1)};
    head.is_variadic = is_token(definition, head.body - 2, "...");
    for (int i = 2; i < head.body - 1; i += 2)
        PUSH(context, head.parameters,
             is_token(definition, i, "...") ? "__VA_ARGS__" : definition.items[i].text);
    return head;
}

// ---- Plain text ----

int word_length(const char *text) {
    const char *end = text;
    while (isalnum((unsigned char)*end) || *end == '_' || *end == '$' || *end & 0x80)
        end++;
    return (int)(end - text);
}

const char *skip_token(const char *text) {
    const char *end = text + 1;
    if (*text == '#')
        return text + strcspn(text, "\n");
    if (*text == '"' || *text == '\'') {
        while (*end && *end != *text)
            end += *end == '\\' && end[1] ? 2 : 1;
        return *end ? end + 1 : end;
    }
    return word_length(text) ? text + word_length(text) : end;
}

const char *find_outer(const char *text, const char *stops) {
    for (int depth = 0; *text; text = skip_token(text)) {
        if (depth == 0 && strchr(stops, *text))
            break;
        depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
        if (depth < 0)
            break;
    }
    return text;
}

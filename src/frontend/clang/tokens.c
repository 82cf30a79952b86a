// tokens.c: the tokens of a stretch of source text, whether or not the preprocessor skips them.
#include "frontend/clang/tokens.h"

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

TokenList cursor_tokens(Context *context, CXCursor cursor) {
    return tokens_in(context, clang_Cursor_getTranslationUnit(cursor), cursor_file(cursor),
                     cursor_span(cursor));
}

// A definition is the one kind of cursor whose extent can be tokenised.
TokenList macro_tokens(Context *context, CXCursor definition) {
    return tokenize(context, clang_Cursor_getTranslationUnit(definition),
                    clang_getCursorExtent(definition));
}

// tokens.h: source text as tokens, whether or not the preprocessor skips it.
#ifndef ADC_FRONTEND_CLANG_TOKENS_H
#define ADC_FRONTEND_CLANG_TOKENS_H

#include "frontend/clang/cursor.h"

typedef struct {
    const char *text;
    Span span;
} Token;

typedef ARRAY(Token) TokenList;

// These leave out the comments.
TokenList tokens_in(Context *context, CXTranslationUnit tree, CXFile file, Span span);
TokenList read_tokens(Context *context, CXTranslationUnit tree, CXFile file);
TokenList cursor_tokens(Context *context, CXCursor cursor);    // As the file has them.
TokenList macro_tokens(Context *context, CXCursor definition); // From its name on.

typedef ARRAY(Span) SpanList;

// The branches of #if that the preprocessor passed over, when it first read the file.
SpanList untaken_branches(Context *context, CXTranslationUnit tree, CXFile file);
bool spans_hold(SpanList spans, int offset);

// ---- Searching. A position outside the list matches nothing. ----

TokenList tokens_between(TokenList tokens, int start, int end);
bool is_token(TokenList tokens, int position, const char *text);
bool has_token(TokenList tokens, const char *text);
// Whether the token is the operand of a directive, as `once` is of `#pragma once`.
bool follows_directive(TokenList tokens, int position, const char *directive);
int nesting_change(TokenList tokens, int position); // 1 at `(`, -1 at `)`, and otherwise 0.

// Each gives the position after what starts at `position`.
int skip_parentheses(TokenList tokens, int position);       // Stays there if none open.
int skip_argument(TokenList tokens, int position, int end); // Stops at its comma, or at `end`.
int skip_line(TokenList tokens, int position, const char *contents); // Given the file's text.

// What stands between the name of a macro and its body.
typedef struct {
    StringList parameters;
    bool is_variadic;
    int body; // The position of its first token.
} MacroHead;

MacroHead read_macro_head(Context *context, TokenList definition); // From its name on.

// ---- Text that libclang cannot cut into tokens, such as what it prints ----

int word_length(const char *text); // Of the identifier or the number that it starts with.
// Gives the text after one word, literal, directive or other character.
const char *skip_token(const char *text);
// The first of `stops` that is not within brackets, or else the first unmatched closing bracket.
const char *find_outer(const char *text, const char *stops);

#endif

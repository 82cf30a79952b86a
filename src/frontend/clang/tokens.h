// tokens.h: the tokens of a stretch of source text, whether or not the preprocessor skips them.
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

#endif

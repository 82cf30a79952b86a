// rewriting.h: one round of edits to the user's joined text, which has just been parsed.
#ifndef ADC_FRONTEND_ENZYME_REWRITING_H
#define ADC_FRONTEND_ENZYME_REWRITING_H

#include "frontend/embed/embedding.h"

typedef struct {
    Embedding *embedding;
    Context *context;
    Unit *unit;
    TokenList tokens;
    Splice splice;
    CursorList unfolded; // The macro invocations and the #includes that this round replaces.
} Round;

// ---- unfold.c ----

typedef enum { INNERMOST, OUTERMOST } Nesting;

// The invocation of a macro in the text that holds `offset` and starts within `range`; or a null
// cursor.
CXCursor invocation_at(const Round *round, int offset, Span range, Nesting nesting);
// The position of the first token that starts at `offset` or after it.
int token_at(const Round *round, int offset);

// Puts the macro's body in place of its invocation. Macros within either stay as they are.
void unfold_macro(Round *round, CXCursor invocation);
// Puts the text of a header in place of the #include that leads to `file`.
void unfold_include(Round *round, CXFile file);

// A #line that has the text at `offset` keep its place.
const char *line_marker_at(const Round *round, int offset);

#endif

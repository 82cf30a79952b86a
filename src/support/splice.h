// splice.h: copies a user's file with some of its text changed, keeping its line numbers.
#ifndef ADC_SUPPORT_SPLICE_H
#define ADC_SUPPORT_SPLICE_H

#include "support/array.h"
#include "support/diagnostic.h"

// Offsets of bytes: the first, and the one after the last.
typedef struct {
    int start, end;
} Span;

typedef struct Edit Edit;

// Start one with its first two members. A file with no path gets no #line.
typedef struct {
    Context *context;
    const SourceFile *file;
    bool keeps_folder; // A #line has the whole of a relative path, and not only its base name.
    ARRAY(Edit *) edits;
} Splice;

static inline bool span_holds(Span span, int offset) {
    return span.start <= offset && offset < span.end;
}

int splice_start(const Splice *splice); // After any byte order mark.

// Line breaks in `text` must be followed by a #line. Of replacements that overlap, the one that
// starts first is made, or else the one that was asked for first.
void splice_replace(Splice *splice, Span span, const char *text);
// Puts whole lines between two tokens, after any that are already there.
void splice_insert(Splice *splice, int offset, const char *lines);
// Removes the span, and gives it with its edits as whole lines that can be inserted elsewhere.
const char *splice_take(Splice *splice, Span span);

// Appends the file as whole lines, after a #line.
void splice_write(Splice *splice, Text *out);
void append_line_marker(Text *out, int line, const char *name);
// Appends C text with plain line ends.
void append_source(Text *out, const char *bytes, Span span);

#endif

// layout.h: breaks C text into lines, and writes comments.
//
// Text to be laid out marks its groups and the spaces where a line may end. A line that follows a
// break starts under the first character of the innermost group.
#ifndef ADC_EMIT_LAYOUT_H
#define ADC_EMIT_LAYOUT_H

#include "support/array.h"
#include "support/text.h"

#define OPEN "\1"
#define CLOSE "\2"
#define BREAK "\3"

enum { LINE_WIDTH = 100, INDENT_WIDTH = 4 };

// Appends marked text as one or more whole lines, at `depth` levels of indentation.
void layout_line(Text *out, int depth, const char *marked);
void layout_format(Text *out, int depth, const char *pattern, ...) PRINTF_LIKE(3, 4);
const char *laid_out(Context *context, const char *marked); // The lines, with no indentation.

// Leaves one blank line after any lines that the text has.
void start_paragraph(Text *out);

// The items as one group, with commas between them.
const char *layout_list(Context *context, StringList items);

// Appends any text as a block comment, keeping its line breaks.
void layout_comment(Text *out, const char *comment);

#endif

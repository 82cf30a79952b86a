// layout.c: fills lines greedily, ending one only where the next piece would not fit.
#include "emit/layout.h"

#include <string.h>

// A group that starts right of ALIGNMENT_LIMIT hangs from the one around it instead.
enum { ALIGNMENT_LIMIT = 56, HANGING_INDENT = 4 };

typedef struct {
    Text *out;
    int column;
} OutputLine;

static void start_line(OutputLine *line, int column) {
    text_format(line->out, "%*s", column, "");
    line->column = column;
}

// The width up to the next break that is not within a group of its own.
static int piece_width(const char *marked) {
    int width = 0;
    for (int depth = 0; *marked && width <= LINE_WIDTH; marked++) {
        if (*marked == *OPEN)
            depth++;
        else if (*marked == *CLOSE)
            depth--;
        else if (*marked == *BREAK && depth <= 0)
            break;
        else
            width++;
    }
    return width;
}

// Returns what follows the group's end.
static const char *fill_group(OutputLine *line, const char *marked, int margin) {
    while (*marked && *marked != *CLOSE) {
        char next = *marked++;
        if (next == *OPEN) {
            bool hangs = line->column > ALIGNMENT_LIMIT;
            marked = fill_group(line, marked, hangs ? margin + HANGING_INDENT : line->column);
        } else if (next == *BREAK && line->column + 1 + piece_width(marked) > LINE_WIDTH) {
            text_append(line->out, "\n");
            start_line(line, margin);
        } else {
            size_t plain = strcspn(marked, OPEN BREAK CLOSE);
            text_append_bytes(line->out, next == *BREAK ? " " : &next, 1);
            text_append_bytes(line->out, marked, plain);
            line->column += 1 + (int)plain;
            marked += plain;
        }
    }
    return *marked ? marked + 1 : marked;
}

void layout_line(Text *out, int depth, const char *marked) {
    OutputLine line = {.out = out};
    start_line(&line, depth * INDENT_WIDTH);
    fill_group(&line, marked, line.column + HANGING_INDENT);
    text_append(out, "\n");
}

void layout_format(Text *out, int depth, const char *pattern, ...) {
    Text marked = {.context = scratch_open(out->context)};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&marked, pattern, arguments);
    va_end(arguments);
    layout_line(out, depth, text_string(&marked));
    scratch_close(marked.context);
}

const char *laid_out(Context *context, const char *marked) {
    Text text = {.context = context};
    layout_line(&text, 0, marked);
    return text_string(&text);
}

void start_paragraph(Text *out) {
    if (out->length > 1 && out->bytes[out->length - 2] != '\n')
        text_append(out, "\n");
}

const char *layout_list(Context *context, StringList items) {
    Text text = {.context = context};
    for (int i = 0; i < items.count; i++)
        text_format(&text, "%s%s", i ? "," BREAK : "", items.items[i]);
    return format(context, OPEN "%s" CLOSE, text_string(&text));
}

// Whether the two would open or close a comment, start a trigraph or join lines.
static bool is_special_pair(char first, char second) {
    return (first == '*' && second == '/') || (first == '/' && second == '*') ||
           (first == '?' && second == '?');
}

static void append_comment_text(Text *out, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        bool is_control = (unsigned char)text[i] < ' ';
        text_append_bytes(out, is_control ? " " : &text[i], 1);
        if (i + 1 < length && is_special_pair(text[i], text[i + 1]))
            text_append(out, " ");
    }
    if (length && text[length - 1] == '\\')
        text_append(out, ".");
}

// The length of the text's first line, cut at a space if it is too long.
static size_t comment_line_length(const char *text) {
    const size_t width = LINE_WIDTH - strlen("/*  */");
    size_t length = strcspn(text, "\n");
    for (size_t end = width; length > width && end > 0; end--)
        if (text[end] == ' ')
            return end;
    return length;
}

void layout_comment(Text *out, const char *comment) {
    const char *opening = "/*";
    do {
        size_t length = comment_line_length(comment);
        text_format(out, "%s%s", opening, length ? " " : "");
        append_comment_text(out, comment, length);
        comment += length + (comment[length] != '\0');
        opening = "\n *";
    } while (*comment);
    text_append(out, " */\n");
}

// splice.c: copies a user's file with some of its text changed, keeping its line numbers.
#include "support/splice.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct Edit {
    Span span; // Empty for an insertion.
    const char *text;
    int sequence;
    bool is_taken;
};

// ---- Lines ----

static bool ends_line(const char *at) { return *at == '\n' || (*at == '\r' && at[1] != '\n'); }

static int count_lines(const char *bytes, Span span) {
    int count = 0;
    for (int i = span.start; i < span.end; i++)
        count += ends_line(bytes + i);
    return count;
}

// Compilers take a null character for a space.
void append_source(Text *out, const char *bytes, Span span) {
    for (const char *at = bytes + span.start; at < bytes + span.end; at++) {
        if (ends_line(at))
            text_append(out, "\n");
        else if (*at != '\r')
            text_append_bytes(out, *at ? at : " ", 1);
    }
}

static void finish_line(Text *out) {
    if (out->length && out->bytes[out->length - 1] != '\n')
        text_append(out, "\n");
}

void append_line_marker(Text *out, int line, const char *name) {
    text_format(out, "#line %d \"", line);
    for (const char *at = name; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        text_format(out, byte < 127 && isprint(byte) && !strchr("\"\\?", byte) ? "%c" : "\\%03o",
                    byte);
    }
    text_append(out, "\"\n");
}

static void write_line_marker(const Splice *splice, Text *out, int offset) {
    const char *path = splice->file->path;
    if (path)
        append_line_marker(out, 1 + count_lines(splice->file->contents, (Span){0, offset}),
                           splice->keeps_folder && *path != '/' ? path : base_name(path));
}

// ---- Edits ----

static bool is_insertion(const Edit *edit) { return edit->span.start == edit->span.end; }

void splice_replace(Splice *splice, Span span, const char *text) {
    Edit *edit = NEW(splice->context, Edit);
    *edit = (Edit){.span = span, .text = text, .sequence = splice->edits.count};
    PUSH(splice->context, splice->edits, edit);
}

void splice_insert(Splice *splice, int offset, const char *lines) {
    FOR_EACH (Edit *, edit, splice->edits) {
        if (is_insertion(*edit) && (*edit)->span.start == offset && !(*edit)->is_taken) {
            (*edit)->text = format(splice->context, "%s%s", (*edit)->text, lines);
            return;
        }
    }
    if (*lines)
        splice_replace(splice, (Span){offset, offset}, lines);
}

static int compare_edits(const void *first, const void *second) {
    const Edit *a = *(Edit *const *)first, *b = *(Edit *const *)second;
    if (a->span.start != b->span.start)
        return a->span.start - b->span.start;
    if (is_insertion(a) != is_insertion(b))
        return is_insertion(b) - is_insertion(a);
    return a->sequence - b->sequence;
}

static void write_edit(const Splice *splice, Text *out, const Edit *edit) {
    if (is_insertion(edit))
        finish_line(out);
    text_append(out, edit->text);
    if (is_insertion(edit))
        write_line_marker(splice, out, edit->span.end);
    for (int i = count_lines(splice->file->contents, edit->span); i > 0; i--)
        text_append(out, "\n");
}

static bool is_inside(const Edit *edit, Span span) {
    return !edit->is_taken && span_holds(span, edit->span.start) && edit->span.end > span.start;
}

// Makes the edits that are inside `edited`, which are then taken.
static void write_span(Splice *splice, Text *out, Span span, Span edited) {
    if (splice->edits.count)
        qsort((void *)splice->edits.items, (size_t)splice->edits.count, sizeof(Edit *),
              compare_edits);
    write_line_marker(splice, out, span.start);
    FOR_EACH (Edit *, item, splice->edits) {
        Edit *edit = *item;
        if (!is_inside(edit, edited))
            continue;
        edit->is_taken = true;
        if (edit->span.start < span.start)
            continue;
        append_source(out, splice->file->contents, (Span){span.start, edit->span.start});
        write_edit(splice, out, edit);
        span.start = edit->span.end;
    }
    append_source(out, splice->file->contents, span);
    finish_line(out);
}

const char *splice_take(Splice *splice, Span span) {
    Text taken = {.context = splice->context};
    write_span(splice, &taken, span, span);
    const char *bytes = splice->file->contents;
    while (span.start > 0 && isblank((unsigned char)bytes[span.start - 1]) &&
           strchr("\r\n", bytes[span.end]))
        span.start--; // No line is left ending in spaces.
    splice_replace(splice, span, "");
    return text_string(&taken);
}

int splice_start(const Splice *splice) {
    static const char mark[] = "\xEF\xBB\xBF";
    return has_prefix(splice->file->contents, mark) ? (int)strlen(mark) : 0;
}

void splice_write(Splice *splice, Text *out) {
    int end = (int)splice->file->size;
    write_span(splice, out, (Span){splice_start(splice), end}, (Span){-1, end + 1});
    if (splice->file->path)
        text_append(out, "\n"); // A final backslash joins this line.
}

// depfile.c: writes the rules that tell Make and Ninja when to run adc again.
#include "cli/cli.h"

#include "support/diagnostic.h"

#include <string.h>

// Backslashes stand for themselves, except that those before a blank are doubled.
static void add_path(Text *text, const char *path) {
    if (strpbrk(path, "\n\r"))
        fail(text->context, (Location){0}, "--depfile cannot name '%s', which has a line break",
             path);
    for (const char *at = path; *at; at++) {
        char next = at[strspn(at, "\\")];
        if (strchr(" \t#:", *at) || (*at == '\\' && (next == ' ' || next == '\t')))
            text_append(text, "\\");
        text_append(text, *at == '$' ? "$" : "");
        text_append_bytes(text, at, 1);
    }
}

const char *depfile_text(Context *context, StringList outputs, StringList files_read) {
    Text text = {.context = context};
    FOR_EACH (const char *, path, outputs) {
        text_append(&text, text.length ? " " : "");
        add_path(&text, *path);
    }
    text_append(&text, ":");
    FOR_EACH (const char *, path, files_read) {
        text_append(&text, " \\\n  ");
        add_path(&text, *path);
    }
    text_append(&text, "\n\n");
    // With a rule of its own, a file that has been deleted does not stop Make.
    FOR_EACH (const char *, path, files_read) {
        add_path(&text, *path);
        text_append(&text, ":\n");
    }
    return text_string(&text);
}

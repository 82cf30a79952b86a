// text.c: strings built in the arena. The bytes always end in a NUL.
#include "support/text.h"

#include <stdio.h>
#include <string.h>

static char *extend(Text *text, size_t length) {
    size_t needed = text->length + length + 1;
    if (needed > text->capacity) {
        size_t capacity = needed > 2 * text->capacity ? needed : 2 * text->capacity;
        char *larger = NEW_ARRAY(text->context, char, capacity);
        if (text->length)
            memcpy(larger, text->bytes, text->length);
        text->bytes = larger;
        text->capacity = capacity;
    }
    text->length += length;
    text->bytes[text->length] = '\0';
    return text->bytes + text->length - length;
}

void text_append_bytes(Text *text, const char *bytes, size_t length) {
    memcpy(extend(text, length), bytes, length);
}

void text_append(Text *text, const char *string) {
    text_append_bytes(text, string, strlen(string));
}

void text_vformat(Text *text, const char *pattern, va_list arguments) {
    enum { USUAL_LENGTH = 256 };
    char usual[USUAL_LENGTH];
    va_list trial;
    va_copy(trial, arguments);
    size_t length = (size_t)vsnprintf(usual, sizeof usual, pattern, trial);
    va_end(trial);
    if (length < sizeof usual)
        text_append_bytes(text, usual, length);
    else
        (void)vsnprintf(extend(text, length), length + 1, pattern, arguments);
}

void text_format(Text *text, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(text, pattern, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text) { return text->bytes ? text->bytes : ""; }

const char *format(Context *context, const char *pattern, ...) {
    Text text = {.context = context};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&text, pattern, arguments);
    va_end(arguments);
    return text_string(&text);
}

const char *copy_string(Context *context, const char *string) {
    return string ? memcpy(NEW_ARRAY(context, char, strlen(string) + 1), string, strlen(string))
                  : NULL;
}

bool has_prefix(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool has_suffix(const char *string, const char *suffix) {
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *folder_prefix(Context *context, const char *path) {
    return format(context, "%.*s", (int)(base_name(path) - path), path);
}

bool is_word_in(const char *word, const char *words) {
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at += length)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

size_t matching_prefix_length(const char *string, const char *prefixes) {
    while (*(prefixes += strspn(prefixes, " "))) {
        size_t length = strcspn(prefixes, " ");
        if (strncmp(string, prefixes, length) == 0)
            return length;
        prefixes += length;
    }
    return 0;
}

bool has_any_prefix(const char *string, const char *prefixes) {
    return matching_prefix_length(string, prefixes) > 0;
}

const char *text_before(Context *context, const char *text, const char *stops) {
    return format(context, "%.*s", (int)strcspn(text, stops), text);
}

// text.h: strings built in the arena.
#ifndef ADC_SUPPORT_TEXT_H
#define ADC_SUPPORT_TEXT_H

#include "support/context.h"

#include <stdarg.h>

#define PRINTF_LIKE(format_index, first_index)                                                     \
    __attribute__((format(printf, format_index, first_index)))

// Start one as `Text text = {.context = context}`.
typedef struct {
    Context *context;
    char *bytes;
    size_t length, capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const char *bytes, size_t length);
void text_format(Text *text, const char *pattern, ...) PRINTF_LIKE(2, 3);
void text_vformat(Text *text, const char *pattern, va_list arguments) PRINTF_LIKE(2, 0);
const char *text_string(const Text *text);

const char *format(Context *context, const char *pattern, ...) PRINTF_LIKE(2, 3);
const char *copy_string(Context *context, const char *string); // Null gives null.

bool has_prefix(const char *string, const char *prefix);
bool has_suffix(const char *string, const char *suffix);
bool is_word_in(const char *word, const char *words);          // Those are separated by spaces.
bool has_any_prefix(const char *string, const char *prefixes); // Likewise.
size_t matching_prefix_length(const char *string, const char *prefixes); // Of the first; or 0.
const char *text_before(Context *context, const char *text, const char *stops); // As strcspn.

const char *base_name(const char *path);
const char *folder_prefix(Context *context, const char *path); // What precedes the base name.

#endif

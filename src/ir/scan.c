// scan.c: splits the IR's text form into words.
#include "ir/scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static size_t word_length(const char *at) { return strcspn(at, " \t\n,:=*\"#(){}[]<>"); }

Scanner scanner_new(Context *context, const char *text) {
    SourceFile *file = NEW(context, SourceFile);
    *file = (SourceFile){.path = "<ir>", .contents = text, .size = strlen(text)};
    return (Scanner){.context = context, .file = file, .at = text, .line_start = text, .line = 1};
}

void scan_skip_rest(Scanner *scanner) { scanner->at += strcspn(scanner->at, "\n"); }

char scan_peek(Scanner *scanner) {
    scanner->at += strspn(scanner->at, " \t");
    if (*scanner->at == '#')
        scan_skip_rest(scanner);
    return *scanner->at;
}

Location scan_location(Scanner *scanner) {
    scan_peek(scanner);
    return (Location){scanner->file, scanner->line, (int)(scanner->at - scanner->line_start) + 1,
                      .inlined_at = NULL};
}

_Noreturn void scan_fail(Scanner *scanner, const char *expected) {
    fail(scanner->context, scan_location(scanner), "expected %s", expected);
}

// Leaves the spaces alone on failure, for the sake of `scan_accept_adjacent`.
bool scan_accept(Scanner *scanner, const char *token) {
    const char *at = scanner->at + strspn(scanner->at, " \t");
    size_t length = strlen(token);
    if (strncasecmp(at, token, length) != 0 ||
        (isalpha((unsigned char)*token) && word_length(at) != length))
        return false;
    scanner->at = at + length;
    return true;
}

bool scan_accept_adjacent(Scanner *scanner, char mark) {
    bool is_there = *scanner->at == mark;
    scanner->at += is_there;
    return is_there;
}

void scan_expect(Scanner *scanner, const char *token) {
    if (!scan_accept(scanner, token))
        scan_fail(scanner, format(scanner->context, "'%s'", token));
}

int scan_choice(Scanner *scanner, const char *const *words, int count) {
    for (int i = 0; i < count; i++)
        if (scan_accept(scanner, words[i]))
            return i;
    return -1;
}

const char *scan_word(Scanner *scanner) {
    scan_peek(scanner);
    size_t length = word_length(scanner->at);
    if (length == 0)
        scan_fail(scanner, "a word");
    scanner->at += length;
    return format(scanner->context, "%.*s", (int)length, scanner->at - length);
}

int64_t scan_integer(Scanner *scanner) {
    scan_peek(scanner);
    size_t length = word_length(scanner->at);
    char *end = NULL;
    int64_t integer = strtoll(scanner->at, &end, 10);
    if (length == 0 || end != scanner->at + length)
        scan_fail(scanner, "an integer");
    scanner->at = end;
    return integer;
}

// A backslash is followed by two hexadecimal digits.
static char scan_string_byte(Scanner *scanner) {
    const char *at = scanner->at;
    if (!*at || *at == '\n')
        scan_fail(scanner, "the end of the string");
    if (*at != '\\')
        return *scanner->at++;
    if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
        scan_fail(scanner, "two hexadecimal digits");
    scanner->at += 3;
    return (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
}

Text scan_string(Scanner *scanner) {
    Text text = {.context = scanner->context};
    scan_expect(scanner, "\"");
    while (!scan_accept_adjacent(scanner, '"'))
        text_append_bytes(&text, (char[]){scan_string_byte(scanner)}, 1);
    return text;
}

void scan_end_line(Scanner *scanner) {
    if (scan_peek(scanner) && *scanner->at != '\n')
        scan_fail(scanner, "the end of the line");
    while (scan_peek(scanner) == '\n') {
        scanner->line_start = ++scanner->at;
        scanner->line++;
    }
}

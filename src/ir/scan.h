// scan.h: splits the IR's text form into words. Each function skips spaces first, but no newline.
#ifndef ADC_IR_SCAN_H
#define ADC_IR_SCAN_H

#include "support/diagnostic.h"

#include <stdint.h>

// A copy of a Scanner is a bookmark.
typedef struct {
    Context *context;
    const SourceFile *file;
    const char *at, *line_start;
    int line;
} Scanner;

Scanner scanner_new(Context *context, const char *text);
Location scan_location(Scanner *scanner);
_Noreturn void scan_fail(Scanner *scanner, const char *expected);

char scan_peek(Scanner *scanner);
bool scan_accept(Scanner *scanner, const char *token);  // A whole word, or punctuation.
bool scan_accept_adjacent(Scanner *scanner, char mark); // Only if no space comes before it.
void scan_expect(Scanner *scanner, const char *token);
int scan_choice(Scanner *scanner, const char *const *words, int count); // Or -1. Ignores case.

const char *scan_word(Scanner *scanner);
int64_t scan_integer(Scanner *scanner);
Text scan_string(Scanner *scanner);

void scan_end_line(Scanner *scanner);  // Passes the blank lines that follow, too.
void scan_skip_rest(Scanner *scanner); // Goes to the end of the line.

#endif

// messages.c: prints diagnostics on standard error.
#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *bold, *caret, *plain;
    const char *severities[ADC_ERROR + 1];
} Palette;

static const Palette colours = {
    "\033[1m", "\033[1;32m", "\033[0m", {"\033[34m", "\033[36m", "\033[35m", "\033[31m"}};
static const Palette no_colours = {"", "", "", {"", "", "", ""}};

static bool wants_colour(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(refusal && *refusal) && terminal &&
           strcmp(terminal, "dumb") != 0;
}

void print_message(const AdcDiagnostic *diagnostic) {
    const Palette *palette = wants_colour() ? &colours : &no_colours;
    char place[sizeof ":-2147483648:-2147483648"] = "";
    if (diagnostic->path)
        (void)snprintf(place, sizeof place, ":%d:%d", diagnostic->line, diagnostic->column);
    (void)fprintf(stderr, "%s%s%s: %s%s:%s %s\n", palette->bold,
                  diagnostic->path ? diagnostic->path : "adc", place,
                  palette->severities[diagnostic->severity],
                  adc_severity_name(diagnostic->severity), palette->plain, diagnostic->message);
    const char *excerpt = diagnostic->excerpt, *caret = strrchr(excerpt, '^');
    if (caret)
        (void)fprintf(stderr, "%.*s%s^%s\n", (int)(caret - excerpt), excerpt, palette->caret,
                      palette->plain);
}

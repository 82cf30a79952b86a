// messages.c: prints diagnostics and progress on standard error.
#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct {
    const char *bold, *caret, *plain;
    const char *severities[ADC_ERROR + 1];
} Palette;

static const Palette colours = {
    "\033[1m", "\033[1;32m", "\033[0m", {"\033[34m", "\033[36m", "\033[35m", "\033[31m"}};
static const Palette no_colours = {"", "", "", {"", "", "", ""}};

static bool takes_escape_codes(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

static bool wants_colour(void) {
    const char *refusal = getenv("NO_COLOR");
    return takes_escape_codes() && !(refusal && *refusal);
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

// ---- Progress ----

#define ERASE_LINE "\r\033[K"

static int terminal_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

// A line that wrapped could not be erased, so it is cut short of the last column.
void show_status(StatusLine *line, const char *stage, double seconds) {
    enum { QUIET_SECONDS = 3 };
    if (seconds < QUIET_SECONDS || !takes_escape_codes())
        return;
    char text[256];
    (void)snprintf(text, sizeof text, "adc: %d s: %s", (int)seconds, stage);
    (void)fprintf(stderr, ERASE_LINE "%.*s", terminal_columns() - 1, text);
    line->is_shown = true;
}

void erase_status(StatusLine *line) {
    if (line->is_shown)
        (void)fputs(ERASE_LINE, stderr);
    line->is_shown = false;
}

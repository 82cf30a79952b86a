// summary.c: drops repeated errors, and gathers the options that the others offer.
#include "support/summary.h"

#include "support/string_map.h"

enum { MOST_ERRORS_IN_FULL = 10 }; // A later one has no notes if the summary has its way out.

typedef struct {
    Context *context;
    StringMap *errors_seen, *options_seen;
    int errors, offers;
    Text options;
} Summary;

static bool is_first(Summary *summary, StringMap **seen, const char *key) {
    if (string_map_find(*seen, key))
        return false;
    string_map_set(summary->context, seen, key, summary);
    return true;
}

// Where one option ends the same error in several places, the first stands for all.
static const char *error_key(Context *context, const Diagnostic *error) {
    Location at = error->location;
    if (error->option)
        return format(context, "%s\n%s", error->message, error->option);
    return format(context, "%s\n%s:%d:%d", error->message, at.file ? at.file->path : "", at.line,
                  at.column);
}

static void add_option(Summary *summary, const char *option) {
    summary->offers++;
    if (is_first(summary, &summary->options_seen, option))
        text_format(&summary->options, " %s", option);
}

bool is_in_runtime(Location location) {
    return location.file && has_prefix(location.file->path, "/adc/");
}

// The user cannot open adc's own files. So an error in one moves to the first of the user's calls
// that its notes name, and the notes on the calls in between go.
static void move_to_users_call(Diagnostic *error) {
    Diagnostic *call = error->next;
    while (call && call->severity == SEVERITY_NOTE && is_in_runtime(call->location))
        call = call->next;
    if (!call || call->severity != SEVERITY_NOTE || !call->location.file)
        return;
    error->location = call->location;
    error->next = call->next;
    for (Diagnostic *note = error->next; note && note->severity == SEVERITY_NOTE; note = note->next)
        if (is_in_runtime(note->location))
            note->location = (Location){0};
}

void summarize_errors(Context *context) {
    Summary summary = {.context = context, .options = {.context = context}};
    Diagnostic **link = &context->first_diagnostic;
    bool keeps_notes = true;
    for (Diagnostic *next = *link; next; next = next->next) {
        bool is_kept = next->severity != SEVERITY_NOTE || keeps_notes;
        if (next->severity == SEVERITY_ERROR) {
            if (is_in_runtime(next->location))
                move_to_users_call(next);
            is_kept = is_first(&summary, &summary.errors_seen, error_key(context, next));
            summary.errors += is_kept;
        }
        if (next->severity != SEVERITY_NOTE)
            keeps_notes = is_kept && (summary.errors <= MOST_ERRORS_IN_FULL || !next->option);
        if (!is_kept)
            continue;
        if (next->option)
            add_option(&summary, next->option);
        context->last_diagnostic = *link = next;
        link = &next->next;
    }
    *link = NULL;
    if (summary.offers > 1)
        report(context, SEVERITY_NOTE, (Location){0}, "taken together, the options to add are:%s",
               text_string(&summary.options));
}

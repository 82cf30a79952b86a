// diagnostic.c: collects messages in the context and renders them in Clang's form.
#include "support/diagnostic.h"

#include <string.h>

const char *severity_name(Severity severity) {
    static const char *const names[] = {"remark", "note", "warning", "error"};
    return names[severity];
}

PRINTF_LIKE(4, 0)
static void add_diagnostic(Context *context, Severity severity, Location location,
                           const char *pattern, va_list arguments) {
    context = context_owner(context);
    Text message = {.context = context};
    text_vformat(&message, pattern, arguments);
    Diagnostic *diagnostic = NEW(context, Diagnostic);
    *diagnostic = (Diagnostic){severity, location, .message = text_string(&message)};
    if (context->last_diagnostic)
        context->last_diagnostic->next = diagnostic;
    else
        context->first_diagnostic = diagnostic;
    context->last_diagnostic = diagnostic;
}

void report(Context *context, Severity severity, Location location, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    add_diagnostic(context, severity, location, pattern, arguments);
    va_end(arguments);
}

_Noreturn void fail(Context *context, Location location, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    add_diagnostic(context, SEVERITY_ERROR, location, pattern, arguments);
    va_end(arguments);
    context_unwind(context);
}

void offer_option(Context *context, const char *option) {
    context = context_owner(context);
    context->last_diagnostic->option = option ? format(context, "%s", option) : NULL;
}

void reduce_to_warnings(Context *context, Diagnostic *first, const Diagnostic *end,
                        const char *loss) {
    for (Diagnostic *next = first; next != end; next = next->next) {
        if (next->severity != SEVERITY_ERROR)
            continue;
        next->severity = SEVERITY_WARNING;
        next->message = format(context, "%s: %s", loss, next->message);
    }
}

void move_to_front(Context *context, Diagnostic *last) {
    if (!last || !last->next)
        return;
    context->last_diagnostic->next = context->first_diagnostic;
    context->first_diagnostic = last->next;
    context->last_diagnostic = last;
    last->next = NULL;
}

void withdraw_remarks(Context *context, Diagnostic *after, const Diagnostic *last) {
    Diagnostic **link = after ? &after->next : &context->first_diagnostic, *kept = after;
    for (const Diagnostic *seen = after; seen != last;) {
        seen = *link;
        if (seen->severity == SEVERITY_REMARK) {
            *link = seen->next;
        } else {
            kept = *link;
            link = &kept->next;
        }
    }
    if (context->last_diagnostic == last)
        context->last_diagnostic = kept;
}

void fail_with_advice(Context *context, Location location, const char *message,
                      const char *advice) {
    report(context, SEVERITY_ERROR, location, "%s", message);
    report_inlined_calls(context, location);
    report(context, SEVERITY_NOTE, location, "%s", advice);
    context_unwind(context);
}

void report_inlined_calls(Context *context, Location location) {
    for (const CallSite *call = location.inlined_at; call; call = call->location.inlined_at)
        if (call->callee)
            report(context, SEVERITY_NOTE, call->location, "in the call to '%s' here",
                   call->callee);
}

const Diagnostic *find_diagnostic(const Context *context, Location location, const char *message) {
    for (const Diagnostic *said = context->first_diagnostic; said; said = said->next)
        if (said->location.file == location.file && said->location.line == location.line &&
            strcmp(said->message, message) == 0)
            return said;
    return NULL;
}

Location location_inlined(Context *context, Location location, const CallSite *call) {
    if (location.inlined_at) {
        CallSite *inner = NEW(context, CallSite);
        inner->callee = location.inlined_at->callee;
        inner->location = location_inlined(context, location.inlined_at->location, call);
        call = inner;
    }
    location.inlined_at = call;
    return location;
}

void enter_stage(Context *context, const char *pattern, ...) {
    Text stage = {.context = context};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&stage, pattern, arguments);
    va_end(arguments);
    context->stage = text_string(&stage);
}

static bool ends_line(char byte) { return byte == '\n' || byte == '\r'; }

static size_t start_of_line(const SourceFile *file, int line) {
    size_t at = 0;
    for (; line > 1 && at < file->size; at++) {
        bool is_pair =
            file->contents[at] == '\r' && at + 1 < file->size && file->contents[at + 1] == '\n';
        line -= ends_line(file->contents[at]) && !is_pair;
    }
    return at;
}

static bool continues_character(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }

// Control characters become spaces, so that a file cannot send commands to the terminal. Of a very
// long line, only what is near the caret is shown.
static void quote_source_line(Text *text, Location location) {
    enum { REACH = 200 };
    const SourceFile *file = location.file;
    size_t at = start_of_line(file, location.line),
           point = at + (size_t)(location.column ? location.column - 1 : 0);
    Text caret = {.context = text->context};
    if (location.column > REACH && point < file->size) {
        for (at = point - REACH / 2; at < point && continues_character(file->contents[at]);)
            at++;
        text_append(text, "...");
        text_append(&caret, "   ");
    }
    for (; at < file->size && !ends_line(file->contents[at]); at++) {
        const char *byte = file->contents + at;
        if (at > point + REACH && !continues_character(*byte)) {
            text_append(text, "...");
            break;
        }
        text_append_bytes(text, (unsigned char)*byte < ' ' && *byte != '\t' ? " " : byte, 1);
        if (at < point && !continues_character(*byte))
            text_append(&caret, *byte == '\t' ? "\t" : " ");
    }
    text_format(text, "\n%s^\n", text_string(&caret));
}

const char *diagnostic_excerpt(Context *context, const Diagnostic *diagnostic) {
    Text text = {.context = context};
    Location at = diagnostic->location;
    if (at.file && at.file->contents && diagnostic->severity != SEVERITY_REMARK)
        quote_source_line(&text, at);
    return text_string(&text);
}

const char *diagnostic_render(Context *context, const Diagnostic *diagnostic) {
    Text text = {.context = context};
    Location at = diagnostic->location;
    if (at.file)
        text_format(&text, "%s:%d:%d: ", at.file->path, at.line, at.column);
    else
        text_append(&text, "adc: ");
    text_format(&text, "%s: %s\n%s", severity_name(diagnostic->severity), diagnostic->message,
                diagnostic_excerpt(context, diagnostic));
    return text_string(&text);
}

void drop_diagnostics_after(Context *context, Diagnostic *last) {
    *(last ? &last->next : &context->first_diagnostic) = NULL;
    context->last_diagnostic = last;
}

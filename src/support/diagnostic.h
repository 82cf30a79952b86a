// diagnostic.h: source locations, and messages about them in Clang's form.
#ifndef ADC_SUPPORT_DIAGNOSTIC_H
#define ADC_SUPPORT_DIAGNOSTIC_H

#include "support/text.h"

typedef struct {
    const char *path; // As the user or the #include spelled it.
    const char *contents;
    size_t size;
    bool is_prelude; // It defines a GPU's builtins, whose code is located at their calls.
} SourceFile;

typedef struct CallSite CallSite;

// A zeroed Location is nowhere.
typedef struct {
    const SourceFile *file;
    int line;
    int column : 24;
    int lane : 8; // From 1, if the code is for one lane of a vector in the source; or else 0.
    const CallSite *inlined_at; // The innermost call that this code was inlined through.
} Location;

struct CallSite {
    const char *callee; // Null for a call that the user did not write.
    Location location;
};

// The same place in the source, by whatever calls it was inlined.
static inline bool is_same_location(Location x, Location y) {
    return x.file == y.file && x.line == y.line && x.column == y.column;
}

typedef enum { SEVERITY_REMARK, SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

struct Diagnostic {
    Severity severity;
    Location location;
    const char *message;
    const char *option; // What would get past it, as typed in a shell; or null.
    Diagnostic *next;
};

void report(Context *context, Severity severity, Location location, const char *pattern, ...)
    PRINTF_LIKE(4, 5);

void drop_diagnostics_after(Context *context, Diagnostic *last); // All of them, if that is null.
// Moves the diagnostics that follow `last` ahead of all the others.
void move_to_front(Context *context, Diagnostic *last);
// Takes back the remarks that follow `after`, which may be null, up to and including `last`.
void withdraw_remarks(Context *context, Diagnostic *after, const Diagnostic *last);

// Reports an error and unwinds. To add notes, `report` each and then call `context_unwind`.
_Noreturn void fail(Context *context, Location location, const char *pattern, ...)
    PRINTF_LIKE(3, 4);

// Names the option that gets past the diagnostic that was just reported. See summary.h.
void offer_option(Context *context, const char *option);

// Turns the errors from `first` up to `end`, which may be null, into warnings that start with
// `loss`.
void reduce_to_warnings(Context *context, Diagnostic *first, const Diagnostic *end,
                        const char *loss);

// Adds a note for each call that `location` was inlined through.
void report_inlined_calls(Context *context, Location location);
// Reports an error with those notes, then the advice as a note at the same place, and unwinds.
_Noreturn void fail_with_advice(Context *context, Location location, const char *message,
                                const char *advice);

// The first diagnostic that says this of the same line, or null.
const Diagnostic *find_diagnostic(const Context *context, Location location, const char *message);

// `location` as it reads once its function is inlined at `call`.
Location location_inlined(Context *context, Location location, const CallSite *call);

// Says what the compilation does from now on, as in "reading 'model.c'".
void enter_stage(Context *context, const char *pattern, ...) PRINTF_LIKE(2, 3);

const char *severity_name(Severity severity);

// The source line and a caret; empty for a remark, and where there is no source.
const char *diagnostic_excerpt(Context *context, const Diagnostic *diagnostic);
// The message line, and then that.
const char *diagnostic_render(Context *context, const Diagnostic *diagnostic);

#endif

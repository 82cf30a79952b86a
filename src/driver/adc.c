// adc.c: the boundary of the library. Unwinding stops here, and results leave the arena.
#include "adc/adc.h"

#include "driver/driver.h"
#include "support/summary.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Passes recurse on the nesting of the input. Only the pages that they touch cost memory.
enum { STACK_SIZE = 512 * 1024 * 1024 };

typedef struct {
    Context context;
    const AdcRequest *request;
    Output output;
    ARRAY(AdcDiagnostic) diagnostics;
    AdcResult result;
    pthread_mutex_t lock; // Guards `is_done`, which `done` announces.
    pthread_cond_t done;
    bool is_done;
} LibraryCall;

static void check(void *state) {
    LibraryCall *call = state;
    check_request(&call->context, call->request);
}

static void compile(void *state) {
    LibraryCall *call = state;
    call->output = compile_request(&call->context, call->request);
}

static char *copy_out(Context *context, const char *text) {
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy)
        context->out_of_memory = true;
    return copy;
}

static AdcStrings copy_strings_out(Context *context, AdcStrings strings) {
    const char **items = (const char **)calloc((size_t)strings.count + 1, sizeof *items);
    context->out_of_memory |= !items;
    for (int i = 0; items && i < strings.count; i++)
        items[i] = copy_out(context, strings.items[i]);
    return (AdcStrings){items, items ? strings.count : 0};
}

static void collect_files(LibraryCall *call) {
    Context *context = &call->context;
    AdcFile *files = calloc((size_t)call->output.files.count, sizeof *files);
    context->out_of_memory |= !files;
    call->result.files = files;
    for (int i = 0; files && i < call->output.files.count; i++) {
        const AdcFile *file = &call->output.files.items[i];
        files[call->result.file_count++] = (AdcFile){
            copy_out(context, file->name), copy_out(context, file->text),
            copy_strings_out(context, file->flags), copy_strings_out(context, file->own_flags)};
    }
    call->result.link_flags = copy_strings_out(context, call->output.link_flags);
    call->result.own_link_flags = copy_strings_out(context, call->output.own_link_flags);
}

static const AdcSeverity public_severities[] = {
    [SEVERITY_REMARK] = ADC_REMARK,
    [SEVERITY_NOTE] = ADC_NOTE,
    [SEVERITY_WARNING] = ADC_WARNING,
    [SEVERITY_ERROR] = ADC_ERROR,
};

static AdcDiagnostic public_diagnostic(Context *context, const Diagnostic *diagnostic) {
    Location at = diagnostic->location;
    return (AdcDiagnostic){.severity = public_severities[diagnostic->severity],
                           .path = at.file ? at.file->path : NULL,
                           .line = at.line,
                           .column = at.column,
                           .message = diagnostic->message,
                           .excerpt = diagnostic_excerpt(context, diagnostic)};
}

static void collect_result(void *state) {
    LibraryCall *call = state;
    Context *context = &call->context;
    if (call->result.status != ADC_OK) {
        call->output = (Output){0};
        summarize_errors(context);
    }
    Text diagnostics = {.context = context};
    for (const Diagnostic *next = context->first_diagnostic; next; next = next->next) {
        text_append(&diagnostics, diagnostic_render(context, next));
        PUSH(context, call->diagnostics, public_diagnostic(context, next));
    }
    call->result.source = copy_out(context, call->output.source);
    call->result.header = copy_out(context, call->output.header);
    call->result.signature = copy_out(context, call->output.manifest);
    call->result.diagnostics = copy_out(context, text_string(&diagnostics));
    if (call->output.files.count)
        collect_files(call);
}

static void *run_call(void *state) {
    LibraryCall *call = state;
    if (!context_try(&call->context, check, call))
        call->result.status = ADC_BAD_REQUEST;
    else if (!context_try(&call->context, compile, call))
        call->result.status = ADC_BAD_INPUT;
    context_try(&call->context, collect_result, call);
    pthread_mutex_lock(&call->lock);
    call->is_done = true;
    pthread_cond_signal(&call->done);
    pthread_mutex_unlock(&call->lock);
    return NULL;
}

// Returns whether the work is done.
static bool wait_a_moment(LibraryCall *call) {
    enum { SECOND = 1000000000, MOMENT = SECOND / 4 }; // In nanoseconds.
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + MOMENT) / SECOND;
    until.tv_nsec = (until.tv_nsec + MOMENT) % SECOND;
    pthread_mutex_lock(&call->lock);
    for (int error = 0; !call->is_done && !error;)
        error = pthread_cond_timedwait(&call->done, &call->lock, &until);
    bool is_done = call->is_done;
    pthread_mutex_unlock(&call->lock);
    return is_done;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// The caller's thread has nothing else to do, so no pass need look at a clock.
static void report_progress_until_done(LibraryCall *call) {
    AdcCallbacks callbacks = call->request->callbacks;
    double start = seconds_now();
    while (callbacks.on_progress && !wait_a_moment(call)) {
        const char *stage = call->context.stage;
        if (stage)
            callbacks.on_progress(callbacks.user, stage, seconds_now() - start);
    }
}

static bool run_on_large_stack(LibraryCall *call) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_t thread;
    bool has_started = pthread_attr_setstacksize(&attributes, STACK_SIZE) == 0 &&
                       pthread_create(&thread, &attributes, run_call, call) == 0;
    pthread_attr_destroy(&attributes);
    if (has_started)
        report_progress_until_done(call);
    return has_started && pthread_join(thread, NULL) == 0;
}

static void call_back(const LibraryCall *call) {
    AdcCallbacks callbacks = call->request->callbacks;
    for (int i = 0; callbacks.on_diagnostic && i < call->diagnostics.count; i++)
        callbacks.on_diagnostic(callbacks.user, &call->diagnostics.items[i]);
    for (int i = 0; callbacks.on_file_read && i < call->output.files_read.count; i++)
        callbacks.on_file_read(callbacks.user, call->output.files_read.items[i]);
}

AdcResult adc_compile(const AdcRequest *request) {
    LibraryCall call = {
        .context = {.verify_passes = request->verify,
                    .allocation_limit = request->allocation_limit},
        .request = request,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .done = PTHREAD_COND_INITIALIZER,
    };
    if (!run_on_large_stack(&call) || call.context.out_of_memory) {
        adc_release(&call.result);
        call.result.status = ADC_OUT_OF_MEMORY;
    } else {
        call_back(&call);
    }
    pthread_cond_destroy(&call.done);
    pthread_mutex_destroy(&call.lock);
    context_release(&call.context);
    return call.result;
}

static void release_strings(AdcStrings strings) {
    for (int i = 0; i < strings.count; i++)
        free((void *)strings.items[i]);
    free((void *)strings.items);
}

void adc_release(AdcResult *result) {
    for (int i = 0; i < result->file_count; i++) {
        free((void *)result->files[i].name);
        free((void *)result->files[i].text);
        release_strings(result->files[i].flags);
        release_strings(result->files[i].own_flags);
    }
    free((void *)result->files);
    release_strings(result->link_flags);
    release_strings(result->own_link_flags);
    free(result->source);
    free(result->header);
    free(result->signature);
    free(result->diagnostics);
    *result = (AdcResult){.status = result->status};
}

const char *adc_command_name(AdcCommand command) { return commands[command].name; }

const char *adc_severity_name(AdcSeverity severity) {
    for (int i = 0; i < COUNT_OF(public_severities); i++)
        if (public_severities[i] == severity)
            return severity_name((Severity)i);
    return NULL;
}

const char *adc_version(void) { return ADC_VERSION; }

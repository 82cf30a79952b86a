// files.c: writes the outputs: all of them whole, or none.
//
// A regular file is replaced by renaming a draft that was written beside it. Streams (standard
// output, devices, pipes) cannot be taken back, so they are written once every draft is ready, and
// before any is renamed. A signal waits until the drafts are renamed or removed.
#include "cli/files.h"

#include "cli/signals.h"
#include "support/diagnostic.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, NEW_FILE_MODE = 0666, PERMISSION_BITS = 0777 };

typedef struct {
    Context *context;
    OutputFile output;
    const char *target; // The path, with links followed. Null for a stream.
    char *draft;        // Null unless it exists.
    int descriptor;
    mode_t mode; // Of the draft.
} Destination;

bool is_standard_output(const char *path) { return !path || strcmp(path, "-") == 0; }

static bool is_same_node(const struct stat *first, const struct stat *second) {
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

static const char *last_component(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *beside(Context *context, const char *path, const char *name) {
    return format(context, "%.*s%s", (int)(last_component(path) - path), path, name);
}

// Unlike realpath, this follows a link to a file that does not exist yet.
static const char *follow_links(Context *context, const char *path) {
    char link[PATH_MAX];
    for (int i = 0; i < MOST_LINKS; i++) {
        ssize_t length = readlink(path, link, sizeof link);
        if (length <= 0)
            break;
        const char *target = format(context, "%.*s", (int)length, link);
        path = *target == '/' ? target : beside(context, path, target);
    }
    return path;
}

bool would_overwrite(Context *context, const char *output, const char *other) {
    struct stat first;
    struct stat second;
    if (is_standard_output(output) || is_standard_output(other))
        return false;
    if (stat(output, &first) == 0 && stat(other, &second) == 0)
        return S_ISREG(first.st_mode) && is_same_node(&first, &second);
    output = follow_links(context, output);
    other = follow_links(context, other);
    return strcmp(last_component(output), last_component(other)) == 0 &&
           stat(beside(context, output, "."), &first) == 0 &&
           stat(beside(context, other, "."), &second) == 0 && is_same_node(&first, &second);
}

// `succeeded` is the outcome of a call that sets errno.
static void require(const Destination *destination, bool succeeded) {
    if (succeeded)
        return;
    const char *reason = strerror(errno);
    const char *path = destination->output.path;
    if (is_standard_output(path))
        fail(destination->context, (Location){0}, "cannot write to standard output: %s", reason);
    fail(destination->context, (Location){0}, "cannot write '%s': %s", path, reason);
}

// A stream is given no more than it takes at once, so that a stalled reader holds no signal off.
static size_t await_space(const Destination *destination, const SignalHold *hold, size_t wanted) {
    enum { PATIENCE_MILLISECONDS = 100 };
    struct pollfd stream = {.fd = destination->descriptor, .events = POLLOUT};
    do {
        stop_if_signalled(destination->context, hold);
    } while (poll(&stream, 1, PATIENCE_MILLISECONDS) == 0);
    return destination->target || wanted < PIPE_BUF ? wanted : PIPE_BUF;
}

static void write_and_close(Destination *destination, const SignalHold *hold) {
    const char *text = destination->output.text;
    for (size_t left = strlen(text); left > 0;) {
        ssize_t written =
            write(destination->descriptor, text, await_space(destination, hold, left));
        require(destination, written >= 0);
        text += written;
        left -= (size_t)written;
    }
    int descriptor = destination->descriptor;
    destination->descriptor = -1;
    require(destination, close(descriptor) == 0);
}

static void close_if_open(void *resource) {
    const Destination *destination = resource;
    if (destination->descriptor >= 0)
        close(destination->descriptor);
}

static void remove_draft(void *resource) {
    const Destination *destination = resource;
    if (destination->draft)
        unlink(destination->draft);
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return NEW_FILE_MODE & ~mask;
}

static void plan_draft(Destination *destination, mode_t mode) {
    destination->target = follow_links(destination->context, destination->output.path);
    destination->mode = mode;
}

static void write_draft(Destination *destination, const SignalHold *hold) {
    Context *context = destination->context;
    context_defer(context, remove_draft, destination);
    Text draft = {.context = context};
    text_append(&draft, beside(context, destination->target, ".adc-XXXXXX"));
    destination->descriptor = mkstemp(draft.bytes);
    require(destination, destination->descriptor >= 0);
    destination->draft = draft.bytes;
    require(destination, fchmod(destination->descriptor, destination->mode) == 0);
    write_and_close(destination, hold);
}

static void open_stream(Destination *destination, int descriptor) {
    require(destination, descriptor >= 0);
    destination->descriptor = descriptor;
}

// As /dev/stdout is when the shell has sent it to a file, perhaps to append to it.
static bool is_open_as(int descriptor, const struct stat *file) {
    struct stat stream;
    return fstat(descriptor, &stream) == 0 && is_same_node(&stream, file);
}

static void prepare(Destination *destination) {
    const char *path = destination->output.path;
    struct stat file;
    bool exists = !is_standard_output(path) && stat(path, &file) == 0;
    if (is_standard_output(path) || (exists && is_open_as(STDOUT_FILENO, &file))) {
        open_stream(destination, dup(STDOUT_FILENO));
    } else if (!exists) {
        require(destination, errno == ENOENT);
        plan_draft(destination, new_file_mode());
    } else if (is_open_as(STDERR_FILENO, &file)) {
        open_stream(destination, dup(STDERR_FILENO));
    } else if (S_ISREG(file.st_mode)) {
        require(destination, access(path, W_OK) == 0);
        plan_draft(destination, file.st_mode & PERMISSION_BITS);
    } else {
        open_stream(destination, open(path, O_WRONLY));
    }
}

static void publish(Destination *destination) {
    require(destination, rename(destination->draft, destination->target) == 0);
    destination->draft = NULL;
}

void write_outputs(Context *context, const OutputFile *outputs, int count) {
    Destination *destinations = NEW_ARRAY(context, Destination, count);
    for (int i = 0; i < count; i++) {
        destinations[i] = (Destination){.context = context, .output = outputs[i], .descriptor = -1};
        context_defer(context, close_if_open, &destinations[i]);
        prepare(&destinations[i]);
    }
    const SignalHold *hold = hold_signals(context); // Only now, as opening a pipe may wait.
    for (int i = 0; i < count; i++)
        if (destinations[i].target)
            write_draft(&destinations[i], hold);
    for (int i = 0; i < count; i++)
        if (!destinations[i].target)
            write_and_close(&destinations[i], hold);
    for (int i = 0; i < count; i++)
        if (destinations[i].target)
            publish(&destinations[i]);
}

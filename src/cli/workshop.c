// workshop.c: keeps a temporary folder, and leaves neither files nor processes behind.
//
// Signals that end a program are blocked while the folder exists, and are waited for along with
// each child, so no handler is needed.
#include "cli/workshop.h"

#include "cli/signals.h"
#include "support/diagnostic.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): only some headers have it.

// `#include "../x.h"` in a copy of the user's text must not find a file outside the folder.
#define DEPTH "a/b/c/d/"

struct Workshop {
    Context *context;
    const char *folder; // Null until it exists.
    sigset_t awaited, outer_mask;
};

static const Location nowhere = {0};

// ---- The folder ----

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    (void)remove(path);
    return 0;
}

static void close_workshop(void *resource) {
    enum { MOST_OPEN_FOLDERS = 16 };
    const Workshop *workshop = resource;
    if (workshop->folder)
        nftw(workshop->folder, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void block_signals(Workshop *workshop) {
    const SignalHold *hold = hold_signals(workshop->context);
    workshop->awaited = hold->held;
    workshop->outer_mask = hold->outer_mask;
    (void)signal(SIGCHLD, SIG_DFL);
    sigaddset(&workshop->awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &workshop->awaited, NULL);
}

Workshop *open_workshop(Context *context) {
    Workshop *workshop = NEW(context, Workshop);
    workshop->context = context;
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    Text folder = {.context = context};
    text_format(&folder, "%s%s/adc-XXXXXX", *parent == '/' ? "" : "./", parent);
    block_signals(workshop);
    context_defer(context, close_workshop, workshop);
    workshop->folder = mkdtemp(folder.bytes);
    // The compiler's own temporary files go there too.
    if (!workshop->folder || setenv("TMPDIR", workshop->folder, true) != 0)
        fail(context, nowhere, "cannot make a folder in '%s': %s; set TMPDIR", parent,
             strerror(errno));
    // On a busy machine, threads that spin make each parallel loop take milliseconds.
    setenv("OMP_WAIT_POLICY", "passive", false);
    return workshop;
}

const char *workshop_path(const Workshop *workshop, const char *name) {
    const char *path = format(workshop->context, "%s/" DEPTH "%s", workshop->folder, name);
    for (const char *end = path + strlen(workshop->folder); (end = strchr(end + 1, '/'));)
        mkdir(format(workshop->context, "%.*s", (int)(end - path), path), S_IRWXU);
    return path;
}

static void close_file(void *file) { (void)fclose(file); }

const char *read_workshop_file(const Workshop *workshop, const char *name) {
    const char *path = workshop_path(workshop, name);
    FILE *file = fopen(path, "r");
    if (!file)
        fail(workshop->context, nowhere, "cannot read '%s': %s", path, strerror(errno));
    context_defer(workshop->context, close_file, file);
    Text text = {.context = workshop->context};
    char bytes[BUFSIZ];
    while (!feof(file) && !ferror(file))
        text_append_bytes(&text, bytes, fread(bytes, 1, sizeof bytes, file));
    return text_string(&text);
}

// ---- Programs ----

// In a process group of its own, so that all that it starts can be ended with it.
static int spawn(const Workshop *workshop, pid_t *child, const char **words, const char *log) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &workshop->outer_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(child, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static int await(const Workshop *workshop, pid_t child) {
    int status = 0, received = SIGCHLD;
    while (received == SIGCHLD) {
        if (waitpid(child, &status, WNOHANG) != 0)
            return status;
        sigwait(&workshop->awaited, &received);
    }
    kill(-child, SIGKILL);
    waitpid(child, &status, 0);
    (void)raise(received); // It stays pending until the workshop is closed.
    context_unwind(workshop->context);
}

int run_in_workshop(Workshop *workshop, StringList words, const char *log) {
    PUSH(workshop->context, words, NULL);
    pid_t child = 0;
    int error = spawn(workshop, &child, words.items, workshop_path(workshop, log));
    if (error)
        fail(workshop->context, nowhere, "cannot run '%s': %s", words.items[0], strerror(error));
    return await(workshop, child);
}

// check.c: builds the check's program with $CC, and runs it.
#include "cli/cli.h"

#include "cli/files.h"
#include "cli/workshop.h"
#include "support/diagnostic.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

typedef struct {
    Context *context;
    Workshop *workshop;
    const AdcResult *program;
    bool is_own; // It is the second, with the user's own flags.
} Build;

static const Location nowhere = {0};
static const char log_name[] = "log";

// Spaces part the words of $CC, except between quotes. Nothing is expanded.
static StringList compiler_words(Context *context) {
    StringList words = {0};
    for (const char *at = getenv("CC"); at && *(at += strspn(at, " \t\n"));) {
        Text word = {.context = context};
        for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
            if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? 0 : *at);
            else
                text_append_bytes(&word, at, 1);
        }
        at += *at != 0;
        PUSH(context, words, text_string(&word));
    }
    if (words.count == 0)
        PUSH(context, words, "cc");
    return words;
}

static void add_words(Context *context, StringList *words, AdcStrings more) {
    for (int i = 0; i < more.count; i++)
        PUSH(context, *words, more.items[i]);
}

// `failure` says what went wrong, should the program not succeed.
static void run_step(const Build *build, StringList words, const char *failure) {
    int status = run_in_workshop(build->workshop, words, log_name);
    if (status == 0)
        return;
    Context *context = build->context;
    const char *log = read_workshop_file(build->workshop, log_name);
    int length = (int)strlen(log);
    while (length && log[length - 1] == '\n')
        length--;
    fail(context, nowhere, "%s (%s)%s%.*s", failure,
         WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : format(context, "status %d", WEXITSTATUS(status)),
         length ? ":\n" : "", length, log);
}

// A compiler takes a word that starts with a dash for an option, and with @ for a file of them.
static const char *source_path(const Build *build, const AdcFile *file) {
    if (file->text)
        return workshop_path(build->workshop, file->name);
    return strchr("-@", *file->name) ? format(build->context, "./%s", file->name) : file->name;
}

static const char *compile(const Build *build, const AdcFile *file, int number) {
    Context *context = build->context;
    const char *object = workshop_path(build->workshop, format(context, "%d.o", number));
    if (build->is_own && !file->own_flags.count)
        return object;
    const char *const ending[] = {"-idirafter", workshop_path(build->workshop, "."),
                                  "-c",         "-x",
                                  "c",          source_path(build, file),
                                  "-o",         object};
    StringList words = compiler_words(context);
    add_words(context, &words, build->is_own ? file->own_flags : file->flags);
    add_words(context, &words, (AdcStrings){ending, COUNT_OF(ending)});
    run_step(build, words, format(context, "'%s' cannot compile '%s'", words.items[0], file->name));
    return object;
}

static bool is_header(const AdcFile *file) {
    return file->text && strcmp(strrchr(file->name, '.'), ".h") == 0;
}

static void write_files(const Build *build) {
    const AdcResult *program = build->program;
    for (const AdcFile *file = program->files; file < program->files + program->file_count; file++)
        if (file->text)
            write_outputs(build->context, &(OutputFile){source_path(build, file), file->text}, 1);
}

static const char *build_program(const Build *build) {
    Context *context = build->context;
    const AdcResult *program = build->program;
    const char *path = workshop_path(build->workshop, "check");
    StringList words = compiler_words(context);
    for (int i = 0; i < program->file_count; i++)
        if (!is_header(&program->files[i]))
            PUSH(context, words, compile(build, &program->files[i], i));
    add_words(context, &words, (AdcStrings){(const char *[]){"-w", "-o", path}, 3});
    add_words(context, &words, build->is_own ? program->own_link_flags : program->link_flags);
    run_step(build, words,
             "cannot link the check; name every file that the function needs, and libraries "
             "after --");
    return path;
}

static CheckOutcome build_and_run(const Build *build) {
    static const char *const names[] = {"report", "diagnostics", "picture", "call_log"};
    StringList words = {0};
    PUSH(build->context, words, build_program(build));
    for (int i = 0; i < COUNT_OF(names); i++)
        PUSH(build->context, words, workshop_path(build->workshop, names[i]));
    if (build->is_own)
        PUSH(build->context, words, "own");
    run_step(build, words, "the check stopped while it made the arguments");
    CheckOutcome outcome = {.report = read_workshop_file(build->workshop, names[0])};
    outcome.diagnostics = read_workshop_file(build->workshop, names[1]);
    outcome.picture = read_workshop_file(build->workshop, names[2]);
    return outcome;
}

// A fault that the plain build shows is not one of the user's flags, so that build goes first.
CheckOutcome run_check(Context *context, const AdcResult *program) {
    Build build = {context, open_workshop(context), program, false};
    write_files(&build);
    CheckOutcome outcome = build_and_run(&build);
    build.is_own = !*outcome.diagnostics && program->own_link_flags.count;
    return build.is_own ? build_and_run(&build) : outcome;
}

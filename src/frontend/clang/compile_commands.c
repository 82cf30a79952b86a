// compile_commands.c: takes each file's command from a project's compile_commands.json.
//
// libclang's reader will not do: it prefers a compile_flags.txt, invents a command for a file that
// is not listed, and does not say which response files it read.
#include "frontend/clang/compile_commands.h"

#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <json-c/json.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *directory, *path;
    json_object *line, *arguments; // It has either.
} CompileCommand;

typedef ARRAY(CompileCommand) CompileCommandList;

static void close_file(void *file) {
    if (*(FILE **)file)
        (void)fclose(*(FILE **)file);
    *(FILE **)file = NULL;
}

static const char *read_text(Context *context, const char *path) {
    FILE **file = NEW(context, FILE *);
    context_defer(context, close_file, (void *)file);
    *file = fopen(path, "r");
    Text text = {.context = context};
    char block[BUFSIZ];
    while (*file && !feof(*file) && !ferror(*file))
        text_append_bytes(&text, block, fread(block, 1, sizeof block, *file));
    if (!*file || ferror(*file))
        fail(context, (Location){0}, "cannot read '%s': %s", path, strerror(errno));
    close_file((void *)file);
    return text_string(&text);
}

// One spelling for a file, whichever way it is reached.
static const char *real_path(Context *context, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? format(context, "%s", resolved) : path;
}

// ---- Words ----

// With a shell's quotes and backslashes. Nothing is expanded.
static StringList split_words(Context *context, const char *at) {
    StringList words = {0};
    while (*(at += strspn(at, " \t\r\n\f\v"))) {
        Text word = {.context = context};
        for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
            if (*at == '\\' && at[1] && quote != '\'' && (!quote || strchr("\"\\$`", at[1])))
                text_append_bytes(&word, ++at, 1);
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? 0 : *at);
            else
                text_append_bytes(&word, at, 1);
        }
        PUSH(context, words, text_string(&word));
    }
    return words;
}

static StringList words_of(Context *context, const CompileCommand *command) {
    if (!command->arguments)
        return split_words(context, json_object_get_string(command->line));
    StringList words = {0};
    for (size_t i = 0; i < json_object_array_length(command->arguments); i++) {
        const char *word = json_object_get_string(json_object_array_get_idx(command->arguments, i));
        PUSH(context, words, word ? word : "");
    }
    return words;
}

// Adds `words` to the input's flags, with the contents of each `@FILE` in its place.
static void add_words(Context *context, SourceInput *input, const char *directory,
                      StringList words) {
    enum { MOST_RESPONSE_FILES = 100 };
    FOR_EACH (const char *const, word, words) {
        if (**word != '@') {
            PUSH(context, input->flags, *word);
            continue;
        }
        const char *path = path_from(context, directory, *word + 1);
        if (input->response_files.count == MOST_RESPONSE_FILES)
            fail(context, (Location){0}, "the response file '%s' seems to include itself", path);
        PUSH(context, input->response_files, path);
        add_words(context, input, directory, split_words(context, read_text(context, path)));
    }
}

// ---- The database ----

static _Noreturn void fail_as_invalid(Context *context, const char *database) {
    fail(context, (Location){0}, "'%s' is not a valid compilation database", database);
}

// Null unless the entry has a member of that name and type.
static json_object *member_of(const json_object *entry, const char *name, json_type type) {
    json_object *member = json_object_object_get(entry, name);
    return json_object_is_type(member, type) ? member : NULL;
}

static CompileCommand read_command(Context *context, const char *database,
                                   const json_object *entry) {
    const char *file = json_object_get_string(member_of(entry, "file", json_type_string));
    CompileCommand command = {
        .directory = json_object_get_string(member_of(entry, "directory", json_type_string)),
        .line = member_of(entry, "command", json_type_string),
        .arguments = member_of(entry, "arguments", json_type_array),
    };
    if (!command.directory || !file || (!command.line && !command.arguments))
        fail_as_invalid(context, database);
    command.path = real_path(context, path_from(context, command.directory, file));
    return command;
}

static void release_json(void *object) { json_object_put(*(json_object **)object); }

// The result, and its strings, live as long as the context's arena. Null if the text is not JSON.
static const json_object *read_json(Context *context, const char *path) {
    json_object **object = NEW(context, json_object *);
    context_defer(context, release_json, (void *)object);
    *object = json_tokener_parse(read_text(context, path));
    return *object;
}

static const CompileCommand *find_command(CompileCommandList commands, const char *path) {
    FOR_EACH (const CompileCommand, command, commands)
        if (strcmp(command->path, path) == 0)
            return command;
    return NULL;
}

// A file that is built more than once keeps its first command.
static CompileCommandList read_database(Context *context, const char *database) {
    const json_object *entries = read_json(context, database);
    if (!json_object_is_type(entries, json_type_array))
        fail_as_invalid(context, database);
    CompileCommandList commands = {0};
    for (size_t i = 0; i < json_object_array_length(entries); i++) {
        CompileCommand command =
            read_command(context, database, json_object_array_get_idx(entries, i));
        if (!find_command(commands, command.path))
            PUSH(context, commands, command);
    }
    return commands;
}

static SourceInput input_for(Context *context, FlagFilter *filter, const CompileCommand *command,
                             const char *path) {
    SourceInput input = {.path = path};
    add_words(context, &input, command->directory, words_of(context, command));
    input.flags = flags_of_command(filter, command->directory, input.flags);
    return input;
}

SourceInputList read_compile_commands(Context *context, const char *directory, StringList paths,
                                      FlagFilter *filter) {
    const char *database = format(context, "%s/compile_commands.json", directory);
    CompileCommandList commands = read_database(context, database);
    SourceInputList inputs = {0};
    FOR_EACH (const char *, path, paths) {
        const CompileCommand *command = find_command(commands, real_path(context, *path));
        if (!command)
            fail(context, (Location){0}, "'%s' has no command for '%s'", database, *path);
        PUSH(context, inputs, input_for(context, filter, command, *path));
    }
    FOR_EACH (const CompileCommand, command, commands)
        if (paths.count == 0 && has_suffix(command->path, ".c"))
            PUSH(context, inputs, input_for(context, filter, command, command->path));
    if (inputs.count == 0)
        fail(context, (Location){0}, "'%s' lists no C file", database);
    return inputs;
}

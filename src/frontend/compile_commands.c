// compile_commands.c: takes each file's flags from a project's compile_commands.json.
//
// Flags pass through an allow-list, since others make libclang fail, print, or write files. Files
// are looked up here, since libclang invents a command for one that is not listed.
#include "frontend/compile_commands.h"

#include "frontend/cursor.h"

#include <clang-c/CXCompilationDatabase.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum {
    FLAG_EXACT,
    FLAG_PREFIX,
    FLAG_WITH_TEXT, // These two take a value, joined to them or as the next argument.
    FLAG_WITH_PATH,
} FlagForm;

typedef struct {
    const char *name;
    FlagForm form;
} AllowedFlag;

static const AllowedFlag allowed_flags[] = {
    {"-D", FLAG_WITH_TEXT},         {"-U", FLAG_WITH_TEXT},
    {"-I", FLAG_WITH_PATH},         {"-isystem", FLAG_WITH_PATH},
    {"-iquote", FLAG_WITH_PATH},    {"-idirafter", FLAG_WITH_PATH},
    {"-include", FLAG_WITH_PATH},   {"-imacros", FLAG_WITH_PATH},
    {"-isysroot", FLAG_WITH_PATH},  {"--sysroot", FLAG_WITH_PATH},
    {"-std=", FLAG_PREFIX},         {"-ansi", FLAG_EXACT},
    {"-pthread", FLAG_EXACT},       {"-fopenmp", FLAG_PREFIX},
    {"-fsigned-char", FLAG_EXACT},  {"-funsigned-char", FLAG_EXACT},
    {"-fshort-enums", FLAG_EXACT},  {"-fshort-wchar", FLAG_EXACT},
    {"-fpack-struct", FLAG_PREFIX}, {"-fms-extensions", FLAG_EXACT},
    {"-fgnu89-inline", FLAG_EXACT}, {"-trigraphs", FLAG_EXACT},
    {"-m32", FLAG_EXACT},           {"-mx32", FLAG_EXACT},
    {"-m64", FLAG_EXACT},           {"-mlong-double-", FLAG_PREFIX},
    {"--target=", FLAG_PREFIX},     {"-O", FLAG_PREFIX},
    {"-march=native", FLAG_EXACT},  {"-ffp-contract=", FLAG_PREFIX},
    {"-ffast-math", FLAG_EXACT},    {"-fno-fast-math", FLAG_EXACT},
};

static const AllowedFlag *find_allowed(const char *argument) {
    if (has_prefix(argument, "-include-pch"))
        return NULL;
    for (int i = 0; i < COUNT_OF(allowed_flags); i++) {
        const AllowedFlag *flag = &allowed_flags[i];
        if (flag->form == FLAG_EXACT ? strcmp(argument, flag->name) == 0
                                     : has_prefix(argument, flag->name))
            return flag;
    }
    return NULL;
}

static const char *path_from(Context *context, const char *directory, const char *path) {
    return path[0] == '/' ? path : format(context, "%s/%s", directory, path);
}

// A path that leads nowhere stays as it is, since `-include` also searches the include path.
static const char *flag_path(Context *context, const char *directory, const char *value) {
    const char *path = path_from(context, directory, value[0] == '=' ? value + 1 : value);
    return access(path, F_OK) == 0 ? path : value;
}

static StringList allowed_arguments(Context *context, const char *directory, StringList arguments) {
    StringList flags = {0};
    for (int i = 1; i < arguments.count; i++) {
        const AllowedFlag *flag = find_allowed(arguments.items[i]);
        if (!flag)
            continue;
        if (flag->form == FLAG_EXACT || flag->form == FLAG_PREFIX) {
            PUSH(context, flags, arguments.items[i]);
            continue;
        }
        const char *value = arguments.items[i] + strlen(flag->name);
        if (!*value && i + 1 < arguments.count)
            value = arguments.items[++i];
        PUSH(context, flags, flag->name);
        PUSH(context, flags,
             flag->form == FLAG_WITH_PATH ? flag_path(context, directory, value) : value);
    }
    return flags;
}

// One spelling for a file, whichever way it is reached.
static const char *real_path(Context *context, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? format(context, "%s", resolved) : path;
}

static SourceInput read_command(Context *context, CXCompileCommand command) {
    const char *directory = take_string(context, clang_CompileCommand_getDirectory(command));
    const char *file = take_string(context, clang_CompileCommand_getFilename(command));
    StringList arguments = {0};
    for (unsigned i = 0; i < clang_CompileCommand_getNumArgs(command); i++) {
        const char *argument = take_string(context, clang_CompileCommand_getArg(command, i));
        // CMake passes a precompiled header as `-Xclang -include -Xclang FILE`.
        if (strcmp(argument, "-Xclang") != 0)
            PUSH(context, arguments, argument);
    }
    return (SourceInput){.path = real_path(context, path_from(context, directory, file)),
                         .flags = allowed_arguments(context, directory, arguments)};
}

static const SourceInput *find_input(SourceInputList inputs, const char *path) {
    FOR_EACH (const SourceInput, input, inputs)
        if (strcmp(input->path, path) == 0)
            return input;
    return NULL;
}

// A file that is built more than once keeps its first command.
static SourceInputList read_database(Context *context, const char *directory, const char *path) {
    if (access(path, R_OK) != 0)
        fail(context, (Location){0}, "cannot read '%s': %s", path, strerror(errno));
    CXCompilationDatabase_Error error = CXCompilationDatabase_NoError;
    CXCompilationDatabase database = clang_CompilationDatabase_fromDirectory(directory, &error);
    if (!database)
        fail(context, (Location){0}, "'%s' is not a valid compilation database", path);
    context_defer(context, clang_CompilationDatabase_dispose, database);
    CXCompileCommands commands = clang_CompilationDatabase_getAllCompileCommands(database);
    context_defer(context, clang_CompileCommands_dispose, commands);

    SourceInputList inputs = {0};
    for (unsigned i = 0; i < clang_CompileCommands_getSize(commands); i++) {
        SourceInput input = read_command(context, clang_CompileCommands_getCommand(commands, i));
        if (!find_input(inputs, input.path))
            PUSH(context, inputs, input);
    }
    return inputs;
}

SourceInputList read_compile_commands(Context *context, const char *directory, StringList paths) {
    const char *database = format(context, "%s/compile_commands.json", directory);
    SourceInputList listed = read_database(context, directory, database), inputs = {0};
    FOR_EACH (const char *, path, paths) {
        const SourceInput *input = find_input(listed, real_path(context, *path));
        if (!input)
            fail(context, (Location){0}, "'%s' has no command for '%s'", database, *path);
        PUSH(context, inputs, ((SourceInput){.path = *path, .flags = input->flags}));
    }
    FOR_EACH (SourceInput, input, listed)
        if (paths.count == 0 && has_suffix(input->path, ".c"))
            PUSH(context, inputs, *input);
    if (inputs.count == 0)
        fail(context, (Location){0}, "'%s' lists no C file", database);
    return inputs;
}

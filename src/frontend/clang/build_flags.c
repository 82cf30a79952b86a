// build_flags.c: turns the command that builds a file into the flags to read it with.
//
// Almost any flag can define a macro, so all are kept but those that only print, write or link, and
// those that Clang does not know. Clang is asked about the latter, on an empty file.
#include "frontend/clang/compile_commands.h"

#include "support/string_map.h"
#include "support/text.h"

#include <clang-c/Index.h>
#include <string.h>
#include <unistd.h>

typedef enum {
    FLAG_EXACT,
    FLAG_PREFIX,
    FLAG_WITH_TEXT, // These two take a value, joined to them or as the next argument.
    FLAG_WITH_PATH,
} FlagForm;

typedef enum {
    ROLE_DROPPED,
    ROLE_KEPT,
    ROLE_SYSROOT,
    ROLE_TARGET,
    ROLE_PROCESSOR, // Its macros matter, so it is an error if Clang does not know it.
    ROLE_IF_KNOWN,  // Every flag that is not listed.
} FlagRole;

// The first match counts.
static const struct {
    FlagRole role;
    FlagForm form;
    const char *names;
} flag_kinds[] = {
    {ROLE_TARGET, FLAG_WITH_TEXT, "-target --target -arch"},
    {ROLE_TARGET, FLAG_EXACT, "-m32 -mx32 -m64"},
    {ROLE_SYSROOT, FLAG_WITH_PATH, "--sysroot -isysroot"},
    {ROLE_PROCESSOR, FLAG_PREFIX, "-march= -mcpu= -mfpu= -mfpmath="},
    {ROLE_KEPT, FLAG_PREFIX, "-std= -fopenmp -fsso-struct="},
    {ROLE_KEPT, FLAG_EXACT, "-undef -pthread -fno-signed-bitfields -funsigned-bitfields"},
    {ROLE_DROPPED, FLAG_WITH_TEXT,
     "-o -x -MF -MT -MQ -MJ -L -l -T -u -z -Xlinker -Xassembler -mllvm -include-pch --param"},
    {ROLE_KEPT, FLAG_WITH_TEXT, "-D -U --std -iwithprefixbefore -iwithprefix"},
    {ROLE_KEPT, FLAG_WITH_PATH,
     "-I -F -isystem -iquote -idirafter -iframework -iprefix -include -imacros"},
    {ROLE_DROPPED, FLAG_EXACT,
     "-c -S -E -P -C -CC -H -s -v -w -p -pg -pipe -shared -rdynamic -### -"},
    {ROLE_DROPPED, FLAG_PREFIX,
     "-M -W -R -g -d -X -pedantic -print- -save- -static -emit- -plugin -add-plugin -specs "
     "--config --coverage --help --print- --save- --specs --verbose --version --write- "
     "-serialize- --serialize- -fcolor- -fcoverage- -fdiagnostics- -fdump- -ferror-limit -flto "
     "-fmodule -fpass-plugin -fpch- -fplugin -fprofile- -fsanitize- -fsave- -fstack-usage "
     "-fsyntax-only -ftest-coverage -ftime- -fuse-ld -fno-pch- -fansi-escape-codes"},
};

typedef struct {
    const char *name, *value; // The value is null if it has none, or is part of the name.
    FlagRole role;
} Flag;

typedef ARRAY(Flag) FlagList;

struct FlagFilter {
    Context *context;
    FlagList later;
    bool is_for_host;
    StringMap *verdicts; // Some flags, one on each line, to a bool: whether Clang accepts them.
};

// ---- Reading a command ----

const char *path_from(Context *context, const char *directory, const char *path) {
    return path[0] == '/' ? path : format(context, "%s/%s", directory, path);
}

// A path that leads nowhere stays as it is, since `-include` also searches the include path.
static const char *flag_path(Context *context, const char *directory, const char *value) {
    const char *path = path_from(context, directory, value);
    return access(path, F_OK) == 0 ? path : value;
}

// Advances `*position` past the flag.
static Flag read_flag(Context *context, const char *directory, StringList words, int *position) {
    const char *word = words.items[(*position)++];
    for (int i = 0; i < COUNT_OF(flag_kinds); i++) {
        FlagForm form = flag_kinds[i].form;
        size_t length = matching_prefix_length(word, flag_kinds[i].names);
        if (form == FLAG_EXACT ? !is_word_in(word, flag_kinds[i].names) : !length)
            continue;
        if (form == FLAG_EXACT || form == FLAG_PREFIX ||
            (form == FLAG_WITH_TEXT && word[length] == '='))
            return (Flag){word, NULL, flag_kinds[i].role};
        const char *value = word + length + has_prefix(word, "--sysroot=");
        if (!word[length] && *position < words.count)
            value = words.items[(*position)++];
        return (Flag){format(context, "%.*s", (int)length, word),
                      form == FLAG_WITH_PATH ? flag_path(context, directory, value) : value,
                      flag_kinds[i].role};
    }
    return (Flag){word, NULL, *word == '-' ? ROLE_IF_KNOWN : ROLE_DROPPED};
}

// Flags for the preprocessor alone come last, as they do when a compiler passes them on. CMake
// gives a precompiled header as `-Xclang -include -Xclang FILE`.
static StringList unwrap_flags(Context *context, StringList words) {
    StringList plain = {0};
    FOR_EACH (const char *const, word, words)
        if (!is_word_in(*word, "-Xclang -Xpreprocessor"))
            PUSH(context, plain, *word);
    FOR_EACH (const char *const, word, words)
        for (const char *at = has_prefix(*word, "-Wp,") ? *word : ""; (at = strchr(at, ',')); at++)
            PUSH(context, plain, text_before(context, at + 1, ","));
    return plain;
}

static void read_flags(Context *context, const char *directory, StringList words, FlagList *flags) {
    words = unwrap_flags(context, words);
    for (int i = 0; i < words.count;) {
        Flag flag = read_flag(context, directory, words, &i);
        PUSH(context, *flags, flag);
    }
}

static void add_flag(Context *context, StringList *words, Flag flag) {
    PUSH(context, *words, flag.name);
    if (flag.value)
        PUSH(context, *words, flag.value);
}

static void add_flags_in_role(Context *context, StringList *words, FlagList flags, FlagRole role) {
    FOR_EACH (const Flag, flag, flags)
        if (flag->role == role)
            add_flag(context, words, *flag);
}

// ---- Asking Clang ----

static bool parses_with(StringList flags) {
    struct CXUnsavedFile empty = {"/adc/empty.c", "", 0};
    CXIndex index = clang_createIndex(0, 0);
    CXTranslationUnit tree =
        clang_parseTranslationUnit(index, empty.Filename, flags.items, flags.count, &empty, 1, 0);
    bool does = tree != NULL;
    for (unsigned i = 0; does && i < clang_getNumDiagnostics(tree); i++)
        does = clang_getDiagnosticSeverity(clang_getDiagnostic(tree, i)) < CXDiagnostic_Error;
    clang_disposeTranslationUnit(tree);
    clang_disposeIndex(index);
    return does;
}

// Most files of a project have the same flags.
static bool clang_accepts(FlagFilter *filter, StringList flags) {
    Text key = {.context = filter->context};
    FOR_EACH (const char *const, flag, flags)
        text_format(&key, "%s\n", *flag);
    bool *is_accepted = string_map_find(filter->verdicts, text_string(&key));
    if (!is_accepted) {
        is_accepted = NEW(filter->context, bool);
        *is_accepted = parses_with(flags);
        string_map_set(filter->context, &filter->verdicts, text_string(&key), is_accepted);
    }
    return *is_accepted;
}

static void drop_unknown_flags(FlagFilter *filter, FlagList flags) {
    Context *context = filter->context;
    StringList known = {0};
    add_flags_in_role(context, &known, flags, ROLE_TARGET);
    add_flags_in_role(context, &known, filter->later, ROLE_TARGET);
    int fixed_count = known.count;
    add_flags_in_role(context, &known, flags, ROLE_PROCESSOR);
    add_flags_in_role(context, &known, flags, ROLE_IF_KNOWN);
    if (known.count == fixed_count || clang_accepts(filter, known))
        return;
    known.count = fixed_count;
    FOR_EACH (Flag, flag, flags) {
        if (flag->role != ROLE_PROCESSOR && flag->role != ROLE_IF_KNOWN)
            continue;
        PUSH(context, known, flag->name);
        if (clang_accepts(filter, known))
            continue;
        known.count--;
        if (flag->role == ROLE_IF_KNOWN || filter->is_for_host)
            flag->role = ROLE_DROPPED;
    }
}

// ---- Cross compilers ----

// `arm-none-eabi` for `arm-none-eabi-gcc-12`. Null if there is no such prefix, or Clang knows none.
static const char *target_in_name(FlagFilter *filter, const char *compiler) {
    const char *name = base_name(compiler);
    const char *end = strstr(name, "-gcc");
    end = end ? end : strstr(name, "-clang");
    end = end ? end : strstr(name, "-cc");
    if (!end)
        return NULL;
    const char *target = format(filter->context, "%.*s", (int)(end - name), name);
    const char *flags[] = {"-target", target};
    return clang_accepts(filter, (StringList){.items = flags, .count = COUNT_OF(flags)}) ? target
                                                                                         : NULL;
}

// Where GCC keeps the C library of a target. Clang looks there only for some.
static void add_library_headers(Context *context, FlagList *flags, const char *compiler,
                                const char *target) {
    static const char *const places[] = {"..", "../lib"};
    const char *folder = strchr(compiler, '/') ? folder_prefix(context, compiler) : "/usr/bin/";
    for (int i = 0; i < COUNT_OF(places); i++) {
        const char *path = format(context, "%s%s/%s/include", folder, places[i], target);
        if (access(path, F_OK) == 0)
            PUSH(context, *flags, ((Flag){"-idirafter", path, ROLE_SYSROOT}));
    }
}

// A launcher, such as ccache, may come before the compiler.
static void add_implied_target(FlagFilter *filter, StringList command, FlagList *flags) {
    for (int i = 0; i < command.count && command.items[i][0] != '-' && !flags->count; i++) {
        const char *target = target_in_name(filter, command.items[i]);
        if (!target)
            continue;
        PUSH(filter->context, *flags, ((Flag){"-target", target, ROLE_TARGET}));
        add_library_headers(filter->context, flags, command.items[i], target);
    }
}

static void drop_target(FlagList flags) {
    bool has_target = false;
    FOR_EACH (const Flag, flag, flags)
        has_target |= flag->role == ROLE_TARGET && !has_prefix(flag->name, "-m");
    FOR_EACH (Flag, flag, flags)
        if (flag->role == ROLE_TARGET || (has_target && flag->role == ROLE_SYSROOT))
            flag->role = ROLE_DROPPED;
}

// ---- Commands ----

FlagFilter *flag_filter_new(Context *context, StringList later, bool is_for_host) {
    FlagFilter *filter = NEW(context, FlagFilter);
    *filter = (FlagFilter){.context = context, .is_for_host = is_for_host};
    read_flags(context, ".", later, &filter->later);
    return filter;
}

StringList flags_of_command(FlagFilter *filter, const char *directory, StringList command) {
    FlagList flags = {0};
    add_implied_target(filter, command, &flags);
    read_flags(filter->context, directory, command, &flags);
    if (filter->is_for_host)
        drop_target(flags);
    drop_unknown_flags(filter, flags);
    StringList words = {0};
    FOR_EACH (const Flag, flag, flags)
        if (flag->role != ROLE_DROPPED)
            add_flag(filter->context, &words, *flag);
    return words;
}

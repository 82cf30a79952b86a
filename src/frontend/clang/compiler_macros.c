// compiler_macros.c: warns where the preprocessor picks a formula by who compiles it.
//
// libclang is Clang, and calls itself GCC 4.2. Where an #if asks for more than that, another
// compiler may build the function from one arm while adc differentiates the other. Most such arms
// only spell an attribute or a hint, so there is a warning only if one computes something that is
// used.
#include "frontend/clang/compiler_macros.h"

#include "frontend/clang/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { CLAIMED_GCC = 4, DEEPEST_MACRO = 4 };

// A directive, or the code between two.
typedef struct {
    const Token *tokens;
    int count;
    CXFile file;
} Line;

typedef struct {
    const Line *test;  // The #if or #elif that asks for the compiler, in this group or around it.
    const char *macro; // What that asks.
} Group;

typedef struct {
    FileTable *files;
    const Unit *unit;
    ARRAY(Line) lines;
    StringList telling; // The user's macros whose definitions depend on the compiler.
    StringList *warned;
} Scan;

// ---- Lines ----

static bool is_word(const Line *line, int position, const char *word) {
    return position < line->count && strcmp(line->tokens[position].text, word) == 0;
}

static bool is_directive(const Line *line, const char *prefix) {
    return is_word(line, 0, "#") && line->count > 1 && has_prefix(line->tokens[1].text, prefix);
}

static bool breaks_line(const char *text, const Token *before, const Token *after) {
    for (int i = before->span.end; i < after->span.start; i++)
        if (text[i] == '\n' && text[i - 1 - (text[i - 1] == '\r')] != '\\')
            return true;
    return false;
}

static void add_lines(Scan *scan, CXFile file) {
    Context *context = scan->files->context;
    const char *text = clang_getFileContents(scan->unit->tree, file, NULL);
    if (has_prefix(text, "/* " BANNER_START))
        return;
    TokenList tokens = read_tokens(context, scan->unit->tree, file);
    for (int i = 0; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        if (i == 0 || (breaks_line(text, token - 1, token) &&
                       (*token->text == '#' || is_word(&LAST(scan->lines), 0, "#"))))
            PUSH(context, scan->lines, ((Line){token, 0, file}));
        LAST(scan->lines).count++;
    }
}

// ---- Tests ----

// Whether `__GNUC__` there is compared with a version that tells Clang's claim from a later GCC.
static bool asks_for_version(const Line *line, int position) {
    if (position + 1 == line->count || strchr(")&|", *line->tokens[position + 1].text))
        return is_directive(line, "define");
    const char *next = line->tokens[position + 1].text;
    if (position + 2 == line->count || !strchr("<>=!", *next))
        return true;
    const char *number = line->tokens[position + 2].text;
    long version = isdigit((unsigned char)*number) ? strtol(number, NULL, 0) : CLAIMED_GCC + 1;
    return version > CLAIMED_GCC - (strcmp(next, ">=") != 0 && strcmp(next, "<") != 0);
}

// With the same flags, only one of GCC and Clang defines these.
static const char *const own_prefixes[] = {"__clang",       "__llvm__",          "__GNUC_PREREQ",
                                           "FP_FAST_FMA",   "__FP_FAST_FMA",     "__SANITIZE_",
                                           "__GCC_IEC_559", "__SIZEOF_FLOAT80__"};

static bool is_one_compilers(const char *word) {
    for (int i = 0; i < COUNT_OF(own_prefixes); i++)
        if (has_prefix(word, own_prefixes[i]))
            return true;
    return false;
}

static const char *macro_asked(const Scan *scan, const Line *line, int first) {
    for (int i = first; i < line->count; i++) {
        const char *word = line->tokens[i].text;
        if (is_one_compilers(word) || string_list_contains(&scan->telling, word) ||
            (is_word(line, i, "__GNUC__") && asks_for_version(line, i)))
            return word;
    }
    return NULL;
}

// ---- Arms ----

static bool is_hint(const char *word) {
    static const char *const prefixes[] = {"__attribute",
                                           "__declspec",
                                           "_Pragma",
                                           "__pragma",
                                           "__asm",
                                           "asm",
                                           "_Align",
                                           "_Static_assert",
                                           "__builtin_expect",
                                           "__builtin_assume",
                                           "__builtin_unreach",
                                           "__builtin_prefetch",
                                           "__builtin_trap",
                                           "__has_",
                                           "typedef",
                                           "["};
    for (int i = 0; i < COUNT_OF(prefixes); i++)
        if (has_prefix(word, prefixes[i]))
            return true;
    return false;
}

// Whether the tokens have a number, arithmetic, an assignment or a call, and are no hint.
static bool computes(const Line *line, int first) {
    bool has_work = false;
    for (int i = first; i < line->count; i++) {
        const char *word = line->tokens[i].text;
        if (is_hint(word) && (i == first || (is_directive(line, "define") && *word != '[')))
            return false;
        bool is_call = is_directive(line, "define") && isalpha((unsigned char)*word) &&
                       is_word(line, i + 1, "(");
        has_work |= isdigit((unsigned char)*word) || strchr("+-/", *word) || strchr(word, '=') ||
                    is_call || is_word(line, i, "return") ||
                    (*word == '*' && is_directive(line, "define"));
    }
    return has_work;
}

// The position of a macro's replacement, after its parameters.
static int replacement_of(const Line *definition) {
    const Token *name = &definition->tokens[2];
    int position = 3;
    if (!is_word(definition, position, "(") || name[1].span.start != name->span.end)
        return position;
    while (position < definition->count && !is_word(definition, position, ")"))
        position++;
    return position + 1;
}

static bool mentions(const Line *line, int first, const char *word) {
    for (int i = first; i < line->count; i++)
        if (is_word(line, i, word))
            return true;
    return false;
}

// By its name, or through at most `depth` other macros.
static bool is_used_in_code(const Scan *scan, const char *macro, int depth) {
    FOR_EACH (const Line, line, scan->lines)
        if (!is_word(line, 0, "#") && mentions(line, 0, macro))
            return true;
    FOR_EACH (const Line, line, scan->lines)
        if (depth && is_directive(line, "define") && line->count > 3 &&
            mentions(line, replacement_of(line), macro) &&
            is_used_in_code(scan, line->tokens[2].text, depth - 1))
            return true;
    return false;
}

static bool is_formula(const Scan *scan, const Line *line) {
    if (!is_word(line, 0, "#"))
        return computes(line, 0);
    return is_directive(line, "define") && line->count > 3 &&
           computes(line, replacement_of(line)) &&
           is_used_in_code(scan, line->tokens[2].text, DEEPEST_MACRO);
}

// ---- The scan ----

static void warn(const Scan *scan, Group group) {
    Context *context = scan->files->context;
    Location location = file_location(
        scan->files, clang_getLocationForOffset(scan->unit->tree, group.test->file,
                                                (unsigned)group.test->tokens->span.start));
    const char *key = format(context, "%p %d", (const void *)location.file, location.line);
    if (string_list_contains(scan->warned, key))
        return;
    PUSH(context, *scan->warned, key);
    report(context, SEVERITY_WARNING, location,
           "'%s' makes this code depend on the compiler; adc reads it as Clang does", group.macro);
    report(context, SEVERITY_NOTE, (Location){0},
           "choose with a macro of your own, and define it alike for adc and for the compiler");
}

static void scan_lines(Scan *scan) {
    Context *context = scan->files->context;
    ARRAY(Group) groups = {0};
    PUSH(context, groups, (Group){0});
    FOR_EACH (const Line, line, scan->lines) {
        Group group = LAST(groups);
        if (is_directive(line, "if"))
            PUSH(context, groups, group);
        if (is_directive(line, "endif") && groups.count > 1)
            groups.count--;
        bool is_test = is_directive(line, "if") || is_directive(line, "elif");
        if (is_test && !group.test && macro_asked(scan, line, 2))
            LAST(groups) = (Group){line, macro_asked(scan, line, 2)};
        if (is_directive(line, "define") && line->count > 2 &&
            (group.test || macro_asked(scan, line, 3)))
            PUSH(context, scan->telling, line->tokens[2].text);
        if (group.test && is_formula(scan, line))
            warn(scan, group);
    }
}

static bool may_ask(Context *context, const Unit *unit) {
    for (int i = 0; i < COUNT_OF(own_prefixes); i++)
        if (unit_files_with(context, unit, own_prefixes[i]).count)
            return true;
    return unit_files_with(context, unit, "__GNUC__").count > 0;
}

void warn_of_compiler_choices(FileTable *files, UnitList units) {
    Context *context = files->context;
    StringList warned = {0};
    FOR_EACH (Unit *const, unit, units) {
        if ((*unit)->dialect != DIALECT_C || !may_ask(context, *unit))
            continue;
        Scan scan = {.files = files, .unit = *unit, .warned = &warned};
        ClangFileList own = unit_files_with(context, *unit, "");
        FOR_EACH (const CXFile, file, own)
            add_lines(&scan, *file);
        scan_lines(&scan);
    }
}

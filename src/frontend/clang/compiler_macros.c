// compiler_macros.c: warns where the preprocessor picks a formula by who compiles it.
//
// libclang is Clang, and calls itself GCC 4.2. Where an #if asks for more than that, another
// compiler may build the function from one arm while adc differentiates the other. Most such arms
// only spell an attribute or a hint, so there is a warning only if one computes something that is
// used.
#include "frontend/clang/clang.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { CLAIMED_GCC = 4, DEEPEST_MACRO = 4 };

// A directive, or the code between two.
typedef struct {
    TokenList tokens;
    CXTranslationUnit tree;
    CXFile file;
} Passage;

typedef ARRAY(Passage) PassageList;

typedef struct {
    const Passage *test; // The #if or #elif that asks for the compiler, in this group or around it.
    const char *macro;   // What that asks.
} Conditional;

typedef struct {
    FileTable *files;
    const Unit *unit;
    PassageList lines;
    StringList telling; // The user's macros whose definitions depend on the compiler.
    StringList *warned;
    StringMap **read; // From the path of a file to its PassageList, as units share headers.
} CompilerScan;

// ---- Lines ----

static bool is_directive(const Passage *line, const char *prefix) {
    return is_token(line->tokens, 0, "#") && line->tokens.count > 1 &&
           has_prefix(line->tokens.items[1].text, prefix);
}

static PassageList read_lines(Context *context, CXTranslationUnit tree, CXFile file) {
    PassageList lines = {0};
    const char *text = clang_getFileContents(tree, file, NULL);
    if (has_prefix(text, "/* " BANNER_START))
        return lines;
    TokenList tokens = read_tokens(context, tree, file);
    for (int i = 0, next = 0; i < tokens.count; i = next) {
        next = skip_line(tokens, i, text);
        if (i == 0 || *tokens.items[i].text == '#' || is_token(LAST(lines).tokens, 0, "#"))
            PUSH(context, lines, ((Passage){tokens_between(tokens, i, next), tree, file}));
        else
            LAST(lines).tokens.count += next - i;
    }
    return lines;
}

static void add_lines(CompilerScan *scan, CXFile file) {
    Context *context = scan->files->context;
    const char *path = file_path(context, file);
    PassageList *lines = string_map_find(*scan->read, path);
    if (!lines) {
        lines = NEW(context, PassageList);
        *lines = read_lines(context, scan->unit->tree, file);
        string_map_set(context, scan->read, path, lines);
    }
    FOR_EACH (const Passage, line, *lines)
        PUSH(context, scan->lines, *line);
}

// ---- Tests ----

// Whether `__GNUC__` there is compared with a version that tells Clang's claim from a later GCC.
static bool asks_for_version(const Passage *line, int position) {
    if (position + 1 == line->tokens.count || strchr(")&|", *line->tokens.items[position + 1].text))
        return is_directive(line, "define");
    const char *next = line->tokens.items[position + 1].text;
    if (position + 2 == line->tokens.count || !strchr("<>=!", *next))
        return true;
    const char *number = line->tokens.items[position + 2].text;
    long version = isdigit((unsigned char)*number) ? strtol(number, NULL, 0) : CLAIMED_GCC + 1;
    return version > CLAIMED_GCC - (strcmp(next, ">=") != 0 && strcmp(next, "<") != 0);
}

// Given the same flags, only one of GCC and Clang defines the macros that start like this.
static const char own_prefixes[] = "__clang __llvm__ __GNUC_PREREQ FP_FAST_FMA __FP_FAST_FMA "
                                   "__SANITIZE_ __GCC_IEC_559 __SIZEOF_FLOAT80__";

static const char *macro_asked(const CompilerScan *scan, const Passage *line, int first) {
    for (int i = first; i < line->tokens.count; i++) {
        const char *word = line->tokens.items[i].text;
        if (has_any_prefix(word, own_prefixes) || string_list_contains(&scan->telling, word) ||
            (is_token(line->tokens, i, "__GNUC__") && asks_for_version(line, i)))
            return word;
    }
    return NULL;
}

// ---- Arms ----

static bool is_hint(const char *word) {
    return has_any_prefix(word, "__attribute __declspec _Pragma __pragma __asm asm _Align "
                                "_Static_assert __builtin_expect __builtin_assume "
                                "__builtin_unreach __builtin_prefetch __builtin_trap __has_ "
                                "typedef [");
}

// Whether the tokens have a number, arithmetic, an assignment or a call, and are no hint.
static bool computes(TokenList code, bool is_macro) {
    bool has_work = false;
    for (int i = 0; i < code.count; i++) {
        const char *word = code.items[i].text;
        if (is_hint(word) && (i == 0 || (is_macro && *word != '[')))
            return false;
        bool is_call = is_macro && isalpha((unsigned char)*word) && is_token(code, i + 1, "(");
        has_work |= isdigit((unsigned char)*word) || strchr("+-/", *word) || strchr(word, '=') ||
                    is_call || is_token(code, i, "return") || (is_macro && *word == '*');
    }
    return has_work;
}

// Empty unless the line is a #define.
static TokenList macro_body(const CompilerScan *scan, const Passage *line) {
    if (!is_directive(line, "define"))
        return (TokenList){0};
    TokenList definition = tokens_between(line->tokens, 2, line->tokens.count);
    return tokens_between(definition, read_macro_head(scan->files->context, definition).body,
                          definition.count);
}

// Whether code uses the macro, either by its name or through at most `depth` other macros.
static bool is_used_in_code(const CompilerScan *scan, const char *macro, int depth) {
    FOR_EACH (const Passage, line, scan->lines)
        if (!is_token(line->tokens, 0, "#") && has_token(line->tokens, macro))
            return true;
    FOR_EACH (const Passage, line, scan->lines)
        if (depth && has_token(line->tokens, macro) && has_token(macro_body(scan, line), macro) &&
            is_used_in_code(scan, line->tokens.items[2].text, depth - 1))
            return true;
    return false;
}

static bool is_formula(const CompilerScan *scan, const Passage *line) {
    if (!is_token(line->tokens, 0, "#"))
        return computes(line->tokens, false);
    return computes(macro_body(scan, line), true) &&
           is_used_in_code(scan, line->tokens.items[2].text, DEEPEST_MACRO);
}

// ---- The scan ----

static void warn(const CompilerScan *scan, Conditional group) {
    Context *context = scan->files->context;
    Location location = offset_location(scan->files, group.test->tree, group.test->file,
                                        group.test->tokens.items->span.start);
    const char *key = format(context, "%p %d", (const void *)location.file, location.line);
    if (string_list_contains(scan->warned, key))
        return;
    PUSH(context, *scan->warned, key);
    report(context, SEVERITY_WARNING, location,
           "'%s' makes this code depend on the compiler; adc reads it as Clang does", group.macro);
    report(context, SEVERITY_NOTE, (Location){0},
           "choose with a macro of your own, and define it alike for adc and for the compiler");
}

static void scan_lines(CompilerScan *scan) {
    Context *context = scan->files->context;
    ARRAY(Conditional) groups = {0};
    PUSH(context, groups, (Conditional){0});
    FOR_EACH (const Passage, line, scan->lines) {
        Conditional group = LAST(groups);
        if (is_directive(line, "if"))
            PUSH(context, groups, group);
        if (is_directive(line, "endif") && groups.count > 1)
            groups.count--;
        bool is_test = is_directive(line, "if") || is_directive(line, "elif");
        if (is_test && !group.test && macro_asked(scan, line, 2))
            LAST(groups) = (Conditional){line, macro_asked(scan, line, 2)};
        if (is_directive(line, "define") && line->tokens.count > 2 &&
            (group.test || macro_asked(scan, line, 3)))
            PUSH(context, scan->telling, line->tokens.items[2].text);
        if (group.test && is_formula(scan, line))
            warn(scan, group);
    }
}

// A quick look at the text, which spares most units the scan.
static bool may_ask(Context *context, const Unit *unit) {
    for (const char *rest = own_prefixes; *rest; rest += strspn(rest, " ")) {
        const char *prefix = text_before(context, rest, " ");
        if (unit_files_with(context, unit, prefix).count)
            return true;
        rest += strlen(prefix);
    }
    return unit_files_with(context, unit, "__GNUC__").count > 0;
}

void warn_of_compiler_choices(FileTable *files, UnitList units) {
    Context *context = files->context;
    StringList warned = {0};
    StringMap *read = NULL;
    FOR_EACH (Unit *const, unit, units) {
        if ((*unit)->dialect != DIALECT_C || !may_ask(context, *unit))
            continue;
        CompilerScan scan = {.files = files, .unit = *unit, .warned = &warned, .read = &read};
        ClangFileList own = unit_files_with(context, *unit, "");
        FOR_EACH (const CXFile, file, own)
            add_lines(&scan, *file);
        scan_lines(&scan);
    }
}

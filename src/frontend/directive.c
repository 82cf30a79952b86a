// directive.c: checks the text of a size or a type, before Clang is given it as part of a function.
#include "frontend/directive.h"

#include <ctype.h>
#include <string.h>

const char *const *part_suffixes(DirectiveKind kind) {
    static const char *const of_split[SPLIT_PART_COUNT] = {"_forward", "_reverse", "_free"};
    static const char *const of_linear[SPLIT_PART_COUNT] = {"_setup", "_solve", "_free"};
    if (kind == DIRECTIVE_SPLIT)
        return of_split;
    return kind == DIRECTIVE_LINEAR ? of_linear : NULL;
}

static bool is_character_literal(const char *text) {
    return text[0] == '\'' && isalnum((unsigned char)text[1]) && text[2] == '\'';
}

// Whether the text could start a comment, a string, a directive or a block. Without those, brackets
// are what they seem.
static bool is_foreign(const char *text) {
    static const char *const pairs[] = {"/*", "//", "<%", "%>", "%:", "<:", ":>", "?\?"};
    for (int i = 0; i < COUNT_OF(pairs); i++)
        if (strncmp(text, pairs[i], 2) == 0)
            return true;
    return strchr(";{}#\"'\\", *text) || (iscntrl((unsigned char)*text) && *text != '\t');
}

// The two characters before `text` can be read.
static bool is_assignment(const char *text) {
    if (*text == '+' || *text == '-')
        return text[1] == *text;
    bool ends_comparison = strchr("=!<>", text[-1]) && text[-2] != text[-1];
    return *text == '=' && text[1] != '=' && !ends_comparison;
}

// Why what follows the bracket at `open` is not one expression and a closing bracket, or null.
static const char *find_flaw(const char *open) {
    int depth = 0;
    for (const char *text = open; *text; text += is_character_literal(text) ? 3 : 1) {
        if (is_foreign(text) && !is_character_literal(text))
            return "the length must be one C expression";
        if (text > open && is_assignment(text))
            return "the length must not change anything";
        depth += (strchr("([", *text) != NULL) - (strchr(")]", *text) != NULL);
        if ((depth == 1 && *text == ',') || (depth == 0 && text[1] == '['))
            return "give one length, such as x[n*m]";
        if (depth == 0)
            return *text == ']' && !text[1] ? NULL : "the length must be one C expression";
    }
    return "a bracket is not closed";
}

void set_path(Context *context, Directive *directive, const char *path) {
    directive->path = path;
    directive->route = canonical_route(context, path, strlen(path));
    directive->subject = route_start(context, directive->route);
}

void parse_type(Context *context, Directive *directive, const char *text) {
    const char *equals = strchr(text, '='), *end = equals ? equals + 1 : text;
    while (isalnum((unsigned char)*end) || (*end && strchr("_* ", *end)))
        end++;
    if (!equals || equals == text || *end || !equals[1 + strspn(equals + 1, " *")])
        fail(context, directive->location, "%s is not of the form NAME=TYPE", directive->spelling);
    set_path(context, directive, text_before(context, text, "="));
    directive->argument = equals + 1;
}

void parse_size(Context *context, Directive *directive, const char *text) {
    const char *open = strchr(text, '[');
    while (open && open[1] == ']')
        open = strchr(open + 1, '[');
    if (!open || open == text || open[1 + strspn(open + 1, " \t")] == ']')
        fail(context, directive->location, "%s is not of the form NAME[LENGTH]",
             directive->spelling);
    const char *flaw = find_flaw(open);
    if (flaw)
        fail(context, directive->location, "%s: %s", directive->spelling, flaw);
    set_path(context, directive, format(context, "%.*s", (int)(open - text), text));
    directive->argument = format(context, "%.*s", (int)strlen(open) - 2, open + 1);
}

void parse_solver(Context *context, Directive *directive, const char *text) {
    const char *open = strchr(text, '(');
    directive->subject = text_before(context, text, "( ");
    if (!open)
        return;
    if (!has_suffix(open, ")"))
        fail(context, directive->location, "%s: a parenthesis is not closed", directive->spelling);
    Directive *root = NEW(context, Directive);
    *root = (Directive){DIRECTIVE_ROOT, .location = directive->location,
                        .spelling = format(context, "the root in %s", directive->spelling)};
    open += 1 + strspn(open + 1, " ");
    parse_size(context, root, format(context, "%.*s", (int)strlen(open) - 1, open));
    directive->root = root;
}

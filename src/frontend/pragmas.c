// pragmas.c: reads OpenMP's pragmas from a function's tokens, as libclang's tree hides them.
//
// `#pragma`, `_Pragma` and the macros that lead to it are each flattened to text, which is then cut
// into clauses.
#include "frontend/pragmas.h"

#include "frontend/tokens.h"
#include "support/hash.h"

#include <ctype.h>

struct Macro {
    CXCursor definition;
    const char *text; // Flattened. Null until it is needed, and empty while it is being made.
    bool has_pragma;
    UT_hash_handle hh; // By name.
};

// ---- Tokens ----

static bool is_token(TokenList tokens, int position, const char *spelling) {
    return position < tokens.count && strcmp(tokens.items[position].text, spelling) == 0;
}

// The position after the parentheses that open at `position`, or that if none do.
static int skip_parentheses(TokenList tokens, int position) {
    for (int depth = 0; position < tokens.count && (depth || is_token(tokens, position, "("));) {
        depth += is_token(tokens, position, "(") - is_token(tokens, position, ")");
        position++;
        if (depth == 0)
            break;
    }
    return position;
}

// ---- Macros ----

static void add_macros(Context *context, Unit *unit) {
    FOR_EACH (const CXCursor, cursor, unit->declarations) {
        if (cursor->kind != CXCursor_MacroDefinition || cursor_is_in_system_header(*cursor))
            continue;
        const char *name = cursor_name(context, *cursor);
        Macro *macro = NEW(context, Macro), *replaced = NULL;
        macro->definition = *cursor;
        HASH_FIND_STR(unit->macros, name, replaced);
        if (replaced)
            replaced->definition = *cursor;
        else
            HASH_ADD_KEYPTR(hh, unit->macros, name, strlen(name), macro);
    }
}

static bool flatten(Text *text, Unit *unit, TokenList tokens, int start, int end);

static const Macro *find_macro(Context *context, Unit *unit, const char *name) {
    static const Macro pragma = {.text = "", .has_pragma = true};
    Macro *macro = NULL;
    HASH_FIND_STR(unit->macros, name, macro);
    if (!macro || macro->text)
        return strcmp(name, "_Pragma") == 0 ? &pragma : macro;
    macro->text = "";
    TokenList tokens = macro_tokens(context, macro->definition);
    int body =
        clang_Cursor_isMacroFunctionLike(macro->definition) ? skip_parentheses(tokens, 1) : 1;
    Text text = {.context = context};
    macro->has_pragma = flatten(&text, unit, tokens, body, tokens.count);
    macro->text = text_string(&text);
    return macro;
}

// Returns whether the tokens lead to `_Pragma`. What it is given comes out of its parentheses.
static bool flatten(Text *text, Unit *unit, TokenList tokens, int start, int end) {
    bool has_pragma = false;
    for (int i = start; i < end; i++) {
        const Macro *macro = find_macro(text->context, unit, tokens.items[i].text);
        text_format(text, " %s", macro ? macro->text : tokens.items[i].text);
        if (macro && macro->has_pragma) {
            has_pragma = true;
            i += is_token(tokens, i + 1, "(");
        }
    }
    return has_pragma;
}

// ---- Clauses ----

static int word_length(const char *text) {
    int length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] & 0x80)
        length++;
    return length;
}

// The word is empty at a sign.
static void add_to_clause(Context *context, Clause *clause, const char *word, char first) {
    if (*word)
        PUSH(context, clause->arguments, word);
    if (first != ':')
        return;
    clause->modifier = clause->arguments.count ? LAST(clause->arguments) : "";
    clause->arguments.count = 0;
}

static void add_clauses(Context *context, ClauseList *clauses, const char *text, int offset) {
    ClauseList found = {0};
    bool is_openmp = false;
    for (int depth = 0, brackets = 0; *text;) {
        int length = word_length(text);
        const char *word = format(context, "%.*s", length, text);
        if (depth && found.count && !brackets)
            add_to_clause(context, &LAST(found), word, *text);
        else if (length && !brackets)
            PUSH(context, found, ((Clause){.name = word, .offset = offset}));
        brackets += (*text == '[') - (*text == ']' && brackets);
        is_openmp |= strcmp(word, "omp") == 0;
        depth += (*text == '(') - (*text == ')' && depth);
        text += length ? length : 1;
    }
    for (int i = 0; is_openmp && i < found.count; i++)
        PUSH(context, *clauses, found.items[i]);
}

// ---- Pragmas ----

static void dispose_ranges(void *ranges) { clang_disposeSourceRangeList(ranges); }

static bool is_skipped(const CXSourceRangeList *skipped, int offset) {
    for (unsigned i = 0; i < skipped->count; i++)
        if (range_span(skipped->ranges[i]).start <= offset &&
            offset < range_span(skipped->ranges[i]).end)
            return true;
    return false;
}

// The position after the preprocessor's line that starts at `position`.
static int skip_line(TokenList tokens, int position, const char *contents) {
    int end = tokens.items[position].span.start;
    while (position < tokens.count) {
        bool is_joined =
            contents[end] == '\n' && contents[end - 1 - (contents[end - 1] == '\r')] == '\\';
        if (contents[end] == '\n' && !is_joined)
            break;
        position += tokens.items[position].span.start == end++;
    }
    return position;
}

ClauseList read_clauses(Context *context, Unit *unit, CXCursor definition) {
    if (!unit->uses_openmp)
        return (ClauseList){0};
    if (!unit->macros)
        add_macros(context, unit);
    CXFile file = cursor_file(definition);
    CXSourceRangeList *skipped = clang_getSkippedRanges(unit->tree, file);
    context_defer(context, dispose_ranges, skipped);
    TokenList tokens = tokens_in(context, unit->tree, file, cursor_span(definition));
    ClauseList clauses = {0};
    for (int i = 0, next = 1; i < tokens.count; i = next++) {
        const Macro *macro = find_macro(context, unit, tokens.items[i].text);
        bool is_pragma = macro && macro->has_pragma;
        if (is_token(tokens, i, "#")) {
            is_pragma = is_token(tokens, i + 1, "pragma");
            next = skip_line(tokens, i, clang_getFileContents(unit->tree, file, NULL));
        } else if (is_pragma) {
            next = skip_parentheses(tokens, i + 1);
        }
        if (!is_pragma || is_skipped(skipped, tokens.items[i].span.start))
            continue;
        Text text = {.context = context};
        flatten(&text, unit, tokens, i, next);
        add_clauses(context, &clauses, text_string(&text), tokens.items[i].span.start);
    }
    return clauses;
}

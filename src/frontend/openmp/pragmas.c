// pragmas.c: reads OpenMP's and Enzyme's pragmas from tokens, as libclang's tree hides them.
//
// `#pragma`, `_Pragma`, an attribute such as `[[omp::directive(...)]]` and the macros that lead to
// these are each flattened to text, which is then cut into clauses.
#include "frontend/openmp/pragmas.h"

#include <string.h>

typedef struct {
    CXCursor definition;
    StringList parameters, words; // The body is flattened when it is first needed.
    bool is_read, has_pragma;
} Macro;

// ---- Tokens ----

// The position after the attributes that start at `position`, or that if none do.
static int skip_attributes(TokenList tokens, int position) {
    if (is_token(tokens, position, "__attribute__"))
        return skip_parentheses(tokens, position + 1);
    if (!is_token(tokens, position, "[") || !is_token(tokens, position + 1, "["))
        return position;
    int depth = 0;
    do {
        depth += is_token(tokens, position, "[") - is_token(tokens, position, "]");
    } while (++position < tokens.count && depth);
    return position;
}

// ---- Macros ----

// Among flattened words, these two stand around what `_Pragma` is given.
static const char pragma_start[] = "_Pragma", pragma_end[] = "\n";

static void add_pragma_operator(Context *context, Unit *unit) {
    Macro *macro = NEW(context, Macro);
    macro->is_read = macro->has_pragma = true;
    PUSH(context, macro->parameters, "text");
    PUSH(context, macro->words, pragma_start);
    PUSH(context, macro->words, "text");
    PUSH(context, macro->words, pragma_end);
    string_map_set(context, &unit->macros, pragma_start, macro);
}

static void add_macros(Context *context, Unit *unit) {
    FOR_EACH (const CXCursor, cursor, unit->declarations) {
        if (cursor->kind != CXCursor_MacroDefinition || cursor_is_in_system_header(*cursor))
            continue;
        Macro *macro = NEW(context, Macro);
        macro->definition = *cursor;
        string_map_set(context, &unit->macros, cursor_name(context, *cursor), macro);
    }
    add_pragma_operator(context, unit);
}

// Tokens on their way to words, in which the user's macros are expanded.
typedef struct {
    Context *context;
    Unit *unit;
    TokenList tokens;
    StringList words;
    bool has_pragma; // They lead to `_Pragma`, or to an attribute.
} Flattener;

static void flatten(Flattener *flattener, int start, int end);
static const Macro *find_macro(Context *context, Unit *unit, const char *name);

static void read_macro(Context *context, Unit *unit, Macro *macro) {
    macro->is_read = true;
    TokenList tokens = macro_tokens(context, macro->definition);
    const Macro *same = tokens.count == 2 ? find_macro(context, unit, tokens.items[1].text) : NULL;
    if (same) {
        *macro = *same;
        return;
    }
    MacroHead head = read_macro_head(context, tokens);
    macro->parameters = head.parameters;
    Flattener flattener = {context, unit, .tokens = tokens};
    flatten(&flattener, head.body, tokens.count);
    macro->words = flattener.words;
    macro->has_pragma = flattener.has_pragma;
}

static const Macro *find_macro(Context *context, Unit *unit, const char *name) {
    Macro *macro = string_map_find(unit->macros, name);
    if (macro && !macro->is_read)
        read_macro(context, unit, macro);
    return macro;
}

// The macro's arguments are the tokens from `start` to `end`. Its last parameter takes the rest.
static void substitute(Flattener *flattener, const Macro *macro, const char *word, int start,
                       int end) {
    FOR_EACH (const char *const, parameter, macro->parameters) {
        int next = parameter == &LAST(macro->parameters)
                       ? end
                       : skip_argument(flattener->tokens, start, end);
        if (strcmp(*parameter, word) == 0) {
            flatten(flattener, start, next);
            return;
        }
        start = next + 1;
    }
    PUSH(flattener->context, flattener->words, word);
}

// What lies within the two pairs of brackets counts as a pragma.
static void flatten_attributes(Flattener *flattener, int start, int end) {
    flattener->has_pragma = true;
    PUSH(flattener->context, flattener->words, pragma_start);
    flatten(flattener, start + (is_token(flattener->tokens, start, "[") ? 2 : 3), end - 2);
    PUSH(flattener->context, flattener->words, pragma_end);
}

static void flatten(Flattener *flattener, int start, int end) {
    TokenList tokens = flattener->tokens;
    for (int i = start, next = i + 1; i < end; i = next++) {
        if (skip_attributes(tokens, i) > i) {
            next = skip_attributes(tokens, i);
            flatten_attributes(flattener, i, next);
            continue;
        }
        const Macro *macro = find_macro(flattener->context, flattener->unit, tokens.items[i].text);
        if (!macro) {
            PUSH(flattener->context, flattener->words, tokens.items[i].text);
            continue;
        }
        flattener->has_pragma |= macro->has_pragma;
        if (macro->parameters.count || is_token(tokens, i + 2, ")"))
            next = skip_parentheses(tokens, i + 1);
        FOR_EACH (const char *const, word, macro->words)
            substitute(flattener, macro, *word, i + 2, next - 1);
    }
}

// ---- Clauses ----

// `first` is the next character, and `word` is empty if that is punctuation.
static void add_to_clause(Context *context, Clause *clause, const char *word, char first) {
    if (first == ':') {
        const char *comma = strrchr(clause->text, ',');
        clause->modifier = comma ? comma + 1 : clause->text;
        clause->text = "";
        clause->arguments.count = 0;
    } else if (*word) {
        PUSH(context, clause->arguments, word);
        clause->text = format(context, "%s%s", clause->text, word);
    } else if (!strchr(" \t()", first)) {
        clause->text = format(context, "%s%c", clause->text, first);
    }
}

typedef struct {
    Context *context;
    const char *owner;
    ClauseList clauses;
} ClauseReader;

// Whether the word says whose pragma it is, as `omp`, `__omp__` and `enzyme_checkpoint` do.
static bool names_owner(const ClauseReader *reader, const char *word) {
    word += has_prefix(word, "__") ? 2 : 0;
    return has_prefix(word, reader->owner) && strchr("_", word[strlen(reader->owner)]);
}

static void add_clauses(ClauseReader *reader, const char *text, Clause blank) {
    Context *context = reader->context;
    ClauseList found = {0};
    bool is_owned = false;
    for (int depth = 0, brackets = 0; *text;) {
        int length = word_length(text);
        const char *word = format(context, "%.*s", length, text);
        blank.name = word;
        if (depth && found.count && !brackets)
            add_to_clause(context, &LAST(found), word, *text);
        else if (length && !brackets)
            PUSH(context, found, blank);
        if (!depth && found.count && *text == '(')
            LAST(found).source = text + 1;
        brackets += (*text == '[') - (*text == ']' && brackets);
        is_owned |= !depth && names_owner(reader, word);
        // In an attribute, the parentheses after these two words only wrap the clauses.
        if (!depth && is_word_in(word, "directive sequence"))
            length += (int)strspn(text + length, " (");
        depth += (*text == '(') - (*text == ')' && depth);
        text += length ? length : 1;
    }
    for (int i = 0; is_owned && i < found.count; i++)
        PUSH(context, reader->clauses, found.items[i]);
}

// ---- Pragmas ----

// The words are those of one `#pragma` line, or of one macro.
static void add_pragmas(ClauseReader *reader, StringList words, int offset) {
    Context *context = reader->context;
    Clause blank = {.text = "", .source = "", .offset = offset};
    Text text = {.context = context};
    bool is_within = words.count && strcmp(words.items[0], "#") == 0;
    PUSH(context, words, pragma_end);
    FOR_EACH (const char *const, word, words) {
        is_within |= *word == pragma_start;
        blank.is_buried |= !is_within;
        if (is_within)
            text_format(&text, " %s", *word);
        if (is_within && *word == pragma_end) {
            add_clauses(reader, text_string(&text), blank);
            text = (Text){.context = context};
            is_within = false;
        }
    }
}

static ClauseList clauses_among(ClauseReader reader, Unit *unit, CXFile file, TokenList tokens) {
    Context *context = reader.context;
    if (!unit->macros)
        add_macros(context, unit);
    SpanList untaken = untaken_branches(context, unit->tree, file);
    for (int i = 0, next = 1; i < tokens.count; i = next++) {
        const Macro *macro = find_macro(context, unit, tokens.items[i].text);
        bool is_pragma = macro && macro->has_pragma;
        if (is_token(tokens, i, "#")) {
            is_pragma = is_token(tokens, i + 1, "pragma");
            next = skip_line(tokens, i, clang_getFileContents(unit->tree, file, NULL));
        } else if (skip_attributes(tokens, i) > i) {
            is_pragma = true;
            next = skip_attributes(tokens, i);
        } else if (is_pragma) {
            next = skip_parentheses(tokens, i + 1);
        }
        if (!is_pragma || spans_hold(untaken, tokens.items[i].span.start))
            continue;
        Flattener flattener = {context, unit, .tokens = tokens};
        flatten(&flattener, i, next);
        add_pragmas(&reader, flattener.words, tokens.items[i].span.start);
    }
    return reader.clauses;
}

ClauseList function_clauses(const SourceProgram *program, CXCursor definition) {
    Context *context = program->context;
    Unit *unit = program_unit(program, definition);
    if (!unit->uses_openmp)
        return (ClauseList){0};
    return clauses_among((ClauseReader){context, .owner = "omp"}, unit, cursor_file(definition),
                         cursor_tokens(context, definition));
}

FileClausesList read_all_clauses(Context *context, Unit *unit, const char *owner) {
    FileClausesList all = {0};
    ClangFileList files = unit_files_with(context, unit, ""); // A macro may hide the words.
    FOR_EACH (const CXFile, file, files) {
        TokenList tokens = read_tokens(context, unit->tree, *file);
        ClauseReader reader = {context, .owner = owner};
        PUSH(context, all, ((FileClauses){*file, clauses_among(reader, unit, *file, tokens)}));
    }
    return all;
}

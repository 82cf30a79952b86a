// macros.c: gives each part the macros that it had on its own, and ends them with it.
#include "frontend/embed/embedding.h"

#include "support/pointer_map.h"

const char *macro_text(Context *context, CXCursor macro) {
    const char *contents =
        clang_getFileContents(clang_Cursor_getTranslationUnit(macro), cursor_file(macro), NULL);
    Text text = {.context = context};
    append_source(&text, contents, cursor_span(macro));
    return text_string(&text);
}

static const char *leading_name(Context *context, const char *definition) {
    return text_before(context, definition, " \t\\/(=");
}

void define_between(Text *before, Text *after, const char *definition) {
    const char *name = leading_name(before->context, definition);
    text_format(before, "#pragma push_macro(\"%s\")\n#undef %s\n#define %s\n", name, name,
                definition);
    text_format(after, "#undef %s\n#pragma pop_macro(\"%s\")\n", name, name);
}

// ---- Feature-test macros ----

static bool is_feature(const Embedding *embedding, const char *name) {
    FOR_EACH (const char *, macro, embedding->program->module->feature_macros)
        if (strcmp(leading_name(embedding->context, *macro), name) == 0)
            return true;
    return false;
}

static void define_if_absent(Text *out, const char *definition) {
    text_format(out, "#ifndef %s\n#define %s\n#endif\n", leading_name(out->context, definition),
                definition);
}

// The first system header reads the feature-test macros for all the parts, so they open the output.
// Defining any of them turns _DEFAULT_SOURCE off, so that is defined too if a part had it.
void write_feature_macros(Embedding *embedding, Text *out) {
    StringList features = embedding->program->module->feature_macros;
    if (embedding->parts.count == 1 || features.count == 0)
        return;
    FOR_EACH (const char *, macro, features)
        define_if_absent(out, *macro);
    if (find_identifier(embedding, "_DEFAULT_SOURCE")->is_system_macro)
        define_if_absent(out, "_DEFAULT_SOURCE 1");
}

// ---- Opening a part ----

typedef struct {
    Embedding *embedding;
    SourcePart *part;
    StringList defined, definitions; // The user's macros: their names, and as after #define.
} Confinement;

static void note_defined(Confinement *confinement, const char *definition) {
    Context *context = confinement->embedding->context;
    const char *name = leading_name(context, definition);
    PUSH(context, confinement->definitions, definition);
    string_list_add_once(context, &confinement->defined, name);
}

static void apply_flag(Confinement *confinement, const char *option, const char *value) {
    Context *context = confinement->embedding->context;
    Text *out = &confinement->part->opening;
    if (strcmp(option, "-include") == 0) {
        text_format(out, "#include \"%s\"\n", *value == '/' ? base_name(value) : value);
        return;
    }
    const char *name = leading_name(context, value), *equals = strchr(value, '=');
    text_format(out, "#undef %s\n", name);
    if (strcmp(option, "-U") == 0)
        return;
    const char *body = equals ? equals + 1 : "1";
    text_format(out, "#define %.*s %.*s\n", (int)strcspn(value, "="), value,
                (int)strcspn(body, "\r\n"), body);
    if (strstr(body, "\\"))
        text_append(out, "\n"); // For a final backslash to join.
    note_defined(confinement, value);
}

static void apply_flags(Confinement *confinement, const char *const options[2]) {
    StringList flags = confinement->part->input.flags;
    for (int i = 0; i < flags.count; i++) {
        for (int j = 0; j < 2 && options[j]; j++) {
            if (!has_prefix(flags.items[i], options[j]))
                continue;
            const char *value = flags.items[i] + strlen(options[j]);
            apply_flag(confinement, options[j],
                       *value || ++i == flags.count ? value : flags.items[i]);
            break;
        }
    }
}

// Notes the part's macros, and clears the way for those that an earlier part may have left.
static void add_definitions(Confinement *confinement) {
    Embedding *embedding = confinement->embedding;
    Context *context = embedding->context;
    SourcePart *part = confinement->part;
    PointerSet *included = NULL; // The system's macros that the part has met, and so relies on.
    FOR_EACH (CXCursor, cursor, part->unit->declarations) {
        if (cursor->kind != CXCursor_MacroDefinition)
            continue;
        const Identifier *macro = identifier_of(embedding, *cursor);
        if (!cursor_is_from_user(*cursor)) {
            pointer_set_add(context, &included, macro);
            continue;
        }
        if ((macro->system_macro && !pointer_set_has(included, macro)) ||
            (embedding->parts.count > 1 && is_feature(embedding, macro->text)))
            text_format(&part->opening, "#undef %s\n", macro->text);
        note_defined(confinement, macro_text(context, *cursor));
    }
}

// A guarded header's first macro is its guard.
static void restore_guards(const SourcePart *earlier, Text *before, Text *after) {
    CXFile entered = NULL;
    FOR_EACH (CXCursor, cursor, earlier->unit->declarations) {
        if (cursor->kind == CXCursor_InclusionDirective)
            entered = clang_getIncludedFile(*cursor);
        if (cursor->kind != CXCursor_MacroDefinition || !cursor_is_from_user(*cursor))
            continue;
        if (is_same_file(cursor_file(*cursor), entered) &&
            clang_isFileMultipleIncludeGuarded(earlier->unit->tree, entered))
            define_between(before, after, macro_text(before->context, *cursor));
        entered = NULL;
    }
}

// The generated header will include some of the user's, which its stand-in did not.
static void guard_own_header(const Embedding *embedding, SourcePart *part) {
    const Unit *unit = part->unit;
    FOR_EACH (CXCursor, cursor, unit->declarations) {
        if (!unit->own_header || cursor->kind != CXCursor_InclusionDirective ||
            !is_in_text(part, *cursor) ||
            !is_same_file(clang_getIncludedFile(*cursor),
                          clang_getFile(unit->tree, unit->own_header)))
            continue;
        Text before = {.context = embedding->context}, after = before;
        for (const SourcePart *earlier = embedding->parts.items; earlier < part; earlier++)
            restore_guards(earlier, &before, &after);
        splice_insert(&part->splice, cursor_span(*cursor).start, text_string(&before));
        splice_insert(&part->splice, cursor_span(*cursor).end, text_string(&after));
    }
}

// ---- Closing a part ----

// Another compiler may take a branch that Clang skipped.
static void add_skipped_definitions(Confinement *confinement) {
    const SourcePart *part = confinement->part;
    for (int i = 2; i < part->tokens.count; i++) {
        const Token *token = &part->tokens.items[i];
        if (follows_directive(part->tokens, i, "define") && *token->text != '_' &&
            !find_identifier(confinement->embedding, token->text)->is_system_macro)
            note_defined(confinement, token->text);
    }
}

static void note_system_macros(Embedding *embedding, const SourcePart *part) {
    FOR_EACH (CXCursor, cursor, part->unit->declarations)
        if (cursor->kind == CXCursor_MacroDefinition && cursor_file(*cursor) &&
            !cursor_is_from_user(*cursor))
            identifier_of(embedding, *cursor)->system_macro =
                macro_text(embedding->context, *cursor);
}

// Within a string too.
static bool mentions(const char *text, const char *name) {
    for (; *text; text += word_length(text) ? word_length(text) : 1)
        if (word_length(text) == (int)strlen(name) && has_prefix(text, name))
            return true;
    return false;
}

// Generated code is meant to see ADC_MALLOC and its like, and so the macros that they use.
static void keep_macro(const Confinement *confinement, const char *name, StringList *kept) {
    Context *context = confinement->embedding->context;
    if (string_list_contains(kept, name))
        return;
    PUSH(context, *kept, name);
    FOR_EACH (const char *const, definition, confinement->definitions) {
        if (strcmp(leading_name(context, *definition), name) != 0)
            continue;
        FOR_EACH (const char *const, other, confinement->defined)
            if (mentions(*definition, *other))
                keep_macro(confinement, *other, kept);
    }
}

static void end_definition(Embedding *embedding, SourcePart *part, const char *name) {
    text_format(&part->closing, "#undef %s\n", name);
    const char *original = find_identifier(embedding, name)->system_macro;
    if (original)
        text_format(&part->closing, "#define %s\n", original);
}

void confine_macros(Embedding *embedding, SourcePart *part) {
    static const char *const hooks[] = {"ADC_MALLOC", "ADC_SPARE_BYTES", "ADC_FREE", "ADC_FAIL"};
    Confinement confinement = {.embedding = embedding, .part = part};
    add_definitions(&confinement);
    apply_flags(&confinement, (const char *const[]){"-D", "-U"});
    replay_skipped_headers(embedding, part);
    guard_own_header(embedding, part);
    apply_flags(&confinement, (const char *const[]){"-include", NULL});
    add_skipped_definitions(&confinement);
    note_system_macros(embedding, part);
    StringList kept = {0};
    for (int i = 0; i < COUNT_OF(hooks); i++)
        keep_macro(&confinement, hooks[i], &kept);
    FOR_EACH (const char *, name, confinement.defined)
        if (!string_list_contains(&kept, *name) && !is_feature(embedding, *name) &&
            !has_prefix(*name, "ADC_HAS_")) // The generated header has defined a pattern's struct.
            end_definition(embedding, part, *name);
}

// Generated code leaves it to sin's prototype to widen a float, which <tgmath.h> would not do.
void undefine_generic_math(Embedding *embedding, Text *out) {
    Context *context = embedding->context;
    FOR_EACH (const SourcePart, part, embedding->parts) {
        FOR_EACH (CXCursor, cursor, part->unit->declarations) {
            if (cursor->kind != CXCursor_MacroDefinition || !cursor_file(*cursor))
                continue;
            const Identifier *macro = identifier_of(embedding, *cursor);
            if (macro->is_library &&
                has_suffix(file_path(context, cursor_file(*cursor)), "/tgmath.h"))
                text_format(out, "#undef %s\n", macro->text);
        }
    }
}

// replay.c: repeats what a header does to the macros, in a part that does not read it again.
//
// Clang lists a part's definitions and inclusions in order, but not its #undefs or pragmas. Those
// are read from each header's tokens, and merged with the list by their place in the header. The
// directives go just before the last #include on the way to the header that can be edited.
#include "frontend/embed/embedding.h"

#include "support/pointer_map.h"

#include <limits.h>

// A skipped header that the part is in the middle of.
typedef struct {
    CXFile file;
    TokenList tokens;
    SpanList untaken; // The branches of #if that the preprocessor passed over.
    int next;         // The first token that has not been replayed.
} OpenHeader;

typedef struct {
    Context *context;
    SourcePart *part;
    ARRAY(OpenHeader) open; // Innermost last.
    PointerSet *entered;
    Text directives;
    Splice *splice; // Where those go. It is null for the headers that -include names.
    int place;
} MacroReplay;

static void replay_directive(MacroReplay *replay, TokenList tokens, int position) {
    const char *word = tokens.items[position].text;
    if (follows_directive(tokens, position, "undef"))
        text_format(&replay->directives, "#undef %s\n", word);
    else if (follows_directive(tokens, position, "pragma") &&
             is_word_in(word, "push_macro pop_macro") && is_token(tokens, position + 3, ")"))
        text_format(&replay->directives, "#pragma %s(%s)\n", word, tokens.items[position + 2].text);
}

static void replay_up_to(MacroReplay *replay, OpenHeader *header, int offset) {
    for (; header->next < header->tokens.count; header->next++) {
        int start = header->tokens.items[header->next].span.start;
        if (start >= offset)
            return;
        if (is_token(header->tokens, header->next - 2, "#") && !spans_hold(header->untaken, start))
            replay_directive(replay, header->tokens, header->next);
    }
}

// Replays all that comes before the cursor, closing the headers that it is not in.
static void advance_to(MacroReplay *replay, CXCursor cursor) {
    while (replay->open.count && !is_same_file(LAST(replay->open).file, cursor_file(cursor))) {
        replay_up_to(replay, &LAST(replay->open), INT_MAX);
        replay->open.count--;
    }
    if (replay->open.count)
        replay_up_to(replay, &LAST(replay->open), cursor_span(cursor).start);
}

static void enter_header(MacroReplay *replay, const PartHeader *skipped) {
    Context *context = replay->context;
    CXTranslationUnit tree = replay->part->unit->tree;
    if (!skipped || (skipped->is_guarded && !pointer_set_add(context, &replay->entered, skipped)))
        return;
    OpenHeader header = {skipped->file, read_tokens(context, tree, skipped->file),
                         untaken_branches(context, tree, skipped->file), 0};
    PUSH(context, replay->open, header);
}

static void insert_directives(MacroReplay *replay) {
    if (replay->splice)
        splice_insert(replay->splice, replay->place, text_string(&replay->directives));
    else
        text_append(&replay->part->opening, text_string(&replay->directives));
    replay->directives = (Text){.context = replay->context};
}

static void replay_inclusion(MacroReplay *replay, CXCursor directive) {
    advance_to(replay, directive);
    Splice *splice = splice_holding(replay->part, directive);
    if (splice) {
        insert_directives(replay);
        replay->splice = splice;
        replay->place = cursor_span(directive).start;
    }
    enter_header(replay, skipped_by(replay->part, directive));
}

static void replay_definition(MacroReplay *replay, CXCursor macro) {
    advance_to(replay, macro);
    text_format(&replay->directives, "#undef %s\n#define %s\n", cursor_name(replay->context, macro),
                macro_text(replay->context, macro));
}

void replay_skipped_headers(Embedding *embedding, SourcePart *part) {
    MacroReplay replay = {embedding->context, part, .directives = {.context = embedding->context}};
    FOR_EACH (CXCursor, cursor, part->unit->declarations) {
        if (cursor->kind == CXCursor_InclusionDirective && !cursor_is_in_system_header(*cursor))
            replay_inclusion(&replay, *cursor);
        else if (cursor->kind == CXCursor_MacroDefinition && is_in_skipped_header(part, *cursor))
            replay_definition(&replay, *cursor);
    }
    advance_to(&replay, clang_getNullCursor());
    insert_directives(&replay);
}

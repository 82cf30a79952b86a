// rewrite.c: has the user's text call adc's functions in place of Enzyme's entries.
//
// Only a name that stands in the text can be edited. Each round parses the text, and unfolds the
// macros and headers that hide one. The round that finds none makes the edits.
#include "frontend/clang/clang.h"
#include "frontend/enzyme/reading.h"
#include "frontend/enzyme/rewriting.h"

enum { MOST_ROUNDS = 64 };

// A call whose callee and markers all stand in the text.
typedef struct {
    const EnzymeSite *site;
    CXCursor caller;
    int callee, opening; // The positions of two tokens.
    IntList markers;     // Likewise.
} PlacedCall;

typedef struct {
    Embedding *embedding;
    EnzymeSiteList sites;
    StringList prototypes;
    Round round;
    ARRAY(PlacedCall) calls;
    CursorList registrations;
    FunctionList declared;
    Location hidden; // Of something that this round could not edit.
} Rewriter;

static bool is_defined_function(CXCursor cursor) {
    return cursor.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(cursor) &&
           cursor_is_from_user(cursor);
}

static void share_passed_types(Embedding *embedding, SourcePart *part, CXCursor function) {
    CursorList calls = entry_calls(embedding->context, function);
    FOR_EACH (const CXCursor, call, calls) {
        CursorList passed = cursor_operands(embedding->context, *call);
        passed.items[0] = *call;
        FOR_EACH (const CXCursor, value, passed) {
            CXCursor type = clang_getTypeDeclaration(cursor_type(*value));
            if (cursor_type(*value).kind == CXType_Record && !is_at_file_scope(type))
                share_local(embedding, &(LocalStatic){part, function, type});
        }
    }
}

void prepare_text_for_sites(Embedding *embedding, EnzymeSiteList sites) {
    FOR_EACH (SourcePart, part, embedding->parts)
        FOR_EACH (const CXCursor, cursor, part->unit->declarations)
            if (is_defined_function(*cursor))
                share_passed_types(embedding, part, *cursor);
    FOR_EACH (EnzymeSite *const, site, sites) {
        (*site)->function->name = fresh_name(embedding, (*site)->function->name);
        find_identifier(embedding, (*site)->function->name)->is_site = true;
    }
}

// ---- Finding names in the text ----

static Span whole_text(const Round *round) { return (Span){0, (int)round->splice.file->size}; }

static void unfold_around(Round *round, CXCursor cursor) {
    if (is_same_file(cursor_file(cursor), round->unit->file))
        unfold_macro(round, invocation_at(round, cursor_written_offset(cursor), whole_text(round),
                                          INNERMOST));
    else
        unfold_include(round, cursor_file(cursor));
}

// The position of the token that spells the cursor's name, or -1 if the text has none.
static int name_token(const Round *round, CXCursor cursor) {
    int offset = cursor_written_offset(cursor), position = token_at(round, offset);
    bool is_there =
        is_same_file(cursor_file(cursor), round->unit->file) &&
        is_token(round->tokens, position, cursor_name(round->context, cursor)) &&
        clang_Cursor_isNull(invocation_at(round, offset, (Span){offset, offset + 1}, INNERMOST));
    return is_there ? position : -1;
}

static bool place_markers(Round *round, CXCursor call, PlacedCall *placed) {
    Context *context = round->context;
    Span arguments = {round->tokens.items[placed->opening].span.end, whole_text(round).end};
    CursorList operands = cursor_operands(context, call);
    bool are_placed = true;
    for (int i = 1; i < operands.count; i++) {
        if (!marker_passed(context, operands.items[i]))
            continue;
        int offset = cursor_written_offset(variable_reference(context, operands.items[i]));
        CXCursor invocation = invocation_at(round, offset, arguments, OUTERMOST);
        unfold_macro(round, invocation);
        are_placed &= clang_Cursor_isNull(invocation);
        PUSH(context, placed->markers, token_at(round, offset));
    }
    return are_placed;
}

// A macro may use one argument for several calls, and they need not be alike.
static bool place_call(Rewriter *rewriter, CXCursor call, PlacedCall placed) {
    Round *round = &rewriter->round;
    CXCursor callee = entry_reference(round->context, call);
    placed.callee = name_token(round, callee);
    placed.opening = placed.callee + 1;
    while (is_token(round->tokens, placed.opening, ")"))
        placed.opening++;
    bool is_alone = placed.callee >= 0 && is_token(round->tokens, placed.opening, "(");
    FOR_EACH (const PlacedCall, other, rewriter->calls)
        is_alone &= other->callee != placed.callee || other->site == placed.site;
    if (!is_alone)
        unfold_around(round, callee);
    if (!is_alone || !place_markers(round, call, &placed))
        return false;
    PUSH(round->context, rewriter->calls, placed);
    return true;
}

// The calls of the definition in the program that the one in the text is a copy of.
static CursorList original_calls(Embedding *embedding, CXCursor definition) {
    const char *name = cursor_name(embedding->context, definition);
    FOR_EACH (const SourcePart, part, embedding->parts)
        FOR_EACH (const CXCursor, cursor, part->unit->declarations)
            if (is_defined_function(*cursor) &&
                strcmp(spelling_in_output(embedding, part, *cursor), name) == 0)
                return entry_calls(embedding->context, *cursor);
    return (CursorList){0};
}

static void place_calls(Rewriter *rewriter, CXCursor definition) {
    Embedding *embedding = rewriter->embedding;
    CursorList calls = entry_calls(embedding->context, definition);
    CursorList originals = calls.count ? original_calls(embedding, definition) : calls;
    for (int i = 0; i < calls.count && i < originals.count; i++) {
        const EnzymeSite *site = cursor_map_find(&embedding->program->sites, originals.items[i]);
        if (!place_call(rewriter, calls.items[i], (PlacedCall){.site = site, .caller = definition}))
            rewriter->hidden = site->location;
    }
}

// A registration that shares its declaration with another variable stays as it is.
static void place_registration(Rewriter *rewriter, const CXCursor *declaration) {
    Round *round = &rewriter->round;
    CursorList all = round->unit->declarations;
    if (name_token(round, *declaration) < 0) {
        unfold_around(round, *declaration);
        return;
    }
    int start = cursor_span(*declaration).start;
    FOR_EACH (const CXCursor, other, all)
        if (other != declaration && other->kind == CXCursor_VarDecl &&
            is_same_file(cursor_file(*other), round->unit->file) &&
            (cursor_span(*other).start == start ||
             clang_equalCursors(clang_getCanonicalCursor(*declaration), *other)))
            return;
    PUSH(round->context, rewriter->registrations, *declaration);
}

// ---- Editing ----

// Deletes from the comma before the marker to the end of its argument. Line breaks are kept.
static void drop_marker(Round *round, int marker) {
    int first = marker, last = marker, depth = 0;
    while (!is_token(round->tokens, first, ","))
        depth += nesting_change(round->tokens, --first);
    for (; depth > 0; depth += nesting_change(round->tokens, last))
        last++;
    const Token *tokens = round->tokens.items;
    splice_replace(&round->splice, (Span){tokens[first].span.start, tokens[last].span.end}, "");
}

static bool names_users_type(const Type *type) {
    FOR_EACH (const Type *const, parameter, type->parameters)
        if (names_users_type(*parameter))
            return true;
    return type->name || type->record || (type->element && names_users_type(type->element));
}

// A prototype opens the text, unless it needs types that the first caller is sure to have.
static void declare_site(Rewriter *rewriter, const PlacedCall *call) {
    Round *round = &rewriter->round;
    int position = 0;
    while (rewriter->sites.items[position] != call->site)
        position++;
    PUSH(round->context, rewriter->declared, call->site->function);
    const char *prototype = rewriter->prototypes.items[position];
    int start = cursor_span(call->caller).start;
    if (names_users_type(call->site->declared))
        splice_insert(&round->splice, start,
                      format(round->context, "%s%s", prototype, line_marker_at(round, start)));
    else
        splice_insert(&round->splice, 0, prototype);
}

// Enzyme deletes a registration. Here it stays under another name, as it is often the only use of a
// rule.
static void hide_registration(Round *round, CXCursor global) {
    const char *name = fresh_name(round->embedding, "adc_registration");
    splice_replace(&round->splice, round->tokens.items[name_token(round, global)].span, name);
    bool is_unmarked = clang_Cursor_getStorageClass(global) == CX_SC_None;
    int start = cursor_span(global).start;
    splice_replace(&round->splice, (Span){start, start + 1},
                   format(round->context, "__attribute__((unused)) %s%c",
                          is_unmarked ? "static " : "", round->splice.file->contents[start]));
}

// GCC takes no attribute of this syntax in front of a loop.
static void drop_checkpoint_attributes(Round *round) {
    for (int i = 0; i + 3 < round->tokens.count; i++) {
        if (!is_token(round->tokens, i, "__attribute__") ||
            !strstr(round->tokens.items[i + 3].text, "enzyme_checkpoint"))
            continue;
        for (int j = i; j < skip_parentheses(round->tokens, i + 1); j++)
            splice_replace(&round->splice, round->tokens.items[j].span, "");
    }
}

static void make_edits(Rewriter *rewriter) {
    Round *round = &rewriter->round;
    drop_checkpoint_attributes(round);
    FOR_EACH (const PlacedCall, call, rewriter->calls) {
        splice_replace(&round->splice, round->tokens.items[call->callee].span,
                       call->site->function->name);
        FOR_EACH (const int, marker, call->markers)
            drop_marker(round, *marker);
        if (!function_list_contains(rewriter->declared, call->site->function))
            declare_site(rewriter, call);
    }
    FOR_EACH (const CXCursor, global, rewriter->registrations)
        hide_registration(round, *global);
}

// ---- Rounds ----

static void start_round(Rewriter *rewriter) {
    Embedding *embedding = rewriter->embedding;
    Context *context = embedding->context;
    const char *text = embedding->source.text;
    SourceFile *source = NEW(context, SourceFile);
    *source = (SourceFile){.contents = text, .size = strlen(text)};
    Round *round = &rewriter->round;
    *round = (Round){.embedding = embedding,
                     .context = context,
                     .unit = parse_joined(embedding, text, NULL),
                     .splice = {.context = context, .file = source}};
    round->tokens = read_tokens(context, round->unit->tree, round->unit->file);
    rewriter->calls.count = rewriter->registrations.count = 0;
    rewriter->hidden = (Location){0};
}

// Returns whether it was the last.
static bool run_round(Rewriter *rewriter) {
    start_round(rewriter);
    Round *round = &rewriter->round;
    FOR_EACH (const CXCursor, cursor, round->unit->declarations)
        if (is_defined_function(*cursor))
            place_calls(rewriter, *cursor);
        else if (is_registration(round->context, *cursor))
            place_registration(rewriter, cursor);
    bool is_last = !round->unfolded.count;
    if (is_last)
        make_edits(rewriter);
    Text text = {.context = round->context};
    splice_write(&round->splice, &text);
    rewriter->embedding->source.text = text_string(&text);
    return is_last;
}

static void ignore_warning(Embedding *embedding, const char *name) {
    embedding->source.text =
        format(embedding->context, "#pragma GCC diagnostic ignored \"-W%s\"\n%s", name,
               embedding->source.text);
}

// Other compilers warn of an attribute or a pragma that they do not know.
static void allow_attributes(Embedding *embedding) {
    static const char *const names[] = {"enzyme_inactive", "enzyme_function_like", "enzyme_nofree",
                                        "enzyme::"};
    bool has_attributes = false;
    for (int i = 0; i < COUNT_OF(names); i++)
        has_attributes |= file_table_mentions(&embedding->program->files, names[i]);
    if (has_attributes)
        ignore_warning(embedding, "attributes");
    if (file_table_mentions(&embedding->program->files, "enzyme checkpoint"))
        ignore_warning(embedding, "unknown-pragmas");
}

static void rewrite(void *state) {
    Rewriter *rewriter = state;
    for (int i = 0; i < MOST_ROUNDS && !run_round(rewriter);)
        i++;
    if (rewriter->hidden.file)
        fail(rewriter->embedding->context, rewriter->hidden,
             "cannot separate this call from the macros around it; write it out");
    allow_attributes(rewriter->embedding);
}

FunctionList rewrite_sites(Embedding *embedding, EnzymeSiteList sites, StringList prototypes) {
    Rewriter rewriter = {.embedding = embedding, .sites = sites, .prototypes = prototypes};
    run_on_deep_stack(embedding->context, rewrite, &rewriter);
    return rewriter.declared;
}
